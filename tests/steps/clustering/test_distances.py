import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.preprocessing import scale

from assay.stats.distances import ASYMMETRIC, distance_matrix


def typed(options, **columns):
    return {"data": {"columns": columns}, "steps": [{"distances": options}]}


def test_the_jaccard_exercise(run):
    done = run("distances_patients")
    pairs = [("Jack", "Mary"), ("Jack", "Jim"), ("Jim", "Mary")]
    jaccard, matching = (done.metrics[name]["distance"] for name in ("jaccard", "matching"))
    assert [jaccard[a][b] for a, b in pairs] == approx([1 / 3, 2 / 3, 3 / 4])
    assert [matching[a][b] for a, b in pairs] == approx([1 / 6, 2 / 6, 3 / 6])
    assert done.tables["jaccard/similarities"]["Mary"].tolist() == approx([2 / 3, 1, 1 / 4])
    assert "closer than Jack and Mary" in done.findings[0]


def test_twice_the_same_diet(run):
    found = {name: one["distance"] for name, one in run("distances_diets").metrics.items()}
    from_ann = [found[name]["Ann"]["Ben"] for name in ("euclidean", "cosine", "pearson", "bregman")]
    assert from_ann == approx([21**0.5, 0, 0, 7 / np.log(2) - 7], abs=1e-9)
    assert found["bregman"]["Ben"]["Ann"] == approx(14 - 7 / np.log(2))


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("manhattan", 4),
        ("chebyshev", 2),
        ("squared_euclidean", 8),
        ("cosine", 1 - 6 / 10),
        ("pearson", 2),
        ("itakura_saito", 4 / 3),
    ],
)
def test_by_hand(measure, expected):
    rows = np.array([[1.0, 3], [3, 1]])
    assert distance_matrix(rows, measure, rows)[0].tolist() == approx([0, expected])


def test_mahalanobis_is_scipys_whatever_the_units():
    rows = load_iris().data
    expected = cdist(rows[:5], rows[:5], "mahalanobis", VI=np.linalg.inv(np.cov(rows.T)))
    stretched = rows * [1e9, 1, 1e-9, 1]
    assert distance_matrix(stretched[:5], "mahalanobis", stretched) == approx(expected)


@given(st.sampled_from(ASYMMETRIC), st.integers(0, 1000))
def test_a_bregman_divergence_is_positive_but_from_a_row_to_itself(measure, seed):
    rows = np.random.default_rng(seed).lognormal(size=(4, 3))
    assert (np.sign(distance_matrix(rows, measure, rows)) == 1 - np.eye(4)).all()


def test_categories_are_matched_as_they_are(run):
    done = run(typed({"measure": "simple_matching"}, a=list("xxy"), b=list("pqr")))
    assert done.metrics["distances"]["distance"]["row 1"] == {"row 1": 0, "row 2": 0.5, "row 3": 1}


def test_a_row_of_zeros_has_no_cosine(run):
    found = run(typed({"measure": "cosine"}, a=[0, 1, 0], b=[0, 0, 1])).metrics["distances"]
    assert (found["distance"]["row 1"]["row 2"], found["mean"]) == (None, 1)


def test_many_rows_are_sampled_after_preprocessing(run):
    done = run({"data": "iris", "steps": ["scale", {"distances": {"rows": 20}}]})
    table = done.tables["distances/distances"].set_index("row")
    rows = scale(load_iris().data)[[int(name.split()[1]) - 1 for name in table.index]]
    assert table.to_numpy() == approx(cdist(rows, rows))
    assert "20 of 150 rows" in done.findings[0]


@pytest.mark.parametrize(
    ("options", "values", "said"),
    [
        ({"measure": "jaccard"}, ["Y", "N", "N"], "`present: [Yes]`"),
        ({"measure": "jaccard"}, [0, 1, 2], "'a' holds 2, and jaccard needs 0 or 1"),
        ({"present": ["Yes"]}, ["yes", "no", "no"], "No column holds 'Yes'. Did you mean 'yes'?"),
        ({"present": ["Y"]}, ["Y", None, "Y"], "in 'a'"),
        ({"measure": "kullback_leibler"}, [1, -1], "0 or more"),
        ({}, ["Y", "N", "N"], "distances needs numbers"),
        ({}, [1], "needs at least 2 rows, and has 1"),
    ],
)
def test_mistakes(mistakes, options, values, said):
    assert said in mistakes(typed(options, a=values))
