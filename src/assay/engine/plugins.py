"""Modules with more steps or estimators. An experiment alone can never load one."""

import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module, metadata, util
from pathlib import Path
from types import ModuleType

from assay.errors import Mistake

ENTRY_POINT_GROUP = "assay.plugins"
loaded: dict[str, ModuleType] = {}


def load(reference: str) -> None:
    """Import a plugin by its module name, or by the path of its file."""
    file = Path(reference).resolve()
    key = str(file) if file.suffix == ".py" else reference
    if key in loaded:
        return
    if file.suffix != ".py" and util.find_spec(reference.partition(".")[0]):
        loaded[key] = import_module(reference)
    elif file.is_file() and (spec := util.spec_from_file_location(f"plugin_{file.stem}", file)):
        module = sys.modules[spec.name] = util.module_from_spec(spec)
        # Compiled afresh: Python's bytecode cache would miss an edit made within the same second.
        exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
        loaded[key] = module
    else:
        raise Mistake(f"There is no plugin {reference!r}. Give a .py file or an installed module.")


def load_all(references: Iterable[str] = ()) -> None:
    """The installed plugins, and these."""
    for reference in (*_installed(), *references):
        load(reference)


@cache
def _installed() -> list[str]:
    return [entry_point.module for entry_point in metadata.entry_points(group=ENTRY_POINT_GROUP)]
