"""Columns of any kind against the target, categories against each other, and groups compared."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data import heuristics
from assay.data.dataset import columns_of, kind_of
from assay.data.labels import usual_positive
from assay.engine.options import Column, Columns, NumberColumns
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.stats import association
from assay.stats.descriptive import Spread
from assay.steps._wording import distinctly
from assay.steps.exploration import _plot_data, profile
from assay.steps.exploration import plots as draw
from assay.steps.exploration._plot_data import Groups, floats
from assay.steps.exploration.correlate import heat_map
from assay.steps.exploration.trends import by_group
from assay.text import cell, count, listing

BANDS = 10
MOST_CATEGORIES_PAIRED = 40
MOST_RANKED, MOST_PANELS, MOST_VALUES_DRAWN = 20, 6, 12
MOST_GROUPS_LISTED = 100
WEAK = 0.1


@step("look", needs=["table"])
def associations(state: State, *, columns: Columns | None = None) -> Result:
    """Measure from 0 to 1 how each column goes with the target, and categories with each other.

    Numbers and dates are cut into bands of equal size, and gaps form a group of their own, so a
    curve or a telling gap counts too. What chance alone would give is taken off.

    Args:
        columns: By default, every feature that is neither text nor an id.
    """
    rows = state.train
    usable = columns_of(rows[state.features], "number", "category", "date")
    names = columns or [name for name in usable if not heuristics.names_rows(rows[name])]
    names = [name for name in names if name != state.target]
    with_target = _with_target(state, names)
    closest = list(with_target.metrics.get("with_target", {}))
    words = [n for n in dict.fromkeys([*closest, *names]) if kind_of(rows[n]) == "category"]
    among = _among_categories(state, words)
    if with_target.answer and among.answer:
        among = replace(among, findings=[among.answer])
    result = with_target.merge(among)
    nothing = ["There is neither a target to compare with nor a pair of categories."]
    return result if result.metrics else Result(state, notes=nothing)


def _banded(column: pd.Series) -> Groups:
    """Every row in a group: by its value, its band of values, or its gap."""
    if kind_of(column) in ("category", "text"):
        groups = Groups.of(column)
        names, codes = groups.names, groups.codes
    else:
        names, codes = _bands(column)
    return Groups(str(column.name), [*names, "(gap)"], np.where(codes < 0, len(names), codes))


def _bands(column: pd.Series) -> tuple[list[str], Array]:
    is_date = kind_of(column) == "date"
    values = floats((column - column.min()).dt.total_seconds() if is_date else column)
    ordered = Spread.of(values)
    if ordered.distinct <= BANDS:
        starts = np.unique(ordered.values)
    else:
        starts = np.unique(ordered.values[np.arange(BANDS) * len(ordered) // BANDS])
        if len(starts) == 1:  # nine in ten are the lowest value, so the rest make one band
            starts = np.append(starts, ordered.values[len(ordered.between(*starts[[0, 0]]))])
    ends = [*ordered.values[np.searchsorted(ordered.values, starts[1:]) - 1], *ordered.values[-1:]]
    names = [
        f"from {column.min() + pd.Timedelta(seconds=start):%Y-%m-%d}"
        if is_date
        else cell(start) + (f" to {cell(end)}" if end > start else "")
        for start, end in zip(starts, ends, strict=True)
    ]
    return names, np.where(np.isfinite(values), np.searchsorted(starts, values, "right") - 1, -1)


def _v(first: Groups, second: Groups) -> float:
    if (size := len(first.names) * len(second.names)) > 10**7:
        raise Mistake(
            f"{first.column!r} and {second.column!r} make {size:,} pairs of values, over the limit "
            "of ten million. Leave one of them out of `columns`."
        )
    shape = len(first.names), len(second.names)
    counts = association.cross_counts(first.codes, second.codes, shape)
    return association.cramers_v(counts, corrected=True)


def _with_target(state: State, names: list[str]) -> Result:
    rows, classes = state.train, Groups.of_target(state)
    if not state.target or not (classes or kind_of(rows[state.target]) == "number"):
        return Result(state)
    if classes:
        one = _class_to_show(state, classes)
        outcome = np.where(classes.codes < 0, np.nan, 100.0 * (classes.codes == one))
        meaning, measure = f"percentage with {state.target} = {classes.names[one]}", "Cramér's V"
    else:
        outcome = floats(rows[state.target])
        meaning, measure = f"mean {state.label(state.target)}", "ε"
    strengths = {}
    for name in names:
        groups = _banded(rows[name])
        strengths[name] = (
            _v(groups, classes)
            if classes
            else association.eta(outcome, groups.codes, corrected=True)
        )
    ranked = {name: strengths[name] for name in _plot_data.strongest(strengths, len(names))}
    if not ranked:
        return Result(state)
    means = {name: _means(_banded(rows[name]), outcome) for name in list(ranked)[:MOST_PANELS]}
    panels = dict(_panel(name, table) for name, table in means.items())
    by_value = pd.concat(means, names=["column", "value"]).rename(columns={"mean": meaning})
    title = f"How closely each column goes with {state.target}"
    if len(ranked) > MOST_RANKED:
        title += f" (the top {MOST_RANKED} of {len(ranked):,})"
    top, scale = dict(list(ranked.items())[:MOST_RANKED]), f"{measure}, from 0 (not at all) to 1"
    table = pd.Series(ranked, name=measure).rename_axis("column").to_frame()
    return Result(
        state,
        metrics={"with_target": ranked},
        answer=_closest(state.target, ranked),
        findings=_extremes(*next(iter(means.items())), meaning)
        if max(ranked.values()) >= WEAK
        else [],
        tables=[
            Table("with_target", f"Association with {state.target}", table, 0),
            Table("by_value", f"{state.target} by value", by_value, 0),
        ],
        plots=[
            plot("with_target", title, draw.ranked, top, scale, "{:.2f}"),
            plot("by_value", f"{state.target} by its closest columns", draw.means, panels, meaning),
        ],
    )


def _class_to_show(state: State, classes: Groups) -> int:
    positive = state.positive
    if positive is None:
        positive = usual_positive(state.replace(task="classification").y(state.labelled))
    if str(positive) in classes.names:
        return classes.names.index(str(positive))
    return int(np.bincount(classes.codes + 1)[1:].argmax())


def _means(groups: Groups, outcome: Array) -> pd.DataFrame:
    known = np.isfinite(outcome)
    table = pd.Series(outcome[known]).groupby(groups.codes[known]).agg(rows="size", mean="mean")
    return table.rename(index=dict(enumerate(groups.names)))


def _panel(name: str, means: pd.DataFrame) -> tuple[str, list[tuple[str, float]]]:
    shown = means[means["rows"].rank(method="first", ascending=False) <= MOST_VALUES_DRAWN]
    if len(shown) < len(means):
        name = f"{len(shown)} commonest of {name}"
    return name, list(shown["mean"].items())


def _closest(target: str, ranked: dict[str, float]) -> str:
    each = [f"{name} ({value:.2f})" for name, value in ranked.items() if value >= WEAK][:3]
    if not each:
        return f"No single column goes with {target} more than weakly."
    return f"On a scale from 0 to 1, {target} goes most closely with {listing(each)}."


def _extremes(name: str, means: pd.DataFrame, meaning: str) -> list[str]:
    ends = means.iloc[[means["mean"].argmin(), means["mean"].argmax()]]
    if len(means) < 2:
        return []
    low, high = (
        f"{mean}, where {name} is {value} ({count(rows, 'row')}{_ties(means, exact)})"
        for mean, (value, rows, exact) in zip(
            distinctly(*ends["mean"], digits=3), ends.itertuples(), strict=True
        )
    )
    return [f"The {meaning} runs from {low}, to {high}."]


def _ties(means: pd.DataFrame, mean: float) -> str:
    others = int((means["mean"] == mean).sum()) - 1
    return f"; tied with {count(others, 'other')}" if others else ""


def _among_categories(state: State, names: list[str]) -> Result:
    groups = [Groups.of(state.train[name]) for name in names[:MOST_CATEGORIES_PAIRED]]
    groups = [one for one in groups if len(one.names) > 1]
    if len(groups) < 2:
        return Result(state)
    paired, matrix = [one.column for one in groups], np.eye(len(groups))
    for i, j in combinations(range(len(groups)), 2):
        matrix[i, j] = matrix[j, i] = _v(groups[i], groups[j])
    table = pd.DataFrame(matrix, pd.Index(paired, name="column"), paired)
    drawn, picture = heat_map(state, matrix, paired, "Categories together", "Cramér's V", low=0)
    closest = [pair for pair in _plot_data.strongest_pairs(matrix, 3) if matrix[pair] >= WEAK]
    each = [f"{paired[i]} with {paired[j]} ({matrix[i, j]:.2f})" for i, j in closest]
    shares = [_plot_data.shares_plot(groups[i].crossed_with(groups[j])) for i, j in closest[:1]]
    answer = f"Among the categories, Cramér's V is highest for {listing(each)}."
    if not each:
        answer = f"No two of {len(paired)} categories go together more than weakly."
    some = f"Only the first {MOST_CATEGORIES_PAIRED} of {len(names):,} categories are paired."
    return Result(
        state,
        metrics={"cramers_v": table.iloc[drawn, drawn]},
        answer=answer,
        notes=[some] if len(names) > MOST_CATEGORIES_PAIRED else [],
        tables=[Table("cramers_v", "Cramér's V for each pair of categories", table, 0)],
        plots=([picture] if len(groups) > 2 else []) + shares,
    )


@step("look", needs=["table"])
def distributions(
    state: State, *, columns: NumberColumns | None = None, by: Column | None = None
) -> Result:
    """Show how number columns are spread: as histograms, or as boxes and quartiles by group.

    Args:
        columns: By default, every number column that varies and is not an id.
        by: A column whose values make the groups.
    """
    values = {name: one for name, one in _plot_data.measures(state, columns).items() if name != by}
    if not values:
        return Result(state, notes=["No number column varies, so there is nothing to draw."])
    if by is None:
        panels = [profile.panel_of(state, name, Spread.of(one)) for name, one in values.items()]
        most = profile.MOST_DRAWN
        pages = [panels[at : at + most] for at in range(0, len(panels), most)]
        plots = [
            plot(f"histograms_{n}", f"Histograms, {n} of {len(pages)}", draw.distributions, page)
            for n, page in enumerate(pages, 1)
        ]
        return Result(state, plots=plots)
    groups = Groups.of(state.train[by])
    shown = groups.largest(MOST_GROUPS_LISTED)
    quartiles = pd.DataFrame(
        {"column": name, "group": group, "rows": len(spread)}
        | {key: spread.quantile(share) for key, share in profile.QUANTILES.items()}
        | {key: value for key, value in spread.moments().items() if key in ("mean", "variance")}
        for name, column in values.items()
        for group, spread in zip(shown.names, shown.spreads(column), strict=True)
    )
    title = f"Quartiles by {by}"
    if len(shown.names) < len(groups.names):
        title += f" (the largest {len(shown.names)} of {len(groups.names):,} groups)"
    table = Table("quartiles", title, quartiles)
    return Result.merge(by_group(state, values, groups, 24), Result(state, tables=[table]))
