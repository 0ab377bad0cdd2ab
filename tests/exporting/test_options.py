"""Steps export without assay with the options that no shipped experiment uses."""

from typing import get_args

import chains
import numpy as np
import pandas as pd
import pytest

from assay import locations
from assay.stats.distances import Measure
from assay.steps.inspection import explain

pytestmark = pytest.mark.filterwarnings("ignore")
NUMBERS = {"keep": {"columns": ["a", "b"]}}
MIXED = {"keep": {"columns": ["a", "b", "colour"]}}
COSTS = {"threshold": {"costs": {"missed": 4, "false_alarm": 1}}}
LOGISTIC = {"fit": {"model": "LogisticRegression"}}
TREES = {"model": "DecisionTreeClassifier", "grid": {"model.max_depth": [3, 1]}}
RIDGE = {"model": "Ridge", "grid": {"scale.enabled": [True, False]}}
DEGREES = {"model": "LogisticRegression", "grid": {"reduce.model.n_components": [1, 2]}}
CASES = {
    "curves of classes": (
        "kind",
        [
            chains.SPLIT_BY_GROUP,
            NUMBERS,
            {"bias_variance": TREES},
            {"validation_curve": TREES | {"score": "f1", "folds": 3}},
        ],
    ),
    "curves of an error": (
        "price",
        [
            NUMBERS,
            "scale",
            {"validation_curve": RIDGE | {"score": "mae"}},
            {"learning_curve": {"model": "KNeighborsRegressor", "sizes": 12, "folds": 2}},
        ],
    ),
    "leave one out": (
        "price",
        [
            {"sample": {"rows": 12}},
            NUMBERS,
            {"learning_curve": {"model": "Ridge", "sizes": 2, "folds": "leave_one_out"}},
        ],
    ),
    "criteria": (
        "kind",
        [
            "split",
            NUMBERS,
            {"reduce": {"model": "PCA"}},
            {"information_criteria": DEGREES},
            "evaluate",
        ],
    ),
    "costs": (
        "kind",
        [
            "split",
            MIXED,
            "encode",
            LOGISTIC,
            COSTS,
            {"explain": {"folds": 2}},
            "boundary",
            "evaluate",
        ],
    ),
    "no probabilities": (
        "kind",
        [NUMBERS, {"fit": {"model": "SVC"}}, {"explain": {"score": "roc_auc", "folds": 2}}],
    ),
    "detector": (
        "kind",
        [
            "split",
            NUMBERS,
            "scale",
            {"outliers": {"model": "LocalOutlierFactor", "share": 0.2}},
            "evaluate",
        ],
    ),
    "detector after a model": (
        "price",
        [NUMBERS, {"fit": {"model": "Ridge"}}, {"outliers": {"model": "OneClassSVM"}}, "evaluate"],
    ),
    "earlier clusters": (
        "kind",
        [
            "split",
            NUMBERS,
            {"cluster": {"k": 3}},
            {"choose_k": {"max_k": 4}},
            "describe_clusters",
            {"plot": {"x": "a", "y": "count", "hue": "cluster"}},
        ],
    ),
    "measures": (
        "kind",
        [
            {"keep": {"columns": ["b", "count"]}},
            {"filter": {"where": "count > 0"}},
            *(
                {"distances": {"name": f"by_{one}", "measure": one, "rows": 3}}
                for one in get_args(Measure)
                if one != "jaccard"
            ),
        ],
    ),
    "matching words": (
        "kind",
        [
            {"keep": {"columns": ["colour", "shop"]}},
            {"distances": {"measure": "simple_matching", "rows": 4}},
        ],
    ),
    "probabilities": (
        "price",
        [
            {
                "derive": {
                    "columns": {"high": "price > 50", "guess": "a > 0", "p": "1 / (1 + exp(-a))"}
                }
            },
            {"score_predictions": {"actual": "high", "predicted": "guess", "probability": "p"}},
        ],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_its_script_gives_its_metrics(case, run, exported):
    target, steps = CASES[case]
    rows = chains.table()
    rows.loc[[7, 20], target] = None
    done = run(chains.saved(rows, target) | {"steps": steps})
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


def test_explain_takes_the_same_sample_of_many_rows(run, exported):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(explain.MOST_ROWS + 500, 2)), columns=["a", "b"])
    rows.assign(y=rows["a"] + rows["b"] ** 3).to_csv("rows.csv", index=False)
    steps = [{"fit": {"model": "Ridge"}}, {"explain": {"folds": 2, "repeats": 1}}, "evaluate"]
    done = run({"data": "rows.csv", "target": "y", "steps": steps})
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


@pytest.mark.parametrize("series", ["one", "several", "with holes"])
def test_a_backtest_feeds_its_forecasts_back(series, run, exported):
    rows, lag = chains.table()[["day", "shop", "b", "price"]], {"time": "day", "lags": [1, 2]}
    if series == "several":
        rows["day"], lag["group"] = rows["day"][0] + pd.to_timedelta(rows.index // 6, "D"), "shop"
    elif series == "with holes":
        rows = rows.drop(index=[30, 50])
    steps = [
        {"derive": {"columns": {"root": "sqrt(price)"}}},
        {"lag": lag | {"columns": ["price", "root"]}},
        {"filter": {"where": "not missing(price_lag1) and not missing(price_lag2)"}},
        {"split": {"time": "day", "test": 0.4}},
        {"keep": {"columns": ["b", "price_lag1", "root_lag2"]}},
        {"fit": {"model": "Ridge"}},
        {"evaluate": {"ahead": 3}},
    ]
    done = run(
        chains.saved(rows.assign(kind=0).sample(frac=1, random_state=0), "price") | {"steps": steps}
    )
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)
    assert all(map(ran.prints, done.metrics["evaluate"]["mae_by_horizon"]))


def test_kernels_and_a_picture_of_ones_own(run, exported):
    picture = {"data": str(locations.EXPERIMENTS / "pictures"), "invert": True}
    steps = [
        {"convolve": {"kernels": ["blur", [[1, -1]]], "image": 3}},
        {"fit": {"model": "GaussianNB"}},
        {"classify_picture": picture},
    ]
    done = run({"data": "digits", "steps": steps})
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done) and "three.png" in ran.source
    expected = done.tables["classify_picture/probabilities"].iloc[0, 1:].to_numpy(float)
    assert ran.values["probabilities"].iloc[0].to_numpy() == pytest.approx(expected, abs=1e-6)


def test_the_feature_maps_of_a_network(run, exported):
    pytest.importorskip("keras")
    layers = [{"Conv2D": {"filters": 3, "kernel_size": 3}}, "MaxPooling2D", "Flatten"]
    network = {"KerasClassifier": {"layers": layers, "epochs": 1}}
    steps = [{"fit": {"model": network}}, {"inside_network": {"image": 2, "maps": 4}}]
    ran = exported(run(chains.images() | {"steps": steps}))
    shapes = sorted(maps.shape for maps in ran.values["feature_maps"].values())
    assert ran.is_plain and shapes == [(1, 15, 15, 3), (1, 30, 30, 3)]
