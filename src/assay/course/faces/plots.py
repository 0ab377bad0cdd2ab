"""Faces as they were found, described and matched."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.plots.generic import side_by_side
from assay.plots.theme import BLUE, GREEN, GREY, INK, ORANGE, one_axes
from assay.text import percent, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _frame(axes: Axes, box: Sequence[float], colour: str) -> Any:
    from matplotlib.patches import Rectangle

    top, left, bottom, right = box
    outline = Rectangle((left - 0.5, top - 0.5), right - left, bottom - top, fill=False)
    outline.set(edgecolor=colour, linewidth=2.5, clip_on=False)
    return axes.add_patch(outline)


def _size(figure: Figure, image: Array, down: int, across: int, caption: float) -> None:
    tall = min(6.2 / across * image.shape[0] / image.shape[1], 3.6)
    figure.set_size_inches(6.8, 0.7 + down * (tall + caption))


def boxes(figure: Figure, images: Array, found: Sequence[Array], names: Sequence[str]) -> None:
    across = min(len(images), 4)
    starts = range(0, len(images), across)
    _size(figure, images[0], len(starts), across, 0.4)
    for position, start in enumerate(starts, 1):
        axes, these = figure.add_subplot(len(starts), 1, position), slice(start, start + across)
        lefts = side_by_side(axes, images[these], across)
        captions = [
            shorten(name, 22) if len(faces) else f"{shorten(name, 22)}\nno face found"
            for name, faces in zip(names[these], found[these], strict=True)
        ]
        axes.set_xticks(lefts + images.shape[2] / 2, captions)
        for left, faces in zip(lefts, found[these], strict=True):
            for box in faces:
                _frame(axes, box + np.array([0, left, 0, left]), ORANGE)


def strips(figure: Figure, by_name: Mapping[str, Array]) -> None:
    for position, (name, images) in enumerate(by_name.items(), 1):
        side_by_side(figure.add_subplot(len(by_name), 1, position, ylabel=name), images)
    _size(figure, images[0], len(by_name), len(images), 0)


def line_up(
    figure: Figure,
    images: Sequence[Array],
    captions: Sequence[Sequence[tuple[str, str]]],
    right: Sequence[Array],
) -> None:
    """Each row is a probe and then its matches; `right` says which of those is the same person."""
    from matplotlib.patches import Patch

    across, (height, width, _) = max(map(len, images)), images[0][0].shape
    _size(figure, images[0][0], len(images), max(across, 5), 0.42)
    for position, (row, labels, same) in enumerate(zip(images, captions, right, strict=True), 1):
        axes = figure.add_subplot(len(images), 1, position)
        lefts = side_by_side(axes, row, across)
        axes.set_xticks(lefts + width / 2, [f"{shorten(a, 15)}\n{b}" for a, b in labels])
        for left in lefts[1:][same]:
            _frame(axes, (0, left, height, left + width), GREEN)
    key = Patch(fill=False, edgecolor=GREEN, linewidth=2.5, label="the probe's own person")
    figure.legend(handles=[key], loc="outside lower center")


def by_rank(figure: Figure, shares: Array) -> None:
    axes = one_axes(figure, 3.4, xlabel="matches looked at", ylabel="share of probes")
    axes.plot(np.arange(len(shares)) + 1, shares, marker="o" if len(shares) <= 50 else "", ms=4)
    axes.locator_params("x", integer=True)
    axes.grid(axis="y")


def roc(figure: Figure, false_accepts: Array, true_accepts: Array, equal: float) -> None:
    figure.set_size_inches(5.4, 4.4)
    axes = figure.add_subplot(xlabel="share of impostors accepted")
    axes.set_ylabel("share of true claims accepted")
    axes.plot([0, *false_accepts], [0, *true_accepts], label="as the threshold rises")
    axes.plot([0, 1], [0, 1], ":", color=GREY, lw=1.2, label="guessing")
    axes.plot(equal, 1 - equal, "o", color=ORANGE, ms=9, label=f"equal error, {percent(equal)}")
    axes.legend(loc="lower right")
    axes.grid()


def claims(figure: Figure, edges: Array, shares: Sequence[Array], cut: float, metric: str) -> None:
    axes = one_axes(figure, 3.6, xlabel=f"{metric} distance", ylabel="share of claims of its kind")
    for heights, name, colour in zip(shares, ("true", "false"), (BLUE, ORANGE), strict=True):
        axes.stairs(heights, edges, fill=True, alpha=0.6, color=colour, label=f"{name} claims")
    axes.axvline(cut, color=INK, ls="--", lw=1.2, label="equal error threshold")
    figure.legend(loc="outside lower center", ncols=3)
