"""Several runs on one pair of axes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from assay.plots.theme import COLOURS, GREY, MARKERS, colour, log_scale
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Point = tuple[Any, float, float]  # the setting, the mean score, and its spread over seeds
LINE_STYLES = ("-", "--", ":", "-.")


class Clustering(NamedTuple):
    label: str
    axes: Sequence[str]
    xs: Sequence[float]
    ys: Sequence[float]
    clusters: Sequence[float]
    colours: Mapping[int, int]  # by cluster; noise has none


def score_by_setting(
    figure: Figure, lines: Mapping[str, Sequence[Point]], setting: str, score: str, joined: bool
) -> None:
    axes = figure.add_subplot(xlabel=shorten(setting, 60), ylabel=score)
    values = list(dict.fromkeys(point[0] for line in lines.values() for point in line))
    numeric = all(isinstance(value, int | float) for value in values)
    for index, line in enumerate(lines.values()):
        nudge = 0.4 * ((index + 0.5) / len(lines) - 0.5)
        placed = [(x if numeric else values.index(x) + nudge, y, e) for x, y, e in line]
        xs, means, spreads = zip(*sorted(placed), strict=True)
        axes.errorbar(
            xs,
            means,
            spreads if any(spreads) else None,
            color=colour(index) if len(lines) <= len(COLOURS) else GREY,
            marker=MARKERS[index % len(MARKERS)],
            ls="-" if numeric and joined else "",
            capsize=3,
        )
    if not numeric:
        axes.set_xticks(range(len(values)), [shorten(value) for value in values])
        if sum(len(str(value)) for value in values) > 60:
            figure.autofmt_xdate(rotation=25)
        axes.set_xlim(-0.5, len(values) - 0.5)
    elif min(values) > 0 and max(values) / min(values) >= 50:
        log_scale(axes, "x")
    elif len(values) <= 12:
        axes.set_xticks(values)
    axes.grid(axis="y")
    if 1 < len(lines) <= len(COLOURS):
        _legend(figure, axes.containers, list(lines))


def curves(
    figure: Figure, lines: Mapping[str, tuple[Sequence[float], Sequence[float]]], x: str, y: str
) -> None:
    axes = figure.add_subplot(xlabel=shorten(x, 60), ylabel=shorten(y, 50))
    for index, (xs, ys) in enumerate(lines.values()):
        marker = MARKERS[index % len(MARKERS)] if len(xs) <= 30 else ""
        axes.plot(xs, ys, color=colour(index), ls=LINE_STYLES[index % 4], marker=marker, ms=4)
    if all(math.isnan(x) or x == int(x) for xs, _ in lines.values() for x in xs):
        axes.locator_params(axis="x", integer=True)
    axes.grid(axis="y")
    _legend(figure, axes.lines, list(lines))


def clusterings(figure: Figure, panels: Sequence[Clustering]) -> None:
    across = 2 if len(panels) in (2, 4) else 3
    down = math.ceil(len(panels) / across)
    figure.set_size_inches(10, (4.2 if across == 2 else 3.2) * down)
    for number, panel in enumerate(panels, 1):
        x, y = (shorten(name, 36) for name in panel.axes)
        axes = figure.add_subplot(down, across, number, xlabel=x, ylabel=y)
        axes.set_title(shorten(panel.label, 44), fontsize="medium")
        axes.locator_params(nbins=4)  # ticks are most of the time that a panel takes
        points = list(zip(panel.xs, panel.ys, panel.clusters, strict=True))
        for cluster in sorted(set(panel.clusters)):
            own = [point[:2] for point in points if point[2] == cluster]
            shade = panel.colours.get(int(cluster))
            axes.plot(
                *zip(*own, strict=True),
                "x" if shade is None else MARKERS[shade % len(MARKERS)],
                color=GREY if shade is None else colour(shade),
                ms=3.5,
                label="noise" if shade is None else f"{cluster:.0f}",
            )
        if len(axes.lines) <= len(COLOURS):
            axes.legend(title="cluster", fontsize="small", title_fontsize="small")


def _legend(figure: Figure, handles: Any, labels: list[str]) -> None:
    across = 2 if max(map(len, labels)) <= 30 else 1
    figure.set_size_inches(6.4, 3.8 + 0.2 * math.ceil(len(labels) / across))
    shown = [shorten(label, 70) for label in labels]
    figure.legend(list(handles), shown, loc="outside lower center", ncols=across)
