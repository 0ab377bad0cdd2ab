import bz2
import gzip
import io
import json
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from assay.data import limits
from assay.data.dataset import kind_of
from assay.data.dates import as_dates
from assay.data.readers.cells import from_columns, from_frame
from assay.data.readers.tables import read_table
from assay.errors import Mistake

HEADER = "name,day,amount,rate\n"
BODY = "Zoë,2024-01-15,1234.5,-0.25\nBob,2024-02-03,22000.75,1.5\nAnn,2023-11-28,7,3\n"
CLEAN = HEADER + BODY
EXPECTED = {
    "name": ["Zoë", "Bob", "Ann"],
    "day": [datetime(2024, 1, 15), datetime(2024, 2, 3), datetime(2023, 11, 28)],
    "amount": [1234.5, 22000.75, 7],
    "rate": [-0.25, 1.5, 3],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(content, name="table.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(Path(name), **options)


def values(content, name="table.csv", **options):
    table = read(content, name, **options).table.astype(object)
    return table.where(table.notna(), None).to_dict("list")


def refusal(content, name="table.csv", **options):
    with pytest.raises(Mistake) as raised:
        read(content, name, **options)
    return str(raised.value)


def column(*cells):
    return "x,n\n" + "".join(f'"{cell}",{row}\n' for row, cell in enumerate(cells))


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    import openpyxl

    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "split accents": CLEAN.replace("ë", "e\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234").replace("22000", "22.000"),
    "thousands spaces": EUROPEAN.replace("1234", "1\xa0234").replace("22000", "22 000"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "minus sign": CLEAN.replace("-0.25", "−0.25"),
    "accountant": CLEAN.replace("-0.25", "(0.25)"),
    "separator line": "sep=;\n" + EUROPEAN,
    "titles": "Sales report\nExported,today\n\n" + CLEAN,
    "padded title": "Sales report;;;\n;;;\n" + EUROPEAN,
    "footer": CLEAN + ",,,\nSource: our books,,,\n",
    "total": CLEAN + "Total,,23242.25,4.25\n",
    "empty rows": CLEAN.replace("Bob", ",,,\n \nBob"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + BODY.replace("\n", ",\n"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_gives_the_clean_table(way):
    assert values(SAVED_AS[way]) == EXPECTED


def test_other_formats_give_the_clean_table():
    cells = list(zip(*EXPECTED.values(), strict=True))
    records = [dict(zip(EXPECTED, row, strict=True)) for row in cells]
    files = {
        "t.csv.gz": gzip.compress(CLEAN.encode()),
        "t.csv.bz2": bz2.compress(CLEAN.encode()),
        "t.zip": zipped(**{"__MACOSX/._t.csv": "", "README.md": "Hello", "in/t.csv": CLEAN}),
        "t.XLSX": workbook(About=[["Our sales"]], Sales=[["Title"], [], list(EXPECTED), *cells]),
        "t.json": json.dumps({"count": 3, "rows": records}, default=str),
        "t.jsonl": "\n".join(json.dumps(record, default=str) for record in records),
        "columns.json": json.dumps(EXPECTED, default=str),
        "t.parquet": pd.DataFrame(EXPECTED).to_parquet(),
    }
    for name, content in files.items():
        assert values(content, name) == EXPECTED, name
        assert refusal(content[:25] if "zip" not in name else content[:-30], name).startswith(name)


@pytest.mark.parametrize(
    ("name", "shape", "words"),
    [
        ("auto-mpg.csv", (398, 9), 1),
        ("cars.csv", (36, 5), 2),
        ("FuelConsumption.csv", (1067, 13), 5),
        ("china_gdp.csv", (55, 2), 0),
        ("Global_GDP.csv", (266, 65), 4),
        ("Global_Population.csv", (267, 66), 4),
        ("iris.csv", (150, 5), 1),
        ("wine.csv", (178, 14), 0),
        ("wild/titanic.csv", (891, 12), 5),
        ("wild/Telco-Customer-Churn.csv", (7043, 21), 17),
        ("wild/AirQualityUCI.csv", (9357, 15), 1),
        ("wild/winequality-red.csv", (1599, 12), 0),
        ("wild/API_NY.GDP.MKTP.CD_DS2_en_csv_v2.csv", (248, 60), 4),
    ],
)
def test_published_files_have_their_shape(shared, name, shape, words):
    table = read_table(shared(name)).table
    assert table.shape == shape
    assert sum(kind_of(one) != "number" for _, one in table.items()) == words


def test_weather_agrees_with_pandas(shared):
    file = shared("weatherAUS.csv.zip")
    ours, theirs = read_table(file).table, pd.read_csv(file, parse_dates=["Date"])
    pd.testing.assert_frame_equal(ours.astype(theirs.dtypes), theirs)


def test_a_whitespace_table_is_read_through_options(shared):
    file, expected = shared("auto-mpg.data"), read_table(shared("auto-mpg.csv")).table
    with pytest.raises(Mistake, match="separator: whitespace"):
        read_table(file)
    with pytest.raises(Mistake, match="header: false"):
        read_table(file, separator="whitespace")
    found = read_table(file, separator="whitespace", header=False, names=list(expected)).table
    pd.testing.assert_frame_equal(found, expected)


def test_a_number_can_mean_a_gap(shared):
    file = shared("wild/AirQualityUCI.csv")
    for missing, r in [(None, -0.03), ([-200], 0.93)]:
        table = read_table(file, missing=missing).table
        assert table["CO(GT)"].corr(table["C6H6(GT)"]) == pytest.approx(r, abs=0.005)
    assert table["Date"][0] == datetime(2004, 3, 10)


def test_na_and_none_are_words_unless_numbers_use_them():
    text = "country,garage\nNA,None\nZA,Attached\n,Detached\n"
    assert values(text) == {
        "country": ["NA", "ZA", None],
        "garage": ["None", "Attached", "Detached"],
    }
    assert "Kept 'NA' and 'None' as ordinary text" in read(text).notes[-1]
    text = "country,rain\nNA,1\nZA,NA\n"
    assert values(text) == {"country": [None, "ZA"], "rain": [1, None]}
    assert values(text, text_gaps=[]) == {"country": ["NA", "ZA"], "rain": [1, None]}
    assert values("a,b\n0,0\n1,1\n", missing={"A": [0]}, header=1) == {"a": [None, 1], "b": [0, 1]}


def test_decimal_commas():
    assert values("x;y\n1,5;2,5\n3,0;4,5\n") == {"x": [1.5, 3], "y": [2.5, 4.5]}


@pytest.mark.parametrize("text", ["x;y\n1.200;1\n900;2\n", 'x,y\n"1,200",1\n900,2\n'])
def test_thousands_or_decimals_are_not_guessed(text):
    assert "line 2 has" in refusal(text) and "decimals or thousands" in refusal(text)
    assert {values(text, decimal=mark)["x"][0] for mark in ".,"} == {1.2, 1200}


def test_another_column_settles_the_decimal_mark():
    assert values("x;y\n1.200;1,5\n900;2\n")["x"] == [1200, 900]
    assert values("x,y\n1.200,1\n900,2\n")["x"] == [1.2, 900]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("a,b\n1,2,3\n4,5\n6,7\n", "Line 2 has 3 cells"),
        ("a;b\n1;2\n\n4;5;6\n", "Line 4 has 3 cells"),
        ("a,b,c\n1,2,3\n4,5\n", "Line 3 has 2 cells"),
        ('a,b\n"two\nlines",2\n4,5,\n', "Line 4 has 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "Line 2 has 3 cells"),
        ("a,b,c\n1,2,3\nSouth Afr", "Line 3 has 1 cell"),
        ('a,b\n1,"x\n2,"y\n3,z\n', "Line 2 opens a quote"),
        ("1.5,2,a\n3,4,b\n", "header: false"),
        ("a,b\n", "no rows"),
        ("\n\n", "empty"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(text, told):
    assert told in refusal(text)


def test_options_settle_the_layout():
    text = 'Sizes,in full\nitem,size\n,inches\n"5,1\nb,2\nall,3\n'
    options = {"header": 2, "skip_lines": [3], "footer": 1, "quotes": False}
    assert values(text, **options) == {"item": ['"5', "b"], "size": [1, 2]}


def test_a_row_that_may_be_data_stays():
    assert values("land,a,b\nChad,1,2\nSouth Africa,,\n")["land"] == ["Chad", "South Africa"]
    assert len(read("kind,n\nmen,1\nTotal,1\nmen,2\nTotal,2\n").table) == 4


def test_names_are_made_distinct():
    assert list(read(",a,a, b  c \n0,1,2,3\n").table) == ["column 1", "a", "a (2)", "b c"]


def test_a_word_among_numbers_is_told_with_its_line():
    text = column(*range(300), "12 kg", *range(200))
    assert "line 302 has '12 kg'" in refusal(text)
    assert values(text, missing=["12 kg"])["x"][299:302] == [299, None, 0]
    assert kind_of(read(text, kinds={"X": "category"}).table["x"]) == "category"
    assert "Did you mean 'x'" in refusal(text, kinds={"xx": "text"})


def test_a_few_repeated_words_among_few_numbers_are_categories():
    assert set(values(column(*[0, 1, 2] * 30, *["3+"] * 4))["x"]) == {"0", "1", "2", "3+"}


def test_a_unit_on_every_number_comes_off():
    data = read(column("$1,200.50", "-$3", ""))
    assert (data.table["x"].tolist()[:2], data.units) == ([1200.5, -3], {"x": "$"})
    assert values(column("2 kg", "3 lb"))["x"] == ["2 kg", "3 lb"]


@pytest.mark.parametrize(
    "cells",
    [["007", "7"], ["1234567890123456789", "1234567890123456788"], ["(1)", "(2)"], ["1_0", "2_0"]],
)
def test_codes_keep_every_character(cells):
    assert values(column(*cells))["x"] == cells


def test_long_ids_survive_json_and_frames():
    ids = [2**60 + 1, 2**60 + 2]
    assert values(json.dumps([{"x": one} for one in ids]), "t.json")["x"] == list(map(str, ids))
    assert from_frame(pd.DataFrame({"x": ids})).table["x"].tolist() == list(map(str, ids))


@pytest.mark.parametrize("size", [5, 500])
def test_floats_are_exact(size):
    numbers = np.random.default_rng(0).normal(size=size).tolist()
    assert values(column(*numbers))["x"] == numbers
    assert values(column(*numbers, "NA", "inf"))["x"] == [*numbers, None, np.inf]


@pytest.mark.parametrize(
    "cells",
    [
        ["31/01/2024", "03/02/2024 14:05"],
        ["1/31/24", "2/3/24 2:05 PM"],
        ["31.01.2024", "3.2.2024 14:05:00"],
        ["2024/01/31", "2024-02-03T14:05:00+01:00"],
        ["31 Jan 2024", "February 3rd, 2024 14:05"],
    ],
)
def test_spellings_of_dates(cells):
    assert values(column(*cells))["x"] == [datetime(2024, 1, 31), datetime(2024, 2, 3, 14, 5)]


def test_the_order_of_day_and_month_is_asked_for_once_it_is_needed():
    text = column("01/02/2020", "03/04/2020")
    undecided = read(text).table["x"]
    assert undecided.tolist() == ["01/02/2020", "03/04/2020"]
    with pytest.raises(Mistake, match="`dates: day_first` or `dates: month_first`"):
        as_dates(undecided)
    assert values(text, dates="day_first")["x"][0] == datetime(2020, 2, 1)
    assert values(text, dates="month_first")["x"][0] == datetime(2020, 1, 2)
    with pytest.raises(Mistake, match="year_first"):
        as_dates(read(column("21-03-15")).table["x"])
    with pytest.raises(Mistake, match="not written as the others"):
        as_dates(read(column("13/01/2020", "01/13/2020")).table["x"])


def test_numbers_are_dates_when_said_to_be():
    found = values(column(45322, 20240131, 2024), kinds={"x": "date"})["x"]
    assert found == [datetime(2024, 1, 31), datetime(2024, 1, 31), datetime(2024, 1, 1)]


def test_new_rows_are_read_like_the_old():
    old = read(
        "land;zip;day;x;gone\nNA;007;31/01/2024;1,5;1\nZA;12;01/02/2024;-9;2\n", missing=[-9]
    )
    reading = json.loads(json.dumps(old.reading))
    expected = {"x": [1.234], "day": [datetime(2024, 4, 3)], "zip": ["12"], "land": ["NA"]}
    assert values("X,day,zip,land\n1.234,03/04/2024,12,NA\n", **reading) == expected
    assert values("x;land\n1.234;NA\nNA;NA\n-9;ZA\n", **reading) == {
        "x": [1234, None, None],
        "land": ["NA", "NA", "ZA"],
    }
    assert "line 2 has 'many'" in refusal("x\nmany\n", **reading)


def test_new_rows_need_no_header_if_the_old_had_none():
    reading = read(
        "1 a 5\n2 b 6\n", separator="whitespace", header=False, names=list("xyz")
    ).reading
    for text in ["3  a\n", "y,x\na,3\n"]:
        assert values(text, **reading) == {"x": [3], "y": ["a"]}


def test_choosing_a_sheet_or_a_file():
    book = workbook(One=[["a"], [1.234], [2]], Two=[["b"], [3]])
    assert values(book, "t.xlsx") == {"a": [1.234, 2]}
    assert values(book, "t.xlsx", sheet="Two") == values(book, "t.xlsx", sheet=3) == {"b": [3]}
    assert "Did you mean 'Two'" in refusal(book, "t.xlsx", sheet="Twoo")
    archive = zipped(**{"a.csv": "a\n1\n", "b.csv": "b\n2\n"})
    assert "option `file`" in refusal(archive, "t.zip")
    assert values(archive, "t.zip", file="b.csv") == {"b": [2]}


def test_typed_columns():
    table = from_columns(
        {"x": [1, None, 2.5], 2020: [True, False, True], "w": ["a", 1, None]}
    ).table
    assert [kind_of(one) for _, one in table.items()] == ["number", "category", "category"]
    assert table["2020"].tolist() == ["true", "false", "true"]
    with pytest.raises(Mistake, match="'y' has 1 values, and 'x' has 2"):
        from_columns({"x": [1, 2], "y": [1]})


def test_limits(monkeypatch):
    assert "20,000" in refusal("a," * 20_001 + "\n" + "1," * 20_001)
    corner = {"xl/worksheets/sheet1.xml": '<c r="A1"><v>1</v></c><c r="XFD99999"><v>1</v></c>'}
    assert "cells, over the limit" in refusal(zipped(**corner), "t.xlsx")
    monkeypatch.setattr(limits, "MAX_CELLS", 11)
    assert "12 cells, over the limit" in refusal(CLEAN)
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    text = "a\n" + "1\n" * 1000
    for name, content in {"t.gz": gzip.compress(text.encode()), "t.zip": zipped(t=text)}.items():
        assert "more than the limit" in refusal(content, name)


@pytest.mark.parametrize("line", [",,-,-\n", "----,---,---,---\n"])
def test_a_line_of_dashes_below_the_header_is_no_row(line):
    assert values(HEADER + line + BODY) == EXPECTED


def test_a_category_in_another_case_is_the_same_category_and_the_report_says_so():
    data = read("left\nYes\nYES\nNo\nYes\nno\nNo\n")
    assert data.table["left"].tolist() == ["Yes", "Yes", "No", "Yes", "No", "No"]
    assert "read 'YES' as 'Yes' and 'no' as 'No'" in " ".join(data.notes)


@pytest.mark.parametrize("words", [["m", "M"], ["AA", "Aa", "aa"], ["AABB", "aabb", "AaBb"]])
def test_case_that_carries_meaning_is_kept(words):
    assert values("\n".join(["kind", *words])) == {"kind": words}


def test_an_empty_cell_between_spaces_shifts_no_column():
    assert "Line 3 has 2 cells" in refusal("a b c\n1 2 3\n4  6\n7 8 9\n", separator=" ")
