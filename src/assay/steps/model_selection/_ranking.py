"""Models ranked on the same folds, and what there is to say of the winner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from assay.engine.model import Model
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.engine.units import Fold
from assay.errors import Mistake
from assay.plots import model_selection as draw
from assay.scores import direction, in_words
from assay.stats import model_comparison
from assay.text import number
from assay.validation import diagnostics
from assay.validation.cross_validation import CVResults, cv_results_of_each
from assay.validation.folds import basis
from assay.validation.metrics import score_name

MOST_DRAWN = 15
FOLDS_SEARCHED_FOR_COPIES = 200


@dataclass(frozen=True)
class Ranking:
    score: str
    ranked: dict[str, CVResults]  # the best first; of equals, the one that was listed first
    failures: list[str]

    @property
    def best(self) -> str:
        return next(iter(self.ranked))

    @property
    def winner(self) -> CVResults:
        return self.ranked[self.best]

    def rivals(self) -> list[str]:
        """Those that the winner does not clearly beat, where the folds have a spread."""
        if self.winner.scores[self.score].count() < 2:
            return []
        others = list(self.ranked.items())[1:]
        return [name for name, other in others if not beats(self.winner, other, self.score, 0.05)]

    def plot(self, name: str, title: str) -> Plot:
        shown = dict(list(self.ranked.items())[:MOST_DRAWN])
        means = {name: one.means[self.score] for name, one in shown.items()}
        each: list[list[float]] = [
            [] if one.row_by_row else one.scores[self.score].tolist() for one in shown.values()
        ]
        if len(shown) < len(self.ranked):
            title += f" (the best {len(shown)} of {len(self.ranked):,})"
        return plot(name, title, draw.ranking, means, each, in_words(self.score))


def rank_models(
    state: State, entries: Mapping[str, Model], folds: Sequence[Fold], score: str
) -> Ranking:
    scored, failures = {}, []
    for name, outcome in zip(
        entries, cv_results_of_each(state, list(entries.values()), folds), strict=True
    ):
        if isinstance(outcome, Mistake):
            failures.append(str(outcome) if name == entries[name].name else f"{name}: {outcome}")
        elif np.isnan(outcome.means[score]):
            why = "it gives no probabilities" if score == "log_loss" else "no fold defines one"
            failures.append(f"{name} has no {score}, since {why}.")
        else:
            scored[name] = outcome
    if not scored:
        raise Mistake(" ".join(["No model could be scored.", *failures[:6]]))
    # Rounded, so that the order of a sum does not break a tie.
    worth = {name: float(f"{one.means[score]:.12g}") for name, one in scored.items()}
    order = sorted(scored, key=lambda name: -direction(score) * worth[name])
    return Ranking(score, {name: scored[name] for name in order}, failures)


def beats(one: CVResults, other: CVResults, score: str, level: float) -> bool:
    """By the test that `assay compare` uses, at this two-sided level."""
    first, second = (tried.scores[score].to_numpy() for tried in (one, other))
    defined = ~np.isnan(first + second)
    if not defined.any():
        return False
    train, test = np.array([[len(side) for side in fold] for fold in one.folds])[defined].T
    gap = model_comparison.on_folds(
        first[defined], second[defined], train, test, score == "accuracy"
    )
    return direction(score) * gap.mean > 0 and (gap.freedom < 1 or gap.p_value < level)


def in_a_sentence(tried: CVResults, score: str) -> str:
    spread = np.nan if tried.row_by_row else tried.scores[score].std()
    said = f"a mean {in_words(score)} of {number(tried.means[score], 3)}"
    return said if np.isnan(spread) else f"{said} (standard deviation {number(spread, 2)})"


def reviewed(state: State, name: str, tried: CVResults) -> Result:
    """One model's scores on the folds, as `compare` reads them, and the reasons to doubt them."""
    score, baseline, cautions = score_name(state, "auto"), tried.baseline, []
    tests = {"accuracy", "balanced_accuracy", "r2", "mae"} & tried.means.keys()
    if not any(beats(tried, baseline, one, 0.1) for one in tests):
        cautions.append(
            diagnostics.no_better(name, score, tried.means[score], baseline.means[score])
        )
    if tried.train_scores is not None:
        unseen, each = tried.means[score], tried.scores[score]
        at_most = np.fmax(unseen, unseen + 2 * each.sem())
        cautions += diagnostics.overfitted(
            state, name, tried.train_scores[score].mean(), unseen, at_most
        )
    searched = tried.folds[:: 1 + len(tried.folds) // FOLDS_SEARCHED_FOR_COPIES]
    cautions += diagnostics.repeated_rows(state, state.labelled, searched, "the folds")
    return Result(
        state,
        metrics=tried.metrics | {"baseline": baseline.means},
        cautions=[*diagnostics.leakage(state), *cautions, *diagnostics.imbalance(state)],
        tables=[Table("folds", f"{name} in each fold", tried.table, 10)],
        basis=basis(state, tried.folds),
        facts={"positive": state.positive_class},
    )
