"""Choosing k, and the clusters that came out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from assay.plots.canvas import COLOURS, GREY, INK, MARKERS, ORANGE, colour
from assay.text import number, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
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
        axes.legend(loc="best")


def scatter(
    figure: Figure,
    points: Array,
    labels: Array,
    names: Sequence[str],
    centres: Array,
    ellipses: Sequence[tuple[Array, Array]] = (),
) -> None:
    """Rows by cluster, in two dimensions or three. An ellipse is a mean and a covariance."""
    in_space = points.shape[1] == 3
    figure.set_size_inches(6.4, 4.8)
    axes: Any = figure.add_subplot(projection="3d" if in_space else None)
    dots(axes, points, labels)
    turn = np.linspace(0, 2 * np.pi, 100)
    for cluster, (mean, covariance) in enumerate(ellipses):
        variances, directions = np.linalg.eigh(covariance)
        ring = directions * 2 * np.sqrt(variances.clip(0)) @ [np.cos(turn), np.sin(turn)]
        name = None if cluster else "2 standard\ndeviations"
        axes.plot(*(ring + mean[:, None]), color=colour(cluster), lw=1.3, label=name)
    if 0 < len(centres) <= MOST_IN_LEGEND:
        axes.plot(*centres.T, "X", color=INK, mec="white", ms=10, label="centre")
    axes.set(
        **{f"{axis}label": shorten(name, 44) for axis, name in zip("xyz", names, strict=False)}
    )
    if in_space:
        axes.locator_params(nbins=5)
        axes.set_box_aspect(None, zoom=0.9)
    side_legend(figure, axes)


def dots(axes: Axes, points: Array, labels: Array) -> None:
    size, alpha = (5, 0.8) if len(points) < 1000 else (2.2, 0.45)
    for label in np.unique(labels.clip(max=MOST_IN_LEGEND)):
        style: dict[str, Any] = {"color": colour(label), "mew": 0, "label": f"cluster {label}"}
        marker, own = MARKERS[label % len(MARKERS)], labels == label
        if label < 0:
            marker, style = "x", {"color": GREY, "mew": 0.8, "label": "noise"}
        elif label == MOST_IN_LEGEND:
            own, style = labels >= label, {"color": COLOURS[-1], "mew": 0, "label": "smaller ones"}
        axes.plot(*points[own].T, marker, ms=size, alpha=alpha, **style)


def side_legend(figure: Figure, axes: Axes) -> None:
    handles, names = axes.get_legend_handles_labels()
    for handle in figure.legend(handles, names, loc="outside right center").legend_handles:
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
    figure.legend(loc="outside lower center")
