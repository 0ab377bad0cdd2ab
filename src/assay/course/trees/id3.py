"""Quinlan's ID3: the algorithm as plain functions, and the estimator that wraps them.

A tree is a list of nodes that starts with the root. `columns` is a list with an array for each
feature, of floats or of text, and y numbers the classes from 0.
"""

from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypedDict

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import Interval
from assay.arrays import Array

Test = tuple[str, Any]  # "≤" or ">" and a number, or "=" and a category
COMPARISONS = {"=": np.equal, "≤": np.less_equal, ">": np.greater}


class Node(TypedDict):
    rows: float
    value: list[float]  # each class's share
    impurity: float  # the entropy, in bits
    column: int  # the one that it tests, if it has branches
    branches: list[tuple[Test, int]]  # with the position of each child in the tree
    gains: dict[int, float]  # the information gain of each column


def entropy(counts: Array) -> Any:
    """The entropy, in bits, of the class counts along the last axis."""
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return entr(shares).sum(axis=-1) / np.log(2)


def best_split(values: Array, y: Array) -> tuple[float, list[Test]]:
    """The entropy that is left after a split on these values, and the test of each branch."""
    distinct, codes = np.unique(values, return_inverse=True)
    counts = np.zeros((len(distinct), y.max() + 1))  # of each class, for each value
    np.add.at(counts, (codes, y), 1)
    if values.dtype.kind != "f":
        return mean_entropy(counts), [("=", category) for category in distinct.tolist()]
    below = counts.cumsum(axis=0)[:-1]
    remaining = mean_entropy(np.array([below, counts.sum(axis=0) - below]))
    low, high = distinct[remaining.argmin() :][:2].tolist()
    middle = low / 2 + high / 2
    threshold = middle if middle < high else low  # two floats may have none between them
    return remaining.min(), [("≤", threshold), (">", threshold)]


def mean_entropy(counts: Array) -> Any:
    """The entropy of branches in bits, weighted by their rows; counts is (branches, …, classes)."""
    return np.average(entropy(counts), axis=0, weights=counts.sum(axis=-1))


def grow_tree(columns: list[Array], y: Array, max_depth: int | None = None) -> list[Node]:
    """Split each node on the column with the highest information gain, until it is pure."""
    tree = []
    waiting = [(np.arange(len(y)), 0)]
    for rows, depth in waiting:
        shares = np.bincount(y[rows], minlength=y.max() + 1) / len(rows)
        impurity = float(entropy(shares))
        node = Node(
            rows=len(rows),
            value=shares.tolist(),
            impurity=impurity,
            column=0,
            branches=[],
            gains={},
        )
        tree.append(node)
        if impurity == 0 or depth == max_depth:
            continue
        highest_gain = -1.0
        best_tests: list[Test] = []
        for position, column in enumerate(columns):
            values = column[rows]
            if (values != values[0]).any():
                remaining, tests = best_split(values, y[rows])
                gain = node["gains"][position] = max(0, impurity - float(remaining))
                if gain > highest_gain + 1e-12:
                    node["column"] = position
                    highest_gain = gain
                    best_tests = tests
        for sign, value in best_tests:
            passes = COMPARISONS[sign](columns[node["column"]][rows], value)
            node["branches"].append(((sign, value), len(waiting)))
            waiting.append((rows[passes], depth + 1))
    return tree


def prune_tree(tree: list[Node], alpha: float) -> list[Node]:
    """Cost-complexity pruning: the subtree with the least entropy plus `alpha` for each leaf."""
    costs = [node["impurity"] * node["rows"] / tree[0]["rows"] + alpha for node in tree]
    for position, node in reversed(list(enumerate(tree))):
        cost_below = sum(costs[child] for _, child in node["branches"])
        if 0 < cost_below < costs[position]:
            costs[position] = cost_below
        else:
            node["branches"] = []
    kept = tree[:1]
    for node in kept:
        for branch, (test, child) in enumerate(node["branches"]):
            node["branches"][branch] = test, len(kept)
            kept.append(tree[child])
    return kept


def class_probabilities(tree: list[Node], columns: list[Array]) -> Array:
    """For each row, the class shares of the last node that it reaches: (rows, classes)."""
    probabilities = np.tile(tree[0]["value"], (len(columns[0]), 1))
    waiting = [(tree[0], np.arange(len(probabilities)))]
    for node, rows in waiting:
        probabilities[rows] = node["value"]
        for (sign, value), child in node["branches"]:
            passes = COMPARISONS[sign](columns[node["column"]][rows], value)
            waiting.append((tree[child], rows[passes]))
    return probabilities


class ID3Classifier(ClassifierMixin, BaseEstimator):
    """Quinlan's tree: split on the column with the most information gain, a branch per category.

    A number column is cut in two at its best threshold. A category that a node never saw gets
    that node's most frequent class.

    Args:
        max_depth: The largest number of tests on the way to a leaf.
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
        values, y = validate_data(self, _as_objects(X), y, dtype=None)
        check_classification_targets(y)
        table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(values).infer_objects()
        self.is_number_ = [dtype.kind in "iufb" for dtype in table.dtypes]
        self.classes_, y = np.unique(y, return_inverse=True)
        tree = grow_tree(self._columns(values), y, self.max_depth)
        self.nodes_ = prune_tree(tree, self.ccp_alpha) if self.ccp_alpha else tree
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        values = validate_data(self, _as_objects(X), dtype=None, reset=False)
        return class_probabilities(self.nodes_, self._columns(values))

    def predict(self, X: Any) -> Array:
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def get_n_leaves(self) -> int:
        return sum(not node["branches"] for node in self.nodes_)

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


def _as_objects(X: Any) -> Any:
    """scikit-learn would try to make numbers of a table's categories."""
    return X.astype(object) if isinstance(X, pd.DataFrame) else X
