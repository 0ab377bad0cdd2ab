"""The steps of this package as code."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from assay.course.neurons import learning_rules as rules
from assay.course.neurons.plots import cost_surface
from assay.course.neurons.trace_report import RULES, is_separable
from assay.exporting.layout import Code
from assay.exporting.script import Script
from assay.exporting.writers.supervised import unfitted_model
from assay.models.model import Model

_ACTIVATIONS = "assay.course.neurons.activations"


def neuron(script: Script, *, activation: str, **_: Any) -> None:
    script.definitions.add(_ACTIVATIONS, "ACTIVATIONS")
    template = """
        input_weights = pd.Series($weights)
        bias = $bias
        inputs = $rows[input_weights.index].astype(float)
        sums = inputs @ input_weights + bias
        outputs = $outputs
        products = (inputs * input_weights).add_suffix(" × weight")
        print(pd.concat([inputs, products], axis=1).assign(sum=sums, output=outputs))

        grid = np.linspace(sums.min() - 4, sums.max() + 4, 801)
        plt.plot(grid, $curve)
        plt.plot(sums, outputs, "o", color="black")
        plt.gca().set(title="Each row's output", xlabel="weighted sum", ylabel="output")
        plt.show()
    """
    outputs = "ACTIVATIONS[$activation](sums)"
    curve = "ACTIVATIONS[$activation](grid)"
    if activation == "step":
        script.define(rules.fires)
        script.define(rules.add_bias_input)
        outputs = "fires(add_bias_input(inputs), np.append(input_weights, bias), firing_threshold)"
        curve = "grid >= firing_threshold"
        script.code("firing_threshold = $threshold")
    script.code(template, outputs=script.fill(outputs), curve=script.fill(curve))


def activations(script: Script, *, functions: list[str], **_: Any) -> None:
    script.definitions.add(_ACTIVATIONS, "ACTIVATIONS")
    script.definitions.add(_ACTIVATIONS, "DERIVATIVES")
    template = """
        functions = $functions
        sums = $rows[$column].to_numpy(float)
        outputs = pd.DataFrame({name: ACTIVATIONS[name](sums) for name in functions}, sums)
        print(outputs.rename_axis("weighted sum").to_string())

        grid = np.linspace(min(*sums, -4), max(*sums, 4), 801)
        for name in functions:
            plt.plot(outputs[name], "o", color="black", label="rows")
            if name != "softmax":  # its outputs depend on each other, so it has no curve
                plt.plot(grid, ACTIVATIONS[name](grid), label="function")
            if name in DERIVATIVES:
                plt.plot(grid, DERIVATIVES[name](grid), "--", label="slope")
            plt.gca().set(title=f"The {name} function", xlabel="weighted sum", ylabel="output")
            plt.legend()
            plt.show()
    """
    script.code(template, functions=list(functions))


class RuleEstimator(BaseEstimator):
    """Gives the functions `learn` and `output` the methods of a scikit-learn estimator."""

    def __init__(self, learn: Any, output: Any, rate: Any) -> None:
        self.learn = learn
        self.output = output
        self.rate = rate

    def fit(self, X: Any, y: Any) -> Self:
        self.history_, self.errors_ = self.learn(np.asarray(X, float), np.asarray(y), self.rate)
        return self

    def predict(self, X: Any) -> Any:
        return self.output(np.asarray(X, float), self.history_[-1])


class RuleRegressor(RegressorMixin, RuleEstimator):
    """Predicts the output itself."""


class RuleClassifier(ClassifierMixin, RuleEstimator):
    """Predicts one of two classes. An output of 1 stands for the second."""

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, y = np.unique(y, return_inverse=True)
        return super().fit(X, y)

    def predict_proba(self, X: Any) -> Any:
        output = super().predict(X)
        return np.column_stack([1 - output, output])

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


_PERCEPTRON = '''
    def output(X, weights):
        return fires(add_bias_input(X, BIAS), weights, THRESHOLD)


    def learn(X, y, rate):
        """The weights and the number of wrong rows, at the start and after each epoch."""
        start = np.append(np.zeros(X.shape[1]) if WEIGHTS is None else WEIGHTS, [0] * BIAS)
        by_row = list(perceptron_rule(add_bias_input(X, BIAS), y, start, rate, THRESHOLD, EPOCHS))
        history = np.array(by_row[:: len(X)])
        return history, np.array([np.sum(output(X, weights) != y) for weights in history])
'''
_DESCENT = '''
    def output(X, weights):
        return add_bias_input(X) @ weights


    def learn(X, y, rate):
        """The slopes and the intercept, and the cost, at the start and after each iteration."""
        X = add_bias_input(X)
        if rate == "auto":  # half the rate at which it would diverge
            rate = len(X) / np.linalg.norm(X, 2) ** 2 / 2
        return gradient_descent(X, y, rate, EPOCHS)
'''
_NETWORK = '''
    def layer_weights(weights):
        """A row of the history, as the hidden weights and the output weights."""
        hidden_weights, output_weights = np.split(weights, [-HIDDEN - BIAS])
        return hidden_weights.reshape(-1, HIDDEN), output_weights


    def output(X, weights):
        return forward_pass(add_bias_input(X, BIAS), *layer_weights(weights), BIAS)[1]


    def learn(X, y, rate):
        """All weights and the mean absolute error, at the start and after each epoch."""
        drawn = np.random.RandomState(RANDOM_STATE).uniform(-1, 1, (X.shape[1] + 1, HIDDEN))
        hidden_weights = drawn[:-1] if HIDDEN_WEIGHTS is None else np.array(HIDDEN_WEIGHTS)
        output_weights = drawn[-1] if OUTPUT_WEIGHTS is None else np.array(OUTPUT_WEIGHTS)
        if BIAS:  # each bias starts at zero
            X = add_bias_input(X)
            hidden_weights = np.vstack([hidden_weights, np.zeros(HIDDEN)])
            output_weights = np.append(output_weights, 0)
        return backpropagation(X, y, hidden_weights, output_weights, rate, EPOCHS, BIAS)
'''
_WEIGHTS = """
    by_epoch = pd.DataFrame(history, columns=names + $bias)
    by_epoch[$error] = errors
    print(by_epoch.iloc[shown].rename_axis($epoch).to_string())
"""
_LAYERS = """
    start = layer_weights(history[0])
    hidden, first_output = forward_pass(add_bias_input(inputs, BIAS), *start, BIAS)
    deltas = backward_pass(targets, hidden, first_output, start[1], BIAS)
    print("first pass: hidden outputs, hidden deltas, output deltas", hidden, *deltas, sep="\\n")
    by_epoch = pd.DataFrame([output(inputs, history[epoch]) for epoch in shown], shown)
    print("each row's output by epoch:", by_epoch.assign(mean_error=errors[shown]), sep="\\n")
    print("hidden weights, then output weights:", *layer_weights(history[-1]), sep="\\n")
"""
_ERRORS = """
    plt.plot(errors, label=f"rate {RATE}")
    $others
    plt.gca().set(title=$title, xlabel=$epoch, ylabel=$error)
    $scale
    plt.legend()
    plt.show()
"""
_OTHER_RATES = """
    for rate in $rates:
        _, other_errors = learn(inputs, targets, rate)
        print(f"rate {rate}: the error ends at {other_errors[-1]}")
        plt.plot(other_errors, label=f"rate {rate}")
"""
_BOUNDARY = """
    room = np.ptp(inputs, axis=0) / 2
    grid = np.meshgrid(*np.linspace(inputs.min(axis=0) - room, inputs.max(axis=0) + room, 200).T)
    outputs = output(np.dstack(grid).reshape(-1, 2), history[-1]).reshape(200, 200)
    plt.contourf(*grid, outputs, levels=[-1, 0.5, 2], colors=["C0", "C1"], alpha=0.2)
    sns.scatterplot(x=inputs[:, 0], y=inputs[:, 1], hue=classes[targets], hue_order=classes)
    plt.gca().set(title="The decision boundary", xlabel=names[0], ylabel=names[1])
    plt.show()
"""
_LEAST_SQUARES = """
    design = add_bias_input(inputs)
    best = np.linalg.lstsq(design, targets)[0]
    print("least squares:", best)
"""
_LINES = """
    plt.plot(inputs, targets, "o", color="grey")
    for iteration in shown:
        plt.plot(inputs, output(inputs, history[iteration]), label=f"iteration {iteration}")
    plt.gca().set(title="The line by iteration", xlabel=names[0], ylabel=$target)
    plt.legend()
    plt.show()
"""
_LOOPS = {
    "PerceptronRule": (rules.perceptron_rule, _PERCEPTRON),
    "GradientDescentRegressor": (rules.gradient_descent, _DESCENT),
    "SigmoidNetwork": (rules.backpropagation, _NETWORK),
}


def trace_learning(script: Script, *, model: Any, rates: Any, at: Any) -> None:
    state = script.state
    rule = RULES[model.name]
    made = Model.of(state, model.estimator)
    script.examples(made)
    _write_rule(script, model)
    _train(script, made)
    if at:
        script.code("shown = np.unique(np.minimum([0, *$at, EPOCHS], len(errors) - 1)).tolist()")
    else:
        spread = "np.linspace(0, len(errors) - 1, 13, dtype=int)"
        script.code(f"shown = np.union1d({spread}, errors.argmin()).tolist()")
    bias = ["intercept"] if made.is_regression else Code('["bias"] * BIAS')
    words = {"epoch": rule.epoch, "error": rule.error}
    script.code(_LAYERS if model.name == "SigmoidNetwork" else _WEIGHTS, bias=bias, **words)
    script.code(
        _ERRORS,
        others=script.fill(_OTHER_RATES * bool(rates)),
        title=f"The training error by {rule.epoch}",
        scale=Code('plt.yscale("log")' * rule.log_scale),
        **words,
    )
    n_inputs = np.shape(made.fitted_preprocessing(state, state.labelled, state.y_train)[1])[1]
    if made.is_regression:
        script.code(_LEAST_SQUARES)
        if n_inputs == 1:
            script.code(_LINES)
            title = "The cost of every line, and the path of gradient descent"
            script.draw(cost_surface, title, Code("design, targets, history, best"))
    elif n_inputs == 2:
        script.code(_BOUNDARY)
    if script.metrics.get("separable") is False:
        script.code('print("linearly separable:", $test(inputs, targets))', test=is_separable)


def _write_rule(script: Script, model: Any) -> None:
    """The loop, the hyperparameters as constants, and the functions `learn` and `output`."""
    loop, template = _LOOPS[model.name]
    script.define(rules.add_bias_input)
    script.define(loop)
    for name, value in model.estimator.get_params().items():
        script.once(name.upper(), value)
    if script.assigned.get("learn") != template:
        script.code(template)
        script.assigned["learn"] = template


def _train(script: Script, made: Model) -> None:
    """Set `inputs`, their `names`, `targets`, `history` and `errors`, and leave a model."""
    is_regression = made.is_regression
    has_stages = len(made.pipeline) > 1
    if is_regression:
        script.code("targets = $y.to_numpy(float)")
    else:
        script.code("classes, targets = np.unique($y, return_inverse=True)")
    script.now_holds(made, is_pipeline=has_stages)
    steps = [section["step"] for section in script.run.sections]
    is_used_later = {*steps[steps.index("trace_learning") :]} != {"trace_learning"}
    if not (has_stages or is_used_later):
        template = """
            names, inputs = features, $X.to_numpy(float)
            history, errors = learn(inputs, targets, RATE)
        """
        script.code(template)
        outputs = "output($inputs.to_numpy(float), history[-1])"
        script.predicting = outputs if is_regression else f"classes[1 * ({outputs} > 0.5)]"
        return
    wrapper = RuleRegressor if is_regression else RuleClassifier
    wrapped = made.with_estimator(wrapper(Code("learn"), Code("output"), Code("RATE")))
    template = """
        model = $printed
        model.fit($X, $y)
        history, errors = $learner.history_, $learner.errors_
        prepared = pd.DataFrame($prepared)
        names, inputs = list(prepared), prepared.to_numpy(float)
    """
    prepared = script.fill("model[:-1].transform($X)" if has_stages else "$X")
    script.code(template, printed=unfitted_model(script, wrapped), prepared=prepared)
