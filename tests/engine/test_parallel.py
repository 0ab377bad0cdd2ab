import os
import threading
from concurrent.futures import ThreadPoolExecutor as Pool
from functools import partial
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_info

from assay.data import limits
from assay.data.readers import columns
from assay.data.readers import threads as reading_threads
from assay.engine import parallel
from assay.models import estimators, threads, traits
from assay.starter import blend

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(1200, 6)).round(1)  # rounded, so that neighbours and splits tie
Y = X[:, 0] * X[:, 1] + RANDOM.normal(size=len(X))
THREADED = [name for name, one in traits.TRAITS.items() if one.fits_on or one.predicts_slowly]


@pytest.fixture
def small_is_large(monkeypatch):
    monkeypatch.setattr(threads, "FEWEST_ROWS_FOR_THREADS", 0)
    monkeypatch.setattr(threads, "FEWEST_ROWS_IN_A_PART", 100)
    monkeypatch.setattr(blend, "MOST_ROWS", 1000)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # or scikit-learn takes no more than the machine has


def openmp_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp"}


@pytest.mark.parametrize("name", THREADED)
def test_what_is_given_threads_gives_the_same_digits_on_any_number(name, small_is_large):
    def outcome(jobs):
        model = estimators.build(name, seed=0)
        quick = {"n_estimators": 4, "max_leaf_nodes": 8, "subsample": 0.7, "subsample_freq": 1}
        quick |= {"max_iter": 4} if "Boosting" in name else {}
        model.set_params(**{key: quick[key] for key in quick.keys() & model.get_params().keys()})
        y = Y > 0 if name.endswith(("Classifier", "SVC")) else Y
        with parallel.using(jobs), parallel.one_thread():
            with threads.threads_for(model, len(X)):
                model.fit(X, y)
            predict = getattr(model, "predict_proba", model.predict)
            return model.get_params(), np.concatenate(threads.in_parts(model, predict, X)), predict

    (options, one, predict), (same_options, several, _) = outcome(1), outcome(3)
    assert options == same_options and np.array_equal(one, several)
    assert np.allclose(one, predict(X))


@pytest.mark.parametrize("name", ["HistGradientBoosting", "LGBM", "XGB", "CatBoost"])
def test_a_booster_on_a_table_large_enough_for_threads_does_not_depend_on_them(run, name):
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(24_000, 4)).round(2)).add_prefix("x")
    table["shop"] = random.choice(list("abcdefgh"), len(table))
    table["y"] = table.eval("x0 * x1 + (shop > 'c')") > random.logistic(size=len(table))
    rounds = {"max_iter" if "Hist" in name else "n_estimators": 15}
    steps = ["split", "encode", {"fit": {"model": {f"{name}Classifier": rounds}}}, "evaluate"]
    one, several = (run({"target": "y", "steps": steps}, data=table, jobs=n) for n in (1, 3))
    assert one.metrics == several.metrics


def test_a_lone_fit_has_the_cores_and_gives_them_back(small_is_large):
    boosting, light = (
        estimators.build(name, 0) for name in ("HistGradientBoostingRegressor", "LGBMRegressor")
    )
    with parallel.using(3), parallel.one_thread():
        with threads.threads_for(boosting, 1), threads.threads_for(light, 1):
            assert (openmp_threads(), light.n_jobs) == ({3}, 3)
        with threads.threads_for(KMeans(), 1):
            assert (openmp_threads(), light.n_jobs) == ({1}, 1)


@pytest.mark.parametrize(
    ("jobs", "tasks", "share"), [(16, 5, 3), (16, 1, 16), (2, 5, 1), (1, 3, 1)]
)
def test_tasks_share_the_cores(jobs, tasks, share):
    with parallel.using(jobs):
        assert parallel.each(lambda _: parallel.threads(), range(tasks), "") == [share] * tasks
        assert parallel.threads() == jobs


@pytest.mark.parametrize(
    ("jobs", "tasks", "shares"),
    [(2, 5, [1, 1, 1, 1, 2]), (4, 6, [1, 1, 1, 1, 2, 2]), (4, 7, [1] * 7), (16, 5, [3] * 5)],
)
def test_a_short_last_round_has_the_idle_cores(jobs, tasks, shares):
    with parallel.using(jobs):
        found = parallel.each(lambda n: (n, parallel.threads()), range(tasks), "", threaded=True)
    assert found == list(enumerate(shares))


def test_tasks_that_would_not_fit_in_memory_together_take_turns_with_more_threads(monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 5e9)
    with parallel.using(8):
        shares = partial(parallel.each, lambda _: parallel.threads(), range(8), "")
        assert [shares(memory=size)[0] for size in (1e8, 2e9, 9e9)] == [1, 4, 8]
    with parallel.workers(8, None, 20, 2e9) as workers:
        assert workers == joblib.effective_n_jobs(None) == 2


def test_among_other_models_a_forests_folds_have_all_the_cores(run, small_is_large, monkeypatch):
    had, threads_for = {}, threads.threads_for

    def noting(estimator, rows):
        had.setdefault(type(estimator).__name__, []).append(parallel.threads())
        return threads_for(estimator, rows)

    monkeypatch.setattr(threads, "threads_for", noting)
    models = ["GaussianNB", {"ExtraTreesClassifier": {"n_estimators": 5}}, "RidgeClassifier"]
    written = {"data": "wine", "steps": [{"compare_models": {"models": models}}]}
    several = run(written, jobs=10)
    assert (had["ExtraTreesClassifier"][:5], had["GaussianNB"][:5]) == ([2] * 5, [1] * 5)
    assert several.metrics == run(written, jobs=1).metrics


def test_reading_keeps_to_the_jobs(run, monkeypatch):
    sizes = []
    monkeypatch.setattr(columns, "BLOCK_CELLS", 100)
    monkeypatch.setattr(columns, "_FEWEST_BLOCK_ROWS", 1)
    monkeypatch.setattr(reading_threads, "ThreadPoolExecutor", lambda n: sizes.append(n) or Pool(n))
    np.savetxt("x.csv", X, delimiter=",", header="a,b,c,d,e,f", comments="")
    run({"data": "x.csv", "steps": ["profile"]}, jobs=1)
    assert set(sizes) == {1}


def test_tasks_within_tasks_use_every_core_and_no_more():
    together = threading.Barrier(6, timeout=30)

    def inner(_):
        together.wait()
        return threading.get_ident(), parallel.threads(), joblib.effective_n_jobs(None)

    with parallel.using(6):
        found = parallel.each(lambda _: parallel.each(inner, range(6), ""), range(2), "")
    idents, shares, jobs = zip(*found[0], *found[1], strict=True)
    assert (len(set(idents)), set(shares), set(jobs)) == (6, {1}, {1})


def test_tasks_that_hold_each_other_up_get_processes_on_many_cores(monkeypatch):
    monkeypatch.setattr(parallel.plugins, "loaded", {})
    where = partial(parallel.each, lambda _: os.getpid(), range(2), "", processes=True)
    with parallel.using(2):
        assert set(where()) == {os.getpid()}
        monkeypatch.setattr(parallel, "MOST_CONTENDING_THREADS", 1)
        assert os.getpid() not in where()
        assert joblib.parallel.get_active_backend()[0].uses_threads


def test_on_windows_a_worker_ends_with_its_parent_though_it_keeps_the_number(monkeypatch):
    happened = []
    parent = SimpleNamespace(join=lambda: happened.append("parent ended"))
    monkeypatch.setattr(parallel, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(parallel, "os", SimpleNamespace(getppid=lambda: 7, _exit=happened.append))
    monkeypatch.setattr(parallel.multiprocessing, "parent_process", lambda: parent)
    parallel._end_with(7)
    assert happened == ["parent ended", 1]
