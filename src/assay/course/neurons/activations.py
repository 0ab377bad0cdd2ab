"""What a neuron makes of its weighted sum."""

from collections.abc import Callable

import numpy as np

from assay.arrays import Array


def fires(inputs: Array, weights: Array, bias: float, threshold: float) -> Array:
    """Whether the weighted sum reaches the threshold, as it would on paper.

    >>> 0.7 + 0.1 >= 0.8, bool(fires(np.ones(2), np.array([0.7, 0.1]), 0, 0.8))
    (False, True)
    """
    rounding = 1e-14 * (np.abs(inputs) @ np.abs(weights) + abs(bias))
    return inputs @ weights + bias + rounding >= threshold


def sigmoid(sums: Array) -> Array:
    return np.exp(-np.logaddexp(0, -sums))  # 1 / (1 + exp(-sums)) would overflow


def softmax(sums: Array) -> Array:
    powers = np.exp(sums - sums.max())
    return powers / powers.sum()


CURVES: dict[str, Callable[[Array], Array]] = {
    "step": lambda sums: (sums >= 0).astype(float),
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "relu": lambda sums: np.maximum(sums, 0),
}
SLOPES: dict[str, Callable[[Array], Array]] = {
    "step": np.zeros_like,
    "sigmoid": lambda sums: sigmoid(sums) * sigmoid(-sums),
    "tanh": lambda sums: 1 - np.tanh(sums) ** 2,
    "relu": lambda sums: (sums > 0).astype(float),
}
