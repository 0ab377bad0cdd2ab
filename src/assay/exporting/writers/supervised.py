"""Fitting, evaluating and applying one model."""

from typing import Any

from sklearn.pipeline import Pipeline

from assay import index
from assay.exporting.layout import Code, call
from assay.exporting.objects import writer_for
from assay.exporting.script import Script
from assay.exporting.writers import scoring, splits
from assay.exporting.writers.grouped import GroupedPipeline
from assay.exporting.writers.predicting import keep_test_predictions
from assay.exporting.writers.weighted import WeightedGroupedPipeline, WeightedPipeline
from assay.models import inner_splits, traits
from assay.models.groups import Groups
from assay.models.model import Model
from assay.models.validation.naive import Forecast
from assay.steps.supervised.fit import unfitted
from assay.steps.supervised.threshold import MOST_TRIED, candidate_thresholds, scores_at

MOST_CLASSES_DRAWN = 30
RESIDUALS = """
    figure, (top, bottom) = plt.subplots(2, figsize=(6, 8), layout="constrained")
    PredictionErrorDisplay.from_predictions($y_true, y_pred, kind="actual_vs_predicted", ax=top)
    PredictionErrorDisplay.from_predictions($y_true, y_pred, ax=bottom)
    figure.suptitle("Predictions and residuals")
    plt.show()
"""
CONFUSION_MATRIX = """
    ConfusionMatrixDisplay.from_predictions(
        $y_true, y_pred$weights, cmap="Blues", xticks_rotation=45
    )
    plt.title("Confusion matrix")
    plt.show()
"""
_CLASSIFICATION_REPORT = """
    print(classification_report($y_true, y_pred$weights, digits=4, zero_division=0))
"""
_ROC_CURVE = """
    RocCurveDisplay.from_predictions($y_true == $positive, y_score$weights, plot_chance_level=True)
    plt.title("ROC curve")
    plt.show()
"""
_MERITS = {
    "costs": '-by_threshold["cost"]',
    "recall": 'by_threshold["precision"][by_threshold["recall"] >= $recall]',
    "precision": 'by_threshold["recall"][by_threshold["precision"] >= $precision]',
}
_THRESHOLD = """
    FixedThresholdClassifier(
        $classifier, threshold=threshold, pos_label=$positive, response_method="predict_proba"
    )
"""


def unfitted_model(script: Script, model: Model) -> Any:
    """Set `$X` and `$y`, and give the pipeline to print, or its estimator if that is all."""
    script.examples(model)
    pipeline = model.pipeline
    state = script.state
    is_grouped = (
        inner_splits.splits_inside(pipeline) and Groups.of(state, state.labelled).kind != "rows"
    )
    if not (is_grouped or state.weights):
        return pipeline if len(pipeline) > 1 else pipeline[-1]
    kind: type[Pipeline] = GroupedPipeline
    if name := state.weights:
        kind = WeightedGroupedPipeline if is_grouped else WeightedPipeline
        weights = script.fill("$table[$name]", table=script.table_with(name), name=name)
        script.once(f"{script.source(kind)}.weights = sample_weight", weights)
    if is_grouped:
        groups, numbers = splits.training_groups(script)
        values = script.fill(
            "$y.index, $made", made=call(script.source(Groups), groups.kind, numbers, groups.seed)
        )
        script.once(script.fill("$kind.rows, $kind.groups", kind=kind), values)
    return kind(pipeline.steps)


def fit(script: Script, *, model: Any, target_transform: Any) -> None:
    made = unfitted(script.state, model, target_transform)
    printed = unfitted_model(script, made)
    script.now_holds(made, is_pipeline=isinstance(printed, Pipeline))
    _fit(script, printed)
    show_fitted(script)


def show_fitted(script: Script) -> None:
    """Print and draw what the variable `model` has learned."""
    made = script.current_model()
    if write := writer_for("fitted_", made.learner):
        write(script)
    if (
        "coefficients" in script.metrics
        and hasattr(made.learner, "fit_intercept")
        and not any(stage.sparse for stage in script.state.preprocessing)
    ):
        template = """
            $units
            coefficients = pd.DataFrame(np.atleast_2d($learner.coef_).T, $learner.feature_names_in_)
            coefficients.loc["(intercept)"] = $learner.intercept_
            print(coefficients.to_string(header=False, float_format="{:.8g}".format))
        """
        units = "# These are for the features as the preprocessing leaves them."
        script.code(template, units=Code(units if len(made.pipeline) > 1 else ""))
    if made.is_regression and made.columns == script.state.number_features[:1]:
        draw_fit(script, made.columns[0])


def _fit(script: Script, model: Any) -> None:
    script.code("model = $made\nmodel.fit($X, $y)", made=model)


def draw_fit(script: Script, x: str) -> None:
    """Draw what a model of one feature predicts, over the points."""
    template = """
        line = pd.DataFrame({$x: np.linspace($X[$x].min(), $X[$x].max(), 300)})
        sns.scatterplot(x=$X[$x], y=$y, alpha=0.6).set_title($title)
        plt.plot(line[$x], model.predict(line), color="black")
        plt.show()
    """
    script.code(template, x=x, title=f"{script.state.target} against {x}, with the fitted model")


def fitted_gaussian_nb(script: Script) -> None:
    template = """
        print("priors:", pd.Series($learner.class_prior_, $learner.classes_), sep="\\n")
        for title, values in [("means:", $learner.theta_), ("variances:", $learner.var_)]:
            print(title, pd.DataFrame(values, $learner.classes_, $names).T, sep="\\n")
    """
    script.code(template, names=script.fill('getattr($learner, "feature_names_in_", None)'))


def fitted_categorical_nb(script: Script) -> None:
    template = """
        print("priors:", pd.Series(np.exp($learner.class_log_prior_), $learner.classes_), sep="\\n")
        codes = pd.DataFrame($codes, $X.index)
        for name, logs in zip(codes, $learner.feature_log_prob_):
            values = $X.get(name, codes[name]).groupby(codes[name].astype(int)).first()
            likelihoods = pd.DataFrame(np.exp(logs.T), columns=$learner.classes_).rename(values)
            print(f"P({name} | class):", likelihoods, sep="\\n")
    """
    if not script.state.has_images:
        codes = "model[:-1].transform($X)" if script.state.preprocessing else "$X"
        script.code(template, codes=script.fill(codes))


def evaluate(script: Script, *, ahead: int | None) -> None:
    if "model" not in script.state.given:
        index.load("SCRIPTS", "evaluate_detector")(script)
    elif ahead:
        index.load("SCRIPTS", "evaluate_ahead")(script, ahead)
    else:
        _evaluate(script)


def _evaluate(script: Script) -> None:
    state = script.state
    model = script.current_model()
    names = scoring.of_step(script)
    script.examples(model)
    X = script.fill("$X")
    y = script.fill("$y")
    if state.test is not None:
        script.examples(model, test=True)
        X = Code("X_test")
        y = Code("y_test")
    y_score = ""
    rows = state.scored
    if any(map(scoring.needs_confidence, names)) and {*state.y(rows)} == {*state.y_train}:
        method, column = scoring.confidence(script, model)
        y_score = f"y_score = model.{method}({X}){column}"
    known = (name for name in names if y_score or not scoring.needs_confidence(name))
    scores = {name: scoring.measure(script, name, y) for name in known}
    usual = "accuracy"
    baseline = "DummyClassifier"
    if model.is_regression:
        usual = "mae"
        baseline = "DummyRegressor"
    scores[f"baseline's {usual}"] = scoring.measure(script, usual, y, f"baseline.predict({X})")
    forecast = Forecast.of(state, rows)
    if (
        forecast
        and (last := f"{state.target}_lag{forecast.ahead}") in rows
        and not rows[last].hasnans
    ):
        naive = script.fill("data.loc[$true.index, $last]", true=y, last=last)
        scores[f"last value's {usual}"] = scoring.measure(script, usual, y, naive)
    template = """
        y_pred = model.predict($inputs)
        $y_score
        baseline = $baseline().fit($X, $y$weights)  # it ignores the features
        scores = $scores
        print(pd.Series(scores).to_string())
    """
    script.code(
        template,
        inputs=X,
        y_score=Code(y_score),
        baseline=Code(baseline),
        weights=_weights_of(script, script.fill("$y")),
        scores=scores,
    )
    keep_test_predictions(script, "y_test")
    templates = [RESIDUALS if state.is_regression else _CLASSIFICATION_REPORT]
    if not state.is_regression and len({*state.y_train}) <= MOST_CLASSES_DRAWN:
        templates.append(CONFUSION_MATRIX)
    if "average_precision" in scores:
        templates.append(_ROC_CURVE)
    for template in templates:
        script.code(
            template, y_true=y, weights=_weights_of(script, y), positive=state.positive_class
        )


def _weights_of(script: Script, y: str) -> Code:
    """What to add to the arguments of a call, for the weights of the variable `y`."""
    return Code(f", sample_weight=sample_weight[{y}.index]" if script.state.weights else "")


def unfitted_copy(script: Script) -> Code:
    """The code for the model without a threshold, to fit on other rows."""
    model = script.current_model()
    unfitted_model(script, model)
    name = script.learner.partition(".")[0].removesuffix("[-1]")
    if not traits.of(model.estimator).with_tuned_settings:
        return Code(f"clone({name})")
    tuned = f"{script.learner}.with_tuned_settings()"  # it keeps what its inner validation chose
    return Code(tuned if script.learner == name else f"clone({name}).set_params(model={tuned})")


def threshold(script: Script, *, value: Any, folds: Any, costs: Any, **aims: Any) -> None:
    copy = unfitted_copy(script)
    if costs:
        script.after = script.after.choosing(costs=costs)
    if value:
        script.code("threshold = $value")
    else:
        splits.set_folds(script, folds)
        template = """
            y_true, y_score = $out_of_fold($copy, $X, $y, cv=folds, method="predict_proba")
            y_score = y_score$column
            cuts = $candidates(y_score)
            by_threshold = $scores_at(cuts, y_true == $positive, y_score, costs=$costs$weights)
            merit = $merit
            best = merit.index[merit == merit.max()]
            threshold = best[np.abs(best - 0.5).argmin()]
            print("threshold:", threshold, by_threshold.loc[threshold].to_dict())
            by_threshold[["precision", "recall", "f1"]].plot(xlabel="threshold", ylabel="score")
            plt.title("Scores at each threshold")
            plt.axvline(threshold, color="grey", linestyle="--")
            plt.show()
        """
        script.code(
            template,
            out_of_fold=scoring.out_of_fold,
            copy=copy,
            column=Code(scoring.confidence(script, script.current_model())[1]),
            candidates=candidate_thresholds,
            scores_at=scores_at,
            positive=script.state.positive_class,
            costs=costs and dict(costs),
            weights=_weights_of(script, "y_true"),
            merit=_merit(script, costs=costs, **aims),
        )
    if script.learner.startswith("model"):
        script.code("classifier = model")
        script.learner = Code(script.learner.replace("model", "classifier"))
    _fit(script, with_threshold(script, "FrozenEstimator(classifier)"))


def _merit(script: Script, *, score: str | None, **aims: Any) -> Code:
    """The code for the Series whose highest value chooses the threshold."""
    for aim, template in _MERITS.items():
        if aims[aim]:
            return script.fill(template)
    score = "f1" if score is None or score == "auto" else score
    if score in ("f1", "accuracy", "balanced_accuracy"):
        return script.fill("by_threshold[$name]", name=score)
    positive = script.state.positive_class
    negative = scoring.negative_class(script)
    y_pred = call("np.where", Code("y_score >= cut"), positive, negative)
    template = "pd.Series({cut: $measure for cut in cuts[:: 1 + len(cuts) // $most]})"
    return script.fill(
        template, measure=scoring.measure(script, score, "y_true", y_pred), most=MOST_TRIED
    )


def with_threshold(script: Script, model: str) -> Code:
    """The code for this model, inside the threshold if one has been chosen."""
    if not script.learner.startswith("classifier"):
        return Code(model)
    return script.fill(_THRESHOLD, classifier=Code(model), positive=script.state.positive_class)


def refit(script: Script) -> None:
    script.state = script.after
    script.rows = Code("data")
    _fit(script, with_threshold(script, unfitted_copy(script)))
