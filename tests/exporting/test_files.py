"""What is read, what is written, and what is refused."""

import ast
import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import chains
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import assay as api
from assay import index
from assay.exporting.layout import literal, wrapped

pytestmark = pytest.mark.filterwarnings("ignore")
FIT = ["split", "impute", "encode", {"fit": {"model": "Ridge"}}, "evaluate"]
ODD = ['a "b" \\n', "it's\n%ls", '"""; x', "!rm $x$ {0} #", "$\\frac$"]
NOTES = 'coding: utf-16 """ \\\n%%bash\n!touch made\r\x0cimport os; os.mkdir("made")\n<script>$x$'


def _rows():
    return chains.table()[["a", "b", "colour", "price"]].round(3)


@pytest.fixture
def done(run):
    _rows().to_csv("rows.csv", index=False)
    return run({"data": "rows.csv", "target": "price", "steps": FIT})


@pytest.fixture
def odd(run):
    rows = _rows().assign(c=range(60)).set_axis(ODD, axis=1)
    rows[ODD[2]] = rows[ODD[2]].replace({"red": "$\\bad$", "blue": '"""'})
    rows.to_csv(name := "it's $5 %d.csv", index=False)
    steps = [
        {"derive": {"columns": {"'\"": f"`{ODD[0]}` * 2"}, "notes": NOTES}},
        {"plot": {"x": ODD[4], "y": ODD[3], "hue": ODD[2], "title": ODD[4]}},
        "correlate",
    ]
    top = {"data": name, "target": ODD[3], "description": NOTES, "notes": NOTES}
    return run(top | {"steps": [*steps, *FIT]})


def test_names_paths_and_notes_stay_text_in_a_script(odd, exported):
    ran = exported(odd)
    assert ran.is_plain and ran.agrees_with(odd) and not Path("made").exists()
    assert '""" \\' in ast.get_docstring(ast.parse(ran.source))


def test_a_notebook_runs_in_a_real_kernel_without_assay(odd, tmp_path):
    manager = pytest.importorskip("jupyter_client.manager")
    notebook = json.loads(api.export(odd, "hand_in/work.ipynb").read_text("utf-8"))
    cells = [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]
    text = "\n".join(source for kind, source in cells if kind == "markdown")
    assert "<script>" not in text and "## evaluate" in text
    shutil.move("hand_in", moved := tmp_path / "elsewhere")
    kernel, client = manager.start_new_kernel(cwd=str(moved))
    outputs = []
    try:
        code = [source for kind, source in cells if kind == "code"]
        for source in ["import sys; sys.modules['assay'] = None", *code]:
            reply = client.execute_interactive(source, output_hook=outputs.append, timeout=120)
            assert reply["content"]["status"] == "ok", reply["content"]
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    printed = "".join(one["content"].get("text", "") for one in outputs)
    assert f"{odd.metrics['evaluate']['r2']:.6f}" in printed
    assert sum("image/png" in one["content"].get("data", {}) for one in outputs) == 3
    assert not (moved / "made").exists()


def test_a_script_imports_only_what_it_uses(done, assay):
    finished = assay("export", done.folder, "-o", "work.py")
    assert (finished.status, finished.out) == (0, "work.py\n") and "rows.csv" in finished.err
    checking = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--select=F,E,W",
        "--line-length=100",
        "work.py",
    ]
    checked = subprocess.run(checking, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


@given(
    st.recursive(
        st.text() | st.integers() | st.none(),
        lambda inner: (
            st.lists(inner, max_size=9) | st.tuples(inner) | st.dictionaries(st.text(), inner)
        ),
    )
)
def test_a_literal_is_its_value_however_it_is_wrapped(value):
    line = f"{'x' * 70} = {literal(value)}"
    assert ast.literal_eval(ast.parse("\n".join(wrapped(line))).body[0].value) == value


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("rows.csv", {"sep": ";", "decimal": ","}, 'sep=";", decimal=","'),
        ("rows.csv", {"na_rep": "?"}, 'na_values=["?"]'),
        ("rows.xlsx", {}, "pd.read_excel("),
    ],
)
def test_a_plain_call_reads_the_users_own_file(name, options, expected, run, exported):
    rows = _rows()
    rows.loc[3, "a"] = None
    (rows.to_csv if name.endswith("csv") else rows.to_excel)(name, index=False, **options)
    done = run({"data": name, "target": "price", "steps": FIT})
    ran = exported(done, "script.py")
    assert expected in ran.source and ran.agrees_with(done)
    assert sorted(path.name for path in Path().glob("*.*")) == ["definitions.py", name, "script.py"]


def test_dates_with_the_day_first_are_read_from_the_users_own_file(run, exported):
    rows = _rows()
    rows["day"] = pd.date_range("2024-01-01", periods=len(rows)).strftime("%d/%m/%Y")
    rows.to_csv("rows.csv", index=False)
    done = run(
        {"data": "rows.csv", "target": "price", "steps": [{"drop": {"columns": "day"}}, *FIT]}
    )
    ran = exported(done, "script.py")
    assert "dayfirst=True" in ran.source and ran.agrees_with(done)


def test_other_files_get_a_clean_copy_that_replaces_nothing(run, exported, write):
    rows = _rows().assign(b=lambda rows: rows["b"].map("${:,.2f}".format))
    write("rows.csv", f"A title\n\n{rows.to_csv(index=False)}")
    mine = write("script_data.csv", "mine")
    done = run({"data": "rows.csv", "target": "price", "steps": FIT})
    assert exported(done, "script.py").agrees_with(done)
    assert exported(done, "script.py").agrees_with(done)
    assert mine.read_text() == "mine"
    assert sorted(path.name for path in Path().glob("script_*")) == [
        "script_data.csv",
        "script_data_2.csv",
    ]


def _with_a_secret(name, rows):
    """A file that holds the rows and one more table, and the source that names the rows."""
    secret = pd.DataFrame({"salary": ["TOPSECRET"]})
    if name.endswith(".xlsx"):
        with pd.ExcelWriter(name, engine="openpyxl") as book:
            rows.to_excel(book, sheet_name="rows", index=False)
            secret.to_excel(book, sheet_name="TOPSECRET", index=False)
            book.sheets["TOPSECRET"].sheet_state = "hidden"
        return {"path": name}
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("rows.csv", rows.to_csv(index=False))
            archive.writestr("TOPSECRET.csv", secret.to_csv())
        return {"path": name, "file": "rows.csv"}
    with closing(sqlite3.connect(name)) as database:
        rows.to_sql("rows", database, index=False)
        secret.to_sql("TOPSECRET", database)
    return {"path": name, "sheet": "rows"}


@pytest.mark.parametrize("suffix", [".xlsx", ".zip", ".sqlite"])
@pytest.mark.parametrize("more", [[], ["profile"]], ids=["plain", "calling assay"])
def test_only_the_tables_that_were_used_are_handed_in(
    suffix, more, run, exported, assay, monkeypatch
):
    monkeypatch.delitem(index.modules("SCRIPTS"), "profile")
    colours = pd.DataFrame({"colour": ["red", "green", "blue"], "warmth": [3, 2, 1]})
    steps = [
        {"join": {"data": _with_a_secret(f"colours{suffix}", colours), "on": "colour"}},
        {"split": {"test": _with_a_secret(f"test{suffix}", _rows()[45:])}},
        *FIT[1:],
    ]
    data = _with_a_secret(f"train{suffix}", _rows()[:45])
    done = run({"data": data, "target": "price", "steps": steps + more})
    ran = exported(done)
    assert ran.agrees_with(done)
    if more:
        assert ran.values["run"].metrics == done.metrics
    for file in Path("hand_in").glob("*.*"):
        assert file.suffix != suffix and b"TOPSECRET" not in file.read_bytes()
    said = " ".join(assay("export", done.folder, "-o", "beside.py").err.split())
    assert "a, b, colour, price and warmth" in said and suffix not in said


def test_a_file_of_test_rows_is_read_too(run, exported):
    _rows()[:45].to_csv("train.csv", index=False)
    _rows()[45:].to_csv("test.csv", index=False)
    steps = [{"filter": {"where": "b > 2"}}, {"split": {"test": "test.csv"}}, *FIT[1:]]
    done = run({"data": "train.csv", "target": "price", "steps": steps})
    ran = exported(done)
    assert '"test.csv"' in ran.source and ran.agrees_with(done)


@pytest.mark.parametrize(
    "step",
    [
        {
            "derive": {
                "columns": {"c": "where(a > 0, b, -b) / round(a)", "d": "a > 0 or b in [1, 2]"}
            }
        },
        {"filter": {"where": "a != 1 and not contains(colour, 'ee')"}},
        {"map": {"column": "colour", "values": {"red": None, "blue": "green"}}},
        {"aggregate": {"by": ["shop", "colour"], "columns": {"a": ["sum", "distinct"]}}},
        {"melt": {"columns": ["a", "b"]}},
        {"lag": {"columns": ["a"], "lags": [1, 2], "time": "day", "group": ["shop"]}},
        {"date_parts": {"column": "day", "parts": ["week", "weekday", "trend", "quarter"]}},
        {
            "join": {
                "data": {"columns": {"to": ["s0", "s1"], "size": [3, 4]}},
                "on": {"shop": "to"},
                "unmatched": "drop",
            }
        },
    ],
    ids=lambda step: next(iter(step)),
)
def test_shaping_is_written_as_pandas(step, run, exported):
    rows = chains.table().drop(index=[12, 31]).round({"a": 3, "b": 3, "price": 3})
    rows.loc[[3, 8], "a"] = None
    rows.sample(frac=1, random_state=0).to_csv("rows.csv", index=False)
    done = run({"data": "rows.csv", "steps": [step, "profile"]})
    ran, found = exported(done), done.metrics["profile"]
    assert ran.source.count("read_csv") == 1
    assert ran.values["data"].isna().sum().to_dict() == found["missing"]
    assert ran.values["data"].mean(numeric_only=True).to_dict() == pytest.approx(found["mean"])


def test_a_moved_run_finds_its_data_or_says_how_to_give_it(done, assay, tmp_path):
    shutil.move(done.folder, "moved")
    Path("far").mkdir()
    shutil.move("rows.csv", "far/renamed.csv")
    gone = assay("export", "moved", "-o", "out/work.py")
    assert gone.status == 2 and "is gone" in gone.err and "--data" in gone.err
    _rows()[1:].to_csv("rows.csv", index=False)
    assert "has changed" in assay("export", "moved", "-o", "out/work.py").err
    assert not Path("out").exists()
    assert assay("export", "moved", "-o", "out/work.py", "--data", "far/renamed.csv").status == 0
    assert len(pd.read_csv("out/renamed.csv")) == 60


@pytest.mark.parametrize(
    ("file", "said"), [("work.txt", "work.ipynb"), ("pandas.py", "my_pandas.py")]
)
def test_a_name_that_would_not_work_is_refused(file, said, done, assay):
    refused = assay("export", done.folder, "-o", file)
    assert refused.status == 2 and said in refused.err and not Path(file).exists()


def test_an_unfinished_run_is_refused(done, assay):
    (done.folder / "run.json").write_text(
        json.dumps(done.record | {"status": "failed", "error": "It broke."})
    )
    refused = assay("export", done.folder, "-o", "work.py")
    assert refused.status == 2 and "It broke." in refused.err


def test_format_1_exports_and_its_sweep_names_a_variant(exported, assay):
    shutil.unpack_archive(Path(__file__).parents[1] / "results" / "fixtures" / "format_1.zip")
    refused = assay("export", "sweep", "-o", "work.py")
    assert refused.status == 2 and "1_max_depth=1" in refused.err
    old = api.load("sweep/1_max_depth=1")
    with pytest.warns(UserWarning, match="Another version"):
        assert exported(old).prints(15 / 16)
