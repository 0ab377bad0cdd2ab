"""Fuzzy c-means: k-means in which a row belongs to every cluster, by degrees."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data

Array = NDArray[Any]


class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Bezdek's fuzzy c-means, started from k-means++ centres.

    Args:
        n_clusters: The number of clusters.
        m: The fuzziness. Near 1 it is k-means; the higher it is, the more rows are shared.
        max_iter: The most rounds of updating centres and memberships.
        tol: It stops once no membership changes by more than this.
        random_state: Seeds the starting centres.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "m": [Interval(Real, 1, 20, closed="right")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        m: float = 2.0,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        X = validate_data(self, X, dtype=np.float64)
        centres, _ = kmeans_plusplus(X, self.n_clusters, random_state=self.random_state)
        memberships = self._memberships(X, centres)
        self.n_iter_, change = 0, np.inf
        while change > self.tol and self.n_iter_ < self.max_iter:
            weights = memberships**self.m
            centres = weights.T @ X / weights.sum(axis=0)[:, None]
            previous, memberships = memberships, self._memberships(X, centres)
            self.n_iter_, change = self.n_iter_ + 1, np.abs(memberships - previous).max()
        if change > self.tol:
            warnings.warn("Memberships were still changing.", ConvergenceWarning, stacklevel=2)
        self.cluster_centers_, self.labels_ = centres, memberships.argmax(axis=1)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each row's membership of each cluster; they add up to 1."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self._memberships(X, self.cluster_centers_)

    def predict(self, X: Any) -> Array:
        return self.predict_proba(X).argmax(axis=1)

    def _memberships(self, X: Array, centres: Array) -> Array:
        squares = cdist(X, centres, "sqeuclidean")
        nearest = squares.min(axis=1, keepdims=True)
        # As ratios no power overflows, and a row that lies on a centre belongs to it alone.
        ratios = np.divide(nearest, squares, out=np.ones_like(squares), where=squares > 0)
        closeness = ratios ** (1 / (self.m - 1))
        return closeness / closeness.sum(axis=1, keepdims=True)
