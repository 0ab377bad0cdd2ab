"""Two libraries whose import takes longer than a small experiment, loaded without the slow part.

Each is taken out of `sys.modules` again, so a program that imports it later gets it whole.
"""

import sys
from functools import cache
from importlib import import_module
from types import ModuleType


@cache
def kneed() -> ModuleType:
    """kneed without pyplot, which it would load only for plots that we do not use."""
    if "matplotlib.pyplot" in sys.modules:
        return import_module("kneed")
    sys.modules["matplotlib.pyplot"] = None  # type: ignore[assignment]
    try:
        return _import_privately("kneed")
    finally:
        del sys.modules["matplotlib.pyplot"]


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
