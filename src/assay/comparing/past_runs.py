"""`runs`: past runs, filtered."""

import operator
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from assay import text, yaml_files
from assay.comparing.differences import all_keys
from assay.comparing.entries import Entry, entries, stamps
from assay.errors import Mistake, suggest
from assay.progress import listener
from assay.runs.run import Run
from assay.runs.scoring import is_number

_ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_CONDITION = re.compile(r"(.+?)(!=|>=|<=|=|>|<)(.*)")


def select(out: Path, filters: Sequence[str], status: str | None = None) -> list[Entry]:
    """A filter is an experiment's name, with any `*`, or a condition on a setting or a metric.

    Conditions look inside sweeps, at their variants.
    """
    conditions = [found.groups() for found in map(_CONDITION.fullmatch, filters) if found]
    names = [word for word in filters if not _CONDITION.fullmatch(word)] or ["*"]
    listed = [
        entry
        for entry in entries(out, stamps(out))
        if entry.kind != "comparison"
        and any(fnmatchcase(entry.experiment, name) for name in names)
        and status in (None, entry.status)
    ]
    if not conditions:
        return [entry for entry in listed if entry.path.count("/") == 1]
    runs = {entry: Run(out / entry.path) for entry in listed if entry.settings}
    listed = list(runs)
    for address, sign, written in conditions:
        wanted = yaml_files.parse(written, None, [])
        if sign in _ORDERINGS and not is_number(wanted):
            raise Mistake(f"{address}{sign} needs a number, but found {wanted!r}.")
        values = {entry: _values(entry, run, address.strip()) for entry, run in runs.items()}
        if runs and not any(values.values()):
            known = all_keys([run.flat_metrics | run.settings for run in runs.values()])
            known += [one.rpartition(".")[2] for one in known]
            listener().say(f"No run has {address!r}. {suggest(address, known)}")
        listed = [entry for entry in listed if _holds(values[entry], sign, wanted)]
    return listed


def result_of(entry: Entry) -> str:
    """Its main score or its error, and what to beware of."""
    parts = [entry.answer if entry.kind == "sweep" else entry.error.partition("\n")[0]]
    if score := entry.main_score:
        parts = [
            f"{score.metric.partition('.')[2]} {text.cell(score.value, 4)}",
            score.why_unranked,
        ]
    if entry.cautions:
        parts.append(text.count(entry.cautions, "caution"))
    return "; ".join(filter(None, parts))


def _values(entry: Entry, run: Run, address: str) -> list[Any]:
    """The first score whose address ends so; or else every such setting or metric."""
    pairs = [*run.flat_metrics.items(), *run.settings.items()]
    scores = [one.value for name, one in entry.scores.items() if name.endswith(f".{address}")]
    return scores[:1] or [value for name, value in pairs if f".{name}".endswith(f".{address}")]


def _holds(values: list[Any], sign: str, wanted: Any) -> bool:
    if sign in _ORDERINGS:
        return any(_ORDERINGS[sign](value, wanted) for value in filter(is_number, values))
    return (wanted in values) == (sign == "=")
