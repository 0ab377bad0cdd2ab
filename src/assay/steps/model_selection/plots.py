"""Folds, and the choices that were made on them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.plots.theme import BLUE, GREY, INK, ORANGE, log_scale
from assay.text import number, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def by_fold(figure: Figure, tested: Array, trained: Array, baseline: float, score: str) -> None:
    figure.set_size_inches(6.4, 3.8)
    axes = figure.add_subplot(xlabel="fold", ylabel=score)
    folds, size = np.arange(1, len(tested) + 1), 6 if len(tested) <= 30 else 3.5
    axes.plot(folds, trained, "s", color=ORANGE, ms=size, label="rows learned from")
    axes.plot(folds, tested, "o", color=BLUE, ms=size, label="rows left out")
    if (defined := tested[~np.isnan(tested)]).size:
        mean = defined.mean()
        axes.axhline(mean, color=BLUE, lw=1, label=f"their mean, {number(mean, 3)}")
    axes.axhline(baseline, color=GREY, ls="--", lw=1.2, label="a dummy")
    axes.locator_params(axis="x", integer=True)
    figure.legend(loc="outside lower center", ncols=4, columnspacing=1.2, handletextpad=0.4)


def _rows(
    figure: Figure, names: Sequence[str], each: Sequence[Sequence[float]], label: str, of: str
) -> Axes:
    figure.set_size_inches(6.4, 1.7 + 0.3 * len(names))
    axes = figure.add_subplot(xlabel=label, ylabel=of, ylim=(len(names) - 0.4, -0.6))
    axes.set_yticks(range(len(names)), [shorten(name, 40) for name in names])
    axes.grid(axis="x")
    if values := [(value, row) for row, folds in enumerate(each) for value in folds]:
        style: dict[str, Any] = {"color": INK, "ms": 4, "mew": 0, "alpha": 0.35}
        axes.plot(*np.array(values).T, "o", label="each fold", **style)
    return axes


def ranking(
    figure: Figure, means: Mapping[str, float], each: Sequence[Sequence[float]], score: str, of: str
) -> None:
    axes, values = _rows(figure, list(means), each, score, of), list(means.values())
    if len(values) > 1:
        axes.plot(values[1:], range(1, len(values)), "D", color=BLUE, ms=7, label="mean")
    axes.plot(values[0], 0, "D", color=ORANGE, ms=7, label="best mean")
    figure.legend(loc="outside lower center", ncols=3)


def importances(
    figure: Figure, means: Mapping[str, float], each: Sequence[Sequence[float]], label: str
) -> None:
    axes = _rows(figure, list(means), each, label, "column")
    axes.barh(range(len(means)), list(means.values()), 0.65, color=BLUE, alpha=0.75, label="mean")
    axes.axvline(0, color=GREY, lw=0.8)
    figure.legend(loc="outside lower center", ncols=2)


def by_setting(
    figure: Figure, varied: Mapping[str, Mapping[Any, Sequence[float]]], best: float, score: str
) -> None:
    """A panel per address. Each of its values has the scores of its settings, the best first."""
    figure.set_size_inches(6.4 if len(varied) < 3 else 9, 3.9)
    panels = figure.subplots(1, len(varied), sharey=True, squeeze=False)[0]
    for axes, (address, scores) in zip(panels, varied.items(), strict=True):
        named = isinstance(next(iter(scores)), str)
        values = list(scores) if named else sorted(scores)
        places = list(range(len(values))) if named else values
        if named:
            slant = 30 if sum(map(len, values)) * len(varied) > 50 else 0
            names = [shorten(value, 22) for value in values]
            axes.set_xticks(places, names, rotation=slant, ha="right" if slant else "center")
            axes.set_xlim(-0.5, len(values) - 0.5)
        elif values[0] > 0 and values[-1] > 30 * values[0]:
            log_scale(axes, "x")
        elif all(isinstance(value, int) for value in values):
            axes.locator_params(axis="x", integer=True)
        pairs = list(zip(places, (scores[value] for value in values), strict=True))
        if others := [(place, mean) for place, means in pairs for mean in means[1:]]:
            axes.plot(*np.array(others).T, "o", color=GREY, ms=4, mew=0, alpha=0.6, label="others")
        tops = [means[0] for _, means in pairs]
        joined = "o" if named or len(values) > 12 else "o-"
        axes.plot(places, tops, joined, color=BLUE, label="best with this value")
        ring: dict[str, Any] = {"ms": 13, "mfc": "none", "mec": ORANGE, "mew": 2}
        winners = [place for place, top in zip(places, tops, strict=True) if top == best]
        axes.plot(winners, [best] * len(winners), "o", label="best of all", **ring)
        axes.set_xlabel(shorten(address, 36))
        axes.grid(axis="y")
    panels[0].set_ylabel(score)
    handles = {line.get_label(): line for axes in panels for line in axes.lines}
    figure.legend(handles.values(), map(str, handles), loc="outside lower center", ncols=3)
