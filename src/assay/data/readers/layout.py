"""Where the table is in a file: its header, its rows, and the lines around them."""

import re
import statistics
import zlib
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from assay.containers import other_than, without_keys
from assay.data.dataset import bare, distinct_names
from assay.data.limits import refuse_too_many
from assay.data.numbers import looks_like_number
from assay.data.readers import columns as text_columns
from assay.data.readers.cells import Found
from assay.data.readers.headers import NEAR, Layout, find_header, refuse_wrong_header
from assay.data.readers.rows import Row, Rows
from assay.errors import Mistake
from assay.text import count, quoted, shorten

if TYPE_CHECKING:
    from assay.data.readers.workbooks import Sheet

_WIDTH_SAMPLE = 1000  # rows
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_REMARK = re.compile(r"```|#\s|\(?\d+ rows|[^:]+: \S|(source|note)s?\b.* ", re.IGNORECASE)


def cut_out(everything: Rows, layout: Layout, sheet: "Sheet | None" = None) -> Found:
    """The table among all the rows of a file or a sheet."""
    is_skipped = np.isin(everything.lines, list(layout.skip_lines))
    was_left_out = np.isin(everything.lines, list(_left_out_before(everything, layout)))
    rows = everything[~(everything.is_blank | is_skipped | was_left_out)]
    if not len(rows):
        raise Mistake("It is empty.")

    widths = rows[:_WIDTH_SAMPLE].widths()
    refuse_too_many(1, widths.max())
    usual_width = statistics.mode(widths[::-1].tolist())  # of equally common ones, the last
    top = rows[:NEAR].parsed()
    span = max(
        (len(row.filled) for row in top if len(row.cells) <= usual_width), default=usual_width
    )
    merged = sheet.merged if sheet else ()
    start, height, header = find_header(rows, span, layout, merged) or (0, 0, None)

    body = rows[start + height :]
    doubts = _about_lines(rows[:start], "above the table")
    doubts += _about_lines(everything[was_left_out], "that the training data left out too")
    if header and span > 1 and len(body) > 1 and _is_rule(body.first, layout):
        body = body[1:]
        doubts.append("Left out the line of dashes below the header.")
    footer = layout.footer
    if footer is None:
        footer = _footer_height(body, everything.lines[everything.is_blank], span, layout, header)
    if footer >= len(body):
        raise Mistake("It has a header but no rows.")
    body, below = body[: len(body) - footer], body[len(body) - footer :]
    doubts += _about_lines(below, "below the table")
    if header:
        refuse_wrong_header(header, body[:NEAR].parsed(), layout)

    first_line = header.line if header and layout.every_row else body.lines[0]
    body = _with_empty_rows(everything[~is_skipped], body, first_line, layout, doubts)
    found = _table(body, header, usual_width, layout, sheet, doubts)
    left_out = everything[is_skipped][:NEAR].parsed() + below[:NEAR].parsed()
    found.form["left_out"] = [[row.line, *_digests(row)] for row in left_out]
    if height > 1:
        found.notes.append(f"Joined {height} rows into names; `header` can name one line.")
    return found


def _about_lines(part: Rows, where: str) -> list[str]:
    texts = quoted(shorten(" ".join(row.filled), 40) for row in part.parsed())
    return [f"Left out {count(part, 'line')} {where}: {texts}."] if len(part) else []


def _digests(row: Row) -> list[int]:
    """Enough to know a row again, without keeping its cells."""
    return [zlib.crc32(cell.encode()) for cell in row.filled]


def _left_out_before(rows: Rows, layout: Layout) -> Iterator[int]:
    """The lines that an earlier file had too, at the same line or at its end, and did without."""
    if not (earlier := layout.earlier.get("left_out")):
        return
    filled = rows[~rows.is_blank]
    on_same_line = filled[np.isin(filled.lines, [line for line, *_ in earlier])]
    for row in on_same_line.parsed() + filled[-len(earlier) :].parsed():
        own = _digests(row)
        for line, *cells in earlier:
            lacks_target = line == row.line and len(own) == len(cells) - 1 and {*own} <= {*cells}
            if own == cells or lacks_target:
                yield row.line


def _with_empty_rows(
    rows: Rows, body: Rows, first_line: int, layout: Layout, doubts: list[str]
) -> Rows:
    """Among new rows, one with all its cells empty is a row; a line with nothing on it is not."""
    blank = rows[rows.is_blank & (rows.lines > first_line)]
    is_within = blank.lines < body.lines[-1]
    if layout.every_row:
        widths = blank.widths()
        if trailing := (widths[~is_within] > 1).sum():
            doubts.append(f"Left out {count(trailing, 'empty row')} below the table.")
        is_row = is_within & (widths == len(body.first.cells))
        body = rows[np.isin(rows.lines, np.append(body.lines, blank.lines[is_row]))]
        is_within &= ~is_row
    if is_within.any():
        doubts.append(f"Left out {count(is_within.sum(), 'empty row')} within the table.")
    return body


def _is_rule(row: Row, layout: Layout) -> bool:
    """A line under the header, or a row of units where no column has one."""
    may_be_missing = layout.every_row and all(len(cell) == 1 for cell in row.cells)
    return not may_be_missing and not "".join(row.filled).strip("-–—=")


def _footer_height(
    body: Rows, blank_lines: Collection[int], span: int, layout: Layout, header: Row | None
) -> int:
    """How many rows at the end are remarks or a total. A row that might be data stays."""
    last = body[1:][-NEAR:].parsed()[::-1]

    def may_go(row: Row) -> bool:
        """Of new rows, only one that could not be read as a row."""
        if not layout.every_row or len(row.cells) != len(body.first.cells):
            return True
        names = header.cells if header else []
        name = next((name for name, cell in zip(names, row.cells, strict=False) if cell), "")
        is_apart = row.line - 1 in blank_lines and bool(_REMARK.match(row.cells[0]))
        return is_apart or layout.kinds.get(bare(name)) in ("number", "date")

    found = 0
    for position, row in enumerate(last, 1):
        first = row.cells[0]
        if span < 2 or row.filled != [first] or looks_like_number(first) or not may_go(row):
            break
        is_remark = found == position - 1 and _REMARK.match(first)
        if is_remark or (" " in first and row.line - 1 in blank_lines):
            found = position
    if found < len(last) and _is_total(row := last[found]) and may_go(row):
        label_recurs = row.filled[0].encode() in body[: -found - 1].joined()
        found += not label_recurs
    return found


def _is_total(row: Row) -> bool:
    label, *rest = row.filled or [""]
    return bool(_TOTAL.fullmatch(label) and rest and all(map(looks_like_number, rest)))


def _table(
    body: Rows,
    header: Row | None,
    usual: int,
    layout: Layout,
    sheet: "Sheet | None",
    doubts: list[str],
) -> Found:
    """The body as named columns. `usual` is the number of cells that most rows have."""
    written = header.cells if header else [""] * usual
    fits_header = len(written) in body[:_WIDTH_SAMPLE].widths() or any(written[usual:])
    width = len(written) if fits_header else usual
    if sheet:
        columns = [sheet.column(at, body.lines) for at in range(width)]
        markers: set[str] = set()
    else:
        likely_names = _names(dict(enumerate(written)), header, layout, doubts=[])
        as_text = {
            at
            for at, name in enumerate(likely_names)
            if layout.kinds.get(bare(name), "number") != "number"
        }
        try:
            columns, markers = text_columns.parse(body, width, as_text)
        except text_columns.RaggedError:
            raise _ragged(body[body.widths() != width].first, width) from None
    for extra in columns[len(written) :]:  # a separator may end each row, but nothing may follow it
        if (is_filled := _filled(extra)).any():
            raise _ragged(body[is_filled].first, len(written))

    stated = len(layout.names or (() if header else layout.earlier.get("columns", ())))
    kept = {
        at: name
        for at, name in enumerate(written[:width])
        if name or at < stated or _filled(columns[at]).any()
    }
    if unnamed := len(written[:width]) - len(kept):
        doubts.append(f"Left out {count(unnamed, 'column')} with no name and no values.")
    if layout.names and len(layout.names) != len(kept):
        raise Mistake(
            f"It has {count(kept, 'column')}, and `names` has {len(layout.names):,}.",
            at="names",
        )
    names, notes = distinct_names(_names(kept, header, layout, doubts))
    form: dict[str, Any] = {} if header else {"names": names}
    if header and layout.names:
        form["renamed"] = dict(zip(kept.values(), names, strict=True))
    return Found(
        pd.DataFrame(dict(zip(names, (columns[at] for at in kept), strict=True)), copy=False),
        form=form,
        notes=notes,
        doubts=doubts,
        written=list(kept.values()) if header and not layout.names else names,
        rows=None if sheet else body,
        width=width,
        positions=list(kept),
        markers=markers,
        shown=sheet.units(kept, body.lines) if sheet else {},
    )


def _filled(column: pd.Series) -> Any:
    return column.map(lambda cell: cell is not None and str(cell).strip() != "").to_numpy(bool)


def _names(
    written: dict[int, str], header: Row | None, layout: Layout, doubts: list[str]
) -> list[str]:
    """The names of the columns, from what is `written` at their positions and from the options."""
    if layout.names:
        return list(layout.names)
    renamed = layout.earlier.get("renamed", {})
    earlier = layout.earlier.get("columns", [])
    if header or not earlier:
        if not renamed.keys() >= set(written.values()) - set(renamed.values()):
            renamed = without_keys(renamed, renamed.values())
        return [renamed.get(name, name) or f"column {at + 1}" for at, name in written.items()]
    if len(written) == len(earlier) - 1:
        earlier = other_than(earlier, [layout.target])
    names = [earlier[at] if at < len(earlier) else f"column {at + 1}" for at in written]
    if len(names) != len(earlier):
        doubts.append(
            "It has no header, and not as many columns as the training data. They were taken as "
            f"{quoted(names)}; `data.names` can say otherwise."
        )
    return names


def _ragged(row: Row, width: int) -> Mistake:
    return Mistake(
        f"Line {row.line} has {count(row.cells, 'cell')}, where the table has {width}: "
        f"{shorten(', '.join(row.cells), 60)!r}. Complete it, put quotes round any cell that holds "
        f"the separator, or leave it out with the option `skip_lines: [{row.line}]`. If the table "
        "was not found where it is, set `header` to its line, or `separator`."
    )
