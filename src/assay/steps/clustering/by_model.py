"""What only some clusterers have to show: a dendrogram, ellipses, memberships or core rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram

from assay.arrays import Array
from assay.engine.result import Result, Table, plot
from assay.plots.theme import INK, ORANGE, one_axes
from assay.stats.sampling import of_all, sample_of
from assay.steps.clustering.neighbours import neighbour_search
from assay.steps.clustering.plots import LEGEND, MOST_IN_LEGEND, View
from assay.steps.clustering.report import Clustered
from assay.steps.feature_space import by_row, row_names
from assay.text import count, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LEAVES = 30
MOST_MEMBERSHIPS_DRAWN = 600


def linkage_matrix(children: Array, distances: Array) -> Array:
    """scikit-learn's tree in SciPy's form: for each merge, two nodes, a height and a size."""
    sizes = [1] * (len(children) + 1)
    for left, right in children:
        sizes.append(sizes[left] + sizes[right])
    return np.column_stack([children, distances, sizes[-len(children) :]])


def hierarchy(found: Clustered) -> Result | None:
    """The merges of hierarchical clustering, and their dendrogram."""
    estimator = found.estimator
    state = found.state
    k = len(found.sizes)
    if not hasattr(estimator, "children_"):
        return None
    linkage = linkage_matrix(estimator.children_, estimator.distances_)
    node_sizes = np.append(np.ones(len(found.labels)), linkage[:, 3]).astype(int)
    merges = pd.DataFrame(
        node_sizes[estimator.children_[::-1]],
        pd.RangeIndex(1, len(linkage) + 1, name="clusters once joined"),
        ["rows in one", "in the other"],
    )
    heights = estimator.distances_[::-1]
    merges.insert(0, "height", heights)
    levels = [1.1 * heights[0], *heights, 0]  # k clusters lie between levels k - 1 and k
    cut = (levels[k - 1] + levels[k]) / 2
    method = getattr(estimator, "linkage", None)
    axis_name = f"distance between clusters ({method} linkage)" if method else "cluster diameter"
    title = f"Dendrogram, cut into {count(k, 'cluster')}"
    names = row_names(state, state.train)
    return Result(
        state,
        tables=[Table("tree", "The merges, from the top of the dendrogram", merges, 10)],
        plots=[plot("dendrogram", title, _draw_dendrogram, linkage, names, cut, axis_name)],
    )


def _draw_dendrogram(
    figure: Figure, linkage: Array, names: Sequence[str], cut: float, axis_name: str
) -> None:
    axes = one_axes(figure, 5.4, xlabel=axis_name, ylabel="row, or (number of rows)")
    dendrogram(
        linkage,
        p=MOST_LEAVES,
        truncate_mode="lastp",
        orientation="right",
        labels=list(map(shorten, names)),
        leaf_font_size=8,
        color_threshold=0,  # SciPy's colours would not be those of the other figures
        ax=axes,
    )
    axes.axvline(cut, color=INK, ls="--", label="cut")
    figure.legend(loc="outside right center")


def ellipses(found: Clustered, view: View) -> list[Array]:
    """For each cluster of a Gaussian mixture, (100, 2) points at two standard deviations."""
    mixture = found.estimator
    if not hasattr(mixture, "covariances_"):
        return []
    angles = np.linspace(0, 2 * np.pi, 100)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    outlines = []
    for component in found.order[: len(found.sizes)]:
        covariance = mixture.covariances_[... if mixture.covariance_type == "tied" else component]
        weighted = (
            view.matrix.T @ covariance if covariance.ndim == 2 else view.matrix.T * covariance
        )
        _, variances, directions = np.linalg.svd(weighted @ view.matrix)
        centre = view.of(mixture.means_[component])
        outlines.append(centre + (2 * np.sqrt(variances) * circle) @ directions)
    return outlines


def memberships(found: Clustered) -> Result | None:
    """How much each row belongs to each cluster, in fuzzy c-means or a Gaussian mixture."""
    estimator = found.estimator
    state = found.state
    if not hasattr(estimator, "predict_proba"):
        return None
    shares = estimator.predict_proba(found.X)[:, found.order]
    highest = shares.max(axis=1)
    k = shares.shape[1]
    metrics = {"shared_rows": (highest < 2 / 3).sum()}
    if hasattr(estimator, "bic"):
        metrics["bic"] = estimator.bic(found.X)
    centres_coincide = k > 1 and hasattr(estimator, "m") and highest.mean() < 1.05 / k
    caution = "The centroids coincide, so rows are equally in all clusters. Lower m, say to 1.3."
    table = by_row(state, state.train, pd.DataFrame(shares).add_prefix("cluster "))
    order = np.lexsort((-highest, found.labels))
    drawn = shares[order[:: 1 + len(order) // MOST_MEMBERSHIPS_DRAWN]]
    title = "Each row's membership of each cluster"
    return Result(
        state,
        metrics=metrics,
        cautions=[caution] if centres_coincide else [],
        tables=[Table("memberships", title, table, 5)],
        plots=[plot("memberships", title, _draw_memberships, drawn)],
    )


def _draw_memberships(figure: Figure, shares: Array) -> None:
    axes = one_axes(figure, 3.4, xlabel="% of rows, sorted by cluster", ylabel="membership")
    percents = np.linspace(0, 100, len(shares))
    axes.stackplot(percents, shares.T, labels=LEGEND[:MOST_IN_LEGEND], step="mid")
    figure.legend(loc="outside right center")


def density(found: Clustered) -> Result | None:
    """DBSCAN's core rows, and the k-distance plot from which its eps is chosen."""
    dbscan = found.estimator
    X = found.X
    if not hasattr(dbscan, "core_sample_indices_") or dbscan.min_samples > len(X):
        return None
    shown = sample_of(X, min(1000, 5_000_000 // dbscan.min_samples), found.state.seed)
    distances, _ = neighbour_search(dbscan, X).kneighbors(X[shown], dbscan.min_samples)
    core_rows = len(dbscan.core_sample_indices_)
    title = f"k-distance plot, for choosing eps{of_all(shown, X)}"
    radii = np.sort(distances[:, -1])
    return Result(
        found.state,
        metrics={"core_rows": core_rows, "border_rows": found.sizes.sum() - core_rows},
        plots=[plot("reach", title, _draw_k_distances, radii, dbscan.eps, dbscan.min_samples)],
    )


def _draw_k_distances(figure: Figure, distances: Array, eps: float, min_samples: int) -> None:
    radius = f"radius that holds {min_samples:,} rows"
    axes = one_axes(figure, 3.6, xlabel="% of rows, from the densest", ylabel=radius)
    axes.plot(np.linspace(0, 100, len(distances)), distances)
    axes.axhline(eps, color=ORANGE, ls="--", label=f"eps {eps:g}: core rows lie below")
    axes.legend()
