"""Where classifiers draw their lines, in the plane of two columns."""

from functools import partial
from typing import Annotated, Any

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
from assay.text import cell, count, listing, quoted

CELLS, MOST_POINTS_DRAWN, MOST_CLASSES = 160, 2000, 10


def _check(state: State, *, columns: list[str] | None, models: list[EstimatorSpec] | None) -> None:
    if state.task != "classification":
        raise Mistake(f"A boundary lies between classes, and {state.target!r} holds numbers.")
    if (classes := state.labelled[state.target].nunique()) > MOST_CLASSES:
        raise Mistake(f"boundary draws up to {MOST_CLASSES} classes, and there are {classes:,}.")
    if not models and "model" not in state.given:
        raise Mistake("boundary needs `models`, or an earlier step such as `fit`.")
    plane = columns or state.number_features[:2]
    if len(plane) != 2 or plane[0] == plane[1]:
        found = quoted(plane) or "none"
        raise Mistake(f"boundary needs two number columns, and has {found}.", at=("columns",))
    if flat := [name for name in plane if state.labelled[name].nunique() < 2]:
        raise Mistake(f"{flat[0]!r} does not vary, so it cannot be an axis.", at=("columns",))
    model_names(models or [])


@step("fit", needs=["table", "target"], check=_check)
def boundary(
    state: State,
    *,
    columns: NumberFeatures | None = None,
    models: Annotated[list[Predictor], Field(min_length=1, max_length=12)] | None = None,
) -> Result:
    """Draw the regions that a classifier gives to each class, under the training rows.

    Args:
        columns: The two axes, by default the first two number columns. Any other feature is held
            at its median or its commonest value.
        models: Classifiers to fit and draw side by side, in place of the current model.
    """
    plane, rows = columns or state.number_features[:2], state.labelled
    if models:
        unfitted = [Model.of(state, one.estimator) for one in models]
        alone = any(runs_alone(one.estimator) for one in models)
        fits = parallel.each(partial(Model.fitted, state=state), unfitted, "fitting", alone=alone)
        fitted = dict(zip(model_names(models), fits, strict=True))
    else:
        assert state.model is not None
        fitted = {state.model.name: state.model}
    used = next(iter(fitted.values())).columns
    (x0, x1), (y0, y1) = edges = [_edges(rows[name]) for name in plane]
    middles = [low + (high - low) * (np.arange(CELLS) + 0.5) / CELLS for low, high in edges]
    held = {name: _typical(rows[name]) for name in used if name not in plane}
    across = dict(zip(plane, (axis.ravel() for axis in np.meshgrid(*middles)), strict=True))
    kinds = {name: rows[name].dtype for name in held if rows[name].dtype.kind not in "iuf"}
    grid = pd.DataFrame(across | held).astype(kinds)[used]
    classes = pd.Index(in_reading_order(np.unique(state.y_train).tolist()))
    maps = {name: classes.get_indexer(one.predict(grid)) for name, one in fitted.items()}
    shown = rows.iloc[sample_of(len(rows), MOST_POINTS_DRAWN, state.seed)]
    points = {str(one): shown[plane].to_numpy(float)[state.y(shown) == one] for one in classes}
    title = f"Where each {state.target} is predicted{of_all(len(shown), len(rows))}"
    if held:
        title += f", with {count(len(held), 'other column')} held still"
    pictures = {_heading(n): one.reshape(CELLS, CELLS).astype(np.uint8) for n, one in maps.items()}
    drawn = pictures, (x0, x1, y0, y1), points, [state.label(name) for name in plane]
    still = listing(f"{name} at {cell(value)}" for name, value in held.items())
    note = f"This slice holds {still}. A row with other values may lie on the wrong colour."
    sizes = {name: np.bincount(one, minlength=len(classes)) for name, one in maps.items()}
    return Result(
        state,
        metrics={"area": (pd.DataFrame(sizes, classes.tolist()) / CELLS**2).to_dict()},
        notes=[note] if held else [],
        plots=[plot("regions", title, draw.regions, *drawn)],
    )


def _edges(column: pd.Series) -> tuple[float, float]:
    """A little past the rows, but not below 0 where they are not: a model may refuse that."""
    low, high = float(column.min()), float(column.max())
    margin = (high - low) / 20
    return max(low - margin, 0) if low >= 0 else low - margin, high + margin


def _typical(column: pd.Series) -> Any:
    return column.median() if column.dtype.kind in "iuf" else next(iter(column.mode()), np.nan)


def _heading(name: str) -> str:
    return name.replace("(", "\n(", 1) if len(name) > 32 else name
