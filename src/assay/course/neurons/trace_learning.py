"""Fitting one of the textbook learners while keeping its working."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.base import clone

from assay.course.neurons import plots as draw
from assay.course.neurons.linear import DivergenceError
from assay.course.neurons.neuron import refuse_many_rows
from assay.course.neurons.trace_report import RULES, Trace
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.progress import track
from assay.text import count, listing, number

MOST_EPOCHS_KEPT = 2000
MOST_WEIGHTS_SHOWN = 10
LARGEST_TARGET = 1e140  # leaves room for a sum of squares, and for the slopes around the path
Rates = Annotated[list[Annotated[float, Field(gt=0)]], Field(max_length=8)]
Epochs = Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=30)]


def _check(
    state: State, *, model: EstimatorSpec, rates: list[float] | None, at: list[int] | None
) -> list[Model]:
    if model.name not in RULES:
        message = f"{model.name} keeps no working. Use `fit`, or one of: {', '.join(RULES)}."
        raise Mistake(message, at=("model",))
    rows, epochs = state.labelled, model.estimator.epochs
    refuse_many_rows(state, rows)
    if state.task == "classification" and (classes := rows[state.target].nunique()) != 2:
        raise Mistake(
            f"{model.name} has one output, which tells two classes apart, and {state.target!r} "
            f"has {classes:,}. Keep two with `filter`, or `fit` a KerasClassifier."
        )
    if state.task == "regression":
        largest = np.abs(state.y(rows)).max(initial=0)
        if largest and not 1 / LARGEST_TARGET < largest < LARGEST_TARGET:
            raise Mistake(
                f"The cost is a mean of squares, and {state.target!r} reaches {number(largest)}, "
                "whose square is beyond a computer's numbers. Change its unit with `derive`."
            )
    if max(at or [0]) > epochs:
        raise Mistake(f"There is no epoch {max(at or [])}: the model has {epochs:,}.", at=("at",))
    runs, limit = 1 + len(rates or []), RULES[model.name].most_visits
    if len(rows) * epochs * runs > limit:
        raise Mistake(
            f"{len(rows):,} rows × {epochs:,} epochs × {count(runs, 'rate')} is over the limit of "
            f"{limit:,} for {model.name}. Lower epochs, or put `sample` before it."
        )
    return [Model.of(state, model.estimator)]


@step("fit", needs=["table", "target"], gives=["model"], check=_check)
def trace_learning(
    state: State, *, model: Predictor, rates: Rates | None = None, at: Epochs | None = None
) -> Result:
    """Fit a textbook learner and show its working: the weights, error and boundary by epoch.

    Args:
        model: PerceptronRule, SigmoidNetwork or GradientDescentRegressor.
        rates: Other learning rates to compare with the model's own, from the same start.
        at: Epochs to report, counted from 0, which is the start. By default a few are spread out.
    """
    fitted = Model.of(state, model.estimator).fitted(state)
    learner, rows, rule = fitted.estimator, state.labelled, RULES[model.name]
    inputs = pd.DataFrame(fitted.prepared(fitted.inputs(state, rows)), rows.index).astype(float)
    last = len(learner.errors_) - 1
    asked = {min(epoch, last) for epoch in at} if at else _spread(last)
    state = state.replace(model=fitted)
    trace = Trace(state, learner, inputs, state.y(rows), sorted({0, *asked, last}))
    own, names = rule.describe(trace), rule.weight_names(trace)
    every = np.unique([*np.linspace(0, last, MOST_EPOCHS_KEPT + 1).astype(int), *trace.epochs])
    index, errors, weights = pd.Index(every, name=rule.epoch), learner.errors_, learner.history_
    curve = pd.DataFrame({rule.error: errors[every]}, index)
    history = pd.concat([curve, pd.DataFrame(weights[every], index, names)], axis=1)
    metrics = {
        f"{rule.epoch}s": last,
        "weights": dict(zip(names, weights[-1], strict=True)),
        rule.error.replace(" ", "_"): {epoch: errors[epoch] for epoch in trace.epochs},
    }
    tables = [
        Table("weights", f"The weights by {rule.epoch}", history.loc[trace.epochs], 32),
        *own.tables,
        Table("history", f"The weights through all {rule.epoch}s", history, 0),
        Table("errors", f"The {rule.error} by {rule.epoch}", curve, 0, curve=True),
    ]
    rate = getattr(learner, "rate_", learner.rate)
    curves, findings = {f"rate {rate:.4g}": errors}, list(own.findings)
    if rates:
        outcomes, curves = _by_rate(trace, sorted({rate, *rates}))
        metrics["by_rate"] = {f"{one:g}": end for one, end in outcomes["end"].items()}
        findings.append(_about_rates(outcomes, rule.error))
        shown = outcomes.rename(columns={"end": f"last {rule.error}"})
        tables.insert(1, Table("rates", "Each rate, from the same start", shown))
    lines = {name: _thinned(values) for name, values in curves.items()}
    paths = {name: _thinned(path) for name, path in zip(names, weights.T, strict=True)}
    title = f"{rule.error.capitalize()} by {rule.epoch}"
    plots = [plot("errors", title, draw.by_epoch, lines, rule.epoch, rule.error, rule.logarithmic)]
    if len(names) <= MOST_WEIGHTS_SHOWN:
        title = f"The weights by {rule.epoch}"
        plots.append(plot("weights", title, draw.by_epoch, paths, rule.epoch, "weight", False))
    notes = list(own.notes)
    if stages := [stage.name for stage in state.preprocessing]:
        notes.append(f"The weights apply to the columns after {listing(stages)}.")
    return replace(
        own,
        metrics=metrics | dict(own.metrics),
        findings=findings,
        notes=notes,
        tables=tables,
        plots=[*own.plots, *plots] if last > 1 else own.plots,
    )


def _spread(last: int) -> set[int]:
    """Every epoch of a short run; of a long one, some that thin out as learning slows."""
    if last <= 12:
        return set(range(last))
    return {1, *(last // part for part in (100, 10, 3))}


def _thinned(values: Any) -> Any:
    early = np.arange(min(len(values), 100))
    epochs = np.union1d(early, np.linspace(0, len(values) - 1, MOST_EPOCHS_KEPT).astype(int))
    return np.array([epochs, values[epochs]])


def _by_rate(trace: Trace, rates: list[float]) -> tuple[pd.DataFrame, dict[str, Any]]:
    ends, curves = {}, {}
    for rate in track(rates, "rates", len(rates)):
        try:
            other = clone(trace.learner).set_params(rate=rate).fit(trace.inputs, trace.y)
        except DivergenceError as diverged:
            ends[rate], curves[f"rate {rate:.4g}: diverges"] = np.nan, diverged.errors
        else:
            ends[rate], curves[f"rate {rate:.4g}"] = other.errors_[-1], other.errors_
    outcomes = pd.DataFrame({"end": ends}).rename_axis("rate")
    outcomes["epochs"] = [len(errors) - 1 for errors in curves.values()]
    outcomes["diverges"] = np.where(outcomes["end"].isna(), "yes", "no")
    return outcomes, curves


def _about_rates(outcomes: pd.DataFrame, error: str) -> str:
    best = outcomes.sort_values(["end", "epochs"], kind="stable").iloc[0]
    alike = outcomes[(outcomes["end"] == best["end"]) & (outcomes["epochs"] == best["epochs"])]
    does = "does best, and takes" if len(alike) == 1 else "do equally well, and take"
    sentence = (
        f"Of {count(len(outcomes), 'rate')}, {listing([f'{rate:.4g}' for rate in alike.index], 9)} "
        f"{does} the {error} to {number(best['end'])}."
    )
    if diverging := [f"{rate:g}" for rate in outcomes.index[outcomes["end"].isna()]]:
        sentence += f" At {listing(diverging, 8)} it diverges: the {error} grows without bound."
    return sentence
