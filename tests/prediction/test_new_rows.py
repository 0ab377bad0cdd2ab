import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score

import assay as api
from assay.data.readers.tables import read_table
from assay.errors import Mistake

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LINE = (
    "data: parcels.csv\ntarget: y\nid: id\nsteps: [impute, encode, fit: {model: LinearRegression}]"
)


@pytest.fixture
def parcels():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"id": range(64), "kg": random.uniform(10, 90, 64).round(1)})
    rows = rows.assign(far=random.uniform(0, 9, 64).round(2), zone=["020", "030"] * 32)
    rows["y"] = 2 * rows["kg"] + rows["far"] + 10 * (rows["zone"] == "030")
    rows.assign(kg=rows["kg"].astype(str) + " kg").to_csv("parcels.csv", index=False)
    return rows


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_the_output_is_the_input_as_it_was_typed(run, parcels, write, assay, suffix):
    lines = ["00123,50 kg,1,020", "1234567890123456789,50 kg,1,030", "Total,,,"]
    write("new.csv", "\n".join(["id,kg,far,zone", *lines]))
    assert assay("predict", run(LINE).folder, "new.csv", "-o", f"out{suffix}").status == 0
    said = read_table(Path(f"out{suffix}"), kinds={"id": "text", "kg": "text"}, footer=0).table
    assert said["id"].tolist() == ["00123", "1234567890123456789", "Total"]
    assert said["kg"][0] == "50 kg"
    assert said["prediction"][:2].tolist() == pytest.approx([101, 111])


def test_options_of_reading_are_taken(run, parcels, write, assay):
    done = run(LINE)
    write("new.csv", "50|1|20\n")
    options = ["data.header=false", "data.names=[kg, far, zone]", "data.units.kg=kg"]
    assert assay("predict", done.folder, "new.csv", "-o", "out.csv", *options).status == 0
    assert pd.read_csv("out.csv")["prediction"].tolist() == pytest.approx([101])
    with pytest.raises(Mistake, match="cannot set 'seed'"):
        api.predict(done, "new.csv", {"seed": 1})


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"far": np.nan}, "No row has a value of 'far'"),
        ({"far": [1, None, None]}, r"missing values in 'far' \(2 rows\)"),
        ({"far": [1, 2, 900]}, r"extrapolates.* 'far' outside .* \(1 row, such as 900\)"),
        ({"kg": [0.05, 0.05, 50]}, r"extrapolates.* 'kg' outside .* \(2 rows"),
        ({"zone": ["020", "040", "040"]}, r"did not have in 'zone' \(2 rows, such as 040\)"),
    ],
)
def test_what_differs_from_the_training_rows_is_told(run, parcels, change, told):
    with pytest.warns(UserWarning, match=told):
        api.predict(run(LINE), parcels[:3].assign(**change))


def test_a_gap_that_the_model_cannot_take_costs_only_its_row(run, parcels):
    done = run(LINE.replace("impute, ", ""))
    with pytest.warns(
        UserWarning, match="missing values in 'far', so there is no prediction for 1 row: 2"
    ):
        said = api.predict(done, parcels[:3].assign(far=[1, None, 1]))
    assert said["prediction"].isna().tolist() == [False, True, False]
    with pytest.raises(Mistake, match="cannot take the missing values in 'far'"):
        api.predict(done, parcels[:3].assign(far=np.nan))


@pytest.fixture
def segments(run):
    random = np.random.default_rng(0)
    customer = random.integers(0, 30, 300)
    rows = pd.DataFrame({"customer": [f"C{n:02}" for n in customer]})
    rows["amount"] = (random.uniform(-1, 9, 300) * 10 ** (customer % 2)).round(2)
    rows.to_csv("sales.csv", index=False)
    return rows, run("""
        data: sales.csv
        id: customer
        steps:
          - filter: {where: amount > 0}
          - aggregate: {by: customer, columns: {amount: sum}}
          - cluster: {k: 2}
        """)


def test_transactions_give_a_row_for_each_customer(segments):
    rows, done = segments
    refund = pd.DataFrame({"customer": ["C99"], "amount": [-5]})
    said = api.predict(done, pd.concat([rows, refund]))
    totals = rows.query("amount > 0").groupby("customer")["amount"].sum()
    assert said["customer"].tolist() == [*totals.index, "C99"] and pd.isna(said["prediction"][30])
    assert said["amount"][:30].tolist() == pytest.approx(totals.tolist())
    assert (
        said["prediction"][:30].tolist() == done.tables["cluster/assignments"]["cluster"].tolist()
    )
    theirs = KMeans(2, n_init=10, random_state=0).fit_predict(totals.to_frame())
    assert adjusted_rand_score(theirs, said["prediction"][:30]) == 1


def test_rows_that_are_summed_up_already_are_still_taken(segments):
    with pytest.warns(UserWarning, match="taken to sum up one customer"):
        said = api.predict(segments[1], pd.DataFrame({"amount": [5, 600]}))
    assert said["prediction"].nunique() == 2


def test_a_wide_table_is_melted_again(run, write):
    write("wide.csv", "land,2000,2001,2002\na,1,2,3\nb,1,2,3\n")
    steps = "[melt: {names: year}, drop: {columns: land}, fit: {model: LinearRegression}]"
    done = run(f"data: wide.csv\ntarget: value\nsteps: {steps}")
    said = api.predict(done, write("new.csv", "land,2002,2005\nc,,\n"))
    assert said["prediction"].tolist() == pytest.approx([3, 6])
    assert api.predict(done, pd.DataFrame({"year": [2009]}))["prediction"][0] == pytest.approx(10)


def test_the_folder_holds_only_what_a_join_needs_and_rows_may_bring_it(run, write):
    write("a.csv", "k,y\na,2\nb,4\nc,6\n")
    write("b.csv", "k,size,owner\na,1,Ann\nb,2,Bob\nc,3,Cy\nd,4,Di\n")
    steps = "join: {data: b.csv, on: k}, keep: {columns: size}, fit: {model: LinearRegression}"
    done = run(f"data: a.csv\ntarget: y\nsteps: [{steps}]")
    assert "Ann" not in done.file("model", "inputs.json").read_text()
    assert api.predict(done, pd.DataFrame({"k": ["d"]}))["prediction"][0] == pytest.approx(8)
    given = pd.DataFrame({"k": ["z"], "size": [5]})
    assert api.predict(done, given)["prediction"][0] == pytest.approx(10)


def effects(said):
    """By row and column."""
    ranks = [name[-1] for name in said if name.startswith("reason_")]
    rows = [
        {row[f"reason_{n}"].split(" ")[0]: row[f"effect_{n}"] for n in ranks}
        for _, row in said.iterrows()
    ]
    return pd.DataFrame(rows)


def test_a_linear_models_reasons_are_its_terms(run, parcels):
    said = api.predict(run(LINE), "parcels.csv", why=True)
    assert said["average"][0] == pytest.approx(parcels["y"].mean())
    found = effects(said)
    np.testing.assert_allclose(found["kg"], 2 * (parcels["kg"] - parcels["kg"].mean()), atol=1e-8)
    np.testing.assert_allclose(found["zone"], [-5, 5] * 32)


def test_reasons_are_close_to_exact_shapley_values(run, parcels):
    rows = parcels[["kg", "far"]].assign(y=parcels["kg"] * parcels["far"])
    steps = [{"fit": {"model": "GradientBoostingRegressor"}}]
    found = effects(
        api.predict(run({"target": "y", "steps": steps}, data=rows), rows[:9], why=True)
    )
    x = rows[["kg", "far"]]
    model = GradientBoostingRegressor(random_state=0).fit(x, rows["y"])
    for at, (kg, far) in enumerate(x[:9].to_numpy()):
        none, only_kg, only_far, both = (
            model.predict(x.assign(**known)).mean()
            for known in ({}, {"kg": kg}, {"far": far}, {"kg": kg, "far": far})
        )
        exact = (only_kg - none + both - only_far) / 2
        assert found["kg"][at] == pytest.approx(exact, abs=0.15 * rows["y"].std())


@pytest.mark.parametrize(
    ("step", "scale"),
    [
        ("fit: {model: GaussianNB}", "probability_"),
        ("fit: {model: LinearSVC}", "margin_"),
        ("cluster: {k: 3}", "share_"),
    ],
)
def test_reasons_add_up_on_the_scale_that_they_name(run, step, scale):
    done = run(f"data: wine\nsteps: [scale, {step}]")
    from sklearn.datasets import load_wine

    rows = load_wine(as_frame=True).data.set_axis(done.model.columns, axis=1)[::20]
    said = api.predict(done, rows, why=True)
    assert (said["explained"] == scale + said["prediction"].astype(str)).all()
    total = said.filter(regex="^average|^effect_|other_effects").sum(axis=1)
    method = {"probability_": "predict_proba", "margin_": "decision_function"}.get(scale)
    expected = getattr(done.model.pipeline, method)(rows).max(axis=1) if method else 1
    np.testing.assert_allclose(total, expected, atol=1e-9)


def test_refit_saves_a_model_of_all_rows_and_keeps_the_scores(run, mistakes, parcels):
    rows = parcels[["kg", "y"]]
    steps = ["split", {"fit": {"model": "LinearRegression"}}, "evaluate"]
    before, after = (
        run({"target": "y", "steps": one}, data=rows) for one in (steps, [*steps, "refit"])
    )
    assert after.metrics["evaluate"] == before.metrics["evaluate"]
    whole = LinearRegression().fit(rows[["kg"]], rows["y"])
    np.testing.assert_allclose(api.predict(after, rows)["prediction"], whole.predict(rows[["kg"]]))
    misplaced = "data: iris\nsteps: [split, fit: {model: GaussianNB}, refit, evaluate]"
    assert "Move refit after it" in mistakes(misplaced)


def test_refit_keeps_the_threshold(run):
    steps = "split, fit: {model: GaussianNB}, threshold: {value: 0.1}, evaluate, refit"
    model = run(f"data: breast_cancer\nsteps: [{steps}]").model
    assert (model.threshold, model.estimator.class_count_.sum()) == (0.1, 569)


def as_format_1(done, edits):
    """The folder as the first release left it."""
    file = done.file("model", "model.json")
    manifest = json.loads(file.read_text())
    manifest["model"] |= {"threshold": None, "cluster_numbers": None}
    manifest |= {"format": 1, "edits": edits, "categories": {}, "spellings": {}, "probe": None}
    file.write_text(json.dumps(manifest))
    done.file("model", "inputs.json").unlink()
    return done


def test_an_old_model_of_groups_asks_to_be_run_again(segments):
    rows, done = segments
    old = as_format_1(done, [])
    with pytest.raises(Mistake, match=r"`aggregate` by customer\. Run its experiment again"):
        api.predict(old, rows)
    assert len(api.predict(old, rows.groupby("customer", as_index=False).sum())) == 30


def test_an_old_model_forecasts_and_knows_what_was_kept(run, write):
    write("a.csv", "t,e,y\n" + "".join(f"{t},7,{5 * t}\n" for t in range(9)))
    edits = [
        ["lag", {"columns": "Y", "lags": 1, "time": "t", "group": None}],
        ["keep", {"columns": ["y_lag1"], "kind": None}],
        ["derive", {"columns": {"y_lag1": "y_lag1 * e^1"}}],
    ]
    steps = [{name: options} for name, options in edits]
    steps += [{"filter": {"where": "y > 0"}}, {"fit": {"model": "LinearRegression"}}]
    old = as_format_1(run({"data": "a.csv", "target": "y", "steps": steps}), edits)
    said = api.predict(old, pd.DataFrame({"t": [1, 2, 3], "e": 7, "y": [100, None, None]}))
    assert said["prediction"][1:].tolist() == pytest.approx([105, 110])


def test_an_old_model_whose_join_replaced_a_column_asks_to_be_run_again(run, write):
    write("a.csv", "k,size,y\n1,9,2\n2,9,4\n3,9,6\n")
    write("b.csv", "k,size\n1,1\n2,2\n3,3\n")
    steps = "drop: {columns: size}, join: {data: b.csv, on: k}, fit: {model: Ridge}"
    old = as_format_1(
        run(f"data: a.csv\ntarget: y\nsteps: [{steps}]"), [["drop", {"columns": "size"}]]
    )
    with pytest.raises(Mistake, match="Run its experiment again"):
        api.predict(old, "a.csv")


@pytest.mark.parametrize("change", [{"far": [2000, 0, 8000]}, {"kg": 0.5}, {"kg": [5e4, 2e4, 9e4]}])
def test_plain_numbers_in_another_scale_are_refused_until_vouched_for(run, parcels, change):
    done = run(LINE.replace("[", "[derive: {columns: {kg: log(kg)}}, "))
    (name,), rows = change, parcels[:3].assign(**change)
    with pytest.raises(Mistake, match=f"'{name}' seems to be in another unit or scale"):
        api.predict(done, rows)
    assert api.predict(done, rows, {f"data.units.{name}": "same"})["prediction"].notna().all()


def test_a_written_unit_or_one_tiny_value_is_no_other_scale(run, parcels):
    said = api.predict(run(LINE), parcels[:1].assign(kg="50000 kg", far=0.001))
    assert said["prediction"][0] == pytest.approx(100_000.001)


def test_a_test_file_in_another_scale_is_a_caution(run, parcels):
    parcels.assign(far=parcels["far"] * 1000).to_csv("test.csv", index=False)
    done = run("data: parcels.csv\ntarget: y\nsteps: [split: {test: test.csv}]")
    assert "'far' seems to be in another unit" in " ".join(done.cautions)


@pytest.mark.parametrize(
    ("sample", "then", "thinned"),
    [
        ("random", "aggregate: {by: zone, method: sum}", True),
        ("first", "aggregate: {by: zone, method: sum}", True),
        ("first", "aggregate: {by: id, method: sum}", False),
        ("random", "lag: {columns: far}", True),
        ("last", "lag: {columns: far}", False),
    ],
)
def test_what_sample_has_thinned_is_not_repeated(run, parcels, sample, then, thinned):
    steps = (
        f"sample: {{rows: 0.5, method: {sample}}}, {then}, impute, encode, fit: {{model: Ridge}}"
    )
    done = run(f"data: parcels.csv\ntarget: y\nid: id\nsteps: [{steps}]")
    assert any("Move it after" in caution for caution in done.cautions) == thinned
    if thinned:
        with pytest.raises(Mistake, match="Move `sample` after"):
            api.predict(done, "parcels.csv")
    else:
        assert len(api.predict(done, "parcels.csv")) == 64


def test_a_target_that_was_replaced_is_told(run, parcels):
    with pytest.warns(UserWarning, match=r"are of log\(y\), which replaced y"):
        api.predict(run(LINE.replace("[", "[derive: {columns: {y: log(y)}}, ")), parcels)


def test_infinity_is_named_by_its_column(run, parcels):
    with pytest.raises(Mistake, match="infinite values in 'far'"):
        api.predict(run(LINE), parcels[:2].assign(far=[1, np.inf]))


@pytest.mark.parametrize("positive", ["high", "low"])
def test_a_logistic_regressions_reasons_are_its_terms_in_log_odds(run, parcels, positive):
    rows = parcels[["kg", "far", "zone"]].assign(y=np.where(parcels["y"] > 99, "high", "low"))
    rows.loc[::7, "far"], rows.loc[::5, "zone"] = np.nan, "040"
    steps = ["impute", "encode", {"fit": {"model": "LogisticRegression"}}]
    done = run({"target": "y", "positive": positive, "steps": steps}, data=rows)
    said = api.predict(done, rows, why=True)
    x = done.model.pipeline[:-1].transform(rows[done.model.columns])
    terms = (x - x.mean()) * done.model.estimator.coef_[0] * (1 if positive == "low" else -1)
    assert set(said["explained"]) == {f"log_odds_{positive}"}
    for name, found in effects(said).items():
        np.testing.assert_allclose(found, terms.filter(like=name).sum(axis=1), atol=1e-9)
    total = said.filter(regex="^average|^effect_|other_effects").sum(axis=1)
    np.testing.assert_allclose(1 / (1 + np.exp(-total)), said[f"probability_{positive}"], atol=1e-9)


@pytest.mark.parametrize("model", ["LGBMRegressor", "LGBMClassifier"])
def test_lightgbms_reasons_are_its_own(run, parcels, model):
    y = parcels["y"] if model == "LGBMRegressor" else (parcels["y"] > 130).astype(int)
    rows = parcels[["zone", "kg", "far"]].assign(y=y)
    done = run({"target": "y", "steps": ["impute", {"fit": {"model": model}}]}, data=rows)
    said = api.predict(done, rows, why=True)
    x = done.model.pipeline[:-1].transform(rows[done.model.columns])
    theirs = done.model.estimator.predict(x, pred_contrib=True)
    np.testing.assert_allclose(effects(said)[x.columns], theirs[:, :-1])
    np.testing.assert_allclose(said["average"], theirs[:, -1])
    assert said["explained"][0] == ("prediction" if model == "LGBMRegressor" else "log_odds_1")
