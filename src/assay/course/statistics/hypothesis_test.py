"""Is a difference between groups more than chance would give, and how large is it?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.course.statistics import plots as draw
from assay.data.dataset import as_word, kind_of
from assay.engine.options import Column, Columns, Fraction
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, suggest
from assay.steps._wording import distinctly
from assay.steps.exploration._plot_data import Groups, floats, shares_plot
from assay.text import cell, count, listing, number

if TYPE_CHECKING:
    from assay.course.statistics.hypothesis_tests import HypothesisTest

Test = Literal[
    "auto", "t", "welch", "paired", "anova", "f", "mann_whitney", "kruskal", "chi_square"
]
TITLES = {
    "t": "Student's t-test",
    "welch": "Welch's t-test",
    "paired": "the paired t-test",
    "anova": "the analysis of variance",
    "f": "the F-test",
    "mann_whitney": "the Mann–Whitney test",
    "kruskal": "the Kruskal–Wallis test",
    "chi_square": "the chi-square test",
}
_SOUGHT = {"f": "difference in variance", "chi_square": "association"}
MOST_GROUPS = 500
_OF_MANY = ("anova", "kruskal", "chi_square")
Sides = Literal["two-sided", "less", "greater"]
MOST_DRAWN = 20
_EFFECTS = {
    "cohens_d": "Cohen's d",
    "eta_squared": "η²",
    "epsilon_squared": "ε²",
    "rank_biserial": "rank-biserial r",
    "cramers_v": "Cramér's V",
    "variance_ratio": "the ratio of variances",
}


@dataclass(frozen=True)
class Comparison:
    test: str
    columns: list[str]
    subject: str  # such as "mpg by origin"
    samples: dict[str, Array] = field(default_factory=dict)
    crossed: Sequence[Groups] = ()  # for counts: the groups, and the values within them


def settle(
    state: State,
    columns: list[str] | None,
    by: str | None,
    groups: list[Any] | None,
    mean: float | None,
    test: str,
    alternative: str,
) -> Comparison:
    names = list(dict.fromkeys(columns or filter(None, [state.target])))
    _check_form(names, by, groups, mean, test)
    words = [name for name in names if kind_of(state.train[name]) != "number"]
    if by and (test == "chi_square" or (test == "auto" and words)):
        crossed = _groups(state, by, groups, "by"), _groups(state, names[0], None, "columns")
        asked = Comparison("chi_square", names, f"{names[0]} by {by}", crossed=crossed)
    elif words:
        message = f"{words[0]!r} holds no numbers. To compare its counts, use chi_square with `by`."
        raise Mistake(message, at=("columns",))
    else:
        samples = _samples(state, names, by, groups, paired=test == "paired")
        by_size = {1: "t", 2: "welch"}.get(len(samples), "anova")
        subject = f"{names[0]} by {by}" if by else " against ".join(names)
        if groups:
            subject += f" ({listing(samples)})"
        subject += "" if mean is None else f" against {cell(mean)}"
        asked = Comparison(by_size if test == "auto" else test, names, subject, samples)
        _check_samples(asked)
    if alternative != "two-sided" and asked.test in _OF_MANY:
        raise Mistake(f"{asked.test} has no direction; remove `alternative`.", at=("alternative",))
    return asked


def _check_form(
    names: list[str], by: str | None, groups: list[Any] | None, mean: float | None, test: str
) -> None:
    if not names:
        raise Mistake("There is no target, so name what to test in `columns`.")
    if (by is not None) + (mean is not None) + (len(names) > 1) != 1:
        raise Mistake(
            "Say what to compare in one way: `by`, for the groups of one column; two or more "
            "`columns`; or a `mean`."
        )
    if by in names:
        raise Mistake(f"{by!r} cannot be compared by itself; name another column.", at=("by",))
    if groups and not by:
        raise Mistake("`groups` picks values of `by`, which is not set.", at=("groups",))
    if test == "chi_square" and not by:
        raise Mistake("chi_square counts one column `by` another; set `by`.", at=("test",))
    if test == "paired" and len(names) != 2:
        raise Mistake("paired needs two `columns`, with a pair on each row.", at=("test",))
    if mean is not None and test not in ("auto", "t"):
        raise Mistake(f"A `mean` is tested by t, not by {test}.", at=("test",))


def _groups(state: State, column: str, chosen: list[Any] | None, option: str) -> Groups:
    groups = Groups.of(state.train[column])
    if chosen:
        codes = {name: code for code, name in enumerate(groups.names)}
        for word in map(as_word, chosen):
            if word not in codes:
                message = f"{column!r} has no value {word!r}. {suggest(word, codes)}"
                raise Mistake(message, at=("groups",))
        groups = groups.only([codes[word] for word in dict.fromkeys(map(as_word, chosen))])
    if not 2 <= len(groups.names) <= MOST_GROUPS:
        found = count(len(groups.names), "different value")
        raise Mistake(f"{column!r} has {found}; a test takes 2 to {MOST_GROUPS}.", at=(option,))
    return groups


def _samples(
    state: State, names: list[str], by: str | None, groups: list[Any] | None, *, paired: bool
) -> dict[str, Array]:
    columns = {name: floats(state.train[name]) for name in names}
    if by:
        made = _groups(state, by, groups, "by")
        spreads = zip(made.names, made.spreads(columns[names[0]]), strict=True)
        prefix = f"{by} " if kind_of(state.train[by]) == "number" else ""
        return {prefix + name: spread.values for name, spread in spreads}
    whole = np.isfinite(list(columns.values())).all(axis=0)
    return {name: one[whole if paired else np.isfinite(one)] for name, one in columns.items()}


def _check_samples(asked: Comparison) -> None:
    samples = list(asked.samples.values())
    if len(samples) > 2 and asked.test not in _OF_MANY:
        raise Mistake(
            f"{asked.test} compares two groups, and there are {len(samples)}. Pick two with "
            "`groups`, or use anova or kruskal.",
            at=("test",),
        )
    if few := [name for name, values in asked.samples.items() if len(values) < 2]:
        raise Mistake(
            f"A test needs at least two values in each group, which {listing(few)} lacks. Pick "
            "the others with `groups`."
        )
    varying = [samples[0] - samples[1]] if asked.test == "paired" else samples
    if not any(np.ptp(values) for values in varying):
        raise Mistake(f"In {asked.subject}, nothing varies within a group, so no test applies.")


def _check(state: State, *, alpha: float, yates: bool, **options: Any) -> None:
    settle(state, **options)


@step("look", needs=["table"], check=_check)
def hypothesis_test(
    state: State,
    *,
    columns: Columns | None = None,
    by: Column | None = None,
    groups: Annotated[list[str | int | float | bool], Field(min_length=2)] | None = None,
    mean: Annotated[float, Field(allow_inf_nan=False)] | None = None,
    test: Test = "auto",
    alternative: Sides = "two-sided",
    alpha: Fraction = 0.05,
    yates: bool = True,
) -> Result:
    """Test whether groups differ by more than chance, and measure by how much.

    Args:
        columns: One column, by default the target; or several, to compare with each other.
        by: A column whose values make the groups.
        groups: The values of `by` to compare, in order; by default all.
        mean: Test one column's mean against this number.
        test: `t` (Student's), `welch`, `paired` and `anova` compare means, `f` two variances,
            `mann_whitney` and `kruskal` ranks, and `chi_square` counts. `auto` is `welch` for two
            groups, `anova` for more, and `chi_square` for a category.
        alternative: Whether the first of two may differ either way, or only be less or greater.
        alpha: The p below which a difference is called significant.
        yates: Correct a chi-square test of a 2 × 2 table for continuity, as SciPy and R do.
    """
    from assay.course.statistics import hypothesis_tests

    asked = settle(state, columns, by, groups, mean, test, alternative)
    if asked.test == "chi_square":
        return _of_counts(state, asked, alpha, yates)
    samples = asked.samples
    values = list(samples.values())
    with np.errstate(divide="ignore"):  # a group that does not vary makes a ratio infinite
        if mean is None:
            outcome = hypothesis_tests.OF_SAMPLES[asked.test](values, alternative, alpha)
        else:
            outcome = hypothesis_tests.one_sample(values[0], mean, alternative, alpha)
    summary = pd.DataFrame(
        [(len(one), one.mean(), one.std(ddof=1), np.median(one)) for one in values],
        pd.Index(list(samples), name="group"),
        ["rows", "mean", "std", "median"],
    )
    findings = []
    if "difference" in outcome.more:
        findings.append(_difference(asked.test, [*samples, cell(mean)], outcome, alpha))
    return Result(
        state,
        metrics=_metrics(asked, outcome, alpha),
        answer=_verdict(asked, outcome, alpha, alternative),
        findings=findings,
        cautions=_doubts(state, asked.test, summary, values),
        tables=[Table("groups", "What was compared", summary)],
        plots=[_strips(state, asked, alpha, mean)],
    )


def _strips(state: State, asked: Comparison, alpha: float, mean: float | None) -> Plot:
    samples, label = asked.samples, " and ".join(map(state.label, asked.columns))
    if asked.test == "paired":
        samples, mean = {"differences": np.subtract(*samples.values())}, 0
        label = " − ".join(map(state.label, asked.columns))
    shown = {name: _strip(samples[name], state.seed, alpha) for name in list(samples)[:MOST_DRAWN]}
    title = asked.subject
    if len(shown) < len(samples):
        title += f" (the first {MOST_DRAWN} groups)"
    return plot("groups", title, draw.strips, shown, label, 1 - alpha, mean)


def _strip(values: Array, seed: int, alpha: float) -> draw.Strip:
    from scipy.special import stdtrit

    margin = stdtrit(len(values) - 1, 1 - alpha / 2) * values.std(ddof=1) / np.sqrt(len(values))
    some = np.random.default_rng(seed).permutation(values)[: draw.MOST_DOTS]
    return draw.Strip(some, len(values), values.mean(), margin)


def _of_counts(state: State, asked: Comparison, alpha: float, yates: bool) -> Result:
    from assay.course.statistics import hypothesis_tests

    by, values = asked.crossed
    table = by.crossed_with(values)
    if min(table.shape) < 2:
        raise Mistake(f"{by.column!r} and {values.column!r} each need two values on shared rows.")
    outcome, expected = hypothesis_tests.chi_square(table.to_numpy(), yates=yates)
    cautions = []
    if (expected < 5).mean() > 0.2 or expected.min() < 1:  # Cochran's rule
        cautions.append(
            f"In {state.step}, {(expected < 5).sum():,} of {expected.size:,} cells expect fewer "
            "than 5 rows, so p is only rough. Merge rare values with `map`."
        )
    title = "Counts to expect if the two were independent"
    return Result(
        state,
        metrics=_metrics(asked, outcome, alpha),
        answer=_verdict(asked, outcome, alpha, "two-sided"),
        cautions=cautions,
        notes=["Yates's correction is applied."] if yates and table.shape == (2, 2) else [],
        tables=[
            Table("observed", f"Counts of {asked.subject}", table),
            Table("expected", title, pd.DataFrame(expected, table.index, table.columns)),
        ],
        plots=[shares_plot(table)],
    )


def _metrics(asked: Comparison, outcome: "HypothesisTest", alpha: float) -> dict[str, Any]:
    return {
        "test": asked.test,
        "statistic": outcome.statistic,
        "df": outcome.freedom[0] if len(outcome.freedom) == 1 else list(outcome.freedom) or None,
        "p": outcome.p,
        "significant": outcome.p < alpha,
        outcome.effect: outcome.size,
        **outcome.more,
    }


def _verdict(asked: Comparison, outcome: "HypothesisTest", alpha: float, alternative: str) -> str:
    freedom = f"({', '.join(cell(one, 4) for one in outcome.freedom)})" if outcome.freedom else ""
    p = f"p = {distinctly(outcome.p, alpha, digits=3)[0]}"
    if outcome.p < 1e-4 <= alpha:
        p = "p < 0.0001"
    sides = "" if alternative == "two-sided" else f", one-sided ({alternative}),"
    what = _SOUGHT.get(asked.test, "difference")
    found = f"a significant {what}" if outcome.p < alpha else f"no significant {what}"
    size = f"{_EFFECTS[outcome.effect]} is {number(outcome.size, 3)}"
    words = f", which is {outcome.size_in_words}" if outcome.size_in_words else ""
    return (
        f"For {asked.subject}, {TITLES[asked.test]}{sides} finds {found} at the "
        f"{100 * alpha:g}% level: {outcome.symbol}{freedom} = {number(outcome.statistic)}, {p}; "
        f"{size}{words}."
    )


def _difference(test: str, names: list[str], outcome: "HypothesisTest", alpha: float) -> str:
    low, high = distinctly(*outcome.more["interval"], digits=3)
    difference = outcome.more["difference"]
    span = f"{low} to {high}".replace("-inf to", "at most").replace("to inf", "or more")
    gap = f"{number(abs(difference), 3)} {'above' if difference > 0 else 'below'}"
    other = f"that for {names[1]}" if len(names) > 2 else names[1]
    return (
        f"The mean for {names[0]} is {gap if difference else 'equal to'} {other}; "
        f"by {TITLES[test]}, with {100 * (1 - alpha):g}% confidence the difference is {span}."
    )


def _doubts(state: State, test: str, summary: pd.DataFrame, samples: list[Array]) -> list[str]:
    if test in ("t", "anova") and summary["std"].max() > 2 * summary["std"].min():
        other = "welch" if test == "t" else "kruskal"
        return [
            f"In {state.step}, one group's standard deviation is over twice another's, and "
            f"{TITLES[test]} takes them to be equal. Compare with `test: {other}`."
        ]
    if test == "f" and any(abs(pd.Series(one).kurt()) > 2 for one in samples):
        return [
            f"In {state.step}, a group's kurtosis is outside ±2. The F-test needs bell-shaped "
            "groups, so its p is not to be trusted."
        ]
    return []
