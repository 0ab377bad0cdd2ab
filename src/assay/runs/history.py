"""Past runs in an output folder."""

import os
from pathlib import Path

from assay.errors import Mistake, suggest

RECORDS = ("run.json", "sweep.json")


def is_result(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in RECORDS)  # noqa: PTH113


def folders(out: Path, name: str | None = None) -> list[Path]:
    """The run and sweep folders of one experiment or of all, oldest first."""
    parents = [out / name] if name else out.glob("*/")
    found = [folder for parent in parents for folder in parent.glob("*/") if is_result(folder)]
    return sorted(found, key=lambda folder: moment(folder.name))


def moment(folder_name: str) -> tuple[str, int]:
    stamp, _, attempt = folder_name.partition("_")
    return stamp, int(attempt) if attempt.isdecimal() else 0


def find(reference: str | Path, out: Path) -> Path:
    """A run or sweep folder by its path, its report or its time, or an experiment's latest."""
    path = Path(reference).expanduser()
    if is_result(folder := path.parent if path.name == "report.html" else path):
        return folder
    if timed := [one / path for one in (out, *sorted(out.glob("*/"))) if is_result(one / path)]:
        if timed[1:]:
            raise Mistake(f"{reference} may be {' or '.join(map(str, timed))}. Give one of those.")
        return timed[0]
    past = folders(out, str(reference)) or folders(path.parent, path.name or None)
    if not past:
        names = [folder.name for folder in out.glob("*/")]
        hint = suggest(path.name, names, otherwise="`assay runs` lists the past runs.")
        raise Mistake(f"{reference} is no run folder, and {out} has no run of that name. {hint}")
    return past[-1]
