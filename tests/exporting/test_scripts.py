"""Exported scripts give the run's results."""

import random

import chains
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.metrics import silhouette_samples

from assay.errors import Mistake
from assay.exporting import clustering, printed
from assay.exporting.walk import WRITERS
from assay.starter.new import create

pytestmark = pytest.mark.filterwarnings("ignore")
HEADLINES = {
    "auto_mpg_eda": [1.0873, 0.6969, -0.8317],
    "co2_multiple_regression": [0.00755095, 114.7597],
    "co2_regression": [39.1252, 125.3041, 0.7641],
    "china_gdp_sigmoid": [0.9938],
    "kmeans_iris": [139.8205, 0.45995, 0.8333, 0.6201],
    "kmeans_wine": [1277.9285, 0.28486, 0.9663, 0.8975],
}
SHIPPED = """associations_mpg dbscan_moons folds_by_time fuzzy_iris kmeans_by_hand mixture_blobs
    pca_wine plot_iris polynomial_fit population_and_wealth svm_confusion threshold_imbalanced"""


@pytest.mark.parametrize("name", HEADLINES)
def test_a_headline_gives_the_course_values_without_assay(name, run, exported, shared):
    if name.startswith("co2"):
        shared("cars.csv")
    overrides = {"co2_regression": ["split.enabled=false"], "auto_mpg_eda": ["pairs.most=2"]}
    done = run(name, *overrides.get(name, []))
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)
    assert [value for value in HEADLINES[name] if not ran.prints(value, within=1e-4)] == []
    assert max(map(len, ran.source.splitlines())) <= 100
    assert len(ran.source.splitlines()) < 200


def test_the_weather_is_clustered_alike_by_the_code_for_many_rows(
    run, exported, shared, monkeypatch
):
    table = pd.read_csv(shared("weatherAUS.csv.zip"), nrows=600)
    table.to_csv("weather.csv", index=False)
    monkeypatch.setattr(clustering, "MOST_ROWS_FOR_SCIKIT_LEARN", 100)
    done = run("kmeans_weather", "data=weather.csv", "choose_k.max_k=4")
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


def test_the_silhouette_for_many_rows_is_scikit_learns():
    draw = np.random.default_rng(0)
    points = draw.normal(size=(1500, 4)) + 50
    labelings = [draw.integers(3, size=1500), np.r_[5, draw.integers(2, size=1499)]]
    for labels, found in zip(labelings, printed.silhouettes(points, labelings), strict=True):
        assert found == pytest.approx(silhouette_samples(points, labels), abs=1e-6)


@pytest.mark.parametrize("name", SHIPPED.split())
def test_a_shipped_experiment_agrees_without_assay(name, run, exported):
    done = run(name)
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


def test_other_steps_are_marked_calls_into_assay(run, exported):
    done = run("tree_iris")
    ran = exported(done)
    assert ran.source.count("# CALLS ASSAY") == 2 and "DecisionTreeClassifier(" in ran.source
    assert ran.agrees_with(done)


def test_a_model_that_assay_chose_is_scored_by_assay(run, exported):
    top = chains.saved(chains.table(), "kind")
    done = run(
        top
        | {
            "steps": [
                {"keep": {"columns": ["a", "b"]}},
                "split",
                {"fit": {"model": "DecisionTreeClassifier"}},
                "prune",
                "evaluate",
            ]
        }
    )
    ran = exported(done)
    assert ran.agrees_with(done)
    assert set(ran.values["model"].predict(chains.table()[["a", "b"]])) == {"yes", "no"}


@pytest.mark.parametrize("seed", range(12))
def test_a_random_chain_agrees_without_assay(seed, run, exported, monkeypatch):
    slow_to_draw = {"pairs", "profile", "trends", "distributions"}
    monkeypatch.setattr(chains, "INDEX", sorted(WRITERS.keys() - slow_to_draw))
    draw, rows = random.Random(seed), chains.table(seed)
    target = draw.choice(["kind", "price"])
    if seed % 3 == 0:
        rows.loc[[3, 9], "b"] = rows.loc[[5], "colour"] = rows.loc[[7, 20], target] = None
    if seed % 4 == 0:
        rows = pd.concat([rows, rows[:8]], ignore_index=True)
    for _ in range(10):
        experiment = chains.chain(chains.saved(rows, target), draw, 2)
        if not chains.objection(experiment | {"steps": [*experiment["steps"], "evaluate"]}):
            experiment["steps"].append("evaluate")
        try:
            done = run(experiment)
            break
        except (Mistake, RuntimeError):
            continue
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


SPLITS = {"rows": {}, "group": {"group": "count"}, "time": {"time": "day"}}
PREPARED = [{"keep": {"columns": ["a", "b", "colour"]}}, "encode", "scale"]
FITS = {
    "tuned stages": {
        "tune": {
            "model": "KNeighborsClassifier",
            "grid": {
                "scale.method": ["range", "robust"],
                "model.n_neighbors": [5, 3],
                "scale.enabled": [True, False],
            },
            "folds": 2,
            "score": "f1",
        }
    },
    "nested": {
        "tune": {
            "model": "LogisticRegression",
            "grid": {"model.C": [9, 0.1]},
            "folds": 2,
            "nested": True,
            "score": "log_loss",
        }
    },
    "inner folds": {
        "compare_models": {
            "models": [{"CalibratedClassifierCV": {"cv": 2}}, "GaussianNB"],
            "folds": 2,
            "score": "roc_auc",
        }
    },
}


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("split", SPLITS)
def test_folds_follow_the_split(split, fit, run, exported):
    steps = [
        {"split": SPLITS[split]},
        *PREPARED,
        FITS[fit],
        {"threshold": {"folds": 2}},
        "evaluate",
        "refit",
    ]
    done = run(chains.saved(chains.table(), "kind") | {"steps": steps, "positive": "no"})
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


@pytest.mark.parametrize(
    "folds",
    [
        "leave_one_out",
        {"bootstrap": {"repeats": 3}},
        {"random_splits": {"repeats": 3}},
        {"k_fold": {"k": 2, "repeats": 2}},
    ],
    ids=str,
)
@pytest.mark.parametrize("split", ["rows", "group"])
def test_each_kind_of_folds(split, folds, run, exported):
    steps = [
        {"split": SPLITS[split]},
        {"keep": {"columns": ["a", "b"]}},
        {"cross_validate": {"model": "Ridge", "folds": folds}},
    ]
    done = run(chains.saved(chains.table(), "price") | {"steps": steps})
    assert exported(done).agrees_with(done)


@pytest.mark.parametrize("kind", ["text", "series", "no target"])
def test_what_new_writes_agrees_without_assay(kind, run, exported):
    rows, target = chains.table().drop(columns=["day", "price"]), "kind"
    if kind == "text":
        rows["said"] = [f"{one} thing {n % 7} of {n}" for n, one in enumerate(rows["kind"])]
        rows.loc[::2, "said"] += " and more"
    elif kind == "series":
        rows, target = chains.table().drop(index=40)[["day", "price"]], "price"
    else:
        rows, target = rows[["a", "b", "colour", "shop"]], None
    rows.to_csv("rows.csv", index=False)
    done = run(create("mine", "rows.csv", target)[0])
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)
    assert ran.source.count("read_csv") == 1 and "rows.csv" in ran.source


def _digits(rows):
    digits = load_digits(n_class=3)
    return (digits.images[:rows] * 15).astype("uint8"), digits.target[:rows]


def test_a_folder_of_images_is_read_and_learned_by_keras(run, exported, tmp_path):
    pytest.importorskip("keras")
    for number, (image, label) in enumerate(zip(*_digits(150), strict=True)):
        (folder := tmp_path / "pictures" / f"c{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    done = run(create("mine", "pictures", None)[0], "fit.model.epochs=8")
    ran = exported(done, "script.py")
    assert ran.is_plain and 'HERE / "pictures"' in ran.source
    assert ran.values["scores"]["accuracy"] == pytest.approx(
        done.metrics["evaluate"]["accuracy"], abs=0.1
    )


def test_the_classroom_network_has_its_parameters(run, exported, monkeypatch):
    keras = pytest.importorskip("keras")
    images, labels = (
        np.random.default_rng(0).integers(256, size=(60, 32, 32, 3), dtype="uint8"),
        np.arange(60)[:, None] % 10,
    )
    monkeypatch.setattr(
        keras.datasets.cifar10,
        "load_data",
        lambda: ((images[:40], labels[:40]), (images[40:], labels[40:])),
    )
    ran = exported(run("cnn_cifar10", "fit.model.epochs=1"))
    assert ran.is_plain and "cifar10.load_data()" in ran.source
    assert ran.values["model"].network_.count_params() == 225_610
    assert len(ran.values["test"]) == 20


def test_a_plugins_step_is_a_call_into_assay(write, python):
    write(
        "plugin.py",
        """
        from assay import Result, step

        @step("columns", needs=["table"])
        def doubled_for_export(state):
            return Result(state.replace(table=state.table.assign(Ash=2 * state.table["Ash"])))
        """,
    )
    write("mine.yaml", "{data: wine, steps: [doubled_for_export]}")
    plugin = "--plugin", "plugin.py"
    assert python("-m", "assay", "run", "mine.yaml", "--jobs", 1, *plugin).status == 0
    finished = python("-m", "assay", "export", "mine", "-o", "out/work.py", *plugin)
    assert "plugin.py" in finished.err and "doubled_for_export" in finished.err
    assert python("out/work.py").status == 0


@pytest.mark.parametrize(
    "aim", [{"score": "matthews_corrcoef"}, {"score": "accuracy"}, {"recall": 0.8}], ids=str
)
def test_a_threshold_is_chosen_for_its_aim(aim, run, exported):
    fit = [{"keep": {"columns": ["a", "b"]}}, {"fit": {"model": "GaussianNB"}}, {"threshold": aim}]
    done = run(chains.saved(chains.table(), "kind") | {"steps": fit})
    ran = exported(done)
    assert ran.agrees_with(done) and ran.prints(done.metrics["threshold"]["recall"])


OWN_FOLDS = {
    "kind": {"model": {"StackingClassifier": {"estimators": ["GaussianNB", "RidgeClassifier"]}}},
    "price": {"model": "RidgeCV"},
}


@pytest.mark.parametrize("target", OWN_FOLDS)
@pytest.mark.parametrize("split", ["group", "time"])
def test_a_model_with_folds_of_its_own_is_simply_given_them(split, target, run, exported):
    steps = [{"split": SPLITS[split]}, *PREPARED, {"fit": OWN_FOLDS[target]}, "evaluate", "refit"]
    done = run(chains.saved(chains.table(), target) | {"steps": steps})
    ran = exported(done)
    assert ran.agrees_with(done) and "\nclass " not in ran.source
    assert ("log_loss" in ran.values["scores"]) == (target == "kind")


@pytest.mark.parametrize(("split", "target"), [("group", "kind"), ("time", "price")])
def test_a_networks_validation_rows_follow_the_split(split, target, run, exported, monkeypatch):
    keras = pytest.importorskip("keras")
    kind = "KerasClassifier" if target == "kind" else "KerasRegressor"
    network = {kind: {"layers": [{"Dense": {"units": 2}}], "epochs": 1, "validation": 0.3}}
    rows = chains.table().sample(frac=1, random_state=0, ignore_index=True)
    steps = [{"split": SPLITS[split]}, {"keep": {"columns": ["a"]}}, {"fit": {"model": network}}]
    done, fit, held = run(chains.saved(rows, target) | {"steps": steps}), keras.Model.fit, []

    def watched(self, *sides, validation_data, **options):
        held.extend(validation_data[0].ravel())
        return fit(self, *sides, validation_data=validation_data, **options)

    monkeypatch.setattr(keras.Model, "fit", watched)
    train = rows.loc[exported(done).values["train"].index]
    is_held = train["a"].astype("float32").isin(held)
    learned, validated = train[~is_held], train[is_held]
    if split == "time":
        assert learned["day"].max() < validated["day"].min()
    else:
        assert held and not {*learned["count"]} & {*validated["count"]}
