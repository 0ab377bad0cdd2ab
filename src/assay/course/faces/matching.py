"""Matching probes against a gallery, and the error rates of verification, as plain functions."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import pairwise_distances, roc_curve

from assay.arrays import Array


def match_fold(
    transformers: list[Any], metric: str, X: Array, y: Array, fold: tuple[Array, Array]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each probe's distance to each person's nearest image, and that image's position in X.

    `fold` holds the positions of the gallery and of the probes. Both results are (probes, people).
    """
    train, test = fold
    gallery = X[train]
    probes = X[test]
    for transformer in clone(transformers):
        gallery = transformer.fit_transform(gallery, y[train])
        probes = transformer.transform(probes)
    distances = pd.DataFrame(pairwise_distances(probes, gallery, metric).T, train, test)
    by_person = distances.groupby(y[train])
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
