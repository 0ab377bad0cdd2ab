import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from assay import locations


@pytest.fixture
def cars():
    return pd.read_csv(locations.PACKAGE / "data/shipped/auto_mpg.csv", na_values="?")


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
    assert "missing values in horsepower (6)" in " ".join(done.findings)
    codes = done.tables["category_codes/codes"].set_index("category")["code"]
    first = done.tables["category_codes/first_rows"]["car name"]
    assert first[0] == codes["chevrolet chevelle malibu"]


def test_trends_are_scipys_lines(run, cars):
    lines = run("auto_mpg_eda").metrics["trends"]
    known = cars.dropna()
    line = stats.linregress(known["horsepower"], known["mpg"])
    found = [lines[key]["horsepower"] for key in ("slope", "intercept", "r", "p", "standard_error")]
    assert found == approx(
        [line.slope, line.intercept, line.rvalue, line.pvalue, line.stderr], abs=0, rel=1e-6
    )


def test_spearman_is_pandas(run, cars):
    steps = [{"correlate": {"method": "spearman"}}]
    r = run({"data": "auto_mpg", "steps": steps}).metrics["correlate"]["r"]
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


def test_associations_find_a_curve_and_a_telling_gap_but_not_noise(run):
    random = np.random.default_rng(0)
    x, noise = random.uniform(-1, 1, (2, 2000))
    table = pd.DataFrame({"x": x, "noise": noise, "gappy": np.where(x * x > 0.5, np.nan, noise)})
    table.assign(y=x * x).to_csv("t.csv", index=False)
    done = run({"data": "t.csv", "target": "y", "steps": ["associations"]})
    found = done.metrics["associations"]["with_target"]
    assert found["x"] > 0.9 > found["gappy"] > 0.7
    assert found["noise"] < 0.1


def test_associations_of_categories(run, cars):
    found = run("associations_mpg").metrics["associations"]
    f = stats.f_oneway(*[rows for _, rows in cars.groupby("origin")["mpg"]]).statistic
    assert found["with_target"]["origin"] == approx(np.sqrt((f - 1) / (f + 395 / 2)))
    chi2 = stats.chi2_contingency(pd.crosstab(cars["cylinders"], cars["origin"])).statistic
    bergsma = np.sqrt((chi2 / 398 - 8 / 397) / (2 - 4 / 397))
    assert found["cramers_v"]["cylinders"]["origin"] == approx(bergsma)


def test_churn_by_contract(run, shared):
    file = shared("wild/Telco-Customer-Churn.csv")
    done = run({"data": str(file), "target": "Churn", "steps": ["associations"]})
    assert next(iter(done.metrics["associations"]["with_target"])) == "Contract"
    rows = pd.read_csv(file)
    expected = 100 * (rows["Churn"] == "Yes").groupby(rows["Contract"]).mean()
    assert done.tables["associations/by_value"].iloc[:3, -1].tolist() == approx(expected.tolist())


@pytest.mark.plots
def test_many_rows_and_columns_are_cut_to_what_can_be_read(run):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3500, 60))).add_prefix("x")
    table.assign(y=table["x59"] + table["x0"]).round(3).to_csv("t.csv", index=False)
    done = run({"data": "t.csv", "target": "y", "steps": ["correlate", "trends", "pairs"]})
    assert {"x59", "y"} < done.metrics["correlate"]["r"].keys()
    assert len(done.metrics["correlate"]["r"]) == 24
    assert done.tables["correlate/correlation"].shape == (61, 62)
    assert max(max(figure.size) for figure in done.figures.values()) < 1500


def test_too_many_columns_to_pair_are_refused(mistakes):
    data = {"make_regression": {"n_samples": 3, "n_features": 2001}}
    assert "at most 2,000" in mistakes({"data": data, "steps": ["correlate"]})


@pytest.mark.parametrize("step", ["correlate", "trends"])
def test_a_far_value_that_hides_a_correlation_is_told(run, step):
    x = np.linspace(3, 60, 50)
    y = x + np.random.default_rng(0).normal(0, 8, 50)
    clean = {"data": {"columns": {"x": x.tolist(), "y": y.tolist()}}, "steps": [step]}
    assert run(clean).cautions == []
    y[0] = 1e5
    (said,) = run(clean | {"data": {"columns": {"x": x.tolist(), "y": y.tolist()}}}).cautions
    r, without = np.corrcoef(x, y)[0, 1], np.corrcoef(x[1:], y[1:])[0, 1]
    assert f"x with y it is {r:.2f}, and {without:.2f} without 1 row" in said


def test_a_far_value_is_found_in_a_table_too_long_to_search_whole(run):
    z, x, noise = np.random.default_rng(0).normal(size=(3, 400_000))
    y = x + noise
    y[7] = 1e6
    pd.DataFrame({"z": z, "x": x, "y": y}).to_parquet("long.parquet")
    (said,) = run({"data": "long.parquet", "steps": ["correlate"]}).cautions
    without = np.corrcoef(np.delete(x, 7), np.delete(y, 7))[0, 1]
    assert "x with y" in said and f"{without:.2f} without 1 row" in said


def test_the_best_line_is_written_as_an_equation(run, cars):
    line = stats.linregress(cars["weight"], cars["mpg"])
    (answer,) = run({"data": "auto_mpg", "steps": ["trends"]}).findings
    assert f"= {line.intercept:.4g} − {-line.slope:.4g} × weight" in answer


@pytest.mark.parametrize(("data", "coloured"), [("auto_mpg", False), ("iris", True)])
def test_a_pair_plot_speaks_of_colours_only_if_it_has_them(run, data, coloured):
    done = run({"data": data, "steps": ["pairs"]})
    assert ("coloured by" in (done.folder / "report.html").read_text()) == coloured
