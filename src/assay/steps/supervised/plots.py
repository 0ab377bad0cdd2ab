"""A model's predictions against the true values, mostly by scikit-learn's Display classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sklearn.calibration import CalibrationDisplay
from sklearn.metrics import (
    ConfusionMatrixDisplay,
    PrecisionRecallDisplay,
    PredictionErrorDisplay,
    RocCurveDisplay,
)

from assay.arrays import Array
from assay.plots.points import gallery
from assay.plots.theme import INK, RED, SEQUENTIAL, one_axes
from assay.text import number, shorten

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MOST_CELLS_NUMBERED = 16


def fitted_line(
    figure: Figure, points: Sequence[Array], line: Sequence[Array], x_label: str, y_label: str
) -> None:
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.plot(*points, "o", ms=4, mew=0, alpha=0.5, label="training set")
    axes.plot(*line, label="prediction")
    axes.legend()


def prediction_error(figure: Figure, y_true: Array, y_pred: Array, kind: str, target: str) -> None:
    axes = figure.add_subplot()
    PredictionErrorDisplay(y_true=y_true, y_pred=y_pred).plot(
        axes, kind=kind, scatter_kwargs={"s": 16, "alpha": 0.5, "linewidths": 0}
    )
    axes.set_xlabel(f"Predicted {target}")


def over_time(figure: Figure, table: pd.DataFrame, x_label: str, y_label: str) -> None:
    figure.set_size_inches(9, 3.6)
    table.plot(ax=figure.add_subplot(), xlabel=x_label, ylabel=y_label, lw=1.3)


def confusion(figure: Figure, matrix: Array, classes: Sequence[Any]) -> None:
    axes = one_axes(figure, 5)
    labels = [shorten(label, 16) for label in classes]
    ConfusionMatrixDisplay(matrix, display_labels=labels).plot(
        ax=axes,
        cmap=SEQUENTIAL,
        include_values=len(classes) <= MOST_CELLS_NUMBERED,
        values_format=".7g",
        xticks_rotation="vertical" if sum(map(len, labels)) > 30 else "horizontal",
    )
    axes.locator_params(nbins=25)


def roc(figure: Figure, y_true: Array, y_scores: Mapping[Any, Array], weights: Array) -> None:
    """A curve for each class in `y_scores`, against the rest."""
    axes = one_axes(figure, 5)
    axes.plot([0, 1], [0, 1], "k--", lw=1, label="Chance level (AUC = 0.5)")
    for label, y_score in y_scores.items():
        RocCurveDisplay.from_predictions(
            y_true == label, y_score, sample_weight=weights, name=shorten(label), ax=axes
        )
    axes.set(xlabel="False positive rate", ylabel="True positive rate")


def precision_recall(figure: Figure, is_positive: Array, y_score: Array, weights: Array) -> None:
    axes = one_axes(figure, 5)
    PrecisionRecallDisplay.from_predictions(
        is_positive,
        y_score,
        sample_weight=weights,
        pos_label=True,
        name="Model",
        plot_chance_level=True,
        ax=axes,
    )
    axes.set(xlabel="Recall", ylabel="Precision")


def calibration(figure: Figure, is_positive: Array, probabilities: Array) -> None:
    axes = figure.add_subplot()
    bins = min(10, len(is_positive) // 15)
    CalibrationDisplay.from_predictions(
        is_positive, probabilities, n_bins=bins, strategy="quantile", name="Model", ax=axes
    )
    axes.set(xlabel="Mean predicted probability", ylabel="Fraction of positives")


def image_sheet(figure: Figure, images: Array, captions: Sequence[str], is_wrong: Array) -> None:
    """`images` has the shape (images, height, width, channels). Errors have red captions."""
    gallery(figure, dict(enumerate(images / max(images.max(), 1))))
    for axes, caption, is_error in zip(figure.axes, captions, is_wrong, strict=True):
        axes.set_title(caption, size=8, color=RED if is_error else INK)


def by_threshold(figure: Figure, scores: pd.DataFrame, chosen: float) -> None:
    """Precision, recall and F1 against the threshold; below them the cost, if there is one."""
    panels = {"score": scores[["precision", "recall", "f1"]][scores["recall"] > 0]}
    if "cost" in scores:
        panels["cost per row"] = scores[["cost"]]
    for index, (label, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(len(panels), 1, index, xlim=(0, 1), ylabel=label)
        axes.plot(curves, label=list(curves))
        axes.axvline(chosen, color=INK, ls="--", lw=1, label=f"chosen: {number(chosen, 3)}")
        axes.set_xlabel("threshold")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
