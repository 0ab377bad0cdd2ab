"""`assay.compare`: from what the user named to the runs to compare."""

from contextlib import suppress
from pathlib import Path

from assay import locations
from assay.comparing.comparison import Comparison
from assay.comparing.page import ShownComparison
from assay.containers import unique
from assay.errors import Mistake, collecting, suggest
from assay.runs import history, sweep
from assay.runs.run import Run
from assay.runs.scoring import direction
from assay.runs.sweep import Sweep


def compare(
    *runs: str | Path | Run | Sweep, rank_by: str | None = None, out: str | Path = locations.OUTPUTS
) -> Comparison:
    """The settings that differ, the metrics and the verdicts, as `assay compare` gives them.

    A name means its latest run; one name alone, or nothing, means the last two that finished.
    """
    named = [one if isinstance(one, Run | Sweep) else history.find(one, Path(out)) for one in runs]
    match named:
        case []:
            named = [*_latest(history.folders(Path(out)))]
        case [Path(parent=experiment)] if Path(str(runs[0])).name == experiment.name:
            named = [*_latest(history.folders(experiment.parent, experiment.name))]
    found: list[Run | Sweep] = []
    damaged: list[Mistake] = []
    for one in named:
        with collecting(damaged):
            found.append(sweep.load(one) if isinstance(one, Path) else one)
    comparison = ShownComparison(found, rank_by, damaged)
    if len(comparison.runs) < 2:
        too_few = "Comparing takes two runs or a sweep. Name another."
        raise Mistake("\n".join(comparison.left_out) or too_few)
    rankable = list(filter(direction, comparison.metrics))
    if rank_by and comparison.metric not in rankable:
        names = dict.fromkeys(m if "." in rank_by else m.partition(".")[2] for m in rankable)
        raise Mistake(f"No run has the score {rank_by!r}. {suggest(rank_by, names)}")
    return comparison


def _latest(folders: list[Path]) -> list[Path]:
    """The last two runs that finished, and the very last if it did not; or the last, if a sweep."""
    if folders and (folders[-1] / "sweep.json").is_file():
        return folders[-1:]
    finished: list[Path] = []
    for folder in reversed(folders):
        with suppress(Mistake):  # a sweep, or a damaged folder
            if len(finished) < 2 and Run(folder).status == "done":
                finished.insert(0, folder)
    return unique(finished + folders[-1:])
