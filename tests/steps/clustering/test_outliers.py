import numpy as np
import pandas as pd
import pytest
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

import assay as api

DETECTORS = [
    IsolationForest(random_state=0),
    LocalOutlierFactor(novelty=True),
    OneClassSVM(),
    EllipticEnvelope(random_state=0),
]


@pytest.fixture
def payments():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal([50, 12], [10, 3], (200, 2)), columns=["amount", "hour"])
    rows.loc[:7, "amount"] += np.arange(20, 100, 10)
    rows = rows.round(3).assign(fraud=np.where(rows.index < 8, "stolen", "valid"))
    rows.to_csv("payments.csv", index=False)
    return rows


def experiment(**options):
    data = {"path": "payments.csv", "units": {"amount": "EUR"}}
    return {"data": data, "target": "fraud", "steps": ["scale", {"outliers": options}]}


@pytest.mark.parametrize("detector", DETECTORS, ids=lambda one: type(one).__name__)
def test_ranks_scores_and_predictions_are_scikit_learns(run, payments, detector):
    done = run(experiment(model=type(detector).__name__))
    scaler = StandardScaler().fit(columns := payments[["amount", "hour"]])
    points = scaler.transform(columns)
    scores = -detector.fit(points).score_samples(points)
    scores = -getattr(detector, "negative_outlier_factor_", -scores)
    ranking = done.tables["outliers/ranking"]
    assert ranking.sort_values("row")["outlier_score"].tolist() == pytest.approx(scores, rel=1e-6)
    assert ranking["outlier_score"].is_monotonic_decreasing
    truth, metrics = payments["fraud"] == "stolen", done.metrics["outliers"]
    assert metrics["roc_auc"] == pytest.approx(roc_auc_score(truth, scores))
    assert metrics["average_precision"] == pytest.approx(average_precision_score(truth, scores))

    new = pd.DataFrame({"amount": [52.0, 400.0], "hour": [12.0, 40.0]})
    said = api.predict(done.folder, new)
    assert said["prediction"].tolist() == ["ordinary", "unusual"]
    expected = -detector.score_samples(scaler.transform(new))
    assert said["outlier_score"].tolist() == pytest.approx(expected)


def test_the_label_only_scores(run, payments):
    labelled, bare = run(experiment(share=0.1)), experiment(share=0.1)
    bare = run(bare | {"target": None, "steps": [{"drop": {"columns": "fraud"}}, *bare["steps"]]})
    one, other = (done.tables["outliers/ranking"]["row"] for done in (labelled, bare))
    assert one.tolist() == other.tolist() and bare.metrics["outliers"] == {"unusual": 20}


def test_the_most_unusual_row_is_explained_in_its_own_units(run, payments):
    done = run(experiment(model="EllipticEnvelope"))
    row = payments["amount"].idxmax()
    first = done.tables["outliers/ranking"].iloc[0]
    assert first["row"] == row + 1
    assert f"high amount ({payments['amount'][row]:.3g} EUR against" in first["what sets it apart"]


def test_an_inverted_image_is_the_most_unusual(run):
    images = np.random.default_rng(0).integers(0, 60, (30, 8, 8), dtype=np.uint8)
    images[17] = 255 - images[17]
    np.savez("images.npz", x=images)
    done = run({"data": "images.npz", "steps": ["outliers"]})
    assert done.tables["outliers/ranking"]["row"][0] == 18 and "outliers/images" in done.figures


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"model": "KMeans"}, "needs an outlier detector"),
        ({"share": 0.7}, "More than half"),
        ({"share": 0.1, "model": {"OneClassSVM": {"nu": 0.2}}}, "its nu is set too"),
    ],
)
def test_mistakes_are_told(mistakes, payments, options, said):
    assert said in mistakes(experiment(**options))


def with_test_rows(**options):
    written = experiment(**options)
    return written | {"steps": [{"split": {"test": 0.4}}, *written["steps"], "evaluate"]}


@pytest.mark.parametrize("detector", DETECTORS[:2], ids=lambda one: type(one).__name__)
def test_evaluate_scores_the_test_rows(run, payments, detector):
    done = run(with_test_rows(model=type(detector).__name__))
    is_test = payments.index.isin(done.tables["evaluate/ranking"]["row"] - 1)
    columns, truth = payments[["amount", "hour"]], payments["fraud"][is_test] == "stolen"
    points = StandardScaler().fit(columns[~is_test]).transform(columns)
    scores = -detector.fit(points[~is_test]).score_samples(points[is_test])
    called, metrics = detector.predict(points[is_test]) < 0, done.metrics["evaluate"]
    assert is_test.sum() == 80 and "test set, the ranking finds fraud = stolen" in done.findings[0]
    assert metrics["average_precision"] == pytest.approx(average_precision_score(truth, scores))
    assert metrics["precision"] == pytest.approx(truth[called].mean())


def test_evaluate_needs_test_rows_and_two_classes(mistakes, payments):
    assert "Add `split`" in mistakes(experiment() | {"steps": ["outliers", "evaluate"]})
    assert "does not hold two" in mistakes(with_test_rows() | {"data": "iris", "target": "species"})
