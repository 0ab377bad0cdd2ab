"""A column of noise gets no small p-value in silence."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

import assay as api
from assay.stats.standard_errors import Design

LINE = {"fit": {"model": "LinearRegression"}}
LOGIT = {"fit": {"model": {"LogisticRegression": {"penalty": "none"}}}}


def table(rows=300, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 4)), columns=[*"abcy"])


def run(rows, *steps):
    return api.run({"target": "y", "steps": list(steps)}, data=rows, cache=False, jobs=1)


@pytest.mark.parametrize(("components", "has_them"), [(2, False), (3, True)])
def test_columns_that_a_projection_ties_get_none(components, has_them):
    project = {"reduce": {"model": {"PCA": {"n_components": components}}}}
    assert ("p_values" in run(table(), project, LINE).metrics["fit"]) == has_them


def test_rounding_errors_get_none():
    assert "p_values" not in run(table().eval("y = 2 * a + 1"), LINE).metrics["fit"]


def test_uneven_noise_is_told_with_statsmodels_robust_value():
    rows = table(seed=1).eval("y = y * a**4")
    fit = sm.OLS(rows["y"], sm.add_constant(rows[[*"abc"]])).fit
    plain, robust = fit().pvalues["a"], fit(cov_type="HC3", use_t=True).pvalues["a"]
    assert plain < 0.05 < robust
    done = run(rows, LINE)
    assert done.metrics["fit"]["p_values"]["a"] == approx(plain)
    assert f"{robust:.2g} for 'a'" in " ".join(done.cautions)
    assert not run(table().eval("y = y + a"), LINE).cautions


def test_noise_in_six_groups_is_seldom_significant():
    groups, found = np.arange(60) // 10, []
    for seed in range(200):
        rows = table(6, seed).to_numpy()[groups] + table(60, seed + 1).to_numpy() / 20
        fit = sm.OLS(rows[:, 3], x := sm.add_constant(rows[:, :3])).fit()
        errors = Design(x, np.ones(60), np.eye(4)).clustered_errors(fit.resid, groups)
        found += [*(np.abs(fit.params / errors) > 2.571)[1:]]  # Student's t for 5 degrees
    assert np.mean(found) < 0.07  # the usual sandwich finds a third


def test_series_that_merely_drift_together_are_told():
    rows = table(400, seed=2).cumsum().assign(day=range(400))
    done = run(rows, {"split": {"time": "day"}}, LINE)
    assert "drift over time" in " ".join(done.cautions)


def test_a_category_that_settles_the_class_is_told():
    rows = table().assign(c=[*"pqr"] * 100)
    rows["y"] = ((rows["a"] + rows["y"] > 0) | (rows["c"] == "r")).astype(int)
    done = run(rows, {"encode": {"method": "dummies"}}, LOGIT)
    assert "coefficient of 'c_r' could grow without limit" in " ".join(done.cautions)
    assert done.metrics["fit"]["p_values"]["c_r"] is None
    assert done.metrics["fit"]["p_values"]["a"] < 1e-6


def test_rows_that_are_merely_certain_are_no_separation():
    rows = table(2000).assign(y=lambda rows: (10 * rows["a"] + rows["y"] > 0).astype(int))
    assert not any("without limit" in caution for caution in run(rows, LOGIT).cautions)


def test_a_constant_column_takes_no_share_of_the_intercept():
    rows = table().assign(c=2021, y=lambda rows: (rows["a"] + rows["y"] > 1).astype(int))
    right = sm.Logit(rows["y"], sm.add_constant(rows[["a", "b"]])).fit(disp=False)
    found = run(rows, LOGIT).metrics["fit"]
    assert (found["intercept"], found["coefficients"]["c"]) == approx((right.params["const"], 0))
