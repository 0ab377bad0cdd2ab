"""One table is the same table in every format, and each format's own ways are understood."""

import csv
import json
import random
import sqlite3
from contextlib import closing
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from assay.data import dates, limits, writing
from assay.data.readers.cells import from_frame
from assay.data.readers.tables import read_table
from assay.errors import Mistake


def read(content, name="t.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(Path(name), **options)


def listed(data):
    return data.table.astype(object).where(data.table.notna(), None).to_dict("list")


def random_columns(seed):
    chance = random.Random(seed)
    size = chance.choice([6, 30, 150])
    zone = ZoneInfo(chance.choice(["Asia/Tokyo", "Europe/Berlin", "UTC"]))
    makers = {
        "amount": lambda: chance.randrange(1000, 9999) / 1000,
        "n": lambda: chance.randrange(-500, 9000),
        "code": lambda: f"0{chance.randrange(10, 14)}",
        "member": lambda: chance.random() < 0.5,
        "day": lambda: date(2020, 1, 1) + timedelta(chance.randrange(900)),
        "when": lambda: datetime.fromtimestamp(1729980000 + 900 * chance.randrange(40), zone),
        "at": lambda: time(chance.randrange(24), chance.randrange(60)),
        "took": lambda: timedelta(seconds=chance.randrange(200_000)),
        "share": lambda: f"{chance.randrange(-200, 999) / 10}%",
    }
    gaps = {name: chance.choice([0, 0.1]) if name != "n" else 0 for name in makers}
    return {
        name: [None if row and chance.random() < gaps[name] else make() for row in range(size)]
        for name, make in makers.items()
    }


def save_everywhere(columns):
    cells = list(zip(*columns.values(), strict=True))
    with Path("t.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([columns, *cells])
    records = [dict(zip(columns, row, strict=True)) for row in cells]
    Path("t.json").write_text(json.dumps(records, default=str))
    book = openpyxl.Workbook()
    book.active.append(list(columns))
    for *row, share in cells:
        row[5] = row[5] and row[5].isoformat()  # a sheet has no zones
        book.active.append([*row, share and float(share[:-1]) / 100])
        book.active.cell(book.active.max_row, 9).number_format = "0.0%"
    book.save("t.xlsx")
    pq.write_table(pa.table(columns), "t.parquet")
    Path("frame.parquet").write_bytes(writing.to_bytes(pd.DataFrame(columns), ".parquet"))
    pd.DataFrame(columns).to_csv("frame.csv", index=False)
    return map(Path, ["t.csv", "t.json", "t.xlsx", "t.parquet", "frame.parquet", "frame.csv"])


@pytest.mark.parametrize("seed", range(8))
def test_every_format_gives_the_same_table(seed):
    columns = random_columns(seed)
    meanings = {
        "member": lambda v: str(v).lower(),
        "day": pd.Timestamp,
        "when": lambda v: v.replace(tzinfo=None),
        "at": lambda v: (v.hour * 60 + v.minute) / 60,
        "took": lambda v: v.total_seconds() / 3600,
        "share": lambda v: float(v[:-1]),
    }
    expected = {
        name: [v if v is None or name not in meanings else meanings[name](v) for v in values]
        for name, values in columns.items()
    }
    first = from_frame(pd.DataFrame(columns))
    assert {name: listed(first)[name] for name in columns} == expected
    instants = pd.Series([v and v.timestamp() for v in columns["when"]])
    assert dates.instants(first.table, "when").rank().equals(instants.rank())
    for file in save_everywhere(columns):
        data = read_table(file)
        pd.testing.assert_frame_equal(data.table, first.table, check_exact=True, obj=file.name)
        assert data.units == {"at": "h", "took": "h", "share": "%"}


def test_parts_are_by_the_clock_and_order_is_by_the_instant():
    data = read("t\n2024-03-04T07:30:00+09:00\n2024-03-03T23:00:00Z\n")
    assert data.table["t"].dt.hour.tolist() == [7, 23]
    assert dates.instants(data.table, "t").is_monotonic_increasing
    assert data.hidden == {"t (UTC)"}
    assert not read("t\n2024-03-30 00:00+01:00\n2024-04-01 00:00+02:00\n").hidden


def test_two_digit_years_are_not_in_the_future_unless_they_run_on_from_now():
    text = "born\n25/03/55\n14/07/62\n19/01/75\n"
    assert read(text).table["born"].dt.year.tolist() == [1955, 1962, 1975]
    assert "from 1955 to 1975" in read(text).notes[-1]
    assert read(text, last_year=2070).table["born"].dt.year.tolist() == [2055, 2062, 1975]
    years = [date.today().year + ahead for ahead in (-1, 1, 4)]
    data = read("\n".join(["due", *(f"25/03/{year % 100}" for year in years)]))
    assert data.table["due"].dt.year.tolist() == years
    assert f"to {years[-1]}" in data.notes[-1]


def test_typed_numbers_are_never_read_again_as_words():
    records = [{"a": 1.234, "b": "1,5", "c": 1.234}, {"a": 2, "b": "2,5", "c": "n/a"}]
    expected = {"a": [1.234, 2], "b": [1.5, 2.5], "c": [1.234, None]}
    assert listed(read(json.dumps(records), "t.json", decimal=",")) == expected
    assert listed(from_frame(pd.DataFrame(records, dtype=object))) == expected


def test_text_among_typed_numbers_is_read_but_not_guessed():
    assert listed(read('{"a": [1.5, "(7.25)"]}', "t.json")) == {"a": [1.5, -7.25]}
    with pytest.raises(Mistake, match="decimals or thousands"):
        read('{"a": [1.5, "4.000"]}', "t.json")


def test_times_and_durations_are_hours():
    data = read("at,took,lap\n11:21:00,P1DT0H30M0S,45:10\n1:30 PM,-0:15:00,23:59\n")
    assert listed(data) == {"at": [11.35, 13.5], "took": [24.5, -0.25], "lap": ["45:10", "23:59"]}
    assert dates.as_dates(data.table["at"], data.units["at"]).dt.hour.tolist() == [11, 13]


def test_serial_numbers_in_a_column_called_a_date_are_dates():
    text = "OrderDate,updates,end_date\n45322,45322,1706659200000\n,45323,\n"
    day = [datetime(2024, 1, 31), None]
    assert listed(read(text)) == {"OrderDate": day, "updates": [45322, 45323], "end_date": day}
    assert listed(read(text, kinds={"OrderDate": "number"}))["OrderDate"] == [45322, None]


def test_classes_stay_as_written():
    data = read("dose,effect,version,size\nNone,None,1.1,1e19\n2,Mild,1.10,2e19\n")
    assert listed(data)["effect"] == ["None", "Mild"]
    assert listed(data.with_classes("version"))["version"] == ["1.1", "1.10"]
    assert listed(data.with_classes("size"))["size"] == ["1e19", "2e19"]
    assert data.with_classes("size").reading["kinds"]["size"] == "category"
    assert data.with_classes("dose") is data


def test_a_workbook_is_read_as_it_looks():
    book = openpyxl.Workbook()
    sheet, hidden = book.active, book.create_sheet("Lists")
    hidden["Z99"], hidden["A1"], hidden.sheet_state = 1, "x", "hidden"
    for row in [
        ["Our sales"],
        ["region", "Sales", None, "Costs", None, None],
        [None, 2023, 2024, 2023, 2024, "staff"],
        ["North", 1, 2, 3, 4, 5],
        [None, 5, "#DIV/0!", 7, 8, 6],
        ["South", 9, 10, 11, 12, 7],
    ]:
        sheet.append(row)
    for cells in ("A1:F1", "A2:A3", "B2:C2", "D2:E2", "A4:A5"):
        sheet.merge_cells(cells)
    book.save("t.xlsx")
    data = read_table(Path("t.xlsx"))
    assert listed(data) == {
        "region": ["North", "North", "South"],
        "Sales 2023": [1, 5, 9],
        "Sales 2024": [2, None, 10],
        "Costs 2023": [3, 7, 11],
        "Costs 2024": [4, 8, 12],
        "staff": [5, 6, 7],
    }
    assert "The sheet has the error #DIV/0! in 1 cell." in data.notes


@pytest.mark.parametrize("upper", ["id,Sales,,Costs,", "id,Sales,Sales,Costs,Costs"])
def test_two_rows_of_names_are_joined(upper):
    text = f"{upper}\n,Q1,Q2,Q1,Q2\na,1,2,3,4\n"
    names = ["id", "Sales Q1", "Sales Q2", "Costs Q1", "Costs Q2"]
    assert list(read(text).table) == list(read(text, header=[1, 2]).table) == names


@pytest.mark.parametrize("orient", ["columns", "split", "index", "records", "table"])
def test_what_pandas_writes_as_json(orient):
    columns = {"a": [1.234, None, 3], "b": ["x", "y", "x"]}
    found = listed(read(pd.DataFrame(columns, index=[9, 10, 2]).to_json(orient=orient), "t.json"))
    assert found == ({"index": [9, 10, 2]} if orient == "table" else {}) | columns


def test_other_programs_files():
    columns = {"a": [1.234, None], "b": ["x", "y"]}
    pd.DataFrame(columns).to_stata("t.dta", write_index=False)
    with closing(sqlite3.connect("t.db")) as database:
        database.execute("pragma journal_mode=wal")
        pd.DataFrame(columns).to_sql('our "rows"', database, index=False)
    arff = "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@data\n1.234,x\n?,y\n"
    for data in (read_table(Path("t.dta")), read_table(Path("t.db")), read(arff, "t.arff")):
        assert listed(data) == columns
    with pytest.raises(Mistake, match=r"does not read \.sav files"):
        read(b"$FL2@(#)", "t.sav")
    with pytest.raises(Mistake, match="cannot be read as a Stata file"):
        read(b"a,b", "t.dta")


def test_a_table_that_memory_cannot_hold_is_refused_unread(monkeypatch):
    assert limits.free_memory() > 0
    with Path("t.csv").open("wb") as stream:
        stream.truncate(2 * 10**9)
    monkeypatch.setattr(limits, "free_memory", lambda: 10**9)
    with pytest.raises(Mistake, match=r"needs about 6\.0 GB of memory, and 1\.0 GB is free"):
        read_table(Path("t.csv"))


def test_text_among_stored_whole_numbers_is_not_guessed():
    with pytest.raises(Mistake, match="decimals or thousands"):
        read('{"a": [900, "4.000"]}', "t.json")


@pytest.mark.parametrize("zone", ["-03:30", "-0330"])
def test_a_zone_with_minutes_gives_its_instant(zone):
    data = read(f"t\n2024-03-04 07:30{zone}\n2024-03-04 09:00\n")
    assert list(data.table["t (UTC)"]) == [datetime(2024, 3, 4, 11), datetime(2024, 3, 4, 9)]
