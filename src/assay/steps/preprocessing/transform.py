"""Preprocessing steps. They add transformers to the pipeline, which is fitted with the model."""

import re
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import ValidationError, WrapValidator
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_array, get_tags

from assay.data.dataset import columns_of
from assay.engine import departures
from assay.engine.options import Features, NumberFeatures
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.options import Transformer
from assay.models.preprocessing import Stage, Trace
from assay.models.sizes import is_too_large
from assay.models.traits import refuse_too_many
from assay.models.transformers import MeanDeviationScaler, TextColumn
from assay.steps.feature_space import fitted_rows
from assay.steps.preparing import add_stage
from assay.text import count, listing

MOST_DENSE_CATEGORIES = 500
# What to write for the names that other tools give to a method.
_EQUIVALENTS = {
    "scale: {method: zscore}": "standard standardize standardise standardization std z zscore",
    "scale: {method: range}": "minmax normalize normalise normalization",
    "scale: {method: robust}": "robust iqr",
    "encode: {method: onehot}": "onehot ohe",
    "encode: {method: dummies}": "dummy getdummies",
    "encode: {method: ordinal}": "label ordinal integer codes",
    "transform: {model: TargetEncoder}": "target",
    "transform: {model: MaxAbsScaler}": "maxabs",
    "transform: {model: QuantileTransformer}": "quantile",
    "transform: {model: PowerTransformer}": "power",
}


def _suggest_equivalent(written: Any, validate: Any) -> Any:
    try:
        return validate(written)
    except ValidationError:
        word = re.sub("[^a-z]|scaler|encoder|encoding", "", str(written).lower())
        for ours, theirs in _EQUIVALENTS.items():
            if word in theirs.split():
                raise Mistake(f"There is no method {written!r}. Write `{ours}`.") from None
        raise


Scaling = Annotated[
    Literal["zscore", "range", "robust", "mean_deviation"], WrapValidator(_suggest_equivalent)
]
Encoding = Annotated[Literal["onehot", "dummies", "ordinal"], WrapValidator(_suggest_equivalent)]


@step("recipe", needs=["table"])
def impute(
    state: State,
    *,
    method: Literal["auto", "median", "mean", "most_frequent", "constant"] = "auto",
    value: float = 0,
    columns: Features | None = None,
) -> Result:
    """Impute missing values: fill them in with values learned from the training set.

    Args:
        method: For numeric columns; `auto` is the median. Categorical columns get their most
            frequent value, or with `constant` the category "missing".
        value: The number that `constant` fills in.
        columns: By default, every numeric and categorical column.
    """
    strategy = "median" if method == "auto" else method
    of_numbers = SimpleImputer(strategy=strategy, keep_empty_features=True)
    of_categories = SimpleImputer(strategy="most_frequent", keep_empty_features=True)
    if method == "constant":
        # In a column of integers, SimpleImputer would refuse to fill in a fraction.
        as_floats = preprocessing.FunctionTransformer(
            check_array,
            kw_args={"dtype": "float64", "ensure_all_finite": "allow-nan"},
            feature_names_out="one-to-one",
        )
        of_numbers = make_pipeline(as_floats, of_numbers.set_params(fill_value=value))
        of_categories.set_params(strategy="constant", fill_value="missing")
    parts: Any = (of_numbers, "numbers"), (of_categories, "categories")
    if columns:
        numbers = columns_of(state.table[columns], "number")
        others = [name for name in columns if name not in numbers]
        parts = (of_numbers, numbers), (of_categories, others)

    def show(_: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        missing = before.isna()
        filled = [name for name in before if missing[name].any() and after[name].notna().all()]
        rows = [(name, missing[name].sum(), after[name][missing[name]].iloc[0]) for name in filled]
        table = pd.DataFrame(rows, columns=["column", "gaps", "filled with"])
        total = count(int(table["gaps"].sum()), "missing value")
        mostly_missing = listing(name for name in filled if missing[name].mean() > 0.5)
        caution = f"More than half of the values of {mostly_missing} are imputed, not measured."
        return Result(
            state,
            notes=[f"Imputed {total} in {fitted_rows(state)}."],
            cautions=[caution] if mostly_missing else [],
            tables=[Table("filled", "The imputed values", table)] if filled else [],
        )

    return add_stage(state, Stage(state.step, parts, fills_gaps=True), show)


@step("recipe")
def scale(
    state: State,
    *,
    method: Scaling = "zscore",
    columns: NumberFeatures | None = None,
) -> Result:
    """Scale the numeric features: standardise or normalise them.

    Args:
        method: `zscore` standardises to mean 0 and standard deviation 1. `range` is min-max
            normalisation to 0…1. `robust` subtracts the median and divides by the interquartile
            range. `mean_deviation` divides by the mean absolute deviation.
        columns: By default, every numeric column.
    """
    scaler = {
        "zscore": preprocessing.StandardScaler,
        "range": preprocessing.MinMaxScaler,
        "robust": preprocessing.RobustScaler,
        "mean_deviation": MeanDeviationScaler,
    }[method]()

    def show(_: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        if state.data.images is not None:
            return Result(state, notes=[f"Scaled each of {count(before.shape[1], 'pixel value')}."])
        scaled = columns or columns_of(before, "number")
        spans = {
            f"{statistic}{suffix}": values[scaled].agg(statistic)
            for suffix, values in {"": before, " after": after}.items()
            for statistic in ("mean", "min", "max")
        }
        frame = pd.DataFrame(spans).round({"mean after": 10}).rename_axis("column")
        title = f"Each column before and after scaling, on {fitted_rows(state)}"
        return Result(state, tables=[Table("scales", title, frame)])

    return add_stage(state, Stage(state.step, ((scaler, columns or "numbers"),)), show)


@step("recipe", needs=["table"])
def encode(
    state: State,
    *,
    method: Encoding = "onehot",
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

    def first_of_each(before: pd.DataFrame) -> Any:
        """The first row of each category, from which the encoder learns all that it can."""
        taken = before[columns] if columns else before.select_dtypes(exclude="number")
        return np.logical_or.reduce([~taken[name].duplicated().to_numpy() for name in taken])

    return add_stage(state, _encoding(state, encoder, columns), show, sufficient_rows=first_of_each)


def _encoding(state: State, encoder: Any, columns: list[str] | None) -> Stage:
    sparse, width = False, None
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
    from sklearn.model_selection import KFold, StratifiedKFold

    if state.target is None:
        raise Mistake("TargetEncoder needs a target: add `target: COLUMN` at the top.")
    if state.task == "regression" and encoder.target_type == "auto":
        reason = "The task is regression, and `auto` would take whole numbers for classes."
        departures.set_params(encoder, reason, target_type="continuous")
    if isinstance(encoder.cv, int) and not state.split_by:
        folds = KFold if encoder.target_type == "continuous" else StratifiedKFold
        seeded = folds(encoder.cv, shuffle=True, random_state=state.seed)
        departures.set_params(encoder, "Its folds are then the same in every run.", cv=seeded)
    return encoder
