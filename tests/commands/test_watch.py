import pytest

from assay.errors import Mistake
from assay.runs.running import Options
from assay.runs.watch import watch

LINE = "data: mine/line.csv\ntarget: y\nsteps: [{fit: {model: LinearRegression}}]\n"
TABLE = "x,y\n1,2\n2,4\n3,6\n"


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
