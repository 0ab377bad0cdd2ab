"""Models whose answer must not depend on the columns' units: trees, and lines without a penalty.

scikit-learn's solvers stop at a tolerance that is relative to the largest column, and so lose a
column of years beside one of dollars. Its trees see seven digits, and no step under 1e-7. A tighter
tolerance and a plain scaler prevent that.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from assay.engine import departures
from assay.engine.state import State
from assay.models.traits import Defaults
from assay.models.transformers import MeanDeviationScaler
from assay.stats.sampling import sample_of

WITH_A_LINK = ("PoissonRegressor", "GammaRegressor", "TweedieRegressor")
MOST_SIZE_RATIO = 1e4  # between the largest value and the least spread, for a fit with no scaler
LEAST_SPREAD_FOR_TREES = 1e-5  # of a column's largest value, or of 1
_TREES = ("DecisionTree", "ExtraTree", "RandomForest", "GradientBoosting")
# The same for the target. XGBoost takes no split that gains under 1e-6.
_LEAST_TARGET_SPREAD = {**dict.fromkeys((*_TREES, "LGBM"), 1e-6), "XGB": 1e-3}
_SHIFT_FREE = {None, "squared_error", "friedman_mse", "reg:squarederror", "deprecated"}  # losses
_KEEP_SIZES = ("Imputer", "Encoder", "Scaler")


def is_unpenalised(estimator: Any) -> bool:
    """Whether it has no penalty at all. However weak one is, its model stays the library's."""
    name = type(estimator).__name__
    options = estimator.get_params(deep=False)
    if name == "LogisticRegression" and options["C"] != "deprecated":  # as it is from 1.10 on
        return options["C"] == np.inf
    if name == "LogisticRegression" or name in WITH_A_LINK:
        return options["alpha"] == 0
    return name == "LinearRegression"


def solver_defaults(estimator: Any) -> Defaults:
    """What makes it reach the exact answer."""
    if not is_unpenalised(estimator):
        return Defaults()
    exact: dict[str, Any] = {"tol": 1e-10}
    if type(estimator).__name__ == "LinearRegression":
        exact["tol"] = 1e-11  # at 0, rounding errors would tell one-hot columns apart
    elif type(estimator).__name__ in WITH_A_LINK:
        exact["max_iter"] = 1000
    elif estimator.solver == "lbfgs":
        exact["solver"] = "newton-cg"
    return Defaults(exact, "With no penalty there is one best fit, which the default can miss.")


def last_steps(state: State, estimator: Any) -> list[tuple[str, Any]]:
    """A copy of the estimator as the end of a pipeline, after a scaler if it needs one."""
    estimator = clone(estimator)
    if _misses_the_target(state, estimator):
        used = "scaled by MeanDeviationScaler, inside TransformedTargetRegressor"
        reason = "The target varies so little that the trees would find no split."
        departures.record(estimator, "target", used, "unchanged", reason)
        # StandardScaler would turn XGBoost's predictions back in 32 bits.
        estimator = TransformedTargetRegressor(estimator, transformer=MeanDeviationScaler())
    learner = _innermost(estimator)
    if _needs_scaler(state, learner):
        reason = "Rounding could lose a column that varies little for its size, or beside others."
        scaler = departures.added_before(learner, _scaler(state, learner), reason)
        return [("equal sizes", scaler), ("model", estimator)]
    if isinstance(members := getattr(learner, "estimators", None), list):
        learner.estimators = [(name, alone(state, member)) for name, member in members]
    return [("model", estimator)]


def alone(state: State, estimator: Any) -> Any:
    """The same as one estimator, to stand inside another."""
    steps = last_steps(state, estimator)
    return Pipeline(steps) if len(steps) > 1 else steps[0][1]


def least_target_spread(estimator: Any) -> float:
    name = type(estimator).__name__
    return next((one for kind, one in _LEAST_TARGET_SPREAD.items() if name.startswith(kind)), 0)


def _misses_the_target(state: State, estimator: Any) -> bool:
    if not (is_regressor(estimator) and (least := least_target_spread(estimator)) and state.target):
        return False
    y = state.y_train
    options = estimator.get_params(deep=False)
    aims = {options.get(name) for name in ("criterion", "loss", "objective")}
    return aims <= _SHIFT_FREE and 0 < y.std() < max(least, 1e-6 * np.abs(y).max())


def _innermost(estimator: Any) -> Any:
    """The model inside any wrappers, such as bagging or a transformed target."""
    options = estimator.get_params(deep=False)
    inner = options.get("regressor", options.get("estimator"))
    return estimator if inner is None else _innermost(inner)


def _scaler(state: State, learner: Any) -> Any:
    is_sparse = any(stage.sparse for stage in state.preprocessing)
    if type(learner).__name__ == "LinearRegression":  # it centres by itself
        scaler = MaxAbsScaler()
    else:
        scaler = StandardScaler(with_mean=getattr(learner, "fit_intercept", True) and not is_sparse)
    return scaler if is_sparse else scaler.set_output(transform="pandas")


def _needs_scaler(state: State, learner: Any) -> bool:
    is_tree = type(learner).__name__.startswith(_TREES)
    if state.has_images or not (is_tree or is_unpenalised(learner)):
        return False
    made_by = [type(part).__name__ for stage in state.preprocessing for part, _ in stage.parts]
    largest, spreads = _sizes(state)
    if is_tree:
        is_fine = (spreads > 0) & (spreads < LEAST_SPREAD_FOR_TREES * largest)
        return is_fine.any() and not any(name.endswith("Scaler") for name in made_by)
    if not all(name.endswith(_KEEP_SIZES) for name in made_by) or "TargetEncoder" in made_by:
        return True
    # A constant column would take a share of the intercept, unless it is centred.
    if type(learner).__name__ != "LinearRegression" and (spreads == 0).any():
        return True
    return largest.max() > MOST_SIZE_RATIO * np.fmin(spreads[spreads > 0].min(), 1)


def _sizes(state: State) -> tuple[pd.Series, pd.Series]:
    """Each number column's largest value, or 1 if that is more, and its standard deviation."""
    some = state.table.iloc[sample_of(state.table, 5000, 0)]
    values = some[state.number_features].astype(float)
    return values.abs().max().clip(1), (values - values.min()).std()
