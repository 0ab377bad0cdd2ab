"""The columns that the user chose, drawn by seaborn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from assay.plots.generic import grid
from assay.plots.theme import COLOURS, GREY, INK, MOST_DOTS, log_scale
from assay.stats.association import cross_counts
from assay.stats.descriptive import Spread
from assay.steps.exploration.made_columns import NOISE
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Where seaborn's defaults would be random, slow or hard to read.
OPTIONS: dict[str, dict[str, Any]] = {
    "scatter": {"alpha": 0.7, "linewidth": 0, "s": 20},
    "line": {"errorbar": None, "marker": ".", "markeredgewidth": 0},
    "hist": {"multiple": "stack", "edgecolor": "white"},
    "kde": {"warn_singular": False, "common_norm": False},
    "bar": {"errorbar": "se"},
    "strip": {"dodge": True, "size": 4, "alpha": 0.7},
    "violin": {"inner": None},
}
BOX_IN_VIOLIN = {
    "gap": 0.85,
    "showcaps": False,
    "showfliers": False,
    "zorder": 3,
    "legend": False,
    "boxprops": {"facecolor": "white"},
}


class Drawing(NamedTuple):
    kind: str
    labels: dict[str, str]  # by role
    log: str  # the letters of the logarithmic axes
    bins: int | None


def panels(figure: Figure, rows: pd.DataFrame, drawing: Drawing) -> None:
    """A panel for each value of `col`, or for each hue. The columns are named by their roles."""
    hues = [role for role in rows if role.startswith("hue")] or [""]
    if "col" in rows:
        groups = rows.groupby("col")
        parts = [(f"{drawing.labels['col']}: {value}", own, hues[0]) for value, own in groups]
    else:
        parts = [("", rows, hue) for hue in hues]
    width = max(4.6 if hues[1:] else 3.4, 0.22 * len(_categories(rows, "x")))
    height = max(3.5, 0.2 * len(_categories(rows, "y")))
    cells = grid(figure, len(parts), (width, height), sharex=True, sharey=True)
    palettes = _palettes(rows, hues, drawing.labels)
    calls: list[dict[str, Any]] = []
    for axes, (title, own, hue) in zip(cells, parts, strict=True):
        roles = {"x": "x", "y": "y", "style": "style", "hue": hue}
        arguments = {
            option: own[role].rename(drawing.labels[role])
            for option, role in roles.items()
            if role in rows
        }
        if hue in palettes:
            arguments["hue"] = arguments["hue"].cat.rename_categories(_listed)
            arguments["palette"] = palettes[hue]
        elif hue:
            arguments.update(palette="viridis", hue_norm=(rows[hue].min(), rows[hue].max()))
        calls.append(arguments | {"ax": axes, "legend": "col" not in rows or axes is cells[-1]})
        axes.set_title(shorten(title, 36))
    # On a logarithmic axis seaborn would take the means and quartiles of the logarithms. So these
    # are drawn first, and in every panel, since the panels share their scale.
    for arguments in calls:
        if drawing.kind in ("bar", "box"):
            _draw(drawing.kind, arguments)
        elif drawing.kind == "violin":
            _draw("box", arguments | BOX_IN_VIOLIN)
    for arguments in calls:
        for letter in drawing.log:
            log_scale(arguments["ax"], letter)
        if drawing.kind == "reg":
            _regression(arguments)
        elif drawing.kind == "hist":
            _draw("hist", arguments | {"bins": drawing.bins or _bins(rows, drawing.log)})
        elif drawing.kind not in ("bar", "box"):
            _draw(drawing.kind, arguments)
        _label(arguments["ax"], rows, drawing)


def _listed(value: str) -> str:
    """Matplotlib leaves a label out of the legend if it starts with an underscore."""
    return f" {value}" if value.startswith("_") else value


def _categories(rows: pd.DataFrame, role: str) -> list[str]:
    is_categorical = role in rows and rows[role].dtype == "category"
    return list(rows[role].cat.categories) if is_categorical else []


def _bins(rows: pd.DataFrame, log: str) -> Any:
    """Edges that suit rounded numbers, unless they would leave out extreme values."""
    role = "x" if "x" in rows else "y"
    if rows[role].dtype.kind == "f" and role not in log:
        edges, counts = Spread.of(rows[role].to_numpy()).histogram()
        if counts.sum() == len(rows):
            return edges.tolist()
    return 30


def _palettes(
    rows: pd.DataFrame, hues: list[str], labels: dict[str, str]
) -> dict[str, dict[str, Any]]:
    """For each categorical hue, the colour of each value. Noise is grey.

    The clusters, or else the first hue, take the colours in order. In a further hue, each value
    takes the colour of the same value there, or else of the one with which it shares most rows.
    """
    import seaborn as sns
    from scipy.optimize import linear_sum_assignment

    values = {hue: own for hue in hues if (own := _categories(rows, hue))}
    size = max(map(len, values.values()), default=0)
    colours = COLOURS + sns.color_palette("husl", max(size - len(COLOURS), 0))
    first = min(values, key=lambda hue: labels[hue] != "cluster", default="")
    palettes = {}
    for hue, own in values.items():
        shared_rows = cross_counts(rows[hue].cat.codes, rows[first].cat.codes, (len(own), size))
        if labels[first] != "cluster" or hue == first:
            shared_rows[np.equal.outer(own, values[first]).nonzero()] = len(rows)
        _, places = linear_sum_assignment(shared_rows, maximize=True)
        matched = {_listed(value): colours[place] for value, place in zip(own, places, strict=True)}
        palettes[hue] = matched | {NOISE: GREY}
    return palettes


def _draw(kind: str, arguments: dict[str, Any]) -> None:
    import seaborn as sns

    # A strip plot's jitter comes from NumPy's global generator, and must repeat.
    before = np.random.get_state()
    np.random.seed(0)
    getattr(sns, f"{kind}plot")(**OPTIONS.get(kind, {}), **arguments)
    np.random.set_state(before)


def _regression(arguments: dict[str, Any]) -> None:
    """Dots for the first rows, and for each categorical hue a least-squares line through all."""
    axes = arguments["ax"]
    palette = arguments.get("palette")
    rows = pd.DataFrame({k: v for k, v in arguments.items() if isinstance(v, pd.Series)})
    _draw("scatter", arguments | {role: arguments[role].head(MOST_DOTS) for role in rows})
    inks = palette if isinstance(palette, dict) else {}
    spaced = np.geomspace if axes.get_xscale() == "log" else np.linspace
    for value, own in rows.groupby("hue") if inks else [(None, rows)]:
        if own["x"].nunique() > 1:
            line = np.polynomial.Polynomial.fit(own["x"], own["y"], 1)
            x = spaced(own["x"].min(), own["x"].max(), 200)
            axes.plot(x, line(x), color=inks.get(value, INK))


def _label(axes: Axes, rows: pd.DataFrame, drawing: Drawing) -> None:
    """Name both axes, keep long names short, and put the legend beside the panel."""
    import seaborn as sns

    for role, axis in ("x", axes.xaxis), ("y", axes.yaxis):
        label = drawing.labels.get(role) or axis.get_label_text() or "all rows"
        if drawing.kind == "kde" and role not in rows and drawing.log.replace(role, ""):
            label = "density of the base-10 logarithm"
        axis.set_label_text(label, visible=True)
        if names := _categories(rows, role):
            axis.set_ticks(range(len(names)), [shorten(name, 18) for name in names])
    if "x" in rows and (rows["x"].dtype.kind == "M" or len("".join(_categories(rows, "x"))) > 25):
        axes.tick_params("x", labelrotation=90)
    if legend := axes.get_legend():
        for text in [*legend.texts, legend.get_title()]:
            text.set_text(shorten(text.get_text(), 20))
        ncols = 1 + len(legend.texts) // 15
        sns.move_legend(axes, "upper left", bbox_to_anchor=(1, 1), ncols=ncols)
