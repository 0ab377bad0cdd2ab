"""`compare`: from what the user named to the runs to compare."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from assay.comparing.comparison import Comparison
from assay.comparing.page import ShownComparison
from assay.errors import Mistake, collecting, suggest
from assay.runs import history, sweep
from assay.runs.run import Run
from assay.runs.scoring import direction
from assay.runs.sweep import Sweep

Reference = str | Path | Run | Sweep


def compare(references: Sequence[Reference], out: Path, rank_by: str | None = None) -> Comparison:
    """A name means its latest run; one name alone, or nothing, means the last two finished."""
    named = [one if isinstance(one, Run | Sweep) else history.find(one, out) for one in references]
    if not references:
        named = [*_latest(history.folders(out))]
    elif len(named) == 1 and isinstance(last := named[0], Path):
        experiment = last.parent
        if Path(str(references[0])).name == experiment.name:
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
    return list(dict.fromkeys(finished + folders[-1:]))
