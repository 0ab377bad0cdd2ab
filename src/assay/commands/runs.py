"""`runs`: past runs, filtered."""

import operator
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from assay import text, yaml_files
from assay.errors import Mistake
from assay.results import index_entries
from assay.results.groups import is_number
from assay.results.run import Run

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
    return [
        _listed(out, entry)
        for entry in entries
        if entry.kind == "run"
        and entry.status != "unreadable"
        and _meets(out / entry.path, conditions)
    ]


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
    )


def _meets(folder: Path, conditions: list[tuple[str, str, Any]]) -> bool:
    run = Run(folder)
    return all(_holds(run, *condition) for condition in conditions)


def _holds(run: Run, address: str, sign: str, wanted: Any) -> bool:
    own = {"status": run.status} | run.flat_metrics
    values = [source[address] for source in (own, run.settings) if address in source]
    if sign == "!=":
        return wanted not in values
    return any(_OPERATORS[sign](one, wanted) for one in values if sign == "=" or is_number(one))
