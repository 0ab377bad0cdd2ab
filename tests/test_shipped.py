"""Every shipped experiment, and the files that are generated from the steps."""

import json
import re
from pathlib import Path

import jsonschema
import pandas as pd
import pytest

from assay import locations, yaml_files

FILES = sorted([*locations.EXPERIMENTS.glob("*.yaml"), *locations.CONFIGS.glob("bases/*.yaml")])
SCHEMA = jsonschema.Draft7Validator(json.loads(locations.SCHEMA.read_text("utf-8")))
DOCS = locations.CONFIGS.parent / "docs"
REAL_DATA = {"co2_regression": "FuelConsumption.csv", "co2_multiple_regression": "cars.csv"}
REAL_DATA |= {"hmm_seasons": "weatherAUS.csv.zip"}
TESTED_APART = ("cnn_cifar10", "kmeans_weather", "network_regularisation", "cnn_augmentation")
RELEASED_METRICS = json.loads(Path(__file__).with_name("released_metrics.json").read_text("utf-8"))
# Today's value of each metric that has changed on purpose, and that the changelog accounts for,
# as in {"kmeans_iris": {"cluster.inertia": 139.82}}. None stands for one that is gone.
CHANGED_SINCE_RELEASE = {}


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
def test_it_runs_draws_and_scores_as_released_without_a_warning(run, shared, name):
    """`released_metrics.json` is a record of release 6c57067, kept so that no result changes
    unnoticed. It is no oracle: other tests say which values are right.

    It has the scalar metrics, without `profile` and those that differ between processors:
    networks, t-SNE, MDS and HDBSCAN. New metrics are allowed.
    """
    if name.startswith("hmm"):
        pytest.importorskip("hmmlearn")
    if name in REAL_DATA:
        shared(REAL_DATA[name])
    faces = [f"data={shared('olivetti_faces.npz')}"] if name.startswith("faces") else []
    done = run(name, *faces)
    for one in getattr(done, "runs", [done]):
        assert one.findings and all(figure.width > 300 for figure in one.figures.values())
        assert not [warning for section in one.sections for warning in section["warnings"]]
    expected = RELEASED_METRICS.get(name, {}) | CHANGED_SINCE_RELEASE.get(name, {})
    is_sweep = hasattr(done, "runs")
    metrics = {one.folder.name: one.metrics for one in done.runs} if is_sweep else done.metrics
    (flat,) = pd.json_normalize(metrics).to_dict("records")
    assert {key: flat.get(key) for key in expected} == {
        key: pytest.approx(value, rel=1e-3, abs=1e-9) if isinstance(value, float) else value
        for key, value in expected.items()
    }
