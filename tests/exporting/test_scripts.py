"""Exported scripts give the run's results."""

import random
import shutil
from pathlib import Path

import chains
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits

import assay as api
from assay.errors import Mistake
from assay.exporting.walk import writer_of
from assay.exporting.writers import clustering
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


def test_a_pruned_tree_is_the_one_that_is_scored(run, exported):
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


@pytest.mark.parametrize("seed", range(12))
def test_a_random_chain_agrees_without_assay(seed, run, exported, monkeypatch):
    slow_to_draw = {"pairs", "profile", "trends", "distributions"}
    quick = sorted({*filter(writer_of, chains.modules("STEPS"))} - slow_to_draw)
    monkeypatch.setattr(chains, "modules", lambda kind: quick)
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
    files_read = 2 if kind == "series" else 1  # the backtest lists its steps, as one has no row
    assert ran.source.count("HERE /") == files_read and "rows.csv" in ran.source
    assert "\nclass " not in ran.source and "pandas==" in ran.source
    if target:
        predicted = ran.values["predict"](
            ran.values["pd"].read_csv("rows.csv", parse_dates=["day"] * (kind == "series"))
        )
        expected = api.predict(done, "rows.csv")["prediction"].dropna()
        assert predicted[expected.index].tolist() == pytest.approx(expected.tolist())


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
    assert len(ran.values["test"]) == 20 and ran.source.index(".summary()") < ran.source.index(
        ".fit("
    )
    assert len(ran.values["predict"](images[:2])) == 2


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
    assert "and assay" in Path("out/work.py").read_text()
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
def test_a_models_own_folds_follow_the_split(split, target, run, exported):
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


def test_an_edit_of_a_parameter_or_of_the_data_takes_effect(run, exported):
    steps = [{"fit": {"model": {"DecisionTreeClassifier": {"max_depth": 3}}}}, "evaluate"]
    done = run({"data": "iris", "steps": steps})
    stump = exported(done, edit=lambda source: source.replace("max_depth=3", "max_depth=1"))
    assert stump.values["scores"]["accuracy"] == pytest.approx(2 / 3)
    fewer = exported(
        done, edit=lambda source: source.replace("features = [", "data = data[:100]\nfeatures = [")
    )
    assert fewer.values["scores"]["accuracy"] == 1


def test_raw_rows_are_shaped_and_predicted_as_assay_does(run, exported):
    rows = chains.table()[["day", "a", "colour", "price"]].rename(columns={"a": "residual"})
    rows["due"] = pd.to_datetime(rows["day"]) + pd.to_timedelta(np.arange(60) % 7, "D")
    rows.to_csv("rows.csv", index=False)
    steps = [
        {
            "derive": {
                "columns": {"wait": "due - day", "late": "due > '2020-02-01'", "share": "1 / price"}
            }
        },
        {"map": {"column": "colour", "values": {"red": 1, "green": 2, "blue": 3}}},
        {"keep": {"columns": ["wait", "late", "colour", "residual"]}},
        {"fit": {"model": "Ridge"}},
        {"plot": {"x": "residual (input)", "y": "residual", "hue": "share"}},
    ]
    done = run({"data": "rows.csv", "target": "price", "steps": steps})
    ran, new = (
        exported(done),
        pd.read_csv("rows.csv", parse_dates=["day", "due"]).drop(columns="price"),
    )
    assert ran.is_plain and ran.source.count("HERE /") == 1
    expected = api.predict(done, new)["prediction"]
    assert ran.values["predict"](new).tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("frequency", ["D", "MS"])
def test_it_forecasts_as_assay_does(frequency, run, exported):
    days, noise = pd.date_range("2020-01-01", periods=50, freq=frequency), np.random.default_rng(0)
    shops = [
        pd.DataFrame({"day": days, "shop": shop, "sales": noise.normal(size=50).cumsum()})
        for shop in "ab"
    ]
    pd.concat(shops).drop(index=20).to_csv("rows.csv", index=False)
    steps = [
        {"date_parts": {"column": "day", "parts": ["month"]}},
        {"lag": {"columns": ["sales"], "lags": [1, 2], "time": "day", "group": ["shop"]}},
        {"split": {"time": "day"}},
        *["impute", "encode", {"fit": {"model": "Ridge"}}, "evaluate"],
    ]
    done = run({"data": "rows.csv", "target": "sales", "steps": steps})
    ran, history = exported(done), pd.read_csv("rows.csv", parse_dates=["day"])
    ours = ran.values["forecast"](history, 3).sort_values(["day", "shop"])
    expected = api.predict(done, "rows.csv", ahead=3).tail(6).sort_values(["day", "shop"])
    assert ran.agrees_with(done)
    assert ours["sales"].tolist() == pytest.approx(expected["prediction"].tolist())


def test_images_from_elsewhere_go_with_the_script(run, exported, tmp_path):
    for number, (image, label) in enumerate(zip(*_digits(30), strict=True)):
        (folder := tmp_path / "pictures" / f"c{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    done = run(
        {"data": "pictures", "steps": ["split", {"fit": {"model": "GaussianNB"}}, "evaluate"]}
    )
    api.export(done, "hand_in/script.py")
    shutil.move("hand_in", "moved")
    shutil.rmtree("pictures")
    ran = exported(None, "moved/script.py")
    assert ran.agrees_with(done) and str(tmp_path) not in ran.source


@pytest.mark.parametrize(("test", "group"), [(20, ["shop"]), ("2023-07-15", [])])
def test_it_backtests_and_gives_intervals_as_assay_does(test, group, run, exported):
    months, noise = pd.date_range("2020-01", periods=60, freq="MS"), np.random.default_rng(0)
    rows = pd.concat(
        pd.DataFrame({"month": months, "shop": shop, "sales": 50 + noise.normal(size=60).cumsum()})
        for shop in "ab"[: 1 + len(group)]
    )
    rows.to_csv("rows.csv", index=False)
    steps = [
        {"derive": {"columns": {"sales": "log(sales)"}}},
        {"lag": {"columns": "sales", "lags": [1, 2], "time": "month", "group": group}},
        {"derive": {"name": "change", "columns": {"change": "sales_lag1 - sales_lag2"}}},
        {"filter": {"where": "not missing(change)"}},
        {"keep": {"columns": ["month", "sales_lag1", "change"]}},
        {"split": {"time": "month", "test": test}},
        *[{"fit": {"model": "Ridge"}}, {"evaluate": {"ahead": 3}}, "refit"],
    ]
    done = run({"data": "rows.csv", "target": "sales", "steps": steps})
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)
    with pytest.warns(UserWarning):
        expected = api.predict(done, "rows.csv", ahead=3, interval=0.8).tail(1)
    tested = ran.values["test_predictions"]
    bounds = ran.values["prediction_interval"](tested, expected["prediction"], 0.8, horizon=3)
    pd.testing.assert_frame_equal(bounds, expected[list(bounds)])


def test_its_intervals_follow_the_groups(run, exported):
    random = np.random.default_rng(0)
    x = random.uniform(1, 9, 300)
    rows = pd.DataFrame({"x": x, "y": random.normal(x, x), "ward": np.arange(300) % 60})
    rows.to_csv("rows.csv", index=False)
    steps = "split: {group: ward}, fit: {model: Ridge}, evaluate"
    done = run(f"data: rows.csv\ntarget: y\nsteps: [{steps}]")
    values = exported(done).values
    bounds = values["predict_interval"](rows, 0.9)
    pd.testing.assert_frame_equal(bounds, api.predict(done, rows, interval=0.9)[list(bounds)])
