"""How far the rows lie from each other."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.cluster import KMeans

from assay.arrays import Array
from assay.data.dataset import columns_of
from assay.data.labels import as_labels
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.engine.withheld import withheld_columns
from assay.errors import Mistake, suggest
from assay.models import preprocessing
from assay.stats.distances import ONE_WAY, WITH_SIMILARITY, Measure, between
from assay.stats.sampling import of_all, sample_of
from assay.steps.clustering import _points
from assay.steps.preprocessing import plots as draw
from assay.text import count, listing, number, quoted

MOST_LISTED = 12
_TAKES_NUMBERS = KMeans()  # never fitted: it has the recipe refuse words and gaps
_WORDS = {
    "euclidean": "Euclidean distance",
    "squared_euclidean": "squared Euclidean distance",
    "simple_matching": "simple matching distance",
    "cosine": "cosine distance",
    "kullback_leibler": "Kullback–Leibler divergence in bits",
    "itakura_saito": "Itakura–Saito divergence",
}


def _as_coded(state: State, measure: str, present: list[Any] | None) -> State:
    """The state with its words as 1 or 0 by `present`, or as codes where they are only matched."""
    table = state.table.copy(deep=False)
    words = columns_of(table[state.features], "category", "text")
    if present:
        wanted, seen = {str(value) for value in present}, set()
        for name in state.features:
            column = table[name].dropna()
            values = pd.Series(as_labels(column).astype(str), column.index)
            seen |= set(values.unique())
            table[name] = values.isin(wanted).astype(float)  # gaps stay gaps
        if unseen := sorted(wanted - seen):
            hint = suggest(unseen[0], sorted(seen))
            raise Mistake(f"No column holds {quoted(unseen)}. {hint}", at=("present",))
    elif measure == "simple_matching" and not state.preprocessing:
        for name in words:
            table[name] = pd.Series(pd.factorize(table[name])[0], table.index).replace(-1, np.nan)
    elif measure == "jaccard" and words and not state.preprocessing:
        raise Mistake(f"Say which values of {quoted(words)} count as 1, as in `present: [Yes]`.")
    return state.replace(table=table)


def _check(state: State, *, measure: str, present: list[Any] | None, rows: int) -> None:
    if len(state.train) < 2:
        raise Mistake(f"There is no distance to measure in {count(len(state.train), 'row')}.")
    if not state.features and state.data.images is None:
        message = f"{state.step} has nothing to measure: no column is left as a feature."
        raise Mistake(message + withheld_columns(state))
    if present and state.preprocessing:
        earlier = state.preprocessing[0].name
        message = (
            f"`present` reads the values as they were written. Move {earlier} after this step."
        )
        raise Mistake(message, at=("present",))
    _points.refuse_the_target(state)
    try:
        preprocessing.stages(_as_coded(state, measure, present), _TAKES_NUMBERS)
    except Mistake as mistake:
        raise Mistake(mistake.message.replace("KMeans", state.step, 1), mistake.at) from None


@step("fit", check=_check)
def distances(
    state: State,
    *,
    measure: Measure = "euclidean",
    present: list[str | int] | None = None,
    rows: Annotated[int, Field(ge=2, le=1000)] = 200,
) -> Result:
    """Measure the distance between every two rows, as the steps before have prepared them.

    Args:
        measure: `simple_matching` is the share of columns that differ, and `jaccard` the same
            without those that are 0 in both rows. `cosine` and `pearson` are 1 less the cosine
            and the correlation. The last three are Bregman divergences.
        present: The values that count as 1, such as [Y, P]; all others count as 0.
        rows: The most rows to compare; of more, a sample.
    """
    _, space = _points.prepared(_as_coded(state, measure, present), _TAKES_NUMBERS)
    _refuse_unsuited(space, measure)
    points = space.to_numpy()
    picked = sample_of(len(points), rows, state.seed)
    found = between(points[picked], measure, points)
    names = _points.row_names(state, state.train.iloc[picked])
    what = _WORDS.get(measure, f"{measure.title()} distance")
    title = f"{what[0].upper()}{what[1:]}"
    title += " from each row to each column" if measure in ONE_WAY else " between rows"
    title += (sample := of_all(len(picked), len(points)))
    frame = pd.DataFrame(found, pd.Index(names, name=state.id or "row"), names)
    shown = MOST_LISTED if (is_small := len(names) <= MOST_LISTED) else 0
    tables = [Table("distances", title, frame, shown)]
    if measure in WITH_SIMILARITY:
        tables.append(Table("similarities", "Similarity: 1 less the distance", 1 - frame, shown))
    others = np.where(np.eye(len(found), dtype=bool), np.nan, found)
    finite = others[np.isfinite(others)]
    metrics = {"rows": len(names), "mean": finite.mean() if len(finite) else None}
    undefined = [name for name, own in zip(names, found.diagonal(), strict=True) if np.isnan(own)]
    return Result(
        state,
        metrics=metrics | ({"distance": frame.to_dict("index")} if is_small else {}),
        answer=_extremes(others, names, f"{what}{sample}"),
        cautions=_points.unscaled(state, space)
        if measure.endswith(("euclidean", "manhattan"))
        else [],
        notes=[f"It is undefined for {listing(undefined)}, whose values are all alike."]
        if undefined
        else [],
        tables=tables,
        plots=[plot("distances", title, draw.distances, found.astype(np.float32), names, what)],
    )


def _refuse_unsuited(space: pd.DataFrame, measure: str) -> None:
    if measure == "jaccard":
        needs, fine = "0 or 1: use `present` or `encode`, and no `scale`", space.isin([0, 1])
    elif measure == "kullback_leibler":
        needs, fine = "values of 0 or more", space >= 0
    elif measure == "itakura_saito":
        needs, fine = "values above 0", space > 0
    else:
        return
    if len(columns := space.columns[~fine.all()]):
        example = number(space[columns[0]][~fine[columns[0]]].iloc[0])
        message = f"{columns[0]!r} holds {example}, and {measure} needs {needs}."
        raise Mistake(message, at=("measure",))


def _extremes(others: Array, names: list[str], what: str) -> str:
    if np.isnan(others).all():
        return ""
    closest, farthest = (_pair(others, names, pick(others)) for pick in (np.nanmin, np.nanmax))
    return f"By {what}, the closest are {closest}, and the farthest {farthest}."


def _pair(others: Array, names: list[str], distance: float) -> str:
    places = np.argwhere(np.isclose(others, distance, rtol=1e-9, atol=0))
    (first, second), ties = places[0], len(np.unique(np.sort(places), axis=0)) - 1
    tied = f", tied with {count(ties, 'other pair')}" if ties else ""
    return f"{names[first]} and {names[second]} ({number(distance, 3)}{tied})"
