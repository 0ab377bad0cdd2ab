"""Rows of one width as columns, by pandas' parser.

A column comes as its distinct words, so that the rules of reading look at each only once. One of
plain numbers that seldom recur comes as numbers, since as words it would take ten times the memory.
"""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from assay.data import rows as text_rows
from assay.data.limits import refuse_too_many
from assay.data.numbers import MARKERS
from assay.data.rows import Rows

MANY = 100  # distinct values in the sample
_SAMPLE = 200
_FEWEST_ROWS = 5_000  # in a block, since pandas spends time on each column of each block
_WHOLE = re.compile(r"-?[1-9]\d{0,14}|0")
_PLAIN = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SURELY_DECIMAL = re.compile(r"-?(\d*\.\d{4,}|\d+\.\d\d?|0\.\d+)([eE][-+]?\d+)?")
_POWERS = 10.0 ** np.arange(1, 16)


@dataclass(frozen=True)
class _Guess:
    holds: Literal["recurring words", "words", "decimals", "whole numbers"]
    markers: frozenset[str] = frozenset()

    @property
    def numeric(self) -> bool:
        return self.holds in ("decimals", "whole numbers")


def parse(
    rows: Rows, worded: Collection[int] = (), *, as_typed: bool = False
) -> tuple[list[pd.Series], set[str]]:
    """The columns, indexed by line; and what marked a gap in those that come as numbers.

    The columns at the positions in `worded` come as words, as all do if they are wanted `as_typed`.
    """
    refuse_too_many(len(rows), int(rows.widths[0]))
    sample = rows.parsed(slice(None, None, max(1, len(rows) // _SAMPLE)))
    guesses = {
        position: _guess(cells, worded=as_typed or position in worded)
        for position, cells in enumerate(zip(*(row.cells for row in sample), strict=True))
    }
    columns = _read(rows, guesses, as_typed)
    if wrong := {at: _Guess("words") for at, column in columns.items() if column is None}:
        columns |= _read(rows, wrong, as_typed)
    lines = pd.Index(rows.lines)
    markers = {word for guess in (guesses | wrong).values() for word in guess.markers}
    return [pd.Series(one, lines, one.dtype, copy=False) for one in columns.values()], markers - {
        ""
    }


def _guess(cells: Sequence[str], *, worded: bool) -> _Guess:
    if len(distinct := set(cells)) <= MANY:
        return _Guess("recurring words")
    markers = frozenset(cell for cell in distinct if cell.casefold() in MARKERS)
    distinct -= markers
    if not worded and all(map(_WHOLE.fullmatch, distinct)):
        return _Guess("whole numbers", markers)
    plain = not worded and all(map(_PLAIN.fullmatch, distinct))
    if plain and any(map(_SURELY_DECIMAL.fullmatch, distinct)):
        return _Guess("decimals", markers)
    return _Guess("words")


def _read(rows: Rows, guesses: dict[int, _Guess], as_typed: bool) -> dict[int, Any]:
    """The guessed columns; None for one that is not the plain numbers that it seemed to be."""
    size = text_rows.BLOCK_BYTES * len(rows) // (rows.ends[-1] - rows.starts[0] + 1)
    size = max(size, _FEWEST_ROWS)
    parts = [rows.only(slice(start, start + size)) for start in range(0, len(rows), size)]
    blocks = text_rows.in_threads(lambda part: _read_block(part, guesses, as_typed), parts)
    return {at: _joined([block.pop(at) for block in blocks]) for at in guesses}


def _read_block(rows: Rows, guesses: dict[int, _Guess], as_typed: bool) -> dict[int, Any]:
    width, text = int(rows.widths[0]), rows.joined()
    numeric = {at: guess for at, guess in guesses.items() if guess.numeric}
    # A word on top keeps pandas from parsing categories, which would lose the zeros of 007.
    top = rows.separator.join("0" if at in numeric else "word" for at in range(width))
    frame = pd.read_csv(
        io.BytesIO(f"{top}\n".encode() + text),
        sep=rows.separator,
        names=range(width),
        usecols=list(guesses),
        dtype={
            at: object if guess.holds == "words" else "category"
            for at, guess in guesses.items()
            if at not in numeric
        },
        na_filter=bool(numeric),
        keep_default_na=False,
        na_values={at: ["", *guess.markers] for at, guess in numeric.items()},
        skip_blank_lines=False,
        skipinitialspace=not as_typed,
        low_memory=False,
    )
    block: dict[Any, Any] = {
        at: (one.array if one.dtype == "category" else one.to_numpy())[1:]
        for at, one in frame.items()
    }
    block |= {at: None for at in numeric if block[at].dtype.kind not in "if"}
    whole = [at for at in numeric if numeric[at].holds == "whole numbers" and block[at] is not None]
    if whole:
        ends: Any = text_rows.cell_ends(text, rows.separator)
        starts = np.append(0, ends[:-1] + 1)
        for at in whole:
            first = np.frombuffer(text, np.uint8)[starts[at::width]]
            around = np.select([first == text_rows.QUOTE, first == ord(" ")], [2, 1])
            if not _written_plainly(block[at], ends[at::width] - starts[at::width] - around):
                block[at] = None
    return block


def _written_plainly(values: Any, lengths: Any) -> bool:
    """Whether the numbers were as long as their digits, which 007 and 1.000 are not."""
    digits = np.searchsorted(_POWERS, np.abs(values), "right") + 1
    plain = (lengths == digits + (values < 0)) & (digits <= len(_POWERS))
    return bool((plain | np.isnan(values)).all())


def _joined(parts: list[Any]) -> Any:
    if any(part is None for part in parts):
        return None
    if not isinstance(parts[0], pd.Categorical):
        return np.concatenate(parts)
    words = [part.categories.to_numpy(object) for part in parts]
    places, distinct = pd.factorize(np.concatenate(words))
    own = np.split(places.astype(np.int32), np.cumsum(list(map(len, words))))
    codes = np.concatenate([one.take(part.codes) for one, part in zip(own, parts, strict=False)])
    top = np.flatnonzero(distinct == "word")[0]
    if not (codes == top).any():
        codes, distinct = codes - (codes > top), np.delete(distinct, top)
    return pd.Categorical.from_codes(codes, pd.Index(distinct, object), validate=False)
