"""Groups under test, and estimated densities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assay.plots.canvas import BLUE, GREY, INK, RED, colour
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Array = NDArray[Any]
MOST_DOTS = 300


class Strip(NamedTuple):
    some: Array
    rows: int
    mean: float
    margin: float


def strips(
    figure: Figure, groups: Mapping[str, Strip], name: str, level: float, mark: float | None
) -> None:
    figure.set_size_inches(6.4, 1.9 + 0.5 * len(groups))
    axes = figure.add_subplot(xlabel=shorten(name, 60), ylim=(len(groups) - 0.5, -0.5))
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
    figure.set_size_inches(6.4, max(3, 1.4 + 0.28 * len(groups)))
    axes = figure.add_subplot(xlabel="% of the group's rows", ylabel=shorten(by), xlim=(0, 100))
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
    axes = figure.add_subplot(xlabel=shorten(name, 60), ylabel="density")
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
