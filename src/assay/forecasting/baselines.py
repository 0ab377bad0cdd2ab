"""What a forecast from the target's own lags must beat: the last value, and the last season's."""

from dataclasses import replace

import pandas as pd

from assay.engine.edits import since_reshape
from assay.engine.state import State
from assay.forecasting.lag import Lag
from assay.models.validation.naive import Forecast


def naive_forecasts(state: State, rows: pd.DataFrame) -> Forecast | None:
    """Where an earlier value is missing, the last value or the training mean stands in."""
    edits = since_reshape(state.edits)
    lags = [edit for edit in edits if isinstance(edit, Lag) and state.target in edit.columns]
    table = state.with_dropped(state.table)
    if not lags or not {*lags[0].keys} <= {*table.columns}:
        return None
    lag = lags[0]
    ahead = min(back for one in lags for back in one.lags)
    if any(lag.time in edit.writes for edit in edits[edits.index(lag) :]):
        lag = replace(lag, period=None)  # the time has changed since, so its period is another
    backs = {"last_value": ahead}
    period = lag.with_period(table).period
    if period and period.season and ahead % period.season:
        backs["last_season"] = period.season * (ahead // period.season + 1)
    target = str(state.target)
    naive = {}
    known = state.labelled[target]
    fallback = known.mean() if state.is_regression else known.mode().iloc[0]
    for name, back in backs.items():
        column = f"{target}_lag{back}"
        if column not in table:  # the step's own column is better: it was made before any `filter`
            table = replace(lag, columns=[target], lags=[back]).apply(table)
        earlier = table[column].loc[rows.index]
        if earlier.notna().mean() >= 0.5:
            fallback = earlier.fillna(fallback)
            naive[name] = state.y(fallback.to_frame(target))
    return Forecast(ahead, naive)
