"""Where the table is in a file: its header, its rows, and the lines around them."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import bare, distinct_names
from assay.data.limits import refuse_too_many
from assay.data.numbers import looks_like_number
from assay.data.readers import columns as text_columns
from assay.data.readers.cells import Found
from assay.data.readers.headers import NEAR, Layout, find_header, refuse_wrong_header
from assay.data.readers.rows import Row, Rows
from assay.errors import Mistake
from assay.text import count, listing, quoted, shorten

if TYPE_CHECKING:
    from assay.data.readers.workbooks import Sheet

_WIDTH_SAMPLE = 1000  # rows
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_REMARK = re.compile(r"```|#\s|\(?\d+ rows|[^:]+: \S|(source|note)s?\b.* ", re.IGNORECASE)


def cut_out(everything: Rows, layout: Layout, sheet: "Sheet | None" = None) -> Found:
    """The table among all the rows of a file or a sheet."""
    is_skipped = np.isin(everything.lines, list(layout.skip_lines))
    was_left_out = _left_out_before(everything, layout.earlier.get("left_out", []))
    rows = everything[~(everything.is_blank | is_skipped | was_left_out)]
    if not len(rows):
        raise Mistake("It is empty.")

    widths = rows[:_WIDTH_SAMPLE].widths()
    refuse_too_many(1, widths.max())
    usual_width = Counter(widths[::-1].tolist()).most_common(1)[0][0]
    top = rows[:NEAR].parsed()
    span = max(
        (len(row.filled) for row in top if len(row.cells) <= usual_width), default=usual_width
    )
    start, height, header = find_header(rows, span, layout, sheet.merged if sheet else ())

    body = rows[start + height :]
    is_ruled = header and span > 1 and len(body) > 1 and _is_rule(body[:1].parsed()[0], layout)
    if is_ruled:
        body = body[1:]
    blank_lines = everything.lines[everything.is_blank]
    end = max(0, len(body) - _footer_height(body, blank_lines, span, layout, header))
    body, below = body[:end], body[end:]
    if header:
        refuse_wrong_header(header, body[:NEAR].parsed(), layout)
    if not end:
        raise Mistake("It has a header but no rows.")

    doubts = _about_lines(rows[:start], "above the table")
    doubts += _about_lines(below, "below the table")
    doubts += _about_lines(everything[was_left_out], "that the training data left out too")
    if is_ruled:
        doubts.append("Left out the line of dashes below the header.")
    first_line = header.line if header and layout.every_row else body.lines[0]
    body, about_empty = _with_empty_rows(everything[~is_skipped], body, first_line, layout)
    found = _table(body, header, usual_width, layout, sheet)
    joined = [f"Joined {height} rows into names; `header` can name one line."] if height > 1 else []
    left_out = everything[is_skipped][:NEAR].parsed() + below[:NEAR].parsed()
    return replace(
        found,
        form=found.form | {"left_out": [[row.line, *_digests(row)] for row in left_out]},
        notes=[*joined, *found.notes],
        doubts=[*doubts, *about_empty, *found.doubts],
    )


def _about_lines(part: Rows, where: str) -> list[str]:
    texts = quoted(shorten(" ".join(row.filled), 40) for row in part.parsed())
    return [f"Left out {count(len(part), 'line')} {where}: {texts}."] if len(part) else []


def _digests(row: Row) -> list[int]:
    """Enough to know a row again, without keeping its cells."""
    return [zlib.crc32(cell.encode()) for cell in row.filled]


def _left_out_before(rows: Rows, earlier: Sequence[Sequence[int]]) -> Array:
    """Which rows an earlier file had too, at the same line or at its end, and did without."""
    was_left_out = np.zeros(len(rows), bool)
    if not earlier:
        return was_left_out
    filled = np.flatnonzero(~rows.is_blank)
    on_same_line = filled[np.isin(rows.lines[filled], [line for line, *_ in earlier])]
    positions = np.union1d(on_same_line, filled[-len(earlier) :])
    for position, row in zip(positions, rows[positions].parsed(), strict=True):
        own = _digests(row)
        for line, *cells in earlier:
            lacks_target = line == row.line and len(own) == len(cells) - 1 and {*own} <= {*cells}
            was_left_out[position] |= own == cells or lacks_target
    return was_left_out


def _with_empty_rows(
    rows: Rows, body: Rows, first_line: int, layout: Layout
) -> tuple[Rows, list[str]]:
    """Among new rows, one with all its cells empty is a row; a line with nothing on it is not."""
    blank, notes = rows[rows.is_blank], []
    within = blank[(blank.lines > first_line) & (blank.lines < body.lines[-1])]
    left_out = len(within)
    if layout.every_row:
        below = blank[blank.lines > body.lines[-1]]
        if trailing := (below.widths() > 1).sum():
            notes.append(f"Left out {count(trailing, 'empty row')} below the table.")
        kept = within.lines[within.widths() == body[:1].widths()]
        body = rows[np.isin(rows.lines, np.append(body.lines, kept))]
        left_out -= len(kept)
    if left_out:
        notes.append(f"Left out {count(left_out, 'empty row')} within the table.")
    return body, notes


def _is_rule(row: Row, layout: Layout) -> bool:
    """A line under the header, or a row of units where no column has one."""
    may_be_missing = layout.every_row and all(len(cell) == 1 for cell in row.cells)
    return not may_be_missing and not "".join(row.filled).strip("-–—=")


def _footer_height(
    body: Rows, blank_lines: Collection[int], span: int, layout: Layout, header: Row | None
) -> int:
    """How many rows at the end are remarks or a total. A row that might be data stays."""
    if layout.footer is not None:
        return layout.footer
    last = body[1:][-NEAR:].parsed()[::-1]

    def may_go(row: Row) -> bool:
        """Of new rows, only one that could not be read as a row."""
        if not layout.every_row or len(row.cells) != body[:1].widths()[0]:
            return True
        at = row.cells.index(row.filled[0]) if row.filled else 0
        name = header.cells[at] if header and at < len(header.cells) else ""
        apart = row.line - 1 in blank_lines and bool(_REMARK.match(row.cells[0]))
        return apart or layout.kinds.get(bare(name)) in ("number", "date")

    found = 0
    for position, row in enumerate(last, 1):
        first = row.cells[0]
        if span < 2 or row.filled != [first] or looks_like_number(first) or not may_go(row):
            break
        remark = found == position - 1 and _REMARK.match(first)
        if remark or (" " in first and row.line - 1 in blank_lines):
            found = position
    for row in last[found : found + 1]:
        if _is_total(row) and may_go(row):
            end = body.starts[len(body) - found - 1]
            label_recurs = body.content.find(row.filled[0].encode(), body.starts[0], end) >= 0
            found += not label_recurs
    return found


def _is_total(row: Row) -> bool:
    label, *rest = row.filled or [""]
    return bool(_TOTAL.fullmatch(label) and rest and all(map(looks_like_number, rest)))


def _table(
    body: Rows, header: Row | None, usual: int, layout: Layout, sheet: "Sheet | None"
) -> Found:
    named = len(header.cells) if header else usual
    fits_header = named in body[:_WIDTH_SAMPLE].widths() or (header and any(header.cells[usual:]))
    width = named if fits_header else usual
    written = header.cells if header else [""] * width
    if sheet:
        columns, markers = [sheet.column(at, body.lines) for at in range(width)], set[str]()
    else:
        likely_names = _names(list(enumerate(written)), header, layout)[0]
        kinds = [layout.kinds.get(bare(name), "number") for name in likely_names]
        as_text = {at for at, kind in enumerate(kinds) if kind != "number"}
        try:
            columns, markers = text_columns.parse(body, width, as_text)
        except text_columns.RaggedError:
            raise _ragged(body[body.widths() != width], width, header) from None
    for extra in columns[named:]:  # a separator may end each row, but nothing may follow it
        if (is_filled := _filled(extra)).any():
            raise _ragged(body[is_filled], named, header)
    stated = len(layout.names or (() if header else layout.earlier.get("columns", ())))
    kept = [
        (at, name)
        for at, (name, column) in enumerate(zip(written, columns, strict=False))
        if name or at < stated or _filled(column).any()
    ]
    if layout.names and len(layout.names) != len(kept):
        message = f"It has {count(len(kept), 'column')}, and `names` has {len(layout.names):,}."
        raise Mistake(message, at=("names",))
    names, doubts = _names(kept, header, layout)
    names, notes = distinct_names(names)
    if unnamed := min(named, width) - len(kept):
        doubts.append(f"Left out {count(unnamed, 'column')} with no name and no values.")
    if layout.every_row and _is_total(last := body[-1:].parsed()[0]):
        doubts.append(
            f"Line {last.line} ({last.filled[0]!r}) was taken as a row like any other. If it adds "
            "up the others, leave it out with `data.footer=1`."
        )
    positions, own = [at for at, _ in kept], [name for _, name in kept]
    form: dict[str, Any] = {} if header else {"names": names}
    form |= {"renamed": dict(zip(own, names, strict=True))} if header and layout.names else {}
    units = [sheet.unit(at, body.lines) for at in positions] if sheet and sheet.shown else []
    return Found(
        pd.DataFrame(dict(zip(names, (columns[at] for at in positions), strict=True)), copy=False),
        form=form,
        notes=notes,
        doubts=doubts,
        written=own if header and not layout.names else names,
        rows=None if sheet else body,
        width=width,
        positions=positions,
        markers=markers,
        shown={at: unit for at, unit in enumerate(units) if unit},
    )


def _filled(column: pd.Series) -> Any:
    return column.map(lambda cell: cell is not None and str(cell).strip() != "").to_numpy(bool)


def _names(
    written: Sequence[tuple[int, str]], header: Row | None, layout: Layout
) -> tuple[list[str], list[str]]:
    """The names of the columns at these positions, and any doubt about them."""
    if layout.names:
        return list(layout.names), []
    renamed, earlier = layout.earlier.get("renamed", {}), layout.earlier.get("columns", [])
    if header or not earlier:
        if not renamed.keys() >= {name for _, name in written} - set(renamed.values()):
            renamed = {old: new for old, new in renamed.items() if old not in renamed.values()}
        return [renamed.get(name, name) or f"column {at + 1}" for at, name in written], []
    if len(written) == len(earlier) - 1 and layout.target in earlier:
        earlier = [name for name in earlier if name != layout.target]
    names = [earlier[at] if at < len(earlier) else f"column {at + 1}" for at, _ in written]
    doubt = (
        f"It has no header and {count(len(names), 'column')}, where the training data had "
        f"{len(layout.earlier['columns']):,}. They were taken as {quoted(names)}; `data.names` can "
        "say otherwise."
    )
    return names, [] if len(names) == len(earlier) else [doubt]


def _ragged(wrong: Rows, width: int, header: Row | None) -> Mistake:
    line, found = wrong.lines[0], wrong[:1].widths()[0]
    expected_by = "other rows have"
    if header and len(header.cells) == width:
        expected_by = f"the header on line {header.line} has"
    others = f" See also line {listing(wrong.lines[1:], 3)}." if len(wrong) > 1 else ""
    remedy = (
        "Put quotes round any cell that holds the separator" if found > width else "Complete it"
    )
    return Mistake(
        f"Line {line} has {count(found, 'cell')}, where {expected_by} {width}: "
        f"{shorten(wrong[:1].texts()[0].decode(), 60)!r}.{others} {remedy}, or "
        f"leave it out with the option `skip_lines: [{line}]`. If the table was not found where "
        "it is, set `header` to its line, or `separator`."
    )
