"""Exported scripts keep the weights, and the scores that are given on request."""

import numpy as np
import pandas as pd
import pytest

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


def test_weighted_folds_go_through_assay(run, exported, experiment):
    done = run(experiment("y", ["split", {"compare_models": {"models": ["Ridge"]}}], weights="w"))
    assert exported(done).agrees_with(done)


@pytest.mark.parametrize(
    "target, model, score", [("y", "Ridge", "mape"), ("kind", "GaussianNB", "specificity")]
)
def test_scores_on_request(run, exported, experiment, target, model, score):
    ranking = {"compare_models": {"models": [model], "score": score}}
    done = run(experiment(target, ["split", ranking]))
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)
