"""A backtest: recursive forecasts from several origins in the test period.

Time is counted in steps within each series. Its first test row is at step 1, and the origin of a
forecast is the last step whose target it knows.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.engine.edits import Reshape, RowSelection, needed, since_reshape
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.forecasting.lag import Lag
from assay.forecasting.recursive import Recursion
from assay.models.model import Model
from assay.models.validation.naive import Forecast
from assay.steps.supervised.plots import over_time
from assay.text import count, quoted

MOST_ROWS_COPIED = 200_000  # each origin has its own copy of the rows around it
FEWEST_ORIGINS = 5  # however many rows that takes, if the test period has room for them
ORIGIN = "(origin)"


class Backtest:
    """The origins from which the `test` rows are forecast, each 1 to `ahead` periods ahead."""

    def __init__(self, state: State, test: pd.DataFrame, ahead: int) -> None:
        self.state = state
        self.test = test
        self.ahead = ahead
        self.edits = [
            one for one in since_reshape(state.edits) if not isinstance(one, RowSelection)
        ]
        lags = [edit for edit in self.edits if isinstance(edit, Lag)]
        if (
            not state.is_regression
            or not any(state.target in lag.columns for lag in lags)
            or any(state.target in edit.writes for edit in self.edits[self.edits.index(lags[0]) :])
            or (state.sampled and state.keys)
        ):
            raise Mistake(
                f"`ahead` needs a `lag` of the numeric target {state.target!r}, after every step "
                "that changes it, and no `sample` together with `aggregate` or `melt`.",
                at="ahead",
            )
        self.lag = lags[0]
        self.reach = sum(max(lag.lags) for lag in lags)

        # The state's table lacks the earlier rows that a later `filter` has removed.
        table = unedited = state.data.table
        for edit in state.edits[: state.edits.index(self.lag)]:
            table = edit.apply(table)
            if isinstance(edit, Reshape):
                unedited = table
        self.table = table
        self.unedited = unedited.loc[table.index]

        times = self.lag.times(table)
        self.series = pd.Series(times.series, table.index)
        places = pd.Series(times.moments, table.index).groupby(self.series).rank()
        if self.lag.period:
            places[:] = np.rint(self.lag.period.ticks(times))
        first_tested = places[test.index].groupby(self.series).min()
        self.steps = places - self.series.map(first_tested) + 1

        periods = int(self.steps[test.index].max())
        if periods < ahead:
            raise Mistake(
                f"The test set has {count(periods, 'period')}, too few to forecast {ahead} ahead. "
                f"Lower `ahead`, or give `split` the option `test: {2 * ahead}`.",
                at="ahead",
            )
        affordable = MOST_ROWS_COPIED // (len(first_tested) * (self.reach + ahead))
        spread = np.linspace(0, periods - ahead, max(affordable, FEWEST_ORIGINS))
        self.origins = np.unique(spread.round()).astype(int).tolist()

    def run(self, model: Model) -> tuple[pd.DataFrame, Array, Forecast, Result]:
        """The test rows, once for each forecast; the forecasts; the baselines; and the report."""
        recursion, made = self._forecasts(model)
        if made.empty:
            raise Mistake("No test row has the earlier rows that its lags need.", at="ahead")
        naive = self._naive_forecasts(made)
        forecasts = pd.DataFrame({"model": made["predicted"], **naive})
        errors = forecasts.sub(made["true"], axis=0).abs()
        rows = self.test.loc[made["row"]]
        weights = pd.Series(self.state.sample_weight(rows), made.index)

        def mae_by(keys: Any) -> pd.DataFrame:
            totals = errors.mul(weights, axis=0).groupby(keys, dropna=False).sum()
            return totals.div(weights.groupby(keys, dropna=False).sum(), axis=0)

        by_horizon = mae_by(made["horizon"])
        title = "Mean absolute error on the test set, by horizon"
        tables = [Table("by_horizon", title, by_horizon, curve=True)]
        if self.lag.group:
            keys = [
                self.table.loc[made["row"], name].set_axis(made.index) for name in self.lag.group
            ]
            by_series = mae_by(keys)
            tables.append(Table("by_series", title.replace("horizon", "series"), by_series))
        label = f"MAE of {self.state.label(self.state.target)}"
        report = Result(
            self.state,
            metrics={"origins": len(self.origins), "mae_by_horizon": by_horizon["model"].tolist()},
            cautions=self._assumed_known(recursion),
            tables=tables,
            plots=[plot("by_horizon", title, over_time, by_horizon, "periods ahead", label)],
        )
        forecast = Forecast(self.ahead, naive, made["horizon"].to_numpy(), len(self.origins))
        return rows, made["predicted"].to_numpy(), forecast, report

    def _forecasts(self, model: Model) -> tuple[Recursion, pd.DataFrame]:
        """Forecast from all origins at once, as if each had its own copy of every series."""
        windows = {
            origin: self.steps[self.steps.between(origin - self.reach, origin + self.ahead)]
            for origin in self.origins
        }
        made = pd.concat(windows, names=["origin", "row"]).reset_index(name="step")
        made["horizon"] = (made["step"] - made["origin"]).astype(int)
        y_true = self.table.loc[made["row"], self.state.target].astype(float).set_axis(made.index)
        copies = self.unedited.loc[made["row"]].set_axis(made.index)
        copies[ORIGIN] = made["origin"]
        edits = [
            replace(edit, group=[*edit.group, ORIGIN]) if isinstance(edit, Lag) else edit
            for edit in needed(self.edits, model.columns)[0]
        ]
        is_hidden = (made["horizon"] > 0) & y_true.notna()
        is_tested = made["row"].isin(self.test.index)

        def predict(rows: pd.DataFrame) -> pd.Series:
            features = rows.loc[is_tested, model.columns]
            return pd.Series(model.predict(features) if len(features) else [], features.index)

        recursion = Recursion(copies, edits, model.columns, y_true, is_hidden.to_numpy())
        recursion.forecast(predict, {})
        made = made.assign(true=y_true, predicted=recursion.y)
        return recursion, made[is_hidden].dropna()

    def _naive_forecasts(self, made: pd.DataFrame) -> dict[str, Array]:
        """From each series' values up to the origin. Where one has none, a simpler stands in."""
        known = pd.DataFrame({"step": self.steps, "series": self.series})
        known["y"] = self.table[self.state.target].astype(float)
        wide = known.dropna().pivot(index="step", columns="series", values="y")
        wide = wide.reindex(np.arange(wide.index.min(), wide.index.max()))

        def at(values: pd.DataFrame, steps: pd.Series, otherwise: Array | float) -> Array:
            cells = pd.MultiIndex.from_arrays([steps, self.series[made["row"]]])
            found = values.stack().reindex(cells)
            return np.where(found.isna(), otherwise, found)

        mean = at(wide.expanding().mean(), made["origin"], self.state.y_train.mean())
        naive = {"last_value": at(wide.ffill(), made["origin"], mean)}
        period = self.lag.with_period(self.table).period
        if season := period and period.season:
            earlier = made["step"] - np.ceil(made["horizon"] / season) * season
            if earlier.median() >= wide.index[0]:
                naive["last_season"] = at(wide, earlier, naive["last_value"])
        return naive | {"series_mean": mean}

    def _assumed_known(self, recursion: Recursion) -> list[str]:
        """A caution about the columns whose true future values the forecasts were given."""
        inputs = needed(recursion.edits, recursion.columns)[1]
        keys = needed(self.edits, self.lag.keys)[1]
        values = self.unedited.filter(sorted(inputs - keys - {self.state.target}))
        varies = values.groupby(self.series).nunique().max() > 1
        if not varies.any():
            return []
        return [
            f"The backtest used the true future values of {quoted(values.columns[varies])}. If "
            "they are not known ahead, real forecasts will be worse: `drop` them."
        ]
