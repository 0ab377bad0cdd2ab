"""`lag` as code, the function by which a script forecasts, and a backtest."""

from functools import partial
from itertools import dropwhile

import numpy as np
import pandas as pd

from assay.containers import other_than
from assay.engine.edits import Edit, Reshape, RowSelection, needed
from assay.exporting.document import Block
from assay.exporting.layout import Code, call, given, literal
from assay.exporting.script import Script
from assay.exporting.writers import reading, scoring
from assay.exporting.writers.predicting import edits_for, keep_test_predictions, shaping
from assay.forecasting.backtest import Backtest
from assay.forecasting.lag import Lag
from assay.forecasting.periods import USUAL_SHARE_MISSING, missing_periods

_BY_ROW = """
    in_order = $in_order
    $check
    for lag in $lags:
        for name in $columns:
            data[f"{name}_lag{lag}"] = in_order$by_series[name].shift(lag)
"""
_NO_HOLES = """
    due = in_order[$time] + $step
    if (in_order$by_series[$time].shift(-1) - due > (due - in_order[$time]) / 2).any():
        raise ValueError("A period has no row. Add one, with missing values.")
"""
_BY_TIME = """
    # By time and not by row, since a period may have no row.
    for lag in $lags:
        later = data.copy()
        later[$time] += lag * $step
        earlier = data[$keys].merge(later, on=$keys, how="left").set_axis(data.index)
        for name in $columns:
            data[f"{name}_lag{lag}"] = earlier[name]
"""
_FORECAST = '''
    def with_forecasts(history, future):
        rows = pd.concat([history, future], ignore_index=True)
        $each_time
        future[$target] = model.predict(rows[features].tail(len(future)))
        return pd.concat([history, future], ignore_index=True)


    def forecast(history, periods):
        """Add one period at a time to each series, and predict it from the rows before it."""
        history = $copy
        $once
        history = $in_order.reset_index(drop=True)
        last = history$by_series.tail(1)[$carried].copy()
        $holes
        for _ in range(periods):
            $advance
            history = with_forecasts(history, last.copy())
        return history.tail(periods * len(last))[$shown]
'''
_HOLES = """
    each_series = $each_series
    history = history.dropna(subset=$target)  # such a period is forecast, like one without a row
    for series in each_series:
        ahead = [series[$time].max() + (n + 1) * $step for n in range(periods)]
        for time in $missing(series.dropna(subset=$target)[$time], ahead, $backs, $step):
            history = with_forecasts(history, series.tail(1)[$carried].assign(**{$time: time}))
"""
_NO_EMPTY_TARGETS = """
    if history$by_series.tail(max($backs))[$target].isna().any():
        raise ValueError("A recent row has no target. Fill it in, or use `assay predict`.")
"""
_STEPS = """
    series = $series
    places = $places
    first_tested = places.where(places.index.isin(test.index)).groupby(series).transform("min")
    steps = places - first_tested + 1  # the first period of the test set is step 1
"""
_BACKTEST = """
    forecasts = []
    for origin in $origins:  # the last step whose target is known
        window = steps[steps.between(origin - $reach, origin + $ahead)].sort_values()
        known = history.loc[window.index]
        known[$target] = known[$target].where(window <= origin)
        last_value = known[$target].groupby(series).transform("last")
        for horizon in range(1, $ahead + 1):
            rows = known.copy()
            $lines
            due = rows.loc[window.index[window == origin + horizon].intersection(y_test.index)]
            if len(due := due[features]$complete):
                known.loc[due.index, $target] = made = model.predict(due)
                columns = {"horizon": horizon, "model": made, "last value": last_value[due.index]}
                forecasts.append(pd.DataFrame(columns))
    forecasts = pd.concat(forecasts)
    y_true, y_pred = y_test[forecasts.index], forecasts["model"]
    scores = $scores
    print(pd.Series(scores).to_string())
    errors = forecasts[["model", "last value"]].sub(y_true.to_numpy(), axis=0).abs()
    by_horizon = errors.groupby(forecasts["horizon"].to_numpy()).$mean
    print(by_horizon.to_string())
    by_horizon.plot(marker="o", title="Backtest", xlabel="periods ahead", ylabel="MAE")
    plt.show()
"""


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
    values = _values(lag)
    check = Code("")
    if lag.period:
        by_time = script.fill(_BY_TIME, **values)
        if reading.is_same(script.result_of(by_time, "data", data=table), lag.apply(table)):
            script.endings.append(_forecast_by_time)
            return by_time
        check = script.fill(_NO_HOLES, **values)  # the times are only roughly a period apart
    script.endings.append(_forecast)
    return script.fill(_BY_ROW, in_order=_in_order(lag, "data"), check=check, **values)


def _forecast(script: Script, *, by_time: bool = False) -> None:
    """Write `forecast`, if the model needs nothing that cannot be known ahead."""
    state = script.state
    features = script.current_model().columns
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
    each_time = [edit for at, edit in enumerate(edits) if at >= cut or edit.time_parts]
    lagged = {name for one in lags for name in one.writes}
    others = other_than(each_time, lags)
    inputs = needed(others, features)[1] - lagged - {*lag.keys}
    series = state.with_dropped(state.table).groupby(lag.group or np.zeros(len(state.table)))
    is_known = inputs <= {*state.table} and (series[sorted(inputs)].nunique() <= 1).all(axis=None)
    if lag not in each_time or not is_known or any(one.columns != [state.target] for one in lags):
        script.say(
            "The model needs columns that are not known ahead. To forecast, give `predict` the "
            "earlier rows and the next period's row."
        )
        return
    values = _values(lag) | {"carried": [*lag.keys, *sorted(inputs)]}
    shares_missing = state.labelled[features].filter(lagged).isna().mean()
    each_series = "[rows for _, rows in history$by_series]" if lag.group else "[history]"
    script.code(
        _FORECAST,
        copy=Code("read(history)" if script.has_read else "history.copy()"),
        once=shaping(script, edits[:cut], "history"),
        each_time=shaping(script, each_time, "rows"),
        in_order=_in_order(lag, "history"),
        holes=script.fill(
            _HOLES
            if by_time and shares_missing.max() <= USUAL_SHARE_MISSING
            else _NO_EMPTY_TARGETS,
            each_series=script.fill(each_series, **values),
            missing=missing_periods,
            backs=[back for one in lags for back in one.lags],
            **values,
        ),
        advance=script.fill("last[$time] += $step" if lag.time else "", **values),
        shown=[*lag.keys, state.target],
        **values,
    )


_forecast_by_time = partial(_forecast, by_time=True)


def evaluate_ahead(script: Script, ahead: int) -> None:
    """A backtest: from each origin, every forecast becomes a lag of the next period."""
    state = script.state
    model = script.current_model()
    tested = state.scored
    backtest = Backtest(state, tested, ahead)
    lag = backtest.lag
    edits = edits_for(model.columns, backtest.edits)
    # The edits are made again from the first whose result depends on the target's other rows.
    start = max((at for at, edit in enumerate(edits, 1) if state.target in edit.writes), default=0)
    edits = list(
        dropwhile(lambda edit: edit is not lag and state.target not in edit.reads, edits[start:])
    )
    _copy_before(script, lag, "history")
    if edits and edits[0] is not lag:
        _copy_before(script, edits[0], "unedited")
        script.code("history = unedited.loc[history.index]")
    if state.test is None:
        script.code("test = data")
    script.examples(model, test=True)

    series = "pd.Series(0, history.index)"
    places = "series.groupby(series).cumcount()"
    if lag.group:
        series = f"history.groupby({literal(lag.group)}, dropna=False).ngroup()"
    if lag.time:
        places = f'history[{literal(lag.time)}].rank(method="dense")'
    code = script.fill(_STEPS, series=Code(series), places=Code(places))
    found = script.result_of(code, "steps", history=backtest.table, test=tested)
    script.code(code)
    if not backtest.steps.equals(found):
        script.say("Some periods have no row, so this file gives each row's step.")
        reading.saved(script, "steps", backtest.steps.to_frame("step"), "steps")
        script.code('steps = steps["step"]')
    every = Code(f"range(int(steps[y_test.index].max()) - {ahead} + 1)")
    weighted_mean = "agg(lambda error: np.average(error, weights=sample_weight[error.index]))"
    script.code(
        _BACKTEST,
        mean=Code(weighted_mean if state.weights else "mean()"),
        origins=every if len(backtest.origins) > backtest.origins[-1] else backtest.origins,
        reach=backtest.reach,
        lines=shaping(script, edits, "rows"),
        complete=Code("" if tested[model.columns].isna().any(axis=None) else ".dropna()"),
        scores={name: scoring.measure(script, name, "y_true") for name in scoring.of_step(script)},
    )
    keep_test_predictions(script, "forecasts", horizon=Code('forecasts["horizon"]'))


def _copy_before(script: Script, edit: Edit, name: str) -> None:
    """Keep the table as it is before an edit, in a variable of this name."""
    position = script.blocks.index(script.block_of(edit))
    script.blocks.insert(position, Block("code", f"{name} = data.copy()"))
