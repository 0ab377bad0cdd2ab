"""Letting the model that is saved learn from the test rows too."""

from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import traits
from assay.steps.supervised.fit import rows_fitted
from assay.text import count


def _check_refit(state: State) -> None:
    if state.test is None:
        raise Mistake("There is no `split`, so the model has learned from all rows. Remove refit.")
    if "clusters" in state.given:
        raise Mistake("refit is for classifiers and regressors. Cluster without `split` instead.")


@step("refit", needs=["target", "model"], gives=["model"], check=_check_refit)
def refit(state: State) -> Result:
    """Fit the current model again on all rows, once `evaluate` has scored it."""
    scored, learned = state.model, len(state.y_train)
    assert scored is not None
    model = scored
    if traits.of(scored.estimator).with_tuned_settings:  # it keeps what its inner validation chose
        model = scored.with_tuned_settings()
        model = model if scored.threshold is None else model.with_threshold(scored.threshold)
    state = state.replace(test=None)
    rows = len(state.y_train)
    model = model.fitted(state)
    return Result(
        state.replace(model=model),
        notes=[f"Fitted {model.name} on {rows_fitted(state, model)}."],
        metrics={"rows": rows},
        findings=[
            f"The saved {model.name} was fitted again on all {count(rows, 'row')}. The scores are "
            f"those of the one that learned from {learned:,} of them."
        ],
    )
