"""A fitted tree in the data's own words and units: as rules, as a table and as boxes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from assay.arrays import Array
from assay.course.trees import plots as draw
from assay.course.trees.id3 import Node
from assay.text import cell, count, number, shorten

MOST_BOXES_ACROSS = 16
_IMPURITIES = {"log_loss": "entropy", "friedman_mse": "variance", "squared_error": "variance"}
_IMPURITIES |= {"absolute_error": "deviation", "poisson": "deviance"}


@dataclass(frozen=True)
class TreeReader:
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
    ) -> "TreeReader":
        scales, has_gaps, is_sparse = {}, {}, issparse(prepared)
        for index in {node["column"] for node in nodes if node["branches"]}:
            seen = prepared[:, [index]].toarray()[:, 0] if is_sparse else prepared.iloc[:, index]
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
