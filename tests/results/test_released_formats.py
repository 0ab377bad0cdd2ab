"""Run folders that each released format wrote, with the predictions that it gave.

Format 1 is from commit 79c8377, `format_2.zip` from 9b3cb39 and `format_2_models.zip` from 6c57067.
Together they hold every class and edit of assay's own that a saved model names, on made-up data.
Each folder's `config.yaml` is its experiment. Users have such folders: never write these again.
"""

import io
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import assay as api

pytestmark = pytest.mark.filterwarnings("ignore:The model was saved with")
FIXTURES = Path(__file__).parent / "fixtures"
RUNS = [
    (archive.stem, name.removesuffix("_predictions.csv"))
    for archive in sorted(FIXTURES.glob("format_*.zip"))
    for name in zipfile.ZipFile(archive).namelist()
    if name.endswith("_predictions.csv") and "/" not in name
]
NEW_ROWS = {
    "aggregate": "repeated_visits.csv",
    "melt": "years.csv",
    **dict.fromkeys(["forecast", "trend"], "sales.csv"),
    **dict.fromkeys(["faces", "pixels", "network_images"], "new_bars"),
}
OPTIONS = {
    "forecast": {"ahead": 3},
    "trend": {"ahead": 2},
    "log_target": {"why": True},
    "unpenalised": {"why": True},
}
LIBRARIES = {"network": "keras", "faces": "skimage", "xgboost": "xgboost", "catboost": "catboost"}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for archive in FIXTURES.glob("format_*.zip"):
        shutil.unpack_archive(archive, folder / archive.stem)
    return folder


def assert_predicted_as_then(now, folder, name):
    then = pd.read_csv(folder / f"{name}_predictions.csv")
    pd.testing.assert_frame_equal(now[list(then)], then, check_dtype=False, rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize(("archive", "name"), RUNS)
def test_it_opens_whole(unpacked, archive, name):
    folder = unpacked / archive / name
    run = api.load(folder)
    assert run.status == "done" and run.findings
    assert len(run.tables) == len(list(folder.glob("*/*.csv")))
    assert len(run.figures) == len(list(folder.glob("*/*.png")))
    assert "srcdoc" in run._repr_html_()


@pytest.mark.filterwarnings("ignore::UserWarning")  # the new rows have unseen and missing values
@pytest.mark.parametrize(("archive", "name"), [one for one in RUNS if one[1] != "plugin_step"])
def test_it_predicts_as_it_did(unpacked, archive, name):
    if library := LIBRARIES.get(name.partition("_")[0]):
        pytest.importorskip(library)
    folder = unpacked / archive
    rows = NEW_ROWS.get(name, "new_visits.csv") if archive.endswith("models") else "customers.csv"
    predicted = api.predict(folder / name, folder / rows, **OPTIONS.get(name, {}))
    assert_predicted_as_then(pd.read_csv(io.StringIO(predicted.to_csv(index=False))), folder, name)


def test_a_step_of_a_plugin_is_repeated_as_it_was(unpacked, python):
    folder = unpacked / "format_2_models"
    arguments = [folder / "plugin_step", folder / "new_visits.csv", "-o", "predicted.csv"]
    done = python("-m", "assay", "predict", *arguments, "--plugin", folder / "plugin.py")
    assert done.status == 0, done.err
    assert_predicted_as_then(pd.read_csv("predicted.csv"), folder, "plugin_step")


@pytest.mark.parametrize("archive", ["format_1", "format_2"])
def test_its_runs_compare_with_each_other_and_with_new_ones(run, archive):
    shutil.unpack_archive(FIXTURES / f"{archive}.zip")
    sweep = api.load("sweep")
    assert [one.metrics["evaluate"]["accuracy"] for one in sweep.runs] == [15 / 16, 14 / 16]
    assert sweep.winner.folder == sweep.runs[0].folder
    (verdict,) = sweep.comparison.verdicts
    assert verdict.kind == "tie"
    again = run("threshold", "data=customers.csv")
    assert (
        again.metrics["evaluate"]["roc_auc"] == api.load("threshold").metrics["evaluate"]["roc_auc"]
    )
    assert "not_comparable" not in [one.kind for one in api.compare("threshold", again).verdicts]
