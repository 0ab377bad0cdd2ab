"""Every private name of a library that assay relies on. Look here first after an upgrade.

Most serve to load a library without its slow parts. A shortcut that changes the library for the
whole process is only taken in a process of assay's own, never in a caller's.
"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from importlib import import_module, util
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sklearn.utils._param_validation import (
        Interval,
        InvalidParameterError,
        StrOptions,
        validate_parameter_constraints,
    )

__all__ = ["Interval", "InvalidParameterError", "StrOptions", "validate_parameter_constraints"]
own_process = False  # set by the `assay` command and by its workers


def __getattr__(name: str) -> Any:
    """scikit-learn's checks of parameters, loaded on first use."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("sklearn.utils._param_validation"), name)


def lightgbm_aliases() -> dict[str, list[str]]:
    """All the names of each of LightGBM's parameters, by its main name."""
    return import_module("lightgbm.basic")._ConfigAliases._get_all_param_aliases()


@cache
def csv() -> ModuleType:
    """A copy of csv's reader that takes cells of any length. The limit is kept by the module."""
    spec = util.find_spec("_csv")
    assert spec and spec.loader
    spec.loader.exec_module(module := util.module_from_spec(spec))
    module.field_size_limit(2**31 - 1)
    return module


def skip_scipys_docstrings() -> None:
    """SciPy rewrites 800 docstrings as it loads, which is a quarter of scikit-learn's import.

    Unparsed, they are as empty to it as under `python -OO`.
    """
    if own_process:
        with suppress(ImportError):  # a SciPy that does it another way only loads more slowly
            import_module("scipy._lib._docscrape").NumpyDocString._parse = lambda self: None


def without_pyplot() -> AbstractContextManager[None]:
    """Keras loads pyplot, if it can, for plots that we do not use."""
    return _standing_in("matplotlib.pyplot", None) if own_process else nullcontext()


@contextmanager
def _standing_in(name: str, stand_in: Any) -> Iterator[None]:
    """Importing a module that is not loaded yet gives the stand-in; None makes the import fail."""
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        if sys.modules[name] is stand_in:
            del sys.modules[name]


@contextmanager
def tensorflow_determinism() -> Iterator[None]:
    """TensorFlow's repeatable kernels for a while. Only switching them on is public."""
    config = import_module("tensorflow.python.framework.config")
    before = config.is_op_determinism_enabled()
    config.enable_op_determinism()
    try:
        yield
    finally:
        if not before:
            config.disable_op_determinism()


def import_keras_hub() -> ModuleType:
    """keras-hub 0.32 imports two functions from where Keras had them before 3.16."""
    backend = import_module("keras.src.backend")
    masking = import_module("keras.src.backend.common.masking")
    for name in ("get_keras_mask", "set_keras_mask"):
        vars(backend).setdefault(name, getattr(masking, name))
    return import_module("keras_hub")


@cache
def kneed() -> ModuleType:
    """kneed without pyplot, which it loads for plots that we do not use."""
    return _own_copy("kneed", "matplotlib.pyplot", None)


@cache
def skops_for_saving() -> ModuleType:
    """skops without its lists of trusted types, which only loading needs."""
    return _own_copy("skops.io", "skops.io._trusted_types", _TrustingNothing("nothing"))


def _own_copy(name: str, slow_part: str, stand_in: Any) -> ModuleType:
    """A library loaded without a slow part, and then forgotten: a later import gets it whole."""
    package = name.partition(".")[0]
    if package in sys.modules:
        return import_module(name)
    try:
        with _standing_in(slow_part, stand_in):
            return import_module(name)
    finally:
        for loaded in [one for one in sys.modules if one.partition(".")[0] == package]:
            del sys.modules[loaded]


@cache
def skops_for_loading() -> ModuleType:
    """skops without its list of scikit-learn's estimators, for which it would import them all."""
    if not own_process:
        return import_module("skops.io")
    utils: Any = import_module("sklearn.utils")
    all_estimators = utils.all_estimators
    utils.all_estimators = list
    try:
        return import_module("skops.io")
    finally:
        utils.all_estimators = all_estimators


class _TrustingNothing(ModuleType):
    def __getattr__(self, name: str) -> list[str]:
        if not name.isupper():
            raise AttributeError(name)
        return []


def gives_tables(transformer: Any) -> bool:
    """Whether `set_output` has asked it for pandas."""
    return getattr(transformer, "_sklearn_output_config", {}).get("transform") == "pandas"


def inside_scorer(name: str) -> tuple[str, dict[str, Any], int]:
    """The function behind one of scikit-learn's scorers, its options, and its sign."""
    from sklearn.metrics import get_scorer

    scorer = get_scorer(name)
    return scorer._score_func.__name__, scorer._kwargs, scorer._sign
