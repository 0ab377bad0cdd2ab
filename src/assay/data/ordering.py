"""Categories in the order in which a reader expects them."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

Name = TypeVar("Name")
_MONTHS = "january february march april may june july august september october november december"
MONTHS = _MONTHS.split()
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_LEADING = re.compile(r"[-+]?\d+(?:\.\d+)?")


def in_reading_order(names: Iterable[Name]) -> list[Name]:
    """Months and weekdays by the calendar, numbers by their value, and words by the alphabet.

    >>> in_reading_order(["s10", "s2"]), in_reading_order(["10", "-1.5", "9"])
    (['s2', 's10'], ['-1.5', '9', '10'])
    >>> in_reading_order(["Apr", "Feb", "Sept"])
    ['Feb', 'Apr', 'Sept']
    """
    listed = list(names)
    for calendar in (MONTHS, _DAYS.split()):
        places = {word[:n]: at for at, word in enumerate(calendar) for n in range(3, len(word) + 1)}
        if all(str(name).casefold() in places for name in listed):
            return sorted(listed, key=lambda name: places[str(name).casefold()])
    return sorted(listed, key=_naturally)


def _naturally(name: object) -> tuple[Any, ...]:
    text = str(name)
    leading = _LEADING.match(text)
    parts = re.split(r"(\d+)", text[leading.end() :] if leading else text)
    rest = [float(part) if at % 2 else part.casefold() for at, part in enumerate(parts)]
    return not leading, float(leading[0]) if leading else 0, rest, text
