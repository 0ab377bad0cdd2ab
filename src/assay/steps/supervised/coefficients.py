"""A linear model's coefficients, in the data's own units whatever was scaled or projected."""

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from assay.arrays import Array
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models import preprocessing, unpenalised
from assay.models.model import Model
from assay.stats import linear_terms
from assay.steps.supervised import p_values
from assay.text import count, linear_formula

MOST_TERMS_IN_EQUATION = 5


def report(state: State, model: Model) -> Result | None:
    weights = _weights(model)
    if weights is None or state.has_images:
        return None
    per_class = len(weights) > 1
    columns = model.learner.classes_ if per_class else ["coefficient"]
    outcome = f"each {state.target}" if per_class else _outcome(state, model)
    terms = terms_of(state, model)
    if terms is None:
        table = pd.DataFrame(weights[:, 1:].T, preprocessing.feature_names(model.pipeline), columns)
        table = table.iloc[np.argsort(-table.abs().max(axis=1).to_numpy(), kind="stable")]
        title = f"Coefficients of {outcome} for the preprocessed features, the largest first"
        return Result(state, tables=[Table("coefficients", title, table.rename_axis("term"))])

    # From the estimator's intercept and coefficients to those of the terms.
    conversion = np.column_stack([np.eye(len(terms), 1), terms])
    names = pd.Index(["intercept", *terms.index[1:]], name="term")
    table = pd.DataFrame(conversion @ weights.T, names, columns)
    values = table.squeeze(axis=1)  # a Series, unless each class has a column
    metrics = {"coefficients": values.iloc[1:].T, "intercept": values.iloc[0]}
    tests = p_values.Tests()
    findings = []
    if not per_class:
        tests = p_values.report(state, model, conversion, values)
        table = table.assign(**tests.columns)
        metrics |= {f"{name}s": table[name].iloc[1:] for name in tests.columns}
        findings = [f"{model.name} on the training set: {outcome} = {_equation(state, values)}."]
    title = f"Coefficients of {outcome}, in the data's own units"
    tables = [Table("coefficients", title, table, 60)]
    return Result(
        state, metrics, findings, cautions=tests.cautions, notes=tests.notes, tables=tables
    )


def terms_of(state: State, model: Model) -> pd.DataFrame | None:
    """The `linear_terms.expansion` of the model's inputs, unless they are too many to trace."""
    if any(stage.sparse for stage in state.preprocessing):
        return None
    try:
        return linear_terms.expansion(model.stages, model.columns)
    except linear_terms.TooManyTermsError:
        return None


def not_converged(state: State, model: Model) -> list[str]:
    """On features of very different scales, lbfgs may stop far from the optimum, and not warn."""
    learner = model.learner
    if (
        model.name != "LogisticRegression"
        or learner.solver != "lbfgs"
        or learner.class_weight
        or not learner.fit_intercept
        or learner.n_iter_.max() >= learner.max_iter  # then it has warned
        or state.has_images
        or any(stage.sparse for stage in state.preprocessing)
    ):
        return []
    X = model.prepared(model.inputs(state, state.labelled))
    modelled = slice(-len(learner.coef_), None)  # of two classes, only the second has coefficients
    probabilities = learner.predict_proba(X)[:, modelled]
    residuals = (state.y_train[:, None] == learner.classes_[modelled]) - probabilities
    penalty = learner.alpha * len(X) if learner.C == "deprecated" else 1 / learner.C
    centred = np.asarray(X - X.mean(axis=0), float).T
    weights = state.train_weight[:, None]
    gradient = centred @ (weights * residuals) - penalty * learner.coef_.T
    curvature = centred**2 @ (weights * probabilities * (1 - probabilities)) + penalty
    if (gradient**2 <= curvature).all():  # no coefficient is a standard error from its optimum
        return []
    return [
        "LogisticRegression stopped before it converged, since the features differ too much in "
        "scale, so its results may be off. Add `scale` before it."
    ]


def _weights(model: Model) -> Array | None:
    """A row per class, or a single one: the intercept, then the coefficients."""
    learner = model.learner
    is_pls = type(learner).__module__.startswith("sklearn.cross_decomposition")  # it centres apart
    if not (hasattr(learner, "coef_") and hasattr(learner, "intercept_")) or is_pls:
        return None
    slopes = np.atleast_2d(learner.coef_.toarray() if issparse(learner.coef_) else learner.coef_)
    weights = np.column_stack([np.broadcast_to(learner.intercept_, len(slopes)), slopes])
    if len(weights) > 1:  # an SVC's rows are for pairs of classes
        return None if hasattr(learner, "decision_function_shape") else weights
    is_for_positive = model.is_regression or learner.classes_[-1] == model.positive
    return weights if is_for_positive else -weights


def _outcome(state: State, model: Model) -> str:
    """The left side of the model's equation."""
    if model.is_classification:
        is_logit = model.name.startswith(("LogisticRegression", "LinearDiscriminant"))
        return f"{'log-odds' if is_logit else 'score'}({state.target} = {model.positive})"
    outcome = state.label(state.target)
    if model.learner is not model.estimator:
        outcome = f"{model.estimator.func.__name__}({outcome})"
    if model.name in unpenalised.WITH_A_LINK and "LogLink" in repr(model.learner._base_loss.link):
        outcome = f"log({outcome})"
    return outcome


def _equation(state: State, coefficients: pd.Series) -> str:
    """Its right side, such as "46.3 − 0.0076 × weight (lb)". The intercept comes first."""
    slopes = coefficients.iloc[1:]
    shown = slopes.head(MOST_TERMS_IN_EQUATION).rename(state.label)
    formula = linear_formula(coefficients.iloc[0], shown.items())
    more = len(slopes) - len(shown)
    return f"{formula} + {count(more, 'more term')}" if more else formula
