import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, is_valid_linkage
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from assay.models.transformers import MeanDeviationScaler
from assay.steps.clustering import cluster_metrics
from assay.steps.clustering.clusterers import DivisiveClustering, FuzzyCMeans
from assay.steps.clustering.tendency import hopkins, tendency


@pytest.mark.parametrize("kind", [FuzzyCMeans, DivisiveClustering, MeanDeviationScaler])
def test_it_passes_scikit_learns_checks(kind):
    results = check_estimator(kind(), on_fail=None, on_skip=None)
    assert [
        (one["check_name"], one["exception"]) for one in results if one["status"] == "failed"
    ] == []


def test_scaling_by_mean_absolute_deviation_by_hand():
    values = np.array([[1, 0.1], [2, 0.1], [np.nan, np.nan], [9, 0.1]])
    scaler = MeanDeviationScaler().fit(values)  # mean 4; deviations 3, 2 and 5
    scaled = [[-0.9, 0], [-0.6, 0], [np.nan, np.nan], [1.5, 0]]
    np.testing.assert_allclose(scaler.transform(values), scaled, atol=1e-12)
    np.testing.assert_allclose(scaler.inverse_transform(scaled), values)


@pytest.mark.parametrize("m", [1.3, 2, 3])
def test_fuzzy_c_means_agrees_with_scikit_fuzzy(m):
    skfuzzy = pytest.importorskip("skfuzzy")
    points = load_iris().data
    centres, memberships, *_ = skfuzzy.cmeans(points.T, 3, m, error=1e-9, maxiter=1000, seed=0)
    ours = FuzzyCMeans(3, m=m, tol=1e-9, random_state=0).fit(points)
    theirs, own = centres[:, 0].argsort(), ours.cluster_centers_[:, 0].argsort()
    np.testing.assert_allclose(ours.cluster_centers_[own], centres[theirs], atol=1e-6)
    np.testing.assert_allclose(ours.predict_proba(points).T[own], memberships[theirs], atol=1e-6)


def test_fuzzy_memberships_by_hand():
    fitted = FuzzyCMeans(2, random_state=0).fit([[0], [0], [4], [4]])
    shares = fitted.predict_proba([[0], [1], [2]])[:, fitted.labels_[0]]
    assert shares == pytest.approx([1, 0.9, 0.5])  # at 1: (1/1) / (1/1 + 1/9)


def test_divisive_clustering_by_hand():
    # 20 is the most remote. Then 12 lies 8 from it and 8.5 on average from the rest, so it
    # follows; 10 lies 6 from those two and 8.67 from the rest, so it does too.
    points = np.array([[0], [1], [3], [10], [12], [20]])
    assert DivisiveClustering(2).fit(points).distances_.tolist() == [1, 2, 3, 10, 20]
    cuts = {k: DivisiveClustering(k).fit_predict(points) for k in (2, 3, 4)}
    assert {k: cluster_metrics.renumbered(labels).tolist() for k, labels in cuts.items()} == {
        2: [0, 0, 0, 1, 1, 1],
        3: [0, 0, 0, 1, 1, 2],
        4: [0, 0, 2, 1, 1, 3],
    }


@given(st.integers(0, 1000), st.integers(2, 25), st.booleans())
def test_a_divisive_tree_is_one_that_scipy_cuts_alike(seed, rows, with_copies):
    points = np.random.default_rng(seed).normal(size=(rows, 2))
    fitted = DivisiveClustering(min(rows, 3)).fit(points.round() if with_copies else points)
    linkage = np.column_stack([fitted.children_, fitted.distances_, np.full(rows - 1, 2)])
    assert is_valid_linkage(linkage) and (np.diff(fitted.distances_) >= 0).all()
    assert len(set(fitted.labels_)) == min(rows, 3)
    if rows > 3 and fitted.distances_[-2] > fitted.distances_[-3]:
        assert adjusted_rand_score(fcluster(linkage, 3, "maxclust"), fitted.labels_) == 1


def test_hopkins_by_hand():
    assert hopkins(np.array([[0], [1], [10], [11]]), np.array([[4], [7]])) == 3 / (3 + 1)


@pytest.mark.parametrize("kind", ["uniform", "normal"])
@pytest.mark.parametrize(("rows", "width"), [(100, 2), (400, 1), (400, 3), (200, 12), (60, 200)])
def test_noise_is_like_noise(kind, rows, width):
    points = getattr(np.random.default_rng(0), kind)(size=(rows, width))
    assert tendency(points, 3, seed=0).is_like_noise


@pytest.mark.parametrize(
    ("points", "k"),
    [
        (make_blobs(100, 10, centers=3, cluster_std=4, random_state=0)[0], 3),
        (make_moons(300, noise=0.08, random_state=0)[0], 2),
        (make_circles(300, noise=0.05, factor=0.5, random_state=0)[0], 2),
    ],
)
def test_clusters_of_any_shape_are_not_like_noise(points, k):
    assert not tendency(points, k, seed=0).is_like_noise
