"""How a model's error changes with its settings and with the amount of data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.groups import Fold
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.models.validation.cross_validation import CVResults, cv_results, cv_results_of_each
from assay.models.validation.folds import FIVE, Folds, Repeats, Splitter
from assay.models.validation.metrics import Score, best_of, choosing_by, rounded, shown
from assay.plots import generic as draw
from assay.progress import track
from assay.scores import in_words
from assay.steps.model_selection import _grid
from assay.steps.model_selection._grid import Grid
from assay.steps.model_selection._ranking import beats, in_a_sentence
from assay.text import count, listing, number
from assay.yaml_files import inline


@dataclass(frozen=True)
class Axis:
    """One address, its values, and the unfitted model that each makes."""

    address: str
    values: list[Any]  # numbers, or else all of them as text
    models: list[Model]

    @classmethod
    def of(cls, state: State, *, model: EstimatorSpec, grid: Grid, **_: Any) -> Self:
        if len(grid) != 1:
            message = f"{state.step} varies one address, and this grid has {len(grid)}."
            raise Mistake(f"{message} `tune` takes several.", at=("grid",))
        (address,), settings = grid, _grid.settings(grid, None, state.seed)
        if are_numbers := all(type(one[address]) in (int, float) for one in settings):
            settings.sort(key=lambda one: one[address])
        values = [one[address] if are_numbers else inline(one[address]) for one in settings]
        return cls(address, values, list(_grid.models(state, model, settings, None).values()))

    def name(self, position: int) -> str:
        return f"{self.address} = {self.values[position]}"

    def table(self, rows: Sequence[Any]) -> pd.DataFrame:
        return pd.DataFrame(rows, pd.Index(self.values, name=self.address))

    def cv_results_of_each(
        self, state: State, folds: list[Fold], *, on_train: bool = False
    ) -> list[CVResults]:
        outcomes = cv_results_of_each(state, self.models, folds, on_train=on_train)
        for at, one in enumerate(outcomes):
            if isinstance(one, Mistake):
                raise Mistake(f"With {self.name(at)}, {one.message}", at=("grid", self.address))
        return [one for one in outcomes if isinstance(one, CVResults)]


def check_axis(state: State, **options: Any) -> None:
    Axis.of(state, **options)


@step("fit", needs=["target"], check=check_axis)
def validation_curve(
    state: State, *, model: Predictor, grid: Grid, folds: Folds = FIVE, score: Score = "auto"
) -> Result:
    """Score each value of one setting on training rows and on folds, to see where it overfits.

    Args:
        model: A classifier or a regressor.
        grid: One address and its values, as in `tune`.
        folds: As in `cross_validate`.
        score: The score; `auto` is accuracy or r2.
    """
    axis, (scoring, score) = Axis.of(state, model=model, grid=grid), choosing_by(state, score)
    tried = axis.cv_results_of_each(scoring, folds.of(state), on_train=True)
    table = axis.table([_both_sides(one, score) for one in tried])
    best, closest = (best_of(table[side], score) for side in ("validation", "train"))
    said = (
        f"{model.name} does best over {folds.describe(state)} with {axis.name(best)}: "
        f"{in_a_sentence(tried[best], score)}."
    )
    means = table["validation"].map(rounded)
    if tied := [axis.values[at] for at in np.flatnonzero(means == means.iloc[best])[1:]]:
        said += f" It does as well with {listing(tied, 4)}."
    if beats(tried[best], tried[closest], score, 0.05):
        seen, unseen = (shown(table[side].iloc[closest]) for side in ("train", "validation"))
        said += (
            f" With {axis.name(closest)} it overfits: {seen} on the rows that it learned from, "
            f"and {unseen} on others."
        )
    title = f"{model.name} by {axis.address}"
    return Result(
        state,
        metrics={"best": axis.values[best], **table[["train", "validation"]].to_dict()},
        answer=said,
        tables=[Table("by_value", f"Mean {in_words(score)} for each value", table, curve=True)],
        plots=[_two_curves(title, table, score, (best, f"best: {axis.values[best]}"))],
    )


@step("fit", needs=["target"])
def learning_curve(
    state: State,
    *,
    model: Predictor,
    sizes: Annotated[int, Field(ge=2, le=50)] = 6,
    folds: Folds = FIVE,
    score: Score = "auto",
) -> Result:
    """Score a model that learns from more and more rows, to see whether more data would help.

    Args:
        model: A classifier or a regressor.
        sizes: How many sizes to try, evenly spaced up to a fold's training rows.
        folds: As in `cross_validate`.
        score: The score; `auto` is accuracy or r2.
    """
    unfitted, (scoring, score) = Model.of(state, model.estimator), choosing_by(state, score)
    whole = folds.of(state)
    mixed = [Fold(_mixed(state, fold.train), fold.test) for fold in whole]
    most = min(len(fold.train) for fold in whole)
    wanted = np.unique(np.ceil(np.arange(1, sizes + 1) * most / sizes).astype(int)).tolist()
    tried, notes = {}, []
    for size in track(wanted, "sizes", len(wanted)):
        shortened = [Fold(np.sort(fold.train[:size]), fold.test) for fold in mixed]
        try:
            tried[size] = cv_results(scoring, unfitted, shortened, on_train=True)
        except Mistake as mistake:
            if size == most:
                raise
            notes.append(f"The curve leaves out {count(size, 'row')}. {mistake.message}")
    rows = [_both_sides(one, score) for one in tried.values()]
    table = pd.DataFrame(rows, pd.Index(tried, name="training rows"))
    half = min(tried, key=lambda size: abs(size - most / 2))
    said = f"From {count(most, 'row')}, {model.name} has {in_a_sentence(tried[most], score)}."
    if half != most:
        is_rising = beats(tried[most], tried[half], score, 0.05)
        verdict = "more rows should help" if is_rising else "the folds show no clear gain from more"
        said += f" From {half:,} it has {shown(tried[half].means[score])}, so {verdict}."
    return Result(
        state,
        metrics=table[["train", "validation"]].to_dict(),
        answer=said,
        notes=notes,
        tables=[Table("by_size", f"Mean {in_words(score)} for each size", table, curve=True)],
        plots=[_two_curves(f"{model.name} by the number of training rows", table, score)],
    )


def _mixed(state: State, positions: NDArray[np.intp]) -> NDArray[np.intp]:
    """Shuffled, so that any first part has every class, in about its true share."""
    shuffled = np.random.default_rng(state.seed).permutation(positions)
    if state.task != "classification":
        return shuffled
    classes = pd.Series(shuffled).groupby(state.y_train[shuffled])
    return shuffled[np.argsort(classes.cumcount() / classes.transform("size"), kind="stable")]


def _both_sides(tried: CVResults, score: str) -> dict[str, float]:
    tried.require(score)
    seen = tried.train_scores[score]
    means = {"train": seen.mean(), "validation": tried.means[score]}
    spread = np.nan if tried.row_by_row else tried.scores[score].std()
    return means | {"train_std": seen.std(), "validation_std": spread}


def _two_curves(
    title: str, table: pd.DataFrame, score: str, mark: tuple[int, str] | None = None
) -> Plot:
    sides = {"rows it learned from": "train", "held-out folds": "validation"}
    return plot(
        "curve",
        title,
        draw.lines,
        table.index.tolist(),
        {words: table[side].tolist() for words, side in sides.items()},
        (table.index.name, f"{in_words(score)}, mean ± standard deviation"),
        spreads={words: table[f"{side}_std"].tolist() for words, side in sides.items()},
        mark=mark,
        floor=-0.5 if score == "r2" else None,
    )


def _check_bias_variance(state: State, **options: Any) -> None:
    check_axis(state, **options)
    if state.split_by and state.split_by[0] == "time":
        raise Mistake(f"{state.step} resamples the rows, which a split by time does not allow.")


@step("fit", needs=["target"], check=_check_bias_variance)
def bias_variance(
    state: State, *, model: Predictor, grid: Grid, repeats: Annotated[Repeats, Field(ge=10)] = 30
) -> Result:
    """Divide the error into bias and variance, for each value of one setting.

    Args:
        model: A classifier or a regressor.
        grid: One address and its values, as in `tune`.
        repeats: How many bootstrap samples to learn from; each predicts the rows that it lacks.
    """
    axis = Axis.of(state, model=model, grid=grid)
    tried = axis.cv_results_of_each(state, Splitter("bootstrap", {"repeats": repeats}).of(state))
    table = axis.table([_decomposed(one) for one in tried])
    best, steadiest = (best_of(table[part], "mse") for part in ("error", "variance"))
    error = "error rate" if state.task == "classification" else "mean squared error"
    at_best = {part: number(value, 3) for part, value in table.iloc[best].items()}
    said = (
        f"The {error} is least with {axis.name(best)}: {at_best['error']}, of which "
        f"{at_best['bias']} is squared bias and noise, and {at_best['variance']} variance. "
        f"The variance is least with {axis.name(steadiest)}."
    )
    curves = table.rename(columns={"bias": "bias² and noise"}).to_dict("list")
    drawn = axis.values, curves, (axis.address, f"{error} in {state.target}")
    mark = best, f"least: {axis.values[best]}"
    return Result(
        state,
        metrics={"best": axis.values[best], **table.to_dict()},
        answer=said,
        notes=["Data alone cannot tell bias from noise, so `bias` holds both."],
        tables=[Table("by_value", f"The {error} and its parts", table, curve=True)],
        plots=[plot("parts", f"Bias and variance of {model.name}", draw.lines, *drawn, mark=mark)],
    )


def _decomposed(tried: CVResults) -> dict[str, float]:
    """Means over the rows that were predicted twice or more, without a small sample's bias."""
    true, outputs = tried.pooled
    rows = np.concatenate([fold.test for fold in tried.folds])
    predicted = pd.Series(outputs.predicted).groupby(rows)
    times = predicted.size()
    if tried.scorer.classes is None:
        errors, variance = (outputs.predicted - true) ** 2, predicted.var()
    else:  # Kohavi and Wolpert's variance: half the chance that two of the models disagree
        errors, votes = outputs.predicted != true, predicted.value_counts()
        variance = (1 - (votes * (votes - 1)).groupby(level=0).sum() / (times * (times - 1))) / 2
    error, spread = pd.Series(errors).groupby(rows).mean()[times > 1].mean(), variance.mean()
    return {"error": error, "bias": error - spread, "variance": spread}
