"""Inside a model: the regions that it gives to each class, and partial dependence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.plots.theme import MARKERS, colour
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def regions(
    figure: Figure,
    maps: Mapping[str, Array],
    extent: tuple[float, float, float, float],
    points: Mapping[str, Array],
    names: Sequence[str],
) -> None:
    """Each map holds a class's position in `points` for each cell, from the lower left."""
    from matplotlib.colors import to_rgb

    across = len(maps) if len(maps) < 4 else 2 if len(maps) == 4 else 3
    down = -(-len(maps) // across)
    figure.set_size_inches((6.4, 4.8) if len(maps) == 1 else (3.1 * across + 0.3, 2.7 * down + 0.9))
    tints = 0.75 + 0.25 * np.array([to_rgb(colour(index)) for index in range(len(points))])
    size = 5 if len(maps) == 1 and sum(map(len, points.values())) < 500 else 3.2
    for place, (title, classes) in enumerate(maps.items()):
        axes = figure.add_subplot(down, across, place + 1, title=title)
        axes.imshow(tints[classes], extent=extent, origin="lower", aspect="auto")
        for index, rows in enumerate(points.values()):
            style: dict[str, Any] = {"color": colour(index), "ms": size, "mec": "white", "mew": 0.3}
            axes.plot(*rows.T, MARKERS[index % len(MARKERS)], **style)
        axes.locator_params(nbins=5)
        axes.set_xlabel(shorten(names[0], 40) if place >= len(maps) - across else "")
        axes.set_ylabel(shorten(names[1], 40) if place % across == 0 else "")
    labels = [shorten(label) for label in points]
    figure.legend(
        list(axes.lines), labels, loc="outside lower center", ncols=5, markerscale=7 / size
    )


def dependence(
    figure: Figure, panels: Mapping[str, tuple[Any, Mapping[str, Array]]], outcome: str
) -> None:
    """A panel for each column: its values, or their names, and each outcome's mean at them."""
    across = len(panels) if len(panels) < 4 else 2 if len(panels) == 4 else 3
    down = -(-len(panels) // across)
    figure.set_size_inches(max(6.4, 3.1 * across), 2.8 * down + 1)
    first = None
    for place, (name, (values, means)) in enumerate(panels.items()):
        axes = figure.add_subplot(down, across, place + 1, xlabel=shorten(name, 36), sharey=first)
        first, named = first or axes, isinstance(values, list)
        for index, heights in enumerate(means.values()):
            line = MARKERS[index % len(MARKERS)] + ("" if named else "-")
            axes.plot(
                range(len(values)) if named else values, heights, line, color=colour(index), ms=4.5
            )
        if named:
            axes.set_xticks(range(len(values)), [shorten(value, 14) for value in values])
            axes.set_xlim(-0.5, len(values) - 0.5)
        elif values.dtype.kind in "iuf":
            axes.locator_params(axis="x", nbins=4, integer=bool((values % 1 == 0).all()))
        if (named and sum(map(len, values)) > 24) or (not named and values.dtype.kind in "MO"):
            axes.tick_params("x", labelrotation=45, labelrotation_mode="xtick", labelsize=8)
        axes.grid(axis="y")
        axes.tick_params(labelleft=place % across == 0)
    figure.supylabel(shorten(outcome, 30 + 20 * down), size=9.5)
    if len(means) > 1:
        labels = [shorten(label) for label in means]
        figure.legend(list(axes.lines), labels, loc="outside lower center", ncols=5)
