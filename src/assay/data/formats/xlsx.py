"""Writing a workbook, by XlsxWriter."""

import datetime
import io
import math
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from assay.data.dataset import as_text
from assay.errors import Mistake

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767  # Excel's limits


_TIMES = (datetime.datetime, datetime.date, datetime.time, datetime.timedelta)


def write(names: Sequence[str], table: pd.DataFrame, percentages: Collection[int]) -> bytes:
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
        return as_text(value)
    return (
        value.date()
        if type(value) is datetime.datetime and value.time() == datetime.time()
        else value
    )
