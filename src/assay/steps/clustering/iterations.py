"""K-means from given starting centres, iteration by iteration."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from assay.arrays import Array
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models.model import Model
from assay.plots.generic import grid
from assay.plots.theme import INK
from assay.stats.sampling import of_all, sample_of
from assay.steps.clustering import figures
from assay.steps.clustering.feature_axes import own_units
from assay.steps.clustering.plots import View, cluster_dots
from assay.steps.clustering.report import Clustered
from assay.steps.feature_space import by_row
from assay.text import quoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS_LISTED, MOST_COLUMNS_LISTED, MOST_ROWS_DRAWN, MOST_PANELS = 200, 50, 2000, 6


class Iteration(NamedTuple):
    centres: Array  # (clusters, features)
    labels: Array  # each row's nearest centre
    inertia: float


def check_starts(state: State, starts: list[Any]) -> None:
    for index, start in enumerate(starts):
        if isinstance(start, int):
            if start - 1 not in state.train.index:
                raise Mistake(
                    f"Row {start:,} is not one of the {len(state.train):,} to be clustered.",
                    at=("starts", index),
                )
        elif not 0 < len(start) == len(state.features) == len(state.number_features):
            raise Mistake(
                "A start is a row number. Or, if every feature is a number, it is a point, which "
                f"needs a value for each of {quoted(state.features)}.",
                at=("starts", index),
            )


def starting_centres(state: State, starts: list[Any], pipeline: Model, X: Array) -> Array:
    """Row numbers, or points in the data's own units, as points in the space of X."""

    def centre(start: Any) -> Array:
        if isinstance(start, int):
            return X[state.train.index.get_loc(start - 1)]
        with blaming("The starts could not be preprocessed", "starts"):
            return np.ravel(pipeline.prepared(pd.DataFrame([start], columns=pipeline.columns)))

    centres = np.array(list(map(centre, starts)), float)
    if len(np.unique(centres, axis=0)) < len(starts):
        raise Mistake("Two of the starts are the same point. Change one.", at="starts")
    return centres


def k_means_path(X: Array, starts: Array, max_iter: int) -> list[Iteration]:
    """The starting centres, then each move of the centres, until no row changes its cluster."""
    mean = X.mean(axis=0)  # subtracted as KMeans does, so that both break ties alike
    labels = pairwise_distances_argmin(X - mean, starts - mean)
    path = [Iteration(starts, labels, np.square(X - starts[labels]).sum())]
    for _ in range(max_iter):
        moved = KMeans(len(starts), init=path[-1].centres, n_init=1, max_iter=1).fit(X)
        path.append(Iteration(moved.cluster_centers_, moved.labels_, moved.inertia_))
        if np.array_equal(path[-1].labels, path[-2].labels):
            break
    return path


def show(found: Clustered, view: View) -> Result:
    state = found.state
    X = found.X
    starts = np.asarray(found.estimator.init, float)[found.order]
    path = k_means_path(X, starts, found.estimator.max_iter)
    centres, labelings, inertias = map(np.array, zip(*path, strict=True))
    last = len(path) - 1
    shown = sample_of(X, MOST_ROWS_DRAWN, state.seed)
    panels = {n: labelings[n, shown] for n in [*range(last)[: MOST_PANELS - 1], last]}
    title = f"K-means moves its centroids{of_all(shown, X)}"
    drawn = view.of(X[shown]), panels, view.of(centres), view.names, figures.point_names(state)
    return Result(
        state,
        metrics={"iterations": last, "inertia_by_iteration": inertias},
        tables=_tables(found, centres, labelings),
        plots=[plot("iterations", title, _draw, *drawn)],
    )


def _tables(found: Clustered, centres: Array, labelings: Array) -> list[Table]:
    state = found.state
    (n_iterations, k, n_features) = centres.shape
    moves = pd.DataFrame(list(np.ndindex(n_iterations, k)), columns=["iteration", "cluster"])
    moves["rows"] = np.hstack([np.bincount(labels, minlength=k) for labels in labelings])
    units = own_units(state, found.space)
    if units and n_features <= MOST_COLUMNS_LISTED:
        places = pd.DataFrame(units.of(centres.reshape(-1, n_features)), columns=units.names)
        moves = pd.concat([moves, places], axis=1)
    title = "Each centroid after each iteration, and the number of rows that are nearest to it"
    tables = [Table("iterations", title, moves)]
    if len(found.X) <= MOST_ROWS_LISTED:
        nearest = pd.DataFrame(labelings.T).rename(columns=_when)
        title = "Each row's nearest centroid, by iteration"
        tables.append(Table("nearest", title, by_row(state, state.train, nearest)))
    return tables


def _when(iteration: int) -> str:
    return f"after {iteration}" if iteration else "at the start"


def _draw(
    figure: Figure,
    points: Array,
    labelings: Mapping[int, Array],
    centres: Array,
    axis_names: Sequence[str],
    row_names: Sequence[str],
) -> None:
    """A panel for each iteration in `labelings`; `centres` is (iterations, clusters, 2)."""
    panels = grid(figure, len(labelings), (2.8, 2.6), sharex=True, sharey=True)
    for axes, (iteration, labels) in zip(panels, labelings.items(), strict=True):
        axes.set(title=_when(iteration), xlabel=axis_names[0], ylabel=axis_names[1])
        cluster_dots(axes, points, labels, centres[iteration], row_names)
        tracks = centres[: iteration + 1]
        axes.plot(tracks[..., 0], tracks[..., 1], ".-", color=INK, lw=1)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
