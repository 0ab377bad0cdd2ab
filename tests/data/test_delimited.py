"""Delimited text is split as the csv module and pandas split it."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.config.variants import parse_override
from assay.data.new_rows import read_like
from assay.data.readers import columns, rows
from assay.data.readers.decoding import as_utf8
from assay.data.readers.tables import read_table
from assay.errors import Mistake


def saved(text, encoding="utf-8"):
    Path("t.csv").write_bytes(text.encode(encoding))
    return Path("t.csv")


def reading(text, **options):
    return json.loads(json.dumps(read_table(saved(text), **options).reading))


@given(st.text('a;"\né', max_size=14))
def test_rows_and_their_lines_are_those_of_the_csv_module(text):
    reader = csv.reader(text.splitlines(keepends=True), delimiter=";", strict=True)
    expected, line = [], 1
    try:
        for cells in reader:
            expected.append(rows.Row(line, [cell.strip() for cell in cells] or [""]))
            line = reader.line_num + 1
    except csv.Error:
        with pytest.raises(Mistake, match=f"Line {line} opens a quote"):
            rows.split(text.encode(), ";")
    else:
        assert rows.split(text.encode(), ";").parsed() == expected


@pytest.mark.parametrize("odd", ["7", "007", "1.000", "1234567890123456789", "NULL", "1e3"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_numbers_in_many_blocks_are_read_as_their_text_is(monkeypatch, odd, quoting):
    random = np.random.default_rng(0)
    cells = [
        [row - 50, "NA" if row % 9 == 0 else random.normal(), f"word{row % 3 or ''}", f"a\n;{row}"]
        for row in range(900)
    ]
    cells[501][0] = odd
    with Path("t.csv").open("w", newline="") as stream:
        csv.writer(stream, delimiter=";", quoting=quoting).writerows(["nxwt", *cells])
    with monkeypatch.context() as patch:
        patch.setattr(columns, "FEW_VALUES", 10**6)
        from_text = read_table(Path("t.csv"), decimal=",")
    monkeypatch.setattr(columns, "BLOCK_CELLS", 300)
    monkeypatch.setattr(columns, "_FEWEST_BLOCK_ROWS", 1)
    data = read_table(Path("t.csv"), decimal=",")
    pd.testing.assert_frame_equal(data.table, from_text.table, check_exact=True)
    assert data.notes == from_text.notes
    np.testing.assert_array_equal(
        data.table["x"], [np.nan if x == "NA" else x for _, x, *_ in cells]
    )
    assert data.table["t"].tolist() == [row[3] for row in cells]


def test_a_ragged_row_far_down_is_named():
    with pytest.raises(Mistake, match="Line 3002 has 3 cells"):
        read_table(saved("a,b\n" + "1,2\n" * 3000 + "1,2,3\n" + "1,2\n" * 3000))


@pytest.mark.parametrize("mark", ";|\t,")
@pytest.mark.parametrize("marked", [[0], [3], [11], [2, 3], [1, 4, 5, 9]])
def test_one_column_of_text_may_hold_any_separator(mark, marked):
    texts = [f"good{mark} not bad {n}" if n in marked else f"so so {n}" for n in range(12)]
    pd.DataFrame({"review": texts}).to_csv("t.csv", index=False)
    assert read_table(Path("t.csv")).table.to_dict("list") == {"review": texts}


@pytest.mark.parametrize(
    ("names", "encoding"),
    [("지점,기온,습도", "cp949"), ("城市,温度,湿度", "gbk"), ("город,температура,ветер", "cp1251")],
)
def test_another_script_needs_its_encoding(names, encoding):
    file = saved(names + "\n108,25.9,73" * 2000, encoding)
    with pytest.raises(Mistake, match="`encoding`"):
        read_table(file)
    assert list(read_table(file, encoding=encoding).table) == names.split(",")


@pytest.mark.parametrize("text", ["é", "😀😀,×÷¤", "₹,€,£,¥", "µg/m³,°C,±", "नाम,उम्र", "!!!?,é;;"])
def test_utf8_is_taken_for_nothing_else(text):
    assert as_utf8(text.encode(), None) == (text.encode(), "utf_8")


@pytest.mark.parametrize("space", "\xa0\u202f\u2009")
def test_a_no_break_space_is_a_space(space):
    table = read_table(saved(f"rating\nvery good\nvery{space}good\nbad\n")).table
    assert table["rating"].tolist() == ["very good", "very good", "bad"]


def test_a_model_that_knows_a_no_break_space_still_gets_it():
    old, known = reading("rating\nbad\n"), {"rating": ["bad", "very\xa0good"]}
    new = read_like(saved("rating\nvery\xa0good\n"), old, categories=known)
    assert (new.data.table["rating"].tolist(), new.cautions) == (["very\xa0good"], ())


def test_options_for_new_rows_replace_what_the_training_data_had():
    old = reading('item,n\n"5,1\nb,2\n', quotes=False)
    new = read_like(saved('item,n\n"a, b",1\n'), old, {"quotes": True})
    assert new.data.table["item"].tolist() == ["a, b"]
    old = reading("item,n\na,1\nb,2\nall,3\n", footer=1)
    assert len(read_like(saved("item,n\na,1\nall,3\n"), old, {"footer": 0}).data.table) == 2


@pytest.mark.parametrize("mark", ",.;|:-?*#\t")
def test_a_mark_needs_no_quotes_on_the_command_line(mark):
    assert parse_override(f"data.separator={mark}") == ("data.separator", mark)
