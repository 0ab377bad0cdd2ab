import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import assay as api
from assay.errors import Mistake

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def experiment(lag, *more, data="series.csv", time="t", target="y", longest="y_lag1"):
    steps = [{"lag": {"columns": [target], "time": time} | lag}, *more]
    steps += [{"filter": {"where": f"not missing({longest})"}}, {"split": {"time": time}}]
    steps += [{"drop": {"columns": [time]}}, {"fit": {"model": "LinearRegression"}}]
    return {"data": data, "target": target, "steps": steps}


@pytest.fixture
def line():
    """y grows by 5 a period."""
    rows = pd.DataFrame({"t": range(30), "y": range(0, 150, 5)})
    rows.to_csv("series.csv", index=False)
    return rows


def test_each_forecast_feeds_the_next_whatever_the_order_of_the_rows(run, line):
    done = run(experiment({}))
    new = pd.DataFrame({"t": [52, 50, 53, 51], "y": [None, 1000, None, None]})
    with pytest.warns(UserWarning, match="1 row .* serve as history"):
        said = api.predict(done, new)["prediction"]
    np.testing.assert_allclose(said, [1010, np.nan, 1015, 1005])


def test_periods_are_added_to_each_series(run):
    rows = pd.DataFrame({"shop": ["a", "b"] * 15, "t": np.repeat(range(15), 2)})
    rows["size"] = np.where(rows["shop"] == "a", 1, 3)
    rows.assign(y=rows["t"] * rows["size"])[:-1].to_csv("series.csv", index=False)
    done = run(experiment({"group": "shop"}, {"drop": {"name": "rest", "columns": "shop"}}))
    added = api.predict(done, "series.csv", ahead=2)[29:].sort_values(["shop", "t"])
    assert added[["shop", "t", "size"]].to_numpy().tolist() == [
        ["a", 15, 1],
        ["a", 16, 1],
        ["b", 14, 3],
        ["b", 15, 3],
    ]
    assert added["prediction"].tolist() == pytest.approx([15, 16, 42, 45])


@pytest.mark.parametrize(
    ("pace", "form"),
    [
        ("MS", "%Y-%m"),
        ("ME", "%d/%m/%Y"),
        ("QS", "%Y-%m-%d"),
        ("B", "%Y-%m-%d"),
        ("W", "%m/%d/%Y"),
        ("h", "%Y-%m-%d %H:%M"),
    ],
)
def test_added_periods_follow_the_calendar_and_the_files_spelling(run, assay, pace, form):
    times = pd.date_range("2021-01-13", periods=33, freq=pace).strftime(form)
    pd.DataFrame({"t": times[:30], "y": range(30)}).to_csv("series.csv", index=False)
    done = run(experiment({}))
    assert assay("predict", done.folder, "series.csv", "--ahead", 3, "-o", "out.csv").status == 0
    said = pd.read_csv("out.csv")
    assert said["t"].tolist() == times.tolist()
    assert said["prediction"][-3:].tolist() == pytest.approx([30, 31, 32])


def test_a_trend_goes_ahead_without_lags(run, line):
    steps = [{"split": {"time": "t"}}, {"fit": {"model": "LinearRegression"}}]
    done = run({"data": "series.csv", "target": "y", "steps": steps})
    assert api.predict(done, line, ahead=2)["prediction"][-2:].tolist() == pytest.approx([150, 155])


def test_a_made_target_is_fed_back(run, line):
    line.assign(y=np.exp(line["t"] / 10)).rename(columns={"y": "sales"}).to_csv(
        "series.csv", index=False
    )
    written = experiment({})
    written["steps"].insert(0, {"derive": {"columns": {"y": "log(sales)"}}})
    said = api.predict(run(written), "series.csv", ahead=2)
    assert said["prediction"][-2:].tolist() == pytest.approx([3.0, 3.1])


def test_transactions_are_summed_up_and_then_forecast(run, line):
    halves = pd.concat([line, line]).assign(y=lambda rows: rows["y"] / 2)
    halves.to_csv("series.csv", index=False)
    written = experiment({})
    written["steps"][:0] = [
        {"filter": {"name": "sales", "where": "y > 0"}},
        {"aggregate": {"by": "t", "method": "sum"}},
    ]
    said = api.predict(run(written), "series.csv", ahead=2)[-2:]
    np.testing.assert_allclose(said[["t", "prediction"]].astype(float), [[30, 150], [31, 155]])


@pytest.mark.parametrize(
    "change", [{"derive": {"columns": {"t": "log(t)"}}}, {"date_parts": {"column": "t"}}]
)
def test_the_time_may_be_changed_after_the_lag(run, line, change):
    line.assign(t=line["t"] + 1990).to_csv("series.csv", index=False)
    written = experiment({}, change)
    written["steps"][-2:] = [{"keep": {"columns": "y_lag1"}}, written["steps"][-1], "evaluate"]
    said = api.predict(run(written), "series.csv", ahead=1)[-1:]
    np.testing.assert_allclose(said[["t", "prediction"]].astype(float), [[2020, 150]])


def test_classes_are_fed_back(run):
    pd.DataFrame({"t": range(30), "y": ["on", "off"] * 15}).to_csv("series.csv", index=False)
    written = experiment({})
    written["steps"][-1:] = ["encode", {"fit": {"model": "DecisionTreeClassifier"}}]
    said = api.predict(run(written), "series.csv", ahead=3)
    assert said["prediction"][-3:].tolist() == ["on", "off", "on"]


def test_an_input_that_is_not_known_ahead_is_named_and_never_filled(run, line):
    rows = line.assign(rain=np.random.default_rng(0).uniform(size=30))
    rows.to_csv("series.csv", index=False)
    written = experiment({})
    written["steps"].insert(-1, "impute")
    done = run(written)
    with pytest.raises(Mistake, match="'rain', which cannot be known ahead"):
        api.predict(done, rows, ahead=1)
    future = pd.DataFrame({"t": [30, 31, 32], "rain": [0.5, None, 0.5]})
    with pytest.warns(UserWarning, match="No forecast for 2 rows: the model needs 'rain'"):
        said = api.predict(done, pd.concat([rows, future]))
    np.testing.assert_allclose(said["prediction"][-3:], [150, np.nan, np.nan])


@pytest.mark.parametrize("absent", [[28], [27, 28], [26, 28]])
@pytest.mark.parametrize("pace", ["W", "ME", "B"])
def test_a_missing_period_is_forecast_like_a_row_without_a_target(run, absent, pace):
    times = pd.date_range("2023-01-02", periods=30, freq=pace)
    small = pd.DataFrame({"shop": "a", "t": times, "y": np.arange(30) * 5})
    rows = pd.concat([small.assign(shop="b", y=small["y"] + 1000), small], ignore_index=True)
    rows.to_csv("series.csv", index=False)
    lag = {"group": "shop", "lags": [1, 2]}
    written = experiment(lag, {"drop": {"name": "rest", "columns": "shop"}}, longest="y_lag2")
    written["steps"].insert(-1, "impute")
    done = run(written)
    with pytest.warns(UserWarning, match=f"no row: .*shop b at t {times[28].date()}"):
        result = api.predict(done, rows.drop(absent), ahead=2)
    assert len(result) == 64 - len(absent)
    assert sorted(result["prediction"][-4:]) == pytest.approx([150, 155, 1150, 1155])


def test_a_missing_period_that_cannot_be_forecast_is_named(run, line):
    written = experiment({"lags": [1, 3]}, longest="y_lag3")
    written["steps"].insert(-1, "impute")
    done = run(written)
    with pytest.raises(Mistake, match=r"no row: t 27\. The model could not forecast"):
        api.predict(done, line.loc[[26, 28, 29]], ahead=1)
    future = pd.concat([line, pd.DataFrame({"t": [32]})])
    assert api.predict(done, future)["prediction"].iloc[-1] == pytest.approx(160)


def test_too_little_history_is_told(run, line):
    done = run(experiment({"lags": [1, 4]}, longest="y_lag4"))
    with pytest.raises(Mistake, match="reach back 4 periods"):
        api.predict(done, line[-2:], ahead=1)
    with pytest.raises(Mistake, match="give those rows too"):
        api.predict(done, line[["t"]])


def test_rows_at_another_pace_are_refused(run, line):
    line.assign(t=line["t"] * 10).to_csv("series.csv", index=False)
    with pytest.raises(Mistake, match="steps of 10, and the t 2 lies between"):
        api.predict(run(experiment({})), line[::2])


def test_the_airline_series_against_a_loop_over_scikit_learn(run, shared):
    file, lags = shared("wild/airline-passengers.csv"), [1, 2, 12, 13]
    written = experiment(
        {"lags": lags},
        data=str(file),
        time="Month",
        target="Passengers",
        longest="Passengers_lag13",
    )
    written["steps"] += ["evaluate", "refit"]
    said = api.predict(run(written), file, ahead=12)
    y = pd.read_csv(file)["Passengers"].tolist()
    model = LinearRegression().fit([[y[t - n] for n in lags] for t in range(13, 144)], y[13:])
    for _ in range(12):
        y.append(model.predict([[y[-n] for n in lags]])[0])
    assert said["prediction"][144:].tolist() == pytest.approx(y[144:])
    assert said["Month"].iloc[-1] == "1961-12"


@pytest.mark.parametrize("as_text", [True, False])
def test_added_periods_keep_the_zone(run, as_text):
    times = pd.Series(pd.date_range("2024-03-30", periods=41, freq="h", tz="Europe/Berlin"))
    times = times.map(pd.Timestamp.isoformat) if as_text else times
    rows = pd.DataFrame({"when": times[:40], "y": range(40)})
    steps = [{"lag": {"columns": "y", "time": "when"}}, {"keep": {"columns": "y_lag1"}}]
    done = run({"target": "y", "steps": [*steps, "impute", {"fit": {"model": "Ridge"}}]}, data=rows)
    assert api.predict(done, rows, ahead=1)["when"].tolist() == times.tolist()


def forecast_times(run, times, ahead=3, **lag):
    rows = pd.DataFrame({"t": times, "y": range(len(times))})
    rows.to_csv("series.csv", index=False)
    done = run(experiment(lag))
    said = api.predict(done, rows, ahead=ahead)[-ahead:]
    assert said["prediction"].tolist() == pytest.approx(len(rows) + np.arange(ahead))
    return said["t"].tolist()


def on_day(day):
    months = pd.date_range("2021-01", periods=39, freq="MS")
    return pd.DatetimeIndex([one.replace(day=min(day, one.days_in_month)) for one in months])


def open_on(weekmask):
    return pd.bdate_range("2023-01-02", periods=56, freq="C", weekmask=weekmask)


MORNINGS = pd.date_range("2023-02-20 06:00", periods=43, tz="Europe/Berlin")
CALENDARS = {
    "day 30": on_day(30),
    "day 29, from a short month": on_day(29)[:29],
    "last weekday": pd.date_range("2021-01", periods=39, freq="BME"),
    "first weekday": pd.date_range("2021-01", periods=39, freq="BMS"),
    "last weekday of a quarter": pd.date_range("2011-01", periods=39, freq="BQE"),
    "closed on Sundays": open_on("1111110"),
    "Sunday to Thursday": open_on("1111001"),
    "three days a week": open_on("1010100"),
    "every four weeks": pd.date_range("2021-01-04", periods=39, freq="28D"),
    "every 36 hours": pd.date_range("2021-01-04", periods=39, freq="36h"),
    "UTC across summer time": MORNINGS.tz_convert(None),
}


@pytest.mark.parametrize("times", CALENDARS.values(), ids=CALENDARS)
def test_added_periods_are_the_calendars_next(run, times):
    assert forecast_times(run, times[:-3]) == times[-3:].tolist()


def test_lags_by_rows_go_ahead_on_trading_days(run):
    times = pd.bdate_range("2023-01-02", periods=43).delete(10)
    assert forecast_times(run, times[:-3], count="rows") == times[-3:].tolist()


@pytest.mark.parametrize(
    "times",
    [
        on_day(1) + pd.to_timedelta(np.arange(39) % 3, "D"),
        pd.date_range("2023-01-02 09:00", periods=8 * 15, freq="bh"),
    ],
    ids=["any day of the month", "opening hours"],
)
def test_times_that_the_calendar_does_not_give_are_refused(run, times):
    with pytest.raises(Mistake, match="The next t is not known"):
        forecast_times(run, times)
