"""Categories in the order in which a reader expects them."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

Name = TypeVar("Name")
_LEADING = re.compile(r"[-+]?\d+(?:\.\d+)?")


def _numbered(names: str) -> dict[str, int]:
    """Each name's number from 1, also by its abbreviations."""
    return {name[:end]: n for n, name in enumerate(names.split(), 1) for end in range(3, 10)}


MONTH_NUMBERS = _numbered(
    "january february march april may june july august september october november december"
)
_DAY_NUMBERS = _numbered("monday tuesday wednesday thursday friday saturday sunday")


def in_reading_order(names: Iterable[Name]) -> list[Name]:
    """Months and weekdays by the calendar, numbers by their value, and words by the alphabet.

    >>> in_reading_order(["s10", "s2"]), in_reading_order(["10", "-1.5", "9"])
    (['s2', 's10'], ['-1.5', '9', '10'])
    >>> in_reading_order(["Apr", "Feb", "Sept"])
    ['Feb', 'Apr', 'Sept']
    """
    listed = list(names)
    for calendar in (MONTH_NUMBERS, _DAY_NUMBERS):
        if all(str(name).casefold() in calendar for name in listed):
            return sorted(listed, key=lambda name: calendar[str(name).casefold()])
    return sorted(listed, key=_naturally)


def _naturally(name: object) -> tuple[Any, ...]:
    text = str(name)
    leading = _LEADING.match(text)
    parts = re.split(r"(\d+)", text[leading.end() :] if leading else text)
    rest = [float(part) if at % 2 else part.casefold() for at, part in enumerate(parts)]
    return not leading, float(leading[0]) if leading else 0, rest, text
