"""Predictions for rows that are typed in the experiment."""

from dataclasses import replace
from typing import Annotated

import pandas as pd
from pydantic import BeforeValidator, Field

from assay.data.dataset import column_named
from assay.data.new_rows import read_like
from assay.engine.edits import needed, since_reshape
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, placed_at
from assay.models.saving.expected import Expected, Input
from assay.prediction import repeating
from assay.prediction.rows import predict
from assay.text import cell, listing, number

Row = dict[str | int, str | int | float | bool | None]
Rows = Annotated[
    list[Row],
    Field(min_length=1),
    BeforeValidator(
        lambda rows: [rows] if isinstance(rows, dict) else rows,
        json_schema_input_type=list[Row] | Row,
    ),
]
MOST_SENTENCES = 3


def as_table(state: State, rows: list[Row], spellings: dict[str, list[str]]) -> pd.DataFrame:
    """The rows as a file of them would be read."""
    known = state.data.reading.get("kinds", list(state.data.table))
    named = []
    for position, row in enumerate(rows):
        with placed_at(position):
            named.append({column_named(name, known): value for name, value in row.items()})
            if named[-1].keys() != named[0].keys():
                raise Mistake("Every row needs the same columns. Write `null` for a missing value.")
    cells = pd.DataFrame(named, dtype=object)
    return read_like(cells, state.data.reading, categories=spellings).data.table


def _check_predict_values(state: State, *, rows: list[Row]) -> None:
    edits, _ = needed(since_reshape(state.edits), state.features)
    inputs = dict.fromkeys(state.features, Input())
    expected = Expected(list(state.data.table), state.target, edits, {}, inputs)
    with placed_at("rows"):
        repeating.edits_for(as_table(state, rows, {}), expected, [])


@step(needs=["table", "model"], check=_check_predict_values)
def predict_values(state: State, *, rows: Rows) -> Result:
    """Predict for rows typed here, with the current model.

    Args:
        rows: Values by column, as the data has them before any step, or after the last `melt` or
            `aggregate`: `[{Weight: 3300, Volume: 1300}]`.
    """
    model = state.model
    assert model is not None
    expected = Expected.of(state, model)
    expected = replace(expected, edits=list(since_reshape(expected.edits)))
    typed = as_table(state, rows, expected.spellings)
    output = predict(model, expected, typed, slack=0, in_scale=typed.columns)
    predictions = output.predictions
    findings = []
    y_pred = predictions["prediction"]
    for row, value in y_pred.dropna()[:MOST_SENTENCES].items():
        given = listing((f"{name} {cell(typed[name][row])}" for name in typed), 4)
        answer = number(value, 5) if model.is_regression else f"'{value}'"
        findings.append(f"For {given}, the predicted {state.label(state.target)} is {answer}.")
    table = pd.concat([typed, predictions], axis=1)
    return Result(
        state,
        metrics={"predictions": [None if pd.isna(one) else one for one in y_pred.tolist()]},
        findings=findings,
        cautions=output.cautions,
        tables=[Table("predicted", "The rows and their predictions", table)],
    )
