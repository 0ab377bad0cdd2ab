"""Tables from files and from columns typed in the experiment."""

from pathlib import Path
from typing import Any

import pandas as pd

from assay.data.dataset import Dataset, Kind, kind_of
from assay.errors import Mistake, blaming, suggest

GAP_MARKERS = ["", " ", "?", "NA"]
MAX_CATEGORIES = 100


def read_table(
    path: Path, *, missing: list[str | float] | None = None, kinds: dict[str, Kind] | None = None
) -> Dataset:
    """Read a CSV file.

    Args:
        missing: More values that mean a gap.
        kinds: The kind of some columns, where the values alone would give another.
    """
    with blaming(f"{path.name} could not be read"):
        table = pd.read_csv(path, na_values=[*GAP_MARKERS, *(missing or [])], keep_default_na=False)
    return with_kinds(table, kinds)


def from_columns(columns: Any, *, kinds: dict[str, Kind] | None = None) -> Dataset:
    if not (isinstance(columns, dict) and all(isinstance(one, list) for one in columns.values())):
        raise Mistake("data.columns should map names to lists of values.", at=("columns",))
    with blaming("data.columns", "columns"):
        return with_kinds(pd.DataFrame(columns).rename(columns=str), kinds)


def with_kinds(
    table: pd.DataFrame, kinds: dict[str, Kind] | None, target: str | None = None
) -> Dataset:
    kinds = kinds or {}
    for name in kinds.keys() - set(table):
        raise Mistake(f"There is no column {name!r}. {suggest(name, table)}", at=("kinds", name))
    for name, column in table.items():
        few_words = kind_of(column) == "text" and column.nunique() <= MAX_CATEGORIES
        if kinds.get(name) == "category" or (few_words and name not in kinds):
            table[name] = column.astype("str").astype("category")
    return Dataset(table, target=target)
