"""Clusterings as arrays of labels: their scores, the elbow, and whether noise would do as well."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import entr
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from assay import _compat
from assay.arrays import Array
from assay.steps.clustering.silhouette import silhouettes

PROBES, NOISES, MOST_AXES = 300, 3, 30


def numbers_by_size(labels: Array, clusters: int = 0) -> Array:
    """A number for each label: 0 for the largest cluster, ties going to the earlier first row.

    Labels that no row has, up to `clusters`, come last.
    """
    rows = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[rows], minlength=clusters)
    first_rows = np.full(len(sizes), len(labels))
    np.minimum.at(first_rows, labels[rows], rows)
    return np.argsort(np.lexsort((first_rows, -sizes)))


def renumbered(labels: Array) -> Array:
    return np.append(numbers_by_size(labels), -1)[labels]  # noise stays -1


def means(values: Array, labels: Array) -> Array:
    """Each cluster's mean of each column, without gaps and noise; NaN where it has no value."""
    k = labels.max() + 1
    found = np.full((k, values.shape[1]), np.nan)
    for index, column in enumerate(values.T):
        known = (labels >= 0) & ~np.isnan(column)
        sizes = np.bincount(labels[known], minlength=k)
        sums = np.bincount(labels[known], column[known], minlength=k)
        np.divide(sums, sizes, out=found[:, index], where=sizes > 0)
    return found


def sums_of_squares(points: Array, labels: Array) -> tuple[Array, Array]:
    """Each cluster's sum of squares about its mean, and that of its mean about the grand mean."""
    points, labels = points[labels >= 0], labels[labels >= 0]
    points = points - points.mean(axis=0)
    centres = np.nan_to_num(means(points, labels))
    within = np.bincount(labels, np.square(points - centres[labels]).sum(axis=1))
    return within, np.bincount(labels) * np.square(centres).sum(axis=1)


def inertia(points: Array, labels: Array, centres: Array | None = None) -> float:
    """The sum of squared distances to the centres, which are the means unless given."""
    if centres is not None:
        return float(np.square(points - centres[labels]).sum())
    return float(sums_of_squares(points, labels)[0].sum()) if labels.max() >= 0 else 0.0


def purity(counts: Array) -> float:
    """The share of rows in their cluster's commonest class; `counts` has a row per cluster."""
    return counts.max(axis=1).sum() / counts.sum()


def entropy(counts: Array) -> float:
    """The entropy of the classes within a cluster, in bits, averaged over rows."""
    sizes = counts.sum(axis=1)
    return np.average(entr(counts / sizes[:, None]).sum(axis=1), weights=sizes) / np.log(2)


def elbow(inertia_by_k: Mapping[int, float]) -> int | None:
    """The k after which more clusters help little, or None if the curve has no such bend."""
    if len(inertia_by_k) < 3:
        return None
    ks, values = list(inertia_by_k), list(inertia_by_k.values())
    with warnings.catch_warnings(action="ignore"):  # that there is no knee, which None says
        locator = _compat.kneed().KneeLocator(ks, values, curve="convex", direction="decreasing")
    bends = locator.knee is not None and ks[0] < locator.knee < ks[-1]
    # Rounding alone can put a knee on a straight line.
    return int(locator.knee) if bends and locator.y_difference.max() > 1e-6 else None


class Iteration(NamedTuple):
    centres: Array
    labels: Array  # of each row's nearest centre
    inertia: float


def k_means_path(points: Array, starts: Array, max_iter: int) -> list[Iteration]:
    """The starts, then each move of the centres, up to the one after which no row changes."""
    middle = points.mean(axis=0)  # taken off as KMeans does, so that both settle ties alike
    labels = pairwise_distances_argmin(points - middle, starts - middle)
    path = [Iteration(starts, labels, inertia(points, labels, starts))]
    while len(path) <= max_iter and (len(path) < 2 or (path[-1].labels != path[-2].labels).any()):
        moved = KMeans(len(starts), init=path[-1].centres, n_init=1, max_iter=1).fit(points)
        path.append(Iteration(moved.cluster_centers_, moved.labels_, moved.inertia_))
    return path


class Tree(NamedTuple):
    links: list[tuple[Array, Array, int]]  # places among the leaves, heights, cluster or -1
    leaves: list[int]  # the nodes at the foot of the links; the first nodes are the rows
    sizes: Array  # the rows under each node


def branches(children: Array, heights: Array, labels: Array, most_leaves: int) -> Tree:
    """The top of a hierarchy, laid out for a dendrogram."""
    from scipy.cluster.hierarchy import dendrogram

    sizes, clusters = [1] * len(labels), labels.tolist()
    for left, right in children:
        sizes.append(sizes[left] + sizes[right])
        clusters.append(clusters[left] if clusters[left] == clusters[right] else -1)
    linkage = np.column_stack([children, heights, sizes[len(labels) :]]).astype(float)
    laid = dendrogram(linkage, most_leaves, "lastp", no_plot=True, link_color_func=str)
    links = [
        ((np.array(places) - 5) / 10, np.array(levels), clusters[int(node)])
        for places, levels, node in zip(
            laid["icoord"], laid["dcoord"], laid["color_list"], strict=True
        )
    ]
    return Tree(links, laid["leaves"], np.array(sizes))


@dataclass(frozen=True)
class Tendency:
    hopkins: float
    silhouette: float  # of k-means on the points
    silhouette_of_noise: float
    like_noise: bool


def tendency(points: Array, k: int, seed: int) -> Tendency:
    """For a few hundred points, of which more than `k` are distinct.

    Either sign alone would mislead. Hopkins' statistic is high for any bell-shaped cloud, and low
    for clusters that touch; k-means finds nothing in rings that DBSCAN tells apart at once.
    """
    generator = np.random.default_rng(seed)
    directions, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    turned = directions * (lengths / lengths[0])
    spread = turned.std(axis=0)
    box = generator.uniform(points.min(axis=0), points.max(axis=0), (PROBES, points.shape[1]))
    bell = generator.normal(0, spread, (PROBES, len(spread)))
    first_copies = np.unique(points, axis=0, return_index=True)[1]
    against_box = hopkins(points[first_copies], box)
    clumped = min(against_box, hopkins(turned[first_copies], bell)) > 0.62
    # Even noise, not a bell: of shapes with one peak it is the one that k-means flatters most.
    turned, reach = turned[:, :MOST_AXES], spread[:MOST_AXES]
    noises = (generator.uniform(-reach, reach, turned.shape) for _ in range(NOISES))
    of_noise = float(np.mean([_silhouette(noise, k, seed, starts=1) for noise in noises]))
    own = _silhouette(turned, k, seed, starts=3)
    parted = own > of_noise * (1 + 1.5 / np.sqrt(len(points)))
    return Tendency(against_box, own, of_noise, like_noise=not (clumped or parted))


def hopkins(points: Array, probes: Array) -> float:
    """0.5 where probes lie as near to points as points do to each other; up to 1 in clumps."""
    between = cdist(points, points)
    np.fill_diagonal(between, np.inf)
    from_probes = cdist(probes, points).min(axis=1).mean()
    return float(from_probes / (from_probes + between.min(axis=1).mean()))


def _silhouette(points: Array, k: int, seed: int, starts: int) -> float:
    with warnings.catch_warnings(action="ignore"):  # these fits are not the user's
        labels = KMeans(k, n_init=starts, random_state=seed).fit_predict(points)
    return float(silhouettes(points, [np.unique(labels, return_inverse=True)[1]])[0].mean())
