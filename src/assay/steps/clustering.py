"""Choosing the number of clusters, and clustering."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline

from assay.data.dataset import fingerprint
from assay.engine import estimators, parallel
from assay.engine.model import Model
from assay.engine.options import Choice, Clusterer, Count, as_written
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.methods import partitions
from assay.methods.silhouette import silhouettes
from assay.plots import clusters as draw
from assay.steps import cluster_findings
from assay.text import count, number
from assay.yaml_files import name_and_options

Array = NDArray[Any]
K_MEANS = as_written({"KMeans": {"n_init": 12}})
FLOAT32_FROM_ROWS = 20_000


@dataclass(frozen=True)
class Clustering:
    estimator: Any
    labels: Array  # as the estimator numbers them
    inertia: float
    silhouettes: Array

    @property
    def silhouette(self) -> float | None:
        return None if np.isnan(self.silhouettes).all() else float(np.nanmean(self.silhouettes))


def _check_choose_k(state: State, *, max_k: int, model: Choice) -> None:
    if _k_parameter(model) is None:
        raise Mistake(f"{model.name} finds its own number of clusters.", at=("model",))


@step("fit", gives=["k"], check=_check_choose_k)
def choose_k(
    state: State, *, max_k: Annotated[int, Field(ge=2, le=100)] = 9, model: Clusterer = K_MEANS
) -> Result:
    """Try each number of clusters, and choose one by the elbow or else by the silhouette.

    Args:
        max_k: The most clusters to try.
        model: The clusterer.
    """
    _, points = _space(state, model)
    most = _distinct_rows(points, up_to=max_k)
    if most < 2:
        raise Mistake("All rows are the same point, so there is nothing to cluster.")
    ks = range(1, most + 1)
    space = fingerprint(points)
    candidates = [_with_k(model, k) for k in ks]
    fits = dict(zip(ks, _cluster_each(points, candidates, state.seed), strict=True))
    inertia = {k: fit.inertia for k, fit in fits.items()}
    silhouette = {k: fits[k].silhouette for k in ks[1:]}
    defined = {k: value for k, value in silhouette.items() if value is not None}
    elbow, best = partitions.elbow(inertia), max(defined, key=defined.__getitem__, default=1)
    k = elbow or best
    table = pd.DataFrame({"inertia": inertia, "silhouette": silhouette}, dtype=float)
    clusterings = {_identity(fit.estimator, space): fit for fit in fits.values()}
    return Result(
        state.choosing(k=k, clusterings=clusterings),
        {"k": k, "elbow": elbow, "inertia": inertia, "silhouette": silhouette},
        findings=[_why_this_k(elbow, best, defined)],
        notes=[f"There are only {most} distinct points, so k stops there."] * (most < max_k),
        tables=[Table("by_k", "Scores for each k", table.rename_axis("k"), 100, curve=True)],
        plots=[
            plot(
                "elbow",
                "Inertia by number of clusters",
                draw.by_k,
                inertia,
                "inertia (within-cluster sum of squares)",
                elbow,
                "elbow",
            ),
            plot(
                "silhouette",
                "Silhouette by number of clusters",
                draw.by_k,
                defined,
                "mean silhouette",
                best if defined else None,
                "highest",
            ),
        ],
        basis={"space": space},
    )


def _why_this_k(elbow: int | None, best: int, silhouette: dict[int, float]) -> str:
    peak = f"k = {best} ({number(silhouette.get(best, np.nan), 3)})"
    if elbow is None:
        return f"The inertia has no elbow, so the silhouette decides: it is highest at {peak}."
    if elbow == best:
        return f"The elbow and the silhouette agree on {peak}."
    at_elbow = number(silhouette.get(elbow, np.nan), 3)
    return (
        f"The elbow and the silhouette disagree. The elbow chooses k = {elbow}, where the "
        f"silhouette is {at_elbow}; the silhouette is highest at {peak}."
    )


def _asked_k(state: State, k: int | str, model: Choice) -> Any:
    """The k that the experiment asks for: a number, "auto", or None if the model takes none."""
    parameter = _k_parameter(model)
    options = name_and_options(model.written, "a model")[1]
    if parameter is None or (parameter in options and k == "auto"):
        if k != "auto":
            raise Mistake(f"{model.name} finds its own number of clusters; remove k.", at=("k",))
        return options.get(parameter or "")
    if options.get(parameter, k) != k:
        raise Mistake(f"k is {k}, but {parameter} is {options[parameter]}. Keep one.", at=("k",))
    if k == "auto" and "k" not in state.given:
        raise Mistake(f"{state.step} needs k: set it, as in {{k: 3}}, or put choose_k before it.")
    return k


def _check_cluster(state: State, *, k: int | str, model: Choice) -> None:
    _asked_k(state, k, model)


@step("fit", gives=["clusters"], check=_check_cluster)
def cluster(
    state: State, *, k: Count | Literal["auto"] = "auto", model: Clusterer = K_MEANS
) -> Result:
    """Group the rows into clusters, numbered by size. The target only scores them.

    Args:
        k: The number of clusters; `auto` is what `choose_k` chose.
        model: The clusterer.
    """
    asked = _asked_k(state, k, model)
    wanted = state.chosen["k"] if asked == "auto" else asked
    unfitted, points = _space(state, model)
    if wanted and (distinct := _distinct_rows(points, up_to=wanted)) < wanted:
        there = count(distinct, "distinct point")
        raise Mistake(f"k is {wanted}, but the data has only {there}. Lower k.", at=("k",))
    estimator, space = _with_k(model, wanted), fingerprint(points)
    fit = state.chosen.get("clusterings", {}).get(_identity(estimator, space))
    fit = fit or _cluster_each(points, [estimator], state.seed)[0]
    labels = partitions.renumbered(fit.labels)
    fitted = unfitted.but(
        pipeline=Pipeline([*unfitted.pipeline.steps[:-1], ("model", fit.estimator)]),
        cluster_numbers=partitions.numbers_by_size(fit.labels).tolist(),
    )
    # A classifier fitted earlier is no longer the current model.
    state = state.but(model=fitted, given=state.given - {"model"}).choosing(clusters=labels)
    scores = {"inertia": fit.inertia, "silhouette": fit.silhouette}
    basis = {"space": space, "rows": fingerprint(state.train.index)}
    return cluster_findings.describe(state, points, labels, fit.silhouettes, scores, basis)


def _space(state: State, model: Choice) -> tuple[Model, Array]:
    """The model with its recipe fitted, and the training rows as its clusterer gets them."""
    unfitted = Model.of(state, model.estimator)
    points = unfitted.inputs(state, state.train)
    with blaming("The rows could not be prepared for clustering"):
        if len(unfitted.pipeline) > 1:
            points = unfitted.pipeline[:-1].fit_transform(points)
        return unfitted, np.ascontiguousarray(np.asarray_chkfinite(points, float))


def _cluster_each(points: Array, candidates: list[Any], seed: int) -> list[Clustering]:
    # The slowest fits go first, so that no core is left with one of them at the end.
    fits = parallel.each(partial(_fit, points), candidates[::-1], "clustering")[::-1]
    numbered = [partitions.renumbered(labels) for _, labels, _ in fits]
    by_row = silhouettes(points, numbered, parallel.threads(), seed)
    return [Clustering(*fit, values) for fit, values in zip(fits, by_row, strict=True)]


def _fit(points: Array, unfitted: Any) -> tuple[Any, Array, float]:
    estimator = clone(unfitted)
    with blaming(f"{type(estimator).__name__} could not be fitted"):
        if type(estimator) is not KMeans:
            labels = estimator.fit_predict(points)
            return estimator, labels, partitions.inertia(points, labels)
        if _float32_will_do(points):
            estimator.fit(points.astype(np.float32))
            estimator.cluster_centers_ = estimator.cluster_centers_.astype(float)
        else:
            estimator.fit(points)
    labels = estimator.labels_ = estimator.predict(points)
    return estimator, labels, partitions.inertia(points, labels, estimator.cluster_centers_)


def _float32_will_do(points: Array) -> bool:
    """It is twice as quick, where no offset, outlier or scale would cost it its digits."""
    if len(points) < FLOAT32_FROM_ROWS:
        return False
    quartiles = np.percentile(points[:: len(points) // 2000], [25, 75], axis=0)
    spreads = (quartiles[1] - quartiles[0])[quartiles[1] > quartiles[0]]
    return len(spreads) > 0 and 1e-9 < np.abs(points).max() < min(200 * spreads.min(), 1e9)


def _k_parameter(model: Choice) -> str | None:
    known = model.estimator.get_params()
    return next((name for name in ("n_clusters", "n_components") if name in known), None)


def _with_k(model: Choice, k: int | None) -> Any:
    parameter = _k_parameter(model)
    return clone(model.estimator).set_params(**{parameter: k} if parameter and k else {})


def _identity(estimator: Any, space: str) -> str:
    return repr((estimators.parameters_of(estimator), space))


def _distinct_rows(points: Array, up_to: int) -> int:
    if len(np.unique(points[: 10 * up_to], axis=0)) >= up_to:
        return up_to
    return min(len(np.unique(points, axis=0)), up_to)
