"""Machine-learning experiments written in YAML, run on scikit-learn and Keras."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from assay.api import load, run
    from assay.comparing.api import compare
    from assay.engine.registry import step
    from assay.engine.result import Result, Table, plot
    from assay.engine.state import State
    from assay.errors import Mistake
    from assay.exporting.api import export
    from assay.models.model import Model
    from assay.models.preprocessing import Stage
    from assay.models.traits import Traits
    from assay.prediction.api import predict

__version__ = "0.3.0"
__all__ = [
    "Mistake",
    "Model",
    "Result",
    "Stage",
    "State",
    "Table",
    "Traits",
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
    **dict.fromkeys(["load", "run"], "api"),
    "Mistake": "errors",
    "Model": "models.model",
    "Stage": "models.preprocessing",
    "Traits": "models.traits",
    "State": "engine.state",
    "step": "engine.registry",
}
# A notebook keeps the version that it imported, even after pip has installed a newer one.
_LOWEST_VERSIONS = {"numpy": (2, 0), "pandas": (3, 1), "sklearn": (1, 9)}


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that `assay --help` loads none of them."""
    if name not in __all__:
        raise AttributeError(f"module 'assay' has no attribute {name!r}")
    _refuse_old_libraries()
    if name not in _HOMES:
        return import_module("assay.index").load("FUNCTIONS", name)
    return getattr(import_module(f"assay.{_HOMES[name]}"), name)


def _refuse_old_libraries() -> None:
    for library, lowest in _LOWEST_VERSIONS.items():
        version = getattr(sys.modules.get(library), "__version__", None)
        if version and tuple(map(int, version.split(".")[:2])) < lowest:
            raise ImportError(
                f"assay needs {library} {lowest[0]}.{lowest[1]} or later, but {version} is already "
                "imported. Restart Python (in Colab: Runtime > Restart session), and run it again."
            )


def __dir__() -> list[str]:
    return __all__
