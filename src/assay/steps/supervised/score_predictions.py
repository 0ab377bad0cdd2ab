"""Scoring predictions that were made elsewhere, and stand in the table as columns."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from assay.arrays import Array
from assay.data.dataset import fingerprint, is_numeric
from assay.data.labels import as_labels, usual_positive
from assay.engine.options import Columns, NumberColumn
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Outputs
from assay.models.validation.metrics import Scorer, as_percent, shown
from assay.steps.feature_space import fitted_rows
from assay.steps.supervised import prediction_report
from assay.text import count, quoted

FEW_WHOLE_NUMBERS = 10
MOST_CLASSES = 1000
_SCORES = ("precision", "recall", "f1")


def _check(state: State, **options: Any) -> None:
    """Scoring fits nothing, so it can serve as its own check."""
    score_predictions(state, **options)


@step(needs=["table"], check=_check)
def score_predictions(
    state: State,
    *,
    predicted: Columns,
    actual: Columns | None = None,
    probability: NumberColumn | None = None,
    kind: Literal["auto", "classes", "numbers"] = "auto",
) -> Result:
    """Score predictions that are columns of the table: classes, numbers, or multilabel.

    Args:
        predicted: The column of predictions; for multilabel, a column of 0 and 1 for each label.
        actual: The true values, in the same order; by default the target.
        probability: For two classes, the column with the probability of the positive class.
        kind: `auto` takes text, or up to ten whole numbers that recur, for classes.
    """
    if not (actual := actual or list(filter(None, [state.target]))):
        raise Mistake(f"{state.step} needs `actual`, the column of true values, or a target.")
    if len(actual) != len(predicted) or set(actual) & set(predicted):
        raise Mistake("Each column in `actual` needs its own predicted one, in `predicted`.")
    rows = state.train.dropna(subset=[*actual, *predicted, *filter(None, [probability])])
    if rows.empty:
        raise Mistake("No row has both a true and a predicted value.")
    values = rows[actual + predicted]
    where = fitted_rows(state)

    if len(actual) > 1:
        scored = _multilabel(state, values, where)
    elif kind == "classes" or (kind == "auto" and _look_like_classes(state, values)):
        scored = _classes(state, values, rows.get(probability), where)
    else:
        scored = _numbers(state, values, where)
    if probability and "log_loss" not in scored.metrics:
        raise Mistake("`probability` is only for two classes.", at="probability")
    note = f"Scored {count(rows, 'row')}."
    if left_out := len(state.train) - len(rows):
        note += f" Left out {left_out:,} with a missing value."
    basis = {"rows": fingerprint(rows.index, rows[actual])}
    return scored.merge(Result(state, metrics={"rows": len(rows)}, notes=[note], basis=basis))


def _are_numbers(values: pd.DataFrame) -> bool:
    return all(is_numeric(column) for _, column in values.items())


def _look_like_classes(state: State, values: pd.DataFrame) -> bool:
    y_true = values.iloc[:, 0]
    if not _are_numbers(values) or (state.is_classification and y_true.name == state.target):
        return True
    distinct = np.unique(values.to_numpy(float))
    # Whole numbers that all differ are amounts.
    return len(distinct) <= FEW_WHOLE_NUMBERS and not (distinct % 1).any() and not y_true.is_unique


def _numbers(state: State, values: pd.DataFrame, where: str) -> Result:
    """`values` holds the true column and the predicted one."""
    if not (_are_numbers(values) and np.isfinite(values.to_numpy(float)).all()):
        raise Mistake(f"{quoted(values)} must both hold finite numbers.", at="kind")
    actual, predicted = values
    y_true, y_pred = values.to_numpy(float).T
    scores = Scorer()(y_true, Outputs(y_pred))
    answer = (
        f"On {where}, {predicted} predicts {actual} with R² {shown(scores['r2'])}, MAE "
        f"{shown(scores['mae'])} and RMSE {shown(scores['rmse'])}."
    )
    figures = prediction_report.regression(state, y_true, y_pred, state.label(actual), where)
    return Result(state, scores, answer=answer, score="r2").merge(figures)


def _classes(
    state: State, values: pd.DataFrame, probability: pd.Series | None, where: str
) -> Result:
    """`values` holds the true column and the predicted one."""
    actual, predicted = values
    y_true = as_labels(values[actual])
    y_pred = as_labels(values[predicted])
    if y_true.dtype.kind != y_pred.dtype.kind:
        y_true = y_true.astype(str)
        y_pred = y_pred.astype(str)
    classes = np.union1d(y_true, y_pred)
    if len(classes) > MOST_CLASSES:
        raise Mistake(f"That makes {len(classes):,} classes; the limit is {MOST_CLASSES:,}.")
    if set(y_true).isdisjoint(y_pred):
        raise Mistake(
            f"The true classes and the predicted ones have none in common: {quoted(classes)}. "
            "Rename them with `map`."
        )
    positive = usual_positive(np.concatenate([y_true, classes]))
    if positive is not None and actual == state.target:
        positive = {str(label): label for label in classes.tolist()}.get(
            str(state.positive), positive
        )
    probabilities = None
    if probability is not None and positive is not None:
        if not probability.between(0, 1).all():
            raise Mistake(f"{probability.name!r} has values outside 0 to 1.", at="probability")
        column = probability.to_numpy(float)[:, None]
        probabilities = pd.DataFrame(
            np.where(classes == positive, column, 1 - column), None, classes
        )

    outputs = Outputs(y_pred, probabilities, probabilities)
    scores = pd.Series(Scorer(classes, positive)(y_true, outputs)).dropna().to_dict()
    scores |= averaged_scores(y_true, y_pred)
    answer = (
        f"On {where}, {predicted} predicts {actual} with accuracy "
        f"{as_percent(scores['accuracy'])}, macro precision {shown(scores['precision_macro'])} and "
        f"macro recall {shown(scores['recall_macro'])}."
    )
    details = prediction_report.classification(state, y_true, outputs, positive, actual, where)
    facts = {"positive": positive}
    return Result(state, scores, answer=answer, score="accuracy", facts=facts).merge(details)


def _multilabel(state: State, values: pd.DataFrame, where: str) -> Result:
    """`values` holds the true columns, and then the predicted ones."""
    if wrong := [name for name in values if {*map(str, as_labels(values[name]))} - {"0", "1"}]:
        raise Mistake(f"Several columns are labels, each 0 or 1, unlike {quoted(wrong)}.")
    y_true, y_pred = np.hsplit(values.to_numpy(float).astype(int), 2)
    per_label = precision_recall_fscore_support(y_true, y_pred, zero_division=0)
    labels = pd.Index(values.columns[: y_true.shape[1]], name="label")
    table = pd.DataFrame(dict(zip((*_SCORES, "rows"), per_label, strict=True)), labels)
    accuracy = (y_true == y_pred).all(axis=1).mean()
    hamming_loss = (y_true != y_pred).mean()
    return Result(
        state,
        {"accuracy": accuracy, "hamming_loss": hamming_loss} | averaged_scores(y_true, y_pred),
        answer=(
            f"On {where}, {as_percent(accuracy)} of the rows have every label right (subset "
            f"accuracy), and {as_percent(hamming_loss)} of the labels are wrong (Hamming loss)."
        ),
        score="accuracy",
        tables=[Table("by_label", "Scores for each label", table)],
    )


def averaged_scores(y_true: Array, y_pred: Array) -> dict[str, float]:
    scores: dict[str, float] = {}
    for average in ("macro", "micro", "weighted"):
        values = precision_recall_fscore_support(y_true, y_pred, average=average, zero_division=0)
        scores |= {f"{name}_{average}": value for name, value in zip(_SCORES, values, strict=False)}
    return scores
