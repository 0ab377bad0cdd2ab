"""Searching for the best settings, on the training rows alone."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.groups import Fold
from assay.models.model import Model, Outputs
from assay.models.options import EstimatorSpec, Predictor
from assay.models.validation.cross_validation import CVResults, cv_results
from assay.models.validation.folds import FIVE, Folds, Splitter
from assay.models.validation.metrics import Score, choosing_by, shown
from assay.progress import track
from assay.scores import direction, in_words
from assay.steps.model_selection import _grid
from assay.steps.model_selection import plots as draw
from assay.steps.model_selection._grid import Grid, Setting
from assay.steps.model_selection._ranking import (
    Ranking,
    collapse,
    in_a_sentence,
    rank_models,
    reviewed,
)
from assay.steps.supervised.fit import TargetTransform, check_fitting, fit_and_report
from assay.text import count
from assay.yaml_files import inline

MOST_PANELS = 3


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
    models = _grid.models(state, model, _grid.settings(grid, tries, state.seed), target_transform)
    if nested and folds.name in ("bootstrap", "leave_one_out"):
        why = "would put copies of a row on both sides" if folds.name == "bootstrap" else "is slow"
        raise Mistake(f"Nested in itself, {folds.name} {why}. Use 5 folds.", at=("nested",))
    for fold in folds.of(state) if nested else []:
        folds.of(_within(state, fold))
    return list(models.values())


@step("fit", needs=["target"], gives=["model"], check=_check_tune)
def tune(
    state: State,
    *,
    model: Predictor,
    grid: Grid,
    tries: Annotated[int, Field(ge=1, le=_grid.MOST_SETTINGS)] | None = None,
    folds: Folds = FIVE,
    score: Score = "auto",
    nested: bool = False,
    target_transform: TargetTransform = None,
) -> Result:
    """Try settings on the same folds, and fit the best on all the training rows.

    Args:
        model: A classifier or a regressor.
        grid: The values for each address, such as `model.C` or `scale.method`: a list, or
            `{from: 0.01, to: 100, log: true, steps: 5}`, which gives whole numbers if both of its
            ends are whole.
        tries: Draw this many settings at random, instead of trying every combination.
        folds: As in `cross_validate`.
        score: What ranks the settings; `auto` is accuracy or r2.
        nested: Also repeat the whole search inside each fold, for a score that the choosing has
            not flattered.
        target_transform: As in `fit`.
    """
    state, score = choosing_by(state, score)
    tried = {_grid.named(one): one for one in _grid.settings(grid, tries, state.seed)}
    entries = _grid.models(state, model, list(tried.values()), target_transform)
    ranking = rank_models(state, entries, folds.of(state), score)
    best, name = tried[ranking.best], entries[ranking.best].name
    said = (
        f"Of {count(len(tried), 'setting')} of {name}, {ranking.best} is best over "
        f"{folds.describe(state)}, with {in_a_sentence(ranking.winner, score)}."
    )
    if tied := ranking.tied:
        said += f" It ties with {count(len(tied), 'other')}, and was tried first."
    if rivals := ranking.rivals():
        others = f"{len(rivals):,} more" if tied else count(len(rivals), "other")
        said += f" The folds cannot tell it from {others}."
    table = _settings_table(ranking, tried)
    fitted = fit_and_report(state, entries[ranking.best])
    own = Result(
        fitted.state,
        metrics={"best": best, "settings": len(tried)},
        answer=said,
        score=score,
        cautions=_at_edges(ranking, tried) + collapse(name, ranking.winner, score),
        findings=_grid.selected(fitted.state, best),
        failures=ranking.failures,
        tables=[Table("settings", "Each setting, the best first", table, 12)],
        plots=[_picture(ranking, tried)],
    )
    honest = _nested(state, entries, folds, ranking) if nested else None
    return own.merge(reviewed(state, name, [*ranking.ranked.values()]), honest, fitted)


def _settings_table(ranking: Ranking, tried: Mapping[str, Setting]) -> pd.DataFrame:
    return pd.DataFrame(
        {address: one if _is_number(one) else inline(one) for address, one in tried[name].items()}
        | {score: scored.metrics[score] for score in (ranking.score, f"{ranking.score}_std")}
        for name, scored in ranking.ranked.items()
    )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _by_value(
    ranking: Ranking, tried: Mapping[str, Setting], address: str
) -> dict[Any, list[float]]:
    """The mean scores of the settings with each of an address's values, the best first."""
    numbers = all(_is_number(setting[address]) for setting in tried.values())
    label = (lambda value: value) if numbers else inline
    found: dict[Any, list[float]] = {label(setting[address]): [] for setting in tried.values()}
    for name, scored in ranking.ranked.items():
        found[label(tried[name][address])].append(scored.means[ranking.score])
    return {value: means for value, means in found.items() if means}


def _at_edges(ranking: Ranking, tried: Mapping[str, Setting]) -> list[str]:
    cautions = []
    for address, value in tried[ranking.best].items():
        scores = _by_value(ranking, tried, address)
        if len(scores) < 3 or not all(map(_is_number, scores)):
            continue
        can_fall = value != 0 and not (value == 1 and all(type(one) is int for one in scores))
        if value != max(scores) and not (value == min(scores) and can_fall):
            continue
        edge = "largest" if value == max(scores) else "smallest"
        lead = min(
            direction(ranking.score) * (scores[value][0] - means[0])
            for other, means in scores.items()
            if other != value
        )
        if lead > 1e-12 * abs(scores[value][0]):
            cautions.append(
                f"The best {address}, {inline(value)}, is at the edge of the grid: it is the "
                f"{edge} value tried, so a better one may lie beyond. Widen the grid."
            )
    return cautions


def _picture(ranking: Ranking, tried: Mapping[str, Setting]) -> Plot:
    axes = {address: _by_value(ranking, tried, address) for address in tried[ranking.best]}
    varied = {address: scores for address, scores in axes.items() if len(scores) > 1}
    words = in_words(ranking.score)
    if not 1 <= len(varied) <= MOST_PANELS:
        return ranking.plot("settings", f"The settings by {words}", "setting")
    best = ranking.winner.means[ranking.score]
    return plot(
        "settings", f"Each setting's {words} over the folds", draw.by_setting, varied, best, words
    )


def _within(state: State, fold: Fold) -> State:
    """As if the fold's training rows were all the data."""
    rows = state.labelled.iloc[fold.train]
    return state.replace(table=rows, test=None, positive=state.positive_class)


def _nested(
    state: State, entries: Mapping[str, Model], folds: Splitter, ranking: Ranking
) -> Result:
    outer, chosen, outputs = ranking.winner.folds, [], list[Outputs]()
    for fold in track(outer, "outer folds", len(outer)):
        inner = _within(state, fold)
        chosen.append(rank_models(inner, entries, folds.of(inner), ranking.score).best)
        # The search over all the training rows has already tried that setting on this fold.
        if (known := ranking.ranked.get(chosen[-1])) is not None:
            outputs.append(known.outputs[len(outputs)])
        else:
            outputs += cv_results(state, entries[chosen[-1]], [fold]).outputs
    honest = CVResults(ranking.winner.scorer, ranking.winner.y, outer, outputs)
    flattered = shown(ranking.winner.means[ranking.score])
    favourite, times = Counter(chosen).most_common(1)[0]
    said = (
        f"Repeated inside each fold, the search gives {in_a_sentence(honest, ranking.score)}. "
        f"That is the fair estimate for new rows; the {flattered} above is of "
        f"a setting that was chosen on the same folds. It chose {favourite} in {times} of "
        f"{count(len(outer), 'fold')}."
    )
    table = honest.table[["fold", "train_rows", "test_rows", ranking.score]].assign(chosen=chosen)
    tables = [Table("nested_folds", "The search, repeated inside each fold", table, 10)]
    return Result(state, metrics={"nested": honest.metrics}, findings=[said], tables=tables)
