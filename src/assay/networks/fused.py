"""Batch normalisation as one TensorFlow kernel. Importing this module loads Keras."""

from typing import Any

import tensorflow as tf

from assay.networks.backend import load_keras

keras = load_keras()


class FusedBatchNormalization(keras.layers.BatchNormalization):  # type: ignore[name-defined]
    """Learns the same weights as Keras's layer, which makes a dozen passes over each batch."""

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        has_usual_options = self.axis == -1 and self.scale and self.center and not self.renorm
        suits_kernel = has_usual_options and self.epsilon > 2e-5 and len(inputs.shape) == 4
        if not (training and self.trainable and suits_kernel and mask is None):
            return super().call(inputs, training=training, mask=mask)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        n_values = tf.cast(tf.size(inputs) // inputs.shape[-1], "float32")
        variance *= 1 - 1 / n_values  # the kernel's is unbiased, and Keras's is not
        for average, new in (self.moving_mean, mean), (self.moving_variance, variance):
            average.value.assign_sub((average.value - new) * (1 - self.momentum))
        return outputs
