"""What a model expects of new rows: the edits that make its columns, and what those were like."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.containers import unique
from assay.data.dataset import Kind, columns_of, is_numeric, kind_of
from assay.data.magnitudes import Magnitude, magnitudes
from assay.engine.edits import Edit, needed, origins
from assay.engine.plugins import hooks
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.saving import edit_store, replay

ROWS_AVERAGED = 2000
_FEW_VALUES = 20  # so few numbers may be codes, which have no values between them


@dataclass(frozen=True)
class Input:
    """One of the model's columns, in the training set."""

    kind: Kind | None = None
    gaps: float = 0  # the share of missing values
    low: float | None = None
    high: float | None = None
    mean: float | None = None
    categories: list[str] | None = None
    shares: list[float] | None = None  # of all the rows, in each category
    constant: bool = False  # within each series, so that it is known ahead
    typical: list[Any] = field(default_factory=list)  # equal slices of its values, shuffled


@dataclass(frozen=True)
class Expected:
    columns: list[str]  # of the data as it was read
    target: str | None
    edits: list[Edit]
    spellings: dict[str, list[str]]  # the categories before any edit
    inputs: dict[str, Input]
    timeline: dict[str, Any] | None = None  # a saved edit, which has the time and the series
    averages: dict[str, float] = field(default_factory=dict)  # of `replay.measured`
    magnitudes: dict[str, Magnitude] = field(default_factory=dict)  # of numbers before any edit
    target_formula: str = ""  # where a step replaced the target that was read

    @classmethod
    def of(cls, state: State, model: Model) -> Self:
        if state.has_images:
            return cls([], state.target, [], {}, {})
        edits, raw = needed(state.edits, model.columns)
        rows = state.train if state.target is None else state.labelled
        timeline = series = None
        if state.split_by or any(edit.shifts for edit in edits):
            for describe in hooks("timeline"):
                timeline, series = describe(state, edits, model.columns, rows)

        sample = rows
        if len(rows) > ROWS_AVERAGED:  # spread over the target, to keep close to its average
            order = rows[state.target].sort_values(kind="stable") if state.target else rows
            sample = rows.loc[order.index[_middles(len(rows), ROWS_AVERAGED)]]
        slices = int(np.clip(640 // len(model.columns), 8, 32))
        random = np.random.default_rng(0)
        inputs = {}
        for name in model.columns:
            typical = _typical(sample[name], slices)
            random.shuffle(typical)
            inputs[name] = _described(rows[name], series, typical)
        averages = {}
        with suppress(Mistake):  # it only labels the rows that it was fitted on
            averages = replay.measured(model, sample[model.columns]).mean().to_dict()

        as_read = state.data.table.filter(sorted(raw))
        test = state.data.test if state.keys else state.test  # a reshape numbers the rows afresh
        as_read = as_read if test is None else as_read.drop(test, errors="ignore")
        # The columns whose values go into the model's, as those of a key do not.
        amounts = {*model.columns, *(name for edit in edits for name in edit.shifts)}
        amounts.update(*(made for name, made in origins(edits).items() if name in amounts))
        formulas = [edit.written_formula for edit in state.edits if state.target in edit.writes]
        replaced = formulas if state.target in state.data.table else []
        return cls(
            columns=list(state.data.table),
            target=state.target,
            edits=edits,
            spellings={
                name: _categories(as_read[name]) for name in columns_of(as_read, "category")
            },
            inputs=inputs,
            timeline=timeline and edit_store.to_plain(timeline),
            averages=averages,
            magnitudes=magnitudes(as_read.filter(sorted(amounts))),
            target_formula=", then ".join(filter(None, replaced)),
        )

    @property
    def used(self) -> list[str] | None:
        """The columns of a new file that can matter; None if any can."""
        if any(edit.reads_any_column for edit in self.edits):
            return None
        names = [*self.inputs, *(name for e in self.edits for name in (*e.reads, *e.writes))]
        if self.target and any(edit.shifts for edit in self.edits):
            names.append(self.target)
        return unique(names)

    def typical_rows(self) -> pd.DataFrame:
        """Made up column by column, so that none is a row of the user's."""
        return pd.DataFrame(
            {
                name: edit_store.typed_column(one.kind, one.typical)
                for name, one in self.inputs.items()
            }
        )

    def to_plain(self) -> dict[str, Any]:
        return vars(self) | {
            "edits": list(map(edit_store.to_plain, self.edits)),
            "inputs": {name: vars(one) for name, one in self.inputs.items()},
        }

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        typed = {
            "edits": list(map(edit_store.from_plain, plain["edits"])),
            "inputs": {name: Input(**one) for name, one in plain["inputs"].items()},
            "magnitudes": {name: Magnitude(*one) for name, one in plain["magnitudes"].items()},
        }
        return cls(**{**plain, **typed})


def _middles(length: int, slices: int) -> Array:
    """The position in the middle of each of so many equal slices."""
    return ((np.arange(slices) + 0.5) * length / slices).astype(int)


def _categories(column: pd.Series) -> list[str]:
    return sorted(map(str, column.dropna().unique()))


def _described(column: pd.Series, series: Array | None, typical: list[Any]) -> Input:
    kind = kind_of(column)
    constant = bool(np.any(series) and column.groupby(series).nunique().max() == 1)
    about = Input(kind, gaps=column.isna().mean(), constant=constant, typical=typical)
    if kind == "category":
        names = _categories(column)
        counts = column.value_counts().rename(str)
        return replace(about, categories=names, shares=(counts[names] / len(column)).tolist())
    if kind == "number" and about.gaps < 1:
        numbers = column.astype(float)
        return replace(about, low=numbers.min(), high=numbers.max(), mean=numbers.mean())
    return about


def _typical(column: pd.Series, slices: int) -> list[Any]:
    """The mean of each slice of the sorted numbers, and otherwise the value in its middle."""
    if kind_of(column) == "text":
        return [""] * slices
    ordered = column.sort_values()
    middles = ordered.iloc[_middles(len(column), slices)]
    typical: list[Any] = edit_store.plain_column(middles)["values"]
    if is_numeric(column) and column.nunique() > _FEW_VALUES and (known := middles.count()):
        numbers = ordered.dropna().to_numpy(float)
        typical[:known] = np.repeat(numbers, known).reshape(known, -1).mean(axis=1)
    return typical
