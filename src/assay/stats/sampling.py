"""Seeded samples of rows, for plots and for checks that need not see them all."""

from collections.abc import Sized

import numpy as np
from numpy.typing import NDArray


def sample_of(rows: Sized, most: int, seed: int) -> NDArray[np.intp]:
    """The positions of at most `most` rows, in their order."""
    return np.sort(np.random.default_rng(seed).permutation(len(rows))[:most])


def of_all(shown: Sized, rows: Sized) -> str:
    """What a title adds when it shows a sample."""
    return f" ({len(shown):,} of {len(rows):,} rows)" if len(shown) < len(rows) else ""
