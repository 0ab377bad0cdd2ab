import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import StratifiedKFold, validation_curve
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

NOISE = np.random.default_rng(0).normal(size=100)


def on(y, step, **options):
    columns = {"x": list(range(len(y))), "y": list(y)}
    return {"data": {"columns": columns}, "target": "y", "steps": [{step: options}]}


def test_the_curves_agree_with_scikit_learn(run):
    found, ks = run("learning_curves").metrics, [1, 3, 7, 15, 31, 63, 127, 5]
    train, validation = validation_curve(
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
        *load_breast_cancer(return_X_y=True),
        param_name="kneighborsclassifier__n_neighbors",
        param_range=ks,
        cv=StratifiedKFold(shuffle=True, random_state=0),
    )
    by_k, by_size = found["validation_curve"], found["learning_curve"]["validation"]
    assert list(by_k["train"].values()) == approx(train.mean(axis=1)[:-1])
    assert list(by_k["validation"].values()) == approx(validation.mean(axis=1)[:-1])
    assert by_size["455"] == approx(validation[-1].mean(), abs=0.002)
    assert by_size["76"] < by_size["455"]


def test_the_smallest_size_has_every_class_of_sorted_rows(run):
    done = run(on("a" * 45 + "b" * 5, "learning_curve", model="LogisticRegression", sizes=10))
    assert list(done.metrics["learning_curve"]["train"]) == [str(n) for n in range(4, 41, 4)]


def test_a_size_that_is_too_small_is_left_out_and_named(run):
    done = run(on("ab" * 10, "learning_curve", model="KNeighborsClassifier", sizes=4))
    assert "leaves out 4 rows" in done.sections[0]["notes"][0]


def test_a_mean_varies_by_the_noise_over_the_rows(run):
    options = {"model": "DummyRegressor", "grid": {"model.strategy": ["mean"]}, "repeats": 200}
    found = run(on(NOISE.tolist(), "bias_variance", **options)).metrics["bias_variance"]
    assert found["variance"]["mean"] == approx(NOISE.var() / 100, rel=0.25)
    assert found["bias"]["mean"] == approx(NOISE.var(), rel=0.05)


def test_a_fixed_answer_is_all_bias(run):
    options = {"model": "DummyClassifier", "grid": {"model.strategy": ["prior"]}}
    found = run(on("aaab" * 10, "bias_variance", **options)).metrics["bias_variance"]
    assert (found["bias"]["prior"], found["variance"]["prior"]) == approx((0.25, 0))


def test_deeper_trees_trade_bias_for_variance(run):
    found = run("bias_variance_trees").metrics["bias_variance"]
    assert found["bias"]["1"] > found["bias"]["4"]
    assert found["variance"]["8"] > 2 * found["variance"]["1"]


@pytest.mark.parametrize(
    ("grid", "told"),
    [
        ({"model.n_neighbors": [1], "model.p": [1]}, "varies one hyperparameter"),
        ({"model.n_neighbors": [1, 99]}, "With model.n_neighbors = 99"),
    ],
)
def test_mistakes_are_told(mistakes, grid, told):
    assert told in mistakes(
        on("ab" * 10, "validation_curve", model="KNeighborsClassifier", grid=grid)
    )
