"""`compare`: from what the user named to the runs to compare."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from assay.comparing import comparison_page
from assay.comparing.comparison import Comparison
from assay.comparing.index_page import page
from assay.comparing.replicates import direction
from assay.errors import Mistake, collecting, raise_any, suggest
from assay.runs import files, history, sweep
from assay.runs.run import Run
from assay.runs.sweep import Sweep

Reference = str | Path | Run | Sweep


def compare(references: Sequence[Reference], out: Path, rank_by: str | None = None) -> Comparison:
    """A name means its latest run; one name alone, or nothing, means the last two finished."""
    named = [one if isinstance(one, Run | Sweep) else history.find(one, out) for one in references]
    if not references:
        named = [*_latest(history.folders(out))]
    elif len(named) == 1 and isinstance(last := named[0], Path) and _is_of(references[0], last):
        named = [*_latest(history.folders(last.parent.parent, last.parent.name))]
    found: list[Run | Sweep] = []
    damaged: list[Mistake] = []
    for one in named:
        with collecting(damaged):
            found.append(sweep.load(one) if isinstance(one, Path) else one)
    if sum(len(one.runs) if isinstance(one, Sweep) else 1 for one in found) < 2:
        raise_any(damaged)
    runs = [run for one in found for run in (one.runs if isinstance(one, Sweep) else [one])]
    if len(runs) < 2:
        raise Mistake(
            f"Comparing takes two runs or a sweep, and this is {len(runs)}. Name another."
        )
    own = (one.record["rank_by"] for one in found if isinstance(one, Sweep))
    unreadable = [why for one in found if isinstance(one, Sweep) for why in one.unreadable]
    left_out = [*map(str, damaged), *unreadable]
    comparison = comparison_page.ShownComparison(runs, rank_by or next(own, None), left_out)
    rankable = [metric for metric in comparison.metrics if direction(metric)]
    if rank_by and comparison.metric not in rankable:
        names = dict.fromkeys(m if "." in rank_by else m.partition(".")[2] for m in rankable)
        raise Mistake(f"No run has the score {rank_by!r}. {suggest(rank_by, names)}")
    return comparison


def _is_of(reference: Reference, folder: Path) -> bool:
    """Whether it names the folder's experiment, rather than the folder."""
    return Path(str(reference)).name == folder.parent.name


def _latest(folders: list[Path]) -> list[Path]:
    """The last two runs that finished, and the very last if it did not; or the last, if a sweep."""
    if folders and (folders[-1] / "sweep.json").is_file():
        return folders[-1:]
    finished = list(islice(filter(_is_a_finished_run, reversed(folders)), 2))
    return list(dict.fromkeys([*reversed(finished), *folders[-1:]]))


def _is_a_finished_run(folder: Path) -> bool:
    try:
        return Run(folder).status == "done"
    except Mistake:
        return False


def save(comparison: Comparison, out: Path) -> Path:
    folder = files.new_folder(out / "comparisons")
    comparison_page.save(comparison, folder)
    page.update(out)
    return folder
