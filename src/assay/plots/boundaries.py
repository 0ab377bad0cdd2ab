"""The regions that classifiers give to each class, under the rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from assay.plots.canvas import MARKERS, colour
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Array = NDArray[Any]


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
