"""CSV files that a spreadsheet opens without running any of their text as a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from assay import _compat

# Text that starts like a formula gets the apostrophe that means "text"; so does text that already
# looks escaped, so that reading can undo it exactly. A negative number is no formula, with or
# without a unit, and nor is a dash.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(
    r"-+|[+-]?[$€£¥₹]?[.,]?\d[\d.,\xa0 ]*([eE][+-]?\d+)?([%$€£¥₹]|°[CF]?|(?<= )[^\W\d_]{1,8})?"
)


def escape(value: Any) -> Any:
    risky = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if risky else value


def unescape(value: Any) -> Any:
    escaped = isinstance(value, str) and value.startswith("'") and _FORMULA.match(value)
    return value[1:] if escaped else value


def rows_to_csv(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(escape, row) for row in rows)
    return marked(text.getvalue().encode())


def marked(content: bytes) -> bytes:
    """Excel reads UTF-8 only after a byte-order mark, which other programs would rather not see."""
    return content if content.isascii() else codecs.BOM_UTF8 + content


def read_rows(file: Path) -> Iterator[list[str]]:
    with file.open(encoding="utf-8-sig", newline="") as stream:
        for row in _compat.csv().reader(stream):
            yield [unescape(value) for value in row]
