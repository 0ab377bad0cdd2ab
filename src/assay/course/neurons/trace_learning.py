"""Fitting one of the textbook learners while keeping its working."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.base import clone, is_classifier

from assay.arrays import Array
from assay.course.neurons import plots as draw
from assay.course.neurons.estimators import DivergenceError
from assay.course.neurons.neuron import numbered_rows, refuse_many_rows
from assay.course.neurons.trace_report import RULES, Rule, Trace
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.progress import track
from assay.text import listing

MOST_EPOCHS_KEPT = 2000
MOST_WEIGHTS_DRAWN = 10
LARGEST_TARGET = 1e140  # leaves room for a sum of squares
Rates = Annotated[list[Annotated[float, Field(gt=0)]], Field(max_length=8)]
Epochs = Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=30)]


def _check(
    state: State, *, model: EstimatorSpec, rates: list[float] | None, at: list[int] | None
) -> list[Model]:
    if model.name not in RULES:
        raise Mistake(
            f"{model.name} keeps no working. Use `fit`, or one of: {', '.join(RULES)}.", at="model"
        )
    y = state.labelled[state.target]
    epochs = model.estimator.epochs
    refuse_many_rows(state, y)
    if state.is_classification and y.nunique() != 2:
        raise Mistake(
            f"{model.name} is for two classes, and {state.target!r} has {y.nunique():,}. "
            "Keep two with `filter`, or `fit` a KerasClassifier."
        )
    if state.is_regression and not 1 / LARGEST_TARGET < (y.abs().max() or 1) < LARGEST_TARGET:
        raise Mistake(
            f"The squares of {state.target!r} are too large or too small for a computer's "
            "numbers. Change its unit with `derive`."
        )
    if at and max(at) > epochs:
        raise Mistake(f"There is no epoch {max(at)}: the model has {epochs:,}.", at="at")
    visits = len(y) * epochs * (1 + len(rates or []))
    limit = RULES[model.name].most_visits
    if visits > limit:
        raise Mistake(
            f"Rows × epochs × rates is {visits:,}, which is over the limit of {limit:,} for "
            f"{model.name}. Lower epochs, or put `sample` before it."
        )
    return [Model.of(state, model.estimator)]


@step("fit", needs=["table", "target"], gives=["model"], check=_check)
def trace_learning(
    state: State, *, model: Predictor, rates: Rates | None = None, at: Epochs | None = None
) -> Result:
    """Train epoch by epoch: by the perceptron rule, backpropagation or gradient descent.

    Args:
        model: PerceptronRule, SigmoidNetwork or GradientDescentRegressor.
        rates: Other learning rates to compare with the model's own, from the same start.
        at: Epochs to report, counted from 0, which is the start. By default a few are spread out.
    """
    rule = RULES[model.name]
    fitted = Model.of(state, model.estimator).fitted(state)
    learner = fitted.estimator
    rows = state.labelled
    inputs = numbered_rows(pd.DataFrame(fitted.prepared(fitted.inputs(state, rows)), rows.index))
    y = state.y_train
    if is_classifier(learner):
        y = np.searchsorted(learner.classes_, y)
    last = len(learner.errors_) - 1
    epochs = np.unique(np.minimum([0, *(at or _spread_out(last)), last], last)).tolist()
    names = rule.weight_names(learner, list(inputs))
    trace = Trace(state.replace(model=fitted), learner, inputs, inputs.to_numpy(), y, epochs, names)

    kept = np.union1d(np.linspace(0, last, MOST_EPOCHS_KEPT + 1).astype(int), epochs)
    errors = pd.DataFrame({rule.error: learner.errors_[kept]}, pd.Index(kept, name=rule.epoch))
    weights = pd.DataFrame(learner.history_[kept], errors.index, names)
    history = pd.concat([errors, weights], axis=1)
    title = f"The weights by {rule.epoch}"
    plots = []
    if len(names) <= MOST_WEIGHTS_DRAWN:
        plots.append(plot("weights", title, draw.by_epoch, dict(weights), rule.epoch, "weight"))
    stages = listing(stage.name for stage in state.preprocessing)
    by_epoch = Result(
        state,
        metrics={
            f"{rule.epoch}s": last,
            "weights": weights.iloc[-1].to_dict(),
            rule.error.replace(" ", "_"): errors[rule.error][epochs].to_dict(),
        },
        notes=[f"The weights apply to the columns after {stages}."] if stages else [],
        tables=[
            Table("weights", title, history.loc[epochs], 32),
            Table("history", f"The weights through all {rule.epoch}s", history, 0),
            Table("errors", f"The {rule.error} by {rule.epoch}", errors, 0, curve=True),
        ],
        plots=plots,
    )
    return rule.report(trace).merge(_compare_rates(trace, rule, rates or []), by_epoch)


def _spread_out(last: int) -> Any:
    """Every epoch of a short run; of a long one, a few that thin out as learning slows."""
    return range(last) if last <= 12 else [1, last // 100, last // 10, last // 3]


def _compare_rates(trace: Trace, rule: Rule, rates: list[float]) -> Result:
    """The training error by epoch, at the model's own learning rate and at the others."""
    own_rate = getattr(trace.learner, "rate_", trace.learner.rate)
    curves: dict[float, Array] = {own_rate: trace.learner.errors_}
    diverging = []
    for rate in track(rates, "rates", len(rates)):
        try:
            curves[rate] = clone(trace.learner).set_params(rate=rate).fit(trace.X, trace.y).errors_
        except DivergenceError as diverged:
            curves[rate] = diverged.errors
            diverging.append(rate)
    lines = {f"rate {rate:.4g}": curves[rate] for rate in sorted(curves)}
    title = f"{rule.error.capitalize()} on the training set, by {rule.epoch}"
    plots = [plot("errors", title, draw.by_epoch, lines, rule.epoch, rule.error, rule.log_scale)]
    if not rates:
        return Result(trace.state, plots=plots)

    last_error = f"last {rule.error}"
    table = pd.DataFrame(
        [(rate, errors[-1], len(errors) - 1, "no") for rate, errors in sorted(curves.items())],
        columns=["rate", last_error, "epochs", "diverges"],
    ).set_index("rate")
    table.loc[diverging, [last_error, "diverges"]] = np.nan, "yes"
    finding = f"At learning rate {listing(diverging)}, the cost on the training set diverges."
    return Result(
        trace.state,
        metrics={"by_rate": table[last_error].rename("{:g}".format).to_dict()},
        findings=[finding] if diverging else [],
        tables=[Table("rates", "Each learning rate, from the same start", table)],
        plots=plots,
    )
