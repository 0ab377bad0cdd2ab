"""Optimizers and learning-rate schedules: Keras's, and one of each for short trainings."""

import math
from functools import partial
from typing import Any

from assay.networks import lookup
from assay.networks.backend import load_keras


def build(written: Any, steps: int) -> Any:
    """The optimizer for a training of `steps` batches."""
    return lookup.build(written, "optimizer", ours(steps))


def ours(steps: int) -> dict[str, lookup.Makers]:
    """What an experiment can name besides Keras's own, by kind."""
    return {
        "optimizer": {"ConvMuon": conv_muon},
        "schedule": {"OneCycle": partial(one_cycle, steps)},
    }


def one_cycle(steps: int, /, peak: float, warm_up: float = 0.2) -> Any:
    """A rate that climbs to `peak` over the first `warm_up` of training, then falls to zero."""
    if not (peak > 0 and 0 <= warm_up < 1):
        raise ValueError("peak should be above 0, and warm_up a share from 0 to below 1.")
    keras = load_keras()
    climb = max(1.0, warm_up * steps)

    class OneCycle(keras.optimizers.schedules.LearningRateSchedule):  # type: ignore[name-defined]
        def __call__(self, step: Any) -> Any:
            done = keras.ops.cast(step, "float32")
            rising = (done + 1) / climb
            falling = (steps - done) / (steps + 1 - climb)
            return peak * keras.ops.minimum(rising, falling)

    return OneCycle()


def conv_muon(learning_rate: Any = 0.01, momentum: float = 0.8, weight_decay: float = 0.0) -> Any:
    """Muon for the kernels of hidden layers, and Adam for all other weights.

    Muon evens out the directions of each update, and so learns more from an epoch than Adam.
    Keras's own leaves convolutions to Adam; this one takes each kernel as a matrix.
    """
    if not 0 <= momentum < 1:
        raise ValueError(f"momentum should be from 0 to below 1, but it is {momentum}.")
    keras = load_keras()

    class ConvMuon(keras.optimizers.Adam):  # type: ignore[name-defined]
        def build(self, variables: list[Any]) -> None:
            kernels = [one for one in variables if one.ndim > 1 and "output" not in one.path]
            self.exclude_from_weight_decay([one for one in variables if one.ndim == 1])
            super().build(variables)
            self.trends = [self.add_variable_from_reference(one, "trend") for one in kernels]
            self.places = {
                self._get_variable_index(one): place for place, one in enumerate(kernels)
            }

        def update_step(self, gradient: Any, variable: Any, rate: Any) -> None:
            place = self.places.get(self._get_variable_index(variable))
            if place is None:
                super().update_step(gradient, variable, rate)
                return
            gradient = keras.ops.convert_to_tensor(gradient, sparse=False)
            trend = momentum * self.trends[place] + gradient
            self.assign(self.trends[place], trend)
            matrix = keras.ops.reshape(gradient + momentum * trend, (-1, variable.shape[-1]))
            size = 0.2 * math.sqrt(max(matrix.shape))  # that of Adam's steps, so one rate serves
            update = keras.ops.reshape(orthogonalised(matrix), variable.shape)
            self.assign_sub(variable, update * (rate * size))

    return ConvMuon(learning_rate, weight_decay=weight_decay or None)


def orthogonalised(matrix: Any) -> Any:
    """The matrix with its singular values pushed towards 1, by 3 Newton-Schulz iterations."""
    ops = load_keras().ops
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = ops.transpose(matrix) if is_tall else matrix
    wide = wide * ops.rsqrt(ops.sum(wide * wide) + 1e-20)
    for _ in range(3):
        gram = wide @ ops.transpose(wide)
        wide = 3.4445 * wide + (2.0315 * (gram @ gram) - 4.775 * gram) @ wide
    return ops.transpose(wide) if is_tall else wide
