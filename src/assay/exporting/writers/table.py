"""The steps that shape the table. Each edit has one spelling in pandas."""

import re
from typing import Any

import numpy as np
import pandas as pd

from assay.containers import other_than
from assay.data.dataset import Dataset, as_word, is_numeric
from assay.engine.edits import Edit
from assay.exporting.definitions import NeedsAssay
from assay.exporting.layout import Code, call, given, literal
from assay.exporting.objects import writer_for
from assay.exporting.script import Script
from assay.exporting.writers import reading
from assay.exporting.writers.formulas import expression
from assay.steps.table.columns import Drop, Map
from assay.steps.table.derive import AsDates, DateParts, Derive
from assay.steps.table.filter import DropRepeats, Filter
from assay.steps.table.join import Join
from assay.steps.table.reshape import Aggregate, Melt

_DATE_PARTS = {
    "week": "$dates.dt.isocalendar().week.astype(float)",
    "weekday": "$dates.dt.day_of_week + 1",
    "trend": '($dates - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)',
}
_TIME_PARTS = {"hour": "$dates // 1", "minute": "($dates * 60).round(6) // 1 % 60"}


def edits(script: Script, **_: Any) -> None:
    """Any step that is made of edits."""
    table = script.state.table
    made = script.after.edits[len(script.state.edits) :]
    if not made and not table.equals(script.after.table):
        raise NeedsAssay(script.state.step)
    for edit in made:
        table = write_edit(script, edit, table)


def write_edit(script: Script, edit: Edit, table: pd.DataFrame) -> pd.DataFrame:
    """Write one edit of this table, and give the table after it."""
    if not (writer := writer_for("edit_", edit)):
        raise NeedsAssay(script.state.step)
    code = writer(script, edit, table)
    after = edit.apply(table)
    if reading.is_same(script.result_of(code, "data", data=table), after):
        script.edits.append((edit, script.code(code)))
    else:
        script.say("No plain call does this as the run did, so this is the table that it made.")
        reading.saved(script, "data", after, "shaped")
    return after


def edit_drop(script: Script, edit: Drop, table: pd.DataFrame) -> str:
    kept = other_than(table, edit.columns)
    if len(kept) < len(edit.columns):
        return f"data = data[{literal(kept)}]"
    return call("data = data.drop", columns=edit.columns)


def _formula(edit: Any, table: pd.DataFrame, *, three_valued: bool) -> Code:
    columns = {name: table[column] for name, column in edit.columns.items()}
    dates = [name for name, column in columns.items() if not is_numeric(column)]
    missing = [name for name, column in columns.items() if column.hasnans and three_valued]
    values = {name: f"data[{literal(column.name)}]" for name, column in columns.items()}
    return expression(edit.formula, values, dates, missing)


def edit_derive(script: Script, edit: Derive, table: pd.DataFrame) -> str:
    value: str = _formula(edit, table, three_valued=True)
    made = pd.Series(script.result_of(f"made = {value}", "made", data=table))
    if made.dtype.kind == "b":
        value = f"({value}).astype(float)"
    elif made.isin([np.inf, -np.inf]).any():
        value = f"({value}).replace([np.inf, -np.inf], np.nan)"
    return f"data[{literal(edit.name)}] = {value}"


def edit_filter(script: Script, edit: Filter, table: pd.DataFrame) -> str:
    # pandas takes a comparison with a missing value as false, which is right unless it is negated.
    negates = bool(re.search(r"(?i)\bnot\b|!=", edit.formula))
    return f"data = data[{_formula(edit, table, three_valued=negates)}]"


def edit_drop_repeats(script: Script, edit: DropRepeats, table: pd.DataFrame) -> str:
    subset = given(subset=edit.columns != list(table) and edit.columns)
    return call("data = data.drop_duplicates", **subset, keep=edit.keep)


def edit_map(script: Script, edit: Map, table: pd.DataFrame) -> str:
    old = sorted(table[edit.column].dropna().unique().tolist())
    values = {one: edit.values[as_word(one)] for one in old if as_word(one) in edit.values}
    values = {old: np.nan if new is None else new for old, new in values.items()}
    column = f"data[{literal(edit.column)}]"
    return call(f"{column} = {column}.{'map' if len(values) == len(old) else 'replace'}", values)


def edit_as_dates(script: Script, edit: AsDates, table: pd.DataFrame) -> str:
    return script.fill("data[$name] = pd.to_datetime(data[$name].astype(str))", name=edit.column)


def edit_date_parts(script: Script, edit: DateParts, table: pd.DataFrame) -> str:
    dates = Code(f"data[{literal(edit.column)}]")
    templates = _TIME_PARTS if edit.unit else _DATE_PARTS
    return "\n".join(
        script.fill(
            "data[$name] = " + templates.get(part, f"$dates.dt.{part}"), name=name, dates=dates
        )
        for name, part in zip(edit.writes, edit.parts, strict=True)
    )


def edit_aggregate(script: Script, edit: Aggregate, table: pd.DataFrame) -> str:
    in_pandas = {"distinct": "nunique"}
    if table[edit.reads].isna().any(axis=None):  # the sum of only missing values is missing
        in_pandas["sum"] = Code("lambda values: values.sum(min_count=1)")
    made = {new: (name, in_pandas.get(how, how)) for new, (name, how) in edit.made.items()}
    groups = call("data.groupby", edit.by, as_index=False, dropna=False)
    return call(f"data = {groups}.agg", **made)


def edit_melt(script: Script, edit: Melt, table: pd.DataFrame) -> str:
    template = """
        data = data.melt($kept, var_name=$names, value_name=$values, ignore_index=False)
        data = data.sort_index(kind="stable", ignore_index=True)
    """
    if all(map(str.isdecimal, melted := edit.melted(table))):
        template += "    data[$names] = data[$names].astype(int)"
    kept = other_than(table, melted)
    return script.fill(template, kept=kept, names=edit.names, values=edit.values)


def sample(script: Script, *, method: str, **_: Any) -> None:
    templates = {
        "first": "data = data.head($size)",
        "last": "data = data.tail($size)",
        "random": "data = data[np.random.default_rng($seed).permutation(len(data)) < $size]",
    }
    script.code(templates[method], size=len(script.after.table))


def join(script: Script, *, data: Dataset, on: Any, melt: Any, **_: Any) -> None:
    state = script.state
    joining, *matching = script.after.edits[len(state.edits) :]
    assert isinstance(joining, Join)
    wanted = joining.apply(state.table)
    name = script.new_name("lookup")
    other = Code("other")
    if isinstance(on, dict):
        other = call(
            "other.rename", columns={str(theirs): str(ours) for ours, theirs in on.items()}
        )
    keys = literal(joining.on)
    lookup = f"{name} = {other}.set_index({keys})[{literal(joining.writes)}]"
    code = f"data = data.join({name}, on={keys})"
    found = script.result_of(f"{lookup}\n{code}", "data", data=state.table, other=data.table)
    if melt is None and reading.is_same(found, wanted):
        reading.table(script, "other", data, script.sources[f"{state.step}.data"])
    else:
        script.say("This is the other table with one row for each key that matches.")
        matched = wanted.loc[joining.positions(state.table) >= 0, [*joining.on, *joining.writes]]
        reading.saved(
            script, "other", matched.drop_duplicates(joining.on, ignore_index=True), "keys"
        )
        lookup = f"{name} = other.set_index({keys})"
    script.code(lookup)
    script.edits.append((joining, script.code(code)))
    for edit in matching:
        code = f"data = data[data.set_index({keys}).index.isin({name}.index)]"
        script.edits.append((edit, script.code(code)))
