"""Sentences at the edges where they could be false: of some rows, or after rounding."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

import assay as api
from assay.data.ordering import in_reading_order
from assay.steps.clustering.report import answer
from assay.steps.wording import distinctly


def on(columns, *steps, **top):
    columns = {name: np.asarray(values).tolist() for name, values in columns.items()}
    return {"data": {"columns": columns}, "steps": list(steps), **top}


def said(done):
    return " ".join(done.findings)


def test_the_table_by_value_has_all_groups_however_small(run):
    makes = np.repeat([f"make{n}" for n in range(20)], [2, 3, *[15] * 18])
    prices = np.repeat([100, 9000, *range(1000, 2800, 100)], [2, 3, *[15] * 18])
    done = run(on({"make": makes, "price": prices}, "associations", target="price"))
    means = done.tables["associations/by_value"]["mean price"]
    assert (len(means), means.min(), means.max()) == (20, 100, 9000)


@pytest.mark.parametrize("steps", [["split", "profile"], ["profile", "split"]])
def test_a_profile_tells_the_table_from_its_training_rows(run, steps):
    done = run({"data": "iris", "steps": steps}, "split.test=0.2")
    assert "The table has 150 rows" in said(done) and "the 120 training rows" in said(done)
    assert done.metrics["profile"]["rows"] == 120


def test_a_look_before_the_split_sees_its_own_columns_and_the_training_rows(run):
    columns = {"t": range(20), "a": np.arange(20) / 2, "b": [*range(15), *[-99] * 5]}
    split = {"split": {"time": "t", "test": 0.25}}
    experiment = on(columns, "correlate", {"drop": {"columns": "b"}}, split)
    assert run(experiment, cache=True).metrics["correlate"]["r"]["a"]["b"] == pytest.approx(1)
    other = run(experiment, "split.test=0.1", cache=True).metrics["correlate"]["r"]["a"]["b"]
    assert other == pytest.approx(np.corrcoef(range(18), columns["b"][:18])[0, 1])


def test_a_look_that_cannot_know_the_training_rows_says_that_it_saw_all(run):
    done = run({"data": "iris", "steps": ["profile", {"sample": {"rows": 100}}, "split"]})
    assert "profile saw all rows" in said(done) + " ".join(done.cautions)


def test_a_silhouette_is_judged_as_it_is_shown():
    sizes = np.array([5, 5])
    assert answer("KMeans", sizes, 0, 0.4996) == answer("KMeans", sizes, 0, 0.5004)


def test_mostly_noise_is_not_strong_structure(run):
    data = {"make_moons": {"n_samples": 400, "noise": 0.08}}
    few, all_ = (
        run({"data": data, "steps": ["scale", {"cluster": {"model": {"DBSCAN": {"eps": eps}}}}]})
        for eps in (0.06, 0.5)
    )
    assert few.metrics["cluster"]["silhouette"] > 0.7 and few.metrics["cluster"]["noise"] > 300
    assert "structure" not in said(few) and "says little about the data as a whole" in said(few)
    one, other = (done.section("cluster")["basis"] for done in (few, all_))
    assert one["rows"] != other["rows"] and one["labelled"] == other["labelled"]


@pytest.mark.parametrize(("max_k", "elbow", "other"), [(9, 2, 3), (10, 3, 2)])
def test_an_elbow_that_moves_with_max_k_is_told(run, max_k, elbow, other):
    section = run({"data": "iris", "steps": [{"choose_k": {"max_k": max_k}}]}).section("choose_k")
    (sentence,) = section["findings"]
    assert f"k = {elbow} is not sharp" in sentence and sentence.endswith(f"at {other}.")


def test_min_k_starts_the_curve(run, mistakes):
    experiment = {"data": "wine", "steps": ["scale", {"choose_k": {"min_k": 2, "max_k": 6}}]}
    metrics = run(experiment).metrics["choose_k"]
    assert list(metrics["inertia"]) == list(metrics["silhouette"]) == list("23456")
    assert metrics["inertia"]["3"] == pytest.approx(1277.9285) and metrics["k"] == 3
    assert "max_k must be more" in mistakes(experiment, "choose_k.min_k=6")


def test_every_segment_is_described_in_its_own_units_and_codes_are_counted(run):
    segment = np.repeat(range(9), 10)
    spend = 1000 * segment + np.tile(range(-9, 10, 2), 9)
    steps = {"keep": {"columns": "spend"}}, "scale", {"cluster": {"k": 9}}, "describe_clusters"
    experiment = on({"spend": spend, "origin": segment % 3 + 1}, *steps)
    done = run(experiment, "data.units={spend: EUR}")
    for n in {*range(9)} - {4}:
        sentence = next(one for one in done.findings if one.startswith(f"Cluster {n} (10 rows)"))
        assert f"spend (mean {1000 * n:,} EUR against 4,000" in sentence
    assert "Cluster 4 (10 rows) does not differ clearly" in said(done)
    assert "origin = 3 (100% against 33%" in said(done)
    assert "high origin" not in said(done)


def test_a_line_is_an_equation_and_its_uncertainty_is_named(run):
    done = run("line_fit")
    findings = " ".join(done.findings)
    assert findings.startswith("speed = 103.11 - 1.7513 × age.")
    assert "±" not in findings and "85.59, with a 95% prediction interval" in findings
    errors = done.metrics["fit_curve"]["standard_errors"]
    assert errors["slope"] == pytest.approx(0.45, abs=0.005)


def test_pca_gives_every_eigenvalue(run):
    done = run({"data": "wine", "steps": ["scale", "reduce"]})
    expected = np.linalg.eigvalsh(np.cov(scale(load_wine().data).T))[::-1]
    assert done.tables["reduce/variance"]["eigenvalue"].tolist() == pytest.approx(expected)
    assert done.metrics["reduce"]["eigenvalues"] == pytest.approx(expected[:2])


def test_values_too_vast_to_square_are_refused_by_name(mistakes):
    experiment = on({"a": [1e200, 2e200, 5e200], "b": [1, 2, 4]}, "reduce")
    assert "cannot use 'a'" in mistakes(experiment)


def test_text_can_be_clustered_and_its_clusters_predicted(run):
    reviews = [f"{word} number {n}" for n in range(15) for word in ("good fine", "bad awful")]
    steps = [
        {"transform": {"model": "TfidfVectorizer"}},
        {"reduce": {"model": {"TruncatedSVD": {"n_components": 2}}}},
        {"cluster": {"k": 2}},
    ]
    done = run(on({"review": reviews}, *steps))
    predicted = api.predict(done.folder, pd.DataFrame({"review": ["fine", "awful"]}))
    assert predicted["prediction"].tolist() == [0, 1]


@given(st.floats(1e-3, 1e6), st.floats(1e-9, 1))
def test_numbers_that_differ_look_it(value, share):
    assert len(set(distinctly(value, value * (1 + share)))) == 2


@given(st.lists(st.integers(-999, 999)), st.lists(st.text(max_size=6)))
def test_reading_order_sorts_numbers_by_value_and_takes_any_text(numbers, texts):
    assert in_reading_order(map(str, numbers)) == list(map(str, sorted(numbers)))
    assert in_reading_order(texts) == in_reading_order(reversed(texts))
