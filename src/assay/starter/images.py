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


def suits_transfer_learning(state: State, source: dict[str, Any]) -> bool:
    """Whether the data is a folder of photographs, and not a huge one."""
    pixels = state.data.images
    if pixels is None or "path" not in source or "Pretrained" not in index.modules("ESTIMATORS"):
        return False
    is_folder = Path(source["path"]).is_dir() and state.task == "classification"
    are_photographs = min(pixels.shape[1:3]) >= SMALLEST_PHOTOGRAPH
    return is_folder and are_photographs and len(pixels) <= MOST_FOR_TRANSFER


def transfer_learning() -> list[str]:
    """The steps that train and test a linear model on a pretrained network's features."""
    return [
        step("split", "only evaluate sees the test set", test=0.2),
        step("show_images"),
        "  # Transfer learning: a pretrained network turns each image into features. Its weights",
        "  # (88 MB) are downloaded once. To train a network from scratch instead, replace",
        "  # `transform` and `fit` with the `fit` step of the experiment cnn_cifar10_best, and",
        "  # give the data `size: 32`.",
        step("transform", model={"Pretrained": {"name": "facebook/dinov2-small", "size": 196}}),
        step("fit", model={"LogisticRegression": {"max_iter": 1000}}),
        step("evaluate"),
    ]


def shrunk(state: State, source: dict[str, Any]) -> list[int] | None:
    """The height and width to read a folder's images at, if they are large."""
    if state.data.images is None or "size" in source or "path" not in source:
        return None
    sides = state.data.images.shape[1:3]
    if max(sides) <= LARGEST_SIDE or suits_transfer_learning(state, source):
        return None
    return [max(1, round(side * LARGEST_SIDE / max(sides))) for side in sides]


def network(state: State, source: dict[str, Any]) -> list[str]:
    """The steps that train and test a pretrained network, or a small one from scratch."""
    if suits_transfer_learning(state, source):
        return transfer_learning()
    assert state.data.images is not None
    side = min(shrunk(state, source) or state.data.images.shape[1:3])
    pools = min(4, int(math.log2(side / 3)))  # down to a side of 3 to 5
    options = [
        line("layers:", "the input and output layers follow from the data"),
        "  - Normalization",
        *(f"  - {{ConvBlock: {{filters: {16 * 2**n}, pool: 2}}}}" for n in range(pools)),
        "  - {ConvBlock: {filters: 64}}",
        "  - Flatten",
        "  - {Dropout: {rate: 0.3}}",
        "optimizer: {AdamW: {learning_rate: {OneCycle: {peak: 0.005}}}}",
        line(f"epochs: {min(30, max(5, 60_000 // len(state.table)))}", "the best one is kept"),
        line(f"shift: {side // 16}", "pixels; add `flip: true` if a mirror image keeps its class"),
    ]
    return [
        step("split", "only evaluate sees the test set", test=0.2),
        step("show_images"),
        "  - fit:",
        "      model:",
        f"        Keras{'Classifier' if state.task == 'classification' else 'Regressor'}:",
        *(f"          {option}" for option in options),
        step("evaluate"),
    ]
