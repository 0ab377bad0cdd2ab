"""Ranking the rows by how unusual they are."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone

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
from assay.plots.theme import MOST_DOTS
from assay.stats.descriptive import within_view
from assay.stats.sampling import of_all, sample_of
from assay.steps.clustering import _figures, _points, describe_clusters
from assay.steps.clustering import plots as draw
from assay.steps.exploration._plot_data import Groups
from assay.steps.preprocessing import plots as preprocessing
from assay.text import count, percent
from assay.yaml_files import name_and_options

ISOLATION_FOREST = as_written("IsolationForest")
FEWEST_ROWS, MOST_EXPLAINED, MOST_TOLD, MOST_IMAGES = 10, 100, 3, 12


def _unfitted(model: EstimatorSpec, share: float | None) -> Any:
    detector = clone(model.estimator)
    options, written = detector.get_params(), name_and_options(model.written, "a model")[1]
    option = next((name for name in ("contamination", "nu") if name in options), None)
    if share and (option is None or option in written):
        why = f"its {option} is set too" if option else "it has no option for that"
        raise Mistake(f"`share` cannot be given to {model.name}: {why}.", at=("share",))
    if share and share > 0.5:
        raise Mistake("More than half of the rows cannot be unusual. Lower it.", at=("share",))
    if option and share:
        departures.set_params(detector, "It is the step's `share`.", **{option: share})
    if "novelty" in options:
        departures.set_params(detector, "It can then score new rows too.", novelty=True)
    return detector


def _check(state: State, *, model: EstimatorSpec, share: float | None) -> None:
    _unfitted(model, share)
    if len(state.train) < FEWEST_ROWS:
        there = count(len(state.train), "row")
        raise Mistake(f"It takes {FEWEST_ROWS} rows to tell what is usual, and there are {there}.")
    _points.refuse_the_target(state)


@step("fit", gives=["outliers"], check=_check)
def outliers(
    state: State, *, model: Detector = ISOLATION_FOREST, share: Fraction | None = None
) -> Result:
    """Rank the rows from the most unusual. A target of two classes only scores the ranking.

    Args:
        model: Any outlier detector, such as IsolationForest, LocalOutlierFactor, OneClassSVM or
            EllipticEnvelope. `predict` applies it to new rows.
        share: Of the rows, how many to call unusual; by default the model decides. It changes no
            row's rank, but for the SVMs, whose `nu` it is.
    """
    detector = _unfitted(model, share)
    prepared, space = _points.prepared(state, detector)
    # LocalOutlierFactor strips the names from new rows itself, and would then warn of their lack.
    is_named = _points.has_names(space) and not hasattr(detector, "novelty")
    inputs = space if is_named else space.to_numpy()
    refuse_too_wide(detector, *inputs.shape)
    with blaming(f"{model.name} could not be fitted", "model"):
        detector.fit(inputs)
    # To `score_samples`, a row that LocalOutlierFactor has learned is its own nearest neighbour.
    own = getattr(detector, "negative_outlier_factor_", None)
    scores = -(detector.score_samples(inputs) if own is None else own)
    unusual = _called(detector, scores)
    ranking = _ranking(state, model.name, scores, unusual)
    if _classes(state):
        noun = "row" if state.test is None else "training row"
        result = _against_target(state, state.train, noun, model.name, scores, unusual)
        result = replace(result, findings=[ranking.answer, *result.findings])
    else:
        note = f"{state.target} does not hold two classes, so it does not score the ranking."
        plots = [_spread({"all rows": scores}, scores, unusual)]
        result = Result(state, notes=[note] if state.target else [], plots=plots)
    result = result.merge(ranking, Result(state, plots=[_map(state, space, unusual)]))
    cautions = [] if hasattr(detector, "estimators_") else _points.unscaled(state, space)
    fitted = prepared.with_estimator(detector)
    left = _leaving(state.choosing(outliers=scores, detector=fitted), fitted)
    return left.merge(result, Result(state, cautions=cautions))


def check_test_rows(state: State) -> None:
    """Raise unless `evaluate` can score a detector."""
    if state.test is None:
        raise Mistake(
            f"There are no test rows, and `outliers` scores the others itself. Add `split` before "
            f"it, or remove {state.step}."
        )
    if not (classes := _classes(state)):
        raise Mistake(
            f"A ranking is scored by two classes, and {state.target!r} does not hold two."
        )
    tested = Groups.of(state.table.loc[state.test, state.target]).names
    if absent := [name for name in classes if name not in tested]:
        raise Mistake(f"No test row has {state.target} = {absent[0]}. Raise `split.test`.")


def on_test_rows(state: State, rows: pd.DataFrame) -> Result:
    """What `evaluate` says of a detector."""
    model: Model = state.chosen["detector"]
    with blaming(f"{model.name} could not score the test rows"):
        scores = -model.pipeline.score_samples(model.inputs(state, rows))
    unusual = _called(model.estimator, scores)
    values = {"outlier_score": scores, "unusual": unusual, "true": rows[state.target].to_numpy()}
    table = _points.by_row(state, rows, values).iloc[np.argsort(-scores, kind="stable")]
    return Result(
        state,
        metrics={"scored_on": "test"},
        tables=[Table("ranking", "The test rows, from the most unusual", table, 10)],
        basis={"rows": fingerprint(rows.index, rows[state.target])},
    ).merge(_against_target(state, rows, "test row", model.name, scores, unusual))


def _called(detector: Any, scores: Array) -> Array:
    return scores > -np.ravel(detector.offset_)[0]


def _leaving(state: State, model: Model) -> Result:
    if "model" in state.given:
        return Result(state, notes=[_points.EARLIER_MODEL_STAYS])
    return Result(state.replace(model=model))


def _ranking(state: State, name: str, scores: Array, unusual: Array) -> Result:
    rows, order = state.train, np.argsort(-scores, kind="stable")
    top = order[:MOST_EXPLAINED]
    places = np.full(len(rows), -1)
    places[top] = range(len(top))
    profile = describe_clusters.profile(state, rows[state.features], places)
    values: dict[str, Any] = {"outlier_score": scores[order], "unusual": unusual[order]}
    if state.target:
        values.setdefault(state.target, rows[state.target].to_numpy()[order])
    findings = []
    if profile.traits:
        why = profile.in_detail()
        values["what sets it apart"] = [*why, *[""] * (len(rows) - len(top))]
        names = _points.row_names(state, rows.iloc[top[:MOST_TOLD]])
        findings = [
            f"Number {rank} among the unusual is {row}, which {reason}."
            for rank, (row, reason) in enumerate(zip(names, why, strict=False), 1)
        ]
    called = int(unusual.sum())
    answer = (
        f"{name} ranks {count(len(rows), 'row')}, and calls the first {called:,} "
        f"({percent(called / len(rows))}) unusual."
    )
    table = _points.by_row(state, rows.iloc[order], values)
    plots = []
    if (images := state.images(rows.iloc[order[:MOST_IMAGES]])) is not None:
        greys = images / max(images.max(), 1)
        title = "The most unusual images"
        plots.append(plot("images", title, preprocessing.gallery, greys, "rank", 1))
    return Result(
        state,
        metrics={"unusual": called},
        answer=answer,
        findings=findings,
        notes=["How many rows are called unusual is a setting, not a finding: `share` sets it."],
        tables=[Table("ranking", "The rows, from the most unusual", table, 10)],
        plots=plots,
    )


def _classes(state: State) -> list[str]:
    """The usual class and the one to find, if the training rows hold two."""
    classes = Groups.of(state.train[state.target]) if state.target else None
    if classes is None or len(classes.names) != 2:
        return []
    rare = classes.names[int(classes.codes[classes.codes >= 0].mean() <= 0.5)]
    wanted = as_word(state.positive) if as_word(state.positive) in classes.names else rare
    return sorted(classes.names, key=lambda name: name == wanted)


def _against_target(
    state: State, rows: pd.DataFrame, noun: str, name: str, scores: Array, unusual: Array
) -> Result:
    (usual, rare), classes = _classes(state), Groups.of(rows[state.target])
    known = classes.codes >= 0
    truth = classes.codes[known] == classes.names.index(rare)
    ranked, called = scores[known], unusual[known]
    found = {
        "roc_auc": metrics.roc_auc_score(truth, ranked),
        "average_precision": metrics.average_precision_score(truth, ranked),
        "precision": metrics.precision_score(truth, called, zero_division=np.nan),
        "recall": metrics.recall_score(truth, called),
    }
    labels = [f"{state.target} = {one}" for one in (usual, rare)]
    answer = (
        f"For finding the {count(int(truth.sum()), noun)} with {labels[1]}, which {name} was not "
        f"told, its ranking has ROC AUC {found['roc_auc']:.3f} (chance is 0.5) and average "
        f"precision {found['average_precision']:.3f} (chance is {truth.mean():.3f})."
    )
    caught = (
        f"Of the {count(int(called.sum()), f'labelled {noun}')} that it calls unusual, "
        f"{(truth & called).sum():,} have {labels[1]}: {percent(found['recall'])} of all that do."
    )
    groups = {labels[0]: ranked[~truth], labels[1]: ranked[truth]}
    return Result(
        state,
        metrics=found | {"positive": rare},
        answer=answer,
        score="roc_auc",
        findings=[caught],
        plots=[_spread(groups, scores, unusual)],
    )


def _spread(groups: dict[str, Array], scores: Array, unusual: Array) -> Plot:
    edges = np.histogram_bin_edges(scores, 40)
    shares = {name: np.histogram(own, edges)[0] / len(own) for name, own in groups.items()}
    cut = scores[unusual].min() if unusual.any() else None
    return plot("scores", "How unusual the rows are", draw.outlier_scores, edges, shares, cut)


def _map(state: State, space: pd.DataFrame, unusual: Array) -> Plot:
    shown = sample_of(len(space), MOST_DOTS, state.seed)
    view = _figures.flat_view(state, space)
    points, moved = within_view(view.of(space.to_numpy()[shown]))
    title = f"The rows that are called unusual{of_all(len(shown), len(space))}{moved}"
    codes, classes = unusual[shown].astype(int), ["ordinary", "unusual"]
    return plot("map", title, preprocessing.rows, points, view.names, codes, "called", classes)
