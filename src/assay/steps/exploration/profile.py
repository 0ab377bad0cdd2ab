"""A first look at a table, one column at a time."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from assay.containers import in_batches, other_than, without_keys
from assay.data import heuristics
from assay.data.dataset import columns_of, kind_of
from assay.engine.options import Column, Columns, NumberColumns
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.plots import generic
from assay.stats.descriptive import Spread
from assay.steps.categories import Categories, floats
from assay.steps.exploration import plots as draw
from assay.steps.exploration.columns import TOO_FEW, measures, rows_seen, top
from assay.steps.exploration.trends import by_group
from assay.text import cell, count, listing

MOST_DRAWN = 32
MOST_VALUES_DRAWN = 6
MOST_CODES = 1000
MOST_GROUPS_LISTED = 100
QUANTILES = {"min": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1}
CENTRE_AND_SPREAD = ["mean", "std", "variance", *QUANTILES]
NEAR_NORMAL = 2  # the usual classroom bound on skew and excess kurtosis


@step("look", needs=["table"])
def profile(state: State) -> Result:
    """Give summary statistics and histograms, and find missing values, outliers and duplicates."""
    rows = state.train
    spreads = {name: Spread.of(floats(rows[name])) for name in columns_of(rows, "number")}
    missing = rows.isna().sum()
    overview = pd.DataFrame(
        {
            "kind": {name: kind_of(rows[name]) for name in rows},
            "missing": missing,
            "missing %": (100 * missing / len(rows)).round(2),
            "distinct": [spreads[n].distinct if n in spreads else rows[n].nunique() for n in rows],
        },
        rows.columns.rename("column"),
    )
    numbers = pd.DataFrame(
        [_statistics(spreads[name], len(rows) - missing[name]) for name in spreads],
        pd.Index(list(spreads), name="column"),
        [*CENTRE_AND_SPREAD, "skew", "kurtosis", "outliers", "infinite"],
    )
    duplicates = heuristics.repeated_rows(rows)
    kinds = [count(n, f"{kind} column") for kind, n in overview["kind"].value_counts().items()]
    answer = f"The table has {count(state.table, 'row')}, with {listing(kinds)}."
    if state.test is not None:
        answer += f" The profile describes the {count(rows, 'training row')}."
    findings = _findings(state, overview, numbers, duplicates)
    return Result(
        state,
        metrics={
            "rows": len(rows),
            "columns": rows.shape[1],
            "repeated_rows": duplicates,
            "kinds": overview["kind"],
            "missing": overview["missing"],
            "distinct": overview["distinct"],
            **numbers,
        },
        answer=answer,
        findings=[f"In {rows_seen(state)}, {finding}" for finding in findings],
        cautions=list(_cautions(spreads, numbers["infinite"])),
        tables=list(_tables(rows, overview, numbers)),
        plots=list(_plots(state, overview, spreads)),
    )


def _quantiles(spread: Spread) -> dict[str, float]:
    return {name: spread.quantile(share) for name, share in QUANTILES.items()}


def _statistics(spread: Spread, present: int) -> dict[str, Any]:
    # Where the quartiles coincide, as in a column of mostly zeros, the fences say nothing.
    has_fences = spread.quantile(0.25) < spread.quantile(0.75)
    outliers = len(spread) - len(spread.within_fences(3)) if has_fences else 0
    counts = {"outliers": outliers, "infinite": present - len(spread)}
    return spread.moments() | _quantiles(spread) | counts


def _not_normal(numbers: pd.DataFrame) -> pd.DataFrame:
    return numbers[["skew", "kurtosis"]].astype(float).abs() > NEAR_NORMAL


def _largest_first(counts: pd.Series) -> str:
    """The columns with a count above 0, as in "a (12) and b (3)"."""
    found = counts[counts > 0].sort_values(ascending=False, kind="stable")
    return listing((f"{name} ({amount:,})" for name, amount in found.items()), 4)


def _findings(
    state: State, overview: pd.DataFrame, numbers: pd.DataFrame, duplicates: int
) -> Iterator[str]:
    """Sentences that go on from "In the training set, "."""
    rows = state.train
    distinct = overview["distinct"]
    if series := heuristics.timeline(rows):
        pace = f", one every {series.pace}" if series.pace else ""
        yield (
            f"the rows are a time series{pace}, from {series.first:%Y-%m-%d} to "
            f"{series.last:%Y-%m-%d}. Test on later rows: `split: {{time: {series.column}}}`."
        )
    yield f"there are missing values in {_largest_first(overview['missing']) or 'no column'}."
    unique = distinct.index[distinct == len(rows)].difference([state.id, state.target], sort=False)
    if ids := [name for name in unique if heuristics.names_rows(rows[name])]:
        yield (
            f"every row has its own value of {listing(ids, 4)}, as with an id. Keep such a "
            "column out of the features with `id` or `drop`."
        )
    if constant := listing(distinct.index[distinct == 1], 4):
        yield f"there is only one value in {constant}."
    varied = numbers[distinct[numbers.index] > 2]
    if skewed := listing(varied.index[_not_normal(varied).any(axis=1)], 4):
        yield f"skew or kurtosis is outside ±2, far from a normal distribution, in {skewed}."
    if outliers := _largest_first(varied["outliers"]):
        yield f"there are outliers, over 3 interquartile ranges beyond a quartile, in {outliers}."
    if duplicates:
        yield f"duplicates make up {count(duplicates, 'row')}. `drop_repeats` removes them."


def _cautions(spreads: Mapping[str, Spread], infinite: pd.Series) -> Iterator[str]:
    for code, counts in heuristics.sentinels(spreads).items():
        written = cell(code, 15)
        yield (
            f"{written} looks like a code for a missing value in "
            f"{_largest_first(pd.Series(counts))}. It counts as a real value until you add "
            f"`missing: [{written}]` to data."
        )
    if columns := _largest_first(infinite):
        yield (
            f"There are infinite values in {columns}. They are left out of the statistics and "
            "plots here, but no model accepts them."
        )


def _head(title: str, rows: pd.DataFrame) -> Table:
    return Table("first_rows", title, rows.head(), 5 if rows.shape[1] <= 100 else 0)


def _tables(rows: pd.DataFrame, overview: pd.DataFrame, numbers: pd.DataFrame) -> Iterator[Table]:
    yield _head("The first rows", rows)
    yield Table("columns", "Column types and missing values", overview, 40)
    if len(numbers):
        yield Table("numbers", "Summary statistics", numbers[CENTRE_AND_SPREAD], 40)
        beyond = _not_normal(numbers)
        shape = numbers[["skew", "kurtosis", "outliers"]]
        shape.insert(2, "outside ±2", [listing(beyond.columns[row]) for row in beyond.to_numpy()])
        yield Table("shape", "Skew, excess kurtosis and outliers", shape, 40)


def _plots(state: State, overview: pd.DataFrame, spreads: Mapping[str, Spread]) -> Iterator[Plot]:
    names = other_than(overview.index[overview["distinct"] > 0], [state.id])
    names.sort(key=lambda name: name != state.target)
    panels = {
        state.label(n): _histogram(spreads[n]) if n in spreads else _frequencies(state.train[n])
        for n in names[:MOST_DRAWN]
    }
    title = "The distribution of each column"
    if len(names) > MOST_DRAWN:
        title += f" (the first {MOST_DRAWN} of {len(names):,})"
    if panels:
        yield plot("distributions", title, draw.distributions, panels)
    missing = overview.loc[overview["missing"] > 0, "missing %"]
    if len(missing) > 1:
        title = "Missing values by column" + top(MOST_DRAWN, len(missing))
        worst = missing.nlargest(MOST_DRAWN).to_dict()
        yield plot("gaps", title, generic.bars, worst, "% of rows missing")


def _histogram(spread: Spread) -> draw.Histogram:
    edges, counts = spread.histogram()
    return draw.Histogram(counts, edges, not_drawn=len(spread) - counts.sum())


def _frequencies(column: pd.Series) -> draw.Histogram | pd.Series:
    """A histogram of many dates, or the counts of a column's most frequent values."""
    counts = column.value_counts()
    counts = counts[counts > 0]
    if len(counts) <= MOST_VALUES_DRAWN:
        return counts
    if kind_of(column) == "date":
        seconds = counts.index.tz_localize(None).as_unit("s").asi8
        heights, edges = np.histogram(seconds, 30, weights=counts)
        return draw.Histogram(heights, edges.astype("datetime64[s]"))
    others = counts.iloc[MOST_VALUES_DRAWN - 1 :]
    rest = pd.Series({f"({len(others):,} others)": others.sum()})
    return pd.concat([counts.head(MOST_VALUES_DRAWN - 1), rest])


@step("look", needs=["table"])
def distributions(
    state: State, *, columns: NumberColumns | None = None, by: Column | None = None
) -> Result:
    """Draw histograms of the numeric columns, or box plots and quartiles by group.

    Args:
        columns: By default, every numeric column that varies and is not an id.
        by: A column whose values make the groups.
    """
    values = without_keys(measures(state, columns), [by])
    if not values:
        return Result(state, notes=[TOO_FEW])
    if by is None:
        panels = [(state.label(name), _histogram(Spread.of(values[name]))) for name in values]
        pages = [dict(page) for page in in_batches(panels, MOST_DRAWN)]
        plots = [
            plot(f"histograms_{n}", f"Histograms, {n} of {len(pages)}", draw.distributions, page)
            for n, page in enumerate(pages, 1)
        ]
        return Result(state, plots=plots)
    groups = Categories.of(state.train[by])
    listed = groups.largest(MOST_GROUPS_LISTED)
    quartiles = pd.DataFrame(
        {"column": name, "group": group, "rows": len(spread)}
        | _quantiles(spread)
        | spread.moments()
        for name, column in values.items()
        for group, spread in zip(listed.names, listed.spreads(column), strict=True)
    )
    quartiles = quartiles.drop(columns=["std", "skew", "kurtosis"], errors="ignore")
    title = f"Quartiles by {by}"
    if len(groups.names) > MOST_GROUPS_LISTED:
        title += f" (the largest {MOST_GROUPS_LISTED} of {len(groups.names):,} groups)"
    table = Table("quartiles", title, quartiles)
    return by_group(state, values, groups, 24).merge(Result(state, tables=[table]))


@step("look", needs=["table"])
def category_codes(state: State, *, columns: Columns | None = None) -> Result:
    """Show a label encoding: each category as a number. To give one to a model, use `encode`.

    Args:
        columns: By default, every category or text column with up to 1,000 different values.
    """
    rows = state.train
    words = other_than(columns_of(rows, "category", "text"), [state.id])
    names = columns or [name for name in words if 0 < rows[name].nunique() <= MOST_CODES]
    if not names:
        return Result(state, notes=[f"No categorical column has 1 to {MOST_CODES:,} values."])
    first = rows.head().copy()
    mapping = []
    sizes = {}
    for name in names:
        categories = Categories.sorted(rows[name])
        first[name] = pd.Series(categories.codes[:5], first.index, "Int64").replace(-1, pd.NA)
        sizes[name] = len(categories.names)
        for code, size in enumerate(categories.sizes):
            mapping.append((name, categories.names[code], code, size))
    codes = pd.DataFrame(mapping, columns=["column", "category", "code", "rows"])
    return Result(
        state,
        metrics={"categories": sizes},
        notes=[
            "The codes follow the sorted values. Their order and differences mean nothing. "
            f"A column with over {MOST_CODES:,} values is left out, unless you name it."
        ],
        tables=[_head("The first rows, encoded", first), Table("codes", "The codes", codes, 15)],
    )
