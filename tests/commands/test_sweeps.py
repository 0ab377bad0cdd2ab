import json
from concurrent.futures import Future
from pathlib import Path

import pytest

import assay as api
from assay.comparing.sweeps.running import Variant
from assay.runs import painter

SWEEP = """
data: wine
steps:
  - scale
  - cross_validate: {model: GaussianNB, folds: 3}
sweep:
  cross_validate.model: [DummyClassifier, GaussianNB, {DecisionTreeClassifier: {max_depth: 1}}]
"""


@pytest.mark.plots
def test_a_sweep_has_a_run_for_each_variant_a_table_plots_and_a_winner(run):
    sweep = run(SWEEP)
    assert sorted(file.name for file in sweep.folder.iterdir()) == [
        *("1_model=DummyClassifier", "2_model=GaussianNB", "3_model=DecisionTreeClassifier"),
        *("comparison.csv", "comparison.json", "config.yaml", "report.html", "setting_1.png"),
        "sweep.json",
    ]
    assert sweep.record["winner"] == "2_model=GaussianNB"
    assert sweep.winner.metrics == run(sweep.winner.folder).metrics
    assert [one.record["cached"] for one in sweep.runs] == [[], ["scale"], ["scale"]]


def test_the_winner_is_by_the_named_score(run):
    by = {
        score: run(
            "kmeans_iris", "choose_k.enabled=false", "sweep.cluster.k=[2, 3]", f"rank_by={score}"
        )
        for score in ("silhouette", "cluster.adjusted_rand")
    }
    assert [sweep.winner.metrics["cluster"]["k"] for sweep in by.values()] == [2, 3]


def test_a_winner_picked_on_test_rows_comes_with_a_caution(run):
    sweep = run(
        "data: wine\nsteps: [split, {fit: {model: SVC}}, evaluate]\nsweep: {fit.model.C: [1, 99]}"
    )
    assert "picked on the test set" in sweep.record["cautions"][0]


def test_failed_variants_lose_no_other_and_set_the_exit_status(assay):
    finished = assay(
        "run",
        "kmeans_iris",
        "choose_k.enabled=false",
        "sweep.cluster.k=[0, 2, 999, 3]",
        "--jobs",
        1,
    )
    sweep = api.load(finished.folder)
    assert (finished.status, sweep.status) == (2, "failed")
    assert [one.status for one in sweep.runs] == ["failed", "done", "failed", "done"]
    assert "2 of 4 variants failed" in finished.err and "distinct points" in finished.err
    assert sweep.winner.metrics["cluster"]["k"] == 2


@pytest.mark.parametrize("by_folder", [False, True])
def test_an_interrupted_sweep_goes_on_where_it_stopped(assay, write, monkeypatch, by_folder):
    performed, perform = [], Variant.perform

    def stop_the_first_time(work, *arguments):
        performed.append(work.number)
        if performed == [0, 1]:
            raise KeyboardInterrupt
        return perform(work, *arguments)

    monkeypatch.setattr(Variant, "perform", stop_the_first_time)
    file, options = write("a.yaml", SWEEP), ("--jobs", 1, "--no-cache")
    stopped = assay("run", file, *options)
    assert (stopped.status, api.load(stopped.folder).status) == (1, "interrupted")
    resumed = assay("run", stopped.folder if by_folder else file, *options)
    assert (resumed.status, resumed.folder, performed) == (0, stopped.folder, [0, 1, 1, 2])
    assert assay("run", file, *options).folder != resumed.folder


@pytest.mark.parametrize("seconds", [0, 1000], ids=["handed to workers", "in this process"])
def test_processes_give_the_same_bytes_and_the_cache_serves_a_second_sweep(
    run, monkeypatch, seconds
):
    monkeypatch.setattr("assay.comparing.sweeps.running.SECONDS_WORTH_WORKERS", seconds)
    alone, side_by_side, again = run(SWEEP), run(SWEEP, jobs=2, cache=True), run(SWEEP, cache=True)
    metrics = [
        [one.file("metrics.json").read_bytes() for one in s.runs]
        for s in (alone, side_by_side, again)
    ]
    assert metrics[0] == metrics[1] == metrics[2]
    assert all(one.record["cached"] == ["scale", "cross_validate"] for one in again.runs)


def test_runs_are_listed_and_filtered(run, assay):
    run(SWEEP)
    run("kmeans_iris", "choose_k.max_k=3", "seed=5")
    broken = run("kmeans_iris", "choose_k.max_k=3").folder
    (broken / "run.json").write_text("{")

    def listed(*words):
        return [
            (one["experiment"], one["status"])
            for one in json.loads(assay("runs", *words, "--json").out)
        ]

    assert sorted(listed()) == [
        ("kmeans_iris", "done"),
        ("kmeans_iris", "unreadable"),
        ("trial", "done"),
    ]
    assert listed("seed=5") == listed("km*", "--status", "done") == [("kmeans_iris", "done")]
    assert "2_model=GaussianNB" in assay("runs", "cross_validate.accuracy>0.9").out
    assert len(listed("cross_validate.accuracy>0.9")) == len(listed("accuracy>0.9")) == 1
    assert "seed=5" in assay("runs", "max_k=3").out
    assert "Did you mean 'accuracy'?" in assay("runs", "acuracy>0.9").err


def test_leaving_rows_out_cannot_win(run):
    sweep = run(
        "data: {make_moons: {n_samples: 400, noise: 0.06}}\ntarget: null\n"
        "steps: [scale, {cluster: {model: DBSCAN}}]\nsweep: {cluster.model.eps: [0.05, 0.1, 0.25]}",
        "rank_by=silhouette",
    )
    scored = [one.metrics["cluster"] for one in sweep.runs]
    assert scored[0]["silhouette"] > scored[2]["silhouette"] and scored[0]["noise"] > 300
    assert sweep.winner.folder == sweep.runs[2].folder
    assert "different rows left out as noise" in repr(sweep.comparison)
    assert "cluster.silhouette" not in sweep.comparison.to_json()["best"]


def test_a_level_score_is_not_broken_in_silence(run):
    sweep = run(SWEEP, "sweep={cross_validate.model.var_smoothing: [1e-9, 2e-9]}")
    assert "only because it is listed first" in sweep.record["findings"][0]


def test_a_sweep_has_a_page_while_it_runs(run, monkeypatch):
    pages, perform = [], Variant.perform

    def look(work, *arguments):
        pages.extend(file.read_text() for file in Path("outputs").glob("*/*/report.html"))
        return perform(work, *arguments)

    monkeypatch.setattr(Variant, "perform", look)
    run(SWEEP)
    assert "No verdict yet" in pages[0] and "2_model=GaussianNB" in pages[0]


def test_a_figure_that_fails_before_the_workers_take_over_spoils_only_its_variant(run, monkeypatch):
    def fail(plot):
        (drawing := Future()).set_exception(ValueError("no ink"))
        return drawing

    monkeypatch.setattr("assay.runs.painter.start", lambda *_: next(painters))
    monkeypatch.setattr("assay.comparing.sweeps.running.SECONDS_WORTH_WORKERS", 0)
    monkeypatch.setattr("assay.comparing.sweeps.running.BYTES_A_SECOND", float("inf"))
    monkeypatch.setattr("assay.comparing.sweeps.running.SECONDS_TO_WARM_UP", 0)
    painters = iter([fail, painter.here])
    sweep = run("kmeans_iris", "choose_k.max_k=3", "sweep.cluster.k=[2,3,4]", jobs=2)
    assert [one.status for one in sweep.runs] == ["failed", "done", "done"]
