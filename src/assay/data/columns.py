"""Rows of one width as columns.

A column comes as its distinct words, so that the rules of reading look at each only once. One of
plain numbers that seldom recur comes as numbers, since as words it would take ten times the memory.
"""

import io
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from assay.data import rows as text_rows
from assay.data.limits import refuse_too_many
from assay.data.numbers import MARKERS
from assay.data.rows import Rows
from assay.data.threads import in_threads

FEW_VALUES = 100  # so few numbers may be classes, whose spelling matters
_SELDOM = 0.92  # the share of a sample that is distinct, where there are thousands of values
_SAMPLE = 200
_FEWEST_ROWS = 5_000  # in a block, since each column of each block takes time
_WHOLE = re.compile(r"-?[1-9]\d{0,14}|0")
_PLAIN = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SURELY_DECIMAL = re.compile(r"-?(\d*\.\d{4,}|\d+\.\d\d?|0\.\d+)([eE][-+]?\d+)?")
_LONGEST_KEY = 48  # bytes
_MASKS = np.array([256**length - 1 for length in range(9)], np.uint64)
_POWERS = 10.0 ** np.arange(1, 16)


@dataclass(frozen=True)
class _Numbers:
    """What a sample says of a column of numbers."""

    whole: bool
    markers: frozenset[str]


def parse(rows: Rows, worded: Collection[int] = ()) -> tuple[list[pd.Series], set[str]]:
    """The columns, indexed by line; and what marked a gap in those that come as numbers.

    The columns at the positions in `worded` come as words in any case.
    """
    refuse_too_many(len(rows), int(rows.widths[0]))
    sample = rows.parsed(np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE), dtype=int))
    guesses = {
        position: None if position in worded else _guess(cells)
        for position, cells in enumerate(zip(*(row.cells for row in sample), strict=True))
    }
    columns = _read(rows, guesses)
    if wrong := dict.fromkeys(at for at, column in columns.items() if column is None):
        columns |= _read(rows, wrong)
    markers = {word for guess in (guesses | wrong).values() if guess for word in guess.markers}
    lines = pd.Index(rows.lines)
    return [pd.Series(one, lines, copy=False) for one in columns.values()], markers - {""}


def _guess(cells: Sequence[str]) -> _Numbers | None:
    markers = frozenset(cell for cell in set(cells) if cell.casefold() in MARKERS)
    filled = [cell for cell in cells if cell not in markers]
    distinct = set(filled)
    if len(distinct) <= FEW_VALUES or len(distinct) < _SELDOM * len(filled):
        return None
    if all(map(_WHOLE.fullmatch, distinct)):
        return _Numbers(whole=True, markers=markers)
    if all(map(_PLAIN.fullmatch, distinct)) and any(map(_SURELY_DECIMAL.fullmatch, distinct)):
        return _Numbers(whole=False, markers=markers)
    return None


def _read(rows: Rows, guesses: Mapping[int, _Numbers | None]) -> dict[int, Any]:
    """The guessed columns; None for one that is not the plain numbers that it seemed to be."""
    size = text_rows.BLOCK_BYTES * len(rows) // (rows.ends[-1] - rows.starts[0] + 1)
    size = max(size, _FEWEST_ROWS)
    parts = [rows.only(slice(start, start + size)) for start in range(0, len(rows), size)]
    blocks = list(in_threads(lambda part: _read_block(part, guesses), parts))
    return {at: _joined([block.pop(at) for block in blocks]) for at in guesses}


def _read_block(rows: Rows, guesses: Mapping[int, _Numbers | None]) -> dict[int, Any]:
    width, text = int(rows.widths[0]), rows.joined()
    numeric = {at: guess for at, guess in guesses.items() if guess}
    block = _numbers(text, rows.separator, width, numeric) if numeric else {}
    if all(guess and not guess.whole for guess in guesses.values()):
        return block
    ends: Any = text_rows.cell_ends(text, rows.separator)
    ends = np.ascontiguousarray(ends.reshape(-1, width).T)
    text += bytes(_LONGEST_KEY)
    for at, guess in guesses.items():
        starts = ends[at - 1] + 1 if at else np.append(0, ends[-1, :-1] + 1)
        if guess is None:
            block[at] = _words(text, starts, ends[at])
        elif guess.whole and block[at] is not None:
            first = np.frombuffer(text, np.uint8)[starts]
            around = np.select([first == text_rows.QUOTE, first == ord(" ")], [2, 1])
            if not _written_plainly(block[at], ends[at] - starts - around):
                block[at] = None
    return block


def _numbers(
    text: bytes, separator: str, width: int, guesses: dict[int, _Numbers]
) -> dict[int, Any]:
    frame = pd.read_csv(
        io.BytesIO(text),
        sep=separator,
        names=range(width),
        usecols=list(guesses),
        keep_default_na=False,
        na_values={at: ["", *guess.markers] for at, guess in guesses.items()},
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    return {at: frame[at].to_numpy() if frame[at].dtype.kind in "if" else None for at in guesses}


def _words(text: bytes, starts: Any, ends: Any) -> tuple[Any, list[str]]:
    """Each cell's place in a list of words.

    Eight bytes at a time, short cells are told apart as whole numbers. That takes a third of the
    time of pandas' parser, which would also make 7 of 007.
    """
    lengths, codes = ends - starts, np.arange(len(starts))
    if (longest := lengths.max()) <= _LONGEST_KEY:
        eights = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
        for offset in range(0, max(longest, 1), 8):
            keys = eights[starts + offset] & _MASKS.take(lengths - offset, mode="clip")
            part, distinct = pd.factorize(keys.view(np.int64), size_hint=1000)
            codes = pd.factorize(codes * len(distinct) + part)[0] if offset else part
    examples = np.empty(codes.max() + 1, int)
    examples[codes] = np.arange(len(codes))
    spans = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
    words = [text[start:end].decode() for start, end in spans]
    if text_rows.QUOTE in text:
        words = [word[1:-1].replace('""', '"') if word[:1] == '"' else word for word in words]
    return codes.astype(np.min_scalar_type(len(words))), words


def _written_plainly(values: Any, lengths: Any) -> bool:
    """Whether the numbers were as long as their digits, which 007 and 1.000 are not."""
    digits = np.searchsorted(_POWERS, np.abs(values), "right") + 1
    plain = (lengths == digits + (values < 0)) & (digits <= len(_POWERS))
    return bool((plain | np.isnan(values)).all())


def _joined(parts: list[Any]) -> Any:
    if any(part is None for part in parts):
        return None
    if not isinstance(parts[0], tuple):
        return np.concatenate(parts)
    places, distinct = pd.factorize(
        np.array([word for _, words in parts for word in words], object)
    )
    places = places.astype(np.min_scalar_type(-len(distinct) - 1))
    own = np.split(places, np.cumsum([len(words) for _, words in parts]))
    codes = np.concatenate([one.take(part) for one, (part, _) in zip(own, parts, strict=False)])
    return pd.Categorical.from_codes(codes, pd.Index(distinct, object), validate=False)
