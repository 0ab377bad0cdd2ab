"""Adding an unfitted transformer to the preprocessing pipeline, for any step or plugin."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
from scipy.sparse import issparse

from assay.engine import departures
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import blaming
from assay.models import preprocessing
from assay.models.fitting import prepare
from assay.models.groups import Groups
from assay.models.preprocessing import Stage
from assay.models.sizes import refuse_too_wide
from assay.text import count

# Makes a step's result from its fitted transformer and the training set before and after it.
Show = Callable[[Any, pd.DataFrame, pd.DataFrame], Result]


def add_stage(state: State, stage: Stage, show: Show) -> Result:
    """Add a stage to the pipeline, and `show` what a fitted copy of it does to the training set."""
    for transformer, _ in stage.parts:
        _set_output(transformer, sparse=stage.sparse)
    state = state.replace(preprocessing=(*state.preprocessing, stage))
    stages = _up_to(state, stage)
    if not stages or stages[-1][0] != stage.name:
        return Result(state, notes=["No column needed this."])
    if state.rehearsal:
        return Result(state)
    supervised = any(preprocessing.needs_target(transformer) for _, transformer in stages)
    rows = state.labelled if supervised else state.train
    y: Any = state.y(rows) if supervised else None
    groups = Groups.of(state, rows) if supervised else None
    with blaming(f"{stage.name} could not be fitted"):
        prepared = prepare(state, stages[:-1], rows, y, groups)
        if isinstance(before := prepared.made, pd.DataFrame):
            preprocessing.refuse_replaced(stage, set(state.features) - set(before))
        _refuse_too_large(stage, before, len(state.table))
        prepared = prepared.then(stages[-1:], y, groups)
    state = state.replace(prepared=prepared)
    after = prepared.made
    _, fitted = prepared.stages[-1]
    if issparse(before) or issparse(after):
        kind = "sparse column" if issparse(after) else "column"
        return Result(state, notes=[f"Made {count(after.shape[1], kind)}."])
    frames = [pd.DataFrame(values, copy=False).set_axis(rows.index) for values in (before, after)]
    return replace(show(fitted, *frames), state=state)


def number_of_inputs(state: State, columns: list[str] | None) -> int | None:
    """How many numeric columns a new stage gets; None if only fitting the pipeline would tell."""
    if columns:
        return len(columns)
    if state.has_images or any(stage.makes_numbers for stage in state.preprocessing):
        return None
    return len(state.number_features)


def _set_output(transformer: Any, *, sparse: bool) -> None:
    """Make the transformer return a table with named columns, unless its stage is sparse."""
    options = transformer.get_params()
    reason = "This sets how its columns are stored and named. No value changes."
    if "sparse_output" in options:
        departures.set_params(transformer, reason, sparse_output=sparse)
    if options.get("encode") == "onehot":
        departures.set_params(transformer, reason, encode="onehot-dense")
    if options.get("feature_names_out", "") is None:
        departures.set_params(transformer, reason, feature_names_out="one-to-one")


def _up_to(state: State, stage: Stage) -> list[tuple[str, Any]]:
    """The transformers as far as this stage. A sparse one gives only the columns that it makes."""
    if state.has_images:
        return preprocessing.stages(state)
    trace = preprocessing.Trace(state)
    if not (trace.waiting and trace.waiting[-1][0] is stage):
        return trace.built
    alone = preprocessing.combined(trace.waiting[-1][1]).set_params(
        remainder="drop", sparse_threshold=1
    )
    return [*trace.built, (stage.name, alone)]


def _refuse_too_large(stage: Stage, before: Any, rows: int) -> None:
    transformer, selection = stage.parts[0]
    taken = len(selection) if isinstance(selection, list) else before.shape[1]
    if selection == "numbers" and isinstance(before, pd.DataFrame):
        taken = before.head(0).select_dtypes("number").shape[1]
    refuse_too_wide(transformer, rows, taken)
