"""The libraries of the extra `patterns`, which may not be installed."""

from importlib.util import find_spec
from typing import Literal

from assay.errors import Mistake

_PACKAGES = {"hmmlearn": "hmmlearn", "skimage": "scikit-image"}


def require(module: Literal["hmmlearn", "skimage"], user: str) -> None:
    if find_spec(module) is None:
        raise Mistake(
            f"{user} needs {_PACKAGES[module]}, which is not installed. "
            f"Install it with: pip install {_PACKAGES[module]}"
        )
