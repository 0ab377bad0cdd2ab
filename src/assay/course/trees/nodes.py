"""A fitted tree, ID3's or scikit-learn's, as a table of its nodes in the data's own units."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.tree import BaseDecisionTree

from assay.course.trees.id3 import ID3Classifier
from assay.text import cell

Tree = ID3Classifier | BaseDecisionTree


def nodes_of(tree: Any) -> pd.DataFrame:
    """A row for each node, with the fields of `id3.Node` as columns."""
    if isinstance(tree, ID3Classifier):
        return pd.DataFrame(tree.nodes_)
    arrays = tree.tree_
    splits = zip(arrays.threshold, arrays.children_left, arrays.children_right, strict=True)
    branches = [
        [(("≤", threshold), left), ((">", threshold), right)] if left > 0 else []
        for threshold, left, right in splits
    ]
    return pd.DataFrame(
        {
            "rows": arrays.weighted_n_node_samples,
            "value": list(arrays.value[:, 0]),
            "impurity": arrays.impurity,
            "column": arrays.feature,
            "branches": branches,
        }
    )


def scale_of(preprocessed: Any, original: pd.Series | None) -> Any:
    """Matching values of a column, (2, values), if preprocessing only changed its scale."""
    if original is None or original.dtype.kind not in "iuf":
        return None
    pairs = np.array([preprocessed, original], float)[:, original.notna()]
    pairs = pairs[:, np.unique(pairs[1], return_index=True)[1]]
    return pairs if pairs.size and (np.diff(pairs[0]) > 0).all() else None


def paths(
    tree: Any, nodes: pd.DataFrame, X: Any, names: pd.Index, inputs: pd.DataFrame
) -> pd.DataFrame:
    """How each node is reached, in depth-first order, and indexed like `nodes`.

    X holds the columns as the tree saw them, and `inputs` as they were before preprocessing. The
    result has the node's `parent` and `depth`, the `test` that leads to it, and all the
    conditions on the way, as `at`.
    """
    scales = {}
    with_missing = set()
    for column in set(nodes["column"][nodes["branches"].map(bool)]):
        values = X[:, [column]].toarray().ravel() if issparse(X) else X.iloc[:, column]
        scales[column] = scale_of(values, inputs.get(names[column]))
        if pd.isna(values).any():
            with_missing.add(column)
    found = {}
    waiting: list[Any] = [(0, -1, 0, "", {}, with_missing)]
    while waiting:
        position, parent, depth, test, conditions, may_be_missing = waiting.pop()
        found[position] = parent, depth, test, " and ".join(conditions.values()) or "the root"
        column = nodes["column"][position]
        for (sign, value), child in reversed(nodes["branches"][position]):
            takes_missing = column in may_be_missing and (
                tree.tree_.missing_go_to_left[position] == (sign == "≤")
            )
            if value == np.inf:
                sign = test = "is missing" if sign == ">" else "is known"
            else:
                if scales[column] is not None:
                    value = np.interp(value, *scales[column])
                test = f"{sign} {cell(value, 6)}{' or missing' if takes_missing else ''}"
            test = f"{names[column]} {test}"
            still_missing = may_be_missing if takes_missing else may_be_missing - {column}
            # A later test of the same kind on one column is the stricter, and replaces it.
            stricter = conditions | {(column, sign): test}
            waiting.append((child, position, depth + 1, test, stricter, still_missing))
    return pd.DataFrame.from_dict(found, "index", columns=["parent", "depth", "test", "at"])
