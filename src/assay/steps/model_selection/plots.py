"""Scores over the folds of cross-validation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from assay.arrays import Array
from assay.plots.generic import grid
from assay.plots.theme import GREY, log_scale, one_axes
from assay.text import shorten

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def ranking(figure: Figure, means: Mapping[str, float], by_fold: Array, label: str) -> None:
    """A line for each name, with its mean and its values in `by_fold`, of shape (folds, names)."""
    axes = one_axes(figure, 1.7 + 0.3 * len(means), xlabel=label, ylim=(len(means) - 0.4, -0.6))
    rows = list(range(len(means)))
    if len(by_fold):
        axes.plot(by_fold.ravel(), rows * len(by_fold), ".", color=GREY, label="each fold")
    axes.plot(list(means.values()), rows, "D", label="mean")
    axes.set_yticks(rows, [shorten(name, 40) for name in means])
    axes.grid(axis="x")
    figure.legend(loc="outside lower center", ncols=2)


def by_setting(figure: Figure, settings: pd.DataFrame, scores: Array, label: str) -> None:
    """A panel for each hyperparameter, with a point for each setting. The best comes first."""
    panels = grid(figure, settings.shape[1], (3.1, 3.2), sharey=True)
    for axes, (address, values) in zip(panels, settings.items(), strict=True):
        if values.dtype.kind not in "if":
            values = values.astype(str)
            axes.set_xticks(range(values.nunique()), map(shorten, values.unique()), rotation=30)
            values = values.factorize()[0]
        elif 0 < 30 * values.min() < values.max():
            log_scale(axes, "x")
        axes.plot(values, scores, "o", alpha=0.6, label="each setting")
        axes.plot(values[0], scores[0], "*", ms=14, label="best setting")
        axes.set(xlabel=address, ylabel=label)
    figure.legend(handles=axes.lines, loc="outside lower center", ncols=2)
