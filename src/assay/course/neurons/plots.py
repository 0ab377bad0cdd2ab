"""Activation functions, and learning epoch by epoch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.course.neurons.activations import ACTIVATIONS, DERIVATIVES
from assay.plots import generic
from assay.plots.theme import GREY, INK, log_scale
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def activations(
    figure: Figure, sums: Array, outputs: Mapping[str, Array], threshold: float = 0
) -> None:
    """A panel for each function that `outputs` names, with a dot for each row."""
    grid = np.linspace(min(*sums, threshold - 4), max(*sums, threshold + 4), 801)
    panels = generic.grid(figure, len(outputs), (3.8, 2.4), across=2)
    for axes, name in zip(panels, outputs, strict=True):
        axes.plot(grid, ACTIVATIONS[name](grid - threshold), label="function")
        axes.plot(grid, DERIVATIVES.get(name, np.zeros_like)(grid), "--", label="slope")
        axes.plot(sums, outputs[name], "o", color=INK, label="rows")
        axes.set(title=name, xlabel="weighted sum", ylabel="output")
    figure.legend(handles=axes.lines, loc="outside lower center", ncols=3)


def softmax(figure: Figure, sums: Array, outputs: Array) -> None:
    figure.add_subplot(xlabel="weighted sum", ylabel="output").stem(sums, outputs, basefmt=GREY)


def by_epoch(
    figure: Figure, curves: Mapping[str, Any], xlabel: str, ylabel: str, log: bool = False
) -> None:
    """Each curve is an array with a value for every epoch, or a series indexed by epoch."""
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    for values, marker in zip(curves.values(), cycle("ox+"), strict=False):
        axes.plot(values, marker=marker if len(values) <= 40 else "", ms=7, fillstyle="none")
    if log and axes.dataLim.ymax > 100 * axes.dataLim.ymin:
        log_scale(axes, "y")
    axes.locator_params("x", integer=True)
    figure.legend(axes.lines, map(shorten, curves), loc="outside right center")


def lines(
    figure: Figure, x: Array, y: Array, by_name: Mapping[str, Array], labels: Sequence[str]
) -> None:
    """The rows, and a line for each slope and intercept in `by_name`."""
    axes = figure.add_subplot(xlabel=labels[0], ylabel=labels[1])
    axes.plot(x, y, "o", color=GREY, label="training rows")
    ends = np.array([x.min(), x.max()])
    for name, (slope, intercept) in by_name.items():
        axes.plot(ends, slope * ends + intercept, label=name)
    figure.legend(loc="outside lower center", ncols=4)


def cost_surface(figure: Figure, X: Array, y: Array, path: Array, best: Array) -> None:
    """X is a column and its bias input; `path` and `best` hold slopes and intercepts."""
    axes = figure.add_subplot(xlabel="slope", ylabel="intercept")
    axes.plot(*path.T, ".-", lw=0.8, label="iterations")
    axes.plot(*path[0], "s", color=INK, label="start")
    axes.plot(*best, "X", ms=11, label="least squares")
    axes.margins(0.25)
    grid = np.meshgrid(np.linspace(*axes.get_xlim()), np.linspace(*axes.get_ylim()))
    # The cost is a quadratic bowl around the least-squares line.
    offsets = np.dstack(grid) - best
    costs = np.vecdot(offsets @ (X.T @ X / len(X)), offsets) + np.mean((y - X @ best) ** 2)
    filled = axes.contourf(*grid, costs, 20, cmap="Greys", alpha=0.6)
    figure.colorbar(filled, label="cost (mean squared error)")
    figure.legend(loc="outside lower center", ncols=3)
