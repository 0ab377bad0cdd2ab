"""Images from folders by class and from arrays."""

import posixpath
import warnings
import zipfile
import zlib
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field

from assay.arrays import Array
from assay.data.dataset import Dataset, as_categories
from assay.data.limits import refuse_too_large
from assay.data.readers import pictures
from assay.data.sources import IMAGE_SUFFIXES, visible_files
from assay.errors import Mistake
from assay.text import count, listing, quoted

Side = Annotated[int, Field(ge=1, le=4096)]
Size = Side | Annotated[list[Side], Field(min_length=2, max_length=2)]
Levels = Annotated[list[float], Field(min_length=2, max_length=2)]
_SIDES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SIDES |= dict.fromkeys(["val", "valid", "validation"], "validation")
_UNSUPPORTED = (".heic", ".heif", ".jxl", ".jp2", ".svg", ".psd", ".dcm", ".dng", ".cr2", ".nef")


def image_files(folder: Path) -> list[str]:
    """The images below a folder, relative to it and sorted. It warns of any that cannot be read."""
    images, cautions = _images_among(visible_files(folder))
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    return images


def _images_among(names: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """The images that can be read, and a caution if there are others."""
    images = [name for name in names if name.lower().endswith(IMAGE_SUFFIXES)]
    for name in images:
        if (shown := name.encode(errors="replace").decode()) != name:
            raise Mistake(f"The name of the image {shown} is not in UTF-8. Rename it.")
    unread = [name for name in names if name.lower().endswith(_UNSUPPORTED)]
    caution = (
        f"Left out {count(unread, 'image')} in a format that assay does not read: "
        f"{listing(unread, 3)}. Convert such images to JPEG or PNG."
    )
    return images, (caution,) if unread else ()


def read_folder(
    folder: Path,
    *,
    size: Size | None = None,
    grey: bool | None = None,
    levels: Levels | None = None,
) -> Dataset:
    """Read `<class>/<image>`, or `train/<class>/<image>` and `test/<class>/<image>`.

    Images in no class's folder, or one image file, come without a target.

    Args:
        size: The side, or [height, width], that every image is stretched to. By default their
            median size, and at most 224 pixels.
        grey: Whether to read them without colour. By default, only if none has any.
        levels: The values of black and white in grey images of more than 8 bits. By default, the
            range that the images use.
    """
    everything = visible_files(folder) if folder.is_dir() else [folder.name]
    folder = folder if folder.is_dir() else folder.parent
    names, cautions = _images_among(everything)
    if not names:
        raise Mistake(
            f"{folder} holds no image. The data is a table's file, or a folder with a folder of "
            "images for each class."
        )
    table, test = _arranged(names)
    files = [f"{folder}/{name}" for name in table["file"]]
    height, width = _sides(size) or pictures.natural_sides(files)
    is_grey = pictures.are_grey(files) if grey is None else grey
    colour, channels = ("grey", 1) if is_grey else ("colour", 3)
    notes = [f"Read {count(files, 'image')} in {colour}, {height} high and {width} wide."]
    if left_out := sorted(set(everything) - set(table["file"].tolist())):
        notes.append(f"Left out what is no image in a class's folder: {listing(left_out, 3)}.")
    levels = levels or pictures.natural_levels(files)
    pixels = pictures.read_images(files, (height, width, channels), levels)
    target = "label" if "label" in table else None
    data = Dataset(table, pixels, target, "file", test, notes=tuple(notes), cautions=cautions)
    return _with_levels(data, levels)


def _with_levels(data: Dataset, levels: Levels | None) -> Dataset:
    if not levels:
        return data
    note = (
        f"The images have more than 8 bits; {levels[0]:g} or less became black, and {levels[1]:g} "
        "or more white. The option `levels` can choose others."
    )
    return replace(data, notes=(*data.notes, note), reading={"levels": levels})


def _sides(size: Size | None) -> list[int] | None:
    return [size, size] if isinstance(size, int) else size


def _arranged(names: list[str]) -> tuple[pd.DataFrame, pd.Index | None]:
    """Each image's class, and the rows that the folders set aside for testing."""
    nested = [name for name in names if "/" in name]
    if len(nested) * 2 < len(names):
        return pd.DataFrame({"file": names}), None
    shared = posixpath.commonpath([posixpath.dirname(name) for name in (nested[0], nested[-1])])
    wrappers = len(Path(shared).parts)  # folders around everything, as unzipping leaves
    folders = [name.split("/")[wrappers:-1] for name in nested]
    found = {_SIDES.get(parts[0].lower()) for parts in folders if parts} - {None}
    split = "train" in found and len(found) > 1
    held_out = "test" if "test" in found else "validation"
    rows = [
        (name, parts[split], split and _SIDES[parts[0].lower()] == held_out)
        for name, parts in zip(nested, folders, strict=True)
        if len(parts) > split and (not split or parts[0].lower() in _SIDES)
    ]
    if not rows:
        return pd.DataFrame({"file": names}), None
    table = pd.DataFrame(rows, columns=["file", "label", "test"])
    test = table.pop("test")
    if unseen := sorted(set(table["label"]) - set(table["label"][~test])):
        raise Mistake(
            f"The {held_out} folder has the classes {quoted(unseen)}, which the train folder "
            "lacks. Give each class's folder the same name in both."
        )
    table["label"] = as_categories(table["label"])
    return table, table.index[test] if test.any() else None


def read_npz(path: Path, *, size: Size | None = None, levels: Levels | None = None) -> Dataset:
    """Read the images `x` and their labels `y`, or `x_train`, `y_train`, `x_test` and `y_test`.

    Args:
        size: The side, or [height, width], that every image is stretched to.
        levels: The values of black and white. By default, the range that 16-bit images use.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            refuse_too_large(sum(one.file_size for one in archive.infolist()), copies=1)
        with np.load(path, allow_pickle=False) as arrays:
            x = _parts(arrays, "x", "images", "data")
            y = _parts(arrays, "y", "labels", "target")
            if not x:
                raise ValueError(f"it holds {quoted(arrays) or 'nothing'}, but no images called x")
        n_images = list(map(len, x))
        n_labels = list(map(len, y))
        if y and n_images != n_labels:
            raise ValueError(f"it has {listing(n_images)} images and {listing(n_labels)} labels")
        pixels, train_rows = (np.concatenate(x), n_images[0]) if len(x) > 1 else (x[0], None)
        if not levels and pixels.dtype == np.uint16 and pixels.max(initial=0) > 255:
            levels = pictures.levels_of(pixels, len(pixels))
        if levels and pixels.dtype != np.uint8:
            pixels = np.stack([pictures.in_8_bits(image, levels) for image in pixels])
        data = from_arrays(pixels, np.concatenate(y) if y else None, "label", train_rows)
        data = _with_levels(data, levels)
    except (ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise Mistake(f"{path.name} cannot be read as images: {str(error).rstrip('.')}.") from error
    return data if size is None else replace(data, images=_stretched(data.images, _sides(size)))


def _parts(arrays: Any, *names: str) -> list[Array]:
    """The array with one of these names: its training and test parts, or the whole; or nothing."""
    keys = {key.lower(): key for key in arrays}
    for endings, name in product([("_train", "_test"), ("",)], names):
        if found := [keys[name + ending] for ending in endings if name + ending in keys]:
            return [np.asarray(arrays[key]) for key in found]
    return []


def _stretched(pixels: Any, sides: Any) -> NDArray[np.uint8]:
    n_images, _, _, channels = pixels.shape
    stretched: Any = pictures.allocate(n_images, *sides, channels)
    for row, channel in np.ndindex(n_images, channels):
        plane = Image.fromarray(pixels[row, :, :, channel])
        stretched[row, :, :, channel] = plane.resize(sides[::-1], Image.Resampling.BILINEAR)
    return stretched


def from_arrays(
    pixels: Array, labels: Array | None, target: str, train_rows: int | None = None
) -> Dataset:
    pixels = _as_uint8(pixels)
    table = pd.DataFrame(index=range(len(pixels)))
    if labels is not None:
        table[target] = _as_target(labels)
    test = None if train_rows is None else table.index[train_rows:]
    return Dataset(table, pixels, None if labels is None else target, test=test)


def _as_target(labels: Array) -> pd.Series:
    labels = labels.reshape(len(labels), -1)
    if labels.shape[1] > 1:
        if not (np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all()):
            raise ValueError(f"each image has {labels.shape[1]} labels, where it needs one")
        labels = labels.argmax(axis=1)
    column = pd.Series((labels.astype(str) if labels.dtype.kind == "S" else labels).ravel())
    measured = column.dtype.kind == "f" and (column.dropna() % 1 != 0).any()
    return column if measured else as_categories(column)


def _as_uint8(pixels: Array) -> NDArray[np.uint8]:
    if pixels.ndim == 4 and pixels.shape[1] in (1, 3) and pixels.shape[3] > 4:
        pixels = pixels.transpose(0, 2, 3, 1)
    if pixels.ndim not in (3, 4) or not pixels.size or pixels.dtype.kind not in "iufb":
        raise ValueError(
            f"x holds {pixels.dtype} shaped {pixels.shape}, where it needs numbers shaped "
            "(image, height, width) or (image, height, width, channel)"
        )
    if pixels.dtype != np.uint8:
        low = pixels.min()
        high = pixels.max()
        if not 0 <= low <= high <= 255:
            raise ValueError(f"its values run from {low:g} to {high:g}, not from 0 to 1 or to 255")
        if pixels.dtype.kind in "fb":
            pixels = np.round(pixels * np.float32(255 if high <= 1 else 1))
    return np.ascontiguousarray(pixels, np.uint8).reshape(*pixels.shape[:3], -1)
