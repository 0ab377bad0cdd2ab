"""Fitting one model on the training rows."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from assay.engine import departures
from assay.engine.registry import step
from assay.engine.result import Plot, Result, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import inner_splits, traits
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.models.validation import diagnostics
from assay.stats.sampling import of_all, sample_of
from assay.steps.supervised import _coefficients, _naive_bayes
from assay.steps.supervised import plots as draw
from assay.text import count

TargetTransform = Literal["log", "log1p"] | None
MOST_POINTS_DRAWN = 5000


def check_fitting(
    state: State, *, target_transform: TargetTransform, **options: Any
) -> list[Model]:
    if target_transform:
        _check_has_log(state, target_transform)
    choices = options.get("models") or [options["model"]]
    return [unfitted(state, choice, target_transform) for choice in choices]


def _check_has_log(state: State, target_transform: str) -> None:
    at = ("target_transform",)
    if state.task != "regression":
        raise Mistake(f"target_transform is for numbers, and {state.target!r} holds classes.", at)
    least = state.labelled[state.target].min()
    if least <= {"log": 0, "log1p": -1}[target_transform]:
        fix = "Use log1p, the log of one more" if least > -1 else "Remove target_transform"
        raise Mistake(f"{state.target!r} goes down to {least:g}, which has no log. {fix}.", at)


@step("fit", needs=["target"], gives=["model"], check=check_fitting)
def fit(state: State, *, model: Predictor, target_transform: TargetTransform = None) -> Result:
    """Fit a model, with the recipe before it, on the training rows.

    Args:
        model: A classifier or a regressor.
        target_transform: Learn the target's `log`, or with zeros its `log1p`. Predictions and
            scores stay in the target's own units.
    """
    fitted = fit_and_report(state, unfitted(state, model, target_transform))
    return replace(fitted, answer=next(iter(fitted.findings), ""), findings=fitted.findings[1:])


def unfitted(state: State, model: EstimatorSpec, target_transform: TargetTransform) -> Model:
    estimator = model.estimator
    if target_transform:
        from sklearn.base import clone
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.linear_model import RidgeCV

        if getattr(estimator, "final_estimator", "") is None:  # it would show no `predict` yet
            reason = "It is the default, which TransformedTargetRegressor needs written out."
            estimator = departures.set_params(clone(estimator), reason, final_estimator=RidgeCV())
        there, back = {"log": (np.log, np.exp), "log1p": (np.log1p, np.expm1)}[target_transform]
        estimator = TransformedTargetRegressor(
            estimator, func=there, inverse_func=back, check_inverse=False
        )
    return Model.of(state, estimator)


def fit_and_report(state: State, model: Model) -> Result:
    """Fit a model on all the training rows, make it the current one, and say what it learned."""
    model = model.fitted(state)
    state = state.replace(model=model, given=state.given - {"clusters"})
    learned = len(state.y_train)
    notes = [f"Fitted {model.name} on {rows_fitted(state, model)}."]
    if without := len(state.replace(table=state.table[[state.target]]).train) - learned:
        notes.append(f"Left out {count(without, 'row')} with no {state.target}.")
    cautions = diagnostics.leakage(state) + _coefficients.stopped_short(state, model)
    parts = [
        Result(state, cautions=cautions, notes=notes, plots=_line(state, model)),
        _coefficients.describe(state, model),
        _naive_bayes.describe(state, model),
    ]
    if own_report := traits.of(model.learner).report:
        parts.append(own_report(state, model))
    return Result.merge(*parts)


def rows_fitted(state: State, model: Model) -> str:
    """Such as "60 rows, with 40 more held out as a validation set"."""
    rows = len(state.y_train)
    learner = getattr(model.estimator, "regressor_", model.estimator)
    if held_out := inner_splits.validation_rows(learner, rows):
        return (
            f"{count(rows - held_out, 'row')}, with {held_out:,} more held out as a validation set"
        )
    return count(rows, "row")


def _line(state: State, model: Model) -> list[Plot]:
    """What a regression on one number predicts, over the points."""
    if model.task != "regression" or len(model.columns) != 1 or not state.number_features:
        return []
    (name,) = model.columns
    known = state.labelled.dropna(subset=name)
    if known.empty:
        return []
    rows = known.iloc[sample_of(len(known), MOST_POINTS_DRAWN, state.seed)]
    along = np.linspace(known[name].min(), known[name].max(), 200)
    line = along, model.predict(pd.DataFrame({name: along}))
    points = rows[name].to_numpy(float), state.y(rows)
    title = f"{state.target} against {name}{of_all(len(rows), len(known))}"
    labels = state.label(name), state.label(state.target)
    return [plot("line", title, draw.line_over_points, points, line, labels, model.name)]
