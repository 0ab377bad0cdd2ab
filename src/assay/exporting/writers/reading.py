"""Reading the data: one plain call where that gives the run's table, or else a clean copy."""

import csv
import re
from collections.abc import Collection
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from assay.data import catalogue, sources
from assay.data.dataset import Dataset, columns_of, is_numeric, kind_of
from assay.data.sources import Source
from assay.exporting.document import Block
from assay.exporting.layout import Code, call, given, literal, wrapped
from assay.exporting.script import Script

_MISSING_TO_PANDAS = r"(?i)n/?a|nan|null|none|#n/?a.*|<na>|-nan|-?1\.#.*"
_TEXT_FILE = re.compile(r"\.(csv|tsv|txt|data)(\.(gz|bz2|xz))?$", re.IGNORECASE)
MOST_CELLS_TYPED = 400
_LIBRARY_TABLE = """
    measurements, classes = $loader(return_X_y=True)
    $name = pd.DataFrame(measurements, columns=$columns)
    $name[$target] = np.array($classes)[classes]
"""
_DIABETES = """
    $name = load_diabetes(as_frame=True, scaled=False).frame.rename(columns={"target": $target})
"""
_GENERATED = """
    X, y = $made
    $name = pd.DataFrame(X, columns=[f"x{n + 1}" for n in range(X.shape[1])]).assign(y=$classes)
"""
_LIBRARY_IMAGES = {
    "digits": """
        digits = load_digits()
        images = digits.images[..., np.newaxis].astype("uint8")
        data = pd.DataFrame({"digit": digits.target})
    """,
    "cifar10": """
        training_set, test_set = keras.datasets.cifar10.load_data()
        images, labels = map(np.concatenate, zip(training_set, test_set))
        data = pd.DataFrame({"label": np.array($classes)[labels.ravel()]})
    """,
}
_FOLDER = """
    folder = $path
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob($pattern))
    pictures = (Image.open(folder / file).convert($mode) for file in files)
    images = np.stack([np.atleast_3d(one.resize($size, Image.BILINEAR)) for one in pictures])
    data = pd.DataFrame({"file": files})
    $labels
"""
_READ = '''
    def read(rows):
        """New rows, from a file's path or a table. Their types must be those of the data."""
        if not isinstance(rows, pd.DataFrame):
            rows = $reader
        $check
        for name, expected in column_types.items():
            values = rows[name].dropna().astype(object).infer_objects()
            kinds = {values.dtype.kind, expected.kind}
            if len(values) and len(kinds) > 1 and not kinds <= set("biuf"):  # not both numbers
                raise TypeError(f"{name} is {values.dtype}. Make it {expected}, as in training.")
        return rows.copy()
'''
_LOST_WORDS = """
    else:  # by default, pandas reads these categories as missing values
        for name, words in $lost.items():
            if rows[name].hasnans and not rows[name].isin(words).any():
                raise ValueError(f"A missing {name} may have been {words}. Give the file's path.")
"""


def is_same(theirs: Any, ours: pd.DataFrame) -> bool:
    """Whether pandas' table has our rows, columns and values. Categories may be plain text."""
    if theirs is None or list(theirs) != list(ours) or not theirs.index.equals(ours.index):
        return False
    return all(_is_same_column(theirs[name], ours[name]) for name in ours)


def _is_same_column(theirs: pd.Series, ours: pd.Series) -> bool:
    if is_numeric(ours):  # pandas may read the last of 17 digits otherwise
        return theirs.dtype.kind in "iuf" and np.allclose(theirs, ours, 1e-15, 0, equal_nan=True)
    if kind_of(ours) == "date":
        return theirs.dtype.kind == "M" and theirs.astype(ours.dtype).equals(ours)
    return theirs.dtype == "str" and theirs.equals(ours.astype("str"))


def table(
    script: Script, name: str, read: Dataset, source: Source, test: Source | None = None
) -> Block:
    """Read a table into a variable of this name. `test` is a second file, of test rows."""
    paths = [sources.path_of(one) for one in (source, test) if one]
    files = [path for path in paths if path and _may_go_whole(script, path)]

    def code(places: list[Code]) -> str:
        options = _options(read.table)
        readers = [_reader(*pair, read, options) for pair in zip(files, places, strict=True)]
        value = call("pd.concat", readers, ignore_index=True) if test else readers[0]
        return f"{name} = {value}"

    if files == paths:
        trial = code([call("Path", str(path)) for path in files])
        if is_same(script.result_of(trial, name), read.table):
            if read is script.raw:
                script.data_file = files[0]
            return script.code(code(list(map(script.hand_in.include, files))))
    elif paths == [None]:
        made = _made(script, Code(name), read.table, source)
        if made and is_same(script.result_of(made, name), read.table):
            return script.code(made)
    script.say(f"This is a clean copy of the table that the run read from {sources.title(source)}.")
    return saved(script, name, read.table, "data" if name == "data" else "joined")


def _may_go_whole(script: Script, path: Path) -> bool:
    """Whether pandas reads the file, and it holds no other table that would be handed in too."""
    if not (path.suffix.lower().startswith(".xls") and script.hand_in.holds(path)):
        return bool(_TEXT_FILE.search(path.name))
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            return len(book.sheet_names) == 1
    except CalamineError:  # it is of another format than its name says
        return False


def _reader(path: Path, place: Code, read: Dataset, options: dict[str, Any]) -> Code:
    """pandas' call for a file, with the options that assay found it to need."""
    if not _TEXT_FILE.search(path.name):
        return call("pd.read_excel", place, engine="calamine", **options)
    form = read.reading.get("like", {})
    markers = read.reading.get("missing") or read.reading.get("text_gaps")
    has_question_marks = re.search(rb"[,;\t]\?[,;\t\r\n]|\n\?[,;\t]", path.read_bytes())
    unusual = given(
        sep=form.get("separator") != "," and form.get("separator"),
        decimal=form.get("decimal") == "," and ",",
        encoding=form.get("encoding") != "utf_8" and form.get("encoding"),
        dayfirst="day_first" in form.get("dates", {}).values(),
        na_values=markers or (has_question_marks and ["?"]),
    )
    return call("pd.read_csv", place, **options | unusual)


def new_rows(script: Script, columns: Collection[str]) -> bool:
    """Write `read`, if pandas could misread one of these columns, and return whether it did."""
    raw = script.raw.table
    used = raw[[name for name in raw if name in columns]]
    words = _words(used)
    dates = columns_of(used, "date")
    if not (words or dates):
        return False
    unused = raw.columns.drop(used.columns)
    types = call("data.dtypes.drop", unused) if len(unused) else "data.dtypes"
    if len(unused) > len(used.columns):
        types = f"data.dtypes[{literal(used.columns)}]"
    script.reading.text += "\n" + "\n".join(wrapped(f"column_types = {types}"))

    text = Code('column_types[column_types == "str"].to_dict()')
    options = _options(used) | given(dtype=words and text)
    if script.data_file:
        reader = _reader(script.data_file, Code("rows"), script.raw, options)
    else:  # the order of day and month is not known, so it is not guessed
        options |= given(date_format=dates and "ISO8601")
        reader = call("pd.read_csv", Code("rows"), **options)
    lost = _taken_for_missing(words)
    script.code(_READ, reader=reader, check=script.fill(_LOST_WORDS if lost else "", lost=lost))
    return True


def _options(rows: pd.DataFrame) -> dict[str, Any]:
    """What keeps pandas from taking these columns for another kind."""
    words = _words(rows)
    like_numbers = r"(?i)[-+.,\de]+|true|false|inf"
    coded = {name: Code("str") for name in words if words[name].str.fullmatch(like_numbers).all()}
    options = given(dtype=coded, parse_dates=columns_of(rows, "date"))
    if _taken_for_missing(words):
        options |= {"keep_default_na": False, "na_values": [""]}
    return options


def _words(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The distinct values of each column of categories or text."""
    names = columns_of(rows, "category", "text")
    return {name: pd.Series(rows[name].dropna().unique(), dtype="str") for name in names}


def _taken_for_missing(words: dict[str, pd.Series]) -> dict[str, list[str]]:
    """By column, the values that pandas would read as missing values."""
    return {
        name: lost
        for name, values in words.items()
        if (lost := values[values.str.fullmatch(_MISSING_TO_PANDAS)].tolist())
    }


def saved(script: Script, name: str, rows: pd.DataFrame, what: str) -> Block:
    """Write a table beside the script, and the call that reads it back."""
    options = _options(rows)
    if is_numbered := not rows.index.equals(pd.RangeIndex(len(rows))):
        options["index_col"] = 0
    quoting = csv.QUOTE_ALL if len(rows.columns) == 1 else csv.QUOTE_MINIMAL  # no empty line
    content = rows.to_csv(index=is_numbered, lineterminator="\r\n", quoting=quoting).encode()
    reader = call("pd.read_csv", script.hand_in.save(f"{what}.csv", content), **options)
    return script.code(f"{name} = {reader}")


def saved_pixels(script: Script, name: str, pixels: Any) -> None:
    """Write an array of images beside the script, and the call that reads it back."""
    np.savez_compressed(content := BytesIO(), **{name: pixels})
    path = script.hand_in.save(f"{name}.npz", content.getvalue())
    script.code(f'{name} = np.load({path})["{name}"]')


def pillow_options(pixels: Any) -> dict[str, Any]:
    """The mode and the size that give images of this array's shape."""
    _, height, width, channels = pixels.shape
    return {"mode": "L" if channels == 1 else "RGB", "size": (width, height)}


def _made(script: Script, name: Code, rows: pd.DataFrame, source: Source) -> str:
    """The code for a table that comes from no file; empty if it would be too long."""
    entry = catalogue.entries().get(source.get("name", ""), {})
    if "classes" in entry:
        return script.fill(
            _LIBRARY_TABLE, name=name, loader=Code(f"load_{source['name']}"), **entry
        )
    if entry:
        return script.fill(_DIABETES, name=name, **entry)
    if generator := next(filter(sources.is_generator, source), None):
        made = call(generator, **{"random_state": script.state.seed} | (source[generator] or {}))
        classes = Code("y.astype(str)" if "y" in _words(rows) else "y")
        return script.fill(_GENERATED, name=name, made=made, classes=classes)
    if rows.size > MOST_CELLS_TYPED or columns_of(rows, "date"):
        return ""
    return f"{name} = {call('pd.DataFrame', dict(rows.items()))}"


def images(script: Script, read: Dataset, source: Source) -> None:
    """Set `images`, and `data` with a row for each."""
    pixels: Any = read.images
    hand_in = script.hand_in
    path = Path(source.get("path", "/"))
    if template := _LIBRARY_IMAGES.get(source.get("name", "")):
        script.code(template, **catalogue.entries()[source["name"]])
        return
    if "file" in read.table and path.is_dir() and hand_in.holds(path):
        labels = 'data["label"] = [file.split("/")[-2] for file in files]' if read.target else ""
        code_for = partial(
            script.fill,
            _FOLDER,
            pattern=f"*{Path(read.table['file'][0]).suffix}",
            labels=Code(labels),
            **pillow_options(pixels),
        )
        trial = code_for(path=call("Path", str(path)))
        found = script.result_of(f"{trial}\nboth = images, data", "both")
        if found and np.array_equal(found[0], pixels) and is_same(found[1], read.table):
            script.code(code_for(path=hand_in.include(path)))
            return
    script.say("These are the images as the run read them, with a row of the table for each.")
    saved_pixels(script, "images", pixels)
    if len(read.table.columns):
        saved(script, "data", read.table, "labels")
    else:
        script.code("data = pd.DataFrame(index=range(len(images)))")
