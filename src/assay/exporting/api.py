"""`assay.export`, for Python."""

import warnings
from pathlib import Path

from assay.api import load
from assay.engine import plugins
from assay.exporting import export as command
from assay.runs.run import Run
from assay.runs.sweep import Sweep


def export(run: str | Path | Run, file: str | Path, *, data: str | Path | None = None) -> Path:
    """Write a run as a .py script or an .ipynb notebook, as `assay export` does.

    Args:
        data: The run's data, or a folder that holds it, if it has moved.
    """
    plugins.load_all()
    found = run if isinstance(run, Run | Sweep) else load(run)
    done = command.export(found, Path(file), Path(data) if data else None)
    for caution in done.cautions:
        warnings.warn(caution, stacklevel=2)
    return done.file
