"""How a network's training went."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from assay.plots.theme import (
    BLUE,
    INK,
    ORANGE,
    one_axes,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def curves(figure: Figure, lines: Mapping[str, Sequence[float]], name: str, kept: int) -> None:
    axes = one_axes(figure, 3.6, xlabel="epoch", ylabel=name)
    for (label, values), shade in zip(lines.items(), (BLUE, ORANGE), strict=False):
        marker = "o" if len(values) <= 30 else ""
        axes.plot(range(1, len(values) + 1), values, marker=marker, color=shade, label=label)
    axes.axvline(kept, color=INK, ls="--", lw=1, label=f"kept: epoch {kept}")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.grid(axis="y")
    axes.legend()
