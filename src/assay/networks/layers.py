"""From a list of layers as written to a Keras model, with a reason for each shape that fails."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from assay.engine.plugins import hooks
from assay.errors import Mistake, collecting, placed_at, raise_any
from assay.networks import lookup
from assay.networks.backend import load_keras

MOST_LAYERS = 500
MOST_VALUES = 200_000_000  # weights in one layer, and values that it makes of one row
Shape = tuple[int, ...]


def describe_shape(shape: Sequence[int]) -> str:
    return " × ".join(map(str, shape))


class Stack:
    """Layers applied one after another to an input. It names them, so no network affects another.

    Args:
        shape: Of one row.
        precision: A Keras dtype policy.
        replacements: Subclasses to use in place of Keras's layers, by name.
        moments: The training rows' mean and variance, for a Normalization that states none.
        is_trial: It is built only to check the shapes, so it loads no weights.
    """

    def __init__(
        self,
        shape: Shape,
        precision: str = "float32",
        replacements: Mapping[str, Any] = {},
        moments: Callable[[], dict[str, Any]] = dict,
        is_trial: bool = False,
    ) -> None:
        self.keras = load_keras()
        self.is_trial = is_trial
        self.precision = precision
        self.replacements = replacements
        self.moments = moments
        self.start = self.end = self.keras.Input(shape, name="input")
        self.used: Counter[str] = Counter()

    @property
    def shape(self) -> Shape:
        return tuple(self.end.shape[1:])

    def extend(self, layers: Sequence[Any]) -> None:
        """Add layers and blocks as an experiment writes them."""
        for index, written in enumerate(layers):
            with placed_at("layers", index):
                name, maker, options = lookup.find(written, "layer", blocks())
                values = lookup.arguments(name, maker, options)
                with lookup.explaining(f"{name} cannot take {self._arriving()}", name):
                    if maker in blocks().values():
                        maker(**values)(self)
                    else:
                        self.add(maker.__name__, **values)

    def add(self, kind: str, /, *others: Any, **options: Any) -> None:
        """Apply one of Keras's layers to the end so far, and to `others` if it merges."""
        if kind == "Normalization" and "mean" not in options:
            if self.end is not self.start or options:
                raise Mistake(
                    "Normalization learns its mean and variance only as the first layer, without "
                    "options. Put it first, or give it `mean` and `variance`."
                )
            options = self.moments()
        self._check_fits(kind, options)
        self.used[kind] += 1
        ours = {"name": f"{kind}_{self.used[kind]}", "dtype": self.precision}
        layer = self.replacements.get(kind, getattr(self.keras.layers, kind))(**ours | options)
        output = layer([self.end, *others] if others else self.end)
        if min(output.shape[1:]) < 1 or math.prod(output.shape[1:]) > MOST_VALUES:
            raise Mistake(
                f"{kind} turns {self._arriving()} into {describe_shape(output.shape[1:])}, and a "
                f"layer must give from 1 to {MOST_VALUES:,} values."
            )
        self.end = output

    def add_network(self, kind: str, make: lookup.Maker, /, **options: Any) -> None:
        """Apply the Keras model that `make(shape, **options)` gives: from images to features."""
        if self.is_trial:
            network = self.keras.layers.GlobalAveragePooling2D()
        else:
            network = make(self.shape, **options)
        self.used[kind] += 1
        network.name = f"{kind}_{self.used[kind]}"
        self.end = network(self.end)

    def _arriving(self) -> str:
        """What the next layer gets, in words."""
        kind = {1: "a row of {} values", 3: "an image of {}"}.get(len(self.shape), "a shape of {}")
        return kind.format(describe_shape(self.shape))

    def _check_fits(self, kind: str, options: Mapping[str, Any]) -> None:
        """Refuse a layer before Keras makes its weights, which might not fit in memory."""
        if kind.endswith("2D") and len(self.shape) != 3:
            raise Mistake(
                f"{kind} needs an image, but gets {self._arriving()}. Tables, images that went "
                "through a step such as `scale`, and whatever follows Flatten need Dense layers."
            )
        n_outputs = options.get("units", options.get("filters", options.get("output_dim", 0)))
        if not isinstance(n_outputs, int):
            raise Mistake(f"The size of {kind} should be a whole number, but it is {n_outputs!r}.")
        n_inputs = options.get("input_dim", self.shape[-1])
        if re.search("RNN|LSTM|GRU", kind):
            n_inputs += n_outputs
        kernel = options.get("kernel_size", 1)
        kernel_area = kernel**2 if isinstance(kernel, int) else math.prod(kernel)
        if n_inputs * n_outputs * kernel_area > MOST_VALUES:
            raise Mistake(
                f"{kind} would be over the limit of {MOST_VALUES:,} weights. "
                "Make it smaller, or pool before it."
            )

    def finish(self, outputs: int, activation: str | None) -> None:
        """Add the output layer."""
        if len(self.shape) != 1:
            raise Mistake(
                f"The layers end in {self._arriving()}, and the output needs a row of values. "
                "End them with Flatten or GlobalAveragePooling2D.",
                at="layers",
            )
        self.add("Dense", units=outputs, activation=activation, name="output", dtype="float32")

    def model(self) -> Any:
        return self.keras.Model(self.start, self.end, name="network")


def conv_block(
    filters: int, kernel_size: int = 3, strides: int = 1, pool: int = 1, activation: str = "relu"
) -> Callable[[Stack], None]:
    """Convolution, max pooling if `pool` is over 1, batch normalisation and an activation."""

    def apply(stack: Stack) -> None:
        stack.add(
            "Conv2D",
            filters=filters,
            use_bias=False,
            kernel_size=kernel_size,
            strides=strides,
            padding="same",
        )
        if pool != 1:
            stack.add("MaxPooling2D", pool_size=pool)
        # With Keras's momentum of 0.99, the averages lag behind a short training.
        stack.add("BatchNormalization", momentum=0.9)
        stack.add("Activation", activation=activation)

    return apply


def residual(layers: list[Any]) -> Callable[[Stack], None]:
    """Layers whose input is added to their output, through a projection if its shape differs."""

    def apply(stack: Stack) -> None:
        shortcut = stack.end
        before = stack.shape
        stack.extend(layers)
        main = stack.end
        after = stack.shape
        stack.end = shortcut
        if before != after and len(before) == len(after) == 3:
            strides = math.ceil(before[0] / after[0])
            stack.add("Conv2D", filters=after[-1], kernel_size=1, strides=strides)
        elif before != after:
            stack.add("Dense", units=after[-1])
        if stack.shape != after:
            raise Mistake(
                f"Residual cannot add its input of {describe_shape(before)} to its output of "
                f"{describe_shape(after)}. Give its convolutions `padding: same`."
            )
        stack.add("Add", main)

    return apply


def blocks() -> dict[str, lookup.Maker]:
    """Our own layers by name, with those that other packages add."""
    found: dict[str, lookup.Maker] = {"ConvBlock": conv_block, "Residual": residual}
    for layer_blocks in hooks("layer_blocks"):
        found |= layer_blocks()
    return found


def check_written(layers: Any) -> list[str]:
    """Raise all that is wrong whatever the input's shape; else give the name of every layer."""
    if not isinstance(layers, list | tuple):
        raise Mistake("layers should be a list, as in [Flatten, Dense: {units: 8}].", ("layers",))
    names: list[str] = []
    mistakes: list[Mistake] = []
    for index, written in enumerate(layers):
        if len(names) >= MOST_LAYERS:
            raise Mistake(f"That is over the limit of {MOST_LAYERS} layers.", at="layers")
        with collecting(mistakes, "layers", index):
            name, maker, options = lookup.find(written, "layer", blocks())
            values = lookup.arguments(name, maker, options)
            names.append(maker.__name__)
            with lookup.explaining(name, name):
                names += check_written(values["layers"]) if maker is residual else []
                maker(**values)
                is_softmax = names[-1] == "Softmax" or values.get("activation") == "softmax"
                if is_softmax and index == len(layers) - 1:
                    raise Mistake("Leave this layer out: the output layer follows from the data.")
    raise_any(mistakes)
    return names
