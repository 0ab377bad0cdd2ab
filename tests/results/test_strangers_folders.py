"""A run folder may come from anyone. Nothing in it chooses what is called, read or written."""

import io
import json
import shutil
import zipfile
from collections import OrderedDict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.ensemble import StackingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import assay as api
from assay.errors import Mistake
from assay.models.saving import loading

ROWS = pd.DataFrame({"x": np.arange(20.0)})
LINE = """
data: {columns: {x: [1, 2, 3, 4], y: [9, 7, 5, 3]}}
target: y
steps: [fit: {model: LinearRegression}]
"""


def loaded(estimator):
    saved = estimator if isinstance(estimator, bytes) else skops.io.dumps(estimator)
    return loading._pipeline(saved, Path())


def with_attributes(estimator, **attributes):
    vars(estimator).update(attributes)
    return estimator


def rewritten(archive, name, change):
    """A zip file's bytes, with one JSON file in it changed."""
    made = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(made, "w") as new:
        for one in old.namelist():
            content = old.read(one)
            new.writestr(one, json.dumps(change(json.loads(content))) if one == name else content)
    return made.getvalue()


def test_predicting_cannot_be_made_to_fit_a_pipeline_that_caches(run, tmp_path):
    trained = run(LINE)
    stack = StackingRegressor([("line", LinearRegression())]).fit(ROWS, ROWS["x"])
    caching = make_pipeline(StandardScaler(), StandardScaler(), memory=str(tmp_path / "written"))
    stack.estimators_, stack.stack_method_ = [caching], ["fit_transform"]
    skops.io.dump(Pipeline([("model", stack)]), trained.file("model", "pipeline.skops"))
    with pytest.raises(Mistake, match=r"Pipeline\.memory and StackingRegressor\.stack_method_"):
        api.predict(trained, ROWS)
    assert not (tmp_path / "written").exists()


CACHING = make_pipeline(StandardScaler(), memory="folder")
MISUSED = {
    "path": CACHING,
    "path in an array": with_attributes(StandardScaler(), parts=np.array([None, {"a": CACHING}])),
    "file names for texts": CountVectorizer(input="filename"),
    "the same, as an array": CountVectorizer(input=np.array(["filename"])),
    "method name": FixedThresholdClassifier(LogisticRegression(), response_method="fit"),
    "private attribute": SelectFromModel(LinearRegression(), importance_getter="fit.__globals__"),
    "replaced method": with_attributes(StandardScaler(), transform=np.exp),
    "function": KNeighborsRegressor(weights=np.exp),
    "function in a partial": CountVectorizer(preprocessor=partial(np.add, 1)),
    "class": FunctionTransformer(str),
    "estimator's class": FunctionTransformer(partial(CountVectorizer, input="filename")),
}


@pytest.mark.parametrize("name", MISUSED)
def test_trusted_types_in_a_state_that_no_experiment_gives_are_refused(name):
    with pytest.raises(Mistake, match="in a way that no experiment can"):
        loaded(make_pipeline(MISUSED[name]))


def test_a_containers_own_attributes_are_checked_too():
    def as_container(schema):
        inner = schema["content"]["content"]["part"]
        inner |= {"__module__": "collections", "__class__": OrderedDict.__name__}
        return schema

    holder = with_attributes(StandardScaler(), part=with_attributes(StandardScaler(), a=CACHING))
    with pytest.raises(Mistake, match=r"Pipeline\.memory"):
        loaded(rewritten(skops.io.dumps(holder), "schema.json", as_container))


@pytest.mark.parametrize("loader", ["ConstructorFromReduceNode", "ListNode", "TypeNode"])
def test_a_boosters_constructor_which_opens_files_is_never_called(loader):
    def as_call(arguments):
        content = [arguments] if loader == "ListNode" else arguments
        booster = {"__module__": "lightgbm.basic", "__class__": "Booster", "__loader__": loader}
        return booster | {"content": content, "protocol": arguments["protocol"]}

    with pytest.raises(Mistake, match=r"lightgbm\.basic\.Booster in a way"):
        loaded(rewritten(skops.io.dumps((None, None, "model.txt")), "schema.json", as_call))


@pytest.mark.parametrize(
    ("library", "name", "option"),
    [
        ("lightgbm", "LGBMRegressor", "forcedsplits_filename"),
        ("catboost", "CatBoostRegressor", "train_dir"),
    ],
)
def test_a_boosters_file_options_are_refused(library, name, option):
    booster = getattr(pytest.importorskip(library), name)(**{option: "elsewhere"})
    with pytest.raises(Mistake, match=option):
        loaded(booster)


def test_words_of_the_users_are_not_taken_for_options():
    vectoriser = CountVectorizer().fit(["memory input", "response_method __loader__"])
    assert loaded(vectoriser).vocabulary_ == vectoriser.vocabulary_


@pytest.mark.parametrize(
    "model",
    [
        "{CatBoostClassifier: {iterations: 3}}",
        "{XGBClassifier: {n_estimators: 3}}",
        "{LGBMClassifier: {n_estimators: 3}}",
        "{StackingClassifier: {estimators: [LinearSVC, GaussianNB]}}",
        "{Pipeline: {steps: [SplineTransformer, SelectKBest: {k: 3}, LogisticRegression]}}",
        "{HistGradientBoostingClassifier: {max_iter: 3, categorical_features: [0]}}",
    ],
)
def test_what_an_experiment_fits_is_loaded(run, model):
    rows = pd.DataFrame({"x": np.arange(60) % 6, "y": np.where(np.arange(60) % 6 > 2, "a", "b")})
    rows.to_csv("rows.csv", index=False)
    trained = run(f"data: rows.csv\ntarget: y\nsteps: [fit: {{model: {model}}}]")
    assert api.predict(trained, rows)["prediction"].tolist() == rows["y"].tolist()


@pytest.mark.parametrize("name", ["run.json", "report.html", "model/pipeline.skops"])
def test_a_link_out_of_the_folder_is_not_followed(run, tmp_path, name):
    folder = run(LINE).folder
    (folder / name).symlink_to(shutil.move(folder / name, tmp_path / "elsewhere"))
    with pytest.raises(Mistake, match="outside its run folder"):
        opened = api.load(folder)
        assert opened._repr_html_() and opened.model


def test_a_lock_that_is_a_link_leaves_its_target_alone(run, write):
    trained, mine = run(LINE), write("mine.txt", "my work")
    trained.record["status"] = "running"
    (trained.folder / ".lock").symlink_to(mine.resolve())
    assert trained.status == "killed"
    assert mine.read_text() == "my work"


@pytest.mark.parametrize(
    "edit",
    [
        {"edit": "DateParts", "column": "x", "parts": ["to_pickle"]},
        {"edit": "Aggregate", "by": ["x"], "made": {"x": ["x", "to_pickle"]}},
        {"edit": "Derive", "name": "x", "formula": "x.to_pickle('a')", "columns": {"x": "x"}},
        {"edit": "pd"},
    ],
)
def test_an_edit_names_no_method_of_its_own_choosing(run, edit):
    trained = run(LINE)
    file = trained.file("model", "inputs.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"edits": [edit]}))
    with pytest.raises(Mistake):
        api.predict(trained, ROWS)
    assert not Path("a").exists()


def test_a_network_holds_only_what_an_experiment_can_name():
    pytest.importorskip("keras")
    from assay.networks import saving
    from assay.networks.layers import Stack

    stack = Stack((8, 8, 1), "mixed_bfloat16", moments=lambda: {"mean": 0.0, "variance": 1.0})
    dense = {"units": 2, "activation": "hard_swish", "kernel_regularizer": "L2"}
    dense |= {"kernel_constraint": "MaxNorm", "bias_initializer": {"Constant": 0.1}}
    block = {"Residual": {"layers": [{"Conv2D": {"filters": 2, "kernel_size": 1}}]}}
    recurrent = {"Bidirectional": {"layer": {"LSTM": 2}}}
    images = ["Normalization", "RandomFlip", {"ConvBlock": 2}, block]
    stack.extend([*images, {"Reshape": [-1, 2]}, recurrent, {"Dense": dense}])
    network = stack.keras.Model(stack.start, stack.end)
    saved = saving.to_bytes(network)
    assert saving.from_bytes(saved).count_params() == network.count_params()

    for stranger in (
        {"module": "keras.utils", "class_name": "function", "config": "save_img"},
        {"module": "builtins", "class_name": "function", "config": "deserialize"},
        {"module": "keras.callbacks", "class_name": "CSVLogger", "config": {"filename": "a"}},
        {"module": "keras.layers", "class_name": "StringLookup", "config": {"vocabulary": "a"}},
    ):

        def as_activation(config, stranger=stranger):
            config["config"]["layers"][-1]["config"]["activation"] = stranger
            return config

        with pytest.raises(Mistake, match=r"could load code or files|no activation"):
            saving.from_bytes(rewritten(saved, "config.json", as_activation))
