"""Any transformer, model or splitter as the call that makes it."""

import inspect
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from assay import _compat
from assay.engine import plugins
from assay.exporting.definitions import NeedsAssay
from assay.exporting.layout import Code, call, literal
from assay.exporting.script import Script
from assay.models.estimators import options_of

_FIRST_UNNAMED = {"Pipeline", "ColumnTransformer", "FeatureUnion"}


class Printer:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.variables: dict[str, str] = {}  # by their source, objects that have a name already
        self.network: Any = None  # writes a network's class, and gives the call of it

    def to_source(self, value: Any, *, configured: bool = False) -> Code:
        """From the parameters that differ from the defaults.

        `configured` says that what holds it sets its output to pandas.
        """
        inner = partial(self.to_source, configured=configured)
        if isinstance(value, list | tuple):
            return literal((list if isinstance(value, list) else tuple)(map(inner, value)))
        if isinstance(value, Mapping):
            return literal({key: inner(item) for key, item in value.items()})
        if isinstance(value, np.ndarray):
            return call("np.array", value)
        if isinstance(value, str | int | float | np.generic | None):
            return literal(value)
        if isinstance(value, np.ufunc):
            return Code(f"np.{value.__name__}")
        if inspect.isclass(value) or inspect.isfunction(value):
            return Code(self.name(value))
        if isinstance(value, partial):
            options = {name: inner(one) for name, one in value.keywords.items()}
            return call(self.name(partial), *map(inner, (value.func, *value.args)), **options)
        if hasattr(value, "network_bytes"):
            return self.network(value)
        source = self._construction(value, configured)
        return Code(self.variables.get(source, source))

    def _construction(self, value: Any, configured: bool) -> str:
        gives_tables = _compat.gives_tables(value)
        inner = partial(self.to_source, configured=configured or gives_tables)
        options = {name: inner(one) for name, one in changed_parameters(value).items()}
        first = []
        if type(value).__name__ in _FIRST_UNNAMED:
            first.append(options.pop(next(iter(options))))
        source: str = call(self.name(type(value)), *first, **options)
        if gives_tables and not configured:
            source += '.set_output(transform="pandas")'
        return source

    def name(self, thing: Any) -> str:
        """Of a class or function, which the script then imports or defines."""
        name, path = thing.__name__, thing.__module__.split(".")
        if path[0] == "assay":
            return self.script.define(thing)
        if path[0] == "keras":
            return f"keras.{path[2]}.{'schedules.' if 'schedules' in path else ''}{name}"
        if name == "IterativeImputer":
            switch = "enable_iterative_imputer"
            self.script.definitions.imports[switch] = f"from sklearn.experimental import {switch}"
            self.script.switches.add(switch)
        homes = (".".join(path[: depth + 1]) for depth in range(len(path)))
        home = next((one for one in homes if getattr(sys.modules.get(one), name, 0) is thing), None)
        if home is None or sys.modules[home] in plugins.loaded.values():
            raise NeedsAssay(name)
        self.script.definitions.imports[name] = f"from {home} import {name}"
        return str(name)


def changed_parameters(value: Any) -> dict[str, Any]:
    known = options_of(type(value))
    if hasattr(value, "get_params"):
        given = value.get_params(deep=False)
    else:
        given = value.get_config() if hasattr(value, "get_config") else vars(value)
        given = {name: given[name] for name in known if name in given}
    ordered = [name for name in dict.fromkeys([*known, *given]) if name in given]
    return {
        name: given[name]
        for name in ordered
        if name not in known or not _is_same(given[name], known[name].default)
    }


def _is_same(value: Any, default: Any) -> bool:
    if isinstance(value, float) and isinstance(default, float) and np.isnan(default):
        return bool(np.isnan(value))
    return type(value) is type(default) and bool(value == default)
