"""Exact silhouettes of several clusterings of the same points, in one pass over the distances.

scikit-learn computes every distance twice for each clustering. Here a tile of distances comes from
one matrix product, serves both its rows and its columns, and serves all clusterings at once.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from assay.progress import track

Array = NDArray[Any]

MOST_ROWS = 200_000  # beyond this, a sample of rows is measured against all rows
TILE = 512  # a tile of float32 stays in the processor's cache
LANES = 32  # fixed, so that the sums do not depend on the number of threads
MOST_SUMS = 10_000_000  # rows × clusters in one pass
TOLERANCE = 1e-7


def silhouettes(
    points: Array, labelings: Sequence[Array], threads: int = 1, seed: int = 0
) -> list[Array]:
    """Each row's silhouette under each labeling, whose clusters are numbered from 0.

    NaN marks noise (label -1), rows outside the sample, and a labeling with under two clusters.
    """
    points = np.asarray(points, float)
    points = points - np.median(points, axis=0)
    points = np.ldexp(points, -np.frexp(np.abs(points).max())[1])  # exact, and no square overflows
    batches: list[list[Array]] = []
    room = 0
    for labels in labelings:
        size = len(points) * (labels.max() + 1)
        if size > room or not batches:
            batches.append([])
            room = MOST_SUMS
        batches[-1].append(labels)
        room -= size
    return [values for batch in batches for values in _one_pass(points, batch, threads, seed)]


def _one_pass(points: Array, labelings: list[Array], threads: int, seed: int) -> list[Array]:
    count = len(points)
    # Sorted like this, the rows of a tile nearly all share their labels.
    order = np.lexsort(labelings)
    points, labels = points[order], np.column_stack(labelings)[order]
    generator = np.random.default_rng(seed)
    tiles = _quickest_accurate(points, labels, generator)
    with ThreadPoolExecutor(threads) as pool:
        if count <= MOST_ROWS:
            rows = np.arange(count)
            lanes = range(min(LANES, len(tiles.blocks)))
            sums = sum(track(pool.map(tiles.lane, lanes), "silhouette", len(lanes)))
        else:
            rows = generator.choice(count, max(MOST_ROWS**2 // 4 // count, 2000), replace=False)
            parts = np.array_split(rows, -(-len(rows) // TILE))
            sums = np.vstack(list(track(pool.map(tiles.of_rows, parts), "silhouette", len(parts))))
    values = np.full((len(labelings), count), np.nan)
    values[:, order[rows]] = tiles.silhouettes(rows, sums)
    return list(values)


def _quickest_accurate(points: Array, labels: Array, generator: np.random.Generator) -> "_Tiles":
    """Products lose digits where clusters are tight and far apart, so try them on some rows."""
    exact = _Tiles(points, labels, None)
    if len(points) <= 2 * TILE:
        return exact
    rows = generator.choice(len(points), 64, replace=False)
    expected = exact.silhouettes(rows, exact.of_rows(rows))
    for precision in (np.float32, np.float64):
        tiles = _Tiles(points, labels, precision)
        errors = np.nan_to_num(tiles.silhouettes(rows, tiles.of_rows(rows)) - expected)
        if np.abs(errors).mean(axis=1).max() < TOLERANCE:
            return tiles
    return exact


class _Tiles:
    """Sums of the distances from rows to each cluster: a column per cluster of each labeling."""

    def __init__(self, points: Array, labels: Array, precision: Any) -> None:
        self.points, self.labels, self.precision = points, labels, precision
        self.edges = np.cumsum([0, *(labels.max(axis=0) + 1)])
        self.blocks = [self._block(start) for start in range(0, len(points), TILE)]
        if precision:
            # |x − y|² = x·(−2y) + |x|²·1 + 1·|y|²
            norms, ones = np.square(points).sum(axis=1), np.ones(len(points))
            self.left = np.column_stack([points, norms, ones]).astype(precision)
            self.right = np.column_stack([-2 * points, ones, norms]).astype(precision)

    def _block(self, start: int) -> tuple[slice, Array, Array]:
        """Its rows, which of them make each run of equal labels, and each run's clusters."""
        labels = self.labels[start : start + TILE]
        begins = np.r_[True, (labels[1:] != labels[:-1]).any(axis=1)]
        members = np.eye(begins.sum(), dtype=self.precision)[np.cumsum(begins) - 1]
        widths = np.diff(self.edges)
        clusters = np.hstack(
            [labels[begins, index, None] == np.arange(width) for index, width in enumerate(widths)]
        )
        return slice(start, start + len(labels)), members, clusters.astype(float)

    def _distances(self, rows: Array | slice, columns: slice, out: Array | None = None) -> Array:
        if not self.precision:
            return cdist(self.points[rows], self.points[columns])
        tile = np.matmul(self.left[rows], self.right[columns].T, out=out)
        return np.sqrt(np.abs(tile, out=tile), out=tile)

    def lane(self, lane: int) -> Array:
        """The sums from every LANES-th row of tiles, from the diagonal on."""
        sums = np.zeros((len(self.points), self.edges[-1]))
        buffer = np.empty((TILE, TILE), self.precision)
        for first in range(lane, len(self.blocks), LANES):
            rows, row_members, row_clusters = self.blocks[first]
            for columns, members, clusters in self.blocks[first:]:
                tile = self._distances(rows, columns, buffer[: len(row_members), : len(members)])
                if columns == rows:
                    np.fill_diagonal(tile, 0)
                else:
                    sums[columns] += (row_members.T @ tile).T @ row_clusters
                sums[rows] += (tile @ members) @ clusters
        return sums

    def of_rows(self, rows: Array) -> Array:
        sums = np.zeros((len(rows), self.edges[-1]))
        for columns, members, clusters in self.blocks:
            tile = self._distances(rows, columns)
            inside = np.flatnonzero((rows >= columns.start) & (rows < columns.stop))
            tile[inside, rows[inside] - columns.start] = 0
            sums += (tile @ members) @ clusters
        return sums

    def silhouettes(self, rows: Array, sums: Any) -> Array:
        values = np.full((self.labels.shape[1], len(rows)), np.nan)
        for index, labels in enumerate(self.labels.T):
            sizes = np.bincount(labels[labels >= 0])
            if len(sizes) < 2:
                continue
            own, each = labels[rows], np.arange(len(rows))
            totals = sums[:, self.edges[index] : self.edges[index + 1]]
            within = totals[each, own] / np.maximum(sizes[own] - 1, 1)
            means = totals / sizes
            means[each, own] = np.inf
            nearest = means.min(axis=1)
            larger = np.maximum(within, nearest)
            defined = (sizes[own] > 1) & (larger > 0)
            scores = np.divide(nearest - within, larger, out=np.zeros(len(rows)), where=defined)
            values[index] = np.where(own >= 0, scores, np.nan)
        return values
