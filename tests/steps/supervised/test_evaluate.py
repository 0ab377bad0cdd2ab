"""The answer, its score, and what a forecast must beat."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

import assay as api
from assay import scores
from assay.models.model import Outputs
from assay.models.validation import intervals
from assay.models.validation.metrics import Scorer, as_percent, shown


def run(rows, *steps):
    return api.run({"target": "y", "steps": list(steps)}, data=rows, cache=False, jobs=1)


def frame(load):
    return load(as_frame=True).frame.rename(columns={"target": "y"})


def answer(done):
    return done.answer_section["answer"]


def test_every_scorer_of_scikit_learn_has_a_direction():
    for_one_target = {name for name in metrics.get_scorer_names() if not name.endswith("_samples")}
    assert for_one_target <= {name for name in scores.METRICS if scores.direction(name) == 1}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("load", [load_breast_cancer, load_diabetes, load_iris])
def test_each_gives_scikit_learns_value(load):
    x, y = load(return_X_y=True)
    model = (LinearRegression() if load is load_diabetes else GaussianNB()).fit(x[::2], y[::2])
    classes = getattr(model, "classes_", None)
    scorer = Scorer(classes, 1 if load is load_breast_cancer else None)
    extra = scores.of_task(*scorer.tasks, on_request=True)
    found = Scorer(classes, scorer.positive, extra)(y, Outputs.of(model, x))
    for name in set(extra) - {"mape", "specificity"}:  # those have tests of their own
        assert found[name] == pytest.approx(metrics.get_scorer(name)(model, x, y)), name


@pytest.mark.parametrize(
    ("load", "model", "folds", "score"),
    [
        (load_breast_cancer, GaussianNB(), StratifiedKFold, "matthews_corrcoef"),
        (load_diabetes, LinearRegression(), KFold, "neg_median_absolute_error"),
    ],
)
def test_cross_validate_takes_a_score(load, model, folds, score):
    done = run(frame(load), {"cross_validate": {"model": type(model).__name__, "score": score}})
    right = cross_validate(
        model, *load(return_X_y=True), scoring=score, cv=folds(5, shuffle=True, random_state=0)
    )
    assert done.metrics["cross_validate"][score] == pytest.approx(right["test_score"].mean())
    assert scores.in_words(score.removeprefix("neg_")) in answer(done)


@pytest.mark.parametrize(
    ("score", "words"),
    [("auto", "an accuracy"), ("roc_auc", "a ROC AUC"), ("f1", "an F1"), ("jaccard", "a jaccard")],
)
def test_the_answer_is_in_the_score_that_chose(score, words):
    compare = {"compare_models": {"models": ["GaussianNB"], "score": score}}
    done = run(frame(load_breast_cancer), "split", compare, "evaluate")
    assert done.answer_section["score"] == score.replace("auto", "accuracy")
    assert answer(done).startswith(f"On the test set (114 rows), GaussianNB has {words} of ")
    assert len(answer(done)) < 200


def test_a_forecast_is_held_against_the_last_value_and_the_last_season():
    random, months = np.random.default_rng(0), np.arange(120)
    y = pd.Series(100 + 30 * np.sin(months * np.pi / 6) + random.normal(size=120))
    rows = pd.DataFrame({"month": pd.date_range("2000", periods=120, freq="MS"), "y": y})
    lag = {"lag": {"columns": "y", "time": "month"}}
    steps = lag, {"filter": {"where": "y_lag1 > 0"}}, {"split": {"time": "month"}}
    done = run(rows[::-1], *steps, {"fit": {"model": "LinearRegression"}}, "evaluate")
    for name, back in {"last_value": 1, "last_season": 12}.items():
        assert done.metrics["evaluate"][name]["mae"] == pytest.approx(
            y.diff(back).abs()[-24:].mean()
        )
    assert "one step ahead" in answer(done)
    assert any("predicting the last season's value gets" in caution for caution in done.cautions)
    assert pd.to_datetime(done.tables["evaluate/predictions"]["time"]).max() == rows["month"].max()


def test_many_rows_get_the_same_interval_by_a_jackknife(monkeypatch):
    monkeypatch.setattr(intervals, "MOST_ROWS_BOOTSTRAPPED", 100)
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 2)), columns=["x", "y"])
    done = run(rows, {"fit": {"model": "LinearRegression"}}, "evaluate")
    errors = done.tables["evaluate/predictions"].eval("abs(true - predicted)")
    low, high = done.metrics["evaluate"]["intervals"]["mae"]
    assert (low + high) / 2 == pytest.approx(errors.mean(), rel=1e-3)
    assert high - low == pytest.approx(2 * 1.96 * errors.sem(), rel=0.35)


def test_rounding_makes_no_score_perfect():
    assert (shown(0.99996), shown(1), shown(0.12345)) == ("0.99996", "1", "0.123")
    assert (as_percent(0.9997), as_percent(1), as_percent(0.0002)) == ("99.97%", "100.0%", "0.02%")


def test_mistakes_that_tie_are_all_named_and_classes_sort_as_numbers():
    true = ["c2", "c2", "c10", "c10", "c1", "c1", "c2", "c10"]
    rows = pd.DataFrame({"y": true, "guess": ["c1"] * 6 + ["c2", "c10"]})
    done = run(rows, {"score_predictions": {"predicted": "guess"}})
    assert "2 rows: true 'c2' predicted as 'c1' and true 'c10' predicted as 'c1'" in " ".join(
        done.findings
    )
    assert list(done.tables["score_predictions/confusion"])[-3:] == ["c1", "c2", "c10"]


def test_a_tie_and_a_collapse_are_told():
    rows = pd.DataFrame({"x": np.arange(50.0), "y": np.arange(50.0) + np.arange(50) % 2})
    rows.loc[7, "x"] = 1e5
    models = [
        {"Ridge": {"alpha": 1}},
        {"DecisionTreeRegressor": {"max_depth": 30}},
        "DecisionTreeRegressor",
    ]
    done = run(rows, {"compare_models": {"models": models, "score": "mae"}})
    assert "It ties with `DecisionTreeRegressor`, and was listed first." in answer(done)
    assert any(caution.startswith("Ridge collapses in fold") for caution in done.cautions)


@pytest.mark.parametrize(
    ("typed", "data", "meant"),
    [
        ("RandomForest", "iris", "'RandomForestClassifier'"),
        ("RandomForest", "diabetes", "'RandomForestRegressor'"),
        ("KNN", "iris", "'KNeighborsClassifier'"),
        ("svm", "diabetes", "'SVR'"),
        ("naive_bayes", "iris", "'GaussianNB'"),
    ],
)
def test_a_models_everyday_name_leads_to_its_class(mistakes, typed, data, meant):
    assert f"Did you mean {meant}?" in mistakes(
        {"data": data, "steps": [{"fit": {"model": typed}}]}
    )


def test_naive_bayes_shows_priors_and_likelihoods_in_the_datas_units():
    rows = frame(load_iris).head(120)
    found = run(rows, "scale", {"fit": {"model": "GaussianNB"}}).metrics["fit"]
    assert list(found["priors"].values()) == pytest.approx([5 / 12, 5 / 12, 1 / 6])
    by_class = rows.groupby("y")["petal width (cm)"]
    for name, right in {
        "mean": by_class.mean(),
        "standard deviation": by_class.std(ddof=0),
    }.items():
        assert [*found["likelihoods"][f"petal width (cm): {name}"].values()] == pytest.approx(
            [*right]
        )


def test_categorical_naive_bayes_names_each_value():
    rows = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain", "sun"], "y": [*"ppnnn"]})
    found = run(rows, {"encode": {"method": "ordinal"}}, {"fit": {"model": "CategoricalNB"}})
    assert found.metrics["fit"]["likelihoods"]["sky = sun"] == pytest.approx(
        {"n": 2 / 5, "p": 3 / 4}
    )


def test_a_linear_model_answers_with_its_equation():
    data = {"columns": {"x": [1, 2, 3], "y": [8, 6, 4]}, "units": {"x": "s", "y": "m"}}
    steps = ["scale", {"fit": {"model": "LinearRegression"}}]
    done = api.run({"data": data, "target": "y", "steps": steps}, cache=False, jobs=1)
    assert answer(done).endswith("y (m) = 10 − 2 × x (s).")


def test_folds_in_time_keep_each_rows_out_of_fold_prediction():
    rows = pd.DataFrame({"day": range(50), "x": np.arange(50) % 7}).eval("y = 0.5 * x + day")
    scored = {"cross_validate": {"model": "DummyRegressor", "folds": 3}}
    table = run(rows, {"split": {"time": "day"}}, scored).tables["cross_validate/out_of_fold"]
    assert table["time"].tolist() == list(range(10, 40))
    earlier_means = [rows["y"][: day // 10 * 10].mean() for day in range(10, 40)]
    assert table["predicted"].tolist() == pytest.approx(earlier_means)
