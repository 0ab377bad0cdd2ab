"""Choosing a model's size without folds, by charging its fit for each parameter."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.metrics import log_loss

from assay.engine import parallel
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.options import Predictor
from assay.models.validation import diagnostics
from assay.plots import generic as draw
from assay.stats import criteria, standard_errors
from assay.steps.model_selection._grid import Grid, selected
from assay.steps.model_selection.validation_curve import Axis
from assay.steps.supervised.fit import fit_and_report
from assay.text import listing

_COUNTABLE = ("LinearRegression", "Lasso", "LogisticRegression", "CurveRegressor")
_WORDS = {"aic": "AIC", "bic": "BIC", "mdl": "MDL", "risk": "structural risk"}


def _check(state: State, **options: Any) -> Sequence[Model]:
    for model in (models := Axis.of(state, **options).models):
        if model.name not in _COUNTABLE:
            raise Mistake(
                f"{state.step} needs a likelihood and a number of parameters, which it knows for "
                f"{listing(_COUNTABLE)}. For {model.name}, use `validation_curve` or `tune`.",
                at=("model",),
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
    """Compare the values of one setting by AIC, BIC, MDL and structural risk, and fit the best.

    Args:
        model: LinearRegression, Lasso, LogisticRegression or CurveRegressor.
        grid: One address and its values, as in `tune`.
        criterion: Which of them chooses the current model.
    """
    axis = Axis.of(state, model=model, grid=grid)
    table = axis.table(parallel.each(partial(_measure, state), axis.models, "fitting"))
    chosen = {name: int(table[name].argmin()) for name in _WORDS if (table[name] < np.inf).any()}
    if criterion not in chosen:
        raise Mistake(f"There are too few rows for the {_WORDS[criterion]} of any of these models.")
    votes = [
        f"{axis.name(place)} by {listing(_WORDS[name] for name in chosen if chosen[name] == place)}"
        for place in dict.fromkeys(chosen.values())
    ]
    best = chosen[criterion]
    fitted = fit_and_report(state, axis.models[best])
    harm = "favours models that are too large. `tune` allows for that"
    cautions = diagnostics.dependent_rows(state, "The criteria", harm)
    cautions += _cautions(table["parameters"], best, len(state.y_train))
    own = Result(
        fitted.state,
        metrics={
            "best": {name: axis.values[place] for name, place in chosen.items()},
            **table.to_dict(),
        },
        answer=f"The best {model.name} has {'; '.join(votes)}.",
        cautions=cautions,
        findings=selected(fitted.state, grid),
        notes=[f"The current model is the one that {_WORDS[criterion]} chose."],
        tables=[Table("criteria", "Lower is better; MDL is in bits", table, curve=True)],
        plots=_plots(state, axis, table, chosen),
    )
    return own.merge(fitted)


def _cautions(sizes: pd.Series, best: int, rows: int) -> list[str]:
    if sizes.iloc[best] > rows / 3:
        return [
            f"The chosen model has {sizes.iloc[best]} parameters for {rows} rows. With so few rows "
            "the criteria favour models that are too large: check it with `validation_curve`."
        ]
    if len(sizes) > 2 and (sizes >= sizes.iloc[best]).sum() == 1:
        return ["The chosen model is the largest that was tried, so a better one may lie beyond."]
    return []


def _measure(state: State, unfitted: Model) -> dict[str, float]:
    model, rows = unfitted.fitted(state), state.labelled
    inputs, true = model.inputs(state, rows), state.y(rows)
    outputs, of_classes = model.outputs(inputs), state.task == "classification"
    if of_classes:
        error = np.mean(outputs.predicted != true)
        likelihood = -log_loss(true, outputs.probabilities, normalize=False)
    else:
        error = np.mean((true - outputs.predicted) ** 2)
        likelihood = criteria.normal_log_likelihood(true - outputs.predicted)
    size = _parameters(model.estimator, model.prepared(inputs))
    risk = criteria.risk_bound(error, size, len(rows), of_classes=of_classes)
    found = {"parameters": size, "log_likelihood": likelihood, "error": error}
    return found | criteria.information(likelihood, size, len(rows)) | {"risk": risk}


def _parameters(estimator: Any, inputs: Any) -> int:
    """Those that are free: a column that repeats others, or has no weight, adds none."""
    if hasattr(estimator, "free_"):
        return len(estimator.free_)
    has_weight = np.atleast_2d(estimator.coef_).any(axis=0)
    if issparse(inputs):  # too wide to look for repeats in
        rank = min(has_weight.sum() + estimator.fit_intercept, inputs.shape[0])
    else:
        weighted = np.asarray(inputs, float)[:, has_weight]
        rank = standard_errors.rank(weighted, estimator.fit_intercept)
    return int(rank) * (len(getattr(estimator, "classes_", range(2))) - 1)


def _plots(state: State, axis: Axis, table: pd.DataFrame, chosen: dict[str, int]) -> list[Plot]:
    error = "error rate" if state.task == "classification" else "mean squared error"
    pictures = {
        "bic": ("criteria", "AIC and BIC", "lower is better", {"AIC": "aic", "BIC": "bic"}),
        "risk": (
            "risk",
            "Structural risk: the error, and its bound",
            error,
            {"on training rows": "error", "bound for new rows": "risk"},
        ),
    }
    return [
        plot(
            name,
            title,
            draw.lines,
            axis.values,
            {words: table[column].tolist() for words, column in curves.items()},
            (axis.address, label),
            mark=(chosen[by], f"least {_WORDS[by]}: {axis.values[chosen[by]]}"),
        )
        for by, (name, title, label, curves) in pictures.items()
        if by in chosen
    ]
