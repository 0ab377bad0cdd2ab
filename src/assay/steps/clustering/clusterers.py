"""Clusterers that scikit-learn lacks: fuzzy c-means, and hierarchies from the top down."""

import heapq
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import Interval, StrOptions
from assay.arrays import Array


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
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            weights = memberships**self.m
            centres = weights.T @ X / weights.sum(axis=0)[:, None]
            previous = memberships
            memberships = self._memberships(X, centres)
            if np.abs(memberships - previous).max() <= self.tol:
                break
        else:
            warnings.warn("Memberships were still changing.", ConvergenceWarning, stacklevel=2)
        self.cluster_centers_ = centres
        self.labels_ = memberships.argmax(axis=1)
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


class DivisiveClustering(ClusterMixin, BaseEstimator):
    """Kaufman and Rousseeuw's DIANA: split the widest cluster until every row stands alone.

    `children_` and `distances_` hold the tree as AgglomerativeClustering's do, and a cluster's
    height is its diameter.

    Args:
        n_clusters: Where the tree is cut.
        metric: The distance between two rows.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "metric": [StrOptions({"euclidean", "manhattan", "cosine"})],
    }

    def __init__(self, n_clusters: int = 2, *, metric: str = "euclidean") -> None:
        self.n_clusters = n_clusters
        self.metric = metric

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=max(2, self.n_clusters))
        distances = squareform(pdist(X, self.metric.replace("manhattan", "cityblock")))
        if np.isnan(distances).any():
            raise ValueError("a row of zeros has no cosine distance to any other.")
        rows = len(X)
        self.children_ = np.empty((rows - 1, 2), int)
        self.distances_ = np.empty(rows - 1)
        self.labels_ = np.zeros(rows, np.int64)
        # Widest first. Each entry names the place in `children_` that waits for its number.
        waiting: list[Any] = [(-distances.max(), -1, 0, np.arange(rows))]
        for done, node in enumerate(range(rows - 2, -1, -1)):
            negative_diameter, parent, side, members = heapq.heappop(waiting)
            self.distances_[node] = -negative_diameter
            if parent >= 0:
                self.children_[parent, side] = rows + node
            is_leaving = _splinter(distances[np.ix_(members, members)])
            if done + 1 < self.n_clusters:
                self.labels_[members[is_leaving]] = done + 1
            for side, part in enumerate([members[~is_leaving], members[is_leaving]]):
                if len(part) == 1:
                    self.children_[node, side] = part[0]
                else:
                    heapq.heappush(
                        waiting, (-distances[np.ix_(part, part)].max(), node, side, part)
                    )
        return self


def _splinter(distances: Array) -> Array:
    """Which rows leave: the most remote, then each that is nearer the leavers than the rest."""
    rows = len(distances)
    to_rest = distances.sum(axis=1)
    to_leavers = np.zeros(rows)
    is_leaving = np.zeros(rows, bool)
    if not to_rest.any():
        return np.arange(rows) >= rows // 2  # duplicates of one row; halving keeps the tree shallow
    for left in range(rows - 1):
        mean_to_rest = to_rest / (rows - left - 1)
        mean_to_leavers = to_leavers / max(left, 1)
        gains = np.where(is_leaving, -np.inf, mean_to_rest - mean_to_leavers)
        row = gains.argmax()
        if gains[row] <= 0:
            break
        is_leaving[row] = True
        to_rest -= distances[row]
        to_leavers += distances[row]
    return is_leaving
