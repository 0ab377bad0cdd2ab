"""One neuron with given weights, and the activation functions."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.course.neurons import plots as draw
from assay.course.neurons.activations import CURVES, SLOPES, fires, softmax
from assay.engine.options import NumberColumn
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.options import as_written
from assay.text import count, listing, number, percent, quoted

Curve = Literal["step", "sigmoid", "tanh", "relu"]
ALL_FUNCTIONS = as_written([*CURVES, "softmax"])
MAX_ROWS = 10_000
MOST_ROWS_IN_METRICS = 30


def refuse_many_rows(state: State, rows: pd.DataFrame) -> None:
    if len(rows) > MAX_ROWS:
        raise Mistake(
            f"{state.step} shows its working row by row, so it takes at most {MAX_ROWS:,} rows, "
            f"and there are {len(rows):,}. Put `sample` before it."
        )


def _values(state: State, columns: list[str]) -> pd.DataFrame:
    if state.preprocessing:
        raise Mistake(
            f"{state.step} takes the columns as they are, and would not see what "
            f"{state.preprocessing[0].name} does. Move {state.step} before it."
        )
    values = state.train[columns].astype(float)
    refuse_many_rows(state, values)
    if unusable := [name for name in columns if not np.isfinite(values[name]).all()]:
        raise Mistake(f"There are gaps or infinities in {quoted(unusable)}. Add `filter` before.")
    return values.set_axis(pd.Index(values.index + 1, name="row"))


def _check_neuron(state: State, *, weights: dict[str, float], **options: Any) -> None:
    _values(state, list(weights))
    if options["activation"] != "step" and options["threshold"] != 0:
        message = f"Only `step` has a threshold. For {options['activation']}, use `bias` instead."
        raise Mistake(message, at=("threshold",))


@step(needs=["table"], check=_check_neuron)
def neuron(
    state: State,
    *,
    weights: Annotated[dict[NumberColumn, float], Field(min_length=1)],
    bias: float = 0,
    activation: Curve = "step",
    threshold: float = 0,
) -> Result:
    """Pass each row through one neuron with given weights, and show the arithmetic.

    Args:
        weights: The weight of each input column, as in `{x1: 0.7, x2: 0.1}`.
        bias: Added to the weighted sum.
        activation: What turns the sum into the output.
        threshold: With `step`, the neuron fires when the sum reaches this.
    """
    inputs, by_input = _values(state, list(weights)), np.array(list(weights.values()))
    sums = inputs.to_numpy() @ by_input + bias
    first = [
        f"{number(x, 6)} × {number(w, 6)}" for x, w in zip(inputs.iloc[0], by_input, strict=True)
    ]
    terms = " + ".join([*first, number(bias, 6)] if bias else first)
    # A sum just below the threshold must not be rounded onto it.
    digits = 12 if number(sums[0], 6) == number(threshold, 6) and threshold else 6
    finding = f"In row {inputs.index[0]}, the sum is {terms} = {number(sums[0], digits)}"
    if activation == "step":
        outputs = fires(inputs.to_numpy(), by_input, bias, threshold).astype(int)
        reaches, does = ("reaches", "fires") if outputs[0] else ("is below", "does not fire")
        finding += f". That {reaches} the threshold of {number(threshold, digits)}, "
        finding += f"so the neuron {does}."
        if len(sums) > 1:
            finding += f" It fires for {outputs.sum():,} of {len(sums):,} rows."
    else:
        outputs = CURVES[activation](sums)
        finding += f", which {activation} turns into {number(outputs[0], 6)}."
    products = (inputs * by_input).rename(columns=lambda name: f"{name} × {weights[name]:g}")
    ends = pd.DataFrame({"sum": sums, "output": outputs}, inputs.index)
    working = pd.concat([inputs, products, ends], axis=1)
    span = np.append(sums, threshold)
    grid = _grid(span.min(), span.max())
    return Result(
        state,
        metrics={"sums": sums[:MOST_ROWS_IN_METRICS], "outputs": outputs[:MOST_ROWS_IN_METRICS]},
        answer=finding,
        tables=[Table("working", "Each row, from its inputs to its output", working)],
        plots=[
            plot(
                "activation",
                "The neuron's output for each row's sum",
                draw.activation,
                np.array([grid, CURVES[activation](grid - threshold)]),
                np.array([sums, outputs]),
                f"step at {number(threshold)}" if activation == "step" else activation,
            )
        ],
    )


def _check_activations(state: State, *, column: str, functions: list[str]) -> None:
    _values(state, [column])


@step(needs=["table"], check=_check_activations)
def activations(
    state: State,
    *,
    column: NumberColumn,
    functions: Annotated[list[Literal[Curve, "softmax"]], Field(min_length=1)] = ALL_FUNCTIONS,
) -> Result:
    """Apply activation functions to a column of weighted sums, and draw them with their slopes.

    Args:
        column: The sums. Softmax takes them together, as the sums of one layer.
        functions: Some of step, sigmoid, tanh, relu and softmax.
    """
    values = _values(state, [column])
    sums, name = values[column].to_numpy(), state.label(column)
    outputs = {str(one): (CURVES | {"softmax": softmax})[one](sums) for one in functions}
    curves = [one for one in outputs if one in CURVES]
    slopes = {f"slope of {one}": SLOPES[one](sums) for one in curves if one != "step"}
    table = pd.concat([values, pd.DataFrame(outputs | slopes, values.index)], axis=1)
    grid, plots, findings = _grid(sums.min(), sums.max()), [], []
    if curves:
        lines = {one: (CURVES[one](grid), SLOPES[one](grid), outputs[one]) for one in curves}
        title = "Each function, and the slope that backpropagation multiplies by"
        plots.append(plot("functions", title, draw.functions, grid, sums, lines, name))
    if slopes:
        flat = [f"{(slope < 0.01).sum():,} for {one.split()[-1]}" for one, slope in slopes.items()]
        findings.append(
            f"A neuron hardly learns where its slope is below 0.01. Of {count(len(sums), 'sum')}, "
            f"that is {listing(flat)}."
        )
    if "softmax" in outputs:
        shares = outputs["softmax"]
        findings.append(
            f"Softmax gives the largest sum, {number(sums.max())}, a share of "
            f"{percent(shares.max())}; the shares add up to 1."
        )
        plots.append(plot("softmax", "Softmax: each sum's share", draw.shares, sums, shares, name))
    metrics = {one: output[:MOST_ROWS_IN_METRICS] for one, output in outputs.items()}
    tables = [Table("values", "Each function of each sum", table)]
    answer, *others = findings or [""]
    return Result(
        state, metrics=metrics, answer=answer, findings=others, tables=tables, plots=plots
    )


def _grid(low: float, high: float) -> Any:
    margin = max((high - low) / 10, 1)
    return np.linspace(min(low - margin, -4), max(high + margin, 4), 801)
