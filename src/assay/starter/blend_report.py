"""What a blend is made of, and whether it beats the plain linear model inside it."""

from copy import copy

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models.groups import Groups
from assay.models.model import Model, Outputs
from assay.stats import model_comparison
from assay.text import count, listing, number, percent

LEVEL = 0.05


def members(state: State, model: Model) -> Result:
    blend = model.learner
    if not hasattr(blend, "losses_"):  # its weights were given, not chosen
        return Result(state)
    weights = pd.Series({name: weight for name, (weight, _) in blend.chosen_.items()})
    shares = (weights / (weights.sum() or 1)).reindex(list(blend.losses_), fill_value=0.0)
    score, losses = "log_loss", pd.Series(blend.losses_)
    if model.task == "regression":
        score, losses = "rmse", np.sqrt(losses)
    table = pd.DataFrame({"weight": shares, score: losses}).rename_axis("member")
    table = table.sort_values("weight", ascending=False, kind="stable")
    used = [f"{name} ({percent(share)})" for name, share in table["weight"].items() if share]
    findings = [f"{model.name} averages {listing(used, 9)}."] if used else []
    if logged := [name for name in table.index if name.startswith("log_")]:
        findings.append(
            f"Judged in the units of {state.target}, the members that learned its logarithm "
            f"earned {percent(table['weight'][logged].sum())} of the weight."
        )
    title = f"Each member, on {count(blend.n_validated_, 'training row')} held out in turn"
    return Result(
        state,
        metrics={"weights": table["weight"]},
        findings=findings,
        tables=[Table("members", title, table)],
    )


def beside_linear(state: State, model: Model, rows: pd.DataFrame) -> Result:
    """Both on the test rows, by the loss that the weights were chosen for."""
    blend = model.estimator
    chosen = getattr(blend, "chosen_", {})  # none where the target is transformed around it
    others = [name for name, (weight, _) in chosen.items() if weight and name != "linear"]
    if state.test is None or "linear" not in chosen or not others:
        return Result(state)
    linear = copy(blend)
    linear.chosen_ = {name: [float(name == "linear"), None] for name in chosen}
    inputs, true = model.prepared(model.inputs(state, rows)), state.y(rows)
    outputs = [Outputs.of(one, inputs) for one in (blend, linear)]
    losses = [_losses(one, true) for one in outputs]
    groups = Groups.of(state, rows)
    blocks = None if groups.kind == "rows" else groups.blocks()
    gap = model_comparison.on_rows(losses[0], losses[1], blocks, in_time=groups.kind == "time")
    if model.task == "regression":
        score, words, simple = "rmse", "an RMSE", "a plain ridge regression"
        ours, theirs = (float(np.sqrt(one.mean())) for one in losses)
    else:
        score, words, simple = "log_loss", "a log loss", "a plain logistic regression"
        ours, theirs = (float(one.mean()) for one in losses)
    said = (
        f"On the same rows, {simple} has {words} of {number(theirs, 3)}, against the blend's "
        f"{number(ours, 3)}"
    )
    if gap.p_value >= LEVEL:
        said += ": the two cannot be told apart, so the simple model may do."
    else:
        said += f": the {'blend' if ours < theirs else 'simple model'} is better."
    metrics = {score: theirs, "p_value": gap.p_value}
    if model.task == "classification":
        metrics["accuracy"] = float((outputs[1].predicted == true).mean())
    return Result(state, metrics={"linear": metrics}, findings=[said])


def _losses(outputs: Outputs, true: Array) -> Array:
    if outputs.probabilities is None:
        return (outputs.predicted - true) ** 2
    is_true = outputs.probabilities.columns.to_numpy() == true[:, None]
    chances = (outputs.probabilities.to_numpy() * is_true).sum(axis=1)
    return -np.log(chances.clip(np.finfo(float).eps))
