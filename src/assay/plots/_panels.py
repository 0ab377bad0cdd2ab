"""Many small panels on one figure, without axes: each of those would take 30 ms to lay out."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.arrays import Array
from assay.plots.theme import BLUE, GREY
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Span = tuple[float, float]
Box = tuple[float, float, float, float]  # left, bottom, width and height, in inches
FOR_TITLE, FOR_LEGEND = 0.55, 0.3
SMALL = 8
LETTERS_PER_INCH = 13


class Panel:
    """A rectangle of the figure with its own scales."""

    def __init__(self, figure: Figure, box: Box, x: Span = (0, 1), y: Span = (0, 1)) -> None:
        from matplotlib.transforms import Affine2D, Bbox, BboxTransform, TransformedBbox

        self.figure, self.box, self.x, self.y = figure, box, x, y
        # As shares of the figure, the panels follow it to any size, resolution and format.
        self.inches = Affine2D().scale(*1 / figure.get_size_inches()) + figure.transFigure
        self.pixels = TransformedBbox(Bbox.from_bounds(*box), self.inches)
        self.scales = BboxTransform(Bbox([(x[0], y[0]), (x[1], y[1])]), self.pixels)

    def line(self, x: Any, y: Any, **style: Any) -> None:
        from matplotlib.lines import Line2D

        self._add(Line2D(x, y, **style))

    def dots(self, x: Any, y: Any, size: float = 3, **style: Any) -> None:
        self.line(x, y, **{"color": BLUE, "ls": "", "marker": "o", "ms": size, "mew": 0} | style)

    def area(self, x: Any, y: Any, **style: Any) -> None:
        from matplotlib.patches import Polygon

        usual: dict[str, Any] = {"color": BLUE, "lw": 0}
        self._add(Polygon(np.column_stack([x, y]), **usual | style))

    def histogram(self, edges: Array, heights: Array, **style: Any) -> None:
        self.area(np.repeat(edges, 2), [0, *np.repeat(heights, 2), 0], **style)

    def bars(self, lengths: Any, **style: Any) -> None:
        """Bar i runs from x = 0, around y = i."""
        places = np.arange(len(lengths))[:, None] + np.array([-0.38, -0.38, 0.38, 0.38])
        self.area(np.outer(lengths, [0, 1, 1, 0]).ravel(), places.ravel(), **style)

    def image(self, colours: Array) -> None:
        """Fill the panel with an RGB or RGBA array, whose first row is the lowest."""
        from matplotlib.image import BboxImage

        image = BboxImage(self.pixels, interpolation="nearest", origin="lower")
        image.set_data(colours)
        self.figure.add_artist(image)

    def text(self, x: float, y: float, words: str, **style: Any) -> None:
        usual: dict[str, Any] = {"size": SMALL, "va": "center", "transform": self.scales}
        self.figure.text(x, y, words, **usual | style)

    def beside(self, across: float, up: float, words: str, **style: Any) -> None:
        """Text at so many inches from the lower left corner."""
        self.text(self.box[0] + across, self.box[1] + up, words, transform=self.inches, **style)

    def title(self, words: str, overhang: float = 0) -> None:
        words = _fit(words, self.box[2] + overhang)
        self.beside(-overhang, self.box[3] + 0.14, words, size=8.5, weight="bold")

    def frame(self) -> None:
        (left, right), (bottom, top) = self.x, self.y
        self.line([left, left, right], [top, bottom, bottom], color=GREY, lw=0.8, clip_on=False)

    def x_axis(self, name: str = "", ticks: dict[float, str] | None = None) -> None:
        ticks = ticks or round_ticks(self.x, self.box[2] / 0.55)
        self._marks(list(ticks), [self.y[0]] * len(ticks), marker=3)
        for value, words in ticks.items():
            across = (value - self.x[0]) / (self.x[1] - self.x[0]) * self.box[2]
            self.beside(across, -0.13, words, ha="center")
        if name:
            self.beside(self.box[2] / 2, -0.24, _wrap(name, self.box[2]), ha="center", va="top")

    def y_axis(self, name: str = "", ticks: dict[float, str] | None = None) -> None:
        ticks = ticks or round_ticks(self.y, self.box[3] / 0.4)
        self._marks([self.x[0]] * len(ticks), list(ticks), marker=0)
        for value, words in ticks.items():
            up = (value - self.y[0]) / (self.y[1] - self.y[0]) * self.box[3]
            self.beside(-0.07, up, words, ha="right")
        if name:
            away = 0.14 + max(map(len, ticks.values()), default=0) / LETTERS_PER_INCH
            words = _wrap(name, self.box[3])
            self.beside(-away, self.box[3] / 2, words, ha="right", ma="center", rotation=90)

    def _marks(self, x: Any, y: Any, marker: int) -> None:
        self.line(x, y, ls="", marker=marker, ms=3, mew=0.8, color=GREY, clip_on=False)

    def _add(self, artist: Any) -> None:
        artist.set_transform(self.scales)
        artist.set_clip_box(self.pixels)
        self.figure.add_artist(artist)


def resize(figure: Figure, width: float, height: float) -> None:
    """Give the figure this room for panels, below its title."""
    figure.set_layout_engine("none")
    figure.set_size_inches(width, height + FOR_TITLE)


def grid(
    figure: Figure, panels: int, across: int, cell: Span, margins: Box, legend: bool = False
) -> Iterator[Box]:
    """Boxes in reading order. `margins` are left of, below, right of and above each."""
    down = math.ceil(panels / across)
    across = math.ceil(panels / down)
    width, height = max(cell[0], 6.4 / across), cell[1] * (1.6 if panels == 1 else 1)
    resize(figure, across * width, down * height + FOR_LEGEND * legend)
    left, below, right, above = margins
    for index in range(panels):
        row, place = divmod(index, across)
        bottom = (down - 1 - row) * height + below + FOR_LEGEND * legend
        yield place * width + left, bottom, width - left - right, height - below - above


def axes_grid(figure: Figure, panels: int, height: float, **shared: Any) -> list[Axes]:
    """Real axes, for panels that are few or need more than dots and lines."""
    columns = 2 if panels == 4 else min(panels, 3)
    rows = -(-panels // columns)
    figure.set_size_inches(8.4 if columns == 3 else 6.8, 0.7 + height * rows)
    grid = figure.subplots(rows, columns, squeeze=False, **shared).ravel()
    for unused in grid[panels:]:
        unused.remove()
    return list(grid[:panels])


def round_ticks(span: Span, most: float) -> dict[float, str]:
    from matplotlib.ticker import MaxNLocator

    low, high = sorted(span)
    values = MaxNLocator(max(3, round(most) + 1), steps=[1, 2, 5, 10]).tick_values(low, high)
    ticks = {float(value): _short(value) for value in values if low <= value <= high}
    crowded = sum(len(words) + 1 for words in ticks.values()) > 7.5 * most
    return dict(list(ticks.items())[:: 1 + (crowded and len(ticks) > 2)])


def _short(value: float) -> str:
    """
    >>> _short(2500), _short(20_000), _short(1.5e12), _short(0.1 + 0.2)
    ('2500', '20k', '1.5T', '0.3')
    """
    for letter, unit, start in [("T", 1e12, 1), ("G", 1e9, 1), ("M", 1e6, 1), ("k", 1e3, 10)]:
        if start <= abs(value) / unit < 1000:
            return f"{value / unit:.10g}{letter}".replace("-", "−")
    return f"{value + 0.0:.10g}".replace("-", "−")


def _fit(words: str, inches: float) -> str:
    return shorten(words, int(inches * LETTERS_PER_INCH))


def _wrap(words: str, inches: float) -> str:
    import textwrap

    width = int(inches * LETTERS_PER_INCH) + 4
    return textwrap.fill(shorten(words, 2 * width), width, max_lines=2, placeholder="…")
