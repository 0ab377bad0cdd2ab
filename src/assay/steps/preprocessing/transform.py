"""Steps that learn from data. They only add to the recipe; whoever fits a model fits them too."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator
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
from assay.steps.preparing import add_stage
from assay.text import count

MOST_DENSE_CATEGORIES = 500


def _known_elsewhere_as(**equivalents: str) -> BeforeValidator:
    """Names the method that other tools call by one of these words."""

    def validate(written: Any) -> Any:
        word = "".join(filter(str.isalpha, str(written).lower()))
        word = word.removesuffix("scaler").removesuffix("encoder").removesuffix("encoding")
        for ours, theirs in equivalents.items():
            if written != ours and word in theirs.split():
                raise Mistake(f"There is no method {written!r}. Its equivalent is {ours!r}.")
        if word in ("target", "maxabs", "quantile", "power"):
            name = {"target": "TargetEncoder", "maxabs": "MaxAbsScaler"}.get(word)
            step = f"transform: {{model: {name or f'{word.title()}Transformer'}}}"
            raise Mistake(f"There is no method {written!r}. Its equivalent is the step `{step}`.")
        return written

    return BeforeValidator(validate)


Scaling = Annotated[
    Literal["zscore", "range", "robust", "mean_deviation"],
    _known_elsewhere_as(
        zscore="standard standardize standardise standardization std z zscore",
        range="minmax normalize normalise normalization",
        robust="robust iqr",
    ),
]
Encoding = Annotated[
    Literal["onehot", "dummies", "ordinal"],
    _known_elsewhere_as(
        onehot="onehot ohe", dummies="dummy getdummies", ordinal="label ordinal integer codes"
    ),
]


def _of_which_rows(state: State) -> str:
    return "" if state.test is None else " of the training rows"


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
        # On whole numbers, SimpleImputer would refuse to fill in any other.
        as_floats = preprocessing.FunctionTransformer(
            check_array,
            kw_args={"dtype": "float64", "ensure_all_finite": "allow-nan"},
            feature_names_out="one-to-one",
        )
        of_numbers = make_pipeline(as_floats, of_numbers.set_params(fill_value=value))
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
        total = count(int(frame["gaps"].sum()), "gap")
        return Result(
            state,
            notes=[f"Filled {total} in {count(len(frame), 'column')}{_of_which_rows(state)}."],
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
    method: Scaling = "zscore",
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
        title = f"Each column{_of_which_rows(state)}, before and after"
        return Result(state, tables=[Table("scales", title, frame)])

    return add_stage(state, Stage(state.step, ((scaler, columns or "numbers"),)), show)


@step("recipe", needs=["table"])
def encode(
    state: State,
    *,
    method: Encoding = "onehot",
    columns: Features | None = None,
) -> Result:
    """Turn categories into numbers.

    Args:
        method: `onehot` makes a 0/1 column for each category; `dummies` leaves out the first,
            so that a linear model's coefficients compare with it; `ordinal` numbers the
            categories in alphabetical order, which suits trees.
        columns: By default, every category column that is not yet encoded. With over 500
            categories in one, or too many cells in all, the 0/1 columns are sparse.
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
        taken = before[columns] if columns else before.select_dtypes(exclude="number")
        return np.logical_or.reduce([~taken[name].duplicated().to_numpy() for name in taken])

    return add_stage(state, _encoding(state, encoder, columns), show, telling=first_of_each)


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
        columns: By default, an encoder takes every category column, a vectoriser every text
            column, and any other transformer every number column.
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
