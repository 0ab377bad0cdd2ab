"""Two reasons to doubt a clustering: the data are like noise, or the seed decides."""

import warnings
from functools import partial
from itertools import combinations

import numpy as np
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from assay.engine import parallel
from assay.engine.result import Result
from assay.methods.tendency import tendency
from assay.steps import cluster_fitting as fitting
from assay.steps.cluster_findings import Found
from assay.steps.row_limits import most_rows, of_all, sample_of

TENDENCY_ROWS, STABILITY_ROWS, FEWEST_ROWS = 500, 2000, 20
STABLE = 0.8  # the mean adjusted Rand index between seeds


def like_noise(found: Found) -> Result:
    state, k = found.state, int(np.clip(len(found.sizes), 2, 10))
    points = found.points[sample_of(len(found.points), TENDENCY_ROWS, state.seed)]
    if len(points) < FEWEST_ROWS or fitting.distinct_rows(points, k + 1) <= k:
        return Result(state, {"hopkins": None})
    measured = tendency(points, k, state.seed)
    compared = (
        f"k-means with k = {k} reaches a silhouette of {measured.silhouette:.2f} on them"
        f"{of_all(len(points), len(found.points))}, and {measured.silhouette_of_noise:.2f} on "
        "pure noise of the same spread."
    )
    metrics = {"hopkins": measured.hopkins}
    if measured.like_noise:
        return Result(state, metrics, cautions=[f"The data hardly cluster at all: {compared}"])
    note = (
        "The data cluster more than noise does. Their Hopkins statistic is "
        f"{measured.hopkins:.2f}, where evenly spread noise has 0.5; {compared}"
    )
    return Result(state, metrics, notes=[note])


def stability(found: Found, seeds: int) -> Result:
    state, estimator = found.state, found.fit.estimator
    if not hasattr(estimator, "random_state") or fitting.has_starts(estimator):
        return Result(state, notes=["Nothing here is random: any seed gives the same clusters."])
    if seeds == 1:
        return Result(state, {"stability": None})
    most = STABILITY_ROWS // (4 if most_rows(estimator) else 1)
    rows = sample_of(len(found.points), max(most, 10 * len(found.sizes)), state.seed)
    sample = of_all(len(rows), len(found.points))
    # On a sample its own seed is fitted again, so that the seed is all that differs.
    states = [(estimator.random_state + n) % 2**32 for n in range(0 if sample else 1, seeds)]
    others = [clone(estimator).set_params(random_state=one) for one in states]
    with warnings.catch_warnings(action="ignore"):  # they would be taken for the real fit's
        fits = parallel.each(partial(fitting.fit, found.points[rows]), others, "other seeds")
    labelings = [found.labels] * (not sample) + [labels for _, labels, _ in fits]
    agreement = float(np.mean([adjusted_rand_score(*pair) for pair in combinations(labelings, 2)]))
    metrics, index = {"stability": agreement}, f"mean adjusted Rand index {agreement:.2f}"
    if agreement >= STABLE:
        same = "the same clusters" if agreement == 1 else f"much the same clusters: {index}"
        return Result(state, metrics, [f"{seeds} seeds{sample} give {same}."])
    fix = "Raise the model's n_init, or try" if hasattr(estimator, "n_init") else "Try"
    caution = f"The clusters depend on the seed: {index} between {seeds} seeds{sample}."
    return Result(state, metrics, cautions=[f"{caution} {fix} fewer clusters."])
