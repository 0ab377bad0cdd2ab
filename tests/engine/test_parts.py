"""Any optional part can be deleted, and the core is small."""

import ast
import shutil
from pathlib import Path

import pytest

from assay import locations

PARTS = ["comparing", "course", "exporting", "forecasting", "marking", "networks", "prediction"]
PARTS += ["pretrained", "starter"]
LISTS_AND_RUNS = """
from assay.cli import arguments, main
arguments.parser()  # every command
assert main(["steps"]) == 0 and main(["run", "a.yaml", "--jobs", "1"]) == 0
"""
EXPERIMENT = "{data: iris, steps: [split, scale, fit: {model: LogisticRegression}, evaluate]}"


def copy_without(parts):
    package = Path(shutil.copytree(locations.PACKAGE, "copy/src/assay"))
    shutil.copytree(locations.CONFIGS, "copy/configs")
    for part in parts:
        shutil.rmtree(package / part)
    return {"PYTHONPATH": "copy/src"}


@pytest.mark.parametrize("part", [*PARTS, "course/neurons"])
def test_the_rest_runs_without_an_optional_part(python, write, part):
    write("a.yaml", EXPERIMENT)
    done = python("-c", LISTS_AND_RUNS, **copy_without([part]))
    assert done.status == 0, done.err


def test_the_core_runs_without_any_optional_part(python, write):
    environment = copy_without(PARTS)
    done = python("-m", "assay", "run", write("a.yaml", EXPERIMENT), **environment)
    assert done.status == 0, done.err
    assert "accuracy" in (done.folder / "report.html").read_text("utf-8")
    assert python("-m", "assay", "schema", **environment).status == 0
    commands = python("-m", "assay", "--help", **environment).out
    assert "watch" in commands and "verify" not in commands
    swept = python("-m", "assay", "run", "a.yaml", "sweep.seed=[1, 2]", **environment)
    assert swept.status == 2 and "lacks the package" in swept.err


def test_no_folder_has_more_than_twenty_modules():
    for marker in locations.PACKAGE.rglob("__init__.py"):
        assert len(list(marker.parent.glob("*.py"))) <= 20, marker.parent


def test_a_manifest_imports_nothing():
    for manifest in locations.PACKAGE.rglob("manifest.py"):
        statements = ast.parse(manifest.read_text("utf-8")).body
        assert all(isinstance(one, ast.Expr | ast.Assign) for one in statements), manifest
