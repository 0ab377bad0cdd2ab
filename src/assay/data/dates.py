"""Dates as people write them. The order of day and month is never guessed."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from assay.data.dataset import as_word, kind_of
from assay.errors import Mistake

Order = Literal["day_first", "month_first", "year_first"]
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, len(name))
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
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")


def _fields(word: str) -> dict[str, Any] | None:
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(word):
            fields = match.groupdict()
            if (month := fields.get("month", "1").lower()).isdigit() or month in _MONTH_NUMBERS:
                return fields
    return None


def look_like_dates(words: Sequence[str]) -> bool:
    sample = words[:: max(1, len(words) // 50)]
    return sum(_fields(word) is not None for word in sample) > 0.7 * len(sample)


def parse(
    words: Sequence[str], name: object, order: Order | None = None
) -> tuple[Any, Order | None]:
    """Distinct words as dates, and the order that they were read in if that mattered.

    `order` settles what the words leave open. Times with a zone become UTC.
    """
    if all(map(_ISO.fullmatch, words)):
        readings: dict[Order | None, Any] = {None: _moments(words)}
    else:
        fields = [_fields(word) for word in words]
        readings = {
            one: _moments([_as_iso(f, one) for f in fields]) for one in _orders(fields, order)
        }
    sound = {one: dates for one, dates in readings.items() if not np.isnat(dates).any()}
    if not sound:
        best = min(readings.values(), key=lambda dates: np.isnat(dates).sum())
        raise Mistake(
            f"{name!r} holds {words[np.isnat(best).argmax()][:40]!r}, which is not a date, or not "
            "written as the others are. Mend it, or list it under `missing` in the data's options."
        )
    if order in sound:
        return sound[order], order
    (found, dates), *others = sound.items()
    for _, other in others:
        if (dates != other).any():
            word = words[(dates != other).argmax()]
            choices = " or ".join(f"`dates: {one}`" for one in sound)
            raise Mistake(
                f"Nothing in {name!r} tells the day from the month in {word!r}. Add {choices} "
                "to the data's options, as in `data: {path: sales.csv, dates: day_first}`."
            )
    return dates, None if others else found


def _orders(fields: list[dict[str, Any] | None], stated: Order | None) -> list[Order | None]:
    numeric = [one for one in fields if one and "one" in one]
    if not numeric:
        return [None]
    short = all(len(one["year"]) == 2 for one in numeric)
    if short and (numeric[0]["mark"] == "-" or stated == "year_first"):
        return ["day_first", "month_first", "year_first"]
    return ["day_first", "month_first"]


def _as_iso(fields: dict[str, Any] | None, order: Order | None) -> str:
    if fields is None:
        return ""
    year, month, day = fields["year"], fields.get("month"), fields.get("day", "1")
    if month is None:
        day, month = fields["one"], fields["two"]
        if order == "month_first":
            day, month = month, day
        if order == "year_first":
            day, year = year, day.zfill(2)
    if len(year) == 2:
        year = ("20" if year < "69" else "19") + year
    hour = int(fields["hour"] or 0)
    if fields["half"]:
        hour = hour % 12 + 12 * (fields["half"].lower() == "pm")
    date = f"{year}-{_MONTH_NUMBERS.get(month.lower(), month):0>2}-{day:0>2}"
    clock = f"{hour:02}:{fields['minute'] or '00'}{fields['second'] or ':00'}"
    return f"{date}T{clock}{fields['zone'] or 'Z'}"


def _moments(words: Sequence[str]) -> Any:
    moments = pd.to_datetime(pd.Index(words, object), format="ISO8601", utc=True, errors="coerce")
    return moments.tz_localize(None).to_numpy("datetime64[us]")


def spelled_out(word: str) -> str:
    """A number that is known to be a date, as one: 2024, 20240131, or a spreadsheet's 45322."""
    if re.fullmatch(r"\d{5}(\.\d+)?", word):
        return str(np.datetime64("1899-12-30") + np.timedelta64(round(float(word) * 86400), "s"))
    if re.fullmatch(r"\d{4}(\d{4})?", word):
        return f"{word[:4]}-{word[4:6] or '01'}-{word[6:] or '01'}"
    return word


def as_dates(column: pd.Series) -> pd.Series:
    """The column as dates, for a step that needs them; a `Mistake` says what prevents that."""
    if kind_of(column) == "date":
        return column
    codes, distinct = pd.factorize(column)
    dates, _ = parse([spelled_out(as_word(value)) for value in distinct], column.name)
    return pd.Series(
        np.append(dates, np.datetime64("NaT", "us"))[codes], column.index, name=column.name
    )
