"""Which rows a network trains on, in what order, and how its images are augmented."""

import math
from typing import NamedTuple

import numpy as np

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


def shifted(images: Array, most: int, random: np.random.Generator) -> Array:
    """Move each image by up to `most` whole pixels each way, reflecting it at the edges.

    Args:
        images: Of shape (n_images, height, width, channels), as is the result.
    """
    n_images, height, width, _ = images.shape
    padded = np.pad(images, [(0, 0), (most, most), (most, most), (0, 0)], "reflect")
    corners = random.integers(2 * most + 1, size=(n_images, 2))
    crops = [
        image[top : top + height, left : left + width]
        for image, (top, left) in zip(padded, corners, strict=True)
    ]
    return np.stack(crops)
