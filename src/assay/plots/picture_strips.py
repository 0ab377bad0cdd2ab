"""Pictures side by side on one axes, which is far quicker than an axes for each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def side_by_side(
    axes: Axes, images: NDArray[Any], slots: int = 0, white: float | None = None
) -> NDArray[Any]:
    """Returns where their left edges are. By default, the brightest value is `white`."""
    gap = 1 + images.shape[2] // 14
    room = [(0, max(slots - len(images), 0)), (0, 0), (0, gap), (0, 0)]
    spaced = np.pad(images / (white or max(images.max(), 1e-9)), room, constant_values=1)
    joined = np.hstack(list(spaced)).clip(0, 1)
    axes.imshow(joined[..., 0] if joined.shape[2] < 3 else joined[..., :3], "gray", vmin=0, vmax=1)
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.tick_params(length=0, labelsize=8.5)
    return np.arange(len(images)) * spaced.shape[2]
