"""A tree, drawn from the root down."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from assay.plots.theme import GREY, INK, colour
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CLASSES_COUNTED = 5


class Box(NamedTuple):
    text: str
    shade: int | None  # the number of the class that it answers
    strength: float  # from 0 to 1
    branches: Sequence[tuple[str, Box]]


def tree(figure: Figure, root: Box, classes: Mapping[int, str]) -> None:
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Patch

    axes = figure.add_subplot()
    axes.set_axis_off()
    depths: list[int] = []  # of the leaves so far, which stand one unit apart

    def place(box: Box, depth: int) -> float:
        below = [place(child, depth + 1) for _, child in box.branches]
        x = (below[0] + below[-1]) / 2 if below else len(depths)
        depths.extend([] if below else [depth])
        for (test, _), child in zip(box.branches, below, strict=True):
            axes.plot([x, x, child, child], [depth, *[depth + 0.36] * 2, depth + 1], c=GREY, lw=1)
            gap = {"fc": "white", "ec": "none", "pad": 1}
            axes.text(child, depth + 0.52, test, ha="center", va="center", size=8, bbox=gap)
        tint = [1 - (1 - part) * 0.55 * box.strength for part in to_rgb(colour(box.shade or 0))]
        frame = {"boxstyle": "round,pad=0.35", "fc": tint, "ec": GREY if below else INK, "lw": 0.8}
        axes.text(x, depth, box.text, ha="center", va="center", size=8, bbox=frame)
        return x

    place(root, 0)
    axes.set(xlim=(-0.6, len(depths) - 0.4), ylim=(max(depths) + 0.4, -0.4))
    figure.set_size_inches(max(6.4, 1.15 * len(depths)), 1.9 + 1.35 * max(depths))
    if 0 < len(classes) <= 10:
        counted = "the class that a leaf answers"
        if len(classes) <= MOST_CLASSES_COUNTED:
            counted += "; [counts] are in this order"
        keys = [Patch(fc=colour(i), alpha=0.55, label=shorten(n)) for i, n in classes.items()]
        figure.legend(handles=keys, loc="outside lower center", ncols=5, title=counted)
