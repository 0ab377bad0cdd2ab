"""How a model's predictions went."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.plots.theme import BLUE, GREEN, GREY, INK, ORANGE, RED, SEQUENTIAL
from assay.text import number, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Point = tuple[float, float]
IMAGES_IN_A_ROW, IMAGES_ON_A_SHEET = 8, 24
MOST_CELLS_NUMBERED = 16
_GUIDE: dict[str, Any] = {"color": GREY, "ls": "--", "lw": 1.2}
_RING: dict[str, Any] = {"ms": 10, "mfc": "none", "mec": ORANGE, "mew": 2}
_UNIT = (-0.02, 1.02)


def _points(axes: Axes, x: Array, y: Array, label: str | None = None) -> None:
    size, alpha = (5, 0.65) if len(x) < 500 else (3.5, 0.35)
    axes.plot(x, y, "o", color=BLUE, ms=size, mew=0, alpha=alpha, label=label)


def line_over_points(
    figure: Figure, points: Sequence[Array], line: Sequence[Array], labels: Sequence[str], name: str
) -> None:
    axes = figure.add_subplot(xlabel=shorten(labels[0], 60), ylabel=shorten(labels[1], 44))
    _points(axes, points[0], points[1], "training rows")
    axes.plot(*line, color=ORANGE, lw=2.4, label=name)
    axes.legend(loc="upper left" if line[1][-1] >= line[1][0] else "upper right")


def predicted_against_true(figure: Figure, true: Array, predicted: Array, label: str) -> None:
    label = shorten(label, 34)
    axes = figure.add_subplot(xlabel=f"true {label}", ylabel=f"predicted {label}")
    _points(axes, true, predicted)
    axes.axline((true[0], true[0]), slope=1, label="a perfect prediction", **_GUIDE)
    figure.legend(loc="outside lower center")


def residuals(figure: Figure, true: Array, predicted: Array, label: str) -> None:
    axes = figure.add_subplot(xlabel=f"predicted {shorten(label, 50)}", ylabel="true − predicted")
    errors = true - predicted
    _points(axes, predicted, errors)
    axes.axhline(0, **_GUIDE)
    if len(true) >= 60:
        bands = np.array_split(predicted.argsort(), min(10, len(true) // 20))
        middles = np.array([(predicted[band].mean(), errors[band].mean()) for band in bands])
        axes.plot(*middles.T, color=ORANGE, label="mean of the nearby residuals")
        figure.legend(loc="outside lower center")


def over_time(
    figure: Figure, moments: Array, true: Array, predicted: Array, labels: Sequence[str]
) -> None:
    figure.set_size_inches(9, 3.6)
    axes = figure.add_subplot(xlabel=shorten(labels[0], 60), ylabel=shorten(labels[1], 36))
    axes.plot(moments, true, color=BLUE, lw=1.3, label="true")
    axes.plot(moments, predicted, color=ORANGE, lw=1.3, label="predicted")
    if moments.dtype.kind == "M":
        from matplotlib.dates import ConciseDateFormatter

        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    elif (moments % 1 == 0).all():
        axes.locator_params(axis="x", integer=True)
    figure.legend(loc="outside right center")


def confusion(figure: Figure, counts: Array, classes: Sequence[Any], name: str) -> None:
    size = len(classes)
    figure.set_size_inches(6.4, 4.2 if size <= 5 else 5.6)
    name = shorten(name, 30)
    axes = figure.add_subplot(xlabel=f"predicted {name}", ylabel=f"true {name}")
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    image = axes.imshow(shares, cmap=SEQUENTIAL, vmin=0, vmax=1)
    ticks = range(0, size, 1 + size // 26)
    names = [shorten(classes[index], 16) for index in ticks]
    slanted = sum(map(len, names)) > 36
    axes.set_xticks(
        ticks, names, rotation=45 if slanted else 0, ha="right" if slanted else "center"
    )
    axes.set_yticks(ticks, names)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.colorbar(image, label="share of the true class", shrink=0.7)
    if size > MOST_CELLS_NUMBERED:
        return
    for (row, column), value in np.ndenumerate(counts):
        share = shares[row, column]
        text = f"{value:,}\n{share:.1%} of the row" if size == 2 and value else f"{value:,}"
        ink = "white" if share > 0.55 else INK if value else GREY
        style = {"color": ink, "size": 9.5 if size <= 6 else 8, "in_layout": False}
        axes.text(column, row, text, ha="center", va="center", **style)  # type: ignore[arg-type]


def roc(figure: Figure, curves: Mapping[Any, Sequence[Any]], here: Point | None = None) -> None:
    axes = figure.add_subplot(
        xlabel="false positive rate", ylabel="true positive rate", xlim=_UNIT, ylim=_UNIT
    )
    for name, (alarms, found, area) in curves.items():
        axes.plot(alarms, found, label=f"{shorten(name, 20)}: AUC {area:.3f}")
    axes.plot([0, 1], [0, 1], label="chance", **_GUIDE)
    if here:
        axes.plot(*here, "o", label="the model's threshold", **_RING)
    axes.legend(loc="lower right", fontsize=9.5 if len(curves) < 6 else 8)


def precision_recall(
    figure: Figure, recall: Array, precision: Array, chance: float, here: Point | None
) -> None:
    axes = figure.add_subplot(xlabel="recall", ylabel="precision", xlim=_UNIT, ylim=_UNIT)
    axes.plot(recall, precision, drawstyle="steps-post", label="at each threshold")
    axes.axhline(chance, label="chance", **_GUIDE)
    if here:
        axes.plot(*here, "o", label="the model's threshold", **_RING)
    axes.legend(loc="lower left" if chance > 0.22 else "center left")


def calibration(figure: Figure, said: Array, seen: Array, bounds: Array, about: str) -> None:
    axes = figure.add_subplot(xlim=_UNIT, ylim=_UNIT, ylabel="share for which it was so")
    axes.set_xlabel(f"predicted probability of {shorten(about, 40)}")
    axes.plot([0, 1], [0, 1], label="perfectly calibrated", **_GUIDE)
    axes.vlines(said, *bounds.T, color=BLUE, lw=1, alpha=0.6)
    axes.plot(said, seen, "o-", label="rows of like probability, with 95% intervals")
    figure.legend(loc="outside lower center", ncols=2)


def judged_images(
    figure: Figure,
    images: Array,
    true: Sequence[Any],
    predicted: Sequence[Any],
    chances: Array | None,
) -> None:
    lines = -(-len(images) // IMAGES_IN_A_ROW)
    figure.set_size_inches(9, 0.75 + 1.45 * lines)
    # One axes for all: an axes each would take most of a second.
    axes = figure.add_subplot()
    for index, image in enumerate(images):
        line, x = divmod(index, IMAGES_IN_A_ROW)
        top, side = line * 1.3, 0.88 / max(image.shape[:2])
        height, width = side * image.shape[0], side * image.shape[1]
        extent = (x - width / 2, x + width / 2, top + height, top)
        pixels = image[..., :3] if image.shape[2] >= 3 else image[..., 0]
        axes.imshow(pixels, cmap="gray", vmin=0, vmax=images.max(), extent=extent)
        right = true[index] == predicted[index]
        text = shorten(predicted[index], 10) + (
            "" if chances is None else f" ({chances[index]:.0%})"
        )
        text += "" if right else f"\ntruly {shorten(true[index], 11)}"
        ink = INK if right else RED
        axes.text(x, top + height + 0.04, text, ha="center", va="top", size=8.5, color=ink)
    axes.set(xlim=(-0.5, IMAGES_IN_A_ROW - 0.5), ylim=(lines * 1.3 - 0.05, -0.02))
    axes.set_axis_off()
    figure.supxlabel("the predicted class (and its probability); mistakes are in red", size=9.5)


def by_threshold(
    figure: Figure, thresholds: Array, lines: Mapping[str, Array], chosen: float
) -> None:
    figure.set_size_inches(6.4, 5 if "cost" in lines else 4.2)
    panels = figure.subplots(1 + ("cost" in lines), sharex=True, squeeze=False)[:, 0]
    flags_some = np.where(lines["recall"] > 0, 1, np.nan)
    panels[0].plot(thresholds, lines["precision"] * flags_some, color=BLUE, label="precision")
    panels[0].plot(thresholds, lines["recall"], color=ORANGE, label="recall")
    panels[0].plot(thresholds, lines["f1"], color=GREEN, label="F1")
    panels[0].set(ylabel="score", ylim=(-0.02, 1.02))
    if "cost" in lines:
        panels[1].plot(thresholds, lines["cost"], color=RED)
        panels[1].set_ylabel("cost of mistakes per row")
    for axes in panels:
        axes.axvline(chosen, color=INK, ls="--", lw=1.2, label=f"chosen: {number(chosen, 3)}")
        axes.grid(axis="y")
    panels[-1].set_xlabel("threshold on the probability")
    figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=4)
