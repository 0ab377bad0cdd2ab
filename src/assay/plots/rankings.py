"""Columns ranked by some measure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from assay.plots.canvas import BLUE, GREY
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def bars(
    figure: Figure, values: Mapping[str, float], measure: str, kept: NDArray[Any] | None = None
) -> None:
    figure.set_size_inches(6.4, 1.3 + 0.24 * max(len(values), 5))
    axes = figure.add_subplot(xlabel=measure)
    lengths, places = np.array(list(values.values())), np.arange(len(values))
    chosen = np.ones(len(values), bool) if kept is None else kept
    for label, shade, which in (("kept", BLUE, chosen), ("left out", GREY, ~chosen)):
        axes.barh(places[which], lengths[which], color=shade, label=label)
    axes.set_yticks(places, [shorten(name) for name in values])
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.grid(axis="x")
    if not chosen.all():
        axes.legend(loc="lower right")
