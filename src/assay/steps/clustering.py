"""Grouping the rows into clusters."""

from copy import copy
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from sklearn.pipeline import Pipeline

from assay.data.dataset import fingerprint
from assay.engine.model import Model
from assay.engine.options import Choice, Clusterer, Count
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake
from assay.methods.layout import is_layout
from assay.steps import cluster_doubts, cluster_findings, cluster_starts, cluster_views, spaces
from assay.steps import cluster_fitting as fitting
from assay.steps.cluster_findings import Found
from assay.steps.cluster_starts import Starts
from assay.steps.merging import merged
from assay.text import count
from assay.yaml_files import name_and_options


def _asked_k(state: State, k: int | str, model: Choice, starts: Starts) -> Any:
    """The k that the experiment asks for: a number, "auto", or None if the model takes none."""
    if (parameter := fitting.k_parameter(model)) is None:
        if k != "auto":
            raise Mistake(f"{model.name} finds its own number of clusters; remove k.", at=("k",))
        return None
    given = model.estimator.init if fitting.has_starts(model.estimator) else starts
    stated = {
        "k": None if k == "auto" else k,
        parameter: name_and_options(model.written, "a model")[1].get(parameter),
        "the number of starts": len(given) if isinstance(given, list) else None,
    }
    stated = {name: value for name, value in stated.items() if value is not None}
    if len(set(stated.values())) > 1:
        clash = ", but ".join(f"{name} is {value}" for name, value in stated.items())
        raise Mistake(f"{clash}. Keep one.", at=("k" if "k" in stated else "model",))
    if not stated and "k" not in state.given:
        raise Mistake(f"{state.step} needs k: set it, as in {{k: 3}}, or put choose_k before it.")
    return next(iter(stated.values()), "auto")


def _check(state: State, *, k: int | str, model: Choice, starts: Starts, seeds: int) -> None:
    cluster_starts.check(state, model, starts)
    _asked_k(state, k, model, starts)
    fitting.check_clusterer(state, model)


@step("fit", gives=["clusters"], check=_check, inherits={"model": "choose_k"})
def cluster(
    state: State,
    *,
    k: Count | Literal["auto"] = "auto",
    model: Clusterer = fitting.K_MEANS,
    starts: Starts = None,
    seeds: Annotated[int, Field(ge=1, le=100)] = 3,
) -> Result:
    """Group the rows into clusters, numbered by size. The target only scores them.

    Args:
        k: The number of clusters; `auto` is what `choose_k` chose.
        model: Any clusterer, such as KMeans, FuzzyCMeans, GaussianMixture, DBSCAN, HDBSCAN,
            AgglomerativeClustering or DivisiveClustering. By default, the one `choose_k` tried.
        starts: Follow k-means iteration by iteration from these centres: row numbers (from 1),
            points in the data's own units, or `random` for k rows drawn by the seed.
        seeds: How many seeds to compare, its own included, to see if the clusters are stable.
    """
    asked = _asked_k(state, k, model, starts)
    wanted = state.chosen["k"] if asked == "auto" else asked
    prepared, space = spaces.prepared(state, model.estimator)
    points = np.ascontiguousarray(space)
    if wanted and (distinct := fitting.distinct_rows(points, up_to=wanted)) < wanted:
        there = count(distinct, "distinct point")
        raise Mistake(f"k is {wanted}, but the data has only {there}. Lower k.", at=("k",))
    estimator, of_space = fitting.with_k(model, wanted), fingerprint(points)
    cluster_starts.give(estimator, starts, state, prepared, points)
    fit = state.chosen.get("clusterings", {}).get(fitting.identity(estimator, of_space))
    fit = fit or fitting.cluster_each(points, [estimator], state.seed)[0]
    found = Found(state, space, points, fit)
    result = merged(
        Result(state.choosing(clusters=found.labels)),
        *cluster_findings.describe(found),
        cluster_doubts.like_noise(found),
        cluster_doubts.stability(found, seeds),
        *cluster_views.show(found),
        cluster_starts.follow(found),
    )
    basis = {"space": of_space, "rows": fingerprint(state.train.index)}
    return _with_model(replace(result, basis=basis), found, prepared)


def _with_model(result: Result, found: Found, prepared: Model) -> Result:
    """Leave the clusterer as the model that `predict` uses, or say why not."""
    state, estimator = result.state, found.fit.estimator
    instead = "an earlier step's model" if state.model else "no model"
    if "model" in state.given:
        note = "The model that was fitted earlier stays the one that `evaluate` and `predict` use."
    elif any(is_layout(stage.parts[0][0]) for stage in state.recipe):
        note = f"The projection cannot place new rows, so `predict` has {instead} to use."
    elif not hasattr(estimator, "predict"):
        note = f"{found.name} cannot place new rows, so `predict` has {instead} to use."
    else:
        if state.data.images is None:  # it was fitted on bare numbers, and will be given a table
            estimator = copy(estimator)
            estimator.feature_names_in_ = found.space.columns.to_numpy(object)
        pipeline = Pipeline([*prepared.pipeline.steps[:-1], ("model", estimator)])
        model = prepared.but(pipeline=pipeline, cluster_numbers=found.numbers.tolist())
        return replace(result, state=state.but(model=model))
    return replace(result, notes=[*result.notes, note])
