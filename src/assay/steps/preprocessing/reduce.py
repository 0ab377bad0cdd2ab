"""Dimensionality reduction: projecting the rows onto fewer columns, and what that keeps.

Below, `X` is of shape (rows, features), and `Z`, its projection, of shape (rows, components).
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer

from assay.arrays import Array
from assay.data.dataset import is_numeric
from assay.engine.options import NumberFeatures
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import traits
from assay.models.options import EstimatorSpec, Transformer, as_written
from assay.models.preprocessing import Stage
from assay.models.transformers import for_pipeline, is_layout
from assay.plots.heat_map import heat_map
from assay.plots.points import IMAGES_ACROSS, gallery, scatter
from assay.plots.theme import BLUE, DIVERGING, GREY, MOST_DOTS, ORANGE, one_axes
from assay.stats.descriptive import within_view
from assay.stats.sampling import of_all, sample_of
from assay.steps import feature_space
from assay.steps.preparing import add_stage, number_of_inputs
from assay.text import count, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TWO_COMPONENTS = as_written({"PCA": {"n_components": 2}})
FISHER = "LinearDiscriminantAnalysis"
MOST_REBUILT_VALUES, MOST_SAVED_VALUES = 20_000_000, 500_000  # rows × columns
MOST_FEATURES_DRAWN = 20
MOST_COMPONENTS_DRAWN = 8


@step("recipe")
def reduce(
    state: State,
    *,
    model: Transformer = TWO_COMPONENTS,
    columns: NumberFeatures | None = None,
    feed: bool = True,
) -> Result:
    """Reduce the dimensionality: project the rows onto a few components, by default with PCA.

    Args:
        model: Any projection, such as PCA (principal component analysis), FastICA,
            LinearDiscriminantAnalysis, MDS or TSNE (t-SNE). The last two cannot transform new
            rows, so only a clustering can use their components.
        columns: By default, every numeric column.
        feed: Whether later steps get the components in place of the columns. If false, the
            projection is only shown, on a sample if there are too many rows for it.
    """
    projection = model.estimator
    rows = state.train
    _check(state, model, columns)
    parts: Any = ((for_pipeline(projection), columns or "numbers"),)
    stage = Stage(state.step, parts, makes_numbers=True)
    if feed:
        advice = "set `feed: false` to look at a sample"
        traits.refuse_too_many(projection, len(rows), advice, "model")
        return add_stage(state, stage, partial(_report, state))
    most = traits.of(projection).most_rows or len(rows)
    sample = state.replace(table=rows.iloc[sample_of(rows, most, state.seed)])
    finding = f"{model.name} was fitted on a sample of {most:,} of the {len(rows):,} rows."
    unchanged = Result(state, findings=[finding] if most < len(rows) else [])
    return unchanged.merge(add_stage(sample, stage, partial(_report, sample)))


def _check(state: State, model: EstimatorSpec, columns: list[str] | None) -> None:
    width = number_of_inputs(state, columns)
    if width == 0:
        raise Mistake(f"{model.name} needs numbers, and no feature is one. Add `encode` before it.")
    most = None  # components
    if model.name == FISHER:
        target = state.labelled[state.target]
        if is_numeric(target) and (target % 1 != 0).any():
            problem = f"{FISHER} separates classes, and {state.target!r} holds measurements."
            raise Mistake(f"{problem} Use PLSSVD, or PCA.", at="model")
        most = target.nunique() - 1
    elif model.name.endswith(("PCA", "ICA", "SVD")) and model.name != "KernelPCA":
        most = min(len(state.train), width or np.inf)
    wanted = getattr(model.estimator, "n_components", None)
    if most is not None and isinstance(wanted, int) and wanted > most:
        problem = f"{model.name} can make at most {count(most, 'component')} from this data."
        raise Mistake(f"{problem} Lower n_components.", at="model")


def _report(state: State, fitted: Any, X: pd.DataFrame, components: pd.DataFrame) -> Result:
    """`X` and `components` are the training set before and after the fitted projection."""
    if isinstance(fitted, ColumnTransformer):
        _, fitted, taken = fitted.transformers_[0]
        X = X[taken]
        components = components.iloc[:, : len(fitted.get_feature_names_out())]
    feature_space.refuse_unusable(state, X)
    estimator = fitted.estimator_ if is_layout(fitted) else fitted
    name = type(estimator).__name__
    images = state.data.images
    # The shape of an image, if the features are still its pixels.
    shape = images.shape[1:] if images is not None and images[0].size == X.shape[1] else None
    Z = components.to_numpy(float)
    names = [f"component {n + 1}" for n in range(Z.shape[1])]

    answer = f"{name} reduces {count(X.shape[1], 'feature')} to {count(names, 'component')}."
    variance = None
    if hasattr(estimator, "explained_variance_ratio_"):
        explained = "Explained between-class variance" if name == FISHER else "Explained variance"
        variance = _explained_variance(state, estimator, name, X, f"{explained} of each component")
        kept = percent(variance.metrics["variance_kept"])
        answer += f" {explained}, on {feature_space.fitted_rows(state)}: {kept}."
    ignores_scale = name in (FISHER, "FactorAnalysis", "FastICA") or images is not None
    cautions = [] if ignores_scale else feature_space.scaling_cautions(state, X)
    return Result(state, {"components": len(names)}, answer=answer, cautions=cautions).merge(
        variance,
        _map(state, name, state.table.loc[X.index], Z, names),
        _loadings(state, estimator, X.columns, names, shape),
        _reconstruction(state, estimator, X, Z, shape),
        _trustworthiness(state, estimator, name, X, Z),
    )


def _explained_variance(
    state: State, estimator: Any, name: str, X: pd.DataFrame, title: str
) -> Result:
    """The scree plot and its table. For PCA these also have the components that are left out."""
    shares = np.nan_to_num(estimator.explained_variance_ratio_)
    metrics = {"variance_explained": shares, "variance_kept": shares.sum()}
    table = pd.DataFrame({"share": shares})
    if name in ("PCA", "IncrementalPCA"):
        metrics["eigenvalues"] = estimator.explained_variance_
        table.insert(0, "eigenvalue", estimator.explained_variance_)
    if name == "PCA" and len(shares) < X.shape[1] <= 200 and shares.any():
        eigenvalues = np.linalg.eigvalsh(np.cov(X.T))[::-1].clip(0)
        table = pd.DataFrame({"eigenvalue": eigenvalues, "share": eigenvalues / eigenvalues.sum()})
    table["cumulative"] = table["share"].cumsum()
    table.index = (table.index + 1).rename("component")
    return Result(
        state,
        metrics=metrics,
        tables=[Table("variance", title, table, 12)],
        plots=[plot("variance", f"{title} (scree plot)", _draw_scree, table["share"], len(shares))],
    )


def _draw_scree(figure: Figure, shares: pd.Series, n_kept: int) -> None:
    axes = one_axes(figure, 3.6, xlabel="component (grey: left out)", ylabel="share explained")
    axes.bar(shares.index, shares, color=np.where(shares.index <= n_kept, BLUE, GREY), label="each")
    axes.plot(shares.cumsum(), ".-", color=ORANGE, label="cumulative")
    axes.locator_params(axis="x", integer=True)
    axes.legend(loc="center right")


def _map(state: State, name: str, rows: pd.DataFrame, Z: Array, names: list[str]) -> Result:
    """The rows on the first two components, coloured by the target, and all their coordinates."""
    shown = sample_of(rows, MOST_DOTS, state.seed)
    colours = np.zeros(len(shown), int)
    groups = ["row"]
    legend = ""
    if state.target:
        target = rows[state.target].iloc[shown]
        legend = state.label(state.target)
        if is_numeric(target) and target.nunique() > 10:
            colours = target.to_numpy(float)
            groups = []
        elif target.nunique() <= 100:
            classes = feature_space.as_categories(target)
            colours = classes.codes
            groups = [*classes.categories, "(missing)"]
    # A single component is drawn against the row's position.
    points, far_rows = within_view(np.column_stack([Z[shown, :2], shown + 1])[:, :2])
    axis_names = [*names, "row, in order"][:2]
    title = f"The rows, projected by {name}{of_all(shown, rows)}{far_rows}"
    saved = pd.DataFrame(Z, columns=names).iloc[:, : max(MOST_SAVED_VALUES // len(rows), 2)]
    table = feature_space.by_row(state, rows, saved)
    return Result(
        state,
        tables=[
            Table("coordinates", f"Each row's first {count(saved.shape[1], 'component')}", table, 0)
        ],
        plots=[plot("map", title, scatter, points, axis_names, colours, groups, legend)],
    )


def _loadings(
    state: State,
    estimator: Any,
    features: pd.Index,
    names: list[str],
    image_shape: tuple[int, ...] | None,
) -> Result | None:
    """The weight of each feature in each component of a linear projection."""
    weights = getattr(estimator, "components_", None)
    if type(estimator).__name__ == FISHER:
        weights = estimator.scalings_.T[: len(names)]
    if not isinstance(weights, np.ndarray) or weights.shape != (len(names), len(features)):
        return None
    if image_shape:
        images = {
            name: 0.5 + 0.5 * pixels.reshape(image_shape) / (np.abs(pixels).max() or 1)
            for name, pixels in zip(names[:12], weights, strict=False)
        }
        title = "The first components, as images (light: positive weight, dark: negative)"
        return Result(state, plots=[plot("components", title, gallery, images)])
    if state.has_images:
        return None
    table = pd.DataFrame(weights.T, features, names).rename_axis("column")
    drawn = table.iloc[:, :MOST_COMPONENTS_DRAWN]
    drawn = drawn[
        drawn.abs().max(axis=1).rank(method="first", ascending=False) <= MOST_FEATURES_DRAWN
    ]
    title = "Loadings: the weight of each feature in each component"
    part = " (the largest, in the first components)" if drawn.size < table.size else ""
    return Result(
        state,
        tables=[Table("loadings", title, table, 30 if len(names) <= MOST_COMPONENTS_DRAWN else 0)],
        plots=[plot("loadings", title + part, heat_map, drawn, "weight", cmap=DIVERGING, center=0)],
    )


def _reconstruction(
    state: State, estimator: Any, X: pd.DataFrame, Z: Array, image_shape: tuple[int, ...] | None
) -> Result | None:
    """The reconstruction error: what is lost when the rows are rebuilt from their components."""
    if not getattr(estimator, "fit_inverse_transform", hasattr(estimator, "inverse_transform")):
        return None
    rows = sample_of(X, max(MOST_REBUILT_VALUES // X.shape[1], 100), state.seed)
    sample = of_all(rows, X)
    X = X.iloc[rows].astype(float)
    errors = np.asarray(estimator.inverse_transform(Z[rows])) - X.to_numpy()
    mse = np.square(errors).mean(axis=0)
    variances = X.var(ddof=0).replace(0, np.nan).to_numpy()
    tables = []
    plots = []
    images = state.images(X)
    if images is None:
        kept = pd.DataFrame({"column": X.columns, "share of variance kept": 1 - mse / variances})
        tables.append(Table("rebuilt", "Each feature, reconstructed from the components", kept))
    elif image_shape:
        # Undo any scaling, so that the reconstructions are in the images' own greys.
        stretch = np.nan_to_num(np.sqrt(images.var(axis=0).ravel() / variances))
        picked = np.linspace(0, len(X) - 1, IMAGES_ACROSS).astype(int)
        originals = images[picked]
        rebuilt = originals + (errors[picked] * stretch).reshape(originals.shape)
        pictures = {
            f"{kind} {n}": image / max(originals.max(), 1)
            for kind, strip in {"original": originals, "rebuilt": rebuilt}.items()
            for n, image in enumerate(strip, 1)
        }
        plots.append(plot("rebuilt", "Images, and their reconstructions", gallery, pictures))
    notes = [f"The reconstruction error comes from a sample{sample}."] if sample else []
    metrics = {"reconstruction_mse": mse.mean()}
    return Result(state, metrics=metrics, notes=notes, tables=tables, plots=plots)


def _trustworthiness(
    state: State, estimator: Any, name: str, X: pd.DataFrame, Z: Array
) -> Result | None:
    """For an embedding, such as t-SNE's: whether rows that look close are close in the data."""
    if not hasattr(estimator, "embedding_") or len(X) < 12:
        return None
    from sklearn.manifold import trustworthiness

    rows = sample_of(X, 2000, state.seed)
    metrics = {"trustworthiness": trustworthiness(X.iloc[rows], Z[rows])}
    for loss in ("stress", "kl_divergence"):
        if hasattr(estimator, f"{loss}_"):
            metrics[loss] = getattr(estimator, f"{loss}_")
    note = "In a t-SNE plot, the sizes of groups and the distances between them mean little."
    notes = [note] if name == "TSNE" else []
    return Result(state, metrics=metrics, notes=notes)
