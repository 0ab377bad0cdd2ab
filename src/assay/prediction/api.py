"""`assay.predict`, for Python."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from assay import locations
from assay.containers import unique
from assay.engine import plugins
from assay.prediction.predict import predictions
from assay.runs import history
from assay.runs.run import Run


def predict(
    run: str | Path | Run,
    data: pd.DataFrame | str | Path,
    overrides: Mapping[str, Any] | None = None,
    *,
    ahead: int = 0,
    why: bool = False,
    interval: float | None = None,
) -> pd.DataFrame:
    """The rows with their predictions, as `assay predict` gives them. Its cautions are warnings.

    Args:
        overrides: Options of reading by address, such as `{"data.header": False}`.
        ahead: How many future periods to add.
        why: Whether to add each row's main reasons.
        interval: The share of true values, such as 0.9, that should lie between the added columns
            `prediction_low` and `prediction_high`.
    """
    plugins.load_all()
    found = run if isinstance(run, Run) else Run(history.find(run, locations.OUTPUTS))
    made = predictions(
        found, data, (overrides or {}).items(), ahead=ahead, why=why, interval=interval
    )
    for caution in unique(made.cautions):
        warnings.warn(caution, stacklevel=2)
    return made.frame()
