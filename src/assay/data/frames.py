"""Data frames and lists as the table that a CSV file of them would hold."""

import json
from typing import Any

import pandas as pd
import pyarrow as pa

from assay.data import limits
from assay.errors import Mistake


def as_table(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its index as columns, unless that is row numbers.

    Floats get 64 bits, and a period shorter than a year becomes the date on which it starts.
    """
    index = frame.index
    levels = [
        position
        for position, name in enumerate(index.names)
        if name not in frame and not _is_row_numbers(index.get_level_values(position))
    ]
    table = frame.reset_index(levels).reset_index(drop=True)
    for position, dtype in enumerate(table.dtypes):
        if is_narrow_float(dtype):
            table.isetitem(position, _as_printed(table.iloc[:, position]))
        elif isinstance(dtype, pd.PeriodDtype) and not isinstance(dtype.freq, pd.offsets.YearEnd):
            table.isetitem(position, table.iloc[:, position].dt.start_time)
    return table


def is_narrow_float(dtype: object) -> bool:
    return str(dtype).lower() in ("float16", "float32", "float[pyarrow]")


def from_lists(columns: dict[Any, list[Any]]) -> pd.DataFrame:
    first, length = next((name, len(values)) for name, values in columns.items())
    for name, values in columns.items():
        if len(values) != length:
            raise Mistake(
                f"{name!r} has {len(values):,} values, and {first!r} has {length:,}. "
                "Give each column as many, with null for a missing value.",
                at=name,
            )
    limits.refuse_too_many(length, len(columns))
    cells = {name: list(map(as_cell, values)) for name, values in columns.items()}
    return pd.DataFrame(cells, dtype=object)


def as_cell(value: Any) -> Any:
    """A list or a mapping becomes its JSON."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="replace").decode()  # pandas cannot hold half an emoji
    return value


def are_years(labels: pd.Index) -> bool:
    return labels.min() >= 1800 and labels.max() <= 2100


def _is_row_numbers(labels: pd.Index) -> bool:
    """Filtering or shuffling a frame leaves its row numbers with holes, and in any order."""
    if labels.name is not None or labels.dtype.kind not in "iu":
        return False
    return labels.max() < limits.MAX_ROWS and not are_years(labels)


def _as_printed(column: pd.Series) -> pd.Series:
    """In 32 bits 0.3 is 0.30000001, which would fail the filter `x <= 0.3` if it were cast."""
    if column.dtype == "float16":  # Arrow prints these with the digits of 32 bits
        return column.astype(str).astype(float)
    return pa.array(column).cast(pa.string()).cast(pa.float64()).to_pandas()
