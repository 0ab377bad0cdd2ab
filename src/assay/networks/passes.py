"""Batches through a network, forwards to predict or both ways to learn.

A step is Keras's own `train_step`, compiled once for one batch size. Keras's `fit` compiles twice
or more, and spends longer on a small batch than its arithmetic takes. Nothing here waits for the
device: what a step returns is only fetched when it is read.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from assay.arrays import Array
from assay.networks.backend import compiled, load_keras, on_jax, on_tensorflow, repeatable

_VALUES_PER_PASS = 400_000  # so that a batch stays in the processor's cache
# Arrays with an entry for each of some batches, and how many of those count. The arrays are of one
# length, so that nothing is compiled twice.
Feed = tuple[tuple[Array, ...], Any]
Epoch = Callable[[list[Any], Iterable[Feed]], Iterator[dict[str, Any]]]


def learner(network: Any, batch_of: Callable[..., Any]) -> Epoch:
    """A function of what stays on the device and of feeds, which yields the scores after each feed.

    It learns from `batch_of(*resident, *entries)` for each batch's entries.
    """
    network.optimizer.build(network.trainable_weights)
    # The metrics make their variables when first used. In a compiled step, JAX cannot have that,
    # and TensorFlow would trace it twice.
    outputs = np.ones((1, *network.output_shape[1:]), np.float32)
    y = np.zeros(1) if type(network.loss).__name__.startswith("Sparse") else outputs
    network.compute_metrics(None, y, outputs)
    if on_jax():
        return _stateless_learner(network, batch_of)

    def steps(resident: list[Any], feed: tuple[Any, ...], count: Any) -> dict[str, Any]:
        def step(at: Any) -> tuple[Any]:
            network.train_step(batch_of(*resident, *(entries[at] for entries in feed)))
            return (at + 1,)

        ops = load_keras().ops
        ops.while_loop(lambda at: at < count, step, (0,))
        return network.get_metrics_result()

    run = compiled(steps)
    return lambda resident, feeds: (run(resident, *feed) for feed in feeds)


def _stateless_learner(network: Any, batch_of: Callable[..., Any]) -> Epoch:
    step = compiled(
        lambda state, *feed: network.train_step(state, batch_of(*feed)), donate_argnums=0
    )
    groups = [network.trainable_variables, network.non_trainable_variables]
    groups += [network.optimizer.variables, network.metrics_variables]

    def epoch(resident: list[Any], feeds: Iterable[Feed]) -> Iterator[dict[str, Any]]:
        state = tuple([variable.value for variable in group] for group in groups)
        for feed, count in feeds:
            for at in range(count):  # a call costs JAX too little for a compiled loop to pay
                scores, state = step(state, *resident, *(entries[at] for entries in feed))
            yield scores
        for group, values in zip(groups, state, strict=True):
            for variable, value in zip(group, values, strict=True):
                variable.assign(value)

    return epoch


def predictor(network: Any) -> Callable[[Array], Array]:
    """A function from any number of rows to the network's outputs.

    Every batch is padded to one size, so a row gets the same digits alone as among others.
    """
    size = min(256, max(1, _VALUES_PER_PASS // math.prod(network.input_shape[1:])))
    forward = _forward(network)

    def padded(some: Array) -> Array:
        batch = np.zeros((size, *some.shape[1:]), some.dtype)
        batch[: len(some)] = some
        return batch

    def predict(rows: Array) -> Array:
        with repeatable():
            outputs = [forward(padded(rows[at : at + size])) for at in range(0, len(rows), size)]
        return np.concatenate([np.asarray(one) for one in outputs])[: len(rows)]

    return predict


def _forward(network: Any) -> Callable[[Array], Any]:
    cast = load_keras().ops.cast
    if on_tensorflow():
        return compiled(lambda rows: network(cast(rows, "float32"), training=False))
    if not on_jax():
        return network.predict_on_batch
    groups = network.trainable_variables, network.non_trainable_variables
    call = compiled(
        lambda state, rows: network.stateless_call(*state, cast(rows, "float32"), training=False)[0]
    )
    return lambda rows: call([[variable.value for variable in group] for group in groups], rows)


@cache
def quicker_layers() -> dict[str, Any]:
    """Subclasses that train with the same weights as Keras's layers, in less time."""
    if not on_tensorflow():
        return {}
    import tensorflow as tf

    keras = load_keras()

    class FusedBatchNormalization(keras.layers.BatchNormalization):  # type: ignore[name-defined]
        """One kernel each way, where Keras makes a dozen passes over the batch in float32."""

        def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
            usual = self.axis == -1 and self.scale and self.center and self.epsilon > 2e-5
            usual = usual and not getattr(self, "renorm", False)
            if not (training and usual and mask is None and len(inputs.shape) == 4):
                return super().call(inputs, training=training, mask=mask)
            outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
                inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
            )
            count = math.prod(inputs.shape[:3])
            variance *= (count - 1) / count  # the kernel's is unbiased, and Keras's is not
            for average, new in (self.moving_mean, mean), (self.moving_variance, variance):
                average.value.assign_sub((average.value - new) * (1 - self.momentum))
            return outputs

    return {"BatchNormalization": FusedBatchNormalization}
