"""Inside a model: its decision regions, and partial dependence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from assay.arrays import Array
from assay.plots.generic import grid
from assay.plots.theme import COLOURS, MARKERS
from assay.text import shorten

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def regions(
    figure: Figure,
    maps: Mapping[str, Array],
    extent: Any,
    points: Mapping[str, Array],
    labels: Sequence[str],
) -> None:
    """Each map holds a class's position in `points` for each cell, from the lower left.

    `extent` is their left, right, bottom and top.
    """
    from matplotlib.colors import to_rgba_array

    tints = to_rgba_array(COLOURS, alpha=0.25)
    panels = grid(figure, len(maps), (3.1, 4.1 if len(maps) == 1 else 2.7))
    for axes, (name, classes) in zip(panels, maps.items(), strict=True):
        axes.imshow(tints[classes], extent=extent, origin="lower", aspect="auto")
        for rows, marker in zip(points.values(), MARKERS * 2, strict=False):
            axes.plot(*rows.T, marker, ms=4, mec="white", mew=0.3)
        axes.set(title=name, xlabel=labels[0], ylabel=labels[1])
    figure.legend(axes.lines, map(shorten, points), loc="outside lower center", ncols=5)


def dependence(figure: Figure, curves: Sequence[pd.DataFrame], outcome: str) -> None:
    """A panel for each table: its columns, which are mean predictions, against its index."""
    for axes, means in zip(grid(figure, len(curves), (3.1, 2.8), sharey=True), curves, strict=True):
        if means.index.dtype.kind in "iufM":
            axes.plot(means, "o-")
        else:
            axes.plot(means.to_numpy(), "o")
            axes.set_xticks(range(len(means)), [shorten(value, 14) for value in means.index])
        if means.index.dtype.kind not in "iuf":
            axes.tick_params("x", labelrotation=45, labelrotation_mode="xtick", labelsize=8)
        axes.set_xlabel(means.index.name)
    figure.supylabel(shorten(outcome, 50), size=9.5)
    if means.shape[1] > 1:
        figure.legend(axes.lines, map(shorten, means), loc="outside lower center", ncols=5)
