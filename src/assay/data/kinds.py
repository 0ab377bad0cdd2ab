"""From cells to numbers, categories, dates and text. The rules look at each distinct word once."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from assay.data import dates, numbers
from assay.data.dataset import Dataset, Kind, as_categories, as_word, columns_of, kind_of
from assay.data.dates import Order
from assay.data.numbers import MARKERS, Mark
from assay.errors import Mistake, collecting, raise_any
from assay.text import count, listing, quoted

FEW_CATEGORIES = 20  # so few words are categories, however few the rows
MAX_CATEGORIES = 500
ALWAYS_GAPS = frozenset({"", "?", "NaN", "NULL", "#N/A"})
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
    place: str = "row"  # what the index counts


class _Words:
    """A column of text as its distinct words, and the word of each row."""

    def __init__(self, cells: pd.Series, rules: Rules) -> None:
        self.name, self.lines, self.rules = str(cells.name), cells.index, rules
        self.stated = rules.kinds.get(self.name)
        if kind_of(cells) == "category" and not cells.hasnans:
            self.codes, distinct = cells.cat.codes.to_numpy(), cells.cat.categories.tolist()
        else:  # objects go by their words, since to pandas True is 1
            cells = cells.map(_tidy) if cells.dtype == object else cells
            self.codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        self.words = np.array([_tidy(value) for value in distinct], object)
        self.listed = [as_word(value) for value in rules.missing.get(self.name, ())]
        self.marked = np.array(
            [word.casefold() in MARKERS or word in self.listed for word in self.words], bool
        )
        self.rows = np.bincount(self.codes, minlength=len(self.words))
        self.numbers = self._as_numbers()

    def _as_numbers(self) -> numbers.Numbers | None:
        if self.stated not in (None, "number"):
            return None
        words, rows = self.words[~self.marked].tolist(), self.rows[~self.marked]
        found = numbers.parse(words, insist=bool(self.stated))
        strays = np.isnan(found.values)
        if not self.stated and (strays.all() or numbers.are_codes(words, found.values)):
            return None
        if not strays.any():
            return found
        if self.stated or _are_slips(strays, rows):
            raise self._stray(np.flatnonzero(~self.marked)[strays])
        return None

    def _stray(self, positions: Any) -> Mistake:
        first = self.codes[np.isin(self.codes, positions).argmax()]
        word, line = self.words[first][:40], self._line(first)
        more = self.rows[positions].sum() - 1
        others = f" (and {count(more, 'more cell')} like it)" if more else ""
        skipping = f", leave the line out with `skip_lines: [{line}]`"
        if line == self.lines[0]:
            skipping += f", make it the header with `header: {line}`"
        return Mistake(
            f"{self.name!r} holds numbers, but {self.rules.place} {line} has {word!r}{others}. "
            f"Mend it, make it a gap with the option `missing: [{word!r}]`"
            f"{skipping if self.rules.place == 'line' else ''}, or read the column as words with "
            f"`kinds: {{{self.name}: category}}`."
        )

    def _line(self, position: int) -> int:
        return self.lines[(self.codes == position).argmax()]

    def markers(self) -> set[str]:
        return set(self.words[self.marked]) - {"", *self.listed}

    def as_numbers(self, mark: Mark | None) -> pd.Series:
        assert self.numbers is not None
        found = self.numbers
        values = np.full(len(self.words), np.nan)
        values[~self.marked] = found.values
        if found.other is not None and (mark := mark or self._usual_mark()) is None:
            position = np.flatnonzero(~self.marked)[(found.values != found.other).argmax()]
            raise Mistake(
                f"In {self.name!r}, {self.words[position]!r} on {self.rules.place} "
                f"{self._line(position)} could have decimals or thousands. Say which mark the "
                "decimals have, with the option `decimal: '.'` or `decimal: ','`."
            )
        if found.other is not None and mark == ",":
            values[~self.marked] = found.other
        return _finished(values[self.codes], self.listed)

    def _usual_mark(self) -> Mark | None:
        has_commas = "," in "".join(self.words[~self.marked])
        return None if has_commas else self.rules.usual_decimal

    def as_words(self, markers: set[str]) -> tuple[pd.Series, Order | None, list[str]]:
        """Dates, categories or text; the order of any dates; and notes."""
        gaps = np.array([word in markers or word in self.listed for word in self.words], bool)
        words, notes = self.words[~gaps].tolist(), []
        if not words and not self.stated:
            return pd.Series(np.full(len(self.codes), np.nan)), None, []
        present = self.words[~self.marked].tolist()
        if self.stated == "date" or (not self.stated and dates.look_like_dates(present)):
            try:
                return (*self._as_dates(present), [])
            except Mistake as mistake:
                if self.stated:
                    raise
                notes = [f"{self.name} was kept as text. {mistake.message}"]
        most = max(FEW_CATEGORIES, min(MAX_CATEGORIES, self.rows[~gaps].sum() / 2))
        few = len(set(words)) <= most and not notes
        if self.stated == "category" or (few and not self.stated):
            labels = [None if gap else _label(w) for w, gap in zip(self.words, gaps, strict=True)]
            usual = {} if self.stated else _usual_spellings(labels, self.rows)
            distinct = as_categories(
                pd.Series([usual.get(one, one) for one in labels], dtype=object)
            )
            if usual:
                pairs = listing((f"{one!r} as {other!r}" for one, other in usual.items()), 3)
                option = f"`kinds: {{{self.name}: category}}`"
                notes.append(f"In {self.name}, read {pairs}; {option} keeps them apart.")
        else:
            distinct = pd.Series(np.where(gaps, np.nan, self.words), dtype="str")
        return pd.Series(distinct.array.take(self.codes)), None, notes

    def _as_dates(self, words: list[str]) -> tuple[pd.Series, Order | None]:
        words = [dates.spelled_out(word) for word in words] if self.stated else words
        moments = np.full(len(self.words), np.datetime64("NaT", "us"))
        moments[~self.marked], order = dates.parse(
            words, self.name, self.rules.orders.get(self.name)
        )
        return pd.Series(moments[self.codes]), order


def _tidy(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None or pd.isna(value) is True else as_word(value)
    return value.strip() if value.isascii() else unicodedata.normalize("NFC", value).strip()


def _label(word: str) -> str:
    """One spelling for what spreadsheets write in several: TRUE and true, 2.0 and 2."""
    if word.lower() in ("true", "false"):
        return word.lower()
    return word[:-2] if _WHOLE.fullmatch(word) else word


def _usual_spellings(labels: Sequence[str | None], rows: Any) -> dict[str | None, str]:
    """The commonest spelling for those that differ from it only by case, as YES does from Yes.

    Case can be the meaning, as in m and M or the genotypes Aa and AaBb; such columns keep theirs.
    """
    alike: dict[str, Counter[str]] = defaultdict(Counter)
    for label, size in zip(labels, rows, strict=True):
        if label:
            alike[label.casefold()][label] += size
    usual: dict[str | None, str] = {}
    for word, spellings in alike.items():
        if len(spellings) > 1:
            commonest = max(sorted(spellings), key=spellings.__getitem__)
            cases = (str.lower, str.upper, str.capitalize, str.title)
            plain = {case(commonest) for case in cases}
            if (len(word) < 3 and word not in ("no", "y", "n")) or spellings.keys() - plain:
                return {}
            usual |= {one: commonest for one in spellings if one != commonest}
    return usual


def _are_slips(strays: Any, rows: Any) -> bool:
    """Whether the words among a column's numbers are slips, rather than the column being words."""
    in_words, in_numbers = rows[strays].sum(), rows[~strays].sum()
    if len(strays) <= FEW_CATEGORIES and rows[strays].min() > 2:  # such as 0, 1, 2, 3+
        return False
    few_words = strays.sum() <= 3 and (~strays).sum() > FEW_CATEGORIES
    return bool(few_words or in_words * 9 <= in_numbers or (in_words == 1 and in_numbers > 2))


def _finished(values: Any, listed: Sequence[str | float]) -> pd.Series:
    """Floats with the listed values as gaps; as whole numbers if they all are."""
    if codes := [as_word(value) for value in listed]:
        values = np.where(np.isin(values, numbers.parse(codes, insist=True).values), np.nan, values)
    whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
    return pd.Series(values.astype(np.int64) if whole else values)


def _as_typed(column: pd.Series, rules: Rules) -> pd.Series | None:
    """A column that came with a kind, as from Parquet; None if it has to be read from its words."""
    name, kind = str(column.name), kind_of(column)
    if rules.kinds.get(name, kind) != kind or column.dtype.kind == "b":
        return None
    if kind == "date":
        moments = pd.to_datetime(column, utc=True).dt.tz_localize(None)
        return pd.Series(moments.to_numpy("datetime64[us]"))
    if kind != "number":
        return None
    values = column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind in "iu" and (np.abs(values) >= 2**53).any():
        return None
    return _finished(values, rules.missing.get(name, ()))


def read_cells(cells: pd.DataFrame, rules: Rules) -> tuple[Dataset, dict[str, Any]]:
    """The data, and what its cells were found to mean: `text_gaps`, `decimal` and `dates`."""
    columns = {name: _as_typed(column, rules) for name, column in cells.items()}
    worded: list[_Words] = []
    mistakes: list[Mistake] = []
    for name in [name for name, column in columns.items() if column is None]:
        with collecting(mistakes):
            worded.append(_Words(cells[name], rules))
    raise_any(mistakes[:5])
    numeric = {one: one.numbers for one in worded if one.numbers}
    proven = {found.mark for found in numeric.values()} - {None}
    proven |= {"."} if len(worded) < len(columns) else set()
    mark = rules.decimal or (next(iter(proven)) if len(proven) == 1 else None)
    markers = {marker for one in numeric for marker in one.markers()}
    text_gaps = sorted(markers - ALWAYS_GAPS) if rules.text_gaps is None else list(rules.text_gaps)
    notes, orders = [], dict[str, Order]()
    for one in worded:
        if one.numbers:
            columns[one.name] = one.as_numbers(mark)
        else:
            columns[one.name], order, said = one.as_words({*text_gaps, *ALWAYS_GAPS})
            orders |= {one.name: order} if order else {}
            notes += said
    units = {one.name: found.unit for one, found in numeric.items() if found.unit}
    table = pd.DataFrame(columns, index=pd.RangeIndex(len(cells)))
    notes += _about_gaps(worded, {*text_gaps, *ALWAYS_GAPS}, rules)
    notes += ["Decimals follow a comma."] if "," in (mark, *proven) else []
    notes += [f"Dates in {name} have the {one.replace('_', ' ')}." for name, one in orders.items()]
    notes += [
        f"{name} holds numbers that may be dates; `kinds: {{{name}: date}}` reads them so."
        for name in columns_of(table, "number")
        if "date" in name.lower() and table[name].between(20_000, 60_000).all()
    ]
    if units:
        notes.append(f"Took the unit off the numbers of {listing(units)}.")
    found = {"text_gaps": text_gaps, "decimal": mark, "dates": orders}
    return Dataset(table, units=units, notes=tuple(notes)), found


def _about_gaps(worded: list[_Words], text_gaps: set[str], rules: Rules) -> list[str]:
    in_numbers = {word for one in worded if one.numbers for word in one.markers()}
    in_words = {word for one in worded if not one.numbers for word in one.markers()}
    listed = {as_word(value) for values in rules.missing.values() for value in values}
    notes = []
    if gaps := in_numbers | (in_words & text_gaps) | listed:
        notes.append(f"Read {quoted(sorted(gaps))} as a gap.")
    if spread := sorted(in_words & text_gaps - ALWAYS_GAPS):
        notes.append(f"Among words too, {quoted(spread)} is a gap; `text_gaps: []` keeps it.")
    if kept := sorted(in_words - text_gaps):
        notes.append(f"Among words, {quoted(kept)} is a value; `missing` would make it a gap.")
    return notes
