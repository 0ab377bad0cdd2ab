"""Delimited text as rows that know their line. A row is a stretch of the file's own bytes."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from assay import _compat
from assay.arrays import Array
from assay.data.limits import refuse_too_many
from assay.data.threads import in_threads
from assay.errors import Mistake

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
BLOCK_BYTES = 4_000_000  # are worked on at a time, so that the working copies stay small
NEWLINE, QUOTE = b'\n"'
_SAMPLE = 100


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Rows:
    """Where each row starts and ends in `content`, its first line, and its number of cells.

    The content is UTF-8, in which quotes only ever enclose whole cells.
    """

    content: bytes
    separator: str
    starts: Any
    ends: Any
    lines: Any
    widths: Any

    def __len__(self) -> int:
        return len(self.starts)

    def only(self, which: Any) -> "Rows":
        parts = (self.starts, self.ends, self.lines, self.widths)
        return Rows(self.content, self.separator, *(part[which] for part in parts))

    def texts(self) -> list[bytes]:
        content, spans = self.content, zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [content[start:end] for start, end in spans]

    def joined(self) -> bytes:
        """The rows, each with its line end."""
        if (self.starts[1:] == self.ends[:-1] + 1).all():
            return self.content[self.starts[0] : self.ends[-1]] + b"\n"
        return b"\n".join([*self.texts(), b""])

    def parsed(self, which: Any) -> list[Row]:
        part = self.only(which)
        records = _reader((text.decode() for text in part.texts()), self.separator)
        return [
            Row(int(line), [cell.strip() for cell in cells] or [""])
            for line, cells in zip(part.lines, records, strict=True)
        ]

    def blank(self) -> Any:
        # In a table of one column, a pair of quotes is how programs write a gap.
        nothing = self.separator + (' \t\xa0"' if self.widths.max(initial=0) > 1 else " \t\xa0")
        data, maybe = np.frombuffer(self.content, np.uint8), np.arange(len(self))
        for place in range(4 if self.content else 0):  # the first bytes settle nearly every row
            at = self.starts[maybe] + place
            empty = np.isin(data.take(at, mode="clip"), list(nothing.encode()))
            maybe = maybe[empty | (at >= self.ends[maybe])]
        blank = np.zeros(len(self), bool)
        blank[maybe] = [not text.decode().lstrip(nothing) for text in self.only(maybe).texts()]
        return blank


def with_plain_lines(content: bytes) -> bytes:
    content = content.replace(b"\0", b"").rstrip(b"\x1a")
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def first_lines(content: bytes) -> list[str]:
    stream = io.BytesIO(content)
    return [stream.readline()[:10_000].decode(errors="ignore").rstrip("\n") for _ in range(_SAMPLE)]


def sniff(lines: list[str]) -> str | None:
    """The separator, or None where the lines do not agree on one."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    # It sees which separators each line has outside quotes, so ragged rows cannot mislead it.
    unquoted = re.sub(r'"[^"]*"', "", "\n".join(lines))
    marks = ("".join(SEPARATORS.keys() & set(line)) for line in unquoted.split("\n"))
    try:
        return sniffer.sniff("\n".join(filter(None, marks)), "".join(SEPARATORS)).delimiter
    except csv.Error:
        return None


def split(content: bytes, separator: str, quotes: bool = True) -> Rows:
    """`separator` is one character, or "whitespace"."""
    refuse_too_many(content.count(b"\n"), 1, cell_bytes=80)
    simple = len(separator.encode()) == 1 and separator != " " and (quotes or QUOTE not in content)
    if simple and (rows := _scanned(content, separator)) is not None:
        return rows
    lines: Iterable[str] = (line.decode().removesuffix("\n") for line in io.BytesIO(content))
    if separator == "whitespace":
        lines, separator = (line.replace("\t", " ").strip() for line in lines), " "
    return from_cells(_records(lines, separator, quotes))


def from_cells(records: Iterable[tuple[int, Sequence[str]]]) -> Rows:
    """Rows from the line and the cells of each."""
    lines = []
    with io.TextIOWrapper(content := io.BytesIO(), "utf-8", "replace", newline="") as stream:
        write = csv.writer(stream, lineterminator="\n").writerow
        for line, cells in records:
            lines.append(line)
            write(cells)
        stream.flush()
        rows = _scanned(content.getvalue(), ",")
    assert rows is not None
    return replace(rows, lines=np.array(lines, int))


def cell_ends(block: bytes, separator: str) -> Array | None:
    """The place of the byte after each cell; None unless quotes only enclose whole cells."""
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero((data == ord(separator)) | (data == NEWLINE))
    if QUOTE not in block:
        return ends
    quotes = np.flatnonzero(data == QUOTE)
    outside = data[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]
    if len(quotes) % 2 or not np.isin(outside, [ord(separator), NEWLINE, QUOTE]).all():
        return None
    return ends[np.searchsorted(quotes, ends) % 2 == 0]


def _scanned(content: bytes, separator: str) -> Rows | None:
    def scan(span: slice) -> tuple[Array, Array, Array] | None:
        """Each row's end, number of cells, and number of lines."""
        block = content[span]
        block += b"" if block.endswith(b"\n") else b"\n"
        if (ends := cell_ends(block, separator)) is None:
            return None
        data = np.frombuffer(block, np.uint8)
        last = np.flatnonzero(data[ends] == NEWLINE)
        lines = np.searchsorted(np.flatnonzero(data == NEWLINE), ends[last])
        return ends[last] + span.start, np.diff(last, prepend=-1), np.diff(lines, prepend=-1)

    found = list(in_threads(scan, list(_blocks(content))))
    parts = [part for part in found if part is not None]
    if len(parts) < len(found):
        return None
    if not parts:
        return Rows(content, separator, *np.empty((4, 0), int))
    ends, widths, heights = map(np.concatenate, zip(*parts, strict=True))
    starts = np.append(0, ends[:-1] + 1)
    lines = (heights.cumsum() - heights + 1).astype(np.int32)
    return Rows(content, separator, starts, ends, lines, widths.astype(np.int32))


def _blocks(content: bytes) -> Iterator[slice]:
    """Stretches of whole lines that do not end within quotes."""
    start, quoted = 0, QUOTE in content
    while start < len(content):
        end = content.find(b"\n", start + BLOCK_BYTES) + 1 or len(content)
        quotes = content.count(QUOTE, start, end) if quoted else 0
        while quotes % 2 and end < len(content):
            further = content.find(b"\n", end) + 1 or len(content)
            quotes, end = quotes + content.count(QUOTE, end, further), further
        yield slice(start, end)
        start = end


def _reader(lines: Iterable[str], separator: str, quotes: bool = True) -> Any:
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    ended = (line + "\n" for line in lines)
    return _compat.csv().reader(
        ended, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )


def _records(lines: Iterable[str], separator: str, quotes: bool) -> Iterator[tuple[int, list[str]]]:
    reader, start = _reader(lines, separator, quotes), 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except _compat.csv().Error:
        raise Mistake(
            f"Line {start} opens a quote that does not close at the end of a cell. Mend it, or "
            "set the option `separator`, or `quotes: false` if quotes are part of the text."
        ) from None
