"""Hyperparameter search by cross-validation on the training set."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model, Outputs
from assay.models.options import EstimatorSpec, Predictor
from assay.models.validation.cross_validation import cv_results
from assay.models.validation.folds import FIVE, Folds, Splitter, on_training_rows
from assay.models.validation.metrics import Score, choosing_by, rounded
from assay.progress import track
from assay.scores import in_words
from assay.steps.model_selection import plots as draw
from assay.steps.model_selection import search_space
from assay.steps.model_selection.ranking import Ranking, rank_models, score_in_words
from assay.steps.model_selection.search_space import Grid
from assay.steps.supervised.fit import TargetTransform, check_fitting, fit_and_report
from assay.yaml_files import inline


def _check_tune(
    state: State,
    *,
    model: EstimatorSpec,
    grid: Grid,
    tries: int | None,
    folds: Splitter,
    nested: bool,
    target_transform: TargetTransform,
    **_: Any,
) -> list[Model]:
    check_fitting(state, model=model, target_transform=target_transform)
    models = search_space.models(
        state, model, search_space.settings(grid, tries, state.seed), target_transform
    )
    if nested:
        if folds.name in ("bootstrap", "leave_one_out"):
            raise Mistake(
                f"Nested cross-validation does not work with {folds.name}. Use 5 folds.",
                at="nested",
            )
        for fold in folds.of(state):
            folds.of(on_training_rows(state, fold.train))
    return list(models.values())


@step("fit", needs=["target"], gives=["model"], check=_check_tune, weighted=True)
def tune(
    state: State,
    *,
    model: Predictor,
    grid: Grid,
    tries: Annotated[int, Field(ge=1, le=search_space.MOST_SETTINGS)] | None = None,
    folds: Folds = FIVE,
    score: Score = "auto",
    nested: bool = False,
    target_transform: TargetTransform = None,
) -> Result:
    """Tune hyperparameters by grid search or random search, and fit the best on the training set.

    Args:
        model: A classifier or a regressor.
        grid: The values of each hyperparameter, such as `model.C` or `scale.method`: a list, or
            `{from: 0.01, to: 100, log: true, steps: 5}`, which gives whole numbers if both of its
            ends are whole.
        tries: Random search: draw this many settings, instead of trying every combination.
        folds: As in `cross_validate`.
        score: The score that ranks the settings; `auto` is accuracy or r2.
        nested: Nested cross-validation: also repeat the whole search inside each fold, for a score
            that is not optimistically biased by the search.
        target_transform: As in `fit`.
    """
    state, score = choosing_by(state, score)
    settings = search_space.settings(grid, tries, state.seed)
    pipelines = search_space.models(state, model, settings, target_transform)
    ranking = rank_models(state, pipelines, folds.of(state), score)
    best = pipelines[ranking.best]

    values = pd.DataFrame(map(settings.get, ranking.results), dtype=object)
    values = values.map(lambda value: value if search_space.is_number(value) else inline(value))
    scores = pd.DataFrame(one.metrics for one in ranking.results.values())
    table = values.join(scores[[score, f"{score}_std"]])
    label = in_words(score)
    title = f"Cross-validated {label} of each setting"
    fitted = fit_and_report(state, best)
    details = Result(
        fitted.state,
        metrics={"best": settings[ranking.best], "settings": len(settings)},
        cautions=_at_edges(values, scores[score]),
        findings=search_space.selected(fitted.state, grid),
        tables=[Table("settings", title, table, 12)],
        plots=[plot("settings", title, draw.by_setting, values, scores[score].to_numpy(), label)],
    )
    return details.merge(
        ranking.report(state, folds, f"{best.name} with {ranking.best}"),
        _nested(state, pipelines, folds, ranking) if nested else None,
        fitted,
    )


def _at_edges(settings: pd.DataFrame, scores: pd.Series) -> list[str]:
    """Cautions where the only best value is the largest or smallest tried. The best comes first."""
    is_best = scores.map(rounded) == rounded(scores[0])
    cautions = []
    for address, values in settings.select_dtypes("number").items():
        best = values[0]
        cannot_fall = best == 0 or (best == 1 and values.dtype.kind == "i")
        is_at_edge = best == values.max() or (best == values.min() and not cannot_fall)
        if is_at_edge and values.nunique() >= 3 and values[is_best].nunique() == 1:
            cautions.append(
                f"The best {address}, {best:g}, is at the edge of the grid, so a better value may "
                "lie beyond it. Widen the grid."
            )
    return cautions


def _nested(
    state: State, pipelines: Mapping[str, Model], folds: Splitter, ranking: Ranking
) -> Result:
    """Repeat the search on each fold's training rows, and score its choice on the other rows."""
    outer_folds = ranking.winner.folds
    score = ranking.score
    chosen: list[str] = []
    outputs: list[Outputs] = []
    for fold in track(outer_folds, "outer folds", len(outer_folds)):
        inner = on_training_rows(state, fold.train)
        chosen.append(rank_models(inner, pipelines, folds.of(inner), score).best)
        outputs += cv_results(state, pipelines[chosen[-1]], [fold]).outputs
    results = replace(ranking.winner, outputs=outputs)
    table = results.table[["fold", "train_rows", "test_rows", score]].assign(chosen=chosen)
    return Result(
        state,
        metrics={"nested": results.metrics},
        findings=[
            f"Nested cross-validation on the training set gives {score_in_words(results, score)}. "
            "Expect this on new data: the best setting's own score is optimistically biased."
        ],
        tables=[Table("nested_folds", "Nested cross-validation, by outer fold", table, 10)],
    )
