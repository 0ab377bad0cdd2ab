import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier


def shown(columns, model, *before):
    steps = [*before, {"fit": {"model": model}}, "show_tree"]
    return {"data": {"columns": columns}, "target": "y", "steps": steps}


def test_id3_gives_the_textbook_gains_and_rules(run):
    done = run("id3_tennis")
    gains = {"outlook": 0.2467, "temperature": 0.0292, "humidity": 0.1518, "wind": 0.0481}
    assert done.metrics["show_tree"]["gains"] == approx(gains, abs=1e-4)
    assert done.metrics["show_tree"]["entropy"] == approx(0.9403, abs=1e-4)
    assert done.tables["show_tree/rules"].set_index("if")["then"].to_dict() == {
        "outlook = overcast": "yes",
        "outlook = rain and wind = strong": "no",
        "outlook = rain and wind = weak": "yes",
        "outlook = sunny and humidity = high": "no",
        "outlook = sunny and humidity = normal": "yes",
    }
    days = pd.DataFrame(done.config["data"]["columns"])
    assert done.model.predict(days.drop(columns="play")).tolist() == days["play"].tolist()


@pytest.mark.parametrize("before", [[], ["scale"]])
def test_rules_are_in_the_datas_own_units(run, before):
    columns = {"x": [10, 20, 30, 40, 50, 60], "y": [1, 1, 5, 5, 20, 20]}
    rules = run(shown(columns, "DecisionTreeRegressor", *before)).tables["show_tree/rules"]
    assert rules["if"].tolist() == ["x ≤ 25", "x ≤ 45 and x > 25", "x > 45"]
    assert rules["then"].tolist() == [1, 5, 20]


def test_rules_say_where_gaps_go(run):
    columns = {"x": [1, 2, 8, 9, None], "y": list("aabba")}
    rules = run(shown(columns, "DecisionTreeClassifier")).tables["show_tree/rules"]
    assert rules["if"].tolist() == ["x ≤ 5 or missing", "x > 5"]


@pytest.mark.parametrize("seed", range(4))
def test_each_row_meets_the_rule_of_its_own_leaf_only(run, seed):
    random = np.random.default_rng(seed)
    x = pd.Series(random.integers(0, 12, 60)).mask(random.random(60) < 0.15)
    columns = {"x": x.replace({np.nan: None}).tolist(), "y": random.normal(size=60).tolist()}
    rules = run(shown(columns, "DecisionTreeRegressor")).tables["show_tree/rules"]
    words = {"≤": "<=", "is missing": "!= x", "is known": "== x", "or missing": "or x != x"}
    for rule, rows in zip(rules["if"], rules["rows"], strict=True):
        for word, code in words.items():
            rule = rule.replace(word, code)
        assert len(x.to_frame("x").query(f"({rule.replace(' and ', ') and (')})")) == rows


def test_the_iris_rules_cover_every_training_row(run):
    rules = run("tree_iris").tables["show_tree/rules"]
    assert rules["rows"].sum() == 105
    assert rules.iloc[0, 1:].tolist() == ["setosa", 35, 1]


def test_a_forests_importances_are_scikit_learns(run):
    found = run("forest_wine").metrics["show_tree"]
    forest = RandomForestClassifier(30, oob_score=True, random_state=0).fit(
        *load_wine(return_X_y=True)
    )
    assert sorted(found["importances"].values()) == approx(sorted(forest.feature_importances_))
    assert found["out_of_bag"] == approx(forest.oob_score_)


def test_bagged_trees_that_see_some_columns_are_credited_rightly(run):
    columns = {"flat": [1] * 8, "x": list(range(8)), "y": list("aaaabbbb")}
    done = run(shown(columns, {"BaggingClassifier": {"max_features": 1}}))
    assert done.metrics["show_tree"]["importances"] == {"x": 1, "flat": 0}


@pytest.mark.parametrize("model", ["GaussianNB", "GradientBoostingClassifier"])
def test_other_models_are_refused(mistakes, model):
    assert "needs a tree" in mistakes(shown({"x": [1, 2, 3, 4], "y": list("aabb")}, model))


def test_a_tree_on_sparse_columns_has_its_rules(run):
    words = [f"w{n}" for n in range(300)] * 2
    columns = {"word": words, "y": ["a" if word == "w7" else "b" for word in words]}
    encode = {"transform": {"model": "OneHotEncoder", "columns": "word"}}
    rules = run(shown(columns, "DecisionTreeClassifier", encode)).tables["show_tree/rules"]
    assert rules["rows"].tolist() == [598, 2]
    assert rules["if"][1].endswith("w7 > 0.5")


@pytest.mark.plots
@pytest.mark.parametrize("model", ["DecisionTreeClassifier", "ID3Classifier", "AdaBoostClassifier"])
def test_a_tree_that_finds_no_split_is_one_leaf(run, model):
    done = run(shown({"x": [1] * 5, "y": list("aaabb")}, model))
    assert done.tables["show_tree/rules"][["then", "rows"]].to_numpy().tolist() == [["a", 5]]
