"""Numbering clusters, and scoring them. `labels` has each row's cluster, and -1 for noise."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from assay import _compat
from assay.arrays import Array


def largest_first(labels: Array) -> pd.Index:
    """The distinct labels but noise, from the largest cluster. Ties go to the earlier first row."""
    sizes = pd.Series(labels[labels >= 0]).value_counts(sort=False)
    return sizes.sort_values(ascending=False, kind="stable").index


def renumbered(labels: Array) -> Array:
    """The labels, with the clusters numbered by size. Noise stays -1."""
    return largest_first(labels).get_indexer(labels)


def cluster_means(X: Array | pd.DataFrame, labels: Array) -> pd.DataFrame:
    """The centroids, as (clusters, features). Noise and missing values are left out."""
    return pd.DataFrame(X).groupby(labels).mean().loc[0:]


def sums_of_squares(X: Array | pd.DataFrame, labels: Array) -> tuple[pd.Series, pd.Series]:
    """Each cluster's sums of squares: within (cohesion) and between (separation).

    The first is of its rows about its centroid, the second of its centroid about the mean of all
    rows. Noise and missing values are left out.
    """
    rows = pd.DataFrame(X[labels >= 0])
    rows = rows - rows.min()  # a constant column then adds exactly 0
    clusters = rows.groupby(labels[labels >= 0])
    within = clusters.count() * clusters.var(ddof=0)
    between = clusters.count() * (clusters.mean() - rows.mean()) ** 2
    return within.sum(axis=1), between.sum(axis=1)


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


def purity(counts: Array) -> float:
    """The share of rows in their cluster's most frequent class; `counts` is (clusters, classes)."""
    return counts.max(axis=1).sum() / counts.sum()


def entropy(counts: Array) -> float:
    """The entropy of the classes within a cluster, in bits, averaged over the rows."""
    return np.average(stats.entropy(counts, base=2, axis=1), weights=counts.sum(axis=1))


def elbow(inertia_by_k: Mapping[int, float]) -> int | None:
    """The k after which more clusters help little, or None if the curve has no such bend."""
    if len(inertia_by_k) < 3:
        return None
    ks = list(inertia_by_k)
    inertias = list(inertia_by_k.values())
    with warnings.catch_warnings(action="ignore"):  # that there is no knee, which None says
        locator = _compat.kneed().KneeLocator(ks, inertias, curve="convex", direction="decreasing")
    # Rounding alone can put a knee on a straight line.
    is_bend = locator.knee in ks[1:-1] and locator.y_difference.max() > 1e-6
    return int(locator.knee) if is_bend else None
