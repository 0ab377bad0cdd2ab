import numpy as np
import pandas as pd
from pytest import approx
from statsmodels.discrete.discrete_model import Logit
from statsmodels.regression.linear_model import OLS

from assay.data import catalogue
from assay.stats.criteria import risk_bound

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.normal(size=(2, 80))


def compared(columns, model, grid, *before):
    steps = [*before, {"information_criteria": {"model": model, "grid": grid}}]
    columns = {name: np.asarray(values).tolist() for name, values in columns.items()}
    return {"data": {"columns": columns}, "target": "y", "steps": steps}


def test_polynomials_agree_with_statsmodels(run):
    done = run("aic_bic_mdl")
    found, cars = done.metrics["information_criteria"], pd.read_csv(catalogue.file_of("auto_mpg"))
    fits = [OLS(cars.mpg, np.vander(cars.weight / 3000 - 1, n + 1)).fit() for n in range(1, 9)]
    assert done.cautions == []
    assert list(found["aic"].values()) == approx([fit.aic for fit in fits])
    assert list(found["bic"].values()) == approx([fit.bic for fit in fits])
    assert list(found["mdl"].values()) == approx([fit.bic / 2 / np.log(2) for fit in fits])
    assert (
        found["best"]["bic"] == done.model.estimator.degree == 1 + np.argmin([f.bic for f in fits])
    )


def test_a_constant_column_is_not_a_second_intercept(run):
    powers, grid = (
        {"transform": {"model": "PolynomialFeatures"}},
        {"transform.model.degree": [1, 2, 3]},
    )
    done = run(compared({"x": X, "y": X**2 + NOISE / 9}, "LinearRegression", grid, powers))
    assert done.metrics["information_criteria"]["parameters"] == {"1": 2, "2": 3, "3": 4}
    assert done.metrics["information_criteria"]["best"]["bic"] == 2


def test_logistic_regression_agrees_with_statsmodels(run):
    y = (X + NOISE > 0).astype(int)
    done = run(compared({"x": X, "y": y}, "LogisticRegression", {"model.C": [1e9]}))
    theirs = Logit(y, np.vander(X, 2)).fit(disp=False)
    assert list(done.metrics["information_criteria"]["aic"].values()) == approx([theirs.aic])


def test_a_winner_at_the_edge_or_with_too_few_rows_is_doubted(run):
    model, grid = {"CurveRegressor": {"curve": "polynomial"}}, {"model.degree": [1, 2, 3]}
    for rows, told in ((80, "the largest that was tried"), (6, "4 parameters for 6 rows")):
        columns = {"x": X[:rows], "y": X[:rows] ** 3 + NOISE[:rows] / 99}
        assert told in run(compared(columns, model, grid)).cautions[0]


def test_the_risk_bounds_by_hand():
    assert risk_bound(0.1, 10, 1000, of_classes=True) == approx(0.1 + 0.06736**0.5, abs=1e-4)
    assert risk_bound(2, 10, 100, of_classes=False) == approx(2 / (1 - 0.35328**0.5), abs=1e-3)
    assert risk_bound(2, 99, 100, of_classes=False) == np.inf


def test_a_model_without_a_likelihood_is_refused(mistakes):
    assert "needs a likelihood" in mistakes(compared({"x": X, "y": NOISE}, "SVR", {"model.C": [1]}))
