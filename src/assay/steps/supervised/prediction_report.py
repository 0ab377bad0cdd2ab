"""The tables and figures that compare predictions with the true values.

`where` names the rows in a sentence, such as "the test set".
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from assay.arrays import Array
from assay.data.labels import Label
from assay.data.ordering import in_reading_order
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.models.model import Outputs
from assay.models.validation.metrics import per_class_scores
from assay.plots.theme import MOST_DOTS
from assay.stats.sampling import of_all, sample_of
from assay.steps.supervised import plots as draw
from assay.text import count, listing, shorten

MOST_CLASSES_DETAILED = 10  # with a ROC curve each, and their confusion matrix among the metrics
FEWEST_ROWS_CALIBRATED = 50
IMAGES_ON_A_SHEET = 24


def prediction_table(state: State, rows: pd.DataFrame, outputs: Outputs) -> pd.DataFrame:
    """Each row's identity, its group or time, its true and predicted values and probabilities."""
    reserved = ["true", "predicted", "group", "time", "sample_weight"]
    table = state.identity(rows).rename(columns={name: f"{name} (key)" for name in reserved})
    if state.split_by:
        kind, column = state.split_by
        table[kind] = rows[column].array
    table = table.assign(true=state.y(rows), predicted=outputs.predicted)
    if state.weights:
        table["sample_weight"] = state.sample_weight(rows)
    if outputs.probabilities is None:
        return table
    return table.join(outputs.probabilities.add_prefix("probability_"))


def regression(state: State, y_true: Array, y_pred: Array, target: str, where: str) -> Result:
    sample = sample_of(y_true, MOST_DOTS, state.seed)
    pair = (y_true[sample], y_pred[sample])
    rows = where + of_all(sample, y_true)
    figures = [
        ("predicted", "Actual against predicted values", "actual_vs_predicted"),
        ("residuals", "Residuals", "residual_vs_predicted"),
    ]
    plots = [
        plot(name, f"{title} on {rows}", draw.prediction_error, *pair, kind, target)
        for name, title, kind in figures
    ]
    return Result(state, plots=plots)


def classification(
    state: State,
    y_true: Array,
    outputs: Outputs,
    positive: Label | None,
    target: str,
    where: str,
    sample_weight: Any = None,
) -> Result:
    classes = pd.Index(in_reading_order(np.union1d(y_true, outputs.predicted).tolist()))
    codes = classes.get_indexer(y_true), classes.get_indexer(outputs.predicted)
    matrix = confusion_matrix(*codes, sample_weight=sample_weight)
    confusion = pd.DataFrame(matrix, classes, classes).rename_axis("true \\ predicted")

    weights = np.ones(len(y_true)) if sample_weight is None else sample_weight
    per_class = per_class_scores(*codes, len(classes), weights[None])
    scores = pd.DataFrame({name: values[0] for name, values in per_class.items()}, classes)
    support = scores.pop("rows")
    means = {
        "macro mean": scores.mean(),
        "weighted mean": support @ scores.fillna(0) / support.sum(),
    }
    by_class = pd.concat([scores, pd.DataFrame(means).T]).rename_axis(target)
    by_class["rows"] = [*np.bincount(codes[0], minlength=len(classes)), len(y_true), len(y_true)]

    title = f"Confusion matrix of {target} on {where}"
    return Result(
        state,
        metrics={"confusion": matrix} if len(classes) <= MOST_CLASSES_DETAILED else {},
        findings=[] if state.weights else _errors(confusion, positive, where),
        tables=[
            Table("by_class", "Scores for each class", by_class, 45),
            Table("confusion", title, confusion, 0),
        ],
        plots=[
            plot("confusion", title, draw.confusion, matrix, classes.tolist()),
            *_curves(y_true, outputs, positive, target, where, weights),
        ],
    )


def _errors(confusion: pd.DataFrame, positive: Label | None, where: str) -> list[str]:
    errors = confusion * (1 - np.eye(len(confusion), dtype=int))
    if positive in confusion.index:
        return [
            f"On {where}, for the positive class '{positive}': "
            f"{count(confusion.loc[positive, positive], 'true positive')}, "
            f"{count(errors[positive].sum(), 'false positive')} (type I errors) and "
            f"{count(errors.loc[positive].sum(), 'false negative')} (type II errors)."
        ]
    if (most := errors.max(axis=None)) < 2:
        return []
    pairs = (confusion.index[pair] for pair in np.argwhere(errors == most))
    named = listing((f"true '{true}' predicted as '{predicted}'" for true, predicted in pairs), 3)
    return [f"Most frequent error on {where}, with {most:,} rows: {named}."]


def _curves(
    y_true: Array, outputs: Outputs, positive: Label | None, target: str, where: str, weights: Array
) -> list[Plot]:
    """ROC curves; for two classes also the precision-recall curve and the calibration curve."""
    if outputs.confidence is None or outputs.confidence.shape[1] > MOST_CLASSES_DETAILED:
        return []
    y_scores = {
        label: outputs.confidence[label].to_numpy()
        for label in in_reading_order(outputs.confidence.columns.tolist())
        if positive in (None, label) and 0 < np.mean(y_true == label) < 1
    }
    if not y_scores:
        return []
    about = f"each {target} against the rest" if positive is None else f"{target} = {positive}"
    about += f", on {where}"
    plots = [plot("roc", f"ROC curve for {about}", draw.roc, y_true, y_scores, weights)]
    if positive is not None:
        pair = y_true == positive, y_scores[positive]
        title = f"Precision-recall curve for {about}"
        plots.append(plot("precision_recall", title, draw.precision_recall, *pair, weights))
        # scikit-learn has no weighted calibration curve.
        can_calibrate = len(y_true) >= FEWEST_ROWS_CALIBRATED and np.ptp(weights) == 0
        if outputs.probabilities is not None and can_calibrate:
            title = f"Calibration curve for {about}"
            plots.append(plot("calibration", title, draw.calibration, *pair))
    return plots


def images(state: State, rows: pd.DataFrame, outputs: Outputs) -> Result | None:
    """Some images with their predictions, and the errors that the model was most confident of."""
    if not state.has_images:
        return None
    y_true = state.y(rows)
    y_pred = outputs.predicted
    is_wrong = y_true != y_pred
    confidence = np.zeros(len(rows))
    if outputs.confidence is not None:
        confidence = outputs.confidence.to_numpy().max(axis=1)

    def caption(row: int) -> str:
        probability = "" if outputs.probabilities is None else f" ({confidence[row]:.0%})"
        return f"{shorten(y_pred[row], 10)}{probability}\ntrue: {shorten(y_true[row], 10)}"

    def sheet(name: str, title: str, order: Array) -> Plot:
        chosen = order[:IMAGES_ON_A_SHEET]
        pixels = np.array(state.images(rows.iloc[chosen]))
        return plot(
            name, title, draw.image_sheet, pixels, [*map(caption, chosen)], is_wrong[chosen]
        )

    at_random = np.random.default_rng(state.seed).permutation(len(rows))
    plots = [sheet("images", "Random images with their predicted class (errors in red)", at_random)]
    if is_wrong.any():
        order = np.argsort(-confidence, kind="stable")
        plots.append(sheet("mistakes", "The most confident errors", order[is_wrong[order]]))
    return Result(state, plots=plots)
