"""What `predict` does for a series: the periods that `--ahead` adds, and their forecasts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data import dates
from assay.data.limits import refuse_too_many
from assay.engine.edits import Edit, needed
from assay.errors import Mistake
from assay.forecasting.lag import Lag
from assay.forecasting.periods import Period
from assay.forecasting.recursive import Recursion, overwriting
from assay.models.model import Model
from assay.models.saving import edit_store
from assay.models.saving.expected import Expected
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
) -> tuple[pd.DataFrame, Added | None]:
    """The features of the rows that can be predicted, and the periods that `ahead` adds."""
    lags = [edit for edit in edits if isinstance(edit, Lag)]
    timeline = edit_store.from_plain(expected.timeline) if expected.timeline else None
    if not isinstance(timeline, Lag) and ahead:
        raise Mistake(
            "--ahead needs a model of one row a period, with `lag`, or with a `split` by the time "
            "that it learns from. If the run is from an earlier release, run it again."
        )
    timeline = timeline if isinstance(timeline, Lag) and ahead else lags[0]
    given, _ = repeated(table, edits, cautions)
    before = list(takewhile(lambda edit: not edit.shifts, edits))
    after, added = edits[len(before) :], None
    if ahead:
        added = _periods_ahead(repeated(table, before, [])[0], timeline, ahead)
        constant = [name for name, training in expected.inputs.items() if training.constant]
        carried = needed(before, timeline.group)[1] | needed(edits, constant)[1]
        carried -= {expected.target, *needed(before, added.times)[1]}
        added = replace(added, carried=[name for name in table if name in carried])
        table = pd.concat([table, table[added.carried].iloc[added.last]], ignore_index=True)
        for name, values in added.times.items():
            table[f"({name} ahead)"] = values
            before = overwriting(before, name, f"({name} ahead)")
    times = timeline.times(repeated(table, before, [])[0])

    is_added = table.index >= len(given)
    y = given.reindex(index=table.index, columns=[expected.target]).iloc[:, 0]
    empty = y.isna().to_numpy() if expected.target in given else is_added
    y = y if expected.target in given or model.task == "regression" else y.astype(object)
    recursion = Recursion(table, [*before, *after], list(expected.inputs), y, empty)

    # A row whose lags the file does not reach is predicted only if the model learned from such.
    too_early = recursion.depends_on({}, before_start=True)
    if timeline.start is None or np.nanmin(times.moments) <= timeline.start:
        never_missing = pd.Series({name: not one.gaps for name, one in expected.inputs.items()})
        too_early &= recursion.edited[recursion.columns].isna() & never_missing
    history = ~empty & too_early.any(axis=1)
    if history.any():
        cautions.append(
            f"No prediction for {count(history.sum(), 'row')} whose lags lie before the start of "
            "the file; they serve as history."
        )
    known = checks.features_of(given, expected)[~(empty | history)[: len(given)]]

    last_known = pd.Series(np.where(empty, -np.inf, times.moments)).groupby(times.series)
    is_future = times.moments > last_known.transform("max").to_numpy()
    unknown = _unknown_inputs(recursion, expected, is_future, is_added)
    done = recursion.forecast(
        lambda rows: checks.predicted(model, checks.features_of(rows, expected), [])["prediction"],
        unknown,
    )
    if (left := empty & ~table.index.isin(done)).any():
        needs = [name for name, cells in unknown.items() if _blocks(recursion, {name: cells}, left)]
        message = f"No forecast for {count(left.sum(), 'row')}: {_why_not(needs, lags)}"
        if left[is_added].any() and (needs or left[is_added].all()):
            raise Mistake(message)
        cautions.append(message)
    forecast = checks.features_of(recursion.edited.loc[done], expected)
    return checks.features_of(pd.concat([known, forecast]).sort_index(), expected), added


def _periods_ahead(table: pd.DataFrame, timeline: Lag, ahead: int) -> Added:
    """The `ahead` periods after the last row of each series."""
    period, time = timeline.period, timeline.time
    if time and (period is None or period.unit == "month_any_day"):
        raise _next_time_unknown(time)
    if not 0 < ahead <= MOST_PERIODS:
        raise Mistake(f"--ahead takes 1 to {MOST_PERIODS:,} periods.")
    if absent := [name for name in timeline.keys if name not in table]:
        raise Mistake(f"--ahead needs {quoted(absent)}, which these rows do not give.")
    times = timeline.times(table)
    ends = pd.Series(times.moments).dropna().groupby(pd.Series(times.series)).idxmax().to_numpy()
    refuse_too_many(len(table) + len(ends) * ahead, table.shape[1])
    extended = {}
    if time and period:
        for name, clock in {time: times.written, dates.in_utc(time): times.instants}.items():
            if name in table:
                extended[name] = _continued(clock, ends, period, ahead)
    return Added(np.tile(ends, ahead), [], extended)


def _continued(clock: pd.Series, ends: Array, period: Period, ahead: int) -> pd.Series:
    """The times, and after them those of each later period of the series that end at `ends`."""
    codes, lasts = pd.factorize(clock.iloc[ends])  # most series end at the same time
    offsets = map(period.offset, range(1, ahead + 1))
    later = pd.concat(pd.Series([last + one for last in lasts]).take(codes) for one in offsets)
    if period.unit == "second" and (clock.max() - clock.min()).days > 14:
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


def _unknown_inputs(
    recursion: Recursion, expected: Expected, is_future: Array, is_added: Array
) -> dict[str, Array]:
    """The missing cells of future rows, but for those that the training set often lacked too."""
    unknown = {}
    for name in sorted(needed(recursion.edits, expected.inputs)[1] & set(recursion.table)):
        missing = recursion.table[name].isna().to_numpy()
        training = expected.inputs.get(name)
        is_usual = training and training.gaps and not missing[is_future].all()
        unknown[name] = missing & (is_added if is_usual else is_future)
    return unknown


def _blocks(recursion: Recursion, cells: dict[str, Array], rows: Array) -> bool:
    return bool(recursion.depends_on(cells)[rows].any(axis=None))


def _why_not(unknown: list[str], lags: list[Lag]) -> str:
    if unknown:
        return (
            f"the model needs {quoted(unknown)}, which cannot be known ahead. Give the values in "
            "the file's future rows, or run the experiment without."
        )
    reach = max(back for lag in lags for back in lag.lags)
    return (
        f"the lags reach back {count(reach, 'period')}, and the file has too few earlier rows of "
        "that series, or one of them could not be predicted."
    )
