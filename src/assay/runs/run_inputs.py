"""What a past run was made from: its experiment, and the files that it read."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from assay.config import variants
from assay.config.experiment import Experiment
from assay.data import sources
from assay.errors import Mistake
from assay.runs.run import Run


def experiment_of(run: Run) -> Experiment:
    """From config.yaml alone, which may not lead to other files."""
    file = run.file("config.yaml")
    if {"extends", "sweep"} & run.config.keys():
        raise Mistake(f"{file} is not as assay wrote it.")
    return variants.resolve(file).variants[0][1]


def first_matching(
    places: Iterable[Path], sha256: str, checksum: Callable[[Path], str] = sources.checksum
) -> Path | None:
    """The first file or folder whose content has this SHA-256."""
    for path in places:
        with suppress(Mistake, OSError):  # what cannot be read is not the data
            # Neither a device nor a pipe, whose reading might never end.
            if (path.is_file() or path.is_dir()) and checksum(path) == sha256:
                return path
    return None
