"""Projecting the rows onto fewer columns, and what the projection keeps."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer

from assay.arrays import Array
from assay.data.dataset import kind_of
from assay.engine.options import NumberFeatures
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import preprocessing, traits
from assay.models.options import EstimatorSpec, Transformer, as_written
from assay.models.preprocessing import Stage
from assay.models.transformers import for_pipeline, is_layout
from assay.plots.theme import MOST_DOTS
from assay.stats.descriptive import within_view
from assay.stats.sampling import of_all, sample_of
from assay.steps.clustering import _points
from assay.steps.exploration._plot_data import Groups
from assay.steps.preparing import add_stage
from assay.steps.preprocessing import plots as draw
from assay.text import count, listing, percent

TWO_COMPONENTS = as_written({"PCA": {"n_components": 2}})
MOST_MEASURED_VALUES = 20_000_000  # of rows × columns, when rows are rebuilt
MOST_SAVED_VALUES = 500_000
MOST_WEIGHTS_DRAWN = (20, 8)  # columns, components


@step("recipe")
def reduce(
    state: State,
    *,
    model: Transformer = TWO_COMPONENTS,
    columns: NumberFeatures | None = None,
    feed: bool = True,
) -> Result:
    """Project the rows onto a few components, to look at them or to feed a later model.

    Args:
        model: Any projection, such as PCA, FastICA, LinearDiscriminantAnalysis, MDS or TSNE. The
            last two cannot be applied to new rows, so they can feed only a clustering.
        columns: By default, every number column.
        feed: Whether later steps get the components in place of the columns. If not, the
            projection is only shown, on a sample where there are too many rows for it.
    """
    projection = model.estimator
    _check_input(state, model, columns)
    if preprocessing.needs_target(projection):
        _check_target(state, model)
    parts = ((for_pipeline(projection), columns or "numbers"),)
    stage = Stage(state.step, parts, makes_numbers=True)  # type: ignore[arg-type]
    rows = state.train
    if feed:
        traits.refuse_too_many(
            projection, len(rows), "set `feed: false` to look at a sample", "model"
        )
        return add_stage(state, stage, partial(describe, state))
    most = traits.of(projection).most_rows or len(rows)
    seen = state.replace(table=rows.iloc[sample_of(len(rows), most, state.seed)])
    result = add_stage(seen, stage, partial(describe, seen))
    sampled = f"{model.name} was given a sample of {most:,} of the {len(rows):,} rows."
    return Result(state).merge(
        result, Result(state, findings=[sampled] if most < len(rows) else [])
    )


def _check_input(state: State, model: EstimatorSpec, columns: list[str] | None) -> None:
    is_table = state.data.images is None
    widened = any(stage.makes_numbers for stage in state.preprocessing)
    width = len(columns or state.number_features) if is_table and not widened else None
    if width == 0:
        raise Mistake(f"{model.name} needs numbers, and no feature is one. Add `encode` before it.")
    wanted = model.estimator.get_params().get("n_components")
    if not model.name.endswith(("PCA", "ICA", "SVD")) or not isinstance(wanted, int):
        return
    sizes = {"row": len(state.train), "column": None if model.name == "KernelPCA" else width}
    for noun, size in sizes.items():
        if size is not None and wanted > size:
            message = f"{model.name} cannot make {wanted:,} components from {count(size, noun)}."
            raise Mistake(f"{message} Lower n_components.", at=("model",))


def _check_target(state: State, model: EstimatorSpec) -> None:
    if state.target is None:
        raise Mistake(f"{model.name} needs a target: add `target: COLUMN` at the top.")
    if model.name != "LinearDiscriminantAnalysis":
        return
    target = state.labelled[state.target]
    if kind_of(target) == "number" and (target % 1 != 0).any():
        raise Mistake(
            f"{model.name} separates classes, and {state.target!r} holds measurements. "
            "Use PLSSVD, or PCA.",
            at=("model",),
        )
    classes = target.nunique()
    if (model.estimator.n_components or 1) >= classes:
        raise Mistake(
            f"{count(classes, 'class', 'classes')} can be told apart along at most "
            f"{count(classes - 1, 'direction')}. Lower n_components.",
            at=("model",),
        )


@dataclass(frozen=True)
class Projected:
    state: State
    projection: Any
    before: pd.DataFrame  # the columns that it took
    after: Array

    @property
    def name(self) -> str:
        return type(self.projection).__name__

    @property
    def components(self) -> list[str]:
        return [f"component {n + 1}" for n in range(self.after.shape[1])]

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """The shape of a row, if it is still an image when it gets here."""
        images = self.state.data.images
        return images.shape[1:] if images is not None and images[0].size == self.width else None

    @property
    def width(self) -> int:
        return self.before.shape[1]


def describe(state: State, fitted: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
    if isinstance(fitted, ColumnTransformer):
        _, fitted, taken = fitted.transformers_[0]
        before, after = before[taken], after.iloc[:, : len(fitted.get_feature_names_out())]
    _points.refuse_unusable(state, before)
    projection = fitted.estimator_ if is_layout(fitted) else fitted
    made = Projected(state, projection, before, after.to_numpy(float))
    parts = (_variance, _map, _weights, _rebuilt, _neighbours)
    scale_free = made.name in ("LinearDiscriminantAnalysis", "FactorAnalysis", "FastICA")
    result = Result.merge(Result(state), *(part(made) for part in parts))
    summary = f"{made.name} turns {count(made.width, 'column')} into {len(made.components):,}."
    notes = [f"{made.name} cannot be applied to new rows."] if is_layout(fitted) else []
    cautions = (
        [] if scale_free or state.data.images is not None else _points.unscaled(state, before)
    )
    own = Result(
        state, metrics={"components": len(made.components)}, cautions=cautions, notes=notes
    )
    return replace(own.merge(result), answer=" ".join([summary, *result.findings]), findings=[])


def _variance(made: Projected) -> Result | None:
    if not hasattr(made.projection, "explained_variance_ratio_"):
        return None
    shares = every = np.nan_to_num(made.projection.explained_variance_ratio_)
    is_pca = made.name in ("PCA", "IncrementalPCA")
    eigenvalues = made.projection.explained_variance_ if is_pca else []
    metrics = {"variance_explained": shares, "variance_kept": shares.sum()}
    if is_pca:
        metrics["eigenvalues"] = eigenvalues
    if made.name == "PCA" and len(shares) < made.width <= 200 and shares.any():
        variances = np.linalg.eigvalsh(np.cov(made.before, rowvar=False))[::-1].clip(0)
        every = np.r_[shares, variances[len(shares) :] / variances.sum()]
        eigenvalues = np.r_[eigenvalues, variances[len(shares) :]]
    of = "variance between classes" if made.name == "LinearDiscriminantAnalysis" else "variance"
    frame = pd.DataFrame({"share": every, "cumulative": every.cumsum()})
    notes = []
    if is_pca:
        frame.insert(0, "eigenvalue", eigenvalues)
        notes.append("An eigenvalue of the covariance matrix is the variance along its component.")
    frame = frame.set_axis(pd.RangeIndex(1, len(every) + 1, name="component"))
    first = f", {percent(shares[0])} in the first alone" if len(shares) > 1 else ""
    title = f"Share of the {of} in each component"
    return Result(
        made.state,
        metrics=metrics,
        notes=notes,
        findings=[f"That keeps {percent(shares.sum())} of the {of}{first}."],
        tables=[Table("variance", title, frame, 12)],
        plots=[plot("variance", title, draw.scree, every, len(shares), of)],
    )


def _map(made: Projected) -> Result:
    state, rows = made.state, made.state.table.loc[made.before.index]
    shown = sample_of(len(rows), MOST_DOTS, state.seed)
    names = made.components[:2]
    colours, legend, classes = None, None, []
    if state.target:
        target, legend = rows[state.target].iloc[shown], state.label(state.target)
        if kind_of(target) == "number" and target.nunique() > 10:
            colours = target.to_numpy(float)
        elif target.nunique() <= 100:
            groups = Groups.of(target)
            classes = [*groups.names, "(none)"]
            colours = groups.codes % len(classes)
    points, moved = within_view(made.after[shown, :2])
    title = f"The rows as {made.name} places them{of_all(len(shown), len(rows))}{moved}"
    saved = min(max(MOST_SAVED_VALUES // len(rows), 2), len(made.components))
    places = _points.by_row(
        state, rows, dict(zip(made.components[:saved], made.after.T, strict=False))
    )
    which = f" on the first {saved:,} components" if saved < len(made.components) else ""
    return Result(
        state,
        tables=[Table("coordinates", f"Each row's place{which}", places, shown=0)],
        plots=[plot("map", title, draw.rows, points, names, colours, legend, classes)],
    )


def _weights(made: Projected) -> Result | None:
    projection, size = made.projection, len(made.components)
    weights = getattr(projection, "components_", None)
    if hasattr(projection, "scalings_"):
        weights = projection.scalings_[:, :size].T
    if not isinstance(weights, np.ndarray) or weights.shape != (size, made.width):
        return None
    if shape := made.image_shape:
        pictures = weights[:12].reshape(-1, *shape)
        title = "The first components, as images"
        return Result(made.state, plots=[plot("components", title, draw.components, pictures)])
    if made.state.data.images is not None:
        return None
    frame = pd.DataFrame(weights.T, made.before.columns, made.components).rename_axis("column")
    columns, components = MOST_WEIGHTS_DRAWN
    drawn = frame.iloc[:, :components]
    drawn = drawn[drawn.index.isin(drawn.abs().max(axis=1).nlargest(columns).index)]
    pull = (frame.iloc[:, 0] * made.before.std()).abs()
    leading = pull[pull >= 0.6 * pull.max()].sort_values(ascending=False).index
    title = "Loadings: the weight of each column in each component"
    part = " (the heaviest columns of the first components)" if drawn.shape != frame.shape else ""
    return Result(
        made.state,
        findings=[f"Its first component leans most on {listing(leading[:3])}."]
        if pull.max() > 0
        else [],
        tables=[Table("loadings", title, frame, 30 if size <= components else 0)],
        plots=[plot("loadings", title + part, draw.loadings, drawn.to_numpy(), list(drawn.index))],
    )


def _rebuilt(made: Projected) -> Result | None:
    projection, state = made.projection, made.state
    can = getattr(projection, "fit_inverse_transform", hasattr(projection, "inverse_transform"))
    if not can:
        return None
    rows = sample_of(len(made.after), max(MOST_MEASURED_VALUES // made.width, 100), state.seed)
    original = made.before.iloc[rows].to_numpy(float)
    rebuilt = np.asarray(projection.inverse_transform(made.after[rows]))
    errors, spread = np.square(rebuilt - original).mean(axis=0), original.var(axis=0)
    metrics = {"reconstruction_mse": errors.mean()}
    sample = of_all(len(rows), len(made.after))
    notes = [f"The reconstruction error comes from a sample{sample}."] if sample else []
    if shape := made.image_shape:
        images: Any = state.images(made.before.iloc[rows])
        pixels = images.reshape(len(rows), -1)
        picked = np.linspace(0, len(rows) - 1, min(8, len(rows))).astype(int)
        # Undo any scaling, so that both rows of the figure are in the images' own greys.
        stretch = np.sqrt(pixels.var(axis=0) / np.where(spread > 0, spread, 1))
        again = pixels[picked] + (rebuilt[picked] - original[picked]) * stretch
        title = f"Images, and the same rebuilt from {count(len(made.components), 'component')}"
        figure = plot("rebuilt", title, draw.rebuilt, images[picked], again.reshape(-1, *shape))
        return Result(state, metrics=metrics, notes=notes, plots=[figure])
    if state.data.images is not None:
        return Result(state, metrics=metrics, notes=notes)
    kept = 1 - errors / np.where(spread > 0, spread, np.nan)
    frame = pd.DataFrame({"column": made.before.columns, "share of variance kept": kept})
    table = Table("rebuilt", f"Each column, rebuilt from the components{sample}", frame)
    return Result(state, metrics=metrics, notes=notes, tables=[table])


def _neighbours(made: Projected) -> Result | None:
    """For maps that have no variance to show: whether rows that look close are close."""
    if not hasattr(made.projection, "embedding_") or len(made.after) < 12:
        return None
    from sklearn.manifold import trustworthiness

    rows = sample_of(len(made.after), 2000, made.state.seed)
    trust = trustworthiness(made.before.iloc[rows], made.after[rows], n_neighbors=5)
    own = {name: getattr(made.projection, f"{name}_", None) for name in ("stress", "kl_divergence")}
    sentence = (
        f"Its trustworthiness is {trust:.2f}{of_all(len(rows), len(made.after))}, where 1 means "
        "that every row's five nearest neighbours on the map are its nearest in the data."
    )
    return Result(
        made.state,
        metrics={"trustworthiness": trust}
        | {name: one for name, one in own.items() if one is not None},
        findings=[sentence],
        notes=["On a t-SNE map, the sizes of groups and the gaps between them mean little."]
        if made.name == "TSNE"
        else [],
    )
