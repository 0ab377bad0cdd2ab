"""The target against each numeric column: a fitted line for a number, box plots for classes."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.engine.options import NumberColumns
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.stats.association import Pairwise, eta, pairwise
from assay.stats.descriptive import Spread
from assay.steps.categories import Categories
from assay.steps.exploration import plots as draw
from assay.steps.exploration.columns import (
    TOO_FEW,
    check_width,
    dots,
    measures,
    outlier_cautions,
    ranked,
    rows_seen,
    strongest_pairs,
    subsample,
    top,
)
from assay.text import linear_formula, listing, shorten

MOST_BOXES = 12  # a year of months


@step("look", needs=["table"], check=check_width)
def trends(
    state: State,
    *,
    columns: NumberColumns | None = None,
    most: Annotated[int, Field(ge=1, le=48)] = 12,
) -> Result:
    """Plot the target against each numeric column: regression lines, or box plots for classes.

    Each line is fitted to one column by least squares, and has its 95% confidence band. With no
    target, the most correlated pairs of columns are drawn.

    Args:
        columns: By default, every numeric column that varies and is not an id.
        most: The most panels to draw, strongest first.
    """
    values = measures(state, columns)
    if classes := Categories.of_target(state):
        values.pop(classes.column, None)
        return by_group(state, values, classes, most)
    if state.target and state.train[state.target].dtype.kind in "iufb":
        values |= measures(state, [state.target])
    if len(values) < 2:
        return Result(state, notes=[TOO_FEW])
    return _lines(state, values, most)


def _lines(state: State, values: dict[str, Array], most: int) -> Result:
    names = list(values)
    measured = pairwise(list(values.values()))
    if state.target in names:
        y = names.index(state.target)
        pairs = {name: (x, y) for x, name in enumerate(names) if x != y}
        title = f"{state.target} against each numeric column"
    else:
        closest = strongest_pairs(measured.r, min(most, 6))
        pairs = {f"{names[y]} against {names[x]}": (x, y) for x, y in closest}
        title = "The most correlated pairs"
    order = ranked({name: measured.r[at] for name, at in pairs.items() if measured.rows[at] > 2})
    if not order:
        return Result(state, notes=[TOO_FEW])
    lines = {name: regression_line(measured, *pairs[name]) for name in order}
    panels = []
    drawn: dict[str, Array] = {}
    for name in list(order)[:most]:
        across, up = (names[place] for place in pairs[name])
        drawn |= {across: values[across], up: values[up]}
        line = _with_band(lines[name], values[across], measured, pairs[name])
        panels.append(draw.Trend(state.label(across), state.label(up), order[name], line))
    shown, _, notes = dots(state, drawn)
    table = pd.DataFrame(lines.values(), pd.Index(list(lines), name="column"))
    best = table.iloc[0]
    formula = linear_formula(best.intercept, [(panels[0].x, best.slope)])
    return Result(
        state,
        metrics=dict(table.drop(columns="rows").items()),
        answer=f"In {rows_seen(state)}, the best-fitting line is {panels[0].y} = "
        f"{formula}, with R² = {best.r**2:.2f}.",
        cautions=outlier_cautions(values, measured.r),
        notes=["The 95% confidence bands assume that the rows are independent.", *notes],
        tables=[Table("lines", "The fitted lines", table, 15)],
        plots=[plot("trends", title + top(most, len(order)), draw.trends, shown, panels)],
    )


def regression_line(measured: Pairwise, x: int, y: int) -> dict[str, float]:
    """The least-squares line of column y on column x, as `scipy.stats.linregress` gives it."""
    from scipy.special import betainc

    r = measured.r[x, y]
    rows = measured.rows[x, y]
    std_ratio = measured.std[y, x] / measured.std[x, y]
    return {
        "r": r,
        "slope": r * std_ratio,
        "intercept": measured.mean[y, x] - r * std_ratio * measured.mean[x, y],
        "standard_error": std_ratio * np.sqrt((1 - r * r) / (rows - 2)),
        "p": betainc((rows - 2) / 2, 0.5, 1 - r * r),  # the two-sided t-test of the slope
        "rows": rows,
    }


def _with_band(
    line: dict[str, float], column: Array, measured: Pairwise, pair: tuple[int, int]
) -> Array:
    """Points along a line, (3, 30): x, y and the half-width of the 95% confidence band."""
    from scipy.special import stdtrit

    rows = line["rows"]
    x = np.linspace(*Spread.of(subsample(column)).bulk, 30)
    from_centre = np.hypot(x - measured.mean[pair], measured.std[pair] * np.sqrt(1 - 1 / rows))
    band = stdtrit(rows - 2, 0.975) * line["standard_error"] * from_centre
    return np.array([x, line["intercept"] + line["slope"] * x, band])


def by_group(state: State, values: dict[str, Array], groups: Categories, most: int) -> Result:
    """Box plots of the columns that differ most between the groups."""
    etas = ranked({name: eta(column, groups.codes) for name, column in values.items()})
    if not etas:
        return Result(state, notes=[TOO_FEW])
    drawn = groups.largest(MOST_BOXES)
    boxes = {name: list(map(_box, drawn.spreads(values[name]))) for name in etas}
    medians = [[box["med"] for box in boxes[name]] for name in etas]
    table = pd.DataFrame(medians, pd.Index(list(etas), name="column"), drawn.names)
    table = table.add_prefix("median for ")
    table.insert(0, "eta", etas)
    strongest = list(etas)[:most]
    panels = [(f"{shorten(state.label(n))} (η = {etas[n]:.2f})", boxes[n]) for n in strongest]
    title = f"Each numeric column by {groups.column}"
    if len(groups.names) > MOST_BOXES:
        title += f", in the largest {MOST_BOXES} of {len(groups.names):,} groups"
    each = listing(f"{name} (η = {etas[name]:.2f})" for name in list(etas)[:3])
    return Result(
        state,
        metrics={"eta": table["eta"]},
        answer=f"In {rows_seen(state)}, the groups of {groups.column} differ most in {each}.",
        notes=[
            "A box spans the quartiles, with a line at the median. Whiskers reach the last value "
            "within 1.5 box lengths. η² is the share of a column's variance that lies between "
            "the groups, all of them."
        ],
        tables=[Table("by_group", title, table, 15)],
        plots=[
            plot(
                "by_group",
                title + top(most, len(etas)),
                draw.boxes,
                panels,
                drawn.names,
                groups.column,
            )
        ],
    )


def _box(spread: Spread) -> dict[str, Any]:
    """The five numbers of a box plot, by matplotlib's names."""
    inside = Spread(spread.within_fences())
    return {
        "whislo": inside.quantile(0),
        "q1": spread.quantile(0.25),
        "med": spread.quantile(0.5),
        "q3": spread.quantile(0.75),
        "whishi": inside.quantile(1),
    }
