"""How many rows the methods that compare every row with every other may be given."""

from typing import Any

from assay.errors import Mistake

# Each keeps its method within about a gigabyte and a minute.
MOST_ROWS = {
    "AffinityPropagation": 3_000,
    "AgglomerativeClustering": 10_000,
    "Birch": 10_000,
    "DivisiveClustering": 2_000,
    "HDBSCAN": 20_000,
    "MeanShift": 3_000,
    "OPTICS": 10_000,
    "SpectralClustering": 5_000,
    "ClassicalMDS": 3_000,
    "Isomap": 3_000,
    "KernelPCA": 5_000,
    "LocallyLinearEmbedding": 5_000,
    "MDS": 2_000,
    "SpectralEmbedding": 3_000,
    "TSNE": 5_000,
    "GaussianProcessClassifier": 3_000,
    "GaussianProcessRegressor": 5_000,
    "KernelRidge": 10_000,
    "LabelPropagation": 10_000,
    "LabelSpreading": 10_000,
    "NeighborhoodComponentsAnalysis": 3_000,
}


def most_rows(estimator: Any) -> int | None:
    name, options = type(estimator).__name__, estimator.get_params()
    if name == "HDBSCAN" and (options["metric"] != "euclidean" or options["algorithm"] == "brute"):
        return 5_000  # with no tree to search, it keeps every distance
    if name == "TSNE" and options["method"] == "exact":
        return 1_000
    return MOST_ROWS.get(name)


def refuse_too_many(estimator: Any, rows: int, otherwise: str) -> None:
    for part in (estimator, *estimator.get_params(deep=True).values()):
        if hasattr(part, "get_params") and (most := most_rows(part)) and rows > most:
            raise Mistake(
                f"{type(part).__name__} compares every row with every other, so it takes at most "
                f"{most:,} rows, and there are {rows:,}. Put `sample` first, or {otherwise}.",
                at=("model",),
            )
