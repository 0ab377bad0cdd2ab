"""assay from Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from assay import locations
from assay.commands import run as command
from assay.commands.running import Options
from assay.config import variants
from assay.engine import plugins
from assay.errors import Mistake
from assay.results.run import Run


def run(
    experiment: str | Path | dict[str, Any],
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | Path = locations.OUTPUTS,
    cache: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Run:
    plugins.load_all()
    study = variants.resolve(experiment, (overrides or {}).items())
    done = command.run(study, Options(Path(out), cache, jobs, scheduler))
    if done.status == "interrupted":
        raise KeyboardInterrupt
    if done.status != "done":
        error = Mistake if done.record["error_is_mistake"] else RuntimeError
        raise error(f"{done.record['error']}\nWhat had finished is in {done.folder}.")
    return done
