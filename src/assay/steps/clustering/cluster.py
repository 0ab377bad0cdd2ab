"""Grouping the rows into clusters, and k-means from chosen starts, iteration by iteration."""

from copy import copy
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.cluster import KMeans

from assay.arrays import Array
from assay.data.dataset import fingerprint
from assay.engine import departures
from assay.engine.options import Count
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models.model import Model
from assay.models.options import Clusterer, EstimatorSpec
from assay.models.transformers import is_layout
from assay.stats.sampling import of_all, sample_of
from assay.steps._wording import distinctly
from assay.steps.clustering import _figures, _points, _report, cluster_metrics
from assay.steps.clustering import _fit as fitting
from assay.steps.clustering import plots as draw
from assay.steps.clustering._fit import has_starts
from assay.steps.clustering._report import Found
from assay.text import count, quoted
from assay.yaml_files import name_and_options

_Listed = Annotated[list[Count | list[float]], Field(min_length=1, max_length=100)]
Starts = _Listed | Literal["random"] | None
MOST_ROWS_LISTED, MOST_COLUMNS_LISTED, MOST_ROWS_DRAWN, PANELS = 200, 50, 2000, 6


def _check_starts(state: State, model: EstimatorSpec, starts: Starts) -> None:
    if starts and (model.name != "KMeans" or has_starts(model.estimator)):
        raise Mistake("`starts` is for KMeans, in place of its init.", at=("starts",))
    names = state.features
    for index, start in enumerate(starts if isinstance(starts, list) else []):
        if isinstance(start, int) and start - 1 not in state.train.index:
            problem = f"Row {start:,} is not one of the {len(state.train):,} to be clustered."
        elif isinstance(start, list) and (not names or names != state.number_features):
            problem = "Not every feature is a number, so give each start as a row number."
        elif isinstance(start, list) and len(start) != len(names):
            problem = f"A start needs a value for each of {quoted(names)}; this has {len(start)}."
        else:
            continue
        raise Mistake(problem, at=("starts", index))


def set_starts(estimator: Any, starts: Starts, state: State, model: Model, points: Array) -> None:
    """Set an unfitted k-means to run from the starts until no row changes its cluster."""
    if starts == "random":
        distinct = np.unique(points, axis=0)
        estimator.init = distinct[sample_of(len(distinct), estimator.n_clusters, state.seed)]
    elif starts:
        estimator.init = np.array([_point(start, state, model, points) for start in starts])
        if len(np.unique(estimator.init, axis=0)) < len(starts):
            raise Mistake("Two of the starts are the same point. Change one.", at=("starts",))
    if type(estimator) is KMeans and has_starts(estimator):
        reason = "From given starts, it runs once, until no row changes its cluster."
        departures.set_params(estimator, reason, n_init=1, tol=0)


def _point(start: Any, state: State, model: Model, points: Array) -> Array:
    if isinstance(start, int):
        return points[state.train.index.get_loc(start - 1)]
    with blaming("The starts could not be placed", "starts"):
        return np.asarray(model.prepared(pd.DataFrame([start], columns=model.columns)), float)[0]


def _iterations(found: Found) -> Result | None:
    estimator, state = found.fit.estimator, found.state
    if type(estimator) is not KMeans or not has_starts(estimator):
        return None
    starts = np.asarray(estimator.init, float)[np.argsort(found.numbers)]
    path = cluster_metrics.k_means_path(found.points, starts, estimator.max_iter)
    centres, inertias = np.array([one.centres for one in path]), [one.inertia for one in path]
    last, view = len(path) - 1, _figures.flat_view(state, found.space)
    shown = sample_of(len(found.points), MOST_ROWS_DRAWN, state.seed)
    panels = {n: path[n].labels[shown] for n in (*range(min(PANELS - 1, last)), last)}
    title = f"K-means moves its centres{of_all(len(shown), len(found.points))}"
    points, tracks = view.of(found.points[shown]), view.of(centres)
    first, final = distinctly(inertias[0], inertias[-1])
    change = f"still at {final}" if first == final else f"down from {first} to {final}"
    drawn = points, panels, tracks, view.names, _report.point_names(state)
    settled = last < estimator.max_iter
    return Result(
        state,
        metrics={"iterations": last, "inertia_by_iteration": inertias},
        findings=[
            f"From its starts, k-means {'settles' if settled else 'is stopped'} after "
            f"{count(last, 'iteration')}, with the inertia {change}."
        ],
        tables=_tables(found, path),
        plots=[plot("iterations", title, draw.iterations, *drawn)],
    )


def _tables(found: Found, path: list[cluster_metrics.Iteration]) -> list[Table]:
    units, k = _figures.own_units(found.state, found.space), len(found.numbers)
    frame = pd.DataFrame(
        {
            "iteration": np.repeat(range(len(path)), k),
            "cluster": np.tile(range(k), len(path)),
            "rows": np.concatenate([np.bincount(one.labels, minlength=k) for one in path]),
        }
    )
    if units and len(units.names) <= MOST_COLUMNS_LISTED:
        centres = units.of(np.vstack([one.centres for one in path]))
        frame = pd.concat([frame, pd.DataFrame(centres, columns=units.names)], axis=1)
    title = "Each centre after each iteration, and how many rows are then nearest to it"
    tables = [Table("iterations", title, frame)]
    if len(found.points) <= MOST_ROWS_LISTED:
        nearest = {f"after {n}" if n else "at the start": one.labels for n, one in enumerate(path)}
        each_row = _points.by_row(found.state, found.state.train, nearest)
        tables.append(Table("nearest", "Each row's nearest centre, by iteration", each_row, 30))
    return tables


def _asked_k(state: State, k: int | str, model: EstimatorSpec, starts: Starts) -> Any:
    """The k that the experiment asks for: a number, "auto", or None if the model takes none."""
    if (parameter := fitting.k_parameter(model)) is None:
        if k != "auto":
            raise Mistake(f"{model.name} finds its own number of clusters; remove k.", at=("k",))
        return None
    given = model.estimator.init if has_starts(model.estimator) else starts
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


def _check(state: State, *, k: int | str, model: EstimatorSpec, starts: Starts, seeds: int) -> None:
    _check_starts(state, model, starts)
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
    prepared, space = _points.prepared(state, model.estimator)
    points = np.ascontiguousarray(space)
    if wanted and (distinct := fitting.distinct_rows(points, up_to=wanted)) < wanted:
        there = count(distinct, "distinct point")
        raise Mistake(f"k is {wanted}, but the data has only {there}. Lower k.", at=("k",))
    estimator, of_space = fitting.with_k(model, wanted), fingerprint(points)
    set_starts(estimator, starts, state, prepared, points)
    fit = state.chosen.get("clusterings", {}).get(fitting.identity(estimator, of_space))
    fit = fit or fitting.cluster_each(points, [estimator], state.seed)[0]
    found = Found(state, space, points, fit)
    reason = "The numbers then do not depend on the seed. The clusters are the same."
    departures.record(estimator, "cluster numbers", "by size", "as found", reason)
    result = Result.merge(
        Result(state.choosing(clusters=found.labels)),
        *_report.describe(found),
        _report.like_noise(found),
        _report.stability(found, seeds),
        *_figures.show(found),
        _iterations(found),
    )
    if wanted and (chosen := state.chosen.get("k", wanted)) != wanted:
        instead = f"The experiment sets k = {wanted}, in place of the {chosen} that was chosen."
        result = replace(result, answer=f"{instead} {result.answer}")
    return _with_model(result, found, prepared)


def _with_model(result: Result, found: Found, prepared: Model) -> Result:
    """Leave the clusterer as the model that `predict` uses, or say why not."""
    state, estimator = result.state, found.fit.estimator
    instead = "an earlier step's model" if state.model else "no model"
    if "model" in state.given:
        note = _points.EARLIER_MODEL_STAYS
    elif any(is_layout(stage.parts[0][0]) for stage in state.preprocessing):
        note = f"The projection cannot place new rows, so `predict` has {instead} to use."
    elif not hasattr(estimator, "predict"):
        note = f"{found.name} cannot place new rows, so `predict` has {instead} to use."
    else:
        if _points.has_names(found.space):  # it was fitted on bare numbers, and will get a table
            estimator = copy(estimator)
            estimator.feature_names_in_ = found.space.columns.to_numpy(object)
        model = prepared.with_estimator(estimator).with_cluster_numbers(found.numbers.tolist())
        return replace(result, state=state.replace(model=model))
    return replace(result, notes=[*result.notes, note])
