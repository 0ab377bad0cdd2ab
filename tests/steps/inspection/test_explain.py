"""Feature importance and partial dependence, and what a tree holds at each node."""

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence

import assay as api
from assay.steps.inspection import explain


def table(rows=150):
    random = np.random.default_rng(0)
    columns = {
        "size": random.uniform(1, 9, rows),
        "age": random.integers(0, 5, rows).astype(float),
        "colour": random.choice(["red", "green", "blue"], rows),
        "note": [
            f"an {word} thing, number {n}"
            for n, word in enumerate(["awful", "ideal"] * (rows // 2))
        ],
    }
    made = pd.DataFrame(columns)
    extras = 6 * (made["colour"] == "red") + 8 * made["note"].str.contains("ideal")
    return made.assign(y=3 * made["size"] - 4 * made["age"] + extras + random.normal(size=rows))


def run(rows, *steps):
    return api.run({"target": "y", "steps": list(steps)}, data=rows, cache=False, jobs=1)


def test_the_curves_are_scikit_learns_partial_dependence():
    rows = table().drop(columns="note")
    done = run(rows, "encode", {"fit": {"model": "DecisionTreeRegressor"}}, "explain")
    for name, kind in {"size": float, "age": float, "colour": str}.items():
        found = done.metrics["explain"]["dependence"][name]
        values = {name: [*map(kind, found)]}
        right = partial_dependence(
            done.model.pipeline, rows.drop(columns="y"), [name], custom_values=values
        )
        assert [*found.values()] == pytest.approx(right["average"][0], rel=1e-6)
    by_age = done.metrics["explain"]["dependence"]["age"]
    assert f"from {by_age['4']:.3g} at 4 to {by_age['0']:.3g} at 0" in " ".join(done.findings)


@pytest.mark.plots
def test_text_gets_a_curve_over_words():
    words = {"transform": {"model": "TfidfVectorizer", "columns": "note"}}
    done = run(
        table().eval("y = y - 3 * size"), "encode", words, {"fit": {"model": "Ridge"}}, "explain"
    )
    order = list(done.metrics["explain"]["dependence"]["note"])
    assert (order[0], order[-1]) == ("awful", "ideal")
    assert "explain/dependence" in done.figures


@pytest.mark.plots
def test_a_trend_is_told_in_dates():
    rows = pd.DataFrame({"day": pd.date_range("2020", periods=101), "y": range(101)})
    parts = {"date_parts": {"column": "day", "parts": ["trend", "weekday"]}}
    done = run(rows, parts, {"fit": {"model": "LinearRegression"}}, "explain")
    assert "from 5 at 2020-01-06 to 95 at 2020-04-05" in " ".join(done.findings)


def test_a_large_table_is_sampled_with_its_rare_class(monkeypatch):
    monkeypatch.setattr(explain, "MOST_ROWS", 40)
    rows = table()[["size", "age"]].assign(y=lambda rows: rows["size"].rank() > 144)
    done = run(rows, {"fit": {"model": "GaussianNB"}}, {"explain": {"score": "log_loss"}})
    assert "used 58 training rows" in " ".join(done.section("explain")["notes"])
    assert "shuffled: size (" in " ".join(done.findings)


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"criterion": "entropy"}])
def test_a_tree_gives_each_nodes_impurity_and_counts(options):
    rows = pd.DataFrame({"x": range(8), "y": [*"aaaaaabb"]})
    done = run(rows, {"fit": {"model": {"DecisionTreeClassifier": options}}}, "show_tree")
    nodes = done.tables["show_tree/nodes"]
    assert nodes[["rows of a", "rows of b"]].to_numpy().tolist() == [[6, 2], [6, 0], [0, 2]]
    name, right = (
        ("entropy", 0.811278) if "criterion" in options else ("gini", 0.5 if options else 0.375)
    )
    assert nodes[name].tolist() == pytest.approx([right, 0, 0], abs=1e-6)
