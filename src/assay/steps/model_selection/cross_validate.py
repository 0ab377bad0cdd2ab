"""Cross-validation of one model, and of several to choose among them."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.options import EstimatorSpec, Predictor
from assay.models.validation import diagnostics
from assay.models.validation.folds import FIVE, Folds
from assay.models.validation.metrics import Score, choosing_by, score_name
from assay.plots.generic import lines
from assay.scores import in_words
from assay.steps.model_selection import plots as draw
from assay.steps.model_selection.ranking import collapse, rank_models
from assay.steps.supervised.fit import TargetTransform, check_fitting, fit_and_report, unfitted
from assay.yaml_files import inline, name_and_options

MOST_COLLAPSES_REPORTED = 3


@step("fit", needs=["target"], gives=["score"], check=check_fitting, weighted=True)
def cross_validate(
    state: State,
    *,
    model: Predictor,
    folds: Folds = FIVE,
    score: Score = "auto",
    target_transform: TargetTransform = None,
) -> Result:
    """Score a model by cross-validation on the training set.

    The preprocessing pipeline is fitted again in each fold, so nothing leaks between folds.

    Args:
        model: A classifier or a regressor.
        folds: A number of folds; `leave_one_out`; `k_fold: {k: 5, repeats: 3}`;
            `random_splits: {repeats: 20, test: 0.25}`; or `bootstrap: {repeats: 50}`.
        score: The main score: one of `evaluate`'s, or any scikit-learn scorer by its name.
            `auto` is accuracy or r2.
        target_transform: As in `fit`.
    """
    state, score = choosing_by(state, score)
    pipeline = unfitted(state, model, target_transform)
    ranking = rank_models(state, {model.name: pipeline}, folds.of(state), score, on_train=True)
    results = ranking.winner

    summary = pd.DataFrame(
        {"mean": results.means, "std": results.scores.std(), "baseline": results.baseline.means}
    )
    summary = summary.dropna(subset="mean").rename_axis("score")
    curves = {
        "training score": results.train_scores[score].tolist(),
        "validation score": results.scores[score].tolist(),
        "baseline": results.baseline.scores[score].tolist(),
    }
    numbers = results.table["fold"].tolist()
    title = f"{model.name} in each fold"
    figure = plot("folds", title, lines, numbers, curves, ("fold", in_words(score)))

    usual = score_name(state)
    train_score = results.train_scores[usual].mean()
    validation_score = results.means[usual]
    upper_bound = validation_score + 2 * np.nan_to_num(results.scores[usual].sem())
    details = Result(
        state,
        cautions=diagnostics.overfitting(
            state, pipeline, train_score, validation_score, upper_bound
        ),
        tables=[Table("scores", "Cross-validation scores", summary)],
        plots=[] if results.row_by_row else [figure],
    )
    return details.merge(ranking.report(state, folds, model.name))


@step("fit", needs=["target"], gives=["model"], check=check_fitting, weighted=True)
def compare_models(
    state: State,
    *,
    models: Annotated[list[Predictor], Field(min_length=1)],
    folds: Folds = FIVE,
    score: Score = "auto",
    target_transform: TargetTransform = None,
) -> Result:
    """Cross-validate several models on the same folds, and fit the best on the training set.

    Args:
        models: The classifiers or regressors. If one fails, the others are still compared.
        folds: As in `cross_validate`.
        score: The score that ranks them; `auto` is accuracy or r2.
        target_transform: As in `fit`.
    """
    state, score = choosing_by(state, score)
    pipelines = {
        name: unfitted(state, model, target_transform)
        for name, model in zip(model_names(models), models, strict=True)
    }
    ranking = rank_models(state, pipelines, folds.of(state), score)
    results = ranking.results.items()

    by_fold = pd.DataFrame({name: one.scores[score] for name, one in results})
    by_fold.index = ranking.winner.table["fold"]
    means = pd.DataFrame({name: one.means for name, one in results}).T.rename_axis("model")
    means.insert(0, score, means.pop(score))
    means.insert(1, f"{score}_std", by_fold.std())
    drawn = by_fold.head(0) if ranking.winner.row_by_row else by_fold
    collapses = [caution for name, one in results for caution in collapse(name, one, score)]
    label = in_words(score)
    title = f"Models by cross-validated {label}"
    fitted = fit_and_report(state, pipelines[ranking.best])
    details = Result(
        fitted.state,
        metrics={"best": ranking.best, "scores": {name: one.metrics for name, one in results}},
        cautions=collapses[:MOST_COLLAPSES_REPORTED],
        tables=[
            Table("ranking", title, means.dropna(axis=1, how="all")),
            Table("by_fold", f"Each model's {label} in each fold", by_fold, 0),
        ],
        plots=[
            plot("ranking", title, draw.ranking, means[score].to_dict(), drawn.to_numpy(), label)
        ],
    )
    return details.merge(ranking.report(state, folds, ranking.best), fitted)


def model_names(models: Sequence[EstimatorSpec]) -> list[str]:
    """Each model's class, with its hyperparameters where two are of one class."""
    times = Counter(model.name for model in models)
    names = []
    for index, model in enumerate(models):
        options = name_and_options(model.written, "a model")[1]
        written = ", ".join(f"{option}={inline(value)}" for option, value in options.items())
        name = f"{model.name}({written})" if times[model.name] > 1 and written else model.name
        if name in names:
            raise Mistake(f"{name} is in the list twice. Keep one.", at=("models", index))
        names.append(name)
    return names
