"""Scoring models on folds of the training rows, and choosing among them."""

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
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.models.validation import diagnostics
from assay.models.validation.cross_validation import CVResults, cv_results
from assay.models.validation.folds import FIVE, Folds
from assay.models.validation.metrics import Score, choosing_by, score_name, shown
from assay.scores import in_words
from assay.steps.model_selection import plots as draw
from assay.steps.model_selection._ranking import collapse, in_a_sentence, rank_models, reviewed
from assay.steps.supervised.fit import TargetTransform, check_fitting, fit_and_report, unfitted
from assay.text import listing
from assay.yaml_files import inline, name_and_options


@step("fit", needs=["target"], gives=["score"], check=check_fitting)
def cross_validate(
    state: State,
    *,
    model: Predictor,
    folds: Folds = FIVE,
    score: Score = "auto",
    target_transform: TargetTransform = None,
) -> Result:
    """Score a model on each fold of the training rows, fitting the recipe afresh each time.

    Args:
        model: A classifier or a regressor.
        folds: A number of folds; `leave_one_out`; `k_fold: {k: 5, repeats: 3}`;
            `random_splits: {repeats: 20, test: 0.25}`; or `bootstrap: {repeats: 50}`.
        score: The score to answer in: one of `evaluate`'s, or any scikit-learn scorer by its name;
            `auto` is accuracy or r2.
        target_transform: As in `fit`.
    """
    state, score = choosing_by(state, score)
    whole = unfitted(state, model, target_transform)
    tried = cv_results(state, whole, folds.of(state), on_train=True)
    tried.require(score)
    baseline = tried.baseline.means
    said = (
        f"Over {folds.describe(state)}, {model.name} has {in_a_sentence(tried, score)}, "
        f"against {shown(baseline[score])} for a dummy that ignores the features."
    )
    summary = pd.DataFrame({"mean": tried.means, "std": tried.scores.std(), "baseline": baseline})
    summary = summary.dropna(subset="mean").rename_axis("score")
    table = Table("scores", "Scores over the folds", summary)
    plots = []
    if not tried.row_by_row:
        sides = tried.scores[score].to_numpy(), tried.train_scores[score].to_numpy()
        drawn = *sides, baseline[score], in_words(score)
        plots.append(plot("folds", f"{model.name} in each fold", draw.by_fold, *drawn))
    cautions = collapse(model.name, tried, score) + _overfitted(state, whole, tried)
    own = Result(state, answer=said, score=score, cautions=cautions, tables=[table], plots=plots)
    return Result.merge(own, reviewed(state, model.name, [tried]))


def _overfitted(state: State, model: Model, tried: CVResults) -> list[str]:
    unseen = tried.means[score := score_name(state, "auto")]
    at_most = np.fmax(unseen, unseen + 2 * tried.scores[score].sem())
    return diagnostics.overfitted(state, model, tried.train_scores[score].mean(), unseen, at_most)


@step("fit", needs=["target"], gives=["model"], check=check_fitting)
def compare_models(
    state: State,
    *,
    models: Annotated[list[Predictor], Field(min_length=1)],
    folds: Folds = FIVE,
    score: Score = "auto",
    target_transform: TargetTransform = None,
) -> Result:
    """Score several models on the same folds, and fit the best on all the training rows.

    Args:
        models: The classifiers or regressors. If one fails, the others are still compared.
        folds: As in `cross_validate`.
        score: What ranks them; `auto` is accuracy or r2.
        target_transform: As in `fit`.
    """
    state, score = choosing_by(state, score)
    entries = {
        name: unfitted(state, model, target_transform)
        for name, model in zip(model_names(models), models, strict=True)
    }
    ranking = rank_models(state, entries, folds.of(state), score)
    best, words = ranking.best, in_words(score)
    said = f"{best} is best over {folds.describe(state)}, with "
    said += f"{in_a_sentence(ranking.winner, score)}."
    if ranking.tied:
        said += f" It ties with {listing(ranking.tied, 4)}, and was listed first."
    if rivals := ranking.rivals():
        said += f" The folds cannot tell it from {listing(rivals, 4)}."
    by_fold = pd.DataFrame({name: one.scores[score] for name, one in ranking.ranked.items()})
    by_fold = by_fold.set_axis(ranking.winner.table["fold"])
    means_table = pd.DataFrame([one.means for one in ranking.ranked.values()], list(ranking.ranked))
    means_table.insert(0, score, means_table.pop(score))
    means_table.insert(1, f"{score}_std", by_fold.std())
    means_table = means_table.dropna(axis=1, how="all").rename_axis("model")
    fitted = fit_and_report(state, entries[best])
    own = Result(
        fitted.state,
        metrics={
            "best": best,
            "scores": {name: one.metrics for name, one in ranking.ranked.items()},
        },
        answer=said,
        score=score,
        cautions=ranking.collapses(),
        failures=ranking.failures,
        tables=[
            Table("ranking", f"Means over the folds, by {words}", means_table),
            Table("by_fold", f"Each model's {words} in each fold", by_fold, 0),
        ],
        plots=[ranking.plot("ranking", f"The models by {words}", "model")],
    )
    return own.merge(reviewed(state, best, [*ranking.ranked.values()]), fitted)


def model_names(models: Sequence[EstimatorSpec]) -> list[str]:
    """Each model's class, with its options where two are of one class."""
    times, names = Counter(model.name for model in models), []
    for index, model in enumerate(models):
        options = name_and_options(model.written, "a model")[1]
        told = ", ".join(f"{option}={inline(value)}" for option, value in options.items())
        names.append(f"{model.name}({told})" if times[model.name] > 1 and told else model.name)
        if names[-1] in names[:-1]:
            raise Mistake(f"{names[-1]} is in the list twice. Keep one.", at=("models", index))
    return names
