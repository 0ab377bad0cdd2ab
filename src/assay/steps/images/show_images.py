"""Looking at images: samples, what kernels make of them, and the classes of one's own pictures."""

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
from assay.text import count, listing, number, percent, shorten

MOST_CLASSES_SHOWN = 12
MOST_PICTURES_DRAWN = 8
KERNELS: dict[str, Any] = {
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
    by_class = state.target is not None and state.task != "regression"
    tables, metrics = [], {"images": len(rows)}
    if by_class:
        sizes = rows[state.target].value_counts().loc[lambda n: n > 0]
        sizes = sizes.loc[in_reading_order(sizes.index)]
        names = list(sizes.index[:MOST_CLASSES_SHOWN])
        groups = [rows[rows[state.target] == name].head(each) for name in names]
        metrics["classes"] = len(sizes)
        tables.append(Table("classes", "Training images by class", sizes.to_frame("images")))
    else:
        groups = [rows.iloc[start : start + each] for start in range(0, len(rows), each)[:4]]
        names = [""] * len(groups)
    samples = [thumbnails(images_of(state, group)) for group in groups]
    brightest = max(1, *(int(sample.max()) for sample in samples))
    title = "A sample of the training images"
    if len(names) < metrics.get("classes", 0):
        title += f", from the first {len(names)} of {metrics['classes']:,} classes"
    _, height, width, channels = images_of(state, rows.head(1)).shape
    note = (
        f"{count(len(rows), 'training image')}, {height} pixels high and {width} wide, "
        f"in {'grey' if channels == 1 else 'colour'}."
    )
    scaled = [list(sample / np.float32(brightest)) for sample in samples]
    labels, ylabel = [shorten(name, 18) for name in names], "class" if by_class else ""
    drawing = plot("samples", title, draw.picture_rows, scaled, labels, ylabel=ylabel)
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
        message = f"There is no image {image:,}: there are {len(state.train):,} training images."
        raise Mistake(message, at=("image",))
    return images_of(state, state.train.iloc[[image - 1]])[0]


def _check_convolve(state: State, *, kernels: list[Any], image: int, pool: int) -> None:
    height, width, _ = training_image(state, image).shape
    for index, kernel in enumerate(kernels):
        weights = KERNELS[kernel] if isinstance(kernel, str) else kernel
        if len({len(row) for row in weights}) > 1:
            raise Mistake("A kernel's rows must all be of one length.", at=("kernels", index))
        if min(height - len(weights), width - len(weights[0])) + 1 < pool:
            message = (
                f"An image of {height} × {width} is too small for a kernel of {len(weights)} × "
                f"{len(weights[0])} and then a pool of {pool}. Make either smaller."
            )
            raise Mistake(message, at=("kernels", index))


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
    names, rows, tables, active = [], [], [], {}
    for place, kernel in enumerate(kernels, 1):
        name = kernel if isinstance(kernel, str) else f"kernel_{place}"
        weights = np.array(KERNELS[kernel] if isinstance(kernel, str) else kernel, float)
        # As in a network, the kernel slides over the image without being flipped.
        response = np.einsum("yxij,ij->yx", sliding_window_view(grey, weights.shape), weights)
        positive = np.maximum(response, 0)
        pooled = sliding_window_view(positive, (pool, pool))[::pool, ::pool].max(axis=(2, 3))
        largest = np.abs(response).max()
        signed = [_share(weights) / 2 + 0.5, _share(response) / 2 + 0.5]
        rows.append([_share(grey), *signed, _share(positive, largest), _share(pooled, largest)])
        if name not in names:
            title = f"{name}, after ReLU and pooling"
            cells = pd.DataFrame(pooled).rename(columns=lambda column: column + 1)
            tables.append(Table(name, title, cells, 12 if pooled.shape[1] <= 12 else 0))
        names.append(name)
        active[name] = float((response > 0).mean())
    heads = ["image", "kernel", "convolved", "ReLU", f"{pool} × {pool} pool"]
    key = "kernel, convolved: grey is 0 and dark is negative. ReLU, pool: black is 0"
    title = "One image through a kernel, ReLU and max pooling"
    shares = listing(f"{share:.0%} for {name}" for name, share in active.items())
    return Result(
        state,
        metrics={"active": active},
        answer=f"ReLU keeps only the positive responses: {shares}.",
        tables=tables,
        plots=[plot("stages", title, draw.picture_rows, rows, names, heads, key, ylabel="kernel")],
    )


def _share(values: Array, largest: float | None = None) -> Array:
    return values / ((np.abs(values).max() if largest is None else largest) or 1)


def _check_picture(state: State, *, data: Data, invert: bool) -> None:
    if data.images is None:
        raise Mistake("classify_picture needs a picture or a folder of them.", at=("data",))
    if state.task == "regression":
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
    sample = images_of(state, state.train.iloc[:: 1 + len(state.train) // 1000])
    pictures = np.stack([_fitted_to(one, sample.shape[1:]) for one in data.images])
    pictures, notes = 255 - pictures if invert else pictures, []
    if (brightest := int(sample.max())) * 2 < data.images.max() or (invert and brightest < 128):
        pictures = np.round(pictures * (brightest / 255)).astype(np.uint8)
        notes.append(f"The pictures were dimmed to the training images' range, 0 to {brightest}.")
    chances = model.probabilities(model.of_images(pictures))
    if chances is None:
        raise Mistake(f"{type(model.estimator).__name__} gives no probabilities for the classes.")
    files = data.table["file"] if "file" in data.table else data.table.index + 1
    chances.index = pd.Index(list(map(str, files)), name="picture")
    findings, plots = [], []
    for place, (name, row) in enumerate(chances.head(MOST_PICTURES_DRAWN).iterrows()):
        top = row.nlargest(5)
        findings.append(
            f"{name} is most likely {top.index[0]} ({percent(top.iloc[0])}), "
            f"then {top.index[1]} ({percent(top.iloc[1])})."
        )
        shown = thumbnails(pictures[[place]])[0] / max(brightest, pictures.max(), 1)
        title = f"The likeliest classes for {name}"
        arguments = shown, list(map(str, top.index)), top.tolist()
        plots.append(plot(f"picture_{place + 1}", title, draw.chances, *arguments))
    notes.append(
        f"The model knows only its {number(chances.shape[1])} classes, and gives one of them to "
        "any picture at all."
    )
    metrics = {"likeliest": chances.head(100).idxmax(axis=1).to_dict()}
    table = Table("probabilities", "Each class's probability", chances.round(6))
    return Result(
        state,
        metrics=metrics,
        answer=findings[0],
        findings=findings[1:],
        notes=notes,
        tables=[table],
        plots=plots,
    )


def _fitted_to(picture: Array, shape: tuple[int, ...]) -> Array:
    from PIL import Image

    height, width, channels = shape
    image = Image.fromarray(picture[..., 0] if picture.shape[-1] < 3 else picture[..., :3])
    image = image.convert("L" if channels == 1 else "RGB")
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)).reshape(shape)
