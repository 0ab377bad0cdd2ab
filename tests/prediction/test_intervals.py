"""Prediction intervals: their coverage in simulations, and `predict --interval`."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import assay as api
from assay.errors import Mistake
from assay.stats.conformal import prediction_interval

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
# From a uniform number, a prediction and the standard deviation of its error.
KINDS = {
    "constant": lambda u: (10 * u - 5, 1),
    "proportional": lambda u: (1 + 99 * u, 0.1 + 9.9 * u),
    "far from zero": lambda u: (1000 + 100 * u, 1 + 9 * u),
    "four orders of magnitude": lambda u: (10 ** (4 * u), 10 ** (4 * u - 1)),
    "counts": lambda u: (1 + 300 * u**3, np.sqrt(1 + 300 * u**3)),
}


def coverage(tested, y_new, deviations, horizon=1):
    """The exact probability that each interval holds a value with a normal error."""
    bounds = prediction_interval(pd.DataFrame(tested), pd.Series(y_new), 0.9, horizon)
    return 2 * norm.cdf((bounds["prediction_high"] - y_new) / deviations) - 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rows", "slack"), [(30, 0.09), (400, 0.03)])
def test_coverage_holds_overall_and_for_low_and_high_predictions(kind, rows, slack):
    random, covered = np.random.default_rng(0), []
    for _ in range(40):
        y_pred, deviations = KINDS[kind](random.uniform(size=rows))
        tested = {"row": range(rows), "true": random.normal(y_pred, deviations)}
        new = KINDS[kind](np.linspace(0, 1, 100))
        covered.append(coverage(tested | {"predicted": y_pred}, *new))
    covered = np.mean(covered, axis=0)
    assert covered.mean() == pytest.approx(0.9, abs=0.025)
    assert [covered[:25].mean(), covered[75:].mean()] == pytest.approx([0.9, 0.9], abs=slack)


def test_coverage_holds_at_each_horizon_of_a_random_walk_and_beyond_the_last():
    random, covered, ahead = np.random.default_rng(0), [], np.arange(1, 13)
    origins, horizons = np.repeat(range(95), 6), np.tile(ahead[:6], 95)
    for _ in range(40):
        y, rows = random.normal(size=101).cumsum(), origins + horizons
        tested = {"row": rows, "horizon": horizons, "true": y[rows], "predicted": y[origins]}
        covered.append(coverage(tested, np.full(12, y[-1]), np.sqrt(ahead), ahead))
    assert np.mean(covered, axis=0) == pytest.approx(np.full(12, 0.9), abs=0.04)


def sample(rows, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 20, rows)
    return pd.DataFrame({"x": x, "y": random.normal(10 * x, x), "ward": np.arange(rows) % 20})


def test_the_command_adds_an_interval_after_refit(run, assay):
    sample(3000, 0).to_csv("rows.csv", index=False)
    sample(2000, 1).to_csv("new.csv", index=False)
    done = run("data: rows.csv\ntarget: y\nsteps: [split, fit: {model: Ridge}, evaluate, refit]")
    assay("predict", str(done.folder), "new.csv", "--interval", "0.9", "-o", "out.csv")
    made = pd.read_csv("out.csv")
    assert list(made)[3:] == ["prediction", "prediction_low", "prediction_high"]
    is_covered = made["y"].between(made["prediction_low"], made["prediction_high"])
    assert is_covered.groupby(made["x"] > 10).mean().tolist() == pytest.approx([0.9] * 2, abs=0.04)


@pytest.mark.parametrize(
    ("steps", "level", "message"),
    [
        ("fit: {model: Ridge}, evaluate", 0.9, "Put `split` before"),
        ("split, fit: {model: Ridge}, evaluate, fit: {name: b, model: Lasso}", 0.9, "has none"),
        ("split, fit: {model: Ridge}, evaluate", 0.99, "20 rows, enough for 0.95"),
        ("split: {group: ward}, fit: {model: Ridge}, evaluate", 0.9, "4 groups, enough for 0.8"),
        ("split, fit: {model: Ridge}, evaluate", 90, "between 0 and 1"),
        ("cluster: {model: KMeans, k: 2}", 0.9, "predicts numbers"),
    ],
)
def test_an_interval_without_enough_test_errors_is_refused(run, steps, level, message):
    sample(100, 0).to_csv("rows.csv", index=False)
    done = run(f"data: rows.csv\ntarget: y\nsteps: [{steps}]")
    with pytest.raises(Mistake, match=message):
        api.predict(done, "rows.csv", interval=level)
