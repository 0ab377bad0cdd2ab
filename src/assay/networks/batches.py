"""Which rows a network sees, in what order, and how each image is mirrored and moved."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from assay.arrays import Array
from assay.networks.backend import load_keras


def hold_out(strata: Array, share: float, seed: int) -> tuple[Array, Array]:
    """Rows to learn from, and rows to validate on: of each stratum of two or more, some of both."""
    order = np.random.default_rng(seed).permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    _, starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    wanted = np.minimum(np.maximum(np.round(sizes * share), share > 0), sizes - 1)
    held = np.arange(len(order)) - np.repeat(starts, sizes) < np.repeat(wanted, sizes)
    return np.sort(order[~held]), np.sort(order[held])


def orders(rows: Array, of: int, size: int, shift: int, seed: int, epoch: int) -> Iterator[Array]:
    """For each batch of an epoch: its rows, which are mirrored, and how far each moves each way.

    They depend on no earlier epoch, so training can be resumed. The last batch is filled up from
    the first, so that all have one size.
    """
    random = np.random.default_rng([seed, epoch, 1])
    order = np.resize(random.permutation(rows), (math.ceil(len(rows) / size), size))
    # Each image is mirrored in every other epoch, which shows more than tossing a coin would.
    sides = np.random.default_rng([seed, 0, 2]).integers(2, size=of)
    for chosen in order:
        moves = random.integers(2 * shift + 1, size=(2, size)) - shift
        yield np.array([chosen, (sides[chosen] + epoch) % 2, *moves], np.int32)


def augmented(images: Any, order: Any, flip: bool) -> Any:
    """The images moved by whole pixels, with their edges reflected, on the device."""
    ops = load_keras().ops
    count, height, width, channels = images.shape

    def reflected(size: int, moves: Any) -> Any:
        places = ops.arange(size, dtype="int32") + moves[:, None]
        return size - 1 - ops.abs(size - 1 - ops.abs(places))

    down, across = reflected(height, order[2]), reflected(width, order[3])
    if flip:
        across = ops.where(order[1][:, None] == 1, width - 1 - across, across)
    lines = ops.arange(count, dtype="int32")[:, None] * height + down
    pixels = lines[:, :, None] * width + across[:, None, :]
    return ops.take(ops.reshape(images, (-1, channels)), pixels, axis=0)
