"""The time and the series of a model's rows, which are saved for `predict --ahead`."""

import pandas as pd

from assay.arrays import Array
from assay.engine.edits import Edit, since_reshape
from assay.engine.state import State
from assay.forecasting.lag import Lag


def timeline(
    state: State, edits: list[Edit], columns: list[str], rows: pd.DataFrame
) -> tuple[Lag | None, Array | None]:
    """The lag that orders the model's rows, and the number of each row's series.

    It is the first that the model needs; or else stands for the split's time, if that is an input.
    """
    rows = state.with_dropped(rows)
    time = state.time_column
    used = {*columns, *(name for edit in edits for name in edit.reads)}
    if lags := [edit for edit in since_reshape(edits) if isinstance(edit, Lag)]:
        lag = lags[0]
    elif time and time in used and rows[time].is_unique:
        lag = Lag([], [], time)
    else:
        return None, None
    # Lags that count trading days have no period, though their calendar gives the next times.
    timed = lag.with_period(rows)
    is_kept = not lags or (timed.period and timed.period.unit == "weekday")
    return timed if is_kept else lag, lag.times(rows).series
