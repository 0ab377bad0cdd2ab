"""Seeded samples of rows, for plots and for checks that need not see them all."""

import numpy as np
from numpy.typing import NDArray


def sample_of(rows: int, most: int, seed: int) -> NDArray[np.intp]:
    """The positions of at most `most` rows, in their order."""
    return np.sort(np.random.default_rng(seed).permutation(rows)[:most])


def of_all(shown: int, rows: int) -> str:
    """What a title adds when it shows a sample."""
    return f" ({shown:,} of {rows:,} rows)" if shown < rows else ""
