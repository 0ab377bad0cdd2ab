"""Standard errors of contrasts, which are weighted sums of a linear model's coefficients.

They equal statsmodels' wherever it gives them. But it also gives errors for coefficients that the
data cannot identify, and it refuses CR3 if a one-hot column is 1 in one cluster only.
"""

import numpy as np
import pandas as pd

from assay.arrays import Array

_ROUNDING = 1e-11  # a singular value that is this much smaller than the largest counts as 0
MOST_LEFT_OUT = 200  # clusters, and coefficients; with many clusters, the sandwich is as good


def rank(values: Array, has_intercept: bool) -> int:
    """How many of the columns, with the intercept, are linearly independent."""
    sizes = np.abs(values).max(axis=0, initial=0)
    centred = (values - has_intercept * values.mean(axis=0)) / np.where(sizes > 0, sizes, 1)
    return int(np.linalg.matrix_rank(centred, rtol=_ROUNDING)) + has_intercept


class Design:
    """A design matrix, from which the standard errors of some contrasts follow.

    Args:
        columns: The design matrix, of shape (rows, coefficients).
        weights: Each row's sample weight; for logistic regression, times p (1 − p).
        contrasts: Of shape (terms, coefficients). A term that is not `estimable`, as where
            columns add up to another, gets NaN as its error.
    """

    def __init__(self, columns: Array, weights: Array, contrasts: Array) -> None:
        weighted = columns * np.sqrt(weights, dtype=float)[:, None]
        lengths = np.linalg.norm(weighted, axis=0)
        lengths[lengths == 0] = 1
        triangle = np.linalg.qr(weighted / lengths, "r")
        _, singular_values, directions = np.linalg.svd(triangle, full_matrices=False)
        is_kept = singular_values > singular_values[0] * _ROUNDING
        singular_values = singular_values[is_kept]
        directions = directions[is_kept]
        self.rank = len(directions)

        # A contrast is estimable if it lies in the row space of the design matrix.
        contrasts = contrasts / lengths
        projected = contrasts @ directions.T
        outside = np.linalg.norm(contrasts - projected @ directions, axis=1)
        self.estimable = outside <= 1e-6 * np.linalg.norm(contrasts, axis=1)

        # In this basis, the weighted columns are orthonormal.
        self._rows = columns @ (directions / lengths).T / singular_values
        self._contrasts = projected / singular_values
        self._weights = weights

    def errors(self) -> Array:
        """The classical standard errors, for noise of variance 1."""
        return self._of_contrasts(np.eye(self.rank))

    def sandwich_errors(self, residuals: Array) -> Array:
        """HC0. Here and below, the residuals are multiplied by any sample weights."""
        return self._of_contrasts(self._rows * residuals[:, None])

    def robust_errors(self, residuals: Array) -> Array:
        """HC3, from how far the coefficients move when each row is left out."""
        leverage = self._weights * (self._rows**2).sum(axis=1)
        left_out_residuals = residuals / np.where(leverage < 1 - 1e-9, 1 - leverage, np.inf)
        return self._of_contrasts(self._rows * left_out_residuals[:, None])

    def clustered_errors(self, residuals: Array, clusters: Array) -> Array:
        """CR3, which leaves out each cluster. The sandwich, CR1, is too small with few clusters."""
        count = clusters.max() + 1
        rows = len(clusters)
        scores = pd.DataFrame(self._rows * residuals[:, None]).groupby(clusters).sum()
        if max(count, self.rank) > MOST_LEFT_OUT:
            small_sample = count / (count - 1) * (rows - 1) / max(rows - self.rank, 1)
            return self._of_contrasts(scores.to_numpy()) * np.sqrt(small_sample)
        shifts = []
        for cluster, score in scores.iterrows():
            inside = clusters == cluster
            own_information = self._rows[inside].T * self._weights[inside] @ self._rows[inside]
            inverse = np.linalg.pinv(np.eye(self.rank) - own_information, 1e-9, hermitian=True)
            shifts.append(inverse @ score)
        return self._of_contrasts(np.array(shifts)) * np.sqrt(1 - 1 / count)

    def _of_contrasts(self, shifts: Array) -> Array:
        covariance = shifts.T @ shifts
        variances = (self._contrasts @ covariance * self._contrasts).sum(axis=1)
        return np.where(self.estimable, np.sqrt(variances.clip(0)), np.nan)
