"""Tables whose cells have types of their own: JSON, Parquet and other programs' files."""

import io
import json
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
import pandas as pd

from assay.data import limits
from assay.errors import Mistake, suggest
from assay.text import quoted

JSON = (".json", ".jsonl", ".ndjson")
_SQLITE = b"SQLite format 3\0"
_UNREAD = {
    "an SPSS file": (".sav", ".zsav", ".por"),
    "an R file": (".rds", ".rdata", ".rda"),
    "a MATLAB file": (".mat",),
    "an HDF5 file": (".h5", ".hdf5"),
    "a Python pickle": (".pkl", ".pickle"),
    "an Access database": (".mdb", ".accdb"),
    "a Numbers document": (".numbers",),
    "a document": (".pdf", ".docx", ".doc"),
}


@contextmanager
def reading(what: str) -> Iterator[None]:
    try:
        yield
    except (Mistake, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # some readers are Rust, whose panics are no Exception
        raise Mistake(f"It cannot be read as {what} ({error}). Save it again as CSV.") from error


def read_typed(content: bytes, suffix: str, table: str | int | None) -> pd.DataFrame | None:
    """The table in a file of one of these formats, or else None."""
    for what, suffixes in _UNREAD.items():
        if suffix in suffixes:
            raise Mistake(f"It is {what}, which assay does not read. Save it as CSV or Parquet.")
    if content.startswith(_SQLITE):
        with reading("an SQLite database"):
            return _read_sqlite(content, table)
    if suffix not in _READERS:
        return None
    what, reader = _READERS[suffix]
    with reading(what):
        return reader(io.BytesIO(content))


def read_json(content: bytes) -> pd.DataFrame:
    """Records, alone, under one key or one on each line; or columns; or what pandas writes."""
    limits.refuse_too_large(len(content), copies=12)
    text, decoder, documents, position = content.decode(), json.JSONDecoder(), [], 0
    try:
        while start := re.compile(r"\S").search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(document)
        found: Any = documents[0] if len(documents) == 1 else documents
        if isinstance(found, dict):
            found = _records_in(found)
        if isinstance(found, dict):
            return from_lists(found)
        if not _are_records(found):
            raise Mistake('It should be one list of records, as in [{"x": 1, "y": 2}, …].')
        records = [dict(_flattened(record)) for record in found]
    except Mistake:
        raise
    except (ValueError, RecursionError) as error:
        raise Mistake(f"It is not valid JSON: {error}.") from error
    limits.refuse_too_many(len(records), len({key for record in records for key in record}))
    return pd.DataFrame(records, dtype=object)


def _records_in(found: dict[str, Any]) -> Any:
    """A JSON object as records, or as lists by column."""
    names, data = found.get("columns"), found.get("data")
    if _is_column(names) and isinstance(data, list) and all(isinstance(r, list) for r in data):
        assert names is not None
        if any(len(row) != len(names) for row in data) or len(set(map(str, names))) < len(names):
            raise Mistake("Each row of its `data` needs a value for each of its `columns`.")
        return [dict(zip(map(str, names), row, strict=True)) for row in data]
    if found and all(map(_is_column, found.values())):
        return found
    if found and all(isinstance(value, dict) for value in found.values()):
        if all(map(str.isdecimal, found)):  # by row number
            return list(found.values())
        labels = list(dict.fromkeys(label for column in found.values() for label in column))
        limits.refuse_too_many(len(labels), len(found))
        index = {} if all(map(str.isdecimal, labels)) else {"index": labels}
        return index | {name: list(map(column.get, labels)) for name, column in found.items()}
    lists = [value for value in found.values() if _are_records(value)]
    return lists[0] if len(lists) == 1 else None if lists else [found]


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


def _read_parquet(stream: io.BytesIO) -> pd.DataFrame:
    from arro3.io import read_parquet

    return _from_arrow(read_parquet(stream, batch_size=65_536))


def _read_feather(stream: io.BytesIO) -> pd.DataFrame:
    from arro3.io import read_ipc

    return _from_arrow(read_ipc(stream))


def _from_arrow(reader: Any) -> pd.DataFrame:
    names = reader.schema.names
    parts: list[list[pd.Series]] = [[] for _ in names]
    height = size = 0
    for batch in reader:
        height, size = height + batch.num_rows, size + batch.nbytes
        limits.refuse_too_many(height, len(names))
        limits.refuse_too_large(size)
        for part, array in zip(parts, batch.columns, strict=True):
            part.append(_series(array))
    columns = []
    while parts:
        columns.append(pd.concat(parts.pop(0) or [pd.Series()], ignore_index=True))
    table = pd.concat(columns, axis=1, keys=names) if names else pd.DataFrame()
    return table.drop(columns="__index_level_0__", errors="ignore")  # pandas' own row numbers


def _series(array: Any) -> pd.Series:
    from arro3.core import DataType

    kind = array.type
    if DataType.is_dictionary(kind):
        return _series(array.cast(kind.value_type))
    if DataType.is_floating(kind):
        return pd.Series(array.to_pylist() if array.null_count else array.to_numpy(), dtype=float)
    if DataType.is_integer(kind) and not array.null_count:
        return pd.Series(array.to_numpy())
    if DataType.is_timestamp(kind):
        ticks = array.cast(DataType.int64())
        moments = np.array(ticks.to_pylist(), f"datetime64[{kind.time_unit}]")
        dates = pd.Series(moments)
        return dates.dt.tz_localize("UTC").dt.tz_convert(kind.tz) if kind.tz else dates
    values = array.to_pylist()
    if DataType.is_nested(kind):
        return pd.Series(list(map(_scalar, values)), dtype=object)
    if DataType.is_string(kind) or DataType.is_large_string(kind):
        codes, words = pd.factorize(np.array(values, object))  # so that equal words are one object
        return pd.Series(np.append(words, [None])[codes], dtype=object)
    return pd.Series(values, dtype=object)


def _read_arff(stream: io.BytesIO) -> pd.DataFrame:
    from scipy.io.arff import loadarff

    table = pd.DataFrame(loadarff(io.TextIOWrapper(stream, "utf-8-sig"))[0])
    return table.apply(lambda one: one.str.decode("utf-8") if one.dtype == object else one)


def _read_stata(stream: io.BytesIO) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=UnicodeWarning):  # it reads Latin-1 too
        return pd.read_stata(stream)


def _read_sqlite(content: bytes, table: str | int | None) -> pd.DataFrame:
    import sqlite3

    limits.refuse_too_large(len(content), copies=12)
    with closing(sqlite3.connect(":memory:")) as database:
        # Bytes 18 and 19 may ask for a log file beside it, which a copy in memory cannot have.
        database.deserialize(content[:18] + b"\1\1" + content[20:])
        listing = "select name from sqlite_master where type = 'table' and name not glob 'sqlite_*'"
        names = [name for (name,) in database.execute(listing)]
        if table is None and len(names) != 1:
            raise Mistake(f"Its tables are {quoted(names) or 'none'}. Choose one with `sheet`.")
        if (name := names[0] if table is None else str(table)) not in names:
            raise Mistake(f"It has no table {table!r}. {suggest(table, names)}", at=("sheet",))
        found = database.execute('select * from "{}"'.format(name.replace('"', '""')))
        return pd.DataFrame(
            list(found), columns=[one[0] for one in found.description], dtype=object
        )


_READERS: dict[str, tuple[str, Callable[[io.BytesIO], pd.DataFrame]]] = {
    ".parquet": ("Parquet", _read_parquet),
    ".pq": ("Parquet", _read_parquet),
    ".feather": ("Feather", _read_feather),
    ".arff": ("ARFF", _read_arff),
    ".dta": ("a Stata file", _read_stata),
    ".sas7bdat": (
        "a SAS file",
        lambda file: pd.read_sas(file, format="sas7bdat", encoding="infer"),
    ),
}
