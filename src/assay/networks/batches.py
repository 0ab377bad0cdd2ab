"""Which rows a network trains on, in what order, and how its images are augmented."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from assay.arrays import Array


class Rows(NamedTuple):
    """Rows as Keras takes them."""

    X: Array
    y: Array  # one-hot, or a column of class codes or numbers
    loss_weight: Array  # the sample weight, times that of the class or the target's scale
    sample_weight: Array


def validation_mask(strata: Array, share: float, seed: int) -> Array:
    """Mark a random share of each stratum. One of two rows or more has rows on both sides."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    is_validation = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        rows = shuffled[strata[shuffled] == stratum]
        wanted = max(round(share * len(rows)), math.ceil(share))
        is_validation[rows[: min(wanted, len(rows) - 1)]] = True
    return is_validation


def mirrored(images: Array) -> Array:
    """Flip each image from left to right. A copy of a reversed view would take much longer."""
    return images.take(range(images.shape[2])[::-1], axis=2)


def shifted(images: Array, most: int, random: np.random.Generator) -> Array:
    """Move each image by up to `most` whole pixels each way, reflecting it at the edges.

    Args:
        images: Of shape (n_images, height, width, channels), as is the result.
    """
    padded = np.pad(images, [(0, 0), (most, most), (most, most), (0, 0)], "reflect")
    tops, lefts = random.integers(2 * most + 1, size=(len(images), 2)).T
    crops = sliding_window_view(padded, (1, *images.shape[1:]))
    return crops[range(len(images)), tops, lefts, 0, 0]
