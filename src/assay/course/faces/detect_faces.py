"""Steps on the images themselves: finding faces, cropping to them, and HOG."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.course.faces import plots as draw
from assay.course.faces.transformers import WINDOW, FaceCropper, HOGFeatures, find_faces
from assay.engine.options import Count, Fraction
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.extras import require
from assay.models.preprocessing import Stage
from assay.progress import track
from assay.stats.sampling import sample_of
from assay.steps.preparing import add_stage
from assay.text import count, listing, shorten

MAX_SEARCHED_PIXELS = 50_000_000
MAX_HOG_VALUES = 100_000_000
MOST_DRAWN = 12


def image_names(state: State, rows: pd.DataFrame) -> Array:
    """Each image's file, or else its row."""
    return (rows[state.id] if state.id else "row " + (rows.index + 1).astype(str)).to_numpy()


def _shape(state: State) -> tuple[int, ...]:
    """The shape of the images, which no step before this one may have turned into other numbers."""
    require("skimage", state.step)
    for stage in state.preprocessing:
        if not isinstance(stage.parts[0][0], FaceCropper):
            raise Mistake(
                f"{state.step} needs images, and after {stage.name} the rows are other numbers. "
                f"Move {state.step} before it."
            )
    assert state.data.images is not None
    return state.data.images.shape[1:]


def _check_search(state: State, **_: Any) -> None:
    height, width, _channels = _shape(state)
    if state.preprocessing:
        cropped = state.preprocessing[0].name
        raise Mistake(f"{state.step} searches the whole images, so it must come before {cropped}.")
    if min(height, width) < WINDOW:
        raise Mistake(
            f"The cascade sees no face under {WINDOW} pixels, and the images are {height} high "
            f"and {width} wide. Give the data a larger `size`."
        )
    if (pixels := len(state.train) * height * width) > MAX_SEARCHED_PIXELS:
        raise Mistake(
            f"The images hold {pixels:,} pixels, and {state.step} searches at most "
            f"{MAX_SEARCHED_PIXELS:,}. Put `sample` first, or give the data a smaller `size`."
        )


@step(needs=["images"], check=_check_search)
def detect_faces(state: State, *, smallest: Fraction = 0.15, votes: Count = 4) -> Result:
    """Find the faces in each image with scikit-image's cascade, which sees them from the front.

    Args:
        smallest: The smallest face to look for, as a share of the image's shorter side.
        votes: How many overlapping windows must see it. More gives fewer false positives.
    """
    rows = state.train
    images: Any = state.images(rows)
    names = image_names(state, rows)
    found = [find_faces(image, smallest, votes) for image in track(images, "faces", len(rows))]
    faces = np.array([len(boxes) for boxes in found])
    boxes = pd.DataFrame(np.concatenate(found), columns=["top", "left", "bottom", "right"])
    boxes.insert(0, "image", np.repeat(names, faces))
    shown = [
        draw.Picture(images[at], f"{shorten(names[at], 22)}\n{count(faces[at], 'face')}", found[at])
        for at in sample_of(rows, MOST_DRAWN, state.seed)
    ]
    return Result(
        state,
        metrics={"images": len(rows), "faces": len(boxes), "images_without": (faces == 0).sum()},
        answer=f"The cascade finds {count(boxes, 'face')}, in {np.count_nonzero(faces):,} of "
        f"{count(rows, 'image')}.",
        tables=[
            Table("faces", "Each face, in pixels from the top left of its image", boxes, 10),
            Table("counts", "Faces by image", pd.DataFrame({"image": names, "faces": faces}), 0),
        ],
        plots=[plot("faces", "Some images, with a box on each face", draw.pictures, shown, 4)],
    )


@step("recipe", needs=["images"], check=_check_search)
def crop_faces(state: State, *, smallest: Fraction = 0.15, votes: Count = 4) -> Result:
    """Stretch each image's largest face to fill the image, for later steps and for `predict`.

    Args:
        smallest: The smallest face to look for, as a share of the image's shorter side.
        votes: How many overlapping windows must see it. More gives fewer false positives.
    """
    cropper = FaceCropper(_shape(state), smallest, votes)

    def show(_: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        images = before.to_numpy().reshape(-1, *cropper.shape)
        missed = np.array([not len(find_faces(image, smallest, votes)) for image in images])
        names = image_names(state, state.train)
        caution = (
            f"No face was found in {missed.sum():,} of {count(images, 'image')}, left whole: "
            f"{listing(names[missed], 3)}. Lower `votes` or `smallest` in {state.step}."
        )
        return Result(
            state,
            metrics={"images_without": missed.sum()},
            cautions=[caution] if missed.any() else [],
            plots=[_before_and_after(state, "cropped", images, cropper.of_image)],
        )

    return add_stage(state, Stage(state.step, ((cropper, "numbers"),)), show)


@step("recipe", needs=["images"])
def hog(
    state: State,
    *,
    orientations: Annotated[int, Field(ge=2, le=36)] = 9,
    cell: Annotated[int, Field(ge=2)] = 8,
    block: Count = 2,
) -> Result:
    """Describe each image by its edges: a histogram of oriented gradients for each small cell.

    Args:
        orientations: The number of angles in a histogram.
        cell: The side of a cell, in pixels.
        block: The side, in cells, of the overlapping blocks whose contrast is normalised.
    """
    height, width, _channels = shape = _shape(state)
    if cell * block > min(height, width):
        raise Mistake(
            f"A block is {cell * block} pixels wide, and the images are {height} high and "
            f"{width} wide. Lower `cell` or `block`.",
            at="cell",
        )
    down, across = (side // cell - block + 1 for side in (height, width))
    features = down * across * block**2 * orientations
    if len(state.train) * features > MAX_HOG_VALUES:
        raise Mistake(
            f"{features:,} features for each of {len(state.train):,} images is over the limit of "
            f"{MAX_HOG_VALUES:,} values. Raise `cell`, or give the data a smaller `size`."
        )

    def show(_: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        images = before.to_numpy().reshape(-1, *shape)
        plots = [_before_and_after(state, "edges", images, features_of.picture)]
        return Result(state, metrics={"features": features}, plots=plots)

    features_of = HOGFeatures(shape, orientations, cell, block)
    return add_stage(state, Stage(state.step, ((features_of, "numbers"),)), show)


def _before_and_after(
    state: State, name: str, images: Array, change: Callable[[Array], Array]
) -> Plot:
    some = images[sample_of(images, 6, state.seed)].astype(np.uint8)
    pictures = [draw.Picture(image, "image") for image in some]
    pictures += [draw.Picture(change(image), name) for image in some]
    return plot(
        name, f"Some images, before and after {state.step}", draw.pictures, pictures, len(some)
    )
