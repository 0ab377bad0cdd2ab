"""The scores, tables and sentences that every clustering gets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score

from assay.data.dataset import kind_of
from assay.engine.result import Result, Table
from assay.engine.state import State, as_labels
from assay.methods import partitions
from assay.steps import cluster_traits, spaces
from assay.steps.cluster_fitting import Clustering
from assay.text import count, listing, number, percent

Array = NDArray[Any]
MOST_CLASSES = 100


@dataclass(frozen=True)
class Found:
    """A clustering of the training rows, under our numbers."""

    state: State
    space: pd.DataFrame  # the rows as they were clustered
    points: Array  # the same, bare
    fit: Clustering

    @property
    def name(self) -> str:
        return type(self.fit.estimator).__name__

    @cached_property
    def numbers(self) -> Array:
        """Ours for each of the estimator's own, even one that no training row is nearest to."""
        estimator = self.fit.estimator
        own = getattr(estimator, "cluster_centers_", getattr(estimator, "means_", []))
        most = np.max(getattr(estimator, "subcluster_labels_", -1)) + 1
        return partitions.numbers_by_size(self.fit.labels, max(len(own), most))

    @cached_property
    def labels(self) -> Array:
        return partitions.renumbered(self.fit.labels)

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.labels[self.labels >= 0])

    @cached_property
    def profile(self) -> cluster_traits.Profile:
        return cluster_traits.profile(self.state.train[self.state.features], self.labels)


def describe(found: Found) -> list[Result | None]:
    each_row = spaces.by_row(found.state, found.state.train, {"cluster": found.labels})
    assignments = Table("assignments", "Each row's cluster", each_row, shown=0)
    return [
        _overall(found),
        _against_target(found),
        _each_cluster(found),
        Result(found.state, tables=[assignments]),
    ]


def _overall(found: Found) -> Result:
    fit, sizes, noise = found.fit, found.sizes, int((found.labels < 0).sum())
    metrics = {"k": len(sizes), "sizes": sizes}
    metrics |= {"inertia": fit.inertia if len(sizes) else None, "silhouette": fit.silhouette}
    if noise or hasattr(fit.estimator, "min_samples"):
        metrics["noise"] = noise
    cautions, notes = spaces.unscaled(found.state, found.space), []
    measured = fit.silhouettes[~np.isnan(fit.silhouettes)]
    if 1 < len(measured) < sizes.sum():
        metrics["silhouette_error"] = error = measured.std(ddof=1) / np.sqrt(len(measured))
        notes.append(
            f"The silhouette is the mean over a sample of {len(measured):,} rows, each measured "
            f"against all rows; its standard error is {number(error, 2)}."
        )
    if (metric := getattr(fit.estimator, "metric", "l2")) not in ("euclidean", "minkowski", "l2"):
        notes.append(f"The clusters come from {metric} distances; their scores use Euclidean ones.")
    if noise > sizes.sum() > 0:
        share = percent(noise / len(found.labels))
        cautions.append(f"{share} of rows are noise, and the silhouette leaves them all out.")
    return Result(
        found.state, metrics, [_summary(found.name, sizes, noise, fit.silhouette)], cautions, notes
    )


def _summary(name: str, sizes: Array, noise: int, silhouette: float | None) -> str:
    if not len(sizes):
        return f"{name} finds no cluster: every row is noise, so the silhouette is undefined."
    found = f"{count(len(sizes), 'cluster')} of {listing(map(number, sizes), 8)} rows"
    found += f", and {count(noise, 'row')} of noise" if noise else ""
    if silhouette is None:
        return f"{name} finds {found}, so the silhouette is undefined."
    # Kaufman and Rousseeuw's reading of the mean silhouette.
    words = {0.7: "strong", 0.5: "reasonable", 0.25: "weak", -1.0: "no substantial"}
    strength = next(word for floor, word in words.items() if silhouette >= floor)
    return f"{name} finds {found}. A silhouette of {silhouette:.2f} means {strength} structure."


def _against_target(found: Found) -> Result | None:
    state = found.state
    if state.target is None:
        return None
    known = state.train[state.target].notna().to_numpy()
    target = state.train[state.target][known]
    is_measured = kind_of(target) == "number" and (target % 1 != 0).any()
    if not 0 < target.nunique() <= (20 if is_measured else MOST_CLASSES):
        note = f"{state.target} does not hold a few classes, so it does not score the clusters."
        return Result(state, notes=[f"{note} `describe_clusters` shows how it differs in them."])
    classes, of_class = np.unique(as_labels(target), return_inverse=True)
    clusters, of_cluster = np.unique(found.labels[known], return_inverse=True)
    counts = partitions.cross_counts(of_cluster, of_class, (len(clusters), len(classes)))
    scores = {
        "purity": partitions.purity(counts),
        "entropy": partitions.entropy(counts),
        "adjusted_rand": adjusted_rand_score(of_class, of_cluster),
    }
    sentence = (
        f"{percent(scores['purity'])} of rows have their cluster's commonest {state.target}, "
        f"against {percent(counts.sum(axis=0).max() / len(target))} with no clusters at all. The "
        f"adjusted Rand index is {scores['adjusted_rand']:.2f}, where 0 is chance and 1 is perfect."
    )
    counts = np.column_stack([counts, counts.sum(axis=1)])
    names = pd.Index([*(n if n >= 0 else "noise" for n in clusters), "total"], name="cluster")
    frame = pd.DataFrame(np.vstack([counts, counts.sum(axis=0)]), names, [*classes, "total"])
    table = Table("against_target", f"Clusters against {state.target}", frame)
    return Result(state, scores, [sentence], tables=[table])


def _each_cluster(found: Found) -> Result:
    state, labels, sizes, profile = found.state, found.labels, found.sizes, found.profile
    if not len(sizes):
        return Result(state, {"cohesion": None, "separation": None})
    cohesion, separation = partitions.sums_of_squares(found.points, labels)
    frame = pd.DataFrame(
        {
            "cluster": range(len(sizes)),
            "rows": sizes,
            "silhouette": partitions.means(found.fit.silhouettes[:, None], labels)[:, 0],
            "cohesion": cohesion,
            "separation": separation,
        }
    )
    title = "Each cluster, with its sums of squares within (cohesion) and between (separation)"
    if state.features and len(sizes) > 1:
        frame["what sets it apart"] = profile.in_detail()
    tables = [Table("clusters", title, frame)]
    if len((centroids := profile.of_numbers(state)).columns):
        gaps = ", gaps left out" * bool(state.train[state.number_features].isna().any(axis=None))
        tables.append(Table("centroids", f"Centroids in the data's own units{gaps}", centroids))
    metrics = {"cohesion": cohesion.sum(), "separation": separation.sum()}
    return Result(state, metrics, profile.in_brief(), tables=tables)
