"""Where a folder that was handed in differs from the one that running it again gives."""

import math
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from assay import spreadsheets, text
from assay.engine import environment
from assay.runs.run import Run
from assay.runs.scoring import is_number

SAME = 1e-6  # another processor or BLAS changes the last digits
NEAR_ZERO = 1e-3


class Mismatch(NamedTuple):
    where: str
    claimed: Any
    found: Any
    size: float = math.inf  # relative to the values, if they are two numbers

    def __str__(self) -> str:
        claimed, found = (
            text.shorten(text.cell(one, 10), 120) for one in (self.claimed, self.found)
        )
        return f"{self.where}: the folder says {claimed}, running it gives {found}".rstrip(".")


def mismatches(
    claimed: Any, found: Any, where: str = "", scale: float = NEAR_ZERO
) -> Iterator[Mismatch]:
    """Between two JSON values. Numbers far below `scale` are rounding errors around 0."""
    if isinstance(claimed, dict) and isinstance(found, dict):
        for key in claimed | found:
            yield from mismatches(claimed.get(key), found.get(key), f"{where}.{key}".lstrip("."))
    elif isinstance(claimed, list) and isinstance(found, list) and len(claimed) == len(found):
        for one, other in zip(claimed, found, strict=True):
            yield from mismatches(one, other, where)
    elif is_number(claimed) and is_number(found) and math.isfinite(claimed - found):
        if (size := abs(claimed - found) / max(abs(claimed), abs(found), scale)) > SAME:
            yield Mismatch(where, claimed, found, size)
    elif claimed != found:
        yield Mismatch(where, claimed, found)


def is_by_another_assay(run: Run) -> bool:
    """By the hash of its source, since two copies of one version may differ."""
    return run.record.get("source") != environment.own_source()


def in_table(run: Run, fresh: Run, step: str, about: dict[str, Any]) -> Iterator[Mismatch]:
    """A table that another assay may have reworded is compared in the numbers that it still has."""
    reworded = is_by_another_assay(run)
    name = f"{step}/{about['file']}"
    claimed, found = (list(spreadsheets.read_rows(one.file(name))) for one in (run, fresh))
    if claimed == found:
        return
    (header, *rows) = claimed
    (columns, *fresh_rows) = found
    is_ragged = any(len(row) != len(header) for row in rows)
    if is_ragged or len(rows) != len(fresh_rows) or (header != columns and not reworded):
        yield Mismatch(f"{name}, rows and columns", [len(rows), header], [len(fresh_rows), columns])
        return
    for position, column in enumerate(columns):
        holds_numbers = position in about["numbers"]
        is_wording = about["shown"] and not holds_numbers  # unlike the label of a row of data
        if reworded and (column not in header or is_wording):
            continue
        read = _number if holds_numbers else str
        values = [read(row[position]) for row in fresh_rows]
        largest = max(map(abs, filter(is_number, values)), default=0)  # type: ignore[arg-type]
        scale = NEAR_ZERO * (min(largest, 1000) or 1)
        own_position = header.index(column) if reworded else position
        for line, (row, value) in enumerate(zip(rows, values, strict=True), 2):
            where = f"{name}, line {line}, {column}"
            yield from mismatches(read(row[own_position]), value, where, scale)


def _number(cell: str) -> float | str:
    try:
        return float(cell) if math.isfinite(float(cell)) else cell
    except ValueError:
        return cell


def holds(file: Path, content: bytes) -> bool:
    """Git may change the ends of lines, and a picture may be compressed otherwise."""
    from PIL import Image

    own = file.read_bytes() if file.is_file() else b""
    if own == content or file.suffix != ".png":
        return own.replace(b"\r\n", b"\n") == content.replace(b"\r\n", b"\n")
    try:
        first, second = (Image.open(BytesIO(one), formats=["PNG"]) for one in (own, content))
        return (
            first.size == second.size
            and first.convert("RGBA").tobytes() == second.convert("RGBA").tobytes()
        )
    except (OSError, SyntaxError, Image.DecompressionBombError):
        return False
