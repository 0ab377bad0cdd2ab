"""Which lines of a file name its columns."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from assay.containers import other_than, unique
from assay.data.dataset import bare
from assay.data.numbers import MARKERS, looks_like_number
from assay.data.readers.rows import SEPARATORS, Row, Rows
from assay.errors import Mistake
from assay.text import shorten

NEAR = 50  # titles and footers are looked for within this many rows
_YEAR = re.compile(r"(18|19|20)\d\d|2100")


@dataclass(frozen=True)
class Layout:
    """The options of the same names, and what is known of the rows beforehand."""

    header: int | bool | Sequence[int]
    names: Sequence[str]
    footer: int | None
    skip_lines: Collection[int]
    kinds: Mapping[str, str]  # as stated, by `bare` name
    earlier: Mapping[str, Any]  # the form of the training data's file
    target: str | None  # the column that new rows may lack
    every_row: bool  # whether a total and a row of missing values are rows like any other

    def knows(self, row: Row) -> int:
        """How many of the row's cells are names of the earlier file's columns."""
        known = [*self.earlier.get("columns", ()), *self.earlier.get("renamed", ())]
        return len(set(map(bare, known)).intersection(map(bare, row.filled)))


class Header(NamedTuple):
    start: int  # the position of its first row
    height: int
    row: Row


def find_header(rows: Rows, span: int, layout: Layout, merged: Collection[Any]) -> Header | None:
    """None for a table without one. `span` is how many cells a full row fills."""
    if not isinstance(layout.header, bool):
        lines = np.unique(layout.header)
        if absent := other_than(lines, rows.lines):
            raise Mistake(f"Line {absent[0]} is empty or not there.", at="header")
        places = np.searchsorted(rows.lines, lines)
        height = places[-1] - places[0] + 1
        return Header(places[0], height, _joined(rows[places].parsed(), merged))
    if not layout.header:
        return None
    top = rows[:NEAR].parsed()
    start = next((index for index, row in enumerate(top) if not _is_title(row, span)), 0)
    found = Header(start, 1, top[start])
    pairs = {
        index: Header(index, 2, _joined(pair, merged))
        for index, pair in enumerate(pairwise(top[: start + 2]))
        if pair[0].line + 1 == pair[1].line and len(pair[0].cells) == len(pair[1].cells)
    }
    pair = None
    if start in pairs and _continues(top[start], top[start + 1], top[start + 2 :]):
        pair = pairs[start]
    elif start - 1 in pairs and _is_continued(top[start - 1], top[start]):
        pair = pairs[start - 1]
    if pair and _all_differ(pair.row):
        found = pair
    if not layout.earlier:
        return found
    singles = [Header(index, 1, row) for index, row in enumerate(top)]
    best = max([found, *singles, *pairs.values()], key=lambda one: layout.knows(one.row))
    if 2 * layout.knows(best.row) > len(best.row.filled):
        return best
    headless = layout.earlier.get("names") and not layout.names and not layout.knows(top[start])
    return None if headless else found


def _is_title(row: Row, span: int) -> bool:
    if span == 2:  # a header may leave the column of row numbers unnamed
        return len(row.filled) == 1 and bool(row.cells[0])
    return span > 2 and (len(row.filled) <= span / 2)


def _joined(stacked: Sequence[Row], merged: Collection[Any]) -> Row:
    """One name for each column. A name in an upper row reaches over the empty cells after it."""
    *uppers, lowest = stacked
    names = [[cell] for cell in lowest.cells]
    for row in reversed(uppers):
        reaching = ""
        by_merges = any(line == row.line for line, _ in merged)
        for at, (cell, parts) in enumerate(zip(row.cells, names, strict=False)):
            reached = (row.line, at) in merged if by_merges else any(parts)
            reaching = cell or (reaching if reached else "")
            parts.insert(0, reaching)
    return Row(lowest.line, [" ".join(unique(filter(None, parts))) for parts in names])


def _all_differ(row: Row) -> bool:
    return len(set(row.filled)) == len(row.filled)


def _continues(upper: Row, lower: Row, below: Sequence[Row]) -> bool:
    """Whether names that are incomplete go on in a row that cannot be data."""
    unnamed = any(low and not up for up, low in zip(upper.cells[1:], lower.cells[1:], strict=True))
    if (_all_differ(upper) and not unnamed) or len(above := _above_numbers(lower, below)) < 2:
        return False
    if all(map(_YEAR.fullmatch, above)):
        return not any(map(_YEAR.fullmatch, below[0].cells))
    return not any(map(looks_like_number, above))


def _is_continued(upper: Row, lower: Row) -> bool:
    """Whether what looks like a title is the upper half of the names."""
    is_spread_out = any(right and not left for left, right in pairwise(upper.cells))
    shares = any(
        up and (low == up or (is_spread_out and not low))
        for up, low in zip(upper.cells, lower.cells, strict=True)
    )
    return len(upper.filled) > 1 and (shares or not _all_differ(lower))


def _above_numbers(row: Row, below: Sequence[Row]) -> list[str]:
    return [
        name
        for name, *cells in zip(row.cells, *(one.cells for one in below), strict=False)
        if name.casefold() not in MARKERS
        and any(map(looks_like_number, cells))
        and all(looks_like_number(cell) or cell.casefold() in MARKERS for cell in cells)
    ]


def refuse_wrong_header(header: Row, below: list[Row], layout: Layout) -> None:
    if layout.header is not True or layout.knows(header):
        return
    start = f"Line {header.line} ({shorten(', '.join(header.filled), 40)!r})"
    if len(header.filled) == 1 and (marks := SEPARATORS.keys() & set(header.filled[0]) - {","}):
        raise Mistake(f"{start} is one cell. Set the option `separator` to {min(marks)!r}.")
    if all(map(_is_spaced_numbers, below)) and not all(
        looks_like_number(row.cells[0]) for row in below
    ):
        raise Mistake(f"{start} is followed by spaced numbers. Set `separator: whitespace`.")
    above_numbers = _above_numbers(header, below)
    if (
        above_numbers
        and all(map(looks_like_number, above_numbers))
        and not _are_labels(above_numbers)
    ):
        raise Mistake(
            f"{start} looks like data, not like names of columns. Set the option `header: false`, "
            f"with `names` if you like; or `header: {header.line}` if it is the header."
        )


def _is_spaced_numbers(row: Row) -> bool:
    words = row.cells[0].split()
    return len(row.cells) < 3 and len(words) > 1 and all(map(looks_like_number, words[:2]))


def _are_labels(names: list[str]) -> bool:
    """Whether numbers make sense as names of columns: years, or 0, 1, 2, …"""
    if not all(name.isdecimal() and len(name) < 6 for name in names) or len(names) < 2:
        return False
    steps = set(np.diff(list(map(int, names))))
    years = all(map(_YEAR.fullmatch, names)) and (min(steps) > 0 or steps == {-1})
    return years or (steps == {1} and (names[0] == "0" or len(names) > 3))
