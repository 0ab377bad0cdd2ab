"""Choosing the number of clusters."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.data.dataset import fingerprint
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.options import Clusterer, EstimatorSpec
from assay.steps.clustering import _fit as fitting
from assay.steps.clustering import _points, cluster_metrics
from assay.steps.clustering import plots as draw
from assay.text import count, number
from assay.yaml_files import name_and_options

Curve = dict[int, float]


def _check(state: State, *, min_k: int, max_k: int, model: EstimatorSpec, by: str) -> None:
    if min_k >= max_k:
        raise Mistake(f"min_k is {min_k}, so max_k must be more; it is {max_k}.", at=("min_k",))
    if (parameter := fitting.k_parameter(model)) is None:
        message = f"{model.name} finds its own number of clusters. Give it to `cluster` alone."
        raise Mistake(message, at=("model",))
    if fitting.has_starts(model.estimator) or parameter in name_and_options(model.written, "")[1]:
        fixing = "init" if fitting.has_starts(model.estimator) else parameter
        message = f"{state.step} tries every k up to max_k, and {fixing} fixes it. Remove {fixing}."
        raise Mistake(message, at=("model",))
    if by == "bic" and not hasattr(model.estimator, "bic"):
        raise Mistake(f"{model.name} has no BIC. Use GaussianMixture.", at=("by",))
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
    """Try each number of clusters, and choose one by the elbow, the silhouette or BIC.

    Args:
        min_k: The fewest clusters to try. The elbow is that of the curve from there on.
        max_k: The most clusters to try.
        model: Any clusterer that is told its number of clusters.
        by: `auto` is BIC for a Gaussian mixture, and otherwise the elbow of the inertia. Where
            there is no elbow, the silhouette decides.
    """
    points = np.ascontiguousarray(_points.prepared(state, model.estimator)[1])
    most = fitting.distinct_rows(points, up_to=max_k)
    if most < 2:
        raise Mistake("All rows are the same point, so there is nothing to cluster.")
    if most < min_k:
        there = count(most, "distinct point")
        raise Mistake(f"min_k is {min_k}, but the data has only {there}. Lower it.", at=("min_k",))
    ks, space = range(min_k, most + 1), fingerprint(points)
    candidates = [fitting.with_k(model, k) for k in ks]
    fits = dict(zip(ks, fitting.cluster_each(points, candidates, state.seed), strict=True))
    inertia = {k: fit.inertia for k, fit in fits.items()}
    silhouette = {k: fits[k].silhouette for k in ks if k > 1}
    has_bic = hasattr(model.estimator, "bic")
    bic = {k: fit.estimator.bic(points) for k, fit in fits.items() if has_bic}
    defined = {k: value for k, value in silhouette.items() if value is not None}
    elbow = cluster_metrics.elbow(inertia)
    by_bic = has_bic and by in ("auto", "bic")
    k, why = _choose(by, elbow, defined, bic if by_bic else {}, min_k)
    curves = {"inertia": inertia, "silhouette": silhouette} | ({"bic": bic} if bic else {})
    table = pd.DataFrame(curves, dtype=float).rename_axis("k")
    clusterings = {fitting.identity(one, space): fits[n] for n, one in enumerate(candidates, min_k)}
    cautions = []
    if k == max_k > 2:
        cautions.append(
            f"k = {k} is the most that was tried. Raise max_k to see if more is better."
        )
    if k == min_k > 2:
        cautions.append(f"k = {k} is the least that was tried. Lower min_k to see if fewer do.")
    return Result(
        state.choosing(k=k, clusterings=clusterings),
        metrics={"k": k, "elbow": elbow, **curves},
        answer=why,
        findings=_moving_elbow(inertia, elbow) if most == max_k and not by_bic else [],
        cautions=cautions,
        notes=[f"There are only {count(most, 'distinct point')}, so k stops there."]
        if most < max_k
        else [],
        tables=[Table("by_k", "Scores for each k", table, 100, curve=True)],
        plots=_plots(inertia, elbow, defined, bic),
        basis={"space": space},
    )


def _moving_elbow(inertia: Curve, elbow: int | None) -> list[str]:
    """The elbow is measured against the whole curve, so it can depend on where that ends."""
    if elbow is None:
        return []
    last, rate = max(inertia), min(inertia[max(inertia)] / (inertia[max(inertia) - 1] or 1), 1)
    longer = inertia | {last + n: inertia[last] * rate**n for n in (1, 2)}
    for end in (last - 1, last + 1, last - 2, last + 2):
        other = cluster_metrics.elbow({k: value for k, value in longer.items() if k <= end})
        if other not in (None, elbow):
            would = "would be" if end < last else "would, if the curve goes on as it ends, be"
            return [
                f"The elbow at k = {elbow} is not sharp: with max_k {end} it {would} at {other}."
            ]
    return []


def _choose(
    by: str, elbow: int | None, silhouette: Curve, bic: Curve, least: int
) -> tuple[int, str]:
    best = max(silhouette, key=silhouette.__getitem__, default=least)
    peak = f"k = {best} ({number(silhouette.get(best, np.nan), 3)})"
    if bic:
        k = min(bic, key=bic.__getitem__)
        other = "agrees" if k == best else f"disagrees: it is highest at {peak}"
        why = f"BIC is lowest at k = {k} ({number(bic[k])})."
        return k, f"{why} The silhouette {other}." if silhouette else why
    if elbow is None and not silhouette:
        return best, f"There is neither an elbow nor a silhouette, so k stays at {best}."
    if elbow is None:
        why = f"The inertia has no elbow, so the silhouette decides: it is highest at {peak}."
        return best, why
    if elbow == best:
        return best, f"The elbow and the silhouette agree on {peak}."
    disagree = "The elbow and the silhouette disagree."
    if by == "silhouette":
        return best, f"{disagree} The silhouette chooses {peak}; the elbow is at k = {elbow}."
    return elbow, (
        f"{disagree} The elbow chooses k = {elbow}, where the silhouette is "
        f"{number(silhouette.get(elbow, np.nan), 3)}; the silhouette is highest at {peak}."
    )


def _plots(inertia: Curve, elbow: int | None, silhouette: Curve, bic: Curve) -> list[Plot]:
    highest = max(silhouette, key=silhouette.__getitem__, default=None)
    lowest = min(bic, key=bic.__getitem__, default=None)
    curves = [
        ("bic", "BIC", bic, "Bayesian information criterion", lowest, "lowest"),
        ("elbow", "Inertia", inertia, "inertia (within-cluster sum of squares)", elbow, "elbow"),
        ("silhouette", "Silhouette", silhouette, "mean silhouette", highest, "highest"),
    ]
    return [
        plot(name, f"{title} by number of clusters", draw.by_k, values, axis, mark, why)
        for name, title, values, axis, mark, why in curves
        if values
    ]
