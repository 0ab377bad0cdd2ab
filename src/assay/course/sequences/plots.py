"""A sequence with its hidden states, and how the model was learned."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from assay.arrays import Array
from assay.plots.theme import BLUE, GREY, MARKERS, colour, one_axes
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def timeline(
    figure: Figure,
    times: Array,
    values: Array,
    symbols: Sequence[str],
    path: Array,
    posteriors: Array,
    states: Sequence[str],
    names: Sequence[str],
) -> None:
    figure.set_size_inches(8.4, 4.6)
    above, below = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    size = 8 if len(times) <= 30 else 4.5 if len(times) <= 300 else 2.2
    marks = []
    for state in range(len(states)):
        here, marker = path == state, MARKERS[state % len(MARKERS)]
        marks += above.plot(times[here], values[here], marker, color=colour(state), ms=size, mew=0)
    if 0 < len(symbols) <= 20:
        above.set_yticks(range(len(symbols)), [shorten(symbol, 16) for symbol in symbols])
        above.set_ylim(-0.5, len(symbols) - 0.5)
    above.set_ylabel(shorten(names[1], 32))
    colours = [colour(state) for state in range(len(states))]
    if len(times) <= 30 and times.dtype.kind in "iu":
        bottoms = posteriors.cumsum(axis=1) - posteriors
        for state, shade in enumerate(colours):
            below.bar(times, posteriors[:, state], 0.7, bottoms[:, state], color=shade)
        below.locator_params("x", integer=True)
    else:
        below.stackplot(times, posteriors.T, colors=colours, step="mid", lw=0)
    if times.dtype.kind == "M":
        from matplotlib.dates import ConciseDateFormatter

        below.xaxis.set_major_formatter(ConciseDateFormatter(below.xaxis.get_major_locator()))
    below.set(xlabel=names[0], ylabel="chance", ylim=(0, 1))
    labels = [shorten(name, 18) for name in states]
    figure.legend(marks, labels, loc="outside right center", markerscale=8 / size)


def learning(figure: Figure, histories: Sequence[Array]) -> None:
    """The first history is the try that was kept."""
    axes = one_axes(figure, 3.4, xlabel="iteration", ylabel="log-likelihood")
    for index, history in enumerate(histories[1:]):
        axes.plot(history, color=GREY, lw=1, label=None if index else "other tries")
    axes.plot(histories[0], "o-", ms=3, color=BLUE, label="the try that was kept")
    # A random start is so unlikely that it would flatten the rest.
    later = np.concatenate([history[1:] for history in histories])
    if len(later := later[np.isfinite(later)]) and np.ptp(later) > 0:
        axes.set_ylim(later.min() - np.ptp(later) / 4, later.max() + np.ptp(later) / 10)
    axes.locator_params("x", integer=True)
    axes.grid(axis="y")
    axes.legend(loc="lower right")
