"""Numbers as people write them: 1,234.5 and 1.234,5 and (12) and 12 kg and 1:30:00."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Mark = Literal[".", ","]
HOURS = "h"  # the unit of times of day and of durations
ERRORS = frozenset(
    {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"}
)
# What stands for a missing value among numbers, in any case.
MARKERS = ERRORS | frozenset(
    {"", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "missing", "\\n"}
    | {".", "..", "...", "…", "-", "--", "–", "—"}
)
_LONGEST = 400
_PLAIN = {
    point: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}}|{group}\d\d(?={group}))+)"
        rf"(?:[{point}]\d*)?|[{point}]\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?",
        re.IGNORECASE,
    )
    for point, group in {".": ",", ",": r"\."}.items()
}
_GROUPS = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_EITHER_WAY = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}[.,]\d{3})")
_UNIT = re.compile(
    r"(?P<sign>[-+(]?)(?P<prefix>[$€£¥₹]) ?(?P<amount>.+)"
    r"|(?P<number>.*\d)(?: ?(?P<symbol>[%$€£¥₹]|°[CF]?)| (?P<word>[^\W\d][^\s]{0,7}))"
)
_CLOCK = re.compile(
    r"(?:(?P<days>-?\d+) days?,? \+?|(?P<minus>-))?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?",
    re.IGNORECASE,
)
_PERIOD = re.compile(
    r"(?P<minus>-)?P(?:(?P<days>-?\d+)D)?T(?=\d)(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?"
    r"(?:(?P<seconds>\d+(?:\.\d+)?)S)?(?P<half>)"
)
_LEADING_ZERO = re.compile(r"0\d+")
_ACCOUNTING_NEGATIVE = re.compile(r"^\(([^-+].*)\)$|^([^-+].*)-$")  # (12) or 12-


@dataclass(frozen=True)
class Numbers:
    """A column's distinct words, read with one decimal mark; NaN for those that are no number."""

    values: Any
    mark: Mark | None = None  # the one that the words themselves prove, or else None
    other: Any = None  # the values with a decimal comma, where that fits as well as the point
    unit: str | None = None


def in_words(unit: str | None) -> str | None:
    return "hours" if unit == HOURS else unit


def looks_like_number(word: str) -> bool:
    word = _simplified(word)
    return any(pattern.fullmatch(word) for pattern in _PLAIN.values())


def parse(words: Sequence[str], *, insist: bool) -> Numbers:
    """`words` hold no missing values. Unless it must `insist`, it gives up early on prose."""
    if (plain := _plain(words)) is not None:
        return plain
    sample = words[:: max(1, len(words) // 200)]
    if not insist and len(sample) < len(words):
        share_of_text = np.isnan(parse(sample, insist=True).values).mean()
        if share_of_text > 0.7:
            return Numbers(np.full(len(words), np.nan))
    words = [_simplified(word) for word in words]
    if (hours := _hours(words)) is not None:
        return Numbers(hours, unit=HOURS)
    bare, unit = _without_unit(words)
    if insist or not all(map(_ACCOUNTING_NEGATIVE.fullmatch, bare)):  # (1), (2), (3) are labels
        bare = [_ACCOUNTING_NEGATIVE.sub(r"-\1\2", word) for word in bare]
    with_point = _read(bare, ".")
    with_comma = _read(bare, ",")
    point_failures, comma_failures = np.isnan([with_point, with_comma]).sum(axis=1)
    if point_failures < comma_failures:
        return Numbers(with_point, ".", unit=unit)
    if comma_failures < point_failures:
        return Numbers(with_comma, ",", unit=unit)
    same = np.array_equal(with_point, with_comma, equal_nan=True)
    return Numbers(with_point, other=None if same else with_comma, unit=unit)


def _plain(words: Sequence[str]) -> Numbers | None:
    """The quick way, for words that Python reads as they are."""
    try:
        values = np.array(words, object).astype(float)
    except ValueError:
        return None
    joined = "".join(words)
    if "_" in joined or ("." in joined and all(map(_EITHER_WAY.fullmatch, words))):
        return None
    return Numbers(values, "." if "." in joined else None)


def _hours(words: Sequence[str]) -> Any:
    """Times of day and durations in hours, if that is what most of the words are."""
    found = [_CLOCK.fullmatch(word) or _PERIOD.fullmatch(word) for word in words]
    times = [one for one in found if one]
    # 45:10 is minutes and seconds, and then so may the others be.
    laps = any(one.re is _CLOCK and not one["seconds"] and int(one["hours"]) > 24 for one in times)
    if laps or 2 * len(times) <= len(words):
        return None
    return np.array([_seconds(one) / 3600 if one else np.nan for one in found])


def _seconds(time: re.Match[str]) -> float:
    days, hours, minutes, seconds = (
        float(part or 0) for part in time.group("days", "hours", "minutes", "seconds")
    )
    hours = on_24_hour_clock(hours, time["half"])
    total = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    return -total if time["minus"] else total


def on_24_hour_clock(hour: float, half: str | None) -> float:
    """`half` is AM or PM, if either was written."""
    return hour % 12 + 12 * (half.lower() == "pm") if half else hour


def _simplified(word: str) -> str:
    if len(word) > _LONGEST:
        return ""
    if word.isascii() or any(unicodedata.category(letter) == "No" for letter in word):
        return word  # 10² is not 102
    return unicodedata.normalize("NFKC", word).replace("−", "-").replace("–", "-")


def _without_unit(words: list[str]) -> tuple[list[str], str | None]:
    """A unit comes off only if every word that has a digit has the same one."""
    matches = [_UNIT.fullmatch(word) for word in words]
    units = {
        match and (match["prefix"] or match["symbol"] or match["word"])
        for word, match in zip(words, matches, strict=True)
        if any(map(str.isdigit, word))
    }
    if len(units) != 1 or None in units:
        return words, None
    bare = [
        (match["number"] or match["sign"] + match["amount"]) if match else word
        for word, match in zip(words, matches, strict=True)
    ]
    return bare, units.pop()


def _read(words: list[str], mark: Mark) -> Any:
    fits = _PLAIN[mark].fullmatch
    groups = _GROUPS[mark]
    return np.array([float(word.translate(groups)) if fits(word) else np.nan for word in words])


def are_codes(words: Sequence[str], values: Any) -> bool:
    """Whether digits name things, and as numbers would lose a leading zero or their last digits."""
    if (np.nan_to_num(values) % 1).any():
        return False
    if any(map(_LEADING_ZERO.fullmatch, words)):
        return True
    long = [words[index] for index in np.flatnonzero(np.abs(values) >= 2**53).tolist()]
    if any(word.lstrip("-").isdecimal() and f"{float(word):.0f}" != word for word in long):
        return True
    return len(long) == len(words) > 0 and all(map(str.isdecimal, long))
