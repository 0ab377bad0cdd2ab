"""Columns two at a time: heat maps, trends and the pair plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from assay.plots import sheet
from assay.plots.canvas import COLOURS, DIVERGING, INK, RED, SEQUENTIAL, colour
from assay.plots.sheet import Array, Panel, Span
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ANNOTATED = 15  # beyond this many columns, only the strong values are written
STRONG = 0.5


class Scale(NamedTuple):
    name: str
    span: Span


class Points(NamedTuple):
    x: Array
    y: Array
    groups: Array


# Rows as points, or as counts by group, bin of y and bin of x.
Cloud = Points | Array


class Trend(NamedTuple):
    x: Scale
    y: Scale
    cloud: Cloud
    line: Array  # rows: x, the fitted y, and the half-width of its band
    r: float


def heat_map(figure: Figure, values: Array, names: Sequence[str], meaning: str, low: int) -> None:
    """The lower half of a symmetric matrix, on a scale from `low` to 1."""
    from matplotlib import colormaps

    shades = colormaps[DIVERGING if low < 0 else SEQUENTIAL].with_extremes(bad="#eeeeee")
    names = [shorten(name, 24) for name in names]
    size = len(names) - 1
    side = float(np.clip(0.6 * size, 3, max(5.5, 0.36 * size)))
    margin = 0.3 + max(map(len, names)) / sheet.LETTERS_PER_INCH
    left = max(margin, (5.4 - side) / 2)
    sheet.resize(figure, left + side + 1.1, 0.75 * margin + side + 0.1)
    panel = Panel(figure, (left, 0.75 * margin, side, side), (-0.5, size - 0.5), (size + 0.5, 0.5))
    colours = shades((values - low) / (1 - low))
    colours[np.triu_indices(len(names))] = 1
    panel.image(colours[:0:-1, :-1])
    for row, column in np.transpose(np.tril_indices(len(names), -1)).tolist():
        value = values[row, column]
        if abs(value) >= (STRONG if len(names) > MOST_ANNOTATED else 0):
            ink = "white" if abs(value) > 0.6 else INK
            words = f"{round(value, 2) + 0:.2f}".replace("-", "−")
            panel.text(column, row, words, ha="center", color=ink, size=9 if size < 10 else 7)
    panel.y_axis(ticks={row: names[row] for row in range(1, len(names))})
    for column, name in enumerate(names[:-1]):
        slanted = {"rotation": 40, "rotation_mode": "anchor", "ha": "right"}
        panel.beside((column + 0.5) * side / size, -0.1, name, **slanted)
    key = Panel(figure, (left + side + 0.75, 0.75 * margin + side - 2.3, 0.14, 2.2), y=(low, 1))
    key.image(shades(np.linspace(0, 1, 64))[:, None])
    key.y_axis(meaning)


def trends(figure: Figure, fitted: Sequence[Trend]) -> None:
    across = 3 if len(fitted) < 10 else 4
    boxes = sheet.grid(figure, len(fitted), across, (3.0, 2.5), (0.8, 0.6, 0.15, 0.22))
    for box, trend in zip(boxes, fitted, strict=True):
        panel = Panel(figure, box, trend.x.span, trend.y.span)
        _cloud(panel, trend.cloud, 3.5)
        x, y, band = trend.line
        outline = np.r_[x, x[::-1]], np.r_[y - band, (y + band)[::-1]]
        panel.area(*outline, color=RED, alpha=0.25, zorder=3)
        panel.line(x, y, color=RED, lw=1.5, zorder=4)
        panel.frame()
        panel.x_axis(trend.x.name)
        panel.y_axis(trend.y.name)
        panel.beside(box[2], box[3] + 0.08, f"r = {trend.r:.2f}".replace("-", "−"), ha="right")


def pairs(
    figure: Figure,
    scales: Sequence[Scale],
    histograms: Sequence[tuple[Array, Array]],
    clouds: Mapping[tuple[int, int], Cloud],
    grouping: tuple[str, list[str]] | None,
) -> None:
    """`clouds` are by row and column below the diagonal; `histograms` count by group and bin."""
    size = len(scales)
    cell = max(1.25, 5.4 / size)
    sheet.resize(figure, 1.05 + size * cell, 0.65 + size * cell)
    for row, column in np.transpose(np.tril_indices(size)).tolist():
        box = (1 + column * cell, 0.65 + (size - 1 - row) * cell, cell - 0.14, cell - 0.14)
        if row == column:
            edges, counts = histograms[row]
            panel = Panel(figure, box, scales[row].span, (0, max(counts.max(), 1) * 1.05))
            for group, heights in enumerate(counts):
                panel.histogram(edges, heights, color=colour(group), alpha=0.6 if grouping else 1)
        else:
            panel = Panel(figure, box, scales[column].span, scales[row].span)
            _cloud(panel, clouds[row, column], 2.2 if size > 4 else 3.5)
        panel.frame()
        if column == 0:
            panel.y_axis(scales[row].name if row else "rows")
        if row == size - 1:
            panel.x_axis(scales[column].name)
    if grouping:
        sheet.legend(figure, *grouping, loc="upper right", bbox_to_anchor=(0.97, 0.88))


def _cloud(panel: Panel, cloud: Cloud, size: float) -> None:
    from matplotlib.colors import to_rgba_array

    if isinstance(cloud, Points):
        for group in np.unique(cloud.groups):
            within = cloud.groups == group
            panel.dots(cloud.x[within], cloud.y[within], size, color=colour(group), alpha=0.55)
        return
    total = cloud.sum(axis=0)
    mixed = np.tensordot(cloud, to_rgba_array(COLOURS[: len(cloud)]), (0, 0))
    mixed /= np.maximum(total, 1)[..., None]
    mixed[..., 3] *= 0.1 + 0.9 * (total / max(total.max(), 1)) ** 0.4
    panel.image(np.clip(mixed, 0, 1))
