"""Several runs on one pair of axes."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.plots.generic import grid
from assay.plots.points import dots
from assay.plots.theme import COLOURS, MARKERS, log_scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Point = tuple[Any, float, float]  # the setting, the mean score, and its spread over seeds
# The names of two axes, each row's point and cluster, and each cluster's place in the palette.
ClusterMap = tuple[str, str, Array, Array, Array]
LINE_STYLES = ("-", "--", ":")
LOGARITHMIC_FROM = 50  # times the smallest value


def score_by_setting(
    figure: "Figure", lines: Mapping[str, Sequence[Point]], setting: str, score: str
) -> None:
    """The setting's values are all numbers, which a line joins, or all text."""
    axes = figure.add_subplot(xlabel=setting, ylabel=score)
    values = [point[0] for points in lines.values() for point in points]
    is_text = isinstance(values[0], str)
    for (label, points), marker in zip(lines.items(), cycle(MARKERS)):
        xs, means, spreads = zip(*points if is_text else sorted(points), strict=True)
        style = marker if is_text else f"{marker}-"
        axes.errorbar(xs, means, spreads, fmt=style, label=label)
    if is_text:
        figure.autofmt_xdate(rotation=20)
        axes.margins(x=0.2)
    elif 0 < min(values) * LOGARITHMIC_FROM <= max(values):
        log_scale(axes, "x")
    else:
        axes.locator_params(axis="x", integer=True)
    if 1 < len(lines) <= len(COLOURS):
        figure.legend(loc="outside lower center")


def curves(figure: "Figure", lines: Mapping[str, Sequence[Array]], x: str, y: str) -> None:
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    for (label, points), style in zip(lines.items(), cycle(LINE_STYLES)):
        axes.plot(*points, style, label=label)
    figure.set_figheight(3.8 + 0.2 * len(lines))
    figure.legend(loc="outside lower center")


def clusterings(figure: "Figure", maps: Mapping[str, ClusterMap]) -> None:
    """A panel for each run, under its label."""
    for axes, label in zip(grid(figure, len(maps), (3.3, 3)), maps, strict=True):
        x_name, y_name, points, clusters, colours = maps[label]
        axes.set(xlabel=x_name, ylabel=y_name, title=label)
        axes.locator_params(nbins=4)  # ticks are most of the time that a panel takes
        dots(axes, points, np.append(colours, -1)[clusters], [*colours.argsort(), "noise"])
        if len(axes.lines) <= len(COLOURS):
            legend = axes.legend(title="cluster", frameon=True, fontsize="small")
            legend.set_in_layout(False)  # it lies within the panel, and is slow to place
