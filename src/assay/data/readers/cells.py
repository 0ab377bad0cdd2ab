"""From a table of cells to a Dataset, whether they come from a file, a data frame or YAML."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd
from pydantic import Field

from assay.data import frames
from assay.data.dataset import Dataset, Kind, column_named, distinct_names, kind_of
from assay.data.dates import Order
from assay.data.readers.kinds import read_cells
from assay.data.readers.words import Rules
from assay.errors import Mistake, collecting, placed_at, raise_any

if TYPE_CHECKING:
    from assay.data.readers.rows import Rows

Options = Mapping[str, Any]  # those of `read_table`
Marker = str | int | Annotated[float, Field(allow_inf_nan=True)]
Missing = list[Marker] | dict[str | int, list[Marker]] | Marker
Kinds = dict[str | int, Kind]


@dataclass(frozen=True)
class Found:
    """A table's unparsed cells. Those of a file with lines are indexed by line."""

    cells: pd.DataFrame
    form: dict[str, Any] = field(default_factory=dict)  # what helps to find a later file's table
    notes: list[str] = field(default_factory=list)
    doubts: Sequence[str] = ()  # the notes on what was left out, or might have been
    written: Sequence[str] = ()  # the columns' names as the file has them
    rows: "Rows | None" = None  # of delimited text
    width: int = 0  # of those rows
    positions: Sequence[int] = ()  # of the columns within the rows
    markers: Collection[str] = ()  # of missing values in the columns that are numbers already
    shown: Mapping[int, str] = field(default_factory=dict)  # a sheet's units, by column


def is_format_1(like: Mapping[str, Any] | None) -> bool:
    """Whether a model's reading is from before units were kept, and times left in their zones."""
    return bool(like) and "units" not in (like or {})


def names_in(found: Found, like: Mapping[str, Any] | None) -> tuple[list[str], list[str]]:
    """The names that the columns will have, and a note if any came twice."""
    names, notes = distinct_names(list(found.cells.columns))
    known = dict.fromkeys((like or {}).get("columns", ()))
    return [_as_known(name, names, known) for name in names], notes


def typed(found: Found, options: Options) -> Dataset:
    """The cells as numbers, categories, dates and text."""
    if found.cells.empty:
        raise Mistake("It has no rows.")
    like = options.get("like") or {}
    missing = options.get("missing")
    names, notes = names_in(found, like)
    separator = found.form.get("separator")
    is_old = is_format_1(like)
    usual_decimal = like.get("decimal") if separator == like.get("separator") else None
    kinds = options.get("kinds") or {}
    order = options.get("dates")
    last_year = options.get("last_year") or (2068 if is_old else None)
    shown = {names[position]: unit for position, unit in found.shown.items()}
    rules = Rules(
        kinds=(kinds if like else {}) | _by_column(kinds, names, "kinds", strict=not like),
        missing=missing_by_column(missing, names, strict=not like),
        text_gaps=options.get("text_gaps"),
        decimal=options.get("decimal") or usual_decimal,
        usual_decimal=None if separator == ";" else ".",
        orders=dict.fromkeys(names, order) if order else like.get("dates", {}),
        last_years=dict.fromkeys(names, last_year) if last_year else like.get("last_years", {}),
        shown={} if is_old and "sheet" in like else shown,
        markers=found.markers,
        utc=is_old,
        place="line" if found.positions else "row",
    )
    cells = found.cells.set_axis(names, axis=1)
    cells = cells if found.positions else cells.set_axis(pd.RangeIndex(1, len(cells) + 1))
    data, inferred = read_cells(cells, rules)
    percentages = [name for name, unit in data.units.items() if unit == "%"]
    largest = {name: float(data.table[name].abs().clip(upper=1e300).max()) for name in percentages}
    reading = {
        "kinds": {name: kind_of(column) for name, column in data.table.items()},
        "missing": rules.missing if isinstance(missing, dict) else missing,
        "text_gaps": inferred.pop("text_gaps"),
        "like": {
            **found.form,
            **inferred,
            "columns": names,
            "units": data.units,
            "largest": largest,
        },
    }
    return replace(data, notes=(*found.notes, *found.doubts, *notes, *data.notes), reading=reading)


def _as_known(name: str, names: list[str], known: Collection[str]) -> str:
    """The name as an earlier file spelled it, if this one differs only by case or spacing."""
    if name in known or not known:
        return name
    try:
        spelling = column_named(name, known)
        return spelling if column_named(spelling, names) == name else name
    except Mistake:  # a column that the earlier file did not have
        return name


def missing_by_column(
    missing: Missing | None, names: Collection[str], *, strict: bool = True
) -> dict[str, list[Marker]]:
    """The option `missing` in its long form."""
    if isinstance(missing, dict):
        return _by_column(missing, names, "missing", strict=strict)
    markers = missing if isinstance(missing, list | None) else [missing]
    return dict.fromkeys(names, markers or [])


def _by_column(
    written: Mapping[Any, Any], names: Collection[str], option: str, *, strict: bool
) -> dict[str, Any]:
    """An option by the columns' own names. Unless it is `strict`, others are left out."""
    found = {}
    mistakes: list[Mistake] = []
    present = set(names)
    for name, value in written.items():
        if name in present:
            found[name] = value
        elif strict:
            with collecting(mistakes, option, name):
                found[column_named(name, names)] = value
    raise_any(mistakes)
    return found


def from_columns(
    columns: Any,
    *,
    kinds: Kinds | None = None,
    missing: Missing | None = None,
    dates: Order | None = None,
) -> Dataset:
    """Read columns typed in the experiment. The options are those of a file."""
    lists = isinstance(columns, dict) and all(isinstance(one, list) for one in columns.values())
    if not (lists and any(columns.values())):
        raise Mistake("data.columns should map names to lists of values.", at="columns")
    with placed_at("columns"):
        cells = frames.from_lists(columns)
    return from_frame(cells, kinds=kinds, missing=missing, dates=dates)


def from_frame(table: pd.DataFrame, **options: Any) -> Dataset:
    """A data frame by the rules of a file. It takes the `reading` of other data as its options."""
    return typed(Found(table), options)


def with_kinds(
    table: pd.DataFrame, kinds: Mapping[Any, Kind] | None, target: str | None = None
) -> Dataset:
    own: dict[Any, Kind] = {n: "category" for n, one in table.items() if kind_of(one) == "category"}
    return replace(from_frame(table, kinds=own | dict(kinds or {})), target=target)
