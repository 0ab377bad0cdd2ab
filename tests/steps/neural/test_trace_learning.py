import pandas as pd
import pytest

INPUTS = pd.DataFrame({"x1": [0, 0, 1, 1], "x2": [0, 1, 0, 1]})


def test_the_perceptron_learns_and(run):
    done = run("perceptron_and")
    assert done.metrics["trace_learning"]["weights"] == {"weight of x1": 0.5, "weight of x2": 0.5}
    by_epoch = done.tables["trace_learning/weights"]
    assert by_epoch["weight of x1"].tolist() == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.5])
    assert by_epoch["wrong rows"].tolist() == [1, 1, 1, 1, 1, 0, 0]
    second_mistake = done.tables["trace_learning/working"].iloc[7]
    assert second_mistake.tolist() == pytest.approx([2, 4, 1, 1, 0.2, 1, 0, 1, 0.2, 0.2])
    assert done.model.predict(INPUTS).tolist() == [0, 0, 0, 1]


def test_the_perceptron_fails_on_xor_and_says_why(run):
    done = run("perceptron_xor")
    metrics = done.metrics["trace_learning"]
    assert (metrics["converged"], metrics["separable"]) == (False, False)
    assert "not linearly separable" in done.findings[0]


def test_too_few_epochs_are_not_taken_for_inseparable_classes(run):
    done = run("perceptron_and", "trace_learning.model.epochs=2")
    assert "are linearly separable: raise `epochs`" in done.findings[0]


def test_backpropagation_by_hand_and_then_to_the_end(run):
    done = run("backpropagation_xor")
    outputs = done.tables["one_update/first_pass"]["output"]
    assert outputs.tolist() == pytest.approx([0.405886, 0.431879, 0.436785, 0.458012], abs=1e-6)
    first = done.metrics["one_update"]
    assert first["mean_error"]["0"] == pytest.approx(0.4988, abs=5e-5)
    updated = [first["weights"][f"hidden {n} → output"] for n in (1, 2, 3)]
    assert updated == pytest.approx([-0.007119, -0.886424, 0.154326], abs=1e-6)
    probabilities = done.model.probabilities(INPUTS)[1]
    assert probabilities.tolist() == pytest.approx([0, 1, 1, 0], abs=0.03)


def test_the_slow_rate_solves_xor_too(run):
    done = run("backpropagation_xor", "solve.model.rate=0.3", "solve.model.epochs=200000")
    assert done.model.probabilities(INPUTS)[1].tolist() == pytest.approx([0, 1, 1, 0], abs=0.1)
    assert len(done.tables["solve/history"]) < 2100


def test_gradient_descent_on_a_line(run):
    done = run("gradient_descent_line")
    metrics = done.metrics["trace_learning"]
    assert metrics["cost"]["0"] == 89
    assert metrics["cost"]["99"] == pytest.approx(0.00412060, abs=5e-9)
    assert metrics["cost"]["166"] == pytest.approx(0.000104527, abs=5e-10)
    assert metrics["least_squares"] == pytest.approx({"slope of x": 2, "intercept": 3})
    assert metrics["rate_limit"] == pytest.approx(1 / (6 + 34**0.5))
    assert metrics["by_rate"]["0.09"] is None
    assert "still falling" in done.findings[0]
    assert "At learning rate 0.09, the cost on the training set diverges" in done.findings[1]
    assert done.model.predict(pd.DataFrame({"x": [10]})) == pytest.approx([23], abs=0.02)


def test_a_descent_that_arrives_says_so(run):
    done = run("gradient_descent_line", "trace_learning.model.epochs=2000")
    assert "which is the minimum" in done.findings[0]


def test_only_training_rows_are_traced_and_the_model_can_be_evaluated(run):
    done = run("""
        data: {make_moons: {n_samples: 100, noise: 0.1}}
        steps:
          - split: {test: 0.3}
          - scale
          - trace_learning: {model: {SigmoidNetwork: {hidden: 6}}}
          - evaluate
    """)
    traced, tested = done.tables["trace_learning/outputs"], done.tables["evaluate/predictions"]
    assert sorted([*traced["row"], *tested["row"]]) == list(range(1, 101))
    assert done.metrics["evaluate"]["accuracy"] > 0.9


def test_saturated_neurons_are_pointed_out(run):
    done = run("data: breast_cancer\nsteps: [trace_learning: {model: SigmoidNetwork}]")
    assert any("Add `scale`" in caution for caution in done.cautions)


@pytest.mark.parametrize(
    ("experiment", "override", "told"),
    [
        ("gradient_descent_line", "trace_learning.model.rate=0.085", "must be below 0.08452"),
        ("gradient_descent_line", "trace_learning.model.rate=1e300", "must be below 0.08452"),
        ("gradient_descent_line", "trace_learning.at=[201]", "no epoch 201"),
        ("gradient_descent_line", "trace_learning.model=Ridge", "Ridge keeps no working"),
        ("perceptron_and", "trace_learning.model.weights=[1, 2, 3]", "should be 2 numbers"),
        ("perceptron_and", "trace_learning.model.weights=[1, a]", "should be 2 numbers"),
        ("perceptron_and", "trace_learning.model.epochs=400000", "over the limit of 1,000,000"),
        ("perceptron_and", "data={columns: {x: [1, 2, 3], y: [a, b, c]}}", "'y' has 3"),
        ("perceptron_and", "data={make_moons: {n_samples: 10001}}", "at most 10,000 rows"),
        ("backpropagation_xor", "solve.model.hidden=4", "should be 2 × 4 numbers"),
    ],
)
def test_mistakes(mistakes, experiment, override, told):
    assert told in mistakes(experiment, override)


@pytest.mark.parametrize("unit", ["e300", "e-200"])
def test_a_target_whose_square_is_no_number_is_refused(assay, write, unit):
    write("far.csv", f"x,y\n1,1{unit}\n2,2.1{unit}\n3,2.9{unit}\n4,4.2{unit}\n")
    steps = "steps: [trace_learning: {model: GradientDescentRegressor}]"
    finished = assay("run", write("a.yaml", f"data: far.csv\ntarget: y\n{steps}"))
    assert finished.status == 2 and "a.yaml:3" in finished.err and "`derive`" in finished.err
