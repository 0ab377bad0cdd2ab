"""One column of cells as numbers, dates, categories or text. Each distinct word is read once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data import dates, numbers
from assay.data.dataset import (
    Kind,
    as_categories,
    as_text,
    as_word,
    kind_of,
    without_unused,
)
from assay.data.dates import Dates, Order
from assay.data.numbers import HOURS, MARKERS, Mark
from assay.errors import Mistake
from assay.text import listing

FEW_CATEGORIES = 20  # so few words are categories, however few the rows
MAX_CATEGORIES = 500
FEW_VALUES = 100  # so few numbers may be classes, whose spelling matters
_TRUTH = {"true": "1", "false": "0"}
_NO_BREAK_SPACE = re.compile("[\xa0\u2000-\u200a\u202f]")  # and others that look like a space


@dataclass(frozen=True)
class Rules:
    """The reading options that concern cells, by column where they can differ."""

    kinds: Mapping[str, Kind]
    missing: Mapping[str, Sequence[str | float]]
    text_gaps: Sequence[str] | None
    decimal: Mark | None
    usual_decimal: Mark | None  # where neither the option nor any column settles it
    orders: Mapping[str, Order | None]
    last_years: Mapping[str, int | None]
    shown: Mapping[str, str]  # the units in a sheet's formats
    markers: Collection[str]  # of missing values in the columns that are numbers already
    utc: bool  # a model of format 1 learned from times that were moved to UTC
    place: str  # what the index counts: "line" or "row"


class TextColumn:
    """A column as its distinct words.

    Attributes:
        codes: For each row, the position of its word.
        listed: The markers that the option `missing` gives for this column.
        is_marker: For each word, whether it would be a missing value among numbers.
        present: The words that are no markers.
        stored: For each of those, its value if the source held it as a number, or else NaN.
        numbers: Those words as numbers, if it is a column of numbers.
    """

    def __init__(self, cells: pd.Series, rules: Rules) -> None:
        self.name = str(cells.name)
        self.lines = cells.index
        self.rules = rules
        self.stated = rules.kinds.get(self.name)
        self.listed = [as_word(value) for value in rules.missing.get(self.name, ())]
        self.codes, distinct = _factorized(cells)
        self.words: Any = np.array(list(map(_tidy, distinct)), object)
        self.is_marker = np.array(
            [word.casefold() in MARKERS or word in self.listed for word in self.words]
        )
        self.markers = set(self.words[self.is_marker]) - {"", *self.listed}
        self.present = self.words[~self.is_marker]
        self.stored = np.array(list(map(_stored_number, distinct)))[~self.is_marker]
        self.numbers = self._parse_numbers() if self.stated in (None, "number") else None

    def _parse_numbers(self) -> numbers.Numbers | None:
        """None if the words are not numbers. A few words among many numbers are a mistake."""
        # A stored number has its value, and must not sway how the text beside it is read.
        is_text = np.isnan(self.stored)
        words = np.where(is_text, self.present, "0").tolist()
        if self.stated and all(word.lower() in _TRUTH for word in words):
            words = [_TRUTH[word.lower()] for word in words]
        found = numbers.parse(words, insist=bool(self.stated) or not is_text.all())
        is_stray = np.isnan(found.values)
        values = np.where(is_text, found.values, self.stored)
        if not self.stated and (is_stray.all() or numbers.are_codes(self.present, values)):
            return None
        if not is_stray.any():
            return replace(found, values=values)
        counts = np.bincount(self.codes)[~self.is_marker]
        are_typos = _are_typos(is_stray, counts) and found.unit != HOURS
        if not (self.stated or are_typos):
            return None
        raise Mistake(
            f"{self.name!r} holds numbers, but {self._first_cell(is_stray)}. Correct it, make it a "
            "missing value with the option `missing`, leave its line out with `skip_lines`, or "
            f"read the column as categories with `kinds: {{{self.name}: category}}`."
        )

    def _first_cell(self, is_chosen: Array) -> str:
        """Such as "line 3 has '12 kg'", for the first row with one of the chosen words."""
        row = np.isin(self.codes, np.flatnonzero(~self.is_marker)[is_chosen]).argmax()
        return f"{self.rules.place} {self.lines[row]} has {self.words[self.codes[row]][:40]!r}"

    def _by_row(self, values: Any, is_missing: Array) -> pd.Series:
        """Each row's value, from one value for each word that is not missing."""
        positions = np.where(is_missing, -1, np.cumsum(~is_missing) - 1)
        by_word = pd.api.extensions.take(values, positions, allow_fill=True)
        return pd.Series(by_word.take(self.codes), copy=False)

    def as_numbers(self, found: numbers.Numbers, mark: Mark | None) -> pd.Series:
        """`mark` is the decimal mark of the table, if that is known."""
        is_text = np.isnan(self.stored)
        if not is_text.all():  # text among a sheet's numbers is what the sheet could not read
            mark = self.rules.decimal
        elif not mark and "," not in "".join(self.present):
            mark = self.rules.usual_decimal
        if found.other is not None and mark is None:
            cell = self._first_cell(is_text & (found.values != found.other))
            raise Mistake(
                f"In {self.name!r}, {cell}, which could have decimals or thousands. Say which mark "
                "the decimals have, with the option `decimal: '.'` or `decimal: ','`."
            )
        parsed = found.other if found.other is not None and mark == "," else found.values
        values = np.where(is_text, parsed, self.stored)
        return self._by_row(as_number_array(values, self.listed), self.is_marker)

    def as_written(self, found: numbers.Numbers) -> pd.Series | None:
        """Few numbers as categories, if they are spelt otherwise than numbers are printed."""
        if len(self.words) > FEW_VALUES or found.unit:
            return None
        labels = list(map(_label, self.present))
        if labels == list(map(as_word, found.values)):
            return None
        return self._as_categories(labels, self.is_marker)

    def _as_categories(self, labels: list[str], is_missing: Array) -> pd.Series:
        return self._by_row(as_categories(pd.Series(labels)).array, is_missing)

    def as_words(self, markers: set[str], notes: list[str]) -> pd.Series | Dates:
        """Each row's date, category or text. What was decided is added to `notes`."""
        is_missing = np.array([word in markers or word in self.listed for word in self.words])
        words = self.words[~is_missing]
        counts = np.bincount(self.codes)[~is_missing]
        if is_missing.all() and not self.stated:
            return self._by_row(np.empty(0), is_missing)

        most_categories = max(FEW_CATEGORIES, min(MAX_CATEGORIES, counts.sum() / 2))
        kind = self.stated or ("text" if len(set(words)) > most_categories else "category")
        if kind == "date" or (not self.stated and dates.look_like_dates(self.present)):
            try:
                return self._as_dates()
            except Mistake as mistake:
                if self.stated:
                    raise
                notes.append(f"{self.name} was kept as text. {mistake.message}")
                kind = "text"
        if kind == "text":
            return self._by_row(pd.Series(words, dtype="str").array, is_missing)

        labels = list(map(_label, words))
        if not self.stated and (usual := _usual_spellings(labels, counts)):
            labels = [usual.get(label, label) for label in labels]
            pairs = listing((f"{one!r} as {other!r}" for one, other in sorted(usual.items())), 3)
            notes.append(
                f"In {self.name}, read {pairs}; `kinds: {{{self.name}: category}}` keeps both."
            )
        return self._as_categories(labels, is_missing)

    def _as_dates(self) -> Dates:
        words = list(map(dates.spelled_out, self.present)) if self.stated else self.present
        order = self.rules.orders.get(self.name)
        last_year = self.rules.last_years.get(self.name)
        found = dates.parse(words, self.name, order, last_year)
        return found._replace(
            clocks=self._by_row(found.clocks.array, self.is_marker),
            instants=self._by_row(found.instants.array, self.is_marker),
        )


def _factorized(cells: pd.Series) -> tuple[Any, list[Any]]:
    """The distinct values, and for each row the position of its own."""
    if kind_of(cells) == "category" and not cells.hasnans:
        cells = without_unused(cells)
        return cells.cat.codes.to_numpy(), cells.cat.categories.tolist()
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        # To pandas True is 1, and noon in London is one o'clock in Paris.
        keys = [f"{type(cell).__name__} {cell}" for cell in cells]
        codes = pd.factorize(np.array(keys, object))[0]
        return codes, cells.iloc[np.unique(codes, return_index=True)[1]].tolist()
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return codes, distinct.tolist()


def _stored_number(cell: object) -> float:
    """NaN for text, and for an integer that a float would round."""
    if isinstance(cell, float | Decimal | np.floating) or (type(cell) is int and abs(cell) < 2**53):
        return float(cell)
    return np.nan


def _tidy(value: object) -> str:
    if isinstance(value, str):
        return with_plain_spaces(unicodedata.normalize("NFC", value)).strip()
    return as_text(value) or ""


def with_plain_spaces(text: str) -> str:
    return _NO_BREAK_SPACE.sub(" ", text)


def _label(word: str) -> str:
    """One spelling for what spreadsheets write in several: TRUE and true, 2.0 and 2."""
    if word.lower() in _TRUTH:
        return word.lower()
    return re.sub(r"^(-?\d+)\.0$", r"\1", word)


def _usual_spellings(labels: Iterable[str], counts: Array) -> dict[str, str]:
    """The commonest spelling for those that differ from it only by case, as YES does from Yes.

    Case can be the meaning, as in m and M or the genotypes Aa and AaBb; such columns keep theirs.
    """
    frequency = Counter[str]()
    for label, size in sorted(zip(labels, counts, strict=True)):
        frequency[label] += size
    commonest: dict[str, str] = {}
    usual = {}
    for label, _ in frequency.most_common():
        word = label.casefold()
        spelling = commonest.setdefault(word, label)
        if spelling != label:
            is_short_code = len(word) < 3 and word not in ("no", "y", "n")
            plain = {label.lower(), label.upper(), label.capitalize(), label.title()}
            if is_short_code or not {label, spelling} <= plain:
                return {}
            usual[label] = spelling
    return usual


def _are_typos(strays: Array, counts: Array) -> bool:
    """Whether the words among a column's numbers are mistakes, and not its categories."""
    if len(strays) <= FEW_CATEGORIES and counts[strays].min() > 2:  # such as 0, 1, 2, 3+
        return False
    word_rows = counts[strays].sum()
    number_rows = counts[~strays].sum()
    few_words = strays.sum() <= 3 and (~strays).sum() > FEW_CATEGORIES
    few_rows = 9 * word_rows <= number_rows or (word_rows == 1 and number_rows > 2)
    return few_words or few_rows


def as_number_array(values: Any, listed: Sequence[str | float]) -> Any:
    """Floats with the listed values as NaN; as integers if they all are whole."""
    if codes := [as_word(value) for value in listed]:
        values = np.where(np.isin(values, numbers.parse(codes, insist=True).values), np.nan, values)
    are_whole = np.array_equal(values, np.round(values)) and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if are_whole else values
