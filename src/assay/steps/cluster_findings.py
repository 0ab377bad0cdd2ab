"""What `cluster` says and shows about a clustering."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score

from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State, as_labels
from assay.methods import partitions
from assay.plots import clusters as draw
from assay.text import count, listing, number, percent

Array = NDArray[Any]
MOST_POINTS_DRAWN = 5000
MOST_CLASSES = 100


def describe(
    state: State,
    points: Array,
    labels: Array,
    silhouettes: Array,
    scores: dict[str, Any],
    basis: dict[str, str],
) -> Result:
    rows, sizes = state.train, np.bincount(labels[labels >= 0])
    metrics = {"k": len(sizes), "sizes": sizes, **scores}
    findings = [_summary(sizes, int((labels < 0).sum()), scores["silhouette"])]
    tables, notes = [], []
    measures = rows[state.number_features].replace([np.inf, -np.inf], np.nan)
    if measures.shape[1] and len(sizes):
        centroids = measures.groupby(labels).mean().drop(index=-1, errors="ignore")
        centroids = centroids.rename(columns=state.label).rename_axis("cluster")
        gaps = ", gaps left out" if measures.isna().any(axis=None) else ""
        title = f"Centroids in the data's own units{gaps}"
        tables.append(Table("centroids", title, centroids))
    if state.target and 0 < rows[state.target].nunique() <= MOST_CLASSES:
        matched, sentence, table = _against_target(state, labels)
        metrics |= matched
        findings.append(sentence)
        tables.append(table)
    measured = silhouettes[~np.isnan(silhouettes)]
    if 0 < len(measured) < sizes.sum():
        metrics["silhouette_error"] = error = measured.std(ddof=1) / np.sqrt(len(measured))
        notes.append(
            f"The silhouette is the mean over a sample of {len(measured):,} rows, each measured "
            f"against all rows; its standard error is {number(error, 2)}."
        )
    each_row = pd.DataFrame({"row": rows.index + 1, "cluster": labels})
    if state.id:
        each_row.insert(1, "id", rows[state.id].to_numpy())
    tables.append(Table("assignments", "Each row's cluster", each_row, shown=0))
    plots = _scatters(state, points, labels, measures)
    if len(measured):
        plots.append(_silhouette_plot(labels, silhouettes, sizes))
    return Result(state, metrics, findings, notes=notes, tables=tables, plots=plots, basis=basis)


def _summary(sizes: Array, noise: int, silhouette: float | None) -> str:
    if not len(sizes):
        return "No cluster was found: every row is noise, so the silhouette is undefined."
    found = f"{count(len(sizes), 'cluster')} of {listing(map(number, sizes), 8)} rows"
    found += f", and {count(noise, 'row')} of noise" if noise else ""
    if silhouette is None:
        return f"The rows form {found}, so the silhouette is undefined."
    # Kaufman and Rousseeuw's reading of the mean silhouette.
    words = {0.7: "strong", 0.5: "reasonable", 0.25: "weak", -1.0: "no substantial"}
    strength = next(word for floor, word in words.items() if silhouette >= floor)
    return f"The rows form {found}. A silhouette of {silhouette:.2f} means {strength} structure."


def _against_target(state: State, labels: Array) -> tuple[dict[str, float], str, Table]:
    target = state.train[state.target]
    known = target.notna().to_numpy()
    classes, clusters = as_labels(target[known]), labels[known]
    counts = pd.crosstab(clusters, classes).rename_axis(index="cluster", columns=None)
    scores = {
        "purity": partitions.purity(counts.to_numpy()),
        "entropy": partitions.entropy(counts.to_numpy()),
        "adjusted_rand": adjusted_rand_score(classes, clusters),
    }
    sentence = (
        f"{percent(scores['purity'])} of rows have their cluster's commonest {state.target}, "
        f"against {percent(counts.sum().max() / len(classes))} with no clusters at all. The "
        f"adjusted Rand index is {scores['adjusted_rand']:.2f}, where 0 is chance and 1 is perfect."
    )
    counts = counts.rename(index={-1: "noise"})
    counts.insert(counts.shape[1], "total", counts.sum(axis=1), allow_duplicates=True)
    counts.loc["total"] = counts.sum().to_numpy()
    return scores, sentence, Table("against_target", f"Clusters against {state.target}", counts)


def _scatters(state: State, points: Array, labels: Array, measures: pd.DataFrame) -> list[Plot]:
    """A flat view of the whole space, and the three columns that differ most between clusters."""
    shown = np.random.default_rng(state.seed).permutation(len(points))[:MOST_POINTS_DRAWN]
    sample = f" ({len(shown):,} of {len(points):,} rows)" if len(shown) < len(points) else ""

    def view(name: str, title: str, frame: pd.DataFrame) -> Plot:
        centres = frame.groupby(labels).mean().drop(index=-1, errors="ignore").to_numpy()
        drawn = frame.to_numpy(float)[shown]
        return plot(name, title + sample, draw.scatter, drawn, labels[shown], list(frame), centres)

    named = measures.rename(columns=state.label).reset_index(drop=True)
    if points.shape[1] == 1:
        only = named if named.shape[1] == 1 else pd.DataFrame({"value clustered": points[:, 0]})
        return [view("clusters_2d", "Clusters", only.assign(**{"cluster number": labels}))]
    if points.shape[1] == named.shape[1] == 2:
        return [view("clusters_2d", "Clusters", named)]
    components = _principal_components(points, shown)
    plots = [view("clusters_2d", "Clusters, in the plane of most variance", components.iloc[:, :2])]
    if named.shape[1] >= 3:
        explained = named.groupby(labels).transform("mean").var() / named.var()
        telling = named[explained.fillna(0).nlargest(3).index]
        plots.append(
            view("clusters_3d", "Clusters, by the columns that most tell them apart", telling)
        )
    elif components.shape[1] == 3:
        plots.append(view("clusters_3d", "Clusters, in three principal components", components))
    return plots


def _principal_components(points: Array, sample: Array) -> pd.DataFrame:
    from sklearn.decomposition import PCA

    projection = PCA(min(3, points.shape[1], len(sample)), random_state=0).fit(points[sample])
    shares = np.nan_to_num(projection.explained_variance_ratio_)
    names = [f"component {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)]
    return pd.DataFrame(projection.transform(points), columns=names)


def _silhouette_plot(labels: Array, silhouettes: Array, sizes: Array) -> Plot:
    measured = ~np.isnan(silhouettes)
    by_cluster = [silhouettes[measured & (labels == label)] for label in range(len(sizes))]
    steps = np.linspace(0, 1, 200)
    profiles = [np.quantile(one, steps) if len(one) else 0 * steps for one in by_cluster]
    mean = float(silhouettes[measured].mean())
    title = "How well each row fits its cluster"
    return plot("silhouettes", title, draw.silhouettes, profiles, sizes.tolist(), mean)
