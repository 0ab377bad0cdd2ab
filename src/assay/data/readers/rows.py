"""Delimited text as rows that know their line number.

A row stays a stretch of the file's bytes. The few rows that decide where the table is are parsed
here, by the csv module; the table itself is parsed in `columns`, by pyarrow.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from assay import _compat
from assay.arrays import Array
from assay.data.limits import refuse_too_many
from assay.errors import Mistake

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_SAMPLE_LINES = 100


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Rows:
    """Rows of UTF-8 `content`, in which quotes only ever enclose whole cells."""

    content: bytes
    separator: str
    starts: Array
    ends: Array  # the position of each row's line end
    lines: Array  # the line on which each row starts, counted from 1
    is_blank: Array  # whether all the row's cells are empty

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: slice | Array) -> "Rows":
        arrays = (self.starts, self.ends, self.lines, self.is_blank)
        return Rows(self.content, self.separator, *(array[which] for array in arrays))

    @property
    def first(self) -> Row:
        return self[:1].parsed()[0]

    def texts(self) -> list[bytes]:
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.content[start:end] for start, end in spans]

    def joined(self) -> bytes:
        """The rows, each with its line end."""
        if (self.starts[1:] == self.ends[:-1] + 1).all():
            return self.content[self.starts[0] : self.ends[-1] + 1]
        return b"\n".join([*self.texts(), b""])

    def parsed(self) -> list[Row]:
        return [
            Row(line, [cell.strip() for cell in cells] or [""])
            for line, cells in zip(self.lines.tolist(), self._cells(), strict=True)
        ]

    def widths(self) -> Array:
        """The number of cells in each row."""
        return np.array([len(cells) or 1 for cells in self._cells()], int)

    def _cells(self) -> Any:
        return _reader(map(bytes.decode, self.texts()), self.separator)


def with_plain_lines(content: bytes) -> bytes:
    content = content.replace(b"\0", b"").rstrip(b"\x1a")
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def first_lines(content: bytes) -> list[str]:
    stream = io.BytesIO(content)
    lines = (stream.readline()[:10_000] for _ in range(_SAMPLE_LINES))
    return [line.decode(errors="ignore").rstrip("\n") for line in lines]


def sniff(lines: list[str]) -> str | None:
    """The separator, or None where the lines do not agree on one."""
    unquoted = re.sub(r'"[^"]*"', "x", "\n".join(lines))
    lines = list(filter(None, unquoted.split("\n")))
    candidates = {mark for mark in SEPARATORS if _may_separate(mark, lines)}
    # The sniffer sees only which separators each line has, so ragged rows cannot mislead it.
    marks = ("".join(candidates.intersection(line)) for line in lines)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff("\n".join(filter(None, marks)), "".join(SEPARATORS)).delimiter
    except csv.Error:
        return None


def _may_separate(mark: str, lines: list[str]) -> bool:
    """Whether it is in the first line or in most lines below the titles, as punctuation is not."""
    has_mark = [mark in line for line in lines]
    below_titles = list(dropwhile(False.__eq__, has_mark))
    is_usual = 2 * sum(below_titles) > len(below_titles)
    return any(has_mark[:1]) or (is_usual and (True, True) in pairwise(below_titles))


def split(content: bytes, separator: str, quotes: bool = True) -> Rows:
    """`separator` is one character, or "whitespace"."""
    refuse_too_many(content.count(b"\n"), 1, cell_bytes=80)
    is_simple = len(separator.encode()) == 1 and separator != " "
    if is_simple and (quotes or b'"' not in content):
        rows = _regular_rows(content, separator)
        if rows is not None:
            return rows
    lines: Iterable[str] = (line.decode().removesuffix("\n") for line in io.BytesIO(content))
    if separator == "whitespace":
        lines = (line.replace("\t", " ").strip() for line in lines)
        separator = " "
    return from_cells(_records(lines, separator, quotes))


def from_cells(records: Iterable[tuple[int, Sequence[str]]]) -> Rows:
    """Rows from the line number and the cells of each."""
    lines = []
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for line, cells in records:
        lines.append(line)
        writer.writerow(cells)
    rows = _regular_rows(text.getvalue().encode(errors="replace"), ",")
    assert rows is not None
    return replace(rows, lines=np.array(lines, int))


def _regular_rows(content: bytes, separator: str) -> Rows | None:
    """None unless quotes only enclose whole cells, since pyarrow would let others pass."""
    if content and not content.endswith(b"\n"):
        content += b"\n"
    line_ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    bounds = np.append(0, line_ends + 1)
    lines = np.arange(1, len(bounds) + 1)
    mark = re.escape(separator)
    if b'"' in content:
        # A line end within quotes does not end the row.
        quotes = pc.count_substring(_pieces(content, bounds), '"').to_numpy()
        is_outside = np.append(True, quotes.cumsum() % 2 == 0)
        bounds = bounds[is_outside]
        lines = lines[is_outside]
        cell = f'("([^"]|"")*"|[^"{mark}]*)'
        if not is_outside[-1] or not _match(content, bounds, f"{cell}({mark}{cell})*").all():
            return None
    # In a table of one column, a pair of quotes is how programs write a missing value.
    quote = '"' if separator.encode() in content else ""
    is_blank = _match(content, bounds, f"([ \t{mark}{quote}]|\\xc2\\xa0)*")
    return Rows(content, separator, bounds[:-1], bounds[1:] - 1, lines[:-1], is_blank)


def _pieces(content: bytes, bounds: Array) -> Any:
    """The content between each bound and the next, without a copy."""
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)


def _match(content: bytes, bounds: Array, pattern: str) -> Any:
    matches = pc.match_substring_regex(_pieces(content, bounds), f"^{pattern}\n$")
    return matches.to_numpy(zero_copy_only=False)


def _reader(lines: Iterable[str], separator: str, quotes: bool = True) -> Any:
    return _compat.csv().reader(
        (line + "\n" for line in lines),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )


def _records(lines: Iterable[str], separator: str, quotes: bool) -> Iterator[tuple[int, list[str]]]:
    reader = _reader(lines, separator, quotes)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except _compat.csv().Error:
        raise Mistake(
            f"Line {start} opens a quote that does not close at the end of a cell. Correct it, or "
            "set the option `separator`, or `quotes: false` if quotes are part of the text."
        ) from None
