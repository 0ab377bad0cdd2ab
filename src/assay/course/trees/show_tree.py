"""A fitted tree as a drawing and as rules, and what a tree or a forest relies on."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.sparse import issparse
from sklearn.ensemble import AdaBoostClassifier, BaseEnsemble

from assay.arrays import Array
from assay.course.trees import plots as draw
from assay.course.trees.id3 import ID3Classifier, is_tree, nodes_of
from assay.course.trees.tree_reader import TreeReader
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import preprocessing
from assay.models.model import Model
from assay.models.validation.folds import groups_of
from assay.plots import generic
from assay.text import count, listing, number, percent

MOST_BARS = 20


def _check_model(model: Model) -> None:
    member = estimator = model.estimator
    if isinstance(estimator, BaseEnsemble) and hasattr(estimator, "estimator"):
        member = estimator.estimator
    if member is not None and not is_tree(member):  # by default, an ensemble's are trees
        raise Mistake(
            f"show_tree needs a tree, a forest or bagged trees, but the model is "
            f"{type(estimator).__name__}. `explain` works for any model."
        )


@step(needs=["model"], check_model=_check_model)
def show_tree(state: State, *, depth: Annotated[int, Field(ge=1, le=6)] = 3) -> Result:
    """Draw the current tree, and list its rules and importances; of a forest, draw its first tree.

    Args:
        depth: How many levels of tests to draw. The rules hold all of them.
    """
    assert state.model is not None
    model = state.model.estimator
    members = _members(model)
    inputs = state.model.inputs(state, state.labelled)
    prepared, names = (
        state.model.prepared(inputs),
        preprocessing.feature_names(state.model.pipeline),
    )
    prepared = prepared.tocsc() if issparse(prepared) else pd.DataFrame(prepared)
    if state.data.images is not None:
        names = [f"input {index}" for index in range(prepared.shape[1])]
    importances = _importances(model, members).set_axis(names).rename_axis("column")
    importances = importances.sort_values(ascending=False, kind="stable")
    first, columns = members[0]
    prepared = prepared[:, columns] if issparse(prepared) else prepared.iloc[:, columns]
    nodes = nodes_of(first)
    classes = list(getattr(model, "classes_", []))
    counts = np.array([np.multiply(node["value"], node["rows"]) for node in nodes]).round()
    if getattr(model, "class_weight", None) or isinstance(model, AdaBoostClassifier):
        counts = _counted(first, prepared, state.y_train[:, None] == classes)  # not weights
    for node, rows in zip(nodes, counts.sum(axis=1), strict=True) if classes else ():
        node["rows"] = rows
    reader = TreeReader.of(
        first,
        nodes,
        prepared,
        inputs,
        names=[names[at] for at in columns],
        classes=classes,
        counts=counts,
    )
    rules, top = pd.DataFrame(reader.rules()), importances[importances > 0].head(MOST_BARS)
    metrics = {"leaves": len(rules), "depth": rules.pop("tests").max()} if model is first else {}
    if model is first:
        subject = f"The tree has {count(len(rules), 'leaf', 'leaves')}"
    else:
        subject, metrics["trees"] = f"The model has {count(len(members), 'tree')}", len(members)
    # With groups, time or copies, a bag would hold a left-out row's like.
    if hasattr(model, "oob_score_") and groups_of(state).kind == "rows":
        metrics["out_of_bag"] = model.oob_score_
    leaders = listing(f"{name} ({percent(share)})" for name, share in top.head(3).items())
    answer, findings = f"{subject}, and relies most on {leaders}." if leaders else f"{subject}.", []
    metrics[reader.impurity] = nodes[0]["impurity"]
    which = "tree" if model is first else "first tree"
    impurity = reader.impurity.replace("gini", "Gini impurity")
    tables = [
        Table("rules", f"A rule for each leaf of the {which}", rules),
        Table("nodes", f"Each node's rows and {impurity}", reader.table(), 15),
        Table("importances", "Importances", importances.to_frame("importance"), shown=0),
    ]
    if isinstance(model, ID3Classifier) and model.nodes_[0]["branches"]:
        gains = reader.gains()
        metrics |= {"gains": gains.iloc[0].to_dict()}
        tables.append(Table("gains", "Information gain in bits, at each split", gains))
        findings.append(
            f"Of {number(metrics['entropy'], 3)} bits of entropy, the first split, on "
            f"{gains.iloc[0].idxmax()}, gains {number(gains.iloc[0].max(), 3)}."
        )
    root, is_cut = reader.drawing(depth)
    title = "The tree" if model is first else f"The first of {len(members)} trees"
    if is_cut:
        title += " (… marks where it goes on)"
    plots = [plot("tree", title, draw.tree, root, dict(enumerate(map(str, classes))))]
    if leaders:
        measure = "share of the impurity removed, on training rows"
        plots.append(plot("importances", "Importances", generic.bars, top.to_dict(), measure))
    metrics["importances"] = importances.head(100).to_dict()
    return Result(
        state, metrics=metrics, answer=answer, findings=findings, tables=tables, plots=plots
    )


def _members(model: Any) -> list[tuple[Any, Any]]:
    """The trees that answer for the target, each with the positions of the columns it is given."""
    is_ensemble = hasattr(model, "estimators_") and hasattr(model, "estimator_")
    trees = list(model.estimators_) if is_ensemble else [model]
    every = [np.arange(model.n_features_in_)] * len(trees)
    return list(zip(trees, getattr(model, "estimators_features_", every), strict=True))


def _counted(tree: Any, prepared: Any, is_of_class: Array) -> Array:
    """For each node, how many rows of each class reach it."""
    as_it_is = issparse(prepared) or hasattr(tree, "feature_names_in_")
    rows = prepared if as_it_is else prepared.to_numpy()
    return tree.decision_path(rows).T @ is_of_class.astype(float)


def _importances(model: Any, members: list[tuple[Any, Any]]) -> pd.Series:
    if hasattr(model, "feature_importances_"):
        return pd.Series(model.feature_importances_)
    total = np.zeros(model.n_features_in_)
    for tree, columns in members:
        np.add.at(total, columns, tree.feature_importances_)
    return pd.Series(total / (total.sum() or 1))
