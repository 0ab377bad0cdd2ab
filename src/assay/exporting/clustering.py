"""Choosing k, clustering, and looking at a projection."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from assay.exporting import tables
from assay.exporting.layout import Code, call, column, literal
from assay.exporting.printed import silhouettes
from assay.exporting.work import Work, printing, shown
from assay.models import preprocessing, traits
from assay.models.model import Model
from assay.models.options import EstimatorSpec
from assay.models.renumbered import Renumbered
from assay.models.transformers import is_layout
from assay.steps.clustering import _fit as fitting
from assay.steps.clustering import _points
from assay.steps.clustering.cluster import set_starts
from assay.steps.preprocessing import reduce as reducing

MOST_ROWS_FOR_SCIKIT_LEARN = 30_000  # whose silhouette then takes about a quarter of a minute
MOST_ROWS_DRAWN = 5000


def _set_points(work: Work, estimator: Any) -> Model:
    """Set `points` to the rows as the clusterer gets them."""
    model = Model.of(work.state, estimator)
    work.features(model)
    rows, lines = work.inputs(model, work.rows), []
    if len(model.pipeline) > 1:
        steps = work.printer.to_source(Pipeline(model.pipeline.steps[:-1]))
        # An earlier model holds the same transformers, and must keep what they have learned.
        lines.append(f"preprocessing = {f'clone({steps})' if work.model else steps}")
        rows = f"preprocessing.fit_transform({rows})"
    work.once("points", *lines, f"points = pd.DataFrame({rows}, dtype=float)", run=False)
    return model


def _inertia(estimator: Any, labels: str) -> str:
    if type(estimator).__name__ == "KMeans":
        return "clusterer.inertia_"
    return (
        f'np.square(points - points.groupby({labels}).transform("mean"))[{labels} >= 0].sum().sum()'
    )


def choose_k(work: Work, *, min_k: int, model: EstimatorSpec, by: str, **_: Any) -> None:
    script, metrics = work.script, work.metrics
    _set_points(work, model.estimator)
    each = fitting.with_k(model, Code("k"))  # type: ignore[arg-type]
    has_bic, last = "bic" in metrics, max(map(int, metrics["inertia"]))
    silhouette = [
        "",
        "several = {k: labels for k, labels in found.items() if len(set(labels)) > 1}",
        "silhouette = {k: silhouette_score(points, several[k]) for k in several}",
    ]
    if last == len(work.state.train):  # scikit-learn has no silhouette for a row to a cluster
        silhouette[1] = silhouette[1].replace(
            "len(set(labels)) > 1", f"1 < len(set(labels)) < {last}"
        )
    if len(work.state.train) > MOST_ROWS_FOR_SCIKIT_LEARN:
        silhouette[2:] = [
            f"by_row = {script.define(silhouettes)}(points, several.values())",
            "silhouette = {k: values.mean() for k, values in zip(several, by_row)}",
        ]
    curves = ["inertia", "silhouette", *(["bic"] if has_bic else [])]
    script.code(
        "found, inertia, bic = {}, {}, {}" if has_bic else "found, inertia = {}, {}",
        f"for k in range({min_k}, {last + 1}):",
        f"    clusterer = {work.printer.to_source(each)}",
        "    found[k] = clusterer.fit_predict(points)",
        f"    inertia[k] = {_inertia(each, 'found[k]')}",
        *(["    bic[k] = clusterer.bic(points)"] if has_bic else []),
        *silhouette,
        f'by_k = pd.DataFrame({literal({name: Code(name) for name in curves})}).rename_axis("k")',
        shown("by_k"),
    )
    if has_bic and by in ("auto", "bic"):
        chosen = ['k = int(by_k["bic"].idxmin())']
    elif metrics["elbow"] is not None and by != "silhouette":
        chosen = [
            'knee = KneeLocator(by_k.index, by_k["inertia"], curve="convex", '
            'direction="decreasing")',
            "k = int(knee.elbow)",
        ]
    else:
        chosen = ['k = int(by_k["silhouette"].fillna(-1).idxmax())']
    script.code(
        *chosen,
        'print("k:", k)',
        'for panel in by_k.plot(subplots=True, marker="o", figsize=(6, 6)):',
        '    panel.axvline(k, color="grey", linestyle="--")',
        "plt.show()",
    )
    work.after = work.after.choosing(k=metrics["k"])


def cluster(work: Work, *, k: int | str, model: EstimatorSpec, starts: Any, **_: Any) -> None:
    script, state, metrics = work.script, work.state, work.metrics
    parameter = fitting.k_parameter(model)
    wanted: Any = k
    if parameter is None:
        wanted = None
    elif k == "auto":
        given = model.estimator.init if fitting.has_starts(model.estimator) else starts
        written = next(iter(model.written.values())) if isinstance(model.written, dict) else None
        wanted = len(given) if isinstance(given, list) else (written or {}).get(parameter)
        wanted = wanted or (state.chosen["k"] if starts else Code("k"))
    estimator = fitting.with_k(model, wanted)
    prepared, space = _points.prepared(state, model.estimator)
    set_starts(estimator, starts, state, prepared, np.ascontiguousarray(space))
    made = _set_points(work, model.estimator)
    script.code(
        f"clusterer = {work.printer.to_source(estimator)}",
        "labels = clusterer.fit_predict(points)",
        f"scores = {literal({'inertia': Code(_inertia(estimator, 'labels'))})}",
        "",
        "# Number the clusters by size." + (" Noise stays -1." if "noise" in metrics else ""),
        f"by_size = pd.Series(labels{_without_noise(work)}).value_counts()",
        "labels = by_size.index.get_indexer(labels)",
        'print("sizes:", by_size.tolist())',
    )
    work.has_labels = True
    _scores(work)
    if metrics["k"]:
        _pictures(work, space.shape[1])
    can_place = hasattr(estimator, "predict") and not any(
        is_layout(one.parts[0][0]) for one in state.preprocessing
    )
    if can_place and "model" not in state.given:
        _as_model(work, made.with_estimator(estimator))


def _without_noise(work: Work) -> str:
    return "[labels >= 0]" if "noise" in work.metrics else ""


def _has_silhouette(work: Work) -> bool:
    return work.metrics["silhouette"] is not None and max(work.metrics["sizes"]) > 1


def _scores(work: Work) -> None:
    metrics, lines, target = work.metrics, [], work.state.target
    if _has_silhouette(work):
        points, labels = (
            f"{one}[labels >= 0]" if "noise" in metrics else one for one in ("points", "labels")
        )
        if len(work.state.train) > MOST_ROWS_FOR_SCIKIT_LEARN:
            lines.append(f"(by_row,) = {work.script.define(silhouettes)}({points}, [{labels}])")
        else:
            lines.append(f"by_row = silhouette_samples({points}, {labels})")
        lines.append('scores["silhouette"] = by_row.mean()')
    if "purity" in metrics:
        classes, labels = column(work.rows, target), "labels"
        lines.append(f"classes = {classes}")
        if work.state.train[target].hasnans:
            lines[-1:], labels = (
                [f"known = {classes}.notna()", f"classes = {classes}[known]"],
                "labels[known]",
            )
        lines += [
            f'print(pd.crosstab({labels}, classes, rownames=["cluster"], margins=True))',
            f'scores["purity"] = pd.crosstab({labels}, classes).max(axis=1).sum() / len(classes)',
            f'scores["adjusted_rand"] = adjusted_rand_score(classes, {labels})',
        ]
    values = [metrics.get(name) for name in ("inertia", "silhouette", "adjusted_rand")]
    work.script.code(*lines, *printing("scores", values))


def _pictures(work: Work, width: int) -> None:
    script, state = work.script, work.state
    if state.data.images is None and state.number_features:
        means = (
            f'{work.rows}[features].groupby(labels).mean(numeric_only=True).rename_axis("cluster")'
        )
        script.code(
            "# The centres, in the data's own units.", f"centres = {means}", shown("centres.T")
        )
    some = (
        f"[:: {len(state.train) // MOST_ROWS_DRAWN + 1}]"
        if len(state.train) > MOST_ROWS_DRAWN
        else ""
    )
    if (width := min(3, len(state.train), width)) > 1:
        lines = [
            "# The clusters along the directions in which the rows spread most.",
            f"components = PCA({width}).fit_transform(points){some}",
            "figure = plt.figure(figsize=(11, 5))" if width == 3 else "figure = plt.figure()",
            f'figure.add_subplot(1, {width - 1}, 1, xlabel="component 1", ylabel="component 2")',
            f"sns.scatterplot(x=components[:, 0], y=components[:, 1], "
            f'hue=labels{some}, palette="tab10")',
        ]
        if width == 3:
            lines.append('solid = figure.add_subplot(1, 2, 2, projection="3d")')
            lines.append(
                f'solid.scatter(*components.T, c=labels{some}, cmap="tab10", vmin=0, vmax=9)'
            )
        script.code(*lines, "plt.show()")
    if _has_silhouette(work):
        labels = f"labels{_without_noise(work)}"
        script.code(f"""
            for number, values in pd.Series(by_row).groupby({labels}):
                rows = by_size.iloc[:number].sum() + np.arange(len(values))
                plt.fill_betweenx(rows, np.sort(values), label=f"cluster {{number}}")
            plt.axvline(scores["silhouette"], color="black", linestyle="--", label="mean")
            plt.gca().set(xlabel="silhouette", ylabel="rows, by cluster", yticks=[])
            plt.legend()
            plt.show()
        """)


def _as_model(work: Work, model: Model) -> None:
    estimator, lines = model.estimator, ["# New rows get the same numbers."]
    if arrays := traits.of(estimator).per_cluster:
        lines += [f"clusterer.{name} = clusterer.{name}[by_size.index]" for name in arrays]
        last = "clusterer"
    else:
        numbers = "by_size.index.get_indexer(range(by_size.index.max() + 1)).tolist()"
        last = f"{work.script.define(Renumbered)}(clusterer, {numbers})"
    if len(model.pipeline) > 1:
        last = f'Pipeline([*preprocessing.steps, ("model", {last})])'
    work.script.code(*lines, f"model = {last}")
    work.model, work.unfitted = model, "model"


def reduce(work: Work, *, feed: bool, **options: Any) -> None:
    script, state, after = work.script, work.state, work.after
    if feed:
        tables.prepare(work, "reduce")
    else:
        most = traits.of(options["model"].estimator).most_rows or len(state.train)
        few = state.replace(table=state.train.head(most), rehearsal=True)
        after = state.replace(
            preprocessing=reducing.reduce(few, feed=True, **options).state.preprocessing
        )
    stages = Pipeline(preprocessing.stages(after))
    if stages.steps[-1][0] != state.step:
        return
    model = Model(stages, "", state.features, flatten=True)
    rows, target = work.rows, state.target
    supervised = any(preprocessing.needs_target(one) for _, one in stages.steps)
    work.features(model)
    lines = []
    if not feed and len(state.train) > most:
        lines.append(f"some = {rows}.sample({most}, random_state={state.seed})")
        rows = "some"
    if supervised and state.table[target].hasnans:
        lines.append(f"some = {rows}.dropna(subset={literal(target)})")
        rows = "some"
    given = [work.inputs(model, rows), *([work.target(rows)] if supervised else [])]
    lines += [
        f"view = clone({work.printer.to_source(stages)})",
        f"components = pd.DataFrame({call('view.fit_transform', *map(Code, given))})",
    ]
    projection = options["model"].estimator
    if type(projection).__name__ in ("PCA", "TruncatedSVD", "LinearDiscriminantAnalysis"):
        own = "view[-1]" if type(stages[-1]) is type(projection) else "view[-1].transformers_[0][1]"
        lines.append(f'print("shares of variance:", {own}.explained_variance_ratio_.round(4))')
    hue = f", hue={column(rows, target)}.to_numpy()" if target else ""
    lines.append("first_two = components.iloc[:, :2].to_numpy()")
    scatter = f"sns.scatterplot(x=first_two[:, 0], y=first_two[:, -1]{hue})"
    script.code(
        *lines, scatter, 'plt.gca().set(xlabel="component 1", ylabel="component 2")', "plt.show()"
    )
