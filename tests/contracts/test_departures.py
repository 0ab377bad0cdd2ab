"""The model that is fitted is the one that was written, or the report lists the difference."""

import html
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import StratifiedGroupKFold, TimeSeriesSplit
from sklearn.neural_network import MLPClassifier

import assay as api
from assay.models import estimators
from assay.models.estimators import BOOSTERS
from assay.models.model import task_of

pytestmark = pytest.mark.filterwarnings("ignore")

BY_GROUP, BY_TIME = {"split": {"group": "unit"}}, {"split": {"time": "unit"}}
# These need several targets, one column, counts, or rows without a target.
NOT_FOR_THIS_TABLE = ("MultiTask", "Isotonic", "CCA", "PLSCanonical", "CategoricalNB", "Radius")


def table(task="classification", rows=120):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(1, 2, (rows, 3)).round(3), columns=[*"abc"])
    y = frame["a"] + frame["b"] + random.uniform(0, 0.5, rows)
    y = y.round(3) if task == "regression" else (y > y.median()).astype(int)
    return frame.assign(unit=np.arange(rows) // 4, y=y)


def fitted(run, rows, *steps, **options):
    return run({"target": "y", "steps": list(steps)}, data=rows, **options)


def listed(done, step=None):
    sections = [one for one in done.sections if step in (None, one["name"])]
    return {(one["estimator"], one["what"]): one for s in sections for one in s["departures"]}


def by_the_library(written):
    """What a teacher would construct from the same words."""
    name, options = (written, {}) if isinstance(written, str) else next(iter(written.items()))
    options = dict(options)
    if "estimator" in options:
        options["estimator"] = by_the_library(options["estimator"])
    if "estimators" in options:
        options["estimators"] = [("", by_the_library(one)) for one in options["estimators"]]
    return estimators.find(name)(**options)


def differences(written, used):
    """Each (class, what) in which a fitted estimator differs from the one that was written."""
    name = type(written).__name__
    if type(used) is not type(written):
        if hasattr(used, "steps"):
            yield from [(name, "input")] * (len(used) > 1)
            yield from differences(written, used[-1])
        elif isinstance(used, TransformedTargetRegressor):
            yield name, "target"
            yield from differences(written, used.regressor_)
        else:
            yield name, "probability"
            yield from differences(written, used.estimator)
        return
    before, after = written.get_params(deep=False), used.get_params(deep=False)
    for parameter in before.keys() | after.keys():
        old, new = before.get(parameter), after.get(parameter)
        if hasattr(old, "get_params"):
            yield from differences(old, new)
        elif parameter == "estimators":
            for (_, one), (_, other) in zip(old, new, strict=True):
                yield from differences(one, other)
        elif repr(old) != repr(new):
            yield name, parameter


def assert_all_listed(done, written, step):
    found = set(differences(by_the_library(written), done.model.pipeline))
    assert found <= listed(done, step).keys()
    return found


def _predictors():
    boosters = [name for name, module in BOOSTERS.items() if find_spec(module.rpartition(".")[2])]
    for name in [*estimators.every(), *boosters]:
        kind = estimators.find(name)
        known = estimators.options_of(kind)
        needs_options = any(one.default is one.empty for one in known.values())
        is_ours = name in estimators.INDEX
        if needs_options or is_ours or name.startswith((*NOT_FOR_THIS_TABLE, "SelfTraining")):
            continue
        if task_of(kind()) in ("classification", "regression"):
            yield {name: {"n_estimators": 3} if "n_estimators" in known else {}}


@pytest.mark.parametrize("model", list(_predictors()), ids=lambda model: next(iter(model)))
def test_every_predictor_is_as_written_or_the_difference_is_listed(run, model):
    task = "classification" if is_classifier(by_the_library(model)) else "regression"
    done = fitted(run, table(task), BY_GROUP, {"fit": {"model": model}})
    assert_all_listed(done, model, "fit")


STACK = {"StackingClassifier": {"estimators": ["RidgeClassifierCV", "DecisionTreeClassifier"]}}
VOTE = {"VotingRegressor": {"estimators": ["LinearRegression", "HistGradientBoostingRegressor"]}}


@pytest.mark.parametrize(
    ("model", "change", "expected"),
    [
        ("LinearRegression", "a = a * 1e9", ("LinearRegression", "input")),
        ("DecisionTreeRegressor", "a = a + 1e9", ("DecisionTreeRegressor", "input")),
        ("DecisionTreeRegressor", "y = y * 1e-9", ("DecisionTreeRegressor", "target")),
        ("LGBMRegressor", "a = a > 1.5", ("LGBMRegressor", "deterministic")),
        ({"PoissonRegressor": {"alpha": 0}}, "a = a", ("PoissonRegressor", "tol")),
        ({"SVC": {"probability": True}}, "a = a", ("SVC", "probability")),
        (STACK, "a = a", ("RidgeClassifierCV", "cv")),
        (VOTE, "a = a * 1e9", ("HistGradientBoostingRegressor", "early_stopping")),
    ],
    ids=str,
)
def test_what_the_data_or_the_split_calls_for_is_listed(run, model, change, expected):
    task = "classification" if is_classifier(by_the_library(model)) else "regression"
    done = fitted(run, table(task).eval(change), BY_GROUP, {"fit": {"model": model}})
    assert expected in assert_all_listed(done, model, "fit")
    report = html.unescape(done.file("report.html").read_text("utf-8"))
    assert listed(done)[expected]["reason"][:25] in report


@pytest.mark.parametrize(
    ("step", "model"),
    [
        *(("outliers", name) for name in ("IsolationForest", "LocalOutlierFactor", "OneClassSVM")),
        ("cluster", {"KMeans": {"n_clusters": 2}}),
        ("cluster", {"GaussianMixture": {"n_components": 2}}),
    ],
    ids=str,
)
def test_clusterers_and_detectors_are_held_to_the_same(run, step, model):
    done = run({"steps": [{step: {"model": model}}]}, data=table()[[*"abc"]])
    found = {what for _, what in assert_all_listed(done, model, step)}
    assert found <= {"random_state", "novelty"}


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    "step",
    [
        {"cross_validate": {"model": "RidgeClassifierCV"}},
        {"tune": {"model": "RidgeClassifierCV", "grid": {"model.fit_intercept": [True, False]}}},
        {"compare_models": {"models": ["GaussianNB", "RidgeClassifierCV"]}},
    ],
    ids=lambda step: next(iter(step)),
)
def test_what_changes_in_the_folds_is_listed_once(run, step, jobs):
    done = fitted(run, table(), BY_GROUP, step, jobs=jobs)
    (departure,) = done.sections[-1]["departures"]
    assert departure["used"].startswith("StratifiedGroupKFold(n_splits=5")
    assert departure["instead_of"] == "None"


def test_duplicates_that_are_kept_together_are_listed(run):
    rows = pd.concat([table()] * 2, ignore_index=True).drop(columns="unit")
    done = fitted(run, rows, "split", {"cross_validate": {"model": "GaussianNB"}})
    assert [*listed(done)] == [("train_test_split", "duplicate rows"), ("k_fold", "duplicate rows")]


def test_a_model_that_is_wholly_as_written_lists_nothing(run):
    model = {"LogisticRegression": {"random_state": 1}}
    assert not listed(fitted(run, table(), {"fit": {"model": model}}))


@pytest.mark.parametrize(
    "model",
    [
        *(LogisticRegression(C=C) for C in (999_999, 1e6, 1e12)),
        *(PoissonRegressor(alpha=alpha) for alpha in (2e-6, 1e-6, 1e-12)),
    ],
    ids=str,
)
def test_a_weak_penalty_is_fitted_as_the_library_fits_it(run, model):
    x, y = load_breast_cancer(return_X_y=True, as_frame=True)
    name, option = type(model).__name__, "C" if is_classifier(model) else "alpha"
    steps = [{"fit": {"model": {name: {option: getattr(model, option)}}}}]
    done = run({"target": "y", "task": task_of(model), "steps": steps}, data=x.assign(y=y))
    (used,) = done.model.pipeline
    assert used.get_params() | {"random_state": None} == model.get_params() | {"random_state": None}


@pytest.mark.parametrize(
    ("split", "splitter"), [(BY_GROUP, StratifiedGroupKFold), (BY_TIME, TimeSeriesSplit)]
)
def test_the_saved_model_names_its_folds_also_after_a_refit(run, split, splitter):
    fit = {"fit": {"model": "RidgeClassifierCV"}}
    done = fitted(run, table(), split, fit, "evaluate", "refit")
    saved = api.load(done.folder).model.estimator
    assert (type(saved.cv), saved.cv.n_splits) == (splitter, 5)
    assert listed(done, "fit")
    assert all(one["used"] != one["instead_of"] for one in listed(done, "refit").values())


def test_the_saved_perceptron_counts_its_epochs(run, monkeypatch):
    epochs, partial_fit = [], MLPClassifier.partial_fit

    def counted(self, *arguments, **options):
        epochs.append(self)
        return partial_fit(self, *arguments, **options)

    monkeypatch.setattr(MLPClassifier, "partial_fit", counted)
    model = {"MLPClassifier": {"early_stopping": True}}
    done = fitted(run, table(), BY_GROUP, {"fit": {"model": model}})
    saved = api.load(done.folder).model.estimator
    assert saved.n_iter_ == len(saved.loss_curve_) == len(saved.validation_scores_) == len(epochs)
    assert saved.early_stopping and ("MLPClassifier", "validation set") in listed(done)


@pytest.mark.parametrize(
    ("before", "held_out", "told"),
    [
        ([], 0.4, "on 60 rows, with 40 more"),
        ([], 7, "on 93 rows, with 7 more"),
        ([], None, "on 100 rows."),
        ([BY_TIME], 0.25, "on 60 rows, with 20 more"),  # 5 of the 20 periods that train
    ],
)
def test_rows_held_out_for_validation_are_not_called_fitted(run, before, held_out, told):
    options = {"early_stopping": True, "validation_fraction": held_out, "max_iter": 3}
    fit = {"fit": {"model": {"HistGradientBoostingRegressor": options}}}
    done = fitted(run, table("regression", rows=100), *before, fit)
    assert told in done.sections[-1]["notes"][0]
