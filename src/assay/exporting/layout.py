"""Python's text: values as literals, and long lines broken as a formatter would break them."""

import keyword
import re
from itertools import pairwise
from typing import Any

WIDTH = 100
PLACEHOLDER = re.compile(r"\$([A-Za-z]\w*|\{\w+\})")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#.*|.""")


class Code(str):
    """Text that is Python already, and so is not put in quotes."""


def literal(value: Any) -> Code:
    """The value on one line. This is the only way that users' text gets into code.

    >>> print(literal({"it's\\n": [1.5, None, float("inf")], "b": (2,)}))
    {"it's\\n": [1.5, None, np.inf], "b": (2,)}
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case Code():
            return value
        case str():
            text = PLACEHOLDER.sub(r"\\x24\1", repr(value))  # so that no template can fill it in
            return Code(text if '"' in value else f'"{text[1:-1]}"')
        case dict():
            pairs = (f"{literal(key)}: {literal(item)}" for key, item in value.items())
            return Code(f"{{{', '.join(pairs)}}}")
        case list():
            return Code(f"[{', '.join(map(literal, value))}]")
        case tuple():
            return Code(f"({literal(list(value))[1:-1]}{',' * (len(value) == 1)})")
        case int() | float() | None:
            return Code(re.sub("inf|nan", r"np.\g<0>", repr(value)))
    raise TypeError(f"A {type(value).__name__} has no literal.")


def call(function: str, /, *values: Any, **options: Any) -> Code:
    """The call of a function, with its arguments as literals."""
    named = (
        f"{name}={literal(value)}"
        if name.isidentifier() and not keyword.iskeyword(name)
        else f"**{literal({name: value})}"
        for name, value in options.items()
    )
    return Code(f"{function}({', '.join([*map(literal, values), *named])})")


def given(**options: Any) -> dict[str, Any]:
    """The options that have a value, for a call that should leave the others out."""
    return {name: value for name, value in options.items() if value}


def margin_of(line: str) -> str:
    return line.removesuffix(line.lstrip())


def wrapped(line: str) -> list[str]:
    """A line that is too long, broken inside its widest brackets."""
    if len(line) <= WIDTH or not (brackets := _brackets(line)):
        return [line]
    start, end = max(brackets, key=lambda ends: ends[1] - ends[0])
    while (start + 1, end - 1) in brackets:  # a list that is the only argument stays beside it
        start = start + 1
        end = end - 1
    inner = margin_of(line) + "    "
    items = [line[a:b].strip() for a, b in pairwise([start, *brackets[start, end], end])]
    is_flat = len(inner) + end - start <= WIDTH or not _brackets(line[start:end])
    rows = [inner + items[0]]
    for item in filter(None, items[1:]):
        if is_flat and len(rows[-1] + item) < WIDTH:
            rows[-1] += f" {item}"
        else:
            rows.append(inner + item)
    parts = [line[:start], *rows, margin_of(line) + line[end:]]
    return [piece for part in parts for piece in wrapped(part)]


def _brackets(line: str) -> dict[tuple[int, int], list[int]]:
    """For the start and end of what each pair of brackets holds, the ends of its commas."""
    found = {}
    opened: list[list[int]] = []
    for token in _TOKEN.finditer(line):
        if token[0] in "([{":
            opened.append([token.end()])
        elif opened and token[0] == ",":
            opened[-1].append(token.end())
        elif opened and token[0] in ")]}":
            start, *commas = opened.pop()
            if start < token.start():
                found[start, token.start()] = commas
    return found
