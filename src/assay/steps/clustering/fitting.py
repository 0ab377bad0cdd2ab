"""Fitting any clusterer, for `choose_k` and `cluster` alike."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.cluster import DBSCAN, KMeans

from assay.arrays import Array
from assay.engine import departures, parallel
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models import estimators, traits
from assay.models.options import EstimatorSpec, as_written
from assay.models.sizes import refuse_too_wide
from assay.steps.clustering import cluster_metrics
from assay.steps.clustering.silhouette import silhouettes
from assay.steps.feature_space import refuse_target_leakage
from assay.text import count

K_MEANS = as_written({"KMeans": {"n_init": 12}})
PROCESSES_FROM_ROWS = 50_000
THREADS_FROM_VALUES = 10_000  # a smaller fit is mostly the interpreter's work


@dataclass(frozen=True)
class Clustering:
    """A fitted clusterer, and its result on the rows that it was fitted on."""

    estimator: Any
    raw_labels: Array  # as the estimator numbers the clusters
    labels: Array  # numbered by size
    inertia: float
    silhouettes: Array  # of each row

    @property
    def silhouette(self) -> float | None:
        return None if np.isnan(self.silhouettes).all() else float(np.nanmean(self.silhouettes))

    @property
    def sizes(self) -> Array:
        return np.bincount(self.labels[self.labels >= 0])

    @property
    def order(self) -> Array:
        """The estimator's labels from the largest cluster, even those that no training row has."""
        centres = getattr(self.estimator, "cluster_centers_", getattr(self.estimator, "means_", []))
        labels = getattr(self.estimator, "subcluster_labels_", self.raw_labels)  # Birch's
        every_label = np.arange(max(len(centres), labels.max() + 1))
        return cluster_metrics.largest_first(np.append(self.raw_labels, every_label)).to_numpy()


def check_rows(state: State, fewest: int = 2) -> None:
    """Raise unless there are enough rows, and their preprocessing does not see the target."""
    if len(state.train) < fewest:
        raise Mistake(f"{state.step} needs at least {fewest} rows, and has {len(state.train)}.")
    refuse_target_leakage(state)


def check_clusterer(state: State, model: EstimatorSpec) -> None:
    if not hasattr(model.estimator, "fit_predict"):
        raise Mistake(f"{model.name} groups columns, not rows. Use it in `reduce`.", at="model")
    check_rows(state)


def k_parameter(model: EstimatorSpec) -> str | None:
    """The hyperparameter that sets k; None if the model finds its own number of clusters."""
    parameters = model.estimator.get_params()
    if parameters.get("distance_threshold") is not None:
        return None
    return next((name for name in ("n_clusters", "n_components") if parameters.get(name)), None)


def with_k(model: EstimatorSpec, k: int | None) -> Any:
    """An unfitted copy of the model, set to find k clusters."""
    estimator = clone(model.estimator)
    parameter = k_parameter(model)
    if model.name == "AgglomerativeClustering":
        departures.set_params(estimator, "The dendrogram needs them.", compute_distances=True)
        estimator.n_clusters = k  # None goes with a distance threshold
    if model.name == "HDBSCAN":
        departures.set_params(estimator, "It could otherwise overwrite the data.", copy=True)
    return estimator.set_params(**{parameter: k}) if parameter else estimator


def has_starts(estimator: Any) -> bool:
    """Whether its initial centres are given."""
    return isinstance(getattr(estimator, "init", None), list | np.ndarray)


def reuse_key(estimator: Any, data_fingerprint: str) -> str:
    """The key under which `choose_k` leaves a fit for `cluster`."""
    return repr((estimators.parameters_of(estimator), data_fingerprint))


def distinct_rows(X: Array, up_to: int) -> int:
    """The number of distinct rows, counted no further than `up_to`."""
    if len(np.unique(X[: 10 * up_to], axis=0)) >= up_to:
        return up_to
    return min(len(np.unique(X, axis=0)), up_to)


def refuse_too_few_points(X: Array, k: int, option: str) -> None:
    if (distinct := distinct_rows(X, up_to=k)) < k:
        points = count(distinct, "distinct point")
        raise Mistake(f"The data has only {points}, too few for {k} clusters.", at=option)


def cluster_each(X: Array, candidates: list[Any], seed: int) -> list[Clustering]:
    """Fit each unfitted clusterer on X, and score it."""
    # The slowest fits go first, so that no core is left with one of them at the end.
    fits = fit_each(X, candidates[::-1], "clustering")[::-1]
    labelings = [cluster_metrics.renumbered(labels) for _, labels in fits]
    by_row = silhouettes(X, labelings, parallel.threads(), seed)
    return [
        Clustering(*fit, labels, _inertia(X, *fit), values)
        for fit, labels, values in zip(fits, labelings, by_row, strict=True)
    ]


def fit_each(X: Array, candidates: list[Any], progress_label: str) -> list[tuple[Any, Array]]:
    """A fitted copy of each clusterer, with its labels."""
    needs_much_memory = traits.of(candidates[0]).most_rows is not None
    return parallel.each(
        partial(_fit, X),
        candidates,
        progress_label,
        alone=needs_much_memory or X.size < THREADS_FROM_VALUES,
        processes=len(X) >= PROCESSES_FROM_ROWS,
    )


def _fit(X: Array, unfitted: Any) -> tuple[Any, Array]:
    refuse_too_wide(unfitted, *X.shape)
    estimator = clone(unfitted)
    with blaming(f"{type(estimator).__name__} could not be fitted"):
        if isinstance(estimator, DBSCAN):
            from assay.steps.clustering.neighbours import refuse_too_many_neighbours

            refuse_too_many_neighbours(X, estimator)
        return estimator, estimator.fit_predict(X)


def _inertia(X: Array, estimator: Any, labels: Array) -> float:
    """The sum of squared distances from the rows to their clusters' centres."""
    if type(estimator) is KMeans:  # its own `inertia_` varies with the number of threads
        return np.square(X - estimator.cluster_centers_[labels]).sum()
    within, _ = cluster_metrics.sums_of_squares(X, labels)
    return within.sum()
