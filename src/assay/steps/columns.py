"""Steps that edit columns. `predict` replays them on new rows."""

import pandas as pd

from assay.data.dataset import Kind, columns_of, kind_of
from assay.engine.options import Column, Columns
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State, as_labels
from assay.errors import Mistake
from assay.text import count, listing, quoted


@step("columns", needs=["table"])
def drop(state: State, *, columns: Columns) -> Result:
    """Remove columns.

    Args:
        columns: The columns to remove.
    """
    if state.target in columns:
        raise Mistake(f"{state.target!r} is the target, so it cannot be dropped.", at=("columns",))
    return _without(state, columns)


@step("columns", needs=["table"])
def keep(state: State, *, columns: Columns | None = None, kind: Kind | None = None) -> Result:
    """Keep only some columns, with the target and the id.

    Args:
        columns: The columns to keep.
        kind: Keep every column of this kind: number, category, date or text.
    """
    if columns is None and kind is None:
        raise Mistake("keep needs `columns` or `kind`, as in {kind: number}.")
    wanted = {*(columns or []), *(columns_of(state.table, kind) if kind else [])}
    return _without(state, [name for name in state.features if name not in wanted])


def _without(state: State, columns: list[str]) -> Result:
    if state.split_by and state.split_by[1] in columns:  # the folds still need it
        state = state.but(hidden=state.hidden | {state.split_by[1]})
    table = state.table.drop(columns=[name for name in columns if name not in state.hidden])
    state = state.but(table=table, id=None if state.id in columns else state.id)
    removed = f"Removed {listing(columns, 12)}." if columns else "Removed nothing."
    left = f"{count(len(state.features), 'feature')} left: {listing(state.features, 20)}."
    return Result(state, notes=[f"{removed} {left}"])


@step("columns", needs=["table"])
def map(
    state: State,
    *,
    column: Column,
    values: dict[str | int | float | bool, str | int | float | None],
) -> Result:
    """Replace a column's values, such as Yes and No by 1 and 0.

    Args:
        column: The column to change.
        values: The new value for each old one. Gaps stay gaps, and `null` makes one.
    """
    old = state.table[column]
    present = old.dropna()
    labels = pd.Series(as_labels(present), present.index).astype(str)
    wanted = {_bare(key): value for key, value in values.items()}
    mapping = {label: wanted[_bare(label)] for label in labels.unique() if _bare(label) in wanted}
    to_numbers = all(not isinstance(value, str) for value in values.values())
    unmapped = sorted(set(labels.unique()) - mapping.keys())
    if unmapped and to_numbers and kind_of(old) != "number":
        message = f"{column!r} also holds {quoted(unmapped)}. Give each a number, or null."
        raise Mistake(message, at=("values",))
    new = labels.map(mapping | {label: label for label in unmapped}).reindex(old.index)
    new = pd.to_numeric(new) if to_numbers else new.astype("str").astype("category")
    shown = pd.DataFrame({"from": mapping.keys(), "to": mapping.values()}, dtype=object)
    shown["rows"] = shown["from"].map(labels.value_counts())
    return Result(
        state.but(table=state.table.assign(**{column: new})),
        tables=[Table("mapping", f"New values of {column}", shown)],
    )


def _bare(value: object) -> str:
    return str(value).strip().casefold().removesuffix(".0")
