"""Units, origins, names and order change no conclusion, in any supervised step."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.preprocessing import PolynomialFeatures

import assay as api
from assay.engine import registry
from assay.index import modules
from assay.models import estimators, unpenalised
from assay.signatures import REQUIRED, parameters

TOPICS = ("supervised", "model_selection", "inspection", "select_features")
LINEAR = {"kind": {"LogisticRegression": {"penalty": "none"}}, "price": "LinearRegression"}
TREE = {"kind": "DecisionTreeClassifier", "price": "DecisionTreeRegressor"}
# These are meant to be in the columns' units, or to list the classes in order.
IN_UNITS = ("coefficients", "intercept", "standard_errors", "dependence", "confusion", "area")


def table(rows=120):
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, rows)).round(2)
    kind = np.where(a + b + random.normal(size=rows) > 0.5, "cat", "dog")
    price = 50 + 3 * a + 2 * b + random.normal(size=rows)
    return pd.DataFrame({"day": range(rows), "a": a, "b": b, "c": c, "kind": kind, "price": price})


def changed(rows):
    """Every change at once."""
    rows = rows.assign(
        a=rows["a"] * 1e9, b=rows["b"] + 2000, kind=rows["kind"].replace("cat", "zebra")
    )
    return rows.iloc[::-1, ::-1]


def run(rows, target, steps):
    rows = rows.drop(columns=[name for name in LINEAR if name != target], errors="ignore")
    return api.run({"target": target, "steps": steps}, data=rows, cache=False, jobs=1)


def written(name, target):
    """The step with a linear model wherever it takes one, after what it needs."""
    step, model = registry.get(name), LINEAR[target]
    values = {"model": model, "models": [model], "grid": {"model.fit_intercept": [True]}}
    wanted = [key for key, one in parameters(step.function).items() if one.default is REQUIRED]
    if not set(wanted) <= values.keys():
        return None
    if step.check_model and target == "price":
        model = {TREE[target]: {"max_depth": 3, "min_samples_leaf": 9}}
    before = [{"fit": {"name": "first", "model": model}}] if "model" in step.needs else []
    return [*before, {name: {key: values[key] for key in wanted}}]


def assert_the_same(target, steps, name):
    # Folds by group do not depend on the rows' order.
    steps = [{"split": {"group": "day"}}, *steps]
    other = changed(table())
    if name == "learning_curve":  # it draws rows by their position
        other = other[::-1]
    first, second = (run(rows, target, steps).flat_metrics for rows in (table(), other))
    kept = {key: one for key, one in first.items() if not set(key.split(".")) & set(IN_UNITS)}
    assert any(key.startswith(name) for key in kept)
    for key, value in kept.items():
        if ".importance." in key:  # other rows are shuffled
            assert second[key] == pytest.approx(value, rel=0.5, abs=0.06), key
        elif np.asarray(value).dtype.kind == "f":
            assert second[key] == pytest.approx(value, rel=1e-4, abs=1e-7), key
        else:
            assert sorted(np.ravel(second[key])) == sorted(np.ravel(value)), key


def _applies(name, target):
    step = registry.get(name)
    is_ours = any(topic in modules("STEPS")[name] for topic in TOPICS) and step.role != "refit"
    for_classes = name in ("threshold", "boundary")
    suits = target == "kind" if for_classes else target == "price" or not step.check_model
    return is_ours and suits and name != "boundary" and written(name, target)


@pytest.mark.parametrize(
    ("name", "target"),
    [(name, target) for name in modules("STEPS") for target in LINEAR if _applies(name, target)],
)
def test_no_step_minds_units_names_or_order(name, target):
    assert_the_same(target, written(name, target), name)


@pytest.mark.parametrize(
    "method", get_args(parameters(registry.get("select_features").function)["method"].annotation)
)
def test_no_method_of_selection_minds_them(method):
    options = {"method": method, "k": 2} | (
        {"model": "LinearRegression"} if method == "embedded" else {}
    )
    for rows in table(), changed(table()):
        done = run(rows.drop(columns="day"), "price", [{"select_features": options}])
        assert set(done.metrics["select_features"]["selected"]) == {"a", "b"}


def _without_penalty():
    for name, kind in estimators.every().items():
        if name.startswith("PassiveAggressive"):  # deprecated
            continue
        known = estimators.options_of(kind)
        if not any(one.default is one.empty for one in known.values()) and "fit_intercept" in known:
            options = {"alpha": 0} if "alpha" in known else {"C": np.inf} if "C" in known else {}
            if unpenalised.is_unpenalised(kind(**options)):
                yield {name: options}


@pytest.mark.parametrize("model", list(_without_penalty()), ids=str)
@pytest.mark.parametrize("inside", ["", "Voting", "Bagging"])
def test_no_model_without_a_penalty_minds_them(model, inside):
    target, ending = (
        ("kind", "Classifier") if "LogisticRegression" in model else ("price", "Regressor")
    )
    if inside:
        options = (
            {"estimators": [model]}
            if inside == "Voting"
            else {"estimator": model, "bootstrap": False, "n_estimators": 1}
        )
        model = {inside + ending: options}
    steps = [{"fit": {"model": model}}, "evaluate"]
    rows = table().drop(columns="day")
    first, second = (run(one, target, steps).metrics["evaluate"] for one in (rows, changed(rows)))
    for score in [name for name in ("log_loss", "accuracy", "mse") if first.get(name)]:
        assert second[score] == pytest.approx(first[score], rel=1e-5)


def test_a_column_of_years_counts_beside_one_of_dollars(run):
    steps = [{"keep": {"columns": ["GDP", "Year"]}}, {"filter": {"where": "GDP > 0"}}]
    steps.append({"fit": {"model": "LinearRegression"}})
    done = run({"data": "world_economy", "target": "Population", "steps": steps})
    assert done.metrics["fit"]["coefficients"]["Year"] == pytest.approx(-2_646_689, rel=1e-6)
    assert done.metrics["fit"]["p_values"]["Year"] == pytest.approx(2e-13, rel=0.5)


@pytest.mark.parametrize("options", [{"C": np.inf}, {"penalty": "none"}, {"penalty": None}])
def test_logistic_regression_reaches_statsmodels_answer_on_raw_columns(options):
    rows = table(600).eval("a = 5e4 + 2e4 * a\nb = 2010 + 5 * b").drop(columns="day")
    found = run(rows, "kind", [{"fit": {"model": {"LogisticRegression": options}}}]).metrics["fit"]
    right = sm.Logit(rows["kind"] == "cat", sm.add_constant(rows[[*"abc"]])).fit(disp=False)
    assert found["coefficients"] == pytest.approx(right.params.iloc[1:].to_dict(), rel=1e-6)
    assert found["p_values"] == pytest.approx(right.pvalues.iloc[1:].to_dict(), rel=1e-4, abs=0)


def test_a_cubic_in_calendar_years_is_fitted_whole():
    rows = table().assign(year=lambda rows: 1900 + rows["day"])[["year", "price"]]
    cubic = {"transform": {"model": {"PolynomialFeatures": {"degree": 3}}}}
    done = run(rows, "price", [cubic, {"fit": {"model": "LinearRegression"}}, "evaluate"])
    right = sm.OLS(rows["price"], PolynomialFeatures(3).fit_transform(rows[["year"]] - 1960)).fit()
    assert done.metrics["evaluate"]["r2"] == pytest.approx(right.rsquared)


def test_one_hot_columns_keep_small_coefficients():
    rows = table().assign(a=lambda rows: rows["a"] * 1e9, shop=[*"xyz"] * 40)
    done = run(rows, "price", ["encode", {"fit": {"model": "LinearRegression"}}])
    assert max(map(abs, done.metrics["fit"]["coefficients"].values())) < 10


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        (1, 0, 1),
        (0, 1, 1),
        (1, -1, 1),
        ("Yes", "No", "Yes"),
        ("true", "false", "true"),
        ("a", "b", "b"),
        ("b", "a", "a"),
    ],
)
def test_the_positive_class_is_yes_or_else_the_rarer(common, rare, positive):
    rows = table(61).assign(kind=[common, rare] * 30 + [common])
    for seed in range(3):
        steps = [{"split": {"stratify": False}}, {"fit": {"model": "GaussianNB"}}]
        done = api.run(
            {"target": "kind", "seed": seed, "steps": steps}, data=rows, cache=False, jobs=1
        )
        assert str(done.model.positive).lower() == str(positive).lower()


@pytest.mark.parametrize("classes", [(-1, 1), (1e19, 2e19)])
def test_classes_stay_as_they_are_written(classes):
    rows = table().assign(kind=lambda rows: np.where(rows["a"] > 0, *classes))[["a", "kind"]]
    done = run(rows, "kind", ["split", {"fit": {"model": "LabelSpreading"}}, "evaluate"])
    assert done.metrics["evaluate"]["accuracy"] > 0.9
    assert np.shape(done.metrics["evaluate"]["confusion"]) == (2, 2)


def test_a_penalised_fit_that_stops_short_in_silence_is_told():
    rows = table(600).eval("a = 5e7 + 2e7 * a\nb = 2010 + 5 * b").drop(columns="day")
    fit = {"fit": {"model": "LogisticRegression"}}
    assert "before it converged" in " ".join(run(rows, "kind", [fit]).cautions)
    assert not run(rows, "kind", ["scale", fit]).cautions


@pytest.mark.parametrize("change", ["a = a * 1e-9", "a = a + 1.7e9"])
def test_trees_see_a_column_that_is_finer_than_their_digits(change):
    rows = table().drop(columns="day")
    tree = {"fit": {"model": {"DecisionTreeRegressor": {"max_depth": 2}}}}
    steps = [{"select_features": {"method": "embedded", "k": 2}}, tree, "show_tree", "evaluate"]
    first, second = (run(one, "price", steps).metrics for one in (rows, rows.eval(change)))
    assert second["select_features"]["selected"] == first["select_features"]["selected"]
    assert second["evaluate"]["r2"] == pytest.approx(first["evaluate"]["r2"])


_NEIGHBOURS = {"model": "KNeighborsRegressor", "grid": {"model.n_neighbors": [1, 5, 60]}}


@pytest.mark.parametrize(
    "step",
    [
        {"select_features": {"method": "forward", "score": "mse"}},
        {"select_features": {"method": "backward", "score": "mae"}},
        {"select_features": {"method": "exhaustive", "score": "mse"}},
        {"select_features": {"method": "embedded", "model": "LassoCV"}},
        {"validation_curve": _NEIGHBOURS | {"score": "mse"}},
        {"bias_variance": _NEIGHBOURS | {"repeats": 10}},
    ],
    ids=str,
)
def test_no_choice_minds_a_target_of_tiny_numbers(step):
    rows, (name,) = table().drop(columns="day"), step
    tiny = rows.eval("price = price * 1e-9")
    first, second = (run(one, "price", [step]).metrics[name] for one in (rows, tiny))
    choice = "selected" if name == "select_features" else "best"
    assert second[choice] == first[choice]


@pytest.mark.parametrize("change", ["price * 1e-13", "price + 1e13"])
@pytest.mark.parametrize("model", ["RandomForestRegressor", "LGBMRegressor", "XGBRegressor"])
def test_trees_learn_a_tiny_or_far_target_as_they_do_any_other(model, change):
    rows = table().drop(columns="day")
    steps = ["split", {"fit": {"model": {model: {"n_estimators": 20}}}}, "evaluate"]
    usual, odd = (run(one, "price", steps) for one in (rows, rows.eval(f"price = {change}")))
    assert odd.model.name == model
    assert odd.metrics["evaluate"]["r2"] == pytest.approx(usual.metrics["evaluate"]["r2"], abs=0.05)
