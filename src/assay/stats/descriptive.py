"""One column of numbers, described from a single sort."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.text import count

MOST_BINS = 40
LARGEST = sys.float_info.max


@dataclass(frozen=True)
class Spread:
    """The finite values of a column, in rising order."""

    values: Array

    @classmethod
    def of(cls, column: Array) -> Self:
        return cls(np.sort(column[np.isfinite(column)]))

    def __len__(self) -> int:
        return len(self.values)

    def quantile(self, share: float) -> float:
        """Interpolated as NumPy and pandas do it, without their second sort."""
        if not len(self):
            return math.nan
        place = share * (len(self) - 1)
        below = self.values[math.floor(place)]
        above = self.values[math.ceil(place)]
        return float(below + (above - below) * (place % 1))

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.values[1:] != self.values[:-1])) + bool(len(self))

    @cached_property
    def resolution(self) -> float | None:
        """What the values were rounded to, such as 1 or 0.1."""
        some = self.values[:: 1 + len(self) // 5000]
        for step in (1, 0.5, 0.1, 0.01):
            if (np.abs(some) < 1e12).all() and (
                np.abs(some / step - np.rint(some / step)) < 1e-9
            ).all():
                return step if np.abs(some).max(initial=0) >= step else None
        return None

    def between(self, low: float, high: float) -> Array:
        start = np.searchsorted(self.values, low)
        return self.values[start : np.searchsorted(self.values, high, side="right")]

    def within_fences(self, reach: float = 1.5) -> Array:
        """The values no further than `reach` interquartile ranges from the quartiles."""
        lower = self.quantile(0.25)
        upper = self.quantile(0.75)
        return self.between(lower - reach * (upper - lower), upper + reach * (upper - lower))

    def moments(self) -> dict[str, float]:
        """The mean, standard deviation, variance, skewness and excess kurtosis of a sample."""
        # Powers of raw values would overflow for very large numbers and vanish for very small.
        median = self.quantile(0.5)
        unit = float(np.abs(self.values - median).max(initial=0))
        scaled = pd.Series((self.values - median) / (unit or 1))
        std = unit * float(scaled.std())
        return {
            "mean": median + unit * scaled.mean(),
            "std": std,
            "variance": std * std,
            "skew": scaled.skew() if unit else math.nan,
            "kurtosis": scaled.kurt() if unit else math.nan,
        }

    @property
    def extreme_limits(self) -> tuple[float, float]:
        """Values beyond these lie so far out that a plot of them would hide the rest."""
        if len(self) > 6:  # among a handful of values, none can be called extreme
            tenth = math.ceil((len(self) - 1) / 10)
            low = self.values[tenth]
            high = self.values[-1 - tenth]
            if reach := 10 * (high - low):
                return low - reach, high + reach
        return -LARGEST, LARGEST

    @property
    def bulk(self) -> tuple[float, float]:
        """The range to draw: that of the values that are not extreme."""
        kept = self.between(*self.extreme_limits)
        return (float(kept[0]), float(kept[-1])) if len(kept) else (0.0, 1.0)

    def histogram(self) -> tuple[Array, Array]:
        """Edges and counts of equal bins over the bulk: as many as Rice's rule gives, or fewer."""
        bins = min(MOST_BINS, max(5, round(2 * len(self) ** (1 / 3))))
        low, high = self.bulk
        if step := self.resolution:  # each bin spans as many rounded values, or bars would zigzag
            places = math.floor((high - low) / step + 0.501) + 1
            width = math.ceil(places / bins)
            edges = low + step * (width * np.arange(math.ceil(places / width) + 1) - 0.5)
        else:
            margin = max(abs(low) * 1e-12, 0.5 if low == high else 0)
            edges = np.linspace(low - margin, high + margin, bins + 1)
        return edges, np.histogram(self.values, edges)[0]


def view_of(points: Array) -> tuple[Array, Array]:
    """Each column's range to plot: all of it, unless a few far rows would squeeze the others."""
    low, high = np.transpose([_view(Spread.of(column).values) for column in points.T])
    return low, high


def within_view(points: Array) -> tuple[Array, str]:
    """The points with far ones moved to the edge, and what a title adds about those."""
    drawn = points.clip(*view_of(points))
    far = int(((drawn < points) | (drawn > points)).any(axis=1).sum())
    return drawn, f" ({count(far, 'far row')} drawn at the edge)" if far else ""


def _view(values: Array) -> tuple[float, float]:
    """The middle 96% of sorted values and a margin, if the whole range is thrice as wide."""
    if len(values) < 20:
        return -np.inf, np.inf
    few = math.ceil(len(values) / 50)
    span = values[-1 - few] - values[few]
    if not 0 < 3 * span < values[-1] - values[0]:
        return -np.inf, np.inf
    return values[few] - span / 4, values[-1 - few] + span / 4
