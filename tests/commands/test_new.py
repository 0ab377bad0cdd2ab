from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from yamlcore import CoreLoader

from assay.commands import new

WILD = {
    "titanic.csv": "Survived",
    "Telco-Customer-Churn.csv": "Churn",
    "AirQualityUCI.csv": "CO(GT)",
    "winequality-red.csv": "quality",
    "API_NY.GDP.MKTP.CD_DS2_en_csv_v2.csv": "2010",
}


@pytest.fixture
def create(assay):
    """The experiment written for some data, with its steps as a mapping; it must pass `check`."""

    def create(data, target=None, name="mine"):
        if isinstance(data, pd.DataFrame):
            data.to_csv("my table.csv", index=False)
            data = "my table.csv"
        done = assay("new", name, "--data", data, *["--target", target] * bool(target))
        assert done.status == 0, done.err
        assert (checked := assay("check", name)).status == 0, checked.err
        written = yaml.load(done.folder.read_text("utf-8"), CoreLoader)
        steps = [{step: {}} if isinstance(step, str) else step for step in written["steps"]]
        return written | {"steps": {key: one[key] for one in steps for key in one}}

    return create


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    x, z, noise = random.normal(size=(3, 120)).round(3)
    return pd.DataFrame({"x": x, "z": z, "y": (x + noise).round(3)})


@pytest.mark.parametrize("file", WILD)
def test_every_wild_table_gets_an_experiment(create, shared, file):
    assert "cluster" in create(shared(f"wild/{file}"), name="look")["steps"]
    assert list(create(shared(f"wild/{file}"), WILD[file])["steps"])[-1] == "evaluate"


def test_titanic_loses_its_ids_and_text_and_beats_the_baseline(create, shared, run):
    written = create(shared("wild/titanic.csv"), "survived")
    assert (written["id"], written["task"]) == ("PassengerId", "classification")
    assert written["steps"]["drop"]["columns"] == ["Name", "Ticket", "Cabin"]
    scores = run("mine", "explain.enabled=false").metrics["evaluate"]
    assert scores["accuracy"] > 0.75 > scores["baseline"]["accuracy"]


def test_hours_with_a_code_for_gaps(create, shared):
    written = create(shared("wild/AirQualityUCI.csv"), "CO(GT)")
    assert written["data"]["missing"] == [-200]
    assert written["steps"]["split"]["time"] == "Date"


def test_repeats_go_before_the_split(create, shared):
    steps = list(create(shared("wild/winequality-red.csv"), "quality")["steps"])
    assert steps[:2] == ["drop_repeats", "split"]


def test_a_leak_is_dropped(create, table):
    table = table.assign(sign=np.where(table["y"] > 0, "up", "down"))
    assert create(table, "sign")["steps"]["drop"]["columns"] == ["y"]


def test_a_code_is_a_gap_only_where_it_stands_apart(create, table):
    table["age"] = [*range(20, 70), *range(20, 80), *[999] * 10]
    table["price"] = range(940, 1060)
    assert create(table, "y")["data"]["missing"] == {"age": [999]}


def test_infinities_rare_classes_and_rows_without_a_date_still_run(create, table, run):
    table.loc[3, "z"] = np.inf
    table["day"] = pd.date_range("2020-01-01", periods=120).where(table.index != 7)
    table["y"] = ["it's rare", *np.where(table["y"][1:] > 0, "up", "down")]
    create(table, "y")
    split = run("mine", "explain.enabled=false").metrics["split"]
    assert split["train_rows"] + split["test_rows"] == 118


def test_rows_of_one_patient_stay_together(create, table):
    written = create(table.assign(patient_id=np.arange(120) // 4), "y")
    assert written["steps"]["split"]["group"] == "patient_id"


def test_without_a_target_the_rows_are_clustered(create, table, run):
    assert create(table)["data"] == "../my table.csv"
    assert sum(run("mine").metrics["cluster"]["sizes"]) == 120


def test_too_few_rows_are_only_explored(create, table):
    assert "split" not in create(table.head(8), "y")["steps"]


def test_odd_names_are_quoted(create, table):
    odd = ["a: b", "#1", "[x], {y}", "null", "1e-3", 'it\'s "so"', "- é", "*a &b"]
    written = create(table.assign(**dict.fromkeys(odd, 1)).rename(columns={"y": "No: 2"}), "No: 2")
    assert (written["target"], written["steps"]["drop"]["columns"]) == ("No: 2", odd)


@given(st.text(st.characters(max_codepoint=0xFFFF, codec="utf-8"), min_size=1))
def test_any_name_reads_back_from_one_line(name):
    text = new._yaml(name)
    assert "\n" not in text
    assert yaml.load(f"target: {text}  # why", CoreLoader) == {"target": name}


def test_nothing_is_overwritten(assay, write):
    mine = write("experiments/mine.yml", "description: mine\n")
    done = assay("new", "mine", "--data", "iris")
    assert (done.status, "already exists" in done.err) == (2, True)
    assert list(mine.parent.iterdir()) == [mine]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["../up", "--data", "iris"], "cannot name an experiment"),
        (["mine", "--data", "nowhere.csv"], "no data set or file"),
        (["mine", "--data", "iris", "--target", "specis"], "Did you mean 'species'?"),
        (["mine", "--data", "auto_mpg", "--target", "car name"], "a text column"),
        (["mine", "--data", "digits"], "is for tables"),
    ],
)
def test_mistakes_write_nothing(assay, arguments, said):
    done = assay("new", *arguments)
    assert done.status == 2
    assert said in " ".join(done.err.split())
    assert not Path("experiments").exists()


@pytest.mark.parametrize(
    ("base", "data", "step", "metric", "least"),
    [
        ("exploration", "iris", "profile", "rows", 150),
        ("clustering", "iris", "cluster", "purity", 0.83),
        ("classification", "iris", "evaluate", "accuracy", 0.9),
        ("regression", "diabetes", "evaluate", "r2", 0.3),
    ],
)
def test_a_base_needs_only_data(run, base, data, step, metric, least):
    assert run(f"extends: {base}\ndata: {data}\n").metrics[step][metric] >= least


def test_encode_refuses_customer_ids(mistakes, shared):
    data = shared("wild/Telco-Customer-Churn.csv")
    said = mistakes(f"extends: classification\ndata: {data}\ntarget: Churn\n")
    assert "7,043" in said
    assert "`id: customerID`" in said
