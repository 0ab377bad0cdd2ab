"""Columns of any kind against the target, and categories against each other."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.containers import other_than
from assay.data import heuristics
from assay.data.dataset import columns_of, is_numeric, kind_of
from assay.engine.options import Columns
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.plots import generic
from assay.stats.association import cramers_v, cross_counts, eta
from assay.stats.descriptive import Spread
from assay.steps.categories import Categories, floats, shares_plot
from assay.steps.exploration import plots as draw
from assay.steps.exploration.columns import ranked, rows_seen, strongest_pairs, top
from assay.steps.exploration.correlate import heat_map
from assay.text import cell, listing

BINS = 10
MOST_CATEGORIES_PAIRED = 40
MOST_RANKED = 20
MOST_PANELS = 6
MOST_VALUES_DRAWN = 12
WEAK = 0.1


@step("look", needs=["table"])
def associations(state: State, *, columns: Columns | None = None) -> Result:
    """Measure from 0 to 1 how each column goes with the target, and categories with each other.

    Numbers and dates are cut into ten quantile bins, and missing values form a group, so a
    non-linear relation counts too. The measures, Cramér's V and Kelley's ε, are bias-corrected.

    Args:
        columns: By default, every feature that is neither text nor an id.
    """
    rows = state.train
    usable = columns_of(rows[state.features], "number", "category", "date")
    names = columns or [name for name in usable if not heuristics.names_rows(rows[name])]
    names = other_than(names, [state.target])
    with_target = _with_target(state, names)
    closest_first = dict.fromkeys([*with_target.metrics.get("with_target", {}), *names])
    among = _among_categories(state, [n for n in closest_first if kind_of(rows[n]) == "category"])
    if with_target.answer and among.answer:
        among = replace(among, findings=[among.answer])
    result = with_target.merge(among)
    nothing = "There is neither a target to compare with nor a pair of categorical columns."
    return result if result.metrics else Result(state, notes=[nothing])


def quantile_bins(values: Array) -> Array:
    """Each value's bin among up to ten of equal size, from 0; −1 if it is missing or infinite."""
    ordered = Spread.of(values).values
    starts = np.unique(ordered)
    if len(starts) > BINS:
        deciles = np.unique(ordered[np.arange(BINS) * len(ordered) // BINS])
        # Where nine in ten values are the lowest, the others make one bin.
        starts = deciles if len(deciles) > 1 else starts[:2]
    return np.where(np.isfinite(values), np.searchsorted(starts, values, "right") - 1, -1)


def _grouped(column: pd.Series) -> Categories:
    """Every row in a group: that of its category, of its bin, or of the missing values."""
    kind = kind_of(column)
    if kind in ("category", "text"):
        groups = Categories.of(column)
        names = groups.names
        codes = groups.codes
    else:
        numbers = (column - column.min()).dt.total_seconds() if kind == "date" else column
        codes = quantile_bins(floats(numbers))
        ends = column.groupby(codes).agg(["min", "max"]).loc[0:]
        names = [
            f"from {low:%Y-%m-%d}"
            if kind == "date"
            else " to ".join(map(cell, sorted({low, high})))
            for low, high in ends.itertuples(index=False)
        ]
    codes = np.where(codes < 0, len(names), codes)
    return Categories(str(column.name), [*names, "(missing)"], codes)


def _cramers_v(first: Categories, second: Categories) -> float:
    shape = len(first.names), len(second.names)
    if np.prod(shape) > 10**7:
        raise Mistake(
            f"{first.column!r} and {second.column!r} make over ten million pairs of values, which "
            "is the limit. Leave one of them out of `columns`."
        )
    return cramers_v(cross_counts(first.codes, second.codes, shape), corrected=True)


def _with_target(state: State, names: list[str]) -> Result:
    rows = state.train
    target = state.target
    if classes := Categories.of_target(state):
        shown = _class_to_show(state, classes)
        y = np.where(classes.codes < 0, np.nan, 100.0 * (classes.codes == shown))
        y_label = f"percentage with {target} = {classes.names[shown]}"
        measure = "Cramér's V"
        strengths = {name: _cramers_v(_grouped(rows[name]), classes) for name in names}
    elif target and is_numeric(rows[target]):
        y = floats(rows[target])
        y_label = f"mean {state.label(target)}"
        measure = "ε"
        strengths = {name: eta(y, _grouped(rows[name]).codes, corrected=True) for name in names}
    else:
        strengths = {}
    strengths = ranked(strengths)
    if not strengths:
        return Result(state)
    means = {name: _means(_grouped(rows[name]), y) for name in list(strengths)[:MOST_PANELS]}
    panels = {}
    for name, table in means.items():
        largest = table["rows"].rank(method="first", ascending=False) <= MOST_VALUES_DRAWN
        heading = name if largest.all() else f"the {MOST_VALUES_DRAWN} most frequent of {name}"
        panels[heading] = table["mean"][largest]
    by_value = pd.concat(means, names=["column", "value"]).rename(columns={"mean": y_label})
    column = pd.Series(strengths, name=measure).rename_axis("column")
    each = [f"{name} ({measure} = {value:.2f})" for name, value in column[column >= WEAK].items()]
    strongest = f"most strongly with {listing(each[:3])}" if each else "with no single column"
    title = f"Association with {target}"
    bars = column.head(MOST_RANKED).to_dict()
    scale = f"{measure}, from 0 (none) to 1"
    return Result(
        state,
        metrics={"with_target": strengths},
        answer=f"In {rows_seen(state)}, {target} is associated {strongest}.",
        tables=[
            Table("with_target", title, column.to_frame(), 0),
            Table("by_value", f"{target} by value", by_value, 0),
        ],
        plots=[
            plot("with_target", title + top(MOST_RANKED, len(column)), generic.bars, bars, scale),
            plot("by_value", f"{target} by its closest columns", draw.means, panels, y_label),
        ],
    )


def _class_to_show(state: State, classes: Categories) -> int:
    """The code of the positive class, or else of the most frequent."""
    positive = state.positive
    if positive is None:
        positive = state.replace(task="classification").positive_class
    if str(positive) in classes.names:
        return classes.names.index(str(positive))
    return int(classes.sizes.argmax())


def _means(groups: Categories, y: Array) -> pd.DataFrame:
    known = np.isfinite(y)
    table = pd.Series(y[known]).groupby(groups.codes[known]).agg(rows="size", mean="mean")
    return table.rename(index=groups.names.__getitem__)


def _among_categories(state: State, names: list[str]) -> Result:
    columns = [Categories.of(state.train[name]) for name in names[:MOST_CATEGORIES_PAIRED]]
    columns = [column for column in columns if len(column.names) > 1]
    if len(columns) < 2:
        return Result(state)
    paired = [column.column for column in columns]
    matrix = np.eye(len(columns))
    for i, j in combinations(range(len(columns)), 2):
        matrix[i, j] = matrix[j, i] = _cramers_v(columns[i], columns[j])
    table = pd.DataFrame(matrix, pd.Index(paired, name="column"), paired)
    title = "Association between categorical columns"
    drawn, figure = heat_map(state, table, title, "Cramér's V", low=0)
    closest = [pair for pair in strongest_pairs(matrix, 3) if matrix[pair] >= WEAK]
    each = listing(f"{paired[i]} with {paired[j]} ({matrix[i, j]:.2f})" for i, j in closest)
    strongest = f"highest for {each}" if each else f"under {WEAK}"
    shares = [shares_plot(columns[i].crossed_with(columns[j])) for i, j in closest[:1]]
    limit = f"Only {MOST_CATEGORIES_PAIRED} of {len(names):,} categorical columns are paired."
    return Result(
        state,
        metrics={"cramers_v": table.loc[drawn, drawn]},
        answer=f"In {rows_seen(state)}, Cramér's V between categorical columns is {strongest}.",
        notes=[limit] if len(names) > MOST_CATEGORIES_PAIRED else [],
        tables=[Table("cramers_v", title, table, 0)],
        plots=[figure, *shares] if len(columns) > 2 else shares,
    )
