"""The means that a writer has."""

import numpy as np
import pandas as pd
import pytest

from assay.data.dataset import Dataset
from assay.engine.state import State
from assay.exporting import document
from assay.exporting.document import Block
from assay.exporting.layout import literal
from assay.exporting.script import Script
from assay.exporting.writers.formulas import expression
from assay.formulas import Formula
from assay.plots import generic


@pytest.fixture
def script(tmp_path):
    table = pd.DataFrame({"a": [1.0]})
    return Script(None, tmp_path / "script.py", State(Dataset(table), table), {})


def _run(script, exported):
    parts = [Block("heading", "Trial")], script.blocks, script.definitions, script.hand_in
    script.hand_in.script.write_text(document.content(*parts, has_dollars=False), "utf-8")
    for path, content in script.hand_in.needs.items():
        path.write_bytes(content)
    return exported(None, script.hand_in.script)


def test_one_of_our_figures_is_drawn_without_assay(script, exported):
    script.draw(generic.grid, "Panels", 2, (3, 3))
    assert len(_run(script, exported).values["figure"].axes) == 2


def test_a_literal_is_never_filled_in(script, exported):
    script.code("name = " + literal("$rows and ${seed}"))
    assert _run(script, exported).values["name"] == "$rows and ${seed}"


@pytest.mark.parametrize(
    "formula",
    [
        "not (a > 0 and b > 0)",
        "a > 0 or b in [1, 2]",
        "a not in [1] and -a^2 < b",
        "where(a > 0, b, -b) / max(a, 2) % 3",
        "(a != b) + sigmoid(a - (b - 1))",
        "missing(a) or 0 < b <= 1",
    ],
)
def test_a_formula_gives_our_values_also_beside_missing_ones(formula):
    values = [-1, 0, 1, 2, np.nan]
    data = pd.DataFrame([(a, b) for a in values for b in values], columns=["a", "b"])
    code = expression(formula, {"a": "data.a", "b": "data.b"}, missing=["a", "b"])
    found = eval(code, {"np": np, "pd": pd, "data": data}).astype(float)
    np.testing.assert_allclose(found, Formula(formula)(data))
