import numpy as np
import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx

from assay.stats.descriptive import MOST_BINS, Spread

rounded = st.integers(-(10**6), 10**6).map(lambda n: n / 100)
any_size = st.floats(-1e100, 1e100) | st.sampled_from([np.nan, np.inf, 0.0, 1.0])


@given(st.lists(rounded, min_size=4).filter(lambda values: len(set(values)) > 1))
def test_statistics_are_pandas(values):
    spread, column = Spread.of(np.array(values)), pd.Series(values)
    expected = column.agg(["mean", "std", "var", "skew", "kurt"]).tolist()
    assert list(spread.moments().values()) == approx(expected, abs=1e-6)
    assert spread.quantile(0.25) == approx(column.quantile(0.25))
    assert spread.distinct == column.nunique()


def test_shape_does_not_depend_on_the_unit():
    values = np.array([1.0, 2, 3, 4, 10])
    for unit in (1e-120, 1e120):
        assert Spread.of(values * unit).moments()["kurtosis"] == approx(pd.Series(values).kurt())


@given(st.lists(any_size) | st.lists(rounded))
@example([0.0, 0.01, -0.11, 0.12])
def test_bins_are_bounded_and_hold_the_bulk(values):
    spread = Spread.of(np.array(values, float))
    edges, counts = spread.histogram()
    assert 1 <= len(counts) <= MOST_BINS
    assert (np.diff(edges) > 0).all()
    assert counts.sum() >= len(spread.between(*spread.bulk)) >= 0.7 * len(spread)


def test_one_far_value_does_not_squash_the_rest():
    edges, counts = Spread.of(np.array([1, 2, 3, 4, 5, 6, 7, 1e7])).histogram()
    assert edges[-1] < 10
    assert counts.sum() == 7


def test_rounded_values_fill_equal_bins_equally():
    _, counts = Spread.of(np.tile(np.arange(145) / 10, 100)).histogram()
    assert len(set(counts[:-1])) == 1
