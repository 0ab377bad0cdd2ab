"""What the exploring steps share: the columns worth a look, and their values ready to draw."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from assay.arrays import Array
from assay.data import heuristics
from assay.data.dataset import columns_of
from assay.engine.state import State
from assay.errors import Mistake
from assay.stats import association
from assay.stats.association import MOST_COLUMNS_PAIRED
from assay.stats.descriptive import Spread, bin_numbers
from assay.steps.categories import MOST_GROUPS_DRAWN, floats, shares_plot
from assay.steps.categories import Categories as Groups
from assay.steps.exploration.plots import Boxes, Cloud, Points, Scale
from assay.text import count, listing

MOST_POINTS = 3000
__all__ = ["MOST_COLUMNS_PAIRED", "MOST_GROUPS_DRAWN", "Groups", "floats", "shares_plot"]
CLOUD_BINS = 48


def measures(state: State, named: list[str] | None) -> dict[str, Array]:
    """The named number columns, or else all that vary and do not just name the rows."""
    rows = state.train
    if named:
        return {name: floats(rows[name]) for name in named}
    names = [name for name in columns_of(rows, "number") if name != state.id]
    found = {name: floats(rows[name]) for name in names if not heuristics.names_rows(rows[name])}
    return {name: values for name, values in found.items() if _varies(values)}


def _varies(values: Array) -> bool:
    known = values[np.isfinite(values)]
    return bool((known != known[:1]).any())


def check_width(state: State, *, columns: list[str] | None, **_: Any) -> None:
    width = len(columns or columns_of(state.table, "number", "category"))
    if width > MOST_COLUMNS_PAIRED:
        raise Mistake(
            f"{state.step} compares every pair of columns, so it takes at most "
            f"{MOST_COLUMNS_PAIRED:,}, and there are {width:,}. Name some in `columns`."
        )


@dataclass(frozen=True)
class Drawn:
    """A number column as an axis of a plot."""

    label: str
    values: Array

    @cached_property
    def spread(self) -> Spread:
        return Spread.of(self.values)

    @property
    def binned(self) -> bool:
        return len(self.values) > MOST_POINTS

    @cached_property
    def edges(self) -> Array:
        return self.spread.edges(CLOUD_BINS)

    @cached_property
    def bins(self) -> Array:
        return bin_numbers(self.values, self.edges)

    @property
    def scale(self) -> Scale:
        low, high = float(self.edges[0]), float(self.edges[-1])
        margin = 0 if self.binned else (high - low) / 25
        return Scale(self.label, (low - margin, high + margin))

    @property
    def left_out(self) -> int:
        return len(self.spread) - len(self.spread.between(*self.spread.bulk))

    def against(self, x: "Drawn", groups: Groups | None = None) -> Cloud:
        codes = groups.codes if groups else np.zeros(len(self.values), int)
        if not self.binned:
            known = (codes >= 0) & (self.bins >= 0) & (x.bins >= 0)
            return Points(x.values[known], self.values[known], codes[known])
        shape = (len(groups.names) if groups else 1, len(self.edges) - 1, len(x.edges) - 1)
        rows = np.where((codes >= 0) & (self.bins >= 0), codes * shape[1] + self.bins, -1)
        counts = association.cross_counts(rows, x.bins, (shape[0] * shape[1], shape[2]))
        return counts.reshape(shape)

    def boxes(self, groups: Groups, strength: str = "") -> Boxes:
        five = np.full((len(groups.names), 5), np.nan)
        for row, spread in zip(five, groups.spreads(self.values), strict=True):
            if len(spread):
                inside = spread.within_fences()
                row[:] = inside[0], *map(spread.quantile, (0.25, 0.5, 0.75)), inside[-1]
        known = five[np.isfinite(five)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        margin = (high - low) / 25 or max(abs(low) / 25, 0.5)
        return Boxes(self.label, (low - margin, high + margin), five, strength)


def drawing_notes(columns: dict[str, Drawn]) -> list[str]:
    notes = []
    if any(column.binned for column in columns.values()):
        notes.append("There are too many rows for dots, so darker cells hold more of them.")
    if far := [f"{one.left_out:,} of {name}" for name, one in columns.items() if one.left_out]:
        notes.append(f"Values too far out to draw, which still count: {listing(far)}.")
    return notes


def far_value_cautions(values: dict[str, Array], r: Array) -> list[str]:
    """Where a few far values make or hide a correlation, the pair that they move most."""
    bulks = {name: Spread.of(one).bulk for name, one in values.items()}
    far = {name: (one < bulks[name][0]) | (one > bulks[name][1]) for name, one in values.items()}
    if not any(one.any() for one in far.values()):
        return []
    near = association.pairwise([np.where(far[name], np.nan, values[name]) for name in values]).r
    cautions = []
    for at in strongest_pairs(near - r, 1):
        first, second = (list(values)[place] for place in at)
        if abs(near[at] - r[at]) >= 0.2:
            rows = count(int((far[first] | far[second]).sum()), "row")
            cautions.append(
                f"Far outliers sway Pearson's r: for {first} with {second} it is {r[at]:z.2f}, "
                f"and {near[at]:z.2f} without {rows}. `filter` such rows out if they are slips."
            )
    return cautions


def strongest(strengths: dict[str, float], most: int) -> list[str]:
    """Names by falling size of their value, less those whose value is undefined."""
    defined = [name for name, strength in strengths.items() if not np.isnan(strength)]
    return sorted(defined, key=lambda name: -abs(strengths[name]))[:most]


def strongest_pairs(matrix: Array, most: int) -> list[tuple[int, int]]:
    first, second = np.triu_indices(len(matrix), 1)
    sizes = np.abs(matrix[first, second])
    order = np.argsort(-sizes, kind="stable")[:most]
    return [(int(first[at]), int(second[at])) for at in order if not np.isnan(sizes[at])]


def most_related(matrix: Array, names: list[str], target: str | None, most: int) -> list[int]:
    """The places of the columns closest to the target, or else to some other column."""
    sizes = np.nan_to_num(np.abs(matrix))
    np.fill_diagonal(sizes, 0)
    closeness = sizes.max(axis=1)
    if target in names:
        closeness = sizes[names.index(target)]
        closeness[names.index(target)] = np.inf
    return sorted(np.argsort(-closeness, kind="stable")[:most].tolist())
