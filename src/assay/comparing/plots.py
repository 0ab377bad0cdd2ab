"""Several runs on one pair of axes."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

from assay.arrays import Array
from assay.plots.generic import grid
from assay.plots.theme import COLOURS, GREY, MARKERS, colour, log_scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Point = tuple[Any, float, float]  # the setting, the mean score, and its spread over seeds
LINE_STYLES = ("-", "--", ":")
LOGARITHMIC_FROM = 50  # times the smallest value


class Clustering(NamedTuple):
    label: str
    columns: dict[str, Array]  # two coordinates, and each row's cluster
    colours: dict[int, int]  # by cluster; noise has none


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


def clusterings(figure: "Figure", panels: Sequence[Clustering]) -> None:
    for axes, panel in zip(grid(figure, len(panels), (3.3, 3)), panels, strict=True):
        (x, xs), (y, ys), (_, clusters) = panel.columns.items()
        axes.set(xlabel=x, ylabel=y, title=panel.label)
        axes.locator_params(nbins=4)  # ticks are most of the time that a panel takes
        for cluster in sorted(set(clusters.astype(int))):
            rows = clusters == cluster
            shade = GREY if cluster < 0 else colour(panel.colours[cluster])
            label = "noise" if cluster < 0 else cluster
            axes.plot(xs[rows], ys[rows], ".", color=shade, label=label)
        if len(axes.lines) <= len(COLOURS):
            axes.legend(title="cluster", frameon=True, fontsize="small")
