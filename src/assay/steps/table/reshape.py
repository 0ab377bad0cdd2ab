"""Steps that make a new table of the old one. `predict` takes rows in the new shape."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from assay.data.dataset import as_categories, columns_of, kind_of
from assay.data.rows import refuse_too_many
from assay.engine.options import Columns, find_column
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, collecting, raise_any
from assay.steps.table.columns import tells_target
from assay.text import count, listing

Summary = Literal[
    "mean", "median", "sum", "min", "max", "std", "count", "distinct", "first", "last"
]
_OF_ANY_KIND = ("count", "distinct", "first", "last")


def expecting(state: State, table: pd.DataFrame, units: dict[str, str]) -> State:
    """The state with a table whose further columns new rows must bring too."""
    reading = state.data.reading
    kinds = {name: kind_of(column) for name, column in table.items()} | reading.get("kinds", {})
    data = replace(state.data, reading=reading | {"kinds": kinds}, units=units | state.data.units)
    return state.replace(data=data, table=table)


def _reshaped(
    state: State, table: pd.DataFrame, keys: list[str], hidden: set[str], note: str
) -> Result:
    if state.test is not None:
        raise Mistake("This would mix the rows of the data's own train and test split.")
    notes = [f"{note} The table now has {count(len(table), 'row')}."]
    if state.target and state.target not in table:
        notes.append(f"The target {state.target} is no longer in it.")
        state = state.replace(target=None, task=None, positive=None, given=state.given - {"target"})
    state = state.replace(
        data=replace(state.data, reading=state.data.reading | {"kinds": {}}),
        id=state.id if state.id in table else None,
        hidden=frozenset(name for name in {*state.hidden, *hidden} if name in table),
        dropped=pd.DataFrame(),
        keys=tuple(keys),
        edits=(),  # they were made to rows of the old shape
    )
    shown = Table("table", "The new table", table[:1000], shown=8)
    if len(table) > 1000:
        shown = replace(shown, title="The first 1,000 rows of the new table")
    return Result(
        expecting(state, table, {}), metrics={"rows": len(table)}, notes=notes, tables=[shown]
    )


def melted(table: pd.DataFrame, columns: list[str] | None, names: str, values: str) -> pd.DataFrame:
    """A row for each cell of `columns`, by default those named by numbers, in the rows' order."""
    columns = list(dict.fromkeys(columns or [name for name in table if name.isdecimal()]))
    if not columns:
        raise Mistake(
            "No column is named by a number, such as a year. Say which `columns` to melt."
        )
    kept = table.drop(columns=columns)
    if clash := [name for name in (names, values) if name in kept or names == values]:
        raise Mistake(f"There is a column {clash[0]!r} already. Choose other `names` or `values`.")
    numbers = columns_of(table[columns], "number")
    words = [name for name in columns if name not in numbers]
    if words and (mixed := [name for name in numbers if table[name].notna().any()]):
        raise Mistake(f"{mixed[0]!r} holds numbers and {words[0]!r} does not, so they cannot melt.")
    refuse_too_many(len(table) * len(columns), kept.shape[1] + 2)
    long = kept.iloc[np.repeat(np.arange(len(table)), len(columns))].reset_index(drop=True)
    long[names] = _labels(columns).array.take(np.tile(np.arange(len(columns)), len(table)))
    cells = pd.Series(table[columns].to_numpy().ravel())
    long[values] = as_categories(cells) if kind_of(cells) == "text" else cells
    return long


def _labels(names: list[str]) -> pd.Series:
    if all(name.isdecimal() and len(name) < 16 for name in names):
        return pd.Series(list(map(int, names)))
    return as_categories(pd.Series(names))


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
        columns = [name for name in state.table if name not in keep]
    table = melted(state.table, columns, names, values)
    gone = [name for name in state.table if name not in table.columns[:-2]]
    hidden = {values} if tells_target(state, gone) and values != state.target else set()
    keys = [*(key for key in state.keys if key in table), names]
    return _reshaped(
        state, table, keys, hidden, f"Turned {listing(gone, 3)} into {names} and {values}."
    )


@step("rows", needs=["table"], adds_columns=True)
def aggregate(
    state: State,
    *,
    by: Columns,
    method: Summary = "mean",
    columns: dict[str | int, Summary | list[Summary]] | None = None,
) -> Result:
    """Make one row of each group of rows. Gaps play no part in a summary.

    Args:
        by: The columns whose values make the groups.
        method: The summary of every number column, unless `columns` is given.
        columns: A summary for each column that is wanted: mean, median, sum, min, max, std, count,
            distinct, first or last. Several, in a list, make columns named like `GDP_max`.
    """
    if not (by := list(dict.fromkeys(by))):
        raise Mistake("aggregate needs at least one column to group by.", at=("by",))
    numbers = [name for name in columns_of(state.table, "number") if name not in (*by, state.id)]
    made: dict[str, tuple[str, Summary]] = {}
    mistakes: list[Mistake] = []
    for written, summaries in (columns or dict.fromkeys(numbers, method)).items():
        with collecting(mistakes, "columns", written):
            name = find_column(written, state)
            for summary in summaries if isinstance(summaries, list) else [summaries]:
                _check_summary(state.table[name], summary)
                suffixed = isinstance(summaries, list) or name in by
                made[f"{name}_{summary}" if suffixed else name] = name, summary
    raise_any(mistakes)
    groups = state.table.groupby(by, dropna=False, observed=True)
    table = pd.DataFrame(index=groups.size().index)
    for new, (name, summary) in made.items():
        options = {"min_count": 1} if summary == "sum" else {}  # or gaps would add up to 0
        table[new] = groups[name].agg(summary.replace("distinct", "nunique"), **options).array
    hidden = {new for new, (name, _) in made.items() if new != name and tells_target(state, [name])}
    told = listing(f"the {summary} of {name}" for name, summary in made.values()) or "one row"
    return _reshaped(state, table.reset_index(), by, hidden, f"Took {told} for each {listing(by)}.")


def _check_summary(column: pd.Series, summary: Summary) -> None:
    kind = kind_of(column)
    of_dates = kind == "date" and summary in ("min", "max")
    if kind != "number" and summary not in _OF_ANY_KIND and not of_dates:
        choices = ", ".join(_OF_ANY_KIND)
        raise Mistake(f"{column.name!r} is a {kind} column and has no {summary}. Try {choices}.")
