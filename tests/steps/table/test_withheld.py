"""Rows that are chosen by the target, and columns that are withheld from the features."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def table():
    rows = pd.DataFrame(np.random.default_rng(0).integers(1, 9, (60, 3)), columns=["x", "y", "z"])
    rows["key"], rows["day"] = range(60), pd.date_range("2020-01-01", periods=60)
    rows.to_csv("rows.csv", index=False)
    pairs = rows.loc[rows["y"] > rows["x"], ["x", "y"]].drop_duplicates()
    pairs.assign(extra=1).to_csv("pairs.csv", index=False)
    return rows


def experiment(*steps, target="y"):
    return {"data": "rows.csv", "target": target, "id": "key", "steps": list(steps)}


def where(formula):
    return {"filter": {"where": formula}}


def derive(**columns):
    return {"derive": {"columns": columns, "name": "_".join(columns)}}


JOIN = {"data": "pairs.csv", "on": ["x", "y"]}
LAG = {"lag": {"columns": "y"}}


@pytest.mark.parametrize(
    ("target", "steps", "is_biased"),
    [
        ("y", [where("abs(y - x) < 3")], True),
        ("y", [derive(error="y - x"), where("error < 3")], True),
        ("y", [LAG, where("y - y_lag1 < 3")], True),
        ("y", [{"join": JOIN | {"unmatched": "drop"}}], True),
        ("y", [{"join": JOIN}, where("not missing(extra)")], True),
        ("y", [{"drop_repeats": {"columns": ["x", "y"]}}], True),
        ("made", [derive(made="log(y)"), where("y > x")], True),
        ("made", [where("y > x"), derive(made="log(y)")], True),
        ("made", [derive(made="y / z"), where("z > 2 and x > 2")], False),
        ("y", [where("y > 2")], False),
        ("y", [where("x > z")], False),
        ("y", [where("y + x > 0")], False),
        ("y", [where("not missing(y) and x > 2")], False),
        ("y", [LAG, where("y_lag1 > x")], False),
        ("y", [{"drop": {"columns": ["day", "z"]}}, "drop_repeats"], False),
    ],
)
def test_choosing_rows_by_the_target_and_a_feature_is_told(run, target, steps, is_biased):
    cautions = run(experiment(*steps, target=target)).cautions
    assert any("selection bias" in caution for caution in cautions) == is_biased


@pytest.mark.parametrize(
    ("steps", "x", "reason"),
    [
        ([], "made", "it is the target"),
        ([], "key", "Remove `id`"),
        ([], "z", "keep: {columns: [z]}"),
        ([derive(twice="2 * z")], "twice", "keep: {columns: [twice]}"),
        ([derive(twice="2 * made")], "twice", "made from the target"),
        ([{"split": {"group": "x"}}], "x", "split by it"),
        ([{"drop": {"columns": "x"}}], None, "keep: {columns: [y]}"),
    ],
)
def test_a_withheld_column_comes_with_its_reason(mistakes, steps, x, reason):
    steps = [derive(made="y / z"), *steps, {"fit_curve": {"x": x}}]
    assert reason in mistakes(experiment(*steps, target="made"))


@pytest.mark.parametrize(
    ("steps", "x"),
    [
        ([{"keep": {"columns": ["z"]}}], "z"),
        ([derive(copy="x"), {"split": {"group": "x"}}], "copy"),
    ],
)
def test_the_advice_makes_it_a_feature(run, steps, x):
    steps = [derive(made="y / z"), *steps, {"fit_curve": {"x": x}}]
    assert run(experiment(*steps, target="made")).status == "done"


@pytest.mark.parametrize("step", [where("y > x"), {"join": JOIN | {"unmatched": "drop"}}])
def test_verify_counts_the_rows_that_were_used(run, assay, table, step):
    assay("verify", run(experiment(step)).folder, "-o", "marks.csv")
    (line,) = csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines())
    used = (table["y"] > table["x"]).sum()
    assert line["data"] == f"rows.csv, {used} rows (from 60 in the data)"


def test_a_model_with_no_features_is_told_which_columns_are_withheld(mistakes):
    steps = [derive(made="y / z"), {"drop": {"columns": ["x", "day"]}}, {"fit": {"model": "Ridge"}}]
    assert "keep: {columns: [y]}" in mistakes(experiment(*steps, target="made"))
