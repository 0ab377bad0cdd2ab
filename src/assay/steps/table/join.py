"""Adding the columns of a second table."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.containers import as_list, other_than
from assay.data import dates
from assay.data.dataset import (
    as_categories,
    as_text,
    column_named,
    columns_of,
    distinct_names,
    kind_of,
)
from assay.engine.edits import Edit, RowSelection, with_columns
from assay.engine.options import Data, find_column
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, placed_at
from assay.steps.table.columns import tells_target
from assay.steps.table.filter import choosing
from assay.steps.table.reshape import expecting, melting
from assay.text import count, listing, percent, quoted

Name = str | int
Repeats = Literal["refuse", "first", "last", "mean"]
_SOME = Field(min_length=1)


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
        return other_than(self.other, self.on)

    def only(self, names: Collection[str]) -> Self:
        wanted = [name for name in self.writes if name in names]
        return replace(self, other=self.other[[*self.on, *wanted]])

    def made_from(self, name: str) -> list[str]:
        return []

    def sources(self, name: str, target: str | None) -> list[str]:
        return self.on if target in self.on else [name]

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        added = self.other[self.writes].reindex(self.positions(table)).set_axis(table.index)
        return with_columns(table, dict(added.items()))

    def cautions(self, table: pd.DataFrame) -> list[str]:
        unmatched = table.loc[self.positions(table) < 0, self.on]
        return [
            f"The joined table has no {listing(self.on)} to match {count(unmatched, 'row')}, "
            f"such as {listing(map(as_text, key))}, so {quoted(self.writes)} are missing there."
            for key in unmatched.to_numpy(object)[:1]
        ]


@dataclass(frozen=True)
class Matched(_ByKey, RowSelection):
    def holds(self, table: pd.DataFrame) -> Array:
        return self.positions(table) >= 0


@step("rows", needs=["table"], adds_columns=True)
def join(
    state: State,
    *,
    data: Data,
    on: Name | Annotated[list[Name], _SOME] | Annotated[dict[Name, Name], _SOME],
    columns: list[Name] | None = None,
    melt: dict[Literal["names", "values"], str] | None = None,
    repeats: Repeats = "refuse",
    unmatched: Literal["keep", "drop"] = "keep",
) -> Result:
    """Add the columns of another table, to the rows whose key it has. No row is multiplied.

    Args:
        data: The other table, written as `data` is at the top.
        on: The key: a column or columns of both, or a mapping from our names to the other's.
        columns: The other table's columns to add. By default, all.
        melt: For a table with a column for each year, the `names` and `values` to melt it into.
        repeats: Where a key has several different rows there: refuse, or take the first, the last
            or their mean.
        unmatched: Whether a row without a match is kept, with missing values, or dropped.
    """
    if data.images is not None:
        raise Mistake("join needs a table, and this data is images.", at="data")
    other = data.table
    if melt is not None:
        melted = melting(other, None, melt.get("names", "name"), melt.get("values", "value"))
        other = melted.apply(other)
    if not isinstance(on, dict):
        on = {name: name for name in as_list(on)}
    with placed_at("on"):
        pairs = {find_column(ours, state): _in_other(theirs, other) for ours, theirs in on.items()}
    with placed_at("columns"):
        wanted = dict.fromkeys(_in_other(name, other) for name in columns or other)
        if not (taken := other_than(wanted, pairs.values())):
            raise Mistake("The other table has no column to add, besides the key.")

    keys = pd.DataFrame({ours: other[theirs] for ours, theirs in pairs.items()})
    dated = [key for key in pairs if "date" in (kind_of(state.table[key]), kind_of(keys[key]))]
    names, notes = distinct_names([*state.table, *taken])
    new = dict(zip(taken, names[-len(taken) :], strict=True))
    rows = as_keys(keys, dated).join(other[taken].rename(columns=new))
    edit = Join(list(pairs), dated, _one_row_a_key(rows, list(pairs), repeats))
    positions = edit.positions(state.table)
    if not (matched := positions >= 0).any():
        ours, theirs = (quoted(map(as_text, one[edit.on].iloc[0])) for one in (state.table, keys))
        raise Mistake(
            f"No key is in both tables. They start with {ours} here, and {theirs} there.", at="on"
        )

    by_target = tells_target(state, edit.on)
    hidden = {new[name] for name in taken if by_target or name == state.target}
    units = {new[name]: unit for name, unit in data.units.items() if name in new}
    lone = state.table.loc[~matched, edit.on].drop_duplicates()
    caution = f"In {state.step}, {percent(1 - matched.mean())} of the rows had no match."
    result = Result(
        expecting(state.edited(edit), units).hiding(hidden),
        metrics={
            "matched": matched.sum(),
            "unmatched": (~matched).sum(),
            "unused_keys": len(edit.other) - len(pd.unique(positions[matched])),
        },
        notes=[f"Added {listing(edit.writes, 8)}.", *notes, *data.notes],
        cautions=[caution] if matched.mean() < 0.8 else [],
        tables=[Table("unmatched", "Keys without a match", lone, shown=8)] if len(lone) else [],
    )
    if unmatched == "drop":
        chosen = choosing(result.state, Matched(edit.on, dated, edit.other[edit.on]))
        result = Result(chosen.state, cautions=chosen.cautions).merge(result)
    return replace(result, facts={"rows": len(result.state.table)})


def _in_other(name: Name, other: pd.DataFrame) -> str:
    try:
        return column_named(name, list(other))
    except Mistake as mistake:
        raise Mistake(f"In the other table: {mistake.message}") from mistake


def _one_row_a_key(rows: pd.DataFrame, on: list[str], repeats: Repeats) -> pd.DataFrame:
    rows = rows.dropna(subset=on)  # a missing key never matches
    chosen = rows.drop_duplicates(on, keep="last" if repeats == "last" else "first")
    if len(chosen) < len(rows) and repeats in ("refuse", "mean"):
        averaged = columns_of(rows, "number") if repeats == "mean" else []
        distinct = rows.drop(columns=averaged).drop_duplicates()
        if len(clashes := distinct.loc[distinct.duplicated(on), on]):
            raise Mistake(
                f"The other table has the {listing(on)} {quoted(map(as_text, clashes.iloc[0]))} "
                "more than once, with different values. Add a column to `on`, or set `repeats` to "
                "first or last, or for numbers to mean.",
                at="on",
            )
        chosen[averaged] = rows.groupby(on, sort=False)[averaged].mean().to_numpy()
    return chosen.reset_index(drop=True)
