"""Reading folders that may have lost parts on their way, so that the rest can still be used."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from assay import spreadsheets, text
from assay.errors import Mistake
from assay.runs.run import Run


def salvaged(runs: Sequence[Run]) -> tuple[list[Run], dict[Run, list[str]]]:
    """The runs, with stand-ins where settings or metrics are lost, and what is wrong with each."""
    lost = [[part for part in ("settings", "metrics") if not _can_read(run, part)] for run in runs]
    targets = {
        run.record["fingerprints"].get("data"): run.settings["target"]
        for run, parts in zip(runs, lost, strict=True)
        if "settings" not in parts
    }
    usable, damage = [], {}
    for given, parts in zip(runs, lost, strict=True):
        run, told = copy(given) if parts else given, []
        if "settings" in parts:
            # The fingerprint of its scored rows covers the target, so this guess decides nothing.
            target = targets.get(run.record["fingerprints"].get("data"))
            run.config, run.settings = (
                {},
                {"data": "", "target": target, "seed": run.record["seed"]},
            )
            told.append("config.yaml cannot be read, so its settings are unknown")
        if "metrics" in parts:
            run.metrics = {}
            told.append("metrics.json cannot be read")
        if missing := [name for name in run.step_files if not (run.folder / name).is_file()]:
            told.append(f"it lacks {text.listing(missing, 3)}")
        usable.append(run)
        if told:
            damage[run] = told
    return usable, damage


def _can_read(run: Run, part: str) -> bool:
    try:
        getattr(run, part)
    except (Mistake, OSError):
        return False
    return True


def columns(run: Run, step: str, name: str) -> dict[str, list[Any]]:
    """A table's cells, by column, if the table is as whole as run.json says."""
    about = next(one for one in run.section(step)["tables"] if one["file"] == f"{name}.csv")
    file = run.file(step, about["file"])
    try:
        header, *rows = spreadsheets.read_rows(file)
        if len(rows) != about["rows"] or not file.read_bytes().endswith(b"\n"):
            raise ValueError("rows are missing")
        cells = [list(one) for one in zip(*rows, strict=True)] or [[] for _ in header]
        for position in about["numbers"]:
            sum(float(cell) for cell in cells[position] if cell)
        return dict(zip(header, cells, strict=True))
    except (OSError, ValueError, IndexError) as error:
        raise Mistake(f"{step}/{about['file']} of {run.folder.name} is damaged") from error
