"""The top-level key `figures`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from assay.engine.figures import Style
from assay.errors import Keys, Mistake, raise_any, suggest
from assay.plots.theme import DPI, Format, Paper
from assay.signatures import validate

MOST_PIXELS = 40_000_000
Inches = Annotated[float, Field(ge=2, le=40)]
Title = str | int | float


def figures(
    *,
    format: Format = "png",
    size: Annotated[list[Inches], Field(min_length=2, max_length=2)] | None = None,
    dpi: Annotated[int, Field(ge=50, le=600)] = DPI,
    titles: dict[str, Title | dict[str, Title]] | None = None,
) -> None:
    """How figures are drawn. Changing it draws them again, and fits nothing again.

    Args:
        format: An SVG or a PDF is written beside each PNG, which the report shows.
        size: Width and height in inches; by default each figure has the size that suits it.
        dpi: The resolution of the PNGs, in pixels to the inch.
        titles: By the figure's address, as in `{choose_k/elbow: My title}`. An empty one is none.
    """


def styles(written: Mapping[str, Any] | None, steps: Sequence[str]) -> dict[str, Style]:
    """For each of the experiment's steps, by name."""
    options = validate(figures, written or {}, "figures")
    size = options["size"]
    dpi = options["dpi"]
    if size and (pixels := round(size[0] * size[1] * dpi**2)) > MOST_PIXELS:
        raise Mistake(
            f"That makes {pixels:,} pixels, and a figure has at most {MOST_PIXELS:,}. "
            "Lower size or dpi; an SVG or a PDF is sharp at any.",
            ("dpi",),
        )
    titles: dict[str, dict[str, str]] = {step: {} for step in steps}
    mistakes = []
    for keys, title in _titles(options["titles"] or {}):
        step, _, name = "/".join(map(str, keys)).replace(".", "/", 1).partition("/")
        if step in titles:
            titles[step][name] = title
        else:
            mistakes.append(
                Mistake(
                    f"There is no step {step!r}, and a figure's address is step/name. "
                    f"{suggest(step, steps)}",
                    ("titles", *keys),
                )
            )
    raise_any(mistakes)
    paper = Paper(options["format"], size and (size[0], size[1]), dpi)
    return {step: Style(paper, own) for step, own in titles.items()}


def _titles(written: Mapping[str, Any]) -> Iterator[tuple[Keys, str]]:
    for key, value in written.items():
        if isinstance(value, Mapping):  # as `figures.titles.choose_k.elbow=…` leaves it
            yield from (((key, name), str(title)) for name, title in value.items())
        else:
            yield (key,), str(value)
