"""Prediction intervals by split conformal prediction, with errors scaled by their typical size."""

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from assay.arrays import Array


def prediction_interval(
    tested: pd.DataFrame, y_new: pd.Series, level: float, horizon: Array | int = 1
) -> pd.DataFrame:
    """The interval around each prediction that holds its true value with probability `level`.

    `tested` has each test `row`, its `true` and `predicted` value, and any `group`, `horizon` or
    `sample_weight`. The typical error is a broken line in the prediction, times a power of the
    horizon. The interval is a (weighted) quantile of the test errors relative to that.
    """
    unit = "group" if "group" in tested else "row"
    if level + level / (n := tested[unit].nunique()) > 1:
        raise ValueError(f"the test set has {n} {unit}s, enough for {100 * n // (n + 1) / 100}")
    y_pred = tested["predicted"].to_numpy()
    errors = np.abs(tested["true"].to_numpy() - y_pred) + 1e-100  # never 0, to divide by
    horizons = np.ones(len(errors)) * np.array(tested.get("horizon", 1))
    knots = np.quantile(y_pred, np.linspace(0, 1, np.clip(n // 50, 1, 6), endpoint=False))

    def basis(y: Array) -> Array:
        rising = (y[:, None] - knots).clip(0, np.diff(knots, append=np.inf))
        return np.column_stack([np.ones(len(y)), rising, (y_pred.max() - y).clip(0)])

    least = np.quantile(errors, 0.25) * 10 / n  # a few small errors may be luck
    x = np.log(horizons) - np.log(horizons).mean()
    size = np.full(len(errors), errors.mean())
    power = 0.5
    for _ in range(5):  # each part is fitted in turn, to the errors relative to the other
        relative = errors / horizons**power
        slopes, _ = nnls(basis(y_pred) / size[:, None], relative / size)
        size = basis(y_pred) @ slopes + least
        # With few errors, the power stays near that of a random walk, 0.5.
        slope = x @ np.log(relative / size + 0.3) + 10 * (0.5 - power)
        power = np.clip(power + slope / (x @ x + 10), 0, 1)
    scores = errors / horizons**power / size
    n = min(n, np.sum(horizons == horizons.min()))  # the forecasts from one origin err together
    if (weights := tested.get("sample_weight")) is not None:
        n = min(n, weights.sum() ** 2 / (weights**2).sum())  # the effective sample size
    quantile = np.quantile(
        scores, min(level + level / n, 1), method="inverted_cdf", weights=weights
    )
    within = np.clip(horizon, horizons.min(), horizons.max())
    growth = within**power * np.sqrt(np.maximum(horizon / within, 1))
    margin = quantile * (basis(y_new.to_numpy(float)) @ slopes + least) * growth
    return pd.DataFrame({"prediction_low": y_new - margin, "prediction_high": y_new + margin})
