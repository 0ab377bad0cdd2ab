"""Columns one and two at a time: distributions, gaps, heat maps, trends and the pair plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from assay.arrays import Array
from assay.plots import _panels
from assay.plots._panels import Box, Panel, Span
from assay.plots.theme import BLUE, COLOURS, DIVERGING, GREY, INK, RED, SEQUENTIAL, colour
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PALE_GREEN = "#b3e2d5"
OVERHANG = 0.45  # inches that a title reaches over the y axis
MOST_ANNOTATED = 15  # beyond this many columns, only the strong values are written
STRONG = 0.5


class Histogram(NamedTuple):
    name: str
    edges: Array
    counts: Array
    left_out: int = 0  # values too far out to draw
    ticks: dict[float, str] | None = None


class Commonest(NamedTuple):
    name: str
    shares: list[tuple[str, float]]


class Boxes(NamedTuple):
    name: str
    span: Span
    five_numbers: Array  # a row per group: whisker, quartile, median, quartile, whisker
    strength: str


def distributions(figure: Figure, columns: Sequence[Histogram | Commonest]) -> None:
    across = 3 if len(columns) < 10 else 4
    boxes = _panels.grid(figure, len(columns), across, (2.6, 1.65), (0.62, 0.32, 0.15, 0.3))
    for box, column in zip(boxes, columns, strict=True):
        if isinstance(column, Histogram):
            _histogram(figure, box, column)
        else:
            _commonest(figure, box, column)


def _histogram(figure: Figure, box: Box, column: Histogram) -> None:
    tallest = max(int(column.counts.max()), 1)
    panel = Panel(figure, box, (column.edges[0], column.edges[-1]), (0, tallest * 1.15))
    panel.histogram(column.edges, column.counts)
    panel.frame()
    panel.x_axis(ticks=column.ticks)
    ticks = _panels.round_ticks(panel.y, 3)
    panel.y_axis("rows", dict([tick for tick in ticks.items() if tick[0] % 1 == 0][-1:]))
    panel.title(column.name, OVERHANG)
    if column.left_out:
        aside = f"{column.left_out:,} far out, not drawn"
        panel.beside(box[2], box[3] - 0.04, aside, ha="right", color=GREY, size=7.5)


def _commonest(figure: Figure, box: Box, column: Commonest) -> None:
    box = (box[0] - OVERHANG, box[1] - 0.15, box[2] + OVERHANG, box[3] + 0.15)
    shares = [share for _, share in column.shares]
    panel = Panel(figure, box, (0, max(shares) * 1.25), (max(len(shares), 4) - 0.5, -0.5))
    panel.bars(shares, color=PALE_GREEN)
    for place, (value, share) in enumerate(column.shares):
        panel.text(panel.x[1] / 50, place, shorten(value, int(box[2] * 12)))
        panel.text(panel.x[1], place, f"{share:.0%}" if share >= 0.01 else "<1%", ha="right")
    panel.title(column.name)


def ranked(figure: Figure, values: Mapping[str, float], name: str, form: str) -> None:
    """A bar for each column, with its value written in `form`."""
    height = 0.22 * len(values) + 0.1
    _panels.resize(figure, 6.4, height + 0.55)
    longest = max(values.values()) or 1
    panel = Panel(figure, (2.1, 0.5, 4.1, height), (0, longest * 1.15), (len(values) - 0.4, -0.6))
    panel.bars(list(values.values()))
    for place, value in enumerate(values.values()):
        panel.text(value + longest / 80, place, form.format(value))
    panel.frame()
    panel.y_axis(ticks={place: shorten(column) for place, column in enumerate(values)})
    panel.x_axis(name)


def by_group(figure: Figure, columns: Sequence[Boxes], groups: Sequence[str]) -> None:
    names = {float(place): shorten(group, 16) for place, group in enumerate(groups)}
    left = 0.25 + max(map(len, names.values())) / _panels.LETTERS_PER_INCH
    cell = (2.6 + left, 1.15 + 0.22 * len(groups))
    boxes = _panels.grid(figure, len(columns), 3, cell, (left, 0.6, 0.2, 0.25))
    for box, column in zip(boxes, columns, strict=True):
        panel = Panel(figure, box, column.span, (len(groups) - 0.4, -0.6))
        for place, (low, lower, median, upper, high) in enumerate(column.five_numbers):
            if np.isnan(median):
                continue
            top, bottom = place - 0.3, place + 0.3
            panel.line([low, high], [place, place], color=GREY, lw=1.2, zorder=0)
            corners = [lower, upper, upper, lower], [top, top, bottom, bottom]
            panel.area(*corners, color=colour(place) if len(groups) < 7 else BLUE, lw=1)
            panel.line([median, median], [top, bottom], color=INK, solid_capstyle="butt")
        panel.frame()
        panel.x_axis(column.name)
        panel.y_axis(ticks=names)
        panel.beside(box[2], box[3] + 0.08, column.strength, ha="right")


def means(figure: Figure, columns: Mapping[str, Sequence[tuple[str, float]]], meaning: str) -> None:
    """For each column, a dot for each of its values; all panels share one scale."""
    every = [mean for column in columns.values() for _, mean in column]
    low, high = min(every, default=0), max(every, default=1)
    margin = (high - low) / 15 or 0.5
    most = max(map(len, columns.values()))
    boxes = _panels.grid(figure, len(columns), 3, (3.3, 1.1 + 0.16 * most), (1.4, 0.65, 0.15, 0.3))
    for box, (name, column) in zip(boxes, columns.items(), strict=True):
        panel = Panel(figure, box, (low - margin, high + margin), (len(column) - 0.4, -0.6))
        for place, (_, mean) in enumerate(column):
            panel.line([panel.x[0], mean], [place, place], color="#d5d8dd", lw=1)
        panel.dots([mean for _, mean in column], range(len(column)), 6)
        panel.frame()
        panel.x_axis(meaning)
        panel.y_axis(ticks={place: shorten(value, 19) for place, (value, _) in enumerate(column)})
        panel.title(name)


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
    margin = 0.3 + max(map(len, names)) / _panels.LETTERS_PER_INCH
    left = max(margin, (5.4 - side) / 2)
    _panels.resize(figure, left + side + 1.1, 0.75 * margin + side + 0.1)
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
    boxes = _panels.grid(figure, len(fitted), across, (3.0, 2.5), (0.8, 0.6, 0.15, 0.22))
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
    from matplotlib.patches import Patch

    size = len(scales)
    cell = max(1.25, 5.4 / size)
    _panels.resize(figure, 1.05 + size * cell, 0.65 + size * cell)
    for row, column in np.transpose(np.tril_indices(size)).tolist():
        box = (1 + column * cell, 0.65 + (size - 1 - row) * cell, cell - 0.14, cell - 0.14)
        if row == column:
            edges, counts = histograms[row]
            stacked = counts.cumsum(axis=0)  # seen through each other, colours would mix
            panel = Panel(figure, box, scales[row].span, (0, max(stacked.max(), 1) * 1.05))
            for group in reversed(range(len(stacked))):
                panel.histogram(edges, stacked[group], color=colour(group))
        else:
            panel = Panel(figure, box, scales[column].span, scales[row].span)
            _cloud(panel, clouds[row, column], 2.2 if size > 4 else 3.5)
        panel.frame()
        if column == 0:
            panel.y_axis(scales[row].name if row else "rows")
        if row == size - 1:
            panel.x_axis(scales[column].name)
    if grouping:
        title, names = shorten(grouping[0], 40), map(shorten, grouping[1])
        keys = [Patch(color=colour(index)) for index in range(len(grouping[1]))]
        figure.legend(keys, names, title=title, loc="upper right", bbox_to_anchor=(0.97, 0.88))


def _cloud(panel: Panel, cloud: Cloud, size: float) -> None:
    from matplotlib.colors import to_rgba_array

    if isinstance(cloud, Points):
        for group in np.unique(cloud.groups):
            within = cloud.groups == group
            panel.dots(cloud.x[within], cloud.y[within], size, color=colour(group), alpha=0.7)
        return
    total = cloud.sum(axis=0)
    mixed = np.tensordot(cloud, to_rgba_array(COLOURS[: len(cloud)]), (0, 0))
    mixed /= np.maximum(total, 1)[..., None]
    mixed[..., 3] *= 0.1 + 0.9 * (total / max(total.max(), 1)) ** 0.4
    panel.image(np.clip(mixed, 0, 1))
