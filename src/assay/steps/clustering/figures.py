"""The figures that every clustering gets."""

from collections.abc import Sequence
from typing import Any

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
from assay.steps.clustering.plots import View
from assay.steps.clustering.profiles import Profile
from assay.steps.clustering.report import Clustered
from assay.steps.feature_space import row_names

MOST_BANDS = 40
MOST_IMAGES = 24
MOST_NAMED = 30


def plane(state: State, space: pd.DataFrame) -> View:
    """Two axes: the features if there are at most two, or else the principal components."""
    if space.shape[1] <= 2:
        from assay.steps.clustering.feature_axes import features_as_plane

        return features_as_plane(state, space)
    sample = space.to_numpy()[sample_of(space, MOST_DOTS, state.seed)]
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
    plots = [
        _scatter(found, "clusters_2d", "Clusters", flat, view.names, ellipses, point_names(state))
    ]
    if len(found.sizes) > 1:
        plots += [*_in_three_dimensions(found), *_mean_images(found), _silhouettes(found)]
    places = pd.DataFrame(flat, columns=view.names)
    places.insert(2, "cluster", found.labels, allow_duplicates=True)
    places = places.iloc[sample_of(flat, MOST_DOTS, state.seed)]
    table = Table("map", "Where each row is drawn", places, shown=0, role="map")
    return Result(state, tables=[table], plots=plots)


def _scatter(
    found: Clustered, name: str, title: str, points: Array, axis_names: list[str], *marks: Any
) -> Plot:
    shown = sample_of(points, MOST_DOTS, found.state.seed)
    drawn, far_rows = within_view(points[shown])
    centres = cluster_means(points, found.labels).to_numpy()
    centres = centres.clip(*view_of(points[shown]))
    title += of_all(shown, points) + far_rows
    return plot(name, title, draw.clusters, drawn, found.labels[shown], axis_names, centres, *marks)


def _in_three_dimensions(found: Clustered) -> list[Plot]:
    """A plot of the three features that have the most variance between the clusters."""
    features = found.state.train[found.state.number_features].astype(float)
    if features.shape[1] < 3:
        return []
    z_scores = Profile(found.state, features, found.labels).z_scores
    between = found.sizes @ z_scores**2
    best = features.iloc[:, np.argsort(-between, kind="stable")[:3]]
    title = "Clusters, in the three features that separate them best"
    return [_scatter(found, "clusters_3d", title, best.to_numpy(), [*map(found.state.label, best)])]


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
    is_drawn = (found.labels < MOST_BANDS) & np.isfinite(found.silhouettes)
    labels = found.labels[is_drawn]
    values = found.silhouettes[is_drawn]
    order = np.lexsort([-values, labels])[:: 1 + len(labels) // MOST_DOTS]
    title = f"Silhouette plot{of_largest(found.sizes, MOST_BANDS)}"
    return plot(
        "silhouettes", title, draw.silhouettes, labels[order], values[order], found.silhouette
    )


def of_largest(sizes: Array, most: int) -> str:
    """What a title adds when its figure leaves out the smaller clusters."""
    return f" (the largest {most} clusters)" if len(sizes) > most else ""
