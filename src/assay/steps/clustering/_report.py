"""The scores, tables, sentences and doubts that every clustering gets."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from assay.arrays import Array
from assay.data.dataset import fingerprint, kind_of
from assay.data.labels import as_labels
from assay.data.ordering import in_reading_order
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models import traits
from assay.stats.association import cross_counts
from assay.stats.sampling import of_all, sample_of
from assay.steps.clustering import _fit as fitting
from assay.steps.clustering import _points, cluster_metrics, describe_clusters
from assay.steps.clustering._fit import Clustering
from assay.steps.clustering.cluster_metrics import tendency
from assay.text import count, listing, number, percent

MOST_CLASSES, MOST_SIZES, MOST_NAMED = 100, 9, 30
MOST_ROWS = 0.75  # the share that must be in a cluster for the silhouette to speak for all
TENDENCY_ROWS, STABILITY_ROWS, FEWEST_ROWS = 500, 2000, 20
STABLE = 0.8  # the mean adjusted Rand index between seeds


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
        return cluster_metrics.numbers_by_size(self.fit.labels, max(len(own), most))

    @cached_property
    def labels(self) -> Array:
        return cluster_metrics.renumbered(self.fit.labels)

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.labels[self.labels >= 0])

    @cached_property
    def profile(self) -> describe_clusters.Profile:
        return describe_clusters.profile(
            self.state, self.state.train[self.state.features], self.labels
        )


def describe(found: Found) -> list[Result | None]:
    each_row = _points.by_row(found.state, found.state.train, {"cluster": found.labels})
    assignments = Table("assignments", "Each row's cluster", each_row, shown=0, role="assignments")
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
    cautions, notes = _points.unscaled(found.state, found.space), []
    measured = fit.silhouettes[~np.isnan(fit.silhouettes)]
    if 1 < len(measured) < sizes.sum():
        metrics["silhouette_error"] = error = measured.std(ddof=1) / np.sqrt(len(measured))
        notes.append(
            f"The silhouette is the mean over a sample of {len(measured):,} rows, each measured "
            f"against all rows; its standard error is {number(error, 2)}."
        )
    if (metric := getattr(fit.estimator, "metric", "l2")) not in ("euclidean", "minkowski", "l2"):
        notes.append(f"The clusters come from {metric} distances; their scores use Euclidean ones.")
    rows = found.state.train.index
    # The silhouette and the inertia leave noise out; the scores against the target do not.
    basis = {"rows": fingerprint(rows[found.labels >= 0]), "labelled": fingerprint(rows)}
    basis["space"] = fingerprint(found.points)
    if noise > sizes.sum() > 0:
        share = percent(noise / len(found.labels))
        cautions.append(f"{share} of rows are noise, and the silhouette leaves them all out.")
    return Result(
        found.state,
        metrics=metrics,
        answer=_summary(found.name, sizes, noise, fit.silhouette),
        score="silhouette",
        cautions=cautions,
        notes=notes,
        basis=basis,
    )


def _summary(name: str, sizes: Array, noise: int, silhouette: float | None) -> str:
    if not len(sizes):
        return f"{name} finds no cluster: every row is noise, so the silhouette is undefined."
    each = listing(map(number, sizes), MOST_SIZES)
    if len(sizes) > MOST_SIZES:
        each = " to ".join(dict.fromkeys(map(number, sizes[[-1, 0]])))
    found = f"{name} finds {count(len(sizes), 'cluster')} of {each} rows"
    if noise:
        found += f", and {count(noise, 'row')} of noise"
    if silhouette is None:
        return f"{found}, so the silhouette is undefined."
    shown, clustered = round(silhouette, 2), sizes.sum() / (sizes.sum() + noise)
    if clustered < MOST_ROWS:
        return (
            f"{found}. The silhouette, {shown:z.2f}, is of only the {percent(clustered)} of rows "
            "that are in a cluster, so it says little of the data as a whole."
        )
    # Kaufman and Rousseeuw's reading of the mean silhouette.
    words = {0.7: "strong", 0.5: "reasonable", 0.25: "weak", -1.0: "no substantial"}
    strength = next(word for floor, word in words.items() if shown >= floor)
    aside = "Noise aside, a" if noise else "A"
    return f"{found}. {aside} silhouette of {shown:z.2f} means {strength} structure."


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
    classes = in_reading_order(pd.unique(labels := as_labels(target)))
    of_class = pd.Index(classes).get_indexer(labels)
    clusters, of_cluster = np.unique(found.labels[known], return_inverse=True)
    counts = cross_counts(of_cluster, of_class, (len(clusters), len(classes)))
    scores = {
        "purity": cluster_metrics.purity(counts),
        "entropy": cluster_metrics.entropy(counts),
        "adjusted_rand": adjusted_rand_score(of_class, of_cluster),
    }
    rows = "rows" if known.all() else f"the {len(target):,} rows with a {state.target}"
    noise = ", taking noise as one cluster" if clusters[0] < 0 else ""
    sentence = (
        f"{percent(scores['purity'])} of {rows} have their cluster's commonest {state.target}"
        f"{noise}, against {percent(counts.sum(axis=0).max() / len(target))} with no clusters at "
        f"all. The adjusted Rand index is {scores['adjusted_rand']:z.2f}, where 0 is chance and 1 "
        "is perfect."
    )
    counts = np.column_stack([counts, counts.sum(axis=1)])
    names = pd.Index([*(n if n >= 0 else "noise" for n in clusters), "total"], name="cluster")
    frame = pd.DataFrame(np.vstack([counts, counts.sum(axis=0)]), names, [*classes, "total"])
    table = Table("against_target", f"Clusters against {state.target}", frame)
    return Result(state, metrics=scores, findings=[sentence], tables=[table])


def _each_cluster(found: Found) -> Result:
    state, labels, sizes, profile = found.state, found.labels, found.sizes, found.profile
    if not len(sizes):
        return Result(state, metrics={"cohesion": None, "separation": None})
    cohesion, separation = cluster_metrics.sums_of_squares(found.points, labels)
    frame = pd.DataFrame(
        {
            "cluster": range(len(sizes)),
            "rows": sizes,
            "silhouette": cluster_metrics.means(found.fit.silhouettes[:, None], labels)[:, 0],
            "cohesion": cohesion,
            "separation": separation,
        }
    )
    title = "Each cluster, with its sums of squares within (cohesion) and between (separation)"
    if profile.traits and len(sizes) > 1:
        frame["what sets it apart"] = profile.in_detail()
    tables = [Table("clusters", title, frame, 100)]
    if len((centroids := profile.of_numbers()).columns):
        gaps = ", gaps left out" if state.train[state.number_features].isna().any(axis=None) else ""
        tables.append(
            Table("centroids", f"Centroids in the data's own units{gaps}", centroids, 100)
        )
    metrics = {"cohesion": cohesion.sum(), "separation": separation.sum()}
    findings = [*_members(found), *profile.sentences()]
    return Result(state, metrics=metrics, findings=findings, tables=tables)


def point_names(state: State) -> list[str]:
    """The ids of the training rows, where they are few enough to be followed by hand."""
    is_small = state.id and len(state.train) <= MOST_NAMED
    return _points.row_names(state, state.train) if is_small else []


def _members(found: Found) -> list[str]:
    names = np.array(point_names(found.state))
    if not len(names) or len(found.sizes) < 2:
        return []
    each = (listing(names[found.labels == n], MOST_NAMED) for n in range(len(found.sizes)))
    return [f"The clusters are {'; '.join(f'{n}: {own}' for n, own in enumerate(each))}."]


def like_noise(found: Found) -> Result:
    state, k = found.state, int(np.clip(len(found.sizes), 2, 10))
    points = found.points[sample_of(len(found.points), TENDENCY_ROWS, state.seed)]
    if len(points) < FEWEST_ROWS or fitting.distinct_rows(points, k + 1) <= k:
        return Result(state, metrics={"hopkins": None})
    measured = tendency(points, k, state.seed)
    compared = (
        f"k-means with k = {k} reaches a silhouette of {measured.silhouette:.2f} on them"
        f"{of_all(len(points), len(found.points))}, and {measured.silhouette_of_noise:.2f} on "
        "pure noise of the same spread."
    )
    metrics = {"hopkins": measured.hopkins}
    if measured.like_noise:
        return Result(
            state, metrics=metrics, cautions=[f"The data hardly cluster at all: {compared}"]
        )
    note = (
        "The data cluster more than noise does. Their Hopkins statistic is "
        f"{measured.hopkins:.2f}, where evenly spread noise has 0.5; {compared}"
    )
    return Result(state, metrics=metrics, notes=[note])


def stability(found: Found, seeds: int) -> Result:
    state, estimator = found.state, found.fit.estimator
    if not hasattr(estimator, "random_state") or fitting.has_starts(estimator):
        return Result(state, notes=["Nothing here is random: any seed gives the same clusters."])
    if seeds == 1:
        return Result(state, metrics={"stability": None})
    most = STABILITY_ROWS // (4 if traits.of(estimator).most_rows else 1)
    rows = sample_of(len(found.points), max(most, 10 * len(found.sizes)), state.seed)
    sample = of_all(len(rows), len(found.points))
    # On a sample its own seed is fitted again, so that the seed is all that differs.
    states = [(estimator.random_state + n) % 2**32 for n in range(0 if sample else 1, seeds)]
    others = [clone(estimator).set_params(random_state=one) for one in states]
    with warnings.catch_warnings(action="ignore"):  # they would be taken for the real fit's
        fits = fitting.fit_each(found.points[rows], others, "other seeds")
    labelings = [labels for _, labels, _ in fits]
    if not sample:
        labelings.insert(0, found.labels)
    agreement = float(np.mean([adjusted_rand_score(*pair) for pair in combinations(labelings, 2)]))
    metrics, index = {"stability": agreement}, f"mean adjusted Rand index {agreement:.2f}"
    if round(agreement, 2) >= STABLE:
        same = "the same clusters" if agreement == 1 else f"much the same clusters: {index}"
        return Result(state, metrics=metrics, findings=[f"{seeds} seeds{sample} give {same}."])
    fix = "Raise the model's n_init, or try" if hasattr(estimator, "n_init") else "Try"
    caution = f"The clusters depend on the seed: {index} between {seeds} seeds{sample}."
    return Result(state, metrics=metrics, cautions=[f"{caution} {fix} fewer clusters."])
