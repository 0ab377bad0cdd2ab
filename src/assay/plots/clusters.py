"""Choosing k, and the clusters that came out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from assay.plots.canvas import GREY, INK, MARKERS, ORANGE, colour
from assay.text import number, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Array = NDArray[Any]
MOST_IN_LEGEND = 12


def by_k(
    figure: Figure, values: Mapping[int, float], name: str, mark: int | None, why: str
) -> None:
    figure.set_size_inches(6.4, 3.6)
    axes = figure.add_subplot(xlabel="number of clusters, k", ylabel=name)
    axes.plot(list(values), list(values.values()), marker="o")
    axes.set_xticks(list(values)[:: 1 + len(values) // 20])
    axes.grid(axis="y")
    if mark is not None:
        label = f"{why}: k = {mark}"
        axes.plot(mark, values[mark], "o", ms=13, mfc="none", mec=ORANGE, mew=2, label=label)
        axes.legend(loc="upper right")


def scatter(
    figure: Figure, points: Array, labels: Array, names: Sequence[str], centres: Array
) -> None:
    """Rows by cluster, in two dimensions or three."""
    in_space = points.shape[1] == 3
    figure.set_size_inches(6.4, 4.8)
    axes: Any = figure.add_subplot(projection="3d" if in_space else None)
    size, alpha = (5, 0.8) if len(points) < 1000 else (2.2, 0.45)
    for label in np.unique(labels):
        axes.plot(
            *points[labels == label].T,
            MARKERS[label % len(MARKERS)] if label >= 0 else "x",
            color=colour(label) if label >= 0 else GREY,
            label=f"cluster {label}" if label >= 0 else "noise",
            ms=size,
            mew=0 if label >= 0 else 0.8,
            alpha=alpha,
        )
    axes.plot(*centres.T, "X", color=INK, mec="white", ms=10, label="centre")
    axes.set(
        **{f"{axis}label": shorten(name, 44) for axis, name in zip("xyz", names, strict=False)}
    )
    if in_space:
        axes.locator_params(nbins=5)
        axes.set_box_aspect(None, zoom=0.9)
    if len(centres) <= MOST_IN_LEGEND:
        legend = figure.legend(loc="outside right center")
        for handle in legend.legend_handles:
            handle.set(alpha=1, markersize=7)  # type: ignore[union-attr]


def silhouettes(
    figure: Figure, profiles: Sequence[Array], sizes: Sequence[int], mean: float
) -> None:
    """Each cluster as a band as tall as its size; `profiles` are its silhouettes, sorted."""
    axes = figure.add_subplot(xlabel="silhouette of each row", ylabel="cluster")
    gap, bottom, middles = sum(sizes) * 0.02, 0.0, []
    for label, (profile, size) in enumerate(zip(profiles, sizes, strict=True)):
        heights = np.linspace(bottom + size, bottom, len(profile))
        axes.fill_betweenx(heights, profile, color=colour(label), lw=0)
        middles.append(bottom + size / 2)
        bottom += size + gap
    axes.axvline(mean, color=INK, ls="--", lw=1.2, label=f"mean {number(mean, 3)}")
    every = 1 + len(sizes) // 20
    axes.set_yticks(middles[::every], [str(label) for label in range(0, len(sizes), every)])
    axes.invert_yaxis()
    axes.legend(loc="lower right")
