"""What holds at the joints between steps."""

import pkgutil
from importlib import import_module
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine

import assay as api
from assay import index
from assay.engine import registry
from assay.models import traits
from assay.models.estimators import BOOSTERS, every


def every_module():
    found = pkgutil.walk_packages(api.__path__, "assay.")
    return [import_module(one.name) for one in found if not one.name.endswith(("xgboost", "__"))]


def test_the_index_of_steps_is_whole():
    every_module()
    defined = {name: registry.get(name).function.__module__ for name in registry.names()}
    ours = {name: module for name, module in defined.items() if module.startswith("assay.")}
    assert ours == index.modules("STEPS")


def test_every_name_in_the_index_is_defined():
    for kind in set(get_args(index.Kind)) - {"TRAITS", "WEIGHTS", "PLOTS", "NEEDS"}:
        for name, module in index.entries(kind):
            assert module.endswith("xgboost") or hasattr(import_module(module), name)


def test_every_trait_belongs_to_an_estimator():
    assert {*traits.TRAITS, *index.modules("TRAITS")} <= {*every(), *BOOSTERS}


@pytest.mark.parametrize(
    ("fitting", "step", "told"),
    [
        ("fit: {model: GaussianNB}", "prune", "needs one tree"),
        ("fit: {model: GaussianNB}", "show_tree", "needs a tree"),
        ("fit: {model: {BaggingClassifier: {estimator: SVC}}}", "show_tree", "needs a tree"),
        ("fit: {model: GradientBoostingClassifier}", "show_tree", "needs a tree"),
        ("fit: {model: LinearSVC}", "threshold", "no probabilities"),
        ("compare_models: {models: [LinearSVC, RidgeClassifier]}", "threshold", "no probabilities"),
        ("tune: {model: GaussianNB, grid: {model: [SVC]}}", "threshold", "no probabilities"),
    ],
)
def test_check_knows_which_model_is_current(assay, write, fitting, step, told):
    checked = assay("check", write("a.yaml", f"data: breast_cancer\nsteps: [{fitting}, {step}]"))
    assert checked.status == 2 and told in checked.err


def test_the_pipeline_holds_the_threshold(run):
    done = run("data: breast_cancer\nsteps: [fit: {model: GaussianNB}, threshold: {value: 0.05}]")
    x = load_breast_cancer(as_frame=True).data.set_axis(done.model.columns, axis=1)
    said = api.predict(done, x)
    positive = done.model.positive
    assert (said["prediction"] == positive).equals(said[f"probability_{positive}"] >= 0.05)
    assert done.model.pipeline.predict(x).tolist() == said["prediction"].tolist()


@pytest.mark.parametrize(
    "model",
    [
        *(
            "KMeans",
            "MiniBatchKMeans",
            "BisectingKMeans",
            "FuzzyCMeans",
            "GaussianMixture",
        ),
        {"GaussianMixture": {"covariance_type": "tied"}},
        "BayesianGaussianMixture",
    ],
    ids=str,
)
def test_the_pipeline_holds_the_cluster_numbers(run, model):
    x = load_wine(as_frame=True).data
    done = run({"steps": ["scale", {"cluster": {"k": 3, "model": model, "seeds": 1}}]}, data=x)
    given = done.tables["cluster/assignments"]["cluster"].tolist()
    assert done.model.pipeline.predict(x).tolist() == given
    assert api.predict(done, x)["prediction"].tolist() == given


def mean_ages(run, table, *steps):
    last = [{"keep": {"columns": ["spend"]}}, {"cluster": {"k": 2}}, "describe_clusters"]
    profile = run({"steps": [*steps, *last]}, data=table).tables["describe_clusters/profile"]
    return sorted(profile.set_index("column").loc["age", ["cluster 0", "cluster 1"]])


def test_dropped_columns_are_those_of_the_rows_that_a_step_made(run):
    customers = pd.DataFrame({"customer": list("abcd"), "age": [20, 70] * 2, "spend": [1, 9] * 2})
    visits = customers.loc[[3, 3, 1, 0, 2, 2, 0]]
    assert mean_ages(run, visits, {"aggregate": {"by": "customer"}}) == [20, 70]


def test_dropped_columns_are_as_they_were_edited(run):
    table = pd.DataFrame({"age": [30, 999, 60, 60], "spend": [1, 1, 9, 9]})
    assert mean_ages(run, table, {"map": {"column": "age", "values": {999: None}}}) == [30, 60]


def test_rows_that_a_step_made_keep_their_keys_and_are_no_repeats(run):
    random = np.random.default_rng(0)
    shops = pd.DataFrame({"shop": [f"s{n}" for n in range(100)], "x": random.normal(size=100)})
    visits = shops.assign(y=shops["x"] + random.normal(size=100)).loc[np.repeat(range(100), 3)]
    fitting = ["split", {"fit": {"model": "LinearRegression"}}, "evaluate"]
    steps = [{"aggregate": {"by": "shop"}}, {"drop": {"columns": "shop"}}, *fitting]
    done = run({"target": "y", "steps": steps}, data=visits)
    assert not [caution for caution in done.cautions if "both sides" in caution]
    tested = done.tables["evaluate/predictions"].set_index("shop")["true"]
    assert tested.tolist() == pytest.approx(
        visits.groupby("shop")["y"].mean()[tested.index].tolist()
    )


def test_the_answer_comes_first_whichever_step_gave_it(run):
    done = run(
        "data: iris\nsteps: [split, cross_validate: {model: SVC}, fit: {model: SVC}, evaluate]"
    )
    assert (
        done.findings[0].startswith("On the test set") and "5 stratified folds" in done.findings[1]
    )


def test_a_callers_process_is_left_as_it_was(python):
    program = """
import csv, sys, assay
limit = csv.field_size_limit()
assay.run("kmeans_iris", jobs=1).tables
import kneed.knee_locator, scipy.stats, skops.io._trusted_types
assert csv.field_size_limit() == limit and kneed.knee_locator.plt
assert skops.io._trusted_types.SKLEARN_ESTIMATOR_TYPE_NAMES
assert "Parameters" in scipy.stats.sem.__doc__
"""
    finished = python("-c", program)
    assert finished.status == 0, finished.err
