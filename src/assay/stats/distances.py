"""Distances between rows."""

from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import kl_div

from assay.arrays import Array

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
ASYMMETRIC = ("kullback_leibler", "itakura_saito")
WITH_SIMILARITY = ("simple_matching", "jaccard", "cosine", "pearson")  # which is 1 − distance
IN_SCIPY = {
    "manhattan": "cityblock",
    "simple_matching": "hamming",
    "pearson": "correlation",
    "squared_euclidean": "sqeuclidean",
}


def distance_matrix(rows: Array, measure: Measure, population: Array) -> Array:
    """The distance from each row to each other row, as (rows, rows); NaN where undefined.

    `population` holds all rows, from which the Mahalanobis distance takes its covariance.
    """
    if measure in ASYMMETRIC:
        return np.array([bregman(row, rows, measure) for row in rows])
    if measure == "mahalanobis":
        return mahalanobis(rows, population)
    with np.errstate(invalid="ignore"):
        matrix = cdist(rows, rows, IN_SCIPY.get(measure, measure))
    if measure == "pearson":  # rounding can leave a constant row a little variance
        is_constant = np.ptp(rows, axis=1) == 0
        matrix[is_constant] = matrix[:, is_constant] = np.nan
    np.fill_diagonal(matrix, matrix.diagonal() * 0)
    return matrix


def mahalanobis(rows: Array, population: Array) -> Array:
    """The Mahalanobis distances between the rows, by the covariance of the population."""
    # Through the correlations, so that no column is lost to the size of its unit.
    spread = np.where(np.ptp(population, axis=0) > 0, population.std(axis=0), 1)
    inverse = np.linalg.pinv(np.atleast_2d(np.cov(population / spread, rowvar=False)), 1e-12)
    return cdist(rows / spread, rows / spread, "mahalanobis", VI=inverse)


def bregman(row: Array, others: Array, measure: str) -> Array:
    """The Kullback–Leibler or Itakura–Saito divergence from one row to each of the others."""
    if measure == "kullback_leibler":
        return kl_div(row, others).sum(axis=1) / np.log(2)
    ratios = row / others
    return (ratios - np.log(ratios) - 1).sum(axis=1)
