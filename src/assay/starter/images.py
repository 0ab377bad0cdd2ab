"""What `assay new` writes for a folder of images."""

import math
from pathlib import Path
from typing import Any

from assay import index
from assay.engine.state import State
from assay.starter.lines import line, step

LARGEST_SIDE = 64  # pixels
SMALLEST_PHOTOGRAPH = 32  # pixels a side
MOST_FOR_TRANSFER = 5_000  # images; their features take some minutes on two cores
_TRANSFER_LEARNING = [
    "  # Transfer learning: a pretrained network turns each image into features. Its weights",
    "  # (88 MB) are downloaded once. To train a network from scratch instead, replace",
    "  # `transform` and `fit` with the `fit` step of the experiment cnn_cifar10_best, and",
    "  # give the data `size: 32`.",
    step("transform", model={"Pretrained": {"name": "facebook/dinov2-small", "size": 196}}),
    step("fit", model={"LogisticRegression": {"max_iter": 1000}}),
]


def model_steps(state: State, source: dict[str, Any]) -> list[str]:
    """The steps that train a model. For a network from scratch, `source` may get a `size`."""
    assert state.data.images is not None
    n_images, *sides, _ = state.data.images.shape
    if path := source.get("path"):
        is_suited = min(sides) >= SMALLEST_PHOTOGRAPH and n_images <= MOST_FOR_TRANSFER
        if is_suited and Path(path).is_dir() and "Pretrained" in index.modules("ESTIMATORS"):
            return _TRANSFER_LEARNING
        if "size" not in source and max(sides) > LARGEST_SIDE:
            sides = [max(1, round(side * LARGEST_SIDE / max(sides))) for side in sides]
            source["size"] = sides
    return _small_network(state, min(sides))


def _small_network(state: State, side: int) -> list[str]:
    """A convolutional network for images whose shorter side has this many pixels."""
    n_pools = min(4, int(math.log2(side / 3)))  # down to a side of 3 to 5
    options = [
        line("layers:", "the input and output layers follow from the data"),
        "  - Normalization",
        *(f"  - {{ConvBlock: {{filters: {16 * 2**n}, pool: 2}}}}" for n in range(n_pools)),
        "  - {ConvBlock: {filters: 64}}",
        "  - Flatten",
        "  - {Dropout: {rate: 0.3}}",
        "optimizer: {AdamW: {learning_rate: {OneCycle: {peak: 0.005}}}}",
        line(f"epochs: {min(30, max(5, 60_000 // len(state.table)))}", "the best one is kept"),
        line(f"shift: {side // 16}", "pixels; add `flip: true` if a mirror image keeps its class"),
    ]
    return [
        "  - fit:",
        "      model:",
        f"        Keras{'Classifier' if state.is_classification else 'Regressor'}:",
        *(f"          {option}" for option in options),
    ]
