import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.datasets import load_diabetes, load_wine
from sklearn.feature_selection import f_classif

FILTERS = ["dependence", "information", "distance", "consistency"]
WRAPPERS = ["forward", "backward", "bidirectional", "random", "exhaustive"]
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 4)), columns=list("abcd"))


def selecting(*before, model="LinearRegression", y=TABLE.b + TABLE.d, more=None, **options):
    columns = TABLE.assign(y=y, **more or {}).to_dict("list")
    steps = [*before, {"select_features": options}, {"fit": {"model": model}}]
    return {"data": {"columns": columns}, "target": "y", "steps": steps}


@pytest.mark.parametrize("method", [*FILTERS, *WRAPPERS, "embedded"])
def test_each_method_finds_what_matters_and_is_saved(run, method):
    done = run(selecting(method=method, k=2))
    assert sorted(done.metrics["select_features"]["selected"]) == ["b", "d"]
    assert done.model.predict(TABLE) == approx(TABLE.b + TABLE.d)


@pytest.mark.parametrize("method", ["dependence", "forward", "backward", "exhaustive", "embedded"])
def test_without_k_it_finds_the_number_for_classes(run, method):
    y = np.where(TABLE.c > 0, "high", "low")
    done = run(
        selecting(method=method, model="GaussianNB", y=y, more={"c": TABLE.c + 3 * (TABLE.c > 0)})
    )
    assert done.metrics["select_features"]["selected"] == ["c"]


def test_selecting_from_noise_scores_no_better_than_chance(run):
    assert run("selection_on_noise").metrics["cross_validate"]["accuracy"] == approx(0.5, abs=0.17)


def test_the_wine_ranking_is_scikit_learns(run):
    found = run("feature_filters", "select_features.method=dependence").metrics["select_features"]
    assert list(found["scores"].values()) == approx(
        sorted(f_classif(*load_wine(return_X_y=True))[0])[::-1]
    )
    assert found["selected"] == ["Flavanoids", "Proline", "OD"]


def test_the_diabetes_search_keeps_the_two_strongest(run):
    strongest = load_diabetes(as_frame=True).frame.corr()["target"].nlargest(3).index[1:]
    assert set(strongest) < set(run("feature_wrappers").metrics["select_features"]["selected"])


def test_it_chooses_among_encoded_columns(run):
    word = np.where(TABLE.a > 1, "u", np.where(TABLE.a > 0, "v", "w"))
    done = run(
        selecting(
            "encode", y=(word == "v") + TABLE.b / 99, more={"word": word}, k=1, method="forward"
        )
    )
    assert done.metrics["select_features"]["selected"] == ["word_v"]


@pytest.mark.parametrize(
    ("experiment", "told"),
    [
        (
            selecting(y=TABLE.b)
            | {"steps": [{"select_features": {"method": "forward", "model": "GammaRegressor"}}]},
            "GammaRegressor could not be fitted",
        ),
        (selecting(k=5), "only 4 numeric columns"),
        (selecting(k=4, method="forward"), "needs more columns"),
        (selecting(method="random", tries=5000), "over 20,000 fits"),
    ],
)
def test_mistakes_are_told(mistakes, experiment, told):
    assert told in mistakes(experiment)


def test_a_search_gets_past_a_column_that_never_varies(run):
    experiment = selecting(
        y=np.where(TABLE.a > 0, "p", "q"),
        model="GaussianNB",
        more={"flag": 0},
        k=1,
        method="forward",
    )
    assert run(experiment).metrics["select_features"]["selected"] == ["a"]
