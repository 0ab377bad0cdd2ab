import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats.contingency import association

from assay.stats import association as dependence

cells = st.integers(-5, 5).map(float) | st.just(np.nan)


@given(st.lists(st.tuples(cells, cells, cells), min_size=1))
def test_pairwise_is_pandas_whatever_the_gaps(rows):
    table = pd.DataFrame(rows)
    found = dependence.pairwise(list(table.to_numpy().T))
    assert found.r == approx(table.corr().to_numpy(), abs=1e-9, nan_ok=True)
    assert found.covariance == approx(table.cov(min_periods=2).to_numpy(), abs=1e-9, nan_ok=True)


def test_blocks_add_up_and_a_large_offset_costs_no_digits(monkeypatch):
    monkeypatch.setattr(dependence, "CELLS_AT_ONCE", 1)
    x, noise = np.random.default_rng(0).integers(0, 50, (2, 5000)).astype(float)
    y = x + noise
    y[:10] = np.nan
    found = dependence.pairwise([x + 1e14, y * 1e-200])
    assert found.r[0, 1] == approx(np.corrcoef(x[10:], y[10:])[0, 1], rel=1e-10)


@given(st.lists(st.integers(1, 50), min_size=6, max_size=6))
def test_cramers_v_is_scipys(counts):
    table = np.reshape(counts, (2, 3))
    assert dependence.cramers_v(table) == approx(association(table), abs=1e-6)


def test_the_corrections_take_off_what_many_groups_get_by_chance():
    random = np.random.default_rng(0)
    groups, values = random.integers(0, 500, 2000), random.normal(size=2000)
    counts = dependence.cross_counts(groups, values > 0, (500, 2))
    assert min(dependence.eta(values, groups), dependence.cramers_v(counts)) > 0.4
    assert dependence.eta(values, groups, corrected=True) < 0.2
    assert dependence.cramers_v(counts, corrected=True) < 0.2
