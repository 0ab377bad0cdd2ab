"""A model's predictions for rows that already have its columns."""

from typing import Any

import numpy as np
import pandas as pd

from assay.containers import in_batches
from assay.engine import parallel
from assay.errors import Mistake, blaming
from assay.models.model import Model, Outputs
from assay.models.traits import runs_alone

VALUES_AT_A_TIME = 500_000


def predicted(model: Model, inputs: Any) -> pd.DataFrame:
    """`prediction`, with each `probability_<class>` or the `outlier_score`."""
    outputs = _outputs(model, inputs)
    table = pd.DataFrame({"prediction": outputs.predicted})
    if model.task == "outliers":
        words = np.where(outputs.predicted < 0, "unusual", "ordinary")
        return table.assign(prediction=words).join(measured(model, inputs))
    if outputs.probabilities is None:
        return table
    return table.join(outputs.probabilities.add_prefix("probability_"))


def measured(model: Model, inputs: Any) -> pd.DataFrame:
    """The same as numbers that can be averaged: a column for each class or cluster, or just one."""
    if model.task == "outliers":
        with blaming(f"{model.name} could not predict"):
            return pd.DataFrame({"outlier_score": -model.pipeline.score_samples(inputs)})
    outputs = _outputs(model, inputs)
    if model.is_regression:
        return pd.DataFrame({"prediction": outputs.predicted})
    if outputs.probabilities is not None:
        return outputs.probabilities.add_prefix("probability_")
    if outputs.confidence is not None:
        return outputs.confidence.add_prefix("margin_")
    return pd.get_dummies(pd.Series(outputs.predicted), prefix="share", dtype=float)


def batches(inputs: Any) -> list[Any]:
    """The rows, in parts that a pipeline can encode without running out of memory."""
    size = max(1, VALUES_AT_A_TIME * len(inputs) // max(np.size(inputs), 1))
    return in_batches(inputs, size)


def _outputs(model: Model, inputs: Any) -> Outputs:
    if not hasattr(model.estimator, "predict"):
        raise Mistake(f"{model.name} only labels the rows it was fitted on, not new ones.")
    with blaming(f"{model.name} could not predict"):
        if len(parts := batches(inputs)) == 1:
            return model.outputs(inputs)
        alone = runs_alone(model.pipeline)
        return Outputs.joined(parallel.each(model.outputs, parts, "predicting", alone=alone))
