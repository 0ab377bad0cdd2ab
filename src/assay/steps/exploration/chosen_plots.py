"""The columns that the user chose, drawn by seaborn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from assay.plots._panels import axes_grid
from assay.plots.theme import BLUE, GREY, INK, MARKERS, MOST_DOTS, colour, log_scale
from assay.text import shorten

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MEASURED = {"hist": "rows", "count": "rows", "kde": "density", "ecdf": "share of rows up to here"}
_INSIDE_A_VIOLIN = {
    "gap": 0.85,
    "showcaps": False,
    "showfliers": False,
    "zorder": 3,
    "boxprops": {"facecolor": "white"},
}


@dataclass(frozen=True)
class Panel:
    rows: pd.DataFrame  # its columns are called by their roles: x, y, hue and style
    labels: Mapping[str, str]  # by role
    title: str = ""
    colours: Mapping[str, int] | None = None  # a place in the palette for each value of the hue
    span: tuple[float, float] | None = None  # of a hue that is a measurement


def panels(
    figure: Figure, kind: str, each: Sequence[Panel], log: str, options: Mapping[str, Any]
) -> None:
    """`log` holds the letters of the logarithmic axes, and `options` go to seaborn."""
    first = each[0]
    one_key = all(panel.labels == first.labels for panel in each)
    height = max(3.4, 0.2 * len(_categories(first.rows.get("y"))))
    if not one_key:  # room for a legend below each panel
        height += 0.1 * max(len(panel.colours or ()) for panel in each)
    if len(each) == 1:
        width = max(6.4, 1 + 0.22 * len(_categories(first.rows.get("x"))))
        figure.set_size_inches(width, height + 0.8)
        grid = [figure.add_subplot()]
    else:
        grid = axes_grid(figure, len(each), height, sharex=True, sharey=True)
    drawn = list(zip(grid, each, strict=True))
    # On a logarithmic axis seaborn would take the means and quartiles of the logarithms. So these
    # are drawn first, and in every panel, since the panels share their scale.
    for axes, panel in drawn:
        if len(panel.rows) and kind in ("bar", "box"):
            _draw(axes, kind, panel, options)
        elif len(panel.rows) and kind == "violin":
            _draw(axes, "box", panel, _INSIDE_A_VIOLIN)
    for axes, panel in drawn:
        for which in log:
            log_scale(axes, which)
        if len(panel.rows) and kind not in ("bar", "box"):
            _draw(axes, kind, panel, options)
        _name(axes, kind, panel, log)
        if panel.span and (not one_key or axes is grid[-1]):
            _colour_bar(figure, grid if one_key else [axes], panel)
        if not one_key:
            across = 3 if max(map(len, panel.colours or [""])) <= 10 else 2
            _legend(axes, panel, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=across)
    if one_key:
        _legend(figure, first, loc="outside right center", ncols=1 + len(first.colours or ()) // 21)


def _draw(axes: Axes, kind: str, panel: Panel, options: Mapping[str, Any]) -> None:
    import seaborn as sns

    rows, palette = panel.rows, _palette(panel)
    how: dict[str, Any] = {role: role for role in rows} | {"ax": axes, "legend": False}
    if panel.span:
        how |= {"palette": "viridis", "hue_norm": panel.span}
    else:
        how |= {"palette": palette} if palette else {"color": BLUE}
    if "style" in rows:
        how["markers"] = _markers(panel)
    dots = {"alpha": 0.8 if len(rows) < 1000 else 0.4, "linewidth": 0}
    if kind in ("scatter", "reg"):
        sns.scatterplot(rows[:MOST_DOTS], s=25 if len(rows) < 1000 else 8, **how, **dots)
    elif kind == "strip":
        sns.stripplot(rows, size=4, jitter=False, **how, **dots, **options)
        _jitter(axes, rows, 0.25 / max(len(palette), 1))
    else:
        getattr(sns, f"{kind}plot")(rows, **how, **options)
    if kind == "reg":
        for name, own in rows.groupby("hue") if palette else [(None, rows)]:
            line = {"color": palette.get(name, INK), "ci": None, "scatter": False}
            sns.regplot(own, x="x", y="y", ax=axes, **line)
        if axes.get_xscale() == "log":
            _follow_log_axis(axes)


def _follow_log_axis(axes: Axes) -> None:
    """Straight lines bend on a logarithmic axis, so they need points in every decade."""
    for line in axes.lines:
        x, y = np.transpose(line.get_xydata())
        grid = np.geomspace(x[0], x[-1], 200)
        line.set_data(grid, np.interp(grid, x, y))


def _jitter(axes: Axes, rows: pd.DataFrame, reach: float) -> None:
    """Seaborn's own would draw on NumPy's global generator, and so differ from run to run."""
    random, across = np.random.default_rng(0), int("y" not in rows or bool(_categories(rows["y"])))
    for dots in axes.collections:
        places = np.array(dots.get_offsets())
        places[:, across] += random.uniform(-reach, reach, len(places))
        dots.set_offsets(places)


def _name(axes: Axes, kind: str, panel: Panel, log: str) -> None:
    for role, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        name = panel.labels.get(role) or _MEASURED.get(kind, "all rows")
        if kind == "kde" and role not in panel.labels and log.replace(role, ""):
            name = "density of the base-10 logarithm"
        axis.set_label_text(fill(shorten(name, 70), 36) if panel.title else name, visible=True)
        if names := [shorten(one, 18) for one in _categories(panel.rows.get(role))]:
            room = 30 if panel.title else 60
            crowded = role == "x" and len(names) * max(map(len, names)) > room
            slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
            axis.set_ticks(range(len(names)), names, **slant if crowded else {})
    if "x" in panel.rows and panel.rows["x"].dtype.kind == "M":
        from matplotlib.dates import ConciseDateFormatter

        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.set_title(shorten(panel.title, 36))


def _categories(column: pd.Series | None) -> list[str]:
    return list(column.cat.categories) if column is not None and column.dtype == "category" else []


def _palette(panel: Panel) -> dict[Any, Any]:
    import seaborn as sns

    places = panel.colours or {}
    if (needed := max(places.values(), default=0) + 1) > 10:
        wheel = sns.color_palette("husl", needed)
        return {name: wheel[place] if place >= 0 else GREY for name, place in places.items()}
    return {name: colour(place) if place >= 0 else GREY for name, place in places.items()}


def _markers(panel: Panel) -> dict[str, str]:
    return dict(zip(_categories(panel.rows.get("style")), MARKERS, strict=False))


def _legend(holder: Any, panel: Panel, **place: Any) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    keys: list[Any] = [(Patch(color=ink), name) for name, ink in _palette(panel).items()]
    roles = ["hue"] if keys else []
    if markers := _markers(panel):
        keys += [(Line2D([], [], color=INK, ls="", marker=m), name) for name, m in markers.items()]
        roles.append("style")
    if keys:
        title = "\nand ".join(shorten(panel.labels[role], 24) for role in roles)
        names = [shorten(name, 18) for _, name in keys]
        tight = {"handlelength": 1, "columnspacing": 1, "handletextpad": 0.4}
        holder.legend([handle for handle, _ in keys], names, title=title, **tight, **place)


def _colour_bar(figure: Figure, beside: Sequence[Axes], panel: Panel) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize

    scale = ScalarMappable(Normalize(*panel.span or ()), "viridis")
    figure.colorbar(scale, ax=beside, label=panel.labels["hue"])
