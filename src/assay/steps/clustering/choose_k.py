"""Choosing the number of clusters."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.containers import without_none
from assay.data.dataset import fingerprint
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.options import Clusterer, EstimatorSpec
from assay.steps import feature_space
from assay.steps.clustering import cluster_metrics, fitting
from assay.steps.clustering import plots as draw
from assay.yaml_files import name_and_options

Curve = dict[int, float]  # a score for each k


def _check(state: State, *, min_k: int, max_k: int, model: EstimatorSpec, by: str) -> None:
    if min_k >= max_k:
        raise Mistake(f"min_k is {min_k}, so max_k must be more; it is {max_k}.", at="min_k")
    parameter = fitting.k_parameter(model)
    if parameter is None:
        raise Mistake(
            f"{model.name} finds its own number of clusters. Give it to `cluster` alone.",
            at="model",
        )
    fixed_by = "init" if fitting.has_starts(model.estimator) else parameter
    if fixed_by in name_and_options(model.written, "a model")[1]:
        raise Mistake(f"{state.step} tries several values of k. Remove {fixed_by}.", at="model")
    if by == "bic" and not hasattr(model.estimator, "bic"):
        raise Mistake(f"{model.name} has no BIC. Use GaussianMixture.", at="by")
    fitting.check_clusterer(state, model)


@step("fit", gives=["k"], check=_check)
def choose_k(
    state: State,
    *,
    min_k: Annotated[int, Field(ge=1, le=99)] = 1,
    max_k: Annotated[int, Field(ge=2, le=100)] = 9,
    model: Clusterer = fitting.K_MEANS,
    by: Literal["auto", "elbow", "silhouette", "bic"] = "auto",
) -> Result:
    """Choose the number of clusters by the elbow method, the silhouette score or BIC.

    Args:
        min_k: The fewest clusters to try. The elbow is that of the curve from there on.
        max_k: The most clusters to try.
        model: Any clusterer that takes a number of clusters.
        by: `auto` is BIC for a Gaussian mixture, and otherwise the elbow of the inertia. If there
            is no elbow, the silhouette score decides.
    """
    _, space = feature_space.prepared(state, model.estimator)
    X = np.ascontiguousarray(space)
    fitting.refuse_too_few_points(X, max(min_k, 2), "min_k")
    last_k = fitting.distinct_rows(X, up_to=max_k)
    candidates = [fitting.with_k(model, k) for k in range(min_k, last_k + 1)]
    fits = dict(enumerate(fitting.cluster_each(X, candidates, state.seed), min_k))

    inertia = {k: fit.inertia for k, fit in fits.items()}
    silhouette = {k: fit.silhouette for k, fit in fits.items() if k > 1}
    bic = {k: fit.estimator.bic(X) for k, fit in fits.items() if hasattr(model.estimator, "bic")}
    curves = {"inertia": inertia, "silhouette": silhouette} | ({"bic": bic} if bic else {})
    defined = without_none(silhouette)
    elbow = cluster_metrics.elbow(inertia)
    highest = max(defined, key=defined.__getitem__, default=None)
    lowest = min(bic, key=bic.__getitem__, default=None)
    by_bic = lowest if by in ("auto", "bic") else None
    k, reason = _choose(by, by_bic, elbow, highest, min_k)

    figures = [
        ("bic", "BIC", bic, "Bayesian information criterion", lowest, "lowest"),
        ("elbow", "Inertia", inertia, "inertia (within-cluster sum of squares)", elbow, "elbow"),
        ("silhouette", "Silhouette score", defined, "mean silhouette", highest, "highest"),
    ]
    cautions = []
    if k > 2 and k in (min_k, max_k):
        cautions.append(
            f"k = {k} is at the end of the range that was tried, so a better k may lie beyond it. "
            f"{'Raise max_k' if k == max_k else 'Lower min_k'}."
        )
    data = fingerprint(X)
    reusable = {fitting.reuse_key(fit.estimator, data): fit for fit in fits.values()}
    table = pd.DataFrame(curves, dtype=float).rename_axis("k")
    return Result(
        state.choosing(k=k, clusterings=reusable),
        metrics={"k": k, "elbow": elbow, **curves},
        answer=f"On {feature_space.fitted_rows(state)}, k = {k} is chosen. {reason}",
        findings=_moving_elbow(inertia, elbow) if elbow and last_k == max_k and not by_bic else [],
        cautions=cautions,
        notes=[f"k stops at {last_k}, the number of distinct points."] if last_k < max_k else [],
        tables=[Table("by_k", "Scores for each k", table, 100, curve=True)],
        plots=[
            plot(name, f"{title} by number of clusters", draw.by_k, curve, axis_name, best, mark)
            for name, title, curve, axis_name, best, mark in figures
            if curve
        ],
        basis={"space": data},
    )


def _choose(
    by: str, by_bic: int | None, elbow: int | None, by_silhouette: int | None, min_k: int
) -> tuple[int, str]:
    """The k to use, from each method's own choice, and the reason for it."""
    if by_bic:
        return by_bic, "It has the lowest BIC."
    if elbow and elbow == by_silhouette:
        return elbow, "The elbow and the silhouette agree on it."
    if elbow and by_silhouette:
        return by_silhouette if by == "silhouette" else elbow, (
            f"The elbow and the silhouette disagree: the elbow is at k = {elbow}, and the "
            f"silhouette score is highest at k = {by_silhouette}."
        )
    if by_silhouette:
        return by_silhouette, "The inertia has no elbow, so the silhouette decides."
    return elbow or min_k, "No k has a silhouette score."


def _moving_elbow(inertia: Curve, elbow: int) -> list[str]:
    """A finding if the elbow depends on where the curve ends.

    The curve is cut short by up to two values of k, and continued by two at its last rate.
    """
    last = max(inertia)
    rate = min(inertia[last] / (inertia[last - 1] or 1), 1)
    longer = inertia | {last + n: inertia[last] * rate**n for n in (1, 2)}
    for max_k in (last - 1, last + 1, last - 2, last + 2):
        other = cluster_metrics.elbow({k: value for k, value in longer.items() if k <= max_k})
        if other not in (None, elbow):
            return [
                f"The elbow at k = {elbow} is not sharp: with max_k {max_k}, it would "
                f"probably be at {other}."
            ]
    return []
