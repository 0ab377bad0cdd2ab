"""What `fit` reports of a neural network."""

from typing import TYPE_CHECKING

import pandas as pd

from assay.data.labels import class_sizes
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.models.model import Model
from assay.plots.theme import INK, one_axes
from assay.text import count, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(state: State, model: Model) -> Result:
    # With a target transform, the network sits inside another estimator.
    network = getattr(model.estimator, "regressor_", model.estimator)
    layers = pd.DataFrame(network.summary_, columns=["layer", "output shape", "parameters"])
    history = pd.DataFrame(network.history_)
    history.index = pd.RangeIndex(1, len(history) + 1, name="epoch")
    best = history.loc[network.best_epoch_]
    metrics = {
        "parameters": int(layers["parameters"].sum()),
        "epochs": len(history),
        "best_epoch": network.best_epoch_,
        **best.filter(like="validation_"),
    }
    labels = {"loss": "loss", "accuracy": "accuracy"}
    if network.score_name == "mae":
        unit = state.label(state.target) if network is model.estimator else "the transformed target"
        labels = {"loss": "loss (1 is predicting the mean)", "mae": f"MAE in {unit}"}
    answer = (
        f"A network of {count(metrics['parameters'], 'parameter')} was trained for {len(history)} "
        f"of {count(network.epochs, 'epoch')}, and keeps the weights of epoch {best.name}."
    )
    if network.validation_rows_:
        score = best[f"validation_{network.score_name}"]
        answer += (
            f" On the validation set ({count(network.validation_rows_, 'row')}), its "
            f"{labels[network.score_name]} is {number(score, 3)}."
        )
    return Result(
        state,
        metrics=metrics,
        answer=answer,
        cautions=[] if getattr(network, "class_weight", None) else _not_learning(state, best),
        tables=[
            Table("layers", "The layers", layers, shown=60),
            Table("history", "Training, epoch by epoch", history.reset_index(), curve=True),
        ],
        plots=[
            plot(
                score,
                f"Learning curve: {label}",
                _curves,
                history.filter(like=score),
                label,
                best.name,
            )
            for score, label in labels.items()
            if len(history) > 1
        ],
        facts={"device": network.device_, "precision": network.precision_},
    )


def _not_learning(state: State, best: pd.Series) -> list[str]:
    """A caution if the kept epoch's training scores are hardly better than the baseline's."""
    is_stuck = best["loss"] > 0.99
    if "accuracy" in best:
        is_stuck = best["accuracy"] < class_sizes(state.y_train).max() / len(state.y_train) + 0.01
    if not is_stuck or best.get("validation_loss", best["loss"]) < 0.8 * best["loss"]:
        return []
    return [
        "On the training set, the network is hardly better than the baseline. Check that its "
        "inputs are scaled, then try another learning rate or more epochs."
    ]


def _curves(figure: "Figure", scores: pd.DataFrame, label: str, best_epoch: int) -> None:
    """One score by epoch. Its columns are for the training set and, if any, the validation set."""
    axes = one_axes(figure, 3.6, xlabel="epoch", ylabel=label)
    axes.plot(scores, marker=".", label=["training set", "validation set"][: scores.shape[1]])
    axes.axvline(best_epoch, color=INK, ls="--", label=f"kept: epoch {best_epoch}")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
