"""One batch through a network, forwards to predict or both ways to learn.

On TensorFlow each pass is traced once, for one batch size, and called with nothing in between.
Keras's own loops trace twice or more, and spend longer on a small batch than its arithmetic takes.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from assay.arrays import Array
from assay.networks.backend import load_keras, on_tensorflow

_VALUES_PER_PASS = 400_000  # so that a batch stays in the processor's cache


def learner(network: Any) -> Callable[[Array, Array], tuple[Any, Any]]:
    """A function that updates a compiled network from a batch, and gives its loss and outputs."""
    network.optimizer.build(network.trainable_weights)
    if not on_tensorflow():

        def learn_through_keras(rows: Array, y: Array) -> tuple[Any, Any]:
            outputs = network.predict_on_batch(rows)
            return network.train_on_batch(rows, y), outputs

        return learn_through_keras
    import tensorflow as tf

    def learn(rows: Any, y: Any) -> tuple[Any, Any]:
        with tf.GradientTape() as tape:
            outputs = network(tf.cast(rows, "float32"), training=True)
            loss = network.compute_loss(y=y, y_pred=outputs)
        weights = network.trainable_weights
        network.optimizer.apply(tape.gradient(loss, weights), weights)
        return loss, outputs

    return tf.function(learn, autograph=False)


def predictor(network: Any) -> Callable[[Array], Array]:
    """A function from any number of rows to the network's outputs.

    Every batch is padded to one size, so a row gets the same digits alone as among others.
    """
    size = min(256, max(1, _VALUES_PER_PASS // math.prod(network.input_shape[1:])))
    forward = network.predict_on_batch
    if on_tensorflow():
        import tensorflow as tf

        forward = tf.function(
            lambda rows: network(tf.cast(rows, "float32"), training=False), autograph=False
        )

    def predict(rows: Array) -> Array:
        outputs = np.empty((len(rows), *network.output_shape[1:]), np.float32)
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            batch = np.zeros((size, *rows.shape[1:]), rows.dtype)
            batch[: len(some)] = some
            outputs[start : start + size] = np.asarray(forward(batch))[: len(some)]
        return outputs

    return predict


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
