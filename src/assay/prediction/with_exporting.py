"""`predict_values` as code."""

from typing import Any

import pandas as pd

from assay.data.dataset import column_named
from assay.data.new_rows import read_like
from assay.engine.edits import since_reshape
from assay.exporting.layout import Code, call
from assay.exporting.script import Script
from assay.exporting.writers.predicting import edits_for, shaping


def predict_values(script: Script, *, rows: list[dict[Any, Any]]) -> None:
    model, state = script.current_model(), script.state
    known = state.data.reading.get("kinds", list(state.data.table))
    cells = [{column_named(name, known): value for name, value in row.items()} for row in rows]
    typed = read_like(pd.DataFrame(cells, dtype=object), state.data.reading).data.table
    columns = {
        name: call("pd.to_datetime", values.astype("str"))
        if values.dtype.kind == "M"
        else values.tolist()
        for name, values in typed.items()
    }
    template = """
        new = pd.DataFrame($columns)
        $lines
        print(new.assign(prediction=model.predict($inputs)).to_string())
        $probabilities
    """
    inputs = script.inputs(model, "new")
    probabilities = f"print(pd.DataFrame(model.predict_proba({inputs}), columns=model.classes_))"
    script.code(
        template,
        columns=columns,
        lines=shaping(script, edits_for(model.columns, since_reshape(state.edits)), "new"),
        inputs=inputs,
        probabilities=Code(probabilities if hasattr(model.estimator, "predict_proba") else ""),
    )
