"""Estimators by class name, built from the one form `Name: {options}`."""

import inspect
import json
import math
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from assay import index
from assay._compat import InvalidParameterError, lightgbm_aliases, validate_parameter_constraints
from assay.containers import without_keys
from assay.engine import departures, plugins
from assay.engine.state import State
from assay.errors import Mistake, blaming, collecting, no_such_option, raise_any, suggest
from assay.models import traits, unpenalised
from assay.yaml_files import name_and_options, plain

INDEX = index.modules("ESTIMATORS")
# Their libraries may be absent, or fail to load.
BOOSTERS = {
    "CatBoostClassifier": "catboost",
    "CatBoostRegressor": "catboost",
    "LGBMClassifier": "lightgbm",
    "LGBMRegressor": "lightgbm",
    "XGBClassifier": "assay.models.xgboost",
    "XGBRegressor": "xgboost",
    "XGBRFClassifier": "assay.models.xgboost",
    "XGBRFRegressor": "xgboost",
}
_SCIKIT_LEARN = [
    f"sklearn.{name}"
    for name in """linear_model preprocessing cluster tree ensemble neighbors naive_bayes svm
    decomposition discriminant_analysis mixture manifold neural_network impute feature_selection
    dummy calibration multiclass gaussian_process kernel_ridge kernel_approximation isotonic
    cross_decomposition random_projection semi_supervised pipeline compose covariance
    feature_extraction.text""".split()  # noqa: SIM905
]
# These would let an experiment load pickles, or read and write files of its choosing.
_REFUSED = {
    "memory",
    "input",
    "forcedsplits_filename",
    "train_dir",
    "allow_writing_files",
    "snapshot_file",
    "input_borders",
    "output_borders",
}
# LightGBM's parameters for files, for other machines and for its command line.
_NOT_FOR_LIGHTGBM = """config task data valid forcedsplits_filename forcedbins_filename input_model
    output_model output_result parser_config_file convert_model convert_model_language save_binary
    snapshot_freq tree_learner num_machines machines machine_list_filename local_listen_port
    time_out""".split()  # noqa: SIM905
# If one of a set is written, assay gives none of the others a value: they would clash.
_ALTERNATIVES = [
    {"random_state", "random_seed", "seed"},
    {"verbose", "verbosity", "silent", "logging_level"},
    {"n_jobs", "num_threads", "num_thread", "nthread", "nthreads"},
    {"force_col_wise", "force_row_wise"},
]
_SAME_EACH_RUN = "The experiment's `seed` makes every run give the same result."
_HOLDS_ONE = ("estimator", "regressor", "classifier", "transformer")
_HOLDS_MANY = ("estimators", "steps", "transformer_list")
_SCORE_FUNCTIONS = """chi2 f_classif f_regression r_regression
    mutual_info_classif mutual_info_regression""".split()  # noqa: SIM905
# Everyday names, and the classes that they stand for, without "Classifier" or "Regressor".
_NICKNAMES = {
    "ann": "Keras",
    "cart": "DecisionTree",
    "cnn": "Keras",
    "forest": "RandomForest",
    "gbm": "HistGradientBoosting",
    "gmm": "GaussianMixture",
    "knearestneighbors": "KNeighbors",
    "kneighbours": "KNeighbors",
    "knn": "KNeighbors",
    "lda": "LinearDiscriminantAnalysis",
    "lightgbm": "LGBM",
    "linear": "LinearRegression",
    "logistic": "LogisticRegression",
    "logit": "LogisticRegression",
    "naivebayes": "GaussianNB",
    "nb": "GaussianNB",
    "nearestneighbours": "KNeighbors",
    "neuralnetwork": "Keras",
    "ols": "LinearRegression",
    "qda": "QuadraticDiscriminantAnalysis",
    "rf": "RandomForest",
    "supportvectormachine": "SVC SVR",
    "svm": "SVC SVR",
    "tree": "DecisionTree",
    "xgboost": "XGB",
}
_UNSUITED_ENDINGS: dict[str | None, tuple[str, ...]] = {
    "classification": ("Regressor", "SVR"),
    "regression": ("Classifier", "SVC"),
}


def find(name: str, task: str | None = None) -> Any:
    """The class of that name. `task` only sharpens the suggestion for a name that is unknown."""
    if name == "IterativeImputer":
        import_module("sklearn.experimental.enable_iterative_imputer")
    if module_name := (INDEX | BOOSTERS).get(name):
        try:
            return getattr(import_module(module_name), name)
        except (ImportError, OSError) as error:  # such as LightGBM on a Mac without libomp
            raise Mistake(f"{name} needs a library that cannot be loaded: {error}") from error
    for module in _modules():
        if name in dir(module) and _is_estimator(found := getattr(module, name)):
            return found
    raise Mistake(f"There is no model or transformer called {name!r}. {_hint(name, task)}")


def _hint(written: str, task: str | None) -> str:
    unsuited = _UNSUITED_ENDINGS.get(task, ())
    names = [name for name in every() | BOOSTERS if not name.endswith(unsuited)]
    stems = _NICKNAMES.get(_stem(written), _stem(written)).lower().split()
    if matches := sorted(repr(name) for name in names if _stem(name) in stems):
        return f"Did you mean {' or '.join(matches)}?"
    return suggest(written, names, otherwise="Use a scikit-learn class, such as SVC.")


def _stem(name: str) -> str:
    return re.sub("[ _-]|(classifier|regressor)$", "", name.lower())


def likely_task(state: State | None) -> str | None:
    """Where no known model settles it, a target of a few whole numbers is probably classes."""
    if state is None or state.target not in state.table:
        return None
    return "classification" if state.table[state.target].nunique() <= 10 else state.task


def every() -> dict[str, Any]:
    """Every estimator that an experiment can name, bar the boosters. This imports them all."""
    return {name: find(name) for name in INDEX} | {
        name: found
        for module in reversed([*_modules()])
        for name, found in vars(module).items()
        if not name.startswith(("_", "Base")) and _is_estimator(found)
    }


def is_ours(path: str) -> bool:
    """Whether `module.Class` is an estimator of assay's or of a plugin that the user loaded."""
    module, _, name = path.rpartition(".")
    if INDEX.get(name) == module:
        return True
    defined = (getattr(plugin, name, None) for plugin in plugins.loaded.values())
    return any(_is_estimator(found) and found.__module__ == module for found in defined)


def _modules() -> Iterator[ModuleType]:
    yield from map(import_module, sorted(_SCIKIT_LEARN, key=lambda name: name not in sys.modules))
    yield from plugins.loaded.values()


def _is_estimator(found: object) -> bool:
    return isinstance(found, type) and hasattr(found, "fit") and hasattr(found, "get_params")


def build(written: Any, seed: int, task: str | None = None) -> Any:
    """An unfitted estimator whose parameters are checked, and whose `random_state` is set."""
    name, options = name_and_options(plain(written), "a model")
    kind = find(name, task)
    known = options_of(kind)
    allowed = [*known, *_keyword_options(name)]
    no_penalty: dict[str, float] = {}
    if name == "LogisticRegression" and options.get("penalty", "") in (None, "none"):
        del options["penalty"]
        no_penalty = {"alpha": 0} if "alpha" in known else {"C": math.inf}
    arguments: dict[str, Any] = {}
    mistakes: list[Mistake] = []
    for option, value in options.items():
        with collecting(mistakes, name, option):
            if option in _REFUSED:
                raise Mistake(f"{option!r} is not allowed, since an experiment may load no code.")
            if option not in allowed:
                raise Mistake(no_such_option(name, option, allowed))
            arguments[option] = _argument(kind, option, value, seed, task)
    for option, parameter in known.items():
        if parameter.default is parameter.empty and option not in options:
            mistakes.append(Mistake(f"{name} needs the option {option!r}."))
    raise_any(mistakes)
    with blaming(f"{name} refuses its parameters", name), traits.raising_value_errors():
        estimator = kind(**arguments)
        departures.set_params(estimator, "This is `penalty: none`.", **no_penalty)
        _set_our_defaults(estimator, seed, arguments)
        get_tags(estimator)  # which is when CatBoost looks for parameters that clash
    return estimator


def _keyword_options(name: str) -> list[str]:
    """What LightGBM takes as `**kwargs`. It would only warn of a mistyped one."""
    if BOOSTERS.get(name) != "lightgbm":
        return []
    aliases = lightgbm_aliases()
    return [alias for main in aliases if main not in _NOT_FOR_LIGHTGBM for alias in aliases[main]]


def _set_our_defaults(estimator: Any, seed: int, arguments: dict[str, Any]) -> None:
    """Set the parameters that were not written, where the library's default will not do."""
    written = {option for option, value in arguments.items() if value is not None}
    written = written.union(*(names for names in _ALTERNATIVES if names & written))
    kind = type(estimator)
    seeding = options_of(kind).get("random_state")
    seeds = {"random_state": seed} if seeding and seeding.default != "deprecated" else {}
    for values, reason in (
        (seeds, _SAME_EACH_RUN),
        traits.named(kind.__name__).defaults,
        unpenalised.solver_defaults(estimator),
    ):
        unwritten = without_keys(values, written)
        departures.set_params(estimator, reason, **unwritten)


def options_of(kind: Any) -> dict[str, inspect.Parameter]:
    """A class's parameters. XGBoost's pass most of theirs on to a parent, as `**kwargs`."""
    known: dict[str, inspect.Parameter] = {}
    for owner in (one for one in kind.__mro__[:-1] if "__init__" in vars(one)):
        _, *own = inspect.signature(owner.__init__).parameters.values()
        named = {one.name: one for one in own if one.kind != one.VAR_KEYWORD}
        known = named | known
        if len(named) == len(own):
            break
    return known


def _argument(kind: Any, option: str, value: Any, seed: int, task: str | None) -> Any:
    constraints = getattr(kind, "_parameter_constraints", {})
    # Its `get_params` copies lists and mappings, so that `clone` would refuse it.
    is_catboost = kind.__module__.startswith("catboost")
    if option.endswith(_HOLDS_ONE) and isinstance(value, str | dict):
        value = build(value, seed, task)
    elif option in _HOLDS_MANY and isinstance(value, list):
        value = _named_estimators(value, seed, task)
    elif option == "score_func":
        if value not in _SCORE_FUNCTIONS:
            raise Mistake(f"There is no score_func {value!r}. {suggest(value, _SCORE_FUNCTIONS)}")
        value = getattr(import_module("sklearn.feature_selection"), value)
    elif isinstance(value, dict) and is_catboost:
        raise Mistake(f"Write CatBoost's {option} as a list, not as a mapping.")
    elif isinstance(value, list) and (is_catboost or tuple in constraints.get(option, [])):
        value = tuple(value)
    try:
        validate_parameter_constraints(constraints, {option: value}, kind.__name__)
    except InvalidParameterError as error:
        choices = [word for one in constraints[option] for word in getattr(one, "options", [])]
        raise Mistake(f"{error} {suggest(value, choices, otherwise=' ')}".strip()) from None
    return value


def _named_estimators(
    written: list[Any], seed: int, task: str | None
) -> list[tuple[str, BaseEstimator]]:
    named: list[tuple[str, BaseEstimator]] = []
    mistakes: list[Mistake] = []
    for position, item in enumerate(written):
        with collecting(mistakes, position):
            estimator = build(item, seed, task)
            named.append((f"{type(estimator).__name__.lower()}{position + 1}", estimator))
    raise_any(mistakes)
    return named


def parameters_of(estimator: Any) -> dict[str, Any]:
    """Every parameter, nested ones too, as values that JSON can hold."""

    def as_plain(value: Any) -> Any:
        if hasattr(value, "tolist") and not isinstance(value, type):
            return value.tolist()
        return getattr(value, "__name__", type(value).__name__)

    text = json.dumps(estimator.get_params(deep=True), default=as_plain, skipkeys=True)
    infinities = {"Infinity": "inf", "-Infinity": "-inf"}
    return {"class": type(estimator).__name__} | json.loads(text, parse_constant=infinities.get)
