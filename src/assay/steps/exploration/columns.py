"""Which numeric columns to explore, and which of them go together most."""

from typing import Any

import numpy as np

from assay.arrays import Array
from assay.data import heuristics
from assay.data.dataset import columns_of
from assay.engine.state import State
from assay.errors import Mistake
from assay.stats.association import MOST_COLUMNS_PAIRED, pairwise
from assay.stats.descriptive import Spread
from assay.stats.sampling import sample_of
from assay.steps.categories import floats
from assay.text import count

MOST_DOTS = 3000
SUBSAMPLE_SIZE = 50_000
TOO_FEW = "There are too few numeric columns that vary, so there is nothing to compare."


def measures(state: State, named: list[str] | None) -> dict[str, Array]:
    """The named numeric columns of the training set, or else all that vary and are no ids."""
    rows = state.train
    if named:
        return {name: floats(rows[name]) for name in named}
    found = {}
    for name in columns_of(rows, "number"):
        values = floats(rows[name])
        is_finite = np.isfinite(values)
        varies = (is_finite & (values != values[is_finite.argmax()])).any()
        if varies and name != state.id and not heuristics.names_rows(rows[name]):
            found[name] = values
    return found


def rows_seen(state: State) -> str:
    """The rows that exploration describes, for a sentence."""
    return "all rows" if state.test is None else "the training set"


def check_width(state: State, *, columns: list[str] | None, **_: Any) -> None:
    width = len(columns or columns_of(state.table, "number", "category"))
    if width > MOST_COLUMNS_PAIRED:
        raise Mistake(
            f"{state.step} compares every pair of columns, so it takes at most "
            f"{MOST_COLUMNS_PAIRED:,}, and there are {width:,}. Name some in `columns`."
        )


def subsample(values: Array) -> Array:
    """A random sample of a long column, from the same rows for every column.

    It is drawn with replacement, since `sample_of` would shuffle all rows for each column.
    """
    if len(values) <= SUBSAMPLE_SIZE:
        return values
    return values[np.random.default_rng(0).integers(len(values), size=SUBSAMPLE_SIZE)]


def is_extreme(values: Array) -> Array:
    """Which values lie so far out that a plot of them would hide the others."""
    low, high = Spread.of(subsample(values)).extreme_limits
    return (values < low) | (values > high)


def dots(state: State, values: dict[str, Array]) -> tuple[dict[str, Array], Array, list[str]]:
    """What a scatter plot shows: the values by label, their rows' positions, and notes on them."""
    rows = len(state.train)
    sample = sample_of(state.train, MOST_DOTS, state.seed)
    shown = {}
    notes = []
    if rows > MOST_DOTS:
        notes.append(f"The plot shows a random sample of {MOST_DOTS:,} of {rows:,} rows.")
    for name, column in values.items():
        extreme = is_extreme(column)
        shown[state.label(name)] = np.where(extreme[sample], np.nan, column[sample])
        if extreme.any():
            notes.append(f"Not drawn: {count(extreme.sum(), 'extreme value')} of {name}.")
    return shown, sample, notes


def outlier_cautions(values: dict[str, Array], r: Array) -> list[str]:
    """A caution about the pair whose Pearson's r changes most without its extreme values."""
    columns = [np.where(is_extreme(one), np.nan, one) for one in map(subsample, values.values())]
    (pair,) = strongest_pairs(np.nan_to_num(pairwise(columns).r - r), 1)
    first, second = (list(values)[place] for place in pair)
    extreme = is_extreme(values[first]) | is_extreme(values[second])
    without = pairwise([values[first][~extreme], values[second][~extreme]]).r[0, 1]
    if not abs(without - r[pair]) >= 0.2:  # also where it is undefined
        return []
    return [
        f"Outliers change Pearson's r: for {first} with {second} it is {r[pair]:z.2f}, and "
        f"{without:z.2f} without {count(extreme.sum(), 'row')}. If they are errors, remove them "
        "with `filter`."
    ]


def ranked(strengths: dict[str, float]) -> dict[str, float]:
    """By falling absolute value, without those that are undefined."""
    defined = [name for name in strengths if not np.isnan(strengths[name])]
    defined.sort(key=lambda name: -abs(strengths[name]))
    return {name: strengths[name] for name in defined}


def strongest_pairs(matrix: Array, most: int) -> list[tuple[int, int]]:
    """The places above the diagonal that have the largest absolute values."""
    first, second = np.triu_indices(len(matrix), 1)
    sizes = np.abs(matrix[first, second])
    order = np.argsort(-sizes, kind="stable")[:most]
    return [(first[at], second[at]) for at in order if not np.isnan(sizes[at])]


def most_related(matrix: Array, names: list[str], target: str | None, most: int) -> list[str]:
    """The columns closest to the target, or else to some other column, in their own order."""
    sizes = np.nan_to_num(np.abs(matrix))
    np.fill_diagonal(sizes, 0)
    closeness = sizes.max(axis=1)
    if target in names:
        closeness = sizes[names.index(target)]
        closeness[names.index(target)] = np.inf
    return [names[at] for at in sorted(np.argsort(-closeness, kind="stable")[:most])]


def top(most: int, available: int) -> str:
    """What a title adds when it shows only the strongest."""
    return f" (the top {most} of {available:,})" if available > most else ""
