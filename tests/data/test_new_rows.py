"""New rows are read like a model's own, and written back as they were typed."""

import csv
import io
import json
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.data import writing
from assay.data.loading import load
from assay.data.new_rows import read_like
from assay.data.readers.tables import read_table
from assay.errors import Mistake
from assay.spreadsheets import unescape

FIRMS = "name,x,z,y\nAcme,1,2,3\nBolt,2.5,3,4\n"
MEASURED = "w,price,share,y\n5 kg,$3,5%,1\n6 kg,$4,40%,2\n"


def saved(content, name="new.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def reading(content, name="old.csv", **options):
    return json.loads(json.dumps(load({"path": saved(content, name), **options}, 0).reading))


def sheet(rows, **formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for column, code in formats.items():
        for cell in book.active[column][1:]:
            cell.number_format = code
    book.save("new.xlsx")
    return Path("new.xlsx")


def listed(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


def written(rows, suffix):
    added = pd.DataFrame({"prediction": np.arange(len(rows.data.table)) + 0.5})
    content = writing.to_bytes(added, suffix, beside=rows)
    if suffix == ".csv":
        return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    if suffix == ".xlsx":
        return [list(row) for row in openpyxl.load_workbook(io.BytesIO(content)).active.values]
    table = pq.read_table(io.BytesIO(content))
    columns = (column.to_pylist() for column in table.columns)
    return [table.column_names, *map(list, zip(*columns, strict=True))]


@pytest.mark.parametrize("separator", ",;")
def test_cells_come_back_as_they_were_typed(separator):
    cells = [
        ["ID", "w", "day", "change", "n", "prediction"],
        ["00123", "50 kg", "31/01/2024", "-13%", "1.50", " a"],
        ["1234567890123456789", "6 kg", "1/2/2024", "2%", "", "Zoë"],
    ]
    old = reading("id,w,day,change,n\n1,5 kg,2024-01-01,1%,1.5\n")
    rows = read_like(saved("\n".join(map(separator.join, cells))), old, {"dates": "day_first"})
    assert rows.data.table["w"].tolist() == [50, 6]
    names = [*cells[0][:-1], "prediction (input)", "prediction"]
    assert written(rows, ".csv") == [names, [*cells[1], "0.5"], [*cells[2], "1.5"]]
    cells[1][4], cells[2][4] = 1.5, None
    for suffix in (".xlsx", ".parquet"):
        assert written(rows, suffix) == [names, [*cells[1], 0.5], [*cells[2], 1.5]]


def test_digits_that_may_be_names_stay_text():
    old = reading("x,y\n1,1.1\n2,1.10\n", kinds={"y": "category"})
    rows = read_like(saved("x,y,version,n\n1.50,1.10,2.10,2.5\n"), old, used=["x"])
    assert written(rows, ".parquet")[1][:4] == [1.5, "1.10", "2.10", 2.5]


def test_text_never_becomes_a_formula():
    words = ["=1+1", "@x", "-2+3", "<r>a</r>", "http://a.example", "{=1}"]
    rows = read_like(saved("\n".join(["name,x", *(f"{w},1" for w in words)])), reading(FIRMS))
    assert [row[0] for row in written(rows, ".csv")[1:4]] == ["'=1+1", "'@x", "'-2+3"]
    content = writing.to_bytes(rows.values, ".xlsx")
    cells = openpyxl.load_workbook(io.BytesIO(content)).active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(word, "s") for word in words]


WORDS = st.text("ab=,\"\n\r 'é-1", max_size=5)


@given(st.lists(st.tuples(WORDS, st.floats(allow_nan=False), st.integers()), min_size=1))
def test_the_csv_module_reads_what_is_written(cells):
    content = writing.to_bytes(pd.DataFrame(cells, columns=list("wfi")), ".csv")
    _, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert [(unescape(w), float(f), int(i)) for w, f, i in rows] == cells


def test_a_table_too_long_for_a_sheet_is_refused():
    with pytest.raises(Mistake, match="Write CSV or Parquet"):
        writing.to_bytes(pd.DataFrame({"x": np.zeros(1_048_576)}), ".xlsx")


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("name,x,z\nShell,1,2\nTotal,5,7\n", [1, 5]),
        ("name,x,z\nShell,1,2\nAlien: Romulus,,\n", [1, None]),
        ("x,z\n,\n1,2\n,\n5,7\n", [None, 1, None, 5]),
        ("x,z\n-,-\n1,2\n", [None, 1]),
        ("x\n1\n\n5\n", [1, None, 5]),
    ],
)
def test_every_row_stays(text, x):
    rows = read_like(saved(text), reading(FIRMS))
    assert listed(rows.data.table)["x"] == x
    assert len(written(rows, ".csv")) == len(written(rows, ".parquet")) == len(x) + 1


def test_what_is_no_row_is_told():
    rows = read_like(saved("Our firms\nname,x,z\nA,1,2\n\nB,3,4\n,,\nSource: us\n"), reading(FIRMS))
    assert rows.cells["name"].tolist() == ["A", "B"]
    for told in ("'Our firms'", "'Source: us'", "1 empty row within", "1 empty row below"):
        assert told in " ".join(rows.cautions)


def test_test_rows_lose_their_total_as_training_rows_do():
    file = saved("name,x,z\nShell,1,2\nTotal,1,2\n")
    assert len(read_like(file, reading(FIRMS), every_row=False).data.table) == 1


@pytest.mark.parametrize(
    ("row", "told"),
    [
        ("50000 g,$3,5%", "'w' is in g, but the training data was in kg"),
        ("5 kg,3 €,5%", "'price' is in €, but the training data was in \\$"),
        ("5 kg,$3,0.05", "'share' is in plain numbers, but the training data was in %"),
    ],
)
def test_another_unit_is_refused(row, told):
    file = saved(f"w,price,share\n{row}\n")
    with pytest.raises(Mistake, match=told):
        read_like(file, reading(MEASURED))
    assert len(read_like(file, reading(MEASURED), used=["y"]).data.table) == 1


def test_plain_numbers_pass_where_their_unit_is_not_in_doubt():
    rows = read_like(saved("w,share\n5,30\n"), reading(MEASURED))
    assert "'w' has no unit, and was taken to be in kg." in rows.cautions
    rows = read_like(saved("share\n0.5\n"), reading(MEASURED), {"units": {"share": "percent"}})
    assert (rows.data.table["share"][0], rows.cautions) == (0.5, ())


def test_a_unit_that_the_model_never_saw_is_refused_unless_it_was_declared():
    with pytest.raises(Mistake, match=r"data\.units\.x=g"):
        read_like(saved("x\n5 g\n"), reading(FIRMS))
    assert not read_like(saved("x\n5 g\n"), reading(FIRMS, units={"x": "g"})).cautions


def test_a_sheets_formats_are_units():
    rows = read_like(sheet([["share"], [0.07]], A="0%"), reading(MEASURED))
    assert (rows.data.table["share"][0], written(rows, ".csv")[1][0]) == (7, "7%")
    assert written(rows, ".xlsx")[1][0] == 0.07
    with pytest.raises(Mistake, match="'price' is in €"):
        read_like(sheet([["price"], [3]], A="#,##0.00 [$€-407]"), reading(MEASURED))
    with pytest.raises(Mistake, match="'x' is in %"):
        read_like(sheet([["x"], [0.07]], A="0.0%"), reading(FIRMS))


def test_codes_are_matched_however_a_spreadsheet_stored_them():
    old = reading("code,member,pay,flag\n020,True,<=50K,0\n030,False,>50K,1\n")
    known = {"code": ["020", "030"], "member": ["false", "true"], "pay": ["<=50K", ">50K"]}
    cells = [["code", "member", "pay", "flag"], [20, 1, ">50k.", True], [40, 0, "<=50K", False]]
    rows = read_like(sheet(cells), old, categories=known)
    assert listed(rows.data.table) == {
        "code": ["020", "40"],
        "member": ["true", "false"],
        "pay": [">50K", "<=50K"],
        "flag": [1, 0],
    }
    assert "In 'code', read '20' as '020'." in rows.cautions
    rows = read_like(saved("code\n20\n"), old, categories={"code": ["020", "0020"]})
    assert rows.data.table["code"][0] == "20"


def test_rows_without_a_header_may_lack_the_target_wherever_it_stood():
    old = reading("a, 1, Page\nb, 2, Wage\n", header=False, names=["y", "age", "job"])
    for text in ("3, Page\n", "b, 3, Page\n", "job,age\nPage,3\n"):
        table = read_like(saved(text), old, target="y").data.table
        assert (table["age"].tolist(), table["job"].tolist()) == ([3], ["Page"])
    assert "taken as 'y' and 'age'" in read_like(saved("a,3\n"), old).cautions[0]


def test_the_experiments_options_apply_where_they_fit():
    text = "By,us,2024\nA:B:C\n:kg:m\né:1:2\nb:-9:3\nall:9:9\n".replace("é", "日")
    options = {"header": 2, "skip_lines": [3], "footer": 1, "names": list("nwh"), "missing": [-9]}
    old = reading(text.encode("shift_jis"), separator=":", encoding="Shift-JIS", **options)
    expected = {"n": ["日", "b"], "w": [1, None], "h": [2, 3]}
    for content in (
        text.encode("shift_jis"),
        "A,B,C\n日,1,2\nb,-9,3\n",
        "n,w,h\n日,1,2\nb,,3\n",
    ):
        assert listed(read_like(saved(content), old).data.table) == expected
    own = {"header": False, "names": ["w", "h"], "missing": [-1]}
    assert listed(read_like(saved("-1,-9\n4,5\n"), old, own).data.table)["w"] == [None, 4]
    with pytest.raises(Mistake, match="Did you mean 'header'"):
        read_like(saved("w\n1\n"), old, {"headr": False})


def test_two_digit_years_stay_in_the_models_century():
    old = reading("born\n25/03/55\n14/07/62\n")
    table = read_like(saved("born\n13/01/58\n13/01/03\n"), old).data.table
    assert table["born"].dt.year.tolist() == [1958, 2003]


def test_a_reading_of_format_1_reads_as_it_did():
    like = {"separator": ",", "quotes": True, "decimal": None, "dates": {}, "columns": ["t", "w"]}
    old = {"kinds": {"t": "date", "w": "number"}, "missing": None, "text_gaps": [], "like": like}
    rows = read_like(saved("t,w\n2024-03-04T07:30:00+09:00,5 g\n"), old)
    assert listed(rows.data.table) == {"t": [datetime(2024, 3, 3, 22, 30)], "w": [5]}
    assert "Run its experiment again" in rows.cautions[0]


def test_a_frame_comes_back_as_it_is():
    frame = pd.DataFrame({"X": [1, 2], "other": ["a", 1]}, index=[7, 7])
    rows = read_like(frame, read_table(saved(FIRMS)).reading, used=["x"])
    assert rows.data.table["x"].tolist() == [1, 2]
    pd.testing.assert_frame_equal(rows.values, frame.reset_index(drop=True))
