import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder
from threadpoolctl import threadpool_limits

from assay.models import preprocessing, sizes

TFIDF = {"transform": {"model": "TfidfVectorizer"}}


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    good = random.random(1600) < 0.5
    filler = random.choice([f"w{n}" for n in range(50)] + ["x"], (1600, 4))
    mood = np.where(good ^ (random.random(1600) < 0.1), "great", "awful")
    table = pd.DataFrame(
        {
            "note": [" ".join([word, *rest]) for word, rest in zip(mood, filler, strict=True)],
            "shop": [f"s{n}" for n in random.integers(700, size=1600)],
            "colour": random.choice(["red", "green", "blue"], 1600),
            "x": (good + random.normal(size=1600)).round(3),
            "n": random.integers(9, size=1600),
            "y": np.where(good, "yes", "no"),
        }
    )
    table.loc[::50, ["note", "colour", "x"]] = np.nan
    table.to_csv("d.csv", index=False)
    return table


def experiment(columns, *steps, model=None, target="y"):
    fitting = [{"fit": {"model": model}}] if model else []
    steps = [{"keep": {"columns": columns}}, *steps, *fitting]
    return {"data": "d.csv", "target": target, "steps": steps}


def test_text_is_learned_from_as_scikit_learn_does(run, table):
    pipeline = run(experiment(["note"], TFIDF, model="LogisticRegression")).model.pipeline
    words = TfidfVectorizer().fit_transform(table["note"].fillna(""))
    expected = LogisticRegression().fit(words, table["y"]).predict_proba(words)
    assert pipeline.predict_proba(table[["note"]]) == pytest.approx(expected)
    assert "note: great" in preprocessing.feature_names(pipeline)


def test_sparse_columns_stay_sparse_past_impute_scale_and_encode(run, table):
    columns = ["note", "shop", "colour", "x"]
    words = {"transform": {"model": "TfidfVectorizer", "columns": "note"}}
    written = experiment(columns, words, "impute", "scale", "encode", model="LogisticRegression")
    made = run(written).model.prepared(table[columns])
    assert sparse.issparse(made)
    assert made.shape[1] == 52 + table["shop"].nunique() + 3 + 1
    assert made[:, -1].toarray().std() == pytest.approx(1)


def test_a_model_that_needs_dense_columns_is_told_the_way_on(run, mistakes, table):
    assert "TruncatedSVD" in mistakes(experiment(["note"], TFIDF, model="GaussianNB"))
    reduce = {"reduce": {"model": {"TruncatedSVD": {"n_components": 5}}}}
    model = run(experiment(["note"], TFIDF, reduce, "scale", model="GaussianNB")).model
    assert model.prepared(table[["note"]]).shape == (1600, 5)
    few = {"transform": {"model": {"CountVectorizer": {"max_features": 2}}}}
    model = run(experiment(["note"], few, model="GaussianNB")).model
    assert (model.predict(table[["note"]]) == table["y"]).mean() > 0.85


def test_boosting_takes_categories_and_gaps_as_they_are(run, table):
    model = run(experiment(["colour", "x"], model="HistGradientBoostingClassifier")).model
    rows = table[["colour", "x"]].astype({"colour": "category"})
    with threadpool_limits(1):
        direct = HistGradientBoostingClassifier().fit(rows, table["y"])
        assert model.pipeline.predict_proba(rows) == pytest.approx(direct.predict_proba(rows))


@pytest.mark.parametrize("name", ["HistGradientBoosting", "LGBM", "XGB"])
def test_a_row_is_predicted_alike_alone_and_among_others(run, table, name):
    columns = ["shop", "colour", "x"]
    model = run(experiment(columns, "impute", model=f"{name}Classifier")).model
    rows = table[columns].head(40).replace({"colour": {"red": "unseen"}})
    alone = model.pipeline.predict_proba(rows.iloc[[7]].astype({"colour": "category"}))
    assert alone[0] == pytest.approx(model.pipeline.predict_proba(rows)[7])


def test_a_constant_fills_whole_numbers(run, table):
    impute = {"impute": {"method": "constant", "value": 0.5}}
    model = run(experiment(["n"], impute, model="GaussianNB")).model
    assert model.prepared(pd.DataFrame({"n": [np.nan, 2]}))["n"].tolist() == [0.5, 2]
    assert model.prepared(pd.DataFrame({"n": [3]}))["n"].tolist() == [3]


@pytest.mark.filterwarnings("error::FutureWarning")
def test_a_target_of_whole_numbers_is_encoded_as_numbers(run, table):
    encoder = {"transform": {"model": "TargetEncoder"}}
    written = experiment(["shop"], encoder, "encode", model="Ridge", target="n")
    made = run(written | {"task": "regression"}).model.prepared(table[["shop"]])
    direct = TargetEncoder(target_type="continuous", cv=KFold()).fit(table[["shop"]], table["n"])
    assert made.to_numpy() == pytest.approx(direct.transform(table[["shop"]]))


@pytest.mark.parametrize(
    ("name", "width"),
    [("KBinsDiscretizer", 5), ("FunctionTransformer", 1), ("IterativeImputer", 1)],
)
def test_transformers_work_with_their_defaults(run, table, name, width):
    steps = "impute", {"transform": {"model": name}}, "encode"
    model = run(experiment(["colour", "x"], *steps, model="GaussianNB")).model
    assert model.prepared(table[["colour", "x"]]).shape[1] == width + 3


@pytest.mark.parametrize(
    ("step", "method", "ours"), [("scale", "minmax", "range"), ("encode", "label", "ordinal")]
)
def test_an_unknown_method_is_told_the_known_ones(mistakes, step, method, ours):
    assert ours in mistakes({"data": "iris", "steps": [{step: {"method": method}}]})


@pytest.mark.parametrize("model", ["SelectKBest", "TargetEncoder"])
def test_a_transformer_that_learns_from_the_target_needs_one(mistakes, model):
    experiment = {"data": {"columns": {"x": [1, 2]}}, "steps": [{"transform": {"model": model}}]}
    assert f"{model} needs a target" in mistakes(experiment)


def test_an_infinite_value_is_told_with_its_column(mistakes, table):
    table.assign(x=table["x"].fillna(np.inf)).to_csv("d.csv", index=False)
    assert "infinite values in 'x'" in mistakes(experiment(["x"], "scale"))
    assert "infinite values in 'x'" in mistakes(experiment(["x"], model="GaussianNB"))


def test_what_would_not_fit_in_memory_is_refused(mistakes):
    steps = [{"transform": {"model": {"PolynomialFeatures": {"degree": 7}}}}]
    assert "10,295,471 columns" in mistakes({"data": "breast_cancer", "steps": steps})


def test_too_many_cells_of_categories_are_sparse_or_refused(run, mistakes, table, monkeypatch):
    monkeypatch.setattr(sizes, "MOST_CELLS", 3 * 1600 - 1)
    model = run(experiment(["colour"], "encode", model="LogisticRegression")).model
    assert sparse.issparse(model.prepared(table[["colour"]]))
    assert "method: ordinal" in mistakes(experiment(["colour"], "encode", model="GaussianNB"))


@pytest.mark.parametrize("later", ["impute", "encode"])
def test_a_column_that_was_encoded_cannot_be_named(mistakes, table, later):
    again = {later: {"columns": ["colour"], "name": "again"}}
    assert "again names 'colour'" in mistakes(experiment(["colour", "n"], "encode", again))


def test_a_column_that_was_left_out_cannot_be_named(assay, write, table):
    constant = {"transform": {"model": {"VarianceThreshold": {"threshold": 3}}}}
    written = experiment(["x", "n"], "impute", constant, {"encode": {"columns": ["x"]}})
    done = assay("run", write("mine.yaml", json.dumps(written)))
    assert (done.status, "encode names 'x'" in done.err) == (2, True)


def test_bins_are_dense_in_any_step(run, table):
    bins = {"reduce": {"model": {"KBinsDiscretizer": {"n_bins": 3}}}}
    model = run(experiment(["n"], bins, model="GaussianNB")).model
    assert model.prepared(table[["n"]]).shape == (1600, 3)


@pytest.mark.parametrize("last", ["fit: {model: LogisticRegression}", "cluster: {k: 2}"])
def test_a_stage_is_fitted_once_for_later_stages_and_the_model(run, monkeypatch, last):
    fitted_on, fit = [], SimpleImputer.fit
    monkeypatch.setattr(
        SimpleImputer, "fit", lambda self, X, y=None: fitted_on.append(len(X)) or fit(self, X, y)
    )
    run(f"data: wine\nsteps: [split, impute, scale, {last}]")
    assert fitted_on == [142]  # four fifths of 178


def test_a_stage_is_fitted_again_where_the_model_learns_from_other_rows(run):
    table = pd.DataFrame({"x": [1, 2, 3, 4, 90, None], "y": [1, 2, 4, 3, None, 5]})
    steps = [{"impute": {"method": "mean"}}, {"fit": {"model": "LinearRegression"}}]
    done = run({"target": "y", "task": "regression", "steps": steps}, data=table)
    assert done.model.prepared(table[["x"]])["x"].iloc[-1] == 2.5
