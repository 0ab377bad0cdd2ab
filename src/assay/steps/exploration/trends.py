"""The target against each measure: a fitted line for a number, boxes for classes."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.engine.options import NumberColumns
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.stats import association
from assay.steps.exploration import _plot_data
from assay.steps.exploration import plots as draw_columns
from assay.steps.exploration._plot_data import Drawn, Groups
from assay.text import listing, number, percent

MOST_BOXES = 12  # a year of months
NOTHING = "No number column varies along with another or with the target, so there is no trend."


@step("look", needs=["table"], check=_plot_data.check_width)
def trends(
    state: State,
    *,
    columns: NumberColumns | None = None,
    most: Annotated[int, Field(ge=1, le=48)] = 12,
) -> Result:
    """Plot the target against each number column, with a fitted line and its 95% band.

    A target of classes gets a box for each class instead. With no target, the most correlated
    pairs of columns are drawn.

    Args:
        columns: By default, every number column that varies and is not an id.
        most: The most panels to draw, strongest first.
    """
    values = _plot_data.measures(state, columns)
    if classes := Groups.of_target(state):
        values.pop(classes.column, None)
        return by_group(state, values, classes, most)
    if state.target and state.train[state.target].dtype.kind in "iufb":
        values |= _plot_data.measures(state, [state.target])
    if len(values) < 2:
        return Result(state, notes=[NOTHING])
    return _lines(state, values, most)


def _lines(state: State, values: dict[str, Array], most: int) -> Result:
    names, measured = list(values), association.pairwise(list(values.values()))
    if state.target in names:
        target = names.index(state.target)
        couples = [(x, target) for x in range(len(names)) if x != target]
        title = f"{state.target} against each measure"
    else:
        couples = _plot_data.strongest_pairs(measured.r, min(most, 6))
        title = "The most correlated pairs"
    couples = [at for at in couples if measured.rows[at] > 2 and np.isfinite(measured.r[at])]
    if not couples:
        return Result(state, notes=[NOTHING])
    couples.sort(key=lambda at: -abs(measured.r[at]))
    drawn = {name: Drawn(state.label(name), column) for name, column in values.items()}
    lines = {}
    panels: list[draw_columns.Trend] = []
    for x, y in couples:
        name = names[x] if state.target in names else f"{names[y]} against {names[x]}"
        lines[name] = line = _line(measured, x, y)
        if len(panels) < most:
            panels.append(_panel(drawn[names[x]], drawn[names[y]], line, measured, (x, y)))
    if len(couples) > most:
        title += f" (the strongest {most} of {len(couples):,})"
    table = pd.DataFrame(lines.values(), pd.Index(list(lines), name="column"))
    (x, y), best = couples[0], next(iter(lines.values()))
    finding = (
        f"On the best-fitting line, {state.label(names[y])} "
        f"{'rises' if best['slope'] > 0 else 'falls'} by {number(abs(best['slope']), 3)} for each "
        f"unit of {state.label(names[x])}, "
        f"which accounts for {percent(best['r'] ** 2)} of its variance."
    )
    seen = {names[at]: drawn[names[at]] for couple in couples[:most] for at in couple}
    return Result(
        state,
        metrics=dict(table.drop(columns="rows").items()),
        answer=finding,
        cautions=_plot_data.far_value_cautions(values, measured.r),
        notes=[
            "Each line is fitted by least squares to one column alone; its band holds the true "
            "line with 95% confidence, if the rows are independent.",
            *_plot_data.drawing_notes(seen),
        ],
        tables=[Table("lines", "The fitted lines", table, 15)],
        plots=[plot("trends", title, draw_columns.trends, panels)],
    )


def _line(measured: association.Pairwise, x: int, y: int) -> dict[str, float]:
    from scipy.special import betainc

    r, rows = measured.r[x, y], measured.rows[x, y]
    steepest = measured.std[y, x] / measured.std[x, y]
    return {
        "r": r,
        "slope": r * steepest,
        "intercept": measured.mean[y, x] - r * steepest * measured.mean[x, y],
        "standard_error": steepest * np.sqrt((1 - r * r) / (rows - 2)),
        "p": betainc((rows - 2) / 2, 0.5, 1 - r * r),  # the two-sided t-test of the slope
        "rows": rows,
    }


def _panel(
    x: Drawn, y: Drawn, line: dict[str, float], measured: association.Pairwise, at: tuple[int, int]
) -> draw_columns.Trend:
    from scipy.special import stdtrit

    rows, along = line["rows"], np.linspace(*x.spread.bulk, 30)
    from_centre = np.hypot(along - measured.mean[at], measured.std[at] * np.sqrt(1 - 1 / rows))
    band = stdtrit(rows - 2, 0.975) * line["standard_error"] * from_centre
    fitted = np.array([along, line["intercept"] + line["slope"] * along, band])
    return draw_columns.Trend(x.scale, y.scale, y.against(x), fitted, line["r"])


def by_group(state: State, values: dict[str, Array], groups: Groups, most: int) -> Result:
    """Box plots of the columns that differ most between the groups."""
    apart = {name: association.eta(column, groups.codes) for name, column in values.items()}
    ranked = _plot_data.strongest(apart, len(apart))
    if not ranked:
        return Result(state, notes=[NOTHING])
    drawn = groups.largest(MOST_BOXES)
    panels = [
        Drawn(state.label(name), values[name]).boxes(drawn, f"η = {apart[name]:.2f}")
        for name in ranked[:most]
    ]
    medians = [[one.quantile(0.5) for one in drawn.spreads(values[name])] for name in ranked]
    table = pd.DataFrame(medians, pd.Index(ranked, name="column"), drawn.names)
    table = table.add_prefix("median for ")
    table.insert(0, "eta", [apart[name] for name in ranked])
    title = f"Each measure by {groups.column}"
    if len(ranked) > most:
        title += f" (the strongest {most} of {len(ranked):,})"
    notes = [
        "A box spans the middle half of a group, around its median; whiskers reach the last value "
        "within 1.5 box lengths. η² is the share of a column's variance that lies between groups."
    ]
    if len(drawn.names) < len(groups.names):
        title += f", in its largest {len(drawn.names)} groups"
        notes.append(f"η is of all {len(groups.names):,} groups, and the medians of those drawn.")
    each = [f"{name} (η = {apart[name]:.2f})" for name in ranked[:3]]
    return Result(
        state,
        metrics={"eta": table["eta"]},
        answer=f"The groups of {groups.column} differ most in {listing(each)}.",
        notes=notes,
        tables=[Table("by_group", f"Each measure by {groups.column}", table, 15)],
        plots=[plot("by_group", title, draw_columns.by_group, panels, drawn.names)],
    )
