"""Columns one and two at a time: distributions, heat maps, trends and the pair plot.

These use matplotlib alone, since loading seaborn takes longer than drawing any of them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.plots.generic import grid
from assay.plots.theme import DIVERGING, INK, RED, SEQUENTIAL, colour
from assay.stats.descriptive import Spread
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ANNOTATED = 15  # a heat map of more columns has numbers only in its strong cells


class Histogram(NamedTuple):
    counts: Array
    edges: Array  # numbers or dates
    not_drawn: int = 0


class Trend(NamedTuple):
    x: str
    y: str
    r: float
    line: Array  # (3, points): x, the fitted y, and the half-width of its band


def _small_axes(figure: Figure, axes: Sequence[Axes], left: float, between: float) -> None:
    """Fixed margins and few ticks: automatic layout would double the time that many axes take."""
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    figure.subplots_adjust(
        left / width, 0.6 / height, 1 - 0.2 / width, 0.98 - 0.6 / height, between, between
    )
    for one in axes:
        one.locator_params(nbins=3)
        one.tick_params(labelsize=8)


def distributions(figure: Figure, columns: Mapping[str, Histogram | pd.Series]) -> None:
    """A histogram for each column, or bars for the counts of its categories."""
    panels = grid(figure, len(columns), (2.8, 1.9), 3 if len(columns) < 10 else 4)
    _small_axes(figure, panels, left=0.85, between=0.55)
    for axes, (name, column) in zip(panels, columns.items(), strict=True):
        if isinstance(column, Histogram):
            axes.stairs(column.counts, column.edges, fill=True)
            omitted = f" ({column.not_drawn:,} not drawn)" if column.not_drawn else ""
            axes.set(xlabel=shorten(name, 32 - len(omitted)) + omitted, ylabel="rows")
            if column.edges.dtype.kind == "M":
                ends = column.edges[[2, -3]]
                axes.set_xticks(ends, ends.astype("datetime64[D]").astype(str))
        else:
            axes.barh(range(len(column)), column, color="#b3e2d5")
            axes.set_yticks(range(len(column)), map(shorten, column.index), ha="left", x=0.06)
            axes.set(xlabel=f"rows by {shorten(name, 24)}", axisbelow=False)
            axes.invert_yaxis()


def boxes(figure: Figure, columns: Sequence[tuple[str, Any]], groups: list[str], by: str) -> None:
    """For each column, box plots from each group's statistics, as `Axes.bxp` takes them."""
    panels = grid(figure, len(columns), (3.1, 1 + 0.22 * len(groups)), sharey=True)
    _small_axes(figure, panels, left=1.5, between=0.25)
    figure.subplots_adjust(hspace=0.8 / (0.2 + 0.22 * len(groups)))
    for axes, (name, statistics) in zip(panels, columns, strict=True):
        axes.bxp(
            statistics,
            widths=0.6,
            orientation="horizontal",
            patch_artist=True,
            showfliers=False,
            manage_ticks=False,
        )
        axes.set_xlabel(name)
    panels[0].set_yticks(range(1, len(groups) + 1), [shorten(group, 16) for group in groups])
    panels[0].set_ylabel(shorten(by, 18))
    panels[0].invert_yaxis()


def means(figure: Figure, columns: Mapping[str, pd.Series], meaning: str) -> None:
    """For each column, a dot for the target's mean at each of its values."""
    panels = grid(figure, len(columns), (3.4, 2.8), sharex=True)
    for axes, (name, column) in zip(panels, columns.items(), strict=True):
        axes.plot(column.to_numpy(), range(len(column)), "o")
        axes.set_yticks(range(len(column)), [shorten(value, 19) for value in column.index])
        axes.set(ylabel=name, xlabel=meaning, ylim=(len(column) - 0.5, -0.5))
        axes.tick_params(labelbottom=True)
        axes.grid(axis="y")


def heat_map(figure: Figure, matrix: pd.DataFrame, meaning: str, low: int) -> None:
    """The lower half of a symmetric matrix, on a scale from `low` to 1."""
    size = len(matrix) - 1
    side = max(5.5, 2 + 0.38 * size)
    figure.set_size_inches(side + 1, side)
    axes = figure.add_subplot(frame_on=False)
    cells = np.where(np.tri(size), matrix.iloc[1:, :-1], np.nan)
    image = axes.imshow(
        cells, DIVERGING if low < 0 else SEQUENTIAL, vmin=low, vmax=1, aspect="auto"
    )
    figure.colorbar(image, label=meaning, shrink=0.6)
    names = list(map(shorten, matrix))
    axes.set_xticks(range(size), names[:-1], rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(size), names[1:])
    for (row, column), value in np.ndenumerate(cells):
        if abs(value) >= (0.5 if len(matrix) > MOST_ANNOTATED else 0):
            ink = "white" if abs(value) > 0.6 else INK
            words = f"{value:z.2f}"
            axes.text(column, row, words, ha="center", va="center", c=ink, size=8, in_layout=False)


def trends(figure: Figure, values: Mapping[str, Array], fitted: Sequence[Trend]) -> None:
    """Scatter plots, each with its fitted line and confidence band."""
    panels = grid(figure, len(fitted), (3.1, 2.7), 3 if len(fitted) < 10 else 4)
    _small_axes(figure, panels, left=0.9, between=0.42)
    for axes, trend in zip(panels, fitted, strict=True):
        x, y, band = trend.line
        axes.plot(values[trend.x], values[trend.y], ".", mew=0, ms=6, alpha=0.5)
        axes.plot(x, y, color=RED)
        axes.fill_between(x, y - band, y + band, color=RED, alpha=0.25, lw=0, zorder=3)
        axes.set(xlabel=trend.x, ylabel=trend.y)
        axes.set_title(f"r = {trend.r:z.2f}", y=1)
    dots_and_line = panels[0].lines
    figure.legend(dots_and_line, ["rows", "fitted line"], loc="upper right", fontsize=8)


def pairs(figure: Figure, rows: pd.DataFrame, classes: pd.Series | None) -> None:
    """Scatter plots below the diagonal, and on it histograms in which the classes are stacked."""
    size = rows.shape[1]
    side = max(6.4, 1 + 1.3 * size)
    figure.set_size_inches(side, side)
    cells = figure.add_gridspec(size, size)
    groups = [("", rows)] if classes is None else list(rows.groupby(classes))
    for row, column in np.argwhere(np.tri(size)).tolist():
        x, y = rows.columns[[column, row]]
        axes = figure.add_subplot(cells[row, column])
        edges, _ = Spread.of(rows[x].to_numpy()).histogram()
        below = np.zeros(len(edges) - 1)
        for number, (_, group) in enumerate(groups):
            if row == column:
                above = below + np.histogram(group[x], edges)[0]
                axes.stairs(above, edges, baseline=below, fill=True, color=colour(number))
                below = above
            else:
                axes.plot(group[x].to_numpy(), group[y].to_numpy(), ".", mew=0, alpha=0.6)
        axes.set_xlim(edges[0], edges[-1])
        axes.set(**{"xlabel": x} if row == size - 1 else {"xticks": []})
        axes.set(**{"yticks": []} if column else {"ylabel": y if row else "rows"})
    _small_axes(figure, figure.axes, left=1, between=0.12)
    if classes is not None:
        names = [shorten(name) for name, _ in groups]
        title = shorten(classes.name)
        keys = figure.axes[0].patches
        figure.legend(keys, names, title=title, loc="upper right", bbox_to_anchor=(0.97, 0.88))
