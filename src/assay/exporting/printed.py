"""The few functions and classes that scripts share. A script holds those that it calls."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import curve_fit
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches, resample

from assay.models.inner_splits import fit, following


def by_unit(splitter: Any, units: Any, classes: Any = None) -> Iterator[Any]:
    """Folds that keep together the rows of each unit. Units are numbered from 0."""
    first_rows = np.unique(units, return_index=True)[1]
    classes = None if classes is None else np.asarray(classes)[first_rows]
    for sides in splitter.split(first_rows, classes):
        yield tuple(np.flatnonzero(np.isin(units, side)) for side in sides)


def bootstrap(units: Any, repeats: int, seed: int, classes: Any = None) -> Iterator[Any]:
    """Draw units, numbered from 0, with replacement, and test on those never drawn."""
    first_rows = np.unique(units, return_index=True)[1]
    classes = None if classes is None else np.asarray(classes)[first_rows]
    every, random = np.arange(len(first_rows)), np.random.RandomState(seed)
    while repeats:
        drawn = resample(every, random_state=random, stratify=classes)
        times = np.bincount(drawn, minlength=len(every))[units]
        if not times.all():
            repeats -= 1
            yield np.repeat(np.arange(len(times)), times), np.flatnonzero(times == 0)


def out_of_fold(model: Any, X: Any, y: Any, folds: Any, method: str = "predict") -> Any:
    """The tested rows' target, and what a model that had not seen them says of them."""
    true, said = [], []
    for learned, tested in folds.split(X, y) if hasattr(folds, "split") else folds:
        fitted = clone(model).fit(X.take(learned, axis=0), y.iloc[learned])
        true.append(y.iloc[tested])
        said.append(getattr(fitted, method)(X.take(tested, axis=0)))
    return np.concatenate(true), np.concatenate(said)


def first_best(results: Any) -> int:
    """Of settings that tie, the one that was tried first."""
    means = pd.DataFrame(results).filter(regex="^split").mean(axis=1)
    return int(np.nanargmax([float(f"{mean:.12g}") for mean in means]))


def silhouettes(points: Any, labelings: Any) -> Any:
    """Each row's silhouette under each labelling, as `silhouette_samples` gives it.

    On so many rows, that takes minutes a call. This measures each distance once.
    """
    points = np.asarray(points) - np.asarray(points).mean(axis=0)
    squares, ones = (points**2).sum(axis=1), np.ones(len(points), points.dtype)
    left = np.column_stack([-2 * points, squares, ones])
    right = np.column_stack([points, ones, squares])
    members = [pd.get_dummies(one).to_numpy(points.dtype) for one in labelings]
    everyone = np.hstack(members)
    sums = np.zeros(everyone.shape)  # of each row's distances to each cluster's rows
    for rows in gen_batches(len(points), 256):
        for others in gen_batches(len(points), 1024):
            distances = np.sqrt(np.abs(left[rows] @ right[others].T))
            sums[rows] += distances @ everyone[others]
    found = []
    for member in members:
        own, sums = np.hsplit(sums, [member.shape[1]])
        sizes = member.sum(axis=0, dtype=float)
        within = (own * member).sum(axis=1) / np.maximum(member @ sizes - 1, 1)
        nearest = np.where(member, np.inf, own / sizes).min(axis=1)
        values = (nearest - within) / np.maximum(nearest, within)
        found.append(np.where(member @ sizes > 1, values, 0))
    return found


class Curve(RegressorMixin, BaseEstimator):
    """Fits `function(x, *parameters)` by least squares, searching from `start`."""

    def __init__(self, function: Any, start: Any, divide_by_max: bool = False) -> None:
        self.function = function
        self.start = start
        self.divide_by_max = divide_by_max

    def fit(self, X: Any, y: Any) -> Self:
        x, y = np.asarray(X, float).ravel(), np.asarray(y, float)
        x, y = x[~np.isnan(x)], y[~np.isnan(x)]
        self.mean_ = y.mean()  # predicted where x is missing
        self.x_unit_ = np.abs(x).max() if self.divide_by_max else 1
        self.y_unit_ = np.abs(y).max() if self.divide_by_max else 1
        x, y, start = x / self.x_unit_, y / self.y_unit_, list(self.start.values())
        exact = {"ftol": 1e-14, "xtol": 1e-14}
        values, covariance = curve_fit(self.function, x, y, start, **exact)
        self.parameters_ = pd.DataFrame(
            {"value": values, "standard error": np.sqrt(np.diag(covariance))},
            index=list(self.start),
        )
        return self

    def predict(self, X: Any) -> Any:
        x = np.asarray(X, float).ravel() / self.x_unit_
        y = self.function(x, *self.parameters_["value"]) * self.y_unit_
        return np.where(np.isnan(x), self.mean_, y)


class UnitPipeline(Pipeline):
    """A pipeline whose inner folds and validation rows follow the split of the data."""

    rows: ClassVar[Any]
    units: ClassVar[Any]

    def fit(self, X: Any, y: Any) -> Self:
        units = self.units.take(self.rows.get_indexer(y.index))
        y = np.asarray(y.tolist())
        for _, stage in self.steps[:-1]:
            with following(stage, y, units) as metadata:
                X = stage.fit_transform(X, y, **metadata)
        name, model = self.steps[-1]
        self.steps[-1] = name, fit(model, X, y, units)
        return self


def banded(column: Any) -> Any:
    """Each row's category, or one of ten bands of values. Gaps form a group."""
    if column.dtype.kind in "iufM" and column.nunique() > 10:
        known = np.sort(column.dropna())
        starts = np.unique(known[np.arange(10) * len(known) // 10])
        starts = starts if len(starts) > 1 else np.unique(known)[:2]
        return np.where(column.isna(), 0, np.searchsorted(starts, column, "right"))
    return pd.factorize(column)[0]


def cramers_v(first: Any, second: Any) -> float:
    """From 0 for independence to 1, less what chance gives (as Bergsma does)."""
    counts = pd.crosstab(np.asarray(first), np.asarray(second)).to_numpy(float)
    rows, sides = counts.sum(), np.array(counts.shape) - 1
    margins = np.outer(counts.sum(axis=1), counts.sum(axis=0))
    phi_squared = (counts**2 / margins).sum() - 1
    phi_squared = max(phi_squared - sides.prod() / (rows - 1), 0)
    least = (sides - sides**2 / (rows - 1)).min()
    return float(np.sqrt(min(phi_squared / least, 1))) if least > 0 else np.nan


def epsilon(groups: Any, values: Any) -> float:
    """The root of the share of variance between groups, less what chance gives."""
    by_group = values.dropna().groupby(groups[values.notna()])
    within = ((values - by_group.transform("mean")) ** 2).sum()
    share = 1 - within / max(values.count() - by_group.ngroups, 1) / values.var()
    return float(np.sqrt(max(share, 0)))


def show(run: Any, step: str) -> None:
    """Print the scores and tables of one step of an assay run, and draw its figures."""
    for name, value in run.flat_metrics.items():
        if name.startswith(f"{step}."):
            print(f"{name}:", f"{value:.4f}" if isinstance(value, float) else value)
    for name, table in run.tables.items():
        if name.startswith(f"{step}/") and len(table) <= 30:
            print(table.to_string(index=False), end="\n\n")
    for name, picture in run.figures.items():
        if name.startswith(f"{step}/"):
            plt.figure(figsize=(9, 6)).add_axes((0, 0, 1, 1)).imshow(picture)
            plt.axis("off")
            plt.show()
