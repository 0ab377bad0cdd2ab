"""Standard errors and p-values of a linear model's coefficients, and when not to trust them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from assay.arrays import Array
from assay.engine.state import State
from assay.models import preprocessing, unpenalised
from assay.models.groups import Groups
from assay.models.model import Model
from assay.models.validation.folds import groups_of
from assay.models.validation.intervals import FEWEST_BLOCKS
from assay.stats.standard_errors import Design
from assay.text import listing, number, quoted

LEVEL = 0.05
UNDERSTATED = 1.5  # the jackknife's standard error must be this many times larger for a caution


class Tests(NamedTuple):
    columns: Mapping[str, Array] = {}  # each term's standard_error and p_value, if there are any
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()


def report(state: State, model: Model, conversion: Array, coefficients: pd.Series) -> Tests:
    """`conversion` makes the terms' coefficients from the estimator's intercept and slopes."""
    if model.name not in ("LinearRegression", "LogisticRegression"):
        return Tests()
    if reason := _why_untestable(model, conversion):
        return _untested(reason)
    learner = model.learner
    groups = groups_of(state)
    X = model.prepared(model.inputs(state, state.labelled))
    columns, contrasts = _centred(X, conversion, learner.fit_intercept)
    notes = []
    cautions = []
    weights = state.train_weight

    if model.is_classification:
        probabilities = learner.predict_proba(X)
        residuals = (state.y_train == learner.classes_[1]) - probabilities[:, 1]
        if np.abs(residuals).max() < 0.5:
            return Tests(cautions=[_separated(state, coefficients.index)])
        design = Design(columns, weights * probabilities.prod(axis=1), contrasts)
        # A coefficient is unbounded if only rows that are predicted with certainty determine it.
        is_uncertain = np.abs(residuals) > max(1e-6, 1e-9 * len(X))
        uncertain = design if is_uncertain.all() else Design(columns, is_uncertain, contrasts)
        if uncertain.rank < design.rank:
            is_unbounded = design.estimable & ~uncertain.estimable
            cautions.append(_separated(state, coefficients.index[is_unbounded]))
            design.estimable = uncertain.estimable
        errors = design.errors()
        freedom = np.inf
        if state.weights:  # the classical errors would take a weight of 1,000 for 1,000 rows
            errors = design.sandwich_errors(weights * residuals)
    else:
        y = getattr(model.estimator, "func", np.asarray)(state.y_train)
        residuals = y - learner.predict(X)
        design = Design(columns, weights, contrasts)
        freedom = int(np.count_nonzero(weights)) - design.rank
        if freedom < 1 or residuals.std() <= 1e-11 * np.ptp(y):
            return _untested("the fit is exact, which leaves no noise to measure")
        errors = design.errors() * np.sqrt((weights * residuals**2).sum() / freedom)

    residuals = weights * residuals
    if groups.kind != "rows":
        freedom = groups.blocks().max()
        if freedom + 1 < FEWEST_BLOCKS:
            return _untested(f"there are too few {groups.blocks_in_words}")
        errors = design.clustered_errors(residuals, groups.blocks())
        notes.append(f"The standard errors are clustered by {groups.blocks_in_words}.")
    if np.isnan(errors).any() and not cautions:
        notes.append(
            "Terms without a standard error are collinear, so the data cannot determine their "
            "coefficients one by one. For categories, use `encode: {method: dummies}`."
        )
    if groups.kind == "time" or (groups.kind == "rows" and model.is_regression):
        cautions += _understated(coefficients, errors, freedom, design, residuals, groups)
    p_values = _p_values(coefficients, errors, freedom)
    return Tests({"standard_error": errors, "p_value": p_values}, notes, cautions)


def _why_untestable(model: Model, conversion: Array) -> str | None:
    options = model.learner.get_params()
    if any(preprocessing.needs_target(transformer) for _, transformer in model.stages):
        return "an earlier step used the target to choose or make the features"
    if conversion[1:].any(axis=0).sum() < len(conversion) - 1:
        return "an earlier step combined the features into fewer, which ties their coefficients"
    if options.get("positive") or options.get("class_weight"):
        return "they do not hold for constrained coefficients or weighted classes"
    if not unpenalised.is_unpenalised(model.learner):
        return "regularisation shrinks the coefficients; `penalty: none` turns it off"
    return None


def _untested(reason: str) -> Tests:
    return Tests(notes=[f"There are no standard errors or p-values, since {reason}."])


def _centred(X: Array, conversion: Array, has_intercept: bool) -> tuple[Array, Array]:
    """The design matrix and the contrasts, centred so that years do not look like the intercept."""
    X = np.asarray(X, float)
    if not has_intercept:
        return X, conversion[:, 1:]
    means = X.mean(axis=0)
    varies = np.ptp(X, axis=0) > 0
    columns = np.column_stack([np.ones(len(X)), (X - means) * varies])
    return columns, conversion - np.outer(conversion[:, 0], [0, *means])


def _p_values(coefficients: pd.Series, errors: Array, freedom: float) -> pd.Series:
    return 2 * stdtr(freedom, -(coefficients / errors).abs())


def _separated(state: State, terms: pd.Index) -> str:
    return (
        f"The classes of {state.target} are perfectly separated in some or all training rows, so "
        f"the coefficient of {quoted(terms) or 'some terms'} could grow without limit: do not "
        "interpret its size. Regularisation prevents this."
    )


def _understated(
    coefficients: pd.Series,
    errors: Array,
    freedom: float,
    design: Design,
    residuals: Array,
    groups: Groups,
) -> list[str]:
    """A caution where a jackknife sees heteroscedasticity, or a drift that outlasts the blocks."""
    is_significant = _p_values(coefficients, errors, freedom) < LEVEL
    if groups.kind == "rows":
        robust_errors = design.robust_errors(residuals)
        cause = "differ in variance (heteroscedasticity). Robust standard errors (HC3) give"
    else:
        fifths = groups.blocks() * FEWEST_BLOCKS // (groups.blocks().max() + 1)
        robust_errors = design.clustered_errors(residuals, fifths)
        freedom = FEWEST_BLOCKS - 1
        cause = "drift over time. Leaving out each fifth of the time in turn gives"
    robust = _p_values(coefficients, robust_errors, freedom)
    is_doubted = is_significant & (robust > LEVEL) & (robust_errors > UNDERSTATED * errors)
    doubted = robust[is_doubted].drop("intercept", errors="ignore")
    if doubted.empty:
        return []
    each = listing((f"p = {number(p, 2)} for {name!r}" for name, p in doubted.items()), 4)
    return [f"Some p-values are too small, since the training residuals {cause} {each}."]
