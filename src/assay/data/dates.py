"""Dates as people write them. The order of day and month is never guessed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from assay.data.dataset import as_word, is_numeric, kind_of
from assay.data.numbers import HOURS, on_24_hour_clock
from assay.data.ordering import MONTH_NUMBERS
from assay.errors import Mistake

Order = Literal["day_first", "month_first", "year_first"]
_PARTS = {
    "day_first": ("day", "month", "year"),
    "month_first": ("month", "day", "year"),
    "year_first": ("year", "month", "day"),
}
_TIME = (
    r"(?:,?[ T]+(?P<hour>\d\d?):(?P<minute>\d\d)(?P<second>:\d\d(?:\.\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<zone>[-+]\d\d(?::?\d\d)?))?)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SPELLINGS = [
    re.compile(spelling + _TIME, re.IGNORECASE | re.ASCII)
    for spelling in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<one>\d\d?)(?P<mark>[-/.])(?P<two>\d\d?)(?P=mark)(?P<year>\d{4})",
        r"(?P<one>\d\d?)(?P<mark>[-/]|(?<=\d\d)\.(?=\d\d))(?P<two>\d\d?)(?P=mark)(?P<year>\d\d)",
        rf"(?:[a-z]+, )?{_DAY}\.?[- ](?P<month>[a-z]{{3,9}})\.?,?[- ](?P<year>\d{{4}}|\d\d)",
        rf"(?:[a-z]+, )?(?P<month>[a-z]{{3,9}})\.? {_DAY},? (?P<year>\d{{4}})",
        r"(?P<month>[a-z]{3,9})[- ](?P<year>\d{4})",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)",
    )
]
# Spellings that count as dates only where the user, or a step, says that the column holds dates.
_WHEN_STATED = {
    r"(\d{4})": r"\1-01-01",
    r"(\d{4})(\d\d)(\d\d)": r"\1-\2-\3",
    r"(\d{4})(?:[-/ Mm年]|(?=\d\d))(\d\d?)月?": r"\1-\2-1",
    r"(\d{4})年(\d\d?)月(\d\d?)日": r"\1-\2-\3",
    r"(\d\d?)[-/](\d{4})": r"\2-\1-1",
    r"(\d{4})[- ]([A-Za-z]{3,9})": r"\2 \1",
    r"([A-Za-z]{3,9})[-' ]+(\d\d)": r"1-\1-\2",
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
_CALLED_A_DATE = re.compile(
    r"(?<![a-z])(?:date|datum|dob)|Date|(?<![A-Z])(?:DATE|DOB|Datum)|^[Dd]ay$"
)


class Dates(NamedTuple):
    """Words, read as dates."""

    clocks: pd.Series  # as they are written
    instants: pd.Series  # in UTC
    order: Order | None = None  # of day and month, if that mattered
    last_year: int | None = None  # the latest that two digits were taken to mean, if any had two

    def clocks_mislead(self) -> bool:
        """Whether a change of zone reorders the times, or breaks their even steps."""
        if (self.clocks - self.instants).nunique() < 2:
            return False
        instants = self.instants.dropna().sort_values()
        by_instant = instants.diff()
        by_clock = self.clocks[instants.index].diff()
        reordered = not self.clocks.rank().equals(self.instants.rank())
        return reordered or by_instant.nunique() < by_clock.nunique()

    def later_last_year(self) -> int:
        """For later rows: as far ahead as leaves these dates in their century."""
        first = self.clocks.min().year
        return int(min(first + 99, max(self.last_year or 0, first + 79)))

    def notes(self, name: str) -> list[str]:
        notes = [f"Dates in {name} have the {self.order.replace('_', ' ')}."] if self.order else []
        if self.last_year:
            notes.append(
                f"Two-digit years in {name} were read as dates from {self.clocks.min().year} to "
                f"{self.clocks.max().year}. The option `last_year` moves that century."
            )
        return notes


def _fields(word: str) -> dict[str, Any] | None:
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(word):
            fields = match.groupdict()
            if (month := fields.get("month", "1").lower()).isdigit() or month in MONTH_NUMBERS:
                return fields
    return None


def look_like_dates(words: Sequence[str]) -> bool:
    sample = words[:: max(1, len(words) // 50)]
    return sum(_fields(word) is not None for word in sample) > 0.7 * len(sample)


def parse(
    words: Sequence[str], name: object, order: Order | None = None, last_year: int | None = None
) -> Dates:
    """`order` settles what the words leave open."""
    if all(map(_ISO.fullmatch, words)):
        clocks = _moments(words)
        readings = [Dates(clocks, clocks)]
    else:
        fields = list(map(_fields, words))
        readings = [_read(fields, one, last_year) for one in _orders(fields, order)]
    valid = {one.order: one for one in readings if not one.instants.hasnans}
    if not valid:
        is_unread = min((one.instants.isna() for one in readings), key=np.sum)
        raise Mistake(
            f"{name!r} holds {words[is_unread.argmax()][:40]!r}, which is not a date, or not "
            "written as the others are. Correct it, or list it under the option `missing`."
        )
    if order in valid:
        return valid[order]
    found, *others = valid.values()
    for other in others:
        if (differs := found.clocks != other.clocks).any():
            choices = " or ".join(f"`dates: {one}`" for one in valid)
            raise Mistake(
                f"Nothing in {name!r} tells the day from the month in {words[differs.argmax()]!r}. "
                f"Add {choices} to the data's options, as in "
                "`data: {path: sales.csv, dates: day_first}`."
            )
    return found._replace(order=None) if others else found


def _read(fields: list[dict[str, Any] | None], order: Order | None, last_year: int | None) -> Dates:
    """The dates with day and month in this order; NaT for a word that is then no date."""
    parts = [one and _in_order(one, order) for one in fields]
    short_years = {int(one["year"]) for one in parts if one and len(one["year"]) == 2}
    last_year = (last_year or _last_year(short_years)) if short_years else None
    written = [_as_iso(one, last_year) if one else "" for one in parts]
    zones = [(one and one["zone"]) or "Z" for one in parts]
    instants = _moments([clock + zone for clock, zone in zip(written, zones, strict=True)])
    return Dates(_moments(written), instants, order, last_year)


def _last_year(years: set[int]) -> int:
    """This year, unless the two-digit years run on from the present into the next twenty."""
    now = date.today().year
    ahead = {(year - now + 5) % 100 - 5 for year in years}  # from five years ago
    coming = [one for one in ahead if 0 < one <= 60]
    runs_on = coming and max(coming) <= 20 and min(ahead) <= 1
    return now + 20 if runs_on else now


def _orders(fields: list[dict[str, Any] | None], stated: Order | None) -> list[Order | None]:
    numeric = [one for one in fields if one and "one" in one]
    if not numeric:
        return [None]
    short = all(len(one["year"]) == 2 for one in numeric)
    if short and (numeric[0]["mark"] == "-" or stated == "year_first"):
        return ["day_first", "month_first", "year_first"]
    return ["day_first", "month_first"]


def _in_order(fields: dict[str, Any], order: Order | None) -> dict[str, Any]:
    """With a year, a month and a day, where the word has three numbers that could be any."""
    if order is None or "month" in fields:
        return {"day": "1"} | fields
    numbers = fields["one"].zfill(2), fields["two"], fields["year"]
    return fields | dict(zip(_PARTS[order], numbers, strict=True))


def _as_iso(fields: dict[str, Any], last_year: int | None) -> str:
    year = fields["year"]
    if last_year and len(year) == 2:
        year = last_year - (last_year - int(year)) % 100
    month = MONTH_NUMBERS.get(fields["month"].lower(), fields["month"])
    hour = on_24_hour_clock(int(fields["hour"] or 0), fields["half"])
    clock = f"{hour:02}:{fields['minute'] or '00'}{fields['second'] or ':00'}"
    return f"{year}-{month:0>2}-{fields['day']:0>2}T{clock}"


def _moments(words: Sequence[str]) -> pd.Series:
    """Dates in ISO 8601, in UTC if they have a zone; NaT for other words."""
    moments = pd.to_datetime(
        pd.Series(words, dtype=object), format="ISO8601", utc=True, errors="coerce"
    )
    return moments.dt.tz_convert(None).dt.as_unit("us")


def spelled_out(word: str) -> str:
    """A word that is known to be a date, in a spelling that `parse` reads. A period is its start.

    >>> [spelled_out(word) for word in ("20240131", "45322", "2024Q2", "Jan-24", "2024-W02")]
    ['2024-01-31', '2024-01-31T00:00:00', '2024-4-1', '1-Jan-24', '2024-01-08']
    """
    if re.fullmatch(r"\d{5}(\.\d+)?", word):
        return str(np.datetime64("1899-12-30") + np.timedelta64(round(float(word) * 86400), "s"))
    if re.fullmatch(r"\d{12,13}", word):
        return str(np.datetime64(int(word), "ms"))
    if match := re.fullmatch(r"(\d{4})\W?Q([1-4])|Q([1-4])\W?(\d{4})", word, re.IGNORECASE):
        return f"{match[1] or match[4]}-{3 * int(match[2] or match[3]) - 2}-1"
    if re.fullmatch(r"\d{4}-?W\d\d", word):
        with suppress(ValueError):  # `parse` names a week that does not exist
            return str(date.fromisoformat(word))
    for spelling, template in _WHEN_STATED.items():
        if match := re.fullmatch(spelling, word):
            return match.expand(template)
    return word


def are_serial(name: str, numbers: pd.Series) -> bool:
    """Whether a column that is called a date counts days as spreadsheets do, or milliseconds."""
    if not _CALLED_A_DATE.search(name):
        return False
    known = numbers.dropna()
    are_days = known.between(20_000, 60_000).all()
    # 202401311200 is in the range of milliseconds too, but is no whole number of seconds.
    are_milliseconds = (known.between(1e11, 4e12) & (known % 1000 == 0)).all()
    return len(known) > 0 and (are_days or are_milliseconds)


def as_dates(column: pd.Series, unit: str | None = None) -> pd.Series:
    """The column as dates, for a step that needs them; a `Mistake` says what prevents that.

    Numbers whose `unit` is hours become times on the first day of 1970.
    """
    if kind_of(column) == "date":
        return column
    if unit == HOURS and is_numeric(column):
        return pd.to_datetime((column * 3600).round(3), unit="s").dt.as_unit("us")
    codes, distinct = pd.factorize(column)
    dates = parse([spelled_out(as_word(value)) for value in distinct], column.name).clocks
    return pd.Series(dates.array.take(codes, allow_fill=True), column.index, name=column.name)


def in_utc(name: str) -> str:
    """The name of the column that the reader adds where clocks do not tell the order of events."""
    return f"{name} (UTC)"


def instants(table: pd.DataFrame, name: str) -> pd.Series:
    """A column's numbers, or its dates as they follow one another whatever their zones."""
    if is_numeric(table[name]):
        return table[name]
    return as_dates(table[in_utc(name) if in_utc(name) in table else name]).rename(name)
