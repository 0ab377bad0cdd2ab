"""Inside a model: the regions that it gives to each class, and a tree from the root down."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from assay.arrays import Array
from assay.plots.theme import GREY, INK, MARKERS, colour
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CLASSES_COUNTED = 5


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


class Box(NamedTuple):
    text: str
    shade: int | None  # the number of the class that it answers
    strength: float  # from 0 to 1
    branches: Sequence[tuple[str, Box]]


def tree(figure: Figure, root: Box, classes: Mapping[int, str]) -> None:
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Patch

    axes = figure.add_subplot()
    axes.set_axis_off()
    depths: list[int] = []  # of the leaves so far, which stand one unit apart

    def place(box: Box, depth: int) -> float:
        below = [place(child, depth + 1) for _, child in box.branches]
        x = (below[0] + below[-1]) / 2 if below else len(depths)
        depths.extend([] if below else [depth])
        for (test, _), child in zip(box.branches, below, strict=True):
            axes.plot([x, x, child, child], [depth, *[depth + 0.36] * 2, depth + 1], c=GREY, lw=1)
            gap = {"fc": "white", "ec": "none", "pad": 1}
            axes.text(child, depth + 0.52, test, ha="center", va="center", size=8, bbox=gap)
        tint = [1 - (1 - part) * 0.55 * box.strength for part in to_rgb(colour(box.shade or 0))]
        frame = {"boxstyle": "round,pad=0.35", "fc": tint, "ec": GREY if below else INK, "lw": 0.8}
        axes.text(x, depth, box.text, ha="center", va="center", size=8, bbox=frame)
        return x

    place(root, 0)
    axes.set(xlim=(-0.6, len(depths) - 0.4), ylim=(max(depths) + 0.4, -0.4))
    figure.set_size_inches(max(6.4, 1.15 * len(depths)), 1.9 + 1.35 * max(depths))
    if 0 < len(classes) <= 10:
        counted = "the class that a leaf answers"
        if len(classes) <= MOST_CLASSES_COUNTED:
            counted += "; [counts] are in this order"
        keys = [Patch(fc=colour(i), alpha=0.55, label=shorten(n)) for i, n in classes.items()]
        figure.legend(handles=keys, loc="outside lower center", ncols=5, title=counted)
