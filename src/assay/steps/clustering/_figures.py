"""The pictures that every clustering gets, and those that suit its kind."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from assay.arrays import Array
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.plots.theme import MOST_DOTS
from assay.stats.descriptive import view_of, within_view
from assay.stats.sampling import of_all, sample_of
from assay.steps._wording import distinctly
from assay.steps.clustering import _points, cluster_metrics
from assay.steps.clustering import plots as clustering
from assay.steps.clustering._fit import neighbours_for
from assay.steps.clustering._report import Found, point_names
from assay.steps.preprocessing import plots as preprocessing
from assay.text import count, listing, number

MOST_BANDS, MOST_LEAVES = 40, 30


@dataclass(frozen=True)
class View:
    """A linear map from the space that was clustered to named axes."""

    names: list[str]
    matrix: Array
    offset: Array

    def of(self, points: Array) -> Array:
        return points @ self.matrix + self.offset


def own_units(state: State, space: pd.DataFrame) -> View | None:
    """The way back to the data's own columns, where the recipe only shifted and stretched them."""
    names = list(space.columns)
    if not set(names) <= set(state.number_features):
        return None
    lines = []
    for clustered, name in zip(space.to_numpy().T, names, strict=True):
        own = state.train[name].to_numpy(float)
        x, y = clustered[~np.isnan(own)], own[~np.isnan(own)]
        if not len(x):
            return None
        slope = y.std() / x.std() if x.std() else 0.0
        lines.append((slope, y.mean() - slope * x.mean()))
        if not np.allclose(slope * x + lines[-1][1], y, atol=1e-6 * y.std()):
            return None
    slopes, offsets = np.transpose(lines)
    return View([state.label(name) for name in names], np.diag(slopes), offsets)


def flat_view(state: State, space: pd.DataFrame) -> View:
    """The columns themselves if there are only one or two, or else the principal components."""
    if (width := space.shape[1]) <= 2:
        names = [_axis_name(state, str(name)) for name in space]
        return own_units(state, space) or View(names, np.eye(width), np.zeros(width))
    sample = space.to_numpy()[sample_of(len(space), MOST_DOTS, state.seed)]
    with np.errstate(invalid="ignore"):  # rows that are all alike have no shares of variance
        pca = PCA(2, random_state=0).fit(sample)
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    names = [f"component {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)]
    return View(names, pca.components_.T, -pca.components_ @ pca.mean_)


def _axis_name(state: State, column: str) -> str:
    """Scikit-learn numbers what a projection makes from 0, as in pca0; `reduce` does from 1."""
    made = None if column in state.features else re.fullmatch(r"_?[a-z]*(\d+)", column)
    return f"component {int(made[1]) + 1}" if made else f"{column}, as prepared"


def show(found: Found) -> list[Result | None]:
    others = Result(found.state, plots=[*_mean_images(found), *_silhouettes(found)])
    return [_tree(found), _scatters(found), others, _memberships(found), _density(found)]


def _scatters(found: Found) -> Result:
    """A flat view of the whole space, and the three columns that differ most between clusters."""
    state, labels, width = found.state, found.labels, found.points.shape[1]
    shown = sample_of(len(labels), MOST_DOTS, state.seed)

    def scatter(name: str, title: str, values: Array, axes: list[str], **more: Any) -> Plot:
        drawn, moved = within_view(values[shown])
        title += of_all(len(shown), len(labels)) + moved
        centres = cluster_metrics.means(values, labels).clip(*view_of(values[shown]))
        return plot(name, title, clustering.scatter, drawn, labels[shown], axes, centres, **more)

    view = flat_view(state, found.space)
    flat, names = view.of(found.points), view.names
    if width == 1:
        flat, names = np.column_stack([flat, labels]), [*names, "cluster"]
    title = "Clusters, in the plane of most variance" if width > 2 else "Clusters"
    marks = {"ellipses": _ellipses(found, view), "ids": point_names(state)}
    plots = [scatter("clusters_2d", title, flat, names, **marks)]
    places = pd.DataFrame(flat[shown], columns=names)
    places.insert(2, "cluster", labels[shown], allow_duplicates=True)
    if len(found.sizes) > 1 and len(numbers := state.number_features) >= 3:
        between = found.sizes @ np.square(found.profile.deviations[:, : len(numbers)])
        telling = [numbers[n] for n in np.argsort(-between, kind="stable")[:3]]
        values = state.train[telling].to_numpy(float)
        title = "Clusters, by the columns that most tell them apart"
        plots.append(scatter("clusters_3d", title, values, [state.label(n) for n in telling]))
    table = Table("map", "Where each row is drawn", places, shown=0, role="map")
    return Result(state, tables=[table], plots=plots)


def _ellipses(found: Found, view: View) -> list[tuple[Array, Array]]:
    """The mean and covariance of each of a mixture's clusters, in the view."""
    mixture, axes = found.fit.estimator, view.matrix
    if not hasattr(mixture, "covariances_") or len(view.names) != 2:
        return []
    ellipses = []
    for own in np.argsort(found.numbers)[: len(found.sizes)]:
        spread = mixture.covariances_[... if mixture.covariance_type == "tied" else own]
        seen = axes.T @ spread @ axes if spread.ndim == 2 else (axes.T * spread) @ axes
        ellipses.append((view.of(mixture.means_[own]), seen))
    return ellipses


def _mean_images(found: Found) -> list[Plot]:
    images = found.state.images(found.state.train)
    if images is None or not len(found.sizes):
        return []
    means = np.array([images[found.labels == n].mean(axis=0) for n in range(len(found.sizes))[:24]])
    greys = means / max(images.max(), 1)
    title = "Each cluster's mean image"
    if len(means) < len(found.sizes):
        title += f" (the largest {len(means)} clusters)"
    return [plot("mean_images", title, preprocessing.gallery, greys, "cluster", 0)]


def _silhouettes(found: Found) -> list[Plot]:
    if (mean := found.fit.silhouette) is None:
        return []
    values, sizes = found.fit.silhouettes, found.sizes[:MOST_BANDS]
    by_cluster = [values[~np.isnan(values) & (found.labels == n)] for n in range(len(sizes))]
    steps = np.linspace(0, 1, 200)
    profiles = [np.quantile(one, steps) if len(one) else 0 * steps for one in by_cluster]
    title = "How well each row fits its cluster"
    if len(found.sizes) > MOST_BANDS:
        title += f" (the largest {MOST_BANDS} clusters)"
    return [plot("silhouettes", title, clustering.silhouettes, profiles, sizes.tolist(), mean)]


def _memberships(found: Found) -> Result | None:
    estimator, state = found.fit.estimator, found.state
    if not hasattr(estimator, "predict_proba"):
        return None
    shares = estimator.predict_proba(found.points)[:, np.argsort(found.numbers)]
    highest, k = shares.max(axis=1), shares.shape[1]
    metrics = {"shared_rows": (shared := int((highest < 2 / 3).sum()))}
    metrics |= {"bic": estimator.bic(found.points)} if hasattr(estimator, "bic") else {}
    order = np.lexsort((-highest, found.labels))
    drawn = order[np.linspace(0, len(order) - 1, min(len(order), 600)).astype(int)]
    table = _points.by_row(state, state.train, {f"cluster {n}": shares[:, n] for n in range(k)})
    title = "How much each row belongs to each cluster"
    findings, cautions = [], []
    if shared:
        findings = [f"For {count(shared, 'row')}, no one cluster has a membership of two thirds."]
    if k > 1 and hasattr(estimator, "m") and highest.mean() < 1.05 / k:
        cautions = [
            "Rows belong to all clusters alike, as the centres have met. Lower m, as to 1.3."
        ]
    return Result(
        state,
        metrics=metrics,
        findings=findings,
        cautions=cautions,
        tables=[Table("memberships", title, table, 5)],
        plots=[plot("memberships", title, clustering.memberships, shares[drawn], len(order))],
    )


def _tree(found: Found) -> Result | None:
    estimator, state, k = found.fit.estimator, found.state, len(found.sizes)
    if not hasattr(estimator, "children_"):
        return None
    heights, rows = estimator.distances_, len(found.labels)
    tree = cluster_metrics.branches(estimator.children_, heights, found.labels, MOST_LEAVES)
    names = _points.row_names(state, state.train)
    leaves = [names[n] if n < rows else f"{tree.sizes[n]:,} rows" for n in tree.leaves]
    below, above = np.r_[0, heights, heights[-1] * 1.1][rows - k : rows - k + 2]
    middle = (below + above) / 2
    joins = pd.DataFrame(tree.sizes[estimator.children_], columns=["rows in one", "in the other"])
    joins.insert(0, "height", heights)
    joins = joins.set_axis(pd.RangeIndex(rows - 1, 0, -1, name="clusters once joined"))[::-1]
    linkage = getattr(estimator, "linkage", None)
    axis = f"distance at which they join ({linkage} linkage)" if linkage else "diameter when split"
    title = f"The tree, cut into {count(k, 'cluster')}"
    cut = f"Any cut between heights {listing(distinctly(below, above))} gives these clusters."
    return Result(
        state,
        findings=[cut] if k > 1 and above > below else [],
        tables=[Table("tree", "The tree, from the top", joins, 10)],
        plots=[plot("dendrogram", title, clustering.dendrogram, tree.links, leaves, middle, axis)],
    )


def _density(found: Found) -> Result | None:
    """DBSCAN's core rows, and the plot from which its eps is chosen."""
    dbscan, state, rows = found.fit.estimator, found.state, len(found.points)
    if not hasattr(dbscan, "core_sample_indices_") or dbscan.min_samples > rows:
        return None
    shown = sample_of(rows, min(1000, 5_000_000 // dbscan.min_samples), state.seed)
    search = neighbours_for(dbscan, found.points)
    reach = np.sort(search.kneighbors(found.points[shown], dbscan.min_samples)[0][:, -1])
    core = len(dbscan.core_sample_indices_)
    border = int(found.sizes.sum()) - core
    hint = f"An eps of {number(np.quantile(reach, 0.9), 2)} would make about 90% of rows core rows."
    title = f"The eps from which each row is a core row{of_all(len(shown), rows)}"
    return Result(
        state,
        metrics={"core_rows": core, "border_rows": border},
        findings=[hint] if core < rows / 2 or len(found.sizes) < 2 else [],
        plots=[plot("reach", title, clustering.reach, reach, dbscan.eps, dbscan.min_samples)],
    )
