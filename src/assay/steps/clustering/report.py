"""The scores, tables and cautions that every clustering gets."""

import warnings
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from assay.arrays import Array
from assay.data.dataset import fingerprint, is_numeric
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models import traits
from assay.stats.sampling import of_all, sample_of
from assay.steps.clustering import cluster_metrics, fitting
from assay.steps.clustering.profiles import Profile, one_hot_encoded
from assay.steps.clustering.tendency import tendency
from assay.steps.feature_space import as_categories, by_row, fitted_rows, scaling_cautions
from assay.text import count, listing, number, percent

MOST_CLASSES = 100
MOST_FRACTIONAL_CLASSES = 20
MOST_NOISE = 0.25  # with more, the silhouette does not speak for the data as a whole
TENDENCY_ROWS = 500
FEWEST_TENDENCY_ROWS = 20
STABILITY_ROWS = 2000
STABLE = 0.8  # the mean adjusted Rand index between seeds
# Kaufman and Rousseeuw's reading of the mean silhouette.
STRUCTURE_FROM = {0.7: "strong", 0.5: "reasonable", 0.25: "weak", -1.0: "no substantial"}


@dataclass(frozen=True)
class Clustered(fitting.Clustering):
    """A clustering of the training set, with the data that its report needs."""

    state: State
    space: pd.DataFrame  # the rows after preprocessing
    X: Array  # the same, as an array


def summary(found: Clustered) -> Result:
    """The answer, the main scores and each row's cluster."""
    state = found.state
    sizes = found.sizes
    labels = found.labels
    metrics = {
        "k": len(sizes),
        "sizes": sizes,
        "inertia": found.inertia if len(sizes) else None,
        "silhouette": found.silhouette,
    }
    noise = len(labels) - sizes.sum()
    if noise or hasattr(found.estimator, "min_samples"):
        metrics["noise"] = noise
    cautions = scaling_cautions(state, found.space)
    notes = []
    if noise > sizes.sum() > 0:
        cautions.append(
            f"{percent(noise / len(labels))} of rows are noise, which the silhouette leaves out."
        )
    measured = pd.Series(found.silhouettes).dropna()
    if 1 < len(measured) < sizes.sum():
        metrics["silhouette_error"] = measured.sem()
        notes.append(
            f"The silhouette is the mean over a sample of {len(measured):,} rows, each measured "
            f"against all rows. Its standard error is {measured.sem():.2g}."
        )
    model = f"On {fitted_rows(state)}, {type(found.estimator).__name__}"
    assignments = by_row(state, state.train, {"cluster": labels})
    rows = state.train.index
    return Result(
        state,
        metrics=metrics,
        answer=answer(model, sizes, noise, found.silhouette),
        score="silhouette",
        cautions=cautions,
        notes=notes,
        tables=[Table("assignments", "Each row's cluster", assignments, 0, role="assignments")],
        # The silhouette and the inertia leave noise out; the scores against the target do not.
        basis={
            "rows": fingerprint(rows[labels >= 0]),
            "labelled": fingerprint(rows),
            "space": fingerprint(found.X),
        },
    )


def answer(model: str, sizes: Array, noise: int, silhouette: float | None) -> str:
    """The clusters' sizes, and what their silhouette means."""
    found = f"{model} finds {count(sizes, 'cluster')}"
    if 0 < len(sizes) < 10:
        found += f" of {listing(map(number, sizes), 9)} rows"
    if noise:
        found += f", and {count(noise, 'row')} of noise"
    if silhouette is None:
        return f"{found}, so the silhouette score is undefined."
    shown = round(silhouette, 2)
    strength = next(word for least, word in STRUCTURE_FROM.items() if shown >= least)
    meaning = f"which means {strength} structure"
    if noise > MOST_NOISE * (sizes.sum() + noise):
        meaning = "but it leaves the noise out, so it says little about the data as a whole"
    return f"{found}. The silhouette score is {shown:z.2f}, {meaning}."


def against_target(found: Clustered) -> Result | None:
    """How well the clusters match the target's classes. Noise counts as one more cluster."""
    state = found.state
    if state.target is None:
        return None
    is_labelled = state.train[state.target].notna()
    target = state.train[state.target].dropna()
    has_fractions = is_numeric(target) and (target % 1 != 0).any()
    if not 0 < target.nunique() <= (MOST_FRACTIONAL_CLASSES if has_fractions else MOST_CLASSES):
        note = f"{state.target} does not hold a few classes, so it does not score the clusters."
        return Result(state, notes=[note])
    classes = as_categories(target)
    labels = found.labels[is_labelled]
    counts = contingency_matrix(labels, classes.codes)  # (clusters, classes)
    scores = {
        "purity": cluster_metrics.purity(counts),
        "entropy": cluster_metrics.entropy(counts),
        "adjusted_rand": adjusted_rand_score(classes.codes, labels),
    }
    finding = (
        f"Against {state.target}, on {count(target, 'labelled row')} that were clustered: "
        f"purity {percent(scores['purity'])} (baseline with one cluster: "
        f"{percent(counts.sum(axis=0).max() / len(target))}) and adjusted Rand index "
        f"{scores['adjusted_rand']:z.2f} (0 is chance, 1 is a perfect match)."
    )
    counts = np.column_stack([counts, counts.sum(axis=1)])
    counts = np.vstack([counts, counts.sum(axis=0)])
    clusters = pd.Index([*np.unique(labels).tolist(), "total"], name="cluster")
    table = pd.DataFrame(counts, clusters, [*classes.categories, "total"]).rename({-1: "noise"})
    tables = [Table("against_target", f"Clusters against {state.target}", table)]
    return Result(state, metrics=scores, findings=[finding], tables=tables)


def each_cluster(found: Clustered) -> Result:
    """Each cluster's scores and centroid, and what sets it apart."""
    state = found.state
    labels = found.labels
    k = len(found.sizes)
    if not k:
        return Result(state, metrics={"cohesion": None, "separation": None})
    cohesion, separation = cluster_metrics.sums_of_squares(found.X, labels)
    scores = pd.DataFrame(
        {
            "rows": found.sizes,
            "silhouette": cluster_metrics.cluster_means(found.silhouettes, labels)[0],
            "cohesion": cohesion,
            "separation": separation,
        }
    ).rename_axis("cluster")
    findings = []
    features = one_hot_encoded(state.train[state.features])
    if k > 1 and not features.empty:
        profile = Profile(state, features, labels)
        scores["what sets it apart"] = [profile.describe(cluster) for cluster in range(k)]
        findings = profile.sentences()
    title = "Each cluster, with its sums of squares within (cohesion) and between (separation)"
    tables = [Table("clusters", title, scores, 100)]
    if state.number_features:
        centroids = cluster_metrics.cluster_means(state.train[state.number_features], labels)
        centroids = centroids.rename(columns=state.label).rename_axis("cluster")
        tables.append(Table("centroids", "Centroids in the data's own units", centroids, 100))
    metrics = {"cohesion": cohesion.sum(), "separation": separation.sum()}
    return Result(state, metrics=metrics, findings=findings, tables=tables)


def cluster_tendency(found: Clustered) -> Result:
    """The Hopkins statistic, and a caution if noise would cluster as well."""
    state = found.state
    k = np.clip(len(found.sizes), 2, 10)
    X = found.X[sample_of(found.X, TENDENCY_ROWS, state.seed)]
    if len(X) < FEWEST_TENDENCY_ROWS or fitting.distinct_rows(X, k + 1) <= k:
        return Result(state, metrics={"hopkins": None})
    measured = tendency(X, k, state.seed)
    caution = (
        f"The data hardly cluster at all. With k = {k}, k-means reaches a silhouette score of "
        f"{measured.silhouette:.2f} on them{of_all(X, found.X)}, and "
        f"{measured.silhouette_of_noise:.2f} on random noise with the same spread."
    )
    cautions = [caution] if measured.is_like_noise else []
    return Result(state, metrics={"hopkins": measured.hopkins}, cautions=cautions)


def stability(found: Clustered, seeds: int) -> Result | None:
    """How well fits from several seeds agree, if the model has anything random in it."""
    state = found.state
    estimator = found.estimator
    if not hasattr(estimator, "random_state") or fitting.has_starts(estimator):
        return None
    if seeds == 1:
        return Result(state, metrics={"stability": None})
    most_rows = STABILITY_ROWS // (4 if traits.of(estimator).most_rows else 1)
    X = found.X[sample_of(found.X, max(most_rows, 10 * len(found.sizes)), state.seed)]
    # On a sample, its own seed is fitted again, so that the seed is all that differs.
    labelings = [found.labels] if len(X) == len(found.X) else []
    others = [
        clone(estimator).set_params(random_state=(estimator.random_state + offset) % 2**32)
        for offset in range(len(labelings), seeds)
    ]
    with warnings.catch_warnings(action="ignore"):  # they would be taken for the real fit's
        labelings += [labels for _, labels in fitting.fit_each(X, others, "other seeds")]
    agreement = np.mean([adjusted_rand_score(*pair) for pair in combinations(labelings, 2)])
    caution = (
        f"The clusters depend on the seed: the mean adjusted Rand index between {seeds} seeds is "
        f"{agreement:.2f}{of_all(X, found.X)}. Try fewer clusters, or a higher n_init "
        "if the model has one."
    )
    cautions = [caution] if round(agreement, 2) < STABLE else []
    return Result(state, metrics={"stability": agreement}, cautions=cautions)
