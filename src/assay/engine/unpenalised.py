"""Linear models without a penalty, whose answer must not depend on the columns' units.

scikit-learn's solvers stop at a tolerance that is relative to the largest column, and so lose a
column of years beside one of dollars. A tighter tolerance and a plain scaler prevent that.
"""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from assay.engine.state import State
from assay.stats.sampling import sample_of

NO_PENALTY_FROM_C = 1e6
WITH_A_LINK = ("PoissonRegressor", "GammaRegressor", "TweedieRegressor")
MOST_SIZE_RATIO = 1e4  # between the largest value and the least spread, for a fit with no scaler
_KEEP_SIZES = ("Imputer", "Encoder", "Scaler")


def is_unpenalised(estimator: Any) -> bool:
    name, options = type(estimator).__name__, estimator.get_params(deep=False)
    if name == "LogisticRegression" and options["C"] != "deprecated":  # as it is from 1.10 on
        return options["C"] >= NO_PENALTY_FROM_C or options.get("penalty", "") is None
    if name == "LogisticRegression" or name in WITH_A_LINK:
        return options["alpha"] <= 1 / NO_PENALTY_FROM_C
    return name == "LinearRegression"


def solver_options(estimator: Any) -> dict[str, Any]:
    """What makes it reach the exact answer."""
    if not is_unpenalised(estimator):
        return {}
    if type(estimator).__name__ == "LinearRegression":
        return {"tol": 1e-11}  # at 0, rounding errors would tell one-hot columns apart
    if type(estimator).__name__ in WITH_A_LINK:
        return {"tol": 1e-10, "max_iter": 1000}
    if estimator.solver != "lbfgs":
        return {"tol": 1e-10}
    return {"solver": "newton-cg", "tol": 1e-10}


def last_steps(state: State, estimator: Any) -> list[tuple[str, Any]]:
    """A copy of the estimator as the end of a pipeline, after a scaler if it needs one."""
    estimator = clone(estimator)
    learner = estimator
    while (inner := _wrapped(learner)) is not None:
        learner = inner
    if is_unpenalised(learner) and _sizes_may_differ(state):
        return [("equal sizes", _scaler(state, learner)), ("model", estimator)]
    if isinstance(members := getattr(learner, "estimators", None), list):
        learner.estimators = [(name, alone(state, member)) for name, member in members]
    return [("model", estimator)]


def alone(state: State, estimator: Any) -> Any:
    """The same as one estimator, to stand inside another."""
    steps = last_steps(state, estimator)
    return Pipeline(steps) if len(steps) > 1 else steps[0][1]


def _wrapped(estimator: Any) -> Any:
    options = estimator.get_params(deep=False)
    return options.get("regressor", options.get("estimator"))


def _scaler(state: State, learner: Any) -> Any:
    is_sparse = any(stage.sparse for stage in state.recipe)
    if type(learner).__name__ == "LinearRegression":  # it centres by itself
        scaler = MaxAbsScaler()
    else:
        scaler = StandardScaler(with_mean=learner.fit_intercept and not is_sparse)
    return scaler if is_sparse else scaler.set_output(transform="pandas")


def _sizes_may_differ(state: State) -> bool:
    if state.data.images is not None:
        return False
    made_by = [type(part).__name__ for stage in state.recipe for part, _ in stage.parts]
    if not all(name.endswith(_KEEP_SIZES) for name in made_by) or "TargetEncoder" in made_by:
        return True
    some = state.table.iloc[sample_of(len(state.table), 5000, 0)]
    values = some[state.number_features].astype(float)
    largest, spreads = np.fmax(values.abs().max().max(), 1), values.std()
    return bool(largest > MOST_SIZE_RATIO * np.fmin(spreads[spreads > 0].min(), 1))
