"""Every private name of a library that assay relies on. Look here first after an upgrade.

Most serve to load a library without its slow parts. Those shortcuts change the library for the
whole process, so they are only taken in a process of assay's own, never in a caller's.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


@contextmanager
def without_pyplot() -> Iterator[None]:
    """kneed and Keras load pyplot, if they can, for plots that we do not use."""
    if not own_process or "matplotlib.pyplot" in sys.modules:
        yield
        return
    sys.modules["matplotlib.pyplot"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules["matplotlib.pyplot"]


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


def kneed() -> ModuleType:
    with without_pyplot():
        return import_module("kneed")


@cache
def skops_for_saving() -> ModuleType:
    """skops without its lists of trusted types. A later import, for loading, gets it whole."""
    if not own_process or "skops.io" in sys.modules:
        return import_module("skops.io")
    sys.modules["skops.io._trusted_types"] = _TrustingNothing("skops.io._trusted_types")
    try:
        return import_module("skops.io")
    finally:
        for loaded in [name for name in sys.modules if name.partition(".")[0] == "skops"]:
            del sys.modules[loaded]


@cache
def skops_for_loading() -> ModuleType:
    """skops without its list of scikit-learn's estimators, for which it would import them all."""
    if not own_process:
        return import_module("skops.io")
    utils: Any = import_module("sklearn.utils")
    all_estimators, utils.all_estimators = utils.all_estimators, list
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
