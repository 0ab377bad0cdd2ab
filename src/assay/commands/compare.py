"""`compare`: from what the user named to the runs to compare."""

from collections.abc import Sequence
from pathlib import Path

from assay.errors import Mistake, collecting, raise_any, suggest
from assay.results import files, history, index, sweep
from assay.results.comparison import Comparison
from assay.results.groups import direction
from assay.results.run import Run
from assay.results.sweep import Sweep

Reference = str | Path | Run | Sweep


def compare(references: Sequence[Reference], out: Path, rank_by: str | None = None) -> Comparison:
    """A name means its latest run; one name alone, or nothing, means the last two."""
    named = [one if isinstance(one, Run | Sweep) else history.find(one, out) for one in references]
    found: list[Run | Sweep] = []
    damaged: list[Mistake] = []
    for one in named:
        with collecting(damaged):
            found.append(sweep.load(one) if isinstance(one, Path) else one)
    if sum(len(one.runs) if isinstance(one, Sweep) else 1 for one in found) < 2:
        raise_any(damaged)
    if not references:
        found = [sweep.load(folder) for folder in history.folders(out)[-1:]]
    if len(found) == 1 and isinstance(found[0], Run):
        past = history.folders(out, str(references[0]) if references else None)[:-1]
        found[:0] = map(Run, [folder for folder in past if (folder / "run.json").is_file()][-1:])
    runs = [run for one in found for run in (one.runs if isinstance(one, Sweep) else [one])]
    if len(runs) < 2:
        raise Mistake(
            f"Comparing takes two runs or a sweep, and this is {len(runs)}. Name another."
        )
    own = (one.record["rank_by"] for one in found if isinstance(one, Sweep))
    unreadable = [why for one in found if isinstance(one, Sweep) for why in one.unreadable]
    comparison = Comparison(runs, rank_by or next(own, None), [*map(str, damaged), *unreadable])
    rankable = [metric for metric in comparison.metrics if direction(metric)]
    if rank_by and comparison.metric not in rankable:
        raise Mistake(f"No run has the score {rank_by!r}. {suggest(rank_by, rankable)}")
    return comparison


def save(comparison: Comparison, out: Path) -> Path:
    folder = files.new_folder(out / "comparisons")
    comparison.save(folder)
    index.update(out)
    return folder
