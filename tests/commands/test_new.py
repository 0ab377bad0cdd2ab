from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from yamlcore import CoreLoader

from assay.starter.lines import as_yaml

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

    def create(data, target=None, *options, name="mine"):
        if isinstance(data, pd.DataFrame):
            data.to_csv("my table.csv", index=False)
            data = "my table.csv"
        aim = ["--target", target] if target else []
        done = assay("new", name, "--data", data, *aim, *options)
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
    assert list(create(shared(f"wild/{file}"), WILD[file])["steps"])[-2:] == ["evaluate", "refit"]


def test_titanic_loses_its_id_and_beats_the_baseline(create, shared, run):
    written = create(shared("wild/titanic.csv"), "survived")
    assert (written["id"], written["task"]) == ("PassengerId", "classification")
    assert "drop" not in written["steps"]
    scores = run("mine").metrics["evaluate"]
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


def test_columns_that_add_up_to_the_target_are_dropped(create, shared):
    steps = create(shared("wild/bikeshare.csv"), "count")["steps"]
    assert steps["drop"]["columns"] == ["casual", "registered"]
    assert "hour" in steps["date_parts"]["parts"]


def test_no_id_or_leak_gets_in_as_text_or_a_date(create, table):
    random, left = np.random.default_rng(1), table.pop("y") > 0
    words = random.choice(["good", "bad", "slow", "cheap", "new", "very", "not"], (120, 5))
    table = table.assign(
        key=[f"{number:x}" for number in random.integers(2**60, size=120)],
        order_number=random.permutation(120) * 7 + 1000,
        review=[" ".join(some) for some in words],
        left_on=pd.Series(pd.date_range("2020-01-01", periods=120))
        .sample(frac=1, random_state=0)
        .to_numpy(),
        left=left,
    )
    table["status"] = table["review"] + np.where(left, " so cancelled", " so")
    table["left_on"] = table["left_on"].where(left)
    written = create(table, "left")
    assert written["id"] == "key"
    assert set(written["steps"]["drop"]["columns"]) == {"order_number", "left_on", "status"}


@pytest.mark.parametrize(
    ("step", "periods", "lags"),
    [
        ("h", 600, [1, 2, 24, 25, 168, 169]),
        ("D", 60, [1, 2, 7, 8]),
        ("B", 60, [1, 2, 5, 6]),
        ("W", 60, [1, 2, 3]),
        ("QE", 60, [1, 2, 4, 5]),
    ],
)
def test_a_series_gets_the_season_of_its_spacing(create, step, periods, lags):
    days = pd.DataFrame({"day": pd.date_range("2001-01-01", periods=periods, freq=step)})
    rows = days.merge(pd.DataFrame({"shop": ["a", "b"]}), how="cross").sample(
        frac=1, random_state=0
    )
    steps = create(rows.assign(y=np.random.default_rng(0).random(len(rows))), "y")["steps"]
    assert (steps["lag"]["lags"], steps["lag"]["group"]) == (lags, ["shop"])
    assert steps["split"]["time"] == "day"


def test_the_airline_forecast_beats_last_years_values(create, shared, run, assay):
    rows = pd.read_csv(shared("wild/airline-passengers.csv"))
    create(rows[:-12], rows.columns[1])
    run("mine")
    assert assay("predict", "mine", "my table.csv", "--ahead", 12, "-o", "out.csv").status == 0
    true, last_year = rows.iloc[-12:, 1].to_numpy(), rows.iloc[-24:-12, 1].to_numpy()
    forecast = pd.read_csv("out.csv")["prediction"].to_numpy()[-12:]
    assert np.abs(forecast - true).mean() < np.abs(last_year - true).mean() / 2


def test_a_skewed_target_is_tried_on_a_log_scale(create, table):
    written = create(table.assign(y=np.exp(table["y"])), "y")
    assert written["steps"]["fit"]["model"] == {"BlendRegressor": {"try_log": True}}


def test_reading_options_are_used_and_written(create, table):
    table.to_csv("bare.csv", index=False, header=False)
    written = create("bare.csv", "c", "data.header=false", "data.names=[a, b, c]")
    assert written["data"] == {"path": "../bare.csv", "header": False, "names": ["a", "b", "c"]}


def test_photographs_get_transfer_learning_or_if_many_a_network_on_smaller_ones(
    create, monkeypatch
):
    pytest.importorskip("keras")
    for number in range(30):
        Path(f"pictures/{number % 2}").mkdir(parents=True, exist_ok=True)
        Image.new("L", (200, 100), number).save(f"pictures/{number % 2}/{number}.png")
    few = create("pictures", name="few")
    assert list(few["steps"]["transform"]["model"]) == ["Pretrained"] and "size" not in few["data"]
    monkeypatch.setattr("assay.starter.images.MOST_FOR_TRANSFER", 29)
    written = create("pictures")
    assert written["data"]["size"] == [32, 64]
    assert list(written["steps"]["fit"]["model"]) == ["KerasClassifier"]


def test_a_code_is_a_gap_only_where_it_stands_apart(create, table):
    table["age"] = [*range(20, 70), *range(20, 80), *[999] * 10]
    table["price"] = range(940, 1060)
    assert create(table, "y")["data"]["missing"] == {"age": [999]}


def test_infinities_rare_classes_and_rows_without_a_date_still_run(create, table, run):
    table.loc[3, "z"] = np.inf
    table["day"] = pd.date_range("2020-01-01", periods=120).where(table.index != 7)
    table["y"] = ["it's rare", *np.where(table["y"][1:] > 0, "up", "down")]
    create(table, "y")
    split = run("mine").metrics["split"]
    assert split["train_rows"] + split["test_rows"] == 118


def test_rows_of_one_patient_stay_together(create, table):
    written = create(table.assign(patient_id=np.arange(120) // 4), "y")
    assert written["steps"]["split"]["group"] == "patient_id"


def test_without_a_target_the_rows_are_clustered(create, table, run):
    assert create(table)["data"] == "../my table.csv"
    assert sum(run("mine").metrics["cluster"]["sizes"]) == 120


def test_a_measurement_called_an_index_is_kept(create, table):
    assert "drop" not in create(table.rename(columns={"x": "price index"}))["steps"]


def test_too_few_rows_are_only_explored(create, table):
    assert "split" not in create(table.head(8), "y")["steps"]


def test_odd_names_are_quoted(create, table):
    odd = ["a: b", "#1", "[x], {y}", "null", "1e-3", 'it\'s "so"', "- é", "*a &b"]
    written = create(table.assign(**dict.fromkeys(odd, 1)).rename(columns={"y": "No: 2"}), "No: 2")
    assert (written["target"], written["steps"]["drop"]["columns"]) == ("No: 2", odd)


@given(st.text(st.characters(max_codepoint=0xFFFF, codec="utf-8"), min_size=1))
def test_any_name_reads_back_from_one_line(name):
    text = as_yaml(name)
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
        (["mine", "--data", "iris", "seed=1"], "takes reading options"),
        (["mine", "--data", "iris", "--ahead", "3"], "needs a time series"),
        (["mine", "--data", "iris", "--time", "species"], "no column 'species'"),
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


def test_customer_ids_are_no_categories(mistakes, shared):
    data = shared("wild/Telco-Customer-Churn.csv")
    said = mistakes(f"extends: classification\ndata: {data}\ntarget: Churn\n")
    assert "7,043" in said
    assert "`id: customerID`" in said


def test_two_dates_each_get_their_parts(create, table):
    days = pd.date_range("2020-01-01", periods=120)[
        np.random.default_rng(0).integers(120, size=120)
    ]
    written = create(table.assign(born=days, joined=days[::-1]), "y")
    assert written["steps"]["date_parts"]["column"] == "joined"


def test_a_series_may_have_a_row_without_a_date(create, table):
    table["day"] = pd.date_range("2020-01-01", periods=120).where(table.index != 7)
    assert "lag" in create(table, "y")["steps"]


@pytest.mark.parametrize("gap", [False, True])
def test_rows_with_a_year_are_split_by_it(create, table, gap):
    table["Year"] = pd.Series(1990 + np.arange(120) // 6).mask(table.index == (7 if gap else -1))
    assert create(table, "y")["steps"]["split"]["time"] == "Year"
    mixed = table.sample(frac=1, random_state=0)
    assert create(mixed, "y", name="mixed")["steps"]["split"]["time"] == "Year"
    assert "time" not in create(mixed, "y", "--time", "none", name="timeless")["steps"]["split"]


def test_postal_codes_are_categories_and_account_numbers_are_ids(create, table):
    random = np.random.default_rng(0)
    table["zipcode"] = random.integers(98000, 98030, 120)
    table["seconds"] = random.integers(1.5e9, 1.7e9, 120)
    table["acct"] = random.integers(1e9, 1e10, 120)
    written = create(table, "y")
    assert (written["data"]["kinds"], written["id"]) == ({"zipcode": "category"}, "acct")


@pytest.mark.parametrize(("rare", "common"), [("yes", "no"), ("no", "yes")])
def test_only_a_rare_positive_class_gets_a_threshold(create, table, rare, common):
    written = create(table.assign(y=np.where(table["y"] > 1, rare, common)), "y")
    assert ("threshold" in written["steps"]) == (rare == "yes")


def test_a_class_that_comes_late_still_runs(create, table, run):
    table["day"] = pd.date_range("2020-01-01", periods=120)
    table["y"] = np.where((table.index >= 50) & (table["y"] > 0), "yes", "no")
    assert create(table, "y")["steps"]["split"]["time"] == "day"
    assert run("mine").metrics["evaluate"]["accuracy"] > 0.4


def test_lags_and_parts_that_the_file_has_are_not_made_again(create, table):
    days = pd.date_range("2020-01-01", periods=120)
    table = table.assign(day=days, day_weekday=days.day_of_week, y_lag1=table["y"].shift())
    steps = create(table, "y")["steps"]
    assert ("lag" in steps, steps["date_parts"]["parts"]) == (False, ["trend"])


def walk(rows):
    return (100 + np.random.default_rng(0).normal(size=rows).cumsum()).round(2)


MONTHS = pd.Series(pd.date_range("2018-01-01", periods=48, freq="MS")).dt
WEEKS = pd.Series(pd.date_range("2020-11-02", periods=48, freq="7D")).dt
DAYS = pd.Series(pd.date_range("2023-01-20", periods=48)).dt
QUARTERS = pd.period_range("2010Q1", periods=48, freq="Q")


@pytest.fixture
def refusal(assay):
    def refusal(rows, *options):
        rows.to_csv("rows.csv", index=False)
        done = assay("new", "refused", "--data", "rows.csv", "--target", "y", *options)
        assert (done.status, Path("experiments/refused.yaml").exists()) == (2, False)
        return " ".join(done.err.split())

    return refusal


@pytest.mark.parametrize(
    ("columns", "season"),
    [
        ({"when": DAYS.strftime("%Y%m%d")}, 7),
        ({"when": MONTHS.strftime("%Y%m")}, 12),
        ({"when": MONTHS.strftime("%b-%y")}, 12),
        ({"when": MONTHS.strftime("%m/%Y")}, 12),
        ({"when": MONTHS.strftime("%YM%m")}, 12),
        ({"when": MONTHS.strftime("%Y %b")}, 12),
        ({"when": WEEKS.strftime("%G-W%V")}, 2),
        ({"when": QUARTERS.strftime("%YQ%q")}, 4),
        ({"when": QUARTERS.strftime("Q%q %Y")}, 4),
        ({"Year": MONTHS.year, "Month": MONTHS.month}, 12),
        ({"sale year": MONTHS.year, "sale month": MONTHS.month_name()}, 12),
        ({"year": QUARTERS.year, "quarter": QUARTERS.strftime("Q%q")}, 4),
        ({"year": DAYS.year, "month": DAYS.month, "day": DAYS.day}, 7),
        ({"Jahr": range(1960, 2008)}, 2),
    ],
)
def test_a_time_is_found_however_it_is_written(create, columns, season):
    written = create(pd.DataFrame(columns).assign(y=walk(48)), "y")
    assert written["steps"]["lag"]["lags"] == sorted({1, 2, season, season + 1})
    assert written["steps"]["split"]["time"] == written["steps"]["lag"]["time"]
    assert "id" not in written


def test_a_year_and_a_month_are_forecast_by_the_calendar(create, run, assay):
    create(pd.DataFrame({"year": MONTHS.year, "month": MONTHS.month_name(), "y": walk(48)}), "y")
    run("mine")
    assert assay("predict", "mine", "my table.csv", "--ahead", 2, "-o", "out.csv").status == 0
    forecast = pd.read_csv("out.csv").tail(2)
    assert list(forecast["date"]) == ["2022-01-01", "2022-02-01"]
    assert forecast["prediction"].between(80, 120).all()


def test_an_open_order_of_day_and_month_is_asked_for(create, refusal):
    rows = pd.DataFrame({"when": MONTHS.strftime("%d/%m/%Y"), "y": walk(48)})
    assert "data.dates=day_first" in refusal(rows)
    assert create(rows, "y", "data.dates=day_first")["steps"]["lag"]["lags"] == [1, 2, 12, 13]


@pytest.mark.parametrize(
    "times", [DAYS.strftime("%b-%d"), MONTHS.strftime("mes %m de %Y"), MONTHS.date[:4].repeat(12)]
)
def test_a_time_that_cannot_be_used_is_never_shuffled_unasked(create, refusal, table, times):
    rows = table.head(48).assign(when=list(times))
    assert "--time none" in refusal(rows)
    assert "time" not in create(rows, "y", "--time", "none")["steps"]["split"]


def test_a_named_time_must_hold_dates(refusal, table):
    assert "not a date" in refusal(table.assign(when=["soon", "late"] * 60), "--time", "when")


def test_dates_in_no_order_are_the_time_but_birthdays_are_not(create, table):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(120) * 37 % 120 * 3 // 2, "D")
    assert create(table.assign(born=days, sold=days), "y")["steps"]["split"]["time"] == "sold"
    assert "time" not in create(table.assign(born=days), "y", name="born")["steps"]["split"]


def test_an_hour_that_comes_twice_is_named(create, refusal):
    hours = pd.date_range("2023-10-20", periods=400, freq="h", tz="Europe/Paris").tz_localize(None)
    rows = pd.DataFrame({"when": hours, "y": walk(400)})
    assert "2023-10-29 02:00" in refusal(rows)
    steps = create(rows, "y", "--ahead", 0)["steps"]
    assert ("lag" in steps, steps["split"]["time"]) == (False, "when")


@pytest.fixture
def shops():
    """Three shops of very different sizes, of which the last has just opened."""
    random = np.random.default_rng(0)
    months = pd.DataFrame({"month": MONTHS.date})
    rows = months.merge(pd.DataFrame({"shop_id": [1, 2, 3]}), how="cross")
    rows = rows[(rows["shop_id"] < 3) | (rows.index >= 3 * 42)]
    rows[list("abcdefg")] = random.normal(size=(len(rows), 7)).round(2)
    return rows.assign(y=(10 ** rows["shop_id"] * random.normal(1, 0.01, len(rows))).round(2))


def test_each_shop_is_forecast_whatever_other_columns_there_are(create, shops, run, assay):
    steps = create(shops, "y")["steps"]
    assert (steps["lag"]["group"], steps["drop"]["columns"]) == (["shop_id"], list("abcdefg"))
    done = run("mine")
    assert done.metrics["evaluate"]["last_value"]["mae"] < 20
    assert any("not known for future periods" in one for one in done.cautions)
    assert not any("leakage" in one for one in done.cautions)
    assert assay("predict", "mine", "my table.csv", "--ahead", 1, "-o", "out.csv").status == 0
    forecast = pd.read_csv("out.csv")["prediction"].tail(3)
    assert list(forecast[:2]) == pytest.approx([10, 100], rel=0.2)
    assert any("1 whole series" in one for one in done.cautions)


@pytest.mark.parametrize(
    ("name", "is_weight", "is_mentioned"),
    [
        ("sample_weight", True, True),
        ("Survey Weight", True, True),
        ("pweight", True, True),
        ("wt", False, True),
        ("fnlwgt", False, True),
        ("weight", False, False),
    ],
)
def test_a_sample_weight_is_not_a_feature_in_silence(create, table, name, is_weight, is_mentioned):
    table[name] = np.random.default_rng(1).uniform(1, 9, len(table)).round(1)
    assert create(table, "y").get("weights") == (name if is_weight else None)
    assert (f"weights: {name}" in Path("experiments/mine.yaml").read_text("utf-8")) == is_mentioned


def test_sample_weights_with_a_missing_value_are_only_mentioned(create, table):
    table["sample_weight"] = (table["z"].abs() + 1).mask(table.index == 3)
    assert "weights" not in create(table, "y")
    assert "# weights: sample_weight" in Path("experiments/mine.yaml").read_text("utf-8")


@pytest.mark.parametrize("months", [30, 40])
def test_a_comment_says_why_there_are_no_seasonal_lags(create, table, months):
    rows = table[["y"]][:months].assign(month=pd.date_range("2020-01", periods=months, freq="MS"))
    lags = create(rows, "y")["steps"]["lag"]["lags"]
    is_explained = "fewer than three seasons" in Path("experiments/mine.yaml").read_text("utf-8")
    assert is_explained == (lags == [1, 2, 3]) == (months < 36)


def test_a_column_that_the_future_rows_give_is_known_ahead(create, shops):
    shops.loc[shops.index[-3:], [*"bcdefg", "y"]] = np.nan
    steps = create(shops, "y", "--ahead", 2)["steps"]
    assert (steps["drop"]["columns"], steps["evaluate"]) == (list("bcdefg"), {"ahead": 2})


@pytest.fixture
def answers():
    """A survey whose columns depend on each other, so that many people answer alike."""
    random = np.random.default_rng(0)
    town, age, sex, y = (random.integers(values, size=600) for values in (12, 5, 2, 2))
    derived = {"size": town * 1234 + 17, "area": town * 3.3, "weight": town * 1.1 + age / 7}
    return pd.DataFrame({"town": town, "age": age, "sex": sex, **derived, "y": y})


def test_people_who_answer_alike_are_kept(create, answers):
    assert "drop_repeats" not in create(answers, "y")["steps"]
    assert "drop_repeats" not in create(answers.reset_index(), "y", name="with_ids")["steps"]


def test_only_records_that_were_entered_twice_are_removed(create, answers, run):
    people = answers.assign(id=np.arange(600) * 3 + 5000)
    create(pd.concat([people, people.head(20)]), "y")
    done = run("mine")
    assert done.metrics["drop_repeats"] == {"rows": 600, "removed": 20}
    assert "Left out 20 rows: duplicates in every column." in done.cautions


@pytest.mark.parametrize("rows_each", [1.5, 4, 30])
def test_an_id_that_recurs_is_not_clustered(create, table, run, rows_each):
    create(table, name="plain")
    create(table.assign(customer_id=np.arange(120) // rows_each + 7))
    sizes = run("mine").metrics["cluster"]["sizes"]
    table.to_csv("my table.csv", index=False)
    assert sizes == run("plain").metrics["cluster"]["sizes"]


@pytest.mark.parametrize(("target", "rare"), [("y", "broken"), ("a`b", "it's 5\" \\ bent")])
def test_a_class_that_is_left_out_is_told(create, table, run, assay, target, rare):
    table[target] = [rare] * 3 + list(np.where(table.pop("y")[3:] > 0, "ok", "worn"))
    create(table, target)
    assert any(f"never predicts the class '{rare}'" in one for one in run("mine").cautions)
    done = assay("predict", "mine", "my table.csv", "-o", "out.csv")
    assert "never predicts the class" in " ".join(done.err.split())


@pytest.mark.parametrize(
    ("common", "good", "bad", "space"),
    [
        ("私 は 今日 この 店 で 料理 を 食べ た", "最高 美味しい", "最悪 まずい", ""),
        ("मैं ने यह खाना आज घर पर खाया और दूध", "सही भला", "सहा भूल", " "),
        ("we had the soup and some rice for lunch today", "😀 👍", "😡 👎", " "),
    ],
)
def test_text_in_any_script_is_learned_from(create, run, common, good, bad, space):
    random = np.random.default_rng(0)
    y = random.choice(["good", "bad"], 150)
    telling = [random.choice((good if label == "good" else bad).split()) for label in y]
    words = [random.permutation([*random.choice(common.split(), 6), one]) for one in telling]
    written = create(pd.DataFrame({"review": [space.join(one) for one in words], "y": y}), "y")
    assert "id" not in written
    assert run("mine").metrics["evaluate"]["accuracy"] > 0.95


def test_copies_of_a_text_stay_on_one_side(create, run):
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("abcdefgh"), (2000, 6))]
    texts = [" ".join(some) for some in random.choice(words, (300, 10))]
    rows = pd.DataFrame({"text": texts, "y": random.choice(["a", "b"], 300)})
    rows = pd.concat([rows, rows.head(150)], ignore_index=True)
    create(rows, "y")
    tested = run("mine").tables["evaluate/predictions"]["row"] - 1
    assert set(rows["text"][tested]).isdisjoint(rows["text"].drop(tested))
