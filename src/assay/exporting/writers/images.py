"""What kernels make of an image, and the classes of one's own pictures."""

from pathlib import Path
from typing import Any

import numpy as np

from assay.exporting.layout import Code
from assay.exporting.script import Script
from assay.exporting.writers import reading
from assay.steps.images.show_images import (
    KERNELS,
    MOST_PICTURES_DRAWN,
    convolution_stages,
    dimmed_to,
    resized,
    training_image,
)

_PICTURES = """
    opened = (Image.open(file).convert($mode).resize($size, Image.BILINEAR) for file in $files)
    pictures = np.stack([np.atleast_3d(one) for one in opened])
"""


def convolve(script: Script, *, kernels: Any, image: int, pool: int) -> None:
    template = """
        kernels = $named
        grey = images[$rows.index[$position], ..., :3].mean(axis=-1)
        stages = ["image", "kernel", "convolved", "ReLU", "max pooling"]
        figure, panels = plt.subplots(len(kernels), 5, figsize=(9, 2 * len(kernels)), squeeze=False)
        plt.setp(panels, xticks=[], yticks=[])
        for (name, kernel), row in zip(kernels.items(), panels):
            response, positive, pooled = $stages(grey, np.array(kernel), pool=$pool)
            print(name, "share of responses above 0:", (response > 0).mean())
            row[0].set_ylabel(name)
            pictures = [grey, kernel, response, positive, pooled]
            for panel, stage, values in zip(row, stages, pictures):
                panel.imshow(values, cmap="gray")
                panel.set_xlabel(stage)
        figure.suptitle("One image through a kernel, ReLU and max pooling")
        plt.show()
    """
    named = {}
    for number, kernel in enumerate(kernels, 1):
        if isinstance(kernel, str):
            named[kernel] = KERNELS[kernel]
        else:
            named[f"kernel_{number}"] = kernel
    script.code(template, named=named, position=image - 1, stages=convolution_stages)


def _set_pictures(script: Script, data: Any) -> None:
    """Read the files with Pillow, if that gives the run's pixels, or else a copy of those."""
    shape = training_image(script.state, 1).shape
    pictures = np.stack([resized(one, shape) for one in data.images])
    path = Path(script.sources[f"{script.state.step}.data"].get("path", ""))
    folder = path if path.is_dir() else path.parent
    files = [folder / name for name in data.table.get("file", ())]
    options = reading.pillow_options(pictures)
    trial = script.fill(_PICTURES, files=[*map(str, files)], **options)
    if len(files) <= MOST_PICTURES_DRAWN and np.array_equal(
        script.result_of(trial, "pictures"), pictures
    ):
        script.code(_PICTURES, files=[*map(script.hand_in.include, files)], **options)
        return
    script.say("These are the pictures as the run read them, at the size of the training images.")
    reading.saved_pixels(script, "pictures", pictures)


def classify_picture(script: Script, *, data: Any, invert: bool) -> None:
    _set_pictures(script, data)
    if invert:
        script.code("pictures = 255 - pictures  # dark and light change places")
    if (brightest := dimmed_to(script.state, data, invert=invert)) is not None:
        line = (
            "pictures = np.round(pictures * ($most / 255)).astype(np.uint8)  # the training range"
        )
        script.code(line, most=brightest)
    template = """
        probabilities = pd.DataFrame(model.predict_proba(pictures$flat), columns=model.classes_)
        print(probabilities.assign(prediction=probabilities.idxmax(axis=1)).to_string())
        for picture, (_, row) in zip(pictures[:$most], probabilities.iterrows()):
            figure, (left, right) = plt.subplots(1, 2, figsize=(7, 3), layout="constrained")
            left.imshow(picture, cmap="gray")
            row.nlargest(5)[::-1].plot.barh(ax=right, xlabel="probability", ylabel="class")
            figure.suptitle("A picture as the model sees it, and its most probable classes")
            plt.show()
    """
    flat = ".reshape(len(pictures), -1)" if script.current_model().flatten else ""
    script.code(template, flat=Code(flat), most=MOST_PICTURES_DRAWN)
