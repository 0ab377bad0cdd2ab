"""For scripts with sample weights: fits and scores that find the weights of the rows they get.

Metadata routing would need a request on every transformer, and some estimators refuse it.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline

from assay.exporting.writers.grouped import GroupedPipeline


class WeightedPipeline(Pipeline):
    """A pipeline that passes `sample_weight` to its model, for whichever rows it is fitted on."""

    weights: ClassVar[Any]  # a Series with the index of the data

    def fit(self, X: Any, y: Any) -> Self:
        return super().fit(X, y, model__sample_weight=self.weights[y.index].to_numpy())


class WeightedGroupedPipeline(WeightedPipeline, GroupedPipeline):  # type: ignore[misc]
    """It passes the weights, and keeps the groups together."""


def weighted_scorer(scoring: Any, weights: Any) -> Callable[..., float]:
    """A scorer that passes `sample_weight`, for whichever rows it scores."""
    scorer = get_scorer(scoring)
    return lambda model, X, y: scorer(model, X, y, sample_weight=weights[y.index])
