"""What `predict` does for a series: the periods that `--ahead` adds, and their forecasts."""

from collections.abc import Sequence
from itertools import takewhile
from typing import cast

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data import dates
from assay.data.limits import refuse_too_many
from assay.engine.edits import Edit, needed
from assay.errors import Mistake
from assay.forecasting.lag import Lag
from assay.forecasting.periods import Period, Times
from assay.forecasting.recursive import Recursion, overwriting
from assay.models.model import Model
from assay.models.saving import edit_store
from assay.models.saving.expected import Expected, Input
from assay.prediction import checks
from assay.prediction.output import Added
from assay.prediction.repeating import repeated
from assay.text import count, quoted

MOST_PERIODS = 10_000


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
    before = list(takewhile(lambda edit: not edit.shifts, edits))
    after, added = edits[len(before) :], None
    timeline = cast(Lag, _saved_timeline(expected) if ahead else after[0])
    if ahead:
        added = _periods_ahead(table, before, edits, expected, timeline, ahead)
        table = pd.concat([table, table[added.carried].iloc[added.last]], ignore_index=True)
        for name, values in added.times.items():
            table[f"({name} ahead)"] = values
            before = overwriting(before, name, f"({name} ahead)")
    times = timeline.times(repeated(table, before, [])[0])
    is_added = table.index >= len(given)
    y = given.get(expected.target, pd.Series(name=expected.target)).reindex(table.index)
    empty = y.isna().to_numpy() if expected.target in given else is_added
    recursion = Recursion(table, [*before, *after], list(expected.inputs), y, empty)

    history = ~empty & _lacks_history(recursion, expected, times, timeline.start)
    if history.any():
        cautions.append(
            f"No prediction for {count(history.sum(), 'row')} whose lags lie before the start of "
            "the file; they serve as history."
        )
    known = checks.features_of(given, expected)[~(empty | history)[: len(given)]]

    def predict(rows: pd.DataFrame) -> pd.Series:
        return checks.predicted(model, checks.features_of(rows, expected), [])["prediction"]

    unknown = _unknown_inputs(recursion, expected, times, is_added)
    left = recursion.forecast(predict, unknown)
    if left.any():
        cautions.append(_why_not(recursion, unknown, left, is_added))
    forecast = recursion.edited.loc[empty & ~left, recursion.columns]
    features = checks.features_of(pd.concat([known, forecast]).sort_index(), expected)
    return features, added, _horizons(times, empty & ~left)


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
        unknown[name] = missing & (is_added if is_usual else is_future)
    return unknown


def _why_not(recursion: Recursion, unknown: dict[str, Array], left: Array, is_added: Array) -> str:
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
        raise Mistake(message)
    return message


def _saved_timeline(expected: Expected) -> Edit:
    if not expected.timeline:
        raise Mistake(
            "--ahead needs a model of one row a period, with `lag`, or with a `split` by the time "
            "that it learns from. If the run is from an earlier release, run it again."
        )
    return edit_store.from_plain(expected.timeline)


def _periods_ahead(
    table: pd.DataFrame,
    before: Sequence[Edit],
    edits: Sequence[Edit],
    expected: Expected,
    timeline: Lag,
    ahead: int,
) -> Added:
    """The periods after the last row of each series. `before` are the edits before any lag."""
    period, time = timeline.period, timeline.time
    if time and (period is None or period.unit == "month_any_day"):
        raise _next_time_unknown(time)
    if not 0 < ahead <= MOST_PERIODS:
        raise Mistake(f"--ahead takes 1 to {MOST_PERIODS:,} periods.")
    timed, _ = repeated(table, before, [])
    if absent := [name for name in timeline.keys if name not in timed]:
        raise Mistake(f"--ahead needs {quoted(absent)}, which these rows do not give.")
    times = timeline.times(timed)
    ends = pd.Series(times.moments).dropna().groupby(pd.Series(times.series)).idxmax().to_numpy()
    refuse_too_many(len(table) + len(ends) * ahead, table.shape[1])
    extended = {}
    if time and period:
        for name, clock in {time: times.written, dates.in_utc(time): times.instants}.items():
            if name in timed:
                extended[name] = _continued(clock, ends, period, ahead)
    constant = [name for name, training in expected.inputs.items() if training.constant]
    carried = needed(before, timeline.group)[1] | needed(edits, constant)[1]
    carried -= {expected.target, *needed(before, extended)[1]}
    return Added(np.tile(ends, ahead), [name for name in table if name in carried], extended)


def _continued(clock: pd.Series, ends: Array, period: Period, ahead: int) -> pd.Series:
    """The times, and after them those of each later period of the series that end at `ends`."""
    codes, lasts = pd.factorize(clock.iloc[ends])  # most series end at the same time
    offsets = map(period.offset, range(1, ahead + 1))
    later = pd.concat(pd.Series([last + one for last in lasts]).take(codes) for one in offsets)
    if period.unit == "second" and period.size <= 3600 and (clock.max() - clock.min()).days > 14:
        # Hours that weeks of rows never have are those at which a shop or a market is closed.
        hours, later_hours = (one.dt.day_of_week * 24 + one.dt.hour for one in (clock, later))
        if not later_hours.isin(hours).all():
            raise _next_time_unknown(str(clock.name))
    return pd.concat([clock, later], ignore_index=True)


def _next_time_unknown(time: str) -> Mistake:
    return Mistake(
        f"The next {time} is not known, since the lags count rows or the times keep no simple "
        f"calendar. Add the future rows to the file, with their {time} and an empty target."
    )
