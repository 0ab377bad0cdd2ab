"""What `fit` says and shows about a neural network."""

from typing import Any

import numpy as np
import pandas as pd

from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.models.model import Model
from assay.networks import plots as draw
from assay.text import count, number, percent


def describe(state: State, model: Model) -> Result:
    # With a target transform, the network sits inside another estimator.
    network = getattr(model.estimator, "regressor_", model.estimator)
    layers = pd.DataFrame(network.summary_, columns=["layer", "output shape", "parameters"])
    history = pd.DataFrame(network.history_)
    history.insert(0, "epoch", history.index + 1)
    best = history.iloc[network.best_epoch_ - 1]
    metrics = {
        "parameters": int(layers["parameters"].sum()),
        "epochs": len(history),
        "best_epoch": network.best_epoch_,
        **{name: best[name] for name in history if name.startswith("validation_")},
    }
    unit = state.label(state.target) if network is model.estimator else "the transformed target"
    names = {"loss": "loss", "accuracy": "accuracy"}
    if network.score_name == "mae":
        names = {"loss": "loss (1 is predicting the mean)", "mae": f"mean absolute error in {unit}"}
    return Result(
        state,
        metrics=metrics,
        answer=_summary(network, metrics, unit),
        findings=_advice(network, history),
        cautions=_cautions(state, network, best),
        tables=[
            Table("layers", "The layers", layers, shown=60),
            Table("history", "Training, epoch by epoch", history, curve=True),
        ],
        plots=[_curves(network, *pair) for pair in names.items() if len(history) > 1],
        facts={"device": network.device_, "precision": network.precision_},
    )


def _summary(network: Any, metrics: dict[str, Any], unit: str) -> str:
    epochs, size = metrics["epochs"], count(metrics["parameters"], "parameter")
    length = f"trained for {count(epochs, 'epoch')}"
    if epochs < network.epochs:
        length = f"stopped early, after {epochs} of {network.epochs} epochs"
    if not network.validation_rows_:
        return f"A network of {size} {length}, with no rows set aside for validation."
    score = metrics[f"validation_{network.score_name}"]
    reached = f"a mean absolute error of {number(score)} in {unit}"
    if network.score_name == "accuracy":
        reached = f"an accuracy of {percent(score)}"
    kept = f"It keeps the weights of epoch {network.best_epoch_}, with" if epochs > 1 else "It has"
    rows = count(network.validation_rows_, "validation row")
    chosen = ", which chose that epoch" if epochs > 1 else ""
    return f"A network of {size} {length}. {kept} {reached} on {rows}{chosen}."


def _advice(network: Any, history: pd.DataFrame) -> list[str]:
    if "validation_loss" not in history or len(history) < 3:
        return []
    lowest, last = history.loc[history["validation_loss"].idxmin()], history.iloc[-1]
    rise = last["validation_loss"] - lowest["validation_loss"]  # a loss can be below zero
    if rise > 0.1 * abs(lowest["validation_loss"]) and last["loss"] < lowest["loss"]:
        return [
            f"After epoch {lowest['epoch']:.0f} it overfits: by the end the training loss is "
            "lower, and the validation loss higher. Try dropout, weight decay or augmentation."
        ]
    earlier = history["validation_loss"].iloc[: -max(1, len(history) // 10)].min()
    if last["validation_loss"] < earlier - 0.05 * abs(earlier):
        return ["The validation loss was still falling at the end, so more epochs may help."]
    return []


def _cautions(state: State, network: Any, best: pd.Series) -> list[str]:
    if getattr(network, "class_weight", None):
        return []  # it is meant to give up accuracy on the commonest class
    if network.score_name == "accuracy":
        _, sizes = np.unique(state.y(state.labelled), return_counts=True)
        stuck = best["accuracy"] < sizes.max() / sizes.sum() + 0.01
        guess = "naming the commonest class"
    else:
        stuck, guess = best["loss"] > 0.99, "predicting the mean"
    if not stuck or best.get("validation_loss", np.inf) < 0.8 * best["loss"]:
        return []
    return [
        f"On the training batches of epoch {network.best_epoch_}, the network does at best a "
        f"little better than {guess}. Check that its inputs are scaled, then try another learning "
        "rate or more epochs."
    ]


def _curves(network: Any, key: str, name: str) -> Plot:
    sources = {"training batches": key, "validation rows": f"validation_{key}"}
    lines = {
        label: network.history_[one] for label, one in sources.items() if one in network.history_
    }
    title = f"{'Mean absolute error' if key == 'mae' else key.capitalize()} by epoch"
    return plot(key, title, draw.curves, lines, name, network.best_epoch_)
