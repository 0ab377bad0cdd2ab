"""The perceptron rule, row by row."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval

from assay.methods.activations import fires
from assay.methods.by_epoch import (
    EPOCHS,
    RATE,
    Array,
    BaseLearner,
    given_weights,
    with_ones,
)
from assay.methods.two_classes import BaseTwoClasses


class PerceptronRule(BaseTwoClasses, BaseLearner):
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
        "rate": [RATE],
        "epochs": [EPOCHS],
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
        return np.append(
            given_weights(weights, (inputs,), "weights", "one an input"), [0] * self.bias
        )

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
        rows = with_ones(X) if self.bias else X
        moves = np.zeros_like(start)  # summed apart from the rate, so that no rounding builds up
        for _ in range(self.epochs):
            for row, answer in zip(rows, wanted.tolist(), strict=True):
                if error := answer - int(fires(row, weights, 0, self.threshold)):
                    moves += error * row
                    weights = start + self.rate * moves
                yield error, weights

    def sums(self, X: Array, weights: Array) -> Array:
        return (with_ones(X) if self.bias else X) @ weights

    def outputs(self, X: Array, weights: Array) -> Array:
        return fires(with_ones(X) if self.bias else X, weights, 0, self.threshold).astype(int)

    def predict(self, X: Any) -> Array:
        fired = self.outputs(self._rows(X), self.history_[-1])
        return self.classes_[fired]
