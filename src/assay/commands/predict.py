"""Applying a run's model to new rows or images."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from assay.data import images, pictures, tables
from assay.data.dataset import Dataset
from assay.engine import model_store, parallel, replay
from assay.engine.model import Model
from assay.errors import Mistake
from assay.progress import track
from assay.results.run import Run
from assay.signatures import validate

PIXELS_AT_A_TIME = 50_000_000


def predictions(run: Run, data: str | Path | pd.DataFrame) -> pd.DataFrame:
    """The rows, or image files, in their order, with `prediction` and `probability_<class>`.

    What the user should know, such as a category that the model never saw, comes as a warning.
    """
    if not run.file("model").is_dir():
        raise Mistake(f"{run.folder} has no model, since none of its steps left one.")
    if not isinstance(data, pd.DataFrame) and not (data := Path(data).expanduser()).exists():
        raise Mistake(f"There is no file or folder {data}.")
    for name in (model_store.PIPELINE, model_store.MANIFEST):
        run.file("model", name)  # refuses a link that leads out of the folder
    model, manifest = model_store.load(run.file("model"))
    if run.status != "done":
        told = f"The run's status is {run.status}, so its model may lack what later steps add."
        warnings.warn(told, stacklevel=2)
    with parallel.using(None), parallel.one_thread():
        if manifest["image_shape"]:
            rows, said = _of_images(model, data, manifest["image_shape"])
        else:
            rows, said = _of_table(model, data, manifest)
    rows = rows.rename(columns={name: f"{name} (input)" for name in said})
    return pd.concat([rows, said.set_axis(rows.index)], axis=1)


def _of_table(
    model: Model, data: Path | pd.DataFrame, manifest: Mapping[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    reading, edits = manifest["reading"], manifest["edits"]
    try:
        read = _read(data, reading)
    except Mistake:
        # An odd value in a column that the model does not use is no reason to refuse.
        kinds = {
            name: kind if replay.may_use(name, edits, model.columns) else "text"
            for name, kind in reading.get("kinds", {}).items()
        }
        read = _read(data, reading | {"kinds": kinds})
    respelled = replace(read, table=replay.spelled_as_known(read.table, manifest["spellings"]))
    inputs = replay.features(respelled, edits, model.columns, target=manifest["target"])
    for caution in replay.new_categories(inputs, manifest["categories"]):
        warnings.warn(caution, stacklevel=3)
    return data if isinstance(data, pd.DataFrame) else read.table, replay.predicted(model, inputs)


def _read(data: Path | pd.DataFrame, reading: Mapping[str, Any]) -> Dataset:
    options = validate(tables.read_table, reading, "The model's reading")
    options = {name: options[name] for name in reading}
    if isinstance(data, pd.DataFrame):
        return tables.from_frame(data.reset_index(drop=True), **options)
    if data.is_dir() or data.name.lower().endswith((*pictures.SUFFIXES, ".npz")):
        raise Mistake(f"The model learned from a table, and {data} is not one.")
    return tables.read_table(data, **options)


def _of_images(
    model: Model, data: Path | pd.DataFrame, shape: list[int]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if isinstance(data, pd.DataFrame):
        raise Mistake("The model learned from images: give it an image, a folder or an .npz file.")
    if data.suffix.lower() == ".npz":
        read = images.read_npz(data, size=shape[:2])
        assert read.images is not None
        if (channels := read.images.shape[3]) != shape[2]:
            raise Mistake(f"The model takes {shape[2]} channels, and {data} has {channels}.")
        rows = pd.DataFrame({"row": read.table.index + 1}).join(read.table)
        return rows, replay.predicted(model, model.of_images(read.images))
    folder, names = (
        (data, images.image_files(data)) if data.is_dir() else (data.parent, [data.name])
    )
    if not names or not names[0].lower().endswith(pictures.SUFFIXES):
        raise Mistake(f"The model learned from images, and {data} holds none.")
    size = max(1, PIXELS_AT_A_TIME // (shape[0] * shape[1] * shape[2]))
    starts, said = range(0, len(names), size), []
    for start in track(starts, "pictures", len(starts)):
        pixels = pictures.read_images([folder / name for name in names[start:][:size]], shape)
        said.append(replay.predicted(model, model.of_images(pixels)))
    return pd.DataFrame({"file": names}), pd.concat(said, ignore_index=True)
