import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import assay
from assay.course.sequences.hmm import build_hmm

hmm = pytest.importorskip("hmmlearn.hmm")


def experiment(columns, /, *before, **options):
    return {"data": {"columns": columns}, "steps": [*before, {"hidden_markov": options}]}


@pytest.fixture
def regimes():
    """Two sequences of 200 rows that switch between two Gaussians, and their true states."""
    model = hmm.GaussianHMM(2, random_state=0)
    model.startprob_, model.transmat_ = np.array([0.5, 0.5]), np.array([[0.95, 0.05], [0.1, 0.9]])
    model.means_, model.covars_ = np.array([[10.0], [14.0]]), np.array([[1.0], [2.25]])
    values, states = model.sample(400)
    frame = pd.DataFrame({"x": values[:, 0], "truth": states})
    return frame.assign(site=np.repeat(["a", "b"], 200), day=np.tile(np.arange(200), 2))


def test_the_umbrella_against_every_path_multiplied_out(run):
    done, seen = run("hmm_umbrella"), [0, 0, 1, 0, 0]
    moves, emits = np.array([[0.7, 0.3], [0.3, 0.7]]), np.array([[0.9, 0.1], [0.2, 0.8]])
    paths = np.array(list(itertools.product([0, 1], repeat=5)))
    chances = 0.5 * moves[paths[:, :-1], paths[:, 1:]].prod(1) * emits[paths, seen].prod(1)
    metrics, table = done.metrics["hidden_markov"], done.tables["hidden_markov/path"]
    assert metrics["log_likelihood"] == pytest.approx(np.log(chances.sum()))
    assert metrics["path_log_probability"] == pytest.approx(np.log(chances.max()))
    assert table["likeliest path"].tolist() == [["rain", "dry"][n] for n in paths[chances.argmax()]]
    assert table["chance of dry"].tolist() == pytest.approx(
        chances @ paths / chances.sum(), abs=1e-6
    )


@given(st.integers(0, 10_000), st.sampled_from([1e-6, 1, 1e6]))
def test_numbers_are_scored_in_their_own_units(seed, unit):
    random = np.random.default_rng(seed)
    seen, means = unit * random.normal(50, 1, (4, 1)), unit * random.normal(50, 1, (2, 1))
    start, moves = random.dirichlet([1, 1]), random.dirichlet([1, 1], 2)
    deviations = unit * random.uniform(0.5, 2, (2, 1))
    known = {"start": start, "transitions": moves, "means": means, "deviations": deviations}
    paths = np.array(list(itertools.product([0, 1], repeat=4)))
    densities = norm.pdf(seen[:, 0], means[paths, 0], deviations[paths, 0]).prod(1)
    chances = start[paths[:, 0]] * moves[paths[:, :-1], paths[:, 1:]].prod(1) * densities
    model = build_hmm(known)
    assert model.score(seen) == pytest.approx(np.log(chances.sum()))
    assert model.decode(seen)[0] == pytest.approx(np.log(chances.max()))


def test_the_loaded_die_is_found(run):
    done = run("hmm_dice")
    loaded = np.argmax(done.metrics["hidden_markov"]["emissions"]["6"])
    found = done.tables["hidden_markov/path"]["likeliest path"] == f"state {loaded}"
    assert np.mean(found == np.repeat([False, True, False, True], [30, 24, 36, 30])) > 0.9


def test_learning_numbers_agrees_with_hmmlearn(run, regimes):
    columns = regimes.to_dict("list")
    done = run(experiment(columns, sequence="site", time="day") | {"target": "truth"})
    direct = hmm.GaussianHMM(2, n_iter=500, tol=1e-6, random_state=1).fit(regimes[["x"]], [200] * 2)
    metrics = done.metrics["hidden_markov"]
    assert metrics["log_likelihood"] == pytest.approx(direct.score(regimes[["x"]], [200] * 2), 1e-4)
    assert metrics["bic"] == pytest.approx(direct.bic(regimes[["x"]], [200] * 2), 1e-4)
    assert sorted(metrics["means"]["x"]) == pytest.approx(sorted(direct.means_[:, 0]), abs=0.02)
    assert metrics["adjusted_rand"] > 0.85
    assert metrics["sizes"]["0"] > metrics["sizes"]["1"]
    assert done.cautions == []


def test_learned_parameters_can_be_given_back_and_time_orders_the_rows(run, regimes):
    order = {"columns": "x", "sequence": "site", "time": "day"}
    first = run(experiment(regimes.to_dict("list"), **order))
    learned = first.metrics["hidden_markov"]
    given = {name: learned[name] for name in ("start", "transitions", "means", "deviations")}
    shuffled = regimes.sample(frac=1, random_state=0).to_dict("list")
    again = run(experiment(shuffled, **order, **given))
    assert again.metrics["hidden_markov"]["log_likelihood"] == pytest.approx(
        learned["log_likelihood"]
    )


def test_darwin_is_humid_from_december_to_march(run, shared):
    shared("weatherAUS.csv.zip")
    done = run("hmm_seasons")
    path = done.tables["hidden_markov/path"]
    wet = np.argmax(done.metrics["hidden_markov"]["means"]["Humidity3pm"])
    share = (path["likeliest path"] == f"state {wet}").groupby(path["Date"].str[5:7]).mean()
    assert share[["12", "01", "02", "03"]].min() > 0.95
    assert share[["06", "07", "08"]].max() < 0.15


def test_given_parameters_stay_unless_refined(run):
    kept = run("hmm_umbrella", "hidden_markov.transitions=null").metrics["hidden_markov"]
    assert kept["emissions"] == {"umbrella": [0.9, 0.2], "nothing": [0.1, 0.8]}
    refined = run("hmm_umbrella", "hidden_markov.refine=true", "hidden_markov.iterations=1")
    direct = hmm.CategoricalHMM(2, n_iter=1, init_params="")
    direct.startprob_, direct.transmat_ = np.array([0.5, 0.5]), np.array([[0.7, 0.3], [0.3, 0.7]])
    direct.emissionprob_ = np.array([[0.9, 0.1], [0.2, 0.8]])
    direct.fit([[0], [0], [1], [0], [0]])
    assert refined.metrics["hidden_markov"]["transitions"] == pytest.approx(direct.transmat_)
    assert "still rising" in refined.cautions[0]
    assert "cannot pin down 5 parameters" in refined.cautions[1]


def test_a_state_on_filled_gaps_is_pointed_out(run, regimes):
    gappy = [None if 100 <= row < 200 else x for row, x in enumerate(regimes["x"])]
    done = run(experiment({"x": gappy}, "impute", states=3))
    assert any("single value of x" in caution for caution in done.cautions)


@pytest.mark.parametrize(
    ("overrides", "told"),
    [
        ("start=[0.5, 0.6]", "add up to 1.1"),
        ("transitions=[[1, 0]]", "1 row for 2 states"),
        ("states=3", "one value for each of 3 states"),
        ("states=[a, a]", "the same name"),
        ("emissions={umbrela: [0.9, 0.2], nothing: [0.1, 0.8]}", "Did you mean 'umbrela'?"),
        ("emissions={umbrella: [1, 1], nothing: [0, 0]}", "cannot produce this sequence"),
        ("means={carried: [1, 2]}", "holds symbols"),
    ],
)
def test_mistakes_in_the_parameters(mistakes, overrides, told):
    assert told in mistakes("hmm_umbrella", f"hidden_markov.{overrides}")


@pytest.mark.parametrize(
    ("columns", "before", "options", "told"),
    [
        ({"x": [1, None, 3]}, [], {}, "Add `impute`"),
        ({"x": [1, 2, 3]}, ["scale"], {}, "needs no scale"),
        ({"x": [1, 2, 3, 4, 5]}, ["split"], {}, "shuffled split"),
        ({"x": [1, 1, 1]}, [], {}, "never changes"),
        ({"x": [1, 2, 3], "w": ["a", "b", "a"]}, [], {}, "cannot go with other columns"),
        ({"x": [1, 2, 3], "t": [1, 2, 2]}, [], {"time": "t"}, "two rows of one sequence"),
        ({"x": [1, 2]}, [], {"states": 3}, "3 states cannot be learned from 2 rows"),
    ],
)
def test_mistakes_in_the_rows(mistakes, columns, before, options, told):
    assert told in mistakes(experiment(columns, *before, **options))


def test_without_the_extra_everything_loads_and_check_says_what_to_install():
    script = f"""
import sys
sys.path.insert(0, {str(Path(assay.__file__).parents[1])!r})
sys.modules.update(hmmlearn=None, skimage=None)
from assay.cli import main
from assay.models import estimators
sys.prefix = "."  # not the checkout's own, which would be given the extra
assert main(["steps"]) == 0 and "HOGFeatures" in estimators.every()
sys.exit(main(["check", "hmm_umbrella"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install hmmlearn" in " ".join(done.stderr.split())
