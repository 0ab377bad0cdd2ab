"""A first look at a table, one column at a time."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from assay.data import heuristics
from assay.data.dataset import columns_of, kind_of
from assay.engine.options import Columns
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.stats.descriptive import Spread
from assay.steps._wording import distinctly
from assay.steps.exploration import plots as draw
from assay.steps.exploration._plot_data import Groups, floats
from assay.text import cell, count, listing, percent

MOST_DRAWN = 32
MOST_VALUES_DRAWN = 6
MOST_CODES = 1000
QUANTILES = {"min": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1}
STATISTICS = ["mean", "std", "variance", *QUANTILES, "skew", "kurtosis", "outliers", "infinite"]
NEAR_NORMAL = 2  # the usual classroom bound on skew and excess kurtosis
MOST_NAMED = 4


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
    repeats, codes = heuristics.repeated_rows(rows), heuristics.sentinels(spreads)
    metrics = {
        "rows": len(rows),
        "columns": rows.shape[1],
        "repeated_rows": repeats,
        "kinds": overview["kind"],
        "missing": overview["missing"],
        "distinct": overview["distinct"],
        **dict(numbers.items()),
    }
    findings, cautions = describe(state, overview, numbers, repeats, codes)
    return Result(
        state,
        metrics=metrics,
        answer=findings[0],
        findings=findings[1:],
        cautions=cautions,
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


def _head(title: str, rows: pd.DataFrame) -> Table:
    return Table("first_rows", title, rows.head(), 5 if rows.shape[1] <= 100 else 0)


def _tables(rows: pd.DataFrame, overview: pd.DataFrame, numbers: pd.DataFrame) -> list[Table]:
    tables = [_head("The first rows", rows), Table("columns", "Kinds and gaps", overview, 40)]
    if len(numbers):
        beyond = far_from_normal(numbers)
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
    if len(names) < len(filled):
        title += f" (the first {len(names)} of {len(filled):,})"
    plots = [plot("distributions", title, draw.distributions, panels)] if panels else []
    gaps = 100 * overview.loc[overview["missing"] > 0, "missing"] / len(state.train)
    if len(gaps) > 1:
        title = "Gaps by column" + (f" (the worst {MOST_DRAWN})" if len(gaps) > MOST_DRAWN else "")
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
    coded = {name: Groups.sorted(rows[name]) for name in names}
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
        metrics={"categories": {name: len(groups.names) for name, groups in coded.items()}},
        notes=notes,
        tables=[
            _head("The first rows, as numbers", first),
            Table("codes", "The mapping", frame, 15),
        ],
    )


def describe(
    state: State,
    overview: pd.DataFrame,
    numbers: pd.DataFrame,
    repeats: int,
    sentinels: Mapping[float, Mapping[str, int]],
) -> tuple[list[str], list[str]]:
    """The findings, and the cautions."""
    rows = state.train
    kinds = [count(n, f"{kind} column") for kind, n in overview["kind"].value_counts().items()]
    size, row = f"The table has {count(len(state.table), 'row')}, with {listing(kinds)}.", "row"
    if state.test is not None:
        size += f" What follows is of the {count(len(rows), 'training row')}."
        row = "training row"
    findings = [
        size,
        *_time(state),
        _gaps(overview, len(rows)) or f"No {row} has an empty cell.",
        *_balance(state),
        *_useless(state, overview, row),
        *_shape(numbers[overview["distinct"][numbers.index] > 2]),
    ]
    if repeats:
        findings.append(
            f"{count(repeats, row)} ({percent(repeats / len(rows))}) "
            f"{'repeats' if repeats == 1 else 'repeat'} an earlier row exactly. If that is not "
            "chance, `drop_repeats` keeps one of each."
        )
    cautions = [_sentinel(code, counts) for code, counts in sentinels.items()]
    if infinite := [f"{name} ({n:,})" for name, n in numbers["infinite"].items() if n]:
        cautions.append(
            f"There are infinite values in {listing(infinite, MOST_NAMED)}. They are left out of "
            "the statistics and plots here, but no model takes them."
        )
    return findings, cautions


def far_from_normal(numbers: pd.DataFrame) -> pd.DataFrame:
    return numbers[["skew", "kurtosis"]].astype(float).abs() > NEAR_NORMAL


def _sentinel(code: float, counts: Mapping[str, int]) -> str:
    written = cell(code, 15)
    return (
        f"{written} looks like a code for a gap: it occurs {count(sum(counts.values()), 'time')} "
        f"in {listing(counts, MOST_NAMED)}, apart from the other values. It is counted as a "
        f"measurement until you add `missing: [{written}]` to data."
    )


def _time(state: State) -> Iterator[str]:
    if line := heuristics.timeline(state.train):
        pace = f", one every {line.pace}" if line.pace else ""
        yield (
            f"The rows are a series in time{pace}, from {line.first:%Y-%m-%d} to "
            f"{line.last:%Y-%m-%d}. Neighbours tend to be alike, so test a model on later rows: "
            f"`split: {{time: {line.column}}}`."
        )


def _gaps(overview: pd.DataFrame, rows: int) -> str:
    gaps = overview["missing"][overview["missing"] > 0].sort_values(ascending=False, kind="stable")
    if gaps.empty:
        return ""
    each = [f"{name} ({missing:,}, or {percent(missing / rows)})" for name, missing in gaps.items()]
    if len(gaps) <= MOST_NAMED:
        return f"Values are missing in {listing(each)}."
    return f"Values are missing in {len(gaps):,} columns, most of all in {listing(each[:3])}."


def _balance(state: State) -> Iterator[str]:
    if state.target and kind_of(column := state.train[state.target]) == "category":
        shares = column.value_counts(normalize=True)
        each = [f"{percent(share)} {value}" for value, share in shares.items() if share > 0]
        if each:
            yield f"The target, {state.target}, is {listing(each, MOST_NAMED)}."


def _useless(state: State, overview: pd.DataFrame, row: str) -> Iterator[str]:
    rows = state.train
    unique = overview.index[overview["distinct"] == len(rows)]
    ids = [
        n for n in unique if n not in (state.id, state.target) and heuristics.names_rows(rows[n])
    ]
    if ids:
        yield (
            f"Every {row} has its own value of {listing(ids, MOST_NAMED)}, as with an id. Keep "
            "that from a model with `id` or `drop`."
        )
    if len(rows) > 1 and (constant := list(overview.index[overview["distinct"] == 1])):
        yield f"The {row}s have only one value in {listing(constant, MOST_NAMED)}."


def _beside_bound(value: float) -> str:
    return distinctly(value, math.copysign(NEAR_NORMAL, value), digits=3)[0]


def _shape(numbers: pd.DataFrame) -> Iterator[str]:
    judged = numbers.dropna(subset="kurtosis")
    beyond = judged[far_from_normal(judged).any(axis=1)]
    each = [
        f"{name} ({_beside_bound(row['skew'])} and {_beside_bound(row['kurtosis'])})"
        for name, row in beyond.sort_values("kurtosis", ascending=False, kind="stable").iterrows()
    ]
    if each:
        yield f"Skew or kurtosis is outside ±2, far from a bell curve, in {listing(each, 3)}."
    elif len(judged):
        yield "Skew and kurtosis are within ±2 for every measure."
    outliers = numbers["outliers"].sort_values(ascending=False, kind="stable")
    if each := [f"{name} ({n:,})" for name, n in outliers.items() if n]:
        yield (
            "Far outliers, over three interquartile ranges beyond a quartile, are in "
            f"{listing(each, 3)}."
        )
