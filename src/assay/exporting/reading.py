"""Reading the data: a plain call where that gives the run's table, or else a clean copy."""

import csv
import re
import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from assay.data import catalogue, sources, writing
from assay.data.dataset import Dataset, columns_of, kind_of
from assay.data.loading import reader_for
from assay.data.readers.tables import read_table
from assay.data.sources import Source
from assay.exporting.layout import Code, call, column, literal
from assay.exporting.script import Script

_GAPS_TO_PANDAS = {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_TEXT_FILE = re.compile(r"\.(csv|tsv|txt|data)(\.(gz|bz2|xz))?$", re.IGNORECASE)
MOST_CELLS_TYPED, MOST_GAP_WORDS = 400, 8


def is_same(theirs: pd.DataFrame, ours: pd.DataFrame) -> bool:
    """Whether pandas' table has our rows, columns and values. Categories may be plain text."""
    if list(theirs.columns) != list(ours.columns) or not theirs.index.equals(ours.index):
        return False
    return all(_is_same_column(theirs[name], ours[name]) for name in ours)


def _is_same_column(theirs: pd.Series, ours: pd.Series) -> bool:
    if kind_of(ours) == "number":
        return theirs.dtype.kind in "iuf" and theirs.astype(float).equals(ours.astype(float))
    if kind_of(ours) == "date":
        return theirs.dtype.kind == "M" and theirs.astype(ours.dtype).equals(ours)
    return theirs.dtype == "str" and theirs.equals(ours.astype("str"))


def table(
    script: Script, name: str, ours: pd.DataFrame, *parts: Source, seed: int, test: Any = None
) -> None:
    """Read it into a variable of this name. A second source holds the test rows."""
    ways = _ways(script, name, ours, parts[0], seed)
    if len(parts) > 1:
        ways = _of_two(script, name, ours, parts, test[0])
    if not script.first_that(lambda values: is_same(values[name], ours), ways):
        script.say(
            f"This is a clean copy of the table that the run read from {sources.title(parts[0])}."
        )
        saved(script, name, ours, "data" if name == "data" else "joined")


def saved(script: Script, name: str, ours: pd.DataFrame, what: str) -> None:
    """Write the table beside the script, and the call that reads it back."""
    numbered = not ours.index.equals(pd.RangeIndex(len(ours)))
    has_returns = any(
        ours[one].astype("str").str.contains("\r").any()
        for one in columns_of(ours, "category", "text")
    )
    quoting = csv.QUOTE_ALL if has_returns or "\r" in "".join(ours) else csv.QUOTE_MINIMAL
    content = ours.to_csv(index=numbered, lineterminator="\n", quoting=quoting).encode()
    path = script.beside(f"{script.file.stem}_{what}.csv", content)
    known = {"index_col": 0} if numbered else {}
    careful = known | {"keep_default_na": False, "na_values": [""], "float_precision": "round_trip"}
    careful |= {"dtype": dict.fromkeys(columns_of(ours, "category", "text"), Code("str"))}
    careful |= {"parse_dates": columns_of(ours, "date"), "date_format": "ISO8601"}
    options = _options("read_csv", path, known, ours)
    options = careful if options is None else options
    script.run(f"{name} = {call('pd.read_csv', script.path(path), **options)}")


def _ways(
    script: Script, name: str, ours: pd.DataFrame, source: Source, seed: int
) -> Iterator[list[str]]:
    entry = catalogue.entries().get(source.get("name", ""), {})
    if sources.path_of(source):
        if reader := _reader(script, source, ours):
            yield from _trimming(name, reader, ours)
    elif "classes" in entry:
        yield [
            f"measures, classes = load_{source['name']}(return_X_y=True)",
            f"{name} = {call('pd.DataFrame', Code('measures'), columns=entry['columns'])}",
            f"{column(name, entry['target'])} = {call('np.array', entry['classes'])}[classes]",
        ]
    elif source.get("name") == "diabetes":
        yield [
            f"{name} = load_diabetes(as_frame=True, scaled=False).frame"
            + call(".rename", columns={"target": entry["target"]})
        ]
    elif generator := next(filter(sources.is_generator, source), None):
        made = call(generator, **{"random_state": seed} | (source[generator] or {}))
        names = f'[f"x{{n + 1}}" for n in range({ours.shape[1] - 1})]'
        for target in ("y", "y.astype(str)"):
            yield [
                f"X, y = {made}",
                f"{name} = pd.DataFrame(X, columns={names}).assign(y={target})",
            ]
    elif ours.size <= MOST_CELLS_TYPED and not columns_of(ours, "date"):
        yield [f"{name} = {typed(ours)}"]


def typed(rows: pd.DataFrame) -> Code:
    return call("pd.DataFrame", {name: values.tolist() for name, values in rows.items()})


def _of_two(
    script: Script, name: str, ours: pd.DataFrame, parts: tuple[Source, ...], learned: int
) -> Iterator[list[str]]:
    sides = ours[:learned], ours[learned:].reset_index(drop=True)
    readers = [_reader(script, *pair) for pair in zip(parts, sides, strict=True)]
    if all(readers):
        yield from _trimming(name, call("pd.concat", readers, ignore_index=True), ours)


def _trimming(name: str, reader: str, ours: pd.DataFrame) -> Iterator[list[str]]:
    yield [f"{name} = {reader}"]
    words = literal(columns_of(ours, "category", "text"))
    yield [
        f"{name} = {reader}",
        f"for name in {words}:",
        f"    {name}[name] = {name}[name].str.strip()",
    ]


def _trimmed(table: pd.DataFrame) -> pd.DataFrame:
    return table.apply(lambda values: values.str.strip() if values.dtype == "str" else values)


def _reader(script: Script, source: Source, ours: pd.DataFrame) -> Code | None:
    if (path := sources.path_of(source)) is None:
        return None
    function, forms = "read_csv", _forms(source)
    if path.suffix.lower() in _WORKBOOKS:
        if not _is_lone_sheet_beside(script, path):
            return None
        sheet = {"sheet_name": source["sheet"]} if isinstance(source.get("sheet"), str) else {}
        function, forms = "read_excel", [sheet, sheet | {"engine": "calamine"}]
    for form in forms:
        if (options := _options(function, path, form, ours)) is None:
            continue
        if function == "read_excel":
            script.engines.add("python-calamine" if "engine" in options else "openpyxl")
        return call(f"pd.{function}", script.path(script.near(path)), **options)
    return None


def _is_lone_sheet_beside(script: Script, workbook: Path) -> bool:
    """No workbook is copied, and none is handed in whose other sheets would go with it."""
    from python_calamine import CalamineError, CalamineWorkbook

    if not workbook.resolve().is_relative_to(script.file.parent):
        return False
    try:
        with CalamineWorkbook.from_path(workbook) as book:
            return len(book.sheet_names) == 1
    except CalamineError:  # it is of another format than its name says
        return False


def may_hold_more(source: Source) -> bool:
    """Whether it is a file, such as a workbook, a database or a zip, with room for other tables."""
    if "path" not in source:
        return False
    path = Path(source["path"])
    return reader_for(path) is read_table and not _TEXT_FILE.search(path.name)


def table_alone(script: Script, data: Dataset, name: str) -> Source:
    """Save only the table beside the script, and give the source by which assay reads it back."""
    visible = data.table.drop(columns=list(data.hidden)).reset_index(drop=True)
    content = writing.to_bytes(visible, ".parquet")
    path = script.beside(f"{script.file.stem}_{name}.parquet", content)
    kinds = {one: kind_of(visible[one]) for one in columns_of(visible, "category", "text")}
    options = {"path": script.path(path), "kinds": kinds, "units": data.units}
    return {key: value for key, value in options.items() if value}


def _forms(source: Source) -> list[dict[str, Any]]:
    marks = [{}, {"sep": ";"}, {"sep": ";", "decimal": ","}, {"sep": "\t"}, {"sep": "|"}]
    encodings = [{}, {"encoding": source.get("encoding") or "cp1252"}]
    return [mark | encoding for encoding in encodings for mark in marks]


def _options(
    function: str, path: Path, form: dict[str, Any], ours: pd.DataFrame
) -> dict[str, Any] | None:
    """The fewest with which this function of pandas reads our table, if any do."""

    def read(**options: Any) -> pd.DataFrame:
        plain = options | (
            {"dtype": dict.fromkeys(options["dtype"], str)} if "dtype" in options else {}
        )
        with warnings.catch_warnings(action="ignore"):
            return getattr(pd, function)(path, **plain)

    try:
        if list(read(**form, nrows=1)) != list(ours):
            return None
        cells = read(**form, dtype=list(ours), keep_default_na=False)
        if not cells.index.equals(ours.index):
            return None
        gaps = {word for name in ours for word in cells[name][ours[name].isna()].dropna().unique()}
        if len(gaps) > MOST_GAP_WORDS:
            return None
        usual = {"na_values": sorted(gaps - _GAPS_TO_PANDAS)} if gaps - _GAPS_TO_PANDAS else {}
        for missing in usual, {"na_values": sorted(gaps), "keep_default_na": False}:
            options = form | missing
            first, dated = read(**options), columns_of(ours, "date")
            words = columns_of(ours, "category", "text")
            if coded := [name for name in words if first[name].dtype != "str"]:
                options["dtype"] = dict.fromkeys(coded, Code("str"))
            if dated := [name for name in dated if first[name].dtype.kind != "M"]:
                options["parse_dates"] = dated
            for order in [{}, {"dayfirst": True}] if dated else [{}]:
                for digits in [{}, {"float_precision": "round_trip"}]:
                    theirs = read(**options, **order, **digits)
                    if is_same(theirs, ours) or is_same(_trimmed(theirs), ours):
                        return options | order | digits
    except (ImportError, LookupError, OSError, TypeError, ValueError, zipfile.BadZipFile):
        return None  # the file is not of this form
    return None


def images(script: Script, data: Dataset, ours: pd.DataFrame, *parts: Source) -> None:
    """Leaves `images`, and `data` with a row for each."""
    pixels = data.images
    assert pixels is not None

    def holds(values: dict[str, Any]) -> bool:
        return np.array_equal(values["images"], pixels) and is_same(values["data"], ours)

    source = parts[0] if len(parts) == 1 else {}
    if source.get("name") == "cifar10":
        classes = call("np.array", catalogue.entries()["cifar10"]["classes"])
        script.values |= {"data": ours.astype("str"), "images": data.images}
        script.code(
            "(images_train, labels_train), (images_test, labels_test) = "
            "keras.datasets.cifar10.load_data()",
            "images = np.concatenate([images_train, images_test])",
            "labels = np.concatenate([labels_train, labels_test]).ravel()",
            f"names = {classes}",
            'data = pd.DataFrame({"label": names[labels]})',
        )
    elif not script.first_that(holds, _image_ways(script, data, source)):
        script.say("These are the images as the run read them, with a row of the table for each.")
        np.savez_compressed(content := BytesIO(), images=pixels)
        path = script.beside(f"{script.file.stem}_images.npz", content.getvalue())
        script.run(f'images = np.load({script.path(path)})["images"]')
        saved(script, "data", ours, "labels")


def _image_ways(script: Script, data: Dataset, source: Source) -> Iterator[list[str]]:
    assert data.images is not None
    if source.get("name") == "digits":
        yield [
            "digits = load_digits()",
            'images = digits.images[..., np.newaxis].astype("uint8")',
            'data = pd.DataFrame({"digit": digits.target.astype(str)})',
        ]
    if "path" not in source or not (folder := Path(source["path"]).resolve()).is_dir():
        return
    _, height, width, channels = data.images.shape
    names = data.table["file"].astype("str")
    endings = sorted({Path(name).suffix for name in names})
    pattern = "*/" * names.iloc[0].count("/") + "*" + (endings[0] if len(endings) == 1 else "")
    fitted = (
        f'convert("{"L" if channels == 1 else "RGB"}").resize(({width}, {height}), Image.BILINEAR)'
    )
    way = [
        f"folder = {script.path(folder)}",
        f"paths = folder.glob({literal(pattern)})",
        "files = sorted(path.relative_to(folder).as_posix() for path in paths)",
        f"pictures = [Image.open(folder / file).{fitted} for file in files]",
        f"images = np.stack(pictures){'[..., np.newaxis]' if channels == 1 else ''}",
        'data = pd.DataFrame({"file": files})',
    ]
    yield (
        [*way, 'data["label"] = data["file"].str.split("/").str[-2].astype(str)']
        if data.target
        else way
    )
    script.needs.remove(folder)  # it did not hold
