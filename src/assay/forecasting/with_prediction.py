"""What `predict` does for a series: the periods that it adds, and their forecasts."""

from collections.abc import Sequence
from itertools import takewhile
from typing import cast

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data import dates
from assay.data.dataset import as_text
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
from assay.text import count, listing, quoted

MOST_PERIODS = 10_000
USUAL_SHARE_MISSING = 0.1  # of a lag in the training set; as at night, in a series of opening hours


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
        table, before = _with_rows(table, before, added)
    timed, n_written = repeated(table, before, [])[0], len(table)
    y = given.get(expected.target, pd.Series(name=expected.target)).reindex(table.index)
    empty = y.isna().to_numpy() if expected.target in given else table.index >= len(given)
    if holes := _missing_periods(table, timed, before, after, expected, empty):
        table, before = _with_rows(table, before, holes)
        timed, y = repeated(table, before, [])[0], y.reindex(table.index)
        empty = np.append(empty, np.ones(len(holes.last), bool))
    times = timeline.times(timed)
    is_added, is_hole = table.index >= len(given), table.index >= n_written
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
    about_holes = _about_holes(timed.loc[is_hole, timeline.keys], recursion.y[is_hole])
    if (left & ~is_hole).any():
        message = _why_not(recursion, unknown, left & ~is_hole, is_added & ~is_hole, about_holes)
        cautions.append(message)
    else:
        cautions += about_holes
    forecast = recursion.edited.loc[empty & ~left & ~is_hole, recursion.columns]
    features = checks.features_of(pd.concat([known, forecast]).sort_index(), expected)
    return features, added, _horizons(times, empty & ~left)[:n_written]


def _with_rows(
    table: pd.DataFrame, before: list[Edit], added: Added
) -> tuple[pd.DataFrame, list[Edit]]:
    """The table with these periods after its rows, and the edits that give them their times."""
    table = pd.concat([table, table[added.carried].iloc[added.last]], ignore_index=True)
    for name, values in added.times.items():
        table[f"({name} ahead)"] = values
        before = overwriting(before, name, f"({name} ahead)")
    return table, before


def _missing_periods(
    table: pd.DataFrame,
    timed: pd.DataFrame,
    before: Sequence[Edit],
    after: Sequence[Edit],
    expected: Expected,
    empty: Array,
) -> Added | None:
    """The periods without a row that the lags of the `empty` rows fall in, and theirs in turn."""
    lags = [edit for edit in after if isinstance(edit, Lag)]
    shares = (expected.inputs.get(name, Input()).gaps for lag in lags for name in lag.writes)
    if not lags or not (period := lags[0].period) or max(shares) > USUAL_SHARE_MISSING:
        return None
    backs = {0}
    for lag in lags:  # one may look back in the columns that another has made
        backs |= {first + second for first in backs for second in lag.lags}
    times = lags[0].times(timed)
    places = pd.Series(np.rint(period.ticks(times))).dropna().astype(int)
    width = int(places.to_numpy().max(initial=0)) + 1
    keys = (times.series[places.index] * width + places).sort_values()  # so a lag is a subtraction
    present, wanted = set(keys), set(keys[empty[keys.index]])
    missing: set[int] = set()
    for _ in range(MOST_PERIODS):
        wanted = {key - back for key in wanted for back in backs if back < key % width}
        if not (wanted := wanted - present - missing):
            break
        missing |= wanted
        refuse_too_many(len(table) + len(missing), table.shape[1])
    else:
        raise Mistake(f"Over {MOST_PERIODS:,} periods are missing before a row to forecast.")
    if not missing:
        return None
    holes = sorted(missing)
    previous = keys.iloc[keys.searchsorted(holes) - 1]
    extended = {}
    for name, clock in _clocks(timed, str(lags[0].time), times).items():
        later = [clock[row] + period.offset(steps) for row, steps in (holes - previous).items()]
        extended[name] = pd.concat([clock, pd.Series(later)], ignore_index=True)
    carried = _carried(table, before, [*before, *after], expected, lags[0], extended)
    return Added(previous.index.to_numpy(), carried, extended)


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
    message = " ".join([message, *about_holes])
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
        for name, clock in _clocks(timed, time, times).items():
            extended[name] = _continued(clock, ends, period, ahead)
    carried = _carried(table, before, edits, expected, timeline, extended)
    return Added(np.tile(ends, ahead), carried, extended)


def _clocks(timed: pd.DataFrame, time: str, times: Times) -> dict[str, pd.Series]:
    """The time column, and its twin in UTC if it has one."""
    both = {time: times.written, dates.in_utc(time): times.instants}
    return {name: clock for name, clock in both.items() if name in timed}


def _carried(
    table: pd.DataFrame,
    before: Sequence[Edit],
    edits: Sequence[Edit],
    expected: Expected,
    timeline: Lag,
    extended: dict[str, pd.Series],
) -> list[str]:
    """The columns that an added period shares with the earlier rows of its series."""
    constant = [name for name, training in expected.inputs.items() if training.constant]
    carried = needed(before, timeline.group)[1] | needed(edits, constant)[1]
    carried -= {expected.target, *needed(before, extended)[1]}
    return [name for name in table if name in carried]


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
