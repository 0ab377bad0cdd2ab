"""Choosing k, the clusters that came out, and what sets them apart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from assay.arrays import Array
from assay.plots._panels import axes_grid
from assay.plots.theme import COLOURS, GREY, INK, MARKERS, ORANGE, colour, one_axes
from assay.text import number, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_IN_LEGEND = 12


def by_k(
    figure: Figure, values: Mapping[int, float], name: str, mark: int | None, why: str
) -> None:
    axes = one_axes(figure, 3.6, xlabel="number of clusters, k", ylabel=name)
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
    ids: Sequence[str] = (),
) -> None:
    """Rows by cluster, in two dimensions or three. An ellipse is a mean and a covariance."""
    in_space = points.shape[1] == 3
    figure.set_size_inches(6.4, 4.8)
    axes: Any = figure.add_subplot(projection="3d" if in_space else None)
    dots(axes, points, labels, ids)
    turn = np.linspace(0, 2 * np.pi, 100)
    for cluster, (mean, covariance) in enumerate(ellipses):
        variances, directions = np.linalg.eigh(covariance)
        ring = directions * 2 * np.sqrt(variances.clip(0)) @ [np.cos(turn), np.sin(turn)]
        name = None if cluster else "2 standard\ndeviations"
        axes.plot(*(ring + mean[:, None]), color=colour(cluster), lw=1.3, label=name)
    if 0 < len(centres) <= MOST_IN_LEGEND:
        axes.plot(*centres.T, "X", color=INK, mec="white", ms=10, label="centre")
    for axis, name in zip("xyz", names, strict=False):
        axes.set(**{f"{axis}label": shorten(name, 26 if in_space else 60)})
    if in_space:
        axes.locator_params(nbins=5)
        axes.set_box_aspect(None, zoom=0.9)
    side_legend(figure, axes)


def dots(axes: Axes, points: Array, labels: Array, ids: Sequence[str] = ()) -> None:
    size, alpha = (5, 0.8) if len(points) < 1000 else (2.2, 0.45)
    for label in np.unique(labels.clip(max=MOST_IN_LEGEND)):
        style: dict[str, Any] = {"color": colour(label), "mew": 0, "label": f"cluster {label}"}
        marker, own = MARKERS[label % len(MARKERS)], labels == label
        if label < 0:
            marker, style = "x", {"color": GREY, "mew": 0.8, "label": "noise"}
        elif label == MOST_IN_LEGEND:
            own, style = labels >= label, {"color": COLOURS[-1], "mew": 0, "label": "smaller ones"}
        axes.plot(*points[own].T, marker, ms=size, alpha=alpha, **style)
    for name, point in zip(ids, points, strict=False):
        axes.annotate(shorten(name, 12), point, (4, 4), textcoords="offset points", size=8)
    if ids:
        axes.margins(0.1)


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


class Panel(NamedTuple):
    name: str
    values: Array  # a row per cluster: five quantiles, or the share of each category
    categories: Sequence[str] | None = None


def memberships(figure: Figure, shares: Array, rows: int) -> None:
    axes = one_axes(
        figure, 3.4, xlabel="rows, by cluster and then from the surest", ylabel="membership"
    )
    names = [f"cluster {n}" for n in range(shares.shape[1])]
    edges, steps = np.linspace(0, rows, len(shares) + 1), np.vstack([shares, shares[-1]])
    axes.stackplot(edges, steps.T, labels=names, step="post", lw=0)
    axes.set(xlim=(0, rows), ylim=(0, 1))
    if len(names) <= MOST_IN_LEGEND:
        figure.legend(loc="outside right center")


def dendrogram(
    figure: Figure,
    links: Sequence[tuple[Array, Array, int]],
    leaves: Sequence[str],
    cut: float,
    axis: str,
) -> None:
    """Each link has its places among the leaves, its heights, and its cluster or else -1."""
    axes = one_axes(
        figure, 1.6 + 0.14 * max(len(leaves), 12), xlabel=axis, ylim=(len(leaves) - 0.5, -0.5)
    )
    named = {}
    for places, heights, cluster in links:
        ink = colour(cluster) if cluster >= 0 else GREY
        (named[cluster],) = axes.plot(heights, places, color=ink, lw=1.4)
    clusters = sorted(named.keys() - {-1})[:MOST_IN_LEGEND]
    line = axes.axvline(cut, color=INK, ls="--", lw=1.2)
    axes.set_yticks(range(len(leaves)), [shorten(leaf, 24) for leaf in leaves], size=8)
    axes.set_xlim(left=0)
    figure.legend(
        [*(named[n] for n in clusters), line],
        [*(f"cluster {n}" for n in clusters), "cut"],
        loc="outside right center",
    )


def reach(figure: Figure, distances: Array, eps: float, neighbours: int) -> None:
    axes = one_axes(
        figure,
        3.6,
        xlabel="share of rows, from the most crowded",
        ylabel=f"radius that holds {neighbours:,} rows, itself included",
    )
    axes.plot(np.linspace(0, 1, len(distances)), distances)
    axes.axhline(eps, color=ORANGE, ls="--", label=f"eps {number(eps)}: core rows lie below")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.set_ylim(bottom=0)
    axes.legend(loc="best")


def iterations(
    figure: Figure,
    points: Array,
    labels: Mapping[int, Array],
    tracks: Array,
    names: Sequence[str],
    ids: Sequence[str],
) -> None:
    """A panel for each iteration in `labels`; `tracks` is by iteration, cluster and axis."""
    panels = axes_grid(figure, len(labels), 2.6, sharex=True, sharey=True)
    for axes, (iteration, nearest) in zip(panels, labels.items(), strict=True):
        dots(axes, points if names[1:] else np.column_stack([points, nearest]), nearest, ids)
        for cluster, track in enumerate(tracks[: iteration + 1].swapaxes(0, 1)):
            x, y = track[:, 0], track[:, 1] if names[1:] else np.full(len(track), cluster)
            axes.plot(x, y, ".-", color=INK, lw=1, ms=3)
            style: dict[str, Any] = {"mfc": colour(cluster), "mec": INK, "ms": 10}
            axes.plot(x[-1], y[-1], "X", label=None if cluster else "centre", **style)
        axes.set_title(f"after iteration {iteration}" if iteration else "at the start")
    figure.supxlabel(shorten(names[0], 44), size=9.5)
    figure.supylabel(shorten(names[1], 44) if names[1:] else "cluster", size=9.5)
    if tracks.shape[1] <= MOST_IN_LEGEND:
        side_legend(figure, panels[-1])


def by_column(figure: Figure, panels: Sequence[Panel]) -> None:
    for axes, (name, values, categories) in zip(
        axes_grid(figure, len(panels), 2.9), panels, strict=True
    ):
        clusters = np.arange(len(values))
        axes.set(
            title=shorten(name, 32), xlabel="cluster", xticks=clusters[:: 1 + len(values) // 11]
        )
        if categories is None:
            inks = [colour(n) for n in range(len(values))]
            axes.vlines(clusters, values[:, 0], values[:, 4], inks, lw=1.2)
            axes.bar(clusters, values[:, 3] - values[:, 1], 0.55, values[:, 1], color=inks)
            axes.hlines(values[:, 2], clusters - 0.275, clusters + 0.275, INK)
            axes.set_ylabel("5%, quartiles and 95%")
            axes.use_sticky_edges = False
            continue
        # From the far end of the palette, so that a category is not taken for a cluster.
        inks, bottoms = COLOURS[-2::-1], values.cumsum(axis=1) - values
        bars = [
            axes.bar(clusters, values[:, n], 0.7, bottoms[:, n], color=inks[n])
            for n in range(len(categories))
        ]
        axes.set(ylabel="share of rows", ylim=(0, 1))
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.legend(
            bars,
            [shorten(category, 12) for category in categories],
            loc="upper center",
            bbox_to_anchor=(0.5, -0.22),
            ncols=3,
            fontsize=8,
            columnspacing=0.8,
            handlelength=0.8,
        )


def outlier_scores(
    figure: Figure, edges: Array, shares: Mapping[str, Array], cut: float | None
) -> None:
    axes = one_axes(figure, 3.6, xlabel="outlier score (higher is more unusual)")
    axes.set_ylabel("share of the rows of each kind" if len(shares) > 1 else "share of rows")
    keys: list[Any] = [axes.stairs(heights, edges, lw=1.8) for heights in shares.values()]
    names = [shorten(name, 32) for name in shares]
    if cut is not None:
        keys.append(axes.axvline(cut, color=INK, ls="--", lw=1.2))
        names.append("unusual from here")
    figure.legend(keys, names, loc="outside lower center", ncols=3)
