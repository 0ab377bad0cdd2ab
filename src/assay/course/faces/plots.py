"""Faces as they were found, described and matched."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from assay.arrays import Array
from assay.plots.theme import INK
from assay.text import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(NamedTuple):
    image: Array
    caption: str
    boxes: Any = ()  # the top, left, bottom and right of each


def pictures(figure: Figure, shown: Sequence[Picture], across: int) -> None:
    down = (len(shown) - 1) // across + 1
    figure.set_size_inches(7, 0.7 + down * (0.4 + min(2, 6.4 / across)))
    for place, (image, caption, boxes) in enumerate(shown, 1):
        axes = figure.add_subplot(down, across, place)
        axes.imshow(image, "gray")
        axes.set_title(caption, size=8)
        axes.set_axis_off()
        for top, left, bottom, right in boxes:
            corners = [left, right, right, left], [top, top, bottom, bottom]
            axes.fill(*corners, fill=False, edgecolor="C1", lw=2.5, clip_on=False)


def roc(figure: Figure, false_accepts: Array, false_rejects: Array, equal_error: float) -> None:
    axes = figure.add_subplot(xlabel="false accept rate", ylabel="true accept rate")
    axes.plot([0, *false_accepts], [0, *1 - false_rejects], label="as the threshold rises")
    axes.plot([0, 1], [0, 1], ":", color=INK, label="random guessing")
    axes.plot(equal_error, 1 - equal_error, "o", label=f"equal error rate {percent(equal_error)}")
    axes.legend()


def claims(figure: Figure, genuine: Array, impostor: Array, threshold: float, metric: str) -> None:
    axes = figure.add_subplot(xlabel=f"{metric} distance", ylabel="density")
    labels = "genuine claims", "impostors"
    axes.hist([genuine, impostor], 40, density=True, histtype="stepfilled", alpha=0.6, label=labels)
    axes.axvline(threshold, color=INK, ls="--", label="threshold of equal error")
    axes.legend()
