"""Encoding categories, and applying any other transformer."""

from typing import Any, Literal

import pandas as pd
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.utils import get_tags

from assay.data.dataset import columns_of
from assay.engine import departures
from assay.engine.options import Features
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.options import Transformer
from assay.models.preprocessing import Stage, Trace
from assay.models.sizes import is_too_large
from assay.models.traits import refuse_too_many
from assay.models.transformers import TextColumn
from assay.steps.preparing import add_stage
from assay.text import count

MOST_DENSE_CATEGORIES = 500


@step("recipe", needs=["table"])
def encode(
    state: State,
    *,
    method: Literal["onehot", "dummies", "ordinal"] = "onehot",
    columns: Features | None = None,
) -> Result:
    """Encode categorical features as numbers: one-hot encoding, dummy variables or ordinal codes.

    Args:
        method: `onehot` makes a 0/1 column for each category. `dummies` leaves out the first
            category, which becomes the reference for a linear model's coefficients. `ordinal`
            numbers the categories in alphabetical order, which suits trees.
        columns: By default, every categorical column that is not yet encoded. With over 500
            categories in one column, or too many cells in all, the result is sparse.
    """
    encoder = {
        "onehot": preprocessing.OneHotEncoder(handle_unknown="ignore"),
        "dummies": preprocessing.OneHotEncoder(drop="first", handle_unknown="ignore"),
        "ordinal": preprocessing.OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
        ),
    }[method]

    def becomes(name: str, category: Any, code: int) -> str | int:
        if method == "ordinal":
            return -1 if pd.isna(category) else code
        return "all zeros" if method == "dummies" and code == 0 else f"{name}_{category}"

    def show(fitted: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        learned = fitted.transformers_[0][1]
        rows = [
            (name, category, becomes(name, category, code))
            for name, categories in zip(learned.feature_names_in_, learned.categories_, strict=True)
            for code, category in enumerate(categories)
        ]
        frame = pd.DataFrame(rows, columns=["column", "category", "becomes"])
        note = f"{count(before.shape[1], 'column')} became {after.shape[1]:,}."
        return Result(state, notes=[note], tables=[Table("codes", "Each category", frame, 15)])

    return add_stage(state, _encoding(state, encoder, columns), show)


def _encoding(state: State, encoder: Any, columns: list[str] | None) -> Stage:
    sparse = False
    width = None
    if "sparse_output" in (options := encoder.get_params()):
        sizes = [state.table[name].nunique() for name in columns or Trace(state).categories]
        sizes = [min(size, options.get("max_categories") or size) for size in sizes]
        width = sum(sizes)
        sparse = max(sizes, default=0) > MOST_DENSE_CATEGORIES
        sparse |= is_too_large(len(state.table), width)
    parts: Any = ((encoder, columns or "categories"),)
    return Stage(state.step, parts, fills_gaps=True, makes_numbers=True, sparse=sparse, width=width)


@step("recipe")
def transform(state: State, *, model: Transformer, columns: Features | None = None) -> Result:
    """Apply any scikit-learn transformer: PolynomialFeatures, TfidfVectorizer, KNNImputer, ….

    Args:
        model: The transformer.
        columns: By default, an encoder takes every categorical column, a vectoriser every
            text column, and any other transformer every numeric column.
    """
    transformer = model.estimator
    refuse_too_many(transformer, len(state.train), "choose another transformer", "model")
    takes = get_tags(transformer).input_tags
    if takes.string and not takes.two_d_array:
        stage = _vectorising(state, transformer, columns)
    elif model.name.endswith("Encoder"):
        stage = _encoding(state, _for_task(state, transformer), columns)
    else:
        is_imputer = model.name.endswith("Imputer")
        parts: Any = ((transformer, columns or "numbers"),)
        stage = Stage(state.step, parts, fills_gaps=is_imputer, makes_numbers=not is_imputer)

    def show(_: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        note = f"With {model.name}, {count(before.shape[1], 'column')} became {after.shape[1]:,}."
        first = Table("first_rows", "The first rows, transformed", after.head())
        return Result(state, notes=[note], tables=[first])

    return add_stage(state, stage, show)


def _vectorising(state: State, vectorizer: Any, columns: list[str] | None) -> Stage:
    names = columns or columns_of(state.table[Trace(state).words], "text")
    if not names:
        raise Mistake(
            f"{type(vectorizer).__name__} takes text, and no feature holds any. A column of few "
            "different values is read as categories: name it in `columns`."
        )
    used = "each text column in turn, by TextColumn"
    departures.record(vectorizer, "input", used, "unchanged", "A missing text counts as empty.")
    options = vectorizer.get_params()
    each = options.get("max_features") or options.get("n_features")
    return Stage(
        state.step,
        tuple((TextColumn(clone(vectorizer)), [name]) for name in names),
        fills_gaps=True,
        makes_numbers=True,
        sparse=True,
        width=each and each * len(names),
    )


def _for_task(state: State, encoder: Any) -> Any:
    """TargetEncoder would take whole numbers for classes, and draw its folds without a seed."""
    if not isinstance(encoder, preprocessing.TargetEncoder):
        return encoder
    if state.is_regression and encoder.target_type == "auto":
        reason = "The task is regression, and `auto` would take whole numbers for classes."
        departures.set_params(encoder, reason, target_type="continuous")
    if isinstance(encoder.cv, int) and not state.split_by:
        folds = KFold if encoder.target_type == "continuous" else StratifiedKFold
        seeded = folds(encoder.cv, shuffle=True, random_state=state.seed)
        departures.set_params(encoder, "Its folds are then the same in every run.", cv=seeded)
    return encoder
