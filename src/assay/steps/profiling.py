"""A first look at a table, one column at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from assay.data.dataset import columns_of, kind_of
from assay.engine.options import Columns
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.methods.spread import Spread
from assay.plots import columns as draw
from assay.steps import oddities, profile_findings
from assay.steps.exploring import Groups, floats
from assay.text import count, listing

MOST_DRAWN = 32
MOST_VALUES_DRAWN = 6
MOST_CODES = 1000
QUANTILES = {"min": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1}
STATISTICS = ["mean", "std", "variance", *QUANTILES, "skew", "kurtosis", "outliers", "infinite"]


@step("look", needs=["table"])
def profile(state: State) -> Result:
    """Describe each column, and point out gaps, outliers, ids, repeats and codes for gaps."""
    rows = state.train
    spreads = {name: Spread.of(floats(rows[name])) for name in columns_of(rows, "number")}
    tallies = {name: _tally(rows[name]) for name in rows if name not in spreads}
    overview = _overview(rows, spreads, tallies)
    present = len(rows) - overview["missing"]
    numbers = pd.DataFrame(
        [_statistics(spread, present[name]) for name, spread in spreads.items()],
        index=pd.Index(list(spreads), name="column"),
        columns=STATISTICS,
    )
    repeats, codes = oddities.repeated_rows(rows), oddities.sentinels(spreads)
    metrics = {
        "rows": len(rows),
        "columns": rows.shape[1],
        "repeated_rows": repeats,
        "kinds": overview["kind"],
        "missing": overview["missing"],
        "distinct": overview["distinct"],
        **dict(numbers.items()),
    }
    findings, cautions = profile_findings.describe(state, overview, numbers, repeats, codes)
    return Result(
        state,
        metrics,
        findings,
        cautions,
        notes=["Only the training rows are described."] * (state.test is not None),
        tables=_tables(rows, overview, numbers),
        plots=_plots(state, overview, spreads, tallies),
    )


def _tally(column: pd.Series) -> pd.Series:
    counts = column.value_counts()
    return counts[counts > 0]


def _overview(
    rows: pd.DataFrame, spreads: Mapping[str, Spread], tallies: Mapping[str, pd.Series]
) -> pd.DataFrame:
    missing = rows.isna().sum()
    columns = {
        "kind": [kind_of(column) for _, column in rows.items()],
        "missing": missing,
        "missing %": (100 * missing / len(rows)).round(2),
        "distinct": [spreads[n].distinct if n in spreads else len(tallies[n]) for n in rows],
    }
    return pd.DataFrame(columns, index=rows.columns).rename_axis("column")


def _statistics(spread: Spread, present: int) -> dict[str, Any]:
    quantiles = {name: spread.quantile(share) for name, share in QUANTILES.items()}
    # Where the quartiles coincide, as in a column of mostly zeros, the fences say nothing.
    has_fences = quantiles["lower_quartile"] < quantiles["upper_quartile"]
    outliers = len(spread) - len(spread.within_fences(3)) if has_fences else 0
    return spread.moments() | quantiles | {"outliers": outliers, "infinite": present - len(spread)}


def _tables(rows: pd.DataFrame, overview: pd.DataFrame, numbers: pd.DataFrame) -> list[Table]:
    first = rows.head()
    tables = [
        Table("first_rows", "The first rows", first, 5 * (first.shape[1] <= 100)),
        Table("columns", "Kinds and gaps", overview, 40),
    ]
    if len(numbers):
        beyond = profile_findings.far_from_normal(numbers)
        flags = [listing(beyond.columns[row]) for row in beyond.to_numpy()]
        shape = numbers[["skew", "kurtosis"]].assign(**{"outside ±2": flags})
        shape["outliers"] = numbers["outliers"]
        spread = numbers[["mean", "std", "variance", *QUANTILES]]
        tables.append(Table("numbers", "Centre and spread", spread, 40))
        tables.append(Table("shape", "Skew, excess kurtosis and far outliers", shape, 40))
    return tables


def _plots(
    state: State,
    overview: pd.DataFrame,
    spreads: Mapping[str, Spread],
    tallies: Mapping[str, pd.Series],
) -> list[Plot]:
    filled = [name for name in overview.index[overview["distinct"] > 0] if name != state.id]
    names = sorted(filled, key=lambda name: name != state.target)[:MOST_DRAWN]
    panels = [
        panel_of(state, name, spreads[name] if name in spreads else tallies[name]) for name in names
    ]
    title = "How each column's values are spread"
    title += f" (the first {len(names)} of {len(filled):,})" * (len(names) < len(filled))
    plots = [plot("distributions", title, draw.distributions, panels)] if panels else []
    gaps = 100 * overview.loc[overview["missing"] > 0, "missing"] / len(state.train)
    if len(gaps) > 1:
        title = "Gaps by column" + f" (the worst {MOST_DRAWN})" * (len(gaps) > MOST_DRAWN)
        worst = gaps.nlargest(MOST_DRAWN).to_dict()
        plots.append(plot("gaps", title, draw.ranked, worst, "% of rows missing", "{:.1f}%"))
    return plots


def panel_of(
    state: State, name: str, values: Spread | pd.Series
) -> draw.Histogram | draw.Commonest:
    """The picture of a number column's spread, or of another column's tally."""
    if isinstance(values, Spread):
        edges, counts = values.histogram()
        few = values.resolution == 1 and values.distinct <= 3 and len(counts) <= 3
        ticks = {float(x): f"{x:.0f}" for x in edges[:-1] + 0.5} if few else None
        return draw.Histogram(state.label(name), edges, counts, len(values) - counts.sum(), ticks)
    if isinstance(values.index, pd.DatetimeIndex) and len(values) > MOST_VALUES_DRAWN:
        first, last = values.index.min(), values.index.max()
        counts, edges = np.histogram((values.index - first) / (last - first), 30, weights=values)
        form = "%Y-%m-%d" if (last - first).days else "%H:%M:%S"
        ticks = {at: (first + at * (last - first)).strftime(form) for at in (0.2, 0.8)}
        return draw.Histogram(name, edges, counts, ticks=ticks)
    kept = len(values) if len(values) <= MOST_VALUES_DRAWN else MOST_VALUES_DRAWN - 1
    shares = values / values.sum()
    bars = [(str(value), float(share)) for value, share in shares.iloc[:kept].items()]
    if kept < len(values):
        bars.append((f"({len(values) - kept:,} others)", float(shares.iloc[kept:].sum())))
    return draw.Commonest(name, bars)


@step("look", needs=["table"])
def category_codes(state: State, *, columns: Columns | None = None) -> Result:
    """Show the categories as numbers, with the mapping. To give a model such numbers, use `encode`.

    Args:
        columns: By default, every category or text column with up to 1,000 different values.
    """
    rows = state.train
    words = [name for name in columns_of(rows, "category", "text") if name != state.id]
    names = columns or [name for name in words if 0 < rows[name].nunique() <= MOST_CODES]
    notes = []
    if not columns and (left := [name for name in words if name not in names]):
        notes.append(f"Left out for having no values or too many: {listing(left)}.")
    if not names:
        return Result(state, notes=notes or ["There are no categories to number."])
    coded = {name: Groups.of(rows[name]) for name in names}
    mapping = [
        (name, value, code, size)
        for name, groups in coded.items()
        for code, (value, size) in enumerate(
            zip(groups.names, np.bincount(groups.codes + 1)[1:], strict=True)
        )
    ]
    first = rows.head().copy()
    for name, groups in coded.items():
        first[name] = pd.Series(groups.codes[:5], first.index, "Int64").replace(-1, pd.NA)
    notes.append(
        f"The values of {count(len(names), 'column')} are numbered from 0 in sorted order. The "
        "numbers are only names: their order and differences mean nothing."
    )
    frame = pd.DataFrame(mapping, columns=["column", "category", "code", "rows"])
    return Result(
        state,
        {"categories": {name: len(groups.names) for name, groups in coded.items()}},
        notes=notes,
        tables=[
            Table("first_rows", "The first rows, as numbers", first, 5 * (first.shape[1] <= 100)),
            Table("codes", "The mapping", frame, 15),
        ],
    )
