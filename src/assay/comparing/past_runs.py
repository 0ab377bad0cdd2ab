"""`runs`: past runs, filtered."""

import operator
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from assay import text, yaml_files
from assay.comparing.index_page import entries as index_entries
from assay.comparing.replicates import is_number, standing
from assay.errors import Mistake, suggest
from assay.progress import listener
from assay.runs.run import Run

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_CONDITION = re.compile(r"(.+?)(!=|>=|<=|=|>|<)(.*)")


class Listed(NamedTuple):
    folder: Path
    experiment: str
    started: str
    status: str
    result: str
    description: str
    overrides: list[str]


def select(out: Path, filters: Sequence[str], status: str | None = None) -> list[Listed]:
    """A filter is an experiment's name, with any `*`, or a condition on a setting or a metric.

    Conditions look inside sweeps, at their variants.
    """
    conditions = [
        (found[1].strip(), found[2], yaml_files.parse(found[3], None, []))
        for found in map(_CONDITION.fullmatch, filters)
        if found
    ]
    for address, sign, wanted in conditions:
        if sign not in ("=", "!=") and not is_number(wanted):
            raise Mistake(f"{address}{sign} needs a number, but found {wanted!r}.")
    names = [word for word in filters if not _CONDITION.fullmatch(word)] or ["*"]
    entries = [
        entry
        for entry in index_entries.entries(out, index_entries.stamps(out))
        if entry.kind != "comparison"
        and any(fnmatchcase(entry.experiment, name) for name in names)
        and status in (None, entry.status)
    ]
    if not conditions:
        return [_listed(out, entry) for entry in entries if "/" not in entry.name]
    readable = [entry for entry in entries if entry.kind == "run" and entry.status != "unreadable"]
    runs = {entry.path: Run(out / entry.path) for entry in readable}
    for address, sign, wanted in conditions:
        values = {path: _named(run, address) for path, run in runs.items()}
        if runs and not any(values.values()):
            known = dict.fromkeys(
                a for run in runs.values() for a in run.flat_metrics | run.settings
            )
            known |= dict.fromkeys(one.rpartition(".")[2] for one in known)
            listener().say(f"No run has {address!r}. {suggest(address, known)}")
        readable = [entry for entry in readable if _holds(values[entry.path], sign, wanted)]
    return [_listed(out, entry) for entry in readable]


def _listed(out: Path, entry: index_entries.Entry) -> Listed:
    result = entry.answer if entry.kind == "sweep" else entry.error.partition("\n")[0]
    if entry.metric:
        result = f"{entry.metric.rpartition('.')[2]} {text.cell(entry.value, 4)}"
    remarks = [result, entry.unranked]
    if entry.cautions:
        remarks.append(text.count(len(entry.cautions), "caution"))
    return Listed(
        folder=out / entry.path,
        experiment=entry.experiment,
        started=entry.started,
        status=entry.status,
        result="; ".join(filter(None, remarks)),
        description=entry.description,
        overrides=entry.overrides,
    )


def _named(run: Run, address: str) -> list[Any]:
    """The values at an address; or else the main score, or whatever else, that ends with it."""
    pairs = [("status", run.status), *run.flat_metrics.items(), *run.settings.items()]
    main = standing(run) if run.status == "done" else None
    if main and main.metric.partition(".")[2] == address:
        return [main.value]
    own = [(name, value) for name, value in pairs if name in run.settings or name.count(".") == 1]
    exact = [value for name, value in pairs if name == address]
    return exact or [value for name, value in own if name.endswith(f".{address}")]


def _holds(values: list[Any], sign: str, wanted: Any) -> bool:
    if sign == "!=":
        return wanted not in values
    return any(_OPERATORS[sign](one, wanted) for one in values if sign == "=" or is_number(one))
