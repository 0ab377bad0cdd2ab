"""Each format gives what its own library reads, on files that the library wrote."""

import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io.arff

import assay
from assay.data import limits, sources, writing
from assay.data.dataset import fingerprint
from assay.data.readers.tables import read_table
from assay.errors import Mistake

SCIPY_FILES = Path(scipy.io.arff.__file__).parent / "tests" / "data"
DAYS = pd.date_range("1969-12-30", periods=3, freq="400D")
ARFF = "@relation r\n@attribute x numeric\n"


def read(name, **options):
    table = read_table(Path(name), **options).table
    return table.astype(object).where(table.notna(), None).to_dict("list")


def read_text(text, name):
    Path(name).write_text(text, encoding="utf-8")
    return read(name)


def test_sqlite_is_read_with_the_changes_in_its_log():
    with closing(sqlite3.connect("a #1.db", isolation_level=None)) as database:
        database.execute("pragma journal_mode=wal")
        pd.DataFrame({"x": range(60)}).to_sql("t", database, index=False)
        database.execute("pragma wal_checkpoint(truncate)")
        before = sources.checksum(Path("a #1.db"))
        database.execute("delete from t where x < 10")
        database.executemany("insert into t values (?)", [(x,) for x in range(60, 100)])
        assert read("a #1.db") == {"x": list(range(10, 100))}
        assert sources.checksum(Path("a #1.db")) != before
        with zipfile.ZipFile("both.zip", "w") as archive:
            archive.write("a #1.db")
            archive.write("a #1.db-wal")
    assert read("a #1.db") == {"x": list(range(10, 100))}
    assert not list(Path().glob("*.db-*"))
    with pytest.raises(Mistake, match="Unpack"):
        read("both.zip", file="a #1.db")


@pytest.mark.parametrize(("size", "told"), [(10**9, "too big"), (4000, "limit of")])
def test_generated_columns_are_held_to_the_limits(monkeypatch, size, told):
    with closing(sqlite3.connect("t.db")) as database:
        database.execute("create table t (x)")
        database.executemany("insert into t values (?)", [(x,) for x in range(100)])
        database.execute(f"alter table t add column y as (zeroblob({size}))")
        database.commit()
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(Mistake, match=told):
        read("t.db")


@pytest.mark.parametrize("orient", ["columns", "split", "index", "records", "lists"])
def test_json_is_held_to_the_limit_of_columns(monkeypatch, orient):
    frame = pd.DataFrame([[1, 2, 3]], columns=list("abc"))
    text = json.dumps(frame.to_dict("list")) if orient == "lists" else frame.to_json(orient=orient)
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    with pytest.raises(Mistake, match="3 columns, over the limit"):
        read_text(text, "t.json")


@pytest.mark.parametrize("suffix", ["parquet", "feather", "stata"])
def test_32_bit_floats_are_the_numbers_that_a_csv_file_has(suffix):
    values = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-20, 20, 0.2)
    frame = pd.DataFrame({"x": [0.3, None, *values]}, dtype="float32")
    file = f"t.{suffix.replace('stata', 'dta')}"
    getattr(frame, f"to_{suffix}")(file)
    printed = [0.3, None, *(float(str(value)) for value in frame["x"].to_numpy()[2:])]
    assert read(file)["x"] == printed
    assert "floats in x as a CSV file would" in " ".join(read_table(Path(file)).notes)


@pytest.mark.filterwarnings("ignore:.*epoch")
@pytest.mark.parametrize("form", ["parquet", "feather", "columns", "split", "index"])
@pytest.mark.parametrize(
    ("index", "kept"), [(DAYS, True), (range(1981, 1984), True), ([7, 0, 3], False)]
)
def test_an_index_is_a_column_unless_it_is_row_numbers(form, index, kept):
    columns = {"a": [1.5, 2, 3], "b": ["x", "y", "x"]}
    frame = pd.DataFrame(columns, index=index)
    if form in ("parquet", "feather"):
        getattr(frame, f"to_{form}")(file := f"t.{form}")
    else:
        frame.to_json(file := "t.json", orient=form)
    assert read(file) == ({"index": list(index)} if kept else {}) | columns


def test_pandas_types_in_parquet():
    frame = pd.DataFrame(
        {
            "shop": ["a", "b"],
            "n": [4, 5],
            "month": pd.period_range("2020-01", periods=2, freq="M"),
            "quarter": pd.period_range("2020Q4", periods=2, freq="Q"),
            "year": pd.period_range("2020", periods=2, freq="Y"),
            "when": pd.date_range("2024-03-04 07:30", periods=2, tz="Asia/Tokyo", unit="s"),
            "id": pd.array([2**60 + 1, None], "Int64"),
            "tags": [["p", "q"], []],
            "half": np.array([0.3, 0.1], "float16"),
        }
    )
    frame.set_index(["shop", "n"]).to_parquet("t.parquet")
    assert read("t.parquet") == {
        "shop": ["a", "b"],
        "n": [4, 5],
        "month": list(frame["month"].dt.to_timestamp()),
        "quarter": [pd.Timestamp(2020, 10, 1), pd.Timestamp(2021, 1, 1)],
        "year": [2020, 2021],
        "when": list(frame["when"].dt.tz_localize(None)),
        "id": [str(2**60 + 1), None],
        "tags": ['["p", "q"]', "[]"],
        "half": [0.3, 0.1],
    }


@pytest.mark.parametrize("index", [None, ["Peru", "Chad", "Iran"]])
def test_numbers_can_name_the_columns_of_json(index):
    columns = {"2019": [1, 2, 3], "2020": [4, 5, 6]}
    pd.DataFrame(columns, index=index).to_json("t.json")
    assert read("t.json") == ({"index": index} if index else {}) | columns


def test_half_an_emoji_does_not_stop_the_reading():
    assert read_text('[{"t": "cut \\ud83d"}]', "t.json") == {"t": ["cut ?"]}


def test_stata_labels_are_used_where_each_value_has_its_own():
    frame = pd.DataFrame(dict.fromkeys(["all", "ends", "twice"], np.array([1, 2, 3], "int32")))
    labels = {
        "all": {1: "a", 2: "b", 3: "c"},
        "ends": {1: "low", 3: "high"},
        "twice": {1: "low", 2: "other", 3: "other"},
    }
    frame.to_stata("t.dta", write_index=False, value_labels=labels)
    assert read("t.dta") == {"all": ["a", "b", "c"], "ends": [1, 2, 3], "twice": [1, 2, 3]}
    stated = read("t.dta", kinds={"all": "number", "ends": "category"})
    assert (stated["all"], stated["ends"]) == ([1, 2, 3], ["low", "2", "high"])


@pytest.mark.parametrize(
    ("declared", "cells", "expected"),
    [
        ("string", ['"a, b"', "?"], ["a, b", None]),
        ("{'a b',é}", ["é", "'a b'"], ["é", "a b"]),
        ("INTEGER", ["1.5", "2"], [1.5, 2]),
        ("date", ["2020-01-02T10:00:00"], [pd.Timestamp(2020, 1, 2, 10)]),
        ("date \"yyyy-MM-dd'T'HH:mm\"", ["2020-01-02T10:00"], [pd.Timestamp(2020, 1, 2, 10)]),
        ("DATE dd/MM/yyyy", ["01/02/2020", "?"], [pd.Timestamp(2020, 2, 1), None]),
    ],
)
def test_arff_types(declared, cells, expected):
    rows = "".join(f"1,{cell}\r\n" for cell in cells)
    text = f'{ARFF}@ATTRIBUTE\t"my y"\t{declared}\r\n@data\n% a remark\n{rows}'
    assert read_text(text, "t.arff")["my y"] == expected


def test_arff_rows_may_be_sparse_but_not_too_long():
    head = f"{ARFF}@attribute c {{a,b}}\n@data\n"
    assert read_text(head + "{0 1.5}\n{1 b}\n", "t.arff") == {"x": [1.5, 0], "c": ["a", "b"]}
    with pytest.raises(Mistake, match="line 6"):
        read_text(head + "1,a\n2,b,3\n", "t.arff")


@pytest.mark.parametrize(
    "name", ["iris", "missing", "quoted_nominal", *(f"test{n}" for n in (1, 4, 5, 6, 7, 11))]
)
def test_the_arff_files_that_scipy_ships(name):
    if not (file := SCIPY_FILES / f"{name}.arff").exists():
        pytest.skip("this SciPy came without its test files")
    expected = pd.DataFrame(scipy.io.arff.loadarff(file)[0])
    if expected.empty:
        with pytest.raises(Mistake, match="no rows"):
            read(file)
        return
    found = read(file)
    assert list(found) == list(expected)
    for column, values in expected.items():
        values = values.str.decode("ascii").str.strip() if values.dtype == object else values
        assert found[column] == values.astype(object).where(values.notna(), None).tolist()


def test_fingerprints_do_not_depend_on_how_pandas_stores_text():
    words = ["a", "é", None, ""]
    python, arrow = (
        pd.DataFrame({"t": words}, dtype=pd.StringDtype(storage, np.nan))
        for storage in ("python", "pyarrow")
    )
    assert fingerprint(python) == fingerprint(arrow)


def test_a_frames_index_is_a_column_in_run_and_predict():
    frame = pd.DataFrame({"y": [1.0, 3, 5, 7]}, index=pd.Index([0, 1, 2, 3], name="x"))
    line = assay.run({"target": "y", "steps": [{"fit": {"model": "LinearRegression"}}]}, data=frame)
    predicted = assay.predict(line, pd.DataFrame({"y": [0]}, index=pd.Index([1.5], name="x")))
    assert predicted["prediction"].to_dict() == {1.5: pytest.approx(4)}


@pytest.mark.parametrize("ids", [[2**60 + 1, None], [2**70 + 1, 1], ["007", 7]])
def test_ids_survive_being_written_as_parquet(ids):
    frame = pd.DataFrame({"id": ids}, dtype=object)
    Path("t.parquet").write_bytes(writing.to_bytes(frame, ".parquet"))
    assert read("t.parquet")["id"] == [one and str(one) for one in ids]


def test_a_csv_file_loads_no_other_reader():
    Path("t.csv").write_text("x\n1\n")
    code = (
        "import sys; from assay.data.loading import load; load({'path': 't.csv'}, 0); "
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    readers = {"pyarrow.parquet", "sqlite3", "sklearn", "python_calamine", "PIL"}
    assert not readers & set(done.stdout.split())
