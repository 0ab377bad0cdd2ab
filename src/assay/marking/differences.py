"""Where a folder that was handed in differs from the one that running it again gives."""

import math
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any, NamedTuple

from assay import spreadsheets, text
from assay.comparing.replicates import is_number
from assay.runs.run import Run

SAME = 1e-6  # another processor or BLAS changes the last digits


class Gap(NamedTuple):
    where: str
    claimed: Any
    found: Any
    size: float  # relative to the values; infinite for anything but two numbers

    def __str__(self) -> str:
        claimed, found = (
            "nothing" if one is None else text.shorten(text.cell(one, 10), 120)
            for one in (self.claimed, self.found)
        )
        return f"{self.where}: the folder says {claimed}, running it gives {found}"


def gaps(claimed: Any, found: Any, where: str = "", scale: float = 1e-3) -> Iterator[Gap]:
    """Between two JSON values. Numbers far below `scale` are rounding errors around 0."""
    if isinstance(claimed, Mapping) and isinstance(found, Mapping):
        for key in {**claimed, **found}:
            yield from gaps(claimed.get(key), found.get(key), f"{where}.{key}".lstrip("."))
    elif isinstance(claimed, list) and isinstance(found, list) and len(claimed) == len(found):
        for one, other in zip(claimed, found, strict=True):
            yield from gaps(one, other, where)
    elif claimed != found:
        size = math.inf
        if is_number(claimed) and is_number(found) and math.isfinite(claimed - found):
            size = abs(claimed - found) / max(abs(claimed), abs(found), scale)
        if size > SAME:
            yield Gap(where, claimed, found, size)


def table_gap(
    run: Run, fresh: Run, step: str, about: dict[str, Any], *, reworded: bool
) -> Gap | None:
    """The largest. A table that may be `reworded` is compared in the numbers that it still has."""
    name = f"{step}/{about['file']}"
    files = [one.file(step, about["file"]) for one in (run, fresh)]
    if files[0].read_bytes() == files[1].read_bytes():
        return None
    try:
        (header, *claimed), (columns, *found) = map(spreadsheets.read_rows, files)
        ours = dict(enumerate(zip(*claimed, strict=True))) if claimed else {}
    except ValueError:
        return Gap(name, "what is no table", "a table", math.inf)
    if len(claimed) != len(found):
        return Gap(f"{name}, rows", len(claimed), len(found), math.inf)
    if not reworded and (header != columns or len(ours) not in (0, len(header))):
        return Gap(f"{name}, header", header, columns, math.inf)
    worst = None
    for position, cells in enumerate(zip(*found, strict=True)):
        column = columns[position]
        is_wording = position not in about["numbers"] and about["shown"]  # unlike a row's label
        if reworded and (column not in header or is_wording):
            continue
        given = ours[header.index(column) if reworded else position]
        if given == cells:
            continue
        read = _number if position in about["numbers"] else str
        values: list[Any] = [read(cell) for cell in cells]
        scale = max((abs(v) for v in values if is_number(v) and math.isfinite(v)), default=0)
        for line, (cell, value) in enumerate(zip(given, values, strict=True), 2):
            for gap in gaps(
                read(cell), value, f"{name}, line {line}, {column}", 1e-3 * (min(scale, 1e3) or 1)
            ):
                worst = gap if worst is None or gap.size > worst.size else worst
    return worst


def _number(cell: str) -> Any:
    try:
        return cell if math.isnan(value := float(cell)) else value
    except ValueError:
        return cell


def same_content(claimed: bytes, found: bytes, name: str) -> bool:
    """Git may change the ends of lines, and a picture may be compressed otherwise."""
    if claimed == found or not name.endswith(".png"):
        return claimed.replace(b"\r\n", b"\n") == found.replace(b"\r\n", b"\n")
    from PIL import Image

    try:
        first, second = (Image.open(BytesIO(one), formats=["PNG"]) for one in (claimed, found))
        return first.size == second.size and (
            first.convert("RGBA").tobytes() == second.convert("RGBA").tobytes()
        )
    except (OSError, SyntaxError, Image.DecompressionBombError):
        return False
