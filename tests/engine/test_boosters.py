"""LightGBM, XGBoost and CatBoost are models like any other."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold, cross_val_score

import assay as api
from assay.models.transformers import PlainNames

LIBRARIES = {"LGBM": "lightgbm", "XGB": "xgboost", "CatBoost": "catboost"}
QUIET = {"LGBM": {"verbose": -1}, "XGB": {}, "CatBoost": {"verbose": 0, "train_dir": "own"}}
OPTIONS = {"n_estimators": 7, "max_depth": 3}


def made(prefix, kind):
    library = pytest.importorskip(LIBRARIES[prefix])
    return getattr(library, prefix + kind)(**OPTIONS, **QUIET[prefix], random_state=0)


def fit_and_validate(model, target):
    steps = [{"cross_validate": {"model": model}}, {"fit": {"model": model}}, "evaluate"]
    return {"target": target, "steps": steps}


@pytest.mark.parametrize("prefix", LIBRARIES)
def test_a_regressor_takes_any_column_name_and_predicts_as_its_library_does(run, prefix):
    x, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    expected = made(prefix, "Regressor").fit(x, y).predict(x)
    x = x.rename(columns={"bmi": "mass [kg/m2]", "bp": "pressure: mean"})
    done = run(fit_and_validate({f"{prefix}Regressor": OPTIONS}, "y"), data=x.assign(y=y))
    assert api.predict(done, x)["prediction"].tolist() == pytest.approx(expected)
    assert done.model.pipeline.predict(x) == pytest.approx(expected)


@pytest.mark.parametrize("prefix", LIBRARIES)
def test_a_classifier_takes_words_as_classes_and_leaves_no_files(run, prefix):
    iris = load_iris(as_frame=True)
    expected = made(prefix, "Classifier").fit(iris.data, iris.target).predict(iris.data).ravel()
    rows = iris.data.assign(species=iris.target_names[iris.target])
    done = run(fit_and_validate({f"{prefix}Classifier": OPTIONS}, "species"), data=rows)
    assert api.predict(done, rows)["prediction"].tolist() == iris.target_names[expected].tolist()
    assert not Path("catboost_info").exists()


def test_options_that_name_columns_work_in_folds_and_in_the_saved_model(run):
    random = np.random.default_rng(0)
    x = pd.DataFrame({"size": random.uniform(size=200), "shop": random.integers(0, 5, 200)})
    y = x["size"] + x["shop"] % 2 + random.normal(0, 0.1, 200)
    options = {"categorical_features": ["shop"], "monotonic_cst": {"size": 1}, "max_iter": 10}
    model = {"HistGradientBoostingRegressor": options}
    done = run(fit_and_validate(model, "y"), data=x.assign(y=y))
    own = HistGradientBoostingRegressor(**options)
    scores = cross_val_score(own, x, y, cv=KFold(5, shuffle=True, random_state=0))
    assert done.metrics["cross_validate"]["r2"] == pytest.approx(scores.mean())
    assert api.predict(done, x)["prediction"].tolist() == pytest.approx(own.fit(x, y).predict(x))


def test_a_model_that_will_not_load_is_told_when_it_is_saved(run, monkeypatch):
    monkeypatch.setattr("assay.models.saving.trusted.TYPES", frozenset())
    done = run("data: iris\nsteps: [fit: {model: DecisionTreeClassifier}]")
    assert any("`assay predict` will not be able" in caution for caution in done.cautions)


def test_a_library_that_fails_to_load_spoils_no_suggestion(write, python):
    write("broken/lightgbm.py", "raise OSError('libomp.dylib not found')")

    def check(model):
        file = write("a.yaml", f"data: iris\nsteps: [fit: {{model: {model}}}]")
        return python("-m", "assay", "check", file, PYTHONPATH="broken")

    mistyped, needed = check("GausianNB"), check("LGBMClassifier")
    assert mistyped.status == needed.status == 2
    assert "Did you mean 'GaussianNB'?" in mistyped.err and "libomp" in needed.err


@pytest.mark.parametrize(("model", "is_told"), [("LGBMRegressor", True), ("Ridge", False)])
def test_another_lightgbm_is_told_for_a_model_that_holds_it(run, recwarn, model, is_told):
    done = run({"data": "diabetes", "steps": [{"fit": {"model": model}}]})
    file = done.file("model", "model.json")
    manifest = json.loads(file.read_text())
    manifest["versions"]["lightgbm"] = "0.1"
    file.write_text(json.dumps(manifest))
    assert api.load(done.folder).model.name == model
    assert any("lightgbm 0.1" in str(one.message) for one in recwarn) == is_told


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("LGBMClassifier", {"max_bin": 7, "scale_pos_weight": 4.0}),
        ("LGBMClassifier", {"seed": 3, "feature_fraction": 0.5, "verbosity": -1, "nthread": 1}),
        ("LGBMClassifier", {"force_row_wise": True, "min_data_in_leaf": 5}),
        ("CatBoostClassifier", {"random_seed": 3, "silent": True}),
        ("CatBoostClassifier", {"logging_level": "Silent", "class_weights": [1, 4]}),
        ("CatBoostClassifier", {"ignored_features": [0, 1]}),
    ],
    ids=str,
)
def test_the_librarys_own_parameters_work(run, name, options):
    kind = getattr(pytest.importorskip(LIBRARIES[name.removesuffix("Classifier")]), name)
    x, y = load_diabetes(return_X_y=True, as_frame=True)
    x, y, options = x.round(4), (y > 200).astype(int), OPTIONS | options
    done = run(fit_and_validate({name: options}, "y"), data=x.assign(y=y))
    seed = {} if {"seed", "random_seed"} & options.keys() else {"random_state": 0}
    expected = kind(**options, **seed).fit(x, y).predict_proba(x)
    assert api.load(done.folder).model.pipeline.predict_proba(x) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "told"),
    [
        ({"LGBMRegressor": {"max_bins_": 7}}, "Did you mean 'max_bins'"),
        ({"LGBMRegressor": {"forced_splits": "splits.json"}}, "no option 'forced_splits'"),
        ({"LGBMRegressor": {"max_bin": 0}}, "max_bin"),
        ({"CatBoostRegressor": {"silent": True, "verbose": 1}}, "Only one of"),
    ],
    ids=str,
)
def test_a_parameter_that_cannot_work_is_a_mistake(mistakes, model, told):
    pytest.importorskip(LIBRARIES[next(iter(model)).removesuffix("Regressor")])
    assert told in mistakes({"data": "diabetes", "steps": [{"fit": {"model": model}}]})


@pytest.mark.parametrize("model", ["HistGradientBoosting", "LGBM", "XGB"])
def test_a_column_of_ticks_and_blanks_is_learned(run, model):
    random = np.random.default_rng(0)
    ticked, x = random.random(1000) < 0.4, random.normal(size=1000)
    table = pd.DataFrame({"member": np.where(ticked, "Y", None), "x": x, "y": 10 * ticked + x})
    done = run({"target": "y", "steps": [{"fit": {"model": f"{model}Regressor"}}]}, data=table)
    said = api.predict(done, pd.DataFrame({"member": ["Y", None], "x": [0.0, 0.0]}))
    assert said["prediction"].tolist() == pytest.approx([10, 0], abs=0.2)


def test_a_transformed_target_leaves_gaps_to_a_model_that_takes_them(run):
    x, y = load_diabetes(return_X_y=True, as_frame=True)
    x = x.round(4).mask(x > 0.1)
    fit = {"model": {"HistGradientBoostingRegressor": {"max_iter": 5}}, "target_transform": "log"}
    done = run({"target": "y", "task": "regression", "steps": [{"fit": fit}]}, data=x.assign(y=y))
    expected = HistGradientBoostingRegressor(max_iter=5).fit(x, np.log(y)).predict(x)
    assert np.allclose(done.model.predict(x), np.exp(expected))


def test_lightgbm_tells_a_space_from_an_underscore(run):
    table = pd.DataFrame({"kind": ["a b", "a_b"] * 50, "y": [1.5, 4.5] * 50})
    steps = ["encode", {"fit": {"model": "LGBMRegressor"}}]
    model = run({"target": "y", "task": "regression", "steps": steps}, data=table).model
    assert model.predict(table[["kind"]].head(2)) == pytest.approx([1.5, 4.5], abs=0.01)


def test_ticks_are_learned_where_the_only_other_value_is_held_out_to_stop_on(run):
    random = np.random.default_rng(0)
    ticked, x = random.random(1000) < 0.4, random.normal(size=1000)
    table = pd.DataFrame({"member": np.where(ticked, "Y", None), "x": x, "y": 10 * ticked + x})
    table["day"] = np.arange(1000)
    table.loc[790:793, "member"] = "N"  # among the latest training rows
    model = {"HistGradientBoostingRegressor": {"early_stopping": True}}
    steps = [{"split": {"time": "day"}}, {"fit": {"model": model}}]
    done = run({"target": "y", "steps": steps}, data=table)
    said = done.model.predict(pd.DataFrame({"member": ["Y", None], "x": 0.0, "day": 400}))
    assert said == pytest.approx([10, 0], abs=0.5)


def test_names_stay_as_a_model_saved_by_format_2_knows_them():
    table = pd.DataFrame(columns=["a b", "a_b", "c[1]"])
    assert list(PlainNames().transform(table)) == ["a b", "a_b", "c［1］"]  # it learned nothing
