"""What `profile` says about a table."""

from collections.abc import Iterator, Mapping

import pandas as pd

from assay.data.dataset import kind_of
from assay.engine.state import State
from assay.steps import oddities
from assay.text import cell, count, listing, number, percent

NEAR_NORMAL = 2  # the usual classroom bound on skew and excess kurtosis
MOST_NAMED = 4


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
    findings = [
        f"The table has {count(len(rows), 'row')}, with {listing(kinds)}.",
        *_time(rows),
        _gaps(overview, len(rows)),
        *_balance(state),
        *_useless(state, overview),
        *_shape(numbers[overview["distinct"][numbers.index] > 2]),
    ]
    if repeats:
        findings.append(
            f"{count(repeats, 'row')} ({percent(repeats / len(rows))}) "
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


def _time(rows: pd.DataFrame) -> Iterator[str]:
    if line := oddities.timeline(rows):
        pace = f", one every {line.pace}" if line.pace else ""
        yield (
            f"The rows are a series in time{pace}, from {line.first:%Y-%m-%d} to "
            f"{line.last:%Y-%m-%d}. Neighbours tend to be alike, so test a model on later rows: "
            f"`split: {{time: {line.column}}}`."
        )


def _gaps(overview: pd.DataFrame, rows: int) -> str:
    gaps = overview["missing"][overview["missing"] > 0].sort_values(ascending=False, kind="stable")
    if gaps.empty:
        return "No cell is empty."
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


def _useless(state: State, overview: pd.DataFrame) -> Iterator[str]:
    rows = state.train
    unique = overview.index[overview["distinct"] == len(rows)]
    ids = [n for n in unique if n not in (state.id, state.target) and oddities.names_rows(rows[n])]
    if ids:
        yield (
            f"Every row has its own value of {listing(ids, MOST_NAMED)}, as with an id. Keep that "
            "from a model with `id` or `drop`."
        )
    if len(rows) > 1 and (constant := list(overview.index[overview["distinct"] == 1])):
        yield f"There is only one value in {listing(constant, MOST_NAMED)}."


def _shape(numbers: pd.DataFrame) -> Iterator[str]:
    judged = numbers.dropna(subset="kurtosis")
    beyond = judged[far_from_normal(judged).any(axis=1)]
    each = [
        f"{name} ({number(row['skew'], 3)} and {number(row['kurtosis'], 3)})"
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
