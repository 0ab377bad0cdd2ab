"""The textbook's learning rules, as plain loops over NumPy arrays.

X has the shape (rows, inputs) and y the shape (rows,). Classes are 0 and 1. A bias is the weight of
a last input that is always 1. Row `e` of a history holds the weights after `e` epochs.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, softmax

from assay.arrays import Array


def add_bias_input(X: Array, bias: bool = True) -> Array:
    """X with a last column of ones, if there is to be a bias."""
    return np.column_stack([X, np.ones(len(X))]) if bias else X


def fires(inputs: Array, weights: Array, threshold: float) -> Array:
    """1 where the weighted sum reaches the threshold, as it would on paper, and otherwise 0.

    >>> 0.7 + 0.1 >= 0.8, int(fires(np.ones(2), np.array([0.7, 0.1]), 0.8))
    (False, 1)
    """
    rounding_error = 1e-14 * np.vecdot(abs(inputs), abs(weights))
    return (np.vecdot(inputs, weights) + rounding_error >= threshold).astype(int)


def perceptron_rule(
    X: Array, y: Array, start: Array, rate: float, threshold: float, epochs: int
) -> Iterator[Array]:
    """Yield the weights at the start and after each row, until an epoch has no mistake."""
    weights = start
    updates = np.zeros(len(start))  # summed without the rate, so that no rounding error builds up
    yield weights
    for _ in range(epochs):
        mistakes = 0
        for inputs, target in zip(X, y, strict=True):
            error = target - fires(inputs, weights, threshold)
            if error:
                mistakes += 1
                updates += error * inputs
                weights = start + rate * updates
            yield weights
        if mistakes == 0:
            break


def gradient_descent(X: Array, y: Array, rate: float, iterations: int) -> tuple[Array, Array]:
    """Minimise the mean squared error from zero weights. Returns the history and the costs."""
    weights = np.zeros(X.shape[1])
    history = []
    costs = []
    for _ in range(iterations + 1):
        residuals = y - X @ weights
        history.append(weights)
        costs.append(residuals @ residuals / len(X))
        if costs[-1] > 1e6 * costs[0]:  # it diverges
            break
        gradient = -2 / len(X) * (residuals @ X)
        weights = weights - rate * gradient
    return np.array(history), np.array(costs)


def forward_pass(
    X: Array, hidden_weights: Array, output_weights: Array, bias: bool
) -> tuple[Array, Array]:
    """The outputs of the hidden layer, (rows, hidden + bias), and of the network, (rows,)."""
    hidden = add_bias_input(expit(X @ hidden_weights), bias)
    return hidden, expit(hidden @ output_weights)


def backward_pass(
    y: Array, hidden: Array, output: Array, output_weights: Array, bias: bool
) -> tuple[Array, Array]:
    """The deltas of the hidden neurons, (rows, hidden), and of the output neuron, (rows,)."""
    output_delta = (y - output) * output * (1 - output)
    hidden_delta = np.outer(output_delta, output_weights) * hidden * (1 - hidden)
    return hidden_delta[:, :-1] if bias else hidden_delta, output_delta


def backpropagation(
    X: Array,
    y: Array,
    hidden_weights: Array,
    output_weights: Array,
    rate: float,
    epochs: int,
    bias: bool,
) -> tuple[Array, Array]:
    """Train a sigmoid network with one hidden layer, by one update an epoch, summed over all rows.

    `hidden_weights` has the shape (inputs, hidden), and `output_weights` (hidden + bias,). Returns
    the history, whose rows hold both one after the other, and the mean absolute errors.
    """
    history = []
    errors = []
    for _ in range(epochs + 1):
        hidden, output = forward_pass(X, hidden_weights, output_weights, bias)
        history.append(np.append(hidden_weights, output_weights))
        errors.append(abs(y - output).mean())
        hidden_delta, output_delta = backward_pass(y, hidden, output, output_weights, bias)
        hidden_weights = hidden_weights + rate * (X.T @ hidden_delta)
        output_weights = output_weights + rate * (output_delta @ hidden)
    return np.array(history), np.array(errors)


def winnow(X: Array, y: Array, factor: float, epochs: int) -> tuple[Array, Array]:
    """Littlestone's rule, for X of true and false. Returns the weights and mistakes by epoch."""
    threshold = X.shape[1]
    weights = np.ones(threshold)
    mistakes_by_epoch = []
    for _ in range(epochs):
        mistakes = 0
        for is_on, target in zip(X, y, strict=True):
            if (weights @ is_on >= threshold) != target:
                mistakes += 1
                weights[is_on] *= factor if target else 1 / factor
        mistakes_by_epoch.append(mistakes)
        if mistakes == 0:
            break
    return weights, np.array(mistakes_by_epoch)


def posterior_of_lines(X: Array, y: Array, normals: Array, offsets: Array, noise: float) -> Array:
    """Bayes' rule from a uniform prior: the probability of each hypothesis, given the rows.

    Hypothesis h predicts 1 where `x @ normals[h] > offsets[h]`. A row's class is wrong with the
    probability `noise`.
    """
    mistakes = np.zeros(len(offsets))
    for inputs, target in zip(X, y, strict=True):
        mistakes += (normals @ inputs > offsets) != target
    return softmax(mistakes * np.log(noise / (1 - noise)))
