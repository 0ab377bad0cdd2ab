"""Distances between rows, under the names that textbooks use."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Array = NDArray[Any]
Measure = Literal[
    "euclidean",
    "manhattan",
    "chebyshev",
    "mahalanobis",
    "simple_matching",
    "jaccard",
    "cosine",
    "pearson",
    "squared_euclidean",
    "kullback_leibler",
    "itakura_saito",
]
ONE_WAY = ("kullback_leibler", "itakura_saito")
WITH_SIMILARITY = ("simple_matching", "jaccard", "cosine", "pearson")  # which is 1 − distance
_IN_SCIPY = {
    "manhattan": "cityblock",
    "simple_matching": "hamming",
    "pearson": "correlation",
    "squared_euclidean": "sqeuclidean",
}


def between(rows: Array, measure: Measure, population: Array) -> Array:
    """From each row to each other, NaN where undefined; `population` gives the covariance."""
    if measure in ONE_WAY:
        return np.array([_bregman(row, rows, measure) for row in rows])
    if measure == "mahalanobis":
        # Through the correlations, so that no column is lost to the size of its unit.
        spread = np.where(np.ptp(population, axis=0) > 0, population.std(axis=0), 1)
        inverse = np.linalg.pinv(np.atleast_2d(np.cov(population / spread, rowvar=False)), 1e-12)
        return cdist(rows / spread, rows / spread, "mahalanobis", VI=inverse)
    with np.errstate(invalid="ignore"):
        found = cdist(rows, rows, _IN_SCIPY.get(measure, measure))
    if measure == "pearson":  # rounding can leave a flat row a little spread
        flat = np.ptp(rows, axis=1) == 0
        found[flat] = found[:, flat] = np.nan
    np.fill_diagonal(found, found.diagonal() * 0)
    return found


def _bregman(row: Array, others: Array, measure: str) -> Array:
    from scipy.special import kl_div

    if measure == "kullback_leibler":
        return kl_div(row, others).sum(axis=1) / np.log(2)
    ratios = row / others
    return (ratios - np.log(ratios) - 1).sum(axis=1)
