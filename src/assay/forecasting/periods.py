"""The even step in time between the rows of a series, as one of pandas' offsets."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import is_numeric
from assay.errors import Mistake
from assay.text import cell

Unit = Literal[
    "number",
    "second",
    "day",
    "weekday",  # a day of the week that is in the period's `weekmask`
    "month",
    "month_end",
    "month_first_weekday",
    "month_last_weekday",
    "month_any_day",  # one row a month, on days that follow no rule
]
TOLERANCE = 0.1  # of a period, for times that were rounded or logged a little late
MOST_PERIODS = 10_000
USUAL_SHARE_MISSING = 0.1  # of a lag in the training set; as at night, in a series of opening hours
SECONDS_IN_A_DAY = 86_400
EPOCH = pd.Timestamp(0)
_MONTHLY_OFFSETS: dict[Unit, Any] = {
    "month_end": pd.offsets.MonthEnd,
    "month_last_weekday": pd.offsets.BMonthEnd,
    "month_first_weekday": pd.offsets.BMonthBegin,
}
_SEASONS = {"1 month": 12, "3 months": 4, "1 week": 52, "1 day": 7}
_LARGER_UNITS = [
    ("second", 60, "minute"),
    ("minute", 60, "hour"),
    ("day", 7, "week"),
    ("month", 12, "year"),
]


@dataclass(frozen=True)
class Times:
    """Each row's series, numbered from 0, and its time."""

    series: Array
    written: pd.Series  # numbers, or dates by the clock on the wall
    instants: pd.Series  # the same, unless the clock was changed

    @property
    def moments(self) -> Array:
        """Numbers that put the rows in order: the times themselves, or seconds since 1970."""
        if is_numeric(self.written):
            return self.written.to_numpy(float)
        return (self.instants - EPOCH).dt.total_seconds().to_numpy()

    def steps(self, values: Array) -> pd.Series:
        """The differences between neighbouring `values` within each series."""
        return pd.Series(values).sort_values().groupby(pd.Series(self.series)).diff().dropna()


@dataclass(frozen=True)
class Period:
    unit: Unit
    size: float = 1
    weekmask: str = "1111100"  # from Monday on, the days that have rows
    day: int | None = None  # of the month; a shorter month has its last day in its place

    def counts(self, times: Times) -> Array:
        """Each row's time in this unit, or NaN if it has none."""
        if self.unit in ("number", "second"):
            return times.moments
        dates = times.written
        if self.unit == "day":
            return ((dates - EPOCH) / pd.Timedelta(days=1)).to_numpy()
        if self.unit != "weekday":
            return (dates.dt.year * 12 + dates.dt.month).to_numpy(float)
        days = dates.fillna(EPOCH).to_numpy("datetime64[D]")
        open_days = np.busday_count("1970-01-01", days, self.weekmask)
        is_closed = ~np.is_busday(days, self.weekmask)  # such a day lies between two steps
        return np.where(dates.isna(), np.nan, open_days - is_closed / 2)

    def ticks(self, times: Times) -> Array:
        """The number of periods from the start of its series to each row."""
        counts = pd.Series(self.counts(times))
        return ((counts - counts.groupby(times.series).transform("min")) / self.size).to_numpy()

    def off_grid(self, times: Times) -> Array:
        """Whether each row lies between two steps."""
        ticks = self.ticks(times)
        return np.abs(ticks - np.rint(ticks)) > TOLERANCE

    def offset(self, periods: int) -> Any:
        """What to add to a time, to move it on by so many periods."""
        amount = float(self.size * periods)
        if self.unit == "number":
            return int(amount) if amount.is_integer() else amount
        if self.unit in ("second", "day"):
            return pd.Timedelta(amount, self.unit).round("ms")
        if self.unit == "weekday":
            return pd.offsets.CustomBusinessDay(round(amount), weekmask=self.weekmask)
        if self.unit in _MONTHLY_OFFSETS:
            return _MONTHLY_OFFSETS[self.unit](round(amount))
        return pd.DateOffset(months=round(amount), day=self.day)

    @property
    def season(self) -> int | None:
        """The number of periods in a day, a week or a year, whichever comes round first."""
        if self.unit == "second":
            return round(SECONDS_IN_A_DAY / self.size) if self.size >= 60 else None
        return self.weekmask.count("1") if str(self) == "1 weekday" else _SEASONS.get(str(self))

    def __str__(self) -> str:
        if self.unit == "number":
            return cell(self.size)
        size = self.size
        unit = self.unit.partition("_")[0]
        for small, times, large in _LARGER_UNITS:
            if unit == small and size % times == 0:
                size = size / times
                unit = large
        return f"{cell(size)} {unit}{'' if size == 1 else 's'}"


def period_of(times: Times) -> Period | None:
    """The step that most rows keep, if all of them lie on its grid."""
    for one_unit in _candidates(times):
        steps = times.steps(one_unit.counts(times))
        if steps.empty or steps.min() <= 0:
            continue
        median = steps.quantile(0.5, interpolation="lower")
        usual = steps[(steps - median).abs() <= TOLERANCE * median]
        # The calendar has only whole days and months, whatever summer time does to the mean.
        is_whole = one_unit.unit not in ("number", "second")
        size = round(usual.mean()) if is_whole else float(f"{usual.mean():.12g}")
        period = replace(one_unit, size=size)
        if len(usual) > len(steps) / 2 and not period.off_grid(times).any():
            return period
    return None


def _candidates(times: Times) -> list[Period]:
    """The units that the times may step in, the likeliest first."""
    known = times.written.dropna().drop_duplicates()
    if is_numeric(known):
        # 202412 and 20241231 are dates, whose next number is not the next period.
        are_dates = known.between(190_001, 210_053).all() or known.between(19e6, 21e6).all()
        return [] if are_dates else [Period("number")]
    days_apart = times.steps(Period("day").counts(times)).median()
    if not days_apart > 1 - TOLERANCE:
        return [Period("second")]
    if days_apart >= 28:
        return [*_days_of_the_month(known), Period("day"), Period("month_any_day")]
    weekdays = set(known.dt.day_of_week)
    if days_apart <= 2 and len(weekdays) < 7 and (known.max() - known.min()).days > 10:
        return [Period("weekday", weekmask="".join(str(int(day in weekdays)) for day in range(7)))]
    return [Period("day"), Period("second")] if known.dt.hour.nunique() > 1 else [Period("day")]


def _days_of_the_month(dates: pd.Series) -> Iterator[Period]:
    """The monthly rules that all of these dates keep."""
    day = int(dates.dt.day.max())
    if (dates.dt.day == dates.dt.days_in_month.clip(upper=day)).all():
        yield Period("month_end") if dates.dt.is_month_end.all() else Period("month", day=day)
    for unit, offset in _MONTHLY_OFFSETS.items():
        if all(map(offset().is_on_offset, dates)):
            yield Period(unit)


def missing_periods(times: Any, future: Any, lags: Collection[int], step: Any = 1) -> list[Any]:
    """The periods without a row that the lags of the `future` times need, and theirs in turn."""
    start = times.min()
    present = {*times, *future}
    missing: set[Any] = set()
    while len(future):
        earlier = {time - lag * step for time in future for lag in lags}
        future = {time for time in earlier - present - missing if time > start}
        missing |= future
        if len(missing) > MOST_PERIODS:
            raise Mistake(f"Over {MOST_PERIODS:,} periods are missing before a row to forecast.")
    return sorted(missing)


def spacing(series: Array, written: pd.Series, instants: pd.Series) -> tuple[Period, int] | None:
    """For `assay new`: the period of these times, and how many periods their series span."""
    times = Times(series, written, instants)
    if (period := period_of(times)) is None:
        return None
    return period, (pd.Series(period.ticks(times)).groupby(series).max() + 1).sum()
