"""Changes to a table, as plain data. A step makes its own by the `apply` that `predict` calls."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd
from pydantic import ConfigDict

from assay.arrays import Array
from assay.containers import other_than

if TYPE_CHECKING:
    from assay.engine.state import State


@dataclass(frozen=True)
class Edit:
    """A change to columns, unless it is a `RowSelection` or a `Reshape`."""

    __pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)
    across_rows: ClassVar[bool] = False  # whether a row's values depend on other rows
    reads_any_column: ClassVar[bool] = False  # whether new rows may bring others than it `reads`
    # Such values, made after `sample` had taken some of those rows away. Whole data gives others.
    thinned: bool = field(default=False, kw_only=True)

    @property
    def reads(self) -> list[str]:
        return []

    @property
    def writes(self) -> list[str]:
        return []

    @property
    def shifts(self) -> list[str]:
        """The columns whose values it copies from one row to another."""
        return []

    @property
    def time_parts(self) -> Mapping[str, str]:
        """The columns that it writes which tell the time, each with its part, such as "year"."""
        return {}

    @property
    def written_formula(self) -> str:
        """The formula that the user wrote for it, if there is one."""
        return ""

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def apply_among(self, table: pd.DataFrame, counted: Array) -> pd.DataFrame:
        """The same for all rows, where only the `counted` ones may give values to others."""
        return self.apply(table)

    def only(self, names: Collection[str]) -> Self:
        """The least of this edit that still writes these."""
        return self

    def made_from(self, name: str) -> list[str]:
        """The columns whose values, in the same row or group, go into one that it writes."""
        return self.reads

    def sources(self, name: str, target: str | None) -> list[str]:
        """What one of its columns stands for when rows are chosen by it. It may be itself."""
        return self.made_from(name)

    def check_split(self, state: "State", later: Sequence["Edit"], *, shuffled: bool) -> None:
        """Refuse a split across which it leaks values. `later` are the edits that follow it."""

    def lacks(self, columns: Collection[str]) -> list[str]:
        return other_than(self.reads, columns)

    def cautions(self, table: pd.DataFrame) -> list[str]:
        """What new rows hold that it cannot deal with."""
        return []


class RowSelection(Edit):
    """Repeated only to settle which rows count towards a later edit `across_rows`."""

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
class OfColumn(Edit):
    column: str

    @property
    def reads(self) -> list[str]:
        return [self.column]

    @property
    def writes(self) -> list[str]:
        return [self.column]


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
