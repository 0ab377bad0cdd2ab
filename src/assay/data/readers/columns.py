"""Rows of one width as columns, parsed by pyarrow.

A column comes as categories of its text as typed, so that the rules of reading look at each
distinct value only once. A column of plain numbers that seldom recur comes as numbers, since as
Python's strings it would take ten times the memory.
"""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from assay.containers import in_batches
from assay.data.limits import refuse_too_many
from assay.data.numbers import MARKERS
from assay.data.readers.rows import Rows
from assay.data.readers.threads import MOST_FOR_TEXT, in_threads
from assay.data.readers.words import FEW_VALUES

BLOCK_CELLS = 1_000_000  # that one thread parses at a time
_FEWEST_BLOCK_ROWS = 5000  # since each column of each block takes time
_SAMPLE_ROWS = 200
_MOSTLY_DISTINCT = 0.92  # the distinct share of a sample from thousands of values
_INTEGER = r"^(-?[1-9]\d{0,14}|0)$"  # not 007, nor an id that a float would round
_DECIMAL = r"^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SURELY_DECIMAL = re.compile(r"-?(\d*\.\d{4,}|\d+\.\d\d?|0\.\d+)([eE][-+]?\d+)?")  # not 1.234


class RaggedError(Exception):
    """Some row has another number of cells."""


def parse(
    rows: Rows, width: int, as_text: Collection[int] = ()
) -> tuple[list[pd.Series], set[str]]:
    """The columns, indexed by line; and the markers of missing values in those that are numbers.

    The columns at the positions in `as_text` never come as numbers.
    """
    refuse_too_many(len(rows), width)
    sample = rows[np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE_ROWS), dtype=int)]
    patterns = [
        None if position in as_text else _number_pattern(cells.to_pylist())
        for position, cells in enumerate(_read(sample, [pa.string()] * width).columns)
    ]
    categories = pa.dictionary(pa.int32(), pa.large_string())
    types = [pa.large_string() if pattern else categories for pattern in patterns]
    size = max(BLOCK_CELLS // width, _FEWEST_BLOCK_ROWS)
    blocks = in_batches(rows, size)
    table = pa.concat_tables(in_threads(lambda block: _read(block, types), blocks))
    threads = min(len(blocks), MOST_FOR_TEXT)
    converted = list(
        in_threads(lambda at: _convert(table[at], patterns[at]), range(width), threads)
    )
    lines = pd.Index(rows.lines)
    columns = [pd.Series(values, lines, copy=False) for values, _ in converted]
    return columns, {marker for _, markers in converted for marker in markers if marker}


def _read(rows: Rows, types: Sequence[Any]) -> Any:
    content = rows.joined()
    names = list(map(str, range(len(types))))
    try:
        return csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content)),
            csv.ParseOptions(
                delimiter=rows.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            csv.ConvertOptions(column_types=dict(zip(names, types, strict=True))),
        )
    except pa.ArrowInvalid as error:
        raise RaggedError from error


def _number_pattern(sample: Sequence[str]) -> str | None:
    """How the numbers are written, if the sample is plain numbers that seldom recur."""
    filled = [cell for cell in map(str.strip, sample) if cell.casefold() not in MARKERS]
    if len(set(filled)) <= max(FEW_VALUES, _MOSTLY_DISTINCT * len(filled)):
        return None
    pattern = _DECIMAL if any(map(_SURELY_DECIMAL.fullmatch, filled)) else _INTEGER
    return pattern if all(map(re.compile(pattern).match, filled)) else None


def _convert(cells: Any, pattern: str | None) -> tuple[Any, list[str]]:
    """Numbers with their markers, if all other cells fit the pattern; or else categories."""
    if pattern:
        trimmed = pc.ascii_trim_whitespace(cells)
        is_number = pc.match_substring_regex(trimmed, pattern)
        others = trimmed.filter(pc.invert(is_number)).unique().to_pylist()
        if MARKERS.issuperset(map(str.casefold, others)):
            return pc.if_else(is_number, trimmed, None).cast(pa.float64()).to_numpy(), others
    encoded = cells.dictionary_encode().combine_chunks()
    categories = pd.Index(encoded.dictionary.to_pylist(), object)
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), categories, validate=False), []
