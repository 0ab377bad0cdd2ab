"""What a model expects of new rows: the edits that make its columns, and what those were like."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from assay.data.dataset import Kind, columns_of, kind_of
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
    """One of the model's columns, in the rows that it learned from."""

    kind: Kind | None = None
    gaps: float = 0  # the share of the rows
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
        if state.data.images is not None:
            return cls([], state.target, [], {}, {})
        edits, raw = needed(state.edits, model.columns)
        rows = state.train if state.target is None else state.labelled
        sample = _spread_evenly(rows, state.target)
        timeline = series = None
        if state.split_by or any(edit.shifts for edit in edits):
            for describe in hooks("timeline"):
                timeline, series = describe(state, edits, model.columns, rows)
        slices, random = int(np.clip(640 // len(model.columns), 8, 32)), np.random.default_rng(0)
        inputs = {}
        for name in model.columns:
            typical = _slices(sample[name], slices)
            shuffled = [typical[at] for at in random.permutation(slices)]
            inputs[name] = _described(rows[name], series, shuffled)
        averages = {}
        with suppress(Mistake):  # it only labels the rows that it was fitted on
            averages = replay.measured(model, sample[model.columns]).mean().to_dict()
        read = _as_read(state, raw)
        return cls(
            columns=list(state.data.table),
            target=state.target,
            edits=edits,
            spellings={name: _categories(read[name]) for name in columns_of(read, "category")},
            inputs=inputs,
            timeline=timeline and edit_store.to_plain(timeline),
            averages=averages,
            magnitudes=magnitudes(read.filter(sorted(_amounts(edits, model.columns)))),
            target_formula=_target_formula(state),
        )

    @property
    def used(self) -> list[str] | None:
        """The columns of a new file that can matter; None if any can."""
        if any(edit.reads_any_column for edit in self.edits):
            return None
        names = [*self.inputs, *(name for e in self.edits for name in (*e.reads, *e.writes))]
        if self.target and any(edit.shifts for edit in self.edits):
            names.append(self.target)
        return list(dict.fromkeys(names))

    def typical_rows(self) -> pd.DataFrame:
        """Made up column by column, so that none is a row of the user's."""
        columns = {
            name: {"kind": one.kind, "values": one.typical} for name, one in self.inputs.items()
        }
        return pd.DataFrame({name: edit_store.typed_column(one) for name, one in columns.items()})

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


def _spread_evenly(rows: pd.DataFrame, target: str | None) -> pd.DataFrame:
    """Over the target's values, so that the sample's average is close to that of all."""
    if len(rows) <= ROWS_AVERAGED:
        return rows
    order = np.arange(len(rows)) if target is None else rows[target].argsort(kind="stable")
    return rows.iloc[np.asarray(order)[_middles(len(rows), ROWS_AVERAGED)]]


def _middles(length: int, slices: int) -> Any:
    return ((np.arange(slices) + 0.5) * length / slices).astype(int)


def _described(column: pd.Series, series: Any, typical: list[Any]) -> Input:
    kind, known = kind_of(column), ~pd.isna(column.array)
    grouped = series is not None and series.any()
    constant = bool(grouped and column.groupby(series).nunique().max() == 1)
    about = Input(kind, gaps=float(1 - known.mean()), constant=constant, typical=typical)
    if kind == "category":
        names, counts = _categories(column), column.value_counts().rename(str)
        return replace(about, categories=names, shares=(counts[names] / len(column)).tolist())
    if kind == "number" and known.any():
        numbers = column.to_numpy(float)[known]
        return replace(about, low=numbers.min(), high=numbers.max(), mean=numbers.mean())
    return about


def _categories(column: pd.Series) -> list[str]:
    return sorted(map(str, column.dropna().unique()))


def _slices(column: pd.Series, slices: int) -> list[Any]:
    """The mean of each slice of the sorted numbers, and otherwise the value in its middle."""
    kind, middles = kind_of(column), _middles(len(column), slices)
    if kind == "text":
        return [""] * slices
    if kind != "number":
        return edit_store.plain_column(column.sort_values().iloc[middles])["values"]
    ordered = np.sort(column.to_numpy(float))
    numbers = ordered[~np.isnan(ordered)]
    typical = ordered[middles[middles < len(numbers)]]
    if len(typical) and len(np.unique(numbers)) > _FEW_VALUES:
        edges, sums = np.linspace(0, len(numbers), len(typical) + 1), np.append(0, numbers.cumsum())
        typical = np.diff(np.interp(edges, np.arange(len(sums)), sums)) / edges[1]
    return typical.tolist() + [None] * (slices - len(typical))


def _as_read(state: State, used: set[str]) -> pd.DataFrame:
    """These columns of the training rows, before any edit."""
    read = state.data.table[[name for name in state.data.table if name in used]]
    unseen = state.data.test if state.keys else state.test  # new rows have numbers of their own
    return read if unseen is None else read[~read.index.isin(unseen)]


def _amounts(edits: list[Edit], columns: list[str]) -> set[str]:
    """The columns whose values go into the model's, as those of a key do not."""
    names = {*columns, *(name for edit in edits for name in edit.shifts)}
    made = origins(edits)
    return names.union(*(made.get(name, ()) for name in names))


def _target_formula(state: State) -> str:
    made = [one for one in state.edits if one.written_formula and state.target in one.writes]
    return (
        ", then ".join(one.written_formula for one in made)
        if state.target in state.data.table
        else ""
    )
