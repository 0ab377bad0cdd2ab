"""Tables as CSV, a workbook or Parquet. Text stays text, and never becomes a formula."""

import datetime
import io
import math
import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from assay.data.dataset import as_word
from assay.errors import Mistake
from assay.spreadsheets import escape, marked

if TYPE_CHECKING:  # a run writes tables too, and need not load the readers for that
    from assay.data.new_rows import NewRows
    from assay.data.readers.rows import Rows

SUFFIXES = (".csv", ".txt", "", ".xlsx", ".parquet", ".pq")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767  # Excel's limits
_ROWS_AT_A_TIME = 10_000  # their cells' memory is then used again, which is twice as quick
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_TIMES = (datetime.datetime, datetime.date, datetime.time, datetime.timedelta)


def to_bytes(table: pd.DataFrame, suffix: str, *, beside: "NewRows | None" = None) -> bytes:
    """A file of the table. The rows that it stands `beside` come first, as they were typed."""
    suffix, table = suffix.lower(), table.reset_index(drop=True)
    names = list(map(str, table.columns))
    is_csv = suffix not in (".xlsx", ".parquet", ".pq")
    if beside is not None:
        own = (is_csv and beside.found.written) or beside.found.cells.columns
        names = [f"{name} (input)" if name in names else str(name) for name in own] + names
        if is_csv and _passes_through(beside):
            return _as_csv(names, table, beside.found.rows)
        table = pd.concat([beside.cells if is_csv else beside.values, table], axis=1)
    if suffix == ".xlsx":
        return _as_workbook(names, table, beside.percentages if beside else ())
    return _as_csv(names, table) if is_csv else _as_parquet(names, table)


def _passes_through(rows: "NewRows") -> bool:
    """Whether the file's own lines can be used: they have commas, and nothing to escape."""
    found = rows.found
    if found.rows is None or found.rows.separator != "," or found.cells.shape[1] != found.width:
        return False
    texts = (column.cat.categories for _, column in found.cells.select_dtypes("category").items())
    return all(escape(text) == text for text in chain.from_iterable(texts))


def _as_csv(names: Sequence[str], table: pd.DataFrame, typed: "Rows | None" = None) -> bytes:
    """Each line starts with its `typed` row, which is quicker than writing those cells again.

    The csv module would double the time that this takes, and `to_csv` is slower still.
    """
    table = table.copy(deep=False)
    for at in np.flatnonzero([dtype.kind == "M" for dtype in table.dtypes]):
        table.isetitem(at, table.iloc[:, at].astype("str"))  # all with their times, or none
    blocks = [b",".join(map(_csv_cell, names))]
    for start in range(0, len(table), _ROWS_AT_A_TIME):
        block = slice(start, start + _ROWS_AT_A_TIME)
        columns = [_csv_cells(column) for _, column in table.iloc[block].items()]
        if typed is not None:
            columns.insert(0, typed[block].texts())
        lines = map(b",".join, zip(*columns, strict=True))
        blocks.append(b"\r\n".join(line or b'""' for line in lines))  # an empty line is no row
    return marked(b"\r\n".join([*blocks, b""]))


def _csv_cells(column: pd.Series) -> Any:
    if column.dtype == np.float64:
        # pyarrow prints the same digits as Python, five times as fast, but 1 for 1.0.
        printed = pa.array(column).cast(pa.string()).fill_null("")
        cells = printed.cast(pa.binary()).to_numpy(zero_copy_only=False)
        values = column.to_numpy()
        for_python = (values == np.trunc(values)) | (np.abs(values) >= 1e10)
        cells[for_python] = [b"%r" % value for value in values[for_python].tolist()]
        return cells
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        return list(map(_csv_cell, column))  # to pandas True is 1
    codes, distinct = pd.factorize(column)
    return np.array([*map(_csv_cell, distinct), b""], object)[codes]


def _csv_cell(value: Any) -> bytes:
    text = escape(value) if isinstance(value, str) else _as_text(value) or ""
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="replace")


def _as_text(value: Any) -> str | None:
    if value is None or pd.isna(value) is True:
        return None
    word = as_word(value)
    return word.removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else word


def _as_workbook(names: Sequence[str], table: pd.DataFrame, percentages: Collection[int]) -> bytes:
    import xlsxwriter

    if len(table) >= _SHEET_ROWS or len(names) > _SHEET_COLUMNS:
        raise Mistake(
            f"A sheet holds {_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns, and this "
            f"table has {len(table):,} and {len(names):,}. Write CSV or Parquet."
        )
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        percent, *formats = (
            book.add_format({"num_format": code})
            for code in ("0.00%", "yyyy-mm-dd hh:mm:ss", "yyyy-mm-dd", "hh:mm:ss", "[h]:mm:ss")
        )
        of_times = dict(zip(_TIMES, formats, strict=True))
        for at, name in enumerate(names):
            sheet.set_column(at, at, min(max(len(name) + 2, 12), 40))
            sheet.write_string(0, at, name)
        for row, cells in enumerate(table.itertuples(index=False, name=None), 1):
            for at, cell in enumerate(map(_sheet_cell, cells)):
                if isinstance(cell, str):
                    _write_text(sheet, row, at, cell, names[at])
                elif isinstance(cell, bool):
                    sheet.write_boolean(row, at, cell)
                elif isinstance(cell, int | float):
                    sheet.write_number(row, at, cell, percent if at in percentages else None)
                elif cell is not None:
                    sheet.write_datetime(row, at, cell, of_times[type(cell)])
    return content.getvalue()


def _write_text(sheet: Any, row: int, at: int, text: str, name: str) -> None:
    if len(text) > _CELL_LENGTH:
        raise Mistake(
            f"Row {row:,} of {name!r} has {len(text):,} characters, and a sheet's cell holds "
            f"{_CELL_LENGTH:,}. Write CSV or Parquet."
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # the library takes that for its own XML
        sheet.write_rich_string(row, at, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, at, text)


def _sheet_cell(value: Any) -> Any:
    """The value as a type that a sheet has, or as text where that would lose something."""
    if isinstance(value, str) or (type(value) is float and math.isfinite(value)):
        return value
    if value is None or pd.isna(value) is True:
        return None
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float | Decimal):
        exact = math.isfinite(value) if isinstance(value, float) else len(str(abs(value))) <= 15
        return (float(value) if isinstance(value, Decimal) else value) if exact else str(value)
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        value = (
            value.to_pydatetime(False)
            if isinstance(value, pd.Timestamp)
            else value.to_pytimedelta()
        )
    if (
        type(value) not in _TIMES
        or getattr(value, "tzinfo", None)
        or getattr(value, "year", 2000) <= 1900
    ):
        return _as_text(value)
    return (
        value.date()
        if type(value) is datetime.datetime and value.time() == datetime.time()
        else value
    )


def _as_parquet(names: Sequence[str], table: pd.DataFrame) -> bytes:
    from assay.data.readers.layout import distinct_names

    if not names:
        raise Mistake("The table has no columns.")
    distinct = names if len(set(names)) == len(names) else distinct_names(names)[0]
    columns = {name: _of_one_type(table.iloc[:, at]) for at, name in enumerate(distinct)}
    return pd.DataFrame(columns).to_parquet(index=False)


def _of_one_type(column: pd.Series) -> pd.Series:
    """Parquet needs that. Whatever is not numbers, truth values or times becomes text."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype == object:
        column = pd.Series(pd.array(column.to_numpy()))  # `convert_dtypes` rounds long ids
    if column.dtype.kind in "iufbMm" or column.dtype == "str":
        return column
    return pd.Series([_as_text(value) for value in column], dtype="str")
