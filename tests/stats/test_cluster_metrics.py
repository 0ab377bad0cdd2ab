from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from assay.steps.clustering import cluster_metrics
from assay.steps.clustering.fitting import Clustering
from assay.steps.clustering.iterations import k_means_path


def test_clusters_are_numbered_by_size_then_by_first_row():
    labels = np.array([2, 0, 0, 2, -1, 1, 1, 1, -1, -1, -1])
    assert cluster_metrics.renumbered(labels).tolist() == [1, 2, 2, 1, -1, 0, 0, 0, -1, -1, -1]


def test_clusters_without_rows_are_numbered_last():
    estimator, labels = SimpleNamespace(cluster_centers_=np.eye(4)), np.array([2, 2, 1])
    clustering = Clustering(estimator, labels, cluster_metrics.renumbered(labels), 0, np.zeros(3))
    assert clustering.order.tolist() == [2, 1, 0, 3]


@given(st.lists(st.integers(-1, 4), min_size=1), st.permutations(range(5)))
def test_numbers_do_not_depend_on_the_estimators_own(labels, names):
    renamed = np.array([*names, -1])[labels]
    assert (
        cluster_metrics.renumbered(np.array(labels)) == cluster_metrics.renumbered(renamed)
    ).all()


@pytest.mark.parametrize(
    ("inertia", "elbow"),
    [
        ([50, 40, 30, 20, 10], None),
        ([0.5, 0.4, 0.3, 0.2, 0.1], None),
        ([7, 7, 7, 7], None),
        ([50, 10], None),
        ([100, 55, 10, 9, 8, 7], 3),
    ],
)
def test_the_elbow(inertia, elbow):
    assert cluster_metrics.elbow(dict(enumerate(inertia, 1))) == elbow


def test_purity_and_entropy_by_hand():
    counts = np.array([[4, 0], [2, 2]])
    assert (cluster_metrics.purity(counts), cluster_metrics.entropy(counts)) == (0.75, 0.5)


def test_cohesion_and_separation_by_hand():
    points = np.array([[1.0], [2], [4], [5], [99]])
    within, between = cluster_metrics.sums_of_squares(points, np.array([0, 0, 1, 1, -1]))
    assert (within.tolist(), between.tolist()) == ([0.5, 0.5], [4.5, 4.5])


@given(st.integers(0, 1000), st.integers(1, 5))
def test_the_path_of_k_means_falls_to_where_the_library_ends(seed, k):
    points = np.random.default_rng(seed).normal(size=(30, 2))
    path = k_means_path(points, points[:k], 300)
    whole = KMeans(k, init=points[:k], n_init=1, tol=0).fit(points)
    assert (np.diff([one.inertia for one in path]) <= 1e-9).all()
    assert (path[-1].labels == whole.labels_).all()
    np.testing.assert_allclose(path[-1].centres, whole.cluster_centers_)
