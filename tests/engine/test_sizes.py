"""The limits on what is generated or made hold wherever it is asked for."""

import numpy as np
import pytest

from assay.data.readers import generators
from assay.errors import Mistake
from assay.models import estimators, sizes


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("make_regression", {"n_samples": 9_000_000}),  # of 100 features, unless told
        ("make_regression", {"n_features": 30_000}),
        ("make_hastie_10_2", {"n_samples": 21_000_000}),
        ("make_blobs", {"n_samples": [60_000_000, 60_000_000]}),
        ("make_blobs", {"centers": 10**9}),
        ("make_blobs", {"n_samples": 10**6, "centers": [[0] * 300]}),
        ("make_classification", {"n_features": 19_000, "n_informative": 18_000}),
    ],
)
def test_too_much_generated_data_is_refused(name, options):
    with pytest.raises(Mistake, match="over the limit"):
        generators.generate((name, options, 0))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("make_spd_matrix", {"n_dim": 10**6}),
        ("make_multilabel_classification", {"length": 10**12}),
        ("make_regression", {"n_targets": 10**8}),
    ],
)
def test_a_generator_without_one_target_is_refused_before_it_runs(name, options):
    with pytest.raises(Mistake, match="rows with one target"):
        generators.generate((name, options, 0))


SQUARES = {"PolynomialFeatures": {"include_bias": False}}


@pytest.mark.parametrize(
    "steps",
    [
        [SQUARES, SQUARES],
        [{"PCA": {"n_components": 2}}, "StandardScaler", SQUARES],
        [{"SelectKBest": {"k": 3}}, SQUARES, "SplineTransformer"],
        [{"FeatureUnion": {"transformer_list": [SQUARES, "StandardScaler"]}}, SQUARES],
    ],
)
def test_the_width_is_what_scikit_learn_makes(steps):
    pipeline = estimators.build({"Pipeline": {"steps": steps}}, 0)
    made = pipeline.fit_transform(np.random.default_rng(0).random((30, 5)), np.arange(30) % 2)
    assert sizes.refuse_too_wide(pipeline, 30, 5) == made.shape[1]


HUGE = "{Pipeline: {steps: [PolynomialFeatures: {degree: 9}, Ridge]}}"


@pytest.mark.parametrize(
    "step",
    [
        f"fit: {{model: {HUGE}}}",
        f"fit: {{model: {{BaggingRegressor: {{estimator: {HUGE}}}}}}}",
        f"cross_validate: {{model: {{VotingRegressor: {{estimators: [Ridge, {HUGE}]}}}}}}",
        "transform: {model: {Pipeline: {steps: [PolynomialFeatures, PolynomialFeatures]}}}",
        "transform: {model: {FeatureUnion: {transformer_list: [PolynomialFeatures: {degree: 9}]}}}",
        f"outliers: {{model: {HUGE.replace('Ridge', 'IsolationForest')}}}",
        f"cluster: {{model: {HUGE.replace('Ridge', 'KMeans')}}}",
    ],
)
def test_a_nested_transformer_is_held_to_the_limit(assay, write, step):
    file = write("a.yaml", f"data: {{make_regression: {{}}}}\ntarget: y\nsteps: [{step}]")
    told = assay("run", file)
    assert "PolynomialFeatures would make" in " ".join((told.out + told.err).split())
