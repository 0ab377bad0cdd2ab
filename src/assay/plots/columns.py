"""Columns one at a time: their distributions, alone or by group, and their gaps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from assay.plots import sheet
from assay.plots.canvas import BLUE, GREY, INK, colour
from assay.plots.sheet import Array, Box, Panel, Span
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PALE_GREEN = "#b3e2d5"
OVERHANG = 0.45  # inches that a title reaches over the y axis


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
    boxes = sheet.grid(figure, len(columns), across, (2.6, 1.65), (0.62, 0.32, 0.15, 0.3))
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
    ticks = sheet.round_ticks(panel.y, 3)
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
    sheet.resize(figure, 6.4, height + 0.55)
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
    left = 0.25 + max(map(len, names.values())) / sheet.LETTERS_PER_INCH
    cell = (2.6 + left, 1.15 + 0.22 * len(groups))
    boxes = sheet.grid(figure, len(columns), 3, cell, (left, 0.6, 0.2, 0.25))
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
    boxes = sheet.grid(figure, len(columns), 3, (3.3, 1.1 + 0.16 * most), (1.4, 0.65, 0.15, 0.3))
    for box, (name, column) in zip(boxes, columns.items(), strict=True):
        panel = Panel(figure, box, (low - margin, high + margin), (len(column) - 0.4, -0.6))
        for place, (_, mean) in enumerate(column):
            panel.line([panel.x[0], mean], [place, place], color="#d5d8dd", lw=1)
        panel.dots([mean for _, mean in column], range(len(column)), 6)
        panel.frame()
        panel.x_axis(meaning)
        panel.y_axis(ticks={place: shorten(value, 19) for place, (value, _) in enumerate(column)})
        panel.title(name)
