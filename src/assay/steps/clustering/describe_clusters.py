"""What sets each cluster apart, in the columns that formed it or in others."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator
from scipy import stats

from assay.arrays import Array
from assay.data.dataset import columns_of, kind_of
from assay.engine.options import find_column
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, collecting, raise_any
from assay.stats.association import cross_counts
from assay.steps._wording import distinctly
from assay.steps.clustering import cluster_metrics
from assay.steps.clustering import plots as draw
from assay.steps.exploration._plot_data import Groups
from assay.text import count, listing, percent

Names = Annotated[list[str | int], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]
MOST_CATEGORIES, MOST_CODES, MOST_TOLD, MOST_DRAWN = 60, 10, 30, 6
TELLING, TELLING_ALONE = 0.4, 1.5  # standard deviations from the mean, of a cluster and of a row


@dataclass(frozen=True)
class Profile:
    """Each cluster's mean of each trait: a number column, or one category of a column."""

    state: State
    sizes: Array
    traits: list[tuple[str, str | None]]
    means: Array  # a row per cluster
    overall: Array
    deviations: Array  # of the means from overall, in standard deviations

    @cached_property
    def meaningful(self) -> list[int]:
        """The traits, less the means of numbers that may be only codes."""
        counted = {column for column, category in self.traits if category is not None}
        means_of_codes = {(column, None) for column in counted}
        return [n for n, trait in enumerate(self.traits) if trait not in means_of_codes]

    def of_numbers(self) -> pd.DataFrame:
        kept = [n for n, (_, category) in enumerate(self.traits) if category is None]
        names = [self.state.label(self.traits[n][0]) for n in kept]
        return pd.DataFrame(self.means[:, kept], columns=names).rename_axis("cluster")

    def sentences(self, opening: str = "Cluster") -> list[str]:
        """One for each cluster, in the data's own units."""
        if len(self.sizes) < 2 or not self.traits:
            return []
        told = [
            f"{opening} {cluster} ({count(size, 'row')}) {self._portrait(cluster)}."
            for cluster, size in enumerate(self.sizes[:MOST_TOLD])
        ]
        if len(self.sizes) > MOST_TOLD:
            told.append(f"The table describes the clusters from {MOST_TOLD} on.")
        return told

    def in_detail(self) -> list[str]:
        return [self._portrait(cluster) for cluster in range(len(self.sizes))]

    def _portrait(self, cluster: int) -> str:
        ranked, is_alone = self._ranked(cluster), self.sizes[cluster] == 1
        least = TELLING_ALONE if is_alone else TELLING
        if telling := [n for n in ranked[:3] if abs(self.deviations[cluster, n]) >= least]:
            each = (self._words(cluster, n, first=n == telling[0]) for n in telling)
            return f"has {listing(each)}"
        if not ranked:
            return "is like the other rows, chance aside"
        return f"stands out in no one column; at most it has {self._words(cluster, ranked[0])}"

    def _ranked(self, cluster: int) -> list[int]:
        """Each column's most telling trait, the strongest first. A category tells if commoner."""
        deviations = self.deviations[cluster]
        by_column: dict[str, int] = {}
        for n in sorted(self.meaningful, key=lambda n: -abs(deviations[n])):
            column, category = self.traits[n]
            if (abs(deviations[n]) if category is None else deviations[n]) > 1e-9:
                by_column.setdefault(column, n)
        return list(by_column.values())

    def _words(self, cluster: int, n: int, first: bool = True) -> str:
        (column, category), own, overall = self.traits[n], self.means[cluster, n], self.overall[n]
        of_all = " for all rows" if first else ""
        if category is not None and self.sizes[cluster] == 1:
            return f"{column} {category} (as have {percent(overall)} of all rows)"
        if category is not None:
            share, usual = distinctly(100 * own, 100 * overall, digits=2)
            return f"more rows with {column} {category} ({share}% against {usual}%{of_all})"
        mean, usual = distinctly(own, overall, digits=3)
        unit = f" {unit}" if (unit := self.state.data.units.get(column)) else ""
        level = "high" if own > overall else "low"
        if self.sizes[cluster] == 1:
            return f"{level} {column} ({mean}{unit} against a mean of {usual})"
        return f"{level} {column} (mean {mean}{unit} against {usual}{of_all})"


def profile(state: State, table: pd.DataFrame, labels: Array) -> Profile:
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
    deviations = np.nan_to_num((own - middle) / np.where(varies, spread, np.inf))
    return Profile(state, np.bincount(labels[labels >= 0]), traits, own, middle, deviations)


def _finite(values: pd.DataFrame | pd.Series) -> Array:
    numbers = values.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _categories(table: pd.DataFrame) -> list[str]:
    return [name for name, column in table.items() if _is_counted(column)]


def _is_counted(column: pd.Series) -> bool:
    """A category, or numbers such as 1, 2 and 3 that may stand for one, and so have no mean."""
    if kind_of(column) != "number":
        return kind_of(column) == "category" and 0 < column.nunique() <= MOST_CATEGORIES
    if column.iloc[:100].nunique() > MOST_CODES:
        return False
    values = np.unique(column.dropna().to_numpy(float))
    is_few = 1 < len(values) <= min(MOST_CODES, len(column) / 5)
    return is_few and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _counts(column: pd.Series, labels: Array, k: int) -> tuple[list[str], Array]:
    groups = Groups.of(column)
    return groups.names, cross_counts(labels, groups.codes, (k, len(groups.names)))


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
    described = profile(state, table, labels)
    ties = pd.Series({name: _tie(table[name], labels) for name in table})
    ties = ties.sort_values(ascending=False, kind="stable")
    means = pd.DataFrame(np.vstack([described.means, described.overall]).T)
    means.columns = [*(f"cluster {n}" for n in range(len(described.means))), "all rows"]
    names = [state.label(n) if one is None else f"{n}: {one}" for n, one in described.traits]
    means = means.set_axis(pd.Index(names, name="column")).iloc[described.meaningful]
    strongest = listing(
        f"{percent(tie)} {'in' if n else 'of the variation in'} {name}"
        for n, (name, tie) in enumerate(ties.head(3).items())
    )
    title = "The clusters, by other columns"
    if len(described.sizes) > draw.MOST_IN_LEGEND:
        title += f" (the largest {draw.MOST_IN_LEGEND} clusters)"
    panels = [_panel(state, table[name], labels) for name in ties.index[:MOST_DRAWN]]
    return Result(
        state,
        metrics={"explained": ties.to_dict()},
        answer=f"The clusters account for {strongest}.",
        findings=_beyond_chance(described, table, labels).sentences(
            "By the other columns, cluster"
        ),
        tables=[Table("profile", "Means, and shares of each category, by cluster", means)],
        plots=[plot("profile", title, draw.by_column, panels)],
    )


def _beyond_chance(described: Profile, table: pd.DataFrame, labels: Array) -> Profile:
    """Without the traits that rows drawn at random could show; each cluster has a 5% level."""
    known = table.notna()[[column for column, _ in described.traits]].to_numpy()
    sizes = pd.DataFrame(known).groupby(labels).sum().loc[0:].to_numpy()
    rows = known.sum(axis=0)
    z = np.abs(described.deviations) * np.sqrt(sizes * (rows - 1) / np.maximum(rows - sizes, 1))
    p = 2 * stats.norm.sf(z)
    counted = [n for n, (_, category) in enumerate(described.traits) if category is not None]
    own, overall = np.rint(described.means * sizes), np.rint(described.overall * rows)
    for n in counted:
        p[:, n] = stats.hypergeom.sf(own[:, n] - 1, rows[n], overall[n], sizes[:, n])
    stands = p < 0.05 / len(described.meaningful)
    return replace(described, deviations=np.where(stands, described.deviations, 0))


def _tie(column: pd.Series, labels: Array) -> float:
    """The share of a column's variance, or of its categories' Gini impurity, between clusters."""
    if not _is_counted(column):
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
    k, name = min(labels.max() + 1, draw.MOST_IN_LEGEND), state.label(str(column.name))
    if not _is_counted(column):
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
