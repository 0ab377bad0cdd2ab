"""Looking at images: samples, convolutions of them, and the classes of one's own pictures."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pydantic import Field

from assay.arrays import Array
from assay.data.ordering import in_reading_order
from assay.engine.options import Data
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.steps.images import plots as draw
from assay.text import listing, percent, shorten

MOST_CLASSES_SHOWN = 12
MOST_PICTURES_DRAWN = 8
KERNELS: dict[str, list[list[float]]] = {
    "sobel_x": [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]],
    "sobel_y": [[-1, -2, -1], [0, 0, 0], [1, 2, 1]],
    "emboss": [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]],
    "sharpen": [[0, -1, 0], [-1, 5, -1], [0, -1, 0]],
    "outline": [[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]],
    "blur": [[1 / 9] * 3] * 3,
}
KernelName = Literal["sobel_x", "sobel_y", "emboss", "sharpen", "outline", "blur"]
Weights = Annotated[
    list[Annotated[list[float], Field(min_length=1, max_length=15)]],
    Field(min_length=1, max_length=15),
]
Kernels = Annotated[list[KernelName | Weights], Field(min_length=1, max_length=10)]
Position = Annotated[int, Field(ge=1)]


@step(needs=["images"])
def show_images(state: State, *, each: Annotated[int, Field(ge=1, le=20)] = 10) -> Result:
    """Show a sample of the training images, class by class.

    Args:
        each: How many to show of each class.
    """
    rows = state.train.sample(frac=1, random_state=state.seed)
    names = []
    tables = []
    metrics = {"images": len(rows)}
    title = "A sample of the training images"
    if state.target and not state.is_regression:
        sizes = rows[state.target].value_counts()
        sizes = sizes.loc[in_reading_order(sizes.index[sizes > 0])]
        names = sizes.index[:MOST_CLASSES_SHOWN]
        groups = [rows[rows[state.target] == name].head(each) for name in names]
        metrics["classes"] = len(sizes)
        tables.append(Table("classes", "Training images by class", sizes.to_frame("images")))
        title += f", from {len(names)} of {len(sizes):,} classes"
    else:
        groups = [rows.iloc[start : start + each] for start in range(0, len(rows), each)[:4]]
    samples = [thumbnails(images_of(state, group)) for group in groups]
    brightest = max(1, *map(np.max, samples))
    note = f"Each image has the shape {training_image(state, 1).shape}: height, width, channels."
    scaled = [sample / brightest for sample in samples]
    labels = [shorten(name, 18) for name in names]
    drawing = plot(
        "samples", title, draw.picture_rows, scaled, labels, ylabel="class" if labels else ""
    )
    return Result(state, metrics=metrics, notes=[note], tables=tables, plots=[drawing])


def images_of(state: State, rows: pd.DataFrame) -> NDArray[np.uint8]:
    images = state.images(rows)
    assert images is not None
    return images


def thumbnails(images: Array) -> Array:
    """Images with no more pixels or channels than a small tile can show."""
    every = 1 + max(images.shape[1:3]) // 200
    return images[:, ::every, ::every, :3]


def training_image(state: State, image: int) -> NDArray[np.uint8]:
    if image > len(state.train):
        raise Mistake(
            f"There is no image {image:,}: there are {len(state.train):,} training images.",
            at="image",
        )
    return images_of(state, state.train.iloc[[image - 1]])[0]


def convolution_stages(image: Array, kernel: Array, pool: int) -> tuple[Array, Array, Array]:
    """A grey image, (height, width), after a kernel, then after ReLU, then after max pooling."""
    # As in a network, the kernel slides over the image without being flipped.
    response = np.einsum("yxij,ij->yx", sliding_window_view(image, kernel.shape), kernel)
    positive = np.maximum(response, 0)
    pooled = sliding_window_view(positive, (pool, pool))[::pool, ::pool].max(axis=(2, 3))
    return response, positive, pooled


def _check_convolve(state: State, *, kernels: list[Any], image: int, pool: int) -> None:
    height, width, _ = training_image(state, image).shape
    for index, kernel in enumerate(kernels):
        weights = KERNELS[kernel] if isinstance(kernel, str) else kernel
        if len({len(row) for row in weights}) > 1:
            raise Mistake("A kernel's rows must all be of one length.", at=("kernels", index))
        if min(height - len(weights), width - len(weights[0])) + 1 < pool:
            raise Mistake(
                f"An image of {height} × {width} is too small for a kernel of {len(weights)} × "
                f"{len(weights[0])} and then a pool of {pool}. Make either smaller.",
                at=("kernels", index),
            )


@step(needs=["images"], check=_check_convolve)
def convolve(
    state: State,
    *,
    kernels: Kernels = ["sobel_x", "sobel_y", "emboss", "sharpen"],  # noqa: B006
    image: Position = 1,
    pool: Position = 2,
) -> Result:
    """Take an image, in grey, through what a CNN does: a kernel, then ReLU, then max pooling.

    Args:
        kernels: Classic kernels by name, or rows of weights such as [[1, 0], [0, -1]].
        image: Which of the training images, counted from 1.
        pool: The side of the squares of which pooling keeps the largest value.
    """
    grey = training_image(state, image)[..., :3].mean(axis=-1)
    rows = {}
    tables = {}
    active = {}
    for place, kernel in enumerate(kernels, 1):
        name = kernel if isinstance(kernel, str) else f"kernel_{place}"
        weights = np.array(KERNELS[kernel] if isinstance(kernel, str) else kernel, float)
        response, positive, pooled = convolution_stages(grey, weights, pool)
        signed = map(draw.around_grey, [weights, response])
        rows[name] = [draw.shades(grey), *signed, draw.shades(positive), draw.shades(pooled)]
        cells = pd.DataFrame(pooled, columns=range(1, pooled.shape[1] + 1))
        shown = 12 if pooled.shape[1] <= 12 else 0
        tables[name] = Table(name, f"{name}, after ReLU and pooling", cells, shown)
        active[name] = (response > 0).mean()
    heads = ["image", "kernel", "convolved", "ReLU", f"{pool} × {pool} pool"]
    key = "kernel, convolved: grey is 0 and dark is negative. ReLU, pool: black is 0"
    title = "One image through a kernel, ReLU and max pooling"
    figure = plot("stages", title, draw.picture_rows, list(rows.values()), list(rows), heads, key)
    shares = listing(f"{share:.0%} for {name}" for name, share in active.items())
    return Result(
        state,
        metrics={"active": active},
        answer=f"ReLU keeps only the positive responses: {shares}.",
        tables=list(tables.values()),
        plots=[figure],
    )


def _check_picture(state: State, *, data: Data, invert: bool) -> None:
    if data.images is None:
        raise Mistake("classify_picture needs a picture or a folder of them.", at="data")
    if state.is_regression:
        raise Mistake("classify_picture is for classes. For numbers, use `assay predict`.")
    if (channels := training_image(state, 1).shape[-1]) not in (1, 3):
        raise Mistake(f"The model takes {channels} channels, and a picture has 1 or 3.")


@step(needs=["images", "model"], check=_check_picture)
def classify_picture(state: State, *, data: Data, invert: bool = False) -> Result:
    """Give the probability of each class for pictures of your own.

    Args:
        data: A picture, or a folder of them. Each is stretched to the training images' size.
        invert: Swap dark and light, as for ink on paper when the training images are light on dark.
    """
    model = state.model
    assert model is not None and data.images is not None
    shape = training_image(state, 1).shape
    pictures = np.stack([resized(one, shape) for one in data.images])
    pictures = 255 - pictures if invert else pictures
    notes = []
    if (brightest := dimmed_to(state, data, invert=invert)) is not None:
        pictures = np.round(pictures * (brightest / 255)).astype(np.uint8)
        notes.append(f"The pictures were dimmed to the training images' range, 0 to {brightest}.")
    probabilities = model.probabilities(model.of_images(pictures))
    if probabilities is None:
        raise Mistake(f"{type(model.estimator).__name__} gives no probabilities for the classes.")
    files = data.table.get("file", data.table.index + 1)
    probabilities.index = pd.Index(files, dtype=str, name="picture")
    scaled = thumbnails(pictures) / max(pictures.max(), 1)
    plots = [
        plot(
            f"picture_{place + 1}",
            f"The most probable classes for {name}",
            draw.probabilities,
            scaled[place],
            probabilities.iloc[place].nlargest(5),
        )
        for place, name in enumerate(probabilities.index[:MOST_PICTURES_DRAWN])
    ]
    likeliest = (
        f"{name} is most likely {row.idxmax()} ({percent(row.max())})"
        for name, row in probabilities.iterrows()
    )
    notes.append("The model knows only its own classes, and gives one of them to any picture.")
    return Result(
        state,
        metrics={"likeliest": probabilities.head(100).idxmax(axis=1)},
        answer=f"{listing(likeliest, 3)}.",
        notes=notes,
        tables=[Table("probabilities", "Each class's probability", probabilities.round(6))],
        plots=plots,
    )


def dimmed_to(state: State, data: Data, *, invert: bool) -> int | None:
    """The training images' brightest value, if the pictures' range must be brought down to it."""
    sample = images_of(state, state.train.iloc[:: 1 + len(state.train) // 1000])
    brightest = int(sample.max())
    is_dimmer = brightest * 2 < np.asarray(data.images).max() or (invert and brightest < 128)
    return brightest if is_dimmer else None


def resized(picture: Array, shape: tuple[int, ...]) -> Array:
    from PIL import Image

    height, width, channels = shape
    image = Image.fromarray(picture[..., 0] if picture.shape[-1] < 3 else picture[..., :3])
    image = image.convert("L" if channels == 1 else "RGB")
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)).reshape(shape)
