"""A table of new rows and a model, put together."""

from collections.abc import Collection

import pandas as pd

from assay import index
from assay.data.magnitudes import other_scales
from assay.data.new_rows import SAME_UNIT
from assay.engine.edits import Edit, since_reshape
from assay.errors import Mistake, raise_any
from assay.models.model import Model
from assay.models.saving.expected import Expected
from assay.prediction import checks, reasons, repeating
from assay.prediction.output import Output
from assay.steps.table.reshape import Aggregate
from assay.text import count


def predict(
    model: Model,
    expected: Expected,
    table: pd.DataFrame,
    *,
    ahead: int = 0,
    why: bool = False,
    slack: float = checks.FAR,
    in_scale: Collection[str] = (),
) -> Output:
    """The output's rows are `table` itself, unless an edit has reshaped it.

    `in_scale` are the columns that are known to be in the model's units, whatever their size.
    """
    cautions: list[str] = []
    edits = repeating.edits_for(table, expected, cautions)
    if _aggregates(edits) == _aggregates(expected.edits):  # or else the rows are summaries
        raise_any(
            [
                Mistake(
                    f"{found} Convert it, or if it is right, add `data.units.{name}={SAME_UNIT}`."
                )
                for name, found in other_scales(
                    table.drop(columns=[*in_scale]), expected.magnitudes
                )
            ]
        )
    later = since_reshape(edits)
    table, emptied = repeating.repeated(table, edits[: len(edits) - len(later)], cautions)
    added = None
    horizons = 1
    if ahead or any(edit.shifts for edit in later):
        forecast = index.load("HOOKS", "features_of_series")
        features, added, horizons = forecast(model, expected, table, later, ahead, cautions)
    else:
        features = checks.features_of(repeating.repeated(table, later, cautions)[0], expected)
    predictions = checks.predicted(model, features, cautions) if len(features) else features
    if predictions.empty:
        raise Mistake(" ".join(["None of these rows can be predicted.", *cautions]))

    if len(predictions) < len(features):
        features = features.loc[predictions.index]
    cautions += checks.differences(features, expected.inputs, slack)
    if formula := expected.target_formula:
        cautions.append(f"The predictions are of {formula}, which replaced {expected.target}.")
    if why:
        y_pred = predictions["prediction"]
        predictions = predictions.join(reasons.reasons(model, features, y_pred, expected))
    if len(emptied):
        cautions.append(f"No prediction for {count(emptied, 'group')} with no row left.")
        if not added:  # a period that was left out has no place in its series
            table = pd.concat([table, emptied], ignore_index=True)
    rows = len(table) + (len(added.last) if added else 0)
    if len(predictions) < rows and predictions["prediction"].dtype.kind in "iu":
        predictions = predictions.astype({"prediction": "Int64"})  # or class 1 would become 1.0
    return Output(table, predictions.reindex(range(rows)), cautions, added, horizons)


def _aggregates(edits: list[Edit]) -> int:
    return sum(isinstance(edit, Aggregate) for edit in edits)
