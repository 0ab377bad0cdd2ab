"""The types that a saved model may hold: no more than YAML can ask for."""

import re
from importlib import import_module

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
    "numpy": "exp expm1 log log1p mean",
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


FUNCTIONS = _paths(_FUNCTIONS_BY_MODULE)
_OURS = {f"{module}.{name}" for name, module in index.entries("SAVED_CLASSES")}
TYPES = _paths(_BY_MODULE) | FUNCTIONS | _OURS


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
