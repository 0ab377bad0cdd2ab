"""The published weights that an experiment names. Results depend on them, as they do on data."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from assay import index
from assay.config.experiment import Experiment
from assay.errors import Mistake


def download(experiment: Experiment) -> None:
    """Fetch those that are not on this computer."""
    for module, name, revision in _named_in(experiment.tree.get("steps")):
        import_module(module).locate(name, revision, download=True)


def revisions(experiment: Experiment) -> list[str]:
    """Of those that are on this computer, for the cache's keys."""
    found = []
    for module, name, revision in _named_in(experiment.tree.get("steps")):
        with suppress(Mistake):  # the step that needs them will say so
            found.append(import_module(module).locate(name, revision).revision)
    return found


def _named_in(written: Any) -> Iterator[tuple[str, str, str | None]]:
    """The module that locates each set of weights, with their name and any revision."""
    if isinstance(written, list):
        for item in written:
            yield from _named_in(item)
    elif isinstance(written, dict) and written.get("enabled") is not False:
        for key, value in written.items():
            options = value if isinstance(value, dict) else {"name": value}
            name = options.get("name")
            revision = options.get("revision")
            if key in index.modules("WEIGHTS") and isinstance(name, str):
                yield index.modules("WEIGHTS")[key], name, revision and str(revision)
            yield from _named_in(value)
