"""The one theme, and turning a drawing function into a PNG."""

import io
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, then two of Paul Tol's: all tell apart with any colour blindness.
COLOURS = [
    *["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"],
    *["#d55e00", "#332288", "#999933", "#882255", "#333333"],
]
MARKERS = "os^Dv<>ph"
BLUE, ORANGE, GREEN, RED = COLOURS[0], COLOURS[1], COLOURS[2], COLOURS[5]
INK, GREY = "#222222", "#8a8f98"
SEQUENTIAL, DIVERGING = "Blues", "RdBu_r"

_THEME: dict[Any, Any] = {
    "figure.figsize": (6.4, 4.2),
    "figure.dpi": 110,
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
}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def log_scale(axes: "Axes", which: str) -> None:
    """Make the "x" or "y" axis logarithmic. Matplotlib's own labels would need math text."""
    from matplotlib.ticker import LogFormatter

    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(LogFormatter(labelOnlyBase=False))


def png(title: str, draw: Callable[["Figure"], None]) -> bytes:
    import textwrap

    import matplotlib.style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler
    from PIL import Image

    theme = _THEME | {"axes.prop_cycle": cycler(color=COLOURS)}
    with matplotlib.style.context(["default", theme]), warnings.catch_warnings():
        # A script that the font lacks shows as boxes; the tables and the page have it right.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(layout="constrained")
        canvas = FigureCanvasAgg(figure)
        draw(figure)
        figure.suptitle(textwrap.fill(title, int(figure.get_figwidth() * 9.5), max_lines=3))
        canvas.draw()  # savefig would draw it all twice
    image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    file = io.BytesIO()
    image.convert("RGB").save(file, "png", compress_level=3)
    return file.getvalue()


def warm_up() -> None:
    """Load matplotlib and its fonts before the first real plot arrives."""
    png("Ready", lambda figure: figure.add_subplot().set(xlabel="x"))  # type: ignore[arg-type]
