"""The figures that every clustering gets."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from assay.arrays import Array
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.plots.points import gallery
from assay.plots.theme import MOST_DOTS
from assay.stats.descriptive import view_of, within_view
from assay.stats.sampling import of_all, sample_of
from assay.steps.clustering import plots as draw
from assay.steps.clustering.cluster_metrics import cluster_means
from assay.steps.clustering.report import Clustered
from assay.steps.feature_space import row_names

MOST_BANDS, MOST_IMAGES, MOST_NAMED = 40, 24, 30


class View(NamedTuple):
    """A linear map from the space that was clustered to named axes."""

    names: list[str]
    matrix: Array  # (features, axes)
    offset: Array

    def of(self, X: Array) -> Array:
        return X @ self.matrix + self.offset


def own_units(state: State, space: pd.DataFrame) -> View | None:
    """The map back to the data's own columns, if preprocessing only scaled them."""
    if not set(space) <= set(state.number_features):
        return None
    original = state.train[space.columns].set_axis(space.index).astype(float)
    scaled = space.where(original.notna())  # without the imputed values
    slopes = (original.std() / scaled.std()).fillna(0)
    offsets = original.mean() - slopes * scaled.mean()
    errors = (slopes * scaled + offsets - original).abs().max()
    if not all(errors <= 1e-6 * original.std()):
        return None
    return View([state.label(name) for name in space], np.diag(slopes), offsets.to_numpy())


def _axis_name(state: State, column: object) -> str:
    """scikit-learn calls a projection's columns pca0, pca1 and so on."""
    numbered = re.fullmatch(r"[a-z_]+(\d+)", str(column))
    if numbered and column not in state.features:
        return f"component {int(numbered[1]) + 1}"
    return f"{column}, after preprocessing"


def plane(state: State, space: pd.DataFrame) -> View:
    """Two axes: the features if there are at most two, or else the principal components."""
    width = space.shape[1]
    if width <= 2:
        names = [_axis_name(state, name) for name in space]
        view = own_units(state, space) or View(names, np.eye(width), np.zeros(width))
        padding = np.eye(width, 2)  # the rows of a single feature lie on a line
        names = [*view.names, "(no second feature)"][:2]
        return View(names, view.matrix @ padding, view.offset @ padding)
    sample = space.to_numpy()[sample_of(len(space), MOST_DOTS, state.seed)]
    with np.errstate(invalid="ignore"):  # identical rows have no explained variance
        pca = PCA(2, random_state=0).fit(sample)
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    names = [f"component {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)]
    return View(names, pca.components_.T, -pca.components_ @ pca.mean_)


def point_names(state: State) -> list[str]:
    """The ids of the training rows, if they are few enough to write in a figure."""
    return row_names(state, state.train) if state.id and len(state.train) <= MOST_NAMED else []


def show(found: Clustered, view: View, ellipses: Sequence[Array] = ()) -> Result:
    """The figures, and a table of where each row is drawn, which `compare` uses."""
    state = found.state
    flat = view.of(found.X)
    marks = {"ellipses": ellipses, "row_names": point_names(state)}
    plots = [_scatter(found, "clusters_2d", "Clusters", flat, view.names, **marks)]
    if len(found.sizes) > 1:
        plots += [*_in_three_dimensions(found), *_mean_images(found), _silhouettes(found)]
    places = pd.DataFrame(flat, columns=view.names)
    places.insert(2, "cluster", found.labels, allow_duplicates=True)
    places = places.iloc[sample_of(len(flat), MOST_DOTS, state.seed)]
    table = Table("map", "Where each row is drawn", places, shown=0, role="map")
    return Result(state, tables=[table], plots=plots)


def _scatter(
    found: Clustered, name: str, title: str, points: Array, axis_names: list[str], **marks: Any
) -> Plot:
    shown = sample_of(len(points), MOST_DOTS, found.state.seed)
    drawn, far_rows = within_view(points[shown])
    centres = cluster_means(points, found.labels).to_numpy()
    centres = centres.clip(*view_of(points[shown]))
    title += of_all(len(shown), len(points)) + far_rows
    return plot(
        name, title, draw.clusters, drawn, found.labels[shown], axis_names, centres, **marks
    )


def _in_three_dimensions(found: Clustered) -> list[Plot]:
    """A plot of the three features that have the most variance between the clusters."""
    state = found.state
    X = state.train[state.number_features].to_numpy(float)
    if X.shape[1] < 3:
        return []
    with warnings.catch_warnings(action="ignore"):  # a constant feature has no z-scores
        z_scores = (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0)
    between = found.sizes @ cluster_means(z_scores, found.labels).to_numpy() ** 2
    best = np.argsort(-between, kind="stable")[:3]
    title = "Clusters, in the three features that separate them best"
    names = [state.label(state.number_features[n]) for n in best]
    return [_scatter(found, "clusters_3d", title, X[:, best], names)]


def _mean_images(found: Clustered) -> list[Plot]:
    images = found.state.images(found.state.train)
    if images is None:
        return []
    white = max(images.max(), 1)
    means = {
        f"cluster {cluster}": images[found.labels == cluster].mean(axis=0) / white
        for cluster in range(min(len(found.sizes), MOST_IMAGES))
    }
    title = f"Each cluster's mean image{of_largest(found.sizes, MOST_IMAGES)}"
    return [plot("mean_images", title, gallery, means)]


def _silhouettes(found: Clustered) -> Plot:
    rows = pd.DataFrame({"cluster": found.labels, "silhouette": found.silhouettes})
    rows = rows[rows["cluster"] < MOST_BANDS].dropna()
    rows = rows.sort_values(["cluster", "silhouette"], ascending=[True, False])
    every = 1 + len(rows) // MOST_DOTS
    title = f"Silhouette plot{of_largest(found.sizes, MOST_BANDS)}"
    labels, values = rows.to_numpy()[::every].T
    return plot(
        "silhouettes", title, draw.silhouettes, labels.astype(int), values, found.silhouette
    )


def of_largest(sizes: Array, most: int) -> str:
    """What a title adds when its figure leaves out the smaller clusters."""
    return f" (the largest {most} clusters)" if len(sizes) > most else ""
