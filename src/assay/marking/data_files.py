"""Pointing a hand-in's experiment at the data that it was made on."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path, PureWindowsPath

from assay.config.experiment import Experiment
from assay.data import sources
from assay.errors import Mistake, Place
from assay.runs.run import Run
from assay.runs.run_inputs import first_matching


class OtherData(Mistake):
    """The run was not made on the data that counts."""


class DataFinder:
    def __init__(self, official: Path | None, scratch: Path) -> None:
        """With an `official` file or folder, nothing else counts."""
        if official and not official.exists():
            raise Mistake(f"--data should be a folder or a file, and there is no {official}.")
        self._official = official
        self._scratch = scratch
        self._checksum = cache(sources.checksum)

    def connect(self, experiment: Experiment, run: Run, came_in: Sequence[Path]) -> None:
        for address, source in experiment.sources().items():
            recorded = run.record["files"].get(address)
            if not self._official and "path" not in source:
                continue
            if not recorded:
                raise OtherData(f"It records no file for its data, {sources.title(source)}.")
            name = PureWindowsPath(recorded["name"]).name
            if self._official:
                places = _below([self._official], name)
            else:
                places = chain([Path(source["path"])], _below([run.folder, *came_in], name))
            path = first_matching(places, recorded["sha256"], self._checksum)
            if not path and self._official:
                raise OtherData(f"It was made on other data: no file of --data matches {name}.")
            if not path:
                raise Mistake(f"No file matches the fingerprint of {name}. Give it with --data.")
            source.pop("name", None)
            named = _named(path, name, self._scratch)
            experiment.assign(address, source | {"path": str(named)}, Place())


def _named(path: Path, name: str, scratch: Path) -> Path:
    """Under the student's name, which the report shows and whose ending tells its form."""
    if path.name == name:
        return path.resolve()
    copy = Path(tempfile.mkdtemp(dir=scratch), name)
    (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)
    return copy


def _below(tops: Sequence[Path], name: str) -> Iterator[Path]:
    """What may be the data of that name, the likeliest first."""
    for top in tops:
        below = [top, *top.rglob("*")]
        yield from sorted(below, key=lambda one: (one.name != name, one.is_dir() == ("." in name)))
