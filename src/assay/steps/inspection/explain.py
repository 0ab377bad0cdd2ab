"""Permutation feature importance."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import stdtrit

from assay.arrays import Array
from assay.engine import parallel
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models import preprocessing, threads
from assay.models.fitting import fitted_copy
from assay.models.groups import Fold, Groups
from assay.models.model import Model
from assay.models.traits import runs_alone
from assay.models.validation.diagnostics import imbalance
from assay.models.validation.folds import FIVE, Folds, Splitter, groups_of, on_training_rows
from assay.models.validation.metrics import Score, Scorer, choosing_by, chosen_score
from assay.scores import direction, in_words
from assay.stats.sampling import sample_of
from assay.steps.inspection import dependence
from assay.steps.model_selection.plots import ranking
from assay.text import count, listing, number

MOST_COLUMNS = 300
MOST_DRAWN = 20
MOST_DEPENDENCE_CURVES = 6
MOST_ROWS = 25_000  # that the folds divide
LEAST_OF_A_CLASS = 20  # among those
ROWS_SHUFFLED = 1000  # in each fold


def sample_with_each_class(y: Array, seed: int, *, of_classes: bool) -> Array:
    """The positions of a random sample of the rows, and of the first few of each class."""
    chosen = sample_of(y, MOST_ROWS, seed)
    if not of_classes:
        return chosen
    return np.union1d(chosen, pd.Series(y).groupby(y).head(LEAST_OF_A_CLASS).index)


def with_fewer_rows(state: State) -> State:
    """With few enough training rows that fitting in each fold costs little beside the one fit."""
    y = state.y_train
    if len(y) <= MOST_ROWS:
        return state
    chosen = sample_with_each_class(y, state.seed, of_classes=state.is_classification)
    return on_training_rows(state, chosen)


def _check_explain(state: State, *, folds: Splitter, **_: Any) -> None:
    if (columns := len(state.features)) > MOST_COLUMNS:
        raise Mistake(f"explain takes at most {MOST_COLUMNS} features, and there are {columns:,}.")
    if any(len(fold.test) < 2 for fold in folds.of(with_fewer_rows(state))):
        raise Mistake("A fold of one row has nothing to shuffle. Use fewer folds.", at="folds")


@step("fit", needs=["target", "table", "model"], check=_check_explain, weighted=True)
def explain(
    state: State,
    *,
    score: Score = "auto",
    folds: Folds = FIVE,
    repeats: Annotated[int, Field(ge=1, le=100)] = 3,
) -> Result:
    """Rank the features by permutation importance, and plot partial dependence on the main ones.

    A feature's importance is how much worse the score gets when its values are shuffled. The model
    is fitted again in each fold of the training set, and the fold's validation rows are shuffled.

    Args:
        score: The score to watch; `auto` is the one that an earlier step aimed for; or else
            r2, accuracy, or roc_auc for imbalanced classes.
        folds: As in `cross_validate`.
        repeats: How often each feature is shuffled in each fold.
    """
    model = state.model
    assert model is not None
    sampled, score = choosing_by(with_fewer_rows(state), _score(state, model, score))
    splits = folds.of(sampled)
    by_fold = pd.DataFrame(
        parallel.each(
            partial(_importances, sampled, model, groups_of(sampled), score, repeats),
            list(enumerate(splits)),
            "shuffling",
            alone=runs_alone(model.pipeline),
            threaded=threads.gains_from_threads(model.estimator, len(splits[0].train)),
        )
    )
    if by_fold.isna().all(axis=None):
        raise Mistake(f"{model.name} has no {score} on these folds.", at="score")
    importance = by_fold.mean().sort_values(ascending=False, kind="stable").rename_axis("column")
    table = importance.to_frame("importance").assign(std=by_fold.std())

    # With a single fold there is no spread to go by.
    margin = (stdtrit(len(splits) - 1, 0.975) * by_fold.sem()).fillna(0)
    significant = importance[importance > margin[importance.index]]
    main = importance[importance > max(importance.max() / 50, 0)].head(MOST_DEPENDENCE_CURVES)
    label = f"how much {in_words(score)} worsens when the feature is shuffled"
    answer = f"No feature is clearly important to the {in_words(score)} of {model.name}."
    if not significant.empty:
        leading = main.head(3).items()
        answer = (
            f"The most important features of {model.name}, by {label}: "
            f"{listing(f'{name} ({number(value, 2)})' for name, value in leading)}."
        )
    top = importance.head(MOST_DRAWN)
    title = f"Permutation importance for {model.name}"
    figure = plot("importance", title, ranking, top.to_dict(), by_fold[top.index].to_numpy(), label)
    return Result(
        state,
        metrics={"importance": importance},
        facts={"score": score},
        answer=f"{answer} This is from cross-validation on the training set.",
        notes=[
            f"Cross-validation used {count(sampled.y_train, 'training row')}. Importance "
            "shows what the model uses, not what causes the target. Correlated features can hide "
            "each other's importance."
        ],
        tables=[Table("importance", title, table), *_built_in_importances(model)],
        plots=[figure],
    ).merge(dependence.report(state, model, sampled.labelled, main.index, significant.index))


def _score(state: State, model: Model, written: str) -> str:
    """Shuffling a feature hardly moves accuracy where one class is rare."""
    if written != "auto":
        return written
    ranks_rows = hasattr(model.estimator, "predict_proba") or hasattr(
        model.estimator, "decision_function"
    )
    for_rare_class = "roc_auc" if ranks_rows else "balanced_accuracy"
    return chosen_score(state) or (for_rare_class if imbalance(state) else "auto")


def _importances(
    state: State, model: Model, groups: Groups, score: str, repeats: int, task: tuple[int, Fold]
) -> dict[str, float]:
    """Each feature's permutation importance in one fold. `task` is the fold and its number."""
    fold_number, (train, test) = task
    X = model.inputs(state, state.labelled)
    y = state.y_train
    weights = state.train_weight
    with blaming(f"{model.name} could not be fitted in a fold"):
        unfitted = model.with_tuned_settings().pipeline
        pipeline = fitted_copy(
            unfitted, X.iloc[train], y[train], groups.take(train), weights[train]
        )
    fitted = model.replace(pipeline=pipeline).with_threshold(model.threshold)

    seed = state.seed + fold_number
    sample = test[sample_of(test, ROWS_SHUFFLED, seed)]
    scorer = Scorer.of(state)

    def merit(model: Model, X: pd.DataFrame, y: Array) -> float:
        return direction(score) * scorer(y, model.outputs(X), weights[sample])[score]

    return permutation_importances(merit, fitted, X.iloc[sample], y[sample], repeats, seed)


def permutation_importances(
    scorer: Callable[..., float], model: Any, X: pd.DataFrame, y: Array, repeats: int, seed: int
) -> dict[str, float]:
    """For each feature, how far the model's score falls when its values are shuffled."""
    random = np.random.default_rng(seed)
    intact = scorer(model, X, y)
    importances = {}
    for name, column in X.items():
        shuffled = X.copy(deep=False)
        losses = []
        for _ in range(repeats):
            shuffled[name] = column.array.take(random.permutation(len(column)))
            losses.append(intact - scorer(model, shuffled, y))
        importances[name] = float(np.mean(losses))
    return importances


def _built_in_importances(model: Model) -> list[Table]:
    if not hasattr(model.learner, "feature_importances_"):
        return []
    names = preprocessing.feature_names(model.pipeline)
    table = pd.DataFrame({"importance": model.learner.feature_importances_}, names)
    table = table.sort_values("importance", ascending=False, kind="stable").rename_axis("column")
    title = "The model's built-in importances, which favour features with many values"
    return [Table("own_importance", title, table, 10)]
