"""`lag` as code, and the function by which a script forecasts."""

import numpy as np
import pandas as pd

from assay.engine.edits import Reshape, RowSelection, needed
from assay.exporting.layout import Code, call, given
from assay.exporting.script import Script
from assay.exporting.writers.predicting import edits_for, shaping
from assay.forecasting.lag import NO_ROW, Lag

_BY_ROW = """
    in_order = $in_order
    for lag in $lags:
        for name in $columns:
            data[f"{name}_lag{lag}"] = in_order$by_series[name].shift(lag)
"""
_BY_TIME = """
    # By time and not by row, since some periods have no row.
    for lag in $lags:
        later = data.copy()
        later[$time] += lag * $step
        earlier = data[$keys].merge(later, on=$keys, how="left").set_axis(data.index)
        for name in $columns:
            data[f"{name}_lag{lag}"] = earlier[name]
"""
_FORECAST = '''
    def forecast(history, periods):
        """Add one period at a time to each series, and predict it from the rows before it."""
        history = history.copy()
        $once
        history = $in_order.reset_index(drop=True)
        known = len(history)
        for _ in range(periods):
            future = history$by_series.tail(1)[$carried].copy()
            $advance
            rows = pd.concat([history, future], ignore_index=True)
            $each_time
            future[$target] = model.predict(rows[features].tail(len(future)))
            history = pd.concat([history, future], ignore_index=True)
        return history[known:][$shown]
'''


def _values(lag: Lag) -> dict[str, object]:
    """What the templates take of a lag."""
    step = lag.period and lag.period.offset(1)
    if isinstance(step, pd.Timedelta):
        step = call("pd.Timedelta", str(step).removesuffix(" 00:00:00"))
    elif isinstance(step, pd.DateOffset):
        options = {name: step.kwds.get(name) for name in ("months", "day", "weekmask")}
        step = call(f"pd.offsets.{type(step).__name__}", step.n, **given(**options))
    by_series = Code(call(".groupby", lag.group, dropna=False) if lag.group else "")
    return vars(lag) | {"keys": lag.keys, "step": step, "by_series": by_series}


def _in_order(lag: Lag, rows: str) -> Code:
    return call(f"{rows}.sort_values", lag.time) if lag.time else Code(rows)


def edit_lag(script: Script, lag: Lag, table: pd.DataFrame) -> str:
    script.endings.append(_forecast)
    earlier = lag.earlier(table, np.ones(len(table), bool)).values()
    has_holes = any(NO_ROW in positions for positions in earlier)
    return script.fill(
        _BY_TIME if has_holes else _BY_ROW, in_order=_in_order(lag, "data"), **_values(lag)
    )


def _forecast(script: Script) -> None:
    """Write `forecast`, if the model needs nothing that cannot be known ahead."""
    state, features = script.state, script.current_model().columns
    edits = edits_for([*features, str(state.target)], state.edits)
    lags = [edit for edit in edits if isinstance(edit, Lag)]
    if not lags or (lags[0].time and not lags[0].period):
        return
    lag = lags[0]
    # Edits that make the rows, the target or the time are made once, and the others each period.
    making = (
        at
        for at, edit in enumerate(edits, 1)
        if isinstance(edit, Reshape | RowSelection) or {state.target, *lag.keys} & {*edit.writes}
    )
    cut = max(making, default=0)
    once, each_time = (
        edits[:cut],
        [edit for at, edit in enumerate(edits) if at >= cut or edit.time_parts],
    )
    lagged = {name for one in lags for name in one.writes}
    inputs = (
        needed([edit for edit in each_time if edit not in lags], features)[1] - lagged - {*lag.keys}
    )
    series = state.table.groupby(lag.group or np.zeros(len(state.table)))
    is_known = inputs <= {*state.table} and (series[sorted(inputs)].nunique() <= 1).all(axis=None)
    if lag not in each_time or not is_known or any(one.columns != [state.target] for one in lags):
        script.say(
            "The model needs columns that are not known ahead. To forecast, give `predict` the "
            "earlier rows and the next period's row."
        )
        return
    values = _values(lag)
    script.code(
        _FORECAST,
        once=shaping(script, once, "history"),
        each_time=shaping(script, each_time, "rows"),
        in_order=_in_order(lag, "history"),
        advance=script.fill("future[$time] += $step" if lag.time else "", **values),
        carried=[*lag.keys, *sorted(inputs)],
        shown=[*lag.keys, state.target],
        **values,
    )
