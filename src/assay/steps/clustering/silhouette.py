"""Exact silhouettes of several clusterings of the same rows, in one pass over the distances.

All that a row's silhouette needs is the sum of its distances to each cluster.

scikit-learn computes every distance twice for each clustering. Here the distance matrix is cut
into square tiles. A tile comes from one matrix product, and serves its rows, its columns and all
the clusterings at once.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from assay.arrays import Array
from assay.progress import track

MOST_ROWS = 200_000  # beyond this, a sample of rows is measured against all rows
FEWEST_SAMPLED = 2000
TILE = 512  # rows on a side; a tile of float32 then stays in the processor's cache
LARGE_TILES_FROM = 50_000  # rows; many threads would queue for the interpreter between small tiles
JOBS = 32  # fixed, so that the sums do not depend on the number of threads
MOST_SUMS = 10_000_000  # rows × clusters in one pass, on average
PROBES = 64
TOLERANCE = 1e-7


def silhouettes(X: Array, labelings: Sequence[Array], threads: int = 1, seed: int = 0) -> Array:
    """Each row's silhouette in each clustering, as (clusterings, rows).

    Each of `labelings` numbers its clusters from 0. NaN marks noise (label -1), rows outside the
    sample, and a clustering with fewer than two clusters.
    """
    X = _below_one(X)
    labels = np.array(labelings)
    n_sums = len(X) * (labels.max(axis=1) + 1).sum()
    passes = np.array_split(labels, np.clip(math.ceil(n_sums / MOST_SUMS), 1, len(labels)))
    return np.vstack([_one_pass(X, some, threads, seed) for some in passes])


def silhouettes_from_sums(labels: Array, rows: Array, sums: Array) -> Array:
    """The silhouettes of `rows`, from the sums of their distances to each cluster's rows.

    A row's silhouette is (b - a) / max(a, b), where a is its mean distance to the other rows of its
    cluster, and b its mean distance to the rows of the nearest other cluster (Rousseeuw, 1987).
    `sums` is (rows, clusters). Noise gets NaN, and so does every row with fewer than two clusters.
    """
    sizes = np.bincount(labels[labels >= 0])
    if len(sizes) < 2:
        return np.full(len(rows), np.nan)
    cluster = labels[rows]
    own_cluster = np.arange(len(rows)), cluster
    mean_distances = sums / sizes
    mean_distances[own_cluster] = np.inf
    with np.errstate(divide="ignore", invalid="ignore"):
        a = sums[own_cluster] / (sizes[cluster] - 1)
        b = mean_distances.min(axis=1)
        values = np.nan_to_num((b - a) / np.maximum(a, b))  # 0 for a row alone in its cluster
    return np.where(cluster >= 0, values, np.nan)


def _below_one(X: Array) -> Array:
    """X divided by a power of two. This is exact, and then no square overflows."""
    _, exponent = np.frexp(np.abs(X).max())
    return np.ldexp(X, -exponent)


def _one_pass(X: Array, labels: Array, threads: int, seed: int) -> Array:
    values = np.full(labels.shape, np.nan)
    if labels.max() < 1:
        return values
    order = np.lexsort(labels)  # the rows of a tile then nearly all have the same labels
    random = np.random.default_rng(seed)
    tiles = _quickest_accurate(X[order], labels[:, order], random)
    rows = np.arange(len(X))
    if len(X) > MOST_ROWS:
        sample_size = max(MOST_ROWS**2 // 4 // len(X), FEWEST_SAMPLED)
        rows = random.choice(len(X), sample_size, replace=False)
    with ThreadPoolExecutor(threads) as pool:
        if len(X) <= MOST_ROWS and len(X) * tiles.starts[-1] <= 2 * MOST_SUMS:
            jobs = range(min(JOBS, len(tiles.blocks)))
            sums = sum(track(pool.map(tiles.symmetric_sums, jobs), "silhouette", len(jobs)))
            values[:, order] = tiles.from_sums(rows, sums)
        else:
            chunks = tiles.in_chunks(rows)
            measured = track(pool.map(tiles.of_rows, chunks), "silhouette", len(chunks))
            values[:, order[rows]] = np.hstack(list(measured))
    return values


def _quickest_accurate(X: Array, labels: Array, random: np.random.Generator) -> "_Tiles":
    """Tiles of float32 or float64 products if these hold the digits, or else of exact distances.

    Products lose digits where clusters are tight and far apart, so they are tried on some random
    rows, and on a row of each cluster.
    """
    exact = _Tiles(X, labels, dtype=None)
    first_rows = np.unique(np.hstack([np.unique(one, return_index=True)[1] for one in labels]))
    if len(X) <= max(2 * TILE, 4 * len(first_rows)):
        return exact  # trying would cost more than it could save
    chunks = exact.in_chunks(np.append(random.choice(len(X), PROBES, replace=False), first_rows))
    expected = np.hstack([exact.of_rows(rows) for rows in chunks])
    for dtype in (np.float32, np.float64):
        tiles = _Tiles(X, labels, dtype)
        found = np.hstack([tiles.of_rows(rows) for rows in chunks])
        errors = np.abs(np.nan_to_num(found - expected))
        if errors[:, :PROBES].mean(axis=1).max() < TOLERANCE and errors.max() < 100 * TOLERANCE:
            return tiles
    return exact


class _Block(NamedTuple):
    """The rows along one side of a tile. A run is a stretch of them with the same labels."""

    rows: slice
    row_in_run: Array  # (rows, runs), one-hot
    run_in_cluster: Array  # (runs, clusters), for the clusters in `columns`
    columns: slice  # of the sums

    def add(self, sums: Array, distances: Array) -> None:
        """Add the distances from some rows to this block's rows, cluster by cluster."""
        to_runs = distances @ self.row_in_run
        sums[:, self.columns] += to_runs @ self.run_in_cluster.astype(float)


class _Tiles:
    """Sums of the distances from rows to clusters.

    The sums have a row for each row. Each clustering has a stretch of columns, which begins at its
    entry of `starts`: one for its noise, then one for each cluster.
    """

    def __init__(self, X: Array, labels: Array, dtype: Any) -> None:
        self.X = X
        self.labels = labels
        self.dtype = dtype
        self.starts = np.cumsum([0, *(labels.max(axis=1) + 2)])
        self.size = TILE if len(X) < LARGE_TILES_FROM else 2 * TILE
        self.blocks = [self._block(start) for start in range(0, len(X), self.size)]
        if dtype:
            # |x − y|² = x·(−2y) + |x|²·1 + 1·|y|²
            X = _below_one(X - np.median(X, axis=0))
            norms = np.square(X).sum(axis=1)
            ones = np.ones(len(X))
            self.left = np.column_stack([X, norms, ones]).astype(dtype)
            self.right = np.column_stack([-2 * X, ones, norms]).astype(dtype)

    def _block(self, start: int) -> _Block:
        rows = slice(start, start + self.size)
        columns_of_rows = self.labels[:, rows].T + 1 + self.starts[:-1]
        # Flipped, so that the runs keep the order of the rows, which sort by the last clustering.
        runs, run_of_row = np.unique(np.fliplr(columns_of_rows), axis=0, return_inverse=True)
        first = runs.min()
        last = runs.max()
        run_in_cluster = np.zeros((len(runs), last - first + 1), bool)
        np.put_along_axis(run_in_cluster, runs - first, True, axis=1)
        row_in_run = np.eye(len(runs), dtype=bool)[run_of_row]
        return _Block(rows, row_in_run, run_in_cluster, slice(first, last + 1))

    def _distances(self, rows: Array | slice, columns: slice, out: Array | None = None) -> Array:
        if not self.dtype:
            return cdist(self.X[rows], self.X[columns])
        squares = np.matmul(self.left[rows], self.right[columns].T, out=out)
        return np.sqrt(np.abs(squares, out=squares), out=squares)

    def symmetric_sums(self, job: int) -> Array:
        """One job's share of all sums: every JOBS-th row of tiles, from the diagonal on.

        A tile above the diagonal also stands for its mirror image below it.
        """
        sums = np.zeros((len(self.X), self.starts[-1]))
        buffer = np.empty((self.size, self.size), self.dtype)
        for index in range(job, len(self.blocks), JOBS):
            block = self.blocks[index]
            for other in self.blocks[index:]:
                out = buffer[: len(block.row_in_run), : len(other.row_in_run)]
                tile = self._distances(block.rows, other.rows, out)
                if other is block:
                    np.fill_diagonal(tile, 0)
                else:
                    block.add(sums[other.rows], tile.T)
                other.add(sums[block.rows], tile)
        return sums

    def in_chunks(self, rows: Array) -> list[Array]:
        """The rows, so few at a time that their sums are small, however many clusters there are."""
        chunk_size = np.clip(MOST_SUMS // 4 // self.starts[-1], 1, TILE)
        return np.array_split(rows, math.ceil(len(rows) / chunk_size))

    def of_rows(self, rows: Array) -> Array:
        """The silhouettes of a few rows, each measured against all rows."""
        sums = np.zeros((len(rows), self.starts[-1]))
        for index, block in enumerate(self.blocks):
            tile = self._distances(rows, block.rows)
            is_inside = rows // self.size == index
            tile[is_inside, rows[is_inside] % self.size] = 0  # from each row to itself
            block.add(sums, tile)
        return self.from_sums(rows, sums)

    def from_sums(self, rows: Array, sums: Any) -> Array:
        """The silhouettes of these rows, as (clusterings, rows)."""
        by_clustering = zip(self.labels, np.hsplit(sums, self.starts[1:-1]), strict=True)
        return np.array(
            [silhouettes_from_sums(labels, rows, own[:, 1:]) for labels, own in by_clustering]
        )
