"""Choosing k, and clustering."""

from typing import Any

import numpy as np

from assay.exporting.layout import Code
from assay.exporting.script import Script
from assay.models.model import Model
from assay.models.transformers import is_layout
from assay.steps import feature_space
from assay.steps.clustering import fitting
from assay.steps.clustering.by_model import linkage_matrix
from assay.steps.clustering.cluster import requested_k, set_starts
from assay.steps.clustering.iterations import k_means_path
from assay.steps.clustering.silhouette import silhouettes

MOST_ROWS_FOR_SCIKIT_LEARN = 30_000  # its silhouette then takes about a quarter of a minute
MOST_ROWS_DRAWN = 5000
_WITHIN_CLUSTERS = (
    'np.square(points - points.groupby(labels).transform("mean"))[labels >= 0].sum().sum()'
)


def _inertia(model: Any) -> Code:
    return Code("clusterer.inertia_" if model.name == "KMeans" else _WITHIN_CLUSTERS)


def _silhouettes(script: Script, rows: str = "") -> Code:
    """The code for the silhouette of each of these rows."""
    if len(script.state.train) <= MOST_ROWS_FOR_SCIKIT_LEARN:
        return Code(f"silhouette_samples(points{rows}, labels{rows})")
    return Code(f"{script.source(silhouettes)}(points{rows}.to_numpy(), [labels{rows}])[0]")


def choose_k(script: Script, *, model: Any, by: str, **_: Any) -> None:
    metrics = script.metrics
    kept = {"k": Code("k")}
    if script.state.chosen.get("clusters") == "labels":
        script.code("earlier_labels = labels")
        kept["clusters"] = Code("earlier_labels")
    script.points(Model.of(script.state, model.estimator))
    template = """
        by_k = pd.DataFrame(index=pd.RangeIndex($min_k, $stop, name="k"))
        for k in by_k.index:
            clusterer = $clusterer
            labels = clusterer.fit_predict(points)
            by_k.loc[k, "inertia"] = $inertia
            $bic
            if 1 < len(set(labels)) < len(points):
                by_k.loc[k, "silhouette"] = np.nanmean($silhouettes)
        k = int($choice)
        print(by_k.to_string(), f"k: {k}", sep="\\n")

        panels = by_k.plot(subplots=True, marker="o", legend=False, title="Scores for each k")
        for panel, score in zip(panels, by_k):
            panel.set_ylabel(score)
            panel.axvline(k, color="grey", linestyle="--")
        plt.show()
    """
    choice = (
        'KneeLocator(by_k.index, by_k["inertia"], curve="convex", direction="decreasing").elbow'
    )
    if "bic" in metrics and by in ("auto", "bic"):
        choice = 'by_k["bic"].idxmin()'
    elif metrics["elbow"] is None or by == "silhouette":
        choice = 'by_k["silhouette"].idxmax()'
    script.code(
        template,
        stop=max(map(int, metrics["inertia"])) + 1,
        clusterer=fitting.with_k(model, Code("k")),  # type: ignore[arg-type]
        inertia=_inertia(model),
        bic=Code('by_k.loc[k, "bic"] = clusterer.bic(points)' if "bic" in metrics else ""),
        silhouettes=_silhouettes(script),
        choice=Code(choice),
    )
    script.after = script.after.choosing(**kept)


def cluster(script: Script, *, k: Any, model: Any, starts: Any, **_: Any) -> None:
    state = script.state
    metrics = script.metrics
    wanted = requested_k(state, k, model, starts)
    estimator = fitting.with_k(model, metrics["k"] if starts else wanted)
    if starts:
        prepared, space = feature_space.prepared(state, model.estimator)
        set_starts(estimator, starts, state, prepared, np.ascontiguousarray(space))
    made = Model.of(state, estimator)
    script.points(made)
    template = """
        clusterer = $clusterer
        labels = clusterer.fit_predict(points)
        sizes = pd.Series(labels[labels >= 0]).value_counts()
        labels = sizes.index.get_indexer(labels)  # numbered by size; noise is -1
        print("sizes:", sizes.tolist(), "inertia:", $inertia)
    """
    script.code(template, clusterer=estimator, inertia=_inertia(model))
    if "iterations" in metrics:
        template = """
            path = $path(points.to_numpy(), clusterer.init, clusterer.max_iter)
            for n, (centroids, _, inertia) in enumerate(path):
                print(f"iteration {n}: inertia {inertia}, centroids", centroids.round(4).tolist())
        """
        script.code(template, path=k_means_path)
    if "purity" in metrics:
        script.code("""
            classes = $rows[$target].dropna()
            clusters = pd.Series(labels, $rows.index, name="cluster")[classes.index]
            counts = pd.crosstab(clusters, classes)
            print(counts, f"purity: {counts.max(axis=1).sum() / len(classes)}", sep="\\n")
            print("adjusted Rand index:", adjusted_rand_score(classes, clusters))
        """)
    if not state.has_images and state.number_features:
        script.code(
            "print($rows[features].groupby(labels).mean(numeric_only=True).T)  # the centroids"
        )
    _figures(script, model)
    has_layout = any(is_layout(stage.parts[0][0]) for stage in state.preprocessing)
    if hasattr(estimator, "predict") and not has_layout and "model" not in state.given:
        steps = "make_pipeline(preprocessing, clusterer)" if len(made.pipeline) > 1 else "clusterer"
        script.code(f"model, by_size = {steps}, sizes.index")
        script.model = made
        script.predicting = "by_size.get_indexer(model.predict($inputs))"
    script.after = script.after.choosing(clusters=Code("labels"))


def _figures(script: Script, model: Any) -> None:
    metrics = script.metrics
    every = len(script.state.train) // MOST_ROWS_DRAWN + 1
    if model.name in ("AgglomerativeClustering", "DivisiveClustering"):
        template = """
            merges = $linkage(clusterer.children_, clusterer.distances_)
            dendrogram(merges, p=24, truncate_mode="lastp")
            plt.gca().set(title="Dendrogram", xlabel="row, or (number of rows)", ylabel="distance")
            plt.tight_layout()
            plt.show()
        """
        script.code(template, linkage=linkage_matrix)
    template = """
        plane = PCA(2).fit_transform(points) if points.shape[1] > 2 else points.to_numpy()
        axis_names = ["component 1", "component 2"] if points.shape[1] > 2 else list(points)
        sns.scatterplot(x=plane$some[:, 0], y=plane$some[:, -1], hue=labels$some, palette="tab10")
        plt.gca().set(title="The clusters", xlabel=axis_names[0], ylabel=axis_names[-1])
        plt.show()
    """
    script.code(template, some=Code(f"[::{every}]" if every > 1 else ""))
    if metrics["silhouette"] is not None and max(metrics["sizes"]) > 1:
        template = """
            silhouette = pd.Series($silhouettes)
            print("silhouette:", silhouette.mean())
            for number, values in silhouette.groupby(labels$clustered):
                heights = sizes.iloc[:number].sum() + np.arange(len(values))
                plt.fill_betweenx(heights, values.sort_values())
            plt.gca().set(title="Silhouette plot", xlabel="silhouette", ylabel="rows, by cluster")
            plt.show()
        """
        clustered = Code("[labels >= 0]" if "noise" in metrics else "")
        script.code(template, silhouettes=_silhouettes(script, clustered), clustered=clustered)
