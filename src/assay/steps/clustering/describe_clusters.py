"""What sets each cluster apart, in the columns that formed it or in others."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from assay.arrays import Array
from assay.data.dataset import columns_of, kind_of
from assay.engine.options import find_column
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, collecting, raise_any
from assay.plots import clustering as draw
from assay.stats import cluster_metrics
from assay.stats.association import cross_counts
from assay.text import listing, number, percent

Names = Annotated[list[str | int], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]
MOST_CATEGORIES, MOST_TOLD, MOST_DRAWN = 60, 6, 6
TELLING = 0.4  # standard deviations from the mean of all rows


@dataclass(frozen=True)
class Profile:
    """Each cluster's mean of each trait: a number column, or one category of a column."""

    traits: list[tuple[str, str | None]]
    means: Array  # a row per cluster
    overall: Array
    deviations: Array  # of the means from overall, in standard deviations

    def of_numbers(self, state: State) -> pd.DataFrame:
        kept = [n for n, (_, category) in enumerate(self.traits) if category is None]
        names = [state.label(self.traits[n][0]) for n in kept]
        return pd.DataFrame(self.means[:, kept], columns=names).rename_axis("cluster")

    def in_brief(self) -> list[str]:
        """One sentence on the largest clusters, if anything sets them apart."""
        told = [
            f"cluster {cluster} has {listing(self._words(cluster, n)[0] for n in traits)}"
            for cluster in range(min(len(self.means), MOST_TOLD))
            if (traits := self._telling(cluster, 2))
        ]
        return [f"Compared with all rows, {'; '.join(told)}."] if told else []

    def in_detail(self) -> list[str]:
        return [
            "; ".join("{} ({})".format(*self._words(cluster, n)) for n in self._telling(cluster, 3))
            or "nothing much"
            for cluster in range(len(self.means))
        ]

    def _telling(self, cluster: int, most: int) -> list[int]:
        by_column: dict[str, int] = {}
        for n in np.argsort(-np.abs(self.deviations[cluster]), kind="stable"):
            (column, category), deviation = self.traits[n], self.deviations[cluster, n]
            if (abs(deviation) if category is None else deviation) >= TELLING:
                by_column.setdefault(column, n)
        return list(by_column.values())[:most]

    def _words(self, cluster: int, n: int) -> tuple[str, str]:
        (column, category), own, overall = self.traits[n], self.means[cluster, n], self.overall[n]
        if category is not None:
            return f"{column} {category} more often", f"{own:.0%} against {overall:.0%}"
        level = "high" if own > overall else "low"
        return f"{level} {column}", f"{number(own)} against {number(overall)}"


def profile(table: pd.DataFrame, labels: Array) -> Profile:
    numbers, k = columns_of(table, "number"), labels.max() + 1
    values = _finite(table[numbers])
    everyone = np.zeros(len(labels), int)
    traits: list[tuple[str, str | None]] = [(name, None) for name in numbers]
    means = [cluster_metrics.means(values, labels)]
    overall = [cluster_metrics.means(values, everyone)[0]]
    variances = [cluster_metrics.means(np.square(values - overall[0]), everyone)[0]]
    for name in _categories(table):
        categories, counts = _counts(table[name], np.where(labels < 0, k, labels), k + 1)
        traits += [(name, category) for category in categories]
        means.append(counts[:k] / np.maximum(counts[:k].sum(axis=1, keepdims=True), 1))
        overall.append(shares := counts.sum(axis=0) / counts.sum())
        variances.append(shares * (1 - shares))
    own, middle, spread = np.hstack(means), np.hstack(overall), np.sqrt(np.hstack(variances))
    varies = spread > 1e-12 * np.abs(middle)
    return Profile(
        traits, own, middle, np.nan_to_num((own - middle) / np.where(varies, spread, np.inf))
    )


def _finite(values: pd.DataFrame | pd.Series) -> Array:
    numbers = values.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _categories(table: pd.DataFrame) -> list[str]:
    return [n for n in columns_of(table, "category") if 0 < table[n].nunique() <= MOST_CATEGORIES]


def _counts(column: pd.Series, labels: Array, k: int) -> tuple[list[str], Array]:
    codes, categories = pd.factorize(column, sort=True)
    counts = cross_counts(labels, codes, (k, len(categories)))
    return [str(category) for category in categories], counts


def _outside(state: State, columns: list[str | int] | None) -> pd.DataFrame:
    """The training rows of these columns, dropped ones too."""
    table = state.with_dropped(state.train)
    usable = [*columns_of(table, "number"), *_categories(table)]
    names = [] if columns else [n for n in usable if n not in (*state.features, state.id)]
    mistakes: list[Mistake] = []
    for index, written in enumerate(columns or []):
        with collecting(mistakes, "columns", index):
            names.append(name := find_column(written, state.replace(table=table)))
            if name not in usable:
                wanted = f"numbers, or at most {MOST_CATEGORIES} categories"
                raise Mistake(f"{name!r} cannot describe clusters: that takes {wanted}.")
    raise_any(mistakes)
    if not names:
        raise Mistake("Every column helps to form the clusters. `drop` some first, or name some.")
    return table[list(dict.fromkeys(names))]


def _check(state: State, *, columns: list[str | int] | None) -> None:
    _outside(state, columns)


@step(needs=["clusters"], check=_check)
def describe_clusters(state: State, *, columns: Names | None = None) -> Result:
    """Describe the clusters by columns that did not form them.

    Args:
        columns: By default, the target and the columns that `drop` or `keep` removed.
    """
    table, labels = _outside(state, columns), state.chosen["clusters"]
    if labels.max() < 1:
        return Result(state, findings=["There are not two clusters to tell apart."])
    described = profile(table, labels)
    ties = pd.Series({name: _tie(table[name], labels) for name in table})
    ties = ties.sort_values(ascending=False, kind="stable")
    means = pd.DataFrame(np.vstack([described.means, described.overall]).T)
    means.columns = [*(f"cluster {n}" for n in range(len(described.means))), "all rows"]
    names = [state.label(n) if one is None else f"{n}: {one}" for n, one in described.traits]
    means = means.set_axis(pd.Index(names, name="column"))
    strongest = listing(
        f"{percent(tie)} {'in' if n else 'of the variation in'} {name}"
        for n, (name, tie) in enumerate(ties.head(3).items())
    )
    panels = [_panel(state, table[name], labels) for name in ties.index[:MOST_DRAWN]]
    return Result(
        state,
        metrics={"explained": ties.to_dict()},
        findings=[f"The clusters account for {strongest}.", *described.in_brief()],
        tables=[Table("profile", "Means, and shares of each category, by cluster", means)],
        plots=[plot("profile", "The clusters, by other columns", draw.by_column, panels)],
    )


def _tie(column: pd.Series, labels: Array) -> float:
    """The share of a column's variance, or of its categories' Gini impurity, between clusters."""
    if kind_of(column) == "number":
        known = ~np.isnan(values := _finite(column)) & (labels >= 0)
        if not known.any():
            return 0.0
        within, between = cluster_metrics.sums_of_squares(values[known, None], labels[known])
        left, whole = within.sum(), within.sum() + between.sum()
    else:
        counts = _counts(column, labels, labels.max() + 1)[1]
        left, whole = _impurity(counts), _impurity(counts.sum(axis=0, keepdims=True))
    return float(1 - left / whole) if whole > 0 else 0.0


def _impurity(counts: Array) -> float:
    sizes = counts.sum(axis=1)
    return (sizes - np.square(counts).sum(axis=1) / np.maximum(sizes, 1)).sum()


def _panel(state: State, column: pd.Series, labels: Array) -> draw.Panel:
    k, name = min(labels.max() + 1, 12), state.label(str(column.name))
    if kind_of(column) == "number":
        groups = pd.Series(_finite(column)).groupby(labels)
        quantiles = groups.quantile([0.05, 0.25, 0.5, 0.75, 0.95]).unstack().loc[0 : k - 1]
        return draw.Panel(name, quantiles.to_numpy())
    categories, counts = _counts(column, labels, labels.max() + 1)
    if len(categories) > 6:
        order = np.argsort(-counts.sum(axis=0), kind="stable")
        categories = [*(categories[n] for n in order[:5]), "others"]
        counts = np.column_stack([counts[:, order[:5]], counts[:, order[5:]].sum(axis=1)])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return draw.Panel(name, shares[:k], categories)
