"""The folds of cross-validation. They divide the training set as `split` divided all rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, PlainValidator, ValidationInfo, WithJsonSchema
from sklearn.model_selection import (
    LeaveOneOut,
    ShuffleSplit,
    StratifiedShuffleSplit,
    train_test_split,
)
from sklearn.utils import resample

from assay.arrays import Array
from assay.data.dataset import fingerprint
from assay.data.labels import class_sizes
from assay.engine import departures
from assay.engine.options import Fraction, Scope
from assay.engine.state import State
from assay.errors import Mistake, blaming, placed_at, suggest
from assay.models.groups import Fold, Groups
from assay.signatures import validate
from assay.text import count, listing, percent
from assay.yaml_files import name_and_options

MOST_FOLDS = 2000
Repeats = Annotated[int, Field(ge=1, le=MOST_FOLDS)]


@dataclass(frozen=True)
class Splitter:
    """A way to make folds, as the option `folds` gave it."""

    name: str
    options: dict[str, Any]

    def of(self, state: State) -> list[Fold]:
        if state.time_column and self.name != "k_fold":
            raise Mistake(
                f"The rows are split by time, and {self.name} would train on the future. "
                "Give a number of folds instead."
            )
        state.check_split(shuffled=True)
        if groups_of(state).kind == "copies":
            _record_duplicates(self.name)
        with blaming("The rows could not be divided into folds"):
            return _SPLITTERS[self.name](state, **self.options)

    def describe(self, state: State) -> str:
        """Such as "5 stratified folds", to stand in a sentence."""
        repeats = self.options.get("repeats", 1)
        rounds = f"{repeats} rounds of " if repeats > 1 else ""
        stratified = "stratified " if state.is_classification and not state.split_by else ""
        words = {
            "k_fold": f"{rounds}{self.options.get('k')} {stratified}folds",
            "random_splits": count(repeats, "random split"),
            "leave_one_out": "leave-one-out folds",
            "bootstrap": count(repeats, "bootstrap sample"),
        }[self.name]
        return f"{words} by {state.split_column}" if state.split_by else words


def k_fold(
    state: State, *, k: Annotated[int, Field(ge=2, le=MOST_FOLDS)] = 5, repeats: Repeats = 1
) -> list[Fold]:
    """Each row is a validation row once in each round."""
    _refuse_many(k * repeats)
    groups = groups_of(state)
    classes = classes_of(state)
    _refuse_few(groups, k + (groups.kind == "time"))  # the earliest rows are only trained on
    if groups.kind == "time":
        if repeats > 1:
            raise Mistake("Folds in order of time are the same in every round. Remove `repeats`.")
        return groups.forward(k)
    _refuse_rare_classes(classes, k, "Use fewer folds")
    random = np.random.RandomState(state.seed)  # as scikit-learn's repeated folds draw theirs
    folds = [fold for _ in range(repeats) for fold in groups.k_fold(k, classes, random)]
    if not all(len(fold.test) for fold in folds):
        raise Mistake(f"The groups are too uneven to fill {k} folds. Use fewer folds.")
    return folds


def random_splits(state: State, *, repeats: Repeats = 20, test: Fraction = 0.25) -> list[Fold]:
    """Each split is drawn afresh, so a row may be a validation row often or never."""
    groups = groups_of(state)
    classes = _strata(groups, classes_of(state))
    kind = ShuffleSplit if classes is None else StratifiedShuffleSplit
    splits = kind(repeats, test_size=test, random_state=state.seed).split(
        range(groups.size), classes
    )
    if groups.kind == "rows" and classes is not None:
        return list(map(Fold._make, splits))
    return groups.rows_of(splits)


def leave_one_out(state: State) -> list[Fold]:
    """Each row, or each group, is predicted by a model of all the others."""
    groups = groups_of(state)
    _refuse_many(groups.size)
    return groups.rows_of(LeaveOneOut().split(range(groups.size)))


def bootstrap(state: State, *, repeats: Repeats = 50) -> list[Fold]:
    """Rows, or groups, are drawn with replacement. The out-of-bag rows are the validation rows."""
    groups = groups_of(state)
    _refuse_few(groups, 2)
    classes = _strata(groups, classes_of(state))
    random = np.random.RandomState(state.seed)
    folds: list[Fold] = []
    while len(folds) < repeats:
        drawn = resample(np.arange(groups.size), random_state=random, stratify=classes)
        times = np.bincount(drawn, minlength=groups.size)[groups.codes]
        if not times.all():
            folds.append(Fold(np.repeat(np.arange(len(times)), times), np.flatnonzero(times == 0)))
    return folds


def held_out_at_random(
    state: State, rows: pd.DataFrame, test: float, classes: Array | None
) -> tuple[pd.Index, list[str]]:
    """The test set of a shuffled split that keeps duplicate rows together, and notes on that."""
    groups = Groups.of(state, rows)
    classes = _strata(groups, classes, "Set `stratify: false`")
    sides = train_test_split(
        np.arange(groups.size), test_size=test, random_state=state.seed, stratify=classes
    )
    if groups.kind == "rows":
        return rows.index[sides[1]], []
    _record_duplicates("train_test_split")
    share = percent(1 - groups.size / len(rows))
    note = f"{share} of the rows are duplicates; equal rows are on the same side of the split."
    return rows.index[groups.rows_of([sides])[0].test], [note]


def _record_duplicates(splitter: str) -> None:
    reason = "A row that is in both the training set and the test set is leakage."
    departures.extend(
        [
            departures.Departure(
                splitter, "duplicate rows", "kept together", "split at random", reason
            )
        ]
    )


_SPLITTERS: dict[str, Callable[..., list[Fold]]] = {
    "k_fold": k_fold,
    "random_splits": random_splits,
    "leave_one_out": leave_one_out,
    "bootstrap": bootstrap,
}


def _strata(groups: Groups, classes: Array | None, fix: str = "Use leave_one_out") -> Array | None:
    """The class of each group, if a split in two can be stratified by them."""
    strata = groups.class_of_each(classes)
    _refuse_rare_classes(strata, 2, fix)
    return strata


def _refuse_rare_classes(classes: Array | None, parts: int, fix: str) -> None:
    sizes = {} if classes is None else class_sizes(classes)
    if rare := [
        f"'{name}' has {count(size, 'row')}" for name, size in sizes.items() if size < parts
    ]:
        raise Mistake(
            f"Class {listing(rare)}, too few for a stratified split into {parts} parts. {fix}, "
            "merge rare classes with `map`, or leave them out with `filter`."
        )


def basis(state: State, folds: Sequence[Fold]) -> dict[str, str]:
    """What `compare` needs to know that two runs were scored on the same folds."""
    index = state.table.index[state.is_labelled].to_numpy()
    weights = state.weights and state.train_weight
    return {"folds": fingerprint(*(index[fold.test] for fold in folds), state.y_train, weights)}


def classes_of(state: State) -> Array | None:
    """The target of the training set, if it holds classes to stratify by."""
    return state.y_train if state.is_classification else None


def on_training_rows(state: State, positions: Array) -> State:
    """The state as if these rows of its training set were all the data."""
    return state.replace(
        table=state.labelled.iloc[positions], test=None, positive=state.positive_class
    )


def groups_of(state: State) -> Groups:
    """The groups of the training rows that have a target, without a copy of their features."""
    return Groups.of(
        state, state.table.filter([state.target, state.split_column])[state.is_labelled]
    )


def _refuse_few(groups: Groups, least: int) -> None:
    if groups.size < least:
        raise Mistake(
            f"These folds need at least {least} {groups.blocks_in_words}, and the training set has "
            f"{groups.size}."
        )


def _refuse_many(folds: int) -> None:
    if folds > MOST_FOLDS:
        raise Mistake(f"That makes {folds:,} folds, and the limit is {MOST_FOLDS:,}. Try 10 folds.")


def _splitter(written: Any, info: ValidationInfo) -> Splitter:
    keys: tuple[str, ...]
    if isinstance(written, int | float):
        name = "k_fold"
        options = {"k": written}
        keys = ()
    else:
        name, options = name_and_options(written, "folds as a number, or")
        keys = (name,)
    if name not in _SPLITTERS:
        raise Mistake(f"There are no folds called {name!r}. {suggest(name, _SPLITTERS)}")
    with placed_at(*keys):
        splitter = Splitter(name, validate(_SPLITTERS[name], options, "folds"))
    scope = Scope.of(info)
    if scope.state and scope.sure and scope.state.target:
        splitter.of(scope.state)
    return splitter


def _form(name: str, **options: str) -> dict[str, Any]:
    inner = {option: {"type": kind} for option, kind in options.items()}
    closed = {"type": "object", "additionalProperties": False}
    return closed | {"properties": {name: closed | {"properties": inner}}, "required": [name]}


_SCHEMA = {
    "anyOf": [
        {"type": "integer", "minimum": 2},
        {"enum": list(_SPLITTERS)},
        _form("k_fold", k="integer", repeats="integer"),
        _form("random_splits", repeats="integer", test="number"),
        _form("bootstrap", repeats="integer"),
    ]
}
Folds = Annotated[Splitter, PlainValidator(_splitter), WithJsonSchema(_SCHEMA)]
FIVE: Any = 5
