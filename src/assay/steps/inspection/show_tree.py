"""A fitted tree as a drawing and as rules, and what a tree or a forest relies on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.sparse import issparse
from sklearn.ensemble import AdaBoostClassifier, BaseEnsemble

from assay.arrays import Array
from assay.engine import recipe
from assay.engine.model import Model
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.estimators.id3 import ID3Classifier, Node, is_tree, nodes_of
from assay.plots import generic
from assay.plots import inspection as draw
from assay.text import cell, count, listing, number, percent, shorten
from assay.validation.folds import units_of

MOST_BOXES_ACROSS, MOST_BARS = 16, 20
_IMPURITIES = {"log_loss": "entropy", "friedman_mse": "variance", "squared_error": "variance"}
_IMPURITIES |= {"absolute_error": "deviation", "poisson": "deviance"}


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
    prepared, names = state.model.prepared(inputs), recipe.feature_names(state.model.pipeline)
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
    reader = _Reader.of(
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
        subject = f"The model has {count(len(members), 'tree')}"
        metrics |= {"trees": len(members)}
        is_fair = units_of(state).kind == "rows"  # a bag would hold a left-out row's like
        metrics |= (
            {"out_of_bag": model.oob_score_} if hasattr(model, "oob_score_") and is_fair else {}
        )
    leaders = listing(f"{name} ({percent(share)})" for name, share in top.head(3).items())
    answer, findings = f"{subject}, and relies most on {leaders}." if leaders else f"{subject}.", []
    metrics[reader.impurity] = nodes[0]["impurity"]
    tables = [
        Table(
            "rules",
            f"A rule for each leaf of the {'tree' if model is first else 'first tree'}",
            rules,
        ),
        Table(
            "nodes",
            f"Each node's rows and {reader.impurity.replace('gini', 'Gini impurity')}",
            reader.table(),
            15,
        ),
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
    rows = (
        prepared
        if issparse(prepared) or hasattr(tree, "feature_names_in_")
        else prepared.to_numpy()
    )
    return tree.decision_path(rows).T @ is_of_class.astype(float)


def _importances(model: Any, members: list[tuple[Any, Any]]) -> pd.Series:
    if hasattr(model, "feature_importances_"):
        return pd.Series(model.feature_importances_)
    total = np.zeros(model.n_features_in_)
    for tree, columns in members:
        np.add.at(total, columns, tree.feature_importances_)
    return pd.Series(total / (total.sum() or 1))


@dataclass(frozen=True)
class _Reader:
    """Puts a tree into the data's own words and units."""

    nodes: list[Node]
    names: list[str]
    classes: list[Any]
    counts: Array  # of each class at each node
    impurity: str  # its name
    scales: dict[int, Any]  # by column: its values as the tree saw them, and as they were read
    takes_gaps: set[int]  # the nodes to which rows with a gap are sent

    @classmethod
    def of(
        cls,
        tree: Any,
        nodes: list[Node],
        prepared: Any,
        inputs: Any,
        *,
        names: list[str],
        classes: list[Any],
        counts: Array,
    ) -> "_Reader":
        scales, has_gaps = {}, {}
        for index in {node["column"] for node in nodes if node["branches"]}:
            seen = (
                prepared[:, [index]].toarray()[:, 0]
                if issparse(prepared)
                else prepared.iloc[:, index]
            )
            name, has_gaps[index] = names[index], pd.isna(seen).any()
            if name in getattr(inputs, "columns", ()) and inputs[name].dtype.kind in "iuf":
                pairs = np.array([seen, inputs[name]], float)[:, inputs[name].notna()]
                pairs = pairs[:, np.unique(pairs[1], return_index=True)[1]]
                if pairs.size and (np.diff(pairs[0]) > 0).all():
                    scales[index] = pairs
        takes_gaps = {
            node["branches"][0 if tree.tree_.missing_go_to_left[index] else 1][1]
            for index, node in enumerate(nodes)
            if node["branches"] and has_gaps[node["column"]] and hasattr(tree, "tree_")
        }
        criterion = getattr(tree, "criterion", "entropy")
        impurity = _IMPURITIES.get(criterion, criterion)
        return cls(nodes, names, classes, counts.astype(int), impurity, scales, takes_gaps)

    def tests(self, node: Node) -> Iterator[tuple[str, str, int]]:
        """For each branch: its sign, the test in words, and the child."""
        for (sign, value), child in node["branches"]:
            if sign != "=" and np.isinf(value):
                yield "gap", "is missing" if sign == ">" else "is known", child
                continue
            if sign != "=" and node["column"] in self.scales:
                value = np.interp(value, *self.scales[node["column"]])
            words = f"{sign} {cell(value, 6)}"
            yield sign, f"{words} or missing" if child in self.takes_gaps else words, child

    def paths(self) -> Iterator[tuple[Node, str, int]]:
        """Each node, the conditions that lead to it, and how many tests that takes."""
        waiting: list[tuple[int, dict[Any, str], int]] = [(0, {}, 0)]
        while waiting:
            index, conditions, depth = waiting.pop()
            node = self.nodes[index]
            yield node, " and ".join(conditions.values()) or "always", depth
            for sign, words, child in reversed(list(self.tests(node))):
                # A later test of the same kind on one column is the stricter, and replaces it.
                latest = {(node["column"], sign): f"{self.names[node['column']]} {words}"}
                waiting.append((child, conditions | latest, depth + 1))

    def answer(self, node: Node) -> Any:
        return self.classes[np.argmax(node["value"])] if self.classes else node["value"][0]

    def rules(self) -> Iterator[dict[str, Any]]:
        for node, conditions, depth in self.paths():
            if not node["branches"]:
                rule = {"if": conditions, "then": self.answer(node), "rows": round(node["rows"])}
                share = {"share of that class": max(node["value"])} if self.classes else {}
                yield rule | share | {"tests": depth}

    def table(self) -> pd.DataFrame:
        """Every node, each before those under it."""
        position = {id(node): index for index, node in enumerate(self.nodes)}
        order, places, depths = zip(
            *((position[id(n)], at, d) for n, at, d in self.paths()), strict=True
        )
        nodes = pd.DataFrame([self.nodes[index] for index in order])
        table = pd.DataFrame({"at": ["the root", *places[1:]], "depth": depths})
        table = table.assign(
            rows=nodes["rows"].round().astype(int), **{self.impurity: nodes["impurity"]}
        )
        if not self.classes:
            return table.assign(prediction=nodes["value"].str[0])
        counts = pd.DataFrame(self.counts[list(order)], columns=self.classes)
        return table.join(counts.add_prefix("rows of "))

    def gains(self) -> pd.DataFrame:
        splits = [(where, node["gains"]) for node, where, _ in self.paths() if node["branches"]]
        places = pd.Index(["the root", *(where for where, _ in splits[1:])], name="at")
        table = pd.DataFrame([gains for _, gains in splits], places)
        return table.rename(columns=self.names.__getitem__)

    def drawing(self, depth: int) -> tuple[draw.Box, bool]:
        """The top of the tree, as far as it fits across a page, and whether more lies below."""
        opened, level, across = set(), [0], 1
        for _ in range(depth):
            for index in level:
                more = len(self.nodes[index]["branches"]) - 1
                if more > 0 and across + more <= MOST_BOXES_ACROSS:
                    opened.add(index)
                    across += more
            level = [c for i in level if i in opened for _, c in self.nodes[i]["branches"]]
        is_cut = len(opened) < sum(bool(node["branches"]) for node in self.nodes)
        return self._box(0, opened), is_cut

    def _box(self, index: int, opened: set[int]) -> draw.Box:
        node, rows = self.nodes[index], count(round(self.nodes[index]["rows"]), "row")
        if 0 < len(self.classes) <= draw.MOST_CLASSES_COUNTED:
            rows += f"\n{self.counts[index].tolist()}"
        rows += f"\n{self.impurity.replace('gini', 'Gini')} {number(node['impurity'], 3)}"
        if index in opened:
            tests = [(shorten(words, 20), child) for _, words, child in self.tests(node)]
            branches = [(words, self._box(child, opened)) for words, child in tests]
            return draw.Box(f"{shorten(self.names[node['column']], 22)}\n{rows}", None, 0, branches)
        text = (
            f"{shorten(cell(self.answer(node), 4), 14)}{' …' if node['branches'] else ''}\n{rows}"
        )
        if not self.classes:
            return draw.Box(text, None, 0.3, [])
        return draw.Box(text, int(np.argmax(node["value"])), max(node["value"]), [])
