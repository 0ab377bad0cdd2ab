"""Cluster tendency: whether the data cluster any more than random noise does."""

import warnings
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from assay.arrays import Array

PROBES = 300
NOISE_SAMPLES = 3
MOST_COMPONENTS = 30


class Tendency(NamedTuple):
    hopkins: float
    silhouette: float  # of k-means on the data
    silhouette_of_noise: float  # of k-means on uniform noise
    is_like_noise: bool


def tendency(X: Array, k: int, seed: int) -> Tendency:
    """Compare a few hundred rows, of which more than `k` are distinct, with noise in two ways.

    Either way alone would mislead. The Hopkins statistic is low for clusters that touch, and
    k-means finds nothing in rings that DBSCAN separates at once.
    """
    random = np.random.default_rng(seed)
    left_vectors, singular_values, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    components = left_vectors * singular_values / singular_values[0]
    spread = components.std(axis=0)

    # Any bell-shaped cloud has a high Hopkins statistic, so normal noise is tried too.
    uniform = random.uniform(X.min(axis=0), X.max(axis=0), (PROBES, X.shape[1]))
    normal = random.normal(0, spread, (PROBES, len(spread)))
    _, distinct = np.unique(X, axis=0, return_index=True)
    against_uniform = hopkins(X[distinct], uniform)
    is_clumped = min(against_uniform, hopkins(components[distinct], normal)) > 0.62

    # Of all noise with one peak, uniform noise gives k-means the highest silhouette.
    components = components[:, :MOST_COMPONENTS]
    spread = spread[:MOST_COMPONENTS]
    noises = random.uniform(-spread, spread, (NOISE_SAMPLES, *components.shape))
    of_noise = fmean(_k_means_silhouette(noise, k, seed, n_init=1) for noise in noises)
    of_data = _k_means_silhouette(components, k, seed, n_init=3)
    is_separated = of_data > of_noise * (1 + 1.5 / np.sqrt(len(X)))
    return Tendency(against_uniform, of_data, of_noise, not (is_clumped or is_separated))


def hopkins(X: Array, probes: Array) -> float:
    """0.5 if random probes are as near to the rows as rows are to each other; 1 for clumps."""
    row_to_row = np.sort(cdist(X, X))[:, 1].mean()
    probe_to_row = cdist(probes, X).min(axis=1).mean()
    return probe_to_row / (probe_to_row + row_to_row)


def _k_means_silhouette(X: Array, k: int, seed: int, n_init: int) -> float:
    with warnings.catch_warnings(action="ignore"):  # these fits are not the user's
        labels = KMeans(k, n_init=n_init, random_state=seed).fit_predict(X)
    return silhouette_score(X, labels, n_jobs=1)  # threads would take longer to start
