"""A saved model may come from anyone, and may use a trusted type in a way that no fit does.

`misused_types` keeps constructors, some of which open files, from being called.
`misused_attributes` looks at the loaded objects, whose attributes decide what `predict` calls.
"""

import inspect
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from assay.models import estimators
from assay.models.saving.trusted import FUNCTIONS, is_known

# Containers, arrays, NumPy's arithmetic and the like: calling one only makes a value.
_MAKES_A_VALUE = re.compile(
    r"(builtins|collections|functools|numpy|scipy\.sparse|scipy\.special|sklearn\._loss)\..+"
    r"|sklearn\..+\.(Tree|Bunch|_ImputerTriplet|_sgd_fast\.\w+)"
)
# Objects that can be called, and are no functions.
_CALLABLE_OBJECTS = re.compile(r"scipy\.interpolate\.|sklearn\.(gaussian_process|compose|_loss)\.")
_OLDEST_PROTOCOL = 2  # of skops. Older ones name functions in another way
_HOLD_FUNCTIONS = {
    "func",
    "inverse_func",
    "score_func",
    "pooling_func",
    "_kmeans_single",
    "_asarray",
}
_HOLD_METHOD_NAMES = {"stack_method_", "response_method"}
_PREDICTING_METHODS = {"predict", "predict_proba", "decision_function", "auto", None}
_NAMES_NO_FILE = {None, False, "", "content"}
_HOLD_BOOSTER_OPTIONS = {"_init_params", "_other_params", "params", "kwargs"}


def misused_types(schema: bytes) -> set[str]:
    """The types that skops would call, or hand out to be called, while it loads this schema."""
    misused = set()

    def note(node: dict[str, Any]) -> dict[str, Any]:
        loader = node.get("__loader__")
        # An ObjectNode is filled with its attributes, and its constructor is never called.
        if isinstance(loader, str) and loader not in ("ObjectNode", "CachedNode"):
            path = f"{node['__module__']}.{node['__class__']}"
            is_function = loader == "FunctionNode" and path in FUNCTIONS
            if not (is_function or _MAKES_A_VALUE.fullmatch(path)):
                misused.add(path)
        return node

    if json.loads(schema, object_hook=note)["protocol"] < _OLDEST_PROTOCOL:
        raise ValueError("assay never wrote this version of skops's format")
    return misused


def misused_attributes(pipeline: Any) -> set[str]:
    """Each `Class.attribute` with a path, a function or a method's name that no fit puts there."""
    misused = set()
    waiting = [pipeline]
    seen = {id(pipeline)}
    while waiting:
        owner = waiting.pop()
        for attribute, held in _attributes(owner):
            for value in _contents(held, set()):
                if not _may_hold(type(owner), attribute, value):
                    misused.add(f"{type(owner).__name__}.{attribute}")
                elif id(value) not in seen and _has_saved_attributes(value):
                    waiting.append(value)
                    seen.add(id(value))
    return misused


def _has_saved_attributes(value: Any) -> bool:
    return hasattr(value, "__dict__") and is_known(_path(type(value)))


def _attributes(owner: Any) -> Iterator[tuple[str, Any]]:
    """Its attributes, and the options that a booster keeps in a dictionary."""
    for attribute, held in vars(owner).items():
        yield attribute, held
        if attribute in _HOLD_BOOSTER_OPTIONS and isinstance(held, dict):
            yield from ((option, held[option]) for option in held.keys() & estimators._REFUSED)


def _contents(held: Any, opened: set[int]) -> Iterator[Any]:
    """The value itself, or everything inside it if it is a container."""
    if isinstance(held, dict):
        inside = [*held, *held.values()]
    elif isinstance(held, list | tuple | set):
        inside = list(held)
    elif isinstance(held, np.ndarray) and held.dtype == object:
        inside = list(np.asarray(held).flat)
    elif isinstance(held, partial):
        inside = [held.func, *held.args, *held.keywords.values()]
    else:
        yield held
        return
    if id(held) not in opened:
        opened.add(id(held))
        for item in (*inside, *getattr(held, "__dict__", {}).values()):
            yield from _contents(item, opened)


def _may_hold(owner: type, attribute: str, value: Any) -> bool:
    is_word = isinstance(value, str | bool | None)
    if attribute in estimators._REFUSED:
        return is_word and value in _NAMES_NO_FILE
    if attribute in _HOLD_METHOD_NAMES:
        return is_word and value in _PREDICTING_METHODS
    if attribute == "importance_getter":  # a path of attributes, which must stay among public ones
        return isinstance(value, str) and not re.search(r"(^|\.)_", value)
    if inspect.isfunction(getattr(owner, attribute, None)):  # it would replace that method
        return False
    if not callable(value) or _CALLABLE_OBJECTS.match(_path(type(value))):
        return True
    if isinstance(value, type) and issubclass(value, np.number | np.bool | int | float):
        return True
    is_a_plugins = estimators.is_ours(_path(owner)) and not owner.__module__.startswith("assay.")
    return is_a_plugins or (attribute in _HOLD_FUNCTIONS and not isinstance(value, type))


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"
