"""The index: what each package adds to assay, and in which of its modules.

A package lists its additions in a `manifest.py`, which imports nothing. So a run imports only the
modules that it uses, and a package can be deleted without a change to any other. A manifest has
a table for each kind of addition, from a module of the package to the names that it defines:

    STEPS = {"correlate": ["correlate", "pairs"]}
"""

from functools import cache
from importlib import import_module
from typing import Any, Literal

from assay.errors import Mistake
from assay.locations import PACKAGE

Kind = Literal[
    "STEPS",  # functions with the `@step` decorator
    "ESTIMATORS",  # classes that an experiment can name
    "SAVED_CLASSES",  # other classes that a saved model may hold
    "TRAITS",  # estimators that have an entry in the module's own `TRAITS`
    "EDITS",  # changes to a table, which a run folder saves by name
    "COMMANDS",  # functions that add a command's arguments, named after the command
    "FUNCTIONS",  # functions of the Python interface, such as `assay.predict`
    "HOOKS",  # functions that another package calls by name; see `plugins.hooks`
    "SCRIPTS",  # functions that write a step or an estimator as code, named after it
    "DATA_SETS",  # functions that load an entry of the catalogue, named after it
    "WEIGHTS",  # estimators and layers with published weights, which the module can `locate`
    "PLOTS",  # steps that draw with this module, which is slow to import and so is loaded early
    "NEEDS",  # by library, not by module: the steps, estimators and data sets that need it
]


@cache
def entries(kind: Kind) -> list[tuple[str, str]]:
    """Each name of this kind, with the full name of the module that defines it."""
    return [
        (name, f"{package}.{module}")
        for package in _packages()
        for module, names in vars(import_module(f"{package}.manifest")).get(kind, {}).items()
        for name in names
    ]


@cache
def modules(kind: Kind) -> dict[str, str]:
    """The module of each name of this kind."""
    return dict(entries(kind))


def load(kind: Kind, name: str) -> Any:
    """The function or class of that name. This imports its module."""
    if name not in modules(kind):
        raise Mistake(f"This copy of assay lacks the package that provides {name}.")
    return getattr(import_module(modules(kind)[name]), name)


@cache
def _packages() -> list[str]:
    manifests = [*PACKAGE.glob("*/manifest.py"), *PACKAGE.glob("*/*/manifest.py")]
    folders = (manifest.parent.relative_to(PACKAGE.parent) for manifest in manifests)
    return sorted(".".join(folder.parts) for folder in folders)
