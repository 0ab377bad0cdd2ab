"""What a trained convolutional network has learned, and what it makes of one image."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model
from assay.networks.backend import load_keras
from assay.networks.layers import describe_shape
from assay.steps.images import plots as draw
from assay.steps.images.show_images import Position, thumbnails, training_image
from assay.text import count

MOST_KERNELS_DRAWN = 64
MOST_LAYERS_DRAWN = 12
# These change nothing outside training, or nothing that a picture would show.
NOT_DRAWN = ("input", "Input", "Rescaling", "Random", "Dropout", "Gaussian", "Normalization")


def _check(state: State, *, image: int, maps: int) -> None:
    training_image(state, image)


def _check_model(model: Model) -> None:
    if not hasattr(model.learner, "network_bytes"):
        raise Mistake(f"inside_network needs a network with Conv2D layers, not {model.name}.")


@step(needs=["images", "model"], check=_check, check_model=_check_model)
def inside_network(
    state: State, *, image: Position = 1, maps: Annotated[int, Field(ge=1, le=16)] = 8
) -> Result:
    """Show a CNN's learned kernels, and the feature maps of one image layer by layer.

    Args:
        image: Which of the training images, counted from 1.
        maps: How many of each layer's feature maps to draw, the strongest first.
    """
    assert state.model is not None
    learner = state.model.learner
    picture = training_image(state, image)
    network = learner.network()
    layers = [
        layer
        for layer in network.layers
        if len(layer.output.shape) == 4 and not any(word in layer.name for word in NOT_DRAWN)
    ]
    if not layers or network.input_shape[1:] != picture.shape:
        raise Mistake(
            "inside_network needs a KerasClassifier or KerasRegressor with Conv2D layers, and "
            f"this {type(learner).__name__} has none."
        )
    probe = load_keras().Model(network.input, {layer.name: layer.output for layer in layers})
    outputs = probe.predict_on_batch(picture[None])
    feature_maps = {layer.name: outputs[layer.name][0] for layer in layers}
    table = pd.DataFrame(
        [
            (name, describe_shape(values.shape[:2]), values.shape[2], (values > 0).mean())
            for name, values in feature_maps.items()
        ],
        columns=["layer", "size", "maps", "share above 0"],
    )
    last_maps = count(table["maps"].iloc[-1], "feature map")
    answer = f"The network turns training image {image:,} into {last_maps}."
    convolutions = [layer for layer in layers if type(layer).__name__ == "Conv2D"]
    return Result(
        state,
        metrics={"maps": table.set_index("layer")["maps"]},
        answer=answer,
        tables=[Table("feature_maps", f"What each layer makes of image {image:,}", table)],
        plots=[*map(_kernels, convolutions[:1]), _feature_maps(picture, feature_maps, maps)],
    )


def _kernels(layer: Any) -> Plot:
    kernels = np.moveaxis(layer.get_weights()[0], -1, 0)[:MOST_KERNELS_DRAWN]
    title = f"{len(kernels)} of the {layer.filters} kernels that {layer.name} learned"
    return plot("kernels", title, draw.kernels, kernels)


def _feature_maps(picture: Array, feature_maps: dict[str, Array], n_maps: int) -> Plot:
    """A row for each of some layers, whose maps are of shape (height, width, n_channels)."""
    evenly = np.linspace(0, len(feature_maps) - 1, MOST_LAYERS_DRAWN).round().astype(int)
    rows = [[thumbnails(picture[None])[0] / max(picture.max(), 1)]]
    names = ["the image"]
    for name in np.take(list(feature_maps), np.unique(evenly)):
        maps = np.moveaxis(feature_maps[name], -1, 0)
        strongest = np.argsort(-maps.mean(axis=(1, 2)), kind="stable")[:n_maps]
        small = thumbnails(maps[strongest, ..., None])
        rows.append([(one - one.min()) / (np.ptp(one) or 1) for one in small])
        names.append(f"{name}\n{describe_shape(feature_maps[name].shape)}")
    key = "each layer's strongest maps; white is where a map responds most"
    title = "Feature maps, layer by layer"
    return plot("feature_maps", title, draw.picture_rows, rows, names, xlabel=key, ylabel="layer")
