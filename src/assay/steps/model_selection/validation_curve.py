"""How a model's error changes with one hyperparameter, and with the amount of data."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.groups import Fold
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.models.validation.cross_validation import CVResults
from assay.models.validation.folds import FIVE, Folds, Repeats, Splitter, classes_of
from assay.models.validation.metrics import Score, best_of, choosing_by, rounded, score_name, shown
from assay.plots.generic import lines
from assay.progress import track
from assay.scores import in_words
from assay.steps.model_selection import search_space
from assay.steps.model_selection.ranking import Ranking, beats, rank_models, score_in_words
from assay.steps.model_selection.search_space import Grid
from assay.text import count, number
from assay.yaml_files import inline


def candidates(state: State, *, model: EstimatorSpec, grid: Grid, **_: Any) -> pd.Series:
    """The unfitted model for each value of the grid's one hyperparameter.

    The index is named after the hyperparameter. It holds sorted numbers, or else text.
    """
    if len(grid) != 1:
        raise Mistake(
            f"{state.step} varies one hyperparameter, and this grid has {len(grid)}. `tune` takes "
            "several.",
            at="grid",
        )
    (address,) = grid
    settings = search_space.settings(grid, None, state.seed)
    models = search_space.models(state, model, settings, None).values()
    values = [setting[address] for setting in settings.values()]
    if all(map(search_space.is_number, values)):
        return pd.Series(models, values).sort_index().rename_axis(address)
    return pd.Series(models, map(inline, values)).rename_axis(address)


def curve_plot(
    name: str,
    title: str,
    table: pd.DataFrame,
    curves: Mapping[str, str],
    label: str,
    best: Any = None,
    **options: Any,
) -> Plot:
    """Columns of the table against its index, with a line at the value `best`.

    `curves` has the words for each column in the legend, and `label` names the vertical axis.
    """
    return plot(
        name,
        title,
        lines,
        table.index.tolist(),
        {words: table[column].tolist() for column, words in curves.items()},
        (table.index.name, label),
        mark=None if best is None else (table.index.get_loc(best), f"best: {best}"),
        **options,
    )


def error_in_words(state: State) -> str:
    return "error rate" if state.is_classification else "mean squared error"


def _cross_validate_each(
    state: State, models: pd.Series, folds: list[Fold], score: str, *, on_train: bool
) -> tuple[Ranking, list[CVResults]]:
    """The ranking of the candidates, and their results in the order of their values."""
    named = {f"{models.index.name} = {value}": model for value, model in models.items()}
    ranking = rank_models(state, named, folds, score, on_train=on_train)
    if ranking.failures:
        raise Mistake(ranking.failures[0], at=("grid", models.index.name))
    return ranking, [ranking.results[name] for name in named]


@step("fit", needs=["target"], check=candidates, weighted=True)
def validation_curve(
    state: State, *, model: Predictor, grid: Grid, folds: Folds = FIVE, score: Score = "auto"
) -> Result:
    """Plot training and validation scores against one hyperparameter, to see where it overfits.

    Args:
        model: A classifier or a regressor.
        grid: One hyperparameter and its values, as in `tune`.
        folds: As in `cross_validate`.
        score: The score; `auto` is accuracy or r2.
    """
    models = candidates(state, model=model, grid=grid)
    scoring, score = choosing_by(state, score)
    ranking, results = _cross_validate_each(scoring, models, folds.of(state), score, on_train=True)
    table = _train_and_validation(results, models.index, score)
    best = table.index[best_of(table["validation"], score)]
    answer = ranking.summary(state, folds, f"{model.name} with {ranking.best}")
    curves = _score_curves(
        state, "by_value", f"Validation curve of {model.name}", table, score, best
    )
    return Result(state, {"best": best}, answer=answer).merge(curves)


@step("fit", needs=["target"], weighted=True)
def learning_curve(
    state: State,
    *,
    model: Predictor,
    sizes: Annotated[int, Field(ge=2, le=50)] = 6,
    folds: Folds = FIVE,
    score: Score = "auto",
) -> Result:
    """Plot training and validation scores against the number of rows, to see if more would help.

    Args:
        model: A classifier or a regressor.
        sizes: How many sizes to try, evenly spaced up to a fold's training rows.
        folds: As in `cross_validate`.
        score: The score; `auto` is accuracy or r2.
    """
    models = {model.name: Model.of(state, model.estimator)}
    scoring, score = choosing_by(state, score)
    shuffled = [
        (in_random_order(train, state.seed, classes_of(state)), test)
        for train, test in folds.of(state)
    ]
    most = min(len(train) for train, _ in shuffled)
    train_sizes = np.unique(np.ceil(np.arange(1, sizes + 1) * most / sizes).astype(int)).tolist()
    results = {}
    notes = []
    for size in track(train_sizes, "sizes", len(train_sizes)):
        shortened = [Fold(np.sort(train[:size]), test) for train, test in shuffled]
        try:
            results[size] = rank_models(scoring, models, shortened, score, on_train=True).winner
        except Mistake as mistake:
            if size == most:
                raise
            notes.append(f"The curve leaves out {count(size, 'row')}. {mistake.message}")

    half = min(results, key=lambda size: abs(size - most / 2))
    is_rising = beats(results[most], results[half], score, 0.05)
    answer = (
        f"In cross-validation with {count(most, 'training row')}, {model.name} has "
        f"{score_in_words(results[most], score)}. With {half:,} it has "
        f"{shown(results[half].means[score], score)}, so more data "
        + ("should help." if is_rising else "shows no significant gain.")
    )
    table = _train_and_validation(results.values(), pd.Index(results, name="training rows"), score)
    curves = _score_curves(state, "by_size", f"Learning curve of {model.name}", table, score)
    return curves.merge(Result(state, answer=answer, notes=notes))


def in_random_order(rows: Array, seed: int, y: Array | None) -> Array:
    """The positions, shuffled. With classes `y`, any first part has each in about its share."""
    shuffled = np.random.default_rng(seed).permutation(rows)
    if y is None:
        return shuffled
    classes = pd.Series(shuffled).groupby(y[shuffled])
    return shuffled[np.argsort(classes.cumcount() / classes.transform("size"), kind="stable")]


def _train_and_validation(
    results: Iterable[CVResults], index: pd.Index, score: str
) -> pd.DataFrame:
    rows = [
        {
            "train": one.train_scores[score].mean(),
            "validation": one.means[score],
            "train_std": one.train_scores[score].std(),
            "validation_std": np.nan if one.row_by_row else one.scores[score].std(),
        }
        for one in results
    ]
    return pd.DataFrame(rows, index)


def _score_curves(
    state: State, name: str, title: str, table: pd.DataFrame, score: str, best: Any = None
) -> Result:
    curves = {"train": "training score", "validation": "validation score"}
    spreads = {words: table[f"{column}_std"].tolist() for column, words in curves.items()}
    label = f"{in_words(score)}, mean ± standard deviation"
    floor = -0.5 if score == "r2" else None
    return Result(
        state,
        metrics=table[list(curves)].to_dict(),
        tables=[Table(name, f"{title}: {label}", table, curve=True)],
        plots=[
            curve_plot("curve", title, table, curves, label, best, spreads=spreads, floor=floor)
        ],
    )


def _check_bias_variance(state: State, **options: Any) -> None:
    candidates(state, **options)
    if state.time_column:
        raise Mistake(f"{state.step} resamples the rows, which a split by time does not allow.")


@step("fit", needs=["target"], check=_check_bias_variance)
def bias_variance(
    state: State, *, model: Predictor, grid: Grid, repeats: Annotated[Repeats, Field(ge=10)] = 30
) -> Result:
    """Decompose the error into bias and variance, for each value of one hyperparameter.

    Args:
        model: A classifier or a regressor.
        grid: One hyperparameter and its values, as in `tune`.
        repeats: How many bootstrap samples to fit on. Each fit predicts its out-of-bag rows.
    """
    models = candidates(state, model=model, grid=grid)
    samples = Splitter("bootstrap", {"repeats": repeats}).of(state)
    _, results = _cross_validate_each(state, models, samples, score_name(state), on_train=False)
    table = pd.DataFrame(map(_decomposed, results), models.index)
    best = table["error"].map(rounded).idxmin()
    error, bias, variance = (number(value, 3) for value in table.loc[best])
    label = error_in_words(state)
    title = f"Bias and variance of {model.name}"
    curves = {"error": "error", "bias": "bias² + noise", "variance": "variance"}
    return Result(
        state,
        metrics={"best": best, **table.to_dict()},
        answer=(
            f"On the out-of-bag rows of the training set, the {label} is lowest with "
            f"{table.index.name} = {best}: error {error} = squared bias and noise "
            f"{bias} + variance {variance}."
        ),
        notes=["The data cannot separate bias from noise, so `bias` holds both."],
        tables=[Table("by_value", title, table, curve=True)],
        plots=[curve_plot("parts", title, table, curves, label, best)],
    )


def _decomposed(results: CVResults) -> dict[str, float]:
    y_true, outputs, _ = results.pooled
    of_classes = results.scorer.classes is not None
    return bias_and_variance(
        y_true, outputs.predicted, results.validation_rows, of_classes=of_classes
    )


def bias_and_variance(
    y_true: Array, y_pred: Array, rows: Array, *, of_classes: bool
) -> dict[str, float]:
    """Unbiased means over the rows that were predicted twice or more. `rows` says which each is."""
    predictions = pd.Series(y_pred).groupby(rows)
    times = predictions.size()
    if not of_classes:
        errors = (y_pred - y_true) ** 2
        variances = predictions.var()
    else:  # Kohavi and Wolpert's variance: half the probability that two of the models disagree
        errors = y_pred != y_true
        votes = predictions.value_counts()
        agreeing_pairs = (votes * (votes - 1)).groupby(level=0).sum()
        variances = (1 - agreeing_pairs / (times * (times - 1))) / 2
    error = pd.Series(errors).groupby(rows).mean()[times > 1].mean()
    return {"error": error, "bias": error - variances.mean(), "variance": variances.mean()}
