"""Models ranked by cross-validation on the same folds, and the report on the best of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.groups import Fold
from assay.models.model import Model, Outputs
from assay.models.validation import diagnostics
from assay.models.validation.cross_validation import CVResults, cv_results_of_each
from assay.models.validation.folds import Splitter, basis
from assay.models.validation.metrics import rounded, score_name, shown
from assay.models.validation.naive import Forecast
from assay.scores import baseline_in_words, direction, in_words, strongest_baseline
from assay.stats import model_comparison
from assay.steps.supervised.prediction_report import prediction_table
from assay.text import listing, number

FOLDS_SEARCHED_FOR_DUPLICATES = 200


@dataclass(frozen=True)
class Ranking:
    score: str
    results: dict[str, CVResults]  # the best first; of equals, the one that was listed first
    failures: list[str]

    @property
    def best(self) -> str:
        return next(iter(self.results))

    @property
    def winner(self) -> CVResults:
        return self.results[self.best]

    def summary(self, state: State, folds: Splitter, name: str) -> str:
        """The winner's score, and which others are as good. `name` is what to call the winner."""
        winner = self.winner
        score = self.score
        if len(self.results) > 1:
            name += f", the best of {len(self.results):,},"
        baselines = _baseline_scores(state, winner)
        baseline = strongest_baseline(baselines, score)
        text = (
            f"In cross-validation on the training set ({folds.describe(state)}), {name} has "
            f"{score_in_words(winner, score)}. Baseline: "
            f"{shown(baselines[baseline][score], score)} by {baseline_in_words(baseline, score)}."
        )
        tied = []
        close = []
        for other, results in list(self.results.items())[1:]:
            if rounded(results.means[score]) == rounded(winner.means[score]):
                tied.append(f"`{other}`")
            elif winner.scores[score].count() > 1 and not beats(winner, results, score, 0.05):
                close.append(f"`{other}`")
        if tied:
            text += f" It ties with {listing(tied, 2)}, and was listed first."
        if close:
            text += f" It is not significantly better than {listing(close, 2)}."
        return text

    def report(self, state: State, folds: Splitter, name: str) -> Result:
        """The winner's scores on the folds, as `compare` reads them, and reasons to doubt them."""
        winner = self.winner
        searched = winner.folds[:: 1 + len(winner.folds) // FOLDS_SEARCHED_FOR_DUPLICATES]
        tables = [Table("folds", f"{name} in each fold", winner.table, 10, role="folds")]
        if state.time_column:  # errors may persist between folds
            rows = state.labelled.iloc[winner.validation_rows]
            predictions = prediction_table(state, rows, Outputs.joined(winner.outputs))
            tables.append(Table("out_of_fold", "Out-of-fold predictions", predictions, 0))
        return Result(
            state,
            metrics=winner.metrics | _baseline_scores(state, winner),
            answer=self.summary(state, folds, name),
            score=self.score,
            cautions=[
                *collapse(name, winner, self.score),
                *diagnostics.leakage(state),
                *_no_better(state, name, list(self.results.values())),
                *diagnostics.duplicates(state, state.labelled, searched, "the folds"),
                *diagnostics.imbalance(state),
            ],
            failures=self.failures,
            tables=tables,
            basis=basis(state, winner.folds),
            facts={"positive": state.positive_class},
        )


def rank_models(
    state: State,
    models: Mapping[str, Model],
    folds: Sequence[Fold],
    score: str,
    *,
    on_train: bool = False,
) -> Ranking:
    """Cross-validate each model. Those that fail are listed apart, unless all do."""
    results = {}
    failures = []
    for name, outcome in cv_results_of_each(state, models, folds, on_train=on_train).items():
        if isinstance(outcome, Mistake):
            failures.append(
                str(outcome) if name == models[name].name else f"With {name}, {outcome}"
            )
        elif np.isnan(outcome.means[score]):
            failures.append(
                f"{name} has no {score}: it gives no probabilities, or no fold defines that score."
            )
        else:
            results[name] = outcome
    if not results:
        raise Mistake(" ".join(failures[:6]))
    order = sorted(
        results, key=lambda name: -direction(score) * rounded(results[name].means[score])
    )
    return Ranking(score, {name: results[name] for name in order}, failures)


def collapse(name: str, results: CVResults, score: str) -> list[str]:
    """A caution if the model does far worse in one fold than in every other."""
    by_fold = results.scores[score].dropna()
    worst = None if results.row_by_row else model_comparison.collapse(by_fold.to_numpy(), score)
    if worst is None:
        return []
    return [
        f"{name} collapses in fold {by_fold.index[worst] + 1}: its {in_words(score)} there is "
        f"{shown(by_fold.iloc[worst])}, and the median over the folds is "
        f"{shown(by_fold.median())}. Look for outliers."
    ]


def beats(one: CVResults, other: CVResults, score: str, level: float) -> bool:
    """Whether `one` is better by the test that `assay compare` uses, at this two-sided level."""
    pairs = one.table.assign(other=other.scores[score])[[score, "other", "train_rows", "test_rows"]]
    pairs = pairs.dropna()
    if pairs.empty:
        return False
    difference = model_comparison.on_folds(*pairs.to_numpy().T, score=score)  # type: ignore[misc]
    is_significant = difference.freedom < 1 or difference.p_value < level
    return direction(score) * difference.mean > 0 and is_significant


def score_in_words(results: CVResults, score: str) -> str:
    """Such as "a mean accuracy of 0.95 (standard deviation 0.02)"."""
    value = f"{in_words(score.removeprefix('neg_'))} of {shown(results.means[score], score)}"
    if results.row_by_row:
        return f"a pooled {value}"
    return f"a mean {value} (standard deviation {number(results.scores[score].std(), 2)})"


def _naive_forecasts(state: State, results: CVResults) -> dict[str, CVResults]:
    """On the same folds, by name. There are none unless the target is lagged."""
    forecast = Forecast.of(state, state.labelled)
    return {
        name: replace(results, outputs=[Outputs(y_pred[fold.test]) for fold in results.folds])
        for name, y_pred in (forecast.naive if forecast else {}).items()
    }


def _baseline_scores(state: State, results: CVResults) -> dict[str, dict[str, float]]:
    baselines = {"baseline": results.baseline} | _naive_forecasts(state, results)
    return {name: baseline.means for name, baseline in baselines.items()}


def _no_better(state: State, name: str, ranked: Sequence[CVResults]) -> list[str]:
    """A caution unless the first model clearly beats each baseline."""
    best = ranked[0]

    def caution(score: str, baseline: str, results: CVResults) -> list[str]:
        means = pd.Series({"model": best.means[score], baseline: results.means[score]}, name=score)
        return diagnostics.no_better(name, "in cross-validation", means, baseline)

    score = "mae" if state.is_regression else "accuracy"
    for baseline, naive in _naive_forecasts(state, best).items():
        if not beats(best, naive, score, 0.1):
            return caution(score, baseline, naive)
    chosen = state.chosen.get("score", "")
    scores = {"accuracy", "balanced_accuracy", "r2", "mae"} & best.means.keys()
    scores |= {chosen} & diagnostics.FAIR_TO_THE_BASELINE
    # The best of many wins by luck, so it needs more evidence, unless the middle one wins too.
    tests = [(best, 0.1 / len(ranked)), (ranked[len(ranked) // 2], 0.1)]
    if any(beats(one, best.baseline, score, level) for one, level in tests for score in scores):
        return []
    return caution(chosen if chosen in scores else score_name(state), "baseline", best.baseline)
