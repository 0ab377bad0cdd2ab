"""The preprocessing pipeline: the transformers that steps have added, all unfitted."""

from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    clone,
    is_classifier,
    is_regressor,
)
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import get_tags

from assay.containers import other_than
from assay.data.dataset import columns_of, holds_categories, kind_of
from assay.engine import departures
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import traits
from assay.models.sizes import refuse_too_large
from assay.models.transformers import CategoryCodes, PlainNames
from assay.text import quoted

Selection = list[str] | Literal["numbers", "categories"]
_RENAMING = OneHotEncoder, ClassNamePrefixFeaturesOutMixin
_NARROWER = "put `reduce: {model: TruncatedSVD}` before it"


@dataclass(frozen=True)
class Stage:
    """What one step adds to the preprocessing pipeline.

    Attributes:
        name: The step's address, which is its name in the pipeline.
        parts: Transformers, each with the columns that it takes.
        fills_gaps: Its output has no missing values.
        makes_numbers: Its output is numeric, whatever it takes.
        sparse: Its output is a sparse matrix.
        width: The number of columns of a sparse output, if that is known without fitting.
    """

    name: str
    parts: tuple[tuple[Any, Selection], ...]
    fills_gaps: bool = False
    makes_numbers: bool = False
    sparse: bool = False
    width: int | None = None


def stages(state: State, estimator: Any = None) -> list[tuple[str, Any]]:
    """The steps of a scikit-learn Pipeline, as unfitted copies.

    Given the `estimator` that will follow them, this raises if it could not take their output.
    """
    if state.has_images:
        return [(stage.name, clone(stage.parts[0][0])) for stage in state.preprocessing]
    trace = Trace(state)
    if estimator is not None:
        trace.hand_to(estimator)
    elif trace.waiting:
        trace.join(sparse=True)
    return trace.built


class Trace:
    """Builds the pipeline's steps, and follows what becomes of each column without fitting.

    That lets `check` say which columns a model cannot take. A sparse matrix has no column names, so
    sparse stages wait while others prepare the remaining columns, until something takes them all.

    Attributes:
        words: The columns that are not yet numeric.
        incomplete: The columns that still have missing values.
        built: The pipeline's steps so far.
        waiting: Sparse stages that are not yet among them, each with its transformers.
    """

    def __init__(self, state: State) -> None:
        self.state = state
        self.table = state.table[state.features]
        self.words = columns_of(self.table, "category", "text", "date")
        self.incomplete = list(self.table.columns[self.table.isna().any()])
        self.built: list[tuple[str, Any]] = []
        self.waiting: list[tuple[Stage, list[tuple[Any, Any]]]] = []
        self.joined_by: str | None = None  # the stage after which columns have lost their names
        self.replaced: set[str] = set()  # columns of which only other columns are left
        self.is_sparse = False
        for stage in state.preprocessing:
            self._add(stage)

    @property
    def categories(self) -> list[str]:
        """Those not yet encoded, with the text that is categories of many values."""
        return [name for name in self.words if holds_categories(self.table[name])]

    def _add(self, stage: Stage) -> None:
        first, selection = stage.parts[0]
        if self.waiting and stage.makes_numbers and selection == "numbers" and not stage.sparse:
            self._join_for(first, stage.name, sparse=get_tags(first).input_tags.sparse)
        if self.joined_by:
            self._add_to_matrix(stage)
            return
        refuse_replaced(stage, self.replaced)
        parts = []
        for transformer, selection in stage.parts:
            taken, selector = self._select(selection, stage)
            if selector == []:
                continue
            if stage.fills_gaps:
                self.incomplete = other_than(self.incomplete, taken)
            _refuse_missing(
                [name for name in self.incomplete if name in taken], transformer, stage.name
            )
            self._refuse_infinities(taken, stage.name)
            if stage.makes_numbers:
                self.words = other_than(self.words, taken)
            if isinstance(transformer, _RENAMING) and not stage.sparse:
                self.replaced.update(taken)
            parts.append((clone(transformer), selector))
        if parts and stage.sparse:
            self.waiting.append((stage, parts))
        elif parts:
            self.built.append((stage.name, combined(parts).set_output(transform="pandas")))

    def _select(self, selection: Selection, stage: Stage) -> tuple[list[str], Any]:
        """The table's columns that a part takes, and their selector; None selects all."""
        if selection == "numbers":
            taken = other_than(self.table, self.words)
            if not (self.words or self.waiting):
                return taken, None
            return taken, make_column_selector(dtype_include="number")
        if selection == "categories":
            few = columns_of(self.table[self.words], "category")
            selection = self.categories if stage.makes_numbers else few
        taken = [name for name in selection if name in self.table]
        return taken, taken

    def _add_to_matrix(self, stage: Stage) -> None:
        """Add a stage after the columns have become one matrix without names."""
        transformer, selection = stage.parts[0]
        if isinstance(selection, list):
            raise Mistake(f"{stage.name} names columns, so it must come before {self.joined_by}.")
        if selection == "numbers":
            transformer = clone(transformer)
            if self.is_sparse and "with_mean" in transformer.get_params():
                reason = "Centring would fill in every zero of the sparse columns."
                departures.set_params(transformer, reason, with_mean=False)
            self._refuse_sparse(stage.name, takes_it=get_tags(transformer).input_tags.sparse)
            self.is_sparse &= not isinstance(transformer, ClassNamePrefixFeaturesOutMixin)
            self.built.append((stage.name, transformer))

    def join(self, *, sparse: bool) -> None:
        """Put what the waiting stages make beside the other columns, in one matrix."""
        joined = combined([part for _, parts in self.waiting for part in parts])
        self.built.append((self.waiting[-1][0].name, joined.set_params(sparse_threshold=+sparse)))
        self.waiting = []
        self.is_sparse = sparse

    def _join_for(self, consumer: Any, name: str, *, sparse: bool) -> None:
        """Join the waiting stages for the transformer or estimator that comes next."""
        native = traits.of(consumer).most_categories  # it would take them, but not in one matrix
        self._refuse_non_numeric(self.words, f"Beside sparse columns, {name}" if native else name)
        _refuse_missing(self.incomplete, consumer, name)
        if not sparse:
            if unbounded := [stage.name for stage, _ in self.waiting if stage.width is None]:
                raise Mistake(
                    f"{name} cannot take the sparse columns of {unbounded[0]}, as linear models "
                    f"can: set the vectoriser's `max_features`, or {_NARROWER}."
                )
            width = sum(stage.width or 0 for stage, _ in self.waiting)
            what = f"For {name}, which takes no sparse input, {self.waiting[0][0].name}"
            fix = f"Use `encode: {{method: ordinal}}` or fewer `max_features`, or {_NARROWER}"
            refuse_too_large(len(self.state.table), width, what, fix)
        self.joined_by = name
        self.join(sparse=sparse)

    def hand_to(self, estimator: Any) -> None:
        """End the pipeline so that this estimator can take its output, or raise."""
        estimator = traits.learner_in(estimator)  # a transformed target's tags do not speak for it
        name = type(estimator).__name__
        tags = get_tags(estimator).input_tags
        sparse = tags.sparse and (is_classifier(estimator) or is_regressor(estimator))
        if self.waiting:
            self._join_for(estimator, name, sparse=sparse)
        self._refuse_sparse(name, takes_it=sparse)
        learners = [
            traits.of(one) for one in traits.parts(estimator) if len(list(traits.parts(one))) == 1
        ]
        if all(one.takes_text for one in learners):
            self._refuse_non_numeric(columns_of(self.table[self.words], "date"), name)
            return
        words = self.words
        if most := min(one.most_categories for one in learners):
            if categories := self.categories:
                reason = f"It takes up to {most:,} categories a column; rarer ones become missing."
                codes = departures.added_before(estimator, CategoryCodes(categories, most), reason)
                self.built.append(("categories", codes))
            words = other_than(words, categories)
        else:
            self._refuse_infinities(list(self.table), name)
        if tags.string:
            words = [one for one in words if kind_of(self.table[one]) != "category"]
        self._refuse_non_numeric(words, name)
        _refuse_missing(self.incomplete, estimator, name)
        if any(one.plain_names for one in learners) and _has_special_characters(self.table):
            reason = "It refuses column names with signs such as brackets. No value changes."
            renaming = departures.added_before(estimator, PlainNames(), reason)
            self.built.append(("plain names", renaming))

    def _refuse_sparse(self, consumer: str, *, takes_it: bool) -> None:
        if self.is_sparse and not takes_it:
            raise Mistake(f"{consumer} cannot take sparse columns: {_NARROWER}.")

    def _refuse_infinities(self, names: list[str], consumer: str) -> None:
        floats = [name for name in names if self.table[name].dtype.kind == "f"]
        if found := [name for name in floats if np.isinf(self.table[name].to_numpy()).any()]:
            raise Mistake(
                f"{consumer} cannot take the infinite values in {quoted(found)}. Read them as "
                "missing values with `missing: [.inf, -.inf]` under `data`, or `filter` "
                "those rows out."
            )

    def _refuse_non_numeric(self, words: list[str], consumer: str) -> None:
        if not words:
            return
        found = []
        if categories := [name for name in self.categories if name in words]:
            found.append(
                f"categories in {quoted(categories)}: add `encode` before it, or `drop` them"
            )
        if dates := columns_of(self.table[words], "date"):
            found.append(
                f"dates in {quoted(dates)}: `drop` them, or make numbers of them with `date_parts`"
            )
        if text := other_than(words, (*categories, *dates)):
            found.append(
                f"text in {quoted(text)}: {text[0]!r} has {self.table[text[0]].nunique():,} "
                f"different values in {len(self.table):,} rows. If it names each row, set "
                f"`id: {text[0]}`; to learn from its words, add "
                "`transform: {model: TfidfVectorizer}`; or else `drop` it"
            )
        raise Mistake(f"{consumer} needs numbers, but there are {'; and '.join(found)}.")


def refuse_replaced(stage: Stage, replaced: set[str]) -> None:
    """Raise if the stage names a column that an earlier one has replaced."""
    named = chain(*(names for _, names in stage.parts if isinstance(names, list)))
    if gone := [name for name in named if name in replaced]:
        raise Mistake(
            f"{stage.name} names {quoted(gone)}, which an earlier step has replaced or left out. "
            "Put it before that step."
        )


def _has_special_characters(table: pd.DataFrame) -> bool:
    """Whether a column's name, or a category, has a character that boosters refuse in a name."""
    categories = (table[name].cat.categories for name in columns_of(table, "category"))
    names = pd.DataFrame(columns=list({*chain(table.columns, *categories)}))  # these become columns
    return not PlainNames().fit_transform(names).columns.equals(names.columns)


def combined(parts: list[tuple[Any, Any]]) -> Any:
    """One transformer of several, each with its selector. Other columns pass through."""
    if parts[0][1] is None:
        return parts[0][0]
    named = [(f"part{number}", *part) for number, part in enumerate(parts, 1)]
    return ColumnTransformer(named, remainder="passthrough", verbose_feature_names_out=False)


def _refuse_missing(columns: list[str], estimator: Any, consumer: str) -> None:
    if columns and not get_tags(estimator).input_tags.allow_nan:
        raise Mistake(
            f"{consumer} cannot take the missing values in {quoted(columns)}. "
            "Add `impute` before it."
        )


def feature_names(pipeline: Pipeline) -> list[str]:
    """The columns that reach a fitted pipeline's last step, also where they are sparse."""
    names = getattr(pipeline[-1], "feature_names_in_", None)
    if names is None:
        for _, transformer in pipeline.steps[:-1]:
            names = transformer.get_feature_names_out(names)
    if names is None:
        return [f"x{index}" for index in range(pipeline[-1].n_features_in_)]
    return list(names)


def needs_target(transformer: Any) -> bool:
    """Whether fitting it uses the target, so that only labelled rows will do."""
    parts = getattr(transformer, "transformers", [(None, transformer)])
    return any(
        get_tags(one).target_tags.required or _selects_by_target(one) for _, one, *_ in parts
    )


def _selects_by_target(transformer: Any) -> bool:
    # scikit-learn's selectors do not say in their tags that they need one.
    return hasattr(transformer, "get_support") and type(transformer).__name__ != "VarianceThreshold"
