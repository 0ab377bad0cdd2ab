"""Scores as scikit-learn's own functions and scorers."""

import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from assay import _compat, scores
from assay.containers import without_none
from assay.exporting.layout import Code, call, literal
from assay.exporting.script import Script
from assay.exporting.writers.weighted import weighted_scorer
from assay.models.model import Model

# Where scikit-learn's scorer has another name than the score.
_SCORERS = {
    "log_loss": "neg_log_loss",
    "mae": "neg_mean_absolute_error",
    "mape": "neg_mean_absolute_percentage_error",
    "specificity": "recall",
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
}


def out_of_fold(model: Any, X: Any, y: Any, cv: Any, method: str = "predict") -> Any:
    """The target of each fold's test rows, and the predictions of a model fitted on the others."""
    y_true = []
    y_pred = []
    for train, test in cv.split(X, y) if hasattr(cv, "split") else cv:
        fitted = clone(model).fit(X.take(train, axis=0), y.iloc[train])
        y_true.append(y.iloc[test])
        y_pred.append(getattr(fitted, method)(X.take(test, axis=0)))
    return pd.concat(y_true), np.concatenate(y_pred)


def mean_cost(
    y_true: Any, y_pred: Any, positive: Any, costs: dict[str, float], sample_weight: Any = None
) -> float:
    """What the errors cost, per row."""
    cost_if_wrong = np.where(y_true == positive, costs["missed"], costs["false_alarm"])
    return np.average(cost_if_wrong * (y_true != y_pred), weights=sample_weight)


def _cost_options(script: Script) -> dict[str, Any]:
    return {"positive": script.state.positive_class, "costs": dict(script.state.chosen["costs"])}


def of_step(script: Script) -> list[str]:
    """The scores that the step gave in the run."""
    return [name for name in scores.METRICS if script.metrics.get(name) is not None]


def needs_confidence(score: str) -> bool:
    """Whether it goes by probabilities or margins, and not by the predictions."""
    return bool(re.search("roc_auc|average_precision|log_loss|brier|top_k", score))


def confidence(script: Script, model: Model) -> tuple[str, str]:
    """The method that says how sure a classifier is, and what to add to its call for `y_score`."""
    # A stack has the method only once it is fitted, but then the run has given its log loss.
    has_probabilities = hasattr(model.estimator, "predict_proba") or "log_loss" in of_step(script)
    method = "predict_proba" if has_probabilities else "decision_function"
    if (positive := script.state.positive_class) is None:
        return method, ""
    place = script.state.classes.tolist().index(positive)
    return method, f"[:, {place}]" if has_probabilities else (" * -1" if place == 0 else "")


def weighting(script: Script, y: str) -> dict[str, Code]:
    """The keyword argument with the weights of the variable `y`, if the run had any."""
    return {"sample_weight": Code(f"sample_weight[{y}.index]")} if script.state.weights else {}


def negative_class(script: Script) -> Any:
    (negative,) = {*script.state.y_train.tolist()} - {script.state.positive_class}
    return negative


def _pos_label(script: Script, score: str) -> Any:
    """The class that the score is about, or None. Specificity is the recall of the other class."""
    if "positive" not in scores.METRICS[score].needs_same or "likelihood" in score:
        return None
    return negative_class(script) if score == "specificity" else script.state.positive_class


def measure(script: Script, score: str, y_true: str, y_pred: str = "y_pred") -> Code:
    """The call that scores `y_pred`, or `y_score` if the score needs confidence."""
    positive = script.state.positive_class
    weights = weighting(script, y_true)
    if score == "cost":
        cost = script.source(mean_cost)
        return call(cost, Code(y_true), Code(y_pred), **_cost_options(script), **weights)
    function, options, sign = _compat.inside_scorer(_SCORERS.get(score, score))
    options = without_none(options)
    if needs_confidence(score):
        y_pred = "y_score"
        if positive is not None:
            y_true = f"{y_true} == {literal(positive)}"
        elif score == "roc_auc":
            y_true = f"pd.get_dummies({y_true})"
    elif (label := _pos_label(script, score)) is not None:
        options = {"pos_label": label}
    minus = "-" if sign < 0 and score not in _SCORERS else ""
    return call(minus + function, Code(y_true), Code(y_pred), **options, **weights)


def scorer(script: Script, score: str) -> Any:
    """What `scoring` takes. Higher is better, so an error has a minus sign."""
    unweighted = _unweighted_scorer(script, score)
    if script.state.weights:
        return call(script.source(weighted_scorer), unweighted, Code("sample_weight"))
    return unweighted


def _unweighted_scorer(script: Script, score: str) -> Any:
    state = script.state
    name = _SCORERS.get(score, score)
    if score == "cost":
        return call(
            "make_scorer",
            script.source(mean_cost),
            greater_is_better=False,
            **_cost_options(script),
        )
    if score == "log_loss" and state.split_by:  # a group or a time may lack a class
        return call(
            "make_scorer",
            Code("log_loss"),
            greater_is_better=False,
            response_method="predict_proba",
            labels=state.classes,
        )
    if score == "roc_auc" and state.positive_class is None:
        return "roc_auc_ovr"
    if (label := _pos_label(script, score)) in (None, 1):
        return name
    options = {"pos_label": label}
    if needs_confidence(score):
        options["response_method"] = ("predict_proba", "decision_function")
    return call("make_scorer", Code(f"{name}_score"), **options)


def sign(score: str) -> Code:
    """What turns a scorer's value back into the score."""
    return Code("-" if scores.direction(score) < 0 else "")
