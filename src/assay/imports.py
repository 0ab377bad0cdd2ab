"""Libraries whose import takes longer than a small experiment, loaded without the slow part.

kneed and skops are taken out of `sys.modules` again, so a later import gets them whole.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType


@contextmanager
def without_pyplot() -> Iterator[None]:
    """kneed and Keras load pyplot, if they can, for plots that we do not use."""
    if "matplotlib.pyplot" in sys.modules:
        yield
        return
    sys.modules["matplotlib.pyplot"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules["matplotlib.pyplot"]


@cache
def kneed() -> ModuleType:
    if "kneed" in sys.modules:
        return sys.modules["kneed"]
    with without_pyplot():
        return _import_privately("kneed")


@cache
def skops_for_saving() -> ModuleType:
    """skops without its list of trusted estimators, which imports all of scikit-learn."""
    import sklearn.utils

    if "skops.io" in sys.modules:
        return sys.modules["skops.io"]
    all_estimators, sklearn.utils.all_estimators = sklearn.utils.all_estimators, list
    try:
        return _import_privately("skops.io")
    finally:
        sklearn.utils.all_estimators = all_estimators


def _import_privately(name: str) -> ModuleType:
    package = name.partition(".")[0]
    module = import_module(name)
    for loaded in [other for other in sys.modules if other.partition(".")[0] == package]:
        del sys.modules[loaded]
    return module
