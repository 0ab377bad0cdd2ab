"""A fitted clusterer with its clusters numbered in another order."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin


class Renumbered(ClusterMixin, BaseEstimator):
    """A fitted clusterer whose cluster `n` is called `numbers[n]`. Noise stays -1."""

    def __init__(self, estimator: Any, numbers: list[int]) -> None:
        self.estimator = estimator
        self.numbers = numbers

    def fit(self, X: Any, y: Any = None) -> Self:
        raise ValueError("These numbers belong to one fit. Fit a copy of `estimator` instead.")

    def predict(self, X: Any) -> NDArray[np.intp]:
        return np.array([*self.numbers, -1])[self.estimator.predict(X)]

    def __sklearn_is_fitted__(self) -> bool:
        return True
