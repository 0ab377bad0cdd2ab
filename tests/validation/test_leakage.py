"""Columns that give the target away together."""

import numpy as np
import pandas as pd
import pytest

from assay.data.dataset import Dataset
from assay.engine.state import State
from assay.models.validation.leakage import leaking_together


def together(formula, task="regression"):
    rows = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (400, 6)), columns=[*"abcdez"])
    rows = rows.assign(y=rows.eval(formula).round(3), e=rows["e"].where(rows["e"] > 8))
    rows.loc[:3, "a"] = 50  # mistyped
    rows = rows.drop(columns="z").drop(range(4) if task != "regression" else [])
    return leaking_together(State(Dataset(rows), rows, target="y", task=task))


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("a + c", "ac"),
        ("a - 2 * b + d + 2000", "abd"),
        ("b * c", "bc"),
        ("100 * a / d ** 2", "ad"),
        ("b * c + d", "bcd"),
        ("b * c * (1 - 0.2) + c * d", "bcd"),
    ],
)
def test_a_sum_or_a_product_is_named(formula, names):
    assert together(formula) == [*names]


def test_two_columns_that_settle_a_class_are_named():
    assert together("1 * (b > d)", "classification") == ["b", "d"]


@pytest.mark.parametrize("formula", ["z", "a + c + z / 10", "b * c * (1 + z / 50)"])
def test_columns_that_only_predict_well_are_no_leak(formula):
    assert together(formula) == []


def test_the_riders_of_a_bike_share_add_up_to_its_count(run, shared):
    steps = [{"keep": {"columns": ["temp", "casual", "registered"]}}, {"fit": {"model": "Ridge"}}]
    done = run({"data": str(shared("wild/bikeshare.csv")), "target": "count", "steps": steps})
    assert "'casual' and 'registered' together" in done.cautions[0]
