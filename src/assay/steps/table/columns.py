"""Steps that choose columns and replace values. `predict` replays them on new rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from assay.containers import other_than
from assay.data.dataset import Kind, as_categories, as_word, columns_of, is_numeric
from assay.engine.edits import Edit, OfColumn, with_columns
from assay.engine.options import Column, Columns
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.engine.withheld import ingredients
from assay.errors import Mistake
from assay.text import listing, quoted

Value = str | int | float | None


@dataclass(frozen=True)
class Drop(Edit):
    """Never repeated: a column that is not read does no harm."""

    columns: list[str]

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.drop(columns=self.columns)


@dataclass(frozen=True)
class Map(OfColumn):
    values: dict[str, Value]

    @classmethod
    def of(cls, column: str, words: Collection[str], values: Mapping[Any, Value]) -> Self:
        """A key that is none of the column's words stands for one that differs only by case."""
        exact = {as_word(key): value for key, value in values.items()}
        loose = {key.casefold(): value for key, value in exact.items() if key not in words}
        alike = {word: loose[word.casefold()] for word in words if word.casefold() in loose}
        return cls(column, alike | exact)

    def gives_numbers(self, column: pd.Series) -> bool:
        given = [value for value in self.values.values() if value is not None]
        return str not in {type(one) for one in given} if given else is_numeric(column)

    def left_over(self, column: pd.Series) -> list[str]:
        """The words that have no place among numbers."""
        if is_numeric(column) or not self.gives_numbers(column):
            return []
        return sorted(_words_in(column) - self.values.keys())

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        old = table[self.column]
        values = self.values | dict.fromkeys(self.left_over(old))
        words = {one: as_word(one) for one in old.dropna().unique()}
        new = old.astype(object).map({one: values.get(word, word) for one, word in words.items()})
        if not self.gives_numbers(old):
            return with_columns(table, {self.column: as_categories(new)})
        new = new.astype(float)
        is_whole = ((new % 1 == 0) & (new.abs() < 2**53)).all()
        return with_columns(table, {self.column: new.astype(int) if is_whole else new})

    def cautions(self, table: pd.DataFrame) -> list[str]:
        left = self.left_over(table[self.column])
        caution = f"`map` has no number for {quoted(left)} in {self.column!r}, so it is missing."
        return [caution] if left else []


def _words_in(column: pd.Series) -> set[str]:
    return {as_word(value) for value in column.dropna().unique()}


def _unfit_for_models(state: State) -> set[str | None]:
    """Dates and the split's key, which are hidden only because no model should take them."""
    return {*columns_of(state.table, "date"), state.split_column}


def tells_target(state: State, names: Collection[str]) -> bool:
    """Whether any of these columns is the target or was made from it."""
    return not {state.target, *(state.hidden - _unfit_for_models(state))}.isdisjoint(names)


def refuse_taken(state: State, names: list[str]) -> None:
    if taken := [name for name in names if name in state.table]:
        raise Mistake(f"The table already has {quoted(taken)}. `drop` that first.")


def after_edit(state: State, edit: Edit) -> State:
    """The state with columns added or replaced. One made from the target is never a feature."""
    made = other_than(edit.writes, [state.target])
    withheld = {name for name in made if tells_target(state, edit.made_from(name))}
    state = state.edited(edit).hiding(withheld)
    if state.target in edit.writes and not is_numeric(state.table[state.target]):
        return state.replace(task="classification")
    return state


@step("columns", needs=["table"])
def drop(state: State, *, columns: Columns, reason: str | None = None) -> Result:
    """Remove columns.

    Args:
        columns: The columns to remove.
        reason: Why they are removed. The run then names them in a caution.
    """
    if state.target in columns:
        raise Mistake(f"{state.target!r} is the target, so it cannot be dropped.", at="columns")
    cautions = [f"Left out {quoted(columns)}: {reason}."] if reason else []
    return replace(_without(state, columns), cautions=cautions)


@step("columns", needs=["table"])
def keep(state: State, *, columns: Columns | None = None, kind: Kind | None = None) -> Result:
    """Keep only some columns, with the target and the id.

    Args:
        columns: The columns to keep. One that a step makes the target from stays a feature.
        kind: Keep every column of this kind: number, category, date or text.
    """
    if columns is None and kind is None:
        raise Mistake("keep needs `columns` or `kind`, as in {kind: number}.")
    wanted = {*(columns or []), *(columns_of(state.table, kind) if kind else [])}
    state = state.replace(kept=frozenset(columns or []))
    released = (ingredients(state) & state.kept) - _unfit_for_models(state)
    state = state.replace(hidden=state.hidden - released)
    return _without(state, other_than(state.features, wanted))


def _without(state: State, columns: list[str]) -> Result:
    split_key = set(columns) & {state.split_column}  # the folds still need it
    gone = set(columns) - split_key
    edit = Drop([name for name in state.table if name in gone])
    state = state.edited(edit).replace(
        dropped=state.with_dropped(state.table[edit.columns]),
        id=None if state.id in gone else state.id,
        hidden=(state.hidden - gone) | split_key,
    )
    note = f"Removed {listing(columns, 12) or 'nothing'}."
    return Result(state, notes=[f"{note} Features: {listing(state.features, 20) or 'none'}."])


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
        values: The new value for each old one, as in `{Yes: 1, No: 0}`. A missing value stays
            missing, and `null` makes one.
    """
    old = state.table[column]
    words = _words_in(old)
    edit = Map.of(column, words, values)
    if left := edit.left_over(old):
        raise Mistake(
            f"{column!r} also holds {quoted(left)}. Give each a number, or null.", at="values"
        )
    rows = state.train[column].value_counts().rename(as_word)
    shown = [(one, edit.values[one], rows.get(one, 0)) for one in sorted(words & {*edit.values})]
    frame = pd.DataFrame(shown, columns=["from", "to", "rows"], dtype=object).astype({"rows": int})
    folded = {word.casefold() for word in words}
    unused = [key for key in values if as_word(key).casefold() not in folded]
    state = after_edit(state, edit)
    if column == state.target and (word := as_word(state.positive)) in edit.values:
        new = edit.values[word]
        state = state.replace(positive=new if edit.gives_numbers(old) else as_word(new))
    return Result(
        state,
        tables=[Table("mapping", f"New values of {column}, counted without any test rows", frame)],
        notes=[f"{column} never holds {quoted(unused)}."] if unused else [],
    )
