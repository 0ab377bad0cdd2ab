"""Tables that are not delimited text: spreadsheets, JSON and Parquet."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from assay.data import rows, unpacking
from assay.data.dataset import as_word
from assay.errors import Mistake, suggest
from assay.text import quoted

SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except (Mistake, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # both readers are Rust, whose panics are no Exception
        raise Mistake(f"It cannot be read as {what} ({error}). Save it again.") from error


def read_sheet(
    content: bytes, sheet: str | int | None, usual: object
) -> tuple[rows.Rows, str, str]:
    """A sheet's rows, its name, and a note. By default the `usual` one, or the largest."""
    from python_calamine import CalamineWorkbook

    with _reading("a spreadsheet"):
        _refuse_vast_sheets(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        if sheet is None:
            sheet = str(usual) if usual in names else _largest(book)
        elif str(sheet) not in names and sheet in range(1, len(names) + 1):
            sheet = names[int(sheet) - 1]
        if (name := str(sheet)) not in names:
            raise Mistake(f"It has no sheet {sheet!r}. {suggest(sheet, names)}", at=("sheet",))
        cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    note = f"Read the sheet {name!r}."
    if others := [other for other in names if other != name]:
        note += f" The option `sheet` can choose {quoted(others)}."
    words = ([_spreadsheet_word(cell) for cell in row] for row in cells)
    return rows.from_cells(enumerate(words, 1)), name, note


def _largest(book: Any) -> str:
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return max(sheets, key=lambda sheet: sheet.height * sheet.width).name


def _spreadsheet_word(cell: object) -> str:
    word = as_word(cell)
    # A fourth decimal keeps 1.234 from ever being taken for a thousand and more.
    return (
        word + "0" if isinstance(cell, float) and word[-4:-3] == "." and "e" not in word else word
    )


def _refuse_vast_sheets(content: bytes) -> None:
    """The reader fills the whole rectangle up to the furthest cell, however empty it is."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacking.refuse_too_large(sum(one.file_size for one in archive.infolist()))
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                xml = archive.read(name)
                filled = rb'\br="%s"[^<>]*(?<!/)>'
                letters = set(re.findall(filled % rb"([A-Z]+)\d+", xml))
                height = max(map(int, set(re.findall(filled % rb"[A-Z]+(\d+)", xml))), default=0)
                rows.refuse_too_many(height, max(map(_column_number, letters), default=0))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[:7][::-1]))


def read_json(text: str) -> pd.DataFrame:
    """A list of records, alone or under one key; a record on each line; or lists by column."""
    decoder, documents, position = json.JSONDecoder(), [], 0
    try:
        while start := re.compile(r"\S").search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(document)
        found: Any = documents[0] if len(documents) == 1 else documents
        if isinstance(found, dict) and found and all(map(_is_column, found.values())):
            return from_lists(found)
        if isinstance(found, dict):
            lists = [value for value in found.values() if _are_records(value)]
            by_index = all(isinstance(value, dict) for value in found.values())
            found = lists[0] if len(lists) == 1 else None if lists or by_index else [found]
        if not _are_records(found):
            raise Mistake('It should be one list of records, as in [{"x": 1, "y": 2}, …].')
        records = [dict(_flattened(record)) for record in found]
    except Mistake:
        raise
    except (ValueError, RecursionError) as error:
        raise Mistake(f"It is not valid JSON: {error}.") from error
    rows.refuse_too_many(len(records), len({key for record in records for key in record}))
    return pd.DataFrame(records, dtype=object)


def _is_column(value: object) -> bool:
    return isinstance(value, list) and not _are_records(value)


def _are_records(value: object) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(one, dict) for one in value)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, _scalar(value)


def _scalar(value: Any) -> Any:
    nested = isinstance(value, list | dict)
    return json.dumps(value, ensure_ascii=False, default=str) if nested else value


def from_lists(columns: dict[Any, list[Any]]) -> pd.DataFrame:
    (first, length), *_ = lengths = [(name, len(values)) for name, values in columns.items()]
    for name, other in lengths:
        if other != length:
            message = f"{name!r} has {other:,} values, and {first!r} has {length:,}."
            raise Mistake(f"{message} Give each column as many, with null for a gap.", at=(name,))
    return pd.DataFrame({k: list(map(_scalar, one)) for k, one in columns.items()}, dtype=object)


def read_parquet(content: bytes) -> pd.DataFrame:
    from arro3.io import read_parquet

    with _reading("Parquet"):
        reader = read_parquet(io.BytesIO(content))
        names = reader.schema.names
        parts: list[list[pd.Series]] = [[] for _ in names]
        height = size = 0
        for batch in reader:
            height, size = height + batch.num_rows, size + batch.nbytes
            rows.refuse_too_many(height, len(names))
            unpacking.refuse_too_large(size)
            for part, array in zip(parts, batch.columns, strict=True):
                part.append(_series(array))
        columns = [pd.concat(part, ignore_index=True) if part else pd.Series() for part in parts]
    table = pd.concat(columns, axis=1, keys=names) if names else pd.DataFrame()
    return table.drop(columns="__index_level_0__", errors="ignore")  # pandas' own row numbers


def _series(array: Any) -> pd.Series:
    from arro3.core import DataType

    if not array.null_count and (
        DataType.is_integer(array.type) or DataType.is_floating(array.type)
    ):
        return pd.Series(array.to_numpy())
    dtype = float if DataType.is_floating(array.type) else object
    return pd.Series([_scalar(value) for value in array.to_pylist()], dtype=dtype)
