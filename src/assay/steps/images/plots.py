"""Rows of pictures, kernels, and a picture beside its class probabilities."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.plots.theme import (
    DIVERGING,
)
from assay.text import shorten

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def picture_rows(
    figure: Figure,
    rows: Sequence[Sequence[Array]],
    names: Sequence[str],
    heads: Sequence[str] = (),
    xlabel: str = "",
    ylabel: str = "",
) -> None:
    """Named rows of pictures whose values run from 0 to 1, on one axes, which is far quicker."""
    columns = max(map(len, rows))
    inches = min(1.15, 7.0 / columns)
    figure.set_size_inches(max(5.0, 1.6 + columns * inches), 0.9 + len(rows) * inches)
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    _tile(axes, rows, cmap="gray", vmin=0, vmax=1)
    axes.set_yticks(range(len(rows)), names)
    axes.set_xticks(range(len(heads)), heads)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)


def kernels(figure: Figure, weights: Array) -> None:
    """Kernels shaped (kernel, height, width, channel): in colour if they have three channels."""
    columns = 8 if len(weights) > 16 else math.ceil(len(weights) / 2)
    in_colour = weights.shape[-1] == 3
    largest = np.abs(weights).max(axis=(1, 2, 3) if in_colour else None, keepdims=True) + 1e-12
    tiles = weights / largest / 2 + 0.5 if in_colour else weights.mean(axis=-1)
    rows = [list(tiles[start : start + columns]) for start in range(0, len(tiles), columns)]
    figure.set_size_inches(6.4, 1.0 + 0.68 * len(rows))
    key = "; colour: what it responds to; grey: a weight of 0" if in_colour else ""
    axes = figure.add_subplot(xlabel=f"kernel{key}", ylabel="first kernel of the row", xticks=[])
    axes.set_yticks(range(len(rows)), [str(1 + columns * row) for row in range(len(rows))])
    image = _tile(axes, rows, cmap=DIVERGING, vmin=-largest.max(), vmax=largest.max())
    if not in_colour:
        figure.colorbar(image, label="weight" if weights.shape[-1] == 1 else "mean weight")


def probabilities(figure: Figure, picture: Array, top: pd.Series) -> None:
    """A picture beside the probabilities of its most probable classes."""
    figure.set_size_inches(6.4, 3.2)
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    _tile(left, [[picture]], cmap="gray", vmin=0, vmax=1)
    left.set(xticks=[], yticks=[], xlabel="as the model sees it")
    right.barh(range(len(top)), top, tick_label=[shorten(name, 20) for name in top.index])
    right.set(xlabel="probability", ylabel="class", xlim=(0, 1))
    right.invert_yaxis()


def _tile(axes: Axes, rows: Sequence[Sequence[Array]], **colours: Any) -> Any:
    for down, row in enumerate(rows):
        for across, picture in enumerate(row):
            half_high, half_wide = 0.47 * np.array(picture.shape[:2]) / max(picture.shape[:2])
            box = (across - half_wide, across + half_wide, down + half_high, down - half_high)
            flat = picture[..., 0] if picture.ndim == 3 and picture.shape[-1] < 3 else picture
            image = axes.imshow(flat, extent=box, interpolation="nearest", **colours)
    axes.set(xlim=(-0.5, max(map(len, rows)) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.spines[:].set_visible(False)
    return image
