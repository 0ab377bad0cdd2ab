"""On a target of pure noise, no step and no split inside a model finds skill."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingRegressor

import assay as api
from assay.engine import registry
from assay.index import modules
from assay.models import estimators
from assay.models.fitting import fitted_copy
from assay.models.groups import Groups
from assay.models.model import task_of
from assay.signatures import parameters

SPLITS = {
    "group": {"split": {"group": "unit", "test": 0.4}},
    "time": {"split": {"time": "unit", "test": 0.4}},
    "copies": {"split": {"test": 0.4}},
}
MEMORY = {"KNeighborsClassifier": {"n_neighbors": 1}}


def noise(kind="group", units=100, each=5):
    """Rows of one unit look alike and share a random target, so a memory passes for skill."""
    random = np.random.default_rng(1)
    rows = pd.DataFrame(random.normal(size=(units, 4)), columns=[*"abcd"])
    rows = rows.assign(y=random.permutation(np.arange(units) % 2)).loc[rows.index.repeat(each)]
    if kind != "copies":
        rows[[*"abcd"]] += random.normal(0, 0.01, (len(rows), 4))
        rows["unit"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rows.index, "D")
    return rows.sample(frac=1, random_state=0).reset_index(drop=True)


def run(rows, *steps, **top):
    return api.run({"target": "y", "steps": list(steps)} | top, data=rows, cache=False, jobs=1)


def _judges_a_model(name):
    step = registry.get(name)
    options = parameters(step.function).keys()
    is_supervised = any(
        topic in modules("STEPS")[name] for topic in ("supervised", "selection", "inspection")
    )
    return is_supervised and (step.role == "score" or {"folds", "validation"} & options)


@pytest.mark.parametrize("kind", SPLITS)
@pytest.mark.parametrize("name", [name for name in modules("STEPS") if _judges_a_model(name)])
def test_no_step_finds_skill(name, kind):
    step, tree = registry.get(name), "DecisionTreeClassifier"
    values = {
        "model": tree,
        "models": [tree, MEMORY],
        "grid": {"model.max_depth": [2, 30]},
        "sizes": 2,
    }
    options = {key: values[key] for key in parameters(step.function) if key in values}
    before = [{"fit": {"model": tree}}] if "model" in step.needs else []
    done = run(noise(kind), SPLITS[kind], *before, {name: options})
    held_out = [
        table[column].max()
        for address, table in done.tables.items()
        for column in {"accuracy", "validation"} & {*table}
        if address.startswith(name) and "fold" not in table
    ]
    held_out += [done.metrics[name].get("accuracy", 0)]
    held_out += [0.5 + one for one in done.metrics[name].get("importance", {}).values()]
    assert 0 < max(held_out) < 0.72  # a leak gives 1
    if "baseline" in done.metrics[name]:
        assert any(
            "not significantly better than the baseline" in caution for caution in done.cautions
        )


def _splitting_inside():
    for name, kind in estimators.every().items():
        known = estimators.options_of(kind)
        if not {"cv", "validation_fraction"} & known.keys() or not kind.__module__.startswith(
            "sklearn"
        ):
            continue
        member = "DecisionTreeRegressor" if "Regressor" in name else "DecisionTreeClassifier"
        values = {
            "estimator": member,
            "estimators": [member],
            "early_stopping": True,
            "n_iter_no_change": 3,
        }
        values |= {"n_estimators": 12, "cv": 3, "n_features_to_select": 1}
        if not name.startswith(("MultiTask", "Graphical", "PassiveAggressive")):
            yield name, {key: one for key, one in values.items() if key in known}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["group", "time"])
@pytest.mark.parametrize(("name", "options"), dict(_splitting_inside()).items())
def test_no_split_inside_a_model_parts_a_unit(name, options, kind, monkeypatch):
    rows = noise(units=30)
    units = Groups(kind, pd.factorize(rows.pop("unit"), sort=True)[0], 0)
    estimator, seen = estimators.build({name: options}, 0), []
    y = rows.pop("y").to_numpy(float if task_of(estimator) == "regression" else int)
    for method in ("k_fold", "forward", "held_out"):
        real = getattr(Groups, method)

        def spy(self, *arguments, real=real):
            made = real(self, *arguments)
            seen.extend(made if isinstance(made, list) else [made])
            return made

        monkeypatch.setattr(Groups, method, spy)
    fitted = fitted_copy(estimator, rows, y, units, np.ones(len(y)))
    assert seen
    for train, test in seen:
        assert not set(units.codes[train]) & set(units.codes[test])
        if kind == "time" and len(seen) == 1:
            assert units.codes[train].max() < units.codes[test].min()
    kept, written = (one.get_params(deep=False) | {"cv": None} for one in (fitted, estimator))
    assert str(kept) == str(written)
    if is_classifier(estimator):
        assert set(fitted.predict(rows)) <= {0, 1}


@pytest.mark.parametrize("kind", SPLITS)
@pytest.mark.parametrize(
    "model",
    [
        {"StackingClassifier": {"estimators": [MEMORY, "CalibratedClassifierCV"]}},
        {"CalibratedClassifierCV": {"estimator": MEMORY}},
        {"HistGradientBoostingClassifier": {"early_stopping": True, "n_iter_no_change": 2}},
        {"GradientBoostingClassifier": {"n_iter_no_change": 2}},
    ],
    ids=lambda model: next(iter(model)),
)
def test_no_model_grows_sure_of_noise(model, kind):
    done = run(noise(kind), SPLITS[kind], {"fit": {"model": model}}, "evaluate")
    assert done.metrics["evaluate"]["log_loss"] < 0.85  # guessing gives 0.69, and a leak over 1.2
    assert len(done.model.predict(noise(kind)[[*"abcd"]])) == 500  # it was saved, and loads


def test_a_target_encoder_never_sees_its_own_group():
    rows = noise().assign(shop=lambda rows: rows["unit"].dt.day_of_year.astype(str) + "x")
    encode = {"transform": {"model": "TargetEncoder", "columns": ["shop"]}}
    done = run(rows, SPLITS["group"], encode, {"fit": {"model": "LogisticRegression"}})
    assert done.metrics["fit"]["coefficients"]["shop"] < 1


def test_early_stopping_watches_the_latest_rows_on_the_targets_log():
    rows = noise(units=60, each=1).assign(y=lambda rows: np.exp(rows["a"])).sort_values("unit")
    options = {"early_stopping": True, "min_samples_leaf": 3, "random_state": 0}
    fit = {"model": {"HistGradientBoostingRegressor": options}, "target_transform": "log"}
    done = run(rows, {"split": {"time": "unit", "test": 1 / 6}}, {"fit": fit})
    x, y = rows[[*"abcd"]], np.log(rows["y"])
    right = HistGradientBoostingRegressor(**options).fit(
        x[:45], y[:45], X_val=x[45:50], y_val=y[45:50]
    )
    assert done.model.predict(x) == pytest.approx(np.exp(right.predict(x)))


@pytest.mark.parametrize(
    "model",
    [
        {"VotingClassifier": {"estimators": [{"MLPClassifier": {"early_stopping": True}}]}},
        {"AdaBoostClassifier": {"estimator": "RidgeClassifierCV"}},
        {"BaggingClassifier": {"estimator": {"SVC": {"probability": True}}}},
    ],
)
def test_a_split_that_cannot_follow_is_refused(model):
    with pytest.raises(ValueError, match="on rows drawn at random, but the rows are split by"):
        run(noise(), SPLITS["group"], {"fit": {"model": model}})


def test_an_svm_is_calibrated_on_whole_groups():
    fit = {"fit": {"model": {"SVC": {"probability": True, "gamma": 5}}}}
    model = run(noise(), SPLITS["group"], fit).model
    assert model.name == "CalibratedClassifierCV"
    assert model.estimator.estimator.gamma == 5


def test_a_search_for_features_follows_the_groups():
    search = {"select_features": {"method": "exhaustive", "model": MEMORY}}
    assert (
        run(noise(), SPLITS["group"], search, task="classification")
        .tables["select_features/subsets"]["accuracy"]
        .max()
        < 0.72
    )


@pytest.mark.parametrize(("size", "kind"), [(60, "cluster-crv3"), (1500, "cluster")])
def test_standard_errors_are_clustered_as_statsmodels_does(size, kind):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(size, 5)), columns=[*"abcdy"])
    rows["unit"] = rows.index // 3
    done = run(rows, SPLITS["group"], {"fit": {"model": "LinearRegression"}}, "evaluate")
    rows = rows.drop(done.tables["evaluate/predictions"]["row"] - 1)
    clustered = {"cov_type": kind, "cov_kwds": {"groups": pd.factorize(rows["unit"])[0]}}
    right = sm.OLS(rows["y"], sm.add_constant(rows[[*"abcd"]])).fit(use_t=True, **clustered)
    assert done.metrics["fit"]["p_values"] == pytest.approx(right.pvalues.iloc[1:].to_dict())


def test_rows_that_agree_by_chance_are_no_copies():
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (300, 4)), columns=[*"abcy"])
    done = run(rows, "split", {"fit": {"model": "GaussianNB"}}, "evaluate")
    assert done.metrics["split"]["test_rows"] == 60
    assert not any("repeat" in caution for caution in done.cautions)


def test_leaving_one_out_leaves_its_copies_out_too():
    left_out = {"cross_validate": {"model": "KNeighborsRegressor", "folds": "leave_one_out"}}
    assert run(noise("copies", units=20), left_out).metrics["cross_validate"]["r2"] < 0
