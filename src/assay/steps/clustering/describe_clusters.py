"""Describing the clusters by columns that did not form them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator
from scipy import stats

from assay.arrays import Array
from assay.containers import as_list, other_than, unique
from assay.data.dataset import is_numeric
from assay.engine.options import find_column
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, collecting, raise_any
from assay.plots.generic import grid
from assay.plots.theme import SEQUENTIAL
from assay.steps.clustering.cluster_metrics import sums_of_squares
from assay.steps.clustering.figures import of_largest
from assay.steps.clustering.plots import MOST_IN_LEGEND
from assay.steps.clustering.profiles import (
    MOST_CATEGORIES,
    Profile,
    is_categorical,
    one_hot_encoded,
)
from assay.steps.feature_space import fitted_rows
from assay.text import listing, percent, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = Annotated[list[str | int], BeforeValidator(as_list)]
MOST_PANELS = 6
MOST_CATEGORIES_DRAWN = 8
LEVEL = 0.05  # of significance, for each cluster


def other_columns(state: State, *, columns: list[str | int] | None) -> pd.DataFrame:
    """The training rows of the columns to describe the clusters by, dropped columns too."""
    table = state.with_dropped(state.train)
    usable = [n for n in table if is_numeric(table[n]) or is_categorical(table[n])]
    names = [] if columns else other_than(usable, (*state.features, state.id))
    mistakes: list[Mistake] = []
    for index, written in enumerate(columns or []):
        with collecting(mistakes, "columns", index):
            names.append(name := find_column(written, state.replace(table=table)))
            if name not in usable:
                raise Mistake(f"{name!r} must hold numbers or up to {MOST_CATEGORIES} categories.")
    raise_any(mistakes)
    if not names:
        raise Mistake("Every column helps to form the clusters. `drop` some first, or name some.")
    return table[unique(names)]


@step(needs=["clusters"], check=other_columns)
def describe_clusters(state: State, *, columns: Names | None = None) -> Result:
    """Profile the clusters by columns that did not form them.

    Args:
        columns: By default, the target and the columns that `drop` or `keep` removed.
    """
    labels = state.chosen["clusters"]
    if labels.max() < 1:
        return Result(state, findings=["There are fewer than two clusters to describe."])
    others = other_columns(state, columns=columns)
    features = one_hot_encoded(others)
    profile = Profile(state, features, labels)
    explained = pd.Series({name: variance_explained(features[name], labels) for name in others})
    explained = explained.sort_values(ascending=False, kind="stable")
    strongest = listing(f"{percent(share)} for {name}" for name, share in explained[:3].items())

    # Only significant differences are described, with the Bonferroni correction.
    profile.z_scores *= _p_values(profile, features, labels) < LEVEL / features.shape[1]
    names = [
        f"{name}: {category}" if category else state.label(name) for name, category in features
    ]
    means = pd.DataFrame(profile.means.T, pd.Index(names, name="column")).add_prefix("cluster ")
    means[fitted_rows(state)] = profile.overall
    title = f"The clusters, by other columns{of_largest(profile.sizes, MOST_IN_LEGEND)}"
    is_drawn = (labels >= 0) & (labels < MOST_IN_LEGEND)
    panels = {state.label(n): features[n][is_drawn] for n in explained.index[:MOST_PANELS]}
    return Result(
        state,
        metrics={"explained": explained},
        answer=f"On {fitted_rows(state)}, the share of variance that the clusters explain is "
        f"{strongest}.",
        findings=profile.sentences("By the other columns, cluster"),
        tables=[Table("profile", "Means, and shares of each category, by cluster", means)],
        plots=[plot("profile", title, _draw, panels, labels[is_drawn])],
    )


def variance_explained(X: pd.DataFrame | pd.Series, labels: Array) -> float:
    """The share of the variance that lies between the clusters.

    For a one-hot encoded column, this is the share by which they lower its Gini impurity.
    """
    within, between = (squares.sum() for squares in sums_of_squares(X, labels))
    return between / (within + between) if between else 0.0


def _p_values(profile: Profile, features: pd.DataFrame, labels: Array) -> Array:
    """How often a random sample of the rows would differ as much, as (clusters, features).

    A mean gets a z-test, and a category Fisher's exact test.
    """
    n_cluster = features.groupby(labels).count().loc[0:].to_numpy()
    n_all = features.count().to_numpy()
    standard_errors = np.sqrt((n_all - n_cluster).clip(1) / (n_cluster * (n_all - 1)).clip(1))
    p_values = 2 * stats.norm.sf(abs(profile.z_scores) / standard_errors)
    in_cluster = np.rint(profile.means * n_cluster)
    in_all = np.rint(profile.overall * n_all)
    shares = profile.is_category
    p_values[:, shares] = stats.hypergeom.sf(
        in_cluster[:, shares] - 1, n_all[shares], in_all[shares], n_cluster[:, shares]
    )
    return p_values


def _draw(figure: Figure, columns: Mapping[str, pd.Series | pd.DataFrame], labels: Array) -> None:
    """Box plots of each number, and the shares of each one-hot encoded column's categories."""
    import seaborn as sns

    panels = grid(figure, len(columns), (4.2, 2.6), across=2)
    for axes, (name, values) in zip(panels, columns.items(), strict=True):
        if isinstance(values, pd.Series):
            sns.boxplot(x=labels, y=values.to_numpy(), showfliers=False, ax=axes)
        else:
            frequent = values.sum().nlargest(MOST_CATEGORIES_DRAWN).index
            shares = values[frequent].groupby(labels).mean().T.rename(shorten)
            sns.heatmap(shares, annot=True, fmt=".0%", cmap=SEQUENTIAL, cbar=False, ax=axes)
            axes.tick_params(axis="y", rotation=0)
        axes.set(xlabel="cluster", ylabel=shorten(name))
