"""The edit that adds the values of earlier rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data import dates
from assay.data.dataset import kind_of
from assay.engine.edits import Edit, as_text, with_columns
from assay.engine.state import State
from assay.errors import Mistake
from assay.forecasting import lag_leaks
from assay.forecasting.periods import Lookback, Period, Times


@dataclass(frozen=True)
class Lag(Edit):
    columns: list[str]
    lags: list[int]
    time: str | None = None  # without one, the rows are in order as they stand
    group: list[str] = field(default_factory=list)
    period: Period | None = None  # without one, a lag counts rows
    start: float | None = None  # the first of the `Times.moments` of the experiment's own rows
    across_rows: ClassVar[bool] = True

    @property
    def made(self) -> dict[str, tuple[str, int]]:
        return {f"{name}_lag{back}": (name, back) for back in self.lags for name in self.columns}

    @property
    def keys(self) -> list[str]:
        return [*self.group, self.time] if self.time else self.group

    @property
    def reads(self) -> list[str]:
        return [*self.columns, *self.keys]

    @property
    def writes(self) -> list[str]:
        return list(self.made)

    def only(self, names: Collection[str]) -> Self:
        wanted = [pair for name, pair in self.made.items() if name in names]
        columns, lags = (list(dict.fromkeys(part)) for part in zip(*wanted, strict=True))
        return replace(self, columns=columns, lags=lags)

    def made_from(self, name: str) -> list[str]:
        return []

    @property
    def shifts(self) -> list[str]:
        return self.columns

    def sources(self, name: str, target: str | None) -> list[str]:
        return [name]

    def check_split(self, state: State, later: Sequence[Edit], *, shuffled: bool) -> None:
        lag_leaks.check_split(self, state, later, shuffled=shuffled)

    def times(self, table: pd.DataFrame) -> Times:
        series = np.zeros(len(table), np.int64)
        if self.group:
            series = table.groupby(self.group, dropna=False).ngroup().to_numpy()
        if self.time is None or kind_of(table[self.time]) == "number":
            numbers = table[self.time] if self.time else pd.Series(range(len(table)))
            return Times(series, numbers, numbers)
        return Times(series, dates.as_dates(table[self.time]), dates.instants(table, self.time))

    def timed(self, table: pd.DataFrame, *, by_rows: bool = False) -> Self:
        """With the period and the start that these rows show."""
        if self.time is None or table[self.time].isna().all():
            return self
        times = self.times(table)
        period = None if by_rows else Period.of(times)
        return replace(self, period=period, start=float(np.nanmin(times.moments)))

    def lookback(self, table: pd.DataFrame, counted: Array | None = None) -> Lookback:
        times = self.times(table)
        counted = np.ones(len(table), bool) if counted is None else counted
        places = times.moments
        if self.period:
            if (odd := self.period.off_grid(times) & counted).any():
                raise Mistake(
                    f"The model's lags are steps of {self.period}, and the {self.time} "
                    f"{as_text(table[self.time].iloc[odd.argmax()])} lies between two of them."
                )
            places = np.rint(self.period.ticks(times))
        sources = np.flatnonzero(counted & ~np.isnan(places))
        pairs = pd.DataFrame({"series": times.series[sources], "place": places[sources]})
        if (tied := sources[pairs.duplicated()]).size:
            raise Mistake(
                f"Several rows have the {self.time} {as_text(table[self.time].iloc[tied[0]])}, so "
                "none of them is the earlier. Name the columns that tell them apart as `group`, "
                "or `aggregate` them first.",
                at=("time",),
            )
        if not self.period:
            order = np.argsort(places, kind="stable")
            rows = pd.Series(counted[order]).groupby(times.series[order]).cumsum() - counted[order]
            places = np.where(np.isnan(places), np.nan, rows.to_numpy()[np.argsort(order)])
        return Lookback(times.series, places, counted)

    def earlier(self, table: pd.DataFrame, back: int) -> Array:
        return self.lookback(table).earlier(back)

    def season(self, table: pd.DataFrame) -> int | None:
        period = self.period or self.timed(table).period
        return period.season if period else None

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.apply_among(table, np.ones(len(table), bool))

    def apply_among(self, table: pd.DataFrame, counted: Array) -> pd.DataFrame:
        lookback = self.lookback(table, counted)
        return self.taking(table, {back: lookback.earlier(back) for back in self.lags})

    def taking(self, table: pd.DataFrame, earlier: Mapping[int, Array]) -> pd.DataFrame:
        """With the values of the rows at these positions, for each lag."""
        made = {
            new: table[name].array.take(earlier[back], allow_fill=True)
            for new, (name, back) in self.made.items()
        }
        return with_columns(table, made)
