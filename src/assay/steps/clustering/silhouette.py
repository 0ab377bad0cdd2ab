"""Exact silhouettes of several clusterings of the same points, in one pass over the distances.

scikit-learn computes every distance twice for each clustering. Here a tile of distances comes from
one matrix product, serves both its rows and its columns, and serves all clusterings at once.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from assay.arrays import Array
from assay.progress import track

MOST_ROWS = 200_000  # beyond this, a sample of rows is measured against all rows
TILE = 512  # a tile of float32 stays in the processor's cache
LARGE_TILES_FROM = 50_000  # rows; many threads queue for the interpreter between small tiles
LANES = 32  # fixed, so that the sums do not depend on the number of threads
MOST_SUMS = 10_000_000  # rows × clusters in one pass
FEWEST_SAMPLED = 2000
PROBES, TOLERANCE = 64, 1e-7


def silhouettes(
    points: Array, labelings: Sequence[Array], threads: int = 1, seed: int = 0
) -> list[Array]:
    """Each row's silhouette under each labeling, whose clusters are numbered from 0.

    NaN marks noise (label -1), rows outside the sample, and a labeling with under two clusters.
    """
    points = np.asarray(points, float)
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
    if all(labels.max() < 1 for labels in labelings):
        return [np.full(count, np.nan) for _ in labelings]
    # Sorted like this, the rows of a tile nearly all share their labels.
    order = np.lexsort(labelings)
    points, labels = points[order], np.column_stack(labelings)[order]
    generator = np.random.default_rng(seed)
    tiles = _quickest_accurate(points, labels, generator)
    rows = np.arange(count)
    if count > MOST_ROWS:
        size = min(max(MOST_ROWS**2 // 4 // count, FEWEST_SAMPLED), count)
        rows = generator.choice(count, size, replace=False)
    values = np.full((len(labelings), count), np.nan)
    with ThreadPoolExecutor(threads) as pool:
        run = pool.map if count > TILE else map
        if count <= MOST_ROWS and count * tiles.edges[-1] <= MOST_SUMS:
            lanes = range(min(LANES, len(tiles.blocks)))
            sums = reduce(iadd, track(run(tiles.lane, lanes), "silhouette", len(lanes)))
            values[:, order] = tiles.silhouettes(rows, sums)
        else:
            parts = tiles.in_parts(rows)
            measured = track(run(tiles.measure, parts), "silhouette", len(parts))
            values[:, order[rows]] = np.hstack(list(measured))
    return list(values)


def _quickest_accurate(points: Array, labels: Array, generator: np.random.Generator) -> "_Tiles":
    """Products lose digits where clusters are tight and far apart, so try them on some rows.

    A row of each cluster is among them, as rows drawn by chance would miss a small one.
    """
    exact = _Tiles(points, labels, None)
    if len(points) <= 2 * TILE:
        return exact
    firsts = np.concatenate([np.unique(column, return_index=True)[1] for column in labels.T])
    if len(firsts := np.unique(firsts)) > len(points) // 4:
        return exact  # trying would cost more than it could save
    parts = exact.in_parts(np.r_[generator.choice(len(points), PROBES, replace=False), firsts])
    expected = np.hstack([exact.measure(rows) for rows in parts])
    for precision in (np.float32, np.float64):
        tiles = _Tiles(points, labels, precision)
        found = np.hstack([tiles.measure(rows) for rows in parts])
        errors = np.abs(np.nan_to_num(found - expected))
        if errors[:, :PROBES].mean(axis=1).max() < TOLERANCE and errors.max() < 100 * TOLERANCE:
            return tiles
    return exact


class _Block(NamedTuple):
    rows: slice
    members: Array  # which of its rows make each run of equal labels
    clusters: Array  # which clusters, of those in `span`, each run is in
    span: slice

    def add(self, sums: Array, distances: Array) -> None:
        """Add the distances from some rows to this block's, cluster by cluster."""
        sums[:, self.span] += (distances @ self.members) @ self.clusters.astype(float)


class _Tiles:
    """Sums of the distances from rows to each cluster: a column per cluster of each labeling."""

    def __init__(self, points: Array, labels: Array, precision: Any) -> None:
        self.points, self.labels, self.precision = points, labels, precision
        self.edges = np.cumsum([0, *(labels.max(axis=0) + 1)])
        self.size = TILE if len(points) < LARGE_TILES_FROM else 2 * TILE
        self.blocks = [self._block(start) for start in range(0, len(points), self.size)]
        if precision:
            # |x − y|² = x·(−2y) + |x|²·1 + 1·|y|²
            points = points - np.median(points, axis=0)
            points = np.ldexp(points, -np.frexp(np.abs(points).max())[1])
            norms, ones = np.square(points).sum(axis=1), np.ones(len(points))
            self.left = np.column_stack([points, norms, ones]).astype(precision)
            self.right = np.column_stack([-2 * points, ones, norms]).astype(precision)

    def _block(self, start: int) -> "_Block":
        labels = self.labels[start : start + self.size]
        begins = np.r_[True, (labels[1:] != labels[:-1]).any(axis=1)]
        members = np.eye(begins.sum(), dtype=bool)[np.cumsum(begins) - 1]
        runs, labelings = np.nonzero(labels[begins] >= 0)
        columns = labels[begins][runs, labelings] + self.edges[labelings]
        span = slice(columns.min(), columns.max() + 1) if len(columns) else slice(0, 0)
        clusters = np.zeros((begins.sum(), span.stop - span.start), bool)
        clusters[runs, columns - span.start] = True
        return _Block(slice(start, start + len(labels)), members, clusters, span)

    def _distances(self, rows: Array | slice, columns: slice, out: Array | None = None) -> Array:
        if not self.precision:
            return cdist(self.points[rows], self.points[columns])
        tile = np.matmul(self.left[rows], self.right[columns].T, out=out)
        return np.sqrt(np.abs(tile, out=tile), out=tile)

    def lane(self, lane: int) -> Array:
        """The sums from every LANES-th row of tiles, from the diagonal on."""
        sums = np.zeros((len(self.points), self.edges[-1]))
        buffer = np.empty((self.size, self.size), self.precision)
        for first in range(lane, len(self.blocks), LANES):
            own = self.blocks[first]
            for other in self.blocks[first:]:
                out = buffer[: len(own.members), : len(other.members)]
                tile = self._distances(own.rows, other.rows, out)
                if other is own:
                    np.fill_diagonal(tile, 0)
                else:
                    own.add(sums[other.rows], tile.T)
                other.add(sums[own.rows], tile)
        return sums

    def in_parts(self, rows: Array) -> list[Array]:
        """Few enough at a time for their sums to be small, however many clusters there are."""
        most = max(min(TILE, MOST_SUMS // 4 // self.edges[-1]), 1)
        return np.array_split(rows, -(-len(rows) // most))

    def measure(self, rows: Array) -> Array:
        """The silhouettes of a few rows, each against all rows."""
        sums = np.zeros((len(rows), self.edges[-1]))
        for block in self.blocks:
            start, tile = block.rows.start, self._distances(rows, block.rows)
            inside = np.flatnonzero((rows >= start) & (rows < block.rows.stop))
            tile[inside, rows[inside] - start] = 0
            block.add(sums, tile)
        return self.silhouettes(rows, sums)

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
