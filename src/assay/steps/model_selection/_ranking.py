"""Models ranked on the same folds, and what there is to say of the winner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.groups import Fold
from assay.models.model import Model, Outputs
from assay.models.validation import diagnostics
from assay.models.validation.cross_validation import CVResults, cv_results_of_each
from assay.models.validation.folds import basis
from assay.models.validation.metrics import rounded, score_name, shown
from assay.models.validation.naive import IN_WORDS, Forecast
from assay.scores import direction, in_words, with_article
from assay.stats import model_comparison
from assay.steps.model_selection import plots as draw
from assay.text import number

MOST_DRAWN, MOST_COLLAPSES_TOLD = 15, 3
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

    @property
    def tied(self) -> list[str]:
        """Those whose mean equals the winner's."""
        best = rounded(self.winner.means[self.score])
        others = list(self.ranked.items())[1:]
        return [name for name, other in others if rounded(other.means[self.score]) == best]

    def rivals(self) -> list[str]:
        """The rest that the winner does not clearly beat, where the folds have a spread."""
        if self.winner.scores[self.score].count() < 2:
            return []
        others = list(self.ranked)[1 + len(self.tied) :]
        return [one for one in others if not beats(self.winner, self.ranked[one], self.score, 0.05)]

    def collapses(self) -> list[str]:
        """Of the first few that have one."""
        told = (collapse(name, one, self.score) for name, one in self.ranked.items())
        return [sentence for sentences in told for sentence in sentences][:MOST_COLLAPSES_TOLD]

    def plot(self, name: str, title: str, of: str) -> Plot:
        drawn = dict(list(self.ranked.items())[:MOST_DRAWN])
        means = {name: one.means[self.score] for name, one in drawn.items()}
        each: list[list[float]] = [
            [] if one.row_by_row else one.scores[self.score].tolist() for one in drawn.values()
        ]
        if len(drawn) < len(self.ranked):
            title += f" (the best {len(drawn)} of {len(self.ranked):,})"
        return plot(name, title, draw.ranking, means, each, in_words(self.score), of)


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
            why = "no fold defines one"
            if outcome.scorer.classes is not None and outcome.outputs[0].probabilities is None:
                why = "it gives no probabilities"
            failures.append(f"{name} has no {score}, since {why}.")
        else:
            scored[name] = outcome
    if not scored:
        raise Mistake(" ".join(["No model could be scored.", *failures[:6]]))
    order = sorted(scored, key=lambda name: -direction(score) * rounded(scored[name].means[score]))
    return Ranking(score, {name: scored[name] for name in order}, failures)


def collapse(name: str, tried: CVResults, score: str) -> list[str]:
    each = tried.scores[score].dropna()
    at = None if tried.row_by_row else model_comparison.collapse(each.to_numpy(), score)
    if at is None:
        return []
    others = each.drop(each.index[at])
    spread = " to ".join(dict.fromkeys([shown(others.min()), shown(others.max())]))
    return [
        f"{name} collapses in fold {each.index[at] + 1}: its {in_words(score)} there is "
        f"{shown(each.iloc[at])}, against {spread} in the others. Look for outlying rows."
    ]


def beats(one: CVResults, other: CVResults, score: str, level: float) -> bool:
    """By the test that `assay compare` uses, at this two-sided level."""
    first, second = (tried.scores[score].to_numpy() for tried in (one, other))
    defined = ~np.isnan(first + second)
    if not defined.any():
        return False
    train, test = np.array([[len(side) for side in fold] for fold in one.folds])[defined].T
    gap = model_comparison.on_folds(first[defined], second[defined], train, test, score)
    return direction(score) * gap.mean > 0 and (gap.freedom < 1 or gap.p_value < level)


def in_a_sentence(tried: CVResults, score: str) -> str:
    if tried.row_by_row:
        return f"{with_article(score)} of {shown(tried.means[score])} on all rows together"
    spread = tried.scores[score].std()
    said = f"a mean {in_words(score)} of {shown(tried.means[score])}"
    return said if np.isnan(spread) else f"{said} (standard deviation {number(spread, 2)})"


def _no_better(state: State, name: str, ranked: Sequence[CVResults], dummy: CVResults) -> list[str]:
    tried = ranked[0]
    if forecast := Forecast.of(state, state.labelled):
        score = "mae" if state.task == "regression" else "accuracy"
        for rival, values in forecast.naive.items():
            naive = replace(tried, outputs=[Outputs(values[fold.test]) for fold in tried.folds])
            if not beats(tried, naive, score, 0.1):
                means = tried.means[score], naive.means[score]
                return [
                    diagnostics.no_better(name, score, *means, IN_WORDS[rival], judge="the folds")
                ]
    tests = {"accuracy", "balanced_accuracy", "r2", "mae"} & tried.means.keys()
    tests |= {state.chosen.get("score", "")} & diagnostics.FAIR_TO_A_DUMMY
    # The best of many wins by luck, so it needs more evidence, unless the middle one wins too.
    levels = [(tried, 0.1 / len(ranked)), (ranked[len(ranked) // 2], 0.1)]
    if any(beats(one, dummy, test, level) for one, level in levels for test in tests):
        return []
    if (score := state.chosen.get("score", "")) not in tests or tried.row_by_row:
        score = score_name(state, "auto")
    means = tried.means[score], dummy.means[score]
    return [diagnostics.no_better(name, score, *means, judge="the folds")]


def reviewed(state: State, name: str, ranked: Sequence[CVResults]) -> Result:
    """The first model's scores on the folds, as `compare` reads them, and reasons to doubt them."""
    tried, baseline = ranked[0], ranked[0].baseline
    cautions = _no_better(state, name, ranked, baseline)
    searched = tried.folds[:: 1 + len(tried.folds) // FOLDS_SEARCHED_FOR_COPIES]
    cautions += diagnostics.repeated_rows(state, state.labelled, searched, "the folds")
    return Result(
        state,
        metrics=tried.metrics | {"baseline": baseline.means},
        cautions=[*diagnostics.leakage(state), *cautions, *diagnostics.imbalance(state)],
        tables=[Table("folds", f"{name} in each fold", tried.table, 10, role="folds")],
        basis=basis(state, tried.folds),
        facts={"positive": state.positive_class},
    )
