"""New rows, read in the same way as a model's training data."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from assay.data import loading
from assay.data.dataset import Dataset, as_categories, as_word, column_named, is_numeric, kind_of
from assay.data.numbers import HOURS, in_words
from assay.data.readers import columns, tables
from assay.data.readers.cells import Found, is_format_1, missing_by_column, names_in, typed
from assay.data.readers.kinds import as_percentage
from assay.data.readers.words import with_plain_spaces
from assay.errors import Mistake, raise_any
from assay.signatures import validate
from assay.text import listing

_PLAIN = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,2})?")
_DIGITS = re.compile(r"-?\d{1,40}(\.\d{1,40})?")
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
SAME_UNIT = "same"
_CURRENCIES = tuple("$€£¥₹")


@dataclass(frozen=True)
class NewRows:
    """The rows as a model takes them, and as they were typed. Both are numbered from 0."""

    data: Dataset
    cautions: tuple[str, ...]
    found: Found
    kinds: Sequence[str | None]  # that the columns had in the training data
    is_frame: bool
    with_units: Collection[str]  # the columns whose unit is written or declared, and the model's

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The cells as they were typed: text for a text file, and 5% for a sheet's 0.05."""
        cells = self._stored.copy(deep=False)
        for at in self.percentages:
            cells.isetitem(at, cells.iloc[:, at].map(_with_percent_sign))
        return cells

    @cached_property
    def values(self) -> pd.DataFrame:
        """The cells, as numbers in each column where that loses nothing."""
        if self.is_frame:
            return self._stored
        values = self._stored.infer_objects()
        if self.found.rows is not None:
            for at, kind in enumerate(self.kinds):
                values.isetitem(at, _as_values(self._stored.iloc[:, at], kind))
        return values

    @property
    def percentages(self) -> list[int]:
        """The positions of the columns whose `values` a sheet showed as percentages."""
        return [at for at, unit in self.found.shown.items() if unit == "%"]

    @cached_property
    def _stored(self) -> pd.DataFrame:
        cells = self.found.cells
        if self.found.rows is not None:
            positions = self.found.positions
            words, _ = columns.parse(self.found.rows, self.found.width, as_text=positions)
            cells = pd.concat([words[at] for at in positions], axis=1, keys=list(cells)).astype(
                object
            )
        return cells.reset_index(drop=True)


def _with_percent_sign(cell: Any) -> Any:
    return f"{as_word(as_percentage(cell))}%" if type(cell) in (int, float) else cell


def _as_values(words: pd.Series, kind: str | None) -> Any:
    """A column of text as numbers, if that loses nothing."""
    codes, distinct = pd.factorize(words.to_numpy())
    tidy = pd.Series([word.strip() or None for word in distinct], dtype=object)
    filled = tidy.dropna()
    are_numbers = kind in ("number", None) and all(map(_PLAIN.fullmatch, filled))
    if are_numbers and kind is None:  # in a column that the model does not know, 1.10 may be a name
        are_numbers = all(as_word(float(word)) == word.removesuffix(".0") for word in filled)
    if not are_numbers:
        return words.where(words != "").astype("str").array
    are_integers = all(word and word.lstrip("-").isdecimal() for word in tidy)
    return tidy.astype("int64" if are_integers else float).to_numpy()[codes]


def read_like(
    data: Path | pd.DataFrame,
    reading: Mapping[str, Any],
    options: Mapping[str, Any] | None = None,
    *,
    used: Collection[str] | None = None,
    categories: Mapping[str, Sequence[str]] | None = None,
    target: str | None = None,
    every_row: bool = True,
) -> NewRows:
    """Read rows by the `reading` of the training data, with the user's `options` on top.

    Args:
        used: The columns that matter. The others come as text, whatever they hold.
        categories: The known ones by column, to which other spellings are matched.
        target: The column that a file without a header lacks, if it has one too few.
        every_row: Whether a total and a row of missing values are rows like any other.
    """
    given = dict(options or {})
    declared = loading.pop_units(given)
    merged = _merged(reading, given)
    learned = merged["kinds"]
    if used is not None:
        merged["kinds"] = {name: learned[name] if name in used else "text" for name in learned}
    is_frame = isinstance(data, pd.DataFrame)
    if not is_frame and loading.reader_for(data) is not tables.read_table:
        raise Mistake(f"The model was trained on a table, and {data} is not one.")
    with nullcontext() if is_frame else tables.naming(data):
        if is_frame:
            found = Found(data)
        else:
            found = tables.find(data, merged, target=target, every_row=every_row)
        names, _ = names_in(found, merged["like"])
        if used is not None:
            merged["kinds"] |= {name: "text" for name in names if name not in used}
        read = typed(found, merged)
        declared = {column_named(name, read.table): unit for name, unit in declared.items()}
        about_units = _check_units(read, merged["like"], declared)
    table, respelt = _spelled_as_known(read.table, categories or {})
    cautions = (*found.doubts, *about_units, *respelt)
    kinds = list(map(learned.get, names))
    with_units = {*read.units, *declared}
    return NewRows(replace(read, table=table), cautions, found, kinds, is_frame, with_units)


def _merged(reading: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    saved = validate(tables.read_table, reading, "The model's reading")
    own = validate(tables.read_table, given, "data")
    merged = saved | {name: own[name] for name in given}
    kinds = saved["kinds"] or {}
    merged["kinds"] = kinds | {column_named(n, kinds): k for n, k in (own["kinds"] or {}).items()}
    # What the user now says replaces what was found in the training data.
    like = merged["like"] = dict(merged["like"] or {})
    if "quotes" in given:
        like.pop("quotes", None)
    if "header" in given and own["header"]:
        like.pop("names", None)
    if own["footer"] == 0:
        like.pop("left_out", None)
    if "missing" in given:
        old, new = (missing_by_column(one["missing"], kinds) for one in (saved, own))
        merged["missing"] = {name: [*old.get(name, []), *new.get(name, [])] for name in kinds}
    return merged


def _check_units(read: Dataset, like: Mapping[str, Any], declared: Mapping[str, str]) -> list[str]:
    """Refuse numbers that are in another unit than the model's, and tell what was assumed."""
    cautions = []
    mistakes = []
    for name in read.table.columns.intersection(like.get("columns", [])):
        column = read.table[name]
        written = read.units.get(name)
        if not is_numeric(column) or column.isna().all():
            continue
        stated = "%" if declared.get(name) == "percent" else declared.get(name)
        old_unit = like.get("units", {}).get(name)
        new_unit = written or stated
        expected = old_unit or like.get("declared", {}).get(name) or stated
        if new_unit in (expected, SAME_UNIT) or not (old_unit or new_unit):
            continue
        is_in = in_words(new_unit)
        was_in = in_words(expected)
        if is_format_1(like):
            cautions.append(
                f"{name!r} is in {is_in}, and this model is too old to say what its "
                "training data was in. Run its experiment again to have that checked."
            )
        elif new_unit and expected:
            mistakes.append(
                f"{name!r} is in {is_in}, but the training data was in {was_in}. "
                f"Convert it to {was_in}."
            )
        elif new_unit in _CURRENCIES:
            cautions.append(f"{name!r} is in {new_unit}; the training data named no currency.")
        elif new_unit or old_unit == HOURS or _may_be_fractions(column, like["largest"].get(name)):
            unit = str(new_unit or old_unit).replace("%", "percent")
            mistakes.append(
                f"{name!r} is in {is_in or 'plain numbers'}, but the training data was in "
                f"{was_in or 'plain numbers'}. Write it as in the training data, or if both are "
                f"in the same unit, say so with `data.units.{name}={unit}`."
            )
        else:
            cautions.append(f"{name!r} has no unit, and was taken to be in {was_in}.")
    raise_any(list(map(Mistake, mistakes)))
    return cautions


def _may_be_fractions(column: pd.Series, largest_percentage: float | None) -> bool:
    """Whether 0.05 may stand for 5%, in a column that the model learned as percentages."""
    if largest_percentage is None:
        return False
    return 0 < column.abs().max() <= max(1, 2 * largest_percentage / 100)


def _spelled_as_known(
    table: pd.DataFrame, known: Mapping[str, Sequence[str]]
) -> tuple[pd.DataFrame, list[str]]:
    """With each new word as the one known category that it is another spelling of."""
    table = table.copy(deep=False)
    cautions = []
    for name in known:
        if name not in table or (kind := kind_of(table[name])) not in ("category", "text"):
            continue
        if not (spelling := dict(_respellings(table[name].dropna().unique(), known[name]))):
            continue
        column = table[name].astype(object).replace(spelling).astype("str")
        table[name] = as_categories(column) if kind == "category" else column
        changes = [
            f"{new!r} as {old!r}"
            for new, old in spelling.items()
            if new.lower().split() != old.lower().split()
        ]
        if changes:
            cautions.append(f"In {name!r}, read {listing(changes, 3)}.")
    return table, cautions


def _respellings(words: Any, known: Sequence[str]) -> Iterator[tuple[str, str]]:
    alike = defaultdict(list)
    for category in known:
        alike[_meaning(category)].append(category)
    for word in sorted(set(words) - set(known)):
        fitting = alike[_meaning(word)]
        fitting = [one for one in fitting if one.casefold() == word.casefold()] or fitting
        if len(fitting) == 1:
            yield word, fitting[0]


def _meaning(word: str) -> str | Decimal:
    """What is left of a code after a spreadsheet, or a full stop: 020 is 20, and True is 1."""
    word = with_plain_spaces(word).casefold().removesuffix(".")
    word = _TRUTH.get(word, word)
    return Decimal(word) if _DIGITS.fullmatch(word) else word
