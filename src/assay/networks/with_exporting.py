"""A network as a function that builds, compiles and fits it with Keras's own calls."""

from functools import partial, reduce
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import train_test_split

from assay import index
from assay.exporting.layout import Code, call, given, literal
from assay.exporting.script import Script
from assay.models.model import input_shape
from assay.networks import lookup, optimizers
from assay.networks.inside_network import NOT_DRAWN
from assay.networks.layers import Stack

_ANY_WIDTH = 997  # of rows whose width takes fitting to learn; no layer is likely to have it too
_TRAINING = """
    keras.utils.set_random_seed($random_state)
    $moments
    $network
    network.summary()
    $steps
    $weight
    $compiling
    $stopping
    $fitting
    return network
"""
_MOMENTS = """
values = X.reshape(-1, X.shape[-1]).astype(float)
mean, variance = values.mean(axis=0), values.var(axis=0)
variance[variance == 0] = 1
"""


class Network(BaseEstimator):
    """Fits and predicts as a scikit-learn model does, with the Keras network that `train` gives.

    `train(X, y, sample_weight, validation_data)` gets classes one-hot encoded, and numbers as a
    column.
    """

    def __init__(self, train: Any, validation: float = 0, mirrored: bool = False) -> None:
        self.train = train
        self.validation = validation
        self.mirrored = mirrored

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if isinstance(self, ClassifierMixin):
            self.classes_ = np.union1d(y, y if y_val is None else y_val)
        if X_val is None and self.validation:
            X, X_val, y, y_val, weights, sample_weight_val = train_test_split(
                X, y, weights, test_size=self.validation, random_state=0
            )
        validation_data = None if X_val is None else self._arrays(X_val, y_val, sample_weight_val)
        self.network_ = self.train(*self._arrays(X, y, weights), validation_data)
        return self

    def _arrays(self, X: Any, y: Any, weights: Any) -> Any:
        y = np.asarray(y).reshape(-1, 1)
        y = y == self.classes_ if isinstance(self, ClassifierMixin) else y
        weights = np.ones(len(y)) if weights is None else weights / weights.mean()
        return np.asarray(X, "float32"), y.astype("float32"), weights

    def _outputs(self, X: Any) -> Any:
        X = np.asarray(X, "float32")
        views = [X, X[:, :, ::-1]] if self.mirrored else [X]
        return np.mean([self.network_.predict(view, verbose=0) for view in views], axis=0)


class NetworkClassifier(ClassifierMixin, Network):
    def predict_proba(self, X: Any) -> Any:
        return self._outputs(X)

    def predict(self, X: Any) -> Any:
        return self.classes_[self._outputs(X).argmax(axis=1)]


class NetworkRegressor(RegressorMixin, Network):
    def predict(self, X: Any) -> Any:
        return self._outputs(X)[:, 0]


class _Recorder(Stack):
    """Keeps each layer as it is added, with the tensors that go in and the one that comes out."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(shape, moments=lambda: {"mean": 0.0, "variance": 1.0}, is_trial=True)
        self.added: list[tuple[str, dict[str, Any], list[Any], Any]] = []

    def add(self, kind: str, /, *others: Any, **options: Any) -> None:
        inputs = [self.end, *others]
        super().add(kind, *others, **options)
        self.added.append((kind, options, inputs, self.end))

    def add_network(self, kind: str, make: Any, /, **options: Any) -> None:
        inputs = [self.end]
        shape = self.shape
        super().add_network(kind, make, **options)
        self.added.append((kind, {"shape": shape, **options}, inputs, self.end))


def make_keras_classifier(script: Script, network: Any) -> Code:
    """Write its training function, unless that is there, and give the call that wraps it."""
    has_classes = hasattr(network, "predict_proba")
    layers = _layers(script, network)
    loss = script.source(lookup.build(network.loss, "loss")).replace("Sparse", "")
    compiling = {
        "optimizer": _optimizer(script, network.optimizer, "optimizer"),
        "loss": Code(loss),
    }
    fitting = {
        "epochs": network.epochs,
        "batch_size": network.batch_size,
        "sample_weight": Code("sample_weight"),
    }
    weight = stopping = ""
    if not has_classes:
        weight = f"baseline = abs(float({loss}(y, np.full_like(y, y.mean()))))  # the mean's loss"
        compiling["loss_weights"] = Code("[1 / baseline]")
    elif weights := network.class_weight:
        each = "len(y) / y.shape[1] / (sample_weight @ y)"
        if weights != "balanced":
            named = {str(name): one for name, one in weights.items()}
            each = literal([named.get(str(name), 1) for name in script.state.classes])
        weight = f"class_weight = {each}"
        fitting["sample_weight"] = Code("sample_weight * (y @ class_weight)")
    if network.validation:
        patience = network.patience or network.epochs
        stopping = call(
            "stopping = keras.callbacks.EarlyStopping",
            f"val_{network.monitor}",
            patience=patience,
            restore_best_weights=True,
        )
        fitting |= {"validation_data": Code("validation_data"), "callbacks": [Code("stopping")]}
    steps = f"steps = {network.epochs} * int(np.ceil(len(X) / {network.batch_size}))"
    body = script.fill(
        _TRAINING,
        random_state=network.random_state or 0,
        moments=Code(_MOMENTS.strip() if "=mean" in layers else ""),
        network=layers,
        steps=Code(steps if "(steps" in compiling["optimizer"] else ""),
        weight=Code(weight),
        compiling=call("network.compile", **compiling, weighted_metrics=[network.score_name]),
        stopping=Code(stopping),
        fitting=call("network.fit", Code("X"), Code("y"), **fitting, verbose=2),
    )
    if body not in script.variables:
        script.variables[body] = name = script.new_name("train_network")
        script.code(
            "def $name(X, y, sample_weight, validation_data):\n    $body", name=name, body=body
        )
    wrapper = script.source(NetworkClassifier if has_classes else NetworkRegressor)
    options = given(validation=network.validation, mirrored=network.average_mirrored)
    return call(wrapper, script.variables[body], **options)


def fitted_keras_classifier(script: Script) -> None:
    template = """
        history = pd.DataFrame($learner.network_.history.history).rename(lambda epoch: epoch + 1)
        figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
        for score, panel in zip(["loss", $score], panels):
            history.filter(like=score).plot(ax=panel, xlabel="epoch", ylabel=score)
        figure.suptitle("Learning curves")
        plt.show()
    """
    script.code(template, score=script.current_model().learner.score_name)


make_keras_regressor = make_keras_classifier
fitted_keras_regressor = fitted_keras_classifier


def inside_network(script: Script, *, image: int, maps: int) -> None:
    template = """
        network = $learner.network_
        for layer in [one for one in network.layers if isinstance(one, layers.Conv2D)][:1]:
            kernels = np.moveaxis(layer.kernel.numpy().mean(axis=2), -1, 0)
            figure, panels = plt.subplots(4, 8, figsize=(9, 5))
            plt.setp(panels, xticks=[], yticks=[])
            for panel, kernel in zip(panels.flat, kernels):
                panel.imshow(kernel, cmap="RdBu_r", vmin=-abs(kernel).max(), vmax=abs(kernel).max())
            figure.suptitle("Kernels of the first convolution: red is positive, blue negative")
            plt.show()

        hidden = $left_out
        shown = [one for one in network.layers if len(one.output.shape) == 4]
        shown = [one for one in shown if not any(word in type(one).__name__ for word in hidden)]
        probe = keras.Model(network.inputs[0], {one.name: one.output for one in shown})
        feature_maps = probe.predict(images[$rows.index[[$position]]], verbose=0)
        size = (10, 1 + len(shown))
        figure, panels = plt.subplots(len(shown), $maps, figsize=size, squeeze=False)
        plt.setp(panels, xticks=[], yticks=[])
        for layer, row in zip(shown, panels):
            maps = np.moveaxis(feature_maps[layer.name][0], -1, 0)
            print(layer.name, "feature maps:", len(maps), "of size", maps.shape[1:])
            row[0].set_ylabel(layer.name, rotation=0, ha="right")
            for panel, strongest in zip(row, np.argsort(-maps.mean(axis=(1, 2)))):
                panel.imshow(maps[strongest], cmap="gray")
        figure.suptitle("The strongest feature maps of one image, layer by layer")
        plt.show()
    """
    script.code(template, left_out=NOT_DRAWN, position=image - 1)


def _layers(script: Script, network: Any) -> Code:
    """Lines that set `network`."""
    shape = tuple(size or _ANY_WIDTH for size in input_shape(script.state))
    stack = _Recorder(shape)
    if network.flip:
        stack.add("RandomFlip", mode="horizontal")
    if network.shift:
        height, width = (network.shift / side for side in shape[:2])
        stack.add(
            "RandomTranslation", height_factor=height, width_factor=width, interpolation="nearest"
        )
    stack.start = stack.end  # a Normalization that follows is still the first layer
    stack.extend(network.hidden_layers())
    made = []
    for kind, options, _, _ in stack.added:
        if (writer := f"make_{kind.lower()}_layer") in index.modules("SCRIPTS"):
            made.append(index.load("SCRIPTS", writer)(script, **options))
            continue
        if kind == "Normalization" and not options:
            options = {"mean": Code("mean"), "variance": Code("variance")}
        made.append(
            call(f"layers.{kind}", **{name: script.source(one) for name, one in options.items()})
        )
    last = [Code('layers.Dense(y.shape[1], activation="softmax")')]
    if not hasattr(network, "predict_proba"):
        last = [Code("layers.Dense(1)"), Code("layers.Rescaling(float(y.std()), float(y.mean()))")]
    if all(len(inputs) == 1 for _, _, inputs, _ in stack.added):
        return call("network = keras.Sequential", [Code("keras.Input(X.shape[1:])"), *made, *last])
    # With shortcuts, each layer's output has a name of its own.
    names = {id(stack.added[0][2][0]): Code("inputs")}
    lines = ["inputs = keras.Input(X.shape[1:])"]
    for layer, (_, _, inputs, output) in zip(made, stack.added, strict=True):
        taken = [names[id(one)] for one in inputs]
        names[id(output)] = Code(f"x{len(names)}")
        lines.append(call(f"{names[id(output)]} = {layer}", taken if taken[1:] else taken[0]))
    outputs = reduce(lambda inner, layer: call(layer, inner), last, names[id(stack.end)])
    return Code("\n".join([*lines, f"network = keras.Model(inputs, {outputs})"]))


def _optimizer(script: Script, written: Any, kind: str) -> Code:
    """The code for an optimizer, or for its schedule."""
    name, maker, options = lookup.find(written, kind, optimizers.ours(1)[kind])
    plain = {key: one for key, one in options.items() if not isinstance(one, dict)}
    values = {key: script.source(one) for key, one in lookup.arguments(name, maker, plain).items()}
    if "learning_rate" in options.keys() - plain.keys():
        values["learning_rate"] = _optimizer(script, options["learning_rate"], "schedule")
    if isinstance(maker, partial):
        return call(script.source(maker.func), Code("steps"), **values)
    return call(script.source(maker), **values)
