"""Tables from files: the options of reading, and the way to each format's reader."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from assay.data import formats, frames
from assay.data.dataset import Dataset, bare
from assay.data.dates import Order
from assay.data.numbers import Mark
from assay.data.readers import decoding, rows, unpacking
from assay.data.readers.cells import Found, Kinds, Missing, Options, typed
from assay.data.readers.headers import Layout
from assay.data.readers.layout import cut_out
from assay.errors import Mistake, Mistakes
from assay.text import count, listing

Line = Annotated[int, Field(ge=1, le=10**9)]
Separator = Literal["tab", "whitespace"] | Annotated[str, Field(pattern=r'^[^\w".\r\n\x00]$')]


def read_table(
    path: Path,
    *,
    kinds: Kinds | None = None,
    missing: Missing | None = None,
    text_gaps: list[str] | None = None,
    dates: Order | None = None,
    last_year: Annotated[int, Field(ge=1100, le=9999)] | None = None,
    decimal: Mark | None = None,
    separator: Separator | None = None,
    quotes: bool = True,
    encoding: str | None = None,
    header: Line | bool | Annotated[list[Line], Field(min_length=1, max_length=10)] = True,
    names: list[str | int] | None = None,
    footer: Annotated[int, Field(ge=0)] | None = None,
    skip_lines: list[Line] | None = None,
    sheet: str | int | None = None,
    file: str | None = None,
    like: dict[str, Any] | None = None,
) -> Dataset:
    """Read delimited text, a spreadsheet, JSON, Parquet or the like, compressed or not.

    Args:
        kinds: The kind of some columns, where the values alone would give another.
        missing: More markers of missing values: a list, or lists by column.
        text_gaps: The markers, such as NA, that mean a missing value in text columns too. By
            default, those that the number columns use, except `None` and `missing`.
        dates: The order of day and month, where the dates do not show it.
        last_year: The latest year that two digits can mean. By default this year, or twenty years
            on where the dates run on from the present.
        decimal: The decimal mark, where numbers such as 1,234 do not show it.
        separator: The character between cells; `tab`; or `whitespace` for any run of spaces.
        quotes: Whether a quote at the start of a cell encloses it.
        encoding: Any other than UTF-8, UTF-16 and Windows-1252.
        header: The line that names the columns, or a list of lines; true to find it, false if
            there is none.
        names: Names for all the columns, in order.
        footer: How many lines at the end, empty ones aside, are no part of the table.
        skip_lines: Lines to leave out, such as one of units.
        sheet: A spreadsheet's sheet, by name or counted from 1. By default, the largest that is
            not hidden. Also the table in an SQLite file.
        file: The table's name in a zip file that holds several.
        like: What was found in the file that a model learned from; `assay predict` sets it.
    """
    options = locals()
    with naming(path):
        found = replace(find(path, options), rows=None)  # which frees the file's bytes
        return typed(found, options)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Tell mistakes with the name of their file."""
    try:
        yield
    except Mistake as mistake:
        told = [Mistake(f"{path.name}: {one.message}", one.at) for one in mistake.each()]
        raise Mistakes(told) from mistake
    except MemoryError as error:
        message = "There is not enough memory to read it. Save a part of it."
        raise Mistake(f"{path.name}: {message}") from error


def find(
    path: Path, options: Options, *, target: str | None = None, every_row: bool = False
) -> Found:
    """The cells of the table in a file."""
    earlier = options["like"] or {}
    layout = Layout(
        header=options["header"],
        names=list(map(str, options["names"] or [])),
        footer=options["footer"],
        skip_lines=options["skip_lines"] or (),
        kinds={bare(name): kind for name, kind in (options["kinds"] or {}).items()},
        earlier=earlier,
        target=target,
        every_row=every_row,
    )
    name, content = unpacking.unpack(path, options["file"], earlier.get("file"))
    suffix = Path(name).suffix.lower()
    notes: list[str] = []
    origin = name
    form: dict[str, Any] = {"file": options["file"]} if options["file"] else {}
    if formats.is_text(suffix, content):
        content, encoding = decoding.as_utf8(content, options["encoding"], earlier.get("encoding"))
        if encoding != "utf_8":
            notes.append(f"Read the text as {encoding}; the option `encoding` can name another.")
        if options["encoding"]:
            form["encoding"] = codecs.lookup(encoding).name.replace("-", "_")
    file = formats.File(path, suffix, content, options["sheet"], layout.kinds)
    if (cells := formats.read(file)) is not None:
        found = Found(frames.as_table(cells))
        if narrow := [
            name for name, dtype in cells.dtypes.items() if frames.is_narrow_float(dtype)
        ]:
            notes.append(
                f"Read the 32-bit or 16-bit floats in {listing(narrow)} as a CSV file would hold "
                "them: 0.3, not 0.30000001. This can change scores a little."
            )
    elif suffix in formats.WORKBOOKS:
        from assay.data.readers.workbooks import read_sheet

        sheet = read_sheet(content, options["sheet"], earlier.get("sheet"))
        found = cut_out(sheet.rows(), layout, sheet)
        notes = sheet.notes
        form["sheet"] = sheet.name
    else:
        content = rows.with_plain_lines(content)
        found = _delimited(content, options["separator"], options["quotes"], layout)
        separator = found.form["separator"]
        origin += f", with {rows.SEPARATORS.get(separator, separator)} between cells"
    size = f"{count(found.cells, 'row')} and {count(found.cells.shape[1], 'column')}"
    notes = [f"Read {size} from {origin}.", *notes, *found.notes]
    return replace(found, form=form | found.form, notes=notes)


def _delimited(content: bytes, separator: str | None, quotes: bool, layout: Layout) -> Found:
    lines = rows.first_lines(content)
    earlier = layout.earlier.get("separator", "")
    if hint := re.fullmatch(r'"?sep=([^\w".])"?[,;]*', lines[0]):  # Excel's way to say it
        separator = separator or hint[1]
        content = content.removeprefix(lines[0].encode())
    separator = {"tab": "\t"}.get(separator or "", separator)
    if separator is None:
        separator = rows.sniff(lines)
        # The training data's separator applies if it is one that the sniffer cannot find.
        was_spaced = earlier == "whitespace" and separator not in (",", ";")
        was_unusual = len(earlier) == 1 and earlier not in rows.SEPARATORS
        with_earlier = sum(earlier in line for line in lines)
        with_sniffed = sum((separator or ",") in line for line in lines)
        if was_spaced or (was_unusual and with_earlier > with_sniffed):
            separator = earlier
    separator = separator or ","
    quotes = quotes and layout.earlier.get("quotes", True)
    found = cut_out(rows.split(content, separator, quotes), layout)
    return replace(found, form={"separator": separator, "quotes": quotes} | found.form)
