import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from assay.course.trees.id3 import ID3Classifier


def test_it_is_an_ordinary_estimator():
    check_estimator(ID3Classifier(), on_skip=None)


@pytest.mark.parametrize("options", [{"max_depth": 2}, {"ccp_alpha": 0.03}, {"ccp_alpha": 0.1}])
def test_on_numbers_it_is_cart_by_entropy(options):
    X, y = make_classification(300, 5, n_informative=3, n_classes=3, random_state=1)
    ours = ID3Classifier(**options).fit(X, y)
    theirs = DecisionTreeClassifier(criterion="entropy", random_state=0, **options).fit(X, y)
    assert ours.get_n_leaves() == theirs.get_n_leaves()
    assert ours.predict_proba(X) == approx(theirs.predict_proba(X))


def test_importances_are_shares_of_the_entropy_removed():
    tree = ID3Classifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], list("aabc"))
    assert tree.feature_importances_ == approx([1 / 1.5, 0.5 / 1.5])


@given(
    st.dictionaries(st.tuples(st.sampled_from("abc"), st.floats(-9, 9)), st.booleans(), min_size=1)
)
def test_it_learns_any_table_that_does_not_contradict_itself(answers):
    table, y = pd.DataFrame(list(answers), columns=["word", "size"]), list(answers.values())
    assert ID3Classifier().fit(table, y).predict(table).tolist() == y


def test_a_new_category_gets_the_commonest_answer():
    tree = ID3Classifier().fit(pd.DataFrame({"a": pd.Categorical(list("uuv"))}), [1, 1, 0])
    assert tree.predict_proba(pd.DataFrame({"a": ["w"]})) == approx(np.array([[1 / 3, 2 / 3]]))
