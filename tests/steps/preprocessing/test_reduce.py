import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import datasets, manifold
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, FastICA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

from assay.models import traits

WINE, CULTIVAR = scale(datasets.load_wine().data), datasets.load_wine().target


def on_wine(*steps):
    return {"data": "wine", "steps": ["scale", *steps]}


def places(done, step="reduce"):
    return done.tables[f"{step}/coordinates"].drop(columns="row").to_numpy()


def test_pca_wine(run):
    done, pca = run("pca_wine"), PCA(2).fit(WINE)
    found = done.metrics["reduce"]
    assert found["variance_explained"] == approx(pca.explained_variance_ratio_)
    assert found["reconstruction_mse"] == approx(1 - pca.explained_variance_ratio_.sum())
    assert done.tables["reduce/loadings"].iloc[:, 1:].to_numpy() == approx(pca.components_.T)
    every = PCA().fit(WINE).explained_variance_ratio_
    assert done.tables["reduce/variance"]["share"].tolist() == approx(every)
    assert places(done) == approx(pca.transform(WINE))


def test_images_get_their_components_and_reconstructions_drawn(run):
    done, pixels = run("pca_digits"), datasets.load_digits().data
    kept = PCA(12).fit(pixels).explained_variance_ratio_.sum()
    assert done.metrics["reduce"]["variance_kept"] == approx(kept)
    assert {"reduce/components", "reduce/rebuilt"} <= done.figures.keys()


def test_each_projection_is_its_librarys_and_one_that_does_not_feed_changes_nothing(run):
    done = run("projections_wine")
    assert places(done, "ica") == approx(FastICA(2, random_state=0).fit_transform(WINE), abs=1e-6)
    fisher = LinearDiscriminantAnalysis().fit_transform(WINE, CULTIVAR)
    assert places(done, "fisher") == approx(fisher)
    assert done.metrics["mds"]["stress"] == approx(
        manifold.MDS(init="classical_mds").fit(WINE).stress_
    )
    trust = manifold.trustworthiness(WINE, places(done, "tsne"))
    assert done.metrics["tsne"]["trustworthiness"] == approx(trust) and trust > 0.95


def test_components_feed_a_clustering(run):
    done = run("""
        extends: kmeans_iris
        insert:
          after scale:
            - reduce: {model: {PCA: {n_components: 2}}}
        set: {cluster.k: 3}
    """)
    flat = PCA(2).fit_transform(scale(datasets.load_iris().data))
    expected = KMeans(3, n_init=12, random_state=0).fit(flat).inertia_
    assert done.metrics["cluster"]["inertia"] == approx(expected)


def test_a_projection_learns_from_training_rows_alone(run):
    done = run(on_wine("reduce", "split", {"fit": {"model": "GaussianNB"}}))
    raw = datasets.load_wine().data
    train, _ = train_test_split(raw, test_size=0.2, random_state=0, stratify=CULTIVAR)
    expected = PCA(2).fit(scale(train)).explained_variance_ratio_
    assert done.metrics["reduce"]["variance_explained"] == approx(expected)
    assert done.model.pipeline["reduce"].explained_variance_ratio_ == approx(expected)


def test_only_the_named_columns_are_replaced(run):
    reduce = {"model": {"PCA": {"n_components": 1}}, "columns": ["Phenols", "Flavanoids"]}
    done = run(on_wine({"reduce": reduce}, {"cluster": {"k": 2}}))
    assert places(done) == approx(PCA(1).fit_transform(WINE[:, 5:7]))
    rows = pd.DataFrame(datasets.load_wine().data, columns=done.model.columns)
    assert done.model.prepared(rows).shape == (178, 12)


def test_a_map_that_cannot_place_new_rows_feeds_a_clustering_but_no_predictor(run, mistakes):
    done = run(on_wine({"reduce": {"model": "ClassicalMDS"}}, {"cluster": {"k": 3}}))
    expected = KMeans(3, n_init=12, random_state=0).fit(PCA(2).fit_transform(WINE)).inertia_
    assert done.metrics["cluster"]["inertia"] == approx(expected)
    assert not (done.folder / "model").exists()
    said = mistakes(on_wine({"reduce": {"model": "TSNE"}}, {"fit": {"model": "SVC"}}))
    assert "TSNE cannot be applied to new rows" in said and "feed: false" in said


@pytest.mark.parametrize("step", ["choose_k", {"cluster": {"k": 3}}, "distances"])
def test_a_projection_that_knows_the_target_cannot_feed_what_must_not(mistakes, step):
    said = mistakes(on_wine({"reduce": {"model": "LinearDiscriminantAnalysis"}}, step))
    assert "reduce learns from the target" in said


def test_too_many_rows_are_refused_or_sampled(run, mistakes, monkeypatch):
    monkeypatch.setitem(traits.TRAITS, "MDS", traits.Traits(most_rows=50))
    experiment = on_wine({"reduce": {"model": "MDS"}}, {"cluster": {"k": 3}})
    assert "at most 50 rows, and there are 178" in mistakes(experiment)
    done = run(experiment, "reduce.feed=false")
    assert len(places(done)) == 50 and "a sample of 50 of the 178 rows" in " ".join(done.findings)
    assert done.metrics["cluster"]["inertia"] == approx(1277.9285)


@pytest.mark.parametrize(
    ("data", "model", "said"),
    [
        ("iris", {"PCA": {"n_components": 5}}, "at most 4 components"),
        ("iris", {"LinearDiscriminantAnalysis": {"n_components": 3}}, "at most 2 components"),
        ({"columns": {"x": [1, 2]}}, "LinearDiscriminantAnalysis", "needs a target"),
        ({"columns": {"x": ["a", "a"]}}, "PCA", "needs numbers"),
        ({"columns": {"x": [1, None, 2], "y": [1, 2, 4]}}, "TSNE", "Add `impute`"),
        ({"make_regression": {}}, "LinearDiscriminantAnalysis", "holds measurements"),
    ],
)
def test_mistakes(mistakes, data, model, said):
    assert said in mistakes({"data": data, "steps": [{"reduce": {"model": model}}]})


def test_constant_columns_do_not_stop_it(run):
    done = run({"data": {"columns": {"x": [1, 2, 3], "y": [5, 5, 5]}}, "steps": ["reduce"]})
    assert done.metrics["reduce"]["variance_explained"] == [1, 0]
    assert np.abs(places(done)[:, 0]) == approx([1, 0, 1])
