"""What `trace_learning` says and shows about each of its three learners."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.course.neurons import plots as draw
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.text import count, listing, number, percent

MOST_VISITS_KEPT = 1000
MOST_PANELS = 8


@dataclass(frozen=True)
class Trace:
    state: State
    learner: Any  # fitted
    inputs: pd.DataFrame  # as the recipe hands them over
    y: Array
    epochs: list[int]  # those to show, from the start to the last

    @property
    def points(self) -> Array:
        return self.inputs.to_numpy()

    @property
    def wanted(self) -> Array:
        return (self.y == self.learner.classes_[1]).astype(int)

    @property
    def axes(self) -> list[str]:
        prepared = bool(self.state.preprocessing)
        return [f"{name}, prepared" if prepared else self.state.label(name) for name in self.inputs]

    @property
    def panels(self) -> list[int]:
        positions = np.linspace(0, len(self.epochs) - 1, MOST_PANELS).round().astype(int)
        return [self.epochs[position] for position in np.unique(positions)]


def _perceptron(trace: Trace) -> Result:
    rule, rows = trace.learner, len(trace.inputs)
    wrong, epochs = int(rule.errors_[-1]), len(rule.errors_) - 1
    separable = wrong == 0 or _separable(trace.points, trace.wanted)
    line = "line" if trace.inputs.shape[1] == 2 else "flat boundary"
    if wrong == 0:
        after = count(int(np.argmax(rule.errors_ == 0)), "epoch")
        weights = listing(map(number, rule.history_[-1][: trace.inputs.shape[1]]))
        bias = f" and bias {number(rule.history_[-1][-1])}" if rule.bias else ""
        finding = f"After {after} the perceptron gets all {rows:,} training rows right, "
        finding += f"with weights {weights}{bias}."
    else:
        finding = f"After {count(epochs, 'epoch')} it still gets {wrong:,} of {rows:,} "
        finding += "training rows wrong. "
        if separable:
            fix = "raise epochs" if rule.bias else "raise epochs, or allow a bias"
            finding += f"A {line} does separate the classes: {fix}."
        else:
            finding += f"No {line} separates the classes, so no number of epochs gets all right."
    working = Table("working", "Row by row: the sum, the error and the new weights", _visits(trace))
    return Result(
        trace.state,
        metrics={"converged": wrong == 0, "separable": separable},
        answer=finding,
        notes=[_meaning(trace)],
        tables=[working],
        plots=_boundaries(trace, 1.2 if rows < 10 else 0.25),  # its line may come from far off
    )


def _separable(points: Array, wanted: Array) -> bool:
    from scipy.optimize import linprog

    standard = (points - points.mean(axis=0)) / np.where(points.std(axis=0), points.std(axis=0), 1)
    signed = np.column_stack([standard, np.ones(len(points))]) * (1 - 2 * wanted)[:, None]
    anything = np.zeros(signed.shape[1])
    return bool(linprog(anything, signed, -np.ones(len(points)), bounds=(None, None)).success)


def _visits(trace: Trace) -> pd.DataFrame:
    rule, points, wanted = trace.learner, trace.points, trace.wanted
    made = min((len(rule.history_) - 1) * len(points), MOST_VISITS_KEPT)
    before, lines = rule.history_[0], []
    for visit, (error, after) in enumerate(islice(rule.visits(points, wanted), made)):
        epoch, row = divmod(visit, len(points))
        total, answer = rule.sums(points[[row]], before)[0], wanted[row]
        place = [epoch + 1, trace.inputs.index[row] + 1]
        lines.append([*place, *points[row], total, answer, answer - error, error, *after])
        before = after
    middle = ["sum", "wanted", "output", "error"]
    return pd.DataFrame(lines, columns=["epoch", "row", *trace.inputs, *middle, *_of_neuron(trace)])


def _network(trace: Trace) -> Result:
    network, rows = trace.learner, len(trace.inputs)
    first = network.propagate(trace.points, trace.wanted, network.history_[0])
    final = network.outputs(trace.points, network.history_[-1])
    index, hidden = pd.Index(trace.inputs.index + 1, name="row"), _hidden_names(trace)
    working = pd.DataFrame(
        dict(zip(hidden, first.hidden.T, strict=True))
        | {"output": first.output, "wanted": trace.wanted, "error": trace.wanted - first.output}
        | {"delta of output": first.output_delta}
        | dict(zip((f"delta of {name}" for name in hidden), first.hidden_delta.T, strict=True)),
        index,
    )
    update = pd.DataFrame(
        {"before": network.history_[0], "input × delta, summed": first.moves}
        | {"after": network.history_[1]},
        pd.Index(_of_network(trace), name="weight"),
    )
    outputs = pd.DataFrame(
        {"wanted": trace.wanted}
        | {f"epoch {e}": network.outputs(trace.points, network.history_[e]) for e in trace.epochs},
        index,
    )
    right = int(((final > 0.5) == trace.wanted).sum())
    finding = (
        f"In {count(network.epochs, 'epoch')} the mean error goes from "
        f"{number(network.errors_[0], 5)} to {number(network.errors_[-1], 5)}, and the network "
        f"gets {right:,} of {rows:,} training rows right."
    )
    saturated = np.mean(np.abs(first.hidden - 0.5) > 0.49)
    caution = (
        f"In {trace.state.step}, {percent(saturated)} of the hidden outputs start within 0.01 of 0 "
        "or 1, where a sigmoid hardly learns. Add `scale` before it."
    )
    return Result(
        trace.state,
        metrics={"rows_right": right},
        answer=finding,
        cautions=[caution] if saturated > 0.5 and right < rows else [],
        notes=[f"{_meaning(trace)} A neuron's delta is its share of the error times its slope."],
        tables=[
            Table("outputs", "The output for each row, by epoch", outputs),
            Table("first_pass", "The first pass, forward and back", working),
            Table("first_update", f"The first update, at rate {network.rate:g}", update),
        ],
        plots=_boundaries(trace, 0.25) if network.epochs > 1 else [],
    )


def _meaning(trace: Trace) -> str:
    return f"An output of 1 stands for {trace.state.target} = {trace.learner.classes_[1]}."


def _boundaries(trace: Trace, room: float) -> list[Plot]:
    if trace.inputs.shape[1] != 2:
        return []
    low, high = trace.points.min(axis=0), trace.points.max(axis=0)
    margin = np.where(high > low, high - low, 1) * room
    xs, ys = np.linspace(low - margin, high + margin, 120).T
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    learner, panels = trace.learner, {}
    for epoch in trace.panels:
        weights = learner.history_[epoch]
        wrong = ((learner.outputs(trace.points, weights) > 0.5) != trace.wanted).sum()
        # A contour of the sum is the straight line itself, where one of 0s and 1s is a staircase.
        if hasattr(learner, "threshold"):
            lean = learner.sums(grid, weights) - learner.threshold
        else:
            lean = learner.outputs(grid, weights) - 0.5
        panels[f"epoch {epoch:,}: {wrong:,} wrong"] = lean.reshape(120, 120).astype(np.float32)
    classes = [f"{trace.state.target} = {name}" for name in learner.classes_]
    drawn = (xs, ys, panels, trace.points, trace.wanted, trace.axes, classes)
    return [plot("boundary", "The boundary by epoch", draw.boundaries, *drawn)]


def _descent(trace: Trace) -> Result:
    walk, y = trace.learner, trace.y
    rows = np.column_stack([trace.points, np.ones(len(y))])
    best = np.linalg.lstsq(rows, y)[0]
    lowest, costs = np.mean((y - rows @ best) ** 2), walk.errors_
    noise = 1e-20 * costs[0]  # rounding leaves this much of a perfect fit
    arrived = bool(costs[-1] - lowest <= 1e-9 * lowest + noise)
    finding = (
        f"In {count(walk.epochs, 'iteration')} at rate {walk.rate_:.4g}, the cost goes from "
        f"{number(costs[0], 6)} to {number(costs[-1], 6)}"
    )
    if arrived:
        finding += ", which is the minimum."
    else:
        least = lowest if lowest > noise else 0
        finding += f". That is still {number(costs[-1] - least, 3)} above the minimum, "
        finding += f"which by least squares is {number(least, 6)}."
    plots = []
    if trace.inputs.shape[1] == 1:
        ends = f"{_line(walk.history_[-1])}; least squares gives {_line(best)}"
        finding += f" The line has {ends}."
        plots = _line_plots(trace, rows, best)
    metrics = {
        "converged": arrived,
        "least_squares": dict(zip(_of_line(trace), best, strict=True)),
        "rate_limit": walk.rate_limit_,
    }
    limit = f"On these rows, any rate from about {number(walk.rate_limit_)} up diverges."
    notes = [f"The cost is the mean squared error; iteration 0 is the start. {limit}"]
    return Result(trace.state, metrics=metrics, answer=finding, notes=notes, plots=plots)


def _line(weights: Array) -> str:
    return f"slope {number(weights[0], 5)} and intercept {number(weights[1], 5)}"


def _line_plots(trace: Trace, rows: Array, best: Array) -> list[Plot]:
    history, y = trace.learner.history_, trace.y
    path = history[np.union1d(np.arange(len(history))[:300], np.arange(len(history))[::-100])]
    low, high = np.minimum(path.min(axis=0), best), np.maximum(path.max(axis=0), best)
    margin = np.where(high > low, high - low, 1) / 4
    slopes, intercepts = np.linspace(low - margin, high + margin, 150).T
    away = np.stack(np.meshgrid(slopes, intercepts), axis=-1) - best
    costs = ((away @ (rows.T @ rows / len(rows))) * away).sum(axis=-1)
    costs += np.mean((y - rows @ best) ** 2)
    lines = {f"iteration {epoch:,}": history[epoch] for epoch in trace.panels}
    names = [trace.axes[0], trace.state.label(trace.state.target)]
    title = "The cost of every line, and the path down"
    return [
        plot("lines", "The line by iteration", draw.lines, rows[:, 0], y, lines, names),
        plot("surface", title, draw.cost_surface, slopes, intercepts, costs, path, best),
    ]


def _of_neuron(trace: Trace) -> list[str]:
    return [f"weight of {name}" for name in trace.inputs] + (["bias"] if trace.learner.bias else [])


def _of_line(trace: Trace) -> list[str]:
    return [*(f"slope of {name}" for name in trace.inputs), "intercept"]


def _hidden_names(trace: Trace) -> list[str]:
    return [f"hidden {index + 1}" for index in range(trace.learner.hidden)]


def _of_network(trace: Trace) -> list[str]:
    hidden, bias = _hidden_names(trace), ["the bias"] if trace.learner.bias else []
    first = [f"{source} → {name}" for source in [*trace.inputs, *bias] for name in hidden]
    return first + [f"{source} → output" for source in [*hidden, *bias]]


@dataclass(frozen=True)
class Rule:
    describe: Callable[[Trace], Result]
    weight_names: Callable[[Trace], list[str]]
    error: str
    epoch: str = "epoch"
    logarithmic: bool = False
    most_visits: int = 100_000_000  # rows × epochs × rates


RULES = {
    "PerceptronRule": Rule(_perceptron, _of_neuron, "wrong rows", most_visits=1_000_000),
    "SigmoidNetwork": Rule(_network, _of_network, "mean error"),
    "GradientDescentRegressor": Rule(_descent, _of_line, "cost", "iteration", logarithmic=True),
}
