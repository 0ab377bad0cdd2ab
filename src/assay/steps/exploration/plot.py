"""A figure of the columns that the user chooses.

Here a column goes by its role in the plot: x, y, style, col, and hue 0, hue 1 and so on.
"""

from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from assay.containers import as_list, unique
from assay.data.dataset import is_numeric, kind_of
from assay.engine import result
from assay.engine.registry import step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, collecting, raise_any
from assay.plots.theme import MARKERS, MOST_DOTS
from assay.stats.sampling import of_all
from assay.steps.categories import Categories, floats
from assay.steps.exploration import chosen_plots as draw
from assay.steps.exploration import made_columns
from assay.text import count, listing

MOST_VALUES = {"x": 60, "y": 60, "hue": 40, "style": len(MARKERS), "col": 12}
MOST_ROWS = {
    "scatter": MOST_DOTS,
    "reg": MOST_DOTS,
    "strip": MOST_DOTS,
    "kde": 20_000,
    "violin": 20_000,
}
FEW_NUMBERS = 10  # a hue with no more than these gets a colour for each
SPELLINGS = {"histogram": "hist", "density": "kde", "regression": "reg"}
BARS_NOTE = "Each bar is a mean, and its line is one standard error to either side."


def _seaborns_name(kind: Any) -> Any:
    return SPELLINGS.get(kind, kind.removesuffix("plot")) if isinstance(kind, str) else kind


OfTwo = Literal["scatter", "reg", "line"]
OfOne = Literal["hist", "kde", "ecdf", "count"]
ByGroup = Literal["bar", "box", "violin", "strip"]
Kind = Annotated[Literal["auto", OfTwo, OfOne, ByGroup], BeforeValidator(_seaborns_name)]
Name = str | int
Hues = Annotated[list[Name], Field(min_length=1, max_length=3)]


def choose_plot(
    state: State, *, kind: str, hue: Any, bins: int | None, log: str | None, **written: Any
) -> tuple[str, pd.DataFrame, dict[str, str]]:
    """The kind of plot, the complete rows by role, and each role's column name."""
    written |= {f"hue {n}": name for n, name in enumerate(as_list(hue))}
    columns: dict[str, pd.Series] = {}
    mistakes: list[Mistake] = []
    for role, name in written.items():
        with collecting(mistakes, role.split()[0]):
            if name is not None:
                columns[role] = made_columns.find(state, name)
    raise_any(mistakes)
    names = {role: str(column.name) for role, column in columns.items()}
    rows = pd.DataFrame(columns).replace([np.inf, -np.inf], np.nan).dropna()
    kind = _checked_kind(kind, rows, bins)
    if rows.empty:
        raise Mistake(f"No row has a value in each of {listing(unique(names.values()))}.")
    for role, name in names.items():
        rows[role] = _as_drawn(rows[role].rename(name), role.split()[0], _wanted(kind, role, rows))
        if log in (role, "both") and role in ("x", "y") and not _is_positive(rows[role]):
            raise Mistake(
                f"A logarithmic axis takes numbers above 0, and {name!r} has others. "
                "Remove `log`, or `filter` those rows out.",
                at="log",
            )
    return kind, rows, names


def _is_categorical(column: pd.Series) -> bool:
    return kind_of(column) in ("category", "text")


def _is_positive(column: pd.Series) -> bool:
    return is_numeric(column) and column.min() > 0


def _checked_kind(kind: str, rows: pd.DataFrame, bins: int | None) -> str:
    axes = [rows[role] for role in "xy" if role in rows]
    if not axes:
        raise Mistake("Name a column to draw, as in `plot: {x: COLUMN}`.")
    if kind == "auto":
        kind = _usual_kind(axes)
    if kind in get_args(OfOne) and len(axes) == 2:
        raise Mistake(f"A {kind} plot is of one column. Give the other as `hue`.", at="y")
    if kind in (*get_args(OfTwo), "bar") and len(axes) == 1:
        raise Mistake(
            f"A {kind} plot needs both x and y. To count rows, use `kind: count`.", at="kind"
        )
    if "style" in rows and kind not in ("scatter", "reg"):
        raise Mistake("`style` is the shape of the dots of a scatter plot.", at="style")
    if bins and kind != "hist":
        raise Mistake("`bins` is for `kind: hist`.", at="bins")
    if "col" in rows and "hue 1" in rows:
        raise Mistake("`col` and a list of hues both make panels. Keep one.", at="col")
    return kind


def _usual_kind(axes: list[pd.Series]) -> str:
    if all(map(_is_categorical, axes)):
        return "count"
    if len(axes) == 1:
        return "hist"
    if any(map(_is_categorical, axes)):
        return "box"
    return "line" if kind_of(axes[0]) == "date" else "scatter"


def _measured(rows: pd.DataFrame) -> str:
    """Of x and y, the one that holds the numbers when the other holds their groups."""
    return "x" if "y" not in rows or ("x" in rows and _is_categorical(rows["y"])) else "y"


def _wanted(kind: str, role: str, rows: pd.DataFrame) -> str:
    """What the role takes: `groups`, `numbers`, or `any` column as it is."""
    if role.startswith("hue") and kind in ("scatter", "reg") and is_numeric(rows[role]):
        return "numbers" if rows[role].nunique() > FEW_NUMBERS else "groups"
    if role not in ("x", "y") or kind == "count":
        return "groups"
    if kind in get_args(ByGroup):
        return "numbers" if role == _measured(rows) else "groups"
    return "any" if kind in ("scatter", "hist") or (kind, role) == ("line", "x") else "numbers"


def _as_drawn(column: pd.Series, option: str, wanted: str) -> Any:
    kind = kind_of(column)
    if wanted == "numbers" and kind != "number":
        raise Mistake(
            f"{column.name!r} is a {kind} column, and this plot needs numbers there.", at=option
        )
    if wanted != "groups" and not _is_categorical(column):
        return floats(column) if kind == "number" else column.dt.tz_localize(None)
    if column.nunique() > MOST_VALUES[option]:
        raise Mistake(
            f"{column.name!r} has {column.nunique():,} values, and `{option}` tells apart at most "
            f"{MOST_VALUES[option]} here. Make bins of numbers with `derive`, take a date's year "
            "or month with `date_parts`, or merge categories with `map`.",
            at=option,
        )
    groups = Categories.of(column)
    return pd.Categorical.from_codes(groups.codes, groups.names)


def _check(state: State, *, title: str | None, **options: Any) -> None:
    choose_plot(state, **options)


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
    """Draw a scatter plot, histogram, box plot or other seaborn plot of the training set.

    `cluster`, `prediction`, `residual` and `outlier_score` count as columns once a step has made
    them, and so do columns that were dropped.

    Args:
        kind: By seaborn's name; `reg` is a scatter plot with a fitted line, and `bar` and `line`
            show means. `auto` goes by the kinds of x and y.
        x: The column on the horizontal axis.
        y: The column on the vertical axis.
        hue: The column that gives the colours. A list, such as `[cluster, species]`, draws the
            same plot side by side in the colours of each.
        style: The column that gives the dots their shapes.
        col: A column with a panel for each of its values.
        bins: How many bars a histogram has.
        log: Which axes are logarithmic. Means, quartiles and lines are still those of the values.
        title: By default it names the columns.
    """
    chosen, rows, names = choose_plot(
        state, kind=kind, x=x, y=y, hue=hue, style=style, col=col, bins=bins, log=log
    )
    notes = [BARS_NOTE] if chosen == "bar" else []
    if state.test is not None:
        notes.append("The plot shows the training set.")
    if incomplete := len(state.train) - len(rows):
        notes.append(f"Left out {count(incomplete, 'row')} with a missing or infinite value.")
    labels = {role: state.label(name) for role, name in names.items()}
    if labels.get("y") == "residual":
        labels["y"] = "residual (true − predicted)"
    summary = _summary(chosen, rows, names)
    if chosen == "bar" or (chosen == "line" and len(summary) < len(rows)):
        labels[_measured(rows)] = f"mean {labels[_measured(rows)]}"
    has_table = len(summary) and "hue 1" not in rows
    tables = [Table("values", "What is drawn", summary, shown=0)] if has_table else []
    most = MOST_ROWS.get(chosen, len(rows))
    title = title or _title(names) + of_all(rows.head(most), rows)
    if len(rows) > most:  # a fitted line takes all rows, and draws the first as dots
        rows = rows.sample(len(rows) if chosen == "reg" else most, random_state=state.seed)
    log_axes = "xy" if log == "both" else log or ""
    drawing = draw.Drawing(chosen, labels, log_axes, bins)
    figure = result.plot("plot", title, draw.panels, rows, drawing)
    return Result(state, notes=notes, tables=tables, plots=[figure])


def _title(names: dict[str, str]) -> str:
    x = names.get("x")
    y = names.get("y")
    title = f"{y} against {x}" if x and y else f"The distribution of {x or y}"
    by = dict.fromkeys(name for role, name in names.items() if role not in ("x", "y"))
    return f"{title}, by {listing(by)}" if by else title


def _summary(kind: str, rows: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    """The heights of bars and lines, which are not in the data."""
    if kind == "count":
        table = rows.groupby(list(rows)).size().to_frame("rows")
    elif kind in ("bar", "line"):
        role = _measured(rows)
        table = rows.groupby(list(rows.columns.drop(role)))[role].agg(["size", "mean"])
        table.columns = ["rows", f"mean {names[role]}"]
    else:
        return pd.DataFrame()
    return table.rename_axis([names[role] for role in table.index.names])
