"""Every shipped experiment, and the files that are generated from the steps."""

import json
import re

import jsonschema
import pytest

from assay import locations, yaml_files

FILES = sorted([*locations.EXPERIMENTS.glob("*.yaml"), *locations.CONFIGS.glob("bases/*.yaml")])
SCHEMA = jsonschema.Draft7Validator(json.loads(locations.SCHEMA.read_text("utf-8")))
DOCS = locations.CONFIGS.parent / "docs"
REAL_DATA = {"co2_regression": "FuelConsumption.csv", "co2_multiple_regression": "cars.csv"}
REAL_DATA |= {"hmm_seasons": "weatherAUS.csv.zip"}
TESTED_APART = ("cnn_cifar10", "kmeans_weather", "network_regularisation", "cnn_augmentation")


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_it_names_the_schema_and_is_valid(file):
    named = re.match(r"# yaml-language-server: \$schema=(.+)", file.read_text("utf-8"))[1]
    assert (file.parent / named).samefile(locations.SCHEMA)
    SCHEMA.validate(yaml_files.plain(yaml_files.read(file, [])))


@pytest.mark.parametrize(
    "step",
    [
        "scael",
        "scale: {method: rang}",
        "cluster: {k: three}",
        "cluster: {model: {KMeans: {n_cluster: 3}}}",
        "fit: {model: KMeans}",
        "fit: {model: {SVC: {C: -1}}}",
        "fit: {model: {KerasClassifier: {layers: [Dense: {unit: 3}]}}}",
        "fit: {model: {KerasClassifier: {layers: [Lambda]}}}",
    ],
)
def test_the_schema_underlines_mistakes(step):
    assert not SCHEMA.is_valid(yaml_files.plain(yaml_files.parse(f"steps: [{step}]", None, [])))


@pytest.mark.parametrize(
    ("words", "file"),
    [(["schema"], locations.SCHEMA), (["steps", "--markdown"], DOCS / "steps.md")],
)
def test_a_generated_file_is_current(python, words, file):
    is_current = python("-m", "assay", *words).out == file.read_text("utf-8")
    assert is_current, "run `make docs`"


def test_the_gallery_has_every_experiment():
    named = set(re.findall(r"`(\w+)`", (DOCS / "gallery.md").read_text("utf-8")))
    assert {file.stem for file in locations.EXPERIMENTS.glob("*.yaml")} <= named


@pytest.mark.plots
@pytest.mark.parametrize(
    "name",
    [
        f.stem
        for f in sorted(locations.EXPERIMENTS.glob("*.yaml"))
        if not f.stem.startswith(TESTED_APART)
    ],
)
def test_it_runs_draws_and_finds_something_without_a_warning(run, shared, name):
    if name.startswith("hmm"):
        pytest.importorskip("hmmlearn")
    if name in REAL_DATA:
        shared(REAL_DATA[name])
    faces = [f"data={shared('olivetti_faces.npz')}"] if name.startswith("faces") else []
    done = run(name, *faces)
    for one in getattr(done, "runs", [done]):
        assert one.findings and all(figure.width > 300 for figure in one.figures.values())
        assert not [warning for section in one.sections for warning in section["warnings"]]
