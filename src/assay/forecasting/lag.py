"""The edit that adds the values of earlier rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.containers import unique
from assay.data import dates
from assay.data.dataset import as_text, is_numeric
from assay.engine.edits import Edit, with_columns
from assay.errors import Mistake
from assay.forecasting import lag_leaks
from assay.forecasting.periods import Period, Times, period_of

NO_ROW = -1  # the period that a lag falls in has no row
BEFORE_START = -2  # it lies before the first row of the series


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
        """For each new column, the column that it looks back in, and how far."""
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

    @property
    def shifts(self) -> list[str]:
        return self.columns

    def only(self, names: Collection[str]) -> Self:
        wanted = [pair for name, pair in self.made.items() if name in names]
        columns, lags = (unique(part) for part in zip(*wanted, strict=True))
        return replace(self, columns=columns, lags=lags)

    def made_from(self, name: str) -> list[str]:
        return []

    def sources(self, name: str, target: str | None) -> list[str]:
        return [name]

    check_split = lag_leaks.check_split

    def times(self, table: pd.DataFrame) -> Times:
        series = np.zeros(len(table), np.int64)
        if self.group:
            series = table.groupby(self.group, dropna=False).ngroup().to_numpy()
        if self.time is None or is_numeric(table[self.time]):
            numbers = table[self.time] if self.time else pd.Series(range(len(table)))
            return Times(series, numbers, numbers)
        return Times(series, dates.as_dates(table[self.time]), dates.instants(table, self.time))

    def with_period(self, table: pd.DataFrame) -> Self:
        """With the period that these rows show, unless it has one."""
        if self.period or not self.time:
            return self
        return replace(self, period=period_of(self.times(table)))

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.apply_among(table, np.ones(len(table), bool))

    def apply_among(self, table: pd.DataFrame, counted: Array) -> pd.DataFrame:
        return self.taking(table, self.earlier(table, counted))

    def taking(self, table: pd.DataFrame, earlier: Mapping[int, Array]) -> pd.DataFrame:
        """The table with the values of the rows that `earlier` found."""
        made = {
            new: table[name].array.take(np.maximum(earlier[back], NO_ROW), allow_fill=True)
            for new, (name, back) in self.made.items()
        }
        return with_columns(table, made)

    def earlier(self, table: pd.DataFrame, counted: Array) -> dict[int, Array]:
        """For each lag, the position of the `counted` row that lies so far before each row."""
        times = self.times(table)
        places = times.moments
        if self.period:
            if (off_grid := self.period.off_grid(times) & counted).any():
                raise Mistake(
                    f"The model's lags are steps of {self.period}, and the {self.time} "
                    f"{as_text(table[self.time][off_grid].iloc[0])} lies between two of them."
                )
            places = np.rint(self.period.ticks(times))
        rows = pd.DataFrame({"series": times.series, "place": places, "counted": counted})
        sources = rows[counted].dropna()
        if len(tied := sources.index[sources.duplicated()]):
            raise Mistake(
                f"Several rows have the {self.time} {as_text(table[self.time].iloc[tied[0]])}. "
                "Name the columns that tell their series apart as `group`, or `aggregate` them "
                "first. If the clock was put back, write the times in UTC or with their zone.",
                at="time",
            )
        if not self.period:  # a row's place is the number of counted rows before it
            in_order = rows.dropna().sort_values("place", kind="stable")
            rows["place"] = in_order.groupby("series")["counted"].cumsum() - rows["counted"]
        # One number for each series and place, so that a lag is a subtraction.
        keys = (rows["series"] * (rows["place"].max() + 1) + rows["place"]).to_numpy(float)
        lookup = pd.Index(keys[sources.index])
        positions = np.append(sources.index, NO_ROW)
        return {
            back: np.where(
                rows["place"] >= back, positions[lookup.get_indexer(keys - back)], BEFORE_START
            )
            for back in self.lags
        }
