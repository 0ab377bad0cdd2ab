"""The one theme, and turning a drawing function into a file."""

import io
import logging
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, then two of Paul Tol's: all tell apart with any colour blindness.
COLOURS = [
    *["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"],
    *["#d55e00", "#332288", "#999933", "#882255", "#333333"],
]
MARKERS = "os^Dv<>ph"
BLUE = COLOURS[0]
ORANGE = COLOURS[1]
RED = COLOURS[5]
INK, GREY = "#222222", "#8a8f98"
SEQUENTIAL = "Blues"
DIVERGING = "RdBu_r"
DPI = 110
MOST_DOTS = 5000  # rows in a scatter plot
Format = Literal["png", "svg", "pdf"]

_THEME: dict[Any, Any] = {
    "figure.figsize": (6.4, 4.2),
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "text.color": INK,
    "text.parse_math": False,  # a column may be called cost_$_per_$
    "svg.fonttype": "none",  # words stay words, to be searched and edited
    "svg.hashsalt": "assay",
    "pdf.fonttype": 42,
}
# For the scripts that matplotlib's own font lacks, as macOS, Windows and Linux name them.
_SPARE_FONTS = [
    *["Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"],
    *["Noto Sans CJK JP", "WenQuanYi Micro Hei", "Noto Sans Devanagari", "Noto Sans Thai"],
]
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Paper:
    format: Format = "png"
    size: tuple[float, float] | None = None  # in inches; by default the drawing chooses
    dpi: int = DPI


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def one_axes(figure: "Figure", height: float, **options: Any) -> "Axes":
    """For a figure of the usual width."""
    figure.set_figheight(height)
    return figure.add_subplot(**options)


def log_scale(axes: "Axes", which: str) -> None:
    """Make the "x" or "y" axis logarithmic. Matplotlib's own labels would need math text."""
    from matplotlib.ticker import LogFormatter

    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter("{x:,.10g}")
    axis.set_minor_formatter(LogFormatter(labelOnlyBase=False))


@contextmanager
def drawn(title: str, draw: Callable[["Figure"], None], paper: Paper) -> Iterator["Figure"]:
    """The figure, within the theme, which it needs until it is rendered."""
    import matplotlib.style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.font_manager import get_font_names
    from matplotlib.rcsetup import cycler

    installed = get_font_names()
    fonts = ["sans-serif", *(one for one in _SPARE_FONTS if one in installed)]
    theme = _THEME | {"axes.prop_cycle": cycler(color=COLOURS), "font.family": fonts}
    with (
        matplotlib.style.context(["default", theme]),
        warnings.catch_warnings(),
        _without_font_log(),
    ):
        # A letter that no installed font has shows as a box; the tables and the page have it right.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = FigureCanvasAgg(Figure(layout="constrained", dpi=paper.dpi)).figure
        draw(figure)
        _wrap_labels(figure)
        figure.suptitle(textwrap.fill(title, int(figure.get_figwidth() * 9.5), max_lines=3))
        if paper.size:
            _resize(figure, paper.size)
        yield figure


@contextmanager
def _without_font_log() -> Iterator[None]:
    """Some spare fonts have no bold, which matplotlib would report for every title."""
    log = logging.getLogger("matplotlib.font_manager")
    was_disabled = log.disabled
    log.disabled = True
    try:
        yield
    finally:
        log.disabled = was_disabled


def _wrap_labels(figure: "Figure") -> None:
    """Matplotlib lets a label that is longer than its axis run into its neighbours."""
    for axes in figure.axes:
        wide, high = axes.get_position(original=True).size * figure.get_size_inches()
        for text, inches in (axes.title, wide), (axes.xaxis.label, wide), (axes.yaxis.label, high):
            if "\n" not in (words := text.get_text()):
                letters = max(24, int(inches * 15))
                text.set_text(textwrap.fill(shorten(words, 2 * letters), letters))


def _resize(figure: "Figure", size: tuple[float, float]) -> None:
    """Words shrink with the figure, so that what fitted still does."""
    from matplotlib.text import Text

    if (scale := min(size / figure.get_size_inches())) < 1:
        for text in set(figure.findobj(Text)):
            text.set_fontsize(scale * text.get_fontproperties().get_size_in_points())
    figure.set_size_inches(size)


def render(title: str, draw: Callable[["Figure"], None], paper: Paper) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    with drawn(title, draw, paper) as figure:
        if paper.format != "png":
            figure.savefig(file, format=paper.format, metadata=_UNDATED[paper.format])
            return file.getvalue()
        canvas: Any = figure.canvas
        canvas.draw()  # savefig would draw it all twice
    image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    image.convert("RGB").save(file, "png", compress_level=2, dpi=(paper.dpi, paper.dpi))
    return file.getvalue()


def warm_up() -> None:
    """Load matplotlib and its fonts before the first real plot arrives."""
    render("Ready", lambda figure: figure.add_subplot(xlabel="x"), Paper())  # type: ignore[arg-type]
