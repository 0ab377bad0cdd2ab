"""Whether a table is a series to forecast, and the lags that suit it."""

from itertools import combinations
from typing import Any, NamedTuple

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


class Series(NamedTuple):
    """A time series to forecast, or one for each group."""

    time: str
    group: list[str]
    ahead: int  # the horizon of its backtest
    steps: list[str]  # those that make its lags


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
        found = spacing(numbers.to_numpy(), written[~tied], rows[time][~tied])
        period, n_periods = found or (None, 0)
        if not period or len(rows) < LEAST_SHARE_PRESENT * n_periods:
            continue
        if tied.any() and ahead != 0:
            raise Mistake(
                f"This looks like a time series, but several rows have the {time} "
                f"{as_text(written[tied].iloc[0])}. If the clock was put back, write the times in "
                "UTC or with their zone. Or leave a row out with data.skip_lines=[LINE], or give "
                "`--ahead 0` for a model without lags."
            )
        if lengths.median() >= FEWEST_PERIODS:
            lags = _lags(period, lengths.median())
            steps = _lag_steps(state.target, lags, period, lengths, time=time, group=group or None)
            # A day of hours, or else 12 periods; but at most half of the test set (a fifth).
            usual = (period.unit == "second" and period.season) or 12
            most = max(1, int(lengths.median() - lags[-1]) // 10)
            return Series(time, group, ahead or min(usual, most), steps)
    return None


def _lags(period: Any, length: float) -> list[int]:
    """Those for a series of this many periods, where `period` is what the hook `spacing` gives.

    With the lag just beyond a season, a model can repeat last season's change.
    """
    season = period.season or 0
    seasons = [season, 7 * season] if period.unit == "second" else [season]
    learnable = [one for one in seasons if 1 < one <= length / 3]
    return sorted({1, 2, *(learnable or [3]), *(one + 1 for one in learnable)})


def _lag_steps(
    target: str | None, lags: list[int], period: Any, lengths: pd.Series, **keys: Any
) -> list[str]:
    """`lengths` has the number of rows in each series, and `keys` are `time` and `group`."""
    longest = lags[-1]
    is_short = longest == 3 and (period.season or 0) > 2
    comment = "no seasonal lags: the series has fewer than three seasons" if is_short else ""
    count = "rows" if period.unit == "weekday" else None  # a holiday then leaves no missing value
    n_too_short = (lengths <= longest).sum()
    reason = f"too little history for the lags, including {n_too_short} whole series"
    return [
        "  # A time series: the features are its earlier values. To forecast, give the history",
        "  # to `assay predict`, with `--ahead N` or with rows whose target is empty.",
        step("lag", comment, columns=[target], lags=lags, **keys, count=count),
        step(
            "filter",
            "the first rows have no history",
            where=f"not missing({in_formula(f'{target}_lag{longest}')})",
            reason=reason if n_too_short else None,
            name="with_history",
        ),
    ]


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
