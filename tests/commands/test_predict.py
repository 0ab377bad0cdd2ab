import json
import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from PIL import Image
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import all_estimators

import assay as api
from assay.errors import Mistake
from assay.models import estimators, model, traits
from assay.models.saving import loading, trusted

SHOP = """
data: {path: shop.csv, missing: [-1]}
target: left
id: customer
steps:
  - filter: {where: months > 1}
  - drop: {columns: remark}
  - derive: {columns: {rate: paid / months}}
  - split
  - impute
  - scale
  - encode
  - fit: {model: LogisticRegression}
  - threshold: {value: 0.3}
  - evaluate
"""


@pytest.fixture
def customers():
    random = np.random.default_rng(0)
    months = random.integers(1, 40, 200)
    rows = pd.DataFrame(
        {
            "customer": [f"C{n:03}" for n in range(200)],
            "months": months,
            "paid": np.where(np.arange(200) % 11, random.uniform(10, 900, 200).round(1), -1),
            "plan": random.choice(["basic", "plus", "NA"], 200),
            "remark": "none",
            "left": np.where(months + random.normal(0, 9, 200) < 14, "Yes", "No"),
        }
    )
    rows.to_csv("shop.csv", index=False)
    return rows


@pytest.fixture
def trained(run, customers):
    return run(SHOP)


def test_a_moved_folder_predicts_from_a_raw_file_in_a_new_process(trained, customers, python):
    tested = trained.tables["evaluate/predictions"]
    shutil.move(trained.folder, "sent to me é")
    Path("shop.csv").unlink()
    customers[["plan", "paid", "months"]].to_csv("new.csv", index=False, sep=";", decimal=",")
    finished = python("-m", "assay", "predict", "sent to me é", "new.csv", "-o", "said.csv")
    assert finished.status == 0, finished.err
    said = pd.read_csv("said.csv")
    assert said["months"].equals(customers["months"])  # the filter is not replayed
    assert said["prediction"].eq("Yes").equals(said["probability_Yes"] >= 0.3)
    again = said.iloc[tested["row"] - 1]
    assert again["probability_Yes"].tolist() == pytest.approx(tested["probability_Yes"].tolist())


def test_a_row_alone_is_predicted_as_in_a_batch(trained, customers):
    batch = api.predict(trained, customers)["probability_Yes"]
    for row in (0, 1, 2):
        customers.iloc[[row]].to_csv("one.csv", index=False)
        assert api.predict(trained, "one.csv")["probability_Yes"][0] == pytest.approx(batch[row])


def test_a_known_category_in_another_case_is_that_category(trained, write):
    said = [
        api.predict(trained, write("new.csv", f"months,paid,plan\n3,20,{plan}\n"))
        for plan in ("plus", "PLUS")
    ]
    assert said[0]["probability_Yes"].equals(said[1]["probability_Yes"])


def test_case_means_at_predicting_what_it_meant_at_training(run, write):
    write("a.csv", "gene,sex,y\nAABB,male,1\naabb,male,2\nAaBb,female,13\nAABB,female,11\n")
    done = run("""
        data: a.csv
        target: y
        steps:
          - derive: {columns: {man: sex == 'male'}}
          - drop: {columns: sex}
          - encode
          - fit: {model: LinearRegression}
        """)
    said = api.predict(done, write("new.csv", "gene,sex\nAABB,MALE\naabb,male\n"))
    assert said["prediction"].tolist() == pytest.approx([1, 2])


def test_a_new_category_is_reported(trained, write, assay):
    write("new.csv", "months,paid,plan\n3,20,gold\n")
    finished = assay("predict", trained.folder, "new.csv", "-o", "said.csv")
    assert finished.status == 0 and "such as gold" in finished.err


@pytest.mark.parametrize(
    ("text", "output", "told"),
    [
        ("month,paid,plan\n3,20,plus\n", "said.csv", "Is 'month' meant as 'months'?"),
        ("months,paid,plan\n3,lots,plus\n", "said.csv", "line 2 has 'lots'"),
        ("months,paid,plan\n3,20,plus\n", "new.csv", "would be lost"),
    ],
)
def test_what_cannot_be_predicted_is_a_mistake(trained, write, assay, text, output, told):
    file = write("new.csv", text)
    finished = assay("predict", trained.folder, file, "-o", output)
    assert (finished.status, file.read_text()) == (2, text)
    assert told in finished.err


def test_images_are_predicted_in_the_order_of_their_names(run):
    for name, shade in {"dark": 20, "light": 220}.items():
        Path("photos", name).mkdir(parents=True)
        for n in range(4):
            Image.new("RGB", (8, 8), (shade + n, shade, 0)).save(f"photos/{name}/{n}.png")
    done = run("data: photos\nsteps: [fit: {model: NearestCentroid}]")
    Path("new").mkdir()
    Image.new("RGBA", (30, 20), (200, 210, 0, 255)).save("new/a.png")
    Image.new("L", (5, 5), 10).save("new/b.jpg")
    said = api.predict(done, "new")
    assert said[["file", "prediction"]].to_numpy().tolist() == [
        ["a.png", "light"],
        ["b.jpg", "dark"],
    ]


def test_a_stock_pipeline_loads_without_assay(trained, python):
    script = """
import sys
sys.modules["assay"] = None
import pandas, skops.io
file = sys.argv[1]
pipeline = skops.io.load(file, trusted=skops.io.get_untrusted_types(file=file))
row = pandas.DataFrame({"months": [3], "paid": [30.0], "plan": ["plus"], "rate": [10.0]})
print(pipeline.predict_proba(row)[0, 1])
"""
    finished = python("-c", script, trained.file("model", "pipeline.skops"))
    ours = api.predict(trained, pd.DataFrame({"months": [3], "paid": [30], "plan": ["plus"]}))
    assert float(finished.out) == pytest.approx(ours["probability_Yes"][0])


@pytest.mark.parametrize("save", [skops.io.dumps, pickle.dumps])
def test_a_strangers_model_runs_no_code(trained, customers, save, capsys):
    stranger = Pipeline([("step", FunctionTransformer(print)), ("model", trained.model.estimator)])
    trained.file("model", "pipeline.skops").write_bytes(save(stranger))
    with pytest.raises(Mistake, match=r"does not know to be safe|is damaged"):
        api.predict(trained, customers)
    assert capsys.readouterr().out == ""


def test_a_model_of_another_version_never_differs_in_silence(trained, customers):
    file = trained.file("model", "model.json")
    manifest = json.loads(file.read_text())
    manifest["versions"]["scikit-learn"] = "0.1"
    file.write_text(json.dumps(manifest))
    with pytest.warns(UserWarning, match="scikit-learn 0.1 .* still gives the same"):
        api.predict(trained, customers)
    pipeline = trained.model.pipeline
    pipeline[-1].estimator_.coef_ *= 1.01  # as if this version read it otherwise
    skops.io.dump(pipeline, trained.file("model", "pipeline.skops"))
    with pytest.raises(Mistake, match="no longer predicts as it did"):
        api.predict(trained, customers)


def test_every_estimator_that_fits_is_loaded_as_it_was_saved():
    random = np.random.default_rng(0)
    x, y, loaded = random.uniform(0.1, 3, (40, 3)), np.arange(40) % 2 + 1, 0
    for name in estimators.every():
        if traits.named(name).runs_alone:
            continue
        with warnings.catch_warnings(action="ignore"):
            try:
                estimator = estimators.build(name, 0)
                few = {"n_estimators": 3}.items() & {(key, 3) for key in estimator.get_params()}
                if not model.task_of(estimator) and "transformer" not in model.types_of(estimator):
                    continue
                estimator.set_params(**dict(few)).fit(x, y)
                saved = skops.io.dumps(estimator)
            except Exception:  # it needs options or other data; the count below bounds these
                continue
            back, loaded = loading._pipeline(saved, Path()), loaded + 1
            if hasattr(estimator, "predict") and name != "DummyClassifier":
                assert np.array_equal(back.predict(x), estimator.predict(x)), name
    assert loaded > 140


def test_the_estimators_that_are_trusted_are_those_that_skops_would_trust():
    listed = {f"{kind.__module__}.{name}" for name, kind in all_estimators()}
    assert all(map(trusted.is_known, listed))
    strangers = ["os.system", "sklearn.utils.Bunch", "sklearn.datasets.load_files"]
    strangers += ["sklearn.tests.test_base.MyEstimator", "sklearn.absent.Model", "sklearn.os"]
    assert not any(map(trusted.is_known, strangers))
