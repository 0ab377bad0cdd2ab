"""Target leakage: features that determine the target, alone or together.

This loads no scikit-learn, since `assay new` uses it.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import is_numeric
from assay.engine.state import State
from assay.stats.sampling import sample_of

ROWS_SEARCHED = 5000
ROWS_PAIRED = 1000
FEWEST_ROWS = 50
MOST_COLUMNS_SUMMED = 100
MOST_COLUMNS_PAIRED = 25
MOST_COLUMNS_MULTIPLIED = 6
FEW_TERMS = 12  # more take 20 rows each, or a close fit to skewed rows would pass for a formula
EXACT = 0.002  # of the target's spread: a formula that misses by less was only rounded
SHARE_EXCUSED = 0.03  # of rows, as typing errors


def leaking_features(state: State) -> list[str]:
    """Features that alone determine the target: sorted by one, it hardly changes between rows."""
    X, y = _sample(state)
    determines: Callable[[Array], bool] = _determines_class
    if state.is_regression:
        determines = _determines_number
        # A measurement that moves smoothly follows the time, and that is no leak.
        times = [name for edit in state.edits for name in edit.time_parts]
        X = X.drop(columns=[*times, state.split_column], errors="ignore")
    leaks = []
    for name, column in X.items():
        counted = np.ones(len(y), bool)
        if state.split_by == ("group", state.split_column):
            # Another name for the group determines the group's own target, and that of no other.
            groups = state.table[state.split_column].loc[X.index]
            if column.nunique() * 5 > groups.nunique():
                counted = ~pd.MultiIndex.from_arrays([groups, column, y]).duplicated()
        if counted.sum() > 3 and determines(y[counted][_order(column[counted], y[counted])]):
            leaks.append(name)
    return leaks


def leaking_together(state: State) -> list[str]:
    """Features, none a leak alone, whose sum, difference, product or ratio is the target."""
    X, y = _sample(state)
    numbers = X.drop(columns=leaking_features(state)).select_dtypes("number").astype(float)
    numbers = numbers.where(np.isfinite(numbers)).loc[:, numbers.nunique() > 1]
    if not state.is_regression:
        return _deciding_pair(numbers.head(ROWS_PAIRED), y[:ROWS_PAIRED])
    leaks: list[str] = []
    while names := _terms(numbers, y) or _factors(numbers, y) or _terms_and_products(numbers, y):
        leaks += names
        numbers = numbers.drop(columns=names)
    return [name for name in X if name in leaks]


def _sample(state: State) -> tuple[pd.DataFrame, Array]:
    """Some training rows in random order: their features, if any could be judged, and target."""
    index = state.table.index[state.is_labelled]
    drawn = np.random.default_rng(state.seed).permutation(
        sample_of(index, ROWS_SEARCHED, state.seed)
    )
    y = state.y_train[drawn]
    can_judge = len(state.features) > 1 and len(y) >= FEWEST_ROWS and len(np.unique(y)) > 1
    X = state.table.loc[index[drawn]][state.features if can_judge else []]
    X = X.drop(columns=list(_known_ahead(state)), errors="ignore")
    return X, y if state.is_regression else pd.factorize(y)[0]


def _known_ahead(state: State) -> set[str]:
    """Lags, the columns that say which series a row is in, and what is made of those alone."""
    known: set[str] = set()
    for edit in state.edits:
        if edit.shifts or known.issuperset(edit.reads):
            known |= {*edit.writes, *edit.reads} - {*edit.shifts}
    return known


def _order(column: pd.Series, y: Array) -> Array:
    """The positions that sort a column; categories go by their mean target."""
    if is_numeric(column):
        return column.to_numpy(float, na_value=np.nan).argsort(kind="stable")
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    if codes.max() * 5 > len(codes):  # with a row or two each, any categories would seem to leak
        return np.arange(len(codes))
    means = np.bincount(codes, y) / np.bincount(codes)
    return np.lexsort((codes, means[codes]))


def _determines_class(y: Array, slack: float = 0.02) -> bool:
    """Whether the class changes along the sorted rows far less often than it would by chance."""
    sizes = np.bincount(y)
    changes_by_chance = len(y) - (sizes**2).sum() / len(y) - len(sizes)
    extra_changes = np.count_nonzero(np.diff(y)) - (len(sizes) - 1)
    return changes_by_chance >= 20 and extra_changes <= slack * changes_by_chance


def _determines_number(y: Array) -> bool:
    """Whether the steps between the sorted rows are tiny beside the target's variance."""
    # The largest is spared: even a copy of the target jumps to an outlier.
    squared_steps = np.sort(np.diff(y) ** 2)[:-1]
    return squared_steps.mean() < 0.01 * np.sort(y)[1:-1].var()


def _deciding_pair(numbers: pd.DataFrame, y: Array) -> list[str]:
    """Such as the goals of two teams, for who won. With so many pairs tried, the bar is higher."""
    if len(y) < 4 * FEWEST_ROWS:
        return []
    names = _most_correlated(numbers, y, MOST_COLUMNS_PAIRED)
    for (first, a), (second, b) in combinations(
        zip(names, numbers[names].T.values, strict=True), 2
    ):
        for combined in a - b, a + b:
            if _determines_class(y[combined.argsort(kind="stable")], slack=0.002):
                return [first, second]
    return []


def _most_correlated(numbers: pd.DataFrame, y: Array, most: int) -> list[str]:
    if numbers.shape[1] <= most:
        return list(numbers)
    return list(numbers.corrwith(pd.Series(y, numbers.index)).abs().nlargest(most).index)


def _factors(numbers: pd.DataFrame, y: Array) -> list[str]:
    """The columns of which `y` is a product or a ratio: its log is then a sum of their logs."""
    is_positive = y > 0
    if is_positive.sum() < max(FEWEST_ROWS, len(y) / 2):
        return []
    return _terms(np.log(numbers.where(numbers > 0)[is_positive]), np.log(y[is_positive]))


def _terms_and_products(numbers: pd.DataFrame, y: Array) -> list[str]:
    """Such as a quantity times a price, plus the postage."""
    pairs = combinations(_most_correlated(numbers, y, MOST_COLUMNS_MULTIPLIED), 2)
    terms = {str(term): list(term) for term in (*zip(numbers), *pairs)}
    values = {key: numbers[names].to_numpy().prod(axis=1) for key, names in terms.items()}
    found = _terms(pd.DataFrame(values, numbers.index), y)
    return list({name for key in found for name in terms[key]})


def _terms(numbers: pd.DataFrame, y: Array) -> list[str]:
    """The fewest columns of which `y` is a weighted sum, if it is one."""
    names = _most_correlated(numbers, y, min(MOST_COLUMNS_SUMMED, len(y) // 5))
    # The columns with the most missing values go, until enough rows are complete.
    fullest_first = numbers[names].count().sort_values(ascending=False, kind="stable").index
    is_complete = numbers[fullest_first].notna().cummin(axis=1)
    usable = fullest_first[is_complete.sum() >= max(FEWEST_ROWS, len(y) / 4)]
    if len(usable) < 2:
        return []
    rows = is_complete[usable[-1]].to_numpy()
    X = numbers.loc[rows, usable]
    y = y[rows]
    X = X.loc[:, X.nunique() > 1]
    X = X / X.abs().max()  # or the squares of huge values would overflow
    X = (X - X.mean()) / X.std()
    if (weights := _exact_weights(X, y)) is None:
        return []
    for name in X.columns[np.abs(weights).argsort(kind="stable")]:
        if _exact_weights(fewer := X.drop(columns=name), y) is not None:
            X = fewer
    return list(X) if 1 < X.shape[1] <= max(FEW_TERMS, len(y) / 20) else []


def _exact_weights(X: pd.DataFrame, y: Array) -> Array | None:
    """The coefficients of a linear fit that is exact but for a few rows, if there is one."""
    design = np.column_stack([X, np.ones(len(y))])
    spread = np.quantile(np.abs(y - np.median(y)), 0.9)
    is_kept = np.ones(len(y), bool)
    for _ in range(3):  # each round leaves out the worst rows of the one before
        kept = design[is_kept]
        weights = np.linalg.lstsq(kept.T @ kept, kept.T @ y[is_kept])[0]
        errors = np.abs(y - design @ weights)
        bound = np.quantile(errors, 1 - SHARE_EXCUSED)
        if bound < EXACT * spread:
            return weights[:-1]
        is_kept = errors <= bound
    return None
