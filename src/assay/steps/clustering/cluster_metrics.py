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
