"""Groups under test, estimated densities and fitted curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from assay.arrays import Array
from assay.plots.theme import BLUE, GREY, INK, ORANGE, RED, colour, one_axes
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_DOTS = 300
_LARGE = {"trillion": 1e12, "billion": 1e9, "million": 1e6}


class Strip(NamedTuple):
    some: Array
    rows: int
    mean: float
    margin: float


def strips(
    figure: Figure, groups: Mapping[str, Strip], name: str, level: float, mark: float | None
) -> None:
    axes = one_axes(figure, 1.9 + 0.5 * len(groups), xlabel=name, ylim=(len(groups) - 0.5, -0.5))
    jitter = np.random.default_rng(0)
    x = np.concatenate([one.some for one in groups.values()])
    y = np.repeat(range(len(groups)), [len(one.some) for one in groups.values()])
    sampled = any(one.rows > MOST_DOTS for one in groups.values())
    dots = f"up to {MOST_DOTS} rows of each" if sampled else "rows"
    axes.plot(x, y + jitter.uniform(-0.25, 0.25, len(y)), "o", ms=4, mew=0, alpha=0.45, label=dots)
    means, margins = np.transpose([(one.mean, one.margin) for one in groups.values()])
    interval = f"mean, with its {100 * level:g}% interval"
    axes.errorbar(
        means, range(len(groups)), xerr=margins, fmt="D", c=INK, capsize=4, label=interval
    )
    if mark is not None:
        axes.axvline(mark, color=RED, ls="--", label="tested mean")
    names = [f"{shorten(group)}\n{one.rows:,} rows" for group, one in groups.items()]
    axes.set_yticks(range(len(groups)), names)
    figure.legend(loc="outside lower center", ncols=3)


def stacked(
    figure: Figure, groups: Sequence[str], parts: Mapping[str, Array], by: str, column: str
) -> None:
    axes = one_axes(
        figure,
        max(3, 1.4 + 0.28 * len(groups)),
        xlabel="% of the group's rows",
        ylabel=shorten(by),
        xlim=(0, 100),
    )
    left, bars = np.zeros(len(groups)), list[Any]()
    for index, shares in enumerate(parts.values()):
        bars.append(axes.barh(range(len(groups)), shares, left=left, color=colour(index)))
        left = left + shares
    axes.set_yticks(range(len(groups)), [shorten(group) for group in groups])
    axes.invert_yaxis()
    figure.legend(bars, map(shorten, parts), title=shorten(column), loc="outside right center")


def densities(
    figure: Figure,
    x: Array,
    curves: Mapping[str, Array],
    name: str,
    histogram: tuple[Array, Array] | None = None,
    interval: Sequence[float] | None = None,
) -> None:
    """The last curve is the main one, and `interval` is shaded under it."""
    axes = figure.add_subplot(xlabel=name, ylabel="density")
    if histogram:
        axes.stairs(histogram[1], histogram[0], fill=True, color=GREY, alpha=0.3, label="the rows")
    *others, (label, main) = curves.items()
    for index, (other, heights) in enumerate(others, 1):
        axes.plot(x, heights, color=colour(index), lw=1.4, ls=(":", "--")[index % 2], label=other)
    axes.plot(x, main, color=BLUE, lw=2.2, label=label)
    if interval:
        inside = ((x >= interval[0]) & (x <= interval[1])).tolist()
        axes.fill_between(
            x, main, where=inside, color=BLUE, alpha=0.15, lw=0, label="its middle 95%"
        )
    axes.set_ylim(bottom=0)
    figure.legend(loc="outside lower center", ncols=2)


def large_unit(size: float) -> tuple[float, str]:
    """What to divide numbers of this size by, and the word for it."""
    fitting = [(unit, word) for word, unit in _LARGE.items() if unit <= abs(size) < 1e15]
    return fitting[0] if fitting else (1, "")


def _in_large_units(values: Array, name: str) -> tuple[float, str]:
    unit, word = large_unit(np.abs(values).max())
    return unit, shorten(name, 44) + (f", in {word}s" if word else "")


def _dots(rows: int) -> dict[str, Any]:
    size, alpha = (5, 0.85) if rows < 300 else (3, 0.35)
    return {"ls": "", "marker": "o", "color": BLUE, "ms": size, "alpha": alpha, "mew": 0}


def fitted(
    figure: Figure, points: Array, curve: Array, asked: Array, names: tuple[str, str]
) -> None:
    """`curve` and `asked` have four rows: x, y, and the margins of the curve and a new point."""
    x, y, of_curve, of_point = curve
    unit, name = _in_large_units(points[1], names[1])
    axes = figure.add_subplot(xlabel=names[0], ylabel=name)
    axes.plot(points[0], points[1] / unit, label="data", **_dots(points.shape[1]))
    axes.plot(x, y / unit, color=ORANGE, label="fitted curve")
    for margin, alpha, label in ((of_curve, 0.35, "the curve"), (of_point, 0.13, "a new point")):
        band = (y - margin) / unit, (y + margin) / unit
        axes.fill_between(x, *band, color=ORANGE, alpha=alpha, lw=0, label=f"95% for {label}")
    if asked.size:
        axes.plot(asked[0], asked[1] / unit, "D", color=INK, mec="white", ms=7, label="predicted")
    axes.grid(axis="y")
    axes.legend()


def residuals(figure: Figure, points: Array, names: tuple[str, str]) -> None:
    figure.set_size_inches(6.4, 3.4)
    unit, name = _in_large_units(points[1], names[1])
    axes = figure.add_subplot(xlabel=names[0], ylabel=f"true − fitted\n{name}")
    axes.axhline(0, color=GREY, lw=1)
    axes.plot(points[0], points[1] / unit, **_dots(points.shape[1]))
