"""What `predict` does for a series: the periods that it adds, and their forecasts."""

from collections.abc import Sequence
from itertools import takewhile
from typing import cast

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.containers import other_than
from assay.data import dates
from assay.data.dataset import as_text
from assay.data.limits import refuse_too_many
from assay.engine.edits import Edit, needed
from assay.errors import Mistake
from assay.forecasting.lag import Lag
from assay.forecasting.periods import (
    MOST_PERIODS,
    USUAL_SHARE_MISSING,
    Period,
    Times,
    missing_periods,
)
from assay.forecasting.recursive import Recursion, overwriting
from assay.models.model import Model
from assay.models.saving import edit_store
from assay.models.saving.expected import Expected, Input
from assay.prediction import checks
from assay.prediction.output import Added
from assay.prediction.repeating import repeated
from assay.text import count, listing, quoted


class _History:
    """The rows of all series, to which periods are added.

    Attributes:
        table: The rows, numbered from 0, before the edits.
        before: The edits before the first lag; `after` are the others.
        timed: The rows after the edits `before`, and so with their times.
    """

    def __init__(self, table: pd.DataFrame, edits: Sequence[Edit], expected: Expected) -> None:
        self.table = table
        self.expected = expected
        self.before = list(takewhile(lambda edit: not edit.shifts, edits))
        self.after = edits[len(self.before) :]
        self.timed, _ = repeated(table, self.before, [])

    def add(self, timeline: Lag, previous: Array, steps: Array) -> Added:
        """Add a row so many `steps` after each of the rows `previous`, in the same series."""
        table = self.table
        before = self.before
        extended = {}
        if (time := timeline.time) and timeline.period:
            times = timeline.times(self.timed)
            for name, clock in [(time, times.written), (dates.in_utc(time), times.instants)]:
                if name in self.timed:
                    extended[name] = _continued(clock, previous, steps, timeline.period)
        constant = [name for name, training in self.expected.inputs.items() if training.constant]
        shared = needed(before, timeline.group)[1] | needed([*before, *self.after], constant)[1]
        shared -= {self.expected.target, *needed(before, extended)[1]}
        carried = [name for name in table if name in shared]
        self.table = pd.concat([table, table[carried].iloc[previous]], ignore_index=True)
        for name, values in extended.items():
            self.table[f"({name} ahead)"] = values
            self.before = overwriting(self.before, name, f"({name} ahead)")
        self.timed, _ = repeated(self.table, self.before, [])
        return Added(previous, carried, extended)


def _continued(clock: pd.Series, previous: Array, steps: Array, period: Period) -> pd.Series:
    """The times, and after them those that lie so many `steps` after the rows `previous`."""
    starts = clock.iloc[previous]
    alike = starts.groupby([starts, steps])  # most series end at the same time
    later = pd.Series([start + period.offset(ahead) for start, ahead in alike.size().index])
    return pd.concat([clock, later.take(alike.ngroup())], ignore_index=True)


def features_of_series(
    model: Model,
    expected: Expected,
    table: pd.DataFrame,
    edits: Sequence[Edit],
    ahead: int,
    cautions: list[str],
) -> tuple[pd.DataFrame, Added | None, Array]:
    """The features of the rows that can be predicted, any added periods, and all horizons."""
    given, _ = repeated(table, edits, cautions)
    history = _History(table, edits, expected)
    timeline = cast(Lag, _saved_timeline(expected) if ahead else history.after[0])
    added = _add_periods_ahead(history, timeline, ahead) if ahead else None
    labelled = given.filter([expected.target]).dropna().index
    n_written = len(history.table)
    _add_missing_periods(history, labelled)
    index = history.table.index
    times = timeline.times(history.timed)
    y = given.get(expected.target, pd.Series(name=expected.target)).reindex(index)
    empty = ~index.isin(labelled)
    is_added = index >= len(given)
    is_hole = index >= n_written
    recursion = Recursion(
        history.table, [*history.before, *history.after], list(expected.inputs), y, empty
    )

    too_early = ~empty & _lacks_history(recursion, expected, times, timeline.start)
    if too_early.any():
        cautions.append(
            f"No prediction for {count(too_early.sum(), 'row')} whose lags lie before the start of "
            "the file; they serve as history."
        )
    known = checks.features_of(given, expected)[~(empty | too_early)[: len(given)]]

    def predict(rows: pd.DataFrame) -> pd.Series:
        return checks.predicted(model, checks.features_of(rows, expected), [])["prediction"]

    unknown = _unknown_inputs(recursion, expected, times, is_added)
    left = recursion.forecast(predict, unknown)
    is_forecast = empty & ~left
    left = left & ~is_hole
    about_holes = _about_holes(history.timed.loc[is_hole, timeline.keys], recursion.y[is_hole])
    cautions += about_holes
    if left.any():
        cautions.append(_why_not(recursion, unknown, left, is_added & ~is_hole, about_holes))
    forecast = recursion.edited.loc[is_forecast & ~is_hole, recursion.columns]
    features = checks.features_of(pd.concat([known, forecast]).sort_index(), expected)
    return features, added, _horizons(times, is_forecast)[:n_written]


def _add_missing_periods(history: _History, labelled: pd.Index) -> None:
    """Add the periods without a row that it takes to forecast the rows that are not `labelled`."""
    lags = [edit for edit in history.after if isinstance(edit, Lag)]
    inputs = history.expected.inputs
    table = history.table
    shares_missing = (inputs.get(name, Input()).gaps for lag in lags for name in lag.writes)
    if not lags or not lags[0].period or max(shares_missing) > USUAL_SHARE_MISSING:
        return
    backs = {0}
    for lag in lags:  # one may look back in the columns that another has made
        backs |= {first + second for first in backs for second in lag.lags}
    times = lags[0].times(history.timed)
    empty = ~table.index.isin(labelled)
    places = np.rint(lags[0].period.ticks(times))
    by_series = pd.Series(places).dropna().sort_values().groupby(pd.Series(times.series))
    holes = []  # each as the row before it, and the number of periods from there
    for rows in by_series.groups.values():
        own = places[rows]
        for place in missing_periods(own, own[empty[rows]], backs):
            previous = rows[own.searchsorted(place) - 1]
            holes.append((previous, place - places[previous]))
        refuse_too_many(len(table) + len(holes), table.shape[1])
    if holes:
        history.add(lags[0], *np.array(holes, int).T)


def _about_holes(keys: pd.DataFrame, y_pred: pd.Series) -> list[str]:
    """A caution that names the periods without a row, by their series and time."""
    if keys.empty:
        return []
    names = [
        " at ".join(f"{key} {as_text(row[key])}" for key in row) for row in keys.to_dict("records")
    ]
    outcome = "The model forecast the missing values, so errors may be larger than usual."
    if y_pred.hasnans:
        outcome = f"The model could not forecast {y_pred.isna().sum():,} of them: add their rows."
    return [f"The lags need periods that have no row: {listing(names)}. {outcome}"]


def _horizons(times: Times, is_forecast: Array) -> Array:
    """For each forecast, its place among those that follow each other in its series; else 1."""
    in_order = pd.Series(is_forecast).iloc[np.lexsort([times.moments, times.series])]
    stretches = [pd.Series(times.series), (~in_order).cumsum()]
    return in_order.groupby(stretches).cumsum().sort_index().clip(1).to_numpy()


def _lacks_history(
    recursion: Recursion, expected: Expected, times: Times, start: float | None
) -> Array:
    """The rows whose lags the file does not reach, unless the model learned from them so."""
    too_early = recursion.depends_on({}, before_start=True)
    if start is None or np.nanmin(times.moments) <= start:
        never_missing = [not training.gaps for training in expected.inputs.values()]
        too_early &= recursion.edited[recursion.columns].isna() & never_missing
    return too_early.any(axis=1).to_numpy()


def _unknown_inputs(
    recursion: Recursion, expected: Expected, times: Times, is_added: Array
) -> dict[str, Array]:
    """The missing cells of future rows, but for those that the training set often lacked too."""
    known_times = pd.Series(times.moments).mask(recursion.empty, -np.inf)
    is_future = times.moments > known_times.groupby(times.series).transform("max").to_numpy()
    unknown = {}
    for name in sorted(needed(recursion.edits, expected.inputs)[1] & set(recursion.table)):
        missing = recursion.table[name].isna().to_numpy()
        is_usual = expected.inputs.get(name, Input()).gaps and not missing[is_future].all()
        unknown[name] = missing & (is_added if is_usual else is_added | is_future)
    return unknown


def _why_not(
    recursion: Recursion,
    unknown: dict[str, Array],
    left: Array,
    is_added: Array,
    about_holes: list[str],
) -> str:
    """A caution about the rows `left` without a forecast; a mistake if --ahead cannot be met."""
    needs = [
        name for name in unknown if recursion.depends_on({name: unknown[name]})[left].any(axis=None)
    ]
    message = f"No forecast for {count(left.sum(), 'row')}: "
    if needs:
        message += (
            f"the model needs {quoted(needs)}, which cannot be known ahead. Give the values in "
            "the file's future rows, or run the experiment without."
        )
    else:
        reach = max(max(edit.lags) for edit in recursion.edits if isinstance(edit, Lag))
        message += (
            f"the lags reach back {count(reach, 'period')}, and the file has too few earlier rows "
            "of that series, or one of them could not be predicted."
        )
    if left[is_added].any() and (needs or left[is_added].all()):
        raise Mistake(" ".join([message, *about_holes]))
    return message


def _saved_timeline(expected: Expected) -> Edit:
    if not expected.timeline:
        raise Mistake(
            "--ahead needs a model of one row a period, with `lag`, or with a `split` by the time "
            "that it learns from. If the run is from an earlier release, run it again."
        )
    return edit_store.from_plain(expected.timeline)


def _add_periods_ahead(history: _History, timeline: Lag, ahead: int) -> Added:
    """Add the periods after the last row of each series."""
    period = timeline.period
    time = timeline.time
    timed = history.timed
    if time and (period is None or period.unit == "month_any_day"):
        raise _next_time_unknown(time)
    if not 0 < ahead <= MOST_PERIODS:
        raise Mistake(f"--ahead takes 1 to {MOST_PERIODS:,} periods.")
    if absent := other_than(timeline.keys, timed):
        raise Mistake(f"--ahead needs {quoted(absent)}, which these rows do not give.")
    times = timeline.times(timed)
    ends = pd.Series(times.moments).dropna().groupby(pd.Series(times.series)).idxmax()
    refuse_too_many(len(timed) + len(ends) * ahead, history.table.shape[1])
    added = history.add(timeline, np.tile(ends, ahead), np.arange(1, ahead + 1).repeat(len(ends)))
    is_hourly = time and period and period.unit == "second" and period.size <= 3600
    if is_hourly and (times.written.max() - times.written.min()).days > 14:
        # Hours that weeks of rows never have are those at which a shop or a market is closed.
        clock = added.times[str(time)].dt
        hours = clock.day_of_week * 24 + clock.hour
        if not hours.isin(hours[: len(timed)]).all():
            raise _next_time_unknown(time)
    return added


def _next_time_unknown(time: str | None) -> Mistake:
    return Mistake(
        f"The next {time} is not known, since the lags count rows or the times keep no simple "
        f"calendar. Add the future rows to the file, with their {time} and an empty target."
    )
