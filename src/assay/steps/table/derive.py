"""Steps that make new columns from old ones. `predict` replays them on new rows."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.data.dataset import as_categories, kind_of
from assay.data.dates import as_dates, look_like_dates
from assay.engine.options import Column, Columns, find_column
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake, Mistakes
from assay.formulas import Formula
from assay.steps.table.columns import tells_target, with_column
from assay.text import count, listing, quoted

Part = Literal["year", "quarter", "month", "week", "day", "weekday", "day_of_year", "hour"]
Lag = Annotated[int, Field(ge=1, le=1_000_000)]
_USUAL_PARTS: Any = ["year", "month", "weekday"]


def work_out(state: State, text: str, *keys: str | int) -> tuple[pd.Series, list[str]]:
    """A formula's value in each row, and the columns that it uses. `keys` lead to it."""
    try:
        formula = Formula(text)
        used = {name: find_column(name, state) for name in formula.names}
        used |= {name: name for name in formula.constants if name in state.table}
        values = formula({name: _for_formula(state.table[one]) for name, one in used.items()})
    except Mistake as mistake:
        raise Mistakes(mistake.under(*keys)) from mistake
    column = pd.Series(np.broadcast_to(values, len(state.table)).copy(), state.table.index)
    return column if values.dtype.kind in "fM" else as_categories(column), list(used.values())


def _for_formula(column: pd.Series) -> pd.Series:
    # Dates that were kept as text would be compared letter by letter.
    dated = column.dtype.kind == "O" and look_like_dates(column[:1000].dropna().tolist())
    return as_dates(column) if dated else column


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
        name = str(key)
        values, used = work_out(state, str(text), "columns", key)
        if kind_of(values) == "number":
            values = values.where(np.isfinite(values))
        if lost := (values.isna() & state.table[used].notna().all(axis=1)).sum():
            why = "as after a division by zero or the logarithm of zero"
            cautions.append(f"{name} has no value in {count(lost, 'row')}, {why}.")
        from_target = tells_target(state, used)
        state = with_column(state, name, values, from_target=from_target)
        notes.append(f"{name} = {text}.")
        if from_target and name != state.target:
            notes[-1] += " It comes from the target, so it is no feature."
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
        parts: Any of year, quarter, month, week, day, weekday (1 is Monday), day_of_year and hour.
    """
    dates = as_dates(state.table[column])
    from_target = tells_target(state, [column])
    made = {f"{column}_{part}": _part(dates, part) for part in parts}
    _refuse_taken(state, list(made))
    for name, values in made.items():
        state = with_column(state, name, values, from_target=from_target)
    if column != state.target:
        state = with_column(state, column, dates, from_target=False)
        state = state.replace(hidden=state.hidden | {column})  # `split` may still need it
    return Result(state, notes=[f"Added {listing(made, 8)}."])


def _part(dates: pd.Series, part: Part) -> pd.Series:
    if part in ("week", "weekday"):
        values = dates.dt.isocalendar()["week" if part == "week" else "day"]
    else:
        values = getattr(dates.dt, part)
    return values.astype(float if dates.hasnans else np.int64)


def _refuse_taken(state: State, names: list[str]) -> None:
    if taken := [name for name in names if name in state.table]:
        raise Mistake(f"The table already has {quoted(taken)}. `drop` that first.")


@step("columns", needs=["table"], adds_columns=True)
def lag(
    state: State,
    *,
    columns: Columns,
    lags: Annotated[list[Lag], Field(min_length=1, max_length=100)] | Lag = 1,
    time: Column | None = None,
    group: Columns | None = None,
) -> Result:
    """Add the values of earlier rows as features, the target's too.

    Args:
        columns: The columns to look back in. The new ones are named like `Sales_lag1`.
        lags: How many rows back: one number, or several.
        time: The column that puts the rows in order. By default, they are in order as they stand.
        group: Columns that tell separate series apart, such as the shop or the country.
    """
    if state.test is not None and state.split_by is None:
        raise Mistake("After a shuffled split, lags hold values from test rows. Split by `time`.")
    keys = state.table[group or []].set_axis(range(len(group or [])), axis=1)
    ordered = state.table[list(dict.fromkeys(columns))]
    if time:
        times = state.table[time]
        keys["time"] = times if kind_of(times) == "number" else as_dates(times)
        keys = keys.dropna(subset="time").sort_values("time", kind="stable")
        _refuse_ties(keys, state, time)
        ordered = ordered.loc[keys.index]
    by = [keys[position] for position in range(len(group or []))]
    series = ordered.groupby(by, dropna=False) if by else ordered
    made = {
        f"{name}_lag{back}": values.reindex(state.table.index)
        for back in (lags if isinstance(lags, list) else [lags])
        for name, values in series.shift(back).items()
    }
    _refuse_taken(state, list(made))
    state = state.replace(table=pd.concat([state.table, pd.DataFrame(made)], axis=1))
    return Result(state, notes=[f"Added {listing(made, 8)}. The first rows have gaps there."])


def _refuse_ties(keys: pd.DataFrame, state: State, time: str) -> None:
    if (tied := keys.duplicated()).any():
        moment = str(state.table[time][tied.idxmax()]).removesuffix(" 00:00:00")
        raise Mistake(
            f"Several rows have the {time} {moment}, so none of them is the earlier. Name the "
            "columns that tell them apart as `group`, or `aggregate` them first.",
            at=("time",),
        )
