import re

import pytest

from assay import api, locations

ARCHITECTURE = (locations.PACKAGE.parents[1] / "docs" / "architecture.md").read_text("utf-8")
(SPREAD,) = re.findall(r"```python\n(.*?)```", ARCHITECTURE, re.DOTALL)
EXPERIMENT = "data: iris\nsteps: [spread: {column: petal_length}]"


def test_the_documented_step_is_checked_cached_and_reported(write, python):
    plugin, file = write("mine.py", SPREAD), write("a.yaml", EXPERIMENT)

    def run(*words):
        return python("-m", "assay", "run", file, "--plugin", plugin, *words)

    first = api.load(run("--jobs", 2).folder)
    assert first.metrics["spread"]["range"] == pytest.approx(6.9 - 1.0)
    assert "petal_length spans 5.9." in first.file("report.html").read_text()
    assert first.figures["spread/histogram"].width > 100
    assert api.load(run().folder).record["cached"] == ["spread"]
    assert "Did you mean 'petal_width'?" in run("spread.column=petal_widht").err
    write("mine.py", SPREAD.replace("values.max() -", "2 * values.max() -"))
    swept = api.load(run("sweep.spread.column=[petal_length, petal_width]", "--jobs", 2).folder)
    assert [one.metrics["spread"]["range"] for one in swept.runs] == pytest.approx([12.8, 4.9])


def test_an_entry_point_loads_it_and_an_experiment_cannot(write, python, tmp_path):
    write("mine.py", SPREAD)
    refused = python("-m", "assay", "check", write("a.yaml", f"plugins: [mine]\n{EXPERIMENT}"))
    assert "no key 'plugins'" in refused.err and "no step called 'spread'" in refused.err
    write("mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write("mine-1.dist-info/entry_points.txt", "[assay.plugins]\nmine = mine\n")
    checked = python("-m", "assay", "check", write("a.yaml", EXPERIMENT), PYTHONPATH=str(tmp_path))
    assert checked.status == 0, checked.err


def test_lightgbm_is_a_model_like_any_other(run):
    lightgbm = pytest.importorskip("lightgbm")
    from sklearn.datasets import load_diabetes

    x, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    expected = lightgbm.LGBMRegressor(n_estimators=7, verbose=-1).fit(x, y).predict(x)
    done = run("data: diabetes\nsteps: [fit: {model: {LGBMRegressor: {n_estimators: 7}}}]")
    assert api.predict(done, x)["prediction"].tolist() == pytest.approx(expected)
