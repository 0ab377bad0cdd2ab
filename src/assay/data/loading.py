"""From a source to a Dataset: each kind of source has a reader, whose signature is its options."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from assay.data import catalogue, sources
from assay.data.dataset import Dataset
from assay.data.numbers import HOURS
from assay.data.readers import builtin, cells
from assay.data.sources import Source
from assay.errors import Mistake
from assay.signatures import validate


def load(source: Source, seed: int) -> Dataset:
    """Read a source. The seed is for generated data."""
    entry = catalogue.entries().get(source.get("name", ""), {})
    options = dict(source)
    units = entry.get("units", {}) | pop_units(options)
    origin = next(key for key in options if key in sources.ORIGINS or sources.is_generator(key))
    value = options.pop(origin)
    if path := sources.path_of(source):
        data = _read(reader_for(path), path, options)
    elif origin == "name":
        data = _read(builtin.from_library, value, options)
    elif origin == "columns":
        data = _read(cells.from_columns, value, options)
    else:
        from assay.data.readers.generators import generate

        data = _read(generate, (origin, value or {}, seed), options)
    hours = {name: unit for name, unit in data.units.items() if unit == HOURS}
    reading = data.reading
    if units and "like" in reading:  # so that new rows may write them out
        reading = reading | {"like": reading["like"] | {"declared": units}}
    return replace(
        data,
        reading=reading,
        target=entry.get("target", data.target),
        units=data.units | units | hours,
        notes=(*filter(None, [entry.get("about"), entry.get("credit")]), *data.notes),
    )


def pop_units(options: dict[str, Any]) -> dict[str, str]:
    """Take out the option `units`, which is no reader's."""
    units = options.pop("units", {})
    if not isinstance(units, dict):
        raise Mistake("data.units should map columns to units, as in {weight: kg}.", at="units")
    return {str(name): str(unit) for name, unit in units.items()}


def reader_for(path: Path) -> Callable[..., Dataset]:
    """The reader of this file or folder, which is imported only now."""
    is_npz = path.is_file() and path.suffix.lower() == ".npz"
    if is_npz or path.is_dir() or path.name.lower().endswith(sources.IMAGE_SUFFIXES):
        from assay.data.readers import images

        return images.read_npz if is_npz else images.read_folder
    from assay.data.readers import tables

    return tables.read_table


def _read(reader: Callable[..., Dataset], origin: Any, options: dict[str, Any]) -> Dataset:
    return reader(origin, **validate(reader, options, "data"))
