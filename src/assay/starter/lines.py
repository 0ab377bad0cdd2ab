"""The lines of the experiment that `assay new` writes. No comment holds the user's own text."""

import json
from typing import Any

from assay.containers import without_none
from assay.yaml_files import inline

COMMENTS_AT = 39


def as_yaml(value: Any) -> str:
    text = inline(value)
    return text if text.isprintable() else json.dumps(value)


def line(text: str, comment: str) -> str:
    return f"{text:{COMMENTS_AT}}  # {comment}" if comment else text


def step(name: str, comment: str = "", /, **options: Any) -> str:
    """A step's line, without the options that are None."""
    options = without_none(options)
    return line(f"  - {name}: {as_yaml(options)}" if options else f"  - {name}", comment)


def in_formula(column: object) -> str:
    return "`" + str(column).replace("`", "``") + "`"
