"""Scoring predictions that were made elsewhere, and stand in the table as columns."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn import metrics

from assay.data.dataset import fingerprint, kind_of
from assay.data.labels import Label, as_labels, usual_positive
from assay.engine.options import Columns, NumberColumn
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Outputs
from assay.models.validation.metrics import Scorer, as_percent, shown
from assay.steps.supervised import _prediction_report
from assay.text import count, number, quoted

Kind = Literal["auto", "classes", "numbers"]
FEW_WHOLE_NUMBERS, MOST_CLASSES = 10, 1000
_SCORES = ("precision", "recall", "f1")


def _pairs(
    state: State,
    *,
    predicted: list[str],
    actual: list[str] | None,
    probability: str | None,
    kind: Kind,
) -> tuple[pd.DataFrame, list[str], str]:
    """The rows that can be scored, the columns of true values, and what they hold."""
    if not (actual := actual or list(filter(None, [state.target]))):
        raise Mistake(f"{state.step} needs `actual`, the column of true values, or a target.")
    if len(actual) != len(predicted) or set(actual) & set(predicted):
        found = f"{quoted(actual)} against {quoted(predicted)}"
        raise Mistake(f"Each true column needs its own predicted one, but found {found}.")
    rows = state.train.dropna(subset=[*actual, *predicted, *filter(None, [probability])])
    if rows.empty:
        raise Mistake("No row has both a true and a predicted value.")
    values = rows[[*actual, *predicted]]
    if len(actual) > 1:
        kind_found = "labels"
        if wrong := [n for n in values if not set(map(str, as_labels(values[n]))) <= {"0", "1"}]:
            raise Mistake(f"Several columns are labels, each 0 or 1, unlike {quoted(wrong)}.")
    else:
        kind_found = _kind(state, values, kind)
    if probability and (kind_found != "classes" or len(_classes(values)[0]) != 2):
        raise Mistake("A probability goes with two classes.", at=("probability",))
    if probability and not rows[probability].between(0, 1).all():
        raise Mistake(f"{probability!r} has values outside 0 to 1.", at=("probability",))
    return rows, actual, kind_found


def _kind(state: State, values: pd.DataFrame, kind: Kind) -> str:
    are_numbers = all(kind_of(column) == "number" for _, column in values.items())
    if kind == "auto":
        every = np.unique(values.to_numpy(float)) if are_numbers else np.array([])
        are_few = len(every) <= FEW_WHOLE_NUMBERS and (every % 1 == 0).all()
        is_stated = state.task == "classification" and values.columns[0] == state.target
        recur = values.iloc[:, 0].duplicated().any()  # whole numbers that all differ are amounts
        kind = "classes" if not are_numbers or is_stated or (are_few and recur) else "numbers"
    if kind == "numbers" and not (are_numbers and np.isfinite(values.to_numpy(float)).all()):
        raise Mistake(f"{quoted(values)} must both hold finite numbers.", at=("kind",))
    if kind == "classes":
        classes, true, predicted = _classes(values)
        if len(classes) > MOST_CLASSES:
            raise Mistake(f"That makes {len(classes):,} classes; the limit is {MOST_CLASSES:,}.")
        if not set(true) & set(predicted):
            raise Mistake(
                f"The true classes, {quoted(np.unique(true))}, and the predicted ones, "
                f"{quoted(np.unique(predicted))}, have none in common. Rename them with `map`."
            )
    return kind


def _classes(values: pd.DataFrame) -> tuple[Any, Any, Any]:
    true, predicted = (as_labels(column) for _, column in values.items())
    if true.dtype.kind != predicted.dtype.kind:
        true, predicted = true.astype(str), predicted.astype(str)
    return np.union1d(true, predicted), true, predicted


def _check(state: State, **options: Any) -> None:
    _pairs(state, **options)


@step(needs=["table"], check=_check)
def score_predictions(
    state: State,
    *,
    predicted: Columns,
    actual: Columns | None = None,
    probability: NumberColumn | None = None,
    kind: Kind = "auto",
) -> Result:
    """Score predictions that are columns of the table: classes, numbers, or several labels.

    Args:
        predicted: The column of predictions, or one column of 0 and 1 for each label.
        actual: The true values, in the same order; by default the target.
        probability: For two classes, the column with the chance of the positive one.
        kind: `auto` takes words, or up to ten whole numbers that recur, for classes.
    """
    options = {"predicted": predicted, "actual": actual, "probability": probability, "kind": kind}
    rows, actual, found = _pairs(state, **options)  # type: ignore[arg-type]
    if found == "labels":
        scored = _of_labels(state, rows[actual], rows[predicted])
    elif found == "classes":
        chances = rows[probability].to_numpy(float) if probability else None
        scored = _of_classes(state, rows[[*actual, *predicted]], chances)
    else:
        scored = _of_numbers(state, rows[[*actual, *predicted]])
    notes = [f"Scored {count(len(rows), 'row')} as {found}."]
    if left_out := len(state.train) - len(rows):
        notes.append(f"Left out {count(left_out, 'row')} with a gap.")
    if state.test is not None:
        notes.append("The test rows are not among them: only `evaluate` sees those.")
    basis = {"rows": fingerprint(rows.index, rows[actual])}
    return scored.merge(Result(state, metrics={"rows": len(rows)}, notes=notes, basis=basis))


def _of_numbers(state: State, values: pd.DataFrame) -> Result:
    (true, predicted), (actual, name) = values.to_numpy(float).T, values.columns
    scores = Scorer()(true, Outputs(predicted))
    said = (
        f"{name} misses {actual} by {number(scores['mae'], 3)} on average, with RMSE "
        f"{number(scores['rmse'], 3)} and R² {shown(scores['r2'])}."
    )
    drawn = _prediction_report.of_numbers(state, true, predicted, state.label(actual))
    return Result.merge(Result(state, metrics=scores, answer=said, score="r2"), drawn)


def _of_classes(state: State, values: pd.DataFrame, chances: Any) -> Result:
    (classes, true, predicted), (actual, name) = _classes(values), values.columns
    positive, table = _positive(state, classes, true, actual), None
    if chances is not None:
        table = pd.DataFrame(
            {one: chances if one == positive else 1 - chances for one in classes.tolist()}
        )
    outputs = Outputs(predicted, table, table)
    scores = Scorer(classes, positive)(true, outputs)
    scores = {key: value for key, value in scores.items() if not np.isnan(value)}
    scores |= _averages(true, predicted)
    said = (
        f"{name} is right for {as_percent(scores['accuracy'])} of {count(len(true), 'row')}, with "
        f"macro precision {number(scores['precision_macro'], 3)} and macro recall "
        f"{number(scores['recall_macro'], 3)}."
    )
    drawn = _prediction_report.of_classes(state, true, outputs, positive, actual)
    own = Result(state, metrics=scores, answer=said, score="accuracy", facts={"positive": positive})
    return own.merge(drawn)


def _positive(state: State, classes: Any, true: Any, actual: str) -> Label | None:
    """The experiment's own for its target; otherwise by the same rule."""
    if len(classes) != 2:
        return None
    names = classes.tolist()
    stated = [one for one in names if actual == state.target and str(one) == str(state.positive)]
    return stated[0] if stated else usual_positive(np.concatenate([true, classes]))


def _of_labels(state: State, actual: pd.DataFrame, guesses: pd.DataFrame) -> Result:
    true, predicted = (side.to_numpy(float).astype(int) for side in (actual, guesses))
    each = metrics.precision_recall_fscore_support(true, predicted, average=None, zero_division=0)
    table = pd.DataFrame(dict(zip((*_SCORES, "rows"), each, strict=True)), actual.columns)
    scores = {
        "accuracy": (true == predicted).all(axis=1).mean(),
        "hamming_loss": (true != predicted).mean(),
    }
    said = (
        f"Every label is right in {as_percent(scores['accuracy'])} of "
        f"{count(len(true), 'row')}, and {as_percent(scores['hamming_loss'])} of labels are wrong."
    )
    tables = [Table("by_label", "Each label", table.rename_axis("label"))]
    scores |= _averages(true, predicted)
    return Result(state, metrics=scores, answer=said, score="accuracy", tables=tables)


def _averages(true: Any, predicted: Any) -> dict[str, float]:
    scores: dict[str, float] = {}
    for mean in ("macro", "micro", "weighted"):
        each = metrics.precision_recall_fscore_support(
            true, predicted, average=mean, zero_division=0
        )
        scores |= {f"{name}_{mean}": value for name, value in zip(_SCORES, each, strict=False)}
    return scores
