"""Features that give the target away, alone or together. This loads no scikit-learn."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from operator import mul

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import kind_of
from assay.engine.state import State
from assay.stats.sampling import sample_of

ROWS_SEARCHED, FEWEST_ROWS = 5000, 50
MOST_COLUMNS_SUMMED, MOST_COLUMNS_PAIRED, ROWS_PAIRED = 100, 25, 1000
MOST_COLUMNS_MULTIPLIED = 6
FEW_TERMS = 12  # more take 20 rows each, or a close fit to skewed rows would pass for a formula
EXACT = 0.002  # of the target's spread: a formula that misses by less was only rounded
SHARE_EXCUSED = 0.03  # of rows, as typing errors


def leaking_features(state: State) -> list[str]:
    """Features that alone settle the target: in their order, it hardly changes from row to row."""
    rows, y = _searched(state)
    settles = _settles_number if state.task == "regression" else _settles_class
    groups = None
    if state.split_by and state.split_by[0] == "group":
        groups = state.table[state.split_by[1]].loc[rows.index]
    found = []
    for name in rows.columns.difference(_times(state), sort=False):
        column, telling = rows[name], np.ones(len(y), bool)
        # A column that stands for the group settles the group's target, and that of no other.
        if groups is not None and column.nunique() * 5 > groups.nunique():
            telling = ~pd.DataFrame({0: groups, 1: column, 2: y}).duplicated().to_numpy()
        if telling.sum() > 3 and settles(y[telling], _order(column[telling], y[telling])):
            found.append(name)
    return found


def _times(state: State) -> list[str]:
    """A measurement that moves smoothly follows the time, and that is no leak."""
    if state.task != "regression":
        return []
    parts = [name for edit in state.edits for name in edit.time_parts]
    return [*parts, state.split_by[1]] if state.split_by and state.split_by[0] == "time" else parts


def leaking_together(state: State) -> list[str]:
    """Number columns, none a leak alone, whose sum, difference, product or ratio is the target."""
    rows, y = _searched(state)
    numbers = rows.drop(columns=leaking_features(state)).select_dtypes("number").astype(float)
    numbers = numbers.where(np.isfinite(numbers)).loc[:, numbers.nunique() > 1]
    if state.task != "regression":
        return next(_deciding_pairs(numbers.head(ROWS_PAIRED), y[:ROWS_PAIRED]), [])
    found: list[str] = []
    while terms := _terms(numbers, y) or _factors(numbers, y) or _terms_and_products(numbers, y):
        found, numbers = found + terms, numbers.drop(columns=terms)
    return [name for name in rows if name in found]


def _searched(state: State) -> tuple[pd.DataFrame, Array]:
    """Some rows' features, or none if nothing could be told from them, and their target."""
    index = state.replace(table=state.table[[state.target]]).labelled.index
    drawn = sample_of(len(index), ROWS_SEARCHED, state.seed)
    drawn = np.random.default_rng(state.seed).permutation(drawn)  # ties fall at random
    y = state.y_train[drawn]
    can_tell = len(state.features) > 1 and len(y) >= FEWEST_ROWS and len(np.unique(y)) > 1
    rows = state.table.loc[index[drawn]][state.features if can_tell else []]
    return rows, y if state.task == "regression" else pd.factorize(y)[0]


def _order(column: pd.Series, y: Array) -> Array:
    if kind_of(column) == "number":
        return column.to_numpy(float, na_value=np.nan).argsort(kind="stable")
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    if codes.max() * 5 > len(codes):  # with a row or two each, any categories would seem to
        return np.arange(len(codes))
    means = np.bincount(codes, y) / np.bincount(codes)
    return np.lexsort((codes, means[codes]))


def _settles_class(codes: Array, order: Array, slack: float = 0.02) -> bool:
    sizes = np.bincount(codes)
    by_chance = len(codes) - (sizes**2).sum() / len(codes) - len(sizes)
    needless = np.count_nonzero(np.diff(codes[order])) - (len(sizes) - 1)
    return by_chance >= 20 and needless <= slack * by_chance


def _settles_number(y: Array, order: Array) -> bool:
    # The largest jump is spared: even a copy of the target jumps to an outlier.
    jumps = np.sort(np.diff(y[order]) ** 2)[:-1]
    return jumps.mean() < 0.005 * 2 * np.sort(y)[1:-1].var()


def _deciding_pairs(numbers: pd.DataFrame, codes: Array) -> Iterator[list[str]]:
    """Such as the goals of two teams, for who won. With so many tried, the bar is higher."""
    if len(codes) < 4 * FEWEST_ROWS:
        return
    closest = _closest(numbers, codes, MOST_COLUMNS_PAIRED)
    names = [name for name in numbers if name in closest]
    values, (first, second) = numbers[names].to_numpy().T, np.triu_indices(len(names), 1)
    for join in (np.subtract, np.add):
        # A few rows rule out nearly every pair.
        few = join(values[first, :FEWEST_ROWS], values[second, :FEWEST_ROWS]).argsort(axis=1)
        likely = np.count_nonzero(np.diff(codes[few]), axis=1) <= codes.max() + 2
        for one, other in zip(first[likely], second[likely], strict=True):
            order = join(values[one], values[other]).argsort(kind="stable")
            if _settles_class(codes, order, slack=0.002):
                yield [names[one], names[other]]


def _closest(numbers: pd.DataFrame, y: Array, most: int) -> list[str]:
    if numbers.shape[1] <= most:
        return list(numbers)
    return list(numbers.corrwith(pd.Series(y, numbers.index)).abs().nlargest(most).index)


def _factors(numbers: pd.DataFrame, y: Array) -> list[str]:
    if (positive := y > 0).sum() < max(FEWEST_ROWS, len(y) / 2):
        return []
    return _terms(np.log(numbers.where(numbers > 0)[positive]), np.log(y[positive]))


def _terms_and_products(numbers: pd.DataFrame, y: Array) -> list[str]:
    """Such as a quantity times a price, and the postage."""
    terms = [*zip(numbers), *combinations(_closest(numbers, y, MOST_COLUMNS_MULTIPLIED), 2)]
    values = {str(at): reduce(mul, map(numbers.get, term)) for at, term in enumerate(terms)}
    found = _terms(pd.DataFrame(values, numbers.index), y)
    return list({name for at in found for name in terms[int(at)]})


def _terms(numbers: pd.DataFrame, y: Array) -> list[str]:
    """The fewest columns of which `y` is a weighted sum, if it is one."""
    names = _closest(numbers, y, min(MOST_COLUMNS_SUMMED, len(y) // 5))
    # Columns with the most gaps go, until enough rows are complete.
    known = numbers[names].notna()
    known = known[known.sum().sort_values(ascending=False, kind="stable").index].cummin(axis=1)
    usable = known.columns[known.sum() >= max(FEWEST_ROWS, len(y) / 4)]
    if len(usable) < 2:
        return []
    complete = known[usable[-1]].to_numpy()
    values, y = numbers.loc[complete, usable], y[complete]
    values = values.loc[:, values.nunique() > 1]
    values = values / values.abs().max()
    values = (values - values.mean()) / values.std()
    if (weights := _exact_weights(values, y)) is None:
        return []
    for name in weights.abs().sort_values(kind="stable").index:
        if _exact_weights(fewer := values.drop(columns=name), y) is not None:
            values = fewer
    return list(values) if 1 < values.shape[1] <= max(FEW_TERMS, len(y) / 20) else []


def _exact_weights(values: pd.DataFrame, y: Array) -> pd.Series | None:
    design, kept = np.column_stack([values, np.ones(len(y))]), np.ones(len(y), bool)
    distances = np.abs(y - np.median(y))
    if not (spread := np.quantile(distances, 0.9)):
        return None
    for _ in range(3):
        some = design[kept]
        weights = np.linalg.lstsq(some.T @ some, some.T @ y[kept])[0]
        errors = np.abs(y - design @ weights)
        if (bound := np.quantile(errors, 1 - SHARE_EXCUSED)) <= EXACT * spread:
            return pd.Series(weights[:-1], values.columns)
        kept = errors <= bound
    return None
