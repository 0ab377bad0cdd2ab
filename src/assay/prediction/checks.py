"""New rows beside those that the model learned from."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from assay.data.dataset import as_categories, columns_of, kind_of
from assay.data.magnitudes import Magnitude, other_scales
from assay.data.new_rows import SAME_UNIT
from assay.errors import Mistake, raise_any
from assay.models.model import Model
from assay.models.saving import replay
from assay.models.saving.expected import Expected, Input
from assay.text import cell, count, listing, quoted

MOST_SENTENCES = 3
FAR = 0.5  # beyond the training range, as a share of its width


def features_of(table: pd.DataFrame, expected: Expected) -> pd.DataFrame:
    """The model's columns, each of the kind that it had."""
    if absent := [name for name in expected.inputs if name not in table]:
        raise Mistake(f"The model needs {quoted(absent)}, which these rows do not give.")
    features = table[list(expected.inputs)]
    for name, was in expected.inputs.items():
        if was.kind not in (None, kind_of(features[name])):
            features[name] = _as_kind(features[name], was)
    return features


def _as_kind(column: pd.Series, was: Input) -> pd.Series:
    if was.kind == "category":
        return as_categories(column)
    if was.kind == "text":
        return column.astype("str")
    try:
        return column.astype("str").astype(float if was.kind == "number" else "datetime64[us]")
    except ValueError:
        example = column.dropna().iloc[0]
        message = f"The model takes {column.name!r} as a {was.kind}, and here it holds '{example}'."
        raise Mistake(message) from None


def refuse_other_scales(table: pd.DataFrame, known: Mapping[str, Magnitude]) -> None:
    way_on = "Convert it, or if it is right, say so with"
    raise_any(
        [
            Mistake(f"{told} {way_on} `data.units.{name}={SAME_UNIT}`.")
            for name, told in other_scales(table, known)
        ]
    )


def predicted(model: Model, features: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """What the model says, by the rows' index; less rows with gaps in the columns named second."""
    try:
        return replay.predicted(model, features).set_axis(features.index), []
    except Mistake:
        if endless := [n for n in columns_of(features, "number") if np.isinf(features[n]).any()]:
            raise Mistake(
                f"{model.name} cannot take the infinite values in {quoted(endless)}. Read them as "
                "gaps with `data.missing=[.inf,-.inf]`."
            ) from None
        if not (strict := _taking_no_gaps(model, features)):
            raise
    whole = features.dropna(subset=strict)
    if whole.empty:
        return pd.DataFrame({"prediction": []}), strict
    return replay.predicted(model, whole).set_axis(whole.index), strict


def _taking_no_gaps(model: Model, features: pd.DataFrame) -> list[str]:
    """Found by trying each gap alone, since any part of a pipeline may be what refuses it."""
    gappy, whole = features.columns[features.isna().any()], features.bfill()[:1]
    for name in whole.columns[whole.isna().any()]:
        whole[name] = 1.0 if kind_of(whole[name]) == "number" else whole[name]
    if not _can_predict(model, whole):
        return []
    holed = {name: whole.assign(**{name: whole[name].mask([True])}) for name in gappy}
    return [name for name, row in holed.items() if not _can_predict(model, row)]


def _can_predict(model: Model, row: pd.DataFrame) -> bool:
    try:
        replay.predicted(model, row)
    except Mistake:
        return False
    return True


def about_gaps(features: pd.DataFrame, inputs: Mapping[str, Input]) -> list[str]:
    gaps, cautions = features.isna().sum().sort_values(ascending=False, kind="stable"), []
    # A column that was mostly gaps may well have no value in a few new rows.
    empty = [n for n in gaps.index[gaps == len(features)] if inputs[n].gaps ** len(features) < 0.05]
    if empty:
        cautions.append(
            f"No row has a value of {quoted(empty)}, so the predictions do without what the model "
            "learned from there, and may be far off."
        )
    if some := [f"{name} ({n:,})" for name, n in gaps.drop(empty).items() if n]:
        cautions.append(f"The model filled in for the gaps in {listing(some)}.")
    return cautions


def new_categories(features: pd.DataFrame, inputs: Mapping[str, Input]) -> list[str]:
    found = {}
    for name, was in inputs.items():
        if was.categories is not None:
            column, known = features[name], set(was.categories)
            if new := [one for one in column.dropna().unique() if str(one) not in known]:
                found[name] = (
                    f"{name!r} has a category that the model never saw, {quoted(new)}, in "
                    f"{count(int(column.isin(new).sum()), 'row')}."
                )
    return _briefly(found, "New categories")


def beyond_range(features: pd.DataFrame, inputs: Mapping[str, Input], slack: float) -> list[str]:
    found = {}
    for name, was in inputs.items():
        if was.low is None or was.high is None:
            continue
        column, margin = features[name], slack * (was.high - was.low)
        # Tonnes given for kilograms lie near the range, but in another order of magnitude.
        tiny = (column > 0) & (column < was.low / 10)
        outside = column[tiny | (column < was.low - margin) | (column > was.high + margin)]
        if len(outside):
            example = f"{'such as ' if len(outside) > 1 else ''}{cell(outside.iloc[0])}"
            found[name] = (
                f"{name!r} lies {'far ' if slack else ''}outside the {cell(was.low)} to "
                f"{cell(was.high)} that the model learned from in {count(len(outside), 'row')} "
                f"({example}), so it extrapolates."
            )
    return _briefly(found, "Such values")


def _briefly(found: dict[str, str], what: str) -> list[str]:
    told, rest = list(found.values())[:MOST_SENTENCES], list(found)[MOST_SENTENCES:]
    return [*told, f"{what} are also in {quoted(rest)}."] if rest else told
