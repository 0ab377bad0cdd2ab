"""What clustering, projections and distances share: rows as points, and their names."""

from typing import Any

import numpy as np
import pandas as pd

from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models import preprocessing
from assay.models.model import Model
from assay.text import quoted

LARGEST = 1e150
EARLIER_MODEL_STAYS = (
    "The model that was fitted earlier stays the one that `evaluate` and `predict` use."
)


def prepared(state: State, estimator: Any) -> tuple[Model, pd.DataFrame]:
    """The model with only its recipe fitted, and the training rows as its estimator gets them."""
    model = Model.of(state, estimator)
    with blaming(f"The rows could not be prepared for {state.step}"):
        model.pipeline.steps[:-1], points = model.fitted_recipe(state, state.train)
        space = pd.DataFrame(points, dtype=float)
    refuse_unusable(state, space)
    return model, space


def refuse_unusable(state: State, space: pd.DataFrame) -> None:
    largest = np.abs(space.to_numpy(float)).max(axis=0, initial=0)  # NaN for a column with a gap
    if len(unusable := space.columns[~np.isfinite(largest)]):
        raise Mistake(
            f"{state.step} cannot take the gaps or infinite values in {quoted(unusable)}. "
            "Add `impute` for gaps, or `filter` those rows out."
        )
    if len(vast := space.columns[largest > LARGEST]):
        raise Mistake(
            f"{quoted(vast)} holds values beyond {LARGEST:g}, whose squares no number can hold. "
            "If they stand for gaps, name them in `data.missing`."
        )


def has_names(space: pd.DataFrame) -> bool:
    """Whether the recipe hands on a table. Of images and of text it makes bare arrays."""
    return not isinstance(space.columns, pd.RangeIndex)


def refuse_the_target(state: State) -> None:
    for name, transformer in preprocessing.stages(state):
        if preprocessing.needs_target(transformer):
            raise Mistake(
                f"{name} learns from the target, so {state.step} would be handed the answers that "
                f"it is meant to find by itself. Move {name} after it, or use PCA in its place."
            )


def unscaled(state: State, space: pd.DataFrame) -> list[str]:
    """A caution where one column, by its unit alone, leaves the others nearly no say."""
    spread = space.to_numpy(float).var(axis=0)
    widest = space.columns[spread.argmax()]
    drowns = np.count_nonzero(spread) > 1 and spread.max() > 0.95 * spread.sum()
    if not drowns or widest not in state.features:
        return []
    return [
        f"{widest} has over 95% of the variance that {state.step} sees, so the other columns "
        f"hardly count. Add `scale` before {state.step}, unless they share its unit."
    ]


def by_row(state: State, rows: pd.DataFrame, values: Any) -> pd.DataFrame:
    """Columns of values, after what names each row."""
    return pd.concat([state.identity(rows), pd.DataFrame(values)], axis=1)


def row_names(state: State, rows: pd.DataFrame) -> list[str]:
    """The rows' ids where these tell them apart, or else their numbers."""
    if state.id and rows[state.id].nunique() == len(rows):
        return [str(name) for name in rows[state.id]]
    return [f"row {index + 1}" for index in rows.index]
