"""`watch`: run again on each save, in a process that has the libraries loaded."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from assay import _compat
from assay.config import variants
from assay.config.planning import Job
from assay.config.variants import Study
from assay.containers import unique
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.errors import Mistake
from assay.runs import commands as command
from assay.runs import painter
from assay.runs.run import Run
from assay.runs.running import Options
from assay.runs.sweep import Sweep

POLL_SECONDS = 0.04


def watch(
    reference: str, overrides: list[tuple[str, Any]], options: Options
) -> Iterator[Run | Sweep | Exception]:
    """What each run gave, or why it could not start. This goes on until it is interrupted."""
    watched: list[Path] = []
    is_warm = False
    while True:
        before = _stamps(watched)  # before reading, so that a save during the run is not missed
        files: list[Path] = []
        study = None
        outcome: Run | Sweep | Exception
        try:
            study = variants.resolve(reference, overrides, files)
            files += _data_paths(study)
        except (Mistake, OSError) as error:
            if not watched and not files:
                raise
            files = [*watched, *files]
            outcome = error
        watched = unique(files)
        stamps = {path: before.get(path, stamp) for path, stamp in _stamps(watched).items()}
        try:
            if study:
                outcome = command.run(study, options)
        except (Mistake, OSError) as error:
            outcome = error
        yield outcome
        if study and not is_warm:
            is_warm = _load_libraries(study, options)
        _wait_for_a_change(stamps)


def _data_paths(study: Study) -> set[Path]:
    each = (source for _, variant in study.variants for source in variant.copy().sources().values())
    return {Path(source["path"]) for source in each if "path" in source}


def _load_libraries(study: Study, options: Options) -> bool:
    """A run from the cache loads none, and the first edit should not have to wait for them."""
    painter.start(options.jobs)
    with suppress(Mistake):  # it has just been told
        Job(study.variants[0][1], Inputs(Cache(options.cache))).plan(Cache(enabled=False))
        if "sklearn" in sys.modules:
            _compat.skops_for_saving()
            _compat.kneed()
        return True
    return False


def _wait_for_a_change(stamps: dict[Path, Any]) -> None:
    last = stamps
    while True:
        started = time.monotonic()
        now = _stamps(stamps)
        if now == last != stamps:  # changed, and the editor has finished writing
            return
        last = now
        time.sleep(max(POLL_SECONDS, 5 * (time.monotonic() - started)))  # a big folder is slow


def _stamps(paths: Iterable[Path]) -> dict[Path, Any]:
    return {path: [*map(_stamp, (path, *path.rglob("*")))] for path in paths}


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:  # not there yet, or being replaced
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
