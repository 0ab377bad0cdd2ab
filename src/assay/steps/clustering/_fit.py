"""Fitting any clusterer, for `choose_k` and `cluster` alike."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.cluster import DBSCAN, KMeans
from sklearn.neighbors import NearestNeighbors

from assay.arrays import Array
from assay.engine import departures, parallel
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models import estimators, traits
from assay.models.options import EstimatorSpec, as_written
from assay.models.sizes import refuse_too_wide
from assay.stats.sampling import sample_of
from assay.steps.clustering import _points, cluster_metrics
from assay.steps.clustering.silhouette import silhouettes
from assay.text import count, number

K_MEANS = as_written({"KMeans": {"n_init": 12}})
PROCESSES_FROM_ROWS = 50_000
THREADS_FROM_VALUES = 10_000  # a smaller fit is mostly the interpreter's work
MOST_NEIGHBOURS = 30_000_000  # DBSCAN keeps a list of them for every row


@dataclass(frozen=True)
class Clustering:
    estimator: Any
    labels: Array  # as the estimator numbers them
    inertia: float
    silhouettes: Array

    @property
    def silhouette(self) -> float | None:
        return None if np.isnan(self.silhouettes).all() else float(np.nanmean(self.silhouettes))


def check_clusterer(state: State, model: EstimatorSpec) -> None:
    if not hasattr(model.estimator, "fit_predict"):
        raise Mistake(f"{model.name} groups columns, not rows. Use it in `reduce`.", at=("model",))
    if len(state.train) < 2:
        raise Mistake(f"There is nothing to cluster in {count(len(state.train), 'row')}.")
    _points.refuse_the_target(state)


def k_parameter(model: EstimatorSpec) -> str | None:
    """What the model calls k; None if it finds its own number of clusters."""
    options = model.estimator.get_params()
    name = next((name for name in ("n_clusters", "n_components") if name in options), None)
    finds_own = name is None or options[name] is None
    return None if finds_own or options.get("distance_threshold") is not None else name


def with_k(model: EstimatorSpec, k: int | None) -> Any:
    estimator, parameter = clone(model.estimator), k_parameter(model)
    if model.name == "AgglomerativeClustering":
        departures.set_params(estimator, "The dendrogram needs them.", compute_distances=True)
        estimator.set_params(n_clusters=k)
    if model.name == "HDBSCAN":
        departures.set_params(estimator, "It could otherwise overwrite the data.", copy=True)
    return estimator.set_params(**{parameter: k} if parameter and k else {})


def has_starts(estimator: Any) -> bool:
    return isinstance(getattr(estimator, "init", None), list | np.ndarray)


def identity(estimator: Any, space: str) -> str:
    return repr((estimators.parameters_of(estimator), space))


def distinct_rows(points: Array, up_to: int) -> int:
    if len(np.unique(points[: 10 * up_to], axis=0)) >= up_to:
        return up_to
    return min(len(np.unique(points, axis=0)), up_to)


def cluster_each(points: Array, candidates: list[Any], seed: int) -> list[Clustering]:
    # The slowest fits go first, so that no core is left with one of them at the end.
    fits = fit_each(points, candidates[::-1], "clustering")[::-1]
    numbered = [cluster_metrics.renumbered(labels) for _, labels, _ in fits]
    by_row = silhouettes(points, numbered, parallel.threads(), seed)
    return [Clustering(*one, values) for one, values in zip(fits, by_row, strict=True)]


def fit_each(points: Array, unfitted: list[Any], label: str) -> list[tuple[Any, Array, float]]:
    hungry = traits.of(unfitted[0]).most_rows is not None  # two at once would double the memory
    alone = hungry or points.size < THREADS_FROM_VALUES
    processes = len(points) >= PROCESSES_FROM_ROWS
    return parallel.each(partial(fit, points), unfitted, label, alone=alone, processes=processes)


def fit(points: Array, unfitted: Any) -> tuple[Any, Array, float]:
    refuse_too_wide(unfitted, *points.shape)
    estimator = clone(unfitted)
    with blaming(f"{type(estimator).__name__} could not be fitted"):
        if isinstance(estimator, DBSCAN):
            _refuse_crowds(points, estimator)
        labels = estimator.fit_predict(points)
    centres = estimator.cluster_centers_ if type(estimator) is KMeans else None
    return estimator, labels, cluster_metrics.inertia(points, labels, centres)


def neighbours_for(dbscan: Any, points: Array) -> Any:
    """A search that measures as this DBSCAN does."""
    options = {name: getattr(dbscan, name) for name in ("metric", "metric_params", "p")}
    return NearestNeighbors(radius=dbscan.eps, algorithm="brute", **options).fit(points)


def _refuse_crowds(points: Array, dbscan: Any) -> None:
    if len(points) ** 2 <= MOST_NEIGHBOURS:
        return
    search = neighbours_for(dbscan, points)
    probes = np.array_split(points[sample_of(len(points), 200, 0)], 20)
    found = (search.radius_neighbors(some, return_distance=False) for some in probes)
    each = float(np.mean([len(near) for some in found for near in some]))
    if each * len(points) > MOST_NEIGHBOURS:
        raise Mistake(
            f"With eps {number(dbscan.eps)}, each of the {len(points):,} rows has about "
            f"{each:,.0f} neighbours, and DBSCAN can keep {MOST_NEIGHBOURS:,} in all. "
            "Lower eps, or put `sample` first.",
            at=("model",),
        )
