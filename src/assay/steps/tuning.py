"""Searching for the best settings, on the training rows alone."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from assay.engine.model import Model, Outputs
from assay.engine.options import Choice, Predictor
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.plots import choosing as draw
from assay.progress import track
from assay.scores import direction, in_words
from assay.steps import contest, grids
from assay.steps.contest import Contest
from assay.steps.fitting import TargetTransform, adopt, check_fitting
from assay.steps.folds import FIVE, Fold, Folds, Scheme
from assay.steps.grids import Grid, Setting
from assay.steps.merging import merged
from assay.steps.scoring import Score, score_name
from assay.steps.trials import Trial, trial
from assay.text import count, number
from assay.yaml_files import inline

MOST_PANELS = 3


def _check_tune(
    state: State,
    *,
    model: Choice,
    grid: Grid,
    tries: int | None,
    folds: Scheme,
    nested: bool,
    target_transform: TargetTransform,
    **_: Any,
) -> None:
    check_fitting(state, model=model, target_transform=target_transform)
    grids.models(state, model, grids.settings(grid, tries, state.seed), target_transform)
    if nested and folds.name in ("bootstrap", "leave_one_out"):
        why = "would put copies of a row on both sides" if folds.name == "bootstrap" else "is slow"
        raise Mistake(f"Nested in itself, {folds.name} {why}. Use 5 folds.", at=("nested",))
    for fold in folds.of(state) if nested else []:
        folds.of(_within(state, fold))


@step("fit", needs=["target"], gives=["model"], check=_check_tune)
def tune(
    state: State,
    *,
    model: Predictor,
    grid: Grid,
    tries: Annotated[int, Field(ge=1, le=grids.MOST_SETTINGS)] | None = None,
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
    tried = {grids.named(one): one for one in grids.settings(grid, tries, state.seed)}
    entries = grids.models(state, model, list(tried.values()), target_transform)
    held = contest.hold(state, entries, folds.of(state), score_name(state, score))
    best, name = tried[held.best], entries[held.best].name
    said = (
        f"Of {count(len(tried), 'setting')} of {name}, {held.best} is best over "
        f"{folds.describe(state)}, with {contest.in_a_sentence(held.winner, held.score)}."
    )
    if rivals := held.rivals():
        said += f" The folds cannot tell it from {count(len(rivals), 'other')}."
    table = _ranking(held, tried)
    own = Result(
        state,
        {"best": best, "settings": len(tried)},
        [said],
        _at_edges(held, tried),
        failures=held.failures,
        tables=[Table("settings", "Each setting, the best first", table, 12)],
        plots=[_picture(held, tried)],
    )
    fitted = adopt(state, entries[held.best])
    parts = [own, contest.reviewed(state, name, held.winner)]
    parts += [_nested(state, entries, folds, held)] if nested else []
    return merged(Result(fitted.state), *parts, fitted)


def _ranking(held: Contest, tried: Mapping[str, Setting]) -> pd.DataFrame:
    shown = (held.score, f"{held.score}_std")
    return pd.DataFrame(
        {address: one if _is_number(one) else inline(one) for address, one in tried[name].items()}
        | {score: scored.metrics[score] for score in shown}
        for name, scored in held.ranked.items()
    )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _by_value(held: Contest, tried: Mapping[str, Setting], address: str) -> dict[Any, list[float]]:
    """The mean scores of the settings with each of an address's values, the best first."""
    numbers = all(_is_number(setting[address]) for setting in tried.values())
    label = (lambda value: value) if numbers else inline
    found: dict[Any, list[float]] = {label(setting[address]): [] for setting in tried.values()}
    for name, scored in held.ranked.items():
        found[label(tried[name][address])].append(scored.means[held.score])
    return {value: means for value, means in found.items() if means}


def _at_edges(held: Contest, tried: Mapping[str, Setting]) -> list[str]:
    cautions = []
    for address, value in tried[held.best].items():
        scores = _by_value(held, tried, address)
        if len(scores) < 3 or not all(map(_is_number, scores)):
            continue
        can_fall = value != 0 and not (value == 1 and all(type(one) is int for one in scores))
        edge = (
            "largest" if value == max(scores) else "smallest" * (value == min(scores) and can_fall)
        )
        lead = min(
            direction(held.score) * (scores[value][0] - means[0])
            for other, means in scores.items()
            if other != value
        )
        if edge and lead > 1e-12 * abs(scores[value][0]):
            cautions.append(
                f"The best {address}, {inline(value)}, is at the edge of the grid: it is the "
                f"{edge} value tried, so a better one may lie beyond. Widen the grid."
            )
    return cautions


def _picture(held: Contest, tried: Mapping[str, Setting]) -> Plot:
    axes = {address: _by_value(held, tried, address) for address in tried[held.best]}
    varied = {address: scores for address, scores in axes.items() if len(scores) > 1}
    words = in_words(held.score)
    if not 1 <= len(varied) <= MOST_PANELS:
        return held.plot("settings", f"The settings by {words}")
    best = held.winner.means[held.score]
    return plot(
        "settings", f"Each setting's {words} over the folds", draw.by_setting, varied, best, words
    )


def _within(state: State, fold: Fold) -> State:
    """As if the fold's training rows were all the data."""
    rows = state.labelled.iloc[fold.train]
    return state.but(table=rows, test=None, positive=state.positive_class)


def _nested(state: State, entries: Mapping[str, Model], folds: Scheme, held: Contest) -> Result:
    outer, chosen, outputs = held.winner.folds, [], list[Outputs]()
    for fold in track(outer, "outer folds", len(outer)):
        inner = _within(state, fold)
        chosen.append(contest.hold(inner, entries, folds.of(inner), held.score).best)
        # The search over all the training rows has already tried that setting on this fold.
        if (known := held.ranked.get(chosen[-1])) is not None:
            outputs.append(known.outputs[len(outputs)])
        else:
            outputs += trial(state, entries[chosen[-1]], [fold]).outputs
    honest = Trial(held.winner.scorer, held.winner.answers, outer, outputs)
    favourite, times = Counter(chosen).most_common(1)[0]
    said = (
        f"Repeated inside each fold, the search gives {contest.in_a_sentence(honest, held.score)}. "
        f"Expect that on new rows, rather than the {number(held.winner.means[held.score], 3)} of "
        f"a setting that was chosen on the same folds. It chose {favourite} in {times} of "
        f"{count(len(outer), 'fold')}."
    )
    table = honest.table[["fold", "train_rows", "test_rows", held.score]].assign(chosen=chosen)
    tables = [Table("nested_folds", "The search, repeated inside each fold", table, 10)]
    return Result(state, {"nested": honest.metrics}, [said], tables=tables)
