"""Tables from files, from data frames and from columns typed in the experiment."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from assay.data import formats, rows, unpacking
from assay.data.dataset import Dataset, Kind, column_named, kind_of
from assay.data.dates import Order
from assay.data.kinds import Rules, read_cells
from assay.data.layout import Layout, cut_out, distinct_names
from assay.data.numbers import Mark
from assay.errors import Mistake, Mistakes, collecting, raise_any
from assay.text import count

Line = Annotated[int, Field(ge=1, le=10**9)]
Gap = str | int | Annotated[float, Field(allow_inf_nan=True)]
Missing = list[Gap] | dict[str | int, list[Gap]] | Gap
Kinds = dict[str | int, Kind]
Separator = Literal["tab", "whitespace"] | Annotated[str, Field(pattern=r'^[^\w".\r\n\x00]$')]


def read_table(
    path: Path,
    *,
    kinds: Kinds | None = None,
    missing: Missing | None = None,
    text_gaps: list[str] | None = None,
    dates: Order | None = None,
    decimal: Mark | None = None,
    separator: Separator | None = None,
    quotes: bool = True,
    encoding: str | None = None,
    header: Line | bool = True,
    names: list[str | int] | None = None,
    footer: Annotated[int, Field(ge=0)] | None = None,
    skip_lines: list[Line] | None = None,
    sheet: str | int | None = None,
    file: str | None = None,
    like: dict[str, Any] | None = None,
) -> Dataset:
    """Read delimited text, a spreadsheet, JSON or Parquet, compressed or not.

    Args:
        kinds: The kind of some columns, where the values alone would give another.
        missing: More values that mean a gap: a list, or lists by column.
        text_gaps: The markers, such as NA, that mean a gap among words too. By default, those that
            the number columns use.
        dates: The order of day and month, where the dates do not show it.
        decimal: The decimal mark, where numbers such as 1,234 do not show it.
        separator: The character between cells; `tab`; or `whitespace` for any run of spaces.
        quotes: Whether a quote at the start of a cell encloses it.
        encoding: Any other than UTF-8, UTF-16 and Windows-1252.
        header: The line that names the columns; true to find it, false if there is none.
        names: Names for all the columns, in order.
        footer: How many lines at the end, empty ones aside, are no part of the table.
        skip_lines: Lines to leave out, such as one of units.
        sheet: A spreadsheet's sheet, by name or counted from 1. By default, the largest.
        file: The table's name in a zip file that holds several.
        like: What was found in the file that a model learned from; `assay predict` sets it.
    """
    earlier = like or {}
    layout = Layout(header, list(map(str, names or [])), footer, skip_lines or ())
    if like:
        layout = replace(layout, known=like.get("columns", ()))
    try:
        name, content = unpacking.unpack(path, file)
        suffix, form, notes = Path(name).suffix.lower(), dict[str, Any](), list[str]()
        if suffix in formats.PARQUET:
            cells = formats.read_parquet(content)
        elif suffix in formats.SPREADSHEETS:
            found, form["sheet"], note = formats.read_sheet(content, sheet, earlier.get("sheet"))
            cells, notes = cut_out(found, layout)
            notes.insert(0, note)
        else:
            text, encoding = unpacking.decode(content, encoding)
            del content
            if suffix in formats.JSON:
                cells = formats.read_json(text)
            else:
                cells, form, notes = _delimited(text, separator, quotes, layout, earlier)
            notes += [] if encoding == "utf_8" else [f"The text is encoded as {encoding}."]
        data = _typed(cells, form, kinds, missing, text_gaps, dates, decimal, like)
    except Mistake as mistake:
        told = [Mistake(f"{path.name}: {one.message}", one.at) for one in mistake.each()]
        raise Mistakes(told) from mistake
    size = f"{count(len(data.table), 'row')} and {count(data.table.shape[1], 'column')}"
    between = rows.SEPARATORS.get(form.get("separator", ""), form.get("separator"))
    opening = f"Read {size} from {name}{f', with {between} between cells' if between else ''}."
    return replace(data, notes=(opening, *notes, *data.notes))


def _delimited(
    text: str, separator: str | None, quotes: bool, layout: Layout, earlier: Mapping[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any], list[str]]:
    lines = rows.lines_of(text)
    if hint := re.fullmatch(r'"?sep=([^\w".])"?[,;]*', lines[0]):  # Excel's way to say it
        separator, lines[0] = separator or hint[1], ""
    separator = {"tab": "\t"}.get(separator or "", separator)
    if separator is None:
        separator = rows.sniff(lines)
        if earlier.get("separator") == "whitespace" and separator not in (",", ";"):
            separator = "whitespace"
    separator = separator or ","
    found = rows.split(lines, separator, quotes and earlier.get("quotes", True))
    if earlier.get("names") and not any(name in lines[0] for name in earlier["names"]):
        layout = replace(layout, header=False, names=earlier["names"][: found.widths[0]])
    cells, notes = cut_out(found, layout)
    form: dict[str, Any] = {"separator": separator, "quotes": quotes}
    return cells, form | ({} if layout.header else {"names": list(cells)}), notes


def _typed(
    cells: pd.DataFrame,
    form: Mapping[str, Any],
    kinds: Mapping[Any, Kind] | None = None,
    missing: Missing | None = None,
    text_gaps: list[str] | None = None,
    dates: Order | None = None,
    decimal: Mark | None = None,
    like: Mapping[str, Any] | None = None,
) -> Dataset:
    """Cells as a Dataset. Those of a file with a `form` are indexed by line."""
    if cells.empty:
        raise Mistake("It has no rows.")
    earlier = like or {}
    names, notes = distinct_names(list(cells.columns))
    names = [_as_known(name, names, earlier.get("columns", ())) for name in names]
    cells = cells.set_axis(names, axis=1)
    listed = missing if isinstance(missing, list | dict | None) else [missing]
    by_column = listed if isinstance(listed, dict) else dict.fromkeys(names, listed or [])
    separator = form.get("separator")
    same_form = separator == earlier.get("separator")
    rules = Rules(
        kinds=_by_column(kinds or {}, names, "kinds", strict=not like),
        missing=_by_column(by_column, names, "missing", strict=not like),
        text_gaps=text_gaps,
        decimal=decimal or (earlier.get("decimal") if same_form else None),
        usual_decimal=None if separator == ";" else ".",
        orders=earlier.get("dates", {}) | (dict.fromkeys(names, dates) if dates else {}),
        place="line" if form else "row",
    )
    data, found = read_cells(cells if form else cells.set_axis(range(1, len(cells) + 1)), rules)
    reading = {
        "kinds": {name: kind_of(column) for name, column in data.table.items()},
        "missing": rules.missing if isinstance(listed, dict) else listed,
        "text_gaps": found.pop("text_gaps"),
        "like": {**form, **found, "columns": names},
    }
    return replace(data, notes=(*notes, *data.notes), reading=reading)


def _as_known(name: str, names: list[str], known: Collection[str]) -> str:
    """The name as an earlier file spelled it, if this one differs only by case or spacing."""
    if name in known or not known:
        return name
    try:
        spelling = column_named(name, known)
        return spelling if column_named(spelling, names) == name else name
    except Mistake:  # a column that the earlier file did not have
        return name


def _by_column(
    written: Mapping[Any, Any], names: list[str], option: str, *, strict: bool
) -> dict[str, Any]:
    found, mistakes, present = {}, list[Mistake](), set(names)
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
    if not (lists and columns and any(columns.values())):
        raise Mistake("data.columns should map names to lists of values.", at=("columns",))
    try:
        cells = formats.from_lists(columns)
    except Mistake as mistake:
        raise Mistakes(mistake.under("columns")) from mistake
    return _typed(cells, {}, kinds, missing, dates=dates)


def from_frame(table: pd.DataFrame, **options: Any) -> Dataset:
    """A data frame by the rules of a file. It takes the `reading` of other data as its options."""
    return _typed(table, {}, **options)


def with_kinds(
    table: pd.DataFrame, kinds: Mapping[Any, Kind] | None, target: str | None = None
) -> Dataset:
    own: dict[Any, Kind] = {n: "category" for n, one in table.items() if kind_of(one) == "category"}
    return replace(from_frame(table, kinds=own | dict(kinds or {})), target=target)
