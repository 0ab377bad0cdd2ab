"""Fitting one model on the training rows."""

from assay.engine.model import Model
from assay.engine.options import Predictor
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.text import count


@step("fit", needs=["target"], gives=["model"])
def fit(state: State, *, model: Predictor) -> Result:
    """Fit a model, with the recipe before it, on the training rows.

    Args:
        model: A classifier or a regressor.
    """
    fitted = Model.of(state, model.estimator).fitted(state)
    note = f"Fitted {model.name} on {count(len(state.labelled), 'row')}."
    return Result(state.but(model=fitted), notes=[note])
