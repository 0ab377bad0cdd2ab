"""Sentences that would be false of gaps, of few rows, or after a later step's choice."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import assay as api
from assay import Mistake
from assay.stats.model_comparison import collapse

LINE = {"fit": {"model": "LinearRegression"}}


def table(rows=200):
    drawn = np.random.default_rng(0).normal(size=(rows, 4))
    return pd.DataFrame(drawn, columns=[*"abcy"]).eval("y = 2 * a + b + y")


def run(rows, *steps):
    return api.run({"target": "y", "steps": list(steps)}, data=rows, cache=False, jobs=1)


def test_a_column_that_matters_by_its_missing_values_says_so():
    rows = table().assign(c=lambda rows: rows["c"].where(rows["y"] > 0))
    rows["y"] = 10.5 * (rows["y"] > 0) + 2
    done = run(rows, {"fit": {"model": "DecisionTreeRegressor"}}, "explain")
    said = "Where c is missing, it is 2."
    assert said in " ".join(done.findings)


def test_predictions_far_from_zero_keep_the_digits_that_differ():
    rows = table().assign(a=[0, 1] * 100).eval("y = 2e9 + 3 * a")
    said = " ".join(run(rows, LINE, "explain").findings)
    assert "from 2,000,000,000 at 0 to 2,000,000,003 at 1" in said


def test_a_search_says_which_columns_its_own_model_keeps():
    search = {"tune": {"model": "Ridge", "grid": {"select_features.k": [1, 2]}}}
    done = run(table(), {"select_features": {"k": 1}}, search)
    assert "select_features keeps 2 features of the training set: a and b." in " ".join(
        done.findings
    )


def test_two_test_rows_show_no_overfitting():
    tree = {"fit": {"model": "DecisionTreeRegressor"}}
    told = " ".join(run(table(20), {"split": {"test": 0.1}}, tree, "evaluate").cautions)
    assert "Too few rows were scored (2)" in told
    assert "overfitting" not in told


def test_repeats_are_told_once():
    compare = {"compare_models": {"models": ["Ridge"]}}
    done = run(pd.concat([table(50), table(30)]), "split", compare, "evaluate")
    assert [one[:5] for one in done.cautions if "are duplicates" in one] == ["37.5%"]


def test_a_threshold_goes_by_any_score_of_the_predicted_classes():
    rows, bayes = table().eval("y = (y > 2) * 1"), {"fit": {"model": "GaussianNB"}}
    done = run(rows, bayes, {"threshold": {"score": "matthews_corrcoef"}})
    options = {"cv": StratifiedKFold(5, shuffle=True, random_state=0), "method": "predict_proba"}
    chances = cross_val_predict(GaussianNB(), rows[[*"abc"]], rows["y"], **options)[:, 1]
    best = max(matthews_corrcoef(rows["y"], chances >= cut) for cut in chances)
    assert matthews_corrcoef(rows["y"], chances >= done.model.threshold) == pytest.approx(best)
    with pytest.raises(Mistake, match="no threshold changes it"):
        run(rows, bayes, {"threshold": {"score": "roc_auc"}})


def test_a_smooth_series_may_follow_its_date():
    rows = table().assign(day=pd.date_range("2020", periods=200), y=np.arange(200.0) ** 1.1)
    parts = {"date_parts": {"column": "day", "parts": ["trend"]}}
    assert not run(rows, parts, LINE).cautions


def test_a_blend_is_not_called_overfitted():
    done = run(
        table().eval("y = y - 2 * a"), "split", {"fit": {"model": "BlendRegressor"}}, "evaluate"
    )
    assert "overfitting" not in " ".join(done.cautions)


def test_a_curve_through_groups_does_not_trust_its_errors():
    rows = table().assign(unit=lambda rows: rows.index // 10)
    done = run(rows, {"split": {"group": "unit"}}, {"fit_curve": {"x": "a"}})
    assert "these fall into groups" in " ".join(done.cautions)


def test_with_one_row_left_out_the_baseline_is_the_librarys_dummy():
    scored = {"cross_validate": {"model": "DummyRegressor", "folds": "leave_one_out"}}
    found = run(table(20), scored).metrics["cross_validate"]
    assert found["baseline"]["r2"] == pytest.approx(found["r2"])


def test_a_ratio_that_varies_above_one_is_no_collapse():
    assert collapse(np.array([3.6, 4.9, 27.5, 12]), "positive_likelihood_ratio") is None


@pytest.mark.parametrize("is_leak", [False, True])
def test_another_name_for_the_group_is_no_leak(is_leak):
    rows = table(300).assign(unit=(np.arange(300) // 10).astype(str), y=np.repeat([*"uv"] * 15, 10))
    rows["c"] = rows["y"] + "!" if is_leak else "c" + rows["unit"]
    done = run(rows, {"split": {"group": "unit"}}, "encode", {"fit": {"model": "GaussianNB"}})
    assert ("target leakage" in " ".join(done.cautions)) == is_leak


def test_the_luckiest_of_many_settings_is_no_better_on_noise():
    rows = table(60).assign(y=np.random.default_rng(8).permutation([0, 1] * 30))
    search = {"model": "ExtraTreeClassifier", "grid": {"model.random_state": [*range(40)]}}
    done = run(rows, {"tune": search})
    assert done.metrics["tune"]["accuracy"] > 0.6
    assert "not significantly better than the baseline" in " ".join(done.cautions)
