"""Run folders that each released format wrote, with the predictions that it gave.

Format 1 is from commit 79c8377, and format 2 from 9b3cb39.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from assay import api

pytestmark = pytest.mark.filterwarnings("ignore:The model was saved with")
RUNS = ["threshold", "fuzzy", "network"]


@pytest.fixture(autouse=True, params=[1, 2])
def unpacked(request, empty_folders):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / f"format_{request.param}.zip")


@pytest.mark.parametrize("name", RUNS)
def test_it_opens_whole(name):
    run = api.load(name)
    assert run.status == "done" and run.findings
    assert len(run.tables) == len(list(Path(name).glob("*/*.csv")))
    assert len(run.figures) == len(list(Path(name).glob("*/*.png")))
    assert "srcdoc" in run._repr_html_()


@pytest.mark.parametrize("name", RUNS)
def test_it_predicts_as_it_did(name):
    if name == "network":
        pytest.importorskip("keras")
    then = pd.read_csv(f"{name}_predictions.csv")
    now = api.predict(name, "customers.csv")[list(then)]
    pd.testing.assert_frame_equal(now, then, check_dtype=False, atol=1e-6)


@pytest.mark.parametrize("unpacked", [2], indirect=True)
def test_a_blend_predicts_as_it_did():
    test_it_predicts_as_it_did("blend")


def test_its_runs_compare_with_each_other_and_with_new_ones(run):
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
