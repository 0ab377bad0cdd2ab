"""What `trace_learning` reports about each of its three learners."""

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from sklearn.metrics import mean_squared_error
from sklearn.preprocessing import StandardScaler

from assay.arrays import Array
from assay.course.neurons import plots as draw
from assay.course.neurons.learning_rules import add_bias_input, backward_pass
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.steps.inspection.plots import regions
from assay.text import count, linear_formula, listing, number, percent

MOST_VISITS_KEPT = 1000
MOST_EPOCHS_DRAWN = 8
CELLS = 200  # along each side of a map of the decision regions


class Trace(NamedTuple):
    """A fitted learner and its training set."""

    state: State
    learner: Any
    inputs: pd.DataFrame  # after preprocessing, indexed by row number
    X: Array  # the same values
    y: Array  # numbers, or classes as 0 and 1
    epochs: list[int]  # those to report, from the start to the last
    weight_names: list[str]

    def drawn_weights(self) -> dict[int, Array]:
        """The weights at a few of the epochs."""
        positions = np.linspace(0, len(self.epochs) - 1, MOST_EPOCHS_DRAWN).round().astype(int)
        return {epoch: self.learner.history_[epoch] for epoch in np.take(self.epochs, positions)}

    def labels(self) -> list[str]:
        if self.state.preprocessing:
            return [f"{name}, preprocessed" for name in self.inputs]
        return [self.state.label(name) for name in self.inputs]


def is_separable(X: Array, y: Array) -> bool:
    """Whether a flat boundary separates the classes 0 and 1, which a linear program decides."""
    inputs = add_bias_input(StandardScaler().fit_transform(X))
    signed = inputs * (1 - 2 * y[:, None])
    no_objective = np.zeros(inputs.shape[1])
    return bool(linprog(no_objective, signed, -np.ones(len(X)), bounds=(None, None)).success)


def _perceptron(trace: Trace) -> Result:
    perceptron = trace.learner
    wrong = perceptron.errors_[-1]
    converged = wrong == 0
    separable = converged or is_separable(trace.X, trace.y)
    answer = (
        f"After {count(perceptron.errors_.argmin() if converged else perceptron.epochs, 'epoch')} "
        f"the perceptron misclassifies {wrong:,} of {len(trace.y):,} training rows"
    )
    if converged:
        weights = zip(trace.weight_names, perceptron.history_[-1], strict=True)
        answer += f", with {listing(f'{name} = {number(weight)}' for name, weight in weights)}."
    elif separable:
        answer += ". The classes are linearly separable: raise `epochs`, with `bias: true`."
    else:
        answer += ". The classes are not linearly separable, so more epochs cannot help."

    title = "Row by row: the weighted sum, the error and the new weights"
    return Result(
        trace.state,
        metrics={"converged": converged, "separable": separable},
        answer=answer,
        tables=[Table("working", title, _visits(trace))],
    ).merge(_boundaries(trace))


def _visits(trace: Trace) -> pd.DataFrame:
    """A line for each of the perceptron's first visits to a row."""
    perceptron = trace.learner
    weights = np.array([*islice(perceptron.weights_by_row(trace.X, trace.y), MOST_VISITS_KEPT + 1)])
    before = weights[:-1]
    epochs, rows = np.divmod(np.arange(len(before)), len(trace.y))
    X = trace.X[rows]
    y = trace.y[rows]
    sums = np.vecdot(add_bias_input(X, perceptron.bias), before)
    outputs = perceptron.outputs(X, before)
    columns = [epochs + 1, trace.inputs.index[rows], *X.T, sums, y, outputs, y - outputs]
    names = ["epoch", "row", *trace.inputs, "sum", "wanted", "output", "error", *trace.weight_names]
    return pd.DataFrame(zip(*columns, *weights[1:].T, strict=True), columns=names)


def _network(trace: Trace) -> Result:
    network = trace.learner
    X = trace.X
    y = trace.y
    start, updated = network.history_[:2]
    hidden, output = network.forward(X, start)
    output_weights = network.layers(start)[1]
    hidden_delta, output_delta = backward_pass(y, hidden, output, output_weights, network.bias)
    hidden = hidden[:, : network.hidden]
    names = _hidden_names(network)
    first_pass = (
        pd.DataFrame(hidden, trace.inputs.index, names)
        .assign(output=output, wanted=y, error=y - output, **{"delta of output": output_delta})
        .join(pd.DataFrame(hidden_delta, trace.inputs.index, names).add_prefix("delta of "))
    )
    summed = (updated - start) / network.rate
    first_update = pd.DataFrame(
        {"before": start, "input × delta, summed": summed, "after": updated},
        pd.Index(trace.weight_names, name="weight"),
    )
    outputs = pd.DataFrame({"wanted": y}, trace.inputs.index)
    for epoch in trace.epochs:
        outputs[f"epoch {epoch}"] = network.outputs(X, network.history_[epoch])
    right = (outputs.iloc[:, -1].round() == y).sum()
    saturated = np.mean(abs(hidden - 0.5) > 0.49)
    caution = (
        f"In {trace.state.step}, {percent(saturated)} of the hidden outputs start saturated: "
        "within 0.01 of 0 or 1, where a sigmoid hardly learns. Add `scale` before it."
    )
    return Result(
        trace.state,
        metrics={"rows_right": right},
        answer=f"In {count(network.epochs, 'epoch')} the mean absolute error on the training set "
        f"goes from {number(network.errors_[0], 5)} to {number(network.errors_[-1], 5)}, and the "
        f"network classifies {right:,} of {len(y):,} training rows correctly.",
        cautions=[caution] if saturated > 0.5 and right < len(y) else [],
        tables=[
            Table("outputs", "The output for each row, by epoch", outputs),
            Table("first_pass", "The first forward pass and backward pass", first_pass),
            Table("first_update", f"The first update, at rate {network.rate:g}", first_update),
        ],
    ).merge(_boundaries(trace))


def _boundaries(trace: Trace) -> Result:
    """Which class the output stands for, and with two features the decision regions by epoch."""
    learner = trace.learner
    X = trace.X
    y = trace.y
    classes = [f"{trace.state.target} = {name}" for name in learner.classes_]
    plots = []
    if X.shape[1] == 2:
        spans = np.ptp(X, axis=0)
        room = np.where(spans, spans, 1) * (1.2 if len(X) < 10 else 0.25)
        corners = X.min(axis=0) - room, X.max(axis=0) + room
        cells = np.dstack(np.meshgrid(*np.linspace(*corners, CELLS).T)).reshape(-1, 2)
        maps = {}
        for epoch, weights in trace.drawn_weights().items():
            wrong = (learner.outputs(X, weights).round() != y).sum()
            predicted = learner.outputs(cells, weights).round().astype(np.uint8)
            maps[f"epoch {epoch:,}: {wrong:,} wrong"] = predicted.reshape(CELLS, CELLS)
        points = {name: X[y == code] for code, name in enumerate(classes)}
        extent: Any = np.ravel(corners, "F")  # left, right, bottom and top
        title = "The decision boundary on the training set, by epoch"
        plots = [plot("boundary", title, regions, maps, extent, points, trace.labels())]
    return Result(trace.state, notes=[f"An output of 1 stands for {classes[1]}."], plots=plots)


def _descent(trace: Trace) -> Result:
    descent = trace.learner
    y = trace.y
    target = trace.state.label(trace.state.target)
    X = add_bias_input(trace.X)
    best = np.linalg.lstsq(X, y)[0]
    first, last = descent.errors_[[0, -1]]
    lowest = mean_squared_error(y, X @ best)
    rounding = 1e-20 * first  # what is left of a perfect fit
    converged = last - lowest <= 1e-9 * lowest + rounding
    answer = (
        f"In {count(descent.epochs, 'iteration')} at learning rate {descent.rate_:.4g}, the cost "
        f"(training mean squared error) goes from {number(first, 6)} to {number(last, 6)}"
    )
    if converged:
        answer += ", which is the minimum."
    else:
        minimum = number(lowest if lowest > rounding else 0, 6)
        answer += f". It is still falling: the minimum, by least squares, is {minimum}."
    plots = []
    if len(best) == 2:
        (column,) = trace.labels()
        slope, intercept = descent.history_[-1]
        answer += f" The line is {target} = {linear_formula(intercept, [(column, slope)])}."
        lines = {f"iteration {epoch:,}": line for epoch, line in trace.drawn_weights().items()}
        title = "The cost of every line, and the path of gradient descent"
        plots = [
            plot("lines", "The line by iteration", draw.lines, X[:, 0], y, lines, (column, target)),
            plot("surface", title, draw.cost_surface, X, y, descent.history_, best),
        ]
    return Result(
        trace.state,
        metrics={
            "converged": converged,
            "least_squares": dict(zip(trace.weight_names, best, strict=True)),
            "rate_limit": descent.rate_limit_,
        },
        answer=answer,
        notes=[f"On these rows, any learning rate from {number(descent.rate_limit_)} up diverges."],
        plots=plots,
    )


def _perceptron_weights(perceptron: Any, columns: list[str]) -> list[str]:
    return [f"weight of {name}" for name in columns] + ["bias"] * perceptron.bias


def _line_weights(_: Any, columns: list[str]) -> list[str]:
    return [f"slope of {name}" for name in columns] + ["intercept"]


def _hidden_names(network: Any) -> list[str]:
    return [f"hidden {index + 1}" for index in range(network.hidden)]


def _network_weights(network: Any, columns: list[str]) -> list[str]:
    hidden = _hidden_names(network)
    bias = ["the bias"] * network.bias
    into_hidden = [f"{source} → {name}" for source in columns + bias for name in hidden]
    return into_hidden + [f"{source} → output" for source in hidden + bias]


class Rule(NamedTuple):
    """How one learner is reported."""

    report: Callable[[Trace], Result]
    weight_names: Callable[[Any, list[str]], list[str]]
    error: str  # what its training error is called
    epoch: str = "epoch"
    log_scale: bool = False  # for the plot of its errors
    most_visits: int = 100_000_000  # rows × epochs × rates


RULES = {
    "PerceptronRule": Rule(_perceptron, _perceptron_weights, "wrong rows", most_visits=1_000_000),
    "SigmoidNetwork": Rule(_network, _network_weights, "mean error"),
    "GradientDescentRegressor": Rule(_descent, _line_weights, "cost", "iteration", log_scale=True),
}
