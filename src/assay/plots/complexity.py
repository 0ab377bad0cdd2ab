"""Scores and errors against the size of a model, or of its data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.plots.canvas import INK, MARKERS, colour, log_scale
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
    axes = figure.add_subplot(xlabel=shorten(labels[0], 60), ylabel=shorten(labels[1], 50))
    are_numbers = not any(isinstance(value, str) for value in x)
    places = np.array(x, float) if are_numbers else np.arange(len(x))
    for index, (name, values) in enumerate(curves.items()):
        marker = MARKERS[index] if len(x) <= 40 else ""
        axes.plot(places, values, marker=marker, color=colour(index), label=name)
        if spreads:
            band = np.subtract(values, spreads[name]), np.add(values, spreads[name])
            axes.fill_between(places, *band, color=colour(index), alpha=0.15, lw=0)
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
