"""Activation functions, which turn a neuron's weighted sum into its output."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, softmax

from assay.arrays import Array

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "step": lambda sums: np.heaviside(sums, 1),
    "sigmoid": expit,
    "tanh": np.tanh,
    "relu": lambda sums: np.maximum(sums, 0),
    "softmax": softmax,
}
DERIVATIVES: dict[str, Callable[[Array], Array]] = {
    "sigmoid": lambda sums: expit(sums) * expit(-sums),
    "tanh": lambda sums: 1 - np.tanh(sums) ** 2,
    "relu": lambda sums: np.heaviside(sums, 0),
}
