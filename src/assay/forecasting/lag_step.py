"""The step `lag`."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.containers import as_list, unique
from assay.data.dataset import columns_of
from assay.engine.options import Column, Columns
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake
from assay.forecasting.lag import Lag
from assay.models.sizes import refuse_too_large
from assay.steps.table.columns import refuse_taken
from assay.text import count, listing

Back = Annotated[int, Field(ge=1, le=1_000_000)]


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
        count: Whether a lag is so many periods back, and missing where that period has no row;
            or so many rows back, as for trading days.
    """
    table = state.table
    backs = as_list(lags)
    columns = unique(columns)
    group = unique(group or [])
    edit = Lag(columns, unique(backs), time, group, thinned=state.sampled == "random")
    refuse_taken(state, edit.writes)
    refuse_too_large(len(table), len(edit.writes), "lag", "Take fewer columns or lags")
    if count == "periods":
        edit = replace(edit, time=time or _dates_in_order(edit, table)).with_period(table)
    if edit.time:
        edit = replace(edit, start=float(np.nanmin(edit.times(table).moments, initial=np.inf)))
    state = state.edited(edit)
    state.check_split()
    lag_of_1 = f"a step of {edit.period} in {edit.time}" if edit.period else "the row before"
    caution = (
        f"`sample` took rows out of the series that the lags follow. Move it after {state.step}."
    )
    return Result(
        state,
        notes=[f"Added {listing(edit.writes, 8)}. A lag of 1 is {lag_of_1}."],
        findings=_holes(edit, table),
        cautions=[caution] if edit.thinned else [],
    )


def _dates_in_order(edit: Lag, table: pd.DataFrame) -> str | None:
    """Dates that rise or fall from row to row. None if the rows may be taken as they stand."""
    dated = columns_of(table, "date")
    rising = False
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
        f"Over all rows, {edit.time} steps by {edit.period}, but has "
        f"{count((missed > 0).sum(), 'hole')}, with {count(int(missed.sum()), 'period')} missing "
        "in all. A lag that falls in a hole is a missing value; `count: rows` reaches across it."
    ]
