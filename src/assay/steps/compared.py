"""From the options of `hypothesis_test` to the samples and the test, or to what is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from assay.data.dataset import as_word, kind_of
from assay.engine.state import State
from assay.errors import Mistake, suggest
from assay.steps.exploring import Array, Groups, floats
from assay.text import cell, count, listing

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
MOST_GROUPS = 500
_OF_MANY = ("anova", "kruskal", "chi_square")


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
        subject += f" ({listing(samples)})" * bool(groups)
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
        prefix = f"{by} " * (kind_of(state.train[by]) == "number")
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
