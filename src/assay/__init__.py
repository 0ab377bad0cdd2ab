"""Machine-learning experiments written in YAML, run on scikit-learn and Keras."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from assay.api import compare, export, load, predict, run
    from assay.engine.registry import step
    from assay.engine.result import Result, Table, plot
    from assay.engine.state import State
    from assay.errors import Mistake

__version__ = "0.3.0"
__all__ = [
    "Mistake",
    "Result",
    "State",
    "Table",
    "compare",
    "export",
    "load",
    "plot",
    "predict",
    "run",
    "step",
]

_HOMES = {
    **dict.fromkeys(["Result", "Table", "plot"], "engine.result"),
    "Mistake": "errors",
    "State": "engine.state",
    "step": "engine.registry",
}


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that `assay --help` loads none of them."""
    if name not in __all__:
        raise AttributeError(f"module 'assay' has no attribute {name!r}")
    return getattr(import_module(f"assay.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
