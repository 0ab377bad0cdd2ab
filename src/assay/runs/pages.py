"""What the HTML pages share. Each is one file that asks nothing of the network."""

import base64
import hashlib
import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from assay import text
from assay.runs import markdown

TEMPLATES = Path(__file__).parent / "templates"
HALF_PAGE_PIXELS = 820
SCREEN_DPI = 110
_CODE = re.compile(r"`([^`\n]+)`")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def prepare_for_a_run() -> None:
    """Compile the templates while there is nothing else to do."""
    for template in ("page.html", "parts.html", "report.html", "index.html"):
        _environment().get_template(template)


def framed(page: str) -> str:
    """A page inside a notebook, where its styles must not reach the notebook's own."""
    frame = '<iframe srcdoc="{}" sandbox style="width: 100%; height: 80vh; border: 0"></iframe>'
    return str(Markup(frame).format(page))


def picture(png: bytes, title: str, dpi: float = SCREEN_DPI) -> dict[str, Any]:
    """What `figure` in parts.html takes. A higher resolution makes it sharper, not larger."""
    header = png[16:20], png[20:24]
    width, height = (round(int.from_bytes(field) * SCREEN_DPI / dpi) for field in header)
    size = {"width": width, "height": height, "wide": width > HALF_PAGE_PIXELS}
    source = Markup(f"data:image/png;base64,{base64.b64encode(png).decode()}")
    return {"title": title, "source": source, **size}


def link(target: Path, folder: Path) -> str:
    """The address of a file, for a page in that folder."""
    try:
        return _quoted(os.path.relpath(target, folder))
    except ValueError:  # on Windows, no relative path leads to another drive
        return target.absolute().as_uri()


def _quoted(relative: str | Path) -> str:
    return quote(os.fsencode(str(relative).replace(os.sep, "/")))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"markdown": markdown.render, "sentence": _sentence, "link": _quoted}
    environment.filters |= {"cell": text.cell, "count": text.count, "sha256": _sha256}
    environment.globals["own_file"] = lambda name: Markup((TEMPLATES / name).read_text("utf-8"))
    return environment


def _sentence(sentence: str) -> Markup:
    """Backticks mark code; everything else is text."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(sentence))))


def with_links(sentence: str, links: Mapping[str, str]) -> Markup:
    """The sentence, with each name in it leading to its address.

    >>> with_links("k=1 beats k=10 & k=1.5.", {"k=1": "a", "k=10": "b"})
    Markup('<a href="a">k=1</a> beats <a href="b">k=10</a> &amp; k=1.5.')
    """
    names = "|".join(map(re.escape, sorted(filter(links.get, links), key=len, reverse=True)))
    parts = re.split(rf"(?<!\S)({names})(?=[.,:;]?(?:\s|$))", sentence) if names else [sentence]
    anchor = Markup('<a href="{}">{}</a>')
    return Markup().join(
        anchor.format(links[part], part) if index % 2 else _sentence(part)
        for index, part in enumerate(parts)
    )


def _sha256(script: str) -> str:
    """By which a page's policy lets its own script run, and no other."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
