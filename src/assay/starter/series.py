"""Whether a table is a series to forecast, and the lags and parts of a date that suit it."""

import re
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from assay.data.dataset import columns_of, holds_categories
from assay.data.dates import instants
from assay.engine.plugins import hooks

FEWEST_PERIODS = 30
LEAST_SHARE_PRESENT = 0.95  # of the periods from a series' first to its last
MOST_OTHER_COLUMNS = 5  # with more, new rows are likelier to come with those than with a history
_CALLED_TIME = re.compile(r"(?i)year|period|time|t|step|day|week|month|quarter|hour")


class Period(Protocol):
    """The step in time between rows, as the hook `spacing` gives it."""

    unit: str
    season: int | None


@dataclass(frozen=True)
class Series:
    time: str
    group: list[str]
    period: Period
    length: int  # the rows of a usual one

    @property
    def seasons(self) -> list[int]:
        """Those that come round often enough to learn from: for hours, the day and the week."""
        season = self.period.season or 0
        found = [season, 7 * season] if self.period.unit == "second" else [season]
        return [one for one in found if 1 < one <= self.length / 3]

    @property
    def lags(self) -> list[int]:
        # With the period before a season, a model can repeat last season's change.
        seasonal = [back for season in self.seasons for back in (season, season + 1)]
        return sorted({1, 2, *(seasonal or [3])})


def series_in(table: pd.DataFrame, features: list[str]) -> Series | None:
    """Rows, in any order, that fill even steps in time; alone, or within groups."""
    rows = table[features]
    numbers = [name for name in columns_of(rows, "number") if _CALLED_TIME.fullmatch(name)]
    for time in (*columns_of(rows, "date"), *numbers):
        timed = rows.dropna(subset=time)
        if timed[time].nunique() < FEWEST_PERIODS:
            continue
        written = timed[time]
        if time not in numbers:  # a clock that is put back shows an hour twice
            timed = timed.assign(**{time: instants(table, time)})
        for group in _possible_groups(timed.drop(columns=time)):
            few = rows.shape[1] - 1 - len(group) <= MOST_OTHER_COLUMNS
            if few and not timed.duplicated([time, *group]).any():
                if found := _evenly_spaced(timed, written, group):
                    return found
                break
    return None


def _possible_groups(rows: pd.DataFrame) -> list[list[str]]:
    if rows.shape[1] > MOST_OTHER_COLUMNS + 2:
        return []
    keys = [
        name
        for name, column in rows.items()
        if column.dtype.kind == "i" or holds_categories(column)
        if column.nunique() <= len(rows) / FEWEST_PERIODS and not column.hasnans
    ]
    pairs = [[one, other] for at, one in enumerate(keys) for other in keys[at + 1 :]]
    return [[], *([name] for name in keys), *pairs]


def _evenly_spaced(rows: pd.DataFrame, written: pd.Series, group: list[str]) -> Series | None:
    time = str(written.name)
    series = rows.groupby(group).ngroup().to_numpy() if group else np.zeros(len(rows), np.int64)
    found = next((spacing(series, written, rows[time]) for spacing in hooks("spacing")), None)
    if found is None:
        return None
    period, spanned = found
    length = int(np.median(np.bincount(series)))
    if len(rows) < LEAST_SHARE_PRESENT * spanned or length < FEWEST_PERIODS:
        return None
    return Series(time, group, period, length)


def parts_of(dates: pd.Series, *, extrapolating: bool) -> list[str]:
    """The options of `date_parts` that vary; to extrapolate, they must have come round before."""
    dates = dates.dropna().drop_duplicates()
    days = (dates.max() - dates.min()) / pd.Timedelta(days=1)
    monthly = dates.dt.day.nunique() == 1 or dates.dt.is_month_end.all()
    yearly = days > (400 if extrapolating else 60)
    suits = {
        "month": yearly and monthly and dates.dt.month.nunique() > 1,
        "day_of_year": yearly and not monthly,
        "weekday": days > 10 and not monthly and dates.dt.day_of_week.nunique() > 1,
        "hour": days > 1.5 and dates.dt.hour.nunique() > 1,
    }
    return ["trend", *(part for part, suited in suits.items() if suited)]
