"""K-means from chosen starts, iteration by iteration."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field
from sklearn.cluster import KMeans

from assay.engine.model import Model
from assay.engine.options import Choice, Count
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.methods import partitions
from assay.plots import cluster_shapes as draw
from assay.steps import cluster_views, spaces
from assay.steps.cluster_findings import Found
from assay.steps.cluster_fitting import has_starts
from assay.steps.row_limits import of_all, sample_of
from assay.text import count, number, quoted

Array = NDArray[Any]
_Listed = Annotated[list[Count | list[float]], Field(min_length=1, max_length=100)]
Starts = _Listed | Literal["random"] | None
MOST_ROWS_LISTED, MOST_COLUMNS_LISTED, MOST_ROWS_DRAWN, PANELS = 200, 50, 2000, 6


def check(state: State, model: Choice, starts: Starts) -> None:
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


def give(estimator: Any, starts: Starts, state: State, model: Model, points: Array) -> None:
    """Set an unfitted k-means to run from the starts until no row changes its cluster."""
    if starts == "random":
        distinct = np.unique(points, axis=0)
        estimator.init = distinct[sample_of(len(distinct), estimator.n_clusters, state.seed)]
    elif starts:
        estimator.init = np.array([_point(start, state, model, points) for start in starts])
        if len(np.unique(estimator.init, axis=0)) < len(starts):
            raise Mistake("Two of the starts are the same point. Change one.", at=("starts",))
    if type(estimator) is KMeans and has_starts(estimator):
        estimator.set_params(n_init=1, tol=0)


def _point(start: Any, state: State, model: Model, points: Array) -> Array:
    if isinstance(start, int):
        return points[state.train.index.get_loc(start - 1)]
    with blaming("The starts could not be placed", "starts"):
        return np.asarray(model.prepared(pd.DataFrame([start], columns=model.columns)), float)[0]


def follow(found: Found) -> Result | None:
    estimator, state = found.fit.estimator, found.state
    if type(estimator) is not KMeans or not has_starts(estimator):
        return None
    starts = np.asarray(estimator.init, float)[np.argsort(found.numbers)]
    path = partitions.k_means_path(found.points, starts, estimator.max_iter)
    centres, inertias = np.array([one.centres for one in path]), [one.inertia for one in path]
    last, view = len(path) - 1, cluster_views.flat_view(found)
    shown = sample_of(len(found.points), MOST_ROWS_DRAWN, state.seed)
    panels = {n: path[n].labels[shown] for n in (*range(min(PANELS - 1, last)), last)}
    title = f"K-means moves its centres{of_all(len(shown), len(found.points))}"
    points, tracks = view.of(found.points[shown]), view.of(centres)
    first, final = number(inertias[0]), number(inertias[-1])
    settled = last < estimator.max_iter
    return Result(
        state,
        {"iterations": last, "inertia_by_iteration": inertias},
        [
            f"From its starts, k-means {'settles' if settled else 'is stopped'} after "
            f"{count(last, 'iteration')}, with the inertia down from {first} to {final}."
        ],
        tables=_tables(found, path),
        plots=[plot("iterations", title, draw.iterations, points, panels, tracks, view.names)],
    )


def _tables(found: Found, path: list[partitions.Iteration]) -> list[Table]:
    units, k = cluster_views.own_units(found), len(found.numbers)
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
        each_row = spaces.by_row(found.state, found.state.train, nearest)
        tables.append(Table("nearest", "Each row's nearest centre, by iteration", each_row, 12))
    return tables
