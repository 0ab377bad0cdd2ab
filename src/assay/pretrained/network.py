"""A published network as a Keras model, in plain functions that an exported script prints."""

import json
from pathlib import Path
from typing import Any

from assay._compat import import_keras_hub
from assay.errors import Mistake

# These hold settings and numbers. A repository's code and pickles are never fetched.
WEIGHT_FILES = ["config.json", "preprocessor_config.json", "model.safetensors"]


def weights_folder(name: str, revision: str | None, offline: bool = False) -> Path:
    """The folder of that name, or else the download of that name from the Hugging Face hub."""
    from huggingface_hub import snapshot_download

    if not Path(name).is_dir():
        name = snapshot_download(
            name, revision=revision, allow_patterns=WEIGHT_FILES, local_files_only=offline
        )
    return Path(name).resolve()


def pretrained_network(
    shape: Any, name: str, revision: str | None = None, size: int = 224, trainable: bool = False
) -> Any:
    """A Keras model from images of this shape, with pixels from 0 to 255, to rows of features."""
    import keras
    from keras import layers

    folder = weights_folder(name, revision)
    config = json.loads((folder / "config.json").read_bytes())
    if "registered_name" in config:  # Keras would build whatever classes it names
        raise Mistake("it is a Keras preset, and only timm's and Transformers' formats are read")
    backbone = import_keras_hub().models.Backbone.from_preset(
        str(folder), image_shape=(size, size, 3)
    )
    for layer in backbone.layers:
        # Small batches would spoil the first, and the second changes when it is saved.
        stays_frozen = type(layer).__name__ in ("BatchNormalization", "DINOV2Embedding")
        layer.trainable = trainable and not stays_frozen
    if timm := config.get("pretrained_cfg"):
        mean = timm["mean"]
        deviation = timm["std"]
    else:
        processor = json.loads((folder / "preprocessor_config.json").read_bytes())
        mean = processor["image_mean"]
        deviation = processor["image_std"]

    x = images = keras.Input(shape)
    if shape[2] == 1:
        x = layers.Concatenate()([x] * 3)  # grey as red, green and blue
    if x.shape[1:3] != (size, size):
        resizing = layers.Resizing(size, size, "bicubic")
        resizing.supports_jit = False  # TensorFlow's compiler has no bicubic kernel
        x = resizing(x)
    x = layers.Rescaling(1 / 255)(x)
    x = layers.Normalization(mean=mean, variance=[one**2 for one in deviation])(x)
    x = backbone(keras.tree.pack_sequence_as(backbone.input, [x]))  # some take a dict
    if x.ndim == 4:
        features = layers.GlobalAveragePooling2D()(x)
    else:  # a vision transformer: its class token, and the mean of its other tokens
        class_token = layers.Flatten()(layers.Cropping1D((0, x.shape[1] - 1))(x))
        patches = layers.GlobalAveragePooling1D()(layers.Cropping1D((1, 0))(x))
        features = layers.Concatenate()([class_token, patches])
    return keras.Model(images, features)
