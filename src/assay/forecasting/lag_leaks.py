"""Which splits stay honest once rows hold their neighbours' values."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from assay.arrays import Array
from assay.data import dates
from assay.engine.edits import Edit, Reshape
from assay.engine.state import State
from assay.errors import Mistake
from assay.steps.table.reshape import Aggregate

if TYPE_CHECKING:
    from assay.forecasting.lag import Lag


def check_split(lag: "Lag", state: State, later: Sequence[Edit], *, shuffled: bool) -> None:
    """No lag may carry a value from a later time, from another group or from a test row."""
    how, key = state.split_by or (None, None)
    reshapes = [edit for edit in later if isinstance(edit, Reshape)]
    if any(isinstance(edit, Aggregate) and {*edit.by} <= {*lag.group} for edit in reshapes):
        return  # each series became part of one row
    if how is None and shuffled:
        raise Mistake(
            "After `lag`, rows hold their neighbours' values, so shuffling would leak test values "
            "into the training set. Use `split: {time: COLUMN}`; cross-validation then follows it."
        )
    if reshapes:
        if how == "group" and key not in lag.group:
            raise _across_groups(key)
        if how == "time" and lag.time is None:
            raise _out_of_order(key)
        return
    if how is None and state.test is not None and state.data.test is None:
        raise Mistake("After a shuffled split, lags hold values from test rows. Split by `time`.")
    table = state.with_dropped(state.table)
    rows, sources = _neighbours(lag, table)
    if how == "group":
        groups = pd.factorize(table[key])[0]
        if (groups[rows] != groups[sources]).any():
            raise _across_groups(key)
    elif key is not None:
        times = dates.instants(table, key).to_numpy()
        if (times[sources] > times[rows]).any():
            raise _out_of_order(key)
    elif state.test is not None:
        tested = table.index.isin(state.test)
        if (tested[sources] & ~tested[rows]).any():
            raise Mistake("Some test rows come before training rows, whose lags would hold them.")


def _neighbours(lag: "Lag", table: pd.DataFrame) -> tuple[Array, Array]:
    """The positions of rows, and of the rows just before them in their series."""
    times = lag.times(table)
    places = pd.DataFrame({"series": times.series, "place": times.moments}).dropna()
    ordered = places.sort_values(["series", "place"])
    follows = (ordered["series"].diff() == 0).to_numpy()[1:]
    return ordered.index[1:][follows].to_numpy(), ordered.index[:-1][follows].to_numpy()


def _across_groups(key: str | None) -> Mistake:
    return Mistake(
        f"The lags take values from rows of another {key}, and so from across the split. Give "
        f"`lag` the option `group: {key}`, or split by `time`."
    )


def _out_of_order(key: str | None) -> Mistake:
    return Mistake(
        f"The lags do not follow {key}, so they may hold the future. Give `lag` the option "
        f"`time: {key}`, with any `group` that tells the series apart."
    )
