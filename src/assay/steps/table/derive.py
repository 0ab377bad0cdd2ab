"""Steps that make new columns from old ones. `predict` replays them on new rows."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.containers import unique
from assay.data import dates
from assay.data.dataset import as_categories, kind_of
from assay.data.numbers import HOURS
from assay.engine.edits import Edit, OfColumn, with_columns
from assay.engine.options import Column, find_column
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.engine.withheld import why_withheld
from assay.errors import Mistake, placed_at
from assay.formulas import Formula
from assay.steps.table.columns import after_edit, refuse_taken
from assay.text import count, listing

_USUAL_PARTS: Any = ["year", "month", "weekday"]


Part = Literal[
    "year", "quarter", "month", "week", "day", "weekday", "day_of_year", "hour", "minute", "trend"
]


@dataclass(frozen=True)
class ByFormula(Edit):
    formula: str
    columns: dict[str, str]  # by the name in the formula; any other `e` or `pi` is the constant

    @property
    def reads(self) -> list[str]:
        return list(self.columns.values())

    @property
    def written_formula(self) -> str:
        return self.formula

    def values(self, table: pd.DataFrame) -> Array:
        given = {name: _for_formula(table[column]) for name, column in self.columns.items()}
        return np.broadcast_to(Formula(self.formula)(given), len(table)).copy()


def _for_formula(column: pd.Series) -> pd.Series:
    # Dates that were kept as text would be compared letter by letter.
    dated = column.dtype.kind == "O" and dates.look_like_dates(column[:1000].dropna().tolist())
    return dates.as_dates(column) if dated else column


@dataclass(frozen=True)
class Derive(ByFormula):
    name: str

    @property
    def writes(self) -> list[str]:
        return [self.name]

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        values = self.values(table)
        column = pd.Series(values, table.index)
        if values.dtype.kind == "f":
            column = column.where(np.isfinite(column))
        elif values.dtype.kind != "M":
            column = as_categories(column)
        return with_columns(table, {self.name: column})


@dataclass(frozen=True)
class AsDates(OfColumn):
    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        return with_columns(table, {self.column: dates.as_dates(table[self.column])})


@dataclass(frozen=True)
class DateParts(OfColumn):
    parts: list[Part]
    unit: str | None = None  # of a time of day, which is read as a number

    @property
    def writes(self) -> list[str]:
        return list(self.time_parts)

    @property
    def time_parts(self) -> dict[str, Part]:
        return {f"{self.column}_{part}": part for part in self.parts}

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        moments = dates.as_dates(table[self.column], self.unit)
        made = {name: _part(moments, part) for name, part in self.time_parts.items()}
        return with_columns(table, made)


def _part(moments: pd.Series, part: Part) -> pd.Series:
    if part == "trend":
        return (moments - pd.Timestamp(0)) / pd.Timedelta(days=1)
    if part in ("week", "weekday"):
        values = moments.dt.isocalendar()["week" if part == "week" else "day"]
    else:
        values = getattr(moments.dt, part)
    return values.astype(float if moments.hasnans else np.int64)


def columns_in(formula: str, state: State) -> dict[str, str]:
    """The column that each of a formula's names stands for."""
    parsed = Formula(formula)
    used = {name: find_column(name, state) for name in parsed.names}
    return used | {name: name for name in parsed.constants if name in state.table}


@step("columns", needs=["table"], adds_columns=True)
def derive(
    state: State, *, columns: Annotated[dict[str | int, str | int | float], Field(min_length=1)]
) -> Result:
    """Compute new columns by formula (feature engineering).

    Args:
        columns: A formula for each new name, such as `{GDP per head: GDP / Population}`, or for a
            column that it replaces. Each may use the ones before it. Put names with spaces or signs
            in backticks.
    """
    notes = []
    cautions = []
    for key, text in columns.items():
        name = str(key)
        before = state
        with placed_at("columns", key):
            edit = Derive(str(text), columns_in(str(text), state), name)
            state = after_edit(state, edit)
        if lost := (state.table[name].isna() & before.table[edit.reads].notna().all(axis=1)).sum():
            cautions.append(
                f"{name} has no value in {count(lost, 'row')}, as after a division by zero or the "
                "logarithm of zero."
            )
        notes.append(f"{name} = {text}.")
        if name in state.hidden:
            notes.append(why_withheld(state, name))
    return Result(state, notes=notes, cautions=cautions)


@step("columns", needs=["table"], adds_columns=True)
def date_parts(
    state: State,
    *,
    column: Column,
    parts: Annotated[list[Part], Field(min_length=1)] = _USUAL_PARTS,
) -> Result:
    """Split a date into number features, such as its month. The date is then not a feature.

    Args:
        column: The column of dates. The new ones are named like `Date_month`.
        parts: Any of year, quarter, month, week, day, weekday (1 is Monday), day_of_year, hour,
            minute, and trend (the days since 1970). Of a time of day, by default the hour.
    """
    kind = kind_of(state.table[column])
    is_time_of_day = state.data.units.get(column) == HOURS and kind == "number"
    if is_time_of_day:
        parts = ["hour"] if parts == _USUAL_PARTS else parts
        if not set(parts) <= {"hour", "minute"}:
            raise Mistake(
                f"{column!r} holds times of day, which have only an hour and a minute.", at="parts"
            )
    edit = DateParts(column, unique(parts), HOURS if is_time_of_day else None)
    refuse_taken(state, edit.writes)
    is_date = column != state.target and not is_time_of_day
    if is_date and kind != "date":
        state = after_edit(state, AsDates(column))
    state = after_edit(state, edit)
    if is_date:
        state = state.hiding({column})  # `split` may still need it
    return Result(state, notes=[f"Added {listing(edit.writes, 8)}."])
