"""A tree, drawn from the root down."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_tree(figure: Figure, nodes: pd.DataFrame) -> None:
    """A box with the `text` of each node, in the colour of its most frequent class.

    The nodes come in depth-first order. Unlike in `plot_tree`, they may have many branches.
    """
    from matplotlib.cm import Set3

    is_leaf = ~nodes.index.isin(nodes["parent"])
    across = is_leaf.sum()
    deepest = nodes["depth"].max()
    figure.set_size_inches(max(6.4, 1.6 * across), 2 + 1.3 * deepest)
    axes = figure.add_subplot(xlim=(0.5, across + 0.5), ylim=(deepest + 0.5, -0.5))
    x = pd.Series(is_leaf.cumsum(), nodes.index, float)
    for parent in reversed(nodes.index[~is_leaf]):
        x[parent] = x[nodes["parent"] == parent].mean()
    boxes = nodes[["parent", "depth", "value", "text"]]
    for node, parent, depth, value, text in boxes.itertuples():
        if depth:
            axes.plot(x[[parent, node]], [depth - 1, depth], color="grey")
        box = {"facecolor": Set3(np.argmax(value) % Set3.N), "edgecolor": "grey"}
        axes.text(x[node], depth, text, ha="center", va="center", size=8, bbox=box)
    axes.set_axis_off()
