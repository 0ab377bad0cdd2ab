"""A table of new rows and a model, put together."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from assay import index
from assay.engine.edits import Edit, since_reshape
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.saving.expected import Expected
from assay.prediction import checks, reasons, repeating
from assay.prediction.output import Added
from assay.steps.table.reshape import Aggregate
from assay.text import count, listing, quoted


@dataclass(frozen=True)
class Predicted:
    said: pd.DataFrame  # our columns, with gaps where a row has no prediction
    cautions: list[str]
    reshaped: pd.DataFrame | None  # the rows that they are for, unless those are the given ones
    added: Added | None  # the periods that follow those rows


def predict(
    model: Model,
    expected: Expected,
    table: pd.DataFrame,
    *,
    ahead: int = 0,
    why: bool = False,
    slack: float = checks.FAR,
    in_scale: Collection[str] = (),
) -> Predicted:
    """`in_scale` are the columns that are known to be in the model's units, whatever their size."""
    cautions: list[str] = []
    edits = repeating.edits_for(table, expected, cautions)
    if _aggregates(edits) == _aggregates(expected.edits):  # or else the rows are summaries
        checks.refuse_other_scales(table.drop(columns=[*in_scale]), expected.magnitudes)
    later = since_reshape(edits)
    reshaped = emptied = None
    if reshaping := edits[: len(edits) - len(later)]:
        table, emptied = repeating.repeated(table, reshaping, cautions)
        reshaped, emptied = table, emptied if isinstance(reshaping[-1], Aggregate) else None
    added = None
    if ahead or any(edit.shifts for edit in later):
        forecast = index.load("HOOKS", "features_of_series")
        features, added = forecast(model, expected, table, later, ahead, cautions)
    else:
        features = checks.features_of(repeating.repeated(table, later, cautions)[0], expected)
    said = _said(model, features, cautions)
    if len(said) < len(features):
        features = features.loc[said.index]
    cautions += checks.about_gaps(features, expected.inputs)
    cautions += checks.new_categories(features, expected.inputs)
    cautions += checks.beyond_range(features, expected.inputs, slack)
    if formula := expected.target_formula:
        cautions.append(f"The predictions are of {formula}, which replaced {expected.target}.")
    if why:
        said = said.join(reasons.reasons(model, features, said["prediction"], expected))
    rows = np.arange(len(table) + (len(added.last) if added else 0))
    if emptied is not None and len(emptied):
        cautions.append(f"No prediction for {count(len(emptied), 'group')} with no row left.")
        if not added:  # a period that was left out has no place in its series
            reshaped = pd.concat([table, emptied], ignore_index=True)
            rows = np.arange(len(reshaped))
    return Predicted(_for_each(said, rows), cautions, reshaped, added)


def _aggregates(edits: list[Edit]) -> int:
    return sum(isinstance(edit, Aggregate) for edit in edits)


def _said(model: Model, features: pd.DataFrame, cautions: list[str]) -> pd.DataFrame:
    if features.empty:
        raise Mistake(" ".join(["None of these rows can be predicted.", *cautions]))
    said, strict = checks.predicted(model, features)
    if strict:
        rows = features.index.difference(said.index) + 1
        told = (
            f"{model.name} cannot take the gaps in {quoted(strict)}, so there is no prediction for "
            f"{'row' if len(rows) == 1 else 'rows'} {listing(rows)}. Fill them, or add `impute` to "
            "the experiment and run it again."
        )
        if said.empty:
            raise Mistake(" ".join([*cautions, told]))
        cautions.append(told)
    return said


def _for_each(said: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    if len(said) < len(rows) and said["prediction"].dtype.kind in "iu":
        said = said.astype({"prediction": "Int64"})  # or a gap would turn class 1 into 1.0
    return said.reindex(rows).reset_index(drop=True)
