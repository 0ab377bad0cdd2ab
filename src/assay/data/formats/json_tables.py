"""JSON as a table: records, lists by column, or any form that pandas' `to_json` writes.

`pandas.read_json` has to be told the form, and rounds long ids in a column with missing values.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from assay.containers import unique
from assay.data import limits
from assay.data.formats import File
from assay.data.frames import are_years, as_cell, from_lists
from assay.errors import Mistake

DESCRIPTION = "JSON"
_NOT_SPACE = re.compile(r"\S")
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")
_YEAR_IN_MILLISECONDS = 365 * 24 * 3600 * 1000


def read(file: File) -> pd.DataFrame:
    limits.refuse_too_large(len(file.content), copies=12)
    documents = list(_documents(file.content.decode()))
    document: Any = documents[0] if len(documents) == 1 else documents
    match document:
        case {"columns": [*names], "data": [*rows]} as split if _all(rows, list):
            if any(len(row) != len(names) for row in rows):
                raise Mistake("Each row of its `data` needs a value for each of its `columns`.")
            cells = [list(map(as_cell, row)) for row in rows]
            index = _as_index(split.get("index", range(len(rows))))
            return pd.DataFrame(cells, index, list(map(str, names)), object)
        case dict(found) if _all(found.values(), dict):
            return _from_mappings(found)
        case dict(found):
            lists = [one for one in found.values() if isinstance(one, list) and _all(one, dict)]
            if not lists and _all(found.values(), list):
                return from_lists(found)
            if len(lists) <= 1:
                return _from_records(lists[0] if lists else [found])
        case list(records) if _all(records, dict):
            return _from_records(records)
    raise Mistake('It should be one list of records, as in [{"x": 1, "y": 2}, …].')


def _documents(text: str) -> Iterator[Any]:
    """The one document in the text, or all of them, as in JSON Lines."""
    decoder = json.JSONDecoder()
    position = 0
    while start := _NOT_SPACE.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        yield document


def _all(values: Iterable[Any], kind: type) -> bool:
    return set(map(type, values)) == {kind}


def _from_records(records: Iterable[dict[str, Any]]) -> pd.DataFrame:
    flat = [dict(_flattened(record)) for record in records]
    limits.refuse_too_many(len(flat), len(set().union(*flat)))
    return pd.DataFrame(flat, dtype=object)


def _from_mappings(found: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """{column: {row: value}}, which is pandas' default form, or {row: {column: value}}."""
    outer = _as_index(found)
    inner_keys = unique(key for mapping in found.values() for key in mapping)
    inner = _as_index(inner_keys)
    if inner.dtype == "str":
        are_numbered = outer.dtype.kind == "i" and not are_years(outer)
        first_types = set(map(type, next(iter(found.values())).values()))
        is_record = str in first_types and bool(first_types & {int, float})
        if are_numbered or outer.dtype.kind == "M" or is_record:
            return _from_records(found.values()).set_axis(outer)
    limits.refuse_too_many(len(inner), len(outer))
    columns = {name: list(map(column.get, inner_keys)) for name, column in found.items()}
    return from_lists(columns).set_axis(inner)


def _as_index(keys: Iterable[Any]) -> pd.Index:
    """JSON's keys are text, and pandas writes dates among them as milliseconds since 1970."""
    words = list(map(str, keys))
    if not all(map(_WHOLE_NUMBER.fullmatch, words)):
        return pd.Index(words)
    numbers = pd.Index(list(map(int, words)))
    if _YEAR_IN_MILLISECONDS < abs(numbers).max() < 300 * _YEAR_IN_MILLISECONDS:
        return pd.to_datetime(numbers, unit="ms")
    return numbers


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, as_cell(value)
