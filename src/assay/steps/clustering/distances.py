"""How far the rows lie from each other."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.cluster import KMeans

from assay.data.dataset import columns_of
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.engine.withheld import withheld_columns
from assay.errors import Mistake, suggest
from assay.models import preprocessing
from assay.plots.heat_map import heat_map
from assay.stats.distances import ASYMMETRIC, WITH_SIMILARITY, Measure, distance_matrix
from assay.stats.sampling import of_all, sample_of
from assay.steps import feature_space
from assay.steps.clustering.fitting import check_rows
from assay.text import listing, number, quoted

MOST_LISTED = 12
NEEDS_NUMBERS = KMeans()  # never fitted: it makes the pipeline refuse text and missing values
_NAMES = {
    "squared_euclidean": "Squared Euclidean distance",
    "simple_matching": "Simple matching distance",
    "kullback_leibler": "Kullback–Leibler divergence in bits",
    "itakura_saito": "Itakura–Saito divergence",
}


def encoded(state: State, measure: str, present: list[Any] | None) -> State:
    """The state with its values as 1 or 0 by `present`, or as codes for simple matching."""
    table = state.table.copy(deep=False)
    words = [] if state.preprocessing else columns_of(table[state.features], "category", "text")
    if present:
        wanted = set(map(str, present))
        seen = set()
        for name in state.features:
            values = feature_space.as_categories(table[name])
            seen.update(values.categories)
            table[name] = np.where(values.isna(), np.nan, values.isin(wanted))
        if unseen := sorted(wanted - seen):
            hint = suggest(unseen[0], sorted(seen))
            raise Mistake(f"No column holds {quoted(unseen)}. {hint}", at="present")
    elif measure == "simple_matching":
        for name in words:
            table[name] = np.where(table[name].isna(), np.nan, pd.factorize(table[name])[0])
    elif measure == "jaccard" and words:
        raise Mistake(f"Say which values of {quoted(words)} count as 1, as in `present: [Yes]`.")
    return state.replace(table=table)


def _check(state: State, *, measure: str, present: list[Any] | None, rows: int) -> None:
    check_rows(state)
    if not state.features and not state.has_images:
        raise Mistake(f"{state.step} has no feature left to measure.{withheld_columns(state)}")
    if present and state.preprocessing:
        earlier = state.preprocessing[0].name
        raise Mistake(f"`present` needs the raw values. Move {earlier} after it.", at="present")
    try:
        preprocessing.stages(encoded(state, measure, present), NEEDS_NUMBERS)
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
    """Compute the distance matrix of the rows, after any preprocessing, and their similarities.

    Args:
        measure: `simple_matching` is the share of columns that differ, and `jaccard` the same
            without the columns that are 0 in both rows. `cosine` and `pearson` are 1 minus the
            cosine similarity and the correlation. The last three are Bregman divergences.
        present: The values that count as 1, such as [Y, P]; all others count as 0.
        rows: The most rows to compare; if there are more, a random sample is used.
    """
    _, X = feature_space.prepared(encoded(state, measure, present), NEEDS_NUMBERS)
    _refuse_unsuited(X, measure)
    picked = sample_of(X, rows, state.seed)
    matrix = distance_matrix(X.to_numpy()[picked], measure, X.to_numpy())
    names = feature_space.row_names(state, state.train.iloc[picked])
    table = pd.DataFrame(matrix, pd.Index(names, name=state.id or "row"), names)

    name = _NAMES.get(measure, f"{measure.title()} distance")
    sample = of_all(picked, X)
    direction = "from each row to each column" if measure in ASYMMETRIC else "between rows"
    title = f"{name} {direction}{sample}"
    shown = MOST_LISTED if len(names) <= MOST_LISTED else 0
    tables = [Table("distances", title, table, shown)]
    if measure in WITH_SIMILARITY:
        tables.append(Table("similarities", "Similarity: 1 minus the distance", 1 - table, shown))
    pairs = table.mask(np.eye(len(names), dtype=bool)).stack()
    mean = pairs[np.isfinite(pairs)].mean()
    metrics = {"rows": len(names), "mean": mean} | ({"distance": table.T} if shown else {})
    answer = "No two rows have a finite distance."
    if np.isfinite(mean):
        closest, farthest = (
            f"{listing(pair)} ({number(pairs[pair], 3)})"
            for pair in (pairs.idxmin(), pairs.idxmax())
        )
        answer = (
            f"{name}, on {sample.strip(' ()') or feature_space.fitted_rows(state)}: no rows are "
            f"closer than {closest}, or farther apart than {farthest}."
        )
    drawn = table.rename_axis(index="from", columns="to")
    depends_on_scale = measure.endswith(("euclidean", "manhattan"))
    return Result(
        state,
        metrics=metrics,
        answer=answer,
        cautions=feature_space.scaling_cautions(state, X) if depends_on_scale else [],
        tables=tables,
        plots=[plot("distances", title, heat_map, drawn, name)],
    )


def _refuse_unsuited(X: pd.DataFrame, measure: str) -> None:
    if measure == "jaccard":
        needs = "0 or 1: use `present` or `encode`, and no `scale`"
        is_valid = X.isin([0, 1])
    elif measure == "kullback_leibler":
        needs = "values of 0 or more"
        is_valid = X >= 0
    elif measure == "itakura_saito":
        needs = "values above 0"
        is_valid = X > 0
    else:
        return
    for row, column in np.argwhere(~is_valid)[:1]:
        raise Mistake(
            f"{X.columns[column]!r} holds {X.iat[row, column]:g}, and {measure} needs {needs}.",
            at="measure",
        )
