"""Rows as points or as pictures, for clusters, outliers and projections."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.plots.theme import GREY, MARKERS, colour, one_axes
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

IMAGES_ACROSS = 6


def dots(
    axes: Axes, points: Array, codes: Array, groups: Sequence[str], names: Sequence[str] = ()
) -> None:
    """Draw each point in the colour of `groups[code]`, and write its name beside it.

    Code -1, which is the last group, is drawn as grey crosses.
    """
    size = 5 if len(points) < 1000 else 2.5
    for code in np.unique(codes):
        marker, ink = (MARKERS[code % len(MARKERS)], colour(code)) if code >= 0 else ("x", GREY)
        label = shorten(groups[code], 18)
        axes.plot(*points[codes == code].T, marker, color=ink, ms=size, alpha=0.7, label=label)
    for name, point in zip(names, points, strict=False):
        axes.annotate(shorten(name, 12), point, (4, 4), textcoords="offset points", size=8)


def scatter(
    figure: Figure,
    points: Array,
    axis_names: Sequence[str],
    colours: Array,
    groups: Sequence[str],
    legend: str = "",
) -> None:
    """A scatter plot. `colours` holds positions in `groups`, or measurements if there are none."""
    axes = one_axes(figure, 4.8, xlabel=axis_names[0], ylabel=axis_names[1])
    if not groups:
        figure.colorbar(axes.scatter(points[:, 0], points[:, 1], s=12, c=colours), label=legend)
        return
    dots(axes, points, colours, groups)
    columns = math.ceil(len(axes.lines) / 20)
    title = shorten(legend, 20)
    figure.legend(
        handles=list(axes.lines),
        loc="outside right center",
        title=title,
        ncols=columns,
        markerscale=1.5,
    )


def gallery(figure: Figure, images: Mapping[Any, Array]) -> None:
    """Images under their captions. Each is (height, width, channels), with values from 0 to 1."""
    rows = math.ceil(len(images) / IMAGES_ACROSS)
    figure.set_size_inches(7.2, 0.7 + 1.4 * rows)
    for place, (caption, image) in enumerate(images.items(), 1):
        axes = figure.add_subplot(rows, min(len(images), IMAGES_ACROSS), place, title=caption)
        pixels = image[..., 0] if image.shape[2] < 3 else image[..., :3]
        axes.imshow(pixels.clip(0, 1), "gray", vmin=0, vmax=1)
        axes.set_axis_off()
