import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats


@pytest.fixture
def cars(shared):
    return pd.read_csv(shared("auto-mpg.csv"), na_values="?")


def test_auto_mpg_eda_gives_the_classroom_values(run):
    done = run("auto_mpg_eda")
    profile = done.metrics["profile"]
    assert (profile["rows"], profile["columns"]) == (398, 9)
    assert profile["kinds"]["horsepower"] == "number"
    assert {name: n for name, n in profile["missing"].items() if n} == {"horsepower": 6}
    assert profile["skew"]["horsepower"] == approx(1.0873, abs=5e-5)
    assert profile["kurtosis"]["horsepower"] == approx(0.6969, abs=5e-5)
    assert done.metrics["correlate"]["r"]["mpg"]["weight"] == approx(-0.8317, abs=5e-5)
    assert done.tables["profile/columns"].set_index("column")["missing %"]["horsepower"] == 1.51
    assert "Values are missing in horsepower (6, or 1.5%)." in done.findings
    codes = done.tables["category_codes/codes"].set_index("category")["code"]
    first = done.tables["category_codes/first_rows"]["car name"]
    assert first[0] == codes["chevrolet chevelle malibu"]


def test_trends_are_scipys_lines(run, cars, shared):
    lines = run("auto_mpg_eda", f"data={shared('auto-mpg.csv')}", "target=mpg").metrics["trends"]
    known = cars.dropna()
    line = stats.linregress(known["horsepower"], known["mpg"])
    found = [lines[key]["horsepower"] for key in ("slope", "intercept", "r", "p", "standard_error")]
    assert found == approx(
        [line.slope, line.intercept, line.rvalue, line.pvalue, line.stderr], abs=0, rel=1e-6
    )


def test_spearman_is_pandas(run, cars, shared):
    steps = [{"correlate": {"method": "spearman"}}]
    r = run({"data": str(shared("auto-mpg.csv")), "steps": steps}).metrics["correlate"]["r"]
    expected = cars.corr("spearman", numeric_only=True)
    assert pd.DataFrame(r).to_numpy() == approx(expected.to_numpy())


def test_classes_get_boxes_and_eta(run, shared):
    iris = pd.read_csv(shared("iris.csv"))
    f = stats.f_oneway(*[rows for _, rows in iris.groupby("species")["petal_length"]]).statistic
    done = run("auto_mpg_eda", f"data={shared('iris.csv')}", "target=species")
    assert done.metrics["trends"]["eta"]["petal_length"] == approx(np.sqrt(2 * f / (2 * f + 147)))


def test_without_a_target_the_closest_pairs_are_drawn(run):
    done = run("auto_mpg_eda", "data=iris", "target=null")
    assert next(iter(done.metrics["trends"]["r"])) == "petal_width against petal_length"


def test_test_rows_are_not_looked_at(run):
    columns = {"x": list(range(10)), "y": list(range(10))}
    steps = [{"split": {"test": 0.2}}, "profile"]
    done = run({"data": {"columns": columns}, "target": "y", "steps": steps})
    assert (done.metrics["profile"]["rows"], done.metrics["profile"]["distinct"]["y"]) == (8, 8)
