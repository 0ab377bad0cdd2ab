"""`runs`: past runs, filtered."""

import operator
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from assay import yaml_files
from assay.errors import Mistake
from assay.results import history, index, sweep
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


def select(out: Path, filters: Sequence[str], status: str | None = None) -> list[index.Entry]:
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
        index.entry(folder)
        for folder in history.folders(out)
        if any(fnmatchcase(folder.parent.name, name) for name in names)
    ]
    if conditions:
        readable = [sweep.load(one.folder) for one in entries if one.status != "unreadable"]
        runs = [run for one in readable for run in ([one] if isinstance(one, Run) else one.runs)]
        entries = [
            index.entry(run.folder) for run in runs if all(_holds(run, *c) for c in conditions)
        ]
    return [entry for entry in entries if status in (None, entry.status)]


def _holds(run: Run, address: str, sign: str, wanted: Any) -> bool:
    own = {"status": run.status} | run.flat_metrics
    values = [source[address] for source in (own, run.settings) if address in source]
    if sign == "!=":
        return wanted not in values
    return any(_OPERATORS[sign](one, wanted) for one in values if sign == "=" or is_number(one))
