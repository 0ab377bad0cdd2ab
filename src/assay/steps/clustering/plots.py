"""Drawing the choice of k, and the clusters that came out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from assay.arrays import Array
from assay.plots.points import dots
from assay.plots.theme import INK, ORANGE, colour, one_axes
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_IN_LEGEND = 12
LEGEND = [*(f"cluster {n}" for n in range(MOST_IN_LEGEND)), "smaller clusters", "noise"]


class View(NamedTuple):
    """A linear map from the space that was clustered to named axes."""

    names: list[str]
    matrix: Array  # (features, axes)
    offset: Array

    def of(self, X: Array) -> Array:
        return X @ self.matrix + self.offset


def by_k(
    figure: Figure, scores: Mapping[int, float], axis_name: str, best: int | None, reason: str
) -> None:
    """A score against k, with a ring around the best k."""
    axes = one_axes(figure, 3.6, xlabel="number of clusters, k", ylabel=axis_name)
    axes.plot(list(scores), list(scores.values()), marker="o")
    axes.locator_params(axis="x", integer=True)
    if best is not None:
        label = f"{reason}: k = {best}"
        axes.plot(best, scores[best], "o", ms=13, mfc="none", mec=ORANGE, mew=2, label=label)
        axes.legend()


def clusters(
    figure: Figure,
    points: Array,
    labels: Array,
    axis_names: Sequence[str],
    centres: Array,
    ellipses: Sequence[Array] = (),
    row_names: Sequence[str] = (),
) -> None:
    """The rows, coloured by cluster, in two or three dimensions."""
    is_3d = len(axis_names) == 3
    axes: Any = one_axes(figure, 4.8, projection="3d" if is_3d else None)
    axes.locator_params(nbins=5)  # each tick takes a millisecond to draw
    cluster_dots(axes, points, labels, centres, row_names)
    for cluster, ellipse in enumerate(ellipses):
        axes.plot(
            *ellipse.T, color=colour(cluster), label="" if cluster else "2 standard\ndeviations"
        )
    for axis, name in zip("xyz", axis_names, strict=False):
        axes.set(**{f"{axis}label": shorten(name, 26 if is_3d else 60)})
    if is_3d:
        axes.set_box_aspect(None, zoom=0.9)  # leaves room for the labels
    figure.legend(loc="outside right center")


def cluster_dots(
    axes: Axes, points: Array, labels: Array, centres: Array, row_names: Sequence[str]
) -> None:
    dots(axes, points, labels.clip(max=MOST_IN_LEGEND), LEGEND, row_names)
    if 0 < len(centres) <= MOST_IN_LEGEND:
        axes.plot(*centres.T, "X", color=INK, mec="white", ms=10, zorder=3, label="centroid")


def silhouettes(figure: Figure, labels: Array, values: Array, mean: float | None) -> None:
    """Each row's silhouette as a thin bar. The rows are sorted by cluster, then by silhouette."""
    axes: Any = figure.add_subplot(xlabel="silhouette of each row", ylabel="cluster")
    middles = {}
    for cluster in np.unique(labels):
        own = np.flatnonzero(labels == cluster)
        edges = np.append(own, own[-1] + 1)
        axes.stairs(values[own], edges, orientation="horizontal", fill=True, color=colour(cluster))
        middles[cluster] = edges.mean()
    axes.set_yticks(list(middles.values()), list(middles))
    axes.invert_yaxis()
    axes.axvline(mean, color=INK, ls="--", label=f"mean {mean:.3f}")
    figure.legend(loc="outside lower center")
