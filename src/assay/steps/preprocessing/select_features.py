"""Choosing features. It is part of the recipe, so every fold chooses for itself."""

from math import comb
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.sparse import issparse
from sklearn import feature_selection, model_selection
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
from assay.models.fitting import fitted_copy, prepare
from assay.models.groups import Groups
from assay.models.options import Predictor
from assay.models.preprocessing import Stage
from assay.models.validation.folds import Splitter
from assay.models.validation.metrics import Score, score_name
from assay.plots import generic as draw
from assay.steps.preparing import add_stage
from assay.steps.preprocessing.selectors import FilterSelector, SubsetSearch
from assay.text import count, listing

Filter = Literal["dependence", "information", "distance", "consistency"]
Wrapper = Literal["forward", "backward", "bidirectional", "random", "exhaustive"]
MOST_FITS, MOST_DRAWN = 20_000, 25
_MEASURES = {
    "dependence": "F statistic",
    "information": "mutual information (bits)",
    "distance": "ReliefF weight",
    "consistency": "share of rows made consistent",
    "embedded": "importance in the model",
}
# scikit-learn's names for ours. The scores of one class would not know which is positive.
_SCORERS = {
    "mae": "neg_mean_absolute_error",
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
    "log_loss": "neg_log_loss",
    "roc_auc": "roc_auc_ovr",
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
    """Keep the features that tell most about the target, chosen afresh in every fold.

    Args:
        k: How many to keep. With `auto`, a ranking keeps those above its mean, and a search
            finds the number itself.
        method: A filter ranks them by `dependence`, `information`, `distance` or `consistency`.
            A wrapper searches for the subset that `model` does best with: `forward`, `backward`,
            `bidirectional`, `random` or `exhaustive`. `embedded` ranks them by the model's own
            importances or coefficients.
        model: For wrappers a linear model by default, and for `embedded` a random forest.
        folds: How many folds a wrapper scores each subset on.
        score: What a wrapper goes by: any score but those of the positive class alone.
        tries: How many subsets `random` draws.
        columns: The candidates, by default every number column. Other columns stay.
    """
    size, of_classes = None if k == "auto" else k, state.task == "classification"
    estimator = model.estimator if model else None
    is_wrapper = method not in _MEASURES
    candidates = _candidates(state, columns) if is_wrapper and not state.rehearsal else None
    width = _width(state, columns) if candidates is None else candidates.shape[1]
    if size and width and size > width:
        there = count(width, "number column")
        raise Mistake(f"k is {size}, but there are only {there} to choose from.", at=("k",))
    if method == "embedded":
        selector = _embedded(state, estimator, size)
    elif is_wrapper:
        _refuse_long_search(method, width, size, tries, folds)
        selector = _wrapper(state, estimator, method, size, folds, score_name(state, score), tries)
        if candidates is not None:
            _try_model(state, selector, candidates)
    elif model:
        raise Mistake(f"The filter {method} uses no model; try `method: forward`.", at=("model",))
    elif method == "dependence" and size:
        test = feature_selection.f_classif if of_classes else feature_selection.f_regression
        selector = feature_selection.SelectKBest(test, k=size)
    else:
        selector = FilterSelector(method, size, of_classes, state.seed)

    def show(fitted: Any, before: pd.DataFrame, after: pd.DataFrame) -> Result:
        inside = fitted.transformers_[0][1] if hasattr(fitted, "transformers_") else fitted
        return _describe(state, inside, method)

    stage = Stage(state.step, ((selector, columns or "numbers"),), makes_numbers=True)
    return add_stage(state, stage, show)


def _width(state: State, columns: list[str] | None) -> int | None:
    """How many candidates there are, if that can be told without fitting the recipe."""
    if columns:
        return len(columns)
    if state.data.images is not None or any(stage.makes_numbers for stage in state.preprocessing):
        return None
    return len(state.number_features)


def _candidates(state: State, columns: list[str] | None) -> pd.DataFrame:
    stages, rows = preprocessing.stages(state), state.labelled
    with blaming(f"The steps before {state.step} could not be fitted"):
        made = prepare(state, stages, rows, state.y_train, Groups.of(state, rows)).made
    if issparse(made):
        raise Mistake(
            "Sparse columns are too many to search. Use `method: dependence` with a k.",
            at=("method",),
        )
    made = pd.DataFrame(made)
    return made.filter(columns) if columns else made.select_dtypes("number")


def _try_model(state: State, wrapper: Any, candidates: pd.DataFrame) -> None:
    """scikit-learn's search scores a failed fit as NaN, and goes on to choose at random."""
    folds = Splitter("k_fold", {"k": wrapper.cv.n_splits}).of(state)
    options = {"cv": folds, "scoring": wrapper.scoring, "error_score": "raise"}
    name = type(_last(wrapper.estimator)).__name__
    with blaming(f"{name} could not be fitted", "model"):
        model_selection.cross_val_score(wrapper.estimator, candidates, state.y_train, **options)
    starts_from_one = getattr(wrapper, "direction", None) == "forward"
    for column in _narrow(state, candidates) if starts_from_one else ():
        with blaming(f"{name} could not be fitted on {column!r} alone", "model"):
            for train, _ in folds:
                fitted_copy(
                    wrapper.estimator, candidates[[column]].iloc[train], state.y_train[train]
                )


def _narrow(state: State, numbers: pd.DataFrame) -> list[str]:
    """Columns that may not vary at all within the classes of a fold."""
    classes = len(np.unique(state.y_train)) if state.task == "classification" else 1
    shares = {name: column.value_counts(normalize=True) for name, column in numbers.items()}
    return [name for name, each in shares.items() if each.head(classes).sum() > 0.9]


def _embedded(state: State, estimator: Any, k: int | None) -> Any:
    if estimator is None:
        kind = "Classifier" if state.task == "classification" else "Regressor"
        estimator = estimators.build(f"RandomForest{kind}", state.seed)
    options, threshold = estimator.get_params(), -np.inf if k else None
    is_lasso = "Lasso" in type(estimator).__name__ or options.get("penalty") == "l1"
    if not k and (is_lasso or options.get("l1_ratio") == 1):
        threshold = 1e-5 * _small_unit(state)  # scikit-learn's, which takes no heed of the unit
    is_scaled = any(
        type(stage.parts[0][0]).__name__.endswith("Scaler") for stage in state.preprocessing
    )
    is_linear = type(estimator).__module__.startswith(("sklearn.linear_model", "sklearn.svm"))
    if is_linear and not is_scaled and not any(stage.sparse for stage in state.preprocessing):
        reason = "Raw coefficients would rank the columns by their units."
        scaler = departures.added_before(estimator, StandardScaler(), reason)
        estimator = Pipeline([("scale", scaler), ("model", estimator)])
    elif not is_linear:
        estimator = unpenalised.alone(state, estimator)
    getter = "auto"
    if isinstance(estimator, Pipeline):
        getter = f"named_steps.model.{'coef_' if is_linear else 'feature_importances_'}"
    return feature_selection.SelectFromModel(
        estimator, threshold=threshold, max_features=k, importance_getter=getter
    )


def _small_unit(state: State) -> float:
    """The power of ten under the spread of a target of small numbers; otherwise 1."""
    spread = state.y_train.std() if state.task == "regression" else 1
    return float(10 ** np.floor(np.log10(spread))) if 0 < spread < 1 else 1.0


def _wrapper(
    state: State, estimator: Any, method: str, k: int | None, folds: int, score: str, tries: int
) -> Any:
    if scores.METRICS[score].task == "two classes":
        message = f"A wrapper cannot go by {score}, which is of one class. Try f1_macro or roc_auc."
        raise Mistake(message, at=("score",))
    score = _SCORERS.get(score, score)
    of_classes = state.task == "classification"
    estimator = _linear(state) if estimator is None else unpenalised.alone(state, estimator)
    kind = model_selection.StratifiedKFold if of_classes else model_selection.KFold
    cv = kind(folds, shuffle=True, random_state=state.seed)
    if method not in ("forward", "backward"):
        return SubsetSearch(estimator, method, k, tries, cv, score, state.seed)
    # Without k, a column is added only if it helps, and removed unless that hurts.
    least = 1e-9 * _small_unit(state) ** 2 if score.startswith("neg_") else 1e-9
    tolerance = None if k else least if method == "forward" else -least
    return feature_selection.SequentialFeatureSelector(
        estimator,
        n_features_to_select=k or "auto",
        tol=tolerance,
        direction=method,
        scoring=score,
        cv=cv,
    )


def _linear(state: State) -> Any:
    """The quickest linear model that can be fitted on any of the columns."""
    if state.task != "classification":
        return unpenalised.alone(state, estimators.build("LinearRegression", state.seed))
    makes_columns = any(stage.makes_numbers for stage in state.preprocessing)
    if makes_columns or _narrow(state, state.labelled[state.number_features]):
        logistic = estimators.build("LogisticRegression", state.seed)
        return Pipeline([("scale", StandardScaler()), ("model", logistic)])
    return estimators.build("LinearDiscriminantAnalysis", state.seed)


def _refuse_long_search(
    method: str, width: int | None, k: int | None, tries: int, folds: int
) -> None:
    if not width:
        return
    if method in ("forward", "backward") and (k or 1) == width:
        raise Mistake(f"{method} needs more columns than the {width} that it keeps.", at=("k",))
    subsets = {
        "forward": sum(range(width - (k or width) + 1, width + 1)),
        "backward": sum(range((k or 1) + 1, width + 1)),
        "bidirectional": width * (width + 1) // 2,
        "random": tries,
        "exhaustive": comb(width, k) if k else 2**width - 1,
    }[method]
    if subsets * folds > MOST_FITS:
        raise Mistake(
            f"The {method} search among {width:,} columns could take over {MOST_FITS:,} fits, "
            "which is the limit. Narrow the columns with a filter first, or use `random`.",
            at=("method",),
        )


def _describe(state: State, selector: Any, method: str) -> Result:
    pixels = [f"pixel {index}" for index in range(selector.n_features_in_)]
    names = pd.Index(getattr(selector, "feature_names_in_", pixels), name="column")
    table = pd.DataFrame({"kept": selector.get_support()}, names)
    if not table["kept"].any():
        raise Mistake(f"{state.step} kept no column. Set k, or lessen the model's penalty.")
    metrics, plots, tables = {}, [], []
    if measure := _MEASURES.get(method):
        table[measure] = _importances(selector) if method == "embedded" else selector.scores_
        table = table.sort_values(["kept", measure], ascending=False, kind="stable")
        metrics["scores"] = table[measure].head(100).to_dict()
        top = table[np.isfinite(table[measure])].head(MOST_DRAWN)
        title = f"Features by {measure}"
        if len(top) < len(table):
            title += f" (the first {len(top)})"
        bars = top[measure].to_dict(), measure, top["kept"].to_numpy()
        plots.append(plot("ranking", title, draw.bars, *bars))
    if isinstance(selector, SubsetSearch):
        subsets = [", ".join(names[subset]) for subset in selector.subsets_]
        tried = pd.DataFrame({"columns": subsets, selector.scoring: selector.subset_scores_})
        tried = tried.sort_values(selector.scoring, ascending=False, kind="stable")
        tables.append(Table("subsets", "The subsets that were tried, best first", tried, 10))
    kept = table.index[table["kept"]].tolist()
    how = f"By {measure}, {state.step}" if measure else f"By {method} search, {state.step}"
    return Result(
        state,
        metrics={"k": len(kept), "selected": kept, **metrics},
        answer=f"{how} keeps {len(kept)} of {count(len(table), 'column')}: {listing(kept)}.",
        notes=["This is the choice on all training rows. Each fold makes its own."],
        tables=[Table("features", "Each candidate", table), *tables],
        plots=plots,
    )


def _last(model: Any) -> Any:
    return model[-1] if isinstance(model, Pipeline) else model


def _importances(selector: Any) -> Any:
    model = _last(selector.estimator_)
    if hasattr(model, "coef_"):
        return np.abs(np.atleast_2d(model.coef_)).sum(axis=0)
    return model.feature_importances_
