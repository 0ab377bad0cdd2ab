"""Number columns against each other: their correlations, and the pair plot."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.engine.options import NumberColumns
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.stats import association
from assay.stats.descriptive import bin_numbers
from assay.steps.exploration import _plot_data
from assay.steps.exploration import plots as draw
from assay.steps.exploration._plot_data import Drawn, Groups
from assay.text import listing

MOST_IN_HEAT_MAP = 24
NEARLY_THE_SAME = 0.9
TOO_FEW = "There are fewer than two number columns that vary, so there is nothing to compare."


@step("look", needs=["table"], check=_plot_data.check_width)
def correlate(
    state: State,
    *,
    columns: NumberColumns | None = None,
    method: Literal["pearson", "spearman"] = "pearson",
) -> Result:
    """Measure the correlation and covariance of each pair of number columns.

    Args:
        columns: By default, every number column that varies and is not an id.
        method: `pearson` measures how near a straight line the values lie; `spearman` does so
            for their ranks, which suits curves and outliers.
    """
    values = _plot_data.measures(state, columns)
    if len(values) < 2:
        return Result(state, notes=[TOO_FEW])
    names, measured = list(values), association.pairwise(list(values.values()))
    r = measured.r if method == "pearson" else _of_ranks(values)
    index = pd.Index(names, name="column")
    correlations = pd.DataFrame(r, index, names)
    covariances = pd.DataFrame(measured.covariance, index, names)
    meaning = f"{method.title()}'s r"
    drawn, picture = heat_map(state, r, names, "Correlations", meaning, low=-1)
    ranking = [
        (names[i], names[j], r[i, j], measured.rows[i, j])
        for i, j in _plot_data.strongest_pairs(r, 100)
    ]
    closest = pd.DataFrame(ranking, columns=["column", "with", "r", "rows"])
    sentences = _correlation_findings(state.target, correlations)
    shown = 12 if len(names) <= 12 else 0
    return Result(
        state,
        metrics={
            "r": correlations.iloc[drawn, drawn],
            "covariance": covariances.iloc[drawn, drawn],
        },
        answer="".join(sentences[:1]),
        findings=sentences[1:],
        cautions=_plot_data.far_value_cautions(values, r) if method == "pearson" else [],
        notes=["Each pair is measured on the rows that have both values."]
        if measured.rows.min() < len(state.train)
        else [],
        tables=[
            Table("strongest", "The closest pairs", closest, 8),
            Table("correlation", meaning, correlations, shown),
            Table("covariance", "Covariance", covariances, shown),
        ],
        plots=[picture],
    )


def _of_ranks(values: dict[str, Array]) -> Array:
    frame = pd.DataFrame(values).replace([np.inf, -np.inf], np.nan)
    if frame.isna().any(axis=None):  # then each pair has its own rows, and so its own ranks
        return frame.corr("spearman").to_numpy()
    return association.pairwise(list(frame.rank().to_numpy().T)).r


def heat_map(
    state: State, matrix: Array, names: list[str], title: str, meaning: str, low: int
) -> tuple[list[int], Plot]:
    """The places of as many columns as can be read, and their plot."""
    drawn = _plot_data.most_related(matrix, names, state.target, MOST_IN_HEAT_MAP)
    if len(drawn) < len(names):
        title += f" (the {len(drawn)} most related of {len(names):,} columns)"
    part, labels = matrix[np.ix_(drawn, drawn)], [names[at] for at in drawn]
    return drawn, plot("heat_map", title, draw.heat_map, part, labels, meaning, low)


def _correlation_findings(target: str | None, r: pd.DataFrame) -> list[str]:
    findings = []
    if target in r:
        with_target = r[target].drop(target).to_dict()
        each = [f"{n} (r = {with_target[n]:z.2f})" for n in _plot_data.strongest(with_target, 3)]
        if each:
            findings.append(f"{target} is most correlated with {listing(each)}.")
        r = r.drop(index=target, columns=target)
    matrix = r.to_numpy()
    close = int(np.count_nonzero(np.abs(np.triu(matrix, 1)) >= NEARLY_THE_SAME))
    each = [
        f"{r.columns[i]} with {r.columns[j]} (r = {matrix[i, j]:z.2f})"
        for i, j in _plot_data.strongest_pairs(matrix, min(close, 3) or 1)
    ]
    if close:
        if close > 3:
            each.append(f"{close - 3:,} more")
        findings.append(f"Some columns say nearly the same thing: {listing(each)}.")
    elif each:
        findings.append(f"The closest {'other ' if findings else ''}pair is {each[0]}.")
    return findings


@step("look", needs=["table"], check=_plot_data.check_width)
def pairs(
    state: State,
    *,
    columns: NumberColumns | None = None,
    most: Annotated[int, Field(ge=2, le=16)] = 8,
) -> Result:
    """Plot each number column against each other, coloured by the target's classes.

    Args:
        columns: By default, every number column that varies and is not an id.
        most: The most columns to draw; those closest to the target, or to each other, are chosen.
    """
    values, classes = _plot_data.measures(state, columns), Groups.of_target(state)
    if classes and not columns:
        values.pop(classes.column, None)
    if len(values) < 2:
        return Result(state, notes=[TOO_FEW])
    names = _for_pairs(values, state.target, classes, most)
    groups = classes if classes and len(classes.names) <= _plot_data.MOST_GROUPS_DRAWN else None
    drawn = {name: Drawn(state.label(name), values[name]) for name in names}
    axes = list(drawn.values())
    clouds = {
        (row, column): y.against(x, groups)
        for row, y in enumerate(axes)
        for column, x in enumerate(axes[:row])
    }
    title = "Each pair of measures"
    if len(values) > most:
        title += f" (the {most} most related of {len(values):,})"
    scales, histograms = [one.scale for one in axes], [_histogram(one, groups) for one in axes]
    legend = (groups.column, groups.names) if groups else None
    picture = plot("pairs", title, draw.pairs, scales, histograms, clouds, legend)
    notes = _plot_data.drawing_notes(drawn)
    if groups:
        notes.append(f"In the histograms, the classes of {groups.column} are stacked.")
    if groups and axes[0].binned:
        notes.append("A cell's colour is a blend of those of its rows.")
    return Result(state, notes=notes, plots=[picture])


def _for_pairs(
    values: dict[str, Array], target: str | None, classes: Groups | None, most: int
) -> list[str]:
    names = list(values)
    if len(names) <= most:
        return names
    if classes:
        apart = {
            name: np.nan_to_num(association.eta(values[name], classes.codes)) for name in names
        }
        return sorted(_plot_data.strongest(apart, most), key=names.index)
    r = association.pairwise(list(values.values())).r
    return [names[at] for at in _plot_data.most_related(r, names, target, most)]


def _histogram(column: Drawn, groups: Groups | None) -> tuple[Array, Array]:
    edges, counts = column.spread.histogram()
    if groups is None:
        return edges, counts[None]
    shape = (len(groups.names), len(counts))
    return edges, association.cross_counts(groups.codes, bin_numbers(column.values, edges), shape)
