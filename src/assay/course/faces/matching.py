"""Matching probes against a gallery, and the error rates of verification, as plain functions."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances, roc_curve

from assay.arrays import Array


def nearest_of_each_person(
    probes: Array, gallery: Array, people: Array, metric: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The distance to each person's nearest image, and that image's position in the gallery.

    `people` names the person in each image of the gallery. Both results are (probes, people).
    """
    by_person = pd.DataFrame(pairwise_distances(probes, gallery, metric).T).groupby(people)
    return by_person.min().T, by_person.idxmin().T


def error_rates(genuine: Array, impostor: Array) -> tuple[Array, Array, Array]:
    """Rising thresholds, with the false accept rate and the false reject rate at each.

    A claim is accepted if its distance is at most the threshold. The first accepts nobody.
    """
    is_genuine = np.repeat([True, False], [len(genuine), len(impostor)])
    similarity = -np.append(genuine, impostor)
    false_accepts, true_accepts, cuts = roc_curve(is_genuine, similarity, drop_intermediate=False)
    return -cuts, false_accepts, 1 - true_accepts


def equal_error(thresholds: Array, false_accepts: Array, false_rejects: Array) -> tuple[Any, Any]:
    """The rate at which the two errors cross, and the threshold that comes nearest to it.

    >>> rates = error_rates(np.array([1, 2, 3, 6]), np.array([4, 7, 8, 9]))
    >>> [float(value) for value in equal_error(*rates)]
    [0.25, 4.0]
    """
    difference = false_accepts - false_rejects
    nearest = 1 + abs(difference[1:]).argmin()
    return np.interp(0, difference, false_accepts), thresholds[nearest]
