"""Steps that choose columns and replace values. `predict` replays them on new rows."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from assay.data.dataset import Kind, as_categories, as_word, columns_of, kind_of
from assay.engine.options import Column, Columns
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake
from assay.text import count, listing, quoted

_ABSENT: Any = object()


def tells_target(state: State, names: Collection[str]) -> bool:
    """Whether any of these columns is the target or was made from it."""
    # Dates and the split's key are hidden only because a model should not take them as they are.
    made = state.hidden - {*columns_of(state.table, "date"), *(state.split_by or ())[1:]}
    return any(name == state.target or name in made for name in names)


def with_column(state: State, name: str, values: pd.Series, *, from_target: bool) -> State:
    """The state with a column added or replaced. One made from the target is never a feature."""
    table = state.table.copy(deep=False)
    table[name] = values
    if name == state.target:
        task = state.task if kind_of(values) == "number" else "classification"
        return state.replace(table=table, task=task)
    return state.replace(table=table, hidden=state.hidden | ({name} if from_target else set()))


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
    split_key = {*(state.split_by or ())[1:]} & set(columns)  # the folds still need it
    gone = set(columns) - split_key
    state = state.replace(
        table=state.table.drop(columns=list(gone)),
        dropped=state.with_dropped(state.table[[name for name in state.table if name in gone]]),
        id=None if state.id in gone else state.id,
        hidden=(state.hidden - gone) | split_key,
    )
    removed = f"Removed {listing(columns, 12)}." if columns else "Removed nothing."
    left = f"{count(len(state.features), 'feature')} left"
    left += f": {listing(state.features, 20)}." if state.features else "."
    return Result(state, notes=[f"{removed} {left}"])


@step("columns", needs=["table"])
def map(
    state: State,
    *,
    column: Column,
    values: dict[str | int | float | bool, str | int | float | None],
) -> Result:
    """Replace a column's values.

    Args:
        column: The column to change.
        values: The new value for each old one, as in `{Yes: 1, No: 0}`. Gaps stay gaps, and `null`
            makes one.
    """
    old = state.table[column]
    codes, distinct = pd.factorize(old)
    words = [as_word(value) for value in distinct]
    keys = _matching_keys(words, values)
    new = [values[keys[word]] if word in keys else word for word in words]
    given = [value for value in values.values() if value is not None]
    to_numbers = not any(isinstance(value, str) for value in given)
    to_numbers &= bool(given) or kind_of(old) == "number"
    if to_numbers and kind_of(old) != "number" and (left := sorted(set(words) - keys.keys())):
        message = f"{column!r} also holds {quoted(left)}. Give each a number, or null."
        raise Mistake(message, at=("values",))
    choices = pd.Series([*new, None], dtype=object)
    choices = choices.astype(float) if to_numbers else as_categories(choices)
    mapped = pd.Series(choices.array.take(codes), old.index)
    if to_numbers and (mapped % 1 == 0).all() and (mapped.abs() < 2**53).all():
        mapped = mapped.astype(np.int64)
    elif not to_numbers:
        mapped = mapped.cat.remove_unused_categories()
    rows = state.train[column].value_counts().rename(as_word)
    shown = [(word, values[key], rows.get(word, 0)) for word, key in sorted(keys.items())]
    unused = [key for key in values if key not in keys.values()]
    state = with_column(state, column, mapped, from_target=False)
    if column == state.target and (word := as_word(state.positive)) in keys:
        positive: Any = values[keys[word]]
        state = state.replace(positive=positive if to_numbers else as_word(positive))
    frame = pd.DataFrame(shown, columns=["from", "to", "rows"], dtype=object)
    return Result(
        state,
        tables=[Table("mapping", f"New values of {column}", frame.astype({"rows": int}))],
        notes=[f"{column} never holds {quoted(unused)}."] if unused else [],
    )


def _matching_keys(words: list[str], values: Mapping[Any, Any]) -> dict[str, Any]:
    """The key for each word that has one: spelled the same, or else the same but for its case."""
    exact = {as_word(key): key for key in values}
    present = set(words)
    loose = {word.casefold(): key for word, key in exact.items() if word not in present}
    keys = {word: exact.get(word, loose.get(word.casefold(), _ABSENT)) for word in words}
    return {word: key for word, key in keys.items() if key is not _ABSENT}
