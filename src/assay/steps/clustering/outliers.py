"""Anomaly detection: ranking the rows by how unusual they are."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import average_precision_score, precision_score, recall_score, roc_auc_score

from assay.arrays import Array
from assay.data.dataset import as_word, fingerprint
from assay.engine import departures
from assay.engine.options import Fraction
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models.model import Model
from assay.models.options import Detector, EstimatorSpec, as_written
from assay.models.sizes import refuse_too_wide
from assay.plots.points import gallery, scatter
from assay.plots.theme import INK, MOST_DOTS, one_axes
from assay.stats.descriptive import within_view
from assay.stats.sampling import of_all, sample_of
from assay.steps import feature_space
from assay.steps.clustering.figures import plane
from assay.steps.clustering.fitting import check_rows
from assay.steps.clustering.profiles import Profile, one_hot_encoded
from assay.steps.feature_space import as_categories, by_row, fitted_rows
from assay.text import count, percent, shorten
from assay.yaml_files import name_and_options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ISOLATION_FOREST = as_written("IsolationForest")
FEWEST_ROWS = 10
MOST_EXPLAINED = 100
MOST_IMAGES = 12


def unfitted_detector(model: EstimatorSpec, share: float | None) -> Any:
    """The detector, set to flag this share of the rows and to score new ones."""
    detector = clone(model.estimator)
    parameters = detector.get_params()
    if share:
        parameter = "nu" if "nu" in parameters else "contamination"
        if parameter in name_and_options(model.written, "a model")[1]:
            raise Mistake(f"Remove `share`, since its {parameter} is set too.", at="share")
        if share > 0.5:
            raise Mistake("More than half of the rows cannot be unusual. Lower it.", at="share")
        with blaming(f"{model.name} cannot take a share", "share"):
            departures.set_params(detector, "It is the step's `share`.", **{parameter: share})
    if "novelty" in parameters:
        departures.set_params(detector, "It can then score new rows too.", novelty=True)
    return detector


def _check(state: State, *, model: EstimatorSpec, share: float | None) -> None:
    unfitted_detector(model, share)
    check_rows(state, FEWEST_ROWS)


@step("fit", gives=["outliers"], check=_check)
def outliers(
    state: State, *, model: Detector = ISOLATION_FOREST, share: Fraction | None = None
) -> Result:
    """Detect anomalies: rank the rows from the most unusual. A target only scores the ranking.

    Args:
        model: Any outlier detector, such as IsolationForest, LocalOutlierFactor, OneClassSVM or
            EllipticEnvelope. `predict` applies it to new rows.
        share: The share of the rows to flag as unusual (the contamination); by default the model
            decides. It changes no row's rank, except with the SVMs, where it is `nu`.
    """
    detector = unfitted_detector(model, share)
    pipeline, space = feature_space.prepared(state, detector)
    # LocalOutlierFactor strips the names from new rows itself, and would then warn of their lack.
    keeps_names = feature_space.has_names(space) and not hasattr(detector, "novelty")
    X = space if keeps_names else space.to_numpy()
    refuse_too_wide(detector, *X.shape)
    with blaming(f"{model.name} could not be fitted", "model"):
        detector.fit(X)
    # To `score_samples`, a training row of LocalOutlierFactor is its own nearest neighbour.
    factors = getattr(detector, "negative_outlier_factor_", None)
    scores = -(detector.score_samples(X) if factors is None else factors)

    fitted = pipeline.with_estimator(detector)
    state = state.choosing(outliers=scores, detector=fitted)
    notes = []
    if "model" in state.given:
        notes.append(feature_space.EARLIER_MODEL_STAYS)
    else:
        state = state.replace(model=fitted)
    is_forest = hasattr(detector, "estimators_")  # which no feature's scale affects
    cautions = [] if is_forest else feature_space.scaling_cautions(state, space)
    threshold = -detector.offset_
    return Result(state, notes=notes, cautions=cautions).merge(
        _against_target(state, state.train, fitted_rows(state), scores, threshold),
        _ranking(state, model.name, scores, scores > threshold),
        Result(state, plots=[_map(state, space, scores > threshold)]),
    )


def check_test_rows(state: State) -> None:
    """Raise unless `evaluate` can score a detector."""
    if state.test is None:
        raise Mistake(
            f"There is no test set. Add `split` before `outliers`, or remove {state.step}."
        )
    if _anomalous_class(state) is None:
        raise Mistake(
            f"A ranking is scored by two classes, and {state.target!r} does not hold two."
        )
    if state.table.loc[state.test, state.target].nunique() < 2:
        raise Mistake(f"The test set lacks a class of {state.target}. Raise `split.test`.")


def on_test_rows(state: State, rows: pd.DataFrame) -> Result:
    """What `evaluate` says of a detector."""
    model: Model = state.chosen["detector"]
    with blaming(f"{model.name} could not score the test set"):
        scores = -model.pipeline.score_samples(model.inputs(state, rows))
    threshold = -model.estimator.offset_
    true = rows[state.target].to_numpy()
    columns = {"outlier_score": scores, "unusual": scores > threshold, "true": true}
    table = by_row(state, rows, columns).iloc[np.argsort(-scores, kind="stable")]
    return Result(
        state,
        metrics={"scored_on": "test"},
        tables=[Table("ranking", "The test set, from the most unusual row", table, 10)],
        basis={"rows": fingerprint(rows.index, rows[state.target])},
    ).merge(_against_target(state, rows, "the test set", scores, threshold))


def _ranking(state: State, name: str, scores: Array, flagged: Array) -> Result:
    order = np.argsort(-scores, kind="stable")
    rows = state.train.iloc[order]
    table = by_row(state, rows, {"outlier_score": scores[order], "unusual": flagged[order]})
    if state.target and state.target not in table:
        table[state.target] = rows[state.target].to_numpy()
    plots = []
    if not (features := one_hot_encoded(rows[state.features])).empty:
        ranks = np.arange(len(rows))  # each of the first rows is profiled as a cluster of its own
        profile = Profile(state, features, np.where(ranks < MOST_EXPLAINED, ranks, -1))
        reasons = map(profile.describe, ranks[:MOST_EXPLAINED])
        table["what sets it apart"] = pd.Series(reasons)
    if (images := state.images(rows.head(MOST_IMAGES))) is not None:
        by_rank = {f"rank {n}": image for n, image in enumerate(images / max(images.max(), 1), 1)}
        plots.append(plot("images", "The most unusual images", gallery, by_rank))
    return Result(
        state,
        metrics={"unusual": flagged.sum()},
        answer=f"On {fitted_rows(state)}, {name} flags {count(flagged.sum(), 'row')} "
        f"({percent(flagged.mean())}) as unusual.",
        notes=["The number of unusual rows is a setting, not a finding: `share` sets it."],
        tables=[Table("ranking", "The rows, from the most unusual", table, 10)],
        plots=plots,
    )


def _anomalous_class(state: State) -> str | None:
    """If the target has two classes, the one to find: `positive`, or else the rarer."""
    if state.target is None or state.train[state.target].nunique() != 2:
        return None
    sizes = as_categories(state.train[state.target]).value_counts()
    return as_word(state.positive) if as_word(state.positive) in sizes else sizes[::-1].idxmin()


def _against_target(
    state: State, rows: pd.DataFrame, which_rows: str, scores: Array, threshold: float
) -> Result:
    """The histogram of the scores; with two classes, also how well they find the anomalous one."""
    title = "How unusual the rows are"
    positive = _anomalous_class(state)
    if positive is None:
        histogram = plot("scores", title, _draw_scores, threshold, {"all rows": scores})
        return Result(state, plots=[histogram])
    classes = as_categories(rows[state.target])
    y_true = classes.dropna() == positive
    y_score = scores[classes.notna()]
    y_pred = y_score > threshold
    metrics = {
        "roc_auc": roc_auc_score(y_true, y_score),
        "average_precision": average_precision_score(y_true, y_score),
        "precision": precision_score(y_true, y_pred, zero_division=np.nan),
        "recall": recall_score(y_true, y_pred),
    }
    answer = (
        f"On {which_rows}, the ranking finds {state.target} = {positive} with ROC AUC "
        f"{metrics['roc_auc']:.3f} (chance is 0.5) and average precision "
        f"{metrics['average_precision']:.3f} (chance is {y_true.mean():.3f})."
    )
    by_class = {f"{state.target} = {one}": scores[classes == one] for one in classes.categories}
    return Result(
        state,
        metrics=metrics | {"positive": positive},
        answer=answer,
        score="roc_auc",
        plots=[plot("scores", title, _draw_scores, threshold, by_class)],
    )


def _draw_scores(figure: Figure, threshold: float, scores: dict[str, Array]) -> None:
    axes = one_axes(figure, 3.6, xlabel="outlier score (higher is more unusual)", ylabel="density")
    names = [shorten(name, 32) for name in scores]
    axes.hist(list(scores.values()), 40, density=True, histtype="step", lw=1.8, label=names)
    axes.axvline(threshold, color=INK, ls="--", label="unusual from here")
    figure.legend(loc="outside lower center", ncols=3)


def _map(state: State, space: pd.DataFrame, flagged: Array) -> Plot:
    shown = sample_of(space, MOST_DOTS, state.seed)
    view = plane(state, space)
    points, far_rows = within_view(view.of(space.to_numpy()[shown]))
    title = f"The rows that are flagged as unusual{of_all(shown, space)}{far_rows}"
    codes = flagged[shown].astype(int)
    return plot("map", title, scatter, points, view.names, codes, ["ordinary", "unusual"])
