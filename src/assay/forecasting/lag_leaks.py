"""The splits that would leak, once rows hold their neighbours' values."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from assay.data import dates
from assay.engine.edits import Edit, Reshape
from assay.engine.state import State
from assay.errors import Mistake
from assay.steps.table.reshape import Aggregate

if TYPE_CHECKING:
    from assay.forecasting.lag import Lag

_WAYS_OUT = {
    "group": "The lags take values from rows of another {key}, and so from across the split. Give "
    "`lag` the option `group: {key}`, or split by `time`.",
    "time": "The lags do not follow {key}, so they may hold the future. Give `lag` the option "
    "`time: {key}`, with any `group` that tells the series apart.",
    None: "Some test rows come before training rows, whose lags would hold them.",
}


def check_split(lag: "Lag", state: State, later: Sequence[Edit], *, shuffled: bool) -> None:
    """No lag may carry a value from a later time, from another group or from a test row."""
    how, key = state.split_by or (None, None)
    reshapes = [edit for edit in later if isinstance(edit, Reshape)]
    if any(isinstance(edit, Aggregate) and {*edit.by} <= {*lag.group} for edit in reshapes):
        return  # each series became part of one row
    was_shuffled = state.test is not None and state.data.test is None
    if how is None and (shuffled or was_shuffled):
        raise Mistake(
            "After `lag`, rows hold their neighbours' values, so shuffling would leak test values "
            "into the training set. Split by `time`; cross-validation then follows it."
        )
    if reshapes:
        leaks = key not in lag.group if how == "group" else how and lag.time is None
    else:
        leaks = (how or state.test is not None) and _crosses_split(lag, state)
    if leaks:
        raise Mistake(_WAYS_OUT[how].format(key=key))


def _crosses_split(lag: "Lag", state: State) -> bool:
    """Whether, along a series, the group changes, time goes back or the test set ends."""
    table = state.with_dropped(state.table)
    how, key = state.split_by or (None, "")
    if how == "time":
        values = dates.instants(table, key).rank()
    else:
        values = pd.factorize(table[key])[0] if how else state.is_test(table) * 1
    times = lag.times(table)
    rows = pd.DataFrame({"series": times.series, "time": times.moments, "value": values})
    changes = rows.dropna(subset="time").sort_values("time", kind="stable").groupby("series")
    change = changes["value"].diff()
    return bool(((change.abs() if how == "group" else -change) > 0).any())
