"""New rows, compared with the training set."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from assay.containers import other_than
from assay.data.dataset import as_categories, columns_of, kind_of
from assay.errors import Mistake, blaming
from assay.models.model import Model
from assay.models.saving import edit_store, replay
from assay.models.saving.expected import Expected, Input
from assay.text import cell, count, listing, quoted

FAR = 0.5  # beyond the training range, as a share of its width


def features_of(table: pd.DataFrame, expected: Expected) -> pd.DataFrame:
    """The model's columns, each of the kind that it had."""
    if absent := other_than(expected.inputs, table):
        raise Mistake(f"The model needs {quoted(absent)}, which these rows do not give.")
    features = table[list(expected.inputs)]
    for name, training in expected.inputs.items():
        kind = training.kind
        if kind and kind != kind_of(features[name]):
            with blaming(f"The model takes {name!r} as a {kind}"):
                words = as_categories(features[name]).astype("str")
                features[name] = words.astype(edit_store.DTYPES[kind])
    return features


def predicted(model: Model, features: pd.DataFrame, cautions: list[str]) -> pd.DataFrame:
    """By the rows' index, without the rows whose missing values the model cannot take."""
    try:
        return replay.predicted(model, features).set_axis(features.index)
    except Mistake:
        numbers = columns_of(features, "number")
        if infinite := [name for name in numbers if np.isinf(features[name]).any()]:
            raise Mistake(
                f"{model.name} cannot take the infinite values in {quoted(infinite)}. Read them as "
                "missing values with `data.missing=[.inf,-.inf]`."
            ) from None
        # Any part of a pipeline may be what refuses a missing value, so each is tried alone.
        row = features.bfill()[:1].fillna(dict.fromkeys(numbers, 1.0))
        incomplete = features.columns[features.isna().any()] if _can_predict(model, row) else []
        must_be_complete = [
            name
            for name in incomplete
            if not _can_predict(model, row.assign(**{name: row[name].mask([True])}))
        ]
        if not must_be_complete:
            raise
    complete = features.dropna(subset=must_be_complete)
    left_out = features.index.difference(complete.index) + 1
    cautions.append(
        f"{model.name} cannot take the missing values in {quoted(must_be_complete)}, so there is "
        f"no prediction for {count(left_out, 'row')}: {listing(left_out)}. Fill them in, or add "
        "`impute` to the experiment and run it again."
    )
    if complete.empty:
        return pd.DataFrame({"prediction": []})
    return replay.predicted(model, complete).set_axis(complete.index)


def _can_predict(model: Model, row: pd.DataFrame) -> bool:
    try:
        replay.predicted(model, row)
    except Mistake:
        return False
    return True


def differences(features: pd.DataFrame, inputs: Mapping[str, Input], slack: float) -> list[str]:
    """Cautions about missing values, new categories, and numbers `slack` beyond the range."""
    empty, incomplete, unseen, outside = [], [], [], []
    for name, training in inputs.items():
        column = features[name]
        n_missing = column.isna().sum()
        # A column that was mostly missing may well have no value in a few new rows.
        share_missing_in_training = training.gaps
        if n_missing == len(column) and share_missing_in_training**n_missing < 0.05:
            empty.append(repr(name))
        elif n_missing:
            incomplete.append(f"{name!r} ({count(n_missing, 'row')})")
        if training.categories is not None:
            unseen += _with_example(repr(name), column[~column.isin(training.categories)].dropna())
        if (low := training.low) is not None and (high := training.high) is not None:
            margin = slack * (high - low)
            # Tonnes given for kilograms lie near the range, but in another order of magnitude.
            is_tiny = (column > 0) & (column < low / 10)
            far = column[is_tiny | (column < low - margin) | (column > high + margin)]
            outside += _with_example(f"{name!r} outside {cell(low)} to {cell(high)}", far)
    cautions = [
        (empty, "No row has a value of {}, so the predictions may be far off."),
        (incomplete, "The model filled in the missing values in {}."),
        (unseen, "There are categories that the training set did not have in {}."),
        (outside, "The model extrapolates beyond the training range, with {}."),
    ]
    return [sentence.format(listing(columns)) for columns, sentence in cautions if columns]


def _with_example(about: str, values: pd.Series) -> list[str]:
    return [f"{about} ({count(values, 'row')}, such as {cell(one)})" for one in values.iloc[:1]]
