"""What a saved model may hold. It may come from anyone, so it gets no more than YAML can ask for.

There are three checks. `is_known` limits the types. `misused_types` keeps their constructors, some
of which open files, from being called. `misused_attributes` looks at the loaded objects, since
their attributes decide what `predict` calls.
"""

import inspect
import json
import re
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from assay import index
from assay.models import estimators

# Its modules of estimators, without those for building and testing scikit-learn itself.
_SCIKIT_LEARN = re.compile(
    r"sklearn(?!\._|\.utils)(\.(?!tests|externals|setup|conftest|experimental|__)\w+)+"
)
_DISTANCES = """BrayCurtis Canberra Chebyshev Dice Euclidean Hamming Haversine Jaccard Mahalanobis
    Manhattan Matching Minkowski RogersTanimoto RussellRao SEuclidean SokalSneath"""
_LOSSES = """AbsoluteError ExponentialLoss HalfBinomialLoss HalfGammaLoss HalfMultinomialLoss
    HalfPoissonLoss HalfSquaredError HalfTweedieLoss HalfTweedieLossIdentity HuberLoss
    PinballLoss"""
_SPLITTERS = "GroupKFold KFold StratifiedGroupKFold StratifiedKFold TimeSeriesSplit"
_BY_MODULE = {
    "catboost.core": "CatBoostClassifier CatBoostRegressor",
    "collections": "OrderedDict defaultdict",
    "functools": "partial",
    "lightgbm.basic": "Booster",
    "lightgbm.sklearn": "LGBMClassifier LGBMRegressor",
    "numpy": "dtype",
    "scipy.interpolate._bsplines": "BSpline _BSpline",
    "scipy.sparse._csr": "csr_array csr_matrix",
    "sklearn._loss._loss": " ".join(f"Cy{name}" for name in _LOSSES.split()),
    "sklearn._loss.link": "HalfLogitLink IdentityLink Interval LogitLink LogLink MultinomialLogit",
    "sklearn._loss.loss": _LOSSES,
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.cluster._bisect_k_means": "_BisectingTree",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels": "ConstantKernel Product RBF",
    "sklearn.impute._iterative": "IterativeImputer _ImputerTriplet",
    "sklearn.metrics._dist_metrics": " ".join(f"{name}Distance64" for name in _DISTANCES.split()),
    "sklearn.model_selection._split": _SPLITTERS,
    "sklearn.model_selection._classification_threshold": "FixedThresholdClassifier",
    "sklearn.multiclass": "_ConstantPredictor",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
    "xgboost.core": "Booster",
    "xgboost.sklearn": "XGBRegressor XGBRFRegressor",
}
_FUNCTIONS_BY_MODULE = {
    "numpy": "mean",
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
    "scipy._external.array_api_compat.numpy._aliases": "asarray",
    "sklearn.cluster._kmeans": "_kmeans_single_elkan _kmeans_single_lloyd",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif mutual_info_regression",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif f_regression r_regression",
    "sklearn.utils.validation": "check_array",
}


def _paths(by_module: dict[str, str]) -> frozenset[str]:
    return frozenset(
        f"{module}.{name}" for module, names in by_module.items() for name in names.split()
    )


_FUNCTIONS = _paths(_FUNCTIONS_BY_MODULE)
_OURS = {f"{module}.{name}" for name, module in index.entries("SAVED_CLASSES")}
TYPES = _paths(_BY_MODULE) | _FUNCTIONS | _OURS

# Containers, arrays, NumPy's arithmetic and the like: calling one only makes a value.
_MAKES_A_VALUE = re.compile(
    r"(builtins|collections|functools|numpy|scipy\.sparse|scipy\.special|sklearn\._loss)\..+"
    r"|sklearn\..+\.(Tree|Bunch|_ImputerTriplet|_sgd_fast\.\w+)"
)
# Objects that can be called, and are no functions.
_CALLABLE_OBJECTS = re.compile(r"scipy\.interpolate\.|sklearn\.(gaussian_process|compose|_loss)\.")
_OLDEST_PROTOCOL = 2  # of skops. Older ones name functions in another way
_HOLD_FUNCTIONS = {"func", "inverse_func", "score_func", "pooling_func"}
_HOLD_FUNCTIONS |= {"_kmeans_single", "_asarray"}
_HOLD_METHOD_NAMES = {"stack_method_", "response_method"}
_PREDICTING_METHODS = {"predict", "predict_proba", "decision_function", "auto", None}
_NAMES_NO_FILE = {None, False, "", "content"}
_HOLD_BOOSTER_OPTIONS = {"_init_params", "_other_params", "params", "kwargs"}


def is_known(path: str) -> bool:
    """Whether `module.Class` is one of `TYPES`, or an estimator of ours or of scikit-learn's."""
    return path in TYPES or estimators.is_ours(path) or _is_scikit_learns(path)


def _is_scikit_learns(path: str) -> bool:
    module, _, name = path.rpartition(".")
    if not _SCIKIT_LEARN.fullmatch(module) or name.startswith("_"):
        return False
    try:
        found = getattr(import_module(module), name, None)
    except ImportError:
        return False
    return isinstance(found, type) and issubclass(found, BaseEstimator)


def misused_types(schema: bytes) -> set[str]:
    """The types that skops would call, or hand out to be called, while it loads this schema."""
    misused = set()

    def note(node: dict[str, Any]) -> dict[str, Any]:
        loader = node.get("__loader__")
        # An ObjectNode is filled with its attributes, and its constructor is never called.
        if isinstance(loader, str) and loader not in ("ObjectNode", "CachedNode"):
            path = f"{node['__module__']}.{node['__class__']}"
            is_function = loader == "FunctionNode" and path in _FUNCTIONS
            if not (is_function or _MAKES_A_VALUE.fullmatch(path)):
                misused.add(path)
        return node

    if json.loads(schema, object_hook=note)["protocol"] < _OLDEST_PROTOCOL:
        raise ValueError("assay never wrote this version of skops's format")
    return misused


def misused_attributes(pipeline: Any) -> set[str]:
    """Each `Class.attribute` with a path, a function or a method's name that no fit puts there."""
    misused = set()
    waiting, seen = [pipeline], {id(pipeline)}
    while waiting:
        owner = waiting.pop()
        for attribute, held in _attributes(owner):
            for value in _contents(held, set()):
                if not _may_hold(type(owner), attribute, value):
                    misused.add(f"{type(owner).__name__}.{attribute}")
                elif id(value) not in seen and _has_saved_attributes(value):
                    waiting.append(value)
                    seen.add(id(value))
    return misused


def _has_saved_attributes(value: Any) -> bool:
    return hasattr(value, "__dict__") and is_known(_path(type(value)))


def _attributes(owner: Any) -> Iterator[tuple[str, Any]]:
    """Its attributes, and the options that a booster keeps in a dictionary."""
    for attribute, held in vars(owner).items():
        yield attribute, held
        if attribute in _HOLD_BOOSTER_OPTIONS and isinstance(held, dict):
            yield from ((option, held[option]) for option in held.keys() & estimators._REFUSED)


def _contents(held: Any, opened: set[int]) -> Iterator[Any]:
    """The value itself, or everything inside it if it is a container."""
    if isinstance(held, dict):
        inside = [*held, *held.values()]
    elif isinstance(held, list | tuple | set):
        inside = list(held)
    elif isinstance(held, np.ndarray) and held.dtype == object:
        inside = list(np.asarray(held).flat)
    elif isinstance(held, partial):
        inside = [held.func, *held.args, *held.keywords.values()]
    else:
        yield held
        return
    if id(held) not in opened:
        opened.add(id(held))
        for item in (*inside, *getattr(held, "__dict__", {}).values()):
            yield from _contents(item, opened)


def _may_hold(owner: type, attribute: str, value: Any) -> bool:
    is_word = isinstance(value, str | bool | None)
    if attribute in estimators._REFUSED:
        return is_word and value in _NAMES_NO_FILE
    if attribute in _HOLD_METHOD_NAMES:
        return is_word and value in _PREDICTING_METHODS
    if attribute == "importance_getter":  # a path of attributes, which must stay among public ones
        return isinstance(value, str) and not re.search(r"(^|\.)_", value)
    if inspect.isfunction(getattr(owner, attribute, None)):  # it would replace that method
        return False
    if not callable(value) or _CALLABLE_OBJECTS.match(_path(type(value))):
        return True
    if isinstance(value, type) and issubclass(value, np.number | np.bool | int | float):
        return True
    is_a_plugins = estimators.is_ours(_path(owner)) and not owner.__module__.startswith("assay.")
    return is_a_plugins or (attribute in _HOLD_FUNCTIONS and not isinstance(value, type))


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"
