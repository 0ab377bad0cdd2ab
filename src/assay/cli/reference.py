"""What the steps and their options are, taken from their signatures and docstrings."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import docstring_parser

from assay import locations, yaml_files
from assay.engine import registry
from assay.signatures import REQUIRED, parameters
from assay.yaml_files import inline


class Option(NamedTuple):
    name: str
    default: str
    meaning: str


class Topic(NamedTuple):
    """Some of the courses' terms, with the steps and the shipped experiment that show them."""

    terms: str
    steps: str
    experiment: str


def topics(term: str = "") -> list[Topic]:
    """Those with a word that starts like this term, whatever its case, hyphens and plural."""
    table = yaml_files.read(locations.CONFIGS / "terms.yaml", [])
    wanted = _as_words(term).rstrip("s")
    return [
        Topic(terms, steps.replace(" ", ", "), experiment)
        for terms, (steps, experiment) in table.items()
        if wanted in _as_words(terms)
    ]


def _as_words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {text}").casefold()


def options_of(function: Callable[..., Any]) -> list[Option]:
    meanings = meanings_in(function)
    return [
        Option(name, _default(one.default), meanings.get(name, ""))
        for name, one in parameters(function).items()
    ]


def as_markdown() -> str:
    """The step reference, which `make docs` writes to docs/steps.md."""
    from assay.config import checking, settings
    from assay.data.readers import images, tables

    parts = [
        "# Steps and their options",
        "`assay steps NAME` shows one step, and `assay steps TERM` looks a term up in this table.",
        "## From a term to its step",
        "\n".join(["| term | steps | experiment |", "|---|---|---|", *map(_topic_row, topics())]),
        "## All steps",
        " · ".join(f"[{name}](#{name})" for name in registry.names()),
        *("## Top-level keys", _table(settings.top_level)),
        *(
            "## Reading a table",
            "These stand beside `path`, under `data`.",
            _table(tables.read_table),
        ),
        *("## Reading images", _table(images.read_folder)),
        *("## Options of every step", _table(checking.every_step)),
    ]
    for name in registry.names():
        function = registry.get(name).function
        parts += [f"## {name}", explanation_of(function), _table(function)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _topic_row(topic: Topic) -> str:
    links = re.sub(r"\w+", r"[\g<0>](#\g<0>)", topic.steps)
    return f"| {topic.terms} | {links} | `{topic.experiment}` |"


def _table(function: Callable[..., Any]) -> str:
    rows = [
        f"| `{name}` | {default if default in ('', 'required') else f'`{default}`'} | {meaning} |"
        for name, default, meaning in options_of(function)
    ]
    return "\n".join(["| option | default | meaning |", "|---|---|---|", *rows]) if rows else ""


def meanings_in(documented: Callable[..., Any]) -> dict[str, str]:
    arguments = _parsed(documented).params
    return {one.arg_name: " ".join((one.description or "").split()) for one in arguments}


def explanation_of(function: Callable[..., Any]) -> str:
    paragraphs = (_parsed(function).description or "").strip().split("\n\n")
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def _parsed(function: Callable[..., Any]) -> docstring_parser.Docstring:
    return docstring_parser.parse(function.__doc__ or "", docstring_parser.Style.GOOGLE)


def _default(value: Any) -> str:
    return "required" if value is REQUIRED else "" if value is None else inline(value)
