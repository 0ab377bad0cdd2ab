"""Data as it was read."""

import datetime
import hashlib
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from assay.errors import Mistake, suggest
from assay.text import quoted

Kind = Literal["number", "category", "date", "text"]


@dataclass(frozen=True)
class Dataset:
    """A table whose rows are numbered from 0 and whose dtypes are the four kinds.

    Images are uint8, shaped (row, height, width, channel); their table holds only the labels and
    file names.
    """

    table: pd.DataFrame
    images: NDArray[np.uint8] | None = None
    target: str | None = None  # the one to use where the experiment names none
    id: str | None = None
    test: pd.Index | None = None  # the rows of a split that came with the data
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # how it was read, in sentences
    cautions: tuple[str, ...] = ()  # what the terminal must tell of that too
    reading: dict[str, Any] = field(default_factory=dict)  # options that read new rows alike
    hidden: frozenset[str] = frozenset()  # columns that the reader added, which are no features
    written: dict[str, pd.Series] = field(default_factory=dict)  # few numbers, as they were spelt

    def with_classes(self, target: str) -> "Dataset":
        """With a target of numbers as the classes that were written: 1.10 is not 1.1."""
        if target not in self.written:
            return self
        kinds = self.reading.get("kinds", {}) | {target: "category"}
        table = self.table.assign(**{target: self.written[target]})
        return replace(self, table=table, reading=self.reading | {"kinds": kinds})


def kind_of(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    if column.dtype.kind in "iufb":
        return "number"
    return "date" if column.dtype.kind == "M" else "text"


def is_numeric(column: pd.Series) -> bool:
    return kind_of(column) == "number"


def columns_of(table: pd.DataFrame, *kinds: Kind) -> list[str]:
    return [name for name, column in table.items() if kind_of(column) in kinds]


def column_named(name: object, columns: Collection[str]) -> str:
    """The column called `name`, or the only one that differs from it just by case or spacing."""
    if str(name) in columns:
        return str(name)
    alike = [column for column in columns if bare(column) == bare(name)]
    if len(alike) > 1:
        raise Mistake(f"{name!r} could mean any of {quoted(alike)}. Write it as in the data.")
    if not alike:
        raise Mistake(f"There is no column {name!r}. {suggest(name, columns)}")
    return alike[0]


def bare(name: object) -> str:
    """A name without the case and spacing that people vary."""
    return "".join(unicodedata.normalize("NFC", str(name)).casefold().replace("_", " ").split())


def as_categories(column: pd.Series) -> pd.Series:
    """A column as categories, which are always text: 2.0 becomes '2'. Numbers stay in order."""
    codes, values = pd.factorize(column, sort=kind_of(column) == "number")
    words = pd.Series([as_word(value) for value in values], dtype="str")
    names = words.unique() if kind_of(column) == "number" else sorted(words.unique())
    categories = pd.Index(names, dtype="str")
    codes = np.append(categories.get_indexer(words), -1)[codes]
    return pd.Series(pd.Categorical.from_codes(codes, categories), column.index, name=column.name)


def without_unused(column: pd.Series) -> pd.Series:
    """Without the categories that no row has. pandas' own way sorts the column."""
    is_used = column.value_counts(sort=False).to_numpy() > 0
    return column if is_used.all() else column.cat.set_categories(column.cat.categories[is_used])


def as_word(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
        return f"-{clock}" if value.total_seconds() < 0 else clock
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def fingerprint(*parts: Any) -> str:
    """A hash of the values in tables, columns and arrays, whatever file they came from."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.DataFrame):
            digest.update(repr(list(part.columns)).encode())
        if isinstance(part, pd.DataFrame | pd.Series | pd.Index):
            part = pd.util.hash_pandas_object(part, index=False)
        if part is not None:
            array: Any = np.ascontiguousarray(part)
            digest.update(repr(array.shape).encode())
            digest.update(array.astype(str) if array.dtype == object else array)
    return digest.hexdigest()[:24]


def distinct_names(names: Sequence[object]) -> tuple[list[str], list[str]]:
    """Names on one line each and all different, and a note if any had to change."""
    tidy = [unicodedata.normalize("NFC", " ".join(str(name).split())) for name in names]
    taken = set(tidy)
    seen = Counter[str]()
    renamed = []
    for index, name in enumerate(tidy):
        seen[name] += 1
        if seen[name] > 1:
            while (new := f"{name} ({seen[name]})") in taken:
                seen[name] += 1
            tidy[index] = new
            renamed.append(new)
    return tidy, [f"Names that came twice became {quoted(renamed)}."] if renamed else []


def holds_categories(column: pd.Series) -> bool:
    """Whether it holds categories, counting text whose values recur, however many they are."""
    if kind_of(column) != "text":
        return kind_of(column) == "category"
    return column.nunique() <= column.count() / 2


def as_text(value: Any) -> str | None:
    """A cell as a CSV file holds it; None for a missing value."""
    if value is None or pd.isna(value) is True:
        return None
    word = as_word(value)
    return word.removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else word
