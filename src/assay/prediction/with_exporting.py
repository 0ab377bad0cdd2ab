"""`predict_values` as code."""

from typing import Any

from assay.engine.edits import since_reshape
from assay.exporting.layout import Code, call
from assay.exporting.script import Script
from assay.exporting.writers.predicting import edits_for, shaping
from assay.prediction.predict_values import as_table


def predict_values(script: Script, *, rows: list[dict[Any, Any]]) -> None:
    model = script.current_model()
    state = script.state
    columns = {
        name: call("pd.to_datetime", values.astype("str"))
        if values.dtype.kind == "M"
        else values.tolist()
        for name, values in as_table(state, rows, {}).items()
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
