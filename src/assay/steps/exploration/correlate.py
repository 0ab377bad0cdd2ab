"""Number columns against each other: their correlations, and the pair plot."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.engine.options import NumberColumns
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.stats.association import eta, pairwise
from assay.steps.categories import MOST_GROUPS_DRAWN, Categories
from assay.steps.exploration import plots as draw
from assay.steps.exploration.columns import (
    TOO_FEW,
    check_width,
    dots,
    measures,
    most_related,
    outlier_cautions,
    ranked,
    rows_seen,
    strongest_pairs,
    subsample,
    top,
)
from assay.text import listing

MOST_IN_HEAT_MAP = 24


@step("look", needs=["table"], check=check_width)
def correlate(
    state: State,
    *,
    columns: NumberColumns | None = None,
    method: Literal["pearson", "spearman"] = "pearson",
) -> Result:
    """Compute the correlation matrix and the covariance matrix of the numeric columns.

    Each pair of columns is measured on the rows where neither has a missing value.

    Args:
        columns: By default, every numeric column that varies and is not an id.
        method: `pearson` measures how near a straight line the values lie. `spearman` does so
            for their ranks, which suits curves and outliers.
    """
    values = measures(state, columns)
    if len(values) < 2:
        return Result(state, notes=[TOO_FEW])
    names = list(values)
    measured = pairwise(list(values.values()))
    if method == "pearson":
        r = measured.r
        cautions = outlier_cautions(values, measured.r)
    else:
        finite = pd.DataFrame(values).where(np.isfinite)
        r = finite.corr("spearman").to_numpy()
        cautions = []
    index = pd.Index(names, name="column")
    correlations = pd.DataFrame(r, index, names)
    covariances = pd.DataFrame(measured.covariance, index, names)
    closest = pd.DataFrame(
        [(names[i], names[j], r[i, j], measured.rows[i, j]) for i, j in strongest_pairs(r, 100)],
        columns=["column", "with", "r", "rows"],
    )
    meaning = f"{method.title()}'s r"
    drawn, figure = heat_map(state, correlations, "Correlation matrix", meaning, low=-1)
    answer, *findings = _sentences(state, closest, correlations) or [""]
    shown = 12 if len(names) <= 12 else 0
    return Result(
        state,
        metrics={"r": correlations.loc[drawn, drawn], "covariance": covariances.loc[drawn, drawn]},
        answer=answer,
        findings=findings,
        cautions=cautions,
        tables=[
            Table("strongest", "The most correlated pairs", closest, 8),
            Table("correlation", meaning, correlations, shown),
            Table("covariance", "Covariance", covariances, shown),
        ],
        plots=[figure],
    )


def heat_map(
    state: State, matrix: pd.DataFrame, title: str, meaning: str, low: int
) -> tuple[list[str], Plot]:
    """As many columns of a symmetric matrix as can be read, and their heat map."""
    drawn = most_related(matrix.to_numpy(), list(matrix), state.target, MOST_IN_HEAT_MAP)
    title += top(MOST_IN_HEAT_MAP, len(matrix))
    return drawn, plot("heat_map", title, draw.heat_map, matrix.loc[drawn, drawn], meaning, low)


def _sentences(state: State, closest: pd.DataFrame, correlations: pd.DataFrame) -> list[str]:
    """The strongest correlations with the target, and among the other columns."""
    sentences = []
    target = state.target
    if target in correlations:
        with_target = ranked(correlations[target].drop(target).to_dict())
        if each := [f"{name} (r = {r:z.2f})" for name, r in with_target.items()][:3]:
            sentences.append(f"{target} is most correlated with {listing(each)}.")
    among_features = [
        f"{first} with {second} (r = {r:z.2f})"
        for first, second, r, _ in closest.to_numpy()
        if target not in (first, second)
    ]
    if among_features:
        sentences.append(f"the most correlated features are {listing(among_features[:3])}.")
    return [f"In {rows_seen(state)}, {sentence}" for sentence in sentences]


@step("look", needs=["table"], check=check_width)
def pairs(
    state: State,
    *,
    columns: NumberColumns | None = None,
    most: Annotated[int, Field(ge=2, le=16)] = 8,
) -> Result:
    """Draw a pair plot (scatter matrix): each numeric column against each other.

    Args:
        columns: By default, every numeric column that varies and is not an id.
        most: The most columns to draw; those closest to the target, or to each other, are chosen.
    """
    values = measures(state, columns)
    classes = Categories.of_target(state)
    if classes and not columns:
        values.pop(classes.column, None)
    if len(values) < 2:
        return Result(state, notes=[TOO_FEW])
    if classes:
        separation = {name: np.nan_to_num(eta(values[name], classes.codes)) for name in values}
        names = list(ranked(separation))[:most]
    else:
        r = pairwise(list(map(subsample, values.values()))).r
        names = most_related(r, list(values), state.target, most)
    shown, sample, notes = dots(state, {name: values[name] for name in values if name in names})
    title = "Pair plot" + top(most, len(values))
    hue = None
    if classes and len(classes.names) <= MOST_GROUPS_DRAWN:
        labels = pd.Categorical.from_codes(classes.codes[sample], classes.names)
        hue = pd.Series(labels, name=classes.column)
        title += f", coloured by {classes.column}"
    figure = plot("pairs", title, draw.pairs, pd.DataFrame(shown), hue)
    return Result(state, notes=notes, plots=[figure])
