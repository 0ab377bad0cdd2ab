"""What a blend is made of, and whether it beats the plain linear model inside it."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models.groups import Groups
from assay.models.model import Model, Outputs
from assay.stats import model_comparison
from assay.text import count, listing, number, percent

SIGNIFICANCE_LEVEL = 0.05


def members(state: State, model: Model) -> Result:
    """Each member's share of the weight, and its cross-validated loss."""
    blend = model.learner
    if not hasattr(blend, "losses_"):  # its weights were given, not chosen
        return Result(state)
    weights = pd.DataFrame(blend.chosen_).iloc[0].reindex(list(blend.losses_), fill_value=0.0)
    score, losses = _as_score(model, pd.Series(blend.losses_))
    table = pd.DataFrame({"weight": weights / (weights.sum() or 1), score: losses})
    table = table.rename_axis("member").sort_values("weight", ascending=False, kind="stable")
    used = [f"{name} ({percent(share)})" for name, share in table["weight"].items() if share]
    title = f"Each member, cross-validated on {count(blend.n_validated_, 'training row')}"
    return Result(
        state,
        metrics={"weights": table["weight"]},
        findings=[f"{model.name} averages {listing(used, 9)}."] if used else [],
        tables=[Table("members", title, table)],
    )


def beside_linear(state: State, model: Model, rows: pd.DataFrame) -> Result:
    """A paired test of the blend against its linear member, by their losses on the test set."""
    blend = model.estimator
    chosen = getattr(blend, "chosen_", {})  # none where the target is transformed around it
    others = [name for name, (weight, _) in chosen.items() if weight and name != "linear"]
    if state.test is None or "linear" not in chosen or not others:
        return Result(state)
    linear = copy(blend)
    linear.chosen_ = {name: [float(name == "linear"), None] for name in chosen}
    X = model.prepared(model.inputs(state, rows))
    y_true = state.y(rows)
    linear_outputs = Outputs.of(linear, X)
    weights = state.sample_weight(rows)
    losses = [
        weights / weights.mean() * _row_losses(y_true, outputs)
        for outputs in (Outputs.of(blend, X), linear_outputs)
    ]
    groups = Groups.of(state, rows)
    blocks = None if groups.kind == "rows" else groups.blocks()
    test = model_comparison.on_rows(losses[0], losses[1], blocks, in_time=groups.kind == "time")
    score, (blend_loss, linear_loss) = _as_score(model, np.mean(losses, axis=1))
    metrics = {score: linear_loss, "p_value": test.p_value}
    if model.is_classification:
        metrics["accuracy"] = np.average(linear_outputs.predicted == y_true, weights=weights)
    verdict = "the difference is not significant, so the linear model may do"
    if test.p_value < SIGNIFICANCE_LEVEL:
        verdict = f"the {'blend' if blend_loss < linear_loss else 'linear model'} is better"
    finding = (
        f"On the test set, {score} is {number(blend_loss, 3)} for the blend and "
        f"{number(linear_loss, 3)} for a plain linear model: {verdict}."
    )
    return Result(state, metrics={"linear": metrics}, findings=[finding])


def _as_score(model: Model, mean_losses: Any) -> tuple[str, Any]:
    """The name and the values of the score that these mean losses stand for."""
    if model.is_regression:
        return "rmse", np.sqrt(mean_losses)
    return "log_loss", mean_losses


def _row_losses(y_true: Array, outputs: Outputs) -> Array:
    """Each row's squared error, or its log loss."""
    if outputs.probabilities is None:
        return (outputs.predicted - y_true) ** 2
    is_true = outputs.probabilities.columns.to_numpy() == y_true[:, None]
    probabilities = (outputs.probabilities.to_numpy() * is_true).sum(axis=1)
    return -np.log(probabilities.clip(np.finfo(float).eps))
