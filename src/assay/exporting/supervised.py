"""Fitting, evaluating and applying one model."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from assay import scores
from assay.data.dataset import column_named
from assay.engine.edits import needed, since_reshape
from assay.exporting import reading, scoring
from assay.exporting.definitions import NeedsAssay
from assay.exporting.layout import Code, call, column, literal
from assay.exporting.printed import UnitPipeline, by_unit, out_of_fold
from assay.exporting.work import Work, printing, shown
from assay.forecasting.baselines import Forecast
from assay.models import inner_splits, traits
from assay.models.groups import Groups
from assay.models.model import Model
from assay.models.options import EstimatorSpec
from assay.models.validation.folds import Splitter, groups_of
from assay.steps.supervised.fit import TargetTransform, unfitted
from assay.steps.supervised.threshold import MOST_TRIED

MOST_CLASSES_DRAWN = 30
PIPELINES = ("Pipeline(", "UnitPipeline(")


def _splitting_parts(work: Work, model: Model) -> list[Any]:
    """Those that would divide the rows at random, where the experiment must not."""
    if not inner_splits.splits_inside(model.pipeline) or groups_of(work.state).kind == "rows":
        return []
    rows = len(work.state.y_train)
    return [
        part
        for part in traits.parts(model.pipeline)
        if not hasattr(part, "network_bytes")
        and (inner_splits.has_folds(part) or inner_splits.stopping_share(part, rows))
    ]


def following_units(work: Work) -> None:
    found, numbers = scoring.training_groups(work)
    units = call(work.script.define(Groups), found.kind, numbers, found.seed)
    work.script.define(UnitPipeline)
    work.once(
        "UnitPipeline", f"UnitPipeline.rows, UnitPipeline.units = {work.xy[1]}.index, {units}"
    )


def model_source(work: Work, model: Model) -> Code:
    """Call it once X and y are set."""
    if not _splitting_parts(work, model):
        return work.source(model.pipeline)
    following_units(work)
    return call("UnitPipeline", work.printer.to_source(model.pipeline.steps))


def _for_these_rows(work: Work, model: Model) -> Code:
    """As `model_source`, for one fit. Where only the learner makes folds, it is just given them."""
    learner, y = model.learner, work.state.y_train
    if _splitting_parts(work, model) != [learner] or not inner_splits.has_folds(learner):
        return model_source(work, model)
    found, numbers = scoring.training_groups(work)
    wanted = inner_splits.folds_for(learner, y, found)
    usual = Splitter("k_fold", {"k": len(wanted)})
    ways = (
        ["# The model makes folds of its own, which follow the split.", f"inner_folds = {folds}"]
        for folds in (
            scoring.dividing(work, usual, found.kind, numbers, work.xy[1]),
            f"list({work.script.define(by_unit)}(KFold({len(wanted)}), {numbers}))",
        )
    )

    def holds(values: dict[str, Any]) -> bool:
        return all(map(np.array_equal, chain(*values["inner_folds"]), chain(*wanted)))

    if not work.script.first_that(holds, ways):
        return model_source(work, model)
    option = "cv" if learner is model.estimator else "regressor__cv"
    given = clone(model.estimator).set_params(**{option: Code("inner_folds")})
    return work.source(model.with_estimator(given).pipeline)


def fit(work: Work, *, model: EstimatorSpec, target_transform: TargetTransform) -> None:
    made = unfitted(work.state, model, target_transform)
    work.examples(made)
    source = _for_these_rows(work, made)
    work.script.code(f"model = {source}", call("model.fit", *work.xy))
    describe_fitted(work, made, source)


def describe_fitted(work: Work, model: Model, source: str) -> None:
    """Note that the variable `model` now holds this one, and show what it has learned."""
    script, state, (x, y) = work.script, work.state, work.xy
    work.model, work.unfitted = model, "model"
    work.is_bare = not source.startswith(PIPELINES)
    work.holds_folds = "cv=inner_folds" in source
    last = "model" if work.is_bare else "model[-1]"
    if model.learner is not model.estimator:
        last += ".regressor_"
    if hasattr(model.learner, "network_bytes"):
        script.code(f"""
            {last}.network_.summary()

            history = pd.DataFrame({last}.history_).rename(index=lambda epoch: epoch + 1)
            _, panels = plt.subplots(1, 2, figsize=(10, 4))
            for score, panel in zip(["loss", "{model.learner.score_name}"], panels):
                history.filter(like=score).plot(ax=panel, xlabel="epoch", ylabel=score)
            plt.show()
        """)
    elif hasattr(model.learner, "settled"):
        script.code(
            f'members = pd.DataFrame({last}.chosen_, index=["weight", "rounds or penalty"]).T',
            shown("members", ".4g"),
        )
    elif "coefficients" in work.metrics and model.task == "regression":
        _coefficients(work, model, last)
    if model.task == "regression" and model.columns == state.number_features[:1]:
        name = literal(model.columns[0])
        script.code(f"""
            line = {x}.dropna().sort_values({name})
            sns.scatterplot(x={x}[{name}], y={y}, alpha=0.5)
            plt.plot(line[{name}], model.predict(line), color="black")
            plt.show()
        """)


def _coefficients(work: Work, model: Model, last: str) -> None:
    if work.state.preprocessing or work.state.data.images is not None:
        return  # they would be in the units of the preprocessing, and the run's are the data's
    per_unit = "" if len(model.pipeline) == 1 else " / model[0].scale_"
    work.script.code(
        f"coefficients = pd.Series(np.ravel({last}.coef_){per_unit}, index=features)",
        f'coefficients["(intercept)"] = np.squeeze({last}.intercept_)',
        shown("coefficients", ".8g"),
    )


def evaluate(work: Work) -> None:
    if "model" not in work.state.given:
        raise NeedsAssay("outliers")
    model, state, script = work.fitted(), work.state, work.script
    is_split = state.test is not None
    work.examples(model, test=is_split)
    x, y = ("X_test", "y_test") if is_split else work.xy
    names = list(work.scores)
    lines, found = [f"predicted = model.predict({x})"], {}
    rows = state.labelled if state.held_out is None else state.held_out.dropna(subset=state.target)
    confidence = _confidence(work, x, y, state.y(rows)) if "roc_auc" in names else {}
    for name in names:
        if name in scores.ON_REQUEST:
            found[name] = Code(f"{call('get_scorer', name)}(model, {x}, {y})")
            if "positive" in scores.METRICS[name].needs_same:
                found[name] = scoring.measure(work, name, y, "predicted")
        elif name not in scoring.OF_CONFIDENCE:
            found[name] = scoring.measure(work, name, y, "predicted")
        elif name in confidence:
            found[name] = Code(confidence[name])
    usual = "mae" if state.task == "regression" else "accuracy"
    found |= _rivals(work, rows, usual, y)
    lines += filter(None, [confidence.get("")])
    dummy = "DummyRegressor" if state.task == "regression" else "DummyClassifier"
    work.examples(model)
    lines += ["", "# A dummy ignores the features, so a useful model must beat it."]
    lines.append(f"guessed = {dummy}().fit({work.xy[0]}, {work.xy[1]}).predict({x})")
    script.code(*lines, f"scores = {literal(found)}", *printing("scores", work.scores.values()))
    if state.task == "regression":
        _residuals(work, y)
    else:
        _mistakes(work, y, draws_roc="average_precision" in found)


def _confidence(work: Work, x: str, y: str, true: Any) -> dict[str, str]:
    """The scores of how sure it is, and under "" the line that they need."""
    classes, positive = np.unique(work.state.y_train).tolist(), work.state.positive_class
    if not {*true.tolist()} <= {*classes}:
        return {}
    found, has_all = {}, len(np.unique(true)) == len(classes)
    if has_chances := work.metrics.get("log_loss") is not None:  # a stack tells only once fitted
        found[""] = f"chances = model.predict_proba({x})"
        found["log_loss"] = f"log_loss({y}, chances, labels=model.classes_)"
    if positive is None:
        said = "chances" if has_chances else f"model.decision_function({x})"
        said += "" if has_all else f"[:, np.isin(model.classes_, {y})]"
        return found | {"roc_auc": f"roc_auc_score(pd.get_dummies({y}), {said})"}
    if has_chances:
        found[""] += f"\nconfidence = chances[:, {classes.index(positive)}]"
    else:
        sign = "" if positive == classes[1] else "-"
        found[""] = f"confidence = {sign}model.decision_function({x})"
    return found | {
        name: f"{name}_score({y} == {literal(positive)}, confidence)"
        for name in ("roc_auc", "average_precision")
    }


def _rivals(work: Work, rows: pd.DataFrame, score: str, y: str) -> dict[str, Code]:
    found = {f"{score} of a dummy": scoring.measure(work, score, y, "guessed")}
    forecast = Forecast.of(work.state, rows)
    lagged = f"{work.state.target}_lag{forecast.ahead}" if forecast else ""
    if lagged in rows and score == "mae" and not rows[lagged].hasnans:
        said = f"data.loc[{y}.index, {literal(lagged)}]"
        found[f"{score} of the last value"] = scoring.measure(work, score, y, said)
    return found


def _residuals(work: Work, y: str) -> None:
    work.script.code(f"""
        _, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
        PredictionErrorDisplay.from_predictions({y}, predicted, kind="actual_vs_predicted", ax=left)
        PredictionErrorDisplay.from_predictions({y}, predicted, ax=right)  # the residuals
        plt.show()
    """)


def _mistakes(work: Work, y: str, *, draws_roc: bool) -> None:
    script, state = work.script, work.state
    script.code(f"print(classification_report({y}, predicted, digits=4, zero_division=0))")
    if (classes := len(np.unique(state.y_train))) <= MOST_CLASSES_DRAWN:
        turned = ', xticks_rotation="vertical"' if classes > 4 else ""
        script.code(
            f'ConfusionMatrixDisplay.from_predictions({y}, predicted, cmap="Blues"{turned})',
            "plt.show()",
        )
    if draws_roc:
        is_positive = f"{y} == {literal(state.positive_class)}"
        script.code(f"RocCurveDisplay.from_predictions({is_positive}, confidence)", "plt.show()")
    if state.data.images is not None:
        script.code(f"""
            _, panels = plt.subplots(3, 6, figsize=(11, 7))
            plt.setp(panels, xticks=[], yticks=[])
            for panel, at in zip(panels.flat, np.random.default_rng(0).permutation(len({y}))):
                panel.imshow(images[{y}.index[at]], cmap="gray")
                panel.set_title(f"{{predicted[at]}}\\n(true: {{{y}.iloc[at]}})", fontsize=9)
            plt.show()
        """)


def _copy(work: Work, written: Callable[[Work, Model], Code]) -> str:
    """The code for the model to fit on other rows, in which a blend keeps its choices."""
    model, fitted = work.fitted(), work.unfitted
    if hasattr(model.estimator, "settled"):
        if work.is_bare:
            return f"{fitted}.settled()"
        return f"clone({fitted}).set_params(model={fitted}[-1].settled())"
    if work.holds_folds:
        return written(work, model)
    if _splitting_parts(work, model):
        following_units(work)
    return f"clone({fitted})"


def _cut(work: Work, classifier: str) -> Code:
    options = {"pos_label": work.state.positive_class, "response_method": "predict_proba"}
    return call(
        "FixedThresholdClassifier", Code(classifier), threshold=Code("threshold"), **options
    )


def threshold(work: Work, *, value: float | None, folds: Splitter, **aims: Any) -> None:
    script, state, (x, y) = work.script, work.state, work.xy
    work.examples(work.fitted())
    if value:
        script.code(f"threshold = {value}")
    else:
        scoring.folds(work, folds)
        place = np.unique(state.y_train).tolist().index(state.positive_class)
        copy = _copy(work, model_source)
        script.code(f"""
            true, chances = {script.define(out_of_fold)}({copy}, {x}, {y}, folds, "predict_proba")
            chances, is_positive = chances[:, {place}], true == {literal(state.positive_class)}

            # Try a cut halfway between each two probabilities.
            levels = np.unique(chances)
            cuts = np.unique([0, *(levels[:-1] + levels[1:]) / 2, (levels[-1] + 1) / 2])
        """, *_worth(work, **aims), """
            best = cuts[worth == np.nanmax(worth)]
            threshold = best[np.abs(best - 0.5).argmin()]
            print(f"threshold: {threshold:.4f}")
            print(f"its precision: {precision_score(is_positive, chances >= threshold):.4f}")
            print(f"its recall: {recall_score(is_positive, chances >= threshold):.4f}")
        """)  # fmt: skip
    kept = [] if work.unfitted == "classifier" else ["classifier = model"]
    script.code(
        *kept, f"model = {_cut(work, 'FrozenEstimator(classifier)')}", f"model.fit({x}, {y})"
    )
    work.unfitted = "classifier"


def _worth(work: Work, **aims: Any) -> list[str]:
    """Lines that set `worth` for each of the `cuts`."""
    if aims["score"] in (None, "auto", "f1", "accuracy", "balanced_accuracy"):
        return [
            "positives, negatives = np.sort(chances[is_positive]), np.sort(chances[~is_positive])",
            "missed = np.searchsorted(positives, cuts)",
            "false_alarms = len(negatives) - np.searchsorted(negatives, cuts)",
            *_from_mistakes(**aims),
        ]
    positive = work.state.positive_class
    (other,) = {*work.state.y_train.tolist()} - {positive}
    measured = scoring.measure(work, aims["score"], "true", "called")
    return [
        f"cuts = cuts[:: 1 + len(cuts) // {MOST_TRIED}]",
        f"calls = [{call('np.where', Code('chances >= cut'), positive, other)} for cut in cuts]",
        f"worth = np.array([{measured} for called in calls])",
    ]


def _from_mistakes(*, costs: Any, score: str | None, recall: Any, precision: Any) -> list[str]:
    found = "found = len(positives) - missed"
    if costs:
        return [
            f"worth = -({costs.missed} * missed + {costs.false_alarm} * false_alarms) / len(true)"
        ]
    if recall or precision:
        chosen = f"recall >= {recall}, precision" if recall else f"precision >= {precision}, recall"
        both = "recall, precision = found / len(positives), found / (found + false_alarms).clip(1)"
        return [found, both, f"worth = np.where({chosen}, -1)"]
    if score == "accuracy":
        return ["worth = -(missed + false_alarms)"]
    if score == "balanced_accuracy":
        cleared = "(len(negatives) - false_alarms) / len(negatives)"
        return [found, f"worth = found / len(positives) + {cleared}"]
    return [found, "worth = 2 * found / (2 * found + missed + false_alarms).clip(1)  # F1"]


def refit(work: Work) -> None:
    model = work.fitted()
    work.state, work.rows = work.after, "data"
    work.examples(model)
    again = _copy(work, _for_these_rows)
    if work.unfitted != "model":
        again = _cut(work, again)
    work.script.code(f"model = {again}", "model.fit(X, y)")


def predict_values(work: Work, *, rows: list[dict[Any, Any]]) -> None:
    from assay.data.new_rows import read_like

    model, state = work.fitted(), work.state
    known = state.data.reading.get("kinds", list(state.data.table))
    cells = [{column_named(name, known): one for name, one in row.items()} for row in rows]
    table = read_like(pd.DataFrame(cells, dtype=object), state.data.reading).data.table
    edits, wanted = needed(since_reshape(state.edits), model.columns)
    if any(edit.across_rows for edit in edits) or not wanted <= {*table}:
        raise NeedsAssay("predict_values")
    for edit in edits:
        table = edit.apply(table)
    if edits:
        work.script.say("These are the typed rows, with the columns that the steps above make.")
    work.script.code(
        f"new = {reading.typed(table[model.columns])}",
        f"{column('new', f'predicted {state.target}')} = model.predict(new)",
        shown("new"),
    )
