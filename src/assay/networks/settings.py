"""The options of a network, what can be wrong with them, and the outputs that they give."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from assay._compat import Interval, StrOptions
from assay.arrays import Array
from assay.errors import Keys, Mistake, collecting, raise_any
from assay.networks import backend, lookup, optimizers
from assay.networks.layers import Stack, check_written

_COUNT = Interval(Integral, 1, None, closed="left")
_USUAL_LAYERS = ["Normalization", "Flatten", {"Dense": {"units": 64, "activation": "relu"}}]

_VALUES_PER_PREDICTION = 400_000  # so that a batch stays in the processor's cache
Shape = tuple[int | None, ...]  # of one row; None is a width that is known only after fitting


@dataclass(repr=False, eq=False)
class Settings(BaseEstimator):
    layers: list[Any] | None = None
    optimizer: Any = "adam"
    loss: Any = None
    epochs: int = 20
    batch_size: int = 32
    validation: float = 0.1
    patience: int | None = None
    monitor: str = "loss"
    flip: bool = False
    shift: int = 0
    average_mirrored: bool = False
    precision: str = "auto"
    random_state: int | None = None

    score_name: ClassVar[str]
    losses: ClassVar[str]  # a pattern for the names of those that suit the task
    row_scores: ClassVar[Callable[..., Array]]
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "layers": [list, None],
        "optimizer": [str, dict],
        "loss": [str, dict],
        "epochs": [_COUNT],
        "batch_size": [_COUNT],
        "validation": [Interval(Real, 0, 1, closed="left")],
        "patience": [_COUNT, None],
        "monitor": [StrOptions({"loss", "accuracy", "mae"})],
        "flip": ["boolean"],
        "shift": [Interval(Integral, 0, None, closed="left")],
        "average_mirrored": ["boolean"],
        "precision": [StrOptions({"auto", "float32", "mixed"})],
        "random_state": [Interval(Integral, 0, 2**32, closed="left"), None],
    }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def hidden_layers(self) -> list[Any]:
        return _USUAL_LAYERS if self.layers is None else self.layers

    def problems(self, shape: Shape | None) -> list[tuple[Keys, str]]:
        """What is wrong with the options for rows of this shape, and the keys that lead to it."""
        if shape is None and not find_spec("keras"):  # as in a disabled step, which needs no Keras
            return []
        found: list[Mistake] = []
        with collecting(found), backend.seeded(0):
            backend.load_keras()
            with collecting(found):
                self._check_options(shape)
            names = check_written(self.hidden_layers())
            if shape and not (None in shape and "Reshape" in names):  # only it needs the true width
                stack = Stack(tuple(size or 64 for size in shape), is_trial=True)
                stack.extend(self.hidden_layers())
                stack.finish(1, None)
        return [(mistake.at, mistake.message) for mistake in found]

    def _check_options(self, shape: Shape | None) -> None:
        found: list[Mistake] = []
        wrong = {}
        with collecting(found, "optimizer"):
            optimizers.build(self.optimizer, steps=100)
        with collecting(found, "loss"):
            loss = type(lookup.build(self.loss, "loss")).__name__
            if not re.match(self.losses, loss):
                wrong["loss"] = (
                    f"{loss} does not suit {type(self).__name__}, which has one output for each "
                    f"class, or one for a number. Its default is {type(self).loss}."
                )
        if self.monitor not in ("loss", self.score_name):
            wrong["monitor"] = f"{type(self).__name__} can monitor loss or {self.score_name}."
        if self.patience and not self.validation:
            wrong["patience"] = "patience needs a validation set: set validation above 0."
        for option in ("flip", "shift", "average_mirrored"):
            if shape and len(shape) != 3 and getattr(self, option):
                wrong[option] = f"{option} is for images, and this network gets rows of numbers."
        if shape and len(shape) == 3 and self.shift >= min(shape[0] or 1, shape[1] or 1):
            wrong["shift"] = f"A shift of {self.shift} pixels would move the whole image away."
        raise_any(found + [Mistake(message, at=option) for option, message in wrong.items()])

    def outputs(self, network: Any, X: Array) -> Array:
        """The Keras model's outputs, of shape (n_rows, n_outputs).

        Every batch is filled up to one size, so a row gets the same digits alone as among others.
        """
        size = min(256, math.ceil(_VALUES_PER_PREDICTION / X[0].size))
        views = [X, X[:, :, ::-1]] if self.average_mirrored else [X]
        batches = np.resize(np.arange(len(X)), (math.ceil(len(X) / size), size))
        with backend.repeatable():
            outputs = [
                np.concatenate([network.predict_on_batch(view[rows]) for rows in batches])
                for view in views
            ]
        return np.mean(outputs, axis=0)[: len(X)]
