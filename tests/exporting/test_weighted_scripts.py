"""Exported scripts keep the weights, and the scores that are given on request."""

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import compute_class_weight

pytestmark = pytest.mark.filterwarnings("ignore")
GROUPED = {"split": {"group": "region"}}


@pytest.fixture
def experiment():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=120), "w": random.exponential(size=120)})
    table["y"] = 9 + table["x"] * table["w"] + random.normal(size=120)
    table["kind"] = np.where(table["y"] > 9, "high", "low")
    table["region"] = random.integers(12, size=120)
    table.to_csv("survey.csv", index=False)

    def experiment(target, steps, **top):
        steps = [{"keep": {"columns": ["x", "region"]}}, *steps, "evaluate"]
        return {"data": "survey.csv", "target": target, "steps": steps, **top}

    return experiment


@pytest.mark.parametrize(
    "target, steps",
    [
        ("y", ["split", {"fit": {"model": "Ridge", "target_transform": "log"}}]),
        ("y", [GROUPED, {"fit": {"model": "LassoCV"}}]),
        ("kind", ["split", "scale", {"fit": {"model": "LogisticRegression"}}]),
    ],
)
def test_a_weighted_fit_needs_no_assay(run, exported, experiment, target, steps):
    written = experiment(target, steps, weights="w")
    written["steps"].append("refit")
    done = run(written)
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


RIDGES = {"model": "Ridge", "grid": {"model.alpha": [1, 30]}}
LOGISTIC = {"fit": {"model": "LogisticRegression"}}
IN_FOLDS = {
    "cross_validate": (
        "kind",
        ["split", "scale", {"cross_validate": {"model": "GaussianNB"}}, LOGISTIC],
    ),
    "compare_models": ("y", [GROUPED, {"compare_models": {"models": ["Ridge", "LassoCV"]}}]),
    "one_row": ("y", [{"compare_models": {"models": ["Ridge"], "folds": "leave_one_out"}}]),
    "tune": ("y", ["split", {"tune": {**RIDGES, "nested": True}}, "explain"]),
    "curves": (
        "y",
        [{"validation_curve": RIDGES}, {"learning_curve": {"model": "Ridge"}}, {"tune": RIDGES}],
    ),
    "costs": ("kind", ["split", LOGISTIC, {"threshold": {"costs": {"missed": 3}}}, "explain"]),
}


@pytest.mark.parametrize("case", IN_FOLDS)
def test_weighted_folds_need_no_assay(run, exported, experiment, case):
    done = run(experiment(*IN_FOLDS[case], weights="w"))
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


def test_a_weighted_backtest_needs_no_assay(run, exported, experiment):
    table = pd.read_csv("survey.csv").assign(day=pd.date_range("2020-01-01", periods=120))
    table[["day", "y", "w"]].to_csv("survey.csv", index=False)
    steps = [
        {"lag": {"columns": ["y"], "lags": [1], "time": "day"}},
        {"filter": {"where": "not missing(y_lag1)"}},
        {"split": {"time": "day"}},
        {"fit": {"model": "Ridge"}},
        {"evaluate": {"ahead": 3}},
    ]
    done = run({"data": "survey.csv", "target": "y", "weights": "w", "steps": steps})
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)
    assert all(map(ran.prints, done.metrics["evaluate"]["mae_by_horizon"]))
    weights = done.tables["evaluate/predictions"]["sample_weight"]
    assert sorted(ran.values["test_predictions"]["sample_weight"]) == pytest.approx(sorted(weights))


@pytest.mark.parametrize(
    "target, model, score", [("y", "Ridge", "mape"), ("kind", "GaussianNB", "specificity")]
)
def test_scores_on_request(run, exported, experiment, target, model, score):
    ranking = {"compare_models": {"models": [model], "score": score}}
    done = run(experiment(target, ["split", ranking]))
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


@pytest.mark.parametrize("split", ["split", GROUPED], ids=["rows", "groups"])
def test_a_network_gets_the_weights_of_its_rows(run, exported, experiment, monkeypatch, split):
    keras = pytest.importorskip("keras")
    options = {"layers": [{"Dense": {"units": 2}}], "epochs": 1, "validation": 0.3}
    network = {"KerasClassifier": {**options, "class_weight": "balanced"}}
    steps = [split, {"keep": {"name": "only_x", "columns": ["x"]}}, {"fit": {"model": network}}]
    done, fit, given = run(experiment("kind", steps, weights="w")), keras.Model.fit, {}

    def watched(self, X, y, **options):
        given.update(options, X=X, y=y)
        return fit(self, X, y, **options)

    monkeypatch.setattr(keras.Model, "fit", watched)
    assert exported(done).is_plain
    table = pd.read_csv("survey.csv")
    by_x = table["w"].set_axis(table["x"].astype("float32"))
    X_val, _, found = given["validation_data"]
    expected = by_x[X_val.ravel()].to_numpy()
    assert found == pytest.approx(expected / expected.mean())
    weights, classes = by_x[given["X"].ravel()].to_numpy(), given["y"].argmax(axis=1)
    each = compute_class_weight("balanced", classes=np.arange(2), y=classes, sample_weight=weights)
    assert given["sample_weight"] == pytest.approx(weights / weights.mean() * each[classes])
