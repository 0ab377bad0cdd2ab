"""`evaluate: {ahead: N}`, held to a plain loop over scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from assay.errors import Mistake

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
