"""The time and the series of a model's rows, which are saved for `predict --ahead`."""

import pandas as pd

from assay.arrays import Array
from assay.engine.edits import Edit, since_reshape
from assay.engine.state import State
from assay.forecasting.lag import Lag


def timeline(
    state: State, edits: list[Edit], columns: list[str], rows: pd.DataFrame
) -> tuple[Lag | None, Array | None]:
    """The lag that orders the model's rows, and the number of each row's series."""
    lag = _timeline(state, edits, columns)
    return lag, lag.times(state.with_dropped(rows)).series if lag else None


def _timeline(state: State, edits: list[Edit], columns: list[str]) -> Lag | None:
    """The first lag that the model needs; or else the split's time, if the model draws on it."""
    if lags := [edit for edit in since_reshape(edits) if isinstance(edit, Lag)]:
        return lags[0]
    if state.split_by is None or state.split_by[0] != "time":
        return None
    time = state.split_by[1]
    if time not in {*columns, *(name for edit in edits for name in edit.reads)}:
        return None
    return Lag([], [], time).timed(state.train) if state.train[time].is_unique else None
