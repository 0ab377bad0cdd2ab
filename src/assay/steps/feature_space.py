"""What clustering, projections and distances share: the rows as points, and their names."""

from typing import Any

import numpy as np
import pandas as pd

from assay.data.dataset import as_word
from assay.data.ordering import in_reading_order
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models import preprocessing
from assay.models.model import Model
from assay.text import quoted

LARGEST_VALUE = 1e150
EARLIER_MODEL_STAYS = "`evaluate` and `predict` still use the model that was fitted earlier."


def prepared(state: State, estimator: Any) -> tuple[Model, pd.DataFrame]:
    """The model with only its preprocessing fitted, and the training set after preprocessing."""
    model = Model.of(state, estimator)
    with blaming(f"The rows could not be preprocessed for {state.step}"):
        model.pipeline.steps[:-1], transformed = model.fitted_preprocessing(state, state.train)
        X = pd.DataFrame(transformed, dtype=float)
    refuse_unusable(state, X)
    return model, X


def refuse_unusable(state: State, X: pd.DataFrame) -> None:
    """Raise for values between which no distance can be computed."""
    is_usable = (np.abs(X.to_numpy(float)) <= LARGEST_VALUE).all(axis=0)
    if not is_usable.all():
        raise Mistake(
            f"{state.step} cannot use {quoted(X.columns[~is_usable])}, which has missing values "
            f"or values beyond {LARGEST_VALUE:g}. Add `impute`, or `filter` those rows out. If a "
            "large value stands for a missing one, list it in `data.missing`."
        )


def has_names(X: pd.DataFrame) -> bool:
    """Whether the columns have names. Preprocessing turns images and text into bare arrays."""
    return not isinstance(X.columns, pd.RangeIndex)


def refuse_target_leakage(state: State) -> None:
    """Raise if a transformer would pass the target on to an unsupervised step."""
    for name, transformer in preprocessing.stages(state):
        if preprocessing.needs_target(transformer):
            raise Mistake(
                f"{name} learns from the target, which {state.step} must not see (target "
                f"leakage). Move {name} after it, or use PCA instead."
            )


def scaling_cautions(state: State, X: pd.DataFrame) -> list[str]:
    """A caution if one unscaled feature dominates the distances."""
    variances = X.to_numpy(float).var(axis=0)
    widest = X.columns[variances.argmax()]
    dominates = np.count_nonzero(variances) > 1 and variances.max() > 0.95 * variances.sum()
    if not dominates or widest not in state.features:
        return []
    return [
        f"{widest} has over 95% of the variance that {state.step} sees, so the other features "
        f"hardly count. Add `scale` before {state.step}, unless all features have the same unit."
    ]


def by_row(state: State, rows: pd.DataFrame, columns: Any) -> pd.DataFrame:
    """A table of each row's number and id, followed by `columns`."""
    return pd.concat([state.identity(rows), pd.DataFrame(columns)], axis=1)


def row_names(state: State, rows: pd.DataFrame) -> list[str]:
    """The rows' ids if these are unique, or else their numbers."""
    if state.id and rows[state.id].nunique() == len(rows):
        return [str(name) for name in rows[state.id]]
    return [f"row {index + 1}" for index in rows.index]


def fitted_rows(state: State) -> str:
    """What a sentence calls the rows that a model is fitted on."""
    return "all rows" if state.test is None else "the training set"


def as_categories(column: pd.Series) -> pd.Categorical:
    """The column's values as words, with the categories in reading order."""
    codes, values = pd.factorize(column)
    words = [as_word(value) for value in values]
    return pd.Categorical.from_codes(codes, words).reorder_categories(in_reading_order(words))
