"""A spreadsheet's sheet: its cells as they are stored, and what it shows of them."""

import io
import posixpath
import re
import statistics
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from assay.data import limits
from assay.data.dataset import as_word
from assay.data.formats import reading
from assay.data.readers import rows
from assay.errors import Mistake, suggest
from assay.text import count, quoted

_PERCENT_FORMATS = ("9", "10")  # of those that are built in
_CURRENCY = re.compile(r"[€£¥₹]|(?<!\[)\$")  # in [$€-407], the dollar is no currency
_CELL_BYTES = 150
Place = tuple[int, int]  # line, and column counted from 0


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: list[list[Any]]  # None where empty
    shown: dict[Place, str]  # the unit of each cell that is formatted with one
    merged: set[Place]  # the cells that the one to their left reaches over
    notes: list[str]

    def rows(self) -> rows.Rows:
        """The cells as words, in which to look for the table."""
        words = (
            [
                "" if cell is None else " ".join(as_word(cell).replace("\0", "").split())
                for cell in row
            ]
            for row in self.cells
        )
        return rows.from_cells(enumerate(words, 1))

    def column(self, position: int, lines: Any) -> pd.Series:
        return pd.Series([self.cells[line - 1][position] for line in lines], lines, object)

    def units(self, positions: Iterable[int], lines: Any) -> dict[int, str]:
        """The unit that most of a column's numbers are shown with, by its place in `positions`."""
        found = {}
        for place, at in enumerate(positions if self.shown else ()):
            numbers = (line for line in lines if type(self.cells[line - 1][at]) in (int, float))
            units = [self.shown.get((line, at)) for line in numbers]
            if units and (unit := statistics.mode(units)):
                found[place] = unit
        return found


def read_sheet(content: bytes, sheet: str | int | None, usual: object) -> Sheet:
    """By default the `usual` sheet, or the largest that is not hidden."""
    with reading("a spreadsheet"):
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        if archive:
            _refuse_vast_sheets(archive)
        parts = archive.namelist() if archive else []
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        if sheet is None:
            sheet = str(usual) if usual in names else _largest(book)
        elif str(sheet) not in names and sheet in range(1, len(names) + 1):
            sheet = names[int(sheet) - 1]
        if (name := str(sheet)) not in names:
            raise Mistake(f"It has no sheet {sheet!r}. {suggest(sheet, names)}", at="sheet")
        merges = "content.xml" not in parts  # the library has none for OpenDocument
        found = book.get_sheet_by_name(name, load_merged_cells=merges)
        cells = found.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        has_styles = {"xl/workbook.xml", "xl/styles.xml"} <= set(parts)
        shown = _shown_units(archive, name) if archive and has_styles else {}
        merged = _fill_merged(cells, found.merged_cell_ranges if merges else [])
    note = f"Read the sheet {name!r}."
    if len(names) > 1:
        note += f" The option `sheet` can choose among {quoted(names)}."
    return Sheet(name, cells, shown, merged, [note, *_spell_errors(cells)])


def _largest(book: Any) -> str:
    visible = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
    if len(names := visible or book.sheet_names) == 1:
        return names[0]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    return max(sheets, key=lambda sheet: sheet.height * sheet.width).name


def _spell_errors(cells: list[list[Any]]) -> list[str]:
    """Put each error's word, such as #DIV/0!, in its place, and count them in a note."""
    errors = Counter[str]()
    for row in cells:
        if CellError in map(type, row):
            for at, cell in enumerate(row):
                if isinstance(cell, CellError):
                    row[at] = cell.value
                    errors[cell.value] += 1
    return [f"The sheet has the error {word} in {count(n, 'cell')}." for word, n in errors.items()]


def _fill_merged(cells: list[list[Any]], ranges: Any) -> set[Place]:
    """Repeat values down their ranges, and give the cells that a value reaches over sideways."""
    across: set[Place] = set()
    for (top, left), (bottom, right) in ranges:
        if top < len(cells) and left < len(cells[top]) and cells[top][left] is not None:
            across |= {(top + 1, at) for at in range(left + 1, min(right + 1, len(cells[top])))}
            if left == right:
                for row in cells[top + 1 : bottom + 1]:
                    row[left] = cells[top][left]
    return across


def _refuse_vast_sheets(archive: zipfile.ZipFile) -> None:
    """The reader fills the whole rectangle up to the furthest cell, however empty it is."""
    limits.refuse_too_large(sum(one.file_size for one in archive.infolist()), copies=5)
    for name in archive.namelist():
        if "worksheets/" in name and name.endswith(".xml"):
            xml = archive.read(name)
            filled = rb'\br="%s"[^<>]*(?<!/)>'
            letters = set(re.findall(filled % rb"([A-Z]+)\d+", xml))
            height = max(map(int, set(re.findall(filled % rb"[A-Z]+(\d+)", xml))), default=0)
            width = max(map(_column_number, letters), default=0)
            limits.refuse_too_many(height, width, _CELL_BYTES)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[:7][::-1]))


def _shown_units(archive: zipfile.ZipFile, sheet: str) -> dict[Place, str]:
    """5% is stored as 0.05 with a format, and the library does not give formats."""

    def elements(part: str, path: str) -> Iterator[dict[str, str]]:
        for element in ElementTree.fromstring(archive.read(part)).iterfind(path):
            yield {key.rpartition("}")[2]: value for key, value in element.items()}

    formats = elements("xl/styles.xml", "{*}numFmts/{*}numFmt")
    units = dict.fromkeys(_PERCENT_FORMATS, "%") | {
        one["numFmtId"]: _unit_in(one.get("formatCode", "")) for one in formats
    }
    styles = {
        str(index).encode(): unit
        for index, style in enumerate(elements("xl/styles.xml", "{*}cellXfs/{*}xf"))
        if (unit := units.get(style.get("numFmtId", "")))
    }
    if not styles:
        return {}
    links = {one["Id"]: one["Target"] for one in elements("xl/_rels/workbook.xml.rels", "*")}
    ids = {one["name"]: one["id"] for one in elements("xl/workbook.xml", "{*}sheets/*")}
    xml = archive.read(posixpath.join("xl", links[ids[sheet]]).lstrip("/"))
    cell = rb'<(?:\w+:)?c (?=[^<>]*\br="([A-Z]+)(\d+)")[^<>]*\bs="(%s)"' % b"|".join(styles)
    return {
        (int(line), _column_number(letters) - 1): styles[style]
        for letters, line, style in re.findall(cell, xml)
    }


def _unit_in(code: str) -> str | None:
    if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code):  # a quoted sign multiplies nothing
        return "%"
    currency = _CURRENCY.search(code)
    return currency[0] if currency else None
