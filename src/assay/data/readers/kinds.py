"""From cells to numbers, categories, dates and text. The rules look at each distinct word once."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data import dates, numbers
from assay.data.dataset import (
    Dataset,
    Kind,
    as_categories,
    as_text,
    as_word,
    kind_of,
    without_unused,
)
from assay.data.dates import Dates, Order
from assay.data.numbers import HOURS, MARKERS, Mark
from assay.errors import Mistake, collecting, raise_any
from assay.text import count, listing, quoted

FEW_CATEGORIES = 20  # so few words are categories, however few the rows
MAX_CATEGORIES = 500
FEW_VALUES = 100  # so few numbers may be classes, whose spelling matters
ALWAYS_MISSING = frozenset({"", "?", "NaN", "NULL", "#N/A"})
_ORDINARY_WORDS = frozenset({"none", "missing"})  # too often a real answer to mean a missing value
_WIDE = 40  # columns
_TRUTH = {"true": "1", "false": "0"}
_NUMBER_TYPES = (float, Decimal, np.floating, np.signedinteger, np.unsignedinteger)
_NO_BREAK_SPACE = re.compile("[\xa0\u2000-\u200a\u202f]")  # and others that look like a space
_WHOLE = re.compile(r"-?\d+\.0")


@dataclass(frozen=True)
class Rules:
    """The reading options that concern cells, by column where they can differ."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)
    missing: Mapping[str, Sequence[str | float]] = field(default_factory=dict)
    text_gaps: Sequence[str] | None = None
    decimal: Mark | None = None
    usual_decimal: Mark | None = "."  # where neither the option nor any column settles it
    orders: Mapping[str, Order | None] = field(default_factory=dict)
    last_years: Mapping[str, int | None] = field(default_factory=dict)
    shown: Mapping[str, str] = field(default_factory=dict)  # the units in a sheet's formats
    markers: Collection[str] = ()  # of missing values in the columns that are numbers already
    utc: bool = False  # a model of format 1 learned from times that were moved to UTC
    place: str = "row"  # what the index counts


class _TextColumn:
    """A column as its distinct words. Every array but `codes` has one entry for each word.

    Attributes:
        codes: For each row, the position of its word.
        exact: The value of a word that the source held as a number, or else NaN.
        listed: The markers that the option `missing` gives for this column.
        is_marker: Whether a word would be a missing value among numbers.
        counts: How many rows have each word.
        numbers: The other words as numbers, if it is a column of numbers.
    """

    def __init__(self, cells: pd.Series, rules: Rules) -> None:
        self.name = str(cells.name)
        self.lines = cells.index
        self.rules = rules
        self.stated = rules.kinds.get(self.name)
        self.codes, distinct = _factorized(cells)
        self.words, self.exact = _words_and_numbers(distinct)
        self.listed = [as_word(value) for value in rules.missing.get(self.name, ())]
        self.is_marker = _among(map(str.casefold, self.words), MARKERS)
        self.is_marker |= _among(self.words, self.listed)
        self.counts = np.bincount(self.codes, minlength=len(self.words))
        self.numbers = self._as_numbers()

    def _as_numbers(self) -> numbers.Numbers | None:
        if self.stated not in (None, "number"):
            return None
        words = self.words[~self.is_marker].tolist()
        if self.stated and all(word.lower() in _TRUTH for word in words):
            words = [_TRUTH[word.lower()] for word in words]
        found = _parsed(words, self.exact[~self.is_marker], insist=bool(self.stated))
        strays = np.isnan(found.values)
        if not self.stated and (strays.all() or numbers.are_codes(words, found.values)):
            return None
        if not strays.any():
            return found
        if self.stated or (
            _are_typos(strays, self.counts[~self.is_marker]) and found.unit != HOURS
        ):
            raise self._stray(np.flatnonzero(~self.is_marker)[strays])
        return None

    def _stray(self, positions: Any) -> Mistake:
        first = self.codes[np.isin(self.codes, positions).argmax()]
        word, line = self.words[first][:40], self._line(first)
        more = self.counts[positions].sum() - 1
        others = f" (and {count(more, 'more cell')} like it)" if more else ""
        skipping = f", leave the line out with `skip_lines: [{line}]`"
        if line == self.lines[0]:
            skipping += f", make it the header with `header: {line}`"
        return Mistake(
            f"{self.name!r} holds numbers, but {self.rules.place} {line} has {word!r}{others}. "
            f"Correct it, make it a missing value with the option `missing: [{word!r}]`"
            f"{skipping if self.rules.place == 'line' else ''}, or read the column as categories "
            f"with `kinds: {{{self.name}: category}}`."
        )

    def _line(self, position: int) -> int:
        return self.lines[(self.codes == position).argmax()]

    def markers(self) -> set[str]:
        return set(self.words[self.is_marker]) - {"", *self.listed}

    def as_numbers(self, mark: Mark | None) -> pd.Series:
        assert self.numbers is not None
        found = self.numbers
        values = np.full(len(self.words), np.nan)
        values[~self.is_marker] = found.values
        if not np.isnan(self.exact).all():  # text among a sheet's numbers is what it could not read
            mark = self.rules.decimal or found.mark
        elif not mark and "," not in "".join(self.words[~self.is_marker]):
            mark = self.rules.usual_decimal
        if found.other is not None and mark is None:
            position = np.flatnonzero(~self.is_marker)[(found.values != found.other).argmax()]
            raise Mistake(
                f"In {self.name!r}, {self.words[position]!r} on {self.rules.place} "
                f"{self._line(position)} could have decimals or thousands. Say which mark the "
                "decimals have, with the option `decimal: '.'` or `decimal: ','`."
            )
        if found.other is not None and mark == ",":
            values[~self.is_marker] = found.other
        return pd.Series(_finished(values, self.listed).take(self.codes), copy=False)

    def as_written(self) -> pd.Series | None:
        """Few numbers as categories, if they are spelt otherwise than numbers are printed."""
        assert self.numbers is not None
        if len(self.words) > FEW_VALUES or self.numbers.unit:
            return None
        labels = [_label(word) for word in self.words[~self.is_marker]]
        if labels == [as_word(value) for value in self.numbers.values]:
            return None
        return self._by_row(as_categories(self._labels(self.is_marker)))

    def _labels(self, is_missing: Array) -> pd.Series:
        return pd.Series(list(map(_label, self.words)), dtype=object).mask(is_missing)

    def _by_row(self, by_word: pd.Series) -> pd.Series:
        return pd.Series(by_word.array.take(self.codes), copy=False)

    def as_words(self, markers: set[str]) -> tuple[pd.Series | Dates, list[str]]:
        """Each row's date, category or text; and notes."""
        is_missing = _among(self.words, {*markers, *self.listed})
        if is_missing.all() and not self.stated:
            return pd.Series(np.full(len(self.codes), np.nan)), []

        notes = []
        present = self.words[~self.is_marker].tolist()
        if self.stated == "date" or (not self.stated and dates.look_like_dates(present)):
            try:
                return self._as_dates(present), []
            except Mistake as mistake:
                if self.stated:
                    raise
                notes = [f"{self.name} was kept as text. {mistake.message}"]

        if self.stated == "category":
            return self._by_row(as_categories(self._labels(is_missing))), []
        most = max(FEW_CATEGORIES, min(MAX_CATEGORIES, self.counts[~is_missing].sum() / 2))
        if self.stated or notes or len(set(self.words[~is_missing])) > most:
            return self._by_row(pd.Series(self.words, dtype="str").mask(is_missing)), notes

        labels = self._labels(is_missing)
        if usual := _usual_spellings(labels[~is_missing], self.counts[~is_missing]):
            labels = labels.replace(usual)
            pairs = listing((f"{one!r} as {other!r}" for one, other in sorted(usual.items())), 3)
            option = f"`kinds: {{{self.name}: category}}`"
            notes.append(f"In {self.name}, read {pairs}; {option} keeps them apart.")
        return self._by_row(as_categories(labels)), notes

    def _as_dates(self, words: list[str]) -> Dates:
        words = [dates.spelled_out(word) for word in words] if self.stated else words
        order, last_year = self.rules.orders.get(self.name), self.rules.last_years.get(self.name)
        found = dates.parse(words, self.name, order, last_year)
        clocks = np.full(len(self.words), np.datetime64("NaT", "us"))
        offsets = np.zeros(len(self.words), "timedelta64[m]")
        clocks[~self.is_marker], offsets[~self.is_marker] = found.clocks, found.offsets
        return replace(found, clocks=clocks[self.codes], offsets=offsets[self.codes])


def _factorized(cells: pd.Series) -> tuple[Any, list[Any]]:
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


def _words_and_numbers(values: list[Any]) -> tuple[Any, Any]:
    """What a typed source holds as a number stays that number, whatever its word looks like."""
    if set(map(type, values)) == {str} and all(map(str.isascii, values)):
        return np.array(list(map(str.strip, values)), object), np.full(len(values), np.nan)
    exact = [float(value) if _is_number(value) else np.nan for value in values]
    return np.array(list(map(_tidy, values)), object), np.array(exact)


def _among(words: Iterable[str], some: Collection[str]) -> Any:
    return np.fromiter(map(some.__contains__, words), bool)


def _is_number(value: object) -> bool:
    if type(value) is int:
        return abs(value) < 2**1023
    return isinstance(value, _NUMBER_TYPES) and not isinstance(value, np.timedelta64)


def _parsed(words: list[str], exact: Any, *, insist: bool) -> numbers.Numbers:
    """The words as numbers, but for those whose value is known."""
    if (unknown := np.isnan(exact)).all():
        return numbers.parse(words, insist=insist)
    found = numbers.parse(np.array(words, object)[unknown].tolist(), insist=True)
    if found.unit:  # which the others lack
        return numbers.Numbers(exact)
    values, other = exact.copy(), exact.copy()
    values[unknown], other[unknown] = found.values, found.other if found.other is not None else 0
    return replace(found, values=values, other=None if found.other is None else other)


def _tidy(value: object) -> str:
    if isinstance(value, str):
        return with_plain_spaces(unicodedata.normalize("NFC", value)).strip()
    return as_text(value) or ""


def with_plain_spaces(text: str) -> str:
    return _NO_BREAK_SPACE.sub(" ", text)


def _label(word: str) -> str:
    """One spelling for what spreadsheets write in several: TRUE and true, 2.0 and 2."""
    if word.lower() in ("true", "false"):
        return word.lower()
    return word[:-2] if _WHOLE.fullmatch(word) else word


def _usual_spellings(labels: Iterable[str], counts: Array) -> dict[str, str]:
    """The commonest spelling for those that differ from it only by case, as YES does from Yes.

    Case can be the meaning, as in m and M or the genotypes Aa and AaBb; such columns keep theirs.
    """
    alike: dict[str, Counter[str]] = defaultdict(Counter)
    for label, size in zip(labels, counts, strict=True):
        alike[label.casefold()][label] += size
    usual: dict[str, str] = {}
    for word, spellings in alike.items():
        if len(spellings) > 1:
            commonest = max(sorted(spellings), key=spellings.__getitem__)
            cases = (str.lower, str.upper, str.capitalize, str.title)
            plain = {case(commonest) for case in cases}
            is_short_code = len(word) < 3 and word not in ("no", "y", "n")
            if is_short_code or spellings.keys() - plain:
                return {}
            usual |= {one: commonest for one in spellings if one != commonest}
    return usual


def _are_typos(strays: Array, counts: Array) -> bool:
    """Whether the words among a column's numbers are mistakes, and not its categories."""
    if len(strays) <= FEW_CATEGORIES and counts[strays].min() > 2:  # such as 0, 1, 2, 3+
        return False
    word_rows = counts[strays].sum()
    number_rows = counts[~strays].sum()
    few_words = strays.sum() <= 3 and (~strays).sum() > FEW_CATEGORIES
    few_rows = 9 * word_rows <= number_rows or (word_rows == 1 and number_rows > 2)
    return bool(few_words or few_rows)


def _finished(values: Any, listed: Sequence[str | float]) -> Any:
    """Floats with the listed values as NaN; as integers if they all are whole."""
    if codes := [as_word(value) for value in listed]:
        values = np.where(np.isin(values, numbers.parse(codes, insist=True).values), np.nan, values)
    are_whole = np.array_equal(values, np.round(values)) and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if are_whole else values


def _as_typed(column: pd.Series, rules: Rules) -> pd.Series | Dates | None:
    """A column that came with a kind, as from Parquet; None if it has to be read from its words."""
    name, stated = str(column.name), rules.kinds.get(str(column.name))
    if column.dtype.kind == "M" and stated in (None, "date"):
        clocks = column.dt.tz_localize(None).to_numpy("datetime64[us]")
        utc = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
        return Dates(clocks, np.where(np.isnat(clocks), np.timedelta64(0, "us"), clocks - utc))
    if stated not in (None, "number"):
        return None
    if column.dtype == object:
        holds = pd.api.types.infer_dtype(column)
        if holds not in ("floating", "integer", "mixed-integer-float", "decimal"):
            return None
    elif column.dtype.kind not in "iuf":
        return None
    try:
        values = column.to_numpy(float, na_value=np.nan)
    except OverflowError:
        return None
    if column.dtype.kind != "f" and (np.abs(values) >= 2**53).any():
        return None
    return pd.Series(_finished(values, rules.missing.get(name, ())), copy=False)


def read_cells(cells: pd.DataFrame, rules: Rules) -> tuple[Dataset, dict[str, Any]]:
    """The data, and what its cells were found to mean, for reading later rows alike."""
    columns: dict[str, Any] = {str(name): _as_typed(one, rules) for name, one in cells.items()}
    texts: list[_TextColumn] = []
    mistakes: list[Mistake] = []
    for name, column in columns.items():
        if column is None:
            with collecting(mistakes):
                texts.append(_TextColumn(cells[name], rules))
    raise_any(mistakes[:5])
    numeric = {text: text.numbers for text in texts if text.numbers}

    # A column that shows its decimal mark settles it for those that do not.
    proven = {found.mark for found in numeric.values()} - {None}
    if any((one % 1 > 0).any() for one in columns.values() if isinstance(one, pd.Series)):
        proven.add(".")
    mark = rules.decimal or (next(iter(proven)) if len(proven) == 1 else None)

    # What marks a missing value among numbers does so in the text columns too.
    markers = set(rules.markers).union(*(text.markers() for text in numeric))
    shared = [one for one in sorted(markers - ALWAYS_MISSING) if one.lower() not in _ORDINARY_WORDS]
    text_gaps = shared if rules.text_gaps is None else list(rules.text_gaps)
    errors = {word for text in texts for word in text.markers() if word.lower() in numbers.ERRORS}
    text_markers = {*text_gaps, *ALWAYS_MISSING, *errors}

    notes = []
    for text in texts:
        if text.numbers:
            columns[text.name] = text.as_numbers(mark)
        else:
            columns[text.name], about_words = text.as_words(text_markers)
            notes += about_words
    notes += _about_missing(texts, markers, text_markers, rules)
    if "," in (mark, *proven):
        notes.append("The decimal mark is a comma.")
    units = {text.name: found.unit for text, found in numeric.items() if found.unit}
    notes += _about_units(units) + _apply_formats(columns, units, rules)
    notes += _find_serial_dates(columns, units, rules)

    dated = {name: one for name, one in columns.items() if isinstance(one, Dates)}
    columns, about_dates = _with_dates(columns, rules)
    written = {one.name: one.as_written() for one in numeric if one.name not in dated}
    data = Dataset(
        # Copying puts the columns into a few blocks, without which pandas is slow on wide tables.
        pd.DataFrame(columns, index=pd.RangeIndex(len(cells)), copy=len(columns) > _WIDE),
        units=units,
        notes=(*notes, *about_dates),
        hidden=frozenset(columns.keys() - set(cells)),
        written={name: one for name, one in written.items() if one is not None},
    )
    return data, {
        "text_gaps": text_gaps,
        "decimal": mark,
        "dates": {name: one.order for name, one in dated.items() if one.order},
        "last_years": {name: one.later_last_year() for name, one in dated.items() if one.last_year},
    }


def _about_units(units: Mapping[str, str]) -> list[str]:
    notes = []
    if others := [name for name, unit in units.items() if unit != HOURS]:
        notes.append(f"Removed the unit from the numbers in {listing(others)}.")
    if timed := [name for name, unit in units.items() if unit == HOURS]:
        notes.append(f"Read {listing(timed)} in hours: 1:30:00 is 1.5.")
    return notes


def _apply_formats(columns: dict[str, Any], units: dict[str, str], rules: Rules) -> list[str]:
    """Make a sheet's numbers what it shows, and what a CSV file of it would hold."""
    shown = {
        name: unit
        for name, unit in rules.shown.items()
        if isinstance(columns[name], pd.Series) and kind_of(columns[name]) == "number"
    }
    units |= shown
    percentages = [name for name, unit in shown.items() if unit == "%"]
    for name in percentages:
        values = np.array([as_percentage(value) for value in columns[name]])
        columns[name] = pd.Series(_finished(values, rules.missing.get(name, ())))
    return [f"Read {listing(percentages)} as the sheet shows it: 5% is 5."] if percentages else []


def as_percentage(share: float) -> float:
    return float(f"{share * 100:.15g}")  # 0.07 * 100 is 7.000000000000001


def _find_serial_dates(columns: dict[str, Any], units: Collection[str], rules: Rules) -> list[str]:
    notes = []
    for name, column in columns.items():
        may_be_date = (
            isinstance(column, pd.Series) and name not in units and name not in rules.kinds
        )
        if may_be_date and kind_of(column) == "number" and dates.are_serial(name, column):
            clocks = dates.as_dates(column.rename(name)).to_numpy("datetime64[us]")
            columns[name] = Dates(clocks, np.zeros(len(clocks), "timedelta64[m]"))
            option = f"`kinds: {{{name}: number}}`"
            notes.append(f"Read the numbers in {name} as dates; {option} keeps them numbers.")
    return notes


def _with_dates(columns: Mapping[str, Any], rules: Rules) -> tuple[dict[str, Any], list[str]]:
    """Dates as columns of their clocks. Where those mislead, a column of instants follows."""
    finished, notes = {}, []
    for name, found in columns.items():
        if not isinstance(found, Dates):
            finished[name] = found
            continue
        finished[name] = pd.Series(found.clocks - found.offsets if rules.utc else found.clocks)
        notes += found.notes(name)
        instants = dates.in_utc(name)
        if rules.utc or instants in columns:
            continue
        if instants in rules.kinds or found.clocks_mislead():
            finished[instants] = pd.Series(found.clocks - found.offsets)
            notes.append(
                f"The times in {name} are in several zones. It holds them as they are written, "
                f"and the added column {instants!r}, which is no feature, gives their order."
            )
    return finished, notes


def _about_missing(
    texts: list[_TextColumn], in_numbers: set[str], text_markers: set[str], rules: Rules
) -> list[str]:
    in_text = {word for text in texts if not text.numbers for word in text.markers()}
    listed = {as_word(value) for values in rules.missing.values() for value in values}
    notes = []
    if missing := sorted(in_numbers | (in_text & text_markers) | listed):
        notes.append(f"Read {quoted(missing)} as a missing value.")
    if shared := sorted(one for one in in_text & text_markers - ALWAYS_MISSING if one[0] != "#"):
        notes.append(
            f"In text columns too, {quoted(shared)} is a missing value; `text_gaps: []` keeps it."
        )
    if kept := sorted(in_text - text_markers):
        notes.append(
            f"In text columns, {quoted(kept)} is a value; the option `missing` makes it missing."
        )
    return notes
