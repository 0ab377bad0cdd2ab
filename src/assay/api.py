"""assay from Python."""

import gc
import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assay import locations, yaml_files
from assay.config import variants
from assay.engine import plugins
from assay.errors import Mistake
from assay.runs import commands as command
from assay.runs import files, history, sweep
from assay.runs.run import Run
from assay.runs.running import Options
from assay.runs.sweep import Sweep

if TYPE_CHECKING:
    import pandas as pd


def run(
    experiment: str | Path | dict[str, Any],
    overrides: Mapping[str, Any] | None = None,
    *,
    data: "pd.DataFrame | str | Path | None" = None,
    out: str | Path = locations.OUTPUTS,
    cache: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Run | Sweep:
    """Run an experiment into a new folder, as `assay run` does.

    Args:
        experiment: A name, a file, a run folder, or a dict with what a file would hold.
        overrides: Values by address, such as `{"cluster.k": 4}`.
        data: Takes the place of the experiment's data. A DataFrame is saved under `out`, so that
            the run can be repeated.

    Raises:
        Mistake: For a mistake in the experiment or the data.
        RuntimeError: If a step failed otherwise. A sweep with failed variants is returned.
    """
    plugins.load_all()
    out = Path(out)
    given = ({} if data is None else {"data": data}) | dict(overrides or {})
    written = _as_yaml(experiment, out) if isinstance(experiment, dict) else experiment
    study = variants.resolve(written, _as_yaml(given, out).items())
    with _collecting_seldom():
        done = command.run(study, Options(out, cache, jobs, scheduler))
    if done.status == "interrupted":
        raise KeyboardInterrupt
    if done.status != "done" and not done.record.get("complete"):
        error = Mistake if done.record["error_is_mistake"] else RuntimeError
        raise error(f"{done.record['error']}\nWhat had finished is in {done.folder}.")
    return done


def load(run: str | Path, *, out: str | Path = locations.OUTPUTS) -> Run | Sweep:
    """A run or a sweep by its folder, or an experiment's latest by its name."""
    return sweep.load(history.find(run, Path(out)))


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """The libraries make a million lasting objects as they load; collecting among them is slow."""
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and max(thresholds[0], 200_000))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _as_yaml(value: Any, out: Path) -> Any:
    """Python's values as those that YAML holds, since config.yaml must repeat the run."""
    if hasattr(value, "to_csv") and hasattr(value, "columns"):
        return _saved(value, out)
    if isinstance(value, Mapping):
        return {_as_yaml(key, out): _as_yaml(item, out) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_as_yaml(item, out) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if type(value) in (str, int, float, bool, type(None)):
        return value
    if hasattr(value, "get_params"):
        example = yaml_files.inline({type(value).__name__: {"option": "value"}})
        raise Mistake(f"Give an estimator by its name and options, as in {example}.")
    raise Mistake(f"An experiment holds only what YAML can, not a {type(value).__name__}.")


def _saved(frame: "pd.DataFrame", out: Path) -> dict[str, Any]:
    from assay.data import frames, writing
    from assay.data.dataset import kind_of

    frame = frames.as_table(frame)
    content = writing.to_bytes(frame, ".parquet")
    categories = [str(name) for name, column in frame.items() if kind_of(column) == "category"]
    file = out / "data" / f"frame-{hashlib.sha256(content).hexdigest()[:16]}.parquet"
    file.parent.mkdir(parents=True, exist_ok=True)
    files.write(file, content)
    return {"path": str(file), "kinds": dict.fromkeys(categories, "category")}
