"""From a name, a path or a run folder to an experiment's file."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from yamlcore import CCoreLoader

from assay import locations
from assay.errors import Mistake, suggest

SUFFIXES = (".yaml", ".yml")


def named(*first: Path) -> dict[str, Path]:
    """Experiments by name: those in the `first` folders, then ./experiments, then assay's own."""
    found: dict[str, Path] = {}
    for folder in (*first, Path("experiments"), locations.EXPERIMENTS):
        for file in sorted(folder.glob("*.y*ml")):
            found.setdefault(file.stem, file)
    return found


def find(reference: str, child: Path | None = None) -> Path:
    """The file of an experiment, or of the parent that `child` extends."""
    folders = [Path("experiments"), locations.EXPERIMENTS]
    if child:
        folders = [child.parent, *folders, locations.CONFIGS / "bases"]
    path = (child.parent if child else Path()) / os.path.expanduser(reference)  # noqa: PTH111
    by_name = [folder / (reference + suffix) for folder in folders for suffix in ("", *SUFFIXES)]
    by_path = [path, path / "config.yaml", *(Path(f"{path}{suffix}") for suffix in SUFFIXES)]
    for file in by_name + by_path if reference.isidentifier() else by_path + by_name:
        # A variant may bear the name of the shipped experiment that it extends.
        is_yaml = file.suffix.lower() in SUFFIXES and os.path.isfile(file)  # noqa: PTH113
        if is_yaml and not (child and file.samefile(child)):
            return file.resolve()
    if os.path.isfile(path) and path.suffix.lower() not in SUFFIXES:  # noqa: PTH113
        raise Mistake(f"{reference} is not an experiment: those are .yaml files.")
    hint = suggest(Path(reference).stem, named(*folders), "`assay list` shows those there are.")
    raise Mistake(f"There is no experiment {reference!r}. {hint}")


def description_of(file: Path) -> str:
    """The description alone, without reading the rest of the file."""
    scalars: Iterator[Any] = (
        event for event in yaml.parse(file.read_bytes(), CCoreLoader) if hasattr(event, "value")
    )
    try:
        for event in scalars:
            if event.value == "description" and event.start_mark.column == 0:
                return " ".join(next(scalars).value.split())
    except yaml.YAMLError:
        return "(not valid YAML; `assay check` says why)"
    return ""
