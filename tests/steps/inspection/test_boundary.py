"""The classifiers of the shipped experiments, and the regions that they draw."""

import pytest
from pytest import approx
from sklearn.datasets import make_moons
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

CORNERS = {"u": [10, 10, 30, 30], "v": [-1, 1, -1, 1], "word": list("ppqp"), "y": list("abbb")}


def drawn(*steps):
    return {"data": {"columns": CORNERS}, "target": "y", "steps": list(steps)}


def test_the_nearest_corner_takes_a_quarter_of_the_plane(run):
    fit = {"fit": {"model": {"KNeighborsClassifier": {"n_neighbors": 1}}}}
    done = run(drawn({"drop": {"columns": "word"}}, "scale", fit, "boundary"))
    assert done.metrics["boundary"]["area"]["KNeighborsClassifier"] == {"a": 0.25, "b": 0.75}


def test_other_columns_are_held_still_and_it_says_so(run):
    done = run(drawn("encode", {"boundary": {"models": ["DecisionTreeClassifier"]}}))
    assert "fixes word at p" in done.sections[-1]["notes"][0]


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({}, "needs `models`"),
        ({"models": ["ID3Classifier"], "columns": "u"}, "two numeric columns"),
    ],
)
def test_mistakes_are_told(mistakes, options, told):
    assert told in mistakes(drawn({"boundary": options}))


def test_the_svms_confusion_matrix(run):
    assert run("svm_confusion").metrics["evaluate"]["confusion"] == [[12, 1], [2, 10]]


def test_naive_bayes_by_hand(run):
    no, yes = 5 / 14 * 3 / 5 * 1 / 5 * 4 / 5 * 3 / 5, 9 / 14 * 2 / 9 * 3 / 9 * 3 / 9 * 3 / 9
    (table,) = (t for name, t in run("naive_bayes_tennis").tables.items() if "predict_" in name)
    assert table["probability_no"][0] == approx(no / (no + yes))


def test_on_the_moons_curved_boundaries_win(run):
    scores = run("decision_boundaries").metrics["compare_models"]["scores"]
    model, folds = (
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
        StratifiedKFold(shuffle=True, random_state=0),
    )
    theirs = cross_val_score(model, *make_moons(200, noise=0.25, random_state=0), cv=folds).mean()
    assert scores["KNeighborsClassifier"]["accuracy"] == approx(theirs)
    straight = ("Perceptron", "LogisticRegression", "LinearDiscriminantAnalysis")
    assert max(scores[name]["accuracy"] for name in straight) < scores["SVC"]["accuracy"]


def test_the_vote_of_all_hypotheses_beats_any_one_and_is_saved(run):
    done = run("bayes_optimal")
    assert done.metrics["compare_models"]["best"] == "BayesianLines(rule=optimal)"
    assert done.model.estimator.votes_.sum() == approx(1)


def test_winnow_finds_the_three_switches_and_is_saved(run):
    done = run("winnow")
    assert done.metrics["compare_models"]["best"] == "Winnow"
    assert set(done.model.estimator.weights_.argsort()[-3:]) == {0, 1, 2}


def test_fishers_lines_part_the_irises(run):
    assert run("fisher_iris").metrics["evaluate"]["accuracy"] > 0.9


def test_only_squares_part_a_ring_from_its_middle(run):
    assert run("polynomial_classifier").metrics["evaluate"]["accuracy"] > 0.9
    assert (
        run("polynomial_classifier", "transform.enabled=false").metrics["evaluate"]["accuracy"]
        < 0.65
    )
