"""The list of past runs, and index.html, which links them."""

from pathlib import Path
from typing import Any, NamedTuple

from assay import text
from assay.errors import Mistake
from assay.results import files, history, pages, sweep
from assay.results.groups import direction, is_number
from assay.results.run import Run

MOST_SCORES = 2
_FIRST = ("accuracy", "r2", "rmse", "silhouette", "adjusted_rand")


class Entry(NamedTuple):
    folder: Path
    experiment: str
    started: str
    status: str
    result: str
    description: str


def entry(folder: Path) -> Entry:
    try:
        past = sweep.load(folder)
        result = _scores(past.metrics) if isinstance(past, Run) else past.record["summary"]
    except Mistake as damage:
        return Entry(folder, folder.parent.name, "", "unreadable", damage.message, "")
    about = past.record.get("description") or ""
    return Entry(folder, past.name, past.record["started"], past.status, result, about)


def _scores(metrics: dict[str, dict[str, Any]]) -> str:
    """The first scores of the last step that has any."""
    for own in reversed(metrics.values()):
        if scores := [name for name in own if direction(name) and is_number(own[name])]:
            scores.sort(key=lambda name: name not in _FIRST)
            return ", ".join(f"{name} {text.cell(own[name], 4)}" for name in scores[:MOST_SCORES])
    return ""


def update(out: Path) -> None:
    listed = None
    # A run that ends meanwhile writes the page too; whoever writes last must have seen them all.
    while listed != (found := history.folders(out)):
        listed = found
        by_experiment: dict[str, list[Entry]] = {}
        for folder in reversed(listed):
            one = entry(folder)._replace(folder=folder.relative_to(out))
            by_experiment.setdefault(one.experiment, []).append(one)
        page = pages.render("index.html", experiments=by_experiment, total=len(listed))
        files.write(out / "index.html", page)
