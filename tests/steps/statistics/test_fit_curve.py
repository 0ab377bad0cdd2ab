import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import curve_fit
from scipy.special import expit

from assay import locations


def points(x, y, *steps, **more):
    columns = {"t": np.asarray(x).tolist(), "y": np.asarray(y).tolist(), **more}
    return {"data": {"columns": columns}, "target": "y", "steps": list(steps)}


def test_china_gdp_free_and_in_the_classroom_form(run, shared):
    done = run("china_gdp_sigmoid", f"data={shared('china_gdp.csv')}")
    free, classroom = done.metrics["fit_curve"], done.metrics["classroom"]
    assert free["r2"] == approx(0.9938, abs=5e-5)
    assert free["parameters"]["rate"] == approx(0.17524, abs=1e-5)
    assert free["parameters"]["midpoint"] == approx(2021.37, abs=5e-3)
    expected = {"ceiling": 1, "rate": 690.45, "midpoint": 0.99721}
    # SciPy's default tolerance stops at 690.45; the minimum itself is at 690.459.
    assert classroom["parameters"] == approx(expected, rel=2e-5)
    assert classroom["r2"] == approx(0.9728, abs=5e-5)
    assert classroom["standard_errors"]["ceiling"] is None
    assert "R² = 0.9938" in done.findings[0]
    cautions = " ".join(done.cautions)
    assert "do not pin the ceiling down: it is 50 ± 22 trillion" in cautions
    assert "beyond the data, which end at 2014" in cautions
    assert "correlated" in cautions


def test_the_shipped_china_gdp_gives_scipys_curve(run):
    year, gdp = pd.read_csv(locations.PACKAGE / "data/shipped/china_gdp.csv").to_numpy(float).T

    def curve(year, trillions, rate, midpoint):
        return trillions * expit(rate * (year - midpoint))

    (_, rate, midpoint), _ = curve_fit(curve, year, gdp / 1e12, [50, 0.2, 2020])
    found = run("china_gdp_sigmoid").metrics["fit_curve"]["parameters"]
    assert found["rate"] == approx(rate, rel=1e-3)
    assert found["midpoint"] == approx(midpoint, abs=0.01)


def test_a_whole_s_curve_raises_no_caution(run):
    x = np.arange(30)
    y = 100 / (1 + np.exp(7 - x / 2)) + np.random.default_rng(0).normal(size=30)
    assert run(points(x, y, {"fit_curve": {"curve": "logistic"}})).cautions == []


def test_the_line_with_r_p_and_its_error(run):
    found = run("line_fit").metrics["fit_curve"]
    line = found["parameters"]["slope"], found["r"], found["standard_errors"]["slope"]
    assert line == approx((-1.75129, -0.75859, 0.45354), abs=5e-6)
    assert found["p"] == approx(0.002647, abs=5e-7)
    assert found["predictions"] == approx({"10": 85.593}, abs=5e-4)


def test_the_cubic_agrees_with_statsmodels(run):
    from statsmodels.regression.linear_model import OLS

    done = run("polynomial_fit")
    found, data = done.metrics["fit_curve"], done.config["data"]["columns"]
    assert (found["r2"], found["predictions"]["17"]) == approx((0.94322, 88.873), rel=1e-5)
    theirs = OLS(data["speed"], np.vander(data["hour"], 4, increasing=True)).fit()
    assert list(found["parameters"].values()) == approx(theirs.params)
    assert list(found["standard_errors"].values()) == approx(theirs.bse)
    assert (found["aic"], found["bic"]) == approx((theirs.aic, theirs.bic))
    interval = theirs.get_prediction([17.0 ** np.arange(4)]).conf_int(obs=True)[0]
    assert done.tables["fit_curve/predictions"].iloc[0, 2:].tolist() == approx(interval)


def test_the_curve_is_the_current_model_in_the_datas_own_units(run):
    x = np.arange(1.0, 21)
    steps = "split", "scale", {"fit_curve": {"x": "t", "curve": "a*t^b"}}, "evaluate"
    done = run(points(x, 3 * x**2, *steps, word=["u", "v"] * 10))
    assert done.metrics["fit_curve"]["parameters"] == approx({"a": 3, "b": 2})
    assert done.metrics["evaluate"]["r2"] == approx(1)
    assert done.model.predict(pd.DataFrame({"t": [100]})) == approx([30_000])


def test_rows_with_a_missing_value_are_left_out_and_counted(run):
    done = run(points([1, 2, None, 4, 5], [2, 4, 99, 8, None], "fit_curve"))
    assert done.metrics["fit_curve"]["parameters"]["slope"] == approx(2)
    assert "Left out 2 rows" in " ".join(done.sections[0]["notes"])


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"x": None}, "needs the option 'x'"),
        ({"x": "y"}, "it is the target"),
        ({"curve": "logistc"}, "Did you mean 'logistic'?"),
        ({"curve": "a*z + b"}, "must call its variable x or t"),
        ({"curve": "a*x + other"}, "names the column 'other'"),
        ({"curve": "a*open(x)"}, "open"),
        ({"curve": "2*x"}, "free parameters"),
        ({"degree": 3}, "Only `curve: polynomial`"),
        ({"fixed": {"slop": 1}}, "Did you mean 'slope'?"),
    ],
)
def test_mistakes_are_told(mistakes, options, told):
    step = {"fit_curve": {"x": "t"} | options}
    assert told in mistakes(points([1, 2, 3], [2, 4, 7], step, other=[0, 1, 5]))


YEARS = np.arange(1960.0, 2015)


@pytest.mark.parametrize("divide_by_max", [False, True])
@pytest.mark.parametrize(
    ("options", "y"),
    [
        ({"curve": "linear"}, 4000 - 2 * YEARS),
        ({"curve": "polynomial", "degree": 3}, np.sin(YEARS / 9)),
        ({"curve": "polynomial", "degree": 9}, np.sin(YEARS / 5)),
        ({"curve": "logistic"}, 3e12 * expit((1990 - YEARS) / 7)),
        ({"curve": "logistic", "fixed": {"ceiling": 1}}, expit((YEARS - 1990) / 7)),
        ({"curve": "exponential"}, -5 * np.exp((1960 - YEARS) / 20)),
        ({"curve": "a - b*(t + c)**2"}, 3 + (YEARS - 1980) ** 2),
    ],
)
def test_the_equation_as_printed_gives_the_curve(run, options, y, divide_by_max):
    done = run(points(YEARS, y, {"fit_curve": options | {"divide_by_max": divide_by_max}}))
    written = done.findings[0].removeprefix("y = ").split(". On ")[0]
    by_hand = pd.DataFrame({"t": YEARS}).eval(written.replace("×", "*").replace("^", "**"))
    fitted = done.model.predict(pd.DataFrame({"t": YEARS}))
    assert by_hand.tolist() == approx(fitted, abs=np.ptp(y) / 500)
