"""Predictions for rows that are typed in the experiment."""

from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, Field

from assay.data import tables
from assay.data.dataset import column_named, columns_of, kind_of
from assay.engine import replay
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, Mistakes, collecting, raise_any
from assay.text import cell, listing, number, percent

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


def _read(state: State, rows: list[Row]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows as a file of them would be read, and the features that they make."""
    as_read = {name: kind_of(column) for name, column in state.data.table.items()}
    known, named, mistakes = state.data.reading.get("kinds", as_read), [], list[Mistake]()
    for index, row in enumerate(rows):
        with collecting(mistakes, "rows", index):
            named.append({column_named(name, known): row[name] for name in row})
            if named[-1].keys() != named[0].keys():
                raise Mistake("Every row needs the same columns. Write `null` for a gap.")
    raise_any(mistakes)
    kinds = {name: known[name] for name in named[0]}
    try:
        cells = pd.DataFrame(named, dtype=object)
        typed = tables.from_frame(cells, **state.data.reading | {"kinds": kinds})
        return typed.table, replay.features(typed, state.edits, state.features, target=state.target)
    except Mistake as mistake:
        raise Mistakes(mistake.under("rows")) from mistake


def _check_predict_values(state: State, *, rows: list[Row]) -> None:
    _read(state, rows)


@step(needs=["table", "model"], check=_check_predict_values)
def predict_values(state: State, *, rows: Rows) -> Result:
    """Predict for rows typed here, with the current model.

    Args:
        rows: Values by column, as the data has them before any step, such as
            `[{Weight: 3300, Volume: 1300}]`.
    """
    model = state.model
    assert model is not None
    typed, features = _read(state, rows)
    said = replay.predicted(model, features[model.columns])
    unit = f" {state.data.units.get(str(state.target), '')}".rstrip()
    findings = []
    for index in range(min(len(typed), MOST_SENTENCES)):
        given = listing((f"{name} {cell(typed[name].iloc[index])}" for name in typed), 4)
        value: Any = said["prediction"].iloc[index]
        answer = f"{number(value, 5)}{unit}" if model.task == "regression" else f"'{value}'"
        if (chance := f"probability_{value}") in said:
            answer += f", with a probability of {percent(said[chance].iloc[index])}"
        findings.append(f"For {given}, the predicted {state.target} is {answer}.")
    cautions = replay.new_categories(features, replay.known_categories(state, model.columns))
    return Result(
        state,
        metrics={"predictions": said["prediction"].tolist()},
        findings=findings,
        cautions=cautions + _beyond_the_data(state, features[model.columns]),
        tables=[
            Table("predicted", "The rows and their predictions", pd.concat([typed, said], axis=1))
        ],
    )


def _beyond_the_data(state: State, features: pd.DataFrame) -> list[str]:
    cautions = []
    for name in columns_of(features, "number"):
        low, high = state.labelled[name].agg(["min", "max"])
        values = features[name].dropna()
        if len(outside := values[~values.between(low, high)].unique()):
            cautions.append(
                f"A {name} of {listing(map(cell, outside), 3)} lies outside the {cell(low)} to "
                f"{cell(high)} that the model learned from, so that prediction extrapolates."
            )
    return cautions[:MOST_SENTENCES]
