"""What earlier steps have found for each training row, as columns beside the table's own."""

import numpy as np
import pandas as pd

from assay.data.dataset import as_categories, column_named
from assay.engine.state import State
from assay.errors import Mistake

NOISE = "noise"
_MADE_BY = {
    "cluster": "`cluster`",
    "prediction": "a step that fits a model, such as `fit`",
    "residual": "a step that fits a model of a number, such as `fit`",
    "outlier_score": "`outliers`",
}


def find(state: State, written: str | int) -> pd.Series:
    """A column of the training rows: one that a step made, the table's own, or a dropped one."""
    available = {
        "cluster": "clusters" in {*state.given, *state.chosen},
        "prediction": "model" in state.given,
        "residual": "model" in state.given and state.is_regression,
        "outlier_score": "outliers" in state.given,
    }
    made = [name for name in available if available[name]]
    table = state.with_dropped(state.train).rename(columns={n: f"{n} (input)" for n in made})
    try:
        name = column_named(written, [*table, *made])
    except Mistake:
        if written in _MADE_BY:
            raise Mistake(f"{written!r} is a column only after {_MADE_BY[written]}.") from None
        raise
    if name not in made:
        return table[name]
    values = _stand_in(state, name) if state.rehearsal else _values(state, name)
    return values.rename(name)


def _stand_in(state: State, name: str) -> pd.Series:
    """Of the kind that the column will have, for `check`, which fits nothing."""
    ones = pd.Series(1.0, state.train.index)
    is_class = name == "cluster" or (name == "prediction" and not state.is_regression)
    return as_categories(ones) if is_class else ones


def _values(state: State, name: str) -> pd.Series:
    rows = state.train
    model = state.model
    if name == "outlier_score":
        return pd.Series(state.chosen["outliers"], rows.index)
    if name == "cluster":
        labels = state.chosen["clusters"]
        return as_categories(pd.Series(np.where(labels < 0, NOISE, labels.astype(str)), rows.index))
    assert model is not None
    predicted = pd.Series(model.predict(model.inputs(state, rows)), rows.index)
    if name == "residual":
        return rows[state.target] - predicted
    return predicted if state.is_regression else as_categories(predicted)
