"""`assay.compare`, for Python."""

from pathlib import Path

from assay import locations
from assay.comparing import compare as command
from assay.comparing.comparison import Comparison
from assay.runs.run import Run
from assay.runs.sweep import Sweep


def compare(
    *runs: str | Path | Run | Sweep, rank_by: str | None = None, out: str | Path = locations.OUTPUTS
) -> Comparison:
    """The settings that differ, the metrics and the verdicts, as `assay compare` gives them."""
    return command.compare(runs, Path(out), rank_by)
