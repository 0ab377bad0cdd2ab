"""The decision boundaries of classifiers, in the plane of two features."""

from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from assay.data.ordering import in_reading_order
from assay.engine import parallel
from assay.engine.options import NumberFeatures
from assay.engine.registry import step
from assay.engine.result import Result, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.models.traits import runs_alone
from assay.stats.sampling import of_all, sample_of
from assay.steps.inspection import plots as draw
from assay.steps.model_selection.cross_validate import model_names
from assay.text import cell, listing, quoted

CELLS = 160  # along each side of the plane
MOST_POINTS_DRAWN = 2000
MOST_CLASSES = 10


def _check(state: State, *, columns: list[str] | None, models: list[EstimatorSpec] | None) -> None:
    if not state.is_classification or len(state.classes) > MOST_CLASSES:
        raise Mistake(f"boundary needs a target of classes, and draws up to {MOST_CLASSES}.")
    if not models and "model" not in state.given:
        raise Mistake("boundary needs `models`, or an earlier step such as `fit`.")
    plane = columns or state.number_features[:2]
    if len(plane) != 2 or plane[0] == plane[1] or state.labelled[plane].nunique().min() < 2:
        raise Mistake(
            f"boundary needs two numeric columns that vary, and has {quoted(plane) or 'none'}.",
            at="columns",
        )
    model_names(models or [])


@step("fit", needs=["table", "target"], check=_check)
def boundary(
    state: State,
    *,
    columns: NumberFeatures | None = None,
    models: Annotated[list[Predictor], Field(min_length=1, max_length=12)] | None = None,
) -> Result:
    """Plot a classifier's decision boundary over two features, with the training set on top.

    Args:
        columns: The two axes, by default the first two numeric features. Any other feature is
            fixed at its median or its most frequent value.
        models: Classifiers to fit and plot side by side, in place of the current model.
    """
    plane = columns or state.number_features[:2]
    rows = state.labelled
    fitted = _fit_each(state, models)
    features = next(iter(fitted.values())).columns
    extent = [edge for name in plane for edge in edges(rows[name])]
    X = grid_over(rows[features], plane)
    fixed = {name: X[name].iloc[0] for name in features if name not in plane}

    classes = pd.Index(in_reading_order(state.classes.tolist()))
    maps = {}
    areas = {}
    for name, model in fitted.items():
        predicted = classes.get_indexer(model.predict(X))
        maps[name] = predicted.reshape(CELLS, CELLS)
        areas[name] = pd.Series(np.bincount(predicted, minlength=len(classes)) / len(X), classes)

    sample = rows.iloc[sample_of(rows, MOST_POINTS_DRAWN, state.seed)]
    points = {label: sample[plane].to_numpy(float)[state.y(sample) == label] for label in classes}
    title = f"Decision regions for {state.target}{of_all(sample, rows)}"
    labels = list(map(state.label, plane))
    note = (
        f"This slice fixes {listing(f'{name} at {cell(value)}' for name, value in fixed.items())}. "
        "A row with other values may seem to lie in the wrong region."
    )
    return Result(
        state,
        metrics={"area": areas},
        notes=[note] if fixed else [],
        plots=[plot("regions", title, draw.regions, maps, extent, points, labels)],
    )


def _fit_each(state: State, models: list[EstimatorSpec] | None) -> dict[str, Model]:
    """These models by name, or else the current one."""
    if not models:
        assert state.model is not None
        return {state.model.name: state.model}
    unfitted = [Model.of(state, model.estimator) for model in models]
    alone = any(runs_alone(model.pipeline) for model in unfitted)
    fitted = parallel.each(partial(Model.fitted, state=state), unfitted, "fitting", alone=alone)
    return dict(zip(model_names(models), fitted, strict=True))


def edges(column: pd.Series) -> tuple[float, float]:
    """A little past the values, but not below 0 where they are not: a model may refuse that."""
    low = float(column.min())
    high = float(column.max())
    margin = (high - low) / 20
    return max(low - margin, 0) if low >= 0 else low - margin, high + margin


def grid_over(X: pd.DataFrame, plane: list[str]) -> pd.DataFrame:
    """A grid over two features, with each of the others at its median or most frequent value."""
    shares = np.arange(CELLS) + 0.5
    centres = [
        low + (high - low) * shares / CELLS for low, high in (edges(X[one]) for one in plane)
    ]
    grid = dict(zip(plane, map(np.ravel, np.meshgrid(*centres)), strict=True))
    for name, column in X.drop(columns=plane).items():
        if column.dtype.kind in "iuf":
            grid[name] = column.median()
        else:
            grid[name] = pd.Series(column.mode().get(0, np.nan), range(CELLS**2), column.dtype)
    return pd.DataFrame(grid)[X.columns]
