"""The steps that look at a table or at images, and curves."""

import keyword
import re
from typing import Any

from assay.course.statistics import fit_curve as curves
from assay.course.statistics.curve import NAMED
from assay.data.dataset import column_named, columns_of
from assay.exporting.definitions import NeedsAssay
from assay.exporting.formulas import expression
from assay.exporting.layout import Code, call, column, literal
from assay.exporting.printed import Curve, banded, cramers_v, epsilon
from assay.exporting.work import Work, printing, shown
from assay.models.model import Model
from assay.stats import association
from assay.steps.exploration import _plot_data

MOST_PANELS, MOST_ROWS_DRAWN, MOST_ANNOTATED = 24, 5000, 12
_SEABORN = {"rel": ("scatter", "line"), "lm": ("reg",), "dis": ("hist", "kde", "ecdf")}


def _some(work: Work) -> str:
    """The rows, or of many a sample, to draw."""
    if len(work.state.train) <= MOST_ROWS_DRAWN:
        return work.rows
    return f"{work.rows}.sample({MOST_ROWS_DRAWN}, random_state={work.state.seed})"


def _measures(work: Work, columns: list[str] | None, least: int) -> list[str]:
    """Set the variable `measures`, unless there are too few."""
    names = list(_plot_data.measures(work.state, columns))
    if len(names) < least:
        return []
    work.once("measures", f"measures = {literal(names)}")
    return names


def _panels(count: int) -> str:
    across = min(count, 4)
    down = -(-count // across)
    size = f"figsize=({3 * across + 1}, {3 * down})"
    return (
        f'_, panels = plt.subplots({down}, {across}, {size}, squeeze=False, layout="constrained")'
    )


def _each_panel(work: Work, names: str, count: int, drawing: str, each: str = "name") -> None:
    hiding = (
        [f"for panel in panels.flat[{count}:]:", "    panel.remove()"]
        if count > 4 and count % 4
        else []
    )
    loop = f"for {each}, panel in zip({names}, panels.flat):"
    work.script.code(_panels(count), loop, f"    {drawing}", *hiding, "plt.show()")


def profile(work: Work) -> None:
    script, rows = work.script, work.rows
    script.code(f"""
        print({rows}.head().to_string())
        gaps = {rows}.isna()
        overview = {{"kind": {rows}.dtypes, "distinct": {rows}.nunique(), "missing": gaps.sum()}}
        print(pd.DataFrame(overview).assign(share_missing=gaps.mean().round(4)).to_string())
        print(len({rows}), "rows, of which", {rows}.duplicated().sum(), "repeat another")
    """)
    if numbers := len(columns_of(work.state.table, "number")):
        script.code(
            f'numbers = {rows}.select_dtypes("number")',
            "summary = numbers.describe().T.assign(skew=numbers.skew(), kurtosis=numbers.kurt())",
            shown("summary"),
        )
        drawing = "sns.histplot(numbers, x=name, bins=20, ax=panel)"
        _each_panel(work, "numbers", min(numbers, MOST_PANELS), drawing)


def correlate(work: Work, *, columns: list[str] | None, method: str) -> None:
    if not (names := _measures(work, columns, 2)):
        return
    how = "" if method == "pearson" else literal(method)
    written = ', annot=True, fmt=".2f"' if len(names) <= MOST_ANNOTATED else ""
    work.script.code(
        f"correlations = {work.rows}[measures].corr({how})",
        shown("correlations"),
        'plt.figure(figsize=(8, 6), layout="constrained")',
        f'sns.heatmap(correlations, vmin=-1, vmax=1, cmap="RdBu_r"{written})',
        "plt.show()",
    )


def pairs(work: Work, *, columns: list[str] | None, most: int) -> None:
    if not (names := _measures(work, columns, 2)):
        return
    classes, options = _plot_data.Groups.of_target(work.state), {}
    if classes and len(classes.names) <= _plot_data.MOST_GROUPS_DRAWN:
        options["hue"] = classes.column
    drawn = Code("measures" if len(names) <= most else f"measures[:{most}]")
    plot = call("sns.pairplot", Code(_some(work)), vars=drawn, **options, corner=True, height=1.5)
    work.script.code(plot, "plt.show()")


def trends(work: Work, *, columns: list[str] | None, most: int) -> None:
    state, rows, metrics = work.state, work.rows, work.metrics
    if "eta" in metrics:
        names = list(metrics["eta"])[:most]
        work.script.code(
            f"names = {literal(names)}",
            shown(f"{rows}.groupby({literal(state.target)})[names].mean().T"),
        )
        _each_panel(
            work,
            "names",
            len(names),
            f"sns.boxplot({rows}, x={literal(state.target)}, y=name, ax=panel)",
        )
        return
    if "slope" not in metrics:
        return
    values = _plot_data.measures(state, columns)
    if state.target in columns_of(state.table, "number"):
        couples = [(name, state.target) for name in list(metrics["slope"])[:most]]
        listed, each = f"names = {literal([x for x, _ in couples])}", "x"
        y: str = literal(state.target)
    else:
        names, r = list(values), association.pairwise(list(values.values())).r
        couples = [(names[x], names[y]) for x, y in _plot_data.strongest_pairs(r, min(most, 6))]
        listed, each, y = f"names = {literal(couples)}", "(x, y)", "y"
    work.script.code(f"""
        {listed}
        lines = {{}}
        for {each.strip("()")} in names:
            known = {rows}[[x, {y}]].dropna()
            line = linregress(known[x], known[{y}])
            lines[{each.strip("()")}] = line.slope, line.intercept, line.rvalue
        table = pd.DataFrame(lines, index=["slope", "intercept", "r"]).T
        {shown("table", ".6g")}
    """)
    style = 'marker=".", line_kws={"color": "black"}'
    drawing = f"sns.regplot({_some(work)}, x=x, y={y}, {style}, ax=panel)"
    _each_panel(work, "names", len(couples), drawing, each)


def category_codes(work: Work, **_: Any) -> None:
    if names := list(work.metrics.get("categories", ())):
        work.script.code(f"""
            coded = {work.rows}.copy()
            for name in {literal(names)}:
                coded[name], categories = pd.factorize(coded[name], sort=True)
                print(pd.Series(categories, name=name))
            print(coded.head().to_string())
        """)


def associations(work: Work, **_: Any) -> None:
    script, state, rows = work.script, work.state, work.rows
    if names := list(work.metrics.get("with_target", ())):
        has_classes = _plot_data.Groups.of_target(state) is not None
        measure = script.define(cramers_v if has_classes else epsilon)
        strength = f"{measure}({script.define(banded)}({rows}[name]), {column(rows, state.target)})"
        script.code(
            f"names = {literal(names)}",
            f"strengths = pd.Series({{name: {strength} for name in names}})",
            *printing("strengths", []),
            'strengths[:20][::-1].plot.barh(xlabel="association with the target, from 0 to 1")',
            "plt.tight_layout()",
            "plt.show()",
        )
    if names := list(work.metrics.get("cramers_v", ())):
        each = f"{script.define(cramers_v)}({rows}[one], {rows}[other])"
        script.code(
            f"names = {literal(names)}",
            f"each = [[{each} for one in names] for other in names]",
            "together = pd.DataFrame(each, index=names, columns=names)",
            shown("together"),
            'sns.heatmap(together, vmin=0, vmax=1, cmap="Blues")',
            "plt.tight_layout()",
            "plt.show()",
        )


def distributions(work: Work, *, columns: list[str] | None, by: str | None) -> None:
    if not (names := _measures(work, columns, 1)):
        return
    drawing = f"sns.histplot({work.rows}, x=name, ax=panel)"
    if by:
        drawing = f"sns.boxplot({work.rows}, x={literal(by)}, y=name, ax=panel)"
        work.script.code(shown(f"{work.rows}.groupby({literal(by)})[measures].describe().T"))
    _each_panel(work, "measures", min(len(names), MOST_PANELS), drawing)


def plot(work: Work, *, kind: str, hue: Any, bins: Any, log: Any, title: Any, **roles: Any) -> None:
    state, made = work.state, {}
    if work.has_labels:
        made["cluster"] = "labels.astype(str)"
    if work.model and work.model.task != "clustering":
        made["prediction"] = f"model.predict({work.inputs(work.model, work.rows)})"
        made["residual"] = f"{column(work.rows, state.target)} - {made['prediction']}"

    def find(name: Any) -> Any:
        known = [*state.table, *state.dropped, "cluster", "prediction", "residual", "outlier_score"]
        found = None if name is None else column_named(name, dict.fromkeys(known))
        if found not in (None, *state.table, *made):
            raise NeedsAssay(name)
        return found

    named = {role: find(name) for role, name in roles.items() if name is not None}
    hues = [find(name) for name in (hue if isinstance(hue, list) else [hue])]
    used = {name: Code(code) for name, code in made.items() if name in (*named.values(), *hues)}
    if kind == "auto":
        axes = [named[role] for role in ("x", "y") if role in named]
        words = {*axes} & {"cluster", *columns_of(state.table, "category", "text")}
        is_dated = axes[0] in columns_of(state.table, "date")
        of_two = "box" if words else "line" if is_dated else "scatter"
        kind = of_two if len(axes) > 1 else "count" if words else "hist"
    options: dict[str, Any] = {"kind": kind} | ({"bins": bins} if bins else {})
    if kind == "reg":
        options = {}
        named.pop("style", None)
    function = next((name for name, kinds in _SEABORN.items() if kind in kinds), "cat")
    scales = {f"{axis}scale": "log" for axis in "xy" if log in (axis, "both")}
    lines = [f"rows = {call(f'{work.rows}.assign', **used)}"] if used else []
    for one in hues:
        given = named | ({"hue": one} if one else {}) | options
        lines.append(call(f"sns.{function}plot", Code("rows" if used else work.rows), **given))
        lines[-1] += call(".set", **scales) if scales else ""
        lines += [call("plt.suptitle", title, y=1)] if title else []
    work.script.code(*lines, "plt.show()")


def show_images(work: Work, **_: Any) -> None:
    state = work.state
    title = (
        [f"    panel.set_title({work.rows}.loc[row, {literal(state.target)}], fontsize=9)"]
        if state.target
        else []
    )
    work.script.code(
        f'print(len({work.rows}), "images of", images.shape[1:])',
        '_, panels = plt.subplots(4, 8, figsize=(11, 7), subplot_kw={"xticks": [], "yticks": []})',
        f"shuffled = {work.rows}.sample(frac=1, random_state={state.seed})",
        "for panel, row in zip(panels.flat, shuffled.index):",
        '    panel.imshow(images[row], cmap="gray")',
        *title,
        "plt.show()",
    )


def fit_curve(work: Work, *, at: Any, **options: Any) -> None:
    script, state, (x, y) = work.script, work.state, work.xy
    curve = curves.unfitted_curve(state, **options)
    alone = state.replace(table=state.table[[curve.variable, state.target]], preprocessing=())
    model = Model.of(alone, curve)
    fit, name = model.fitted(alone).estimator, literal(curve.variable)
    work.examples(model)
    # Growth is counted from the first year, since its amplitude in the year 0 would underflow.
    origin = f"(x - {fit.origin_:.15g})" if fit.origin_ and curve.curve == "exponential" else "x"
    is_plain = not (curve.fixed or curve.divide_by_max or state.table[curve.variable].hasnans)
    if curve.curve in ("linear", "polynomial") and is_plain:
        degree = len(fit.free_) - 1
        script.code(f"""
            powers = PolynomialFeatures({degree}, include_bias=False)
            model = make_pipeline(StandardScaler(), powers, LinearRegression(tol=0))
            model.fit({x}, {y})
            polynomial = Polynomial.fit({x}[{name}], {y}, {degree}).convert()
            print("coefficients, from the constant up:", polynomial.coef)
        """)
    else:
        symbols = {one: _symbol(one, at) for at, one in enumerate(fit.free_)}
        values = {
            one: f"({literal(value)})" if value < 0 else literal(value)
            for one, value in (curve.fixed or {}).items()
        }
        formula = NAMED.get(
            curve.curve, fit.formula_ if curve.curve == "polynomial" else curve.curve
        )
        start = {one: Code(f"{fit.parameters_[one]:.4g}") for one in fit.free_}
        values |= {curve.variable: origin, "x": origin} | symbols
        scaled = {"divide_by_max": True} if curve.divide_by_max else {}
        script.code(
            f"def curve(x, {', '.join(symbols.values())}):",
            f"    return {expression(formula, values)}",
            "",
            "",
            "# The search starts near the answer. From far away it may not get there.",
            f"model = {call(script.define(Curve), Code('curve'), start, **scaled)}",
            f"model.fit({x}, {y})",
            shown("model.parameters_", ".8g"),
        )
    lines = [f'print(f"r2: {{model.score({x}, {y}):.4f}}")']
    if state.table[curve.variable].hasnans:
        scored = f"model.score({x}[known], {y}[known])"
        lines = [f"known = {x}[{name}].notna()", f'print(f"r2: {{{scored}:.4f}}")']
    if at is not None:
        asked = [
            int(one) if one % 1 == 0 else one for one in (at if isinstance(at, list) else [at])
        ]
        lines += [
            f"new = pd.DataFrame({{{name}: {literal(asked)}}})",
            shown("new.assign(prediction=model.predict(new))"),
        ]
    script.code(*lines)
    script.code(f"""
        line = pd.DataFrame({{{name}: np.linspace({x}[{name}].min(), {x}[{name}].max(), 300)}})
        _, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
        sns.scatterplot(x={x}[{name}], y={y}, ax=left)
        left.plot(line[{name}], model.predict(line), color="black")
        sns.scatterplot(x={x}[{name}], y=({y} - model.predict({x})).rename("residual"), ax=right)
        right.axhline(0, color="black")
        plt.show()
    """)
    work.model, work.unfitted = model, "model"


def _symbol(name: str, place: int) -> str:
    is_free = re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name) and name not in (
        "x",
        "np",
    )
    return name if is_free and not keyword.iskeyword(name) else f"p{place}_"
