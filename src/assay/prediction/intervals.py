"""What a run's test errors say of new predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from assay.engine import registry
from assay.errors import Mistake, blaming
from assay.prediction.output import Output
from assay.runs.run import Run
from assay.stats.conformal import prediction_interval


def with_intervals(output: Output, run: Run, level: float) -> Output:
    """With `prediction_low` and `prediction_high` after `prediction`."""
    if not 0 < level < 1:
        raise Mistake(f"--interval takes a share between 0 and 1, such as 0.9, not {level:g}.")
    tested = _test_predictions(run)
    y_pred = output.predictions["prediction"]
    with blaming(f"An interval of {level} needs a larger `test` in `split`"):
        bounds = prediction_interval(tested, y_pred, level, output.horizons)
    predictions = pd.concat([y_pred, bounds, output.predictions.iloc[:, 1:]], axis=1)
    return replace(output, predictions=predictions)


def _test_predictions(run: Run) -> pd.DataFrame:
    """Those of the saved model, or of the one that `refit` made it from."""
    for section in reversed(run.sections):
        name = section["name"]
        step = section["step"]
        if step == "evaluate" and not run.is_on_training_set(name):
            tested = run.tables[f"{name}/predictions"]
            return tested.assign(horizon=tested.get("horizon", _periods_tested(run)))
        if step != "refit" and "model" in registry.get(step).gives:
            break
    raise Mistake(
        "--interval needs the model's errors on a test set, and this run has none. Put `split` "
        "before the model and `evaluate` after it, and run the experiment again."
    )


def _periods_tested(run: Run) -> int:
    """How far ahead the last `evaluate` scored forecasts, or 0 if the run has no such step."""
    scoring = (section for section in reversed(run.sections) if section["step"] == "evaluate")
    return next((section["facts"].get("ahead", 1) for section in scoring), 0)


def beyond_the_test(output: Output, run: Run) -> list[str]:
    """A caution if the forecasts go further ahead than any that was scored."""
    furthest = np.max(output.horizons)
    tested = _periods_tested(run)
    if not 0 < tested < furthest:
        return []
    return [
        f"These forecasts go {furthest:,} periods ahead, but the run tested only {tested:,}, so "
        "their errors may be larger than its scores and any intervals show. To test that far, run "
        f"it with `evaluate: {{ahead: {furthest}}}` after `lag`."
    ]
