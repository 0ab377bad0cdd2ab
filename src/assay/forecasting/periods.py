"""The even step in time between the rows of a series, and which row lies some steps back."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import kind_of
from assay.text import cell

Unit = Literal["number", "second", "day", "weekday", "month", "month_end"]
_SLACK = 0.1  # of a period, for times that were rounded or logged a little late
_DAY = 86_400
_SEASONS = {("month", 1): 12, ("month", 3): 4, ("day", 7): 52, ("day", 1): 7, ("weekday", 1): 5}


@dataclass(frozen=True)
class Times:
    """Each row's series, numbered from 0, and its time."""

    series: Array
    written: pd.Series  # numbers, or dates by the clock on the wall
    instants: pd.Series  # the same, unless the clock was changed

    def counted_in(self, unit: Unit) -> Array:
        if unit == "number":
            return self.written.to_numpy(float)
        if unit == "second":
            return (self.instants - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        if unit in ("month", "month_end"):
            return (self.written.dt.year * 12 + self.written.dt.month).to_numpy(float)
        days = (self.written - pd.Timestamp(0)).dt.total_seconds().to_numpy() / _DAY
        if unit == "day":
            return days
        weeks, weekday = np.divmod(np.floor(days) + 3, 7)  # 1970 began on a Thursday
        return weeks * 5 + np.minimum(weekday, 4.5)  # a weekend is between the steps

    @property
    def moments(self) -> Array:
        """Numbers that put the rows in order."""
        return self.counted_in("number" if kind_of(self.written) == "number" else "second")

    def since_start(self, counts: Array) -> Array:
        return counts - pd.Series(counts).groupby(self.series).transform("min").to_numpy()

    def steps(self, counts: Array) -> Array:
        """From each row to the next of its series."""
        order = np.lexsort((counts, self.series))
        steps = np.diff(counts[order])[np.diff(self.series[order]) == 0]
        return steps[~np.isnan(steps)]


@dataclass(frozen=True)
class Period:
    unit: Unit
    size: float

    @classmethod
    def of(cls, times: Times) -> "Period | None":
        """The step that most rows keep, if all of them lie on its grid."""
        for unit in _units(times):
            steps = times.steps(times.counted_in(unit))
            if not len(steps) or steps.min() <= 0:
                continue
            median = np.quantile(steps, 0.5, method="lower")
            usual = steps[np.abs(steps - median) <= _SLACK * median]
            period = cls(unit, float(f"{usual.mean():.12g}"))
            if len(usual) > len(steps) / 2 and not period.off_grid(times).any():
                return period
        return None

    def ticks(self, times: Times) -> Array:
        """The periods from the start of its series to each row."""
        return times.since_start(times.counted_in(self.unit)) / self.size

    def off_grid(self, times: Times) -> Array:
        ticks = self.ticks(times)
        return np.abs(ticks - np.rint(ticks)) > _SLACK

    def after(self, times: pd.Series, periods: int) -> pd.Series:
        amount = self.size * periods
        if self.unit == "number":
            return times + (int(amount) if amount.is_integer() else amount)
        if self.unit in ("second", "day"):
            return times + pd.Timedelta(seconds=round(amount * self._seconds, 3))
        offsets: dict[str, Any] = {
            "weekday": pd.offsets.BDay(round(amount)),
            "month": pd.DateOffset(months=round(amount)),
            "month_end": pd.offsets.MonthEnd(round(amount)),
        }
        return times + offsets[self.unit]

    @property
    def _seconds(self) -> int:
        return _DAY if self.unit == "day" else 1

    @property
    def season(self) -> int | None:
        """The periods in a year, a week or a day, whichever comes round first."""
        if self.unit == "second":
            return round(_DAY / self.size) if self.size >= 60 else None
        return _SEASONS.get((self.unit.removesuffix("_end"), round(self.size)))

    def __str__(self) -> str:
        size, unit = self.size, self.unit.removesuffix("_end")
        larger = {"second": [(3600, "hour"), (60, "minute")], "day": [(7, "week")]}
        for many, name in (larger | {"month": [(12, "year")]}).get(unit, []):
            if size % many == 0:
                size, unit = size / many, name
                break
        if unit == "number":
            return cell(size)
        return f"{cell(size)} {unit}{'' if size == 1 else 's'}"


def _units(times: Times) -> list[Unit]:
    """Those that the times may step in, the likeliest first."""
    known = times.written.dropna()
    if kind_of(known) == "number":
        # 202412 and 20241231 are dates, whose next number is not the next period.
        coded = known.between(190_001, 210_053).all() or known.between(19e6, 21e6).all()
        return [] if coded else ["number"]
    days = times.steps(times.counted_in("day"))
    if not len(days) or np.median(days) < 1 - _SLACK:
        return ["second"]
    if known.dt.is_month_end.all():
        return ["month_end"]
    if known.dt.day.nunique() == 1:
        return ["month"]
    if np.median(days) == 1 and known.dt.day_of_week.max() < 5 and (days == 3).sum() > 1:
        return ["weekday"]
    return ["day", "month"]


@dataclass(frozen=True)
class Lookback:
    """Each row's place in its series, in periods or in rows. A row with no time has none."""

    series: Array
    places: Array
    counted: Array  # the rows that others may look back to

    def earlier(self, back: int) -> Array:
        """The position of the row that lies `back` places before each; -1 where there is none."""
        timed = ~np.isnan(self.places)
        places = np.where(timed, self.places, 0).astype(np.int64)
        keys = self.series * (places.max(initial=0) + 1) + places
        sources = np.flatnonzero(timed & self.counted)
        found = pd.Index(keys[sources]).get_indexer(keys - back)
        return np.where(self.too_early(back), -1, np.append(sources, -1)[found])

    def too_early(self, back: int) -> Array:
        """Whether looking so far back from each row passes the start of its series."""
        return ~(self.places >= back)


def spacing(series: Array, written: pd.Series, instants: pd.Series) -> tuple[Period, int] | None:
    """For `assay new`: the period of these times, and how many periods their series span."""
    times = Times(series, written, instants)
    if (period := Period.of(times)) is None:
        return None
    return period, (pd.Series(period.ticks(times)).groupby(series).max() + 1).sum()
