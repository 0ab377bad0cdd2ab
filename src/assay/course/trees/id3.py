"""ID3, and one plain form for its trees and scikit-learn's."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypedDict

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import Interval
from assay.arrays import Array

Test = tuple[str, Any]  # "≤" or ">" and a number, or "=" and a category


class Node(TypedDict):
    """One of a list that starts with the root, and has each node after its parent."""

    rows: float
    value: list[float]  # each class's share, or the mean
    impurity: float
    column: int  # the one that it tests, if it has branches
    branches: list[tuple[Test, int]]  # with the position of each child
    gains: dict[int, float]  # by column, where they are known


class ID3Classifier(ClassifierMixin, BaseEstimator):
    """Quinlan's tree: split on the column with the most information gain, a branch per category.

    A number column is cut in two at its best threshold. A category that a node never saw gets
    that node's own answer.

    Args:
        max_depth: The most tests on the way to a leaf.
        ccp_alpha: Prune branches that lower the tree's entropy by less than this per extra leaf.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_depth": [Interval(Integral, 1, None, closed="left"), None],
        "ccp_alpha": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(self, max_depth: int | None = None, ccp_alpha: float = 0.0) -> None:
        self.max_depth = max_depth
        self.ccp_alpha = ccp_alpha

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        values, y = validate_data(self, _plain(X), y, dtype=None)
        check_classification_targets(y)
        table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(values).infer_objects()
        self.is_number_ = [dtype.kind in "iufb" for dtype in table.dtypes]
        self.classes_, codes = np.unique(y, return_inverse=True)
        nodes = self._grow(self._columns(values), codes)
        self.nodes_ = _pruned(nodes, self.ccp_alpha) if self.ccp_alpha else nodes
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        columns = self._columns(validate_data(self, _plain(X), dtype=None, reset=False))
        shares = np.empty((len(columns[0]), len(self.classes_)))
        waiting = [(self.nodes_[0], np.arange(len(shares)))]
        for node, rows in waiting:
            shares[rows] = node["value"]
            for test, child in node["branches"] if len(rows) else []:
                passing = rows[_passes(columns[node["column"]][rows], test)]
                waiting.append((self.nodes_[child], passing))
        return shares

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of all the entropy that the tree removes."""
        removed = np.zeros(self.n_features_in_)
        for node in self.nodes_:
            if node["branches"]:
                removed[node["column"]] += node["rows"] * node["gains"][node["column"]]
        return removed / (removed.sum() or 1)

    def _columns(self, values: Array) -> list[Array]:
        pairs = zip(values.T, self.is_number_, strict=True)
        return [column.astype(float if is_number else str) for column, is_number in pairs]

    def _grow(self, columns: list[Array], classes: Array) -> list[Node]:
        nodes, waiting = [], [(np.arange(len(classes)), 0)]
        for rows, depth in waiting:
            counts = np.bincount(classes[rows], minlength=len(self.classes_))
            node = _leaf(len(rows), counts / len(rows), float(_bits(counts)) / len(rows))
            nodes.append(node)
            if counts.max() == len(rows) or depth == self.max_depth:
                continue
            splits = {
                index: split
                for index, column in enumerate(columns)
                if (split := _best_split(column[rows], classes[rows]))
            }
            if not splits:
                continue
            gains = {i: max(0, node["impurity"] - left) for i, (left, _) in splits.items()}
            node["gains"], node["column"] = gains, max(gains, key=lambda i: round(gains[i], 12))
            for test in splits[node["column"]][1]:
                node["branches"].append((test, len(waiting)))
                waiting.append((rows[_passes(columns[node["column"]][rows], test)], depth + 1))
        return nodes


def _plain(X: Any) -> Any:
    """scikit-learn would try to make numbers of a table's categories."""
    return X.astype(object) if isinstance(X, pd.DataFrame) else X


def _leaf(rows: float, value: Array, impurity: float) -> Node:
    return Node(rows=rows, value=value.tolist(), impurity=impurity, column=0, branches=[], gains={})


def _bits(counts: Array) -> Array:
    """The entropy of the counts along the last axis, times their total."""
    return (entr(counts).sum(axis=-1) - entr(counts.sum(axis=-1))) / np.log(2)


def _best_split(values: Array, classes: Array) -> tuple[float, list[Test]] | None:
    """The entropy that a split on these values leaves, and its tests."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return None
    counts = np.zeros((len(distinct), classes.max() + 1))
    np.add.at(counts, (codes, classes), 1)
    if values.dtype.kind != "f":
        return float(_bits(counts).sum()) / len(values), [("=", one) for one in distinct.tolist()]
    below = counts.cumsum(axis=0)[:-1]
    left = (_bits(below) + _bits(counts.sum(axis=0) - below)) / len(values)
    low, high = distinct[left.argmin() :][:2].tolist()
    cut = middle if (middle := low / 2 + high / 2) < high else low  # floats may have none between
    return float(left.min()), [("≤", cut), (">", cut)]


def _passes(values: Array, test: Test) -> Array:
    return {"=": np.equal, "≤": np.less_equal, ">": np.greater}[test[0]](values, test[1])


def _pruned(nodes: list[Node], alpha: float) -> list[Node]:
    """The subtree with the least entropy plus `alpha` for each leaf."""
    costs = [node["impurity"] * node["rows"] / nodes[0]["rows"] + alpha for node in nodes]
    for index, node in reversed(list(enumerate(nodes))):
        below = sum(costs[child] for _, child in node["branches"])
        if node["branches"] and below < costs[index]:
            costs[index] = below
        else:
            node["branches"] = []
    kept = [nodes[0]]
    for node in kept:
        children = [nodes[child] for _, child in node["branches"]]
        node["branches"] = [(test, len(kept) + i) for i, (test, _) in enumerate(node["branches"])]
        kept += children
    return kept


def is_tree(estimator: Any) -> bool:
    return isinstance(estimator, ID3Classifier | DecisionTreeClassifier | DecisionTreeRegressor)


def nodes_of(estimator: Any) -> list[Node]:
    if isinstance(estimator, ID3Classifier):
        return estimator.nodes_
    tree = estimator.tree_
    leaves = zip(tree.weighted_n_node_samples, tree.value[:, 0], tree.impurity, strict=True)
    nodes = [_leaf(*leaf) for leaf in leaves]
    for index in np.flatnonzero(tree.children_left >= 0):
        cut, left, right = tree.threshold[index], tree.children_left, tree.children_right
        nodes[index]["column"] = tree.feature[index]
        nodes[index]["branches"] = [(("≤", cut), left[index]), ((">", cut), right[index])]
    return nodes


def count_leaves(estimator: Any) -> int:
    if isinstance(estimator, ID3Classifier):
        return sum(not node["branches"] for node in estimator.nodes_)
    return int(estimator.get_n_leaves())
