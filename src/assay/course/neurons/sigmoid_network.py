"""A small sigmoid network, trained as it would be by hand."""

from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import expit
from sklearn.utils import check_random_state

from assay._compat import Interval
from assay.arrays import Array
from assay.course.neurons.base import EPOCHS, RATE, BaseLearner, BaseTwoClasses, given_weights


class _Pass(NamedTuple):
    """One pass forward and back: a row for each row of data, and the summed move of each weight."""

    hidden: Array
    output: Array
    output_delta: Array
    hidden_delta: Array
    moves: Array


class SigmoidNetwork(BaseTwoClasses, BaseLearner):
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
        "rate": [RATE],
        "epochs": [EPOCHS],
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
        first = given_weights(
            first, (inputs, self.hidden), "hidden_weights", "a list for each input"
        )
        second = given_weights(second, (self.hidden,), "output_weights", "one a hidden neuron")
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
