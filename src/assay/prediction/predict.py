"""Applying a run's model to new rows or images."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from assay.data import frames
from assay.data.new_rows import read_like
from assay.data.readers import images, pictures
from assay.data.sources import IMAGE_SUFFIXES
from assay.engine import parallel
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.saving import loading, replay
from assay.prediction import intervals, migration
from assay.prediction import rows as of_rows
from assay.prediction.output import Output
from assay.progress import track
from assay.runs.run import Run

PIXELS_AT_A_TIME = 50_000_000


def predictions(
    run: Run,
    data: str | Path | pd.DataFrame,
    overrides: Iterable[tuple[str, Any]] = (),
    *,
    ahead: int = 0,
    why: bool = False,
    interval: float | None = None,
) -> Output:
    """The rows, or image files, in their order, with `prediction` and `probability_<class>`."""
    if not run.file("model").is_dir():
        raise Mistake(
            f"{run.folder} has no model to apply. Steps such as `fit`, `fit_curve`, `cluster` and "
            "`outliers` leave one; `hidden_markov` does not."
        )
    if not isinstance(data, pd.DataFrame) and not (data := Path(data).expanduser()).exists():
        raise Mistake(f"There is no file or folder {data}.")
    options = _reading_options(overrides)
    model, manifest = loading.load(run.file("model"))
    if interval is not None and not model.is_regression:
        raise Mistake("--interval is for a model that predicts numbers.")
    facts = (section.get("facts", {}) for section in run.sections)
    cautions = [caution for one in facts if (caution := one.get("caution_for_predict"))]
    if run.status != "done":
        cautions.append(
            f"The run's status is {run.status}, so its model may lack what later steps add."
        )
    with parallel.using(None), parallel.one_thread():
        if not manifest["image_shape"]:
            output = _of_table(run, model, manifest, data, options, ahead=ahead, why=why)
        elif options or ahead or why:
            raise Mistake("--ahead, --why and data's options are for tables, not for images.")
        else:
            output = Output(*_of_images(model, data, manifest), cautions=[])
    cautions += [*output.cautions, *intervals.beyond_the_test(output, run)]
    output = replace(output, cautions=cautions)
    return output if interval is None else intervals.with_intervals(output, run, interval)


def _reading_options(overrides: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for address, value in overrides:
        match address.split(".", 2):
            case ["data", option]:
                options[option] = value
            case ["data", option, column] if isinstance(options.get(option, {}), dict):
                options[option] = options.get(option, {}) | {column: value}
            case _:
                raise Mistake(
                    f"predict cannot set {address!r}. It takes the options of reading, such as "
                    "data.header=false; for anything else, run the experiment again."
                )
    return options


def _of_table(
    run: Run,
    model: Model,
    manifest: Mapping[str, Any],
    data: Path | pd.DataFrame,
    options: Mapping[str, Any],
    *,
    ahead: int,
    why: bool,
) -> Output:
    expected = manifest.get("expected")
    steps = []
    if expected is None:
        written = [pair for item in run.config["steps"] for pair in item.items()]
        steps = [(name, one) for name, one in written if one.get("enabled") is not False]
        expected = migration.as_expected(model, manifest, steps)
    rows = read_like(
        data if isinstance(data, Path) else frames.as_table(data),
        manifest["reading"],
        options,
        used=expected.used,
        categories=expected.spellings,
        target=expected.target,
    )
    table = rows.data.table
    migration.refuse_ungrouped(table, steps)
    output = of_rows.predict(model, expected, table, ahead=ahead, why=why, in_scale=rows.with_units)
    output = replace(output, cautions=[*rows.cautions, *output.cautions])
    if output.rows is not table:
        return output
    return replace(output, rows=rows if isinstance(data, Path) or ahead else data)


def _of_images(
    model: Model, data: Path | pd.DataFrame, manifest: Mapping[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    shape = manifest["image_shape"]
    levels = manifest["reading"].get("levels")
    if isinstance(data, pd.DataFrame):
        raise Mistake(
            "The model was trained on images: give it an image, a folder or an .npz file."
        )
    if data.suffix.lower() == ".npz":
        read = images.read_npz(data, size=shape[:2], levels=levels)
        assert read.images is not None
        if (channels := read.images.shape[3]) != shape[2]:
            raise Mistake(f"The model takes {shape[2]} channels, and {data} has {channels}.")
        rows = pd.DataFrame({"row": read.table.index + 1}).join(read.table)
        return rows, replay.predicted(model, model.of_images(read.images))
    folder, names = (
        (data, images.image_files(data)) if data.is_dir() else (data.parent, [data.name])
    )
    if not names or not names[0].lower().endswith(IMAGE_SUFFIXES):
        raise Mistake(f"The model was trained on images, and {data} holds none.")
    files = [folder / name for name in names]
    size = max(1, PIXELS_AT_A_TIME // math.prod(shape))
    starts = range(0, len(files), size)
    parts = []
    for start in track(starts, "pictures", len(starts)):
        pixels = pictures.read_images(files[start : start + size], shape, levels)
        parts.append(replay.predicted(model, model.of_images(pixels)))
    return pd.DataFrame({"file": names}), pd.concat(parts, ignore_index=True)
