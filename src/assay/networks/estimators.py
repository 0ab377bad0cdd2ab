"""Keras networks as scikit-learn estimators. Keras loads only when one is checked or used."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import StrOptions
from assay.arrays import Array
from assay.errors import Mistake, placed_at, suggest
from assay.networks import backend, lookup, saving
from assay.networks.batches import Rows, validation_mask
from assay.networks.layers import Stack, check_written, describe_shape
from assay.networks.settings import Settings

# Below this many values in a batch, casting takes longer than mixed precision saves.
_MIXED_PRECISION_FROM = 100_000


class _Network(Settings):
    """Fitting, predicting and saving, for classification and regression alike."""

    # The encoded targets and each row's factor in the loss, and the layers that give the output.
    _encode: ClassVar[Callable[..., tuple[Array, Any]]]
    _add_output: ClassVar[Callable[..., None]]

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Train on X, of shape (n_rows, n_features) or (n_images, height, width, channels).

        `X_val`, `y_val` and `sample_weight_val` are the validation set. Without them, it is drawn
        at random from the rows. Only the ratios of the sample weights matter.
        """
        self._validate_params()
        X, y = self._validated(X, y, reset=True)
        weights = _sample_weights(sample_weight, y)
        seed = self.random_state or 0
        if X_val is None:
            strata = y if is_classifier(self) else np.zeros(len(y))
            is_validation = validation_mask(strata, self.validation, seed)
            X_val = X[is_validation]
        else:  # from here on, y and the weights are those of both sets
            X_val, y_val = self._validated(X_val, y_val, reset=False)
            weights = np.r_[weights, _sample_weights(sample_weight_val, y_val)]
            y = np.r_[y, y_val]
            is_validation = np.arange(len(y)) >= len(X)
        weights = weights / weights.mean()
        train = np.flatnonzero(~is_validation)
        with placed_at("model", type(self).__name__), backend.seeded(0):
            self._check_options(X.shape[1:])
            check_written(self.hidden_layers())
            loss = lookup.build(self.loss, "loss")
            targets, factors = self._encode(y, train, weights, loss)
            twin, network = self._build(X, y, train, seed)

        from assay.networks.training import Batches, Training

        rows = Rows(X, targets, np.float32(weights * factors), weights)  # type: ignore[arg-type]
        validation = Rows(X_val, *(array[is_validation] for array in rows[1:]))
        progress = Training(network, twin, Batches(rows, train, self), validation).run(loss)
        self.history_ = progress.history
        self.best_epoch_ = progress.best_epoch
        self.input_shape_ = X.shape[1:]
        self.validation_rows_ = len(X_val)
        self.device_ = f"GPU {gpu[0]}" if (gpu := backend.gpu()) else "CPU"
        self.summary_ = [
            (layer.name, describe_shape(layer.output.shape[1:]), layer.count_params())
            for layer in network.layers
        ]
        self._loaded: Any = network
        self._file = b""
        return self

    def _build(self, X: Array, y: Array, train: Array, seed: int) -> list[Any]:
        """Two Keras models of the layers: one built to train quickly, and a plain one to keep."""
        values_per_batch = min(self.batch_size, len(train)) * X[0].size
        pays = X.ndim == 4 and values_per_batch >= _MIXED_PRECISION_FROM
        wants_mixed = pays if self.precision == "auto" else self.precision == "mixed"
        is_mixed = wants_mixed and backend.has_quick_bfloat16()
        # bfloat16 has the range of float32, and so needs no loss scaling.
        self.precision_ = "mixed_bfloat16" if is_mixed else "float32"
        quicker_layers = {}
        if backend.on_tensorflow():
            from assay.networks.fused import FusedBatchNormalization

            quicker_layers["BatchNormalization"] = FusedBatchNormalization
        moments = _moments(X, train)
        models = []
        with backend.seeded(seed):
            for precision, replacements in (self.precision_, quicker_layers), ("float32", {}):
                stack = Stack(X.shape[1:], precision, replacements, lambda: moments)
                stack.extend(self.hidden_layers())
                self._add_output(stack, y[train])
                models.append(stack.model())
        return models

    def _validated(self, X: Any, y: Any = "no_validation", *, reset: bool) -> Any:
        """Images keep their bytes, a quarter of the size of floats; all else becomes float32."""
        return validate_data(self, X, y, reset=reset, allow_nd=True, dtype=[np.float32, np.uint8])

    def _predict(self, X: Any) -> Array:
        network = self.network()
        X = self._validated(X, reset=False)
        if X.shape[1:] != tuple(self.input_shape_):
            expected = describe_shape(self.input_shape_)
            found = describe_shape(X.shape[1:])
            raise Mistake(f"The network takes inputs of {expected}, but these are {found}.")
        return self.outputs(network, X).astype(float)

    def network(self) -> Any:
        """The fitted `keras.Model`."""
        check_is_fitted(self, "history_")
        self._loaded = self._loaded or saving.from_bytes(self._file)
        return self._loaded

    def network_bytes(self) -> bytes:
        """The fitted network as a .keras file."""
        self._file = self._file or saving.to_bytes(self.network())
        return self._file

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_loaded" in state:
            state |= {"_loaded": None, "_file": self.network_bytes()}
        return state


def _sample_weights(given: Any, y: Array) -> Array:
    if given is None:
        return np.ones(len(y))
    check_consistent_length(given, y)
    return check_array(given, ensure_2d=False, ensure_non_negative=True, input_name="sample_weight")


def _moments(X: Array, train: Array) -> dict[str, Any]:
    """The mean and variance of each column or channel, from at most five million values."""
    every = math.ceil(len(train) * X[0].size / 5e6)
    values = X[train[::every]].reshape(-1, X.shape[-1])
    variance = values.var(axis=0, dtype=float)
    variance[variance == 0] = 1
    return {"mean": values.mean(axis=0, dtype=float).tolist(), "variance": variance.tolist()}


@dataclass(repr=False, eq=False)
class KerasClassifier(ClassifierMixin, _Network):
    """A neural network for classes, on tables or images. It ends in a softmax over the classes.

    Args:
        layers: Keras's layers by name, `ConvBlock` and `Residual`, without input and output.
        optimizer: One of Keras's. Its `learning_rate` may be a schedule, such as `OneCycle`.
        loss: One of Keras's.
        epochs: The most passes over the training set.
        batch_size: Rows for each update of the weights.
        validation: The share of the training set that is held out to choose the best epoch.
        patience: Stop after this many epochs without a better one.
        monitor: What makes an epoch the best: `loss`, or `accuracy` (`mae` for numbers).
        flip: Also train on images mirrored from left to right.
        shift: Move each training image by up to this many pixels each way.
        average_mirrored: Predict from the mean of an image and its mirror image.
        precision: `mixed` trains in bfloat16 where the device has it; `auto` does where it pays.
        random_state: Seeds the weights, the validation set, the batches and augmentation.
        class_weight: `balanced`, or a weight in the loss for some classes; the others have 1.
    """

    loss: Any = "categorical_crossentropy"
    class_weight: Any = None
    score_name = "accuracy"
    losses = "(?!Binary)"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **Settings._parameter_constraints,
        "class_weight": [StrOptions({"balanced"}), dict, None],
    }

    def predict_proba(self, X: Any) -> Array:
        probabilities = self._predict(X)
        return probabilities / probabilities.sum(axis=1, keepdims=True)  # float32 misses 1 slightly

    def predict(self, X: Any) -> Array:
        most_probable = self._predict(X).argmax(axis=1)
        return self.classes_[most_probable]

    def _encode(self, y: Array, train: Array, weights: Array, loss: Any) -> tuple[Array, Array]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        n_classes = len(self.classes_)
        if n_classes < 2:
            raise Mistake("A network needs two classes or more, and the rows hold one class.")
        if self.class_weight == "balanced":
            sizes = np.bincount(codes[train], weights[train], n_classes)
            class_weights = sizes.mean() / np.where(sizes > 0, sizes, 1)
        else:
            class_weights = self._written_class_weights()
        is_sparse = type(loss).__name__.startswith("Sparse")
        targets = codes if is_sparse else np.eye(n_classes, dtype=np.uint8)[codes]
        return targets, class_weights[codes]

    def _written_class_weights(self) -> Array:
        weights = np.ones(len(self.classes_))
        for name, weight in (self.class_weight or {}).items():
            at = ("class_weight", name)
            is_named = [one == name or str(one) == str(name) for one in self.classes_.tolist()]
            if not any(is_named):
                raise Mistake(f"There is no class {name!r}. {suggest(name, self.classes_)}", at)
            if not isinstance(weight, int | float) or not 0 <= weight < math.inf:
                raise Mistake(f"A weight should be a number from 0 up, but it is {weight!r}.", at)
            weights[is_named] = weight
        return weights

    def _add_output(self, stack: Stack, y_train: Array) -> None:
        stack.finish(len(self.classes_), "softmax")

    def row_scores(self, targets: Array, outputs: Array) -> Array:
        """Whether each row's predicted class is the true one."""
        return outputs.argmax(axis=1) == (targets.argmax(axis=1) if targets.ndim == 2 else targets)


@dataclass(repr=False, eq=False)
class KerasRegressor(RegressorMixin, _Network):
    """A neural network for numbers, with the options of `KerasClassifier` but `class_weight`.

    The target needs no scaling: the last layer gives the output its mean and deviation, and the
    loss is a share of the loss of always predicting the mean.
    """

    loss: Any = "mean_squared_error"
    score_name = "mae"
    losses = "Mean|Huber|LogCosh|Poisson"

    def predict(self, X: Any) -> Array:
        return self._predict(X)[:, 0]

    def _encode(self, y: Array, train: Array, weights: Array, loss: Any) -> tuple[Array, float]:
        mean = y[train].mean()
        if 0 < y[train].std() < 1e-5 * abs(mean):
            raise Mistake(
                "The target varies too little beside its size for a network's seven digits. "
                f"Subtract {mean:.6g} from it first."
            )
        targets = y.astype(np.float32)[:, None]
        baseline = abs(float(loss(targets[train], np.full((len(train), 1), mean), weights[train])))
        return targets, 1 / baseline if 1e-30 < baseline < math.inf else 1

    def _add_output(self, stack: Stack, y_train: Array) -> None:
        stack.finish(1, None)
        units = {"scale": float(y_train.std()), "offset": float(y_train.mean())}
        stack.add("Rescaling", name="target_units", dtype="float32", **units)

    def row_scores(self, targets: Array, outputs: Array) -> Array:
        """Each row's absolute error."""
        return np.abs(outputs - targets)[:, 0]
