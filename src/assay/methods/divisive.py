"""Hierarchical clustering from the top down."""

import heapq
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

Array = NDArray[Any]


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
        between = squareform(pdist(X, self.metric.replace("manhattan", "cityblock")))
        if np.isnan(between).any():
            raise ValueError("a row of zeros has no cosine distance to any other.")
        rows = len(X)
        self.children_, self.distances_ = np.empty((rows - 1, 2), int), np.empty(rows - 1)
        self.labels_ = np.zeros(rows, np.int64)
        # Widest first. Each entry names the place in `children_` that waits for its number.
        waiting: list[Any] = [(-between.max(), -1, 0, np.arange(rows))]
        for done, node in enumerate(range(rows - 2, -1, -1)):
            negative_diameter, parent, side, members = heapq.heappop(waiting)
            self.distances_[node] = -negative_diameter
            if parent >= 0:
                self.children_[parent, side] = rows + node
            leaves = _splinter(between[np.ix_(members, members)])
            if done + 1 < self.n_clusters:
                self.labels_[members[leaves]] = done + 1
            for side, part in enumerate([members[~leaves], members[leaves]]):
                if len(part) == 1:
                    self.children_[node, side] = part[0]
                else:
                    heapq.heappush(waiting, (-between[np.ix_(part, part)].max(), node, side, part))
        return self


def _splinter(between: Array) -> Array:
    """Which rows leave: the most remote, then each that is nearer the leavers than the rest."""
    rows = len(between)
    to_rest, to_leavers, leaves = between.sum(axis=1), np.zeros(rows), np.zeros(rows, bool)
    if not to_rest.any():
        return np.arange(rows) >= rows // 2  # copies of one row; halving keeps the tree shallow
    for left in range(rows - 1):
        pull = np.where(leaves, -np.inf, to_rest / (rows - left - 1) - to_leavers / max(left, 1))
        row = pull.argmax()
        if pull[row] <= 0:
            break
        leaves[row] = True
        to_rest -= between[row]
        to_leavers += between[row]
    return leaves
