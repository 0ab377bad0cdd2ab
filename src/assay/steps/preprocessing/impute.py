"""Imputing missing values."""

from typing import Any, Literal

import pandas as pd
from sklearn import preprocessing
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_array

from assay.containers import other_than
from assay.data.dataset import columns_of
from assay.engine.options import Features
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models.preprocessing import Stage
from assay.steps.feature_space import fitted_rows
from assay.steps.preparing import add_stage
from assay.text import count, listing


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
        others = other_than(columns, numbers)
        parts = (of_numbers, numbers), (of_categories, others)

    def show(_: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        filled = [
            (name, is_missing.sum(), after[name][is_missing].iloc[0])
            for name, is_missing in before.isna().items()
            if is_missing.any() and not after[name].hasnans
        ]
        table = pd.DataFrame(filled, columns=["column", "gaps", "filled with"])
        total = count(table["gaps"].sum(), "missing value")
        mostly_missing = listing(name for name, missing, _ in filled if 2 * missing > len(before))
        caution = f"More than half of the values of {mostly_missing} are imputed, not measured."
        return Result(
            state,
            notes=[f"Imputed {total} in {fitted_rows(state)}."],
            cautions=[caution] if mostly_missing else [],
            tables=[Table("filled", "The imputed values", table)] if filled else [],
        )

    return add_stage(state, Stage(state.step, parts, fills_gaps=True), show)
