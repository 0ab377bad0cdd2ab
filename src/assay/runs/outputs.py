"""Which files `-o` may name. Every command asks here before it starts its work."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from assay import locations
from assay.data import sources
from assay.engine import plugins
from assay.errors import Mistake
from assay.runs import files
from assay.runs.run import Run
from assay.runs.run_inputs import experiment_of


def check_output(
    output: Path, inputs: Iterable[Path], runs: Iterable[Run], out: Path = locations.OUTPUTS
) -> None:
    """Refuse an output whose writing would lose something.

    Args:
        output: The file as the user named it, perhaps through links or `..`.
        inputs: The files and folders that the command reads.
        runs: The runs that it uses. Their data is recognised by its path or by its content.
        out: The folder of past runs, whose data is recognised by its content.
    """
    file = Path(os.path.realpath(output))
    if not os.path.lexists(file):
        return
    if not file.is_file():
        reason = "is not an ordinary file"
    elif files.is_read_only(file):
        reason = "is read-only"
    elif file.suffix.lower() != output.suffix.lower():
        reason = f"is a link to {file}, which would be lost"
    elif any(_holds(path, file) for path in (*inputs, *_plugin_files())):
        reason = "is an input of this command, and would be lost"
    elif folder := _run_that_read(file, runs, out):
        reason = f"holds the data of the run {folder}, which would be lost"
    else:
        return
    raise Mistake(f"{output} {reason}. Choose another file for -o.")


def _holds(path: Path, file: Path) -> bool:
    """Whether the path is this file under any name, or a folder that has it."""
    with suppress(OSError, Mistake):  # what cannot be opened is no input
        if not path.is_dir():
            return path.samefile(file)
        if file.is_relative_to(path.resolve()):
            return True
        return any(_holds(path / name, file) for name in sources.visible_files(path))
    return False


def _plugin_files() -> list[Path]:
    return [Path(module.__file__) for module in plugins.loaded.values() if module.__file__]


def _run_that_read(file: Path, runs: Iterable[Run], out: Path) -> Path | None:
    checksum = sources.checksum(file)
    for run in runs:
        is_recorded = checksum in str(run.record.get("files"))  # a damaged record has any shape
        if is_recorded or any(_holds(path, file) for path in _data_paths(run)):
            return run.folder
    for record in (*out.glob("*/*/run.json"), *out.glob("*/*/*/run.json")):  # runs, and variants
        if record.is_file() and checksum.encode() in record.read_bytes():
            return record.parent
    return None


def _data_paths(run: Run) -> Iterator[Path]:
    """Where its data, joined tables and test set lay."""
    with suppress(Mistake):  # a config.yaml that cannot be read names none
        for source in experiment_of(run).sources().values():
            if "path" in source:
                yield Path(source["path"])
