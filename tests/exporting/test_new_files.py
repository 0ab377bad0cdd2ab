"""An exported script predicts for a new file as assay does, or refuses it."""

import numpy as np
import pandas as pd
import pytest

import assay as api

pytestmark = pytest.mark.filterwarnings("ignore")


def test_codes_and_categories_keep_their_meaning(run, exported):
    rows = pd.DataFrame({"code": ["020", "060", "A1"] * 20, "garage": ["None", "brick"] * 30})
    rows["price"] = np.arange(60) % 6
    rows.to_csv("rows.csv", index=False)
    rows.head(2).drop(columns="price").to_csv("new.csv", index=False)
    done = run("data: rows.csv\ntarget: price\nsteps: [encode, fit: {model: Ridge}]")
    predict = exported(done).values["predict"]
    expected = api.predict(done, "new.csv")["prediction"].tolist()
    assert predict("new.csv").tolist() == pytest.approx(expected)
    assert predict(rows.head(2)).tolist() == pytest.approx(expected)
    with pytest.raises(TypeError, match="code is int64"):
        predict(pd.read_csv("new.csv", keep_default_na=False))
    with pytest.raises(ValueError, match="missing garage"):
        predict(pd.read_csv("new.csv", dtype=str))


def _weekly(weeks, run):
    rows = pd.DataFrame({"week": weeks, "sales": np.random.default_rng(0).normal(size=40).cumsum()})
    rows.to_csv("rows.csv", index=False)
    rows.drop(index=37).to_csv("new.csv", index=False)
    lag = {"lag": {"columns": ["sales"], "lags": [1, 2, 3], "time": "week"}}
    steps = [lag, {"drop": {"columns": ["week"]}}, "impute", {"fit": {"model": "Ridge"}}]
    data = {"path": "rows.csv", "kinds": {"week": "date"}}
    return run({"data": data, "target": "sales", "steps": steps})


def test_a_forecast_follows_the_time_over_a_missing_week(run, exported):
    done = _weekly(pd.date_range("2023-01-02", periods=40, freq="7D").strftime("%Y%m%d"), run)
    forecast = exported(done).values["forecast"]
    expected = api.predict(done, "new.csv", ahead=3)["prediction"].tail(3)
    assert forecast("new.csv", 3)["sales"].tolist() == pytest.approx(expected.tolist())
    with pytest.raises(TypeError, match="week is int64"):
        forecast(pd.read_csv("new.csv"), 3)


@pytest.mark.parametrize("empty", [[], [35, 39]])
@pytest.mark.parametrize("group", [[], ["shop"]])
def test_a_forecast_first_forecasts_missing_periods_and_empty_targets(group, empty, run, exported):
    months, noise = pd.date_range("2020-01", periods=40, freq="ME"), np.random.default_rng(0)
    rows = pd.concat(
        pd.DataFrame({"month": months, "shop": shop, "sales": noise.normal(size=40).cumsum()})
        for shop in "ab"[: 1 + len(group)]
    ).reset_index(drop=True)
    rows.to_csv("rows.csv", index=False)
    rows.loc[empty, "sales"] = np.nan
    rows.drop(index=[1, 36, 37, 38]).to_csv("new.csv", index=False)
    steps = [
        {"lag": {"columns": "sales", "lags": [1, 2], "time": "month", "group": group}},
        {"filter": {"where": "not missing(sales_lag2)"}},
        {"keep": {"columns": ["sales_lag1", "sales_lag2"]}},
        {"fit": {"model": "Ridge"}},
    ]
    done = run({"data": "rows.csv", "target": "sales", "steps": steps})
    ours = exported(done).values["forecast"]("new.csv", 3).sort_values([*group, "month"])
    expected = api.predict(done, "new.csv", ahead=3).tail(len(ours)).sort_values([*group, "month"])
    assert len(ours) == 3 * rows["shop"].nunique()
    assert ours["sales"].tolist() == pytest.approx(expected["prediction"].tolist())


def test_a_missing_period_among_uneven_times_is_refused(run, exported):
    months = pd.date_range("2020-01-01", periods=40, freq="MS")
    done = _weekly(months + pd.to_timedelta(np.arange(40) * 3 % 7, "D"), run)
    forecast = exported(done).values["forecast"]
    assert len(forecast("rows.csv", 2)) == 2
    with pytest.raises(ValueError, match="A period has no row"):
        forecast("new.csv", 2)
    rows = pd.read_csv("rows.csv")
    rows.loc[38, "sales"] = np.nan
    rows.to_csv("new.csv", index=False)
    with pytest.raises(ValueError, match="A recent row has no target"):
        forecast("new.csv", 2)


def test_a_perceptron_without_a_split(run, exported):
    rows = pd.DataFrame({"hours": [1, 2, 3, 4, 5, 6], "result": ["fail"] * 4 + ["pass"] * 2})
    rows.to_csv("rows.csv", index=False)
    steps = "trace_learning: {model: {PerceptronRule: {epochs: 200}}}, evaluate"
    ran = exported(run(f"data: rows.csv\ntarget: result\nsteps: [{steps}]"))
    assert "test set" not in ran.source and "Regressor" not in ran.source
    assert ran.values["errors"].tolist().index(0) in ran.values["shown"]
