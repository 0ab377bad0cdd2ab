"""`assay list`, `assay steps` and `assay cache`."""

import re
from argparse import ArgumentParser, Namespace

from assay import screen, text
from assay.cli import arguments
from assay.config import lookup
from assay.data import catalogue


def list(command: ArgumentParser) -> arguments.Handler:
    """List the experiments and data sets."""
    command.add_argument("--names", action="store_true", help="print only the names")
    return _experiments


def _experiments(given: Namespace) -> None:
    if given.names:
        # A shell's completion expands these words, so any that it could act on are left out.
        print(*sorted(filter(re.compile(r"[\w.-]+").fullmatch, lookup.named())), sep="\n")
        return
    described = {name: lookup.description_of(file) for name, file in lookup.named().items()}
    _names("Experiments", dict(sorted(described.items())))
    screen.show()
    _names("Data sets", {name: entry["about"] for name, entry in catalogue.entries().items()})


def steps(command: ArgumentParser) -> arguments.Handler:
    """List the steps, explain one, or find them by a term such as one-hot."""
    command.add_argument("name", nargs="*", metavar="NAME or TERM")
    command.add_argument("--markdown", action="store_true", help="print the whole reference")
    command.add_argument("--names", action="store_true", help="print only the names")
    arguments.add_plugins(command)
    return _steps


def _steps(given: Namespace) -> None:
    from assay.engine import registry

    if given.names:
        print(*registry.names(), sep="\n")
        return
    from assay.cli import reference

    if given.markdown:
        print(reference.as_markdown(), end="")
        return
    name = " ".join(given.name)
    if not name:
        _names("Steps", {name: registry.get(name).summary for name in registry.names()})
        screen.show("\n`assay steps NAME` explains one. Each takes enabled, name and notes.", "dim")
        return
    if name not in registry.names() and (topics := reference.topics(name)):
        screen.table(topics, reference.Topic._fields)
        screen.show("\n`assay steps NAME` explains a step; `assay run EXPERIMENT` shows it.", "dim")
        return
    function = registry.get(name).function
    screen.show(name, "bold")
    screen.table([[reference.explanation_of(function) + "\n"]])
    if options := reference.options_of(function):
        screen.table(options, ["option", "default", "meaning"])


def _names(title: str, meanings: dict[str, str]) -> None:
    screen.show(title, "bold")
    screen.table((screen.plain(f"  {name}", "cyan"), about) for name, about in meanings.items())


def cache(command: ArgumentParser) -> arguments.Handler:
    """Show the cache's size, or clear it."""
    command.add_argument("action", nargs="?", choices=["clear"])
    return _cache


def _cache(given: Namespace) -> None:
    from assay.engine.cache import Cache

    kept = Cache()
    if given.action == "clear":
        kept.clear()
    sizes = [size for _, size in kept.entries()]
    used = f"{sum(sizes) / 1e6:,.1f} of {kept.limit / 1e6:,.0f} MB"
    screen.show(f"{kept.folder}: {text.count(sizes, 'entry', 'entries')}, {used}")
