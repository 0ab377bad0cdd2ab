"""Keras networks as scikit-learn estimators. Keras loads only when one is checked or used."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import StrOptions
from assay.arrays import Array
from assay.errors import Mistake, Mistakes, collecting, suggest
from assay.networks import backend, passes, saving
from assay.networks.layers import Stack, check_written, describe_shape
from assay.networks.settings import Settings
from assay.networks.training import Fitting


class _Network(Settings):
    """Fitting, predicting and saving, for classes and numbers alike."""

    def _fit(self, inputs: Array, targets: Array, held: tuple[Array, Array] | None) -> Self:
        self._validate_params()
        found: list[Mistake] = []
        self._check_options(inputs.shape[1:], found)
        with collecting(found), backend.seeded(0):
            check_written(self.hidden_layers())
            fitting = None if found else Fitting(self, inputs, targets, held)
        if found or not fitting:
            raise Mistakes(Mistakes(found).under("model", type(self).__name__))
        progress = fitting.run()
        self.history_, self.best_epoch_ = progress.history, progress.best_epoch
        self.input_shape_, self.validation_rows_ = inputs.shape[1:], len(fitting.held_targets)
        self.device_, self.precision_ = backend.device(), fitting.precision
        self.summary_ = [
            (layer.name, describe_shape(layer.output.shape[1:]), layer.count_params())
            for layer in fitting.network.layers
        ]
        self._loaded: tuple[Any, Callable[[Array], Array]] | None = fitting.network, fitting.predict
        self._file: bytes | None = None
        return self

    def _validated(self, X: Any, y: Any = "no_validation", *, reset: bool) -> Any:
        """Images keep their bytes, a quarter of the size of floats; all else becomes float32."""
        return validate_data(self, X, y, reset=reset, allow_nd=True, dtype=[np.float32, np.uint8])

    def _run(self, X: Any) -> Array:
        check_is_fitted(self)
        inputs = self._validated(X, reset=False)
        if inputs.shape[1:] != tuple(self.input_shape_):
            expected, found = describe_shape(self.input_shape_), describe_shape(inputs.shape[1:])
            raise Mistake(f"The network takes inputs of {expected}, but these are {found}.")
        return self._outputs(self._load()[1], inputs).astype(float)

    def _load(self) -> tuple[Any, Callable[[Array], Array]]:
        if self._loaded is None:
            network = saving.from_bytes(self.network_bytes())
            self._loaded = network, passes.predictor(network)
        return self._loaded

    def network(self) -> Any:
        """The fitted `keras.Model`."""
        check_is_fitted(self)
        return self._load()[0]

    def network_bytes(self) -> bytes:
        """The fitted network as a .keras file."""
        check_is_fitted(self)
        if self._file is None:
            self._file = saving.to_bytes(self.network())
        return self._file

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_loaded" in state:
            state |= {"_loaded": None, "_file": self.network_bytes()}
        return state


@dataclass(repr=False, eq=False)
class KerasClassifier(ClassifierMixin, _Network):
    """A neural network for classes, on tables or images. It ends in a softmax over the classes.

    Args:
        layers: Keras's layers by name, `ConvBlock` and `Residual`, without input and output.
        optimizer: One of Keras's. Its `learning_rate` may be a schedule, such as `OneCycle`.
        loss: One of Keras's.
        epochs: The most passes over the training rows.
        batch_size: Rows for each update of the weights.
        validation: The share of training rows that choose the best epoch, whose weights are kept.
        patience: Stop after this many epochs without a better one.
        monitor: What makes an epoch the best: `loss`, or `accuracy` (`mae` for numbers).
        flip: Also train on images mirrored from left to right.
        shift: Move each training image by up to this many pixels each way.
        average_mirrored: Predict from the mean of an image and its mirror image.
        precision: `mixed` trains in bfloat16 where the device has it; `auto` does where it pays.
        random_state: Seeds the weights, the validation rows, the batches and augmentation.
        class_weight: `balanced`, or a weight in the loss for some classes; the others have 1.
    """

    loss: Any = "categorical_crossentropy"
    class_weight: Any = None
    score_name = "accuracy"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **Settings._parameter_constraints,
        "class_weight": [StrOptions({"balanced"}), dict, None],
    }

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """With `X_val` and `y_val`, those are the validation rows, and none are drawn."""
        inputs, labels = self._validated(X, y, reset=True)
        check_classification_targets(labels)
        held = None if X_val is None else self._validated(X_val, y_val, reset=False)
        self.classes_ = np.union1d(labels, held[1]) if held else np.unique(labels)
        if len(self.classes_) < 2:
            raise Mistake("A network needs two classes or more, and the rows hold one class.")
        if held:
            held = held[0], np.searchsorted(self.classes_, held[1])
        return self._fit(inputs, np.searchsorted(self.classes_, labels), held)

    def predict_proba(self, X: Any) -> Array:
        chances = self._run(X)
        return chances / chances.sum(axis=1, keepdims=True)  # in float32 they miss 1 slightly

    def predict(self, X: Any) -> Array:
        likeliest = self._run(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _check_loss(self, name: str) -> None:
        if name.startswith("Binary"):
            raise Mistake(
                f"{name} is for one output, and the network has one for each class. "
                "Leave loss out: for two classes, the default is the same loss."
            )

    def _add_output(self, stack: Stack, targets: Array) -> None:
        stack.finish(len(self.classes_), "softmax")

    def _strata(self, targets: Array) -> Array:
        return targets

    def _class_weights(self, targets: Array) -> Array | None:
        if self.class_weight is None:
            return None
        names = [str(name) for name in self.classes_]
        if self.class_weight == "balanced":
            sizes = np.bincount(targets, minlength=len(names))
            return (len(targets) / len(names) / np.maximum(sizes, 1)).astype(np.float32)
        weights = np.ones(len(names), np.float32)
        for name, weight in self.class_weight.items():
            at = ("class_weight", name)
            meant = [one == name or str(one) == str(name) for one in self.classes_.tolist()]
            if not any(meant):
                raise Mistake(f"There is no class {name!r}. {suggest(str(name), names)}", at)
            if not isinstance(weight, int | float) or not 0 <= weight < math.inf:
                raise Mistake(f"A weight should be a number from 0 up, but it is {weight!r}.", at)
            weights[meant] = weight
        return weights

    def _encode(self, targets: Any, loss: Any) -> Any:
        if type(loss).__name__.startswith("Sparse"):
            return targets
        ops = backend.load_keras().ops
        return ops.one_hot(ops.cast(targets, "int32"), len(self.classes_))

    def _loss_weight(self, loss: Any, targets: Array) -> float:
        return 1.0

    def _score(self, targets: Array, outputs: Array) -> float:
        return float(np.mean(outputs.argmax(axis=1) == targets))


@dataclass(repr=False, eq=False)
class KerasRegressor(RegressorMixin, _Network):
    """A neural network for numbers, with the options of `KerasClassifier` but `class_weight`.

    The target needs no scaling: the last layer gives the output its mean and deviation, and the
    loss is a share of the loss of always predicting the mean.
    """

    loss: Any = "mean_squared_error"
    score_name = "mae"

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """With `X_val` and `y_val`, those are the validation rows, and none are drawn."""
        inputs, targets = self._validated(X, y, reset=True)
        targets = targets.astype(float)
        if 0 < targets.std() < 1e-5 * abs(targets.mean()):
            raise Mistake(
                "The target varies too little beside its size for a network's seven digits. "
                f"Subtract {targets.mean():.6g} from it first."
            )
        held = None if X_val is None else self._validated(X_val, y_val, reset=False)
        return self._fit(inputs, targets, held and (held[0], held[1].astype(float)))

    def predict(self, X: Any) -> Array:
        return self._run(X)[:, 0]

    def _check_loss(self, name: str) -> None:
        if not name.startswith(("Mean", "Huber", "LogCosh", "Poisson")):
            raise Mistake(f"{name} is no loss for numbers. Try mse, mae or Huber.")

    def _add_output(self, stack: Stack, targets: Array) -> None:
        stack.finish(1, None)
        spread = {"scale": float(targets.std()), "offset": float(targets.mean())}
        stack.add("Rescaling", name="target_units", dtype="float32", **spread)

    def _strata(self, targets: Array) -> Array:
        return np.zeros(len(targets), int)

    def _class_weights(self, targets: Array) -> None:
        return None

    def _encode(self, targets: Any, loss: Any) -> Any:
        return targets[:, None]

    def _loss_weight(self, loss: Any, targets: Array) -> float:
        y = self._encode(targets.astype(np.float32), loss)
        of_the_mean = abs(float(loss(y, np.full_like(y, targets.mean()))))
        return 1 / of_the_mean if 1e-30 < of_the_mean < math.inf else 1.0

    def _score(self, targets: Array, outputs: Array) -> float:
        return float(np.mean(np.abs(outputs[:, 0] - targets)))
