"""`fit` and `evaluate`, against textbook values and the libraries called directly."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def test_co2_from_engine_size_on_all_rows(run, shared):
    shared("FuelConsumption.csv")
    found = run("co2_regression", "split.enabled=false").metrics
    assert found["fit"]["coefficients"] == {"ENGINESIZE": approx(39.1252, abs=5e-5)}
    assert found["fit"]["intercept"] == approx(125.3041, abs=5e-5)
    assert found["evaluate"]["r2"] == approx(0.7641, abs=5e-5)
    assert found["evaluate"]["scored_on"] == "train"


def test_co2_on_held_out_rows(run, shared):
    cars = pd.read_csv(shared("FuelConsumption.csv"))
    train, test = train_test_split(cars, test_size=0.2, random_state=0)
    line = LinearRegression().fit(train[["ENGINESIZE"]], train["CO2EMISSIONS"])
    pair = test["CO2EMISSIONS"], line.predict(test[["ENGINESIZE"]])
    done = run("co2_regression")
    found = done.metrics["evaluate"]
    assert [found[name] for name in ("r2", "mae", "mse", "rmse")] == approx(
        [
            metrics.r2_score(*pair),
            metrics.mean_absolute_error(*pair),
            metrics.mean_squared_error(*pair),
            metrics.root_mean_squared_error(*pair),
        ]
    )
    guess = np.full(len(test), train["CO2EMISSIONS"].mean())
    assert found["baseline"]["r2"] == approx(metrics.r2_score(pair[0], guess))
    assert list(done.figures) == ["fit/line", "evaluate/predicted", "evaluate/residuals"]
    assert not done.cautions


def test_co2_from_weight_and_volume(run, shared):
    shared("cars.csv")
    done = run("co2_multiple_regression")
    assert done.metrics["fit"]["coefficients"] == approx(
        {"Weight": 0.00755095, "Volume": 0.00780526}, abs=5e-9
    )
    assert done.metrics["predict_values"]["predictions"][0] == approx(114.7597, abs=5e-5)
    assert "extrapolates" in done.cautions[-1]


def test_coefficients_are_in_the_datas_units_with_statsmodels_errors(run):
    x, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    x, _, y, _ = train_test_split(x, y, test_size=0.25, random_state=0)
    expected, found = sm.OLS(y, sm.add_constant(x)).fit(), run("explain_diabetes").metrics
    assert found["fit"]["coefficients"] == approx(expected.params[1:].to_dict())
    assert found["fit"]["standard_errors"] == approx(expected.bse[1:].to_dict())
    assert found["fit"]["p_values"] == approx(expected.pvalues[1:].to_dict())
    assert set(list(found["explain"]["importance"])[:3]) >= {"bmi", "s5"}


def test_logistic_coefficients_are_for_the_positive_class(run):
    cancer = load_breast_cancer(as_frame=True)
    columns = ["mean radius", "mean texture"]
    expected = sm.Logit(1 - cancer.target, sm.add_constant(cancer.data[columns])).fit(disp=0)
    model = {"LogisticRegression": {"penalty": "none"}}
    steps = [{"keep": {"columns": columns}}, "scale", {"fit": {"model": model}}]
    found = run({"data": "breast_cancer", "steps": steps}).metrics["fit"]
    assert found["coefficients"] == approx(expected.params[1:].to_dict(), rel=1e-5)
    assert found["standard_errors"] == approx(expected.bse[1:].to_dict(), rel=1e-5)


def test_scores_of_two_classes(run):
    x, benign = load_breast_cancer(return_X_y=True)
    y = np.where(benign, "benign", "malignant")
    x, x_test, y, true = train_test_split(x, y, test_size=0.2, random_state=0, stratify=y)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, y)
    called, chances = model.predict(x_test), model.predict_proba(x_test)[:, 1]
    done = run(
        "data: breast_cancer\nsteps: [split, scale, fit: {model: LogisticRegression}, evaluate]"
    )
    found = done.metrics["evaluate"]
    expected = {
        "accuracy": metrics.accuracy_score(true, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(true, called),
        "f1_macro": metrics.f1_score(true, called, average="macro"),
        "precision": metrics.precision_score(true, called, pos_label="malignant"),
        "recall": metrics.recall_score(true, called, pos_label="malignant"),
        "roc_auc": metrics.roc_auc_score(true, chances),
        "average_precision": metrics.average_precision_score(true, chances, pos_label="malignant"),
        "log_loss": metrics.log_loss(true, chances),
    }
    assert {name: found[name] for name in expected} == approx(expected, rel=1e-6)
    wilson = binomtest(int((true == called).sum()), len(true)).proportion_ci(method="wilson")
    assert found["intervals"]["accuracy"] == approx(list(wilson))
    assert found["baseline"]["accuracy"] == approx(np.mean(true == "benign"))
    pictures = {"confusion", "roc", "precision_recall", "calibration"}
    assert {f"evaluate/{name}" for name in pictures} <= done.figures.keys()


def test_a_log_target_is_scored_in_its_own_units(run):
    x = np.arange(1.0, 9)
    data = {"columns": {"x": x, "y": 3 * np.exp(0.5 * x)}}
    steps = [{"fit": {"model": "LinearRegression", "target_transform": "log"}}, "evaluate"]
    done = run({"data": data, "target": "y", "steps": steps})
    assert done.metrics["fit"]["coefficients"]["x"] == approx(0.5)
    assert done.tables["evaluate/predictions"]["predicted"].tolist() == approx(3 * np.exp(0.5 * x))


def test_rows_without_a_target_are_left_out_and_counted(run):
    data = {"columns": {"x": [1, 2, 3, 4], "y": [2, 4, None, 8]}}
    done = run({"data": data, "target": "y", "steps": [{"fit": {"model": "LinearRegression"}}]})
    assert done.metrics["fit"]["coefficients"]["x"] == approx(2)
    assert "Left out 1 row with no y." in done.section("fit")["notes"]


def test_numbered_categories_are_classes_in_the_order_of_their_numbers(run):
    data = {"columns": {"x": range(6), "y": [10, 10, 2, 2, 1, 1]}, "kinds": {"y": "category"}}
    done = run(
        {"data": data, "target": "y", "steps": [{"fit": {"model": "GaussianNB"}}, "evaluate"]}
    )
    assert list(done.tables["evaluate/confusion"].columns[1:]) == ["1", "2", "10"]


@pytest.mark.parametrize(
    "step",
    [
        "fit: {model: GaussianProcessRegressor}",
        "compare_models: {models: [Ridge, BaggingRegressor: {estimator: KernelRidge}]}",
        "transform: {model: KernelPCA}",
    ],
)
def test_a_model_that_would_run_out_of_memory_is_refused(mistakes, step):
    data = "data: {make_regression: {n_samples: 10001, n_features: 2}}"
    assert "compares every row with every other" in mistakes(f"{data}\nsteps: [{step}]")


def test_an_id_is_no_category(mistakes, shared):
    file = shared("wild/Telco-Customer-Churn.csv")
    steps = ["impute", "encode", {"fit": {"model": "LogisticRegression"}}]
    told = mistakes({"data": str(file), "target": "Churn", "steps": steps})
    assert "7,043 different values" in told and "`id: customerID`" in told


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ([{"fit": {"model": "LinearDiscriminantAnalysis"}}], "column that is constant"),
        ([{"fit": {"model": "KNeighborsClassifier"}}, {"explain": {"folds": 2}}], "not predict"),
    ],
)
def test_a_library_that_breaks_down_is_told_as_a_mistake(mistakes, steps, told):
    data = {"columns": {"x": [1] * 8, "y": [*"abababab"]}}
    assert told in mistakes({"data": data, "target": "y", "steps": steps})


def test_a_stack_learns_a_transformed_target(run):
    stack = {"StackingRegressor": {"estimators": ["LinearRegression"]}}
    rows = pd.DataFrame({"x": np.arange(30) / 10}).assign(y=lambda rows: np.exp(rows["x"]))
    rows.to_csv("rows.csv", index=False)
    steps = [{"fit": {"model": stack, "target_transform": "log"}}]
    done = run({"data": "rows.csv", "target": "y", "steps": steps})
    assert done.model.pipeline.predict(rows[["x"]]) == pytest.approx(rows["y"], rel=0.02)


@pytest.mark.parametrize("kind", [RandomForestRegressor, GradientBoostingRegressor])
def test_an_ensemble_learns_a_transformed_target(run, kind):
    x, y = load_diabetes(return_X_y=True, as_frame=True)
    fit = {"model": {kind.__name__: {"n_estimators": 5}}, "target_transform": "log"}
    done = run({"target": "y", "task": "regression", "steps": [{"fit": fit}]}, data=x.assign(y=y))
    expected = np.exp(kind(n_estimators=5, random_state=0).fit(x, np.log(y)).predict(x))
    assert np.allclose(done.model.predict(x), expected)


def test_a_forest_can_end_a_stack_whose_members_follow_groups(run):
    x, y = load_diabetes(return_X_y=True, as_frame=True)
    forest = {"RandomForestRegressor": {"n_estimators": 5}}
    model = {"StackingRegressor": {"estimators": ["RidgeCV"], "final_estimator": forest}}
    steps = [{"split": {"group": "clinic"}}, {"fit": {"model": model}}]
    table = x.assign(y=y, clinic=np.arange(len(y)) % 40)
    done = run({"target": "y", "task": "regression", "steps": steps}, data=table)
    assert len(done.model.estimator.final_estimator_.estimators_) == 5
