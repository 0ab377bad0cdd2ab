"""`assay list` and `assay steps`."""

import re
from argparse import Namespace

from assay.config import lookup
from assay.data import catalogue
from assay.terminal import screen


def experiments(given: Namespace) -> None:
    if given.names:
        # A shell's completion expands these words, so any that it could act on are left out.
        print(*sorted(filter(re.compile(r"[\w.-]+").fullmatch, lookup.named())), sep="\n")
        return
    described = {name: lookup.description_of(file) for name, file in lookup.named().items()}
    _names("Experiments", dict(sorted(described.items())))
    screen.show()
    _names("Data sets", {name: entry["about"] for name, entry in catalogue.entries().items()})


def steps(given: Namespace) -> None:
    from assay.engine import registry

    if given.names:
        print(*registry.names(), sep="\n")
        return
    from assay.commands import reference

    if given.markdown:
        print(reference.as_markdown(), end="")
        return
    if given.name is None:
        _names("Steps", {name: registry.get(name).summary for name in registry.names()})
        screen.show("\n`assay steps NAME` explains one. Each takes enabled, name and notes.", "dim")
        return
    function = registry.get(given.name).function
    screen.show(given.name, "bold")
    screen.table([[reference.explanation_of(function) + "\n"]])
    if options := reference.options_of(function):
        screen.table(options, ["option", "default", "meaning"])


def _names(title: str, meanings: dict[str, str]) -> None:
    screen.show(title, "bold")
    screen.table((screen.plain(f"  {name}", "cyan"), about) for name, about in meanings.items())
