"""Delimited text as rows that know their line, and then as columns of unparsed cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from assay import _compat
from assay.errors import Mistake

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_SAMPLE = 100
_MEASUREMENT = re.compile(r"-?(\d*\.\d{4,}|\d+\.\d\d?|0\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Rows:
    """The text of each row, its first line in the file, and its number of cells."""

    texts: Any
    lines: Any
    widths: Any
    separator: str

    def __len__(self) -> int:
        return len(self.texts)

    def only(self, which: Any) -> "Rows":
        return Rows(self.texts[which], self.lines[which], self.widths[which], self.separator)

    def parsed(self, which: slice) -> list[Row]:
        records = _reader(self.texts[which], self.separator)
        return [
            Row(int(line), [cell.strip() for cell in cells])
            for line, cells in zip(self.lines[which], records, strict=True)
        ]

    def blank(self) -> Any:
        # In a table of one column, a pair of quotes is how programs write a gap.
        nothing = self.separator + (' \t\xa0"' if self.widths.max(initial=0) > 1 else " \t\xa0")
        return ~np.fromiter(map(str.lstrip, self.texts, repeat(nothing)), bool, len(self))

    def columns(self) -> list[pd.Series]:
        """Rows of one width as columns of text, indexed by line.

        A column that starts with plain measurements, all different, may come as floats: as text
        it would take ten times the memory.
        """
        width = int(self.widths[0])
        refuse_too_many(len(self), width)
        sample = zip(*(row.cells for row in self.parsed(slice(_SAMPLE))), strict=True)
        measured = list(map(_measured, sample))
        # Categories are pandas' quick way to distinct cells. A word on top keeps it from parsing
        # them, which would lose the zeros of 007 and 1.200.
        top = self.separator.join("0.5" if floats else "word" for floats in measured)
        frame = pd.read_csv(
            io.BytesIO("\n".join([top, *self.texts]).encode(errors="replace")),
            sep=self.separator,
            names=range(width),
            dtype={index: "category" for index in range(width) if not measured[index]},
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
        return [_less_top(column).set_axis(self.lines) for _, column in frame.items()]


def _less_top(column: pd.Series) -> pd.Series:
    if column.dtype != "category":
        return column.iloc[1:]
    top, codes, words = column.array.codes[0], column.array.codes[1:], column.array.categories
    if not (codes == top).any():
        codes, words = codes - (codes > top), words.delete(top)
    return pd.Series(pd.Categorical.from_codes(codes, words, validate=False))


def _measured(cells: Sequence[str]) -> bool:
    return len({cell for cell in cells if _MEASUREMENT.fullmatch(cell)}) > 0.8 * _SAMPLE


def refuse_too_many(rows: int, columns: int) -> None:
    sizes = {"rows": rows, "columns": columns, "cells": rows * columns}
    for (what, size), limit in zip(sizes.items(), (MAX_ROWS, MAX_COLUMNS, MAX_CELLS), strict=True):
        if size > limit:
            raise Mistake(
                f"It has {size:,} {what}, over the limit of {limit:,}. Save a part of it."
            )


def lines_of(text: str) -> list[str]:
    text = text.replace("\0", "").rstrip("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    refuse_too_many(text.count("\n"), 1)
    return text.removesuffix("\n").split("\n")


def sniff(lines: list[str]) -> str | None:
    """The separator, or None where the lines do not agree on one."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    # It sees which separators each line has outside quotes, so ragged rows cannot mislead it.
    unquoted = re.sub(r'"[^"]*"', "", "\n".join(line[:10_000] for line in lines[:_SAMPLE]))
    marks = ("".join(SEPARATORS.keys() & set(line)) for line in unquoted.split("\n"))
    try:
        return sniffer.sniff("\n".join(filter(None, marks)), "".join(SEPARATORS)).delimiter
    except csv.Error:
        return None


def split(lines: list[str], separator: str, quotes: bool = True) -> Rows:
    """`separator` is one character, or "whitespace"."""
    if separator == "whitespace":
        spaced = [line.replace("\t", " ").strip() for line in lines]
        return from_cells(_records(spaced, " ", quotes))
    if not quotes or separator == " " or not separator.isascii():
        return from_cells(_records(lines, separator, quotes))
    if not any(map(str.__contains__, lines, repeat('"'))):
        widths = np.fromiter(map(str.count, lines, repeat(separator)), int, len(lines)) + 1
        return Rows(np.array(lines, object), np.arange(len(lines)) + 1, widths, separator)
    found = [(line, len(cells)) for line, cells in _records(lines, separator, quotes)]
    starts, widths = np.array(found).T
    spans = zip(starts.tolist(), [*starts[1:].tolist(), len(lines) + 1], strict=True)
    texts = ["\n".join(lines[start - 1 : end - 1]) for start, end in spans]
    return Rows(np.array(texts, object), starts, widths, separator)


def from_cells(records: Iterable[tuple[int, Sequence[str]]]) -> Rows:
    """Rows from the line and the cells of each."""
    texts, lines, widths = [], [], []
    for line, cells in records:
        escaped = (cell.replace('"', '""').replace("\0", "") for cell in cells)
        texts.append('"' + '","'.join(escaped) + '"' if cells else "")
        lines.append(line)
        widths.append(len(cells))
    return Rows(np.array(texts, object), np.array(lines, int), np.array(widths, int), ",")


def _reader(lines: Iterable[str], separator: str, quotes: bool = True) -> Any:
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    ended = (line + "\n" for line in lines)
    return _compat.csv().reader(
        ended, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )


def _records(lines: list[str], separator: str, quotes: bool) -> Iterator[tuple[int, list[str]]]:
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
