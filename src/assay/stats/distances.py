"""Distances between rows, and the error rates of matching by the nearest."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import kl_div
from sklearn.metrics import pairwise_distances_chunked, roc_curve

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
_IN_SCIPY = {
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
        return np.array([_bregman(row, rows, measure) for row in rows])
    if measure == "mahalanobis":
        # Through the correlations, so that no column is lost to the size of its unit.
        spread = np.where(np.ptp(population, axis=0) > 0, population.std(axis=0), 1)
        inverse = np.linalg.pinv(np.atleast_2d(np.cov(population / spread, rowvar=False)), 1e-12)
        return cdist(rows / spread, rows / spread, "mahalanobis", VI=inverse)
    with np.errstate(invalid="ignore"):
        matrix = cdist(rows, rows, _IN_SCIPY.get(measure, measure))
    if measure == "pearson":  # rounding can leave a constant row a little variance
        is_constant = np.ptp(rows, axis=1) == 0
        matrix[is_constant] = matrix[:, is_constant] = np.nan
    np.fill_diagonal(matrix, matrix.diagonal() * 0)
    return matrix


def _bregman(row: Array, others: Array, measure: str) -> Array:
    """The Kullback–Leibler or Itakura–Saito divergence from one row to each of the others."""
    if measure == "kullback_leibler":
        return kl_div(row, others).sum(axis=1) / np.log(2)
    ratios = row / others
    return (ratios - np.log(ratios) - 1).sum(axis=1)


def nearest_of_each(
    probes: Array, gallery: Array, owners: Array, people: int, metric: str
) -> tuple[Array, Array]:
    """For each probe and person, the distance to their nearest image, and its gallery position.

    `owners` numbers the gallery's people from 0. One who is not in it is infinitely far.
    """
    members = {person: np.is_constantnonzero(owners == person) for person in np.unique(owners)}

    def by_person(distances: Array, _: int) -> tuple[Array, Array]:
        nearest = np.full((len(distances), people), np.inf)
        where = np.zeros(nearest.shape, np.int32)
        for person, theirs in members.items():
            nearest[:, person] = distances[:, theirs].min(axis=1)
            where[:, person] = theirs[distances[:, theirs].argmin(axis=1)]
        return nearest, where

    chunks = pairwise_distances_chunked(
        probes, gallery, reduce_func=by_person, metric=metric, n_jobs=1, working_memory=64
    )
    distances, positions = map(np.concatenate, zip(*chunks, strict=True))
    return distances, positions


class ErrorRates(NamedTuple):
    """At each rising threshold, where a claim is accepted if its distance is no greater."""

    thresholds: Array
    false_accepts: Array
    false_rejects: Array

    def equal_error(self) -> tuple[float, float]:
        """The rate at which the two errors cross, and the threshold that comes nearest to it.

        >>> error_rates(np.array([1, 2, 3, 6]), np.array([4, 7, 8, 9])).equal_error()
        (0.25, 4.0)
        """
        difference = self.false_accepts - self.false_rejects
        nearest = 1 + np.abs(difference[1:]).argmin()  # the first threshold accepts nobody
        return float(np.interp(0, difference, self.false_accepts)), float(self.thresholds[nearest])


def error_rates(genuine: Array, impostor: Array) -> ErrorRates:
    """From the distances of genuine claims and of impostors' claims."""
    is_genuine = np.arange(len(genuine) + len(impostor)) < len(genuine)
    closeness = -np.concatenate([genuine, impostor])
    false_accepts, true_accepts, cuts = roc_curve(is_genuine, closeness, drop_intermediate=False)
    return ErrorRates(-cuts, false_accepts, 1 - true_accepts)
