import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.datasets import load_iris

PETALS = load_iris().data[:, 2]


def test_a_gaussian_mean_has_its_closed_forms(run):
    found = run("density_gaussian_mean").metrics["density"]
    precision = 1 / 4**2 + 5 / 8**2
    assert found["maximum_likelihood"] == 181
    assert found["map"] == found["posterior_mean"] == approx((170 / 16 + 905 / 64) / precision)
    assert found["posterior_std"] == approx(precision**-0.5)
    assert found["predictive_std"] == approx(np.sqrt(64 + 1 / precision))


def test_a_proportion_has_its_closed_forms(run):
    found = run("density_proportion").metrics["density"]
    assert found["maximum_likelihood"] == 0.7
    assert (found["map"], found["posterior_mean"]) == approx((11 / 18, 12 / 20))
    assert found["interval"] == approx(stats.beta.ppf([0.025, 0.975], 12, 8))


@pytest.mark.plots
def test_no_success_at_all_puts_the_peak_at_zero(run):
    overrides = "data={columns: {toss: [tails, tails]}}", "density.prior={a: 0.5, b: 0.5}"
    found = run("density_proportion", *overrides).metrics["density"]
    assert (found["map"], found["posterior_mean"]) == approx((0, 0.5 / 3))


def test_kernel_density_is_scipys_and_a_flat_prior_leaves_maximum_likelihood(run):
    done = run("density_kernel")
    curve = done.tables["kernel/density"]
    assert curve["density"].tolist() == approx(stats.gaussian_kde(PETALS)(curve["value"]))
    assert len(done.metrics["kernel"]["peaks"]) == 2
    gaussian = done.metrics["gaussian"]
    assert (gaussian["map"], gaussian["std"]) == approx(stats.norm.fit(PETALS))


def test_pooling_many_rows_keeps_the_curve(run):
    values = np.random.default_rng(0).gamma(2, size=12_000)
    np.savetxt("t.csv", values, header="x", comments="")
    curve = run({"data": "t.csv", "target": "x", "steps": ["density"]}).tables["density/density"]
    assert curve["density"].tolist() == approx(stats.gaussian_kde(values)(curve["value"]), abs=1e-4)


@pytest.mark.parametrize(
    ("experiment", "override", "said"),
    [
        ("density_proportion", "density.of=head", "Did you mean 'heads'?"),
        ("density_proportion", "density.prior={mean: 1, std: 1}", "takes a and b"),
        ("density_gaussian_mean", "density.prior.std=0", "must be above 0"),
        ("density_gaussian_mean", "density.bandwidth=2", "for the method kernel"),
        ("density_kernel", "kernel.column=species", "holds no numbers"),
    ],
)
def test_mistakes(mistakes, experiment, override, said):
    assert said in mistakes(experiment, override)
