"""Writing a workbook, by XlsxWriter."""

import datetime
import io
import math
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from assay.data.dataset import as_text
from assay.errors import Mistake

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767  # Excel's limits
_COLUMN_WIDTH = 19  # characters; a date with its time would otherwise show as ###

_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    pd.Timestamp: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
    pd.Timedelta: "[h]:mm:ss",
}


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
        percent = book.add_format({"num_format": "0.00%"})
        styles = {kind: book.add_format({"num_format": one}) for kind, one in _TIME_FORMATS.items()}
        sheet.set_column(0, len(names) - 1, _COLUMN_WIDTH)
        for row, cells in enumerate(chain([names], table.itertuples(index=False, name=None))):
            for at, cell in enumerate(map(_sheet_cell, cells)):
                if isinstance(cell, str):
                    _write_text(sheet, row, at, cell, names[at])
                else:
                    style = styles.get(type(cell), percent if at in percentages else None)
                    sheet.write(row, at, cell, style)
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
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if value is None or pd.isna(value) is True:
        return None
    if isinstance(value, int | Decimal) and len(str(abs(value))) <= 15:  # a sheet's digits
        return value
    is_beyond_sheets = getattr(value, "tzinfo", None) or getattr(value, "year", 2000) <= 1900
    if type(value) not in _TIME_FORMATS or is_beyond_sheets:
        return as_text(value)
    is_midnight = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    return value.date() if is_midnight else value
