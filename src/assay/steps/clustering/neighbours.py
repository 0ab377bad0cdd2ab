"""The neighbours that DBSCAN finds, and the limit on their number."""

from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from assay.arrays import Array
from assay.errors import Mistake
from assay.stats.sampling import sample_of

MOST_NEIGHBOURS = 30_000_000  # DBSCAN keeps a list of them for every row


def neighbour_search(dbscan: Any, X: Array) -> Any:
    """A search among the rows of X that measures distance as this DBSCAN does."""
    options = {name: getattr(dbscan, name) for name in ("metric", "metric_params", "p")}
    return NearestNeighbors(radius=dbscan.eps, algorithm="brute", **options).fit(X)


def refuse_too_many_neighbours(X: Array, dbscan: Any) -> None:
    """Raise if a sample of the rows shows that their neighbours would fill the memory."""
    if len(X) ** 2 <= MOST_NEIGHBOURS:
        return
    search = neighbour_search(dbscan, X)
    batches = np.split(X[sample_of(X, 200, seed=0)], 20)
    per_row = np.mean([search.radius_neighbors_graph(rows).nnz / len(rows) for rows in batches])
    if per_row * len(X) > MOST_NEIGHBOURS:
        raise Mistake(
            f"With eps {dbscan.eps:g}, each row has about {per_row:,.0f} neighbours, and DBSCAN "
            f"can keep {MOST_NEIGHBOURS:,} in all. Lower eps, or put `sample` first.",
            at="model",
        )
