"""Grouping the rows into clusters."""

from copy import copy
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from sklearn.cluster import KMeans

from assay.arrays import Array
from assay.data.dataset import fingerprint
from assay.engine import departures
from assay.engine.options import Count
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.options import Clusterer, EstimatorSpec
from assay.models.transformers import is_layout
from assay.stats.sampling import sample_of
from assay.steps import feature_space
from assay.steps.clustering import figures, fitting, report
from assay.steps.clustering.report import Clustered
from assay.yaml_files import name_and_options

ListedStarts = Annotated[list[Count | list[float]], Field(min_length=1, max_length=100)]
Starts = ListedStarts | Literal["random"] | None


def _check(state: State, *, k: int | str, model: EstimatorSpec, starts: Starts, seeds: int) -> None:
    if starts and (model.name != "KMeans" or fitting.has_starts(model.estimator)):
        raise Mistake("`starts` is for KMeans, in place of its init.", at="starts")
    if isinstance(starts, list):
        from assay.steps.clustering.iterations import check_starts

        check_starts(state, starts)
    requested_k(state, k, model, starts)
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
    """Group the rows into clusters, numbered by size. The target is used only to score them.

    Args:
        k: The number of clusters; `auto` is the one that `choose_k` chose.
        model: Any clusterer: KMeans (k-means), FuzzyCMeans, GaussianMixture, DBSCAN, HDBSCAN, or
            the hierarchical AgglomerativeClustering and DivisiveClustering, which draw a
            dendrogram. By default, the model of `choose_k`.
        starts: Initial centroids, from which k-means is shown iteration by iteration: row numbers
            (from 1), points in the data's own units, or `random` for k random rows.
        seeds: How many random seeds to compare, its own included, to see if the clusters are
            stable.
    """
    n_clusters = requested_k(state, k, model, starts)
    pipeline, space = feature_space.prepared(state, model.estimator)
    X = np.ascontiguousarray(space)
    fitting.refuse_too_few_points(X, n_clusters or 1, "k")
    estimator = fitting.with_k(model, n_clusters)
    set_starts(estimator, starts, state, pipeline, X)
    fit = state.chosen.get("clusterings", {}).get(fitting.reuse_key(estimator, fingerprint(X)))
    if fit is None:
        (fit,) = fitting.cluster_each(X, [estimator], state.seed)
    reason = "The numbers then do not depend on the seed. The clusters are the same."
    departures.record(estimator, "cluster numbers", "by size", "as found", reason)

    found = Clustered(**vars(fit), state=state, space=space, X=X)
    return _leave_model(found, pipeline).merge(
        report.summary(found),
        report.against_target(found),
        report.each_cluster(found),
        report.cluster_tendency(found),
        report.stability(found, seeds),
        *_figures(found),
    )


def requested_k(state: State, k: int | str, model: EstimatorSpec, starts: Starts) -> Any:
    """The number of clusters that the experiment asks for; None if the model finds its own."""
    parameter = fitting.k_parameter(model)
    if parameter is None:
        if k != "auto":
            raise Mistake(f"{model.name} finds its own number of clusters; remove k.", at="k")
        return None
    centres = model.estimator.init if fitting.has_starts(model.estimator) else starts
    sources = {
        "k": None if k == "auto" else k,
        parameter: name_and_options(model.written, "a model")[1].get(parameter),
        "the number of starts": len(centres) if isinstance(centres, list) else None,
    }
    stated = {source: value for source, value in sources.items() if value}
    if len(set(stated.values())) > 1:
        clash = ", but ".join(f"{source} is {value}" for source, value in stated.items())
        raise Mistake(f"{clash}. Keep one.", at="k" if "k" in stated else "model")
    if not stated and "k" not in state.given:
        raise Mistake(f"{state.step} needs k: set it, as in {{k: 3}}, or put choose_k before it.")
    return next(iter(stated.values()), state.chosen.get("k"))


def set_starts(estimator: Any, starts: Starts, state: State, pipeline: Model, X: Array) -> None:
    """Set an unfitted k-means to run from the starts until no row changes its cluster."""
    if starts == "random":
        distinct = np.unique(X, axis=0)
        estimator.init = distinct[sample_of(distinct, estimator.n_clusters, state.seed)]
    elif starts:
        from assay.steps.clustering.iterations import starting_centres

        estimator.init = starting_centres(state, starts, pipeline, X)
    if type(estimator) is KMeans and fitting.has_starts(estimator):
        reason = "From given starts, it runs once, until no row changes its cluster."
        departures.set_params(estimator, reason, n_init=1, tol=0)


def _figures(found: Clustered) -> list[Result | None]:
    """The main figure comes first. Plain k-means loads none of the other models' code."""
    view = figures.plane(found.state, found.space)
    if type(found.estimator) is not KMeans:
        from assay.steps.clustering.by_model import density, ellipses, hierarchy, memberships

        common = figures.show(found, view, ellipses(found, view))
        return [hierarchy(found), common, memberships(found), density(found)]
    if fitting.has_starts(found.estimator):
        from assay.steps.clustering import iterations

        return [iterations.show(found, view), figures.show(found, view)]
    return [figures.show(found, view)]


def _leave_model(found: Clustered, pipeline: Model) -> Result:
    """Leave the clusters for later steps, and the clusterer for `predict` if it can serve."""
    state = found.state.choosing(clusters=found.labels)
    if "model" in state.given:
        return Result(state, notes=[feature_space.EARLIER_MODEL_STAYS])
    has_layout = any(is_layout(stage.parts[0][0]) for stage in state.preprocessing)
    if has_layout or not hasattr(found.estimator, "predict"):
        name = "The projection" if has_layout else type(found.estimator).__name__
        return Result(state, notes=[f"{name} cannot place new rows, so `predict` cannot use it."])
    estimator = copy(found.estimator)
    if feature_space.has_names(found.space):  # it was fitted on an array, and will get a table
        estimator.feature_names_in_ = found.space.columns.to_numpy(object)
    model = pipeline.with_estimator(estimator).with_cluster_numbers(found.order.argsort().tolist())
    return Result(state.replace(model=model))
