"""A fitted tree as a drawing and as rules, and the feature importances of a tree or a forest."""

from textwrap import fill
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.sparse import issparse
from sklearn.ensemble import AdaBoostClassifier, BaseEnsemble
from sklearn.utils import _safe_indexing

from assay.arrays import Array
from assay.course.trees.nodes import Tree, nodes_of, paths
from assay.course.trees.plots import draw_tree
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import preprocessing
from assay.models.model import Model
from assay.models.validation.folds import groups_of
from assay.plots import generic
from assay.text import cell, count, listing, percent, shorten

MOST_BARS = 20
MOST_BOXES_ACROSS = 16
IMPURITIES = {
    "log_loss": "entropy",
    "friedman_mse": "variance",
    "squared_error": "variance",
    "absolute_error": "deviation",
    "poisson": "deviance",
}


def _check_model(model: Model) -> None:
    member = model.estimator
    if isinstance(member, BaseEnsemble):
        member = getattr(member, "estimator", member)
    if not isinstance(member, Tree | None):  # by default, an ensemble's members are trees
        raise Mistake(
            f"show_tree needs a tree, a forest or bagged trees, but the model is {model.name}. "
            "`explain` works for any model."
        )


def feature_importances(model: Any) -> Array:
    """Each column's share of the impurity that a tree, a forest or bagged trees remove."""
    if hasattr(model, "feature_importances_"):
        return model.feature_importances_
    total = np.zeros(model.n_features_in_)
    for tree, columns in zip(model.estimators_, model.estimators_features_, strict=True):
        np.add.at(total, columns, tree.feature_importances_)
    return total / (total.sum() or 1)


@step(needs=["model"], check_model=_check_model)
def show_tree(state: State, *, depth: Annotated[int, Field(ge=1, le=6)] = 3) -> Result:
    """Draw the decision tree, or a forest's first tree, with its rules and feature importances.

    Args:
        depth: How many levels below the root to draw. The rules hold all of them.
    """
    assert state.model is not None
    model = state.model.estimator
    inputs = state.model.inputs(state, state.labelled)
    X = state.model.prepared(inputs)
    X = X.tocsc() if issparse(X) else pd.DataFrame(X)
    names = preprocessing.feature_names(state.model.pipeline)
    if state.has_images:
        names = [f"input {position}" for position in range(X.shape[1])]
        inputs = pd.DataFrame()  # pixels have no units to go back to
    names = pd.Index(names, name="column")
    importances = pd.Series(feature_importances(model), names, name="importance")
    importances = importances.sort_values(ascending=False, kind="stable")
    top = importances[importances > 0].head(MOST_BARS)

    trees = getattr(model, "estimators_", [model])
    tree = trees[0]
    if hasattr(model, "estimators_features_"):  # a bagged tree may see only some columns
        X = _safe_indexing(X, model.estimators_features_[0], axis=1)
        names = names[model.estimators_features_[0]]
    classes = list(getattr(model, "classes_", []))
    nodes = nodes_of(tree)
    values = np.stack(nodes["value"])
    if classes:
        counts = values * nodes[["rows"]].to_numpy()
        if getattr(model, "class_weight", None) or isinstance(model, AdaBoostClassifier):
            # The tree holds sums of weights, so the rows are counted anew.
            as_fitted = X if issparse(X) or hasattr(tree, "feature_names_in_") else X.to_numpy()
            is_of_class = state.y_train[:, None] == classes
            counts = tree.decision_path(as_fitted).T @ is_of_class.astype(int)
        details = pd.DataFrame(counts.round().astype(int), columns=classes).add_prefix("rows of ")
        nodes["rows"] = details.sum(axis=1)
        nodes["by_class"] = details.to_numpy().tolist()
        nodes["then"] = np.take(classes, values.argmax(axis=1))
        nodes["share of that class"] = values.max(axis=1)
    else:
        details = pd.DataFrame(values, columns=["prediction"])
        nodes["rows"] = nodes["by_class"] = nodes["rows"].round().astype(int)
        nodes["then"] = details
    nodes = paths(tree, nodes, X, names, inputs).join(nodes)
    is_split = nodes["branches"].map(bool)

    criterion = getattr(tree, "criterion", "entropy")
    impurity = IMPURITIES.get(criterion, criterion)
    table = nodes[["at", "depth", "rows", "impurity"]].rename(columns={"impurity": impurity})
    rules = nodes[~is_split].filter(["at", "then", "rows", "share of that class"])
    rules = rules.replace({"at": {"the root": "always"}}).rename(columns={"at": "if"})
    tables = [
        Table("rules", "A rule for each leaf", rules),
        Table("nodes", f"Each node's training rows and {impurity}", table.join(details), 15),
        Table("importances", "Feature importances", importances.to_frame(), shown=0),
    ]
    metrics = {impurity: nodes["impurity"][0], "importances": importances.head(100).to_dict()}
    if model is tree:
        metrics |= {"leaves": len(rules), "depth": nodes["depth"].max()}
        answer = f"The tree has {count(rules, 'leaf', 'leaves')}."
    else:
        metrics["trees"] = len(trees)
        answer = f"The model has {count(trees, 'tree')}; the first is shown."
    # With groups, time or duplicates, a row that is out of the bag has a near copy inside it.
    if hasattr(model, "oob_score_") and groups_of(state).kind == "rows":
        metrics["out_of_bag"] = model.oob_score_
    if "gains" in nodes and is_split.any():
        gains = pd.DataFrame(list(nodes["gains"][is_split]), nodes["at"][is_split])
        gains.columns = names[gains.columns]
        metrics["gains"] = gains.iloc[0].to_dict()
        tables.append(Table("gains", "Information gain in bits, at each split", gains))
    plots = [_drawing(nodes, impurity, classes, depth)]
    if len(top):
        leaders = listing(f"{name} ({percent(share)})" for name, share in top.head(3).items())
        answer += f" Feature importance on the training set is highest for {leaders}."
        measure = "share of the impurity removed on the training set"
        plots.append(plot("importances", "Feature importances", generic.bars, dict(top), measure))
    return Result(state, metrics=metrics, answer=answer, tables=tables, plots=plots)


def _drawing(nodes: pd.DataFrame, impurity: str, classes: list[Any], depth: int) -> Plot:
    """As many levels, up to `depth`, as fit across the page."""
    for level in range(depth, -1, -1):
        top = nodes[nodes["depth"] <= level]
        if len(top) - top["parent"].nunique() < MOST_BOXES_ACROSS:
            break
    title = "The tree" if len(top) == len(nodes) else f"The tree, down to depth {level}"
    if classes:
        title += f"; rows = [{shorten(cell(classes), 60)}]"
    text = [
        f"{fill(node.test, 24, max_lines=4)}\n{impurity} = {node.impurity:z.3f}\n"
        f"rows = {shorten(node.by_class)}\npredicts {shorten(cell(node.then), 16)}".strip()
        for node in top.itertuples()
    ]
    return plot("tree", title, draw_tree, top.assign(text=text))
