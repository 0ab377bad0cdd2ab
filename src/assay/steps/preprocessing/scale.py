"""Feature scaling."""

from typing import Any, Literal

import pandas as pd
from sklearn import preprocessing

from assay.data.dataset import columns_of
from assay.engine.options import NumberFeatures
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models.preprocessing import Stage
from assay.models.transformers import MeanDeviationScaler
from assay.steps.feature_space import fitted_rows
from assay.steps.preparing import add_stage
from assay.text import count


@step("recipe")
def scale(
    state: State,
    *,
    method: Literal["zscore", "range", "robust", "mean_deviation"] = "zscore",
    columns: NumberFeatures | None = None,
) -> Result:
    """Scale the numeric features: standardise or normalise them.

    Args:
        method: `zscore` standardises to mean 0 and standard deviation 1. `range` is min-max
            normalisation to 0…1. `robust` subtracts the median and divides by the interquartile
            range. `mean_deviation` divides by the mean absolute deviation.
        columns: By default, every numeric column.
    """
    scaler = {
        "zscore": preprocessing.StandardScaler,
        "range": preprocessing.MinMaxScaler,
        "robust": preprocessing.RobustScaler,
        "mean_deviation": MeanDeviationScaler,
    }[method]()

    def show(_: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        if state.has_images:
            return Result(state, notes=[f"Scaled each of {count(before.shape[1], 'pixel value')}."])
        scaled = columns or columns_of(before, "number")
        spans = {
            f"{statistic}{suffix}": values[scaled].agg(statistic)
            for suffix, values in {"": before, " after": after}.items()
            for statistic in ("mean", "min", "max")
        }
        frame = pd.DataFrame(spans).round({"mean after": 10}).rename_axis("column")
        title = f"Each column before and after scaling, on {fitted_rows(state)}"
        return Result(state, tables=[Table("scales", title, frame)])

    return add_stage(state, Stage(state.step, ((scaler, columns or "numbers"),)), show)
