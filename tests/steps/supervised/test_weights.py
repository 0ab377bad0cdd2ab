"""`weights` gives the results of scikit-learn's and statsmodels' own weighted calls."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold

import assay as api
from assay.comparing import evidence
from assay.steps.supervised.threshold import scores_at

FEATURES = ["a", "b"]
UNPENALISED = {"LogisticRegression": {"penalty": "none"}}


@pytest.fixture
def survey():
    """The heavy rows follow `a`, and the far more numerous light ones follow `b`."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 2)), columns=FEATURES)
    is_heavy = random.random(400) < 0.25
    table["w"] = np.where(is_heavy, 30, 0.3) * random.uniform(0.5, 1.5, 400)
    table["y"] = 10 + 2 * np.where(is_heavy, table["a"], table["b"]) + random.normal(size=400)
    table["bought"] = (table["y"] > 11).astype(int)
    table["region"] = random.integers(25, size=400)
    table.to_csv("survey.csv", index=False)
    return pd.read_csv("survey.csv")


def experiment(target, *steps, columns=FEATURES):
    steps = [{"keep": {"columns": columns}}, *steps]
    return {"data": "survey.csv", "target": target, "weights": "w", "steps": steps}


def sides(done, table):
    test = table.iloc[done.tables["evaluate/predictions"]["row"] - 1]
    return table.drop(test.index), test


def test_a_regression_is_weighted_least_squares(run, survey):
    fit = {"fit": {"model": "LinearRegression"}}
    done = run(experiment("y", "split", "scale", fit, "evaluate", columns=[*FEATURES, "w"]))
    train, test = sides(done, survey)
    wls = sm.WLS(train["y"], sm.add_constant(train[FEATURES]), train["w"]).fit()
    found = done.metrics["fit"]
    assert found["coefficients"] == approx(wls.params[FEATURES].to_dict())
    assert found["standard_errors"] == approx(wls.bse[FEATURES].to_dict())
    assert found["p_values"] == approx(wls.pvalues[FEATURES].to_dict())

    y_pred, scores = wls.predict(sm.add_constant(test[FEATURES])), done.metrics["evaluate"]
    assert scores["r2"] == approx(metrics.r2_score(test["y"], y_pred, sample_weight=test["w"]))
    mean = np.average(train["y"], weights=train["w"])
    assert scores["baseline"]["mae"] == approx(np.average(abs(test["y"] - mean), weights=test["w"]))
    low, high = scores["intervals"]["r2"]
    assert metrics.r2_score(test["y"], y_pred) < low < scores["r2"] < high
    assert list(api.predict(done, test[FEATURES])["prediction"]) == approx(list(y_pred))


def test_standard_errors_by_group_are_weighted(run, survey):
    steps = {"split": {"group": "region"}}, {"fit": {"model": "LinearRegression"}}, "evaluate"
    done = run(experiment("y", *steps, columns=[*FEATURES, "region"]))
    train, _ = sides(done, survey)

    def slopes(rows):
        return sm.WLS(rows["y"], sm.add_constant(rows[FEATURES]), rows["w"]).fit().params[FEATURES]

    shifts = pd.DataFrame(
        slopes(train[train["region"] != one]) - slopes(train) for one in train["region"].unique()
    )
    jackknife = np.sqrt((shifts**2).sum() * (1 - 1 / len(shifts)))
    assert done.metrics["fit"]["standard_errors"] == approx(jackknife.to_dict())


def test_a_classifier_has_weighted_scores_and_sandwich_errors(run, survey):
    done = run(experiment("bought", "split", {"fit": {"model": UNPENALISED}}, "evaluate"))
    train, test = sides(done, survey)
    glm = sm.GLM(
        train["bought"],
        sm.add_constant(train[FEATURES]),
        sm.families.Binomial(),
        var_weights=train["w"],
    ).fit(cov_type="HC0")
    assert done.metrics["fit"]["coefficients"] == approx(glm.params[FEATURES].to_dict(), 1e-4)
    assert done.metrics["fit"]["standard_errors"] == approx(glm.bse[FEATURES].to_dict(), 1e-4)

    y_true, y_score = test["bought"], glm.predict(sm.add_constant(test[FEATURES]))
    y_pred, scores, weighted = y_score > 0.5, done.metrics["evaluate"], {"sample_weight": test["w"]}
    assert scores["f1"] == approx(metrics.f1_score(y_true, y_pred, **weighted))
    assert scores["roc_auc"] == approx(metrics.roc_auc_score(y_true, y_score, **weighted))
    assert np.allclose(scores["confusion"], metrics.confusion_matrix(y_true, y_pred, **weighted))
    priors = DummyClassifier().fit(train, train["bought"], train["w"]).predict_proba(test)
    assert scores["baseline"]["log_loss"] == approx(metrics.log_loss(y_true, priors, **weighted))


@pytest.mark.parametrize(
    "score, scorer",
    [
        ("r2", "r2"),
        ("mape", "neg_mean_absolute_percentage_error"),
        ("neg_median_absolute_error",) * 2,
    ],
)
def test_each_fold_is_fitted_and_scored_with_its_weights(run, survey, score, scorer):
    tune = {"model": "Ridge", "grid": {"model.alpha": [1, 1e5]}, "score": score}
    done = run(experiment("y", {"tune": tune}))
    X, y, w = (survey[name].to_numpy() for name in (FEATURES, "y", "w"))
    expected = [
        metrics.get_scorer(scorer)(Ridge().fit(X[a], y[a], w[a]), X[b], y[b], sample_weight=w[b])
        for a, b in KFold(5, shuffle=True, random_state=0).split(X)
    ]
    assert abs(done.metrics["tune"][score]) == approx(abs(np.mean(expected)))


def test_scores_at_thresholds_are_weighted():
    random = np.random.default_rng(0)
    y_score, weights = random.random(50).round(1), random.random(50) / 100
    y_true = random.random(50) < y_score
    table = scores_at([0, 0.3, 0.75], y_true, y_score, {"missed": 4, "false_alarm": 1}, weights)
    for cut, row in table.iterrows():
        y_pred = y_score >= cut
        for name in "precision", "recall", "f1", "accuracy", "balanced_accuracy":
            score = getattr(metrics, f"{name}_score")
            assert row[name] == approx(score(y_true, y_pred, sample_weight=weights))
        costs = (y_true != y_pred) * np.where(y_true, 4, 1)
        assert row["cost"] == approx(np.average(costs, weights=weights))


@pytest.mark.parametrize(
    "model",
    [
        "BlendRegressor",
        {"HistGradientBoostingRegressor": {"early_stopping": True}},
        {"GradientBoostingRegressor": {"n_iter_no_change": 5, "max_depth": 1}},
        {"StackingRegressor": {"estimators": ["Ridge", "LinearRegression"]}},
        "LassoCV",
    ],
    ids=str,
)
def test_a_model_that_splits_inside_follows_the_heavy_rows(run, survey, model):
    steps = {"split": {"group": "region"}}, {"fit": {"model": model}}, "refit"
    done = run(experiment("y", *steps, columns=[*FEATURES, "region"]))
    y_pred = done.model.pipeline.predict(survey[FEATURES])
    slope_a, slope_b = LinearRegression().fit(survey[FEATURES], y_pred).coef_
    assert slope_a > 2 * abs(slope_b)


def test_explain_follows_the_heavy_rows(run, survey):
    done = run(experiment("y", {"fit": {"model": "LinearRegression"}}, "explain"))
    importance = done.metrics["explain"]["importance"]
    assert importance["a"] > 1 > 0.1 > importance["b"]


def test_partial_dependence_is_a_weighted_mean(run, survey):
    few = survey.head(150).round({"a": 0})
    few.loc[:9, "w"] = 0
    few.to_csv("survey.csv", index=False)
    done = run(experiment("y", {"fit": {"model": "LinearRegression"}}, "explain"))
    model = LinearRegression().fit(few[FEATURES], few["y"], few["w"])
    expected = partial_dependence(model, few[FEATURES], ["a"], sample_weight=few["w"])
    assert list(done.metrics["explain"]["dependence"]["a"].values()) == approx(
        expected["average"][0]
    )


def test_prediction_intervals_cover_their_share_of_the_weight(run):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(6000, 2)), columns=FEATURES)
    is_heavy = random.random(6000) < 0.2
    table["w"] = np.where(is_heavy, 20, 1)
    table["y"] = table["a"] + np.where(is_heavy, 5, 1) * random.normal(size=6000)
    known, new = table[:3000], table[3000:]
    known.to_csv("survey.csv", index=False)
    done = run(experiment("y", {"split": {"test": 0.5}}, {"fit": {"model": "Ridge"}}, "evaluate"))
    bounds = api.predict(done, new[FEATURES], interval=0.9).set_axis(new.index)
    is_covered = new["y"].between(bounds["prediction_low"], bounds["prediction_high"])
    assert np.average(is_covered, weights=new["w"]) == approx(0.9, abs=0.04)


def test_a_step_may_make_the_weights_and_exploration_says_that_it_is_unweighted(run, survey):
    written = experiment("y", "profile", {"fit": {"model": "LinearRegression"}})
    written["steps"].insert(0, {"derive": {"columns": {"inverse": "1 / w"}}})
    done = run(written, "weights=inverse")
    expected = LinearRegression().fit(survey[FEATURES], survey["y"], 1 / survey["w"])
    assert list(done.metrics["fit"]["coefficients"].values()) == approx(expected.coef_)
    assert "Unweighted" in done.section("profile")["notes"][-1]


@pytest.mark.parametrize(
    "step, complaint",
    [
        ({"fit": {"model": "KNeighborsRegressor"}}, "KNeighborsRegressor takes no sample weights"),
        (
            {"fit": {"model": {"VotingRegressor": {"estimators": ["Ridge", "Lars"]}}}},
            "Lars takes no sample weights",
        ),
        ({"cross_validate": {"model": "Ridge", "score": "neg_max_error"}}, "no sample weights"),
        ({"outliers": {}}, "outliers cannot use `weights`"),
    ],
)
def test_what_would_ignore_the_weights_is_refused(mistakes, survey, step, complaint):
    assert complaint in mistakes(experiment("y", step))


@pytest.mark.parametrize(
    "weights, complaint",
    [
        ([1, 2, None, 1], "row 3 of 'w' has a missing value"),
        ([1, -2, 1, 1], "row 2 of 'w' has -2"),
        (["low", "high", "low", "low"], "row 1 of 'w' has low"),
        ([0, 0, 0, 0], "All weights in 'w' are 0"),
    ],
)
def test_bad_weights_are_refused(mistakes, survey, weights, complaint):
    survey.head(4).assign(w=weights).to_csv("survey.csv", index=False)
    assert complaint in mistakes(experiment("y", {"fit": {"model": "Ridge"}}))


@pytest.mark.parametrize("column", ["weight", "y"])
def test_the_weights_are_a_column_besides_the_target(mistakes, survey, column):
    written = experiment("y", {"fit": {"model": "Ridge"}})
    assert "`weights` needs a column" in mistakes(written, f"weights={column}")


def test_inner_folds_that_cannot_take_both_groups_and_weights_are_refused(mistakes, survey):
    fit = {"fit": {"model": {"StackingRegressor": {"estimators": ["LassoCV", "Ridge"]}}}}
    written = experiment("y", {"split": {"group": "region"}}, fit, columns=["a", "region"])
    assert "LassoCV would make its folds" in mistakes(written)


def test_compare_tests_the_weighted_scores(run, survey):
    steps = {"split": {"test": 0.5}}, {"fit": {"model": "Ridge"}}, "evaluate"
    by_a, by_b = (run(experiment("y", *steps, columns=[name])) for name in FEATURES)

    tables = [evidence.read_columns(one, "evaluate", "predictions") for one in (by_a, by_b)]
    difference = evidence.on_predictions(tables, "r2", None)
    assert difference.mean == approx(
        by_a.metrics["evaluate"]["r2"] - by_b.metrics["evaluate"]["r2"]
    )
    assert difference.mean > 0 and difference.p_value < 0.01
    unweighted = run(experiment("y", *steps, columns=["a"]) | {"weights": None})
    assert unweighted.section("evaluate")["basis"] != by_a.section("evaluate")["basis"]


@pytest.fixture
def loans():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2000, 2)), columns=["risk", "noise"])
    table["default"] = (random.logistic(size=2000) + 1.2 * table["risk"] > 4.2).astype(int)
    table.to_csv("loans.csv", index=False)

    def loans(*steps, model="LogisticRegression"):
        steps = ["split", {"fit": {"model": model}}, *steps]
        return {"data": "loans.csv", "target": "default", "steps": steps}

    return loans


def test_after_costs_the_answer_is_the_cost(run, loans):
    done = run(loans({"threshold": {"costs": {"missed": 60}}}, "explain", "evaluate"))
    rows, scores = done.tables["evaluate/predictions"], done.metrics["evaluate"]
    _, false_alarms, missed, _ = metrics.confusion_matrix(rows["true"], rows["predicted"]).ravel()
    assert done.section("evaluate")["score"] == "cost"
    assert scores["cost"] == approx((60 * missed + false_alarms) / len(rows))
    assert scores["cheaper_class"]["cost"] == approx(np.mean(rows["true"] == 0))
    assert "cost per row" in done.section("explain")["answer"]


def test_explain_sees_a_rare_class(run, loans):
    answer = run(loans("explain")).section("explain")["answer"]
    assert "ROC AUC worsens" in answer and "risk" in answer


def test_class_weights_get_a_caution_about_the_probabilities(run, loans):
    balanced = {"LogisticRegression": {"class_weight": "balanced"}}
    assert "class_weight" in str(run(loans(model=balanced)).cautions)
    calibrated = {"CalibratedClassifierCV": {"estimator": balanced}}
    assert "class_weight" not in str(run(loans(model=calibrated)).cautions)


def test_specificity_is_the_recall_of_the_negative_class(run, survey):
    steps = "split", {"compare_models": {"models": ["LogisticRegression"], "score": "specificity"}}
    done = run(experiment("bought", *steps, "evaluate") | {"weights": None, "positive": 0})
    train, test = sides(done, survey)
    y_pred = LogisticRegression().fit(train[FEATURES], train["bought"]).predict(test[FEATURES])
    assert done.metrics["evaluate"]["specificity"] == approx(
        metrics.recall_score(test["bought"], y_pred, pos_label=1)
    )


def test_an_error_is_answered_without_a_minus_sign(run, survey, mistakes):
    score = "neg_mean_absolute_percentage_error"
    steps = "split", {"compare_models": {"models": ["Ridge"], "score": score}}, "evaluate"
    done = run(experiment("y", *steps))
    for step in "compare_models", "evaluate":
        assert done.metrics[step][score] < 0
        assert "percentage error of 0." in done.section(step)["answer"]
    zeros = experiment("bought", {"cross_validate": {"model": "Ridge", "score": "mape"}})
    assert "0 in some rows" in mistakes(zeros)
