"""Where the table is in a file: its header, its rows, and the lines around them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from assay.data.numbers import MARKERS, looks_like_number
from assay.data.rows import SEPARATORS, Row, Rows, refuse_too_many
from assay.errors import Mistake
from assay.text import count, listing, quoted, shorten

_NEAR = 50  # titles and footers are looked for within this many rows
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_REMARK = re.compile(r"```|#\s|\(?\d+ rows|[^:]+: \S|(source|note)s?\b.* ", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The options of the same names, and `known`: the columns that an earlier file had."""

    header: int | bool = True
    names: Sequence[str] | None = None
    footer: int | None = None
    skip_lines: Collection[int] = ()
    known: Collection[str] = ()


def cut_out(everything: Rows, layout: Layout) -> tuple[pd.DataFrame, list[str]]:
    """The table's unparsed cells, indexed by line, and notes on what was left out."""
    blank = everything.blank()
    rows = everything.only(~blank & ~np.isin(everything.lines, list(layout.skip_lines)))
    if not len(rows):
        raise Mistake("It is empty.")
    refuse_too_many(1, rows.widths.max())
    top = rows.parsed(slice(_NEAR))
    usual = Counter(rows.widths[: 20 * _NEAR].tolist()[::-1]).most_common(1)[0][0]
    span = max((len(row.filled) for row in top if len(row.cells) <= usual), default=usual)
    start = _start(rows, top, span, layout)
    header = rows.parsed(slice(start, start + 1))[0] if layout.header else None
    body = rows.only(slice(start + bool(header), None))
    if ruled := header and span > 1 and len(body) > 1 and _is_rule(body.parsed(slice(1))[0]):
        body = body.only(slice(1, None))
    end = max(0, len(body) - _footer(body, everything.lines[blank], span, layout.footer))
    if header:
        _refuse_wrong_header(header, body.parsed(slice(min(end, _NEAR))), layout)
    if not end:
        raise Mistake("It has a header but no rows.")
    notes = [
        f"Left out {count(len(part), 'line')} {where} the table: "
        f"{quoted(shorten(' '.join(row.filled), 40) for row in part.parsed(slice(None)))}."
        for where, part in {
            "above": rows.only(slice(start)),
            "below": body.only(slice(end, None)),
        }.items()
        if len(part)
    ]
    notes += ["Left out the line of dashes below the header."] if ruled else []
    body = body.only(slice(end))
    if empty := blank[
        (everything.lines > body.lines[0]) & (everything.lines < body.lines[-1])
    ].sum():
        notes.append(f"Left out {count(empty, 'empty row')} within the table.")
    table, about_names = _named(_columns(body, header, usual), header, layout.names)
    return table, notes + about_names


def _start(rows: Rows, top: list[Row], span: int, layout: Layout) -> int:
    """The position of the header, or without one, of the first row."""
    if not isinstance(layout.header, bool):
        if layout.header not in rows.lines:
            raise Mistake(f"Line {layout.header} is empty or not there.", at=("header",))
        return int(np.searchsorted(rows.lines, layout.header))
    if not layout.header:
        return 0
    return next((index for index, row in enumerate(top) if not _is_title(row, span)), 0)


def _is_title(row: Row, span: int) -> bool:
    if span == 2:  # a header may leave the column of row numbers unnamed
        return len(row.filled) == 1 and bool(row.cells[0])
    return span > 2 and (len(row.filled) <= span / 2)


def _is_rule(row: Row) -> bool:
    """A line under the header, or a row of units where no column has one."""
    return not "".join(row.filled).strip("-–—=")


def _footer(body: Rows, blank_lines: Collection[int], span: int, stated: int | None) -> int:
    """How many rows at the end are remarks or a total. A row that might be data stays."""
    if stated is not None:
        return stated
    last = body.parsed(slice(max(1, len(body) - _NEAR), None))[::-1]
    found = 0
    for position, row in enumerate(last, 1):
        first = row.cells[0]
        if span < 2 or row.filled != [first] or looks_like_number(first):
            break
        remark = found == position - 1 and _REMARK.match(first)
        if remark or (" " in first and row.line - 1 in blank_lines):
            found = position
    for row in last[found : found + 1]:
        label, *rest = row.filled or [""]
        if _TOTAL.fullmatch(label) and rest and all(map(looks_like_number, rest)):
            found += sum(label in text for text in body.texts[: len(body) - found]) == 1
    return found


def _refuse_wrong_header(header: Row, below: list[Row], layout: Layout) -> None:
    if layout.header is not True or set(header.filled) & set(layout.known):
        return
    start = f"Line {header.line} ({shorten(', '.join(header.filled), 40)!r})"
    if len(header.filled) == 1 and (marks := SEPARATORS.keys() & set(header.filled[0]) - {","}):
        raise Mistake(f"{start} is one cell. Set the option `separator` to {min(marks)!r}.")
    spaced = [len(row.cells) < 3 and row.cells[0].split() for row in below]
    if (
        spaced
        and all(
            words and len(words) > 1 and all(map(looks_like_number, words[:2])) for words in spaced
        )
        and not all(looks_like_number(row.cells[0]) for row in below)
    ):
        raise Mistake(f"{start} is followed by spaced numbers. Set `separator: whitespace`.")
    above_numbers = [
        name
        for name, *cells in zip(header.cells, *(row.cells for row in below), strict=False)
        if name.casefold() not in MARKERS
        and any(map(looks_like_number, cells))
        and all(looks_like_number(cell) or cell.casefold() in MARKERS for cell in cells)
    ]
    if above_numbers and all(map(looks_like_number, above_numbers)) and not _counts(above_numbers):
        raise Mistake(
            f"{start} looks like data, not like names of columns. Set the option `header: false`, "
            f"with `names` if you like; or `header: {header.line}` if it is the header."
        )


def _counts(names: list[str]) -> bool:
    """Whether numbers make sense as names of columns: years, or 0, 1, 2, …"""
    if not all(name.isdecimal() and len(name) < 6 for name in names) or len(names) < 2:
        return False
    numbers = list(map(int, names))
    steps = {after - before for before, after in pairwise(numbers)}
    years = all(1800 <= number <= 2100 for number in numbers) and (min(steps) > 0 or steps == {-1})
    return years or (steps == {1} and (numbers[0] == 0 or len(numbers) > 3))


def _columns(body: Rows, header: Row | None, usual: int) -> list[pd.Series]:
    named = len(header.cells) if header else usual
    width = named if named in body.widths else usual
    if header and any(header.cells[width:]):
        width = named
    if len(wrong := np.flatnonzero(body.widths != width)):
        raise _ragged(body.only(wrong), width, header)
    columns = body.columns()
    for extra in columns[named:]:  # a separator may end each row, but nothing may follow it
        if len(wrong := np.flatnonzero(extra.astype(str).str.strip() != "")):
            raise _ragged(body.only(wrong), named, header)
    return columns[:named]


def _ragged(wrong: Rows, width: int, header: Row | None) -> Mistake:
    line, found = wrong.lines[0], wrong.widths[0]
    model = "other rows have"
    if header and len(header.cells) == width:
        model = f"the header on line {header.line} has"
    others = f" See also line {listing(wrong.lines[1:], 3)}." if len(wrong) > 1 else ""
    mend = "Put quotes round any cell that holds the separator" if found > width else "Complete it"
    return Mistake(
        f"Line {line} has {count(found, 'cell')}, where {model} {width}: "
        f"{shorten(wrong.texts[0], 60)!r}.{others} {mend}, or "
        f"leave it out with the option `skip_lines: [{line}]`. If the table was not found where "
        "it is, set `header` to its line, or `separator`."
    )


def _named(
    columns: list[pd.Series], header: Row | None, names: Sequence[str] | None
) -> tuple[pd.DataFrame, list[str]]:
    written = header.cells if header else [""] * len(columns)
    kept = [
        (position, name, column)
        for position, (name, column) in enumerate(zip(written, columns, strict=False), 1)
        if name or (names and position <= len(names)) or (column != "").any()
    ]
    if names and len(names) != len(kept):
        message = f"It has {count(len(kept), 'column')}, and `names` has {len(names):,}."
        raise Mistake(message, at=("names",))
    names = names or [name or f"column {position}" for position, name, _ in kept]
    distinct, notes = distinct_names(names)
    if unnamed := len(columns) - len(kept):
        notes.append(f"Left out {count(unnamed, 'column')} with no name and no values.")
    return pd.DataFrame(dict(zip(distinct, (one for *_, one in kept), strict=True))), notes


def distinct_names(names: Sequence[object]) -> tuple[list[str], list[str]]:
    """Names on one line each and all different, and a note if any had to change."""
    tidy = [unicodedata.normalize("NFC", " ".join(str(name).split())) for name in names]
    taken, seen, renamed = set(tidy), Counter[str](), []
    for index, name in enumerate(tidy):
        seen[name] += 1
        if seen[name] > 1:
            while (new := f"{name} ({seen[name]})") in taken:
                seen[name] += 1
            tidy[index] = new
            renamed.append(new)
    return tidy, [f"Names that came twice became {quoted(renamed)}."] if renamed else []
