"""What the HTML pages share. Each is one file that asks nothing of the network."""

import base64
import hashlib
import os
import re
import struct
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from assay import scores, text
from assay.locations import PACKAGE
from assay.runs import markdown

SCREEN_DPI = 110


def render(template: str, **values: Any) -> str:
    """`template` is a path within the package, such as `runs/templates/report.html`."""
    return _environment().get_template(template).render(**values)


def picture(png: bytes, title: str, dpi: float = SCREEN_DPI) -> dict[str, Any]:
    """What `figure` in parts.html takes. A higher resolution makes it sharper, not larger."""
    pixels = struct.unpack(">II", png[16:24].ljust(8))
    width, height = (round(size * SCREEN_DPI / dpi) for size in pixels)
    source = Markup(f"data:image/png;base64,{base64.b64encode(png).decode()}")
    return {"title": title, "source": source, "width": width, "height": height}


def quoted(path: str) -> str:
    """A relative path as a link."""
    return quote(os.fsencode(path.replace(os.sep, "/")))


def sentence(words: str) -> Markup:
    """Backticks mark code; everything else is text."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(words))))


def _own_file(name: str) -> Markup:
    return Markup(Path(PACKAGE, name).read_text("utf-8"))


def _sha256(script: str) -> str:
    """By which a page's policy lets its own script run, and no other."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        markdown=markdown.render,
        sentence=sentence,
        link=quoted,
        cell=text.cell,
        count=text.count,
        in_words=scores.in_words,
        explanation=scores.explanation,
        strongest_baseline=scores.strongest_baseline,
        baseline_in_words=scores.baseline_in_words,
        own_file=_own_file,
        sha256=_sha256,
    )
    return environment
