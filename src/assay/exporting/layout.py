"""Python's text: values as literals, and long lines broken as a formatter would break them."""

import keyword
import math
import re
from collections.abc import Iterator
from typing import Any

WIDTH = 88
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*\'"""
_PIECE = re.compile(rf"{_STRING}|#.*| for | [&|+] |.")
_TARGET = re.compile(rf"[\w, ]+(\[({_STRING})\])?")


class Code(str):
    """Text that is Python already, and so is not put in quotes."""


def literal(value: Any) -> Code:
    """On one line, whatever it holds. This is the only way that users' text gets into code.

    >>> print(literal({"it's\\n": [1.5, None, float("inf")], "b": (2,)}))
    {"it's\\n": [1.5, None, np.inf], "b": (2,)}
    """
    if isinstance(value, Code):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str):
        text = repr(str(value))
        return Code(text if '"' in value else f'"{text[1:-1]}"')
    if isinstance(value, dict):
        pairs = (f"{literal(key)}: {literal(item)}" for key, item in value.items())
        return Code(f"{{{', '.join(pairs)}}}")
    if isinstance(value, list):
        return Code(f"[{', '.join(map(literal, value))}]")
    if isinstance(value, tuple):
        return Code(f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})")
    if isinstance(value, float) and not math.isfinite(value):
        return Code(repr(value).replace("inf", "np.inf").replace("nan", "np.nan"))
    if isinstance(value, int | float | None):
        return Code(repr(value))
    raise TypeError(f"A {type(value).__name__} has no literal.")


def call(function: str, /, *values: Any, **options: Any) -> Code:
    named = [f"{name}={literal(one)}" for name, one in options.items() if _can_be_named(name)]
    if odd := {name: one for name, one in options.items() if not _can_be_named(name)}:
        named.append(f"**{literal(odd)}")
    return Code(f"{function}({', '.join([*map(literal, values), *named])})")


def _can_be_named(option: str) -> bool:
    return option.isidentifier() and not keyword.iskeyword(option)


def column(table: str, name: Any) -> Code:
    return Code(f"{table}[{literal(name)}]")


def wrapped(line: str) -> list[str]:
    """A line that is too long, broken inside its widest brackets."""
    spans = list(_brackets(line))
    if len(line) <= WIDTH or not spans:
        return [line]
    target, _, value = line.partition(" = ")
    margin = " " * (len(line) - len(line.lstrip()))
    is_compound = any(depth == 0 and piece[0] in ",/" for piece, depth in _depths(value))
    if (
        is_compound
        and _TARGET.fullmatch(target)
        and "#" not in value
        and len(margin + value) < WIDTH - 3
    ):
        return [f"{target} = (", f"{margin}    {value}", f"{margin})"]
    start, end = max(spans, key=lambda span: (span[0] < WIDTH, span[1] - span[0]))
    while line[start] == "(" and list(_brackets(line[start + 1 : end])) == [(0, end - start - 2)]:
        start, end = start + 1, end - 1  # a list that is the only argument stays in its brackets
    inner, body = margin + "    ", line[start + 1 : end]
    items = _split(body)
    if len(inner + body) <= WIDTH and line[start] == "(":
        middle = [inner + body]
    elif len(items) > 4 and line[start] == "[" and not any(list(_brackets(i)) for i in items):
        middle = _filled(items, inner)
    else:
        middle = [part for item in items for part in wrapped(inner + item)]
    return [line[: start + 1], *middle, *wrapped(margin + line[end:])]


def _depths(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each piece, with the number of brackets around it."""
    depth = 0
    for piece in _PIECE.finditer(text):
        if piece[0] in ")]}":
            depth = max(depth - 1, 0)
        yield piece, depth
        if piece[0] in "([{":
            depth += 1


def _brackets(line: str) -> Iterator[tuple[int, int]]:
    start = None
    for piece, depth in _depths(line):
        if depth == 0 and piece[0] in "([{":
            start = piece.start()
        elif depth == 0 and piece[0] in ")]}" and start is not None and piece.start() > start + 1:
            yield start, piece.start()


def _split(body: str) -> list[str]:
    """The parts of a comprehension, or else the items of a list, or else the terms of a sum."""
    outer = [piece for piece, depth in _depths(body) if depth == 0]
    for marks in ([" for "], [","], [" | "], [" & "], [" + "]):
        if cuts := [
            one.end() if marks == [","] else one.start() for one in outer if one[0] in marks
        ]:
            parts = [body[a:b].strip() for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
            if marks == [","] and parts[-1]:
                parts[-1] += ","
            return [part for part in parts if part]
    return [body]


def _filled(items: list[str], margin: str) -> list[str]:
    lines = [margin + items[0]]
    for item in items[1:]:
        if len(lines[-1]) + 1 + len(item) <= WIDTH:
            lines[-1] += f" {item}"
        else:
            lines.append(margin + item)
    return lines
