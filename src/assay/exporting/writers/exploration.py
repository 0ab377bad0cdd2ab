"""The steps that look at a table or at images."""

from typing import Any

import numpy as np
import pandas as pd

from assay.containers import other_than
from assay.data.dataset import columns_of
from assay.exporting.definitions import NeedsAssay
from assay.exporting.layout import Code, call, given
from assay.exporting.script import Script
from assay.stats.association import cramers_v, eta
from assay.steps.categories import MOST_GROUPS_DRAWN, Categories
from assay.steps.exploration.columns import measures
from assay.steps.exploration.plot import choose_plot

MOST_PANELS = 24
MOST_ROWS_DRAWN = 5000
MOST_ANNOTATED = 12
_SEABORN = {
    "scatter": "rel",
    "line": "rel",
    "reg": "lm",
    "hist": "dis",
    "kde": "dis",
    "ecdf": "dis",
}


def banded(column: Any) -> Any:
    """Each row's category, or its band among ten of equal size. Missing values form a group."""
    if column.dtype.kind in "iufM" and column.nunique() > 10:
        known = np.sort(column.dropna())
        starts = np.unique(known[np.arange(10) * len(known) // 10])
        starts = starts if len(starts) > 1 else np.unique(known)[:2]
        return np.where(column.isna(), 0, np.searchsorted(starts, column, "right"))
    return pd.factorize(column, use_na_sentinel=False)[0]


def some_rows(script: Script) -> Code:
    """The code for the rows to draw: of many, a sample."""
    if len(script.state.train) <= MOST_ROWS_DRAWN:
        return script.rows
    return script.fill("$rows.sample($most, random_state=$seed)", most=MOST_ROWS_DRAWN)


def panels(
    script: Script, count: int, title: str, drawing: str, names: str = "names", **values: Any
) -> None:
    """Draw on a `panel` for each `name` among the first `count` of `names`, which is code."""
    count = min(count, MOST_PANELS)
    across = min(count, 4)
    down = -(-count // 4)
    template = """
        figure = plt.figure(figsize=$size, layout="constrained")
        for number, name in enumerate($names[:$count], 1):
            panel = figure.add_subplot($down, $across, number)
            $drawing
        figure.suptitle($title)
        plt.show()
    """
    script.code(
        template,
        size=(3 * across + 1, 3 * down),
        down=down,
        across=across,
        names=Code(names),
        count=count,
        drawing=script.fill(drawing, **values),
        title=title,
    )


def _set_names(script: Script, names: Any) -> int:
    if names := list(names):
        script.once("names", names)
    return len(names)


def profile(script: Script) -> None:
    script.code("""
        print($rows.head().to_string())
        missing = $rows.isna().sum()
        overview = {"type": $rows.dtypes, "distinct": $rows.nunique(), "missing": missing}
        print(pd.DataFrame(overview).to_string())
        print(len($rows), "rows, of which", $rows.duplicated().sum(), "are duplicates")
    """)
    if count := _set_names(script, columns_of(script.state.table, "number")):
        script.code("""
            shape = $rows[names].agg(["var", "skew", "kurt"])
            print(pd.concat([$rows[names].describe(), shape]).T.to_string())
        """)
        panels(script, count, "Histograms", "sns.histplot($rows, x=name, bins=20, ax=panel)")


def correlate(script: Script, *, columns: Any, **_: Any) -> None:
    if (count := _set_names(script, measures(script.state, columns))) > 1:
        template = """
            print("covariance:", $rows[names].cov().to_string(), sep="\\n")
            correlations = $rows[names].corr($method)
            print("correlation:", correlations.to_string(), sep="\\n")
            sns.heatmap(correlations, vmin=-1, vmax=1, cmap="RdBu_r", annot=$annotate, fmt=".2f")
            plt.title("Correlation matrix")
            plt.tight_layout()
            plt.show()
        """
        script.code(template, annotate=count <= MOST_ANNOTATED)


def pairs(script: Script, *, columns: Any, most: int) -> None:
    if _set_names(script, measures(script.state, columns)) > 1:
        classes = Categories.of_target(script.state)
        hue = classes.column if classes and len(classes.names) <= MOST_GROUPS_DRAWN else None
        template = """
            sns.pairplot($some, vars=names[:$most], hue=$hue, corner=True, height=1.5)
            plt.suptitle("Each pair of columns")
            plt.show()
        """
        script.code(template, some=some_rows(script), hue=hue)


def trends(script: Script, *, columns: Any, most: int) -> None:
    state = script.state
    metrics = script.metrics
    if "eta" in metrics:
        _boxes(script, list(metrics["eta"])[:most], state.target)
    elif "slope" in metrics:
        _set_names(script, measures(state, columns))
        choice = "{(x, $target) for x in names} - {($target, $target)}"
        if state.target not in columns_of(state.table, "number"):
            choice = "[(x, y) for at, x in enumerate(names) for y in names[at + 1 :]]"
            most = min(most, 6)
        template = """
            lines = {}
            for x, y in $pairs:
                known = $rows[[x, y]].dropna()
                lines[x, y] = stats.linregress(known[x], known[y])[:3]
            lines = pd.DataFrame(lines, ["slope", "intercept", "r"]).T
            lines = lines.sort_values("r", key=abs, ascending=False).head($count)
            print(lines.to_string(float_format="{:.7g}".format))
        """
        script.code(template, pairs=script.fill(choice), count=most)
        drawing = 'sns.regplot($some, x=name[0], y=name[1], marker=".", ax=panel)'
        count = min(most, len(metrics["slope"]))
        panels(script, count, "Least-squares lines", drawing, "lines.index", some=some_rows(script))


def _boxes(script: Script, names: Any, by: Any) -> None:
    if count := _set_names(script, names):
        script.code("print($rows.groupby($by)[names].describe().T.to_string())", by=by)
        panels(
            script,
            count,
            f"Box plots by {by}",
            "sns.boxplot($rows, x=$by, y=name, ax=panel)",
            by=by,
        )


def distributions(script: Script, *, columns: Any, by: Any) -> None:
    names = other_than(measures(script.state, columns), [by])
    if by:
        _boxes(script, names, by)
    elif count := _set_names(script, names):
        panels(script, count, "Histograms", "sns.histplot($rows, x=name, ax=panel)")


def category_codes(script: Script, **_: Any) -> None:
    template = """
        coded = $rows.copy()
        for name in $names:
            coded[name], categories = pd.factorize(coded[name], sort=True)
            print(pd.Series(categories, name=name))
        print(coded.head().to_string())
    """
    script.code(template, names=list(script.metrics.get("categories", ())))


def associations(script: Script, **_: Any) -> None:
    if _set_names(script, script.metrics.get("with_target", ())):
        strength = "$eta($rows[$target].to_numpy(float), $banded($rows[name]), corrected=True)"
        if Categories.of_target(script.state):
            counts = "pd.crosstab($banded($rows[name]), $rows[$target]).to_numpy()"
            strength = f"$cramers_v({counts}, corrected=True)"
        template = """
            strengths = pd.Series({name: $strength for name in names})
            print(strengths.to_string())
            strengths[:20][::-1].plot.barh(xlabel="association, from 0 to 1", ylabel="feature")
            plt.title("Association with the target")
            plt.tight_layout()
            plt.show()
        """
        strength = script.fill(strength, banded=banded, cramers_v=cramers_v, eta=eta)
        script.code(template, strength=strength)
    if _set_names(script, script.metrics.get("cramers_v", ())):
        template = """
            matrix = pd.DataFrame(1.0, names, names)
            for first, second in matrix.stack().index:
                counts = pd.crosstab($rows[first], $rows[second]).to_numpy()
                matrix.loc[first, second] = $cramers_v(counts, corrected=True)
            print(matrix.to_string())
            sns.heatmap(matrix, vmin=0, vmax=1, cmap="Blues").set_title("Cramér's V")
            plt.tight_layout()
            plt.show()
        """
        script.code(template, cramers_v=cramers_v)


def _made_columns(script: Script) -> dict[str, Code]:
    """The code for each column that an earlier step has made for the rows.

    A writer announces one by `script.after.choosing`, with the code as its value.
    """
    made = {}
    chosen = script.state.chosen
    model = script.model
    if "clusters" in chosen:
        made["cluster"] = Code(f"{chosen['clusters']}.astype(str)")
    if "outliers" in chosen:
        made["outlier_score"] = chosen["outliers"]
    if model and model.task != "clustering":
        made["prediction"] = Code(f"model.predict({script.inputs(model, script.rows)})")
    if model and model.is_regression:
        made["residual"] = script.fill("$rows[$target] - $prediction", **made)
    return made


def plot(script: Script, *, title: Any, **options: Any) -> None:
    state = script.state
    made = _made_columns(script)
    if "model" in state.given and not script.model:
        raise NeedsAssay("plot")
    kind, _, names = choose_plot(state, **options)
    added = {}
    for name in names.values():
        if name in made:
            added[name] = made[name]
        elif name not in state.table:  # a step dropped it, or made another column of its name
            column = name.removesuffix(" (input)")
            added[name] = script.fill("$table[$name]", table=script.table_with(column), name=column)
    rows = call(f"{script.rows}.assign", **added) if added else script.rows
    roles: dict[str, Any] = {
        role: name for role, name in names.items() if not role.startswith("hue")
    }
    roles |= {"kind": kind, "bins": options["bins"]} if kind != "reg" else {"style": None}
    scales = {f"{axis}scale": "log" for axis in "xy" if options["log"] in (axis, "both")}
    template = """
        $drawing$scaling
        plt.suptitle($title, y=1)
        plt.show()
    """
    for hue in [names[role] for role in names if role.startswith("hue")] or [""]:
        script.code(
            template,
            drawing=call(f"sns.{_SEABORN.get(kind, 'cat')}plot", rows, **given(**roles, hue=hue)),
            scaling=Code(call(".set", **scales) if scales else ""),
            title=title or " against ".join(names[axis] for axis in "yx" if axis in names),
        )


def show_images(script: Script, **_: Any) -> None:
    template = """
        figure, panels = plt.subplots(4, 8, figsize=(11, 7))
        plt.setp(panels, xticks=[], yticks=[])
        for panel, row in zip(panels.flat, $rows.sample(frac=1, random_state=$seed).index):
            panel.imshow(images[row], cmap="gray")
            $label
        figure.suptitle(f"Some of the {len($rows)} images")
        plt.show()
    """
    label = "panel.set_title(data.loc[row, $target], fontsize=9)" if script.state.target else ""
    script.code(template, label=script.fill(label))
