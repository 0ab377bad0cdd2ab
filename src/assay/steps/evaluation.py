"""Scoring the current model on rows that it has not seen."""

import pandas as pd
from sklearn import metrics

from assay.data.dataset import fingerprint
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State


@step(needs=["target", "model"])
def evaluate(state: State) -> Result:
    """Score the current model on the test rows."""
    assert state.model is not None
    held_out = state.held_out
    rows = state.labelled if held_out is None else held_out.dropna(subset=state.target)
    true, predicted = state.answers(rows), state.model.predict(state.model.inputs(state, rows))
    if state.task == "classification":
        scores = {"accuracy": metrics.accuracy_score(true, predicted)}
    else:
        scores = {"r2": metrics.r2_score(true, predicted)}
    each_row = pd.DataFrame({"row": rows.index + 1, "true": true, "predicted": predicted})
    return Result(
        state,
        {"scored_on": "train" if held_out is None else "test", **scores},
        tables=[Table("predictions", "Each row's prediction", each_row, shown=0)],
        basis={"rows": fingerprint(rows.index, true)},
    )
