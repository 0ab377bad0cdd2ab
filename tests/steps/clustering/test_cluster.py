from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.cluster.hierarchy import linkage
from sklearn import cluster, datasets, metrics, mixture
from sklearn.preprocessing import minmax_scale, scale

from assay.steps.clustering import silhouette
from assay.steps.clustering.clusterers import DivisiveClustering, FuzzyCMeans

IRIS = scale(datasets.load_iris().data)


def on_iris(*steps):
    return {"data": "iris", "steps": ["scale", *steps]}


def typed(*steps, **columns):
    return {"data": {"columns": columns}, "steps": list(steps)}


def assigned(done, step="cluster"):
    return done.tables[f"{step}/assignments"]["cluster"].to_numpy()


def notes(done):
    return " ".join(note for section in done.sections for note in section["notes"])


def test_kmeans_iris(run):
    done = run("kmeans_iris")
    chosen, found = done.metrics["choose_k"], done.metrics["cluster"]
    assert (chosen["k"], chosen["elbow"], found["sizes"]) == (3, 3, [53, 50, 47])
    assert list(chosen["inertia"]) == list("123456789")
    assert list(chosen["silhouette"]) == list("23456789")
    scores = [found[name] for name in ("inertia", "silhouette", "purity", "adjusted_rand")]
    assert scores == approx([139.8205, 0.45995, 0.8333, 0.6201], abs=5e-5)
    assert found["cohesion"] + found["separation"] == approx(150 * 4)
    assert done.tables["cluster/centroids"].iloc[1, 1:].tolist() == approx(
        [5.006, 3.428, 1.462, 0.246]
    )
    assert done.tables["cluster/against_target"].iloc[-1, 1:].tolist() == [50, 50, 50, 150]
    assert "elbow and the silhouette disagree" in done.section("choose_k")["answer"]
    assert any("Cluster 1 (50 rows) has low petal_length" in sentence for sentence in done.findings)
    assert done.cautions == []
    assert len(done.figures) == 5


def test_kmeans_wine(run):
    done = run("kmeans_wine", "cluster.k=3")
    found = done.metrics["cluster"]
    scores = [found[name] for name in ("inertia", "silhouette", "purity", "adjusted_rand")]
    assert scores == approx([1277.9285, 0.28486, 0.9663, 0.8975], abs=5e-5)
    assert done.cautions == []


def test_kmeans_weather(run, shared):
    shared("weatherAUS.csv.zip")
    done = run("kmeans_weather", jobs=2)
    by_k = done.metrics["choose_k"]["silhouette"]
    assert [by_k["2"], by_k["3"]] == approx([0.1816, 0.1690], abs=1e-4)
    assert sum(done.metrics["cluster"]["sizes"]) == 142_193
    assert "silhouette_error" not in done.metrics["cluster"]


def test_without_an_elbow_the_silhouette_decides(run):
    # The corners of a simplex, each twice: every further cluster takes the same off the inertia.
    corners = np.repeat(np.eye(6) * 5**0.5, 2, axis=0)
    done = run(
        typed({"choose_k": {"max_k": 5}}, **dict(zip("abcdef", corners.T.tolist(), strict=True)))
    )
    assert list(done.metrics["choose_k"]["inertia"].values()) == approx([50, 40, 30, 20, 10])
    assert (done.metrics["choose_k"]["elbow"], done.metrics["choose_k"]["k"]) == (None, 5)
    assert "no elbow, so the silhouette decides" in done.section("choose_k")["answer"]


def test_the_silhouette_can_be_asked_to_choose(run):
    assert run("kmeans_iris", "choose_k.by=silhouette").metrics["cluster"]["sizes"] == [100, 50]


@pytest.mark.plots
@pytest.mark.parametrize(
    ("options", "k"),
    [
        ({"k": 1}, 1),
        ({"model": {"DBSCAN": {"eps": 50}}}, 1),
        ({"model": {"DBSCAN": {"eps": 1e-3}}}, 0),
    ],
)
def test_one_cluster_or_only_noise_has_no_silhouette_and_the_run_goes_on(run, options, k):
    done = run(on_iris({"cluster": options}, "describe_clusters"))
    assert done.status == "done"
    assert (done.metrics["cluster"]["k"], done.metrics["cluster"]["silhouette"]) == (k, None)


def test_more_clusters_than_distinct_points_is_an_error(mistakes, run):
    assert "only 2 distinct points" in mistakes(typed({"cluster": {"k": 3}}, x=[1, 1, 5, 5]))
    assert run(typed("choose_k", "cluster", x=[1, 1, 5, 5])).metrics["cluster"]["sizes"] == [2, 2]


def test_the_same_clusters_get_the_same_numbers_from_any_seed(run):
    experiment = typed({"cluster": {"k": 3}}, x=[50, 0, 1, 51, 100, 101, 102])
    for seed in range(4):
        assert assigned(run(experiment, f"seed={seed}")).tolist() == [1, 2, 2, 1, 0, 0, 0]


@pytest.mark.filterwarnings("error:X has feature names", "ignore:The model could not be saved")
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (cluster.AffinityPropagation, {"random_state": 0}),
        (cluster.AgglomerativeClustering, {"n_clusters": 4, "linkage": "average"}),
        (cluster.AgglomerativeClustering, {"n_clusters": None, "distance_threshold": 10}),
        (cluster.Birch, {"n_clusters": 3}),
        (cluster.BisectingKMeans, {"n_clusters": 3, "random_state": 0}),
        (cluster.DBSCAN, {"eps": 0.6}),
        (cluster.HDBSCAN, {"copy": True}),
        (cluster.MeanShift, {"bandwidth": 1.5, "bin_seeding": True}),
        (cluster.MiniBatchKMeans, {"n_clusters": 3, "random_state": 0}),
        (cluster.OPTICS, {"min_samples": 10}),
        (cluster.SpectralClustering, {"n_clusters": 3, "random_state": 0}),
        (mixture.BayesianGaussianMixture, {"n_components": 8, "max_iter": 500, "random_state": 0}),
        (
            mixture.GaussianMixture,
            {"n_components": 3, "covariance_type": "tied", "random_state": 0},
        ),
        (
            mixture.GaussianMixture,
            {"n_components": 3, "covariance_type": "diag", "random_state": 0},
        ),
        (DivisiveClustering, {"n_clusters": 3}),
        (FuzzyCMeans, {"n_clusters": 3, "random_state": 0}),
    ],
)
def test_any_clusterer_gives_its_librarys_clusters_and_predicts_them_if_it_can(run, kind, options):
    done = run(on_iris({"cluster": {"model": {kind.__name__: options}, "seeds": 1}}))
    labels, found = kind(**options).fit_predict(IRIS), done.metrics["cluster"]
    kept = labels >= 0
    assert metrics.adjusted_rand_score(labels, assigned(done)) == 1
    assert found["sizes"] == sorted(np.unique(labels[kept], return_counts=True)[1], reverse=True)
    assert found.get("noise", 0) == (~kept).sum()
    assert found["silhouette"] == approx(metrics.silhouette_score(IRIS[kept], labels[kept]))
    if hasattr(kind, "predict") and kind is not cluster.Birch:  # which skops cannot save
        rows = pd.DataFrame(datasets.load_iris().data, columns=done.model.columns)
        assert (done.model.predict(rows) == assigned(done)).all()
    elif not hasattr(kind, "predict"):
        assert "cannot place new rows" in notes(done) and not (done.folder / "model").exists()


def test_a_mixture_chooses_k_by_bic_and_cluster_takes_it_over(run):
    done = run("mixture_blobs")
    centres = [[0, 0], [4, 1], [1, 6]]
    points, _ = datasets.make_blobs(
        600, centers=centres, cluster_std=[0.6, 1.2, 1.7], random_state=0
    )
    fitted = mixture.GaussianMixture(3, n_init=2, random_state=0).fit(points)
    assert done.metrics["choose_k"]["k"] == 3
    assert done.metrics["choose_k"]["bic"]["3"] == approx(fitted.bic(points))
    assert done.metrics["cluster"]["bic"] == approx(fitted.bic(points))


def test_a_model_that_takes_no_k_may_follow_choose_k(run):
    found = run("kmeans_iris", "cluster.model=DBSCAN").metrics["cluster"]
    assert found["noise"] == (cluster.DBSCAN().fit_predict(IRIS) < 0).sum()


def test_memberships_are_under_our_cluster_numbers(run):
    done = run("fuzzy_iris")
    shares = done.tables["cluster/memberships"].drop(columns="row").to_numpy()
    points = minmax_scale(datasets.load_iris().data)
    highest = FuzzyCMeans(3, random_state=0).fit(points).predict_proba(points).max(axis=1)
    assert (shares.argmax(axis=1) == assigned(done)).all()
    assert shares.max(axis=1) == approx(highest)
    assert done.metrics["cluster"]["shared_rows"] == (highest < 2 / 3).sum()


def test_fuzzy_centres_that_meet_are_pointed_out(run):
    done = run({"data": "digits", "steps": [{"cluster": {"k": 4, "model": "FuzzyCMeans"}}]})
    assert any("Lower m" in caution for caution in done.cautions)
    assert "cluster/mean_images" in done.figures


def test_density_finds_the_moons(run):
    done = run("dbscan_moons")
    points, _ = datasets.make_moons(400, noise=0.08, random_state=0)
    core = cluster.DBSCAN(0.13).fit(points).core_sample_indices_
    assert done.metrics["dbscan"]["core_rows"] == len(core)
    rand = {name: found["adjusted_rand"] for name, found in done.metrics.items()}
    assert min(rand["dbscan"], rand["hdbscan"]) > 0.9 and rand["kmeans"] < 0.3


def test_the_tree_has_scipys_heights(run):
    done = run("dendrograms_wine")
    heights = linkage(scale(datasets.load_wine().data), "ward")[::-1, 2]
    assert done.tables["joining/tree"]["height"].tolist() == approx(heights)
    assert {"joining/dendrogram", "splitting/dendrogram"} <= done.figures.keys()


def test_noise_is_said_to_hardly_cluster(run):
    assert "hardly cluster" in run("clusters_in_noise").cautions[0]


def test_clusters_that_depend_on_the_seed_are_pointed_out(run):
    done = run("kmeans_wine", "choose_k.enabled=false", "cluster.k=9", "cluster.model.n_init=1")
    points = scale(datasets.load_wine().data)
    a, b, c = (cluster.KMeans(9, n_init=1, random_state=n).fit_predict(points) for n in range(3))
    agreement = np.mean([metrics.adjusted_rand_score(*pair) for pair in [(a, b), (a, c), (b, c)]])
    assert done.metrics["cluster"]["stability"] == approx(agreement)
    assert any("depend on the seed" in caution for caution in done.cautions)


def test_a_column_that_drowns_the_rest_is_pointed_out(run):
    assert "Proline has over 95%" in run("kmeans_wine", "scale.enabled=false").cautions[0]


def test_a_sampled_silhouette_comes_with_its_error(run, monkeypatch):
    with patch.multiple(silhouette, MOST_ROWS=100, FEWEST_SAMPLED=60):
        done = run(on_iris({"cluster": {"k": 3}}))
    found = done.metrics["cluster"]
    assert 0 < abs(found["silhouette"] - 0.45995) < 3 * found["silhouette_error"] < 0.1
    assert "sample of 60 rows" in notes(done)


def test_k_means_by_hand(run):
    # (0, 0) takes A; (3, 2) takes B, C, D and E; (9, 6) takes F, G, H and I.
    done = run("kmeans_by_hand")
    moves = done.tables["cluster/iterations"]
    assert moves[["x", "y"]].to_numpy() == approx(
        np.array(
            [
                *[[0, 0], [3, 2], [9, 6]],
                *[[1, 1], [4, 7 / 4], [5, 29 / 4]],
                *[[4 / 3, 5 / 3], [7, 2], [4, 26 / 3]],
            ]
        )
    )
    assert moves["rows"].tolist()[:3] == [1, 4, 4]
    assert (done.metrics["cluster"]["iterations"], done.metrics["cluster"]["inertia"]) == (2, 10)


@pytest.mark.parametrize("starts", [[1, 3], [[10], [30]], [1, [30]]])
def test_starts_and_centres_are_in_the_datas_own_units(run, starts):
    done = run(typed("scale", {"cluster": {"starts": starts}}, x=[10, 12, 30, 40]))
    assert done.tables["cluster/iterations"]["x"].tolist() == approx([10, 30, 11, 35])


def test_clusters_are_described_by_columns_that_did_not_form_them(run, mistakes):
    columns = {"x": [0, 1, 2, 10, 11], "y": [1, 2, 3, 6, 8], "kind": list("aabbb")}
    steps = [{"keep": {"columns": "x"}}, {"cluster": {"k": 2}}, "describe_clusters"]
    done = run(typed(*steps, **columns))
    # y: 30 of 34 squares lie between. kind: the impurity falls from 12/5 to 4/3.
    assert done.metrics["describe_clusters"]["explained"] == approx({"y": 30 / 34, "kind": 4 / 9})
    profile = done.tables["describe_clusters/profile"].set_index("column")
    assert profile.loc["y"].tolist() == [2, 7, 4]
    assert profile.loc["kind: b"].tolist() == approx([1 / 3, 1, 3 / 5])
    assert "Did you mean 'kind'" in mistakes(
        typed(*steps, **columns), "describe_clusters.columns=knd"
    )


def test_cars_differ_in_economy_by_their_engines(run):
    done = run("clusters_of_cars")
    assert "has low cylinders (mean" in done.section("describe_clusters")["findings"][0]
    assert "purity" not in done.metrics["cluster"]


def test_only_training_rows_are_clustered_and_a_classifier_stays_current(run):
    fit = [{"split": {"test": 0.2}}, {"fit": {"model": "GaussianNB"}}]
    done = run(on_iris(*fit, {"cluster": {"k": 2}}, "evaluate"))
    assert sum(done.metrics["cluster"]["sizes"]) == 120
    assert done.metrics["evaluate"] == run(on_iris(*fit, "evaluate")).metrics["evaluate"]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("cluster", "needs k"),
        ({"cluster": {"k": 3, "model": "DBSCAN"}}, "finds its own number"),
        (
            {"cluster": {"k": 3, "model": {"KMeans": {"n_clusters": 4}}}},
            "k is 3, but n_clusters is 4",
        ),
        ({"cluster": {"k": 3, "starts": [1, 2]}}, "the number of starts is 2"),
        ({"cluster": {"starts": [1, 151]}}, "Row 151 is not one of the 150"),
        ({"cluster": {"starts": [[1, 2]]}}, "needs a value for each of"),
        ({"cluster": {"starts": [102, 143]}}, "same point"),
        ({"cluster": {"starts": [1, 2], "model": "GaussianMixture"}}, "is for KMeans"),
        ({"cluster": {"k": 2, "model": "FeatureAgglomeration"}}, "groups columns"),
        ({"choose_k": {"model": "DBSCAN"}}, "finds its own number"),
        ({"choose_k": {"model": {"KMeans": {"n_clusters": 3}}}}, "Remove n_clusters"),
        ({"choose_k": {"by": "bic"}}, "has no BIC"),
    ],
)
def test_mistakes(mistakes, step, said):
    assert said in mistakes(on_iris(step))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"k": 2, "model": "AgglomerativeClustering"}, "at most 10,000 rows, and there are 10,001"),
        ({"model": {"DBSCAN": {"eps": 100}}}, "about 10,001 neighbours"),
    ],
)
def test_what_would_fill_the_memory_is_refused(mistakes, options, said):
    assert said in mistakes(
        {"data": {"make_blobs": {"n_samples": 10_001}}, "steps": [{"cluster": options}]}
    )


def test_values_whose_squares_overflow_are_refused(mistakes):
    data = "data: {columns: {x: [1, 2, 3, 4, 5, 1e300]}}"
    assert "cannot use 'x'" in mistakes(f"{data}\nsteps: [cluster: {{model: HDBSCAN}}]")


def test_columns_of_noise_describe_hardly_any_cluster(run):
    random = np.random.default_rng(0)
    side = np.arange(400) % 20
    columns = {
        "x": (10 * side + random.normal(size=400)).tolist(),
        "first": np.where(side == 0, "yes", "no").tolist(),
        "shop": [f"s{n}" for n in random.integers(0, 30, 400)],
        "noise": random.normal(size=400).tolist(),
    }
    steps = [{"keep": {"columns": "x"}}, {"cluster": {"k": 20}}, "describe_clusters"]
    said = run({"data": {"columns": columns}, "steps": steps}).findings
    said = [one for one in said if one.startswith("By the other columns")]
    assert len(said) == 20 and "first = yes (100% against 5" in said[0]
    assert sum("does not differ clearly" in one for one in said) >= 17
