from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LinearRegression

import assay as api

PAIR = """
data: {path: train.csv, header: false, names: [x, kind, y]}
target: y
steps:
  - filter: {where: x < 90}
  - derive: {columns: {x: x / 10}}
  - split: {test: test.csv}
  - encode
  - fit: {model: DecisionTreeClassifier}
  - evaluate
"""


@pytest.fixture
def pair(write):
    write(
        "train.csv",
        "".join(f"{x},{'ab'[x % 2]},{'low' if x < 10 else 'high'}\n" for x in range(20)),
    )
    return write("test.csv", "1,a,low.\n15,c,high.\n16,b,low.\n99,a,low.\n")


def test_a_second_file_gives_the_test_rows_and_is_edited_alike(run, pair):
    done = run(PAIR)
    assert done.metrics["split"] == {"train_rows": 20, "test_rows": 3}
    assert done.metrics["evaluate"]["accuracy"] == pytest.approx(2 / 3)
    assert run(done.folder).metrics == done.metrics


@pytest.mark.plots
def test_a_pair_of_files_is_verified(run, pair, assay):
    assert assay("verify", run(PAIR).folder).status == 0


def test_a_second_folder_gives_the_test_images(run):
    for folder, size in {"train": 8, "test": 12}.items():
        for name, shade in {"dark": 20, "light": 220}.items():
            Path(folder, name).mkdir(parents=True)
            for n in range(3):
                Image.new("L", (size, size), shade + n).save(f"{folder}/{name}/{n}.png")
    done = run("data: train\nsteps: [split: {test: test}, fit: {model: GaussianNB}, evaluate]")
    assert (done.metrics["split"]["test_rows"], done.metrics["evaluate"]["accuracy"]) == (6, 1)


def test_other_test_rows_are_not_taken_from_the_cache(run, pair):
    run(PAIR, cache=True)
    pair.write_text("1,a,low\n15,b,high\n")
    assert run(PAIR, cache=True).metrics["evaluate"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("text", "told"),
    [("x,kind\n1,a\n", "lacks 'y'"), ("1,a,L\n2,b,H\n", "Spell them alike"), (None, "no data set")],
)
def test_test_rows_that_cannot_be_scored_are_refused(mistakes, pair, text, told):
    pair.write_text(text) if text else pair.unlink()
    assert told in mistakes(PAIR)


def test_groups_keep_their_side_of_a_second_file(run, mistakes, write):
    write("a.csv", "shop,x,y\na,1,2\na,1,2\nb,2,4\nc,3,6\n")
    write("b.csv", "shop,x,y\nd,1,2\nd,4,8\ne,9,18\n")
    steps = "aggregate: {by: shop}, split: {test: b.csv}, fit: {model: Ridge}, evaluate"
    experiment = f"data: a.csv\ntarget: y\nid: shop\nsteps: [{steps}]"
    assert run(experiment).tables["evaluate/predictions"]["true"].tolist() == [5, 18]
    write("b.csv", "shop,x,y\na,1,2\n")
    assert "both training and test rows" in mistakes(experiment)


def test_the_adult_pair(run, shared):
    names = [
        *["age", "work", "weight", "school", "years", "status", "job", "family", "race", "sex"]
    ]
    names += ["gain", "loss", "hours", "land", "income"]
    test = str(shared("wild/adult-test.csv.gz"))
    data = {"path": str(shared("wild/adult-train.csv.gz")), "header": False, "names": names}
    steps = [{"keep": {"columns": "years"}}, {"split": {"test": test}}]
    steps += [{"fit": {"model": "DummyClassifier"}}, "evaluate"]
    done = run({"data": data, "target": "income", "steps": steps})
    assert done.metrics["split"] == {"train_rows": 32561, "test_rows": 16281}
    assert done.metrics["evaluate"]["accuracy"] == pytest.approx(12435 / 16281)
    assert len(api.predict(done, test)) == 16281


@pytest.fixture
def lands():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(1, 9, (40, 3)).round(2), columns=["GDP", "people", "school"])
    rows.to_csv("lands.csv", index=False)
    return rows


def per_head(*more):
    formulas = {"size": "log(people)", "per head": "GDP / people"}
    steps = [{"derive": {"columns": formulas}}, *more, {"fit": {"model": "LinearRegression"}}]
    return {"data": "lands.csv", "target": "per head", "steps": steps}


def test_what_the_target_is_made_from_is_no_feature(run, lands):
    done = run(per_head())
    assert done.model.columns == ["school"]
    assert any("GDP, people and size" in finding for finding in done.findings)
    theirs = LinearRegression().fit(lands[["school"]], lands["GDP"] / lands["people"])
    said = api.predict(done, lands[["school"]])["prediction"]
    np.testing.assert_allclose(said, theirs.predict(lands[["school"]]))
    assert run(done.folder).metrics == done.metrics


def test_a_later_keep_makes_it_a_feature_again(run, lands):
    assert run(per_head({"keep": {"columns": ["size", "school"]}})).model.columns == [
        "school",
        "size",
    ]


@pytest.mark.parametrize("name", ["frugal", "mpg"])
def test_a_condition_is_a_target_of_two_classes(run, name):
    done = run(f"""
        data: auto_mpg
        target: {name}
        positive: false
        steps:
          - derive: {{columns: {{{name}: mpg > 25}}}}
          - keep: {{kind: number}}
          - split
          - impute
          - fit: {{model: GaussianNB}}
        """)
    assert "mpg" not in done.model.columns
    assert (done.model.estimator.classes_.tolist(), done.model.positive) == ([0, 1], 0)


def test_a_target_that_no_step_makes_is_told_once(mistakes, lands):
    told = mistakes(per_head("split") | {"target": "per hed"})
    assert "Did you mean 'per head'?" in told and "\n" not in told


NOISE = {"data": "days.csv", "target": "y"}
SCORED = ["impute", {"fit": {"model": "LinearRegression"}}, "evaluate"]


@pytest.fixture
def days():
    change = np.random.default_rng(0).normal(size=200)
    rows = pd.DataFrame({"day": range(200), "y": change, "open": change.cumsum() - change})
    rows.assign(g=rows["day"] % 5, week=rows["day"] // 7)[::-1].to_csv("days.csv", index=False)
    return rows


def test_lags_follow_the_dates_of_a_file_that_starts_with_the_newest(run, days):
    days.assign(day=pd.date_range("2020-01-01", periods=200))[::-1].to_csv("days.csv", index=False)
    steps = [{"lag": {"columns": "open"}}, {"split": {"time": "day"}}, *SCORED]
    assert run(NOISE | {"steps": steps}).metrics["evaluate"]["r2"] < 0.1


@pytest.mark.parametrize(
    ("lag", "then", "told"),
    [
        ({}, [{"split": {"time": "day"}}], "do not follow day"),
        ({"time": "day"}, [{"split": {"group": "g"}}], "another g"),
        ({"time": "day"}, [{"aggregate": {"by": "week"}}, "split"], "shuffling would"),
        ({}, [{"aggregate": {"by": "week"}}, {"split": {"time": "week"}}], "do not follow week"),
    ],
)
def test_a_split_that_lags_would_cross_is_refused(mistakes, days, lag, then, told):
    assert told in mistakes(NOISE | {"steps": [{"lag": {"columns": "y"} | lag}, *then, *SCORED]})


@pytest.mark.parametrize(
    "then", [[{"split": {"group": "g"}}], [{"aggregate": {"by": "g"}}, "split"]]
)
def test_whole_series_may_be_shuffled(run, days, then):
    steps = [{"lag": {"columns": "y", "time": "day", "group": "g"}}, *then]
    assert run(NOISE | {"steps": steps}).status == "done"


def test_an_earlier_keep_leaves_a_source_of_the_target_a_feature_with_a_caution(run, lands):
    experiment = per_head()
    experiment["steps"].insert(0, {"keep": {"columns": ["GDP", "people"]}})
    done = run(experiment)
    assert done.model.columns == ["GDP", "people"]
    assert "an earlier `keep` names GDP and people" in " ".join(done.cautions)
