import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from assay import api
from assay.results import evidence, verdicts
from assay.results.comparison import Comparison

CANCER = (
    "data: breast_cancer\nsteps: [{split: {test: 0.5}}, {fit: {model: GaussianNB}}, evaluate]\n"
)
FOLDS = "data: wine\nsteps: [scale, {cross_validate: {model: GaussianNB}}]\n"
CLUSTERS = "data: iris\nsteps: [scale, {cluster: {k: 3}}]\n"


@pytest.fixture
def compared(run, assay):
    """What `compare --json` says of an experiment run once with each list of overrides."""

    def compared(experiment, *each, options=()):
        folders = [run(experiment, *overrides).folder for overrides in each]
        return json.loads(assay("compare", *folders, "--json", *options).out)

    return compared


def kinds(told):
    return [verdict["kind"] for verdict in told["verdicts"]]


def test_only_differing_settings_are_shown_beside_the_metrics(compared):
    told = compared(CANCER, [], ["fit.model=DummyClassifier", "description=Other words"])
    assert told["settings"] == {"fit.model": ["GaussianNB", "DummyClassifier"]}
    assert told["metrics"]["evaluate.accuracy"][1] == pytest.approx(179 / 285)
    assert told["best"]["evaluate.accuracy"] == told["best"]["evaluate.log_loss"][:1] == [0]
    (verdict,) = told["verdicts"]
    assert verdict["kind"] == "better" and "fit.model=GaussianNB" in verdict["text"]


@pytest.mark.parametrize("score", ["accuracy", "roc_auc", "f1", "f1_macro"])
def test_the_verdict_can_be_on_any_score(compared, score):
    each = [], ["fit.model=DummyClassifier"], ["fit.model.var_smoothing=2e-9"]
    told = compared(CANCER, *each, options=["--rank-by", score])
    assert kinds(told) == ["better", "tie"]
    assert "cannot be told apart" in told["verdicts"][1]["text"]
    leader, loser = (told["metrics"][f"evaluate.{score}"][n] for n in told["verdicts"][0]["runs"])
    assert told["verdicts"][0]["tests"][0]["difference"] == pytest.approx(leader - loser)


def test_regressions_are_tested_on_their_errors(compared):
    experiment = "data: diabetes\nsteps: [split, {fit: {model: DummyRegressor}}, evaluate]\n"
    told = compared(experiment, [], ["fit.model=Ridge"], options=["--rank-by", "evaluate.rmse"])
    assert (kinds(told), told["verdicts"][0]["runs"]) == (["better"], [1, 0])


def test_fold_scores_give_a_verdict(compared):
    told = compared(FOLDS, [], ["cross_validate.model=DummyClassifier"], ["scale.method=range"])
    assert kinds(told) == ["better", "tie"]


@pytest.mark.parametrize(
    ("experiment", "change", "reason"),
    [
        (CANCER, "data=wine", "different data"),
        (CANCER, "split.test=0.3", "different rows"),
        (FOLDS, "cross_validate.folds=3", "different folds"),
        (
            "data: diabetes\nsteps: [split, {fit: {model: Ridge}}, evaluate]\n",
            "target=bmi",
            "targets",
        ),
    ],
)
def test_runs_on_another_footing_are_not_comparable(compared, experiment, change, reason):
    told = compared(experiment, [], [change])
    (verdict,) = told["verdicts"]
    assert "not comparable" in verdict["text"] and reason in verdict["text"]
    assert told["best"] == {}


def test_scores_on_training_rows_crown_nothing(compared):
    told = compared(
        CANCER, ["split.enabled=false"], ["split.enabled=false", "fit.model=DecisionTreeClassifier"]
    )
    assert (kinds(told), told["best"]) == (["not_comparable"], {})


def test_clusterings_are_not_ranked_across_spaces_but_their_agreement_is_told(run):
    runs = [run(CLUSTERS), run(CLUSTERS, "scale.enabled=false")]
    told = Comparison(runs).to_json()
    assert not {"cluster.inertia", "cluster.silhouette"} & told["best"].keys()
    assert "different feature spaces" in str(told["verdicts"])
    expected = adjusted_rand_score(*(one.tables["cluster/assignments"]["cluster"] for one in runs))
    assert told["verdicts"][-1]["tests"][0]["adjusted_rand"] == pytest.approx(expected)


def test_inertia_is_not_ranked_across_k(compared):
    told = compared(CLUSTERS, [], ["cluster.k=2"])
    assert told["best"] == {"cluster.silhouette": [1], "cluster.adjusted_rand": [0]}


def test_seeds_are_replicates_never_winners(compared):
    told = compared(CANCER, ["seed=0"], ["seed=1"], ["seed=2"])
    assert (kinds(told), told["best"]) == (["replicates"], {})
    assert f"{np.mean(told['metrics']['evaluate.accuracy']):.4g} ±" in told["verdicts"][0]["text"]


def test_models_are_paired_seed_by_seed(compared):
    each = [
        [f"seed={seed}", f"fit.model={model}"]
        for model in ("DummyClassifier", "GaussianNB")
        for seed in (0, 1)
    ]
    told = compared(CANCER, *each)
    assert (kinds(told), told["best"]["evaluate.accuracy"]) == (["better", "replicates"], [2, 3])


def test_the_best_of_many_equal_models_is_rarely_called_better(run, monkeypatch):
    """The whole verdict, with its pick of a leader, on simulated predictions of eight models."""
    runs = [run(CANCER, f"fit.model.var_smoothing={n}") for n in range(1, 9)]
    comparison, generator, wrongly = Comparison(runs), np.random.default_rng(0), 0
    right = {}
    monkeypatch.setattr(evidence, "_contributions", lambda run, *_: right[run])
    for _ in range(600):
        for one in runs:
            right[one] = (generator.random(300) < 0.8).astype(float)
            one.flat_metrics["evaluate.accuracy"] = right[one].mean()
        said = verdicts.judge(comparison.groups, comparison.judged)
        wrongly += any(verdict.kind == "better" for verdict in said)
    assert wrongly / 600 <= 0.05


def test_changes_of_data_and_of_versions_are_shown(run, write):
    experiment = "data: a.csv\ntarget: y\nsteps: [{fit: {model: Ridge}}, evaluate]\n"
    runs = []
    for last in (6, 7):
        write("a.csv", f"x,y\n1,2\n2,4\n3,{last}\n")
        runs.append(run(experiment))
    runs[0].record["versions"] = runs[0].record["versions"] | {"scikit-learn": "0.1"}
    comparison = Comparison(runs)
    assert list(comparison.changes) == ["fingerprints.data", "versions.scikit-learn"]
    assert "different data" in repr(comparison) and "versions of scikit-learn" in repr(comparison)


@pytest.mark.plots
def test_names_moved_folders_the_page_and_the_csv(run, assay):
    first = run("kmeans_iris", "choose_k.max_k=4", "cluster.k=2").folder
    run("kmeans_iris", "choose_k.max_k=4", "scale.method=range")
    assert api.compare("kmeans_iris").runs[0].folder == first  # a name alone: its last two
    moved = shutil.move(first, "elsewhere")
    finished = assay("compare", moved, "kmeans_iris")
    assert "scale.method" in finished.out and "choose_k.max_k" not in finished.out
    page = finished.folder.read_text()
    assert "choose_k: inertia by k" in page and "Side by side" in page
    rows = list(csv.DictReader(assay("compare", moved, "kmeans_iris", "--csv").out.splitlines()))
    assert [row["scale.method"] for row in rows] == ["zscore", "range"]


def test_what_cannot_be_compared_is_a_mistake(run, assay):
    folder = run(CLUSTERS).folder
    assert "Did you mean 'trial'?" in assay("compare", folder, "trail").err
    assert "two runs or a sweep" in assay("compare", folder).err
    Path(folder, "run.json").write_text('{"format": 99}')
    assert "Upgrade assay" in assay("compare", folder, folder).err
