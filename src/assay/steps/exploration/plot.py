"""A figure of the columns that the user chooses."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from assay.data.dataset import kind_of
from assay.engine import result
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, collecting, raise_any
from assay.plots.theme import MARKERS, MOST_DOTS
from assay.stats.association import cross_counts
from assay.stats.descriptive import Spread
from assay.stats.sampling import of_all
from assay.steps.exploration import _made_columns
from assay.steps.exploration import chosen_plots as draw
from assay.steps.exploration._plot_data import Groups, floats
from assay.text import count, listing

MOST_VALUES = {"x": 60, "y": 60, "hue": 40, "style": len(MARKERS), "col": 12}
FEW_NUMBERS = 10  # a hue with no more than these gets a colour for each
MOST_ROWS = dict.fromkeys(("scatter", "reg", "strip"), MOST_DOTS)
MOST_ROWS |= dict.fromkeys(("kde", "violin"), 20_000)
_SPELLINGS = {"histogram": "hist", "density": "kde", "regression": "reg"}
_ON_LOG_AXES = {
    "reg": "The line is fitted to the values, not to their logarithms, so it looks curved.",
    "violin": "The outline is the density of the logarithms, and the box is that of the values.",
}
_FEWER = {
    "number": "Make bands of it with `derive`, or use `kind: scatter` with it as x, y or hue",
    "date": "Take its year or month with `date_parts`",
}


def _seaborns_name(kind: Any) -> Any:
    return _SPELLINGS.get(kind, kind.removesuffix("plot")) if isinstance(kind, str) else kind


_OfTwo = Literal["scatter", "reg", "line"]
_OfOne = Literal["hist", "kde", "ecdf", "count"]
_ByGroup = Literal["bar", "box", "violin", "strip"]
_OF_ONE, _BY_GROUP = get_args(_OfOne), get_args(_ByGroup)
Kind = Annotated[Literal["auto", _OfTwo, _OfOne, _ByGroup], BeforeValidator(_seaborns_name)]
Name = str | int
Hues = Annotated[list[Name], Field(min_length=1, max_length=3)]


@dataclass(frozen=True)
class Chosen:
    kind: str
    rows: pd.DataFrame  # the columns by role: x, y, style, col, and hue 0, hue 1 and so on
    names: dict[str, str]  # the data's own, by role

    @property
    def hues(self) -> list[str]:
        return [role for role in self.names if role.startswith("hue")]


def _choose(
    state: State, *, kind: str, hue: Any, bins: int | None, log: str | None, **named: Any
) -> Chosen:
    hues = hue if isinstance(hue, list) else [hue]
    written = {role: named[role] for role in ("x", "y", "style", "col")}
    written |= {f"hue {n}": name for n, name in enumerate(hues)}
    columns: dict[str, pd.Series] = {}
    mistakes: list[Mistake] = []
    for role, name in written.items():
        with collecting(mistakes, role.split()[0]):
            if name is not None:
                columns[role] = _made_columns.find(state, name)
    raise_any(mistakes)
    kind = _kind(kind, columns)
    _check_form(kind, columns, bins)
    names = {role: str(column.name) for role, column in columns.items()}
    rows = pd.DataFrame(columns)
    numbers = rows.select_dtypes("number")
    rows = rows[rows.notna().all(axis=1) & np.isfinite(numbers.astype(float)).all(axis=1)]
    if rows.empty:
        raise Mistake(f"No row has a value in each of {listing(dict.fromkeys(names.values()))}.")
    for role, name in names.items():
        with collecting(mistakes, option := role.split()[0]):
            rows[role] = _as_drawn(rows[role].rename(name), option, _wanted(kind, role, columns))
    raise_any(mistakes)
    for axis in _log_axes(log):
        if axis in rows and (kind_of(rows[axis]) != "number" or rows[axis].min() <= 0):
            message = f"A logarithmic axis takes numbers above 0, and {names[axis]!r} has others."
            raise Mistake(f"{message} Remove `log`, or `filter` those rows out.", at=("log",))
    return Chosen(kind, rows, names)


def _log_axes(log: str | None) -> str:
    return "xy" if log == "both" else log or ""


def _is_words(column: pd.Series) -> bool:
    return kind_of(column) in ("category", "text")


def _kind(kind: str, columns: dict[str, pd.Series]) -> str:
    axes = [columns[role] for role in ("x", "y") if role in columns]
    if not axes:
        raise Mistake("Name a column to draw, as in `plot: {x: COLUMN}`.")
    if kind != "auto":
        return kind
    if len(axes) == 1:
        return "count" if _is_words(axes[0]) else "hist"
    if all(map(_is_words, axes)):
        raise Mistake("x and y are both categories. Give one as `hue`, to count the other by it.")
    if any(map(_is_words, axes)):
        return "box"
    return "line" if kind_of(axes[0]) == "date" else "scatter"


def _check_form(kind: str, columns: dict[str, pd.Series], bins: int | None) -> None:
    both = "x" in columns and "y" in columns
    if kind in _OF_ONE and both:
        raise Mistake(f"A {kind} plot is of one column. Give the other as `hue`.", at=("y",))
    if kind in ("scatter", "reg", "line", "bar") and not both:
        other = " To count rows, use `kind: count`." if kind == "bar" else ""
        raise Mistake(f"A {kind} plot needs both x and y.{other}", at=("kind",))
    if "style" in columns and kind not in ("scatter", "reg"):
        raise Mistake("`style` is the shape of the dots of a scatter plot.", at=("style",))
    if bins and kind != "hist":
        raise Mistake("`bins` is for `kind: hist`.", at=("bins",))
    if "col" in columns and "hue 1" in columns:
        raise Mistake("`col` and a list of hues both make panels. Keep one.", at=("col",))


def _wanted(kind: str, role: str, columns: dict[str, pd.Series]) -> str:
    """What the role takes: `groups`, `numbers`, or `any` column as it is."""
    column = columns[role]
    if role.startswith("hue"):
        is_shade = kind_of(column) == "number" and column.nunique() > FEW_NUMBERS
        return "numbers" if is_shade and kind in ("scatter", "reg") else "groups"
    if role in ("style", "col") or kind == "count":
        return "groups"
    if kind in _BY_GROUP and "x" in columns and "y" in columns:
        return "groups" if role == ("y" if _is_words(columns["y"]) else "x") else "numbers"
    return "any" if kind in ("scatter", "hist") or (kind, role) == ("line", "x") else "numbers"


def _as_drawn(column: pd.Series, option: str, wanted: str) -> Any:
    kind = kind_of(column)
    if wanted == "numbers" and kind != "number":
        raise Mistake(f"{column.name!r} is a {kind} column, and this plot needs numbers there.")
    if wanted != "groups" and not _is_words(column):
        return floats(column) if kind == "number" else column.dt.tz_localize(None)
    if (distinct := column.nunique()) > MOST_VALUES[option]:
        way_on = _FEWER.get(kind, "Merge some with `map`, or keep some with `filter`")
        raise Mistake(
            f"{column.name!r} has {distinct:,} values, and `{option}` tells apart at most "
            f"{MOST_VALUES[option]} here. {way_on}."
        )
    groups = Groups.of(column)
    return pd.Categorical.from_codes(groups.codes, groups.names)


def _check(state: State, **options: Any) -> None:
    _choose(state, **options)


@step("look", check=_check)
def plot(
    state: State,
    *,
    kind: Kind = "auto",
    x: Name | None = None,
    y: Name | None = None,
    hue: Name | Hues | None = None,
    style: Name | None = None,
    col: Name | None = None,
    bins: Annotated[int, Field(ge=1, le=500)] | None = None,
    log: Literal["x", "y", "both"] | None = None,
    title: str | None = None,
) -> Result:
    """Draw columns of your choice with seaborn, on the training rows.

    `cluster`, `prediction`, `residual` and `outlier_score` count as columns once a step has made
    them, and so do columns that were dropped.

    Args:
        kind: By seaborn's name; `reg` is a scatter plot with a fitted line, and `bar` and `line`
            show means. `auto` goes by the kinds of x and y.
        x: The column along the bottom.
        y: The column up the side.
        hue: The column that gives the colours. A list, such as `[cluster, species]`, draws the
            same plot side by side in the colours of each.
        style: The column that gives the dots their shapes.
        col: A column with a panel for each of its values.
        bins: How many bars a histogram has.
        log: Which axes are logarithmic.
        title: By default it names the columns.
    """
    chosen = _choose(state, kind=kind, x=x, y=y, hue=hue, style=style, col=col, bins=bins, log=log)
    rows, notes = _to_draw(state, chosen)
    title = title or _title(chosen) + of_all(_most(chosen), len(chosen.rows))
    axes = _log_axes(log)
    drawn = chosen.kind, _panels(state, chosen, rows), axes, _options(chosen, bins, axes)
    if axes and chosen.kind in _ON_LOG_AXES:
        notes.append(_ON_LOG_AXES[chosen.kind])
    figure = result.plot("plot", title, draw.panels, *drawn)
    return Result(state, notes=notes, tables=_summary(chosen), plots=[figure])


def _most(chosen: Chosen) -> int:
    """How many rows are drawn."""
    return min(MOST_ROWS.get(chosen.kind, len(chosen.rows)), len(chosen.rows))


def _to_draw(state: State, chosen: Chosen) -> tuple[pd.DataFrame, list[str]]:
    """The rows for seaborn, and notes on which they are."""
    kind, rows, most, notes = chosen.kind, chosen.rows, _most(chosen), []
    if gaps := len(state.train) - len(rows):
        notes.append(f"Left out {count(gaps, 'row')} with a gap or an infinite value.")
    if state.test is not None:
        notes.append("It shows the training rows.")
    if kind == "bar":
        notes.append("Each bar is a mean, and its line is one standard error to either side.")
    if most < len(rows):
        rows = rows.sample(len(rows) if kind == "reg" else most, random_state=state.seed)
        notes.append(f"{'The dots are' if kind == 'reg' else 'It draws'} {most:,} rows at random.")
    if kind == "line":
        rows = rows.groupby(list(rows.columns.drop("y")), as_index=False)["y"].mean()
    return rows, notes


def _title(chosen: Chosen) -> str:
    names = chosen.names
    x, y = names.get("x"), names.get("y")
    title = f"{y} against {x}" if x and y else f"The spread of {x or y}"
    if chosen.kind == "count":
        title = f"The rows of each {x or y}"
    if chosen.kind in _BY_GROUP and x and y:
        title = f"{x} by {y}" if _is_words(chosen.rows["y"]) else f"{y} by {x}"
    by = dict.fromkeys(name for role, name in names.items() if role not in ("x", "y"))
    return f"{title}, by {listing(by)}" if by else title


def _measure(chosen: Chosen) -> str:
    """The role whose mean a bar or a line shows."""
    return "x" if _is_words(chosen.rows["y"]) else "y"


def _summary(chosen: Chosen) -> list[Table]:
    """The heights of bars and lines, which are not in the data."""
    if chosen.kind not in ("count", "bar", "line") or len(chosen.hues) > 1:
        return []
    if chosen.kind == "count":
        table = chosen.rows.groupby(list(chosen.rows)).size().to_frame("rows")
    else:
        role = _measure(chosen)
        groups = chosen.rows.groupby(list(chosen.rows.columns.drop(role)))[role]
        table = groups.agg(["size", "mean"]).set_axis(
            ["rows", f"mean {chosen.names[role]}"], axis=1
        )
    table = table.rename_axis([chosen.names[role] for role in table.index.names])
    return [Table("values", "What is drawn", table, shown=0)]


def _panels(state: State, chosen: Chosen, rows: pd.DataFrame) -> list[draw.Panel]:
    labels = {role: state.label(name) for role, name in chosen.names.items()}
    if chosen.kind == "bar" or (chosen.kind == "line" and len(rows) < len(chosen.rows)):
        labels[_measure(chosen)] = f"mean {labels[_measure(chosen)]}"
    if labels.get("y") == "residual":
        labels["y"] = "residual (true − predicted)"
    parts = [("", rows)]
    if "col" in rows:
        parts = [(f"{labels['col']}: {value}", own) for value, own in rows.groupby("col")]
    colours, panels = _colours(chosen), []
    for hue in chosen.hues or [""]:
        roles = {role: role for role in ("x", "y", "style") if role in rows}
        roles |= {hue: "hue"} if hue else {}
        span = (rows[hue].min(), rows[hue].max()) if hue and hue not in colours else None
        named = {role: labels[own] for own, role in roles.items()}
        for title, own in parts:
            drawn = own[list(roles)].rename(columns=roles).reset_index(drop=True)
            heading = f"by {labels[hue]}" if len(chosen.hues) > 1 else title
            panels.append(draw.Panel(drawn, named, heading, colours.get(hue), span))
    return panels


def _colours(chosen: Chosen) -> dict[str, dict[str, int]]:
    """Clusters keep the colours of their own plots, and other hues take the nearest match."""
    hues = [role for role in chosen.hues if _is_words(chosen.rows[role])]
    if not hues:
        return {}
    first = next((role for role in hues if chosen.names[role] == "cluster"), hues[0])
    values = chosen.rows[first].cat
    places = {name: place for place, name in enumerate(values.categories)}
    if chosen.names[first] == "cluster" and _made_columns.NOISE in places:
        places[_made_columns.NOISE] = -1
    by_name = "cluster" not in (chosen.names[role] for role in hues)
    return {
        role: places if role == first else _matched(chosen.rows[role].cat, values, places, by_name)
        for role in hues
    }


def _matched(own: Any, first: Any, places: dict[str, int], by_name: bool) -> dict[str, int]:
    from scipy.optimize import linear_sum_assignment

    found = {name: places[name] for name in own.categories if by_name and name in places}
    if not found:
        shape = len(own.categories), len(first.categories)
        counts = cross_counts(own.codes.to_numpy(), first.codes.to_numpy(), shape)
        real = [name for name in first.categories if places[name] >= 0]  # grey is only for noise
        pairs = zip(
            *linear_sum_assignment(counts[:, first.categories.isin(real)], maximize=True),
            strict=True,
        )
        found = {own.categories[a]: places[real[b]] for a, b in pairs}
    spare = iter(range(len(places), len(places) + len(own.categories)))
    return {name: found[name] if name in found else next(spare) for name in own.categories}


def _options(chosen: Chosen, bins: int | None, log: str) -> dict[str, Any]:
    """Seaborn's, where its defaults would be random, slow, or unlike the legend's colours."""
    if chosen.kind == "hist":
        role = "x" if "x" in chosen.rows else "y"
        options: dict[str, Any] = {"multiple": "stack", "alpha": 1, "edgecolor": "white"}
        column = chosen.rows[role]
        if _is_words(column):
            return options
        if kind_of(column) == "number" and not bins and role not in log:
            spread = Spread.of(floats(column))
            if spread.bulk == (spread.values[0], spread.values[-1]):
                return options | {"bins": spread.histogram()[0].tolist()}
        return options | {"bins": bins or 30}
    by_kind: dict[str, dict[str, Any]] = {
        "line": {"errorbar": None, "marker": "o" if len(chosen.rows) <= 60 else ""},
        "kde": {"warn_singular": False, "common_norm": False},
        "bar": {"saturation": 1, "errorbar": "se"},
        "strip": {"dodge": True},
        "violin": {"saturation": 1, "inner": None},
        **{kind: {"saturation": 1} for kind in ("count", "box")},
    }
    return by_kind.get(chosen.kind, {})
