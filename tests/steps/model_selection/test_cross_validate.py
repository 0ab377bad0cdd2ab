"""Splits, folds, tuning and thresholds, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import datasets, model_selection
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import assay as api
from assay import locations

FIVE = StratifiedKFold(5, shuffle=True, random_state=0)


def test_six_classifiers_on_wine(run):
    x, y = datasets.load_wine(return_X_y=True)
    seeded = DecisionTreeClassifier, RandomForestClassifier, SGDClassifier
    models = [LogisticRegression(), KNeighborsClassifier(), GaussianNB()]
    expected = {
        type(model).__name__: cross_val_score(make_pipeline(StandardScaler(), model), x, y, cv=FIVE)
        for model in [*models, *(kind(random_state=0) for kind in seeded)]
    }
    done = run("classifiers_wine")
    found = done.metrics["compare_models"]
    for name, scores in expected.items():
        assert found["scores"][name]["accuracy"] == approx(scores.mean())
        assert found["scores"][name]["accuracy_std"] == approx(scores.std(ddof=1))
    assert found["best"] == done.model.name == max(expected, key=lambda one: expected[one].mean())


def test_ways_of_resampling(run):
    x, y = datasets.load_iris(return_X_y=True)
    schemes = {
        "k_fold": model_selection.RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0),
        "random_splits": model_selection.StratifiedShuffleSplit(30, test_size=0.25, random_state=0),
        "leave_one_out": model_selection.LeaveOneOut(),
    }
    done = run("resampling")
    for name, folds in schemes.items():
        expected = cross_val_score(GaussianNB(), x, y, cv=folds).mean()
        assert done.metrics[name]["accuracy"] == approx(expected)
    drawn = done.tables["bootstrap/folds"]
    assert set(drawn["train_rows"]) == {150}
    assert drawn["test_rows"].mean() / 150 == approx(np.exp(-1), abs=0.02)


def test_folds_by_time_learn_from_the_past_alone(run):
    file = locations.PACKAGE / "data/shipped/auto_mpg.csv"
    cars = pd.read_csv(file, na_values="?").query("`model year` < 80")
    cars, expected = cars[["weight", "horsepower", "model year", "mpg"]], []
    for year in (72, 74, 76, 78):
        past = cars[cars["model year"] < year]
        next_two = cars[cars["model year"].isin([year, year + 1])]
        past, next_two = (rows.fillna(past.median()) for rows in (past, next_two))
        line = LinearRegression().fit(past.iloc[:, :3], past["mpg"])
        expected.append(line.score(next_two.iloc[:, :3], next_two["mpg"]))
    assert run("folds_by_time").tables["cross_validate/folds"]["r2"].tolist() == approx(expected)


def test_a_group_stays_on_one_side_of_the_split_and_of_every_fold(run):
    """Each patient's class is a coin toss, so only a patient who was seen before can be told."""
    random, patient = np.random.default_rng(0), np.arange(600) // 6
    columns = {
        "patient": patient,
        "x": random.normal(size=100)[patient] + random.normal(0, 1e-6, 600),
        "y": random.choice(["a", "b"], 100)[patient],
    }
    model = {"model": {"KNeighborsClassifier": {"n_neighbors": 1}}}
    steps = [{"split": {"test": 0.4}}, {"cross_validate": model}, {"fit": model}, "evaluate"]
    experiment = {"data": {"columns": columns}, "target": "y", "id": "patient", "steps": steps}
    shuffled, grouped = run(experiment), run(experiment, "split.group=patient")
    for step in ("cross_validate", "evaluate"):
        assert shuffled.metrics[step]["accuracy"] > 0.9 > 0.7 > grouped.metrics[step]["accuracy"]
    assert "Split with `group: patient`" in " ".join(shuffled.cautions)


def test_rows_sorted_by_class_give_every_fold_every_class(run):
    done = run("data: iris\nsteps: [split, cross_validate: {model: DummyClassifier, folds: 4}]")
    assert done.tables["cross_validate/folds"]["accuracy"].tolist() == approx([1 / 3] * 4)


@pytest.mark.parametrize("step", ["split", "cross_validate: {model: GaussianNB, folds: 2}"])
def test_a_class_of_one_row_is_named(mistakes, step):
    data = "data: {columns: {x: [1, 2, 3, 4, 5, 6, 7], y: [a, a, a, b, b, b, c]}}\ntarget: y"
    assert "Class 'c' has 1 row" in mistakes(f"{data}\nsteps: [{step}]")


def test_one_failed_model_loses_no_other(assay, write):
    text = "extends: classifiers_wine\nset: {compare_models.models.4: MultinomialNB}"
    finished = assay("run", write("a.yaml", text), "--jobs", 1)
    done = api.load(finished.folder)
    assert finished.status != 0 and len(done.metrics["compare_models"]["scores"]) == 5
    assert "MultinomialNB could not be fitted: Negative values" in finished.err
    assert "Negative values" in (done.folder / "report.html").read_text()


def test_a_grid_search(run):
    x, benign = datasets.load_breast_cancer(return_X_y=True)
    rows = model_selection.train_test_split(
        range(len(x)), test_size=0.25, random_state=0, stratify=1 - benign
    )
    train, test = map(sorted, rows)
    grid = {"svc__C": [0.1, 1, 10, 100, 1000], "svc__gamma": [0.0001, 0.001, 0.01, 0.1]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=FIVE)
    search.fit(x[train], benign[train])
    found = run("tuning_grid").metrics
    assert list(found["tune"]["best"].values()) == list(search.best_params_.values())
    assert found["tune"]["accuracy"] == approx(search.best_score_)
    assert found["evaluate"]["accuracy"] == approx(search.score(x[test], benign[test]))


def test_a_nested_search(run):
    x, y = datasets.make_classification(80, 10, flip_y=1.0, random_state=0)
    four = StratifiedKFold(4, shuffle=True, random_state=0)
    grid = {"n_neighbors": [1, 2, 3, 5, 7, 9, 13, 17, 23, 31], "p": [1, 2]}

    def first_of_the_best(results):  # unrounded, the order of a sum would break ties
        return results["mean_test_score"].round(10).argmax()

    search = GridSearchCV(KNeighborsClassifier(), grid, cv=four, refit=first_of_the_best)
    expected = cross_val_score(search, x, y, cv=four).mean()
    assert run("tuning_nested").metrics["tune"]["nested"]["accuracy"] == approx(expected)


def test_a_random_search_varies_the_recipe_too_and_keeps_the_least_error(run):
    done = run("tuning_random")
    tried, best = done.tables["tune/settings"], done.metrics["tune"]["best"]
    assert set(tried["scale.method"]) == {"zscore", "range"}
    assert tried["model.n_neighbors"].between(1, 60).all() and len(tried) == 15
    assert done.metrics["tune"]["mae"] == approx(tried["mae"].min())
    scaler = {"zscore": "StandardScaler", "range": "MinMaxScaler"}[best["scale.method"]]
    assert type(done.model.pipeline["scale"]).__name__ == scaler


def test_the_threshold_is_the_cheapest_on_out_of_fold_predictions(run):
    x, y = datasets.make_classification(
        3000, 8, n_informative=4, weights=[0.94], class_sep=1.2, random_state=0
    )
    rows = model_selection.train_test_split(range(3000), test_size=0.3, random_state=0, stratify=y)
    train, test = map(sorted, rows)
    chances = model_selection.cross_val_predict(
        LogisticRegression(), x[train], y[train], cv=FIVE, method="predict_proba"
    )[:, 1]

    def cost(true, flagged):
        return np.mean(10 * (true & ~flagged) + (~true & flagged))

    found = run("threshold_imbalanced").metrics
    assert found["threshold"]["cost"] == approx(
        min(cost(y[train] == 1, chances >= t) for t in chances)
    )
    later = LogisticRegression().fit(x[train], y[train]).predict_proba(x[test])[:, 1]
    assert found["evaluate"]["cost"] == approx(
        cost(y[test] == 1, later >= found["threshold"]["threshold"])
    )


EVERY_CHOICE = """
data: rows.csv
target: y
steps:
  - split: {test: 0.25, time: day}
  - profile
  - associations
  - impute
  - scale
  - encode
  - select_features: {k: 5}
  - reduce: {model: {PCA: {n_components: 4}}}
  - cross_validate: {model: GaussianNB, folds: 3}
  - learning_curve: {model: GaussianNB, folds: 2}
  - compare_models: {models: [GaussianNB, KNeighborsClassifier], folds: 3}
  - tune: {model: LogisticRegression, grid: {model.C: [0.01, 1], scale.method: [zscore, range]}}
  - threshold
  - explain: {folds: 2, repeats: 1}
  - evaluate
"""


def test_other_test_rows_change_nothing_but_evaluate(run):
    x, y = datasets.make_classification(240, 6, weights=[0.6], random_state=0)
    rows = pd.DataFrame(x).add_prefix("x").assign(day=range(240), y=np.array(["no", "yes"])[y])
    rows = rows.assign(x0=rows["x0"].mask(rows.index % 9 == 0), kind=["p", "q", "r"] * 80)
    changed = rows.copy()
    changed.loc[180:, "x0":"x5"] = np.random.default_rng(0).normal(50, 9, (60, 6))
    changed.loc[180:, ["kind", "y"]] = "new", "yes"
    done = []
    for table in rows, changed:
        table.to_csv("rows.csv", index=False)
        done.append(run(EVERY_CHOICE))
    first, second = done
    assert [step for step in first.metrics if first.metrics[step] != second.metrics[step]] == [
        "evaluate"
    ]
    for name, table in first.tables.items():
        assert name.startswith("evaluate/") or table.equals(second.tables[name]), name
    assert api.predict(first, rows).equals(api.predict(second, rows))
