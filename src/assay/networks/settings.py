"""The options of a network, and what can be wrong with them before it is trained."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any, ClassVar

from sklearn.base import BaseEstimator

from assay._compat import Interval, StrOptions
from assay.arrays import Array
from assay.errors import Keys, Mistake, collecting
from assay.networks import backend, optimizers
from assay.networks import lookup as parts
from assay.networks.layers import Stack, check_written

_COUNT = Interval(Integral, 1, None, closed="left")
_USUAL_LAYERS = ["Normalization", "Flatten", {"Dense": {"units": 64, "activation": "relu"}}]


@dataclass(repr=False, eq=False)
class Settings(BaseEstimator):
    layers: list[Any] | None = None
    optimizer: Any = "adam"
    loss: Any = None
    epochs: int = 20
    batch_size: int = 32
    validation: float = 0.1
    patience: int | None = None
    monitor: str = "loss"
    flip: bool = False
    shift: int = 0
    average_mirrored: bool = False
    precision: str = "auto"
    random_state: int | None = None

    score_name: ClassVar[str]
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "layers": [list, None],
        "optimizer": [str, dict],
        "loss": [str, dict],
        "epochs": [_COUNT],
        "batch_size": [_COUNT],
        "validation": [Interval(Real, 0, 1, closed="left")],
        "patience": [_COUNT, None],
        "monitor": [StrOptions({"loss", "accuracy", "mae"})],
        "flip": ["boolean"],
        "shift": [Interval(Integral, 0, None, closed="left")],
        "average_mirrored": ["boolean"],
        "precision": [StrOptions({"auto", "float32", "mixed"})],
        "random_state": [Interval(Integral, 0, 2**32, closed="left"), None],
    }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def problems(self, shape: tuple[int | None, ...] | None) -> Iterator[tuple[Keys, str]]:
        """What is wrong with the settings for rows of this shape, and the keys that lead to it."""
        if shape is None and not find_spec("keras"):  # as in a disabled step, which needs no Keras
            return iter(())
        found: list[Mistake] = []
        with collecting(found), backend.seeded(0):
            backend.load_keras()
            self._check_options(shape, found)
            names = check_written(self.hidden_layers())
            # A width that takes fitting to learn matters to no layer but Reshape.
            if shape and not (None in shape and "Reshape" in names):
                stack = Stack(tuple(size or 64 for size in shape))
                stack.extend(self.hidden_layers())
                stack.finish(1, None)
        return ((mistake.at, mistake.message) for mistake in found)

    def _check_options(self, shape: tuple[int | None, ...] | None, found: list[Mistake]) -> None:
        with collecting(found, "optimizer"):
            optimizers.build(self.optimizer, steps=100)
        with collecting(found, "loss"):
            self._check_loss(type(parts.build(self.loss, "loss")).__name__)
        wrong = {}
        if self.monitor not in ("loss", self.score_name):
            wrong["monitor"] = f"{type(self).__name__} can monitor loss or {self.score_name}."
        if self.patience and not self.validation:
            wrong["patience"] = "patience needs validation rows to watch: set validation above 0."
        for option in ("flip", "shift", "average_mirrored"):
            if shape and len(shape) != 3 and getattr(self, option):
                wrong[option] = f"{option} is for images, and this network gets rows of numbers."
        if shape and len(shape) == 3 and self.shift >= min(shape[0] or 1, shape[1] or 1):
            wrong["shift"] = f"A shift of {self.shift} pixels would move the whole image away."
        found += [Mistake(message, at=(option,)) for option, message in wrong.items()]

    def hidden_layers(self) -> list[Any]:
        return _USUAL_LAYERS if self.layers is None else self.layers

    def _outputs(self, predict: Callable[[Array], Array], inputs: Array) -> Array:
        outputs = predict(inputs)
        return (outputs + predict(inputs[:, :, ::-1])) / 2 if self.average_mirrored else outputs

    # What classes and numbers do differently.
    _check_loss: ClassVar[Callable[..., None]]
    _add_output: ClassVar[Callable[..., None]]
    _strata: ClassVar[Callable[..., Array]]
    _class_weights: ClassVar[Callable[..., Array | None]]
    _encode: ClassVar[Callable[..., Any]]
    _loss_weight: ClassVar[Callable[..., float]]
    _score: ClassVar[Callable[..., float]]
