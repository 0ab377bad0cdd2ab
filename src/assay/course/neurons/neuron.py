"""One neuron with given weights, and the activation functions."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.containers import without_keys
from assay.course.neurons import plots as draw
from assay.course.neurons.activations import ACTIVATIONS, DERIVATIVES
from assay.course.neurons.learning_rules import add_bias_input, fires
from assay.engine.options import NumberColumn
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.options import as_written
from assay.steps.wording import distinctly
from assay.text import count, listing, number, quoted

Activation = Literal["step", "sigmoid", "tanh", "relu"]
ALL_FUNCTIONS = as_written([*ACTIVATIONS])
MAX_ROWS = 10_000
MOST_ROWS_IN_METRICS = 30


def numbered_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows as floats, under their numbers from 1."""
    return rows.astype(float).set_axis(rows.index + 1).rename_axis("row")


def refuse_many_rows(state: State, rows: pd.DataFrame) -> None:
    if len(rows) > MAX_ROWS:
        raise Mistake(
            f"{state.step} shows its working row by row, so it takes at most {MAX_ROWS:,} rows, "
            f"and there are {len(rows):,}. Put `sample` before it."
        )


def _check_columns(state: State, columns: list[str]) -> None:
    if state.preprocessing:
        raise Mistake(
            f"{state.step} takes the columns as they are, without "
            f"{state.preprocessing[0].name}. Move {state.step} before it."
        )
    refuse_many_rows(state, state.train)
    is_finite = np.isfinite(state.train[columns].astype(float)).all()
    if not is_finite.all():
        names = quoted(is_finite.index[~is_finite])
        raise Mistake(f"There are missing or infinite values in {names}. Add `filter` before.")


def _check_neuron(
    state: State, *, weights: dict[str, float], activation: str, threshold: float, bias: float
) -> None:
    _check_columns(state, list(weights))
    if activation != "step" and threshold:
        raise Mistake(
            f"Only `step` has a threshold. For {activation}, use `bias` instead.", at="threshold"
        )


@step(needs=["table"], check=_check_neuron)
def neuron(
    state: State,
    *,
    weights: Annotated[dict[NumberColumn, float], Field(min_length=1)],
    bias: float = 0,
    activation: Activation = "step",
    threshold: float = 0,
) -> Result:
    """Pass each row through one neuron with given weights, and show the weighted sum and output.

    Args:
        weights: The weight of each input column, as in `{x1: 0.7, x2: 0.1}`.
        bias: Added to the weighted sum.
        activation: The activation function, which turns the weighted sum into the output.
        threshold: With `step`, the neuron fires when the weighted sum reaches this.
    """
    inputs = numbered_rows(state.train[list(weights)])
    X = add_bias_input(inputs.to_numpy())
    all_weights = np.array([*weights.values(), bias])
    sums = X @ all_weights
    function = ACTIVATIONS[activation]
    outputs = fires(X, all_weights, threshold) if activation == "step" else function(sums)

    terms = [f"{inputs[name].iloc[0]:g} × {weight:g}" for name, weight in weights.items()]
    if bias:
        terms.append(f"{bias:g}")
    first_sum, limit = distinctly(sums[0], threshold, digits=6)
    answer = (
        f"In row {inputs.index[0]}, the weighted sum is {' + '.join(terms)} = {first_sum}, "
        f"and the output is {number(outputs[0], 6)}."
    )
    if activation == "step":
        answer += f" The neuron fires (output 1) when the sum reaches the threshold of {limit}."
    products = (inputs * weights).rename(columns=lambda name: f"{name} × {weights[name]:g}")
    ends = pd.DataFrame({"sum": sums, "output": outputs}, inputs.index)
    working = pd.concat([inputs, products, ends], axis=1)
    title = f"The {activation} function, and each row's output"
    return Result(
        state,
        metrics={"sums": sums[:MOST_ROWS_IN_METRICS], "outputs": outputs[:MOST_ROWS_IN_METRICS]},
        answer=answer,
        tables=[Table("working", "Each row, from its inputs to its output", working)],
        plots=[plot("activation", title, draw.activations, sums, {activation: outputs}, threshold)],
    )


def _check_activations(state: State, *, column: str, **_: Any) -> None:
    _check_columns(state, [column])


@step(needs=["table"], check=_check_activations)
def activations(
    state: State,
    *,
    column: NumberColumn,
    functions: Annotated[list[Literal[Activation, "softmax"]], Field(min_length=1)] = ALL_FUNCTIONS,
) -> Result:
    """Apply activation functions to a column of weighted sums, and draw them with their slopes.

    Args:
        column: The weighted sums. Softmax takes them together, as the sums of one layer.
        functions: Some of step, sigmoid, tanh, relu and softmax.
    """
    inputs = numbered_rows(state.train[[column]])
    sums = inputs[column].to_numpy()
    outputs = {str(name): ACTIVATIONS[name](sums) for name in functions}
    slopes = {
        f"slope of {name}": DERIVATIVES[name](sums) for name in outputs if name in DERIVATIVES
    }
    table = pd.concat([inputs, pd.DataFrame(outputs | slopes, inputs.index)], axis=1)
    first = listing(f"{name} gives {number(values[0])}" for name, values in outputs.items())
    plots = []
    if curves := without_keys(outputs, ["softmax"]):
        title = "Each activation function, and its slope (derivative)"
        plots.append(plot("functions", title, draw.activations, sums, curves))
    if "softmax" in outputs:
        title = f"Softmax of {count(sums, 'sum')}: the outputs add up to 1"
        plots.append(plot("softmax", title, draw.softmax, sums, outputs["softmax"]))
    return Result(
        state,
        metrics={name: values[:MOST_ROWS_IN_METRICS] for name, values in outputs.items()},
        answer=f"For the weighted sum {sums[0]:g} in row {inputs.index[0]}, {first}.",
        tables=[Table("values", "Each function of each weighted sum", table)],
        plots=plots,
    )
