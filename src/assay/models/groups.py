"""Which rows must stay together in any split: those of a group, a period, or duplicates."""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
)

from assay.arrays import Array
from assay.data.heuristics import is_prose
from assay.engine.state import State
from assay.stats.sampling import sample_of

Positions = NDArray[np.intp]
FEWEST_DUPLICATES = 3
LEAST_SHARE_DUPLICATED = 0.01
_ROWS_SAMPLED = 5000
_duplicates_in: dict[tuple[int, str | None], pd.Series | None] = {}  # for each table that is alive


class Fold(NamedTuple):
    """Positions among the rows that were divided."""

    train: Positions
    test: Positions

    def training_also_on(self, chosen: Array) -> "Fold":
        """The fold with some of its test rows, chosen by place or by a mask, moved to training."""
        return Fold(np.sort(np.append(self.train, self.test[chosen])), np.delete(self.test, chosen))


@dataclass(frozen=True)
class Groups:
    """For each row, the group that it must stay with in any split.

    Attributes:
        kind: What a group is: a single row, a row with its duplicates ("copies"), the rows with one
            value of the split's `group`, or those with one value of its `time`.
        codes: Each row's group, numbered from 0 and shaped (rows,). Times are numbered in order.
        seed: For the splits that shuffle.
    """

    kind: Literal["rows", "copies", "group", "time"]
    codes: Positions
    seed: int

    @classmethod
    def of(cls, state: State, rows: pd.DataFrame) -> Self:
        """Those of these rows of the state's table."""
        if state.split_by:
            kind, column = state.split_by
            return cls(kind, pd.factorize(rows[column], sort=True)[0], state.seed)
        if (duplicates := duplicates_of(state, rows)) is not None:
            return cls("copies", duplicates, state.seed)
        return cls("rows", np.arange(len(rows)), state.seed)

    @property
    def size(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    @property
    def blocks_in_words(self) -> str:
        names = {"group": "groups", "time": "blocks of time", "copies": "distinct rows"}
        return names.get(self.kind, "rows")

    def take(self, positions: Positions) -> Self:
        """Those of some rows. A row that a bootstrap drew twice is a duplicate."""
        codes = pd.factorize(self.codes[positions], sort=self.kind != "rows")[0]
        has_duplicates = self.kind == "rows" and codes.max() + 1 < len(codes)
        return replace(self, kind="copies" if has_duplicates else self.kind, codes=codes)

    def class_of_each(self, classes: Array | None) -> Array | None:
        """To stratify by, where all the rows of a group have one class."""
        if classes is None or self.kind in ("group", "time"):
            return None
        each = np.empty(self.size, classes.dtype)
        each[self.codes] = classes
        return each

    def rows_of(self, splits: Iterable[tuple[Array, Array]]) -> list[Fold]:
        """Splits of the groups as splits of the rows."""
        return [Fold(*map(self._rows_in, sides)) for sides in splits]

    def _rows_in(self, groups: Array) -> Positions:
        return np.flatnonzero(np.bincount(groups, minlength=self.size)[self.codes])

    def k_fold(self, k: int, classes: Array | None, random: Any = None) -> list[Fold]:
        """Each row is a validation row once. With time, each fold is one block of it."""
        every = np.arange(self.size)
        random = random or np.random.RandomState(self.seed)
        if self.kind == "time":
            return self.rows_of(KFold(k).split(every))
        if self.kind == "group":
            kind = GroupKFold if classes is None else StratifiedGroupKFold
            splitter = kind(k, shuffle=True, random_state=random)
            return [Fold(*sides) for sides in splitter.split(self.codes, classes, self.codes)]
        kind = KFold if classes is None else StratifiedKFold
        splitter = kind(k, shuffle=True, random_state=random)
        return self.rows_of(splitter.split(every, self.class_of_each(classes)))

    def forward(self, k: int) -> list[Fold]:
        """Each fold trains on the times before those that it is scored on."""
        return self.rows_of(TimeSeriesSplit(k).split(np.arange(self.size)))

    def held_out(self, share: float) -> Fold:
        """About this share of the groups to test on: the latest, or some at random."""
        order = np.arange(self.size)
        if self.kind != "time":
            np.random.default_rng(self.seed).shuffle(order)
        cut = self.size - int(np.clip(np.ceil(share * self.size), 1, self.size - 1))
        return self.rows_of([(order[:cut], order[cut:])])[0]

    def blocks(self, fewest_periods: int = 1) -> Positions:
        """For each row, a block independent of the others: its group, or stretch of time."""
        if self.kind != "time":
            return self.codes
        stretches = min(self.size // fewest_periods, max(5, int(np.sqrt(len(self.codes)))))
        return self.codes * stretches // self.size


def duplicates_of(state: State, rows: pd.DataFrame) -> Positions | None:
    """A number that each row shares with its duplicates; None if there are too few."""
    if (key := (id(state.table), state.id)) not in _duplicates_in:
        _duplicates_in[key] = _duplicates(state)
        weakref.finalize(state.table, _duplicates_in.pop, key)
    found = _duplicates_in[key]
    return None if found is None else pd.factorize(found.loc[rows.index])[0]


def _duplicates(state: State) -> pd.Series | None:
    """A hash of each row of the table, or None if too few are duplicates.

    Where rows have so few possible values that many must match by chance, none counts as one.
    """
    table = state.table
    if (images := state.images(table)) is not None:
        keys = pd.Series([hash(image.tobytes()) for image in images], table.index)
        keys += pd.factorize(table[state.target])[0] if state.target else 0
        return keys if _many_repeat(keys) else None
    # On the few columns that `keep` left, different rows can look the same.
    read = state.with_dropped(table).drop(columns=[state.id] if state.id else [])
    whole = read.select_dtypes("integer")
    read = read.drop(
        columns=[name for name in whole if name not in table and whole[name].is_unique]
    )
    sample = read.iloc[sample_of(read, _ROWS_SAMPLED, 0)]
    rarity = pd.Series({name: _rarity_of_a_match(sample[name]) for name in sample}, dtype=float)
    unlikely = np.log(100 * max(len(read), 1))
    if rarity.sum() <= unlikely:
        return None
    # The most telling few columns are enough to clear most tables.
    telling = rarity.sort_values(ascending=False).cumsum()
    for columns in telling.index[: (telling <= 1.5 * unlikely).sum() + 1], read.columns:
        keys = pd.util.hash_pandas_object(read[columns], index=False)
        if not _many_repeat(keys):
            return None
    return keys


def _rarity_of_a_match(column: pd.Series) -> float:
    """Minus the log of the probability that two rows agree in this column."""
    if is_prose(column):  # two people seldom write the same words, however often they are copied
        return np.inf
    times = np.bincount(pd.factorize(column, use_na_sentinel=False)[0])
    rows = len(column)
    return float(np.log(max(rows * (rows - 1), 2) / max((times * (times - 1)).sum(), 2)))


def _many_repeat(keys: pd.Series) -> bool:
    return keys.duplicated().sum() >= max(FEWEST_DUPLICATES, LEAST_SHARE_DUPLICATED * len(keys))
