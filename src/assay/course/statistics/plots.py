"""Groups under test, estimated densities and fitted curves."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.plots.theme import GREY, INK, ORANGE, RED, one_axes
from assay.stats.descriptive import Spread
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LARGE_UNITS = {"trillion": 1e12, "billion": 1e9, "million": 1e6}


def groups(figure: Figure, samples: Mapping[str, Array], label: str, mean: float | None) -> None:
    """A box plot for each group, and a line at the `mean` that is tested against."""
    axes = one_axes(figure, 1.9 + 0.5 * len(samples), xlabel=label)
    names = list(map(shorten, samples))
    parts = axes.boxplot(
        list(samples.values()),
        widths=0.5,
        tick_labels=names,
        orientation="horizontal",
        showmeans=True,
    )
    if mean is not None:
        axes.axvline(mean, color=RED, ls="--")
    axes.invert_yaxis()
    keys = parts["medians"][0], parts["means"][0]
    figure.legend(keys, ["median", "mean"], loc="outside lower center", ncols=2)


def densities(
    figure: Figure,
    curves: Mapping[str, tuple[Array, Array]],
    label: str,
    rows: Spread | None = None,
) -> None:
    """The last curve is the main one."""
    axes = figure.add_subplot(xlabel=label, ylabel="density")
    if rows:
        edges, counts = rows.histogram()
        heights = counts / len(rows) / np.diff(edges)
        axes.stairs(heights, edges, fill=True, color=GREY, alpha=0.3, label="the rows")
    for name, points in curves.items():
        (line,) = axes.plot(*points, "--", label=name)
    line.set_linestyle("-")
    figure.legend(loc="outside lower center", ncols=4)


def large_unit(size: float) -> tuple[float, str]:
    """What to divide numbers of this size by, and the word for it."""
    for word, unit in LARGE_UNITS.items():
        if unit <= abs(size) < 1e15:
            return unit, word
    return 1, ""


def curve(
    figure: Figure,
    x: Array,
    y: Array,
    bands: pd.DataFrame,
    predictions: pd.DataFrame,
    labels: tuple[str, str],
) -> None:
    """The rows, the fitted curve with its two bands, and the predictions that were asked for."""
    unit, word = large_unit(abs(y).max())
    axes = figure.add_subplot(xlabel=labels[0], ylabel=labels[1] + (word and f", in {word}s"))
    grid = bands.index
    fitted, margin, low, high = bands.to_numpy().T / unit
    axes.plot(x, y / unit, ".", label="data")
    axes.plot(grid, fitted, color=ORANGE, label="fitted curve")
    band: dict[str, Any] = {"color": ORANGE, "lw": 0}
    confidence = fitted - margin, fitted + margin
    axes.fill_between(grid, *confidence, alpha=0.35, label="95% confidence band", **band)
    axes.fill_between(grid, low, high, alpha=0.13, label="95% prediction band", **band)
    if len(predictions):
        axes.plot(predictions["prediction"] / unit, "D", color=INK, label="predicted")
    axes.legend()


def residuals(figure: Figure, x: Array, residuals: Array, labels: tuple[str, str]) -> None:
    axes = one_axes(figure, 3.4, xlabel=labels[0], ylabel=f"true − fitted\n{labels[1]}")
    axes.axhline(0, color=GREY, lw=1)
    axes.plot(x, residuals, ".")
