import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from assay.steps.clustering import silhouette
from assay.steps.clustering.silhouette import silhouettes


def expected(points, labels):
    """scikit-learn's, on distances from differences: its own products lose digits."""
    values, kept = np.full(len(labels), np.nan), labels >= 0
    clusters = len(set(labels[kept]))
    if clusters == kept.sum() > 1:
        values[kept] = 0
    elif clusters > 1:
        between = cdist(points[kept], points[kept])
        values[kept] = silhouette_samples(between, labels[kept], metric="precomputed")
    return values


def numbered(labels):
    return np.unique(np.r_[-1, labels], return_inverse=True)[1][1:] - 1


def blobs(rows, clusters=4, width=5, seed=0):
    generator = np.random.default_rng(seed)
    labels = generator.permutation(np.arange(rows) % clusters)
    centres = generator.normal(0, 3, (clusters, width))
    return centres[labels] + generator.normal(size=(rows, width)), labels


@st.composite
def clusterings(draw):
    rows, width = draw(st.integers(1, 70)), draw(st.integers(1, 4))
    generator = np.random.default_rng(draw(st.integers(0, 1000)))
    labelings = [
        numbered(generator.integers(draw(st.sampled_from([-1, 0])), k, rows))
        for k in draw(st.lists(st.sampled_from([1, 2, 3, 7, 200]), min_size=1, max_size=3))
    ]
    points = generator.normal(size=(rows, width))
    if draw(st.booleans()):
        points = points.round()  # duplicates
    apart = draw(st.sampled_from([0, 3, 1e4, 1e9]))
    points += apart * (labelings[0][:, None] // 2)  # far-off pairs of clusters that touch
    offset = draw(st.sampled_from([0, 1e6, -1e12]))
    return (points + offset) * draw(st.sampled_from([1, 1e-30, 1e30])), labelings


@pytest.mark.parametrize(
    "limits", [{"TILE": 512}, {"TILE": 8, "PROBES": 4}, {"TILE": 8, "PROBES": 4, "MOST_SUMS": 90}]
)
@given(case=clusterings())
def test_it_agrees_with_scikit_learn(case, limits):
    points, labelings = case
    with patch.multiple(silhouette, **limits):
        found = silhouettes(points, labelings)
    for values, labels in zip(found, labelings, strict=True):
        np.testing.assert_allclose(values, expected(points, labels), atol=2e-4)


def test_tiles_of_the_real_size_keep_seven_digits_of_the_mean():
    points, labels = blobs(2100)
    labelings = [labels, labels % 2, np.where(points[:, 0] > 3, -1, labels % 3)]
    for values, one in zip(silhouettes(points, labelings), labelings, strict=True):
        np.testing.assert_allclose(values, expected(points, one), atol=1e-5)
        assert np.nanmean(values) == pytest.approx(np.nanmean(expected(points, one)), abs=1e-7)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_scales_whose_squares_do_not_fit_change_nothing(scale):
    points, labels = blobs(60)
    np.testing.assert_allclose(silhouettes(points * scale, [labels])[0], expected(points, labels))


@pytest.mark.parametrize(("distance", "spread"), [(20, 1e-3), (1e3, 1e-9)])
def test_two_tiny_tight_clusters_far_from_the_rest_are_exact(distance, spread):
    points, labels = blobs(2000)
    points += distance
    points[:4], labels[:4] = spread * np.array([[0], [1], [3], [5]]), [4, 4, 5, 5]
    np.testing.assert_allclose(
        silhouettes(points, [labels])[0], expected(points, labels), atol=1e-5
    )


def test_beyond_the_limit_a_sample_is_measured_against_all_rows():
    points, labels = blobs(1500)
    with patch.multiple(silhouette, MOST_ROWS=1000, FEWEST_SAMPLED=600):
        (values,) = silhouettes(points, [labels])
    sampled = ~np.isnan(values)
    assert sampled.sum() == 600
    np.testing.assert_allclose(values[sampled], expected(points, labels)[sampled], atol=1e-5)


@pytest.mark.parametrize("most_rows", [2000, 200_000])
def test_any_number_of_threads_gives_the_same_bits(most_rows):
    points, labels = blobs(3000)
    with patch.object(silhouette, "MOST_ROWS", most_rows):
        runs = [np.array(silhouettes(points, [labels, labels % 2], n)) for n in (1, 2, 5)]
    assert len({values.tobytes() for values in runs}) == 1


def test_memory_does_not_grow_with_rows_times_clusters():
    points, labels = blobs(5000, clusters=2500)
    tracemalloc.start()
    with patch.object(silhouette, "MOST_SUMS", 1_000_000):
        silhouettes(points, [labels])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 2500 * 8 / 4
