"""Is a difference between groups more than chance would give, and how large is it?"""

from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.stats.contingency import expected_freq

from assay.arrays import Array
from assay.containers import unique
from assay.course.statistics import hypothesis_tests as tests
from assay.course.statistics import plots as draw
from assay.data.dataset import as_word, is_numeric
from assay.engine.options import Column, Columns, Fraction
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, suggest
from assay.steps.categories import Categories, floats, shares_plot
from assay.steps.wording import distinctly
from assay.text import cell, listing, number

Test = Literal[
    "auto", "t", "welch", "paired", "anova", "f", "mann_whitney", "kruskal", "chi_square"
]
Sides = Literal["two-sided", "less", "greater"]
MOST_GROUPS = 500
MOST_DRAWN = 20
OF_MANY_GROUPS = ("anova", "kruskal", "chi_square")
# Each test's name, and the symbol of its statistic.
TESTS = {
    "t": ("Student's t-test", "t"),
    "welch": ("Welch's t-test", "t"),
    "paired": ("the paired t-test", "t"),
    "anova": ("the analysis of variance", "F"),
    "f": ("the F-test of variances", "F"),
    "mann_whitney": ("the Mann–Whitney test", "U"),
    "kruskal": ("the Kruskal–Wallis test", "H"),
    "chi_square": ("the chi-square test of independence", "χ²"),
}
# Each effect size's name, and where it starts to be small, medium and large, by Cohen.
EFFECTS = {
    "cohens_d": ("Cohen's d", 0.2, 0.5, 0.8),
    "eta_squared": ("η²", 0.01, 0.06, 0.14),
    "epsilon_squared": ("ε²", 0.01, 0.06, 0.14),
    "rank_biserial": ("rank-biserial r", 0.1, 0.3, 0.5),
    "cramers_v": ("Cramér's V", 0.1, 0.3, 0.5),
}


class Comparison(NamedTuple):
    test: str
    columns: list[str]
    subject: str  # such as "mpg by origin"
    samples: dict[str, Array]
    counts: Any = None  # the contingency table of a chi-square test, which has no samples


def comparison(
    state: State,
    columns: list[str] | None,
    by: str | None,
    groups: list[Any] | None,
    mean: float | None,
    test: str,
) -> Comparison:
    """What the options ask to be compared, and by which test."""
    names = unique(columns or filter(None, [state.target]))
    if not names:
        raise Mistake("There is no target, so name what to test in `columns`.")
    if bool(by) + (mean is not None) + (len(names) > 1) != 1 or by in names or (groups and not by):
        raise Mistake(
            "Say what to compare in one way: one column `by` another, whose values `groups` may "
            "pick; two or more `columns`; or one column and a `mean`."
        )
    unmet = {"chi_square": not by, "paired": len(names) != 2}
    if unmet.get(test) or (mean is not None and test not in ("auto", "t")):
        message = "paired needs two `columns`, chi_square needs `by`, and only t takes a `mean`."
        raise Mistake(f"{test} does not suit these options: {message}", at="test")
    rows = state.train
    subject = f"{names[0]} by {by}" if by else " against ".join(names)
    if mean is not None:
        subject += f" against {cell(mean)}"
    categorical = [name for name in names if not is_numeric(rows[name])]
    if by and (test == "chi_square" or (test == "auto" and categorical)):
        counts = _categories(rows[by], groups).crossed_with(_categories(rows[names[0]], None))
        if min(counts.shape) < 2:
            raise Mistake(f"{by!r} and {names[0]!r} each need two values on shared rows.")
        return Comparison("chi_square", names, subject, {}, counts)
    if categorical:
        raise Mistake(
            f"{categorical[0]!r} holds no numbers. For its counts, use chi_square with `by`.",
            at="columns",
        )
    samples = {name: floats(rows[name]) for name in names}
    if by:
        found = _categories(rows[by], groups)
        prefix = f"{by} " if is_numeric(rows[by]) else ""
        values = samples[names[0]]
        samples = {prefix + name: values[found.codes == n] for n, name in enumerate(found.names)}
    is_complete = np.isfinite(sum(samples.values())) if test == "paired" else True
    samples = {name: values[np.isfinite(values) & is_complete] for name, values in samples.items()}
    if test == "auto":
        test = {1: "t", 2: "welch"}.get(len(samples), "anova")
    return Comparison(test, names, subject, samples)


def _categories(column: pd.Series, chosen: list[Any] | None) -> Categories:
    found = Categories.of(column)
    if chosen:
        words = dict.fromkeys(map(as_word, chosen))
        for word in words:
            if word not in found.names:
                raise Mistake(
                    f"{column.name!r} has no value {word!r}. {suggest(word, found.names)}",
                    at="groups",
                )
        found = found.only(list(map(found.names.index, words)))
    if not 2 <= len(found.names) <= MOST_GROUPS:
        raise Mistake(
            f"A test takes 2 to {MOST_GROUPS} groups, and {column.name!r} has {len(found.names):,}."
        )
    return found


def _check(state: State, *, alternative: str, alpha: float, yates: bool, **options: Any) -> None:
    test, _, subject, samples, _ = comparison(state, **options)
    if alternative != "two-sided" and test in OF_MANY_GROUPS:
        raise Mistake(f"{test} has no direction; remove `alternative`.", at="alternative")
    if len(samples) > 2 and test not in OF_MANY_GROUPS:
        raise Mistake(
            f"{test} compares two groups, and there are {len(samples)}. Pick two with `groups`, "
            "or use anova or kruskal.",
            at="test",
        )
    if few := [name for name, values in samples.items() if len(values) < 2]:
        raise Mistake(
            f"A test needs at least two values in each group, which {listing(few)} lacks. Pick "
            "the others with `groups`."
        )
    varying = [np.subtract(*samples.values())] if test == "paired" else samples.values()
    if samples and not any(map(np.ptp, varying)):
        raise Mistake(f"In {subject}, nothing varies within a group, so no test applies.")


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
    """Test a hypothesis: t-test, ANOVA, F-test or chi-square, with its p-value and effect size.

    Args:
        columns: One column, by default the target; or several, to compare with each other.
        by: A column whose values make the groups.
        groups: The values of `by` to compare, in order; by default all.
        mean: Test one column's mean against this number.
        test: `t` (Student's), `welch`, `paired` and `anova` compare means, `f` two variances,
            `mann_whitney` and `kruskal` ranks, and `chi_square` counts. `auto` is `welch` for two
            groups, `anova` for more, and `chi_square` for a category.
        alternative: Whether the first of two may differ either way, or only be less or greater.
        alpha: The significance level.
        yates: Correct a chi-square test of a 2 × 2 table for continuity, as SciPy and R do.
    """
    asked = comparison(state, columns, by, groups, mean, test)
    scale = 1.0
    if asked.samples:
        samples = list(asked.samples.values())
        if of_differences := asked.test == "paired" or mean is not None:
            samples = [samples[0] - (samples[1] if mean is None else mean)]
        function = chosen_test(asked.test, alternative, alpha, of_differences=of_differences)
        with np.errstate(divide="ignore"):  # a group that does not vary makes a ratio infinite
            found = function(*samples)
        details = _about_samples(state, asked, mean)
    else:
        found = tests.chi_square(asked.counts.to_numpy(), yates)
        details = _about_counts(state, asked.counts, yates)
        scale = np.sqrt(min(asked.counts.shape) - 1)  # the same V means more in a larger table
    name, symbol = TESTS[asked.test]
    if alternative != "two-sided":
        name += f" (one-sided, {alternative})"
    significant = found["p"] < alpha
    p_value, _ = distinctly(found["p"], alpha, digits=3)
    rows = "all rows" if state.test is None else "the training set"
    answer = (
        f"For {asked.subject}, on {rows}, {name} is "
        f"{'significant' if significant else 'not significant'} at the {100 * alpha:g}% level: "
        f"{symbol} = {number(found['statistic'])}, p = {p_value}."
    )
    if found["df"]:
        answer += f" Degrees of freedom: {cell(found['df'], 4)}."
    for effect in found.keys() & EFFECTS:
        measure, *thresholds = EFFECTS[effect]
        passed = np.digitize(round(abs(found[effect]), 3) * scale, thresholds)
        size = ("negligible", "small", "medium", "large")[passed]
        answer += f" The effect is {size}: {measure} = {number(found[effect], 3)}."
    if "difference" in found:
        first, second, *_ = *asked.samples, cell(mean)
        low, high = distinctly(*found["interval"], digits=3)
        answer += (
            f" The mean difference, {first} − {second}, is {number(found['difference'], 3)}, with "
            f"a {100 * (1 - alpha):g}% confidence interval from {low} to {high}."
        )
    metrics = {"test": asked.test, **found, "significant": significant}
    return Result(state, metrics=metrics, answer=answer).merge(details)


def chosen_test(test: str, alternative: str, alpha: float, *, of_differences: bool) -> partial[Any]:
    """The function that takes the samples, or their differences, with its options set."""
    if test in OF_MANY_GROUPS:
        return partial(getattr(tests, test))
    if of_differences:
        return partial(tests.one_sample_t_test, alternative=alternative, alpha=alpha)
    if test in ("f", "mann_whitney"):
        function = tests.f_test if test == "f" else tests.mann_whitney
        return partial(function, alternative=alternative)
    return partial(
        tests.two_sample_t_test, alternative=alternative, alpha=alpha, equal_var=test == "t"
    )


def _about_samples(state: State, asked: Comparison, mean: float | None) -> Result:
    samples = asked.samples
    summary = pd.DataFrame(
        [(len(one), one.mean(), one.std(ddof=1), np.median(one)) for one in samples.values()],
        pd.Index(samples, name="group"),
        ["rows", "mean", "std", "median"],
    )
    cautions = []
    if asked.test in ("t", "anova") and summary["std"].max() > 2 * summary["std"].min():
        cautions.append(
            f"In {state.step}, one group's standard deviation is over twice another's, and this "
            "test takes them to be equal. Compare with `welch` or `kruskal`."
        )
    if asked.test == "f" and any(abs(pd.Series(one).kurt()) > 2 for one in samples.values()):
        cautions.append(
            f"In {state.step}, a group's kurtosis is outside ±2. The F-test needs normally "
            "distributed groups, so its p-value is not reliable."
        )
    if asked.test == "paired":
        samples = {" − ".join(samples): np.subtract(*samples.values())}
        mean = 0
    title = asked.subject
    if len(samples) > MOST_DRAWN:
        title += f" (the first {MOST_DRAWN} groups)"
    label = " and ".join(map(state.label, asked.columns))
    drawn = list(samples.items())[:MOST_DRAWN]
    return Result(
        state,
        cautions=cautions,
        tables=[Table("groups", "What was compared", summary)],
        plots=[plot("groups", title, draw.groups, dict(drawn), label, mean)],
    )


def _about_counts(state: State, counts: pd.DataFrame, yates: bool) -> Result:
    expected = expected_freq(counts)
    is_small = expected < 5
    caution = (
        f"In {state.step}, {is_small.sum():,} of {counts.size:,} cells expect fewer than 5 rows, "
        "so the p-value is only rough. Merge rare values with `map`."
    )
    table = pd.DataFrame(expected, counts.index, counts.columns)
    return Result(
        state,
        cautions=[caution] if is_small.mean() > 0.2 or expected.min() < 1 else [],  # Cochran's rule
        notes=["Yates's correction is applied."] if yates and counts.size == 4 else [],
        tables=[
            Table("observed", "Observed counts", counts),
            Table("expected", "Expected counts, if the two were independent", table),
        ],
        plots=[shares_plot(counts)],
    )
