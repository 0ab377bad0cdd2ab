"""`verify`: run a folder's experiment again, without the cache, to see if its numbers hold."""

import math
import os
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from assay import text
from assay.commands.running import failure_of
from assay.config import variants
from assay.config.experiment import Experiment
from assay.config.planning import Job
from assay.data import catalogue, sources
from assay.engine import environment, execution
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.errors import Mistake, Place
from assay.results import history
from assay.results.groups import is_number
from assay.results.run import Run, flatten_metrics

TOLERANCE = 1e-6  # another processor or BLAS changes the last digits
MOST_DIFFERENCES = 5


class Finding(NamedTuple):
    folder: Path
    outcome: str  # holds, differs or unchecked
    details: list[str]


def folders_in(reference: str, out: Path) -> list[Path]:
    """A run, a sweep's variants, or every run below a folder of hand-ins."""
    top = Path(reference) if Path(reference).is_dir() else history.find(reference, out)
    if found := sorted(file.parent for file in top.rglob("run.json")):
        return found
    raise Mistake(f"There is no run folder in {reference}.")


class Verifier:
    def __init__(self, data_folder: Path | None) -> None:
        if data_folder and not data_folder.is_dir():
            raise Mistake(f"--data should be a folder, and {data_folder} is not.")
        self._data_folder = data_folder
        self._inputs = Inputs(Cache(enabled=False))
        self._checksum = cache(sources.checksum)

    def verify(self, folder: Path) -> Finding:
        experiment = None
        try:
            run = Run(folder)
            if run.status != "done":
                return Finding(folder, "unchecked", [f"Its status is {run.status}."])
            experiment = variants.resolve(run.file("config.yaml")).variants[0][1]
            self._find_data(experiment, run)
            differences = _differences(run.flat_metrics, self._metrics(experiment))
        except Exception as error:  # one bad hand-in must not stop the marking
            told = failure_of(error, experiment).message if experiment else str(error)
            return Finding(folder, "unchecked", told.splitlines())
        if not differences:
            return Finding(folder, "holds", [])
        then, now = run.record["versions"], environment.versions()
        changed = [f"{name} {then[name]}" for name in now if then.get(name, now[name]) != now[name]]
        versions = [f"It was made with other versions: {text.listing(changed)}."] * bool(changed)
        return Finding(folder, "differs", [*differences, *versions])

    def _find_data(self, experiment: Experiment, run: Run) -> None:
        for address, source in experiment.sources().items():
            recorded = run.record["files"].get(address)
            if "path" in source:
                if not recorded:
                    raise Mistake(f"run.json has no fingerprint for {sources.title(source)}.")
                if not (path := self._matching(recorded, Path(source["path"]), run.folder)):
                    raise Mistake(
                        f"No file matches the fingerprint of {recorded['name']}. "
                        "Give the folder that holds it with --data."
                    )
                experiment.assign(f"{address}.path", str(path.resolve()), Place())
            elif recorded and (path := self._matching(recorded)):
                options = catalogue.entries()[source.pop("name")].get("options", {})
                experiment.assign(
                    address, options | source | {"path": str(path.resolve())}, Place()
                )

    def _matching(self, recorded: dict[str, str], *first: Path) -> Path | None:
        """The original path, a copy in the run's folder, or any file of the data folder."""
        candidates = [*first[:1], *(folder / Path(recorded["name"]).name for folder in first[1:])]
        if self._data_folder:
            is_file = "." in recorded["name"]
            below = [self._data_folder, *self._data_folder.rglob("*" if is_file else "*/")]
            candidates += sorted(
                below, key=lambda path: (path.name != recorded["name"], path.is_dir())
            )
        for path in candidates:
            readable = os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113
            if readable and self._checksum(path) == recorded["sha256"]:
                return path
        return None

    def _metrics(self, experiment: Experiment) -> dict[str, Any]:
        job = Job(experiment, self._inputs)
        plan = job.plan(Cache(enabled=False))
        records = execution.perform(
            plan, job.data(), {}, lambda _: Future(), resumable=False, checkpointed=False
        )
        return flatten_metrics({record.section["name"]: record.metrics for record in records})


def _differences(claimed: dict[str, Any], found: dict[str, Any]) -> list[str]:
    def shown(metrics: dict[str, Any], name: str) -> str:
        return text.cell(metrics[name], 10) if name in metrics else "nothing"

    lines = [
        f"{name}: the folder says {shown(claimed, name)}, running it gives {shown(found, name)}"
        for name in claimed | found
        if not (name in claimed and name in found and _same(claimed[name], found[name]))
    ]
    more = len(lines) - MOST_DIFFERENCES
    return lines[:MOST_DIFFERENCES] + [f"… and {more} more"] * (more > 0)


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_same, first, second))
    if is_number(first) and is_number(second):
        return math.isclose(first, second, rel_tol=TOLERANCE, abs_tol=1e-12)
    return first == second
