"""What a linear model learned, in the data's own units whatever was scaled or projected."""

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from assay.arrays import Array
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models import preprocessing, unpenalised
from assay.models.model import Model
from assay.stats import linear_terms
from assay.steps.supervised import _p_values
from assay.text import number

MOST_IN_EQUATION = 5


def describe(state: State, model: Model) -> Result:
    weights = _weights(model)
    if weights is None or state.data.images is not None:
        return Result(state)
    if any(stage.sparse for stage in state.preprocessing):
        return _of_sparse(state, model, weights)
    try:
        terms = linear_terms.expansion(model.pipeline.steps[:-1], model.columns)
    except linear_terms.TooManyTermsError:
        limit = f"{linear_terms.MOST_TERMS:,}"
        return Result(state, notes=[f"With more than {limit} terms, no coefficients are listed."])
    # From the estimator's intercept and coefficients to ours.
    conversion = np.column_stack([np.eye(len(terms), 1), terms.to_numpy()])
    values, names = conversion @ weights.T, pd.Index(["intercept", *terms.index[1:]], name="term")
    if len(weights) > 1:
        table = pd.DataFrame(values, names, model.learner.classes_)
        metrics = {"coefficients": table.iloc[1:].T, "intercept": table.iloc[0]}
        title = f"Coefficients for each {state.target}, in the data's own units"
        return Result(state, metrics=metrics, tables=[Table("coefficients", title, table)])
    table = pd.DataFrame({"coefficient": values[:, 0]}, names)
    metrics = {"coefficients": table["coefficient"].iloc[1:], "intercept": values[0, 0]}
    table, notes, cautions = _p_values.tested(state, model, conversion, table)
    if "p_value" in table:
        metrics["standard_errors"] = table["standard_error"].iloc[1:]
        metrics["p_values"] = table["p_value"].iloc[1:]
    outcome = _outcome(state, model)
    title = f"Coefficients of {outcome}, in the data's own units"
    findings = []
    if len(table) <= MOST_IN_EQUATION:
        findings.append(f"{model.name} puts {outcome} at {_sum(table['coefficient'])}.")
    return Result(
        state,
        metrics=metrics,
        findings=findings,
        cautions=cautions,
        notes=notes,
        tables=[Table("coefficients", title, table, 60)],
    )


def stopped_short(state: State, model: Model) -> list[str]:
    """On columns of very different sizes, lbfgs may stop far from the answer, and not warn."""
    learner = model.learner
    if model.name != "LogisticRegression" or learner.solver != "lbfgs" or learner.class_weight:
        return []
    if learner.n_iter_.max() >= learner.max_iter or not learner.fit_intercept:
        return []
    if state.data.images is not None or any(stage.sparse for stage in state.preprocessing):
        return []
    inputs = model.prepared(model.inputs(state, state.labelled))
    values, chances = np.asarray(inputs, float), learner.predict_proba(inputs)
    classes = slice(-len(learner.coef_), None)
    residuals = ((state.y_train[:, None] == learner.classes_) - chances)[:, classes]
    strength = learner.alpha * len(values) if learner.C == "deprecated" else 1 / learner.C
    centred = values - values.mean(axis=0)
    slope = centred.T @ residuals - strength * learner.coef_.T
    curvature = centred.T**2 @ (chances * (1 - chances))[:, classes] + strength
    if (slope**2 <= curvature).all():  # no coefficient is a standard error from its best
        return []
    return [
        "LogisticRegression stopped before it converged, since the columns differ too much in "
        "size, so its results may be off. Add `scale` before it."
    ]


def _of_sparse(state: State, model: Model, weights: Array) -> Result:
    """Words and large categories are too many to trace, so these stay as the model has them."""
    names = pd.Index(preprocessing.feature_names(model.pipeline), name="term")
    columns = ["coefficient"] if len(weights) == 1 else model.learner.classes_
    table = pd.DataFrame(weights[:, 1:].T, names, columns)
    table = table.iloc[np.argsort(-table.abs().max(axis=1).to_numpy(), kind="stable")]
    of = _outcome(state, model) if len(weights) == 1 else f"each {state.target}"
    title = f"Coefficients of {of} for the prepared columns, the largest first"
    return Result(state, tables=[Table("coefficients", title, table)])


def _weights(model: Model) -> Array | None:
    """A row per class, or a single one: the intercept, then the coefficients."""
    learner = model.learner
    is_pls = type(learner).__module__.startswith("sklearn.cross_decomposition")  # it centres apart
    if not (hasattr(learner, "coef_") and hasattr(learner, "intercept_")) or is_pls:
        return None
    slopes = np.atleast_2d(learner.coef_.toarray() if issparse(learner.coef_) else learner.coef_)
    weights = np.column_stack([np.broadcast_to(learner.intercept_, len(slopes)), slopes])
    if model.task == "regression":
        return weights
    if len(learner.classes_) > 2:  # an SVC's rows are for pairs of classes
        return None if hasattr(learner, "decision_function_shape") else weights
    return weights if learner.classes_[-1] == model.positive or len(weights) > 1 else -weights


def _outcome(state: State, model: Model) -> str:
    """What the weighted sum stands for."""
    if model.task == "classification":
        odds = model.name.startswith(("LogisticRegression", "LinearDiscriminant"))
        return f"the {'log-odds' if odds else 'score'} of {state.target} = {model.positive}"
    outcome = str(state.target)
    if model.learner is not model.estimator:
        outcome = f"{model.estimator.func.__name__}({outcome})"
    if (
        model.name in unpenalised.WITH_A_LINK
        and type(model.learner._base_loss.link).__name__ == "LogLink"
    ):
        outcome = f"log({outcome})"
    return outcome


def _sum(values: pd.Series) -> str:
    parts = [
        f" {'−' if value < 0 else '+'} {number(abs(value))} × {name}"
        for name, value in values.iloc[1:].items()
    ]
    return number(values.iloc[0]) + "".join(parts)
