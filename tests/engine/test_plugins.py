import re
import shutil
from pathlib import Path

import pytest

import assay as api
from assay import locations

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


def test_a_file_that_a_plugin_leaves_open_is_written(write, python):
    plugin = write("mine.py", SPREAD + "log = open('mine.log', 'w'); log.write('loaded')")
    assert python("-m", "assay", "run", write("a.yaml", EXPERIMENT), "--plugin", plugin).status == 0
    assert Path("mine.log").read_text() == "loaded"


def test_the_documented_step_runs_from_a_topic_folder_once_it_is_in_the_index(write, python):
    package = Path(shutil.copytree(locations.PACKAGE, "copy/src/assay"))
    shutil.copytree(locations.CONFIGS, "copy/configs")
    write(package / "steps/exploration/spread.py", SPREAD)
    (line,) = re.findall(r"`(\"spread.*?)`", ARCHITECTURE)
    manifest = package / "steps/exploration/manifest.py"
    manifest.write_text(manifest.read_text().replace("STEPS = {", "STEPS = {" + line))
    done = python("-m", "assay", "run", write("a.yaml", EXPERIMENT), PYTHONPATH="copy/src")
    assert api.load(done.folder).metrics["spread"]["range"] == pytest.approx(6.9 - 1.0)


def test_a_plugin_adds_to_the_recipe_by_the_documented_names(write, python):
    source = """
        from sklearn.preprocessing import MaxAbsScaler

        import assay
        from assay.models.preprocessing import Stage
        from assay.steps.preparing import add_stage

        @assay.step("recipe")
        def shrink(state):
            def show(fitted, before, after):
                return assay.Result(state, {"largest": after.max().max()})

            return add_stage(state, Stage(state.step, ((MaxAbsScaler(), "numbers"),)), show)
        """
    file = write("a.yaml", "{data: iris, steps: [shrink]}")
    done = python("-m", "assay", "run", file, "--plugin", write("mine.py", source))
    assert api.load(done.folder).metrics == {"shrink": {"largest": 1}}


COUNTED = """
import warnings, assay

@assay.step("columns", adds_columns=True)
def doubled(state, *, to: str, warns: bool = False):
    "Double the petal length, and note the call."
    with open("calls", "a") as calls:
        calls.write(to)
    if warns:
        warnings.warn("Mind the units")
    return assay.Result(state.replace(table=state.table.eval(f"{to} = 2 * petal_length")))
"""


def test_a_run_does_not_repeat_the_table_steps_that_its_check_ran(write, python):
    steps = "doubled: {to: a}, doubled: {to: b, name: again}, split, fit: {model: GaussianNB}"
    file, plugin = write("a.yaml", f"data: iris\nsteps: [{steps}]"), write("mine.py", COUNTED)
    words = "-m", "assay", "run", file, "--plugin", plugin, "--jobs", 1
    done = api.load(python(*words).folder)
    assert Path("calls").read_text() == "ab"
    assert done.file("model", "inputs.json").read_text().count("doubled") == 2
    warned = api.load(python(*words, "again.warns=true").folder)
    assert warned.section("again")["warnings"] == ["UserWarning: Mind the units"]
