"""Clusterings as arrays of labels: their numbering, their scores, and the elbow."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay import imports

Array = NDArray[Any]


def numbers_by_size(labels: Array) -> Array:
    """A number for each label: 0 for the largest cluster, ties going to the earlier first row."""
    present, first_rows, sizes = np.unique(labels, return_index=True, return_counts=True)
    ranked = present[np.lexsort((first_rows, -sizes))]
    ranked = ranked[ranked >= 0]
    numbers = np.full(labels.max() + 1, -1)
    numbers[ranked] = np.arange(len(ranked))
    return numbers


def renumbered(labels: Array) -> Array:
    return np.append(numbers_by_size(labels), -1)[labels]  # noise stays -1


def inertia(points: Array, labels: Array, centres: Array | None = None) -> float:
    """The sum of squared distances to the centres, which are the means unless given."""
    total = 0.0
    for label in np.unique(labels[labels >= 0]):
        members = points[labels == label]
        centre = members.mean(axis=0) if centres is None else centres[label]
        total += np.square(members - centre).sum()
    return total


def purity(counts: Array) -> float:
    """The share of rows in their cluster's commonest class; `counts` has a row per cluster."""
    return counts.max(axis=1).sum() / counts.sum()


def entropy(counts: Array) -> float:
    """The entropy of the classes within a cluster, in bits, averaged over rows."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    bits = np.log2(shares, out=np.zeros(shares.shape), where=counts > 0)
    return -(counts * bits).sum() / counts.sum()


def elbow(inertia_by_k: Mapping[int, float]) -> int | None:
    """The k after which more clusters help little, or None if the curve has no such bend."""
    if len(inertia_by_k) < 3:
        return None
    ks, values = list(inertia_by_k), list(inertia_by_k.values())
    with warnings.catch_warnings(action="ignore"):  # that there is no knee, which None says
        locator = imports.kneed().KneeLocator(ks, values, curve="convex", direction="decreasing")
    bends = locator.knee is not None and ks[0] < locator.knee < ks[-1]
    # Rounding alone can put a knee on a straight line.
    return int(locator.knee) if bends and locator.y_difference.max() > 1e-6 else None
