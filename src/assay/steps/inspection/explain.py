"""Which columns the current model leans on."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.engine import parallel
from assay.engine.model import Model, Outputs, fitted_copy
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.engine.traits import runs_alone
from assay.engine.units import Fold
from assay.errors import Mistake, blaming
from assay.plots import model_selection as draw
from assay.scores import direction, in_words
from assay.stats.sampling import sample_of
from assay.text import listing, number
from assay.validation.folds import FIVE, Folds, Splitter
from assay.validation.metrics import Score, Scorer, score_name

MOST_COLUMNS = 300
MOST_DRAWN = 20
ROWS_SHUFFLED = 1000  # in each fold
_VALUES_AT_A_TIME = 1_000_000


def _check_explain(state: State, *, folds: Splitter, **_: Any) -> None:
    if (columns := len(state.features)) > MOST_COLUMNS:
        raise Mistake(f"explain takes at most {MOST_COLUMNS} features, and there are {columns:,}.")
    if any(len(fold.test) < 2 for fold in folds.of(state)):
        raise Mistake("A fold of one row has nothing to shuffle. Use fewer folds.", at=("folds",))


@step("fit", needs=["target", "table", "model"], check=_check_explain)
def explain(
    state: State,
    *,
    score: Score = "auto",
    folds: Folds = FIVE,
    repeats: Annotated[int, Field(ge=1, le=100)] = 3,
) -> Result:
    """Rank the columns by how much the current model's score suffers when each is shuffled.

    The model is fitted again in each fold, and shuffling happens on rows that it has not seen.

    Args:
        score: The score to watch; `auto` is accuracy or r2.
        folds: As in `cross_validate`.
        repeats: How often each column is shuffled in each fold.
    """
    model, rows, score = state.model, state.labelled, score_name(state, score)
    assert model is not None
    shared = model.inputs(state, rows), state.y(rows), Scorer.of(state), score, repeats
    made = enumerate(folds.of(state))
    tasks = [(model, fold, state.seed + index, *shared) for index, fold in made]
    alone = runs_alone(model.estimator)
    losses = pd.DataFrame(parallel.each(_losses, tasks, "shuffling", alone=alone))
    if losses.isna().all(axis=None):
        raise Mistake(f"{model.name} has no {score} on these folds.", at=("score",))
    table = pd.DataFrame({"importance": losses.mean(), "std": losses.std()}).rename_axis("column")
    table = table.sort_values("importance", ascending=False, kind="stable")
    top, words = table.head(MOST_DRAWN), in_words(score)
    label = f"{'fall' if direction(score) > 0 else 'rise'} in {words} when it is shuffled"
    title = f"What {model.name} leans on"
    if len(top) < len(table):
        title += f" (the first {len(top)})"
    each = [losses[name].tolist() for name in top.index]
    return Result(
        state,
        metrics={"importance": table["importance"]},
        findings=[_leans_on(model, table["importance"], words)],
        notes=[
            "A column that another can stand in for may seem not to matter. Importance says what "
            "the model uses, not what causes the target."
        ],
        tables=[Table("importance", f"The {label}", table), *_own_importances(state, model)],
        plots=[
            plot("importance", title, draw.importances, top["importance"].to_dict(), each, label)
        ],
    )


def _losses(
    task: tuple[Model, Fold, int, pd.DataFrame, Array, Scorer, str, int],
) -> dict[str, float]:
    model, fold, seed, inputs, y, scorer, score, repeats = task
    with blaming(f"{model.name} could not be fitted in a fold"):
        pipeline = fitted_copy(model.pipeline, inputs.iloc[fold.train], y[fold.train])
    model, random = model.replace(pipeline=pipeline), np.random.default_rng(seed)
    tested = fold.test[sample_of(len(fold.test), ROWS_SHUFFLED, seed)]
    rows, true = inputs.iloc[tested].reset_index(drop=True), y[tested]
    intact = scorer(true, model.outputs(rows))[score]
    shuffles = [name for name in rows for _ in range(repeats)]
    scores = []
    # Many shuffles go through the pipeline as one table, since each call has a fixed cost.
    for start in range(0, len(shuffles), batch := max(1, _VALUES_AT_A_TIME // rows.size)):
        copies = [rows.copy(deep=False) for _ in shuffles[start : start + batch]]
        for copy, name in zip(copies, shuffles[start:], strict=False):
            copy[name] = rows[name].array.take(random.permutation(len(rows)))
        outputs = model.outputs(pd.concat(copies, ignore_index=True))
        scores += [scorer(true, part)[score] for part in _parts(outputs, len(rows))]
    return (
        (direction(score) * (intact - pd.Series(scores, shuffles)))
        .groupby(level=0, sort=False)
        .mean()
        .to_dict()
    )


def _parts(outputs: Outputs, size: int) -> list[Outputs]:
    tables = outputs.probabilities, outputs.confidence
    return [
        Outputs(outputs.predicted[rows], *(None if one is None else one[rows] for one in tables))
        for rows in (slice(at, at + size) for at in range(0, len(outputs.predicted), size))
    ]


def _leans_on(model: Model, importance: pd.Series, words: str) -> str:
    leading = importance[importance > max(importance.iloc[0] / 4, 0)].head(3)
    if leading.empty:
        return f"Shuffling a column does not hurt {model.name}, whichever it is."
    return (
        f"{model.name} leans most on {listing(leading.index)}: shuffling {leading.index[0]} "
        f"worsens its {words} by {number(leading.iloc[0], 2)}."
    )


def _own_importances(state: State, model: Model) -> list[Table]:
    if not hasattr(model.learner, "feature_importances_"):
        return []
    names = model.prepared(model.inputs(state, state.labelled.head(1))).columns
    table = pd.DataFrame({"importance": model.learner.feature_importances_}, names)
    table = table.sort_values("importance", ascending=False, kind="stable").rename_axis("column")
    title = "The model's own importances, which favour columns with many values"
    return [Table("own_importance", title, table, 10)]
