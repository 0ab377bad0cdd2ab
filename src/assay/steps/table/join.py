"""Adding the columns of a second table."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.data import dates
from assay.data.dataset import as_categories, column_named, columns_of, kind_of
from assay.data.readers.layout import distinct_names
from assay.engine.edits import Edit, RowSelection, as_text, with_columns
from assay.engine.options import Data, find_column
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, collecting, raise_any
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
        return [name for name in self.other if name not in self.on]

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
        lone = table.loc[self.positions(table) < 0, self.on]
        if lone.empty:
            return []
        return [
            f"The joined table has no {listing(self.on)} to match {count(len(lone), 'row')}, such "
            f"as {listing(map(as_text, lone.iloc[0]))}, which leaves gaps in {quoted(self.writes)}."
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
        unmatched: Whether a row without a match is kept, with gaps, or dropped.
    """
    if data.images is not None:
        raise Mistake("join needs a table, and this data is images.", at=("data",))
    other = data.table
    if melt is not None:
        melted = melting(other, None, melt.get("names", "name"), melt.get("values", "value"))
        other = melted.apply(other)
    pairs, taken = _find_columns(state, other, on, columns)
    keys = other[list(pairs.values())].set_axis(list(pairs), axis=1)
    dated = [key for key in pairs if "date" in (kind_of(state.table[key]), kind_of(keys[key]))]
    theirs = pd.MultiIndex.from_frame(as_keys(keys, dated))
    lookup = _one_row_a_key(other[taken].set_axis(theirs), list(pairs.values()), repeats)
    names, notes = distinct_names([*state.table, *taken])
    new = dict(zip(taken, names[state.table.shape[1] :], strict=True))
    edit = Join(list(pairs), dated, lookup.rename(columns=new).reset_index())
    positions = edit.positions(state.table)
    if not (matched := positions >= 0).any():
        ours = tuple(as_keys(state.table[edit.on][:1], dated).iloc[0])
        examples = f"{_key(ours)} here, and {_key(theirs[0])} there"
        raise Mistake(f"No key is in both tables. They start with {examples}.", at=("on",))
    by_target = tells_target(state, list(pairs))
    hidden = {new[name] for name in taken if by_target or name == state.target}
    units = {new[name]: unit for name, unit in data.units.items() if name in new}
    lone = state.table.loc[~matched, list(pairs)].drop_duplicates()
    unused = len(lookup) - len(pd.unique(positions[matched]))
    metrics = {"matched": matched.sum(), "unmatched": (~matched).sum(), "unused_keys": unused}
    notes = [
        f"Added {listing(new.values(), 8)}. {count(metrics['unmatched'], 'row')}, with "
        f"{count(len(lone), 'key')}, had no match; {count(unused, 'key')} of the other table "
        "went unused.",
        *notes,
        *data.notes,
    ]
    state = expecting(state.edited(edit), units).replace(hidden=state.hidden | hidden)
    caution = f"In {state.step}, {percent(1 - matched.mean())} of the rows had no match."
    cautions = [caution] if matched.mean() < 0.8 else []
    if unmatched == "drop":
        chosen = choosing(state, Matched(edit.on, dated, edit.other[edit.on]))
        state = chosen.state
        cautions += chosen.cautions
    return Result(
        state,
        metrics=metrics,
        facts={"rows": len(state.table)},
        notes=notes,
        cautions=cautions,
        tables=[Table("unmatched", "Keys without a match", lone, shown=8)] if len(lone) else [],
    )


def _find_columns(
    state: State, other: pd.DataFrame, on: Any, columns: list[Name] | None
) -> tuple[dict[str, str], list[str]]:
    """The other table's name for each of our key columns, and its columns to add."""
    if not isinstance(on, dict):
        on = {name: name for name in (on if isinstance(on, list) else [on])}
    pairs, taken, mistakes = {}, [], list[Mistake]()
    for ours, theirs in on.items():
        with collecting(mistakes, "on"):
            name = find_column(ours, state)
            pairs[name] = _in_other(theirs, other)
    for written in columns or []:
        with collecting(mistakes, "columns"):
            taken.append(_in_other(written, other))
    raise_any(mistakes)
    taken = [name for name in dict.fromkeys(taken or other.columns) if name not in pairs.values()]
    if not taken:
        raise Mistake("The other table has no column to add, besides the key.", at=("columns",))
    return pairs, taken


def _in_other(name: Name, other: pd.DataFrame) -> str:
    try:
        return column_named(name, list(other))
    except Mistake as mistake:
        raise Mistake(f"In the other table: {mistake.message}") from mistake


def _one_row_a_key(rows: pd.DataFrame, names: list[str], repeats: Repeats) -> pd.DataFrame:
    rows = rows[rows.index.to_frame(index=False).notna().all(axis=1).to_numpy()]  # gaps never match
    if rows.index.is_unique:
        return rows
    chosen = rows[~rows.index.duplicated(keep="last" if repeats == "last" else "first")]
    if repeats in ("first", "last"):
        return chosen
    groups = rows.groupby(level=list(range(rows.index.nlevels)), sort=False)
    averaged = columns_of(rows, "number") if repeats == "mean" else []
    differs = groups.nunique(dropna=False).drop(columns=averaged) > 1
    if len(clashes := differs[differs.any(axis=1)]):
        more = f" So it is for {count(len(clashes) - 1, 'more key')}." if len(clashes) > 1 else ""
        choices = "first or last" if repeats == "mean" else "first, last or mean"
        raise Mistake(
            f"The other table has the {listing(names)} {_key(clashes.index[0])} more than once, "
            f"with different values of {clashes.iloc[0].idxmax()!r}.{more} Set `repeats` to "
            f"{choices}, or add a column to `on`.",
            at=("on",),
        )
    chosen[averaged] = groups[averaged].mean().to_numpy()
    return chosen


def _key(key: Any) -> str:
    parts = key if isinstance(key, tuple) else [key]
    return listing(repr(str(part).removesuffix(" 00:00:00")) for part in parts)
