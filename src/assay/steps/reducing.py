"""Projecting the rows onto fewer columns."""

from dataclasses import replace
from functools import partial

from assay.data.dataset import kind_of
from assay.engine import recipe
from assay.engine.options import Choice, NumberFeatures, Transformer, as_written
from assay.engine.recipe import Stage
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake
from assay.methods.layout import for_pipeline
from assay.steps import reduce_findings, row_limits
from assay.steps.preparing import add_stage
from assay.text import count

TWO_COMPONENTS = as_written({"PCA": {"n_components": 2}})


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
    if model.name == "MDS" and projection.init == "warn":
        projection.set_params(init="classical_mds")  # scikit-learn's coming default
    _check_input(state, model, columns)
    if recipe.needs_target(projection):
        _check_target(state, model)
    parts = ((for_pipeline(projection), columns or "numbers"),)
    stage = Stage(state.step, parts, makes_numbers=True)  # type: ignore[arg-type]
    rows = state.train
    if feed:
        row_limits.refuse_too_many(projection, len(rows), "set `feed: false` to look at a sample")
        return add_stage(state, stage, partial(reduce_findings.describe, state))
    most = row_limits.most_rows(projection) or len(rows)
    seen = state.but(table=rows.iloc[row_limits.sample_of(len(rows), most, state.seed)])
    result = add_stage(seen, stage, partial(reduce_findings.describe, seen))
    sampled = [f"{model.name} was given a sample of {most:,} of the {len(rows):,} rows."]
    return replace(result, state=state, findings=[*result.findings, *sampled * (most < len(rows))])


def _check_input(state: State, model: Choice, columns: list[str] | None) -> None:
    is_table = state.data.images is None
    widened = any(stage.makes_numbers for stage in state.recipe)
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


def _check_target(state: State, model: Choice) -> None:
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
