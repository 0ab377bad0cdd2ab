"""Edits and columns as JSON holds them."""

from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from assay import index
from assay.data.dataset import kind_of
from assay.engine.edits import Edit

DTYPES = {"number": "float64", "category": "category", "date": "datetime64[us]", "text": "str"}


def to_plain(edit: Edit) -> dict[str, Any]:
    plain: dict[str, Any] = {"edit": type(edit).__name__}
    for name in (one.name for one in fields(edit)):
        value: Any = getattr(edit, name)
        if isinstance(value, pd.DataFrame):
            value = {key: plain_column(column) for key, column in value.items()}
        plain[name] = asdict(value) if is_dataclass(value) else value  # type: ignore[arg-type]
    return plain


def from_plain(plain: Mapping[str, Any]) -> Edit:
    kind = index.load("EDITS", plain["edit"])
    values = dict(plain)
    if "other" in plain:
        values["other"] = pd.DataFrame(
            {k: typed_column(**one) for k, one in plain["other"].items()}
        )
    return TypeAdapter(kind).validate_python(values)


def plain_column(column: pd.Series) -> dict[str, Any]:
    kind = kind_of(column)
    values = (column if kind == "number" else column.astype("str")).astype(object)
    return {"kind": kind, "values": values.where(column.notna(), None).tolist()}


def typed_column(kind: Any, values: list[Any]) -> pd.Series:
    return pd.Series(values, dtype="str" if kind == "category" else DTYPES[kind]).astype(
        DTYPES[kind]
    )
