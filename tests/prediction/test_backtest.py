"""`evaluate: {ahead: N}`, held to a plain loop over scikit-learn."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap
from sklearn.linear_model import LinearRegression

import assay as api
from assay.errors import Mistake

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MONTHS, TESTED, AHEAD = 65, 13, 4


@pytest.fixture
def shops():
    """A column for each shop; the file has them in long form, shuffled."""
    random = np.random.default_rng(0)
    months = pd.date_range("2018-01", periods=MONTHS, freq="MS", name="month")
    walks = random.normal(size=(MONTHS, 2)).cumsum(axis=0) + np.array([50, 200])
    wide = pd.DataFrame(walks, months, pd.Index(["a", "b"], name="shop"))
    rows = wide.stack().reset_index(name="y").sample(frac=1, random_state=0)
    rows.assign(price=random.normal(size=len(rows))).to_csv("shops.csv", index=False)
    return wide


def experiment(*before_split, ahead=AHEAD, features=("y_lag1", "change_lag1", "y_lag12")):
    series = {"time": "month", "group": "shop"}
    steps = [
        {"lag": {"columns": "y", "lags": [1, 12], **series}},
        {"derive": {"columns": {"change": "y - y_lag1"}}},
        {"lag": {"name": "again", "columns": "change", **series}},
        {"filter": {"where": "not missing(y_lag12)"}},
        {"keep": {"columns": ["month", *features]}},
        *before_split,
        {"split": {"time": "month", "test": 0.24}},
        {"fit": {"model": "LinearRegression"}},
        {"evaluate": {"ahead": ahead}},
    ]
    return {"data": "shops.csv", "target": "y", "steps": steps}


def errors_by_hand(wide):
    def features(y):
        return [y[-1], y[-1] - y[-2], y[-12]]

    start = MONTHS - TESTED
    series = {shop: y.tolist() for shop, y in wide.items()}
    pairs = [(features(y[:at]), y[at]) for y in series.values() for at in range(12, start)]
    model = LinearRegression().fit(*zip(*pairs, strict=True))
    for shop, y in series.items():
        for origin in range(start, MONTHS - AHEAD + 1):
            path = y[:origin]
            for horizon in range(1, AHEAD + 1):
                path.append(model.predict([features(path)])[0])
                forecasts = {
                    "model": path[-1],
                    "last_value": y[origin - 1],
                    "last_season": path[-13],
                    "series_mean": np.mean(y[:origin]),
                }
                errors = {name: abs(one - y[len(path) - 1]) for name, one in forecasts.items()}
                yield {"shop": shop, "horizon": horizon, **errors}


def test_scores_are_those_of_recursive_forecasts_from_every_origin(run, shops):
    done = run(experiment())
    errors = pd.DataFrame(errors_by_hand(shops))
    metrics = done.metrics["evaluate"]
    assert metrics["origins"] == TESTED - AHEAD + 1
    assert metrics["mae"] == pytest.approx(errors["model"].mean())
    for name in ("last_value", "last_season", "series_mean"):
        assert metrics[name]["mae"] == pytest.approx(errors[name].mean())
    for table, key in {"by_horizon": "horizon", "by_series": "shop"}.items():
        found = done.tables[f"evaluate/{table}"].set_index(key)
        np.testing.assert_allclose(found, errors.groupby(key)[list(found)].mean())
    assert not any("true future values" in one for one in done.cautions)


def test_columns_that_may_not_be_known_ahead_are_named(run, shops):
    done = run(experiment(features=["y_lag1", "price"]))
    assert any("true future values of 'price'." in one for one in done.cautions)


@pytest.mark.parametrize(
    ("steps", "ahead", "message"),
    [
        ([], 14, "has 13 periods, too few"),
        ([{"derive": {"name": "logs", "columns": {"y": "log(y)"}}}], 2, "after every step"),
    ],
)
def test_what_cannot_be_backtested_is_refused(run, shops, steps, ahead, message):
    with pytest.raises(Mistake, match=message):
        run(experiment(*steps, ahead=ahead))


@pytest.mark.parametrize(("test", "months"), [(7, 7), ("2023-01", 5), ("2022-12-15", 5)])
def test_the_test_set_can_be_some_periods_or_start_on_a_date(run, shops, test, months):
    done = run(f"data: shops.csv\nsteps: [split: {{time: month, test: {test}}}]")
    assert done.metrics["split"]["test_rows"] == 2 * months


@pytest.mark.parametrize(
    ("test", "message"), [("2031-01-01", "No row has"), (2020, "no earlier"), ("2020-13", "split")]
)
def test_a_test_period_outside_the_data_is_refused(run, shops, test, message):
    with pytest.raises(Mistake, match=message):
        run(f"data: shops.csv\nsteps: [split: {{time: month, test: {test}}}]")


def test_the_bootstrap_resamples_blocks_as_long_as_the_horizon(run, shops):
    done = run(experiment(ahead=2))
    rows = done.tables["evaluate/predictions"]
    # The 13 months hold 6 blocks of at least 2.
    block = pd.factorize(rows["time"], sort=True)[0] * 6 // TESTED
    errors = (rows["true"] - rows["predicted"]).abs().groupby(block)
    expected = bootstrap(
        (errors.sum(), errors.size()),
        lambda totals, sizes: totals.sum() / sizes.sum(),
        paired=True,
        method="percentile",
        rng=0,
    ).confidence_interval
    assert done.metrics["evaluate"]["intervals"]["mae"] == pytest.approx(expected, rel=0.03)
    assert any(
        "5 times the horizon" in one and "`ahead`" in one for one in run(experiment()).cautions
    )


def test_intervals_widen_with_the_horizon_and_predict_says_what_was_not_tested(run, shops):
    done = run(experiment())
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        api.predict(done, "shops.csv", ahead=AHEAD)
    assert not any("tested only" in str(one.message) for one in raised)
    with pytest.warns(UserWarning, match="6 periods ahead, but the run tested only 4"):
        added = api.predict(done, "shops.csv", ahead=6, interval=0.8)[2 * MONTHS :]
    widths = added["prediction_high"] - added["prediction_low"]
    assert (widths.groupby(added["shop"]).diff().dropna() > 0).sum() == 2 * 5


@pytest.mark.parametrize(
    ("pace", "words"), [("h", "1 hour"), ("15min", "15 minutes"), ("W", "1 week"), ("YS", "1 year")]
)
def test_a_period_is_said_in_plain_words(run, pace, words):
    pd.DataFrame({"t": pd.date_range("2000", periods=9, freq=pace), "y": 1}).to_csv("series.csv")
    done = run("data: series.csv\nsteps: [lag: {columns: y, time: t}]")
    assert f"a step of {words} in t" in done.section("lag")["notes"][0]
