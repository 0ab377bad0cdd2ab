"""How columns go together. Each pair is measured on the rows that have both values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from assay.arrays import Array

CELLS_AT_ONCE = 2**18
MOST_COLUMNS_PAIRED = 2000


@dataclass(frozen=True)
class Pairwise:
    """At [i, j], what holds for column i over the rows that it shares with column j."""

    rows: Array
    mean: Array
    std: Array
    r: Array
    covariance: Array


def pairwise(columns: Sequence[Array]) -> Pairwise:
    """What pandas' `corr` and `cov` give, as (columns, columns) arrays.

    Matrix products over blocks of rows take the place of pandas' far slower loop over pairs.
    """
    centres, units = np.array([_centre_and_unit(column) for column in columns]).T
    rows, sums, squares, products = np.zeros((4, len(columns), len(columns)))
    at_once = max(CELLS_AT_ONCE // len(columns), 2000)
    for start in range(0, len(columns[0]), at_once):
        block = np.stack([column[start : start + at_once] for column in columns])
        block = (block - centres[:, None]) / units[:, None]
        known = np.isfinite(block)
        block = np.where(known, block, 0)
        present = known.astype(float)
        products += block @ block.T
        rows += present @ present.T
        sums += block @ present.T
        squares += (block * block) @ present.T
    with np.errstate(all="ignore"):
        scatter = squares - sums * sums / rows
        scatter[scatter <= 1e-13 * squares] = 0  # constant on these rows, but for rounding
        shared = products - sums * sums.T / rows
        both = np.sqrt(scatter) * np.sqrt(scatter.T)
        freedom = np.where(rows > 1, rows - 1, np.nan)
        return Pairwise(
            rows=rows.astype(int),
            mean=centres[:, None] + units[:, None] * sums / rows,
            std=units[:, None] * np.sqrt(scatter / freedom),
            r=np.where(both > 0, np.clip(shared / both, -1, 1), np.nan),
            covariance=np.where(both > 0, shared, 0) / freedom * np.outer(units, units),
        )


def _centre_and_unit(column: Array) -> tuple[float, float]:
    """Sums of squares keep their digits only if the values lie around zero."""
    known = column[np.isfinite(column)]
    if not len(known):
        return 0.0, 1.0
    centre = float(np.median(known[:: 1 + len(known) // 1000]))
    return centre, float(max(known.max() - centre, centre - known.min())) or 1.0


def eta(values: Array, groups: Array, *, corrected: bool = False) -> float:
    """The root of the share of variance that lies between groups, numbered from 0 (−1: none).

    `corrected` takes off what so many groups would get by chance, which gives Kelley's epsilon.
    """
    known = np.isfinite(values) & (groups >= 0)
    values = values[known]
    groups = groups[known]
    sizes = np.bincount(groups)
    found = np.count_nonzero(sizes)
    if found < 2 or found == len(values) or values.min() == values.max():
        return math.nan
    values = (values - values.mean()) / np.ptp(values)
    share = (np.bincount(groups, values) ** 2 / np.maximum(sizes, 1)).sum() / (values @ values)
    if corrected:
        share = 1 - (1 - share) * (len(values) - 1) / (len(values) - found)
    return math.sqrt(min(max(share, 0), 1))


def cross_counts(first: Array, second: Array, shape: tuple[int, int]) -> Array:
    """How often each pair of codes occurs, where −1 is a missing value."""
    cells = (first.astype(np.intp) + 1) * (shape[1] + 1) + second + 1
    counts = np.bincount(cells, minlength=(shape[0] + 1) * (shape[1] + 1))
    return counts.reshape(shape[0] + 1, -1)[1:, 1:]


def cramers_v(counts: Array, *, corrected: bool = False) -> float:
    """From 0 for independence to 1. `corrected` takes off what chance gives, as Bergsma does."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)].astype(float)
    total = counts.sum()
    sides = np.array(counts.shape) - 1.0
    if sides.min() < 1:
        return math.nan
    phi_squared = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    if corrected:
        phi_squared -= sides.prod() / (total - 1)
        sides -= sides**2 / (total - 1)
    return math.sqrt(min(max(phi_squared, 0) / sides.min(), 1)) if sides.min() > 0 else math.nan
