"""A sequence with its hidden states, and how the model was learned."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from assay.arrays import Array
from assay.plots.theme import BLUE, GREY
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def timeline(
    figure: Figure, times: pd.Series, values: pd.Series, path: Array, probabilities: pd.DataFrame
) -> None:
    """Above, the observed values, coloured by state; below, the probability of each state."""
    figure.set_size_inches(8.4, 4.6)
    above, below = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    above.yaxis.update_units(values.sort_values().to_numpy())  # puts symbols in order
    marker = "o" if len(path) < 200 else "."
    for state in range(probabilities.shape[1]):
        above.plot(times[path == state], values[path == state].to_numpy(), marker)
    above.set_ylabel(shorten(values.name))
    areas = below.stackplot(times, probabilities.T, step="mid")
    below.set(xlabel=times.name, ylabel="probability", ylim=(0, 1))
    figure.legend(areas, map(shorten, probabilities), loc="outside right center")


def learning(figure: Figure, histories: Sequence[Sequence[float]]) -> None:
    """The first history is of the try that was kept."""
    axes = figure.add_subplot(xlabel="iteration", ylabel="log-likelihood")
    for history in histories[1:]:
        axes.plot(history, color=GREY, lw=1)
    axes.plot(histories[0], ".-", color=BLUE, label="the try that was kept")
    axes.legend()
