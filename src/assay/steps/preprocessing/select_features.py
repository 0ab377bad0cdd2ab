"""Feature selection. It is part of the pipeline, so every fold selects for itself."""

from functools import partial
from math import comb
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.sparse import issparse
from sklearn.feature_selection import (
    SelectFromModel,
    SelectKBest,
    SequentialFeatureSelector,
    f_classif,
    f_regression,
)
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from assay import scores
from assay.engine import departures
from assay.engine.options import Count, NumberFeatures
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models import estimators, preprocessing, unpenalised
from assay.models.fitting import prepare
from assay.models.groups import Groups
from assay.models.options import Predictor
from assay.models.preprocessing import Stage
from assay.models.validation.folds import Splitter
from assay.models.validation.metrics import Score, score_name
from assay.plots import generic as draw
from assay.steps.feature_space import fitted_rows
from assay.steps.preparing import add_stage, number_of_inputs
from assay.steps.preprocessing.selectors import FilterSelector, SubsetSearch
from assay.text import count, listing

Filter = Literal["dependence", "information", "distance", "consistency"]
Wrapper = Literal["forward", "backward", "bidirectional", "random", "exhaustive"]
MOST_FITS = 20_000
MOST_DRAWN = 25
_RANKED_BY = {
    "dependence": "F statistic",
    "information": "mutual information (bits)",
    "distance": "ReliefF weight",
    "consistency": "share of rows made consistent",
    "embedded": "importance in the model",
}


@step("recipe", needs=["target"])
def select_features(
    state: State,
    *,
    k: Count | Literal["auto"] = "auto",
    method: Literal[Filter, Wrapper, "embedded"] = "dependence",
    model: Predictor | None = None,
    folds: Annotated[int, Field(ge=2)] = 5,
    score: Score = "auto",
    tries: Count = 50,
    columns: NumberFeatures | None = None,
) -> Result:
    """Select the features that best predict the target, anew in each cross-validation fold.

    Args:
        k: How many features to keep. With `auto`, a ranking keeps those above its mean, and a
            search finds the number itself.
        method: A filter method ranks the features by `dependence`, `information`, `distance` or
            `consistency`. A wrapper method searches for the subset on which `model` scores best:
            `forward`, `backward`, `bidirectional`, `random` or `exhaustive`. `embedded` ranks
            them by the model's own feature importances or coefficients.
        model: By default, a linear model for a wrapper and a random forest for `embedded`.
        folds: The number of cross-validation folds on which a wrapper scores each subset.
        score: What a wrapper optimises: any score except those of the positive class alone.
        tries: How many subsets `random` draws.
        columns: The candidates, by default every numeric column. Other columns stay.
    """
    n_kept = None if k == "auto" else k
    is_classification = state.is_classification
    is_wrapper = method not in _RANKED_BY
    estimator = model.estimator if model else None
    candidates = _candidates(state, columns) if is_wrapper and not state.rehearsal else None
    width = number_of_inputs(state, columns) if candidates is None else candidates.shape[1]
    if n_kept and width and n_kept > width:
        there = count(width, "numeric column")
        raise Mistake(f"k is {k}, but there are only {there} to choose from.", at="k")
    if is_wrapper:
        if width:
            _refuse_long_search(method, width, n_kept, tries, folds)
        selector = _wrapper(
            state, estimator, method, n_kept, folds, score_name(state, score), tries
        )
        if candidates is not None:
            _try_model(state, selector, candidates, method)
    elif method == "embedded":
        selector = _embedded(state, estimator, n_kept)
    elif model:
        raise Mistake(f"The filter {method} uses no model; try `method: forward`.", at="model")
    elif method == "dependence" and n_kept:
        selector = SelectKBest(f_classif if is_classification else f_regression, k=n_kept)
    else:
        selector = FilterSelector(method, n_kept, is_classification, state.seed)
    stage = Stage(state.step, ((selector, columns or "numbers"),), makes_numbers=True)
    return add_stage(state, stage, partial(_report, state, method))


def _candidates(state: State, columns: list[str] | None) -> pd.DataFrame:
    """The columns to select from, after the earlier preprocessing steps."""
    stages = preprocessing.stages(state)
    rows = state.labelled
    with blaming(f"The steps before {state.step} could not be fitted"):
        X = prepare(state, stages, rows, state.y_train, Groups.of(state, rows)).made
    if issparse(X):
        raise Mistake(
            "Sparse columns are too many to search. Use `method: dependence` with a k.", at="method"
        )
    X = pd.DataFrame(X)
    return X.filter(columns) if columns else X.select_dtypes("number")


def _try_model(state: State, wrapper: Any, X: pd.DataFrame, method: str) -> None:
    """Raise if the model fails: scikit-learn's search would score that as NaN, and go on."""
    subsets = {"all columns": X}
    if method == "forward":
        subsets |= {f"{name!r} alone": X[[name]] for name in _nearly_constant(state, X)}
    folds = Splitter("k_fold", {"k": wrapper.cv.n_splits}).of(state)
    name = type(_final_step(wrapper.estimator)).__name__
    for which, subset in subsets.items():
        with blaming(f"{name} could not be fitted on {which}", "model"):
            cross_val_score(
                wrapper.estimator,
                subset,
                state.y_train,
                cv=folds,
                scoring=wrapper.scoring,
                error_score="raise",
            )


def _nearly_constant(state: State, X: pd.DataFrame) -> list[str]:
    """Columns that may not vary at all within the classes of a fold."""
    n_classes = len(state.classes) if state.is_classification else 1
    return [name for name in X if X[name].value_counts(normalize=True).head(n_classes).sum() > 0.9]


def _embedded(state: State, estimator: Any, k: int | None) -> Any:
    if estimator is None:
        kind = "Classifier" if state.is_classification else "Regressor"
        estimator = estimators.build(f"RandomForest{kind}", state.seed)
    parameters = estimator.get_params()
    threshold = None
    has_l1_penalty = parameters.get("penalty") == "l1" or parameters.get("l1_ratio") == 1
    if k:
        threshold = -np.inf
    elif has_l1_penalty or "Lasso" in type(estimator).__name__:
        threshold = 1e-5 * _target_scale(state)  # scikit-learn's 1e-5 ignores the target's unit
    is_linear = type(estimator).__module__.startswith(("sklearn.linear_model", "sklearn.svm"))
    is_scaled = any(
        stage.sparse or type(stage.parts[0][0]).__name__.endswith("Scaler")
        for stage in state.preprocessing
    )
    if not is_linear:
        estimator = unpenalised.alone(state, estimator)
    elif not is_scaled:
        reason = "Raw coefficients would rank the features by their units."
        scaler = departures.added_before(estimator, StandardScaler(), reason)
        estimator = Pipeline([("scale", scaler), ("model", estimator)])
    getter = "auto"
    if isinstance(estimator, Pipeline):
        getter = f"named_steps.model.{'coef_' if is_linear else 'feature_importances_'}"
    return SelectFromModel(estimator, threshold=threshold, max_features=k, importance_getter=getter)


def _target_scale(state: State) -> float:
    """For a target of small numbers, the power of ten below its standard deviation; else 1."""
    spread = state.y_train.std() if state.is_regression else 1
    return float(10 ** np.floor(np.log10(spread))) if 0 < spread < 1 else 1.0


def _wrapper(
    state: State, estimator: Any, method: str, k: int | None, folds: int, score: str, tries: int
) -> Any:
    if scores.METRICS[score].task == "two classes":
        raise Mistake(
            f"A wrapper cannot use {score}, a score of one class. Try f1_macro or roc_auc.",
            at="score",
        )
    scoring = {
        "mae": "neg_mean_absolute_error",
        "mse": "neg_mean_squared_error",
        "rmse": "neg_root_mean_squared_error",
        "log_loss": "neg_log_loss",
        "roc_auc": "roc_auc_ovr",
    }.get(score, score)
    estimator = _linear_model(state) if estimator is None else unpenalised.alone(state, estimator)
    splitter = StratifiedKFold if state.is_classification else KFold
    cv = splitter(folds, shuffle=True, random_state=state.seed)
    if method not in ("forward", "backward"):
        return SubsetSearch(estimator, method, k, tries, cv, scoring, state.seed)
    # Without k, a feature is added only if it helps, and removed unless that hurts.
    least_gain = 1e-9 * _target_scale(state) ** 2 if scoring.startswith("neg_") else 1e-9
    tolerance = least_gain if method == "forward" else -least_gain
    return SequentialFeatureSelector(
        estimator,
        n_features_to_select=k or "auto",
        tol=None if k else tolerance,
        direction=method,
        scoring=scoring,
        cv=cv,
    )


def _linear_model(state: State) -> Any:
    """The quickest linear model that can be fitted on any one of the columns."""
    if not state.is_classification:
        return unpenalised.alone(state, estimators.build("LinearRegression", state.seed))
    makes_columns = any(stage.makes_numbers for stage in state.preprocessing)
    if makes_columns or _nearly_constant(state, state.labelled[state.number_features]):
        logistic = estimators.build("LogisticRegression", state.seed)
        return Pipeline([("scale", StandardScaler()), ("model", logistic)])
    return estimators.build("LinearDiscriminantAnalysis", state.seed)


def _refuse_long_search(method: str, width: int, k: int | None, tries: int, folds: int) -> None:
    if method in ("forward", "backward") and (k or 1) == width:
        raise Mistake(f"{method} needs more columns than the {width} that it keeps.", at="k")
    subsets = {
        "forward": sum(range(width, 0, -1)[:k]),
        "backward": sum(range(width, k or 1, -1)),
        "bidirectional": comb(width + 1, 2),
        "random": tries,
        "exhaustive": comb(width, k) if k else 2**width - 1,
    }[method]
    if subsets * folds > MOST_FITS:
        raise Mistake(
            f"The {method} search among {width:,} columns could take over {MOST_FITS:,} fits, "
            "which is the limit. Narrow the columns with a filter first, or use `random`.",
            at="method",
        )


def _report(state: State, method: str, fitted: Any, *_: pd.DataFrame) -> Result:
    selector = fitted.transformers_[0][1] if hasattr(fitted, "transformers_") else fitted
    pixels = [f"pixel {index}" for index in range(selector.n_features_in_)]
    names = pd.Index(getattr(selector, "feature_names_in_", pixels), name="column")
    table = pd.DataFrame({"kept": selector.get_support()}, names)
    if not table["kept"].any():
        raise Mistake(f"{state.step} kept no feature. Set k, or lower the model's penalty.")
    metrics = {}
    plots = []
    tables = []
    if measure := _RANKED_BY.get(method):
        table[measure] = _importances(selector) if method == "embedded" else selector.scores_
        table = table.sort_values(["kept", measure], ascending=False, kind="stable")
        metrics["scores"] = table[measure].head(100).to_dict()
        top = table[np.isfinite(table[measure])].head(MOST_DRAWN)
        title = f"The best {len(top)} of {count(table, 'feature')}, by {measure}"
        bars = top[measure].to_dict(), measure, top["kept"].to_numpy()
        plots.append(plot("ranking", title, draw.bars, *bars))
    if isinstance(selector, SubsetSearch):
        subsets = [", ".join(names[subset]) for subset in selector.subsets_]
        tried = pd.DataFrame({"columns": subsets, selector.scoring: selector.subset_scores_})
        tried = tried.sort_values(selector.scoring, ascending=False, kind="stable")
        tables.append(Table("subsets", "The subsets that were tried, best first", tried, 10))
    kept = table.index[table["kept"]].tolist()
    return Result(
        state,
        metrics={"k": len(kept), "selected": kept, **metrics},
        answer=f"On {fitted_rows(state)}, {measure or f'{method} search'} selects {len(kept)} of "
        f"{count(table, 'feature')}: {listing(kept)}.",
        notes=["In cross-validation, each fold selects its own features."],
        tables=[Table("features", "Each candidate feature", table), *tables],
        plots=plots,
    )


def _final_step(model: Any) -> Any:
    return model[-1] if isinstance(model, Pipeline) else model


def _importances(selector: Any) -> Any:
    model = _final_step(selector.estimator_)
    if hasattr(model, "coef_"):
        return np.abs(np.atleast_2d(model.coef_)).sum(axis=0)
    return model.feature_importances_
