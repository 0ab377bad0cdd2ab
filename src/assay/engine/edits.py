"""Changes to a table, as plain data. A step makes its own by the `apply` that `predict` calls."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict

from assay.arrays import Array
from assay.data import dates
from assay.data.dataset import as_categories, as_word, columns_of, kind_of, without_unused
from assay.data.limits import refuse_too_many
from assay.errors import Mistake
from assay.forecasting.periods import Lookback, Period, Times, moment
from assay.formulas import Formula, as_numbers
from assay.text import count, listing, quoted

Part = Literal[
    "year", "quarter", "month", "week", "day", "weekday", "day_of_year", "hour", "minute", "trend"
]
Summary = Literal[
    "mean", "median", "sum", "min", "max", "std", "count", "distinct", "first", "last"
]
Value = str | int | float | None


@dataclass(frozen=True)
class Edit:
    """A change to columns, unless it is a `RowSelection` or a `Reshape`."""

    __pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)
    across_rows: ClassVar[bool] = False  # whether a row's values depend on other rows
    # Such values, made after `sample` had taken some of those rows away. Whole data gives others.
    thinned: bool = field(default=False, kw_only=True)

    @property
    def reads(self) -> list[str]:
        return []

    @property
    def writes(self) -> list[str]:
        return []

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def only(self, names: Collection[str]) -> Self:
        """The least of this edit that still writes these."""
        return self

    def made_from(self, name: str) -> list[str]:
        """The columns whose values, in the same row or group, go into one that it writes."""
        return self.reads

    def lacks(self, columns: Collection[str]) -> list[str]:
        return [name for name in self.reads if name not in columns]

    def cautions(self, table: pd.DataFrame) -> list[str]:
        """What new rows hold that it cannot deal with."""
        return []


class RowSelection(Edit):
    """Repeated only to settle which rows count towards a later lag or summary."""

    def holds(self, table: pd.DataFrame) -> Array:
        raise NotImplementedError

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[self.holds(table)]


class Reshape(Edit):
    """Makes new rows, numbered afresh."""

    @property
    def keys(self) -> list[str]:
        raise NotImplementedError


def with_columns(table: pd.DataFrame, made: Mapping[str, Any]) -> pd.DataFrame:
    if not any(name in table for name in made):
        return pd.concat([table, pd.DataFrame(made, table.index)], axis=1)
    table = table.copy(deep=False)
    for name, values in made.items():
        table[name] = values
    return table


@dataclass(frozen=True)
class Drop(Edit):
    """Never repeated: a column that is not read does no harm."""

    columns: list[str]

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.drop(columns=self.columns)


@dataclass(frozen=True)
class _ByFormula(Edit):
    formula: str
    columns: dict[str, str]  # by the name in the formula; any other `e` or `pi` is the constant

    @property
    def reads(self) -> list[str]:
        return list(self.columns.values())

    def values(self, table: pd.DataFrame) -> Array:
        given = {name: _for_formula(table[column]) for name, column in self.columns.items()}
        return np.broadcast_to(Formula(self.formula)(given), len(table)).copy()


def _for_formula(column: pd.Series) -> pd.Series:
    # Dates that were kept as text would be compared letter by letter.
    dated = column.dtype.kind == "O" and dates.look_like_dates(column[:1000].dropna().tolist())
    return dates.as_dates(column) if dated else column


@dataclass(frozen=True)
class Derive(_ByFormula):
    name: str

    @property
    def writes(self) -> list[str]:
        return [self.name]

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        values = self.values(table)
        column = pd.Series(values, table.index)
        if values.dtype.kind == "f":
            column = column.where(np.isfinite(column))
        elif values.dtype.kind != "M":
            column = as_categories(column)
        return with_columns(table, {self.name: column})


@dataclass(frozen=True)
class Filter(_ByFormula, RowSelection):
    def holds(self, table: pd.DataFrame) -> Array:
        return as_numbers(self.values(table)) == 1


@dataclass(frozen=True)
class DropRepeats(RowSelection):
    columns: list[str]
    keep: Literal["first", "last"]

    @property
    def reads(self) -> list[str]:
        return self.columns

    def holds(self, table: pd.DataFrame) -> Array:
        return ~table.duplicated(self.columns, keep=self.keep).to_numpy()


@dataclass(frozen=True)
class _OfColumn(Edit):
    column: str

    @property
    def reads(self) -> list[str]:
        return [self.column]

    @property
    def writes(self) -> list[str]:
        return [self.column]


@dataclass(frozen=True)
class Map(_OfColumn):
    values: dict[str, Value]

    @classmethod
    def of(cls, column: str, words: Collection[str], values: Mapping[Any, Value]) -> Self:
        """A key that is none of the column's words stands for one that differs only by case."""
        exact = {as_word(key): value for key, value in values.items()}
        loose = {key.casefold(): value for key, value in exact.items() if key not in words}
        alike = {word: loose[word.casefold()] for word in words if word.casefold() in loose}
        return cls(column, alike | exact)

    def gives_numbers(self, column: pd.Series) -> bool:
        given = [value for value in self.values.values() if value is not None]
        if not given:
            return kind_of(column) == "number"
        return not any(isinstance(value, str) for value in given)

    def left_over(self, column: pd.Series) -> list[str]:
        """The words that have no place among numbers."""
        if kind_of(column) == "number" or not self.gives_numbers(column):
            return []
        return sorted(set(map(as_word, column.dropna().unique())) - self.values.keys())

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        old = table[self.column]
        codes, distinct = pd.factorize(old)
        values = self.values | dict.fromkeys(self.left_over(old))
        new = pd.Series([*(values.get(w, w) for w in map(as_word, distinct)), None], dtype=object)
        if not self.gives_numbers(old):
            words = pd.Series(as_categories(new).array.take(codes), old.index)
            return with_columns(table, {self.column: without_unused(words)})
        numbers = new.to_numpy(float)[codes]
        whole = (numbers % 1 == 0).all() and (np.abs(numbers) < 2**53).all()
        return with_columns(table, {self.column: numbers.astype(np.int64) if whole else numbers})

    def cautions(self, table: pd.DataFrame) -> list[str]:
        if not (left := self.left_over(table[self.column])):
            return []
        return [f"`map` has no number for {quoted(left)} in {self.column!r}, which makes a gap."]


@dataclass(frozen=True)
class AsDates(_OfColumn):
    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        return with_columns(table, {self.column: dates.as_dates(table[self.column])})


@dataclass(frozen=True)
class DateParts(_OfColumn):
    parts: list[Part]
    unit: str | None = None  # of a time of day, which is read as a number

    @property
    def writes(self) -> list[str]:
        return [f"{self.column}_{part}" for part in self.parts]

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        moments = dates.as_dates(table[self.column], self.unit)
        return with_columns(
            table, {f"{self.column}_{part}": _part(moments, part) for part in self.parts}
        )


def _part(moments: pd.Series, part: Part) -> pd.Series:
    if part == "trend":
        return (moments - pd.Timestamp(0)) / pd.Timedelta(days=1)
    if part in ("week", "weekday"):
        values = moments.dt.isocalendar()["week" if part == "week" else "day"]
    else:
        values = getattr(moments.dt, part)
    return values.astype(float if moments.hasnans else np.int64)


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
                    f"{moment(table[self.time].iloc[odd.argmax()])} lies between two of them."
                )
            places = np.rint(self.period.ticks(times))
        sources = np.flatnonzero(counted & ~np.isnan(places))
        pairs = pd.DataFrame({"series": times.series[sources], "place": places[sources]})
        if (tied := sources[pairs.duplicated()]).size:
            raise Mistake(
                f"Several rows have the {self.time} {moment(table[self.time].iloc[tied[0]])}, so "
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
        lookback = self.lookback(table)
        return self.taking(table, {back: lookback.earlier(back) for back in self.lags})

    def taking(self, table: pd.DataFrame, earlier: Mapping[int, Array]) -> pd.DataFrame:
        """With the values of the rows at these positions, for each lag."""
        made = {
            new: table[name].array.take(earlier[back], allow_fill=True)
            for new, (name, back) in self.made.items()
        }
        return with_columns(table, made)


def as_keys(table: pd.DataFrame, dated: Collection[str]) -> pd.DataFrame:
    """Columns as text, so that the number 7 meets the category '7'."""
    keys = {name: dates.as_dates(one) if name in dated else one for name, one in table.items()}
    return pd.DataFrame({name: as_categories(one).astype("str") for name, one in keys.items()})


@dataclass(frozen=True)
class _ByKey(Edit):
    on: list[str]
    dated: list[str]  # the keys that are compared as dates
    other: pd.DataFrame  # a row for each key, as text and under our names

    @property
    def reads(self) -> list[str]:
        return self.on

    def positions(self, table: pd.DataFrame) -> Array:
        """Of each row's match in the other table; -1 where it has none."""
        ours = pd.MultiIndex.from_frame(as_keys(table[self.on], self.dated))
        return pd.MultiIndex.from_frame(self.other[self.on]).get_indexer(ours)


@dataclass(frozen=True)
class Join(_ByKey):
    @property
    def writes(self) -> list[str]:
        return [name for name in self.other if name not in self.on]

    def only(self, names: Collection[str]) -> Self:
        wanted = [name for name in self.writes if name in names]
        return replace(self, other=self.other[[*self.on, *wanted]])

    def made_from(self, name: str) -> list[str]:
        return []

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        added = self.other[self.writes].reindex(self.positions(table)).set_axis(table.index)
        return with_columns(table, dict(added.items()))

    def cautions(self, table: pd.DataFrame) -> list[str]:
        lone = table.loc[self.positions(table) < 0, self.on]
        if lone.empty:
            return []
        return [
            f"The joined table has no {listing(self.on)} to match {count(len(lone), 'row')}, such "
            f"as {listing(map(moment, lone.iloc[0]))}, which leaves gaps in {quoted(self.writes)}."
        ]


@dataclass(frozen=True)
class Matched(_ByKey, RowSelection):
    def holds(self, table: pd.DataFrame) -> Array:
        return self.positions(table) >= 0


@dataclass(frozen=True)
class Aggregate(Reshape):
    by: list[str]
    made: dict[str, tuple[str, Summary]]
    across_rows: ClassVar[bool] = True

    @property
    def keys(self) -> list[str]:
        return self.by

    @property
    def reads(self) -> list[str]:
        return list(dict.fromkeys([*self.by, *(name for name, _ in self.made.values())]))

    @property
    def writes(self) -> list[str]:
        return list(self.made)

    def only(self, names: Collection[str]) -> Self:
        return replace(self, made={new: how for new, how in self.made.items() if new in names})

    def made_from(self, name: str) -> list[str]:
        return [self.made[name][0]]

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        groups = table.groupby(self.by, dropna=False, observed=True)
        made = {}
        for new, (name, summary) in self.made.items():
            options = {"min_count": 1} if summary == "sum" else {}  # or gaps would add up to 0
            made[new] = groups[name].agg(summary.replace("distinct", "nunique"), **options).array
        return pd.DataFrame(made, groups.size().index).reset_index()


@dataclass(frozen=True)
class Melt(Reshape):
    columns: list[str]
    names: str
    values: str
    numbered: bool = False  # new rows may bring other years than these

    @property
    def keys(self) -> list[str]:
        return [self.names]

    @property
    def reads(self) -> list[str]:
        return self.columns

    @property
    def writes(self) -> list[str]:
        return [self.names, self.values]

    def made_from(self, name: str) -> list[str]:
        return self.columns if name == self.values else []

    def melted(self, columns: Collection[str]) -> list[str]:
        if self.numbered:
            return [name for name in columns if name.isdecimal()]
        return [name for name in self.columns if name in columns]

    def lacks(self, columns: Collection[str]) -> list[str]:
        return [] if self.melted(columns) else self.columns

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """A row for each cell, in the rows' order."""
        columns = self.melted(table)
        numbers = columns_of(table[columns], "number")
        words = [name for name in columns if name not in numbers]
        if words and (mixed := [name for name in numbers if table[name].notna().any()]):
            message = f"{mixed[0]!r} holds numbers and {words[0]!r} does not, so they cannot melt."
            raise Mistake(message)
        kept = table.drop(columns=columns)
        refuse_too_many(len(table) * len(columns), kept.shape[1] + 2)
        long = kept.iloc[np.repeat(np.arange(len(table)), len(columns))].reset_index(drop=True)
        long[self.names] = _labels(columns).array.take(np.tile(np.arange(len(columns)), len(table)))
        cells = pd.Series(table[columns].to_numpy().ravel())
        long[self.values] = as_categories(cells) if kind_of(cells) == "text" else cells
        return long


def _labels(names: list[str]) -> pd.Series:
    if all(name.isdecimal() and len(name) < 16 for name in names):
        return pd.Series(list(map(int, names)))
    return as_categories(pd.Series(names))


def needed(edits: Sequence[Edit], columns: Collection[str]) -> tuple[list[Edit], set[str]]:
    """As much of the edits as makes these columns, and the columns that this starts from."""
    kept: list[Edit] = []
    wanted = set(columns)
    for edit in reversed(edits):
        counts = isinstance(edit, RowSelection) and any(later.across_rows for later in kept)
        if counts or isinstance(edit, Reshape) or not wanted.isdisjoint(edit.writes):
            kept.append(edit.only(wanted))
            wanted = (wanted - set(edit.writes)) | set(kept[-1].reads)
    return kept[::-1], wanted


def origins(edits: Sequence[Edit]) -> dict[str, set[str]]:
    """For each column that the edits make, all those that its value is made from."""
    found: dict[str, set[str]] = {}
    for edit in edits:
        found |= {
            name: {one for used in edit.made_from(name) for one in (used, *found.get(used, ()))}
            for name in edit.writes
        }
    return found


def since_reshape(edits: Sequence[Edit]) -> Sequence[Edit]:
    """Those that were made to the rows as they now are."""
    last = max((at for at, edit in enumerate(edits) if isinstance(edit, Reshape)), default=-1)
    return edits[last + 1 :]
