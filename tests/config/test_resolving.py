from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay import yaml_files
from assay.config import addresses
from assay.config.variants import parse_override, resolve
from assay.yaml_files import plain

NETWORK = {
    "data": "digits",
    "steps": [
        {"fit": {"model": {"Net": {"layers": ["Flatten", {"Dense": {"units": 4}}, "Dense"]}}}}
    ],
}


def resolved(reference, *overrides):
    return resolve(reference, map(parse_override, overrides))


def options(study, variant=0):
    experiment = study.variants[variant][1]
    assert experiment.mistakes == []
    return {name: plain(own) for name, _, own in experiment.steps()}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-3", 0.001),
        ("No", "No"),
        ("on", "on"),
        ("010", 10),
        ("true", True),
        ("[1, a]", [1, "a"]),
    ],
)
def test_scalars_are_yaml_1_2_in_files_and_on_the_command_line(write, text, value):
    file = write("a.yaml", f"steps:\n  - fit: {{alpha: {text}}}\n")
    assert options(resolved(file))["fit"]["alpha"] == value
    assert parse_override(f"fit.alpha={text}") == ("fit.alpha", value)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
TRICKY = st.sampled_from(["1e-3", "No", "null", "0x1F", "~", ".inf", "a: b", "#", "- x"])


@given(
    st.recursive(SCALARS | TRICKY, lambda v: st.lists(v) | st.dictionaries(TRICKY, v), max_leaves=8)
)
def test_what_is_written_reads_back_the_same(value):
    assert yaml_files.parse(yaml_files.dump({"key": value}), Path("a.yaml"), []) == {"key": value}


def test_later_sources_win_in_the_documented_order(write):
    write(
        "parent.yaml",
        """
        extends: kmeans_iris
        seed: 1
        set: {cluster.k: 2, choose_k.max_k: 5}
        sweep: {seed: [8, 9]}
        """,
    )
    child = write(
        "child.yaml",
        """
        extends: parent
        seed: 2
        insert:
          before scale: [impute]
        set: {cluster.k: 3, impute.method: mean}
        sweep:
          cluster.k: [4, 5]
          scale.method: [range, zscore]
        """,
    )
    study = resolved(child, "scale.method=robust")
    assert [values for values, _ in study.variants] == [{"cluster.k": 4}, {"cluster.k": 5}]
    assert study.variants[1][1].tree["seed"] == 2
    assert options(study, 1) == {
        "impute": {"method": "mean"},
        "scale": {"method": "robust"},
        "choose_k": {"max_k": 5},
        "cluster": {"k": 5},
    }


def test_a_sweep_is_not_inherited_and_steps_are_replaced_whole(write):
    study = resolved(write("a.yaml", "extends: kmeans_iris_sweep\nsteps: [profile]"))
    assert not study.is_sweep
    assert options(study) == {"profile": {}}


def test_a_variant_may_bear_the_name_of_the_experiment_it_extends(write):
    write("experiments/kmeans_iris.yaml", "extends: kmeans_iris\nset: {cluster.k: 7}")
    assert options(resolved("kmeans_iris"))["cluster"] == {"k": 7}


def test_a_path_is_relative_to_where_it_was_written(write, tmp_path):
    write("course/base.yaml", "data: tables/a.csv\nsteps: [profile]")
    child = write("mine/child.yaml", "extends: ../course/base.yaml")
    inherited = resolved(child).base.sources()["data"]["path"]
    typed = resolved(child, "data=b.csv").base.sources()["data"]["path"]
    assert (inherited, typed) == (str(tmp_path / "course/tables/a.csv"), str(tmp_path / "b.csv"))


def test_setting_a_model_or_data_replaces_its_options():
    experiment = {
        "data": {"path": "a.csv", "missing": [-1]},
        "steps": [{"fit": {"model": {"A": {"x": 1}}}}],
    }
    study = resolved(experiment, "fit.model=B", "data=iris")
    assert options(study)["fit"] == {"model": "B"}
    assert study.base.sources() == {"data": {"name": "iris"}}


def test_an_address_reaches_into_a_default_and_into_a_generator():
    study = resolved("kmeans_iris", "cluster.model.max_iter=5", "data=make_blobs", "data.centers=4")
    assert options(study)["cluster"]["model"] == {"KMeans": {"n_init": 12, "max_iter": 5}}
    assert study.base.sources()["data"] == {"make_blobs": {"centers": 4}}


def test_a_list_item_is_addressed_by_index_or_by_its_only_name():
    study = resolved(NETWORK, "fit.model.layers.1.units=8", "fit.model.layers.Flatten.name=flat")
    assert options(study)["fit"]["model"]["Net"]["layers"][:2] == [
        {"Flatten": {"name": "flat"}},
        {"Dense": {"units": 8}},
    ]
    (mistake,) = resolved(NETWORK, "fit.model.layers.Dense.units=8").base.mistakes
    assert "ambiguous" in mistake.message and "1 or 2" in mistake.message


def test_sweeps_from_the_command_line_and_as_a_list_of_grids(write):
    added = resolved("kmeans_iris", "sweep.cluster.k=[2, 3]", "sweep.seed=[0, 1, 2]")
    assert len(added.variants) == 6
    file = write(
        "a.yaml",
        """
        data: iris
        steps: [{fit: {model: SVC}}]
        sweep:
          - {fit.model.C: [1, 2], fit.model: [LogisticRegression]}
          - {fit.model: [GaussianNB]}
        """,
    )
    study = resolved(file)
    assert [options(study, n)["fit"]["model"] for n in range(3)] == [
        {"LogisticRegression": {"C": 1}},
        {"LogisticRegression": {"C": 2}},
        "GaussianNB",
    ]
    assert not resolved(file, "fit.model=SVC").is_sweep


def test_every_flattened_address_can_be_set():
    # Two layers have options, since a list of bare names is one setting, without addresses inside.
    layers = ["Flatten", {"Dense": {"units": 4}}, {"Dense": {"units": 2}}]
    network = {"data": "digits", "steps": [{"fit": {"model": {"Net": {"layers": layers}}}}]}
    config = plain(resolved(network).base.tree)
    assert addresses.flatten(config)["fit.model.layers.1.units"] == 4
    for address in addresses.flatten(config):
        changed = plain(resolve(network, [(address, "new")]).base.tree)
        assert addresses.flatten(changed)[address] == "new"
