"""A column as arrays: its numbers, or its categories and their codes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import as_word, is_numeric, kind_of
from assay.data.ordering import in_reading_order
from assay.engine.result import Plot, plot
from assay.engine.state import State
from assay.plots.generic import stacked_bars
from assay.stats import association
from assay.stats.descriptive import Spread

MOST_GROUPS_DRAWN = 10


def floats(column: pd.Series) -> Array:
    return column.to_numpy(float, na_value=np.nan)


def values_named(column: pd.Series, names: list[str]) -> list[Any]:
    """Names of the column's categories as its own values: numbers, if it holds numbers."""
    return pd.to_numeric(names, "coerce").tolist() if is_numeric(column) else names


@dataclass(frozen=True)
class Categories:
    """A column's distinct values as text, and each row's code among them; −1 is missing."""

    column: str
    names: list[str]
    codes: Array

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """In reading order. Two values stay sorted, since tests take the first less the second."""
        groups = cls.sorted(column)
        if kind_of(column) in ("number", "date") or len(groups.names) < 3:
            return groups
        codes = {name: code for code, name in enumerate(groups.names)}
        return groups.only([codes[name] for name in in_reading_order(codes)])

    @classmethod
    def sorted(cls, column: pd.Series) -> Self:
        codes, values = pd.factorize(column, sort=True)
        return cls(str(column.name), [as_word(value) for value in values], codes)

    @classmethod
    def of_target(cls, state: State) -> Self | None:
        """The classes: the values of a category, of a yes-or-no number, or of a task's labels."""
        if state.target is None:
            return None
        column = state.train[state.target]
        distinct = column.nunique()
        kind = kind_of(column)
        are_labels = kind == "number" and (distinct == 2 or state.is_classification)
        return cls.of(column) if distinct > 1 and (kind == "category" or are_labels) else None

    @property
    def sizes(self) -> Array:
        """How many rows each category has."""
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def largest(self, most: int = MOST_GROUPS_DRAWN) -> Self:
        """The rows of the other groups count as missing."""
        return self.only(sorted(np.argsort(-self.sizes, kind="stable")[:most].tolist()))

    def only(self, kept: list[int]) -> Self:
        renumbered = np.full(len(self.names) + 1, -1)
        renumbered[kept] = range(len(kept))
        return type(self)(self.column, [self.names[code] for code in kept], renumbered[self.codes])

    def crossed_with(self, other: Self) -> pd.DataFrame:
        """Counts of the rows in both, less the groups that have none."""
        shape = len(self.names), len(other.names)
        counts = association.cross_counts(self.codes, other.codes, shape)
        rows, columns = (pd.Index(one.names, name=one.column) for one in (self, other))
        return pd.DataFrame(counts, rows, columns).loc[counts.any(axis=1), counts.any(axis=0)]

    def spreads(self, values: Array) -> list[Spread]:
        return [Spread.of(values[self.codes == code]) for code in range(len(self.names))]


def shares_plot(counts: pd.DataFrame) -> Plot:
    """Stacked bars for the largest rows and columns of a contingency table."""
    rows = counts.index.isin(counts.sum(axis=1).nlargest(2 * MOST_GROUPS_DRAWN).index)
    columns = counts.columns.isin(counts.sum().nlargest(MOST_GROUPS_DRAWN).index)
    shares = 100 * counts.div(counts.sum(axis=1), axis=0).loc[rows, columns]
    title = f"{counts.columns.name} by {counts.index.name}"
    if shares.shape != counts.shape:
        title += " (the most frequent values)"
    return plot("shares", title, stacked_bars, shares)
