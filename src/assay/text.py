"""Numbers and lists as a person would write them in a sentence."""

import math
from collections.abc import Iterable, Sized
from numbers import Integral, Real


def number(value: float, digits: int = 4) -> str:
    """
    >>> number(0.459948), number(142193), number(1277.9285), number(5.04e13), number(math.nan)
    ('0.4599', '142,193', '1,278', '5.04e+13', 'undefined')
    """
    if isinstance(value, Integral):
        return f"{value:,}"
    if math.isnan(value):
        return "undefined"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e9 else f"{value + 0:,.{digits}g}"


def linear_formula(intercept: float, slopes: Iterable[tuple[str, float]]) -> str:
    """The right side of an equation. If one number needs an exponent, no other has commas.

    >>> linear_formula(-46_300, [("x", -0.0076)]), linear_formula(-5.478e11, [("x", 277_516_321.0)])
    ('−46,300 − 0.0076 × x', '−5.478e+11 + 2.775e+08 × x')
    """
    terms = [("", intercept), *((f" × {name}", slope) for name, slope in slopes)]
    has_exponent = any("e" in number(value) for _, value in terms)
    write = "{:.4g}".format if has_exponent else number
    first, *others = (
        f"{'−' if value < 0 else '+'} {write(abs(value))}{factor}" for factor, value in terms
    )
    return " ".join([first.replace(" ", "").removeprefix("+"), *others])


def cell(value: object, digits: int = 5) -> str:
    """A value as a table shows it. No commas between thousands, since it may be a year."""
    if value is None or value != value:
        return "–"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real):
        return number(value, digits).replace(",", "")  # type: ignore[arg-type]
    if isinstance(value, list):
        return ", ".join(cell(item, digits) for item in value)
    return str(value)


def percent(share: float) -> str:
    return f"{share:.1%}"


def count(things: int | Sized, noun: str, plural: str = "") -> str:
    """
    >>> count(["one"], "row"), count(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    amount = len(things) if isinstance(things, Sized) else things
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 6) -> str:
    """
    >>> listing("abc"), listing("abcde", most=2)
    ('a, b and c', 'a, b and 3 more')
    """
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Iterable[object]) -> str:
    return listing(f"'{name}'" for name in names)


def shorten(text: object, width: int = 28) -> str:
    """Text cut to fit an axis or a legend."""
    line = " ".join(str(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"
