import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import assay as api
from assay.comparing import evidence, figures, verdicts
from assay.comparing.comparison import Comparison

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


@pytest.mark.parametrize("score", ["rmse", "r2", "mae"])
def test_regressions_are_tested_on_their_errors(compared, score):
    experiment = "data: diabetes\nsteps: [split, {fit: {model: DummyRegressor}}, evaluate]\n"
    told = compared(experiment, [], ["fit.model=Ridge"], options=["--rank-by", f"evaluate.{score}"])
    assert (kinds(told), told["verdicts"][0]["runs"]) == (["better"], [1, 0])
    dummy, ridge = told["metrics"][f"evaluate.{score}"]
    assert told["verdicts"][0]["tests"][0]["difference"] == pytest.approx(ridge - dummy)


@pytest.mark.parametrize(
    ("data", "score", "models"),
    [
        ("breast_cancer", "matthews_corrcoef", ["GaussianNB", "DummyClassifier"]),
        ("diabetes", "explained_variance", ["Ridge", "DummyRegressor"]),
    ],
)
def test_a_scorer_of_scikit_learn_is_tested_too(compared, data, score, models):
    steps = f"[split, {{compare_models: {{score: {score}, folds: 4}}}}, evaluate]"
    told = compared(
        f"data: {data}\nsteps: {steps}\n", *([f"compare_models.models=[{one}]"] for one in models)
    )
    assert [(one["kind"], one["metric"]) for one in told["verdicts"]] == [
        ("better", f"{step}.{score}") for step in ("compare_models", "evaluate")
    ]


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
def test_runs_scored_differently_are_not_comparable(compared, experiment, change, reason):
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


def test_one_more_seed_does_not_take_the_best_out_of_the_verdict(compared):
    told = compared(CANCER, [], ["seed=1"], ["fit.model=DummyClassifier"], ["fit.model=SVC"])
    alone = compared(CANCER, [], ["fit.model=DummyClassifier"], ["fit.model=SVC"])
    *judged, left_out = told["verdicts"]
    assert [one["text"] for one in judged] == [one["text"] for one in alone["verdicts"]]
    assert left_out["runs"] == [1] and "seed" in left_out["text"]


def test_every_cause_is_named_and_the_comparable_runs_are_still_ranked(compared):
    told = compared(CANCER, [], ["fit.model=DummyClassifier"], ["seed=1", "split.test=0.3"])
    assert kinds(told) == ["better", "not_comparable"]
    assert "They differ in seed and split.test" in told["verdicts"][1]["text"]
    assert "seed=0" in told["labels"][0] and "seed=1" in told["labels"][2]
    assert told["best"]["evaluate.accuracy"] == [0]


def test_a_name_means_the_last_two_that_finished(run, assay):
    first, second = run(CANCER).folder, run(CANCER, "fit.model=DummyClassifier").folder
    for _ in range(2):
        assay("run", "trial.yaml", "fit.model={SVC: {kernel: precomputed}}", "--jobs", 1)
    for references in (["trial"], [first.parent], []):
        assert kinds(json.loads(assay("compare", *references, "--json").out)) == [
            "better",
            "unfinished",
        ]
    assert "is better than" in assay("compare", first / "report.html", second.name).out
    assert "Did you mean 'accuracy'?" in assay("compare", "trial", "--rank-by", "acuracy").err


def test_a_correction_of_the_p_values_is_told(run):
    runs = [run(CANCER, f"fit.model.var_smoothing={n}") for n in range(1, 4)]
    assert "3 comparisons" in Comparison(runs).correction and not Comparison(runs[:2]).correction


def test_the_best_of_many_equal_models_is_rarely_called_better(run, monkeypatch):
    """The whole verdict, with its pick of a leader, on simulated predictions of eight models."""
    runs = [run(CANCER, f"fit.model.var_smoothing={n}") for n in range(1, 9)]
    comparison, generator, wrongly = Comparison(runs), np.random.default_rng(0), 0
    right = {}
    monkeypatch.setattr(
        evidence, "read_columns", lambda run, *_: {"true": np.ones(300), "predicted": right[run]}
    )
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
    assert "different data" in repr(comparison) and "versions.scikit-learn" in repr(comparison)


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


def test_a_verdict_in_time_does_not_depend_on_the_order_of_the_file(run):
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"day": np.repeat(np.arange(100), 8), "shop": np.tile(np.arange(8), 100)})
    table["y"] = generator.normal(size=800)
    for name in "ab":  # each is off by an amount that all the shops share for weeks
        table[name] = table["y"] + np.repeat(generator.normal(size=20), 40)
    tests = []
    for order in ("day", "shop"):
        table.sort_values(order, kind="stable").to_csv("sales.csv", index=False)
        steps = "[{split: {time: day}}, {keep: {columns: [a]}}, {fit: {model: Ridge}}, evaluate]"
        experiment = f"data: sales.csv\ntarget: y\nsteps: {steps}\n"
        runs = [run(experiment, f"keep.columns=[{name}]") for name in "ab"]
        tests.append(Comparison(runs).verdicts[0].tests[0])
    assert tests[0]["difference"] == pytest.approx(tests[1]["difference"])
    assert tests[0]["obstacle"] == tests[1]["obstacle"] == verdicts.TOO_SHORT


@pytest.mark.parametrize("score", ["accuracy", "log_loss"])
def test_a_short_test_period_gives_no_winner_and_the_reason(run, compared, score):
    table = pd.DataFrame({"year": np.repeat(np.arange(10), 40), "y": np.tile(["no", "yes"], 200)})
    table.assign(x=np.arange(400) % 2).to_csv("years.csv", index=False)
    steps = "[{split: {time: year, test: 0.4}}, {fit: {model: LogisticRegression}}, evaluate]"
    experiment = f"data: years.csv\ntarget: y\nsteps: {steps}\n"
    told = compared(experiment, [], ["fit.model=DummyClassifier"], options=["--rank-by", score])
    assert kinds(told) == ["tie"]
    assert "too few independent observations" in told["verdicts"][0]["text"]


@pytest.mark.parametrize(("memory", "kind"), [(0, "better"), (1, "tie")])
def test_folds_in_time_give_no_winner_where_the_errors_persist(compared, memory, kind):
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"day": np.arange(90), "a": generator.normal(size=90)})
    drift = np.linspace(0, 3, 90) ** 2 if memory else generator.normal(size=90)
    table.assign(b=table["a"] + drift, y=table["a"] + drift * 0.4 * memory).to_csv(
        "a.csv", index=False
    )
    steps = "[{split: {time: day}}, {keep: {columns: [a]}}, {cross_validate: {model: Ridge}}]"
    experiment = f"data: a.csv\ntarget: y\nrank_by: mae\nsteps: {steps}\n"
    told = compared(experiment, [], ["keep.columns=[b]"])
    assert kinds(told) == [kind]
    assert ("too few independent observations" in told["verdicts"][0]["text"]) == bool(memory)


def test_a_leak_is_told_with_the_win_that_it_brought(run, assay):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["x", "y"])
    table.assign(copy=table["y"]).to_csv("a.csv", index=False)
    steps = "[{drop: {columns: [copy]}}, split, {fit: {model: LinearRegression}}, evaluate]"
    sweep = run(f"data: a.csv\ntarget: y\nsteps: {steps}\nsweep: {{drop.enabled: [true, false]}}\n")
    (leak,) = [one for one in sweep.winner.cautions if "copy" in one]
    assert leak in sweep.comparison.verdicts[0].text
    assert f"drop.enabled=false: {leak}" in sweep.record["cautions"]
    assert leak in assay("compare", sweep.folder, "--csv").out


def test_the_verdict_is_on_the_score_asked_for_or_else_chosen_by(run):
    chosen = run(
        "data: diabetes\nsteps: [split, {compare_models: {models: [Ridge, Lasso], score: mae}}, "
        "evaluate]\n"
    )
    plain = run("data: diabetes\nsteps: [split, scale, {fit: {model: SVR}}, evaluate]\n")
    for rank_by, metric in [(None, "evaluate.mae"), ("rmse", "evaluate.rmse")]:
        comparison = api.compare(chosen, plain, rank_by=rank_by)
        assert [one.metric for one in comparison.verdicts] == [metric]
    assert comparison.settings == {
        "steps": [["compare_models"], ["scale", "fit"]],
        "models": [["Ridge", "Lasso"], ["SVR"]],
    }
    (verdict, *_) = api.compare(chosen, plain, rank_by="compare_models.mae").verdicts
    assert "for lack of that score" in verdict.text


def test_a_change_in_a_joined_file_is_named(run, write):
    write("a.csv", "k,y\n" + "".join(f"{n},{n % 7}\n" for n in range(40)))
    steps = "[{join: {data: b.csv, on: k}}, split, {fit: {model: Ridge}}, evaluate]"
    runs = []
    for period in (7, 5):
        write("b.csv", "k,x\n" + "".join(f"{n},{n % period}\n" for n in range(40)))
        runs.append(run(f"data: a.csv\ntarget: y\nsteps: {steps}\n"))
    comparison = Comparison(runs)
    assert len(comparison.groups) == 2 and list(comparison.changes) == ["files.join.data"]
    assert "can change results: files.join.data" in repr(comparison)


@pytest.mark.parametrize(
    "name",
    ["evaluate/predictions.csv", "evaluate/roc.png", "config.yaml", "metrics.json", "run.json"],
)
@pytest.mark.parametrize("harm", ["cut", "removed"])
def test_damage_is_named_and_the_rest_is_compared(run, assay, name, harm):
    sweep = run(CANCER, "sweep.fit.model=[GaussianNB, DummyClassifier, RidgeClassifier]")
    file = sweep.runs[2].folder / name
    if harm == "removed" or name.endswith(".png"):
        file.unlink()
    else:
        file.write_bytes(file.read_bytes()[: 60 if name == "config.yaml" else 300])
    finished = assay("compare", sweep.folder)
    assert finished.status == 0 and name in finished.out and "is better than" in finished.out


def test_many_settings_still_give_names_and_the_most_varied_gets_a_plot(run):
    runs = [
        run(CANCER, f"fit.model={{DecisionTreeClassifier: {options}}}")
        for options in (
            "{splitter: best, criterion: gini, max_features: 3, ccp_alpha: 0, max_depth: 1}",
            "{splitter: best, criterion: entropy, max_features: 3, ccp_alpha: 0, max_depth: 2}",
            "{splitter: random, criterion: gini, max_features: 4, ccp_alpha: 0.1, max_depth: 3}",
        )
    ]
    comparison = Comparison(runs)
    labels = [group.label for group in comparison.groups]
    assert len(set(labels)) == 3 and all(1 <= label.count("=") <= 3 for label in labels)
    first, *_ = figures.scores_by_setting(comparison)
    assert first.title.endswith("max_depth")


def test_the_order_of_steps_is_a_difference(run):
    steps = "data: iris\nsteps: [{}, {}, {{cluster: {{k: 3}}}}]\n"
    runs = [run(steps.format("scale", "reduce")), run(steps.format("reduce", "scale"))]
    assert Comparison(runs).settings["steps"][1] == ["reduce", "scale", "cluster"]


def test_clusters_that_share_their_rows_share_a_colour(run, write):
    write(
        "a.csv",
        "x,y\n"
        + "".join(
            f"{x + n / 99},{n % 3}\n" for x, size in [(0, 9), (20, 6), (30, 5)] for n in range(size)
        ),
    )
    two, three = (run(f"data: a.csv\nsteps: [{{cluster: {{k: {k}}}}}]\n") for k in (2, 3))
    # Numbered by size, the nine rows at 0 are cluster 1 of two, and cluster 0 of three.
    assert figures.counterparts(two, three, "cluster").tolist() == [1, 0, 2]
