"""What the index needs of each folder. It is cached between updates, so that few are opened."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from assay import text
from assay.comparing.ranking import Score
from assay.containers import unique
from assay.engine import environment
from assay.errors import Mistake
from assay.runs import files, history, opening, scoring, sweep
from assay.runs.run import Run, read_json

CACHE_FILE = ".index.json"
_RECORDS = {"sweep.json": "sweep", "comparison.json": "comparison", "run.json": "run"}
_PAGES = ("report.html", "log.txt", "config.yaml")  # the best to open comes first
_WATCHED = {*_RECORDS, *_PAGES, "metrics.json"}
Stamp = dict[str, int]  # when each watched file was last changed


@dataclass(eq=False)
class Entry:
    """A run, a sweep or a comparison, in values that JSON holds."""

    path: str  # from the output folder, with `/`
    stamp: Stamp
    kind: str
    page: str  # the file to open, or ""
    status: str = "done"
    started: str = ""
    error: str = ""
    description: str = ""
    answer: str = ""
    cautions: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Score] = field(default_factory=dict)  # by metric; the main one is the first

    def __post_init__(self) -> None:
        self.scores = {metric: Score(*values) for metric, values in self.scores.items()}

    @property
    def experiment(self) -> str:
        return self.path.partition("/")[0]

    @property
    def main_score(self) -> Score | None:
        return next(iter(self.scores.values()), None)


def stamps(out: Path) -> dict[str, Stamp]:
    """By path, oldest first: the runs, the sweeps with their variants, and the comparisons."""
    found = {}
    for folder in sorted(out.glob("*/*/"), key=lambda folder: history.moment(folder.name)):
        path = f"{folder.parent.name}/{folder.name}"
        found[path] = _stamp(folder)
        if "sweep.json" in found[path]:
            found |= {f"{path}/{one.name}": _stamp(one) for one in sorted(folder.glob("*/"))}
    # A run that has lost its record is still listed, as damaged.
    results = {*_RECORDS, "metrics.json"}
    return {path: stamp for path, stamp in found.items() if results.intersection(stamp)}


def _stamp(folder: Path) -> Stamp:
    with suppress(OSError), os.scandir(folder) as listed:  # it may be deleted at any moment
        return {one.name: one.stat().st_mtime_ns for one in listed if one.name in _WATCHED}
    return {}


def entries(out: Path, found: dict[str, Stamp]) -> list[Entry]:
    """An entry for each of the `stamps`."""
    cached: dict[str, Entry] = {}
    version = environment.own_source()
    with suppress(Mistake, AttributeError, LookupError, TypeError):  # then all are read again
        cached = {one["path"]: Entry(**one) for one in read_json(out / CACHE_FILE)[version]}
    fresh = [
        cached[path] if path in cached and cached[path].stamp == stamp else read(out, path, stamp)
        for path, stamp in found.items()
    ]
    # Whether a process is still at work does not show in the files.
    lasting = [vars(entry) for entry in fresh if entry.status not in ("running", "killed")]
    with suppress(OSError):  # a folder that cannot be written to can still be listed
        files.write(out / CACHE_FILE, json.dumps({version: lasting}))
    return fresh


def read(out: Path, path: str, stamp: Stamp) -> Entry:
    kind = next((kind for record, kind in _RECORDS.items() if record in stamp), "run")
    page = next((f"{path}/{name}" for name in _PAGES if name in stamp), "")
    try:
        content = _of_comparison(out / path) if kind == "comparison" else _of_result(out / path)
        # By way of JSON, so that it is the same whether it is fresh or cached.
        return Entry(path, stamp, kind, page, **json.loads(json.dumps(content)))
    except (Mistake, OSError) as damage:
        error = str(damage).replace(f"{out}{os.sep}", "")
    except (AttributeError, LookupError, TypeError, ValueError):
        error = "Its files are not as assay wrote them."
    return Entry(path, stamp, kind, page, "unreadable", error=error)


def _of_comparison(folder: Path) -> dict[str, Any]:
    record = read_json(folder / "comparison.json")
    return {
        "description": text.listing(unique(record["labels"]), 3),
        "answer": "".join(verdict["text"] for verdict in record["verdicts"][:1]),
        "cautions": list(map(str, record.get("cautions", []))),
    }


def _of_result(folder: Path) -> dict[str, Any]:
    result = sweep.load(folder)
    record: dict[str, Any] = result.record | {"status": result.status, "error": result.error}
    content: dict[str, Any] = {"overrides": opening.overrides(result)}
    if isinstance(result, Run):
        record.update(summary=next(iter(result.findings), ""), cautions=result.cautions)
        if record["planned"]:  # or else its settings lack their defaults, and would seem to differ
            content["settings"] = result.settings | _files_by_content(result)
        if result.status == "done" and (main := scoring.main_metric(result)):
            metrics = main, *scoring.scores_of(result)
            content["scores"] = {metric: Score.of(result, metric) for metric in metrics}
    content.update(answer=str(record["summary"]), cautions=[*map(str, record.get("cautions", []))])
    texts = ("status", "started", "error", "description")
    return content | {name: str(record[name] or "") for name in texts}


def _files_by_content(run: Run) -> dict[str, str]:
    """A file that changed under its name is told apart by its checksum."""
    read = run.record["files"].items()
    return {address: f"{file['name']} ({file['sha256'][:6]})" for address, file in read}
