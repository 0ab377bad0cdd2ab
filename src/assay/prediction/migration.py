"""A model that format 1 saved, as today's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from assay import index
from assay.containers import as_list, other_than, unique
from assay.data.dataset import column_named
from assay.engine.edits import Edit, needed
from assay.engine.execution import StepCall
from assay.errors import Mistake
from assay.formulas import Formula
from assay.models.model import Model
from assay.models.saving.expected import Expected, Input
from assay.steps.table.columns import Map
from assay.steps.table.derive import AsDates, DateParts, Derive
from assay.steps.table.filter import Filter
from assay.text import listing

_SOME = 0.01  # a share of missing values that was not kept


Steps = Sequence[tuple[str, Mapping[str, Any]]]


def as_expected(model: Model, manifest: Mapping[str, Any], steps: Steps) -> Expected:
    """Format 1 kept the options of the column steps since the last reshape, and no `join`."""
    kinds = manifest["reading"].get("kinds", {})
    read = manifest["reading"].get("like", {}).get("columns", [])
    columns = unique([*kinds, *model.columns])
    gone: set[str] = set()
    made: list[Edit] = []
    for name, options in _with_filters(manifest["edits"], steps):
        if name in ("keep", "drop"):
            named = set(_named(options["columns"], columns))
            if name == "keep":
                named |= {one for one, kind in kinds.items() if kind == options.get("kind")}
                named = set(read) - named - {manifest["target"], manifest["id"]}
            gone |= named
            continue
        for edit in _as_edits(name, options, manifest, columns, gone):
            if not isinstance(edit, StepCall) and gone.intersection(edit.reads):
                raise _run_again("a `join` that replaces a column")
            made.append(edit)
            columns += other_than(edit.writes, columns)
            gone -= set(edit.writes)
    if gone.intersection(model.columns):
        raise _run_again("a `join` that replaces a column")
    inputs = {name: Input(categories=manifest["categories"].get(name)) for name in model.columns}
    names = [name for name, _ in steps]
    # Without a filter, it learned from the first rows, whose lags are missing.
    if "lag" in names and "filter" not in names[names.index("lag") :]:
        lagged = [name for edit in made if edit.shifts for name in edit.writes]
        inputs |= {name: replace(inputs[name], gaps=_SOME) for name in lagged if name in inputs}
    # What a plugin's step wrote was not kept, so it may be any column that is used later.
    later = [*model.columns, *(name for edit in made for name in edit.reads if name not in kinds)]
    made = [replace(e, changed=later) if isinstance(e, StepCall) else e for e in made]
    made, _ = needed(made, model.columns)
    return Expected(list(kinds), manifest["target"], made, manifest["spellings"], inputs)


def _with_filters(kept: Steps, steps: Steps) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The filters settled which rows a later lag looks back to."""
    left = list(kept)
    reshapes = [at for at, (name, _) in enumerate(steps) if name in ("melt", "aggregate")]
    for name, options in steps[max(reshapes, default=-1) + 1 :]:
        if left and name == left[0][0]:
            yield left.pop(0)
        elif name == "filter" and any(later == "lag" for later, _ in left):
            yield name, options
    yield from left


def _as_edits(
    step: str,
    options: Mapping[str, Any],
    manifest: Mapping[str, Any],
    columns: list[str],
    gone: set[str],
) -> Iterator[Edit]:
    def used(text: str) -> dict[str, str]:
        formula = Formula(text)
        names = {name: name for name in formula.constants if name in {*columns} - gone}
        return names | dict(zip(formula.names, _named(formula.names, columns), strict=True))

    if step == "derive":
        for name, text in options["columns"].items():
            yield Derive(str(text), used(str(text)), str(name))
    elif step == "filter":
        yield Filter(options["where"], used(options["where"]))
    elif step == "map":
        column = _spelled(options["column"], columns)
        yield Map.of(column, manifest["spellings"].get(column, []), options["values"])
    elif step == "date_parts":
        column = _spelled(options["column"], columns)
        yield AsDates(column)
        yield DateParts(column, options["parts"])
    elif step == "lag":
        lags = as_list(options["lags"])
        lagged, time, group = (
            _named(options[key], columns) for key in ("columns", "time", "group")
        )
        yield index.load("EDITS", "Lag")(lagged, lags, next(iter(time), None), group)
    else:
        saw = other_than(columns, gone)
        yield StepCall(step, dict(options), manifest["target"], saw, changed=[])


def _named(written: Any, columns: Sequence[str]) -> list[str]:
    names = [] if written is None else as_list(written)
    return [_spelled(name, columns) for name in names]


def _spelled(name: Any, columns: Sequence[str]) -> str:
    try:
        return column_named(name, columns)
    except Mistake:  # a plugin's step made it
        return str(name)


def refuse_ungrouped(table: pd.DataFrame, steps: Steps) -> None:
    """Format 1 takes rows as an `aggregate` left them, and cannot make them."""
    for name, options in reversed(steps):
        if name == "aggregate":
            keys = _named(options["by"], list(table))
            if set(keys) <= set(table) and table.duplicated(keys).any():
                raise _run_again(f"`aggregate` by {listing(keys)}")
        if name in ("melt", "aggregate"):
            return


def _run_again(what: str) -> Mistake:
    return Mistake(
        f"This run is from an earlier release, which did not save what it takes to repeat {what}. "
        "Run its experiment again."
    )
