"""Distances between rows, and projections: their maps, their weights and what they lose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from assay.arrays import Array
from assay.plots import theme
from assay.plots.generic import side_by_side
from assay.plots.theme import BLUE, COLOURS, GREY, INK, MARKERS, ORANGE, colour, one_axes
from assay.text import cell, number, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def scree(figure: Figure, shares: Array, kept: int, of: str) -> None:
    axes = one_axes(figure, 3.6, xlabel="component", ylabel=f"share of {of}", ylim=(0, 1.03))
    numbers = np.arange(1, len(shares) + 1)
    axes.bar(numbers[:kept], shares[:kept], color=BLUE, label="kept")
    if kept < len(shares):
        axes.bar(numbers[kept:], shares[kept:], color=GREY, alpha=0.5, label="left out")
    marker = "o" if len(shares) <= 30 else ""
    axes.plot(numbers, shares.cumsum(), marker=marker, color=ORANGE, label="cumulative")
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    axes.set_xlim(0.4, len(shares) + 0.6)
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid(axis="y")
    axes.legend(loc="center right")


def rows(
    figure: Figure,
    points: Array,
    names: Sequence[str],
    colours: Array | None,
    legend: str | None,
    classes: Sequence[str],
) -> None:
    """Rows on one or two components; `colours` holds places in `classes`, or a measurement."""
    axes = one_axes(figure, 4.8, xlabel=names[0], ylabel=names[1] if names[1:] else "row, in order")
    x, y = points[:, 0], points[:, 1] if names[1:] else np.arange(1, len(points) + 1)
    size, alpha = (5, 0.8) if len(points) < 1000 else (3, 0.55)
    if colours is None:
        axes.plot(x, y, "o", ms=size, mew=0, alpha=alpha)
    elif colours.dtype.kind == "f":
        dots = axes.scatter(x, y, size**2, colours, linewidths=0, cmap="viridis")
        figure.colorbar(dots, label=shorten(legend, 50))
    else:
        present, lines = np.unique(colours), []
        for index in present:
            marker = MARKERS[(index + index // len(COLOURS)) % len(MARKERS)]
            own = colours == index
            lines += axes.plot(x[own], y[own], marker, c=colour(index), ms=size, mew=0, alpha=alpha)
        figure.legend(
            lines,
            [shorten(classes[index], 18) for index in present],
            loc="outside right center",
            title=shorten(legend, 20),
            markerscale=7 / size,
            ncols=1 + (len(present) - 1) // 20,
            columnspacing=0.5,
            handletextpad=0.2,
        )


def loadings(figure: Figure, weights: Array, columns: Sequence[str]) -> None:
    axes = one_axes(figure, 1.6 + 0.27 * max(len(columns), 4), xlabel="component", ylabel="column")
    reach = np.abs(weights).max() or 1
    image = axes.imshow(weights, cmap=theme.DIVERGING, vmin=-reach, vmax=reach, aspect="auto")
    axes.set_xticks(range(weights.shape[1]), [str(n + 1) for n in range(weights.shape[1])])
    axes.set_yticks(range(len(columns)), [shorten(name) for name in columns])
    for (row, column), weight in np.ndenumerate(weights):
        ink = "white" if abs(weight) > 0.6 * reach else INK
        written = f"{weight:z.2f}" if 0.1 < reach < 100 else number(weight, 2)
        axes.text(column, row, written, ha="center", va="center", color=ink, size=8.5)
    figure.colorbar(image, label="weight")


def distances(figure: Figure, between: Array, names: Sequence[str], measure: str) -> None:
    figure.set_size_inches(*((5.2, 4) if len(names) <= 6 else (6.4, 5.2)))
    axes = figure.add_subplot(xlabel="to", ylabel="from")
    image = axes.imshow(np.ma.masked_invalid(between), cmap=theme.SEQUENTIAL, vmin=0)
    ticks = range(0, len(names), 1 + len(names) // 21)
    labels = [shorten(names[n], 16) for n in ticks]
    axes.set_xticks(ticks, labels, rotation=0 if sum(map(len, labels)) < 36 else 90)
    axes.set_yticks(ticks, labels)
    for (row, column), value in np.ndenumerate(between if len(names) <= 12 else []):
        ink = "white" if 0.6 * image.get_clim()[1] < value < np.inf else INK
        axes.text(column, row, cell(round(float(value), 9), 3), ha="center", va="center", c=ink)
    figure.colorbar(image, label=measure)


def components(figure: Figure, pictures: Array) -> None:
    """Each is stretched over its own range, with a weight of zero as mid grey."""
    reach = np.abs(pictures).max(axis=(1, 2, 3), keepdims=True)
    greys = 0.5 + pictures / np.where(reach > 0, 2 * reach, 1)
    gallery(figure, greys, "component (light: positive weight, dark: negative)", 1)


def gallery(figure: Figure, greys: Array, name: str, first: int) -> None:
    """Pictures whose values run from 0 to 1, numbered from `first`."""
    strips = np.array_split(greys, -(-len(greys) // 6))
    figure.set_size_inches(6.4, 0.6 + 1.35 * len(strips))
    for index, strip in enumerate(strips):
        axes = figure.add_subplot(len(strips), 1, index + 1)
        middles = side_by_side(axes, strip, white=1) + (strip.shape[2] - 1) / 2
        axes.set_xticks(middles, [str(first + n) for n in range(len(strip))])
        first += len(strip)
    axes.set_xlabel(name)


def rebuilt(figure: Figure, originals: Array, copies: Array) -> None:
    figure.set_size_inches(6.4, 2.2)
    for index, (name, strip) in enumerate({"original": originals, "rebuilt": copies}.items()):
        axes = figure.add_subplot(2, 1, index + 1, ylabel=name)
        side_by_side(axes, strip, white=max(float(originals.max()), 1))
