"""Fitting one model on the training set, and again on all rows."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor

from assay.engine import departures
from assay.engine.registry import step
from assay.engine.result import Plot, Result, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import inner_splits, traits
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.models.validation import diagnostics
from assay.plots.theme import MOST_DOTS
from assay.stats.sampling import of_all, sample_of
from assay.steps.supervised import coefficients, naive_bayes
from assay.steps.supervised import plots as draw
from assay.text import count

TargetTransform = Literal["log", "log1p"] | None


def check_fitting(
    state: State, *, target_transform: TargetTransform, **options: Any
) -> list[Model]:
    """The unfitted `model` or `models` of a step, if the target can be transformed."""
    if target_transform:
        limit = 0 if target_transform == "log" else -1
        if not state.is_regression or state.y_train.min() <= limit:
            raise Mistake(
                f"{target_transform} needs a target of numbers above {limit}, which "
                f"{state.target!r} is not. Remove target_transform; with zeros, use log1p.",
                at="target_transform",
            )
    models = options.get("models") or [options["model"]]
    return [unfitted(state, model, target_transform) for model in models]


@step("fit", needs=["target"], gives=["model"], check=check_fitting, weighted=True)
def fit(state: State, *, model: Predictor, target_transform: TargetTransform = None) -> Result:
    """Fit a model, with the preprocessing pipeline before it, on the training set.

    Args:
        model: A classifier or a regressor.
        target_transform: Fit the target's `log`, or with zeros its `log1p`. Predictions and
            scores stay in the target's own units.
    """
    fitted = fit_and_report(state, unfitted(state, model, target_transform))
    answer, *findings = fitted.findings or [""]
    return replace(fitted, answer=answer, findings=findings)


def _check_refit(state: State) -> None:
    if state.test is None:
        raise Mistake("There is no `split`, so the model was fitted on all rows. Remove refit.")
    if "clusters" in state.given:
        raise Mistake("refit is for classifiers and regressors. Cluster without `split` instead.")


@step("refit", needs=["target", "model"], gives=["model"], check=_check_refit, weighted=True)
def refit(state: State) -> Result:
    """Fit the current model again on all rows, once `evaluate` has scored it."""
    scored = state.model
    assert scored is not None
    everything = state.replace(test=None)
    model = scored.with_tuned_settings().fitted(everything).with_threshold(scored.threshold)
    return Result(
        everything.replace(model=model),
        metrics={"rows": len(everything.y_train)},
        notes=[_fitted_on(everything, model)],
        findings=[
            f"The saved {model.name} was fitted again on all {len(everything.y_train):,} rows. "
            f"The scores are from the fit on the training set ({len(state.y_train):,} rows)."
        ],
    )


def unfitted(state: State, model: EstimatorSpec, target_transform: TargetTransform) -> Model:
    estimator = model.estimator
    if target_transform:
        if getattr(estimator, "final_estimator", "") is None:  # it would show no `predict` yet
            from sklearn.linear_model import RidgeCV

            reason = "It is the default, which TransformedTargetRegressor needs written out."
            estimator = departures.set_params(clone(estimator), reason, final_estimator=RidgeCV())
        forward, inverse = (np.log, np.exp) if target_transform == "log" else (np.log1p, np.expm1)
        estimator = TransformedTargetRegressor(
            estimator, func=forward, inverse_func=inverse, check_inverse=False
        )
    return Model.of(state, estimator)


def fit_and_report(state: State, model: Model) -> Result:
    """Fit a model on the training set, make it the current one, and say what it learned."""
    model = model.fitted(state)
    state = state.replace(model=model, given=state.given - {"clusters"})
    notes = [_fitted_on(state, model)]
    if unlabelled := (~state.is_test(state.table)).sum() - len(state.y_train):
        notes.append(f"Left out {count(unlabelled, 'row')} with no {state.target}.")
    cautions = diagnostics.leakage(state) + coefficients.not_converged(state, model)
    cautions += diagnostics.distorted_probabilities(model)
    own_report = traits.of(model.learner).report
    return Result(state, cautions=cautions, notes=notes, plots=_line(state, model)).merge(
        coefficients.report(state, model),
        naive_bayes.report(state, model),
        own_report(state, model) if own_report else None,
    )


def _fitted_on(state: State, model: Model) -> str:
    rows = len(state.y_train)
    learner = getattr(model.estimator, "regressor_", model.estimator)
    held_out = inner_splits.validation_rows(learner, rows)
    validation = f", with {held_out:,} more held out as a validation set" if held_out else ""
    return f"Fitted {model.name} on {count(rows - held_out, 'row')}{validation}."


def _line(state: State, model: Model) -> list[Plot]:
    """The predictions of a regression on one numeric feature, over the training rows."""
    if not model.is_regression or len(model.columns) != 1 or not state.number_features:
        return []
    (name,) = model.columns
    known = state.labelled.dropna(subset=name)
    if known.empty:
        return []
    rows = known.iloc[sample_of(known, MOST_DOTS, state.seed)]
    points = rows[name].to_numpy(float), state.y(rows)
    x = np.linspace(known[name].min(), known[name].max(), 200)
    line = x, model.predict(pd.DataFrame({name: x}))
    title = f"{model.name}: {state.target} against {name}{of_all(rows, known)}"
    labels = state.label(name), state.label(state.target)
    return [plot("line", title, draw.fitted_line, points, line, *labels)]
