"""Steps that learn from data. They only add to the recipe; whoever fits a model fits them too."""

from typing import Any, Literal

import pandas as pd
from sklearn import preprocessing
from sklearn.impute import SimpleImputer

from assay.data.dataset import columns_of
from assay.engine.options import Features, NumberFeatures, Transformer
from assay.engine.recipe import Stage
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.engine.traits import refuse_too_many
from assay.errors import Mistake
from assay.estimators.preprocessing import MeanDeviationScaler
from assay.steps.preparing import add_stage
from assay.text import count

MAX_CATEGORIES = 500


@step("recipe", needs=["table"])
def impute(
    state: State,
    *,
    method: Literal["auto", "median", "mean", "most_frequent", "constant"] = "auto",
    value: float = 0,
    columns: Features | None = None,
) -> Result:
    """Fill the gaps, with values learned from the training rows.

    Args:
        method: For numbers; `auto` is the median. Categories get their most frequent value, or
            with `constant` the category "missing".
        value: The number that `constant` fills in.
        columns: By default, every number and category column.
    """
    constant = method == "constant"
    strategy = "median" if method == "auto" else method
    of_numbers = SimpleImputer(strategy=strategy, keep_empty_features=True)
    of_words = SimpleImputer(strategy="most_frequent", keep_empty_features=True)
    if constant:
        of_numbers.set_params(fill_value=value)
        of_words.set_params(strategy="constant", fill_value="missing")
    numbers = columns_of(state.table[columns or []], "number")
    words = [name for name in columns or [] if name not in numbers]
    parts = (
        (of_numbers, numbers if columns else "numbers"),
        (of_words, words if columns else "categories"),
    )

    def show(_: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        gaps = before.isna()
        filled = [name for name in before if gaps[name].any() and after[name].notna().all()]
        rows = [(name, gaps[name].sum(), after[name][gaps[name]].iloc[0]) for name in filled]
        frame = pd.DataFrame(rows, columns=["column", "gaps", "filled with"])
        mostly = [name for name in filled if gaps[name].mean() > 0.5]
        return Result(
            state,
            notes=[
                f"Filled {count(int(frame['gaps'].sum()), 'gap')} in {count(len(frame), 'column')}."
            ],
            cautions=[
                f"More than half of {name} is filled in, not measured." for name in mostly[:3]
            ],
            tables=[Table("filled", "What the gaps were filled with", frame)] if filled else [],
        )

    return add_stage(state, Stage(state.step, parts, fills_gaps=True), show)  # type: ignore[arg-type]


@step("recipe")
def scale(
    state: State,
    *,
    method: Literal["zscore", "range", "robust", "mean_deviation"] = "zscore",
    columns: NumberFeatures | None = None,
) -> Result:
    """Put number columns on a common scale.

    Args:
        method: `zscore` gives mean 0 and standard deviation 1, `range` maps to 0…1, `robust`
            centres on the median and divides by the interquartile range, and `mean_deviation`
            divides by the mean absolute deviation.
        columns: By default, every number column.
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
        return Result(state, tables=[Table("scales", "Each column, before and after", frame)])

    return add_stage(state, Stage(state.step, ((scaler, columns or "numbers"),)), show)


@step("recipe", needs=["table"])
def encode(
    state: State,
    *,
    method: Literal["onehot", "dummies", "ordinal"] = "onehot",
    columns: Features | None = None,
) -> Result:
    """Turn categories into numbers.

    Args:
        method: `onehot` makes a 0/1 column for each category; `dummies` leaves out the first,
            so that a linear model's coefficients compare with it; `ordinal` numbers the
            categories in alphabetical order, which suits trees.
        columns: By default, every category column.
    """
    for name in columns or columns_of(state.table[state.features], "category", "text"):
        distinct = state.table[name].nunique()
        is_text = not columns and name in columns_of(state.table[[name]], "text")
        if is_text or (method != "ordinal" and distinct > MAX_CATEGORIES):
            raise Mistake(
                f"{name!r} has {distinct:,} different values in {len(state.table):,} rows, too "
                f"many to be categories. If it names each row, set `id: {name}`; if not, `drop` it."
            )
    encoder = {
        "onehot": preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        "dummies": preprocessing.OneHotEncoder(
            drop="first", handle_unknown="ignore", sparse_output=False
        ),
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

    stage = Stage(state.step, ((encoder, columns or "categories"),), True, makes_numbers=True)
    return add_stage(state, stage, show)


@step("recipe")
def transform(state: State, *, model: Transformer, columns: Features | None = None) -> Result:
    """Apply any scikit-learn transformer, such as PolynomialFeatures or KNNImputer.

    Args:
        model: The transformer.
        columns: By default, every number column.
    """
    refuse_too_many(model.estimator, len(state.train), "choose another transformer", "model")
    is_imputer, is_encoder = (model.name.endswith(end) for end in ("Imputer", "Encoder"))
    if "sparse_output" in model.estimator.get_params():
        model.estimator.set_params(sparse_output=False)
    parts = ((model.estimator, columns or ("categories" if is_encoder else "numbers")),)
    stage = Stage(state.step, parts, is_imputer or is_encoder, makes_numbers=not is_imputer)  # type: ignore[arg-type]

    def show(_: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        note = f"{model.name} made {count(after.shape[1], 'column')} from {before.shape[1]:,}."
        first = Table("first_rows", "The first rows, transformed", after.head())
        return Result(state, notes=[note], tables=[first])

    return add_stage(state, stage, show)
