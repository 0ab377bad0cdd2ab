"""Choosing a model's complexity without cross-validation, by a penalty for each parameter."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.metrics import log_loss
from sklearn.pipeline import Pipeline

from assay.arrays import Array
from assay.engine import parallel
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.options import Predictor
from assay.models.validation import diagnostics
from assay.stats.criteria import information, normal_log_likelihood, risk_bound
from assay.stats.standard_errors import rank
from assay.steps.model_selection.search_space import Grid, selected
from assay.steps.model_selection.validation_curve import candidates, curve_plot, error_in_words
from assay.steps.supervised.fit import fit_and_report
from assay.text import listing

_SUPPORTED = ("LinearRegression", "Lasso", "LogisticRegression", "CurveRegressor")
_CRITERIA = {"aic": "AIC", "bic": "BIC", "mdl": "MDL", "risk": "structural risk"}


def _check(state: State, **options: Any) -> Sequence[Model]:
    models = candidates(state, **options).tolist()
    for model in models:
        if model.name not in _SUPPORTED:
            raise Mistake(
                f"{state.step} needs a likelihood and a number of parameters, which it knows for "
                f"{listing(_SUPPORTED)}. For {model.name}, use `validation_curve` or `tune`.",
                at="model",
            )
    return models


@step("fit", needs=["target"], gives=["model"], check=_check)
def information_criteria(
    state: State,
    *,
    model: Predictor,
    grid: Grid,
    criterion: Literal["aic", "bic", "mdl", "risk"] = "bic",
) -> Result:
    """Compare the values of a hyperparameter by AIC, BIC, MDL and structural risk; fit the best.

    Args:
        model: LinearRegression, Lasso, LogisticRegression or CurveRegressor.
        grid: One hyperparameter and its values, as in `tune`.
        criterion: The one that chooses the model to keep.
    """
    models = candidates(state, model=model, grid=grid)
    rows = parallel.each(partial(_measure, state), models.tolist(), "fitting")
    table = pd.DataFrame(rows, models.index)
    best = {name: table[name].idxmin() for name in _CRITERIA if table[name].min() < np.inf}
    if criterion not in best:
        raise Mistake(f"There are too few rows for the {_CRITERIA[criterion]} of these models.")
    choices = listing(f"{value} by {_CRITERIA[name]}" for name, value in best.items())

    curves = {"aic": "AIC", "bic": "BIC"}
    plots = [curve_plot("criteria", "AIC and BIC", table, curves, "lower is better", best["bic"])]
    if "risk" in best:
        curves = {"error": "training error", "risk": "bound on the error for new data"}
        label = error_in_words(state)
        plots.append(curve_plot("risk", "Structural risk", table, curves, label, best["risk"]))
    harm = "favours models that are too complex. `tune` allows for that"
    fitted = fit_and_report(state, models.loc[best[criterion]])
    return Result(
        fitted.state,
        metrics={"best": best, **table.to_dict()},
        answer=f"On the training set, the best {table.index.name} of {model.name} is {choices}.",
        cautions=[
            *diagnostics.dependent_rows(state, "The criteria", harm),
            *_too_complex(table["parameters"], best[criterion], len(state.y_train)),
        ],
        findings=selected(fitted.state, grid),
        notes=[f"The model that is kept is the one that {_CRITERIA[criterion]} chose."],
        tables=[Table("criteria", "Lower is better; MDL is in bits", table, curve=True)],
        plots=plots,
    ).merge(fitted)


def _too_complex(parameters: pd.Series, best: Any, n_rows: int) -> list[str]:
    chosen = parameters.loc[best]
    if chosen > n_rows / 3:
        return [
            f"The chosen model has {chosen} parameters for {n_rows} rows. With so few rows the "
            "criteria favour models that are too complex: check it with `validation_curve`."
        ]
    if len(parameters) > 2 and (parameters >= chosen).sum() == 1:
        return ["The chosen model is the largest that was tried, so a larger one may be better."]
    return []


def _measure(state: State, unfitted: Model) -> dict[str, float]:
    model = unfitted.fitted(state)
    return criteria_of(model.pipeline, model.inputs(state, state.labelled), state.y_train)


def criteria_of(model: Any, X: Any, y: Array) -> dict[str, float]:
    """The criteria of a fitted model, from its own training set."""
    if isinstance(model, Pipeline):
        for _, transformer in model.steps[:-1]:
            X = transformer.transform(X)
        model = model[-1]
    if of_classes := is_classifier(model):
        error = np.mean(model.predict(X) != y)
        log_likelihood = -log_loss(y, model.predict_proba(X), normalize=False)
    else:
        residuals = y - model.predict(X)
        error = np.mean(residuals**2)
        log_likelihood = normal_log_likelihood(residuals)
    parameters = free_parameters(model, X)
    return {
        "parameters": parameters,
        "log_likelihood": log_likelihood,
        "error": error,
        **information(log_likelihood, parameters, len(y)),
        "risk": risk_bound(error, parameters, len(y), of_classes=of_classes),
    }


def free_parameters(estimator: Any, X: Any) -> int:
    """A column that is collinear with others, or has a coefficient of 0, adds none."""
    if hasattr(estimator, "free_"):
        return len(estimator.free_)
    is_used = np.atleast_2d(estimator.coef_).any(axis=0)
    if issparse(X):  # too wide to look for collinear columns in
        independent = min(is_used.sum() + estimator.fit_intercept, X.shape[0])
    else:
        independent = rank(np.asarray(X, float)[:, is_used], estimator.fit_intercept)
    return int(independent) * (len(getattr(estimator, "classes_", range(2))) - 1)
