"""Rows of pictures, kernels, and a picture beside its class probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.text import shorten

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

KERNELS_ACROSS = 8


def picture_rows(
    figure: Figure,
    rows: Sequence[Sequence[Array] | Array],
    names: Sequence[str],
    heads: Sequence[str] = (),
    xlabel: str = "",
    ylabel: str = "",
) -> None:
    """Named rows of pictures whose values run from 0 to 1, on one axes, which is far quicker."""
    columns = max(map(len, rows))
    inches = min(1.15, 7.0 / columns)
    figure.set_size_inches(max(5.0, 1.6 + columns * inches), 0.9 + len(rows) * inches)
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel, frame_on=False)
    for down, row in enumerate(rows):
        for across, picture in enumerate(row):
            half_high, half_wide = 0.47 * np.array(picture.shape[:2]) / max(picture.shape[:2])
            box = (across - half_wide, across + half_wide, down + half_high, down - half_high)
            _show(axes, picture, extent=box)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(names)), names)
    axes.set_xticks(range(len(heads)), heads)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)


def kernels(figure: Figure, weights: Array) -> None:
    """Kernels shaped (kernel, height, width, channel): in colour if they have three channels."""
    tiles = weights if weights.shape[-1] == 3 else weights.mean(axis=-1)
    rows = {
        str(start + 1): list(map(around_grey, tiles[start : start + KERNELS_ACROSS]))
        for start in range(0, len(tiles), KERNELS_ACROSS)
    }
    key = "grey is a weight of 0, and dark is negative"
    picture_rows(figure, list(rows.values()), list(rows), (), key, "first kernel of the row")


def around_grey(values: Array) -> Array:
    """Signed values as shades from 0 to 1, with 0 at the middle."""
    return shades(values) / 2 + 0.5


def shades(values: Array) -> Array:
    """The values, scaled so that the largest in size is 1."""
    return values / (np.abs(values).max() or 1)


def probabilities(figure: Figure, picture: Array, top: pd.Series) -> None:
    """A picture beside the probabilities of its most probable classes."""
    figure.set_figheight(3.2)
    left, right = figure.subplots(1, 2)
    _show(left, picture)
    left.set(xticks=[], yticks=[], xlabel="as the model sees it")
    right.barh(range(len(top)), top, tick_label=[shorten(name, 20) for name in top.index])
    right.set(xlabel="probability", ylabel="class", xlim=(0, 1))
    right.invert_yaxis()


def _show(axes: Axes, picture: Array, **options: Any) -> None:
    pixels = picture[..., 0] if picture.ndim == 3 and picture.shape[-1] < 3 else picture
    axes.imshow(pixels, "gray", vmin=0, vmax=1, interpolation="nearest", **options)
