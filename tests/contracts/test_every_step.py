"""What holds for every step in the index."""

from dataclasses import replace

import chains
import pandas as pd
import pytest

from assay.engine import registry
from assay.index import modules
from assay.models import traits
from assay.signatures import parameters

STEPS = {name: registry.get(name) for name in modules("STEPS")}
AFTER_THE_SPLIT = [name for name, step in STEPS.items() if step.role in ("recipe", "fit", "look")]
SEE_TEST_ROWS = {"evaluate", "refit"}
# Unless told a time, these take the order of the rows as meaning something.
READ_IN_ORDER = {"hidden_markov", "lag", "trace_learning"}
NAME_A_MODEL = [
    name for name, step in STEPS.items() if parameters(step.function).keys() & {"model", "models"}
]


@pytest.fixture(autouse=True)
def libraries(request):
    needed = {"hidden_markov": "hmmlearn", "inside_network": "keras"}
    if module := needed.get(request.node.callspec.params["name"]):
        pytest.importorskip(module)


def all_that_it_left(run, name):
    section = run.section(name)
    tables = {one["file"]: run.file(name, one["file"]).read_text() for one in section["tables"]}
    sentences = [section[kind] for kind in ("answer", "findings", "cautions", "notes")]
    return run.metrics.get(name), tables, sentences


def with_other_test_rows(experiment):
    if "target" not in experiment:
        return experiment | chains.images(test_seed=1)
    known, other = chains.table(), chains.table(seed=1).assign(b=lambda rows: rows["b"] * 50)
    rows = pd.concat([known[: -chains.TEST_ROWS], other[-chains.TEST_ROWS :]])
    return experiment | chains.saved(rows, experiment["target"])


@pytest.mark.parametrize("name", STEPS)
def test_what_check_passes_runs(name):
    run = chains.run(chains.example(name))
    assert run.status == "done" and name in run.record["seconds"]


@pytest.mark.parametrize("name", AFTER_THE_SPLIT)
def test_other_test_rows_change_nothing_but_evaluate(name):
    experiment = chains.example(name)
    one, other = (chains.run(each) for each in (experiment, with_other_test_rows(experiment)))
    is_same = all_that_it_left(one, name) == all_that_it_left(other, name)
    assert is_same == (name not in SEE_TEST_ROWS) or name == "refit"


@pytest.mark.parametrize("name", [name for name in STEPS if STEPS[name].role == "look"])
def test_a_look_before_the_split_sees_no_test_row_either(name):
    experiment = chains.example(name)
    *before, split, own = [{}, *experiment["steps"]]
    if split != chains.SPLIT_BY_TIME:
        pytest.skip("it cannot stand before a split")
    moved = experiment | {"steps": [*before[1:], own, split]}
    one, other = (chains.run(each) for each in (moved, with_other_test_rows(moved)))
    assert all_that_it_left(one, name) == all_that_it_left(other, name)


def numbers(run, name):
    prefix = f"{name}."
    return {
        metric: value
        for metric, value in run.flat_metrics.items()
        if metric.startswith(prefix) and isinstance(value, int | float)
    }


@pytest.mark.parametrize("name", sorted(STEPS.keys() - READ_IN_ORDER))
def test_the_order_of_the_rows_changes_nothing_that_the_seed_does_not(name):
    if "target" not in (experiment := chains.example(name)):
        pytest.skip("images are read in the order of their names")
    shuffled = chains.saved(chains.table().sample(frac=1, random_state=0), experiment["target"])
    first, found = (numbers(chains.run(experiment | change), name) for change in ({}, shuffled))
    moved = {metric for metric in first if found.get(metric) != pytest.approx(first[metric], 1e-4)}
    for seed in range(1, 6 if moved else 1):
        other = numbers(chains.run(experiment | {"seed": seed}), name)
        moved = {metric for metric in moved if other.get(metric) == first[metric]}
    assert not moved


@pytest.mark.parametrize("name", NAME_A_MODEL)
def test_a_row_limit_holds_wherever_a_model_is_named(name, monkeypatch):
    experiment = chains.example(name, with_a_model=True)
    written = experiment["steps"][-1][name]
    for model in written.get("models") or [written["model"]]:
        monkeypatch.setitem(traits.TRAITS, model, replace(traits.named(model), most_rows=9))
    assert "at most 9 rows" in chains.objection(experiment)


@pytest.mark.parametrize("name", [n for n in STEPS if "grid" in parameters(STEPS[n].function)])
def test_a_row_limit_holds_for_a_model_that_only_a_grid_names(name):
    step = {name: {"model": "Ridge", "grid": {"model": ["Lasso", "GaussianProcessRegressor"]}}}
    data = {"make_regression": {"n_samples": 30_000, "n_features": 2}}
    assert "at most 5,000 rows" in chains.objection({"data": data, "steps": [step]})
