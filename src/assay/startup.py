"""Libraries whose import takes longer than a small experiment, loaded without the slow part.

kneed and skops are taken out of `sys.modules` again, so a later import gets them whole.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
def skip_scipys_docstrings() -> None:
    """SciPy rewrites 800 docstrings as it loads, which is a quarter of scikit-learn's import.

    Unparsed, they are as empty to it as under `python -OO`. This is only for a process of our own,
    where no one will ask for their help.
    """
    with suppress(ImportError):  # a SciPy that does it another way only loads more slowly
        import_module("scipy._lib._docscrape").NumpyDocString._parse = lambda self: None


@cache
def kneed() -> ModuleType:
    if "kneed" in sys.modules:
        return sys.modules["kneed"]
    with without_pyplot():
        return _import_privately("kneed")


@cache
def skops_for_saving() -> ModuleType:
    """skops without its lists of trusted types, which only loading needs."""
    if "skops.io" in sys.modules:
        return sys.modules["skops.io"]
    sys.modules["skops.io._trusted_types"] = _TrustingNothing("skops.io._trusted_types")
    return _import_privately("skops.io")


class _TrustingNothing(ModuleType):
    def __getattr__(self, name: str) -> list[str]:
        if not name.isupper():
            raise AttributeError(name)
        return []


def _import_privately(name: str) -> ModuleType:
    package = name.partition(".")[0]
    try:
        return import_module(name)
    finally:
        for loaded in [other for other in sys.modules if other.partition(".")[0] == package]:
            del sys.modules[loaded]
