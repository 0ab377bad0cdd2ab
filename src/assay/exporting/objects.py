"""Any value, such as a pipeline or a splitter, as the code that makes it."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from assay import _compat, index
from assay.containers import with_keys
from assay.engine import plugins
from assay.exporting.definitions import Definitions, NeedsAssay
from assay.exporting.layout import Code, call, literal
from assay.models.estimators import options_of


def writer_for(prefix: str, value: Any) -> Callable[..., Any] | None:
    """The writer that a manifest lists for this value's class, such as `edit_date_parts`."""
    name = prefix + re.sub("(?<=[a-z])(?=[A-Z])", "_", type(value).__name__).lower()
    return index.load("SCRIPTS", name) if name in index.modules("SCRIPTS") else None


class Printer:
    def __init__(self) -> None:
        self.definitions = Definitions()
        self.variables: dict[str, str] = {}  # by their source, objects that have a name already

    def source(self, value: Any, *, configured: bool = False) -> Code:
        """The code for a value. An object shows the parameters that differ from its defaults.

        Args:
            configured: Whether what holds the value sets its output to pandas.
        """
        gives_tables = _compat.gives_tables(value)
        inner = partial(self.source, configured=configured or gives_tables)
        match value:
            case list() | tuple():
                return literal(type(value)(map(inner, value)))
            case Mapping():
                return literal({key: inner(item) for key, item in value.items()})
            case np.ndarray():
                return call("np.array", value)
            case str() | int() | float() | np.generic() | None:
                return literal(value)
            case np.ufunc():
                return Code(f"np.{value.__name__}")
            case partial():
                options = {name: inner(one) for name, one in value.keywords.items()}
                return call(self._name(partial), *map(inner, (value.func, *value.args)), **options)
        if inspect.isclass(value) or inspect.isfunction(value):
            return self._name(value)
        if writer := writer_for("make_", value):
            source: str = writer(self, value)
        else:
            options = {name: inner(one) for name, one in _changed_parameters(value).items()}
            parts = [options.pop(name) for name in ("steps", "transformers") if name in options]
            source = call(self._name(type(value)), *parts, **options)
            if gives_tables and not configured:
                source += '.set_output(transform="pandas")'
        return Code(self.variables.get(source, source))

    def _name(self, thing: Any) -> Code:
        """Of a class or function, which the script then imports or defines."""
        name = Code(thing.__name__)
        path = thing.__module__.split(".")
        if path[0] == "assay":
            self.definitions.add(thing.__module__, name)
            return name
        if path[0] == "keras":
            return Code(f"keras.{path[2]}.{'schedules.' * ('schedules' in path)}{name}")
        homes = (".".join(path[: depth + 1]) for depth in range(len(path)))
        home = next((one for one in homes if getattr(sys.modules.get(one), name, 0) is thing), None)
        if home is None or sys.modules[home] in plugins.loaded.values():
            raise NeedsAssay(name)
        self.definitions.imports[name] = f"from {home} import {name}"
        return name


def _changed_parameters(value: Any) -> dict[str, Any]:
    defaults = {name: repr(one.default) for name, one in options_of(type(value)).items()}
    if hasattr(value, "get_params"):
        values = value.get_params(deep=False)
    else:
        values = value.get_config() if hasattr(value, "get_config") else vars(value)
        values = with_keys(values, defaults)
    return {name: one for name, one in values.items() if repr(one) != defaults.get(name)}
