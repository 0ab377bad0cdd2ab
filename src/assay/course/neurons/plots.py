"""Activation functions, learning epoch by epoch, and what a network sees."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from assay.arrays import Array
from assay.plots.theme import (
    BLUE,
    GREY,
    INK,
    MARKERS,
    ORANGE,
    colour,
    log_scale,
    one_axes,
)
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def activation(figure: Figure, curve: Array, rows: Array, name: str) -> None:
    axes = one_axes(figure, 3.4, xlabel="weighted sum", ylabel="output")
    axes.plot(*curve, label=name)
    axes.plot(*rows, "o", color=ORANGE, ms=7, label="rows")
    axes.grid()
    figure.legend(loc="outside right center")


def functions(
    figure: Figure, grid: Array, sums: Array, curves: Mapping[str, Sequence[Array]], name: str
) -> None:
    """`curves` holds each function on the grid, its slope there, and its value at the sums."""
    across = min(len(curves), 2)
    down = -(-len(curves) // across)
    figure.set_size_inches(6.8, 1.2 + 2.1 * down)
    for position, (title, (values, slopes, outputs)) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(down, across, position, title=title, xlabel=shorten(name))
        axes.plot(grid, values, label="output")
        axes.plot(grid, slopes, "--", lw=1.3, label="slope")
        axes.plot(sums, outputs, "o", color=INK, ms=4, label="rows")
        axes.set_ylabel("output and slope")
        axes.grid()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def shares(figure: Figure, sums: Array, outputs: Array, name: str) -> None:
    axes = one_axes(figure, 3.2, xlabel=name, ylabel="share")
    axes.vlines(sums, 0, outputs)
    axes.plot(sums, outputs, "o")
    axes.grid(axis="y")


def by_epoch(
    figure: Figure, curves: Mapping[str, Array], epoch: str, name: str, logarithmic: bool
) -> None:
    """Each curve is a row of epochs and a row of values."""
    figure.set_size_inches(6.8, 3.6)
    axes = figure.add_subplot(xlabel=epoch, ylabel=name)
    drawn = []
    for index, (epochs, values) in enumerate(curves.values()):
        # Smaller markers on later curves keep those that coincide in sight.
        marker = MARKERS[index % len(MARKERS)] if len(epochs) <= 40 else ""
        drawn += axes.plot(epochs, values, marker=marker, ms=max(8 - 3 * index, 3), lw=1.5)
    every = np.concatenate([values for _, values in curves.values()])
    if logarithmic and every.max() > 100 * every.min() and every.max() > 0:
        log_scale(axes, "y")
    elif every.min() >= 0:
        axes.set_ylim(bottom=-0.03 * every.max() or -1)
    axes.locator_params("x", integer=True)
    if (every % 1 == 0).all() and axes.get_yscale() == "linear":
        axes.locator_params("y", integer=True)
    axes.grid(axis="y")
    figure.legend(drawn, [shorten(label) for label in curves], loc="outside right center")


def boundaries(
    figure: Figure,
    xs: Array,
    ys: Array,
    panels: Mapping[str, Array],
    points: Array,
    wanted: Array,
    names: Sequence[str],
    classes: Sequence[str],
) -> None:
    """Each panel's values on the grid are at least zero where the second class is predicted."""
    from matplotlib.colors import ListedColormap

    down = 1 if len(panels) <= 4 else 2
    across = -(-len(panels) // down)
    figure.set_size_inches(max(1.9 * across + 0.6, 5), 1.3 + 1.9 * down)
    tints, extent = ListedColormap(["#d6e8f3", "#fbefd6"]), (xs[0], xs[-1], ys[0], ys[-1])
    for position, (title, lean) in enumerate(panels.items()):
        axes = figure.add_subplot(down, across, position + 1, title=title)
        axes.imshow(lean >= 0, tints, vmin=0, vmax=1, aspect="auto", origin="lower", extent=extent)
        if lean.min() < 0 < lean.max():
            axes.contour(xs, ys, lean, [0], colors=INK, linewidths=1.2)
        for side, name in enumerate(classes):
            size = 8 if len(points) < 30 else 3
            axes.plot(*points[wanted == side].T, MARKERS[side], ms=size, label=shorten(name, 36))
        axes.plot([], [], color=INK, lw=1.2, label="boundary")
        axes.locator_params(nbins=3)
        axes.set_xlabel(shorten(names[0], 24) if position + across >= len(panels) else "")
        axes.set_ylabel("" if position % across else shorten(names[1], 24))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def lines(
    figure: Figure, x: Array, y: Array, by_name: Mapping[str, Array], names: Sequence[str]
) -> None:
    axes = figure.add_subplot(xlabel=names[0], ylabel=names[1])
    ends = np.array([x.min(), x.max()])
    shade, size = (INK, 6) if len(x) < 50 else (GREY, 2.5)
    axes.plot(x, y, "o", color=shade, ms=size, label="training rows")
    for index, (label, (slope, intercept)) in enumerate(by_name.items()):
        style = "-" if index == len(by_name) - 1 else "--"
        axes.plot(ends, slope * ends + intercept, style, color=colour(index), lw=1.4, label=label)
    figure.legend(loc="outside right center")


def cost_surface(
    figure: Figure, slopes: Array, intercepts: Array, costs: Array, path: Array, best: Array
) -> None:
    axes = one_axes(figure, 4.6, xlabel="slope", ylabel="intercept")
    rise = np.ptp(costs) or 1
    levels = costs.min() + rise * np.append(0, np.geomspace(1e-3, 1, 9))
    greys = [str(shade) for shade in np.linspace(0.99, 0.66, len(levels) - 1)]
    filled = axes.contourf(slopes, intercepts, costs, levels, colors=greys)
    figure.colorbar(filled, label="cost (mean squared error)", format="{x:.3g}")
    axes.plot(*path.T, "o-", color=BLUE, lw=0.8, ms=2.5, label="iterations")
    axes.plot(*path[0], "s", color=INK, ms=7, label="start")
    axes.plot(*best, "X", color=ORANGE, mec="white", ms=11, label="least squares")
    figure.legend(loc="outside lower center", ncols=3)
