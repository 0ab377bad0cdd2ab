"""What the textbook learners share. Each keeps its weights and its error by epoch.

Row `e` of `history_` and of `errors_` is the state after `e` epochs, so row 0 is the start.
"""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import Interval
from assay.arrays import Array

MAX_EPOCHS = 500_000
MAX_KEPT_WEIGHTS = 5_000_000
RATE = Interval(Real, 0, None, closed="neither")
EPOCHS = Interval(Integral, 1, MAX_EPOCHS, closed="both")


class BaseLearner(BaseEstimator):
    epochs: int

    def starting_weights(self, inputs: int) -> Array:
        """All the weights in one row. Raises ValueError if those given do not suit `inputs`."""
        raise NotImplementedError

    def problems(self, shape: tuple[int | None, ...] | None) -> list[tuple[tuple[str, ...], str]]:
        """What can be told from the shape of a row, before fitting."""
        try:
            if shape and shape[0] is not None:
                self._start(int(np.prod(np.array(shape))))
        except ValueError as error:
            return [((), f"{type(self).__name__} cannot start: {error}")]
        return []

    def _start(self, inputs: int) -> Array:
        weights = self.starting_weights(inputs)
        if len(weights) * self.epochs > MAX_KEPT_WEIGHTS:
            raise ValueError(
                f"keeping {len(weights):,} weights for each of {self.epochs:,} epochs is over the "
                f"limit of {MAX_KEPT_WEIGHTS:,} values. Lower epochs, or use fewer columns."
            )
        return weights

    def _rows(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=float)


def given_weights(weights: Any, shape: tuple[int, ...], option: str, layout: str) -> Array:
    cells = np.array(weights, dtype=object)
    if cells.shape != shape or not all(isinstance(cell, Real) for cell in cells.flat):
        size = " × ".join(map(str, shape))
        raise ValueError(f"{option} should be {size} numbers, {layout}, but it is {weights}.")
    return cells.astype(float).ravel()


def with_ones(X: Array) -> Array:
    return np.column_stack([X, np.ones(len(X))])


class BaseTwoClasses(ClassifierMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _examples(self, X: Any, y: Any) -> tuple[Array, Array]:
        """The rows, and a 1 for each that is of the second class."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, wanted = np.unique(y, return_inverse=True)
        if (found := len(self.classes_)) != 2:
            raise ValueError(
                f"Only binary classification is supported. Found {found} class(es); for more, "
                "make this the estimator of a OneVsRestClassifier."
            )
        return X, wanted
