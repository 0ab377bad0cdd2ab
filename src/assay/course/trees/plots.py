"""A tree, drawn from the root down."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _axes(figure: Figure, across: int, depth: int) -> Axes:
    figure.set_size_inches(max(6.4, 1.6 * across), 2 + 1.3 * depth)
    return figure.add_subplot()


def cart_tree(
    figure: Figure, tree: Any, across: int, depth: int, names: pd.Index, classes: list[Any]
) -> None:
    from sklearn.tree import plot_tree

    thresholds = abs(tree.tree_.threshold)
    smallest = thresholds.min(initial=1, where=thresholds > 1e-9)
    boxes = plot_tree(
        tree,
        max_depth=int(depth),
        feature_names=list(map(shorten, names)),
        class_names=list(map(shorten, classes)) or None,
        filled=True,
        precision=3 - int(np.log10(smallest)),  # a small threshold must not be rounded to 0
        ax=_axes(figure, across, depth),
    )
    for patch in filter(None, (box.get_bbox_patch() for box in boxes)):
        patch.set_facecolor(0.5 + np.array(patch.get_facecolor()) / 2)  # text needs a pale ground


def id3_tree(figure: Figure, nodes: pd.DataFrame) -> None:
    """`plot_tree` cannot draw more than two branches. The nodes come in depth-first order."""
    is_leaf = ~nodes.index.isin(nodes["parent"])
    axes = _axes(figure, is_leaf.sum(), nodes["depth"].max())
    x = pd.Series(is_leaf.cumsum(), nodes.index, float)
    for parent in reversed(nodes.index[~is_leaf]):
        x[parent] = x[nodes["parent"] == parent].mean()
    for position, parent, depth, text in nodes[["parent", "depth", "text"]].itertuples():
        if depth:
            axes.plot(x[[parent, position]], [1 - depth, -depth], color="grey")
        box = {"facecolor": "white", "edgecolor": "grey"}
        axes.text(x[position], -depth, text, ha="center", va="center", size=8, bbox=box)
    axes.set_axis_off()
