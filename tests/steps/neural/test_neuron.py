import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from assay.course.neurons.activations import ACTIVATIONS, DERIVATIVES


def test_the_neuron_sums_to_34_and_fires(run):
    done = run("neuron_by_hand")
    assert done.metrics["neuron"] == {"sums": [34, 0.9, 1], "outputs": [1, 0, 1]}
    assert "45 × 0.7 + 25 × 0.1 = 34" in done.findings[0]
    assert done.tables["neuron/working"].iloc[0].tolist() == pytest.approx(
        [1, 45, 25, 31.5, 2.5, 34, 1]
    )


def test_a_sum_that_meets_the_threshold_on_paper_fires(run):
    done = run("neuron_by_hand", "data={columns: {x1: [1], x2: [1]}}", "neuron.threshold=0.8")
    assert done.metrics["neuron"]["outputs"] == [1]


def test_a_sigmoid_neuron_with_a_bias(run):
    done = run(
        "neuron_by_hand", "neuron.activation=sigmoid", "neuron.threshold=0", "neuron.bias=-1"
    )
    assert done.metrics["neuron"]["outputs"] == pytest.approx(special.expit([33, -0.1, 0]))


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ("[neuron: {weights: {x3: 1}}]", "There is no column 'x3'"),
        ("[neuron: {weights: {gappy: 1}}]", "missing or infinite values in 'gappy'"),
        ("[neuron: {weights: {x1: 1}, activation: relu, threshold: 1}]", "use `bias` instead"),
        ("[scale, neuron: {weights: {x1: 1}}]", "Move neuron before it"),
        ("[activations: {column: x1, functions: [sigmod]}]", "Did you mean 'sigmoid'?"),
    ],
)
def test_mistakes(mistakes, steps, told):
    assert told in mistakes(f"data: {{columns: {{x1: [1, 2], gappy: [1, null]}}}}\nsteps: {steps}")


def test_the_activation_functions(run):
    values, z = run("activation_functions").metrics["activations"], [-5, -2, -0.5, 0, 1, 2.1, 3]
    assert values["step"] == [0, 0, 0, 1, 1, 1, 1]
    assert values["relu"] == [0, 0, 0, 0, 1, 2.1, 3]
    assert values["sigmoid"] == pytest.approx(special.expit(z))
    assert values["tanh"] == pytest.approx(2 * special.expit(2 * np.array(z)) - 1)
    assert values["softmax"] == pytest.approx(special.softmax(z))


@given(st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=9).map(np.array))
def test_large_sums_do_not_overflow(sums):
    with np.errstate(over="raise", invalid="raise"):
        assert ACTIVATIONS["softmax"](sums).sum() == pytest.approx(1)
        assert ACTIVATIONS["sigmoid"](sums) == pytest.approx((1 + np.tanh(sums / 2)) / 2)


@pytest.mark.parametrize("name", DERIVATIVES)
def test_each_slope_is_its_functions(name):
    sums = np.array([-3, -0.4, 0.2, 2])
    rise = ACTIVATIONS[name](sums + 1e-6) - ACTIVATIONS[name](sums - 1e-6)
    assert DERIVATIVES[name](sums) == pytest.approx(rise / 2e-6, abs=1e-6)
