"""A pipeline for scripts whose model splits the rows again inside `fit`."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.pipeline import Pipeline

from assay.models.grouped_fitting import fit, following


class GroupedPipeline(Pipeline):
    """A pipeline whose inner folds and validation sets keep the groups of the data together."""

    rows: ClassVar[Any]  # the index of the target
    groups: ClassVar[Any]

    def fit(self, X: Any, y: Any, model__sample_weight: Any = 1) -> Self:
        groups = self.groups.take(self.rows.get_indexer(y.index))
        y = np.asarray(y.tolist())
        for _, transformer in self.steps[:-1]:
            with following(transformer, y, groups) as metadata:
                X = transformer.fit_transform(X, y, **metadata)
        name, estimator = self.steps[-1]
        self.steps[-1] = name, fit(estimator, X, y, groups, np.asarray(model__sample_weight))
        return self
