import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import assay
from assay.data import heuristics
from assay.stats.descriptive import Spread

EVERY_STEP = ["profile", "correlate", "trends", "pairs", "category_codes", "associations"]
AWKWARD = {
    "infinity": "a,b\n1,1\n2,5\ninf,2\n",
    "far value": "a,b\n" + "".join(f"{n},{n % 3}\n" for n in [1, 2, 3, 4, 5, 6, 7, 1e7]),
    "one row": "a,b,c\n1,x,2020-01-01\n",
    "constant and empty": "a,b,c,d\n1,,x,1\n1,,x,2\n1,,x,4\n",
    "only words": "a,b\nx,p\ny,q\nx,q\n",
    "no shared rows": "a,b,c\n1,,x\n2,,y\n3,,x\n,3,\n,4,\n,7,\n",
    "huge and tiny": "a,b\n1e140,1e-140\n3e140,4e-140\n2e140,2e-140\n-7e140,3e-140\n",
}


@pytest.mark.plots
@pytest.mark.parametrize("text", AWKWARD.values(), ids=AWKWARD)
def test_awkward_tables_are_explored_and_drawn_without_warnings(run, write, text):
    steps = [*EVERY_STEP, {"distributions": {"by": "b"}}]
    done = run({"data": str(write("t.csv", text)), "target": "a", "steps": steps})
    assert done.metrics["profile"]["rows"] == text.count("\n") - 1
    assert [warning for step in done.sections for warning in step["warnings"]] == []


def test_an_infinity_is_counted_and_left_out(run, write):
    done = run({"data": str(write("t.csv", "a\n1\n2\ninf\n")), "steps": ["profile"]})
    profile = done.metrics["profile"]
    assert (profile["infinite"], profile["mean"], profile["missing"]) == (
        {"a": 1},
        {"a": 1.5},
        {"a": 0},
    )
    assert "infinite values in a (1)" in done.cautions[0]


@pytest.mark.plots
def test_odd_names_are_shown_as_typed_and_name_no_file(run):
    names = ["cost_$_per_$", "<b>x</b>", "=1+1", "a/b"]
    columns = dict(zip(names, np.random.default_rng(0).normal(size=(4, 30)).tolist(), strict=True))
    done = run({"data": {"columns": columns}, "target": "a/b", "steps": EVERY_STEP})
    assert done.tables["profile/columns"]["column"].tolist() == names
    page = (done.folder / "report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x</b>" not in page
    assert "'=1+1" in (done.folder / "profile" / "columns.csv").read_text()
    assert not [path for path in done.folder.rglob("*") if set(path.name) & set("$<=")]


def test_quartiles_variance_covariance_and_r_of_the_classroom_sample(run):
    legacy = np.random.RandomState(1)
    a = 20 * legacy.randn(1000) + 100
    b = a + 10 * legacy.randn(1000) + 50
    pd.DataFrame({"a": a, "b": b}).to_csv("sample.csv", index=False)
    found = run("covariance_iris", "data=sample.csv", "distributions.by=null").metrics
    assert found["correlate"]["covariance"]["a"]["b"] == approx(389.755, abs=5e-4)
    assert found["correlate"]["r"]["a"]["b"] == approx(0.888, abs=5e-4)
    names = ["mean", "variance", "lower_quartile", "median", "upper_quartile"]
    expected = [a.mean(), a.var(ddof=1), *np.percentile(a, [25, 50, 75])]
    assert [found["profile"][name]["a"] for name in names] == approx(expected)


def test_quartiles_by_group(run):
    from sklearn.datasets import load_iris

    table = run("covariance_iris").tables["distributions/quartiles"].set_index(["column", "group"])
    found = table.loc[("sepal_length", "setosa"), ["lower_quartile", "median", "upper_quartile"]]
    assert found.tolist() == approx(np.percentile(load_iris().data[:50, 0], [25, 50, 75]))


def test_air_quality_has_a_code_for_gaps_and_hourly_rows(run, shared):
    data, steps = {"path": str(shared("wild/AirQualityUCI.csv"))}, ["profile", "correlate"]
    raw = run({"data": data, "steps": steps})
    doubt_of_the_answer, its_cause = raw.cautions[:2]  # both are on a report's first screen
    assert "outlier" in doubt_of_the_answer.lower() and "`missing: [-200]`" in its_cause
    assert any("one every hour" in finding for finding in raw.findings)
    assert raw.metrics["correlate"]["r"]["CO(GT)"]["C6H6(GT)"] == approx(-0.03, abs=0.005)
    mended = run({"data": data | {"missing": [-200]}, "steps": steps})
    assert mended.cautions == []
    assert mended.metrics["correlate"]["r"]["CO(GT)"]["C6H6(GT)"] == approx(0.93, abs=0.005)


def test_ids_and_repeats_are_pointed_out(run, shared):
    titanic = run({"data": str(shared("wild/titanic.csv")), "steps": ["profile"]})
    assert any("own value of PassengerId and Name" in finding for finding in titanic.findings)
    wine = run({"data": str(shared("wild/winequality-red.csv")), "steps": ["profile"]})
    assert wine.metrics["profile"]["repeated_rows"] == 240
    assert titanic.cautions == wine.cautions == []


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(20, 80), 999, 999], [999]),
        ([*range(1, 300), *[-1] * 50], [-1]),
        ([*range(-40, 40), -999, -999], [-999]),
        ([*range(100), 99, 99], []),
        ([*range(-1, 30), *range(-1, 30)], []),
        ([-1, -1, 0, 0, 1, 1], []),
        ([*range(20, 80), 731, 731], []),
    ],
)
def test_sentinels(values, codes):
    assert list(heuristics.sentinels({"x": Spread.of(np.array(values, float))})) == codes


@given(st.lists(st.lists(st.sampled_from([0, 1, np.nan]), min_size=14, max_size=14), min_size=1))
def test_repeated_rows_are_pandas(rows):
    table = pd.DataFrame(rows + rows[::2])
    assert heuristics.repeated_rows(table) == table.duplicated().sum()


@pytest.mark.parametrize(
    ("step", "pace"), [("15min", "15 minutes"), ("MS", "month"), ("W", "week")]
)
def test_the_pace_of_rows_in_time(step, pace):
    table = pd.DataFrame({"when": pd.date_range("2020-01-01", periods=40, freq=step)})
    assert heuristics.timeline(table).pace == pace
    assert heuristics.timeline(table.sample(frac=1, random_state=0)) is None


def test_exploring_loads_no_scikit_learn():
    code = (
        "from assay.cli import main; main(['run', 'auto_mpg_eda', '--jobs', '1', '-q']);"
        "print('loaded:', *{'sklearn'} & set(sys.modules))"
    )
    source = str(Path(assay.__file__).parents[1])
    code = f"import sys; sys.path.insert(0, {source!r}); {code}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "auto_mpg_eda" in done.stdout
    assert done.stdout.splitlines()[-1] == "loaded:"
