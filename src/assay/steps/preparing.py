"""Adding an unfitted transformer to the recipe, for the steps of any topic and for plugins."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from assay.engine import recipe
from assay.engine.recipe import Stage
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import blaming

# Makes a step's result from its fitted transformer and the training rows before and after it.
Show = Callable[[Any, pd.DataFrame, pd.DataFrame], Result]


def add_stage(state: State, stage: Stage, show: Show) -> Result:
    """Add a stage to the recipe, and show what a copy of it does to the training rows."""
    state = state.replace(recipe=(*state.recipe, stage))
    stages = recipe.stages(state)
    if not stages or stages[-1][0] != stage.name:
        return Result(state, notes=["No column needed this."])
    if state.rehearsal:
        return Result(state)
    supervised = any(recipe.needs_target(transformer) for _, transformer in stages)
    rows = state.labelled if supervised else state.train
    y = state.y(rows) if supervised else None
    images = state.images(rows)
    before = rows[state.features] if images is None else images.reshape(len(images), -1)
    with blaming(f"{stage.name} could not be fitted"):
        if stages[:-1]:
            before = Pipeline(stages[:-1]).fit_transform(before, y)
        after = stages[-1][1].fit_transform(before, y)
    frames = [pd.DataFrame(values, index=rows.index) for values in (before, after)]
    return replace(show(stages[-1][1], *frames), state=state)
