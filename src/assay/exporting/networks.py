"""A network as a short class that builds, compiles and fits it with Keras's own calls."""

from functools import partial
from typing import Any

import numpy as np

from assay.exporting.layout import Code, call, literal
from assay.exporting.work import Work
from assay.models.model import input_shape
from assay.networks import lookup, optimizers
from assay.networks.layers import Stack

_ANY_WIDTH = 997  # of rows whose width takes fitting to learn; no layer is likely to have it too


class _Recorder(Stack):
    """Keeps each layer as it is added, with the tensors that go in and the one that comes out."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(shape, moments=lambda: {"mean": 0.0, "variance": 1.0})
        self.added: list[tuple[str, dict[str, Any], list[Any], Any]] = []

    def add(self, kind: str, /, *others: Any, **options: Any) -> None:
        inputs = [self.end, *others]
        super().add(kind, *others, **options)
        self.added.append((kind, options, inputs, self.end))


def write(work: Work, network: Any) -> Code:
    """Write its class, unless that is there already, and give the call that makes one."""
    body = _fit(work, network) + _predict(network)
    classes: dict[tuple[str, ...], str] = work.networks
    if tuple(body) not in classes:
        name = classes[tuple(body)] = f"Network{len(classes) + 1 if classes else ''}"
        mixin = "ClassifierMixin" if _has_classes(network) else "RegressorMixin"
        work.script.code(
            f"class {name}({mixin}, BaseEstimator):",
            '    """A Keras network that fits and predicts as a scikit-learn model does."""',
            "",
            *(f"    {line}".rstrip() for line in body),
            "",
        )
    return Code(f"{classes[tuple(body)]}()")


def _has_classes(network: Any) -> bool:
    return hasattr(network, "predict_proba")


def _fit(work: Work, network: Any) -> list[str]:
    seed, score = network.random_state or 0, network.score_name
    lines = [f"keras.utils.set_random_seed({seed})"]
    held = _held_out(work, network) if network.validation else []
    lines += held
    if _has_classes(network):
        lines.append("self.classes_, codes = np.unique(y, return_inverse=True)")
        is_sparse = lookup.find(network.loss, "loss")[1].__name__.startswith("Sparse")
        y = "codes" if is_sparse else "keras.utils.to_categorical(codes)"
    else:
        y = 'np.asarray(y, "float32").reshape(-1, 1)'
    lines.append(f'X, y = np.asarray(X, "float32"), {y}')
    options: dict[str, Any] = {"epochs": network.epochs, "batch_size": network.batch_size}
    if network.validation:
        sides = "X[~held], X[held], y[~held], y[held]" if held else _validation(work, network)
        lines.append(f"X, X_val, y, y_val = {sides}")
        stopping: dict[str, Any] = {"monitor": f"val_{network.monitor}"}
        stopping |= {"patience": network.patience or network.epochs, "restore_best_weights": True}
        options |= {"validation_data": Code("(X_val, y_val)"), "callbacks": [Code("stopping")]}
    lines += ["", *_layers(work, network), ""]
    compiling = {"optimizer": _optimizer(work, network), "loss": _loss(work, network)}
    if "steps" in compiling["optimizer"].replace("_steps", ""):
        lines.append(f"steps = {network.epochs} * int(np.ceil(len(X) / {network.batch_size}))")
    if not _has_classes(network):
        lines.append("# The loss counts as a share of that of always predicting the mean.")
        lines.append(f"loss = {compiling['loss']}")
        lines.append("weight = 1 / abs(float(loss(y, np.full_like(y, y.mean()))))")
        compiling |= {"loss": Code("loss"), "loss_weights": Code("[weight]")}
    elif weights := network.class_weight:
        codes = "y" if is_sparse else "y.argmax(axis=1)"
        if weights == "balanced":
            each = f"len(y) / len(self.classes_) / np.bincount({codes})"
        else:
            named = literal({str(name): weight for name, weight in weights.items()})
            each = f"{named}.get(str(name), 1) for name in self.classes_"
        options["class_weight"] = Code(f"dict(enumerate({each}))")
    lines.append(call("network.compile", **compiling, metrics=[score]))
    if network.validation:
        lines.append(f"stopping = {call('keras.callbacks.EarlyStopping', **stopping)}")
    lines.append(f"training = {call('network.fit', Code('X'), Code('y'), **options, verbose=2)}")
    lines += ["self.network_, self.history_ = network, training.history", "return self"]
    return ["def fit(self, X, y):", *(f"    {line}" for line in lines)]


def _held_out(work: Work, network: Any) -> list[str]:
    """Lines that mark whole groups, or the latest rows, for validation, if the split asks it."""
    state, share = work.state, network.validation
    is_table = state.data.images is None and not any(stage.sparse for stage in state.preprocessing)
    # A transformed target comes without its row labels, and so do images and sparse columns.
    indexed = "y" if _has_classes(network) else "X" if is_table else None
    if not (indexed and state.split_by and state.split_by[1] in work.script.values["data"]):
        return []
    kind, name = state.split_by
    key = f"data.loc[{indexed}.index, {literal(name)}]"
    if kind == "time":
        return [f'held = {key}.rank(method="dense", pct=True).to_numpy() > 1 - {share}']
    drawn = call("GroupShuffleSplit", 1, test_size=share, random_state=network.random_state or 0)
    return [
        f"_, drawn = next({drawn}.split(X, groups=pd.factorize({key})[0]))",
        "held = np.isin(range(len(y)), drawn)  # whole groups, to validate on",
    ]


def _validation(work: Work, network: Any) -> Code:
    state, share = work.state, network.validation
    options: dict[str, Any] = {"random_state": network.random_state or 0}
    if state.split_by and state.split_by[0] == "time":
        options = {"shuffle": False}
    elif _has_classes(network):
        sizes = np.unique(state.y_train, return_counts=True)[1]
        if sizes.min() >= 5 and sizes.sum() * min(share, 1 - share) >= 2 * len(sizes):
            options["stratify"] = Code("codes")
    return call("train_test_split", Code("X"), Code("y"), test_size=share, **options)


def _layers(work: Work, network: Any) -> list[str]:
    shape = tuple(size or _ANY_WIDTH for size in input_shape(work.state))
    stack, lines = _Recorder(shape), []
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
        given = {name: work.printer.to_source(one) for name, one in options.items()}
        if kind == "Normalization" and not options:
            lines = [
                "values = X.reshape(-1, X.shape[-1])",
                "mean = values.mean(axis=0, dtype=float)",
                "variance = values.var(axis=0, dtype=float)",
                "variance[variance == 0] = 1",
            ]
            given = {"mean": Code("mean"), "variance": Code("variance")}
        made.append(call(f"layers.{kind}", **given))
    if _has_classes(network):
        last = [Code('layers.Dense(len(self.classes_), activation="softmax")')]
    else:
        last = [
            Code("layers.Dense(1)"),
            Code("layers.Rescaling(float(y.std()), offset=float(y.mean()))"),
        ]
    first = Code("keras.Input(X.shape[1:])")
    if all(len(inputs) == 1 for _, _, inputs, _ in stack.added):
        return [
            *lines,
            f"network = keras.Sequential({literal([first, *made, *last])})",
        ]
    return [*lines, *_with_shortcuts(stack, made, last)]


def _with_shortcuts(stack: _Recorder, made: list[Code], last: list[Code]) -> list[str]:
    """A tensor is called x, unless a layer other than the next one takes it."""
    names = {id(stack.added[0][2][0]): "inputs"}
    for (*_, before), (_, _, inputs, _) in zip(stack.added, stack.added[1:], strict=False):
        for tensor in (one for one in inputs if one is not before):
            names.setdefault(id(tensor), f"x{len(names)}")
    lines = ["inputs = keras.Input(X.shape[1:])"]
    for layer, (_, _, inputs, output) in zip(made, stack.added, strict=True):
        taken = [Code(names.get(id(one), "x")) for one in inputs]
        lines.append(
            f"{names.get(id(output), 'x')} = {layer}({literal(taken) if taken[1:] else taken[0]})"
        )
    return [*lines, *(f"x = {layer}(x)" for layer in last), "network = keras.Model(inputs, x)"]


def _optimizer(work: Work, network: Any) -> Code:
    def source(written: Any, kind: str) -> Code:
        name, maker, options = lookup.find(written, kind, optimizers.ours(1)[kind])
        rate = options.get("learning_rate")
        schedule = {"learning_rate": source(rate, "schedule")} if isinstance(rate, dict) else {}
        plain = {key: one for key, one in options.items() if key not in schedule}
        values = lookup.arguments(name, maker, plain)
        given = {key: work.printer.to_source(one) for key, one in values.items()} | schedule
        if isinstance(maker, partial):
            return call(work.printer.name(maker.func), Code("steps"), **given)
        return call(work.printer.name(maker), **given)

    return source(network.optimizer, "optimizer")


def _loss(work: Work, network: Any) -> Code:
    return work.printer.to_source(lookup.build(network.loss, "loss"))


def _predict(network: Any) -> list[str]:
    said = "self.network_.predict(X, verbose=0)"
    if network.average_mirrored:
        said = f"({said} + self.network_.predict(X[:, :, ::-1], verbose=0)) / 2"
    floats = '    X = np.asarray(X, "float32")'
    if not _has_classes(network):
        return ["", "def predict(self, X):", floats, f"    said = {said}", "    return said[:, 0]"]
    chances = ["def predict_proba(self, X):", floats, f"    return {said}"]
    likeliest = "    return self.classes_[self.predict_proba(X).argmax(axis=1)]"
    return ["", *chances, "", "def predict(self, X):", likeliest]
