"""The steps that follow a model's error along one hyperparameter, or along the number of rows."""

from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from assay.exporting.layout import Code
from assay.exporting.script import Script
from assay.exporting.writers import scoring, splits
from assay.exporting.writers.model_selection import are_pooled, differences, each_fold, mean_score
from assay.exporting.writers.supervised import show_fitted, unfitted_model
from assay.models.model import Model
from assay.models.validation.folds import Splitter
from assay.models.validation.metrics import score_name
from assay.steps.model_selection.information_criteria import criteria_of
from assay.steps.model_selection.validation_curve import (
    bias_and_variance,
    candidates,
    error_in_words,
    in_random_order,
)

_SCORES = """
    scores = cross_validate(candidate, $X, $y, cv=folds, scoring=$scorer, return_train_score=True)
    $pooled
    curve[$key] = {"training": ${sign}np.nanmean(scores["train_score"]), "validation": $mean}
"""
_CURVE = """
    curve = pd.DataFrame(curve).T.rename_axis($along)
    print(curve.to_string(float_format="{:.8g}".format))
    curve$drawn.plot(marker="o", title=$title, ylabel=$label)
    plt.show()
"""


def _set_candidates(script: Script, model: Any, grid: Any) -> pd.Series:
    """Set `$X`, `$y` and `candidates`, a model for each value; and give those models."""
    models = candidates(script.state, model=model, grid=grid)
    printed = [unfitted_model(script, one) for one in models]
    settings = pd.DataFrame(differences(script, printed))
    if models.index.dtype.kind in "if" and len(settings.columns) == 1 and settings.columns[0]:
        template = """
            candidate = $first
            values = $values
            candidates = {value: clone(candidate).set_params($name=value) for value in values}
        """
        name = settings.columns[0]
        script.code(
            template, first=printed[0], name=Code(name), values=[*map(Code, settings[name])]
        )
    else:
        script.code("candidates = $each", each=dict(zip(models.index, printed, strict=True)))
    return models


def _scores(script: Script, model: Model, folds: Splitter, score: str, key: str) -> Code:
    """Lines that put the training and validation scores of `candidate` into `curve`."""
    sign = scoring.sign(score)
    pooled = Code("")
    mean = f'{sign}np.nanmean(scores["test_score"])'
    if are_pooled(script, folds):
        pooled = mean_score(script, model, folds, score)
        mean = "mean"
    scorer = scoring.scorer(script, score)
    return script.fill(
        _SCORES, scorer=scorer, sign=sign, pooled=pooled, mean=Code(mean), key=Code(key)
    )


def _draw(script: Script, title: str, along: Any, label: str, drawn: str = "") -> None:
    script.code(_CURVE, title=title, along=along, label=label, drawn=Code(drawn))


def validation_curve(script: Script, *, model: Any, grid: Any, folds: Any, score: str) -> None:
    models = _set_candidates(script, model, grid)
    score = score_name(script.state, score)
    splits.set_folds(script, folds)
    template = """
        curve = {}
        for value, candidate in candidates.items():
            $lines
    """
    script.code(template, lines=_scores(script, models.iloc[0], folds, score, "value"))
    _draw(script, "Validation curve", models.index.name, score)


def learning_curve(script: Script, *, model: Any, sizes: int, folds: Any, score: str) -> None:
    made = Model.of(script.state, model.estimator)
    score = score_name(script.state, score)
    script.code("candidate = $made", made=unfitted_model(script, made))
    splits.set_folds(script, folds)
    template = """
        shuffled = [($order(rows, $seed, $classes), held_out) for rows, held_out in $each]
        most = min(len(rows) for rows, _ in shuffled)
        curve = {}
        for size in np.unique(np.ceil(np.arange(1, $sizes + 1) * most / $sizes).astype(int))$fitted:
            folds = [(np.sort(rows[:size]), held_out) for rows, held_out in shuffled]
            $lines
    """
    kept = len(script.metrics["train"])  # the smallest sizes may be too small for the model
    script.code(
        template,
        order=in_random_order,
        classes=script.fill("$y.to_numpy()") if made.is_classification else None,
        each=each_fold(script),
        fitted=Code(f"[-{kept}:]" if kept < sizes else ""),
        lines=_scores(script, made, folds, score, "size"),
    )
    del script.assigned["folds"]
    _draw(script, "Learning curve", "training rows", score)


def bias_variance(script: Script, *, model: Any, grid: Any, repeats: int) -> None:
    models = _set_candidates(script, model, grid)
    splits.set_folds(script, Splitter("bootstrap", {"repeats": repeats}))
    template = """
        out_of_bag = np.concatenate([rows for _, rows in folds])
        curve = {}
        for value, candidate in candidates.items():
            y_true, y_pred = $out_of_fold(candidate, $X, $y, cv=folds)
            curve[value] = $parts(y_true.to_numpy(), y_pred, out_of_bag, of_classes=$of_classes)
    """
    script.code(
        template,
        out_of_fold=scoring.out_of_fold,
        parts=bias_and_variance,
        of_classes=script.state.is_classification,
    )
    _draw(
        script,
        "Bias (squared, with noise) and variance",
        models.index.name,
        error_in_words(script.state),
    )


def information_criteria(script: Script, *, model: Any, grid: Any, criterion: str) -> None:
    script.define(criteria_of)
    models = _set_candidates(script, model, grid)
    template = """
        curve = {}
        for value, candidate in candidates.items():
            curve[value] = $criteria(candidate.fit($X, $y), $X, $y.to_numpy())
    """
    script.code(template, criteria=criteria_of)
    _draw(script, "AIC and BIC", models.index.name, "lower is better", '[["aic", "bic"]]')
    script.code("""
        best = curve[$criterion].idxmin()
        print("best:", best)
        model = candidates[best].fit($X, $y)
    """)
    best = models.get(script.metrics["best"][criterion], models.iloc[0])
    script.now_holds(best, is_pipeline=isinstance(unfitted_model(script, best), Pipeline))
    show_fitted(script)
