"""The tables and plots that show how predictions went."""

import numpy as np
import pandas as pd
from sklearn import metrics

from assay.arrays import Array
from assay.data.labels import Label
from assay.data.ordering import in_reading_order
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.models.model import Outputs
from assay.models.validation import metrics as weighted_scores
from assay.models.validation.intervals import wilson
from assay.stats.sampling import of_all, sample_of
from assay.steps.supervised import plots as draw
from assay.text import count, listing

MOST_POINTS_DRAWN = 5000
MOST_CURVES = 10
MOST_CURVE_POINTS = 400


def of_numbers(state: State, true: Array, predicted: Array, label: str) -> Result:
    shown = sample_of(len(true), MOST_POINTS_DRAWN, state.seed)
    drawn, sample = (true[shown], predicted[shown], label), of_all(len(shown), len(true))
    plots = [
        plot("predicted", f"Predicted against true{sample}", draw.predicted_against_true, *drawn),
        plot("residuals", f"Residuals{sample}", draw.residuals, *drawn),
    ]
    return Result(state, plots=plots)


def of_classes(
    state: State, true: Array, outputs: Outputs, positive: Label | None, name: str
) -> Result:
    """`name` is what the classes are of, such as the target."""
    found = np.union1d(np.unique(true), np.unique(outputs.predicted))
    classes = np.array(in_reading_order(found.tolist()))
    codes, called = (
        np.argsort(classes)[np.searchsorted(found, one)] for one in (true, outputs.predicted)
    )
    matrix = metrics.confusion_matrix(codes, called)
    confusion = pd.DataFrame(matrix, classes, classes)
    each = weighted_scores.by_class(codes, called, len(classes), np.ones((1, len(true))))
    report = pd.DataFrame({score: values[0] for score, values in each.items()}, classes)
    tables = [
        Table("by_class", "Each class", _with_means(report).rename_axis(name), 45),
        Table("confusion", "The confusion matrix", confusion.rename_axis("true \\ predicted"), 0),
    ]
    plots = [plot("confusion", "Confusion matrix", draw.confusion, matrix, classes.tolist(), name)]
    return Result(
        state,
        metrics={"confusion": matrix} if len(classes) <= MOST_CURVES else {},
        findings=_mistakes(confusion, positive),
        tables=tables,
        plots=[*plots, *_curves(true, outputs, positive, name)],
    )


def _with_means(report: pd.DataFrame) -> pd.DataFrame:
    scores, rows = report.drop(columns="rows"), report["rows"]
    means = {
        "macro mean": scores.mean(),
        "weighted mean": scores.mul(rows, axis=0).sum() / rows.sum(),
    }
    table = pd.concat([report, pd.DataFrame(means).T.assign(rows=rows.sum())])
    return table.astype({"rows": int})


def _mistakes(confusion: pd.DataFrame, positive: Label | None) -> list[str]:
    if positive is not None and positive in confusion.index:
        found, there = confusion.loc[positive, positive], confusion.loc[positive].sum()
        alarms = f"{count(confusion[positive].sum() - found, 'false alarm')} (type I)"
        if not there:
            return [f"No scored row has class '{positive}', and it raises {alarms}."]
        missed = "a type II error" if there - found == 1 else "type II errors"
        return [
            f"Of {count(there, 'row')} of class '{positive}' it finds {found:,} "
            f"({weighted_scores.as_percent(found / there)}) and misses {there - found:,} "
            f"({missed}), with {alarms}."
        ]
    wrong = confusion.to_numpy() * (1 - np.eye(len(confusion), dtype=int))
    if wrong.max() < 2:
        return []
    pairs = [confusion.index[pair] for pair in np.argwhere(wrong == wrong.max())]
    taken = listing((f"'{true}' for '{called}'" for true, called in pairs), 3)
    if len(pairs) == 1:
        return [f"Its commonest mistake is to take {taken}, {wrong.max():,} times."]
    return [f"Its commonest mistakes, made {wrong.max():,} times each, are to take {taken}."]


def _curves(true: Array, outputs: Outputs, positive: Label | None, name: str) -> list[Plot]:
    confidence = outputs.confidence
    if confidence is None or confidence.shape[1] > MOST_CURVES:
        return []
    wanted = in_reading_order(confidence.columns.tolist()) if positive is None else [positive]
    ranked = {
        one: (true == one, confidence[one].to_numpy())
        for one in wanted
        if one in confidence and 0 < (true == one).sum() < len(true)
    }
    if not ranked:
        return []
    rocs = {}
    for one, pair in ranked.items():
        alarms, found, _ = metrics.roc_curve(*pair)
        rocs[one] = (*_thinned(alarms, found), metrics.auc(alarms, found))
    if positive is None:
        return [plot("roc", "ROC curves, each class against the rest", draw.roc, rocs)]
    is_positive, sureness = ranked[positive]
    precision, recall, _ = metrics.precision_recall_curve(is_positive, sureness)
    called = outputs.predicted == positive
    hit, alarm = called[is_positive].mean(), called[~is_positive].mean()
    here = (hit, is_positive[called].mean()) if called.any() else None
    about, curve = f"{name} = {positive}", _thinned(recall, precision)
    drawn = curve[0], curve[1], is_positive.mean(), here
    plots = [
        plot("roc", f"ROC curve for {about}", draw.roc, rocs, (alarm, hit)),
        plot(
            "precision_recall", f"Precision and recall for {about}", draw.precision_recall, *drawn
        ),
    ]
    if outputs.probabilities is not None and len(true) >= 50:
        plots.append(_calibration(is_positive, sureness, about))
    return plots


def _calibration(is_positive: Array, chances: Array, about: str) -> Plot:
    edges = np.quantile(chances, np.linspace(0, 1, min(10, len(chances) // 15) + 1)[1:-1])
    bins = np.searchsorted(edges, chances)
    inside = [bins == one for one in np.unique(bins)]
    said = np.array([chances[rows].mean() for rows in inside])
    seen = np.array([is_positive[rows].mean() for rows in inside])
    bounds = np.array([wilson(is_positive[rows].sum(), rows.sum()) for rows in inside])
    title = "Calibration: do the probabilities come true?"
    return plot("calibration", title, draw.calibration, said, seen, bounds, about)


def _thinned(*curve: Array) -> list[Array]:
    kept = np.unique(np.linspace(0, len(curve[0]) - 1, MOST_CURVE_POINTS).round().astype(int))
    return [values[kept] for values in curve]


def of_images(state: State, rows: pd.DataFrame, outputs: Outputs) -> Result:
    """Some images with their predictions, and the mistakes that the model was surest of."""
    true, predicted = state.y(rows), outputs.predicted
    sureness = None if outputs.confidence is None else outputs.confidence.to_numpy().max(axis=1)

    def sheet(name: str, title: str, chosen: Array) -> Plot:
        images = state.images(rows.iloc[chosen])
        assert images is not None
        chances = None if outputs.probabilities is None or sureness is None else sureness[chosen]
        labels = true[chosen].tolist(), predicted[chosen].tolist()
        return plot(name, title, draw.judged_images, np.array(images), *labels, chances)

    some = np.random.default_rng(state.seed).permutation(len(rows))[: draw.IMAGES_ON_A_SHEET]
    plots = [sheet("images", "Images at random, with their predictions", some)]
    if len(wrong := np.flatnonzero(true != predicted)):
        title = "Mistakes" if sureness is None else "The most confident mistakes"
        wrong = wrong if sureness is None else wrong[np.argsort(-sureness[wrong], kind="stable")]
        plots.append(sheet("mistakes", title, wrong[: draw.IMAGES_ON_A_SHEET]))
    return Result(state, plots=plots)
