"""What the HTML pages share. Each is one file that asks nothing of the network."""

import base64
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from assay import text


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def prepare_for_a_run() -> None:
    """Compile the templates while there is nothing else to do."""
    for template in ("page.html", "page.css", "parts.html", "report.html", "index.html"):
        _environment().get_template(template)


def framed(page: str) -> str:
    """A page inside a notebook, where its styles must not reach the notebook's own."""
    frame = '<iframe srcdoc="{}" sandbox style="width: 100%; height: 80vh; border: 0"></iframe>'
    return str(Markup(frame).format(page))


def embedded(png: bytes) -> Markup:
    return Markup(f"data:image/png;base64,{base64.b64encode(png).decode()}")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"markdown": _markdown, "cell": text.cell, "count": text.count}
    environment.filters |= {"when": _when, "link": lambda path: quote(Path(path).as_posix())}
    return environment


def _markdown(source: str) -> Markup:
    from markdown_it import MarkdownIt

    # No HTML, which could run scripts, and no images, which would be fetched from outside.
    return Markup(MarkdownIt("js-default").disable("image").render(source))


def _when(moment: str) -> str:
    return moment[:16].replace("T", " ")
