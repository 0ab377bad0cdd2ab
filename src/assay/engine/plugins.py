"""Modules with more steps or estimators. An experiment alone can never load one."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module, metadata, util
from pathlib import Path
from types import ModuleType
from typing import Any

from assay import index
from assay.errors import Mistake

ENTRY_POINT_GROUP = "assay.plugins"
Portable = tuple[str, bytes | None]  # a module's name, or a file's path and source
loaded: dict[str, ModuleType] = {}
_sources: dict[str, bytes] = {}


def load(reference: str) -> None:
    """Import a plugin by its module name, or by the path of its file."""
    file = Path(reference).resolve()
    if file.suffix == ".py" and file.is_file():
        install([(str(file), file.read_bytes())])
    elif file.suffix != ".py" and util.find_spec(reference.partition(".")[0] or "?"):
        install([(reference, None)])
    else:
        raise Mistake(f"There is no plugin {reference!r}. Give a .py file or an installed module.")


def portable() -> list[Portable]:
    """The loaded plugins, for `install` on a worker that may not have their files."""
    return [(name, _sources.get(name)) for name in loaded]


def install(plugins: Iterable[Portable]) -> None:
    for name, source in plugins:
        if source is None:
            loaded[name] = import_module(name)
        elif _sources.get(name) != source:
            module = ModuleType(f"plugin_{Path(name).stem}")
            module.__file__ = name
            sys.modules[module.__name__] = module
            exec(compile(source, name, "exec"), module.__dict__)
            # The processes that draw its plots cannot import it, so its functions travel whole.
            import_module("cloudpickle").register_pickle_by_value(module)
            loaded[name] = module
            _sources[name] = source


def load_all(references: Iterable[str] = ()) -> None:
    """The installed plugins, and these."""
    for reference in (*_installed(), *references):
        load(reference)


@cache
def _installed() -> list[str]:
    return [entry_point.module for entry_point in metadata.entry_points(group=ENTRY_POINT_GROUP)]


def leave(status: int) -> None:
    """End the process without freeing its objects, unless a plugin's may hold unwritten files."""
    if not loaded:
        os._exit(status)


def hooks(name: str) -> list[Callable[..., Any]]:
    """Every function of this name that a package lists among its `HOOKS`, or a plugin defines."""
    ours = [import_module(module) for hook, module in index.entries("HOOKS") if hook == name]
    return [getattr(module, name) for module in (*ours, *loaded.values()) if hasattr(module, name)]
