import json
import shutil
from pathlib import Path

import pytest

from assay.commands.running import Options
from assay.commands.watch import watch
from assay.errors import Mistake

LINE = "data: mine/line.csv\ntarget: y\nsteps: [{fit: {model: LinearRegression}}]\n"
TABLE = "x,y\n1,2\n2,4\n3,6\n"


@pytest.fixture
def hand_ins(run, write):
    """Two students' folders, whose data is no longer where they had it."""
    write("mine/line.csv", TABLE)
    for student in ("first", "second"):
        shutil.copytree(run(LINE).folder, f"hand-ins/{student}")
    shutil.rmtree("mine")
    write("course/week 3/renamed.csv", TABLE)
    write("course/line.csv", TABLE.replace("6", "7"))


@pytest.mark.usefixtures("hand_ins")
def test_data_is_found_by_fingerprint_and_edited_numbers_do_not_hold(assay):
    assert assay("verify", "hand-ins", "--data", "course").status == 0
    file = Path("hand-ins/second/metrics.json")
    metrics = json.loads(file.read_text())
    metrics["fit"]["coefficients"]["x"] = 2.01
    file.write_text(json.dumps(metrics))
    finished = assay("verify", "hand-ins", "--data", "course")
    assert finished.status == 1
    assert finished.out.split()[:4] == ["holds", "hand-ins/first", "differs", "hand-ins/second"]
    assert "fit.coefficients.x: the folder says 2.01, running it gives 2" in finished.out


@pytest.mark.usefixtures("hand_ins")
def test_what_cannot_be_checked_is_said_and_the_rest_goes_on(assay):
    Path("hand-ins/first/config.yaml").write_text("steps: [")
    finished = assay("verify", "hand-ins")
    assert finished.status == 1
    assert "not valid YAML" in finished.out and "No file matches the fingerprint" in finished.out


def test_watch_follows_the_experiment_its_parent_and_its_data_and_outlives_mistakes(write):
    write("mine/line.csv", TABLE)
    write("parent.yaml", LINE)
    write("a.yaml", "extends: parent")
    outcomes = watch("a.yaml", [], Options(jobs=1))

    def slope_after(name, text):
        write(name, text)
        done = next(outcomes)
        return done if isinstance(done, Mistake) else done.metrics["fit"]["coefficients"]["x"]

    assert next(outcomes).status == "done"
    assert slope_after("mine/line.csv", "x,y\n1,3\n2,6\n3,9\n") == pytest.approx(3)
    assert "not valid YAML" in str(slope_after("a.yaml", "extends: ["))
    assert "Did you mean 'Ridge'" in str(
        slope_after("a.yaml", "extends: parent\nset: {fit.model: Rigde}")
    )
    assert slope_after("a.yaml", "extends: parent\nset: {fit.model: Ridge}") == pytest.approx(2)
    assert "no data set or file" in str(slope_after("parent.yaml", LINE.replace("line", "later")))
    assert slope_after("mine/later.csv", TABLE) == pytest.approx(4 / 3)
