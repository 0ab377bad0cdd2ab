"""Standard errors and p-values of a linear model's coefficients, and when not to trust them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from assay.arrays import Array
from assay.engine.state import State
from assay.models import preprocessing, unpenalised
from assay.models.groups import Groups
from assay.models.model import Model
from assay.stats.standard_errors import Design
from assay.text import listing, number, quoted

FEWEST_BLOCKS = 5
LEVEL, UNDERSTATED = 0.05, 1.5  # the jackknife's error must be this many times larger to be told


class Tested(NamedTuple):
    table: pd.DataFrame  # the coefficients, and their tests if there are any
    notes: list[str]
    cautions: list[str]


def tested(state: State, model: Model, conversion: Array, table: pd.DataFrame) -> Tested:
    """`conversion` makes the table's terms from the estimator's intercept and coefficients."""
    if model.name not in ("LinearRegression", "LogisticRegression"):
        return Tested(table, [], [])
    if reason := _why_untestable(model, conversion):
        return _untested(table, reason)
    learner, rows, cautions = model.learner, state.labelled, []
    inputs, groups = model.prepared(model.inputs(state, rows)), Groups.of(state, rows)
    columns, contrasts = _centred(inputs, conversion, learner.fit_intercept)
    if model.task == "classification":
        probabilities = learner.predict_proba(inputs)
        residuals = (state.y_train == learner.classes_[1]) - probabilities[:, 1]
        if np.abs(residuals).max() < 0.5:
            untested = _untested(table, "the classes are perfectly separated")
            return untested._replace(cautions=[_separated(state, "its coefficients")])
        design = Design(columns, probabilities.prod(axis=1), contrasts)
        in_doubt = np.abs(residuals) > max(1e-6, 1e-9 * len(rows))  # as near as the solver comes
        if not in_doubt.all() and (rest := Design(columns, in_doubt, contrasts)).rank < design.rank:
            unbounded = table.index[design.estimable & ~rest.estimable]
            what = (
                f"the coefficient of {quoted(unbounded)}" if len(unbounded) else "some coefficients"
            )
            cautions, design.estimable = [_separated(state, what)], rest.estimable
        errors, freedom = design.errors(), np.inf
    else:
        true = getattr(model.estimator, "func", np.asarray)(state.y_train)
        residuals = true - learner.predict(inputs)
        design = Design(columns, np.ones(len(rows)), contrasts)
        if (freedom := len(rows) - design.rank) < 1 or residuals.std() <= 1e-11 * np.ptp(true):
            return _untested(table, "the fit is exact, which leaves no noise to measure")
        errors = design.errors() * np.sqrt((residuals**2).sum() / freedom)
    notes = []
    if groups.kind != "rows":
        if (freedom := groups.blocks().max()) + 1 < FEWEST_BLOCKS:
            return _untested(table, f"there are too few {groups.blocks_in_words}")
        errors = design.clustered_errors(residuals, groups.blocks())
        notes.append(
            f"The standard errors are clustered by {freedom + 1:,} {groups.blocks_in_words}."
        )
    if np.isnan(errors).any() and not cautions:
        notes.append(
            "Terms without a standard error add up to another term, so the data cannot settle "
            "their coefficients one by one. For categories, `encode: {method: dummies}` mends this."
        )
    table = table.assign(
        standard_error=errors, p_value=_p_values(table["coefficient"], errors, freedom)
    )
    if groups.kind == "time" or (groups.kind == "rows" and model.task == "regression"):
        cautions += _understated_errors(table, design, residuals, groups)
    return Tested(table, notes, cautions)


def _why_untestable(model: Model, conversion: Array) -> str | None:
    options = model.learner.get_params()
    if any(preprocessing.needs_target(transformer) for _, transformer in model.pipeline.steps[:-1]):
        return "an earlier step chose or made the columns by looking at the target"
    if conversion[1:].any(axis=0).sum() < len(conversion) - 1:
        return "an earlier step combined the columns into fewer, which ties their coefficients"
    if options.get("positive") or options.get("class_weight"):
        return "they do not hold for constrained coefficients or weighted classes"
    if not unpenalised.is_unpenalised(model.learner):
        return "the penalty shrinks the coefficients; `penalty: none` turns it off"
    return None


def _untested(table: pd.DataFrame, reason: str) -> Tested:
    return Tested(table, [f"There are no standard errors or p-values, since {reason}."], [])


def _centred(inputs: Array, conversion: Array, has_intercept: bool) -> tuple[Array, Array]:
    """The intercept and the columns, centred so that one of years is not mistaken for it."""
    columns = np.column_stack([np.full(len(inputs), float(has_intercept)), inputs])
    contrasts = conversion * np.r_[has_intercept, np.ones(columns.shape[1] - 1)]
    if has_intercept:
        means = columns[:, 1:].mean(axis=0)
        columns[:, 1:] -= means
        contrasts[:, 1:] -= np.outer(contrasts[:, 0], means)
        columns[:, 1:] *= np.ptp(columns[:, 1:], axis=0) > 0
    return columns, contrasts


def _p_values(values: pd.Series, errors: Array, freedom: float) -> pd.Series:
    return 2 * stdtr(freedom, -(values / errors).abs())


def _separated(state: State, what: str) -> str:
    return (
        f"LogisticRegression separates the classes of {state.target} without a mistake in some or "
        f"all rows, so {what} could grow without end: do not read the size. A penalty mends this."
    )


def _understated_errors(
    table: pd.DataFrame, design: Design, residuals: Array, groups: Groups
) -> list[str]:
    """Where a jackknife sees uneven noise, or a drift that outlasts the stretches of time."""
    if groups.kind == "rows":
        errors, freedom = design.robust_errors(residuals), len(residuals) - design.rank
        why, part = "differ in size from row to row", "row"
    else:
        fifths = groups.blocks() * FEWEST_BLOCKS // (groups.blocks().max() + 1)
        errors, freedom = design.clustered_errors(residuals, fifths), FEWEST_BLOCKS - 1
        why, part = "drift over time", "fifth of the time"
    robust = _p_values(table["coefficient"], errors, freedom)
    is_understated = errors > UNDERSTATED * table["standard_error"]
    doubted = robust[is_understated & (table["p_value"] < LEVEL) & (robust > LEVEL)]
    if (doubted := doubted.drop(table.index[0], errors="ignore")).empty:
        return []
    each = listing((f"{number(p, 2)} for {name!r}" for name, p in doubted.items()), 4)
    return [
        f"Some p-values are too small, since the errors {why}. A jackknife, which leaves out each "
        f"{part} in turn, gives {each}."
    ]
