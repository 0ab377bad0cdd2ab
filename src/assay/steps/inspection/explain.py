"""Which columns the current model leans on."""

from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import stdtrit

from assay.engine import parallel
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models import preprocessing, threads
from assay.models.fitting import fitted_copy
from assay.models.groups import Fold, Groups
from assay.models.model import Model, Outputs
from assay.models.traits import runs_alone
from assay.models.validation.folds import FIVE, Folds, Splitter
from assay.models.validation.metrics import Score, Scorer, choosing_by
from assay.scores import direction, in_words
from assay.stats.sampling import sample_of
from assay.steps.inspection import _dependence
from assay.steps.model_selection import plots as draw
from assay.text import count, listing, number

MOST_COLUMNS = 300
MOST_DRAWN, MOST_TRACED = 20, 6
MOST_ROWS, LEAST_OF_A_CLASS = 25_000, 20  # that the folds divide
ROWS_SHUFFLED = 1000  # in each fold
_VALUES_AT_A_TIME = 1_000_000


def _sampled(state: State) -> State:
    """With few enough training rows that fitting in each fold costs little beside the one fit."""
    if len(y := state.y_train) <= MOST_ROWS:
        return state
    chosen = sample_of(len(y), MOST_ROWS, state.seed)
    if state.task == "classification":
        firsts = [np.flatnonzero(y == one)[:LEAST_OF_A_CLASS] for one in np.unique(y)]
        chosen = np.union1d(chosen, np.concatenate(firsts))
    index = state.replace(table=state.table[[state.target]]).labelled.index
    rows = state.table.loc[index[chosen]]
    return state.replace(table=rows, test=None, positive=state.positive_class)


def _check_explain(state: State, *, folds: Splitter, **_: Any) -> None:
    if (columns := len(state.features)) > MOST_COLUMNS:
        raise Mistake(f"explain takes at most {MOST_COLUMNS} features, and there are {columns:,}.")
    if any(len(fold.test) < 2 for fold in folds.of(_sampled(state))):
        raise Mistake("A fold of one row has nothing to shuffle. Use fewer folds.", at=("folds",))


@step("fit", needs=["target", "table", "model"], check=_check_explain)
def explain(
    state: State,
    *,
    score: Score = "auto",
    folds: Folds = FIVE,
    repeats: Annotated[int, Field(ge=1, le=100)] = 3,
) -> Result:
    """Rank the columns that the current model leans on, and show which way the main ones push.

    A column's importance is how much the score suffers when it is shuffled. The model is fitted
    again in each fold, and shuffling happens on rows that it has not seen.

    Args:
        score: The score to watch; `auto` is accuracy or r2.
        folds: As in `cross_validate`.
        repeats: How often each column is shuffled in each fold.
    """
    model, (sampled, score) = state.model, choosing_by(_sampled(state), score)
    assert model is not None
    made, rows = folds.of(sampled), sampled.labelled
    measure = partial(_losses, sampled, model, Groups.of(sampled, rows), score, repeats)
    how = {"alone": runs_alone(model.estimator)}
    how["threaded"] = threads.gains_from_threads(model.estimator, len(made[0].train))
    losses = pd.DataFrame(parallel.each(measure, [*enumerate(made)], "shuffling", **how))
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
    notes = [
        "A column that another can stand in for may seem not to matter. Importance says what the "
        "model uses, not what causes the target."
    ]
    if len(rows) < len(state.y_train):
        notes.append(
            f"The folds divide {len(rows):,} of the {count(len(state.y_train), 'training row')}."
        )
    clear = table["importance"][_is_clear(losses, made)[table.index]]
    own = Result(
        state,
        metrics={"importance": table["importance"]},
        answer=_leans_on(model, table["importance"], clear, words),
        notes=notes,
        tables=[Table("importance", f"The {label}", table), *_own_importances(model)],
        plots=[
            plot("importance", title, draw.importances, top["importance"].to_dict(), each, label)
        ],
    )
    main = table.index[table["importance"] > max(table["importance"].iloc[0] / 50, 0)]
    pushes = _dependence.describe(state, model, rows, list(main[:MOST_TRACED]), told=clear.index)
    return own.merge(pushes)


def _losses(
    state: State, model: Model, groups: Groups, score: str, repeats: int, task: tuple[int, Fold]
) -> dict[str, float]:
    (train, test), seed, scorer = task[1], state.seed + task[0], Scorer.of(state)
    inputs, y = model.inputs(state, state.labelled), state.y_train
    with blaming(f"{model.name} could not be fitted in a fold"):
        bare = model.with_tuned_settings().pipeline
        pipeline = fitted_copy(bare, inputs.iloc[train], y[train], groups.take(train))
    threshold, model = model.threshold, model.replace(pipeline=pipeline)
    model = model if threshold is None else model.with_threshold(threshold)
    random, tested = np.random.default_rng(seed), test[sample_of(len(test), ROWS_SHUFFLED, seed)]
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
    losses = direction(score) * (intact - pd.Series(scores, shuffles))
    return losses.groupby(level=0, sort=False).mean().to_dict()


def _parts(outputs: Outputs, size: int) -> list[Outputs]:
    tables = outputs.probabilities, outputs.confidence
    return [
        Outputs(outputs.predicted[rows], *(None if one is None else one[rows] for one in tables))
        for rows in (slice(at, at + size) for at in range(0, len(outputs.predicted), size))
    ]


def _is_clear(losses: pd.DataFrame, folds: list[Fold]) -> pd.Series:
    """Whether each column's loss is above 0 by more than the folds disagree."""
    if len(folds) < 2:
        return losses.mean() > 0
    return losses.mean() > stdtrit(len(folds) - 1, 0.975) * losses.sem()


def _leans_on(model: Model, importance: pd.Series, clear: pd.Series, words: str) -> str:
    leading = importance[importance > max(importance.iloc[0] / 4, 0)].head(3)
    if leading.empty:
        said = f"Shuffling a column does not worsen the {words} of {model.name}, whichever it is."
        return f"{said} `score: roc_auc` is more sensitive." if words == "accuracy" else said
    said = (
        f"{model.name} leans most on {listing(leading.index)}: shuffling {leading.index[0]} "
        f"worsens its {words} by {number(leading.iloc[0], 2)}"
    )
    if leading.index[0] in clear:
        return f"{said}."
    if not clear.empty:
        return f"{said}, though that varies widely between the folds."
    return f"No column clearly matters to the {words} of {model.name} on these folds."


def _own_importances(model: Model) -> list[Table]:
    if not hasattr(model.learner, "feature_importances_"):
        return []
    names = preprocessing.feature_names(model.pipeline)
    table = pd.DataFrame({"importance": model.learner.feature_importances_}, names)
    table = table.sort_values("importance", ascending=False, kind="stable").rename_axis("column")
    title = "The model's own importances, which favour columns with many values"
    return [Table("own_importance", title, table, 10)]
