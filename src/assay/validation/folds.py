"""The one definition of folds. They divide the training rows, the way that `split` divided all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, PlainValidator, ValidationInfo, WithJsonSchema
from sklearn import model_selection

from assay.arrays import Array
from assay.data.dataset import fingerprint
from assay.engine.options import Fraction
from assay.engine.state import State
from assay.errors import Mistake, Mistakes, blaming, suggest
from assay.signatures import validate
from assay.text import count, listing
from assay.validation.lags import refuse_shuffled_lags
from assay.yaml_files import name_and_options

Positions = NDArray[np.intp]
MOST_FOLDS = 2000
Repeats = Annotated[int, Field(ge=1, le=MOST_FOLDS)]


class Fold(NamedTuple):
    """Positions in `state.labelled`."""

    train: Positions
    test: Positions


@dataclass(frozen=True)
class Splitter:
    """A way to make folds, as the option `folds` gave it."""

    name: str
    options: dict[str, Any]

    def of(self, state: State) -> list[Fold]:
        if state.split_by and state.split_by[0] == "time" and self.name != "k_fold":
            raise Mistake(
                f"The rows are split by time, and {self.name} would learn from the future. "
                "Give a number of folds instead."
            )
        refuse_shuffled_lags(state)
        with blaming("The rows could not be divided into folds"):
            return _SPLITTERS[self.name](state, **self.options)

    def describe(self, state: State) -> str:
        """Such as "5 stratified folds", to stand in a sentence."""
        how, column = state.split_by or (None, None)
        repeats = self.options.get("repeats", 1)
        if self.name == "leave_one_out":
            return f"leave-one-out folds{f' by {column}' if how else ''}"
        if self.name != "k_fold":
            noun = "bootstrap sample" if self.name == "bootstrap" else "random split"
            return count(repeats, noun) + (f" by {column}" if how else "")
        kind = "stratified " if state.task == "classification" and not how else ""
        by = {None: "", "time": f" in order of {column}", "group": f" by {column}"}[how]
        rounds = f"{repeats} rounds of " if repeats > 1 else ""
        return f"{rounds}{self.options['k']} {kind}folds{by}"


def k_fold(
    state: State, *, k: Annotated[int, Field(ge=2, le=MOST_FOLDS)] = 5, repeats: Repeats = 1
) -> list[Fold]:
    """Each row is tested once in each round."""
    _refuse_many(k * repeats)
    units, classes = _units(state), _classes(state)
    if state.split_by and state.split_by[0] == "time":
        if repeats > 1:
            raise Mistake("Folds in order of time are the same in every round. Remove `repeats`.")
        _refuse_few(state, units, k + 1, f"{k} folds")
        return _rows_of(units, model_selection.TimeSeriesSplit(k).split(np.unique(units)))
    _refuse_few(state, units, k, f"{k} folds")
    if classes is not None:
        refuse_rare_classes(classes, k, f"each of {k} folds", "Use fewer folds")
    kind = {
        (False, False): model_selection.KFold,
        (True, False): model_selection.StratifiedKFold,
        (False, True): model_selection.GroupKFold,
        (True, True): model_selection.StratifiedGroupKFold,
    }[classes is not None, state.split_by is not None]
    random = np.random.RandomState(state.seed)  # as scikit-learn's repeated folds draw theirs
    splitter = kind(k, shuffle=True, random_state=random)
    groups = units if state.split_by else None
    folds = [Fold(*one) for _ in range(repeats) for one in splitter.split(units, classes, groups)]
    if not all(len(fold.test) for fold in folds):
        raise Mistake(f"The groups are too uneven to fill {k} folds. Use fewer folds.")
    return folds


def random_splits(state: State, *, repeats: Repeats = 20, test: Fraction = 0.25) -> list[Fold]:
    """Each split is drawn afresh, so a row may be tested often or never."""
    units, classes = _units(state), None if state.split_by else _classes(state)
    if classes is None:
        splitter = model_selection.ShuffleSplit(repeats, test_size=test, random_state=state.seed)
        return _rows_of(units, splitter.split(np.unique(units)))
    refuse_rare_classes(classes, 2, "both sides of a split", "Use leave_one_out")
    splitter = model_selection.StratifiedShuffleSplit(
        repeats, test_size=test, random_state=state.seed
    )
    return [Fold(*one) for one in splitter.split(units, classes)]


def leave_one_out(state: State) -> list[Fold]:
    """Each row, or each group, is tested by a model of all the others."""
    units = _units(state)
    _refuse_few(state, units, 2, "leave-one-out")
    _refuse_many(int(units.max()) + 1)
    return _rows_of(units, model_selection.LeaveOneOut().split(np.unique(units)))


def bootstrap(state: State, *, repeats: Repeats = 50) -> list[Fold]:
    """Rows, or groups, are drawn with replacement, and those never drawn are tested."""
    from sklearn.utils import resample

    units, classes = _units(state), None if state.split_by else _classes(state)
    _refuse_few(state, units, 2, "the bootstrap")
    if classes is not None:
        refuse_rare_classes(classes, 2, "both sides of a split", "Use leave_one_out")
    every, random = np.unique(units), np.random.RandomState(state.seed)
    folds: list[Fold] = []
    while len(folds) < repeats:
        drawn = resample(every, random_state=random, stratify=classes)
        times = np.bincount(drawn, minlength=len(every))[units]
        if not times.all():
            folds.append(Fold(np.repeat(np.arange(len(units)), times), np.flatnonzero(times == 0)))
    return folds


_SPLITTERS: dict[str, Callable[..., list[Fold]]] = {
    splitter.__name__: splitter for splitter in (k_fold, random_splits, leave_one_out, bootstrap)
}


def refuse_rare_classes(classes: Array, least: int, where: str, fix: str) -> None:
    sizes = pd.Series(classes).value_counts().sort_values(kind="stable")
    if rare := [
        f"'{name}' has {count(size, 'row')}" for name, size in sizes[sizes < least].items()
    ]:
        raise Mistake(
            f"Class {listing(rare)}, too few to appear in {where}. {fix}, merge rare classes "
            "with `map`, or leave them out with `filter`."
        )


def basis(state: State, folds: Sequence[Fold]) -> dict[str, str]:
    """What `compare` needs to know that two runs were scored on the same folds."""
    rows = state.labelled
    tested = [rows.index.to_numpy()[fold.test] for fold in folds]
    return {"folds": fingerprint(*tested, state.y(rows))}


def _classes(state: State) -> Array | None:
    return state.y(state.labelled) if state.task == "classification" else None


def _units(state: State) -> Positions:
    """For each row, the number of what it must stay with: its group, its moment, or itself."""
    rows = state.labelled
    if state.split_by is None:
        return np.arange(len(rows))
    return pd.factorize(rows[state.split_by[1]], sort=True)[0]


def _rows_of(units: Positions, splits: Any) -> list[Fold]:
    return [Fold(*(np.flatnonzero(np.isin(units, side)) for side in sides)) for sides in splits]


def _refuse_few(state: State, units: Positions, least: int, purpose: str) -> None:
    if (found := len(np.unique(units))) < least:
        there = count(found, "training row")
        if state.split_by:
            there = f"{count(found, 'value')} of {state.split_by[1]!r} among the training rows"
        raise Mistake(f"With {there}, there are too few for {purpose}: it takes {least}.")


def _refuse_many(folds: int) -> None:
    if folds > MOST_FOLDS:
        raise Mistake(f"That makes {folds:,} folds, and the limit is {MOST_FOLDS:,}. Try 10 folds.")


def _splitter(written: Any, info: ValidationInfo) -> Splitter:
    keys: tuple[str, ...]
    if isinstance(written, int | float):
        name, options, keys = "k_fold", {"k": written}, ()
    else:
        name, options = name_and_options(written, "folds as a number, or")
        keys = (name,)
    if name not in _SPLITTERS:
        raise Mistake(f"There are no folds called {name!r}. {suggest(name, _SPLITTERS)}")
    try:
        splitter = Splitter(name, validate(_SPLITTERS[name], options, "folds"))
    except Mistake as mistake:
        raise Mistakes(mistake.under(*keys)) from None
    scope = info.context
    if scope and scope.state and scope.sure and scope.state.target:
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
