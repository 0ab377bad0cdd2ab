"""Images from folders by class and from arrays."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from assay.data.dataset import Dataset
from assay.data.sources import visible_files
from assay.errors import blaming
from assay.progress import track


def read_folder(folder: Path) -> Dataset:
    """Read `<class>/<image>`, or `train/<class>/<image>` and `test/<class>/<image>`."""
    from PIL import Image

    files = [name for name in visible_files(folder) if name.count("/")]
    pixels = [np.asarray(Image.open(folder / name)) for name in track(files, "images", len(files))]
    labels = pd.Categorical([name.split("/")[-2] for name in files])
    table = pd.DataFrame({"file": files, "label": labels})
    test = table.index[table["file"].str.startswith("test/")]
    return Dataset(table, _as_uint8(np.stack(pixels)), "label", "file", test if len(test) else None)


def read_npz(path: Path) -> Dataset:
    """Read the images `x` and their labels `y`."""
    with blaming(f"{path.name} could not be read"), np.load(path, allow_pickle=False) as arrays:
        return from_arrays(arrays["x"], arrays["y"], "label")


def from_arrays(
    pixels: NDArray[Any], labels: NDArray[Any], target: str, train_rows: int | None = None
) -> Dataset:
    table = pd.DataFrame({target: pd.Categorical(labels)})
    test = None if train_rows is None else table.index[train_rows:]
    return Dataset(table, _as_uint8(pixels), target, test=test)


def _as_uint8(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    if pixels.dtype.kind == "f" and pixels.max() <= 1:
        pixels = np.round(pixels * 255)
    return pixels.astype(np.uint8, copy=False).reshape(*pixels.shape[:3], -1)
