"""What `assay new` writes for a folder of images."""

import math
from typing import Any

from assay.engine.state import State
from assay.starter.lines import line, step

LARGEST_SIDE = 64  # pixels


def shrunk(state: State, source: dict[str, Any]) -> list[int] | None:
    """The height and width to read a folder's images at, if they are large."""
    if state.data.images is None or "size" in source or "path" not in source:
        return None
    sides = state.data.images.shape[1:3]
    if max(sides) <= LARGEST_SIDE:
        return None
    return [max(1, round(side * LARGEST_SIDE / max(sides))) for side in sides]


def network(state: State, source: dict[str, Any]) -> list[str]:
    """The steps that train and test a small convolutional network."""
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
