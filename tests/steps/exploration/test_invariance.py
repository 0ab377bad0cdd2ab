"""Units, offsets, names and order change no conclusion that should not depend on them."""

import numpy as np
import pandas as pd
import pytest

CHANGES = {
    "times 1e9": lambda rows: rows.assign(a=rows["a"] * 1e9),
    "over 1e9": lambda rows: rows.assign(a=rows["a"] / 1e9),
    "plus 2000": lambda rows: rows.assign(a=rows["a"] + 2000),
    "renamed": lambda rows: rows.assign(kind=rows["kind"].map({"x": "s10", "y": "s9", "z": "A"})),
    "rows shuffled": lambda rows: rows.sample(frac=1, random_state=0),
    "columns reversed": lambda rows: rows[rows.columns[::-1]],
}
# For each target: the steps, and the metrics of each that have no unit.
EXPERIMENTS = {
    "price": [
        ("profile", {}, ["skew", "kurtosis", "outliers", "distinct"]),
        ("correlate", {}, ["r"]),
        ("correlate", {"method": "spearman"}, ["r"]),
        ("associations", {}, ["with_target"]),
        ("trends", {}, ["r", "p"]),
        ("hypothesis_test", {"columns": "a", "by": "kind"}, ["p", "eta_squared"]),
        ("hypothesis_test", {"columns": "a", "by": "kind", "test": "kruskal"}, ["p"]),
        ("hypothesis_test", {"columns": "a", "by": "flag"}, ["p", "cohens_d"]),
        ("hypothesis_test", {"columns": "a", "by": "flag", "test": "f"}, ["p"]),
        ("hypothesis_test", {"columns": "flag", "by": "kind"}, ["p", "cramers_v"]),
        ("fit_curve", {"x": "a"}, ["r2", "p", "aic"]),
        ("fit_curve", {"x": "a", "curve": "polynomial", "degree": 3}, ["r2", "bic"]),
        ("fit_curve", {"x": "a", "curve": "logistic"}, ["r2"]),
        ("fit_curve", {"x": "a", "curve": "gaussian"}, ["r2"]),
    ],
    "kind": [
        ("associations", {}, ["with_target"]),
        ("trends", {}, ["eta"]),
        ("keep", {"columns": ["a", "b"]}, []),
        ("hidden_markov", {"states": 3, "time": "b", "columns": "a"}, ["adjusted_rand"]),
        ("scale", {}, []),
        ("reduce", {"feed": False}, ["eigenvalues", "variance_explained"]),
        ("distances", {}, ["mean"]),
        ("choose_k", {"max_k": 5}, ["k"]),
        ("cluster", {}, ["sizes", "inertia", "silhouette", "purity", "entropy", "adjusted_rand"]),
        ("describe_clusters", {}, ["explained"]),
        ("outliers", {"model": {"LocalOutlierFactor": {"n_neighbors": 5}}}, ["unusual"]),
    ],
}


def table():
    random, group = np.random.default_rng(0), np.repeat([0, 1, 2], [20, 25, 30])
    a, b = (np.array([[1, 1], [9, 3], [5, 9]])[group] + random.normal(0, 0.5, (75, 2))).T
    price = 20 / (1 + np.exp(5 - a)) + random.normal(0, 1, 75)
    flag = np.where(a + random.normal(0, 4, 75) > 5, "yes", "no")
    kind = np.array(["x", "y", "z"])[group]
    return pd.DataFrame({"a": a, "b": b, "flag": flag, "kind": kind, "price": price})


def conclusions(run, rows, target):
    rows.to_csv("rows.csv", index=False)
    listed = {f"{step}{n}": (step, *rest) for n, (step, *rest) in enumerate(EXPERIMENTS[target])}
    steps = [{step: options | {"name": name}} for name, (step, options, _) in listed.items()]
    done = run({"data": "rows.csv", "target": target, "steps": steps})
    wanted = [f"{name}.{metric}" for name, (*_, metrics) in listed.items() for metric in metrics]
    return {
        address: value
        for address, value in done.flat_metrics.items()
        if ".".join(address.split(".")[:2]) in wanted
    }


@pytest.mark.parametrize("target", EXPERIMENTS)
def test_no_conclusion_depends_on_units_names_or_order(run, target):
    if target == "kind":
        pytest.importorskip("hmmlearn")
    expected = conclusions(run, table(), target)
    assert len(expected) > 15
    for what, change in CHANGES.items():
        found = conclusions(run, change(table()), target)
        for address, value in expected.items():
            assert found[address] == pytest.approx(value, rel=1e-5, abs=0), (what, address)


@pytest.mark.parametrize("change", ["times 1e9", "over 1e9", "plus 2000"])
def test_a_densitys_peaks_move_with_its_column(run, change):
    peaks = []
    for rows in (table(), CHANGES[change](table())):
        rows.to_csv("rows.csv", index=False)
        done = run({"data": "rows.csv", "steps": [{"density": {"column": "a"}}]})
        peaks.append(pd.DataFrame({"a": done.metrics["density"]["peaks"]}))
    assert len(peaks[0]) == 3
    assert peaks[1]["a"].tolist() == pytest.approx(CHANGES[change](peaks[0])["a"].tolist(), 1e-8, 0)
