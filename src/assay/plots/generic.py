"""Shapes that several topics use: lines, ranked bars and stacked bars."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.plots.theme import GREY, INK, MARKERS, log_scale, one_axes
from assay.text import shorten

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def grid(
    figure: Figure, count: int, size: tuple[float, float], across: int = 3, **options: Any
) -> list[Axes]:
    """`count` axes, row by row, each `size` inches wide and high. `options` go to `subplots`."""
    columns = 2 if count == 4 else min(count, across)
    rows = math.ceil(count / columns)
    figure.set_size_inches(max(6.4, size[0] * columns), 0.7 + size[1] * rows)
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel()
    for unused in axes[count:]:
        unused.remove()
    return list(axes[:count])


def lines(
    figure: Figure,
    x: Sequence[Any],
    curves: Mapping[str, Sequence[float]],
    labels: tuple[str, str],
    *,
    spreads: Mapping[str, Sequence[float]] | None = None,
    mark: tuple[int, str] | None = None,
    floor: float | None = None,
) -> None:
    """`mark` is a position in `x` and its label. What lies below `floor` is cut off."""
    axes = figure.add_subplot(xlabel=labels[0], ylabel=labels[1])
    are_numbers = not any(isinstance(value, str) for value in x)
    places = np.array(x, float) if are_numbers else np.arange(len(x))
    for (name, values), marker in zip(curves.items(), cycle(MARKERS)):
        axes.plot(places, values, marker=marker if len(x) <= 40 else "", label=name)
        if spreads:
            band = np.subtract(values, spreads[name]), np.add(values, spreads[name])
            axes.fill_between(places, *band, alpha=0.15, lw=0)
    if not are_numbers:
        axes.set_xticks(places, [shorten(value, 14) for value in x])
    elif len(x) > 2 and places.min() > 0 and np.median(places) < places.max() / 8:
        log_scale(axes, "x")
    elif (places % 1 == 0).all():
        axes.locator_params(axis="x", integer=True)
    if mark:
        axes.axvline(places[mark[0]], color=INK, ls="--", lw=1, label=shorten(mark[1], 40))
    if floor is not None and axes.dataLim.y0 < floor < axes.dataLim.y1:
        axes.set_ylim(floor, axes.dataLim.y1 + (axes.dataLim.y1 - floor) / 20)
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=4)


def bars(
    figure: Figure, values: Mapping[str, float], measure: str, kept: Array | None = None
) -> None:
    """A bar for each value, the first at the top. Those that are not `kept` are grey."""
    axes = one_axes(figure, 1.3 + 0.24 * max(len(values), 5), xlabel=measure)
    lengths = np.array(list(values.values()))
    names = list(map(shorten, values))
    axes.barh(range(len(values)), lengths, tick_label=names, label="kept")
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.grid(axis="x")
    if kept is not None and not kept.all():
        axes.barh(np.flatnonzero(~kept), lengths[~kept], color=GREY, label="left out")
        axes.legend(loc="lower right")


def stacked_bars(figure: Figure, percentages: pd.DataFrame) -> None:
    """A bar for each row, divided among the columns."""
    height = max(3, 1.4 + 0.28 * len(percentages))
    axes = one_axes(figure, height, xlabel="% of the group's rows", xlim=(0, 100))
    places = range(len(percentages))
    starts = percentages.cumsum(axis=1) - percentages
    parts: Any = [axes.barh(places, percentages[name], left=starts[name]) for name in percentages]
    axes.set_yticks(places, map(shorten, percentages.index))
    axes.set_ylabel(shorten(percentages.index.name))
    axes.invert_yaxis()
    title = shorten(percentages.columns.name)
    figure.legend(parts, map(shorten, percentages), title=title, loc="outside right center")
