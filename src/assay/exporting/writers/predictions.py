"""Scoring predictions that stand in the table as columns."""

from typing import Any

from assay.data.labels import as_labels
from assay.exporting.layout import Code, literal
from assay.exporting.script import Script, label_cast
from assay.exporting.writers.supervised import CONFUSION_MATRIX, MOST_CLASSES_DRAWN, RESIDUALS
from assay.steps.supervised.score_predictions import averaged_scores

_OF_NUMBERS = """
    print("R²:", r2_score(y_true, y_pred), "MAE:", mean_absolute_error(y_true, y_pred))
    print("MSE:", mean_squared_error(y_true, y_pred))
    print("RMSE:", root_mean_squared_error(y_true, y_pred))
"""
_OF_CLASSES = """
    print(classification_report(y_true, y_pred, digits=4, zero_division=0))
    print("accuracy:", accuracy_score(y_true, y_pred))
    print("Hamming loss:", hamming_loss(y_true, y_pred))
    print(pd.Series($averaged(y_true, y_pred)).to_string())
"""
_OF_PROBABILITIES = """
    is_positive, y_score = y_true == $positive, scored[$probability]
    print("ROC AUC:", roc_auc_score(is_positive, y_score))
    print("log loss:", log_loss(is_positive, y_score))
    RocCurveDisplay.from_predictions(is_positive, y_score, plot_chance_level=True)
    plt.title("ROC curve")
    plt.show()
"""


def score_predictions(
    script: Script, *, predicted: Any, actual: Any, probability: Any, **_: Any
) -> None:
    actual = actual or [script.state.target]
    used = [*actual, *predicted, *filter(None, [probability])]
    rows = script.state.train.dropna(subset=used)
    is_multilabel = len(actual) > 1
    y_true, y_pred = (
        f"scored[{literal(names if is_multilabel else names[0])}]" for names in (actual, predicted)
    )
    templates = [_OF_CLASSES]
    if "mae" in script.metrics:
        templates = [_OF_NUMBERS, RESIDUALS]
    elif not is_multilabel:
        truths = rows[actual[0]]
        predictions = rows[predicted[0]]
        are_unlike = as_labels(truths).dtype.kind != as_labels(predictions).dtype.kind
        y_true += label_cast(truths) + ".astype(str)" * are_unlike
        y_pred += label_cast(predictions) + ".astype(str)" * are_unlike
        if truths.nunique() <= MOST_CLASSES_DRAWN:
            templates.append(CONFUSION_MATRIX)
    if probability:
        templates.append(_OF_PROBABILITIES)
    script.code(
        f"scored = $rows.dropna(subset=$used)\ny_true, y_pred = {y_true}, {y_pred}", used=used
    )
    for template in templates:
        script.code(
            template,
            y_true=Code("y_true"),
            weights=Code(""),
            averaged=averaged_scores,
            positive=script.fact("positive"),
        )
