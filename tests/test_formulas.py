from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.errors import Mistake
from assay.formulas import Formula

GAP = np.nan
COLUMNS = {
    "x": pd.Series([1, 4, GAP]),
    "class": pd.Series(["a", "2", None], dtype="category"),
    "day": pd.to_datetime(pd.Series(["2020-01-01", "2020-03-01", None])),
    "a^b (c)": pd.Series([10, 20, 30]),
    "Malic.acid": pd.Series([1, 2, 3]),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2 + 1e1", [9, -6, GAP]),
        ("`a^b (c)` / Malic.acid // 3 % 2", [1, 1, 1]),
        ("max(sqrt(x), 1.5) * round(pi, 1)", [4.65, 6.2, GAP]),
        ("1 < x <= 4", [0, 1, GAP]),
        ("x > 1 or missing(x)", [0, 1, 1]),
        ("not missing(x) AND x != 1", [0, 1, 0]),
        ("class == 2", [0, 1, GAP]),
        ("class not in ['a', “b”]", [0, 1, GAP]),
        ("contains(class, 'a')", [1, 0, GAP]),
        ("where(x > 2, x, 0)", [0, 4, GAP]),
        ("day >= '2020-02-01'", [0, 1, GAP]),
        ("day - '2020-01-01'", [0, 60, GAP]),
        ("9^9^9^9 * x", [np.inf, np.inf, GAP]),
    ],
)
def test_values(text, expected):
    np.testing.assert_allclose(Formula(text)(COLUMNS), expected)


def test_e_is_a_constant_only_as_a_base():
    assert Formula("a * e^(k*x) + pi").names == ["a", "k", "x"]
    assert Formula("d*x + e").names == ["d", "x", "e"]
    assert Formula("e^x")({"x": 1}) == np.e


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("open('f')", "no function 'open'"),
        ("(x).__class__", "may hold only"),
        ("x[0]", "may hold only"),
        ("(x)(1)", "may hold only"),
        ("[x for x in x]", "cannot be read"),
        ("log(x, 2)", "gives log 2 values"),
        ("x = 1", "compare with =="),
        ("class * 99999999999", "text where it needs a number"),
        ("x == 'a'", "numbers with text"),
        ("day > 2020", "another date"),
        ("x+" * 500 + "x", "operations deep"),
        ("x" * 5001, "5,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, told):
    with pytest.raises(Mistake, match=told):
        Formula(text)(COLUMNS)


ATOMS = st.sampled_from(["x", "class", "day", "1", "0", "'a'", "'2020-01-01'", "true", "[]", "[1]"])
FORMS = ["({} + {})", "({} - {})", "({} ^ {})", "({} < {})", "({} == {})", "({} in [{}])"]
FORMS += ["({} or not {})", "where(x, {}, {})", "min({}, -{})", "contains({}, {})", "({} in {})"]


@settings(max_examples=300)
@given(
    st.recursive(
        ATOMS,
        lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
        max_leaves=5,
    )
)
def test_any_formula_gives_a_column_or_a_mistake(text):
    with suppress(Mistake):
        assert Formula(text)(COLUMNS).shape in [(), (3,)]
