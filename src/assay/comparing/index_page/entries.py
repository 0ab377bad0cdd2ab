"""What the index needs of each folder. It is kept between updates, so that few are opened."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from assay import text
from assay.comparing import replicates
from assay.comparing.differences import setting_text
from assay.engine import environment
from assay.errors import Mistake
from assay.runs import files, history, opening
from assay.runs.run import Recorded, Run, read_json
from assay.runs.sweep import Sweep

KEPT = ".index.json"
LONGEST_SETTING = 300
_RECORDS = {"sweep.json": "sweep", "comparison.json": "comparison", "run.json": "run"}
_WATCHED = {*_RECORDS, "metrics.json", "config.yaml", "report.html", "log.txt"}
Stamp = dict[str, list[int]]  # the time and size of each watched file


@dataclass
class Entry:
    """A run, a sweep or a comparison, in values that JSON holds."""

    path: str  # from the output folder, with `/`
    stamp: Stamp
    kind: Literal["run", "sweep", "comparison"] = "run"
    experiment: str = ""
    started: str = ""
    status: str = "done"
    error: str = ""
    description: str = ""
    answer: str = ""
    cautions: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)  # of data files, by address
    metric: str = ""  # this and the rest are its `groups.Standing`
    value: float = 0
    footing: dict[str, str] = field(default_factory=dict)
    unranked: str = ""

    @property
    def name(self) -> str:
        """Its folder, within the experiment's."""
        return self.path.partition("/")[2]

    @property
    def moment(self) -> tuple[str, int, str]:
        folder, _, variant = self.name.partition("/")
        return *history.moment(folder), variant

    @property
    def page(self) -> str | None:
        """The best file to open, of those that it has."""
        wanted = ("report.html", "log.txt", "config.yaml")
        return next((f"{self.path}/{name}" for name in wanted if name in self.stamp), None)


def stamps(out: Path) -> dict[str, Stamp]:
    """By path: each experiment's runs and sweeps, the sweeps' variants, and the comparisons."""

    def below(parent: str) -> Iterator[tuple[str, Stamp]]:
        for folder in _folders(out, parent):
            stamp = _stamp(f"{out}/{folder}")
            # A run that has lost its record is still listed, as damaged.
            if stamp.keys() & _RECORDS or stamp.keys() >= {"config.yaml", "metrics.json"}:
                yield folder, stamp
            if "sweep.json" in stamp:
                yield from below(f"{folder}/")

    return dict(found for name in _folders(out, "") for found in below(f"{name}/"))


def _folders(out: Path, parent: str) -> list[str]:
    with suppress(OSError), os.scandir(out / parent) as found:  # it may be deleted at any moment
        return [parent + one.name for one in found if one.is_dir()]
    return []


def _stamp(folder: str) -> Stamp:
    with suppress(OSError), os.scandir(folder) as found:
        watched = {
            one.name: one.stat(follow_symlinks=False) for one in found if one.name in _WATCHED
        }
        return {name: [status.st_mtime_ns, status.st_size] for name, status in watched.items()}
    return {}


def entries(out: Path, found: dict[str, Stamp]) -> list[Entry]:
    """Oldest first."""
    kept: dict[str, Entry] = {}
    with suppress(Mistake, LookupError, TypeError):  # then every folder is read again
        kept = {
            one["path"]: Entry(**one) for one in read_json(out / KEPT)[environment.own_source()]
        }
    fresh = [
        kept[path] if path in kept and kept[path].stamp == stamp else read(out, path, stamp)
        for path, stamp in found.items()
    ]
    # Whether a process is still at work does not show in the files.
    lasting = [vars(entry) for entry in fresh if entry.status not in ("running", "killed")]
    with suppress(OSError):  # a folder that cannot be written to can still be listed
        files.write(out / KEPT, json.dumps({environment.own_source(): lasting}))
    return sorted(fresh, key=lambda entry: entry.moment)


def read(out: Path, path: str, stamp: Stamp) -> Entry:
    kind: Any = next((kind for record, kind in _RECORDS.items() if record in stamp), "run")
    known = {"path": path, "stamp": stamp, "kind": kind, "experiment": path.partition("/")[0]}
    readers = {"run": _of_run, "sweep": _of_sweep, "comparison": _of_comparison}
    try:
        # By way of JSON, so that it is the same whether it is fresh or kept.
        return Entry(**known | json.loads(json.dumps(readers[kind](out / path))))
    except Mistake as damage:
        error = str(damage).replace(f"{out / path}{os.sep}", "").replace(str(out / path), "This")
    except OSError as damage:
        error = f"{Path(damage.filename or path).name}: {damage.strerror}."
    except (AttributeError, LookupError, TypeError, ValueError):
        error = "Its files are not as assay wrote them."
    return Entry(**known, status="unreadable", error=error)


def _of_recorded(past: Recorded) -> dict[str, Any]:
    told = {name: past.record[name] for name in ("started", "description")}
    told |= {"status": past.status, "error": past.error}
    return {name: str(value or "") for name, value in told.items()}


def _of_run(folder: Path) -> dict[str, Any]:
    run = Run(folder)
    found = _of_recorded(run) | {
        "answer": str(next(iter(run.findings), "")),
        "cautions": list(map(str, run.cautions)),
        "checksums": {address: one["sha256"][:6] for address, one in run.record["files"].items()},
        "overrides": opening.overrides(run),
    }
    if run.record["planned"]:  # or else its settings lack their defaults, and would seem to differ
        found["settings"] = {address: _brief(address, one) for address, one in run.settings.items()}
    if run.status == "done" and (standing := replicates.standing(run)):
        footing = {reason: str(value) for reason, value in standing.footing.items()}
        found |= standing._asdict() | {"footing": footing}
    return found


def _brief(address: str, value: Any) -> Any:
    """A value that is too long to show, such as a typed table, is told from others by a hash."""
    if len(written := repr(value)) <= LONGEST_SETTING:
        return value
    mark = hashlib.sha256(written.encode()).hexdigest()[:6]
    return f"{text.shorten(setting_text(address, value), 60)} ({mark})"


def _of_sweep(folder: Path) -> dict[str, Any]:
    sweep = Sweep(folder)
    cautions = list(map(str, sweep.record.get("cautions", [])))
    return _of_recorded(sweep) | {"answer": str(sweep.record["summary"]), "cautions": cautions}


def _of_comparison(folder: Path) -> dict[str, Any]:
    record = read_json(folder / "comparison.json")
    return {
        "description": str(record.get("title") or text.count(len(record["runs"]), "run")),
        "answer": str(next((verdict["text"] for verdict in record["verdicts"]), "")),
        "cautions": list(map(str, record.get("cautions", []))),
    }
