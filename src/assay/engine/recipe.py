"""The transformers that steps have asked for, and the unfitted pipeline that they make."""

from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.utils import get_tags

from assay.data.dataset import columns_of, kind_of
from assay.engine import traits
from assay.engine.state import State
from assay.errors import Mistake
from assay.estimators.preprocessing import PlainNames
from assay.text import quoted

Selection = list[str] | Literal["numbers", "categories"]


@dataclass(frozen=True)
class Stage:
    """One step's part in the pipeline: transformers, each with the columns that it takes."""

    name: str
    parts: tuple[tuple[Any, Selection], ...]
    fills_gaps: bool = False
    makes_numbers: bool = False


def stages(state: State, estimator: Any = None) -> list[tuple[str, Any]]:
    """Fresh transformers for a Pipeline; with `estimator`, what it could not take is a mistake.

    Which columns still hold words or gaps is traced without fitting, so `check` can tell it.
    """
    if state.data.images is not None:
        return [(stage.name, clone(stage.parts[0][0])) for stage in state.recipe]
    table = state.table[state.features]
    words = columns_of(table, "category", "text", "date")
    gaps = list(table.columns[table.isna().any()])
    built = []
    for stage in state.recipe:
        parts = []
        for transformer, selection in stage.parts:
            if selection == "numbers":
                taken = [name for name in table.columns if name not in words]
                selector = make_column_selector(dtype_include="number") if words else None
            else:
                wanted = words if selection == "categories" else selection
                selector = taken = [name for name in wanted if name in table.columns]
                if selection == "categories":
                    selector = taken = columns_of(table[taken], "category")
                if not taken:
                    continue
            if stage.fills_gaps:
                gaps = [name for name in gaps if name not in taken]
            _refuse_gaps([name for name in gaps if name in taken], transformer, stage.name)
            if stage.makes_numbers:
                words = [name for name in words if name not in taken]
            parts.append((clone(transformer), selector))
        if parts:
            built.append((stage.name, _combined(parts).set_output(transform="pandas")))
    if estimator is not None:
        if get_tags(estimator).input_tags.string:
            words = [name for name in words if kind_of(table[name]) != "category"]
        _refuse_words(words, state, type(estimator).__name__)
        _refuse_gaps(gaps, estimator, type(estimator).__name__)
        if any(traits.of(one).plain_names for one in traits.parts(estimator)) and _has_signs(table):
            built.append(("plain names", PlainNames()))
    return built


def _has_signs(table: pd.DataFrame) -> bool:
    categories = (table[name].cat.categories for name in columns_of(table, "category"))
    words = "".join(chain(table.columns, *categories))  # a category may become a column
    return words != words.translate(PlainNames.SIGNS)


def _combined(parts: list[tuple[Any, Any]]) -> Any:
    if parts[0][1] is None:
        return parts[0][0]
    named = [(f"part{index + 1}", *part) for index, part in enumerate(parts)]
    return ColumnTransformer(named, remainder="passthrough", verbose_feature_names_out=False)


def _refuse_words(words: list[str], state: State, taker: str) -> None:
    fixes = {
        "category": "categories in {}: add `encode` before it, or `drop` them",
        "text": "text in {}: `drop` it, or name it as `id`",
        "date": "dates in {}: `drop` them, or make numbers of them with `date_parts`",
    }
    found = [
        fix.format(quoted(names))
        for kind, fix in fixes.items()
        if (names := [name for name in words if kind_of(state.table[name]) == kind])
    ]
    if found:
        raise Mistake(f"{taker} needs numbers, but there are {'; and '.join(found)}.")


def _refuse_gaps(gaps: list[str], estimator: Any, taker: str) -> None:
    if gaps and not get_tags(estimator).input_tags.allow_nan:
        raise Mistake(f"{taker} cannot take the gaps in {quoted(gaps)}. Add `impute` before it.")


def needs_target(transformer: Any) -> bool:
    parts = getattr(transformer, "transformers", [(None, transformer)])
    return any(
        get_tags(one).target_tags.required or _selects_by_target(one) for _, one, *_ in parts
    )


def _selects_by_target(transformer: Any) -> bool:
    # scikit-learn's selectors do not say in their tags that they need one.
    return hasattr(transformer, "get_support") and type(transformer).__name__ != "VarianceThreshold"
