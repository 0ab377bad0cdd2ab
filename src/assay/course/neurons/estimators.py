"""The learning rules that `trace_learning` shows, as scikit-learn estimators.

Row `e` of `history_` holds the weights after `e` epochs, and `errors_[e]` the training error.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from assay._compat import Interval, StrOptions
from assay.arrays import Array
from assay.course.neurons.base import BinaryClassifier, ProbabilisticClassifier, rows_to_predict
from assay.course.neurons.learning_rules import (
    add_bias_input,
    backpropagation,
    fires,
    forward_pass,
    gradient_descent,
    perceptron_rule,
)

MAX_KEPT_WEIGHTS = 5_000_000
RATE = Interval(Real, 0, None, closed="neither")
EPOCHS = Interval(Integral, 1, 500_000, closed="both")


class _KeepsHistory(BaseEstimator):
    """Each subclass has `_start(n_inputs)`, which gives all its starting weights in one row.

    A classifier also has `outputs(X, weights)`, for any row of the history.
    """

    def problems(self, shape: tuple[Any, ...] | None) -> list[tuple[tuple[str, ...], str]]:
        """What is wrong with fitting rows of this shape."""
        try:
            if shape and shape[0]:
                self._checked_start(np.prod(shape))
        except ValueError as error:
            return [((), f"{type(self).__name__} cannot start: {error}")]
        return []

    def _output(self, X: Array) -> Array:
        return self.outputs(X, self.history_[-1])

    def _checked_start(self, n_inputs: int) -> Array:
        weights = self._start(n_inputs)
        if len(weights) * self.epochs > MAX_KEPT_WEIGHTS:
            raise ValueError(
                f"{len(weights):,} weights × {self.epochs:,} epochs is over the limit of "
                f"{MAX_KEPT_WEIGHTS:,}. Lower epochs, or use fewer columns."
            )
        return weights

    def _given(self, option: str, default: Array) -> Array:
        """The weights under this option, which must have the shape of the default."""
        given = getattr(self, option)
        weights = np.array(default if given is None else given, object)
        if weights.shape != default.shape or not all(isinstance(w, Real) for w in weights.flat):
            size = " × ".join(map(str, default.shape))
            raise ValueError(f"{option} should be {size} numbers, but it is {given}.")
        return weights.astype(float)


@dataclass(repr=False, eq=False)
class PerceptronRule(BinaryClassifier, _KeepsHistory):
    """One neuron that fires for the second class, and updates its weights after each wrong row.

    It goes through the rows in order, and stops after an epoch without a mistake.

    Args:
        rate: The learning rate.
        epochs: The largest number of passes over the rows.
        threshold: The neuron fires when its weighted sum reaches this.
        bias: Whether it also learns a weight for a constant input of 1.
        weights: The starting weights, one for each input; by default zeros.
    """

    rate: float = 0.1
    epochs: int = 20
    threshold: float = 0.0
    bias: bool = True
    weights: Any = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rate": [RATE],
        "epochs": [EPOCHS],
        "threshold": [Interval(Real, None, None, closed="neither")],
        "bias": ["boolean"],
        "weights": ["array-like", None],
    }

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_rows(X, y)
        self.history_ = np.array([*islice(self.weights_by_row(X, y), 0, None, len(X))])
        self.errors_ = np.array([(self.outputs(X, one) != y).sum() for one in self.history_])
        return self

    def weights_by_row(self, X: Array, y: Array) -> Iterator[Array]:
        """The weights at the start, and after each row of each epoch."""
        start = self._checked_start(X.shape[1])
        inputs = add_bias_input(X, self.bias)
        return perceptron_rule(inputs, y, start, self.rate, self.threshold, self.epochs)

    def outputs(self, X: Array, weights: Array) -> Array:
        return fires(add_bias_input(X, self.bias), weights, self.threshold)

    def _start(self, n_inputs: int) -> Array:
        return np.append(self._given("weights", np.zeros(n_inputs)), [0] * self.bias)


class DivergenceError(ValueError):
    """The learning rate is too high. `errors` holds the cost as it grew."""

    errors: Array


@dataclass(repr=False, eq=False)
class GradientDescentRegressor(RegressorMixin, _KeepsHistory):
    """Linear regression by batch gradient descent on the mean squared error, from zero weights.

    Args:
        rate: The learning rate; `auto` is half the rate at which it would diverge.
        epochs: The number of iterations.
    """

    rate: Any = "auto"
    epochs: int = 1000

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rate": [RATE, StrOptions({"auto"})],
        "epochs": [EPOCHS],
    }

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        self._checked_start(X.shape[1])
        inputs = add_bias_input(X)
        # The cost is a bowl, so its steepest curvature decides which rates overshoot for ever.
        self.rate_limit_ = len(X) / np.linalg.norm(inputs, 2) ** 2
        self.rate_ = self.rate_limit_ / 2 if self.rate == "auto" else self.rate
        self.history_, self.errors_ = gradient_descent(inputs, y, self.rate_, self.epochs)
        if self.rate_ >= self.rate_limit_:
            diverged = DivergenceError(
                f"it diverges at the learning rate {self.rate_:g}. On these rows the rate must be "
                f"below {self.rate_limit_:.4g}: lower it, or add `scale`."
            )
            diverged.errors = self.errors_
            raise diverged
        self.coef_ = self.history_[-1, :-1]
        self.intercept_ = self.history_[-1, -1]
        return self

    def predict(self, X: Any) -> Array:
        return rows_to_predict(self, X) @ self.coef_ + self.intercept_

    def _start(self, n_inputs: int) -> Array:
        return np.zeros(n_inputs + 1)


@dataclass(repr=False, eq=False)
class SigmoidNetwork(ProbabilisticClassifier, _KeepsHistory):
    """One hidden layer and one output, all sigmoid, trained by backpropagation of squared error.

    An epoch is one update, summed over all rows. The output stands for the second class.

    Args:
        hidden: The number of hidden neurons.
        rate: The learning rate.
        epochs: The number of updates.
        bias: Whether each neuron also learns a bias, which starts at zero.
        hidden_weights: To start from: a list for each input, with a weight for each hidden neuron.
        output_weights: To start from: a weight for each hidden neuron.
        random_state: Draws the weights that are not given, between −1 and 1.
    """

    hidden: int = 3
    rate: float = 0.3
    epochs: int = 1000
    bias: bool = True
    hidden_weights: Any = None
    output_weights: Any = None
    random_state: Any = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "hidden": [Interval(Integral, 1, 100, closed="both")],
        "rate": [RATE],
        "epochs": [EPOCHS],
        "bias": ["boolean"],
        "hidden_weights": ["array-like", None],
        "output_weights": ["array-like", None],
        "random_state": ["random_state"],
    }

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_rows(X, y)
        hidden_weights, output_weights = self.layers(self._checked_start(X.shape[1]))
        inputs = add_bias_input(X, self.bias)
        self.history_, self.errors_ = backpropagation(
            inputs, y, hidden_weights, output_weights, self.rate, self.epochs, self.bias
        )
        return self

    def layers(self, weights: Array) -> tuple[Array, Array]:
        """A row of the history, as the hidden weights and the output weights."""
        hidden_weights, output_weights = np.split(weights, [-self.hidden - self.bias])
        return hidden_weights.reshape(-1, self.hidden), output_weights

    def forward(self, X: Array, weights: Array) -> tuple[Array, Array]:
        return forward_pass(add_bias_input(X, self.bias), *self.layers(weights), self.bias)

    def outputs(self, X: Array, weights: Array) -> Array:
        return self.forward(X, weights)[1]

    def _start(self, n_inputs: int) -> Array:
        drawn = check_random_state(self.random_state).uniform(-1, 1, (n_inputs + 1, self.hidden))
        hidden_weights = self._given("hidden_weights", drawn[:-1])
        output_weights = self._given("output_weights", drawn[-1])
        bias = [0] * self.bias
        return np.concatenate([*hidden_weights, bias * self.hidden, output_weights, bias])
