"""What the steps and their options are, taken from their signatures and docstrings."""

from collections.abc import Callable
from typing import Any, NamedTuple

import docstring_parser

from assay.signatures import REQUIRED, parameters
from assay.yaml_files import inline


class Option(NamedTuple):
    name: str
    default: str
    meaning: str


def options_of(function: Callable[..., Any]) -> list[Option]:
    meanings = meanings_in(function)
    return [
        Option(name, _default(one.default), meanings.get(name, ""))
        for name, one in parameters(function).items()
    ]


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
