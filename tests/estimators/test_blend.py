import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from assay.starter.blend import BlendClassifier, BlendRegressor, best_weights

QUICK = ["boosting", "linear"]


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    x, z, noise = random.normal(size=(3, 600))
    shop, mood = random.integers(40, size=600), random.choice(["great", "awful"], 600)
    note = [f"{one} number n{random.integers(300)}" for one in mood]
    table = pd.DataFrame({"x": x, "z": z, "shop": [f"s{n}" for n in shop], "note": note})
    return table, 2 * x * (z > 0) + 2 * (shop % 2) + 2 * (mood == "great") + 0.1 * noise


def test_it_learns_from_numbers_categories_and_words_at_once(rows):
    table, y = rows
    blend = BlendRegressor(cv=2, random_state=0).fit(table[:500], y[:500])
    # Without any one of the three, the error would be at least 1.
    assert root_mean_squared_error(y[500:], blend.predict(table[500:])) < 0.6
    assert sum(weight for weight, _ in blend.chosen_.values()) == pytest.approx(1)


def test_a_row_is_predicted_alike_alone_and_with_missing_or_new_values(rows):
    table, y = rows
    blend = BlendClassifier(cv=2, random_state=0).fit(table, np.digitize(y, [1, 3]).astype(str))
    odd = table[:9].assign(shop="unseen", note=None, x=[np.nan, np.inf, 1e300, *range(6)])
    together = blend.predict_proba(odd)
    assert together.sum(axis=1) == pytest.approx(1)
    assert blend.predict_proba(odd[4:5].astype({"shop": "category"})) == pytest.approx(
        together[4:5]
    )


def test_its_linear_member_is_ridge_regression(rows):
    table, y = rows[0][["x", "z"]], rows[1]
    blend = BlendRegressor(chosen={"linear": [1, 5.0]}).fit(table, y)
    ridge = make_pipeline(StandardScaler(), Ridge(5 * 600 / 599)).fit(table, y)
    assert blend.predict(table) == pytest.approx(ridge.predict(table))


def test_a_copy_with_tuned_settings_gives_the_same_without_folds(rows):
    blend = BlendRegressor(QUICK, cv=2, random_state=0).fit(*rows)
    again = blend.with_tuned_settings().set_params(cv=[]).fit(*rows)
    assert (again.predict(rows[0]) == blend.predict(rows[0])).all()


def test_weights_find_the_mix_that_made_the_target():
    a, b, c = np.random.default_rng(0).normal(1e9, 1, size=(3, 20_000))
    found = best_weights(0.7 * a + 0.3 * b, {"a": a, "b": b, "c": c}, np.ones(len(a)))
    assert found == pytest.approx({"a": 0.7, "b": 0.3, "c": 0}, abs=0.01)


def test_the_log_wins_where_the_target_grows_by_factors(rows):
    table = rows[0][["x", "z"]].clip(-2, 2)
    y = np.exp(table["x"] + table["z"]).to_numpy()
    blend = BlendRegressor(["linear"], try_log=True, random_state=0).fit(table, y)
    assert blend.predict(table) == pytest.approx(y, rel=0.02)
    with pytest.raises(ValueError, match="no log"):
        blend.fit(table, y - 1)


def test_a_class_may_be_missing_from_a_fold(rows):
    y = np.where(rows[1] > 2, "high", "low")
    y[0] = "once"
    blend = BlendClassifier(QUICK, cv=2, random_state=0).fit(rows[0], y)
    assert blend.score(rows[0], y) > 0.85


def test_it_works_where_lightgbm_cannot_be_loaded(rows, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    table, y = rows[0].assign(empty=np.nan), rows[1] > 2
    with pytest.warns(UserWarning, match="LightGBM cannot be loaded"):
        blend = BlendClassifier(["boosting"], cv=2, random_state=0).fit(table[:500], y[:500])
    assert blend.score(table[500:], y[500:]) > 0.8


@pytest.mark.parametrize(("bend", "verdict"), [(0, "is not significant"), (3, "blend is better")])
def test_it_is_tested_beside_its_linear_member(run, bend, verdict):
    x, z, noise = np.random.default_rng(0).normal(size=(3, 400))
    pd.DataFrame({"x": x, "z": z, "y": x + bend * abs(z) + noise}).to_csv("d.csv", index=False)
    model = {"BlendRegressor": {"members": ["splines", "linear"]}}
    steps = ["split", {"fit": {"model": model}}, "evaluate"]
    done = run({"data": "d.csv", "target": "y", "steps": steps})
    assert verdict in " ".join(done.findings)
    expected = np.sqrt(1 + bend**2 * (1 - 2 / np.pi))  # what a line cannot follow
    assert done.metrics["evaluate"]["linear"]["rmse"] == pytest.approx(expected, rel=0.2)


def test_a_mistyped_member_is_told_before_fitting(mistakes):
    model = {"BlendClassifier": {"members": ["forest"]}}
    assert "extra_trees" in mistakes({"data": "iris", "steps": [{"fit": {"model": model}}]})


def test_the_guided_booster_follows_a_trend_beyond_the_rows(rows):
    table = pd.DataFrame({"t": np.arange(600.0), "z": rows[0]["z"]})
    y = table["t"] + 20 * table["z"].abs()
    blend = BlendRegressor(["guided_boosting"], cv=2, random_state=0).fit(table[:500], y[:500])
    # Trees alone would stay at 500, and a line misses the bend by 12.
    assert root_mean_squared_error(y[500:], blend.predict(table[500:])) < 7
