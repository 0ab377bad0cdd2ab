"""A fitted curve over its points, and what it leaves unexplained."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from assay.plots.canvas import BLUE, GREY, INK, ORANGE
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Array = NDArray[Any]
_LARGE = {"trillion": 1e12, "billion": 1e9, "million": 1e6}


def large_unit(size: float) -> tuple[float, str]:
    """What to divide numbers of this size by, and the word for it."""
    fitting = [(unit, word) for word, unit in _LARGE.items() if unit <= abs(size) < 1e15]
    return fitting[0] if fitting else (1, "")


def _in_large_units(values: Array, name: str) -> tuple[float, str]:
    unit, word = large_unit(np.abs(values).max())
    return unit, shorten(name, 44) + (f", in {word}s" if word else "")


def _dots(rows: int) -> dict[str, Any]:
    size, alpha = (5, 0.85) if rows < 300 else (3, 0.35)
    return {"ls": "", "marker": "o", "color": BLUE, "ms": size, "alpha": alpha, "mew": 0}


def fitted(
    figure: Figure, points: Array, curve: Array, asked: Array, names: tuple[str, str]
) -> None:
    """`curve` and `asked` have four rows: x, y, and the margins of the curve and a new point."""
    x, y, of_curve, of_point = curve
    unit, name = _in_large_units(points[1], names[1])
    axes = figure.add_subplot(xlabel=shorten(names[0], 60), ylabel=name)
    axes.plot(points[0], points[1] / unit, label="data", **_dots(points.shape[1]))
    axes.plot(x, y / unit, color=ORANGE, label="fitted curve")
    for margin, alpha, label in ((of_curve, 0.35, "the curve"), (of_point, 0.13, "a new point")):
        band = (y - margin) / unit, (y + margin) / unit
        axes.fill_between(x, *band, color=ORANGE, alpha=alpha, lw=0, label=f"95% for {label}")
    if asked.size:
        axes.plot(asked[0], asked[1] / unit, "D", color=INK, mec="white", ms=7, label="predicted")
    axes.grid(axis="y")
    axes.legend()


def residuals(figure: Figure, points: Array, names: tuple[str, str]) -> None:
    figure.set_size_inches(6.4, 3.4)
    unit, name = _in_large_units(points[1], names[1])
    axes = figure.add_subplot(xlabel=shorten(names[0], 60), ylabel=f"true − fitted\n{name}")
    axes.axhline(0, color=GREY, lw=1)
    axes.plot(points[0], points[1] / unit, **_dots(points.shape[1]))
