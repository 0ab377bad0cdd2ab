"""Notes as HTML, with their formulas and pictures. Nothing in them is fetched or run."""

import base64
import hashlib
import io
import re
from collections.abc import Mapping
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from markupsafe import Markup

from assay.config.experiment import Experiment
from assay.containers import unique
from assay.errors import Mistake
from assay.progress import listener

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

PICTURES = "notes"  # within a run folder
MOST_MEGABYTES = 20
LONGEST_FORMULA = 2000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]+:|[/\\]{2}", re.IGNORECASE)  # a URL or a network share


def render(notes: str, folder: Path | None = None, step: str = "") -> Markup:
    """Pictures come from those that `keep_pictures` put in the folder, and from nowhere else."""
    return Markup(_parser().render(notes, {"folder": folder, "step": step, "numbers": count()}))


def keep_pictures(experiment: Experiment, folder: Path) -> None:
    """Copy the pictures of an experiment's notes into its run folder."""
    holders = {"": experiment.tree} | {name: options for name, _, options in experiment.steps()}
    for step, holder in holders.items():
        for source in _sources(str(holder.get("notes"))):
            name = _kept_as(source, step)
            home = holder.places["notes"].folder
            # Where a run folder is run again, the notes still name the original.
            repeated = (
                holder.places["notes"].file == home / "config.yaml" and (home / name).exists()
            )
            try:
                content, _ = _read_picture(home / (name if repeated else source))
            except Mistake as mistake:
                listener().say(f"{holder.places['notes']}: {source} is not shown. {mistake}")
            else:
                (folder / PICTURES).mkdir(exist_ok=True)
                (folder / name).write_bytes(content)


def _sources(notes: str) -> list[str]:
    """The files that the notes show."""
    if "![" not in notes:
        return []
    inline = [token for block in _parser().parse(notes) for token in block.children or []]
    written = [unquote(str(token.attrs["src"])) for token in inline if token.type == "image"]
    return [source for source in unique(written) if not _ELSEWHERE.match(source)]


def _kept_as(source: str, step: str) -> str:
    """A name that any file system takes, and that follows from the notes alone."""
    mark = hashlib.sha256(ascii((step, source)).encode()).hexdigest()[:8]
    name = re.sub(r"[^\w.]", "-", re.split(r"[/\\]", source)[-1], flags=re.ASCII)
    return f"{PICTURES}/{mark}-{name[-40:].rstrip('.')}"


def _read_picture(file: Path) -> tuple[bytes, str]:
    """Its content and media type, going by what it holds and not by its name."""
    from PIL import Image

    try:
        if not file.is_file():
            raise Mistake(f"There is no file {file}.")
        if file.stat().st_size > MOST_MEGABYTES * 1e6:
            raise Mistake(f"It is over the limit of {MOST_MEGABYTES} MB.")
        content = file.read_bytes()
        picture = Image.open(io.BytesIO(content), formats=_FORMATS)
        picture.verify()
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise Mistake("It cannot be read as a PNG, JPEG, GIF or WebP picture.") from error
    return content, Image.MIME[str(picture.format)]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    parser = MarkdownIt("js-default")  # which takes HTML for text
    parser.add_render_rule("image", _image)
    # "$5 to $10" and "$ 5" stay money.
    dollars = {"allow_space": False, "allow_digits": False, "allow_labels": False}
    return parser.use(dollarmath_plugin, renderer=_formula, double_inline=True, **dollars)


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: Mapping[str, Any]) -> str:
    address = tokens[index].attrs["src"]
    source = unquote(address)
    words = renderer.renderInlineAsText(tokens[index].children, options, env)
    if source.lower().startswith(("http://", "https://")):
        return str(Markup('<a href="{}">{}</a>').format(address, words or source))
    folder = env["folder"]
    file = folder and folder / _kept_as(source, env["step"])
    try:
        if not (file and file.resolve().is_relative_to(folder.resolve())):
            raise Mistake("It is not in the run folder.")
        content, media_type = _read_picture(file)
    except Mistake:
        missing = Markup('<span class="soft">[{} is not shown: no such picture was found]</span>')
        return str(missing.format(f"{words} ({source:.80})"))
    # The form of `figure` in parts.html, so that it enlarges in the same way.
    zoom = Markup(
        '<span class="zoom" id="{0}" popover><button popovertarget="{0}">'
        '<img src="data:{1};base64,{2}" alt="{3}"></button></span>'
    )
    name = f"note-{env['step']}-{next(env['numbers'])}"
    return str(zoom.format(name, media_type, base64.b64encode(content).decode(), words))


def _formula(latex: str, options: Mapping[str, Any]) -> str:
    from math_core import LatexError, LatexToMathML

    problem = f"It is longer than {LONGEST_FORMULA:,} characters."
    if len(latex) <= LONGEST_FORMULA:
        converter = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
        try:
            return converter.convert_with_local_state(latex, displaystyle=options["display_mode"])
        except LatexError as error:
            problem = str(error)
    return str(Markup('<code title="{}">${}$</code>').format(problem, latex))
