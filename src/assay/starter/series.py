"""Whether a table is a series to forecast, and the lags that suit it."""

from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

import pandas as pd

from assay.data.dataset import as_text, holds_categories
from assay.data.dates import instants
from assay.data.numbers import HOURS
from assay.engine.plugins import hooks
from assay.engine.state import State
from assay.errors import Mistake
from assay.starter.lines import in_formula, step

FEWEST_PERIODS = 16
LEAST_SHARE_PRESENT = 0.92  # of the periods from a series' first to its last; a market has holidays
MOST_KEYS_TRIED = 12


class Period(Protocol):
    """The step in time between rows, as the hook `spacing` gives it."""

    unit: str
    season: int | None


@dataclass(frozen=True)
class Series:
    target: str
    time: str
    group: list[str]
    period: Period
    lengths: pd.Series  # the number of rows in each series
    horizon: int | None  # as the user gave it

    @property
    def lags(self) -> list[int]:
        """With the period before a season, a model can repeat last season's change."""
        season = self.period.season or 0
        seasons = [season, 7 * season] if self.period.unit == "second" else [season]
        learnable = [one for one in seasons if 1 < one <= self.lengths.median() / 3]
        return sorted({1, 2, *(learnable or [3]), *(one + 1 for one in learnable)})

    @property
    def ahead(self) -> int:
        """A season, or 12 periods if that is more; but at most half of the test set."""
        tested = int(self.lengths.median() - self.lags[-1]) // 5
        usual = self.period.season if self.period.unit == "second" else None
        return self.horizon or min(usual or 12, max(1, tested // 2))

    def steps(self) -> list[str]:
        options = {"columns": [self.target], "lags": self.lags, "time": self.time}
        if self.group:
            options["group"] = self.group
        if self.period.unit == "weekday":
            options["count"] = "rows"  # so that a holiday leaves no missing value
        filtering = {"where": f"not missing({in_formula(f'{self.target}_lag{self.lags[-1]}')})"}
        if too_short := (self.lengths <= self.lags[-1]).sum():
            filtering["reason"] = (
                f"too little history for the lags, including {too_short} whole series"
            )
        is_short = self.lags[-1] == 3 and (self.period.season or 0) > 2
        comment = "no seasonal lags: the series has fewer than three seasons" if is_short else ""
        return [
            "  # A time series: the features are its earlier values. To forecast, give the history",
            "  # to `assay predict`, with `--ahead N` or with rows whose target is empty.",
            step("lag", comment, **options),
            step("filter", "the first rows have no history", **filtering, name="with_history"),
        ]


def series_in(state: State, time: str, ahead: int | None) -> Series | None:
    """Rows, in any order, that fill even steps in `time`; alone, or within groups."""
    rows = state.labelled.dropna(subset=time)
    written = rows[time]
    if written.nunique() < FEWEST_PERIODS:
        return None
    rows[time] = instants(rows, time)  # a clock that is put back shows an hour twice
    keys = [
        name
        for name in state.features
        if name != time and state.data.units.get(name) != HOURS
        if rows[name].dtype.kind == "i" or holds_categories(rows[name])
        if rows[name].nunique() <= len(rows) / FEWEST_PERIODS and not rows[name].hasnans
    ][:MOST_KEYS_TRIED]
    latest = rows.loc[rows[time].nlargest(5000).index]
    groups = [list(names) for size in range(3) for names in combinations(keys, size)]
    # A further key must tell many rows apart, and not just a few by chance.
    group = min(groups, key=lambda one: latest.duplicated([time, *one]).mean() + len(one) / 1000)
    tied = rows.duplicated([time, *group])
    if tied.mean() > 0.01:
        return None
    numbers = (rows.groupby(group).ngroup() if group else tied * 0)[~tied]
    lengths = numbers.value_counts()
    for spacing in hooks("spacing"):
        period, spanned = spacing(numbers.to_numpy(), written[~tied], rows[time][~tied]) or (
            None,
            0,
        )
        if not period or len(rows) < LEAST_SHARE_PRESENT * spanned:
            continue
        if tied.any() and ahead != 0:
            raise Mistake(
                f"This looks like a time series, but several rows have the {time} "
                f"{as_text(written[tied].iloc[0])}. If the clock was put back, write the times in "
                "UTC or with their zone. Or leave a row out with data.skip_lines=[LINE], or give "
                "`--ahead 0` for a model without lags."
            )
        if lengths.median() >= FEWEST_PERIODS:
            return Series(str(state.target), time, group, period, lengths, ahead)
    return None


def unknown_ahead(state: State, series: Series) -> list[str]:
    """The features that change within a series, and that the file's future rows do not give."""
    table = state.table
    future = table[table[series.time] > state.labelled[series.time].max()]
    by_series = table.groupby(series.group or (lambda _: 0))
    return [
        name
        for name in state.features
        if by_series[name].nunique().max() > 1 and future[name].isna().all()
    ]
