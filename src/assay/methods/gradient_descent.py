"""Least squares by gradient descent."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import validate_data

from assay.methods.by_epoch import (
    EPOCHS,
    RATE,
    Array,
    BaseLearner,
    with_ones,
)


class DivergenceError(ValueError):
    """The rate is too high. `errors` holds the cost as it grew."""

    errors: Array


class GradientDescentRegressor(RegressorMixin, BaseLearner):
    """A linear model that walks down its mean squared error from zero, on all rows at once.

    Args:
        rate: The learning rate; `auto` is half the rate at which the walk would diverge.
        epochs: The number of iterations.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rate": [RATE, StrOptions({"auto"})],
        "epochs": [EPOCHS],
    }

    def __init__(self, rate: Any = "auto", epochs: int = 1000) -> None:
        self.rate, self.epochs = rate, epochs

    def starting_weights(self, inputs: int) -> Array:
        return np.zeros(inputs + 1)

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        rows, weights, history, errors = with_ones(X), self._start(X.shape[1]), [], []
        # The cost is a bowl, so its steepest curvature settles which rates overshoot for ever.
        self.rate_limit_ = len(X) / np.linalg.norm(rows, 2) ** 2
        self.rate_ = self.rate_limit_ / 2 if self.rate == "auto" else self.rate
        for _ in range(self.epochs + 1):
            misses = y - rows @ weights
            history.append(weights)
            errors.append(misses @ misses / len(X))
            if errors[-1] > 1e6 * errors[0]:
                break
            weights = weights + self.rate_ * 2 / len(X) * (misses @ rows)
        if self.rate_ >= self.rate_limit_:
            diverged = DivergenceError(
                f"it diverges at rate {self.rate_:g}, where each step overshoots. On these rows "
                f"the rate must be below {self.rate_limit_:.4g}: lower it, or add `scale`."
            )
            diverged.errors = np.array(errors)
            raise diverged
        self.history_, self.errors_ = np.array(history), np.array(errors)
        self.coef_, self.intercept_ = history[-1][:-1], history[-1][-1]
        return self

    def predict(self, X: Any) -> Array:
        return self._rows(X) @ self.coef_ + self.intercept_
