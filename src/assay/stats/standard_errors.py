"""Standard errors of weighted sums of a linear model's coefficients.

statsmodels is slow to load, and gives errors also for coefficients that the data cannot settle.
"""

import numpy as np
import pandas as pd

from assay.arrays import Array

_ROUNDING = 1e-11  # a direction that is this much shorter than the longest is none
MOST_LEFT_OUT = 200  # blocks, and coefficients; with many blocks, the sandwich is as good


def rank(values: Array, has_intercept: bool) -> int:
    """How many of the columns, with the intercept, are not sums of others."""
    sizes = np.abs(values).max(axis=0, initial=0)
    centred = (values - has_intercept * values.mean(axis=0)) / np.where(sizes > 0, sizes, 1)
    singular = np.linalg.svd(centred, compute_uv=False)
    return int((singular > singular.max(initial=0) * _ROUNDING).sum()) + has_intercept


class Design:
    """A model's columns and its rows' weights. Errors are of each row of `contrasts` times the
    coefficients, and NaN where that is not `settled`, as with columns that add up to another.
    """

    def __init__(self, columns: Array, weights: Array, contrasts: Array) -> None:
        weighted = columns * np.sqrt(weights, dtype=float)[:, None]
        lengths = np.linalg.norm(weighted, axis=0)
        lengths[lengths == 0] = 1
        _, sizes, axes = np.linalg.svd(np.linalg.qr(weighted / lengths, "r"), full_matrices=False)
        self.rank = int((sizes > sizes[0] * _ROUNDING).sum())
        sizes, axes, contrasts = sizes[: self.rank], axes[: self.rank], contrasts / lengths
        along = contrasts @ axes.T
        outside = np.linalg.norm(contrasts - along @ axes, axis=1)
        self.settled = outside <= 1e-6 * np.linalg.norm(contrasts, axis=1)
        # In these directions, the weighted columns are orthonormal.
        self._rows, self._contrasts = columns @ (axes / lengths).T / sizes, along / sizes
        self._weights = weights

    def errors(self) -> Array:
        """For noise of size 1."""
        return self._from(np.eye(self.rank))

    def robust_errors(self, residuals: Array) -> Array:
        """From how far the fit moves without each row, which is known as HC3."""
        rest = 1 - self._weights * (self._rows**2).sum(axis=1)
        return self._from(self._rows * (residuals / np.where(rest > 1e-9, rest, np.inf))[:, None])

    def clustered_errors(self, residuals: Array, blocks: Array) -> Array:
        """The same without each block (CR3). The usual sandwich is too small with few of them."""
        if max(count := blocks.max() + 1, self.rank) > MOST_LEFT_OUT:
            pulls = pd.DataFrame(self._rows * residuals[:, None]).groupby(blocks).sum().to_numpy()
            small_sample = count / (count - 1) * (len(blocks) - 1) / max(len(blocks) - self.rank, 1)
            return self._from(pulls) * np.sqrt(small_sample)
        moves = []
        for block in np.unique(blocks):
            rows, weights = self._rows[inside := blocks == block], self._weights[inside]
            rest = np.eye(self.rank) - rows.T * weights @ rows
            moves.append(np.linalg.pinv(rest, 1e-9, hermitian=True) @ residuals[inside].dot(rows))
        return self._from(np.array(moves)) * np.sqrt(1 - 1 / count)

    def _from(self, moves: Array) -> Array:
        variances = (self._contrasts @ (moves.T @ moves) * self._contrasts).sum(axis=1)
        return np.where(self.settled, np.sqrt(variances.clip(0)), np.nan)
