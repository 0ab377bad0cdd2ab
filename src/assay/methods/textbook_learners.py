"""Three learning rules as they are worked by hand. Each keeps its weights and error by epoch.

Row `e` of `history_` and of `errors_` is the state after `e` epochs, so row 0 is the start.
"""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from assay.methods.activations import fires

Array = NDArray[Any]
MAX_EPOCHS = 500_000
MAX_KEPT_WEIGHTS = 5_000_000
_RATE = Interval(Real, 0, None, closed="neither")
_EPOCHS = Interval(Integral, 1, MAX_EPOCHS, closed="both")


class DivergenceError(ValueError):
    """The rate is too high. `errors` holds the cost as it grew."""

    errors: Array


class _Learner(BaseEstimator):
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


class _TwoClasses(ClassifierMixin, _Learner):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _examples(self, X: Any, y: Any) -> tuple[Array, Array]:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, wanted = np.unique(y, return_inverse=True)
        if (found := len(self.classes_)) != 2:
            told = "1 class" if found == 1 else f"{found} classes"
            raise ValueError(f"Only binary classification is supported, and there are {told}.")
        return X, wanted


def _given(weights: Any, shape: tuple[int, ...], option: str, layout: str) -> Array:
    cells = np.array(weights, dtype=object)
    if cells.shape != shape or not all(isinstance(cell, Real) for cell in cells.flat):
        size = " × ".join(map(str, shape))
        raise ValueError(f"{option} should be {size} numbers, {layout}, but it is {weights}.")
    return cells.astype(float).ravel()


def _with_ones(X: Array) -> Array:
    return np.column_stack([X, np.ones(len(X))])


class PerceptronRule(_TwoClasses):
    """One neuron that fires for the second class, and moves its weights after each wrong row.

    It goes through the rows in order, and stops after an epoch without a mistake.

    Args:
        rate: How far a mistake moves each weight, times its input.
        epochs: The most passes over the rows.
        threshold: The neuron fires when its sum reaches this.
        bias: Whether it also learns a weight for a constant input of 1.
        weights: One for each input, to start from; by default zeros.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rate": [_RATE],
        "epochs": [_EPOCHS],
        "threshold": [Interval(Real, None, None, closed="neither")],
        "bias": ["boolean"],
        "weights": ["array-like", None],
    }

    def __init__(
        self,
        rate: float = 0.1,
        epochs: int = 20,
        threshold: float = 0.0,
        bias: bool = True,
        weights: Any = None,
    ) -> None:
        self.rate, self.epochs, self.threshold = rate, epochs, threshold
        self.bias, self.weights = bias, weights

    def starting_weights(self, inputs: int) -> Array:
        weights = np.zeros(inputs) if self.weights is None else self.weights
        return np.append(_given(weights, (inputs,), "weights", "one an input"), [0] * self.bias)

    def fit(self, X: Any, y: Any) -> Self:
        X, wanted = self._examples(X, y)
        history, mistakes = [self._start(X.shape[1])], 0
        for visit, (error, weights) in enumerate(self.visits(X, wanted), 1):
            mistakes += abs(error)
            if visit % len(X) == 0:
                history.append(weights)
                if not mistakes:
                    break
                mistakes = 0
        self.history_ = np.array(history)
        self.errors_ = np.array([(self.outputs(X, one) != wanted).sum() for one in history])
        return self

    def visits(self, X: Array, wanted: Array) -> Iterator[tuple[int, Array]]:
        """For each row of each epoch, its error (wanted less output) and the weights after it."""
        start = weights = self.starting_weights(X.shape[1])
        rows = _with_ones(X) if self.bias else X
        moves = np.zeros_like(start)  # summed apart from the rate, so that no rounding builds up
        for _ in range(self.epochs):
            for row, answer in zip(rows, wanted.tolist(), strict=True):
                if error := answer - int(fires(row, weights, 0, self.threshold)):
                    moves += error * row
                    weights = start + self.rate * moves
                yield error, weights

    def sums(self, X: Array, weights: Array) -> Array:
        return (_with_ones(X) if self.bias else X) @ weights

    def outputs(self, X: Array, weights: Array) -> Array:
        return fires(_with_ones(X) if self.bias else X, weights, 0, self.threshold).astype(int)

    def predict(self, X: Any) -> Array:
        fired = self.outputs(self._rows(X), self.history_[-1])
        return self.classes_[fired]


class _Pass(NamedTuple):
    """One pass forward and back: a row for each row of data, and the summed move of each weight."""

    hidden: Array
    output: Array
    output_delta: Array
    hidden_delta: Array
    moves: Array


class SigmoidNetwork(_TwoClasses):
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

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "hidden": [Interval(Integral, 1, 100, closed="both")],
        "rate": [_RATE],
        "epochs": [_EPOCHS],
        "bias": ["boolean"],
        "hidden_weights": ["array-like", None],
        "output_weights": ["array-like", None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        hidden: int = 3,
        rate: float = 0.3,
        epochs: int = 1000,
        bias: bool = True,
        hidden_weights: Any = None,
        output_weights: Any = None,
        random_state: Any = None,
    ) -> None:
        self.hidden, self.rate, self.epochs, self.bias = hidden, rate, epochs, bias
        self.hidden_weights, self.output_weights = hidden_weights, output_weights
        self.random_state = random_state

    def starting_weights(self, inputs: int) -> Array:
        drawn = check_random_state(self.random_state).uniform(-1, 1, (inputs + 1, self.hidden))
        first = drawn[:-1] if self.hidden_weights is None else self.hidden_weights
        second = drawn[-1] if self.output_weights is None else self.output_weights
        first = _given(first, (inputs, self.hidden), "hidden_weights", "a list for each input")
        second = _given(second, (self.hidden,), "output_weights", "one a hidden neuron")
        return np.concatenate([first, [0] * self.hidden * self.bias, second, [0] * self.bias])

    def layers(self, weights: Array) -> tuple[Array, Array]:
        """The hidden weights by input and the output weights; biases come last in each."""
        cut = len(weights) - self.hidden - self.bias
        return weights[:cut].reshape(-1, self.hidden), weights[cut:]

    def fit(self, X: Any, y: Any) -> Self:
        X, wanted = self._examples(X, y)
        weights, history, errors = self._start(X.shape[1]), [], []
        for _ in range(self.epochs + 1):
            done = self.propagate(X, wanted, weights)
            history.append(weights)
            errors.append(np.abs(wanted - done.output).sum() / len(X))
            weights = weights + self.rate * done.moves
        self.history_, self.errors_ = np.array(history), np.array(errors)
        return self

    def propagate(self, X: Array, wanted: Array, weights: Array) -> _Pass:
        hidden, output = self._forward(X, weights)
        output_delta = (wanted - output) * output * (1 - output)
        onward = self.layers(weights)[1][: self.hidden]
        hidden_delta = output_delta[:, None] * onward * hidden * (1 - hidden)
        moves = [(X.T @ hidden_delta).ravel(), output_delta @ hidden]
        if self.bias:
            moves = [moves[0], hidden_delta.sum(0), moves[1], output_delta.sum(keepdims=True)]
        return _Pass(hidden, output, output_delta, hidden_delta, np.concatenate(moves))

    def _forward(self, X: Array, weights: Array) -> tuple[Array, Array]:
        first, second = self.layers(weights)
        if not self.bias:
            hidden = expit(X @ first)
            return hidden, expit(hidden @ second)
        hidden = expit(X @ first[:-1] + first[-1])
        return hidden, expit(hidden @ second[:-1] + second[-1])

    def outputs(self, X: Array, weights: Array) -> Array:
        return self._forward(X, weights)[1]

    def predict_proba(self, X: Any) -> Array:
        output = self.outputs(self._rows(X), self.history_[-1])
        return np.column_stack([1 - output, output])

    def predict(self, X: Any) -> Array:
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]


class GradientDescentRegressor(RegressorMixin, _Learner):
    """A linear model that walks down its mean squared error from zero, on all rows at once.

    Args:
        rate: The learning rate; `auto` is half the rate at which the walk would diverge.
        epochs: The number of iterations.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rate": [_RATE, StrOptions({"auto"})],
        "epochs": [_EPOCHS],
    }

    def __init__(self, rate: Any = "auto", epochs: int = 1000) -> None:
        self.rate, self.epochs = rate, epochs

    def starting_weights(self, inputs: int) -> Array:
        return np.zeros(inputs + 1)

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        rows, weights, history, errors = _with_ones(X), self._start(X.shape[1]), [], []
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
