"""Tables as CSV, a workbook or Parquet. Text stays text, and never becomes a formula."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from assay.data.dataset import as_text
from assay.spreadsheets import escape, marked

if TYPE_CHECKING:  # a run writes tables too, and need not load the readers for that
    from assay.data.new_rows import NewRows
    from assay.data.readers.rows import Rows

SUFFIXES = (".csv", ".txt", "", ".xlsx", ".parquet", ".pq")
_ROWS_AT_A_TIME = 10_000  # their cells' memory is then used again, which is twice as quick
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def to_bytes(table: pd.DataFrame, suffix: str, *, beside: "NewRows | None" = None) -> bytes:
    """A file of the table. The rows that it stands `beside` come first, as they were typed."""
    suffix = suffix.lower()
    table = table.reset_index(drop=True)
    names = list(map(str, table.columns))
    is_csv = suffix not in (".xlsx", ".parquet", ".pq")
    if beside is not None:
        own = (is_csv and beside.found.written) or beside.found.cells.columns
        names = [f"{name} (input)" if name in names else str(name) for name in own] + names
        if is_csv and _passes_through(beside):
            return _as_csv(names, table, beside.found.rows)
        table = pd.concat([beside.cells if is_csv else beside.values, table], axis=1)
    if suffix == ".xlsx":
        from assay.data.formats import xlsx

        return xlsx.write(names, table, beside.percentages if beside else ())
    if is_csv:
        return _as_csv(names, table)
    from assay.data.formats import parquet

    return parquet.write(names, table)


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
    if column.dtype == np.int64:
        return column.to_numpy(bytes)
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
    text = escape(value) if isinstance(value, str) else as_text(value) or ""
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="replace")
