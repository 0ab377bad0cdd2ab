"""Steps that make new columns from old ones. `predict` replays them on new rows."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.data.dataset import columns_of, kind_of
from assay.data.numbers import HOURS
from assay.engine.edits import AsDates, DateParts, Derive, Lag, Part
from assay.engine.options import Column, Columns, find_column
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.engine.withheld import why_withheld
from assay.errors import Mistake, placed_at
from assay.forecasting.lag_leaks import refuse_leaking_lags
from assay.formulas import Formula
from assay.models.sizes import refuse_too_large
from assay.steps.table.columns import with_columns
from assay.text import count, listing, quoted

Back = Annotated[int, Field(ge=1, le=1_000_000)]
_USUAL_PARTS: Any = ["year", "month", "weekday"]


def columns_in(formula: str, state: State) -> dict[str, str]:
    """The column that each of a formula's names stands for."""
    parsed = Formula(formula)
    used = {name: find_column(name, state) for name in parsed.names}
    return used | {name: name for name in parsed.constants if name in state.table}


@step("columns", needs=["table"], adds_columns=True)
def derive(
    state: State, *, columns: Annotated[dict[str | int, str | int | float], Field(min_length=1)]
) -> Result:
    """Work out columns by formula.

    Args:
        columns: A formula for each new name, such as `{GDP per head: GDP / Population}`, or for a
            column that it replaces. Each may use the ones before it. Put names with spaces or signs
            in backticks.
    """
    notes, cautions = [], []
    for key, text in columns.items():
        name, before = str(key), state
        with placed_at("columns", key):
            edit = Derive(str(text), columns_in(str(text), state), name)
            state = with_columns(state, edit)
        if lost := (state.table[name].isna() & before.table[edit.reads].notna().all(axis=1)).sum():
            why = "as after a division by zero or the logarithm of zero"
            cautions.append(f"{name} has no value in {count(lost, 'row')}, {why}.")
        notes.append(f"{name} = {text}.")
        if name in state.hidden:
            notes[-1] += f" {why_withheld(state, name)}"
    return Result(state, notes=notes, cautions=cautions)


@step("columns", needs=["table"], adds_columns=True)
def date_parts(
    state: State,
    *,
    column: Column,
    parts: Annotated[list[Part], Field(min_length=1)] = _USUAL_PARTS,
) -> Result:
    """Make numbers of a date, which is then no feature itself.

    Args:
        column: The column of dates. The new ones are named like `Date_month`.
        parts: Any of year, quarter, month, week, day, weekday (1 is Monday), day_of_year, hour,
            minute, and trend (the days since 1970). Of a time of day, by default the hour.
    """
    unit = state.data.units.get(column)
    if unit == HOURS and kind_of(state.table[column]) == "number":
        parts = ["hour"] if parts == _USUAL_PARTS else parts
        if dated := [part for part in parts if part not in ("hour", "minute")]:
            message = f"{column!r} holds times of day, which have no {listing(dated)}."
            raise Mistake(message, at=("parts",))
    else:
        unit = None
    edit = DateParts(column, list(dict.fromkeys(parts)), unit)
    _refuse_taken(state, edit.writes)
    is_date = column != state.target and unit is None
    if is_date and kind_of(state.table[column]) != "date":
        state = with_columns(state, AsDates(column))
    state = with_columns(state, edit)
    if is_date:
        state = state.replace(hidden=state.hidden | {column})  # `split` may still need it
    return Result(state, notes=[f"Added {listing(edit.writes, 8)}."])


def _refuse_taken(state: State, names: list[str]) -> None:
    if taken := [name for name in names if name in state.table]:
        raise Mistake(f"The table already has {quoted(taken)}. `drop` that first.")


@step("columns", needs=["table"], adds_columns=True)
def lag(
    state: State,
    *,
    columns: Columns,
    lags: Annotated[list[Back], Field(min_length=1, max_length=100)] | Back = 1,
    time: Column | None = None,
    group: Columns | None = None,
    count: Literal["periods", "rows"] = "periods",
) -> Result:
    """Add the values of earlier rows as features, the target's too.

    Args:
        columns: The columns to look back in. The new ones are named like `Sales_lag1`.
        lags: How many periods back: one number, or several.
        time: The column that puts the rows in order. By default, the dates that the rows are
            sorted by; with no dates, the rows are in order as they stand.
        group: Columns that tell separate series apart, such as the shop or the country.
        count: Whether a lag is so many periods back, and a gap where that period has no row; or
            so many rows back, as for trading days.
    """
    backs = lags if isinstance(lags, list) else [lags]
    columns, group = [*dict.fromkeys(columns)], [*dict.fromkeys(group or [])]
    edit = Lag(columns, [*dict.fromkeys(backs)], time, group, thinned=state.sampled == "random")
    _refuse_taken(state, edit.writes)
    refuse_too_large(len(state.table), len(edit.writes), "lag", "Take fewer columns or lags")
    if time is None and count == "periods":
        edit = replace(edit, time=_dates_in_order(edit, state.table))
    edit = edit.timed(state.table, by_rows=count == "rows")
    state = state.edited(edit)
    refuse_leaking_lags(state)
    notes = [f"Added {listing(edit.writes, 8)}. The first rows have gaps there."]
    if edit.period:
        notes.append(f"A lag of 1 is a step of {edit.period} in {edit.time}.")
    elif edit.time and count == "periods":
        notes.append(f"{edit.time} keeps no even step, so a lag of 1 is the row before.")
    caution = (
        f"`sample` took rows out of the series that the lags follow. Move it after {state.step}."
    )
    cautions = [caution] if edit.thinned else []
    return Result(state, notes=notes, findings=_holes(edit, state.table), cautions=cautions)


def _dates_in_order(edit: Lag, table: pd.DataFrame) -> str | None:
    """Dates that rise or fall from row to row. None if the rows may be taken as they stand."""
    dated, rising = columns_of(table, "date"), False
    for name in dated:
        times = replace(edit, time=name).times(table)
        steps = pd.Series(times.moments).groupby(times.series).diff().dropna()
        if table[name].notna().all() and ((steps > 0).all() or (steps < 0).all()):
            return name
        rising |= (steps >= 0).all()
    if dated and not rising:
        raise Mistake(
            f"The rows are not in the order of {dated[0]}, so a lag could hold the future. Add "
            f"`time: {dated[0]}`, with any `group` that tells the series apart; or `count: rows` "
            "if they are in order as they stand."
        )
    return None


def _holes(edit: Lag, table: pd.DataFrame) -> list[str]:
    if edit.period is None:
        return []
    times = edit.times(table)
    missed = times.steps(np.rint(edit.period.ticks(times))) - 1
    if not missed.any():
        return []
    return [
        f"{edit.time} steps by {edit.period}, but has {count(int((missed > 0).sum()), 'hole')}"
        f", with {count(int(missed.sum()), 'period')} missing in all. A lag that falls in a "
        "hole is a gap; `count: rows` would reach across it."
    ]
