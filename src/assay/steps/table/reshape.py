"""Steps that make a new table of the old one."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd

from assay.containers import as_list, other_than, unique
from assay.data.dataset import as_categories, columns_of, kind_of
from assay.data.limits import refuse_too_many
from assay.engine.edits import Reshape
from assay.engine.options import Columns, find_column
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, placed_at
from assay.steps.table.columns import tells_target
from assay.text import listing, quoted

_OF_ANY_KIND = ("count", "distinct", "first", "last")


Summary = Literal[
    "mean", "median", "sum", "min", "max", "std", "count", "distinct", "first", "last"
]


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
        return unique([*self.by, *(name for name, _ in self.made.values())])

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
            options = (
                {"min_count": 1} if summary == "sum" else {}
            )  # or missing values would add up to 0
            made[new] = groups[name].agg(summary.replace("distinct", "nunique"), **options).array
        return pd.DataFrame(made, groups.size().index).reset_index()


@dataclass(frozen=True)
class Melt(Reshape):
    columns: list[str]
    names: str
    values: str
    numbered: bool = False  # new rows may bring other years than these
    reads_any_column: ClassVar[bool] = True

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
        filled = table[columns].dropna(axis=1, how="all")
        if 0 < len(numbers := columns_of(filled, "number")) < filled.shape[1]:
            raise Mistake(
                f"Only {quoted(numbers)} of the columns hold numbers, so they cannot melt."
            )
        kept = table.drop(columns=columns)
        refuse_too_many(len(table) * len(columns), kept.shape[1] + 2)
        rows, positions = np.divmod(np.arange(len(table) * len(columns)), len(columns))
        long = kept.iloc[rows].reset_index(drop=True)
        names = pd.Series(columns)
        are_years = names.str.fullmatch(r"\d{1,15}").all()
        long[self.names] = (names.map(int) if are_years else as_categories(names)).array[positions]
        cells = pd.Series(table[columns].to_numpy().ravel())
        long[self.values] = as_categories(cells) if kind_of(cells) == "text" else cells
        return long


def expecting(state: State, units: dict[str, str]) -> State:
    """The state, knowing how to read the table's further columns where new rows bring them."""
    reading = state.data.reading
    kinds = {name: kind_of(column) for name, column in state.table.items()}
    reading = reading | {"kinds": kinds | reading.get("kinds", {})}
    return state.replace(data=replace(state.data, reading=reading, units=units | state.data.units))


def _reshaped(state: State, edit: Reshape, keys: list[str], note: str) -> Result:
    from_target = [name for name in edit.writes if tells_target(state, edit.made_from(name))]
    hidden = frozenset({*state.hidden, *from_target} - {state.target})
    is_test = None if state.test is None else _in_test_set(state, edit)
    state = state.edited(edit)
    table = state.table
    if state.target and state.target not in table:
        note += f" The target {state.target} is no longer in the table."
        state = state.replace(target=None, task=None, positive=None, given=state.given - {"target"})
    state = state.replace(
        id=state.id if state.id in table else None,
        hidden=hidden.intersection(table),
        dropped=pd.DataFrame(),
        keys=tuple(keys),
        test=None if is_test is None else table.index[is_test],
    )
    shown = Table("table", "The new table (up to 1,000 rows)", table[:1000], shown=8)
    return Result(expecting(state, {}), metrics={"rows": len(table)}, notes=[note], tables=[shown])


def _in_test_set(state: State, edit: Reshape) -> np.ndarray:
    """Which of the new rows are made of the data's own test rows."""
    tested = pd.Series(state.is_test(state.table), state.table.index)
    if isinstance(edit, Melt):
        return np.repeat(tested.to_numpy(), len(edit.columns))
    shares = tested.groupby([state.table[key] for key in edit.keys], dropna=False).mean()
    if (shares % 1).any():
        raise Mistake(
            f"Some {listing(edit.keys)} has both training and test rows, which would mix."
        )
    return (shares == 1).to_numpy()


def melting(table: pd.DataFrame, columns: list[str] | None, names: str, values: str) -> Melt:
    """Of `columns`, or by default of those named by numbers."""
    chosen = unique(columns or [name for name in table if name.isdecimal()])
    if not chosen:
        raise Mistake(
            "No column is named by a number, such as a year. Say which `columns` to melt."
        )
    kept = table.columns.difference(chosen)
    if clash := [name for name in (names, values) if name in kept or names == values]:
        raise Mistake(f"There is a column {clash[0]!r} already. Choose other `names` or `values`.")
    return Melt(chosen, names, values, numbered=not columns)


@step("rows", needs=["table"], adds_columns=True)
def melt(
    state: State,
    *,
    columns: Columns | None = None,
    keep: Columns | None = None,
    names: str = "name",
    values: str = "value",
) -> Result:
    """Turn columns into rows, as for a table with a column for each year.

    Args:
        columns: The columns to turn into rows. By default, those whose names are numbers.
        keep: Instead of `columns`: the columns that stay, while all the others turn into rows.
        names: The new column that holds their names.
        values: The new column that holds their values.
    """
    if columns and keep:
        raise Mistake("Give melt either `columns` or `keep`, not both.")
    if keep:
        columns = other_than(state.table, keep)
    edit = melting(state.table, columns, names, values)
    keys = [*(key for key in state.keys if key in state.table and key not in edit.columns), names]
    note = f"Turned {listing(edit.columns, 3)} into {names} and {values}."
    return _reshaped(state, edit, keys, note)


@step("rows", needs=["table"], adds_columns=True)
def aggregate(
    state: State,
    *,
    by: Columns,
    method: Summary = "mean",
    columns: dict[str | int, Summary | list[Summary]] | None = None,
) -> Result:
    """Make one row of each group of rows. Summaries ignore missing values.

    Args:
        by: The columns whose values make the groups.
        method: The summary of every numeric column, unless `columns` is given.
        columns: A summary for each column that is wanted: mean, median, sum, min, max, std, count,
            distinct, first or last. Several, in a list, make columns named like `GDP_max`.
    """
    if not (by := unique(by)):
        raise Mistake("aggregate needs at least one column to group by.", at="by")
    numbers = other_than(columns_of(state.table, "number"), (*by, state.id))
    made: dict[str, tuple[str, Summary]] = {}
    for written, summaries in (columns or dict.fromkeys(numbers, method)).items():
        with placed_at("columns", written):
            name = find_column(written, state)
            for summary in as_list(summaries):
                _check_summary(state.table[name], summary)
                is_suffixed = isinstance(summaries, list) or name in by
                made[f"{name}_{summary}" if is_suffixed else name] = name, summary
    taken = listing(f"the {summary} of {name}" for name, summary in made.values()) or "one row"
    edit = Aggregate(by, made, thinned=_cuts_groups(state, by))
    note = f"Took {taken} for each {listing(by)}."
    caution = (
        "`sample` left only some of the rows of each group, so the summaries are not those of the "
        f"whole data. Move it after {state.step}."
    )
    result = _reshaped(state.replace(sampled=None), edit, by, note)
    return replace(result, cautions=[caution] if edit.thinned else [])


def _cuts_groups(state: State, by: list[str]) -> bool:
    """The first or last rows hold whole groups, but for one, if those stand together."""
    if state.sampled in (None, "random"):
        return state.sampled is not None
    return not state.table.groupby(by, dropna=False, sort=False).ngroup().is_monotonic_increasing


def _check_summary(column: pd.Series, summary: Summary) -> None:
    kind = kind_of(column)
    of_dates = kind == "date" and summary in ("min", "max")
    if kind != "number" and summary not in _OF_ANY_KIND and not of_dates:
        raise Mistake(f"This {kind} column has no {summary}. Try count, distinct, first or last.")
