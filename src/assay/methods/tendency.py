"""Whether points cluster any more than noise does."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from assay.methods.silhouette import silhouettes

Array = NDArray[Any]
PROBES, NOISES, MOST_AXES = 300, 3, 30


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
