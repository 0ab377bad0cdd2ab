"""One training of a network, epoch by epoch, with its validation rows and checkpoints."""

import hashlib
import json
import math
import tempfile
import time
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from assay.arrays import Array
from assay.engine import checkpoints
from assay.errors import Mistake
from assay.networks import backend, batches, optimizers, passes
from assay.networks import lookup as parts
from assay.networks.layers import Stack
from assay.networks.settings import Settings
from assay.progress import Clock, listener
from assay.text import number

SECONDS_BETWEEN_CHECKPOINTS = 1.0  # quicker epochs cost less to repeat than to save
# Below this many values in a batch, casting takes longer than mixed precision saves.
_MIXED_FROM = 100_000
VALUES_AT_A_TIME = 400_000  # small batches go together, since a call takes longer than they do
SECONDS_BETWEEN_LOOKS = 0.5  # at the loss, for which the device has to finish its work
MOST_VALUES_ON_A_GPU = 400_000_000  # beyond this, the rows are sent batch by batch


@dataclass
class Progress:
    """All that a training needs to go on after its last finished epoch."""

    history: dict[str, list[float]] = field(default_factory=dict)
    best_epoch: int = 0
    best_weights: list[Array] = field(default_factory=list)

    @property
    def epochs(self) -> int:
        return len(self.history.get("loss", []))

    def record(self, scores: dict[str, float], monitor: str, weights: list[Array]) -> None:
        for name, value in scores.items():
            self.history.setdefault(name, []).append(value)
        watched = self.history.get(f"validation_{monitor}")
        best = np.argmax if monitor == "accuracy" else np.argmin
        if not watched or best(watched) == self.epochs - 1:
            self.best_epoch, self.best_weights = self.epochs, weights


class Checkpoint:
    """A file with the progress and every variable of a network and its optimizer."""

    def __init__(self, folder: Path | None, key: Callable[[], str], variables: list[Any]) -> None:
        self._path = folder / f"{key()}.npz" if folder else None
        self._variables, self._saved = variables, time.monotonic()

    def resume(self) -> Progress:
        """Put the variables back as they were saved. A missing or damaged file is a fresh start."""
        if self._path is None:
            return Progress()
        try:
            with self._path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                history, best_epoch = json.loads(saved["progress"].item())
                arrays = [saved[f"arr_{index}"] for index in range(len(saved.files) - 1)]
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return Progress()
        for variable, value in zip(self._variables, arrays, strict=False):
            variable.assign(value)
        return Progress(history, best_epoch, arrays[len(self._variables) :])

    def save(self, progress: Progress) -> None:
        if self._path is None or time.monotonic() - self._saved < SECONDS_BETWEEN_CHECKPOINTS:
            return
        arrays = [*(variable.numpy() for variable in self._variables), *progress.best_weights]
        about = json.dumps([progress.history, progress.best_epoch])
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as file:
                np.savez(file, *arrays, progress=about)
            Path(file.name).replace(self._path)
        except OSError as error:
            warnings.warn(f"Training could not save a checkpoint: {error}", stacklevel=2)
        self._saved = time.monotonic()

    def remove(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)


class Fitting:
    """Two networks of one design: `learning` is built for speed, `network` is plain float32.

    The plain one takes the other's weights after each epoch. It is the one that is validated,
    kept and saved, so its scores hold after loading, and any Keras on any machine can run it.
    """

    def __init__(
        self,
        settings: Settings,
        inputs: Array,
        targets: Array,
        held: tuple[Array, Array] | None = None,
    ) -> None:
        """`held` are the inputs and targets to validate on; without them, some rows are drawn."""
        self.settings, self.inputs, self.targets = settings, inputs, targets
        self.seed = settings.random_state or 0
        self.rows = np.arange(len(inputs))
        if held is None:
            strata = settings._strata(targets)
            self.rows, drawn = batches.hold_out(strata, settings.validation, self.seed)
            held = inputs[drawn], targets[drawn]
        self.held_inputs, self.held_targets = held
        self.size = min(settings.batch_size, len(self.rows))
        self.steps = math.ceil(len(self.rows) / self.size)
        self.at_a_time = int(np.clip(VALUES_AT_A_TIME // (self.size * inputs[0].size), 1, 32))
        self.precision = self._precision()
        self.loss = parts.build(settings.loss, "loss")
        self.loss_weight = settings._loss_weight(self.loss, targets[self.rows])
        self.class_weights = settings._class_weights(targets[self.rows])
        with backend.seeded(self.seed):
            self.learning = self._build(self.precision, passes.quicker_layers())
            self.network = self._build("float32", {})
        optimizer = optimizers.build(settings.optimizer, self.steps * settings.epochs)
        self.learning.compile(
            optimizer, self.loss, loss_weights=[self.loss_weight], metrics=[settings.score_name]
        )
        self.learn = passes.learner(self.learning, self._batch)
        self.predict = passes.predictor(self.network)
        self._clock = Clock()

    def _precision(self) -> str:
        worth_it = self.inputs.ndim == 4 and self.size * self.inputs[0].size >= _MIXED_FROM
        wanted = self.settings.precision
        if wanted == "mixed" or (wanted == "auto" and worth_it):
            return backend.mixed_precision()
        return "float32"

    def _build(self, precision: str, stand_ins: dict[str, Any]) -> Any:
        stack = Stack(self.inputs.shape[1:], precision, stand_ins, lambda: self._moments)
        stack.extend(self.settings.hidden_layers())
        self.settings._add_output(stack, self.targets[self.rows])
        return stack.model()

    @cached_property
    def _moments(self) -> dict[str, Any]:
        """By column or channel. An even sample of five million values is plenty."""
        every = math.ceil(len(self.rows) * self.inputs[0].size / 5e6)
        values = self.inputs[self.rows[::every]].reshape(-1, self.inputs.shape[-1])
        variance = values.var(axis=0, dtype=float)
        variance[variance == 0] = 1
        return {"mean": values.mean(axis=0, dtype=float).tolist(), "variance": variance.tolist()}

    def _key(self) -> str:
        about = (self.settings.get_params(), self.precision, self.inputs.shape)
        digest = hashlib.sha256(repr(about).encode())
        for array in self.inputs, self.targets, self.held_inputs, self.held_targets:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:32]

    def run(self) -> Progress:
        """Train to the end, and leave the best epoch's weights in `network`."""
        settings, heard_by = self.settings, listener()
        folder = checkpoints.folder() if settings.epochs > 1 else None
        variables = [*self.learning.variables, *self.learning.optimizer.variables]
        checkpoint = Checkpoint(folder, self._key, variables)
        progress = checkpoint.resume()
        if progress.epochs:
            heard_by.say(
                f"    going on after epoch {progress.epochs}, where an earlier run stopped"
            )
        patience = math.inf if settings.patience is None else settings.patience
        try:
            while progress.epochs < settings.epochs:
                scores = self._train(progress.epochs + 1)
                self.network.set_weights(weights := self._weights())
                progress.record(
                    scores | self._validate(progress.epochs + 1), settings.monitor, weights
                )
                if progress.epochs - progress.best_epoch >= patience:
                    break
                checkpoint.save(progress)
                self._announce(progress)
        finally:
            heard_by.advance("training", 1, 1)
        checkpoint.remove()
        self.network.set_weights(progress.best_weights)
        return progress

    def _weights(self) -> list[Array]:
        optimizer, weights = self.learning.optimizer, self.learning.get_weights()
        if not optimizer.use_ema:
            return weights
        optimizer.finalize_variable_values(self.learning.trainable_weights)
        averaged = self.learning.get_weights()
        self.learning.set_weights(weights)
        return averaged

    @cached_property
    def _on_device(self) -> list[Any]:
        """The inputs and targets, sent once. A CPU has them already, and needs no copy."""
        if backend.device() == "CPU" or self.inputs.size > MOST_VALUES_ON_A_GPU:
            return []
        # On a GPU TensorFlow cannot gather bytes, and half floats hold them exactly. It leaves an
        # array on the host until an operation, such as this copy, has taken it.
        ops, dtype = backend.load_keras().ops, "float16" if self.inputs.itemsize == 1 else "float32"
        sent = self.inputs.astype(dtype, copy=False), self.targets.astype(np.float32)
        return [ops.copy(ops.convert_to_tensor(array)) for array in sent]

    def _feeds(self, epoch: int) -> Iterator[passes.Feed]:
        shift, total = self.settings.shift, len(self.inputs)
        orders = np.array([*batches.orders(self.rows, total, self.size, shift, self.seed, epoch)])
        for start in range(0, self.steps, self.at_a_time):
            some = orders[start : start + self.at_a_time]
            count, some = (
                np.array(len(some), np.int32),
                np.resize(some, (self.at_a_time, 4, self.size)),
            )
            if self._on_device:
                yield (some,), count
            else:
                rows = some[:, 0]
                yield (self.inputs[rows], self.targets[rows].astype(np.float32), some), count

    def _batch(self, inputs: Any, targets: Any, order: Any) -> tuple[Any, Any, Any]:
        """What Keras learns from. This is part of the compiled step."""
        settings, ops = self.settings, backend.load_keras().ops
        if self._on_device:
            inputs, targets = (ops.take(one, order[0], axis=0) for one in (inputs, targets))
        inputs = ops.cast(inputs, "float32")
        if settings.flip or settings.shift:
            inputs = batches.augmented(inputs, order, settings.flip)
        return inputs, settings._encode(targets, self.loss), self._weights_of(targets)

    def _weights_of(self, targets: Any) -> Any:
        if self.class_weights is None:
            return None
        ops = backend.load_keras().ops
        return ops.take(self.class_weights, ops.cast(targets, "int32"))

    def _train(self, epoch: int) -> dict[str, float]:
        looked = -math.inf
        self.learning.reset_metrics()
        with parts.explaining("The network could not be trained"), backend.repeatable():
            for calls, scores in enumerate(self.learn(self._on_device, self._feeds(epoch)), 1):
                if time.monotonic() - looked >= SECONDS_BETWEEN_LOOKS:
                    done = min(calls * self.at_a_time, self.steps)
                    self._show(epoch, done, self._finite(float(scores["loss"]), epoch))
                    looked = time.monotonic()
        name = self.settings.score_name
        return {"loss": self._finite(float(scores["loss"]), epoch), name: float(scores[name])}

    def _show(self, epoch: int, batches_done: int, loss: float) -> None:
        settings, done = self.settings, epoch - 1 + batches_done / self.steps
        detail = f"epoch {epoch} of {settings.epochs}, loss {number(loss, 3)}"
        if left := self._clock.left(done, settings.epochs):
            detail += f", {'up to' if settings.patience else 'about'} {left} left"
        listener().advance("training", done, settings.epochs, detail)

    def _validate(self, epoch: int) -> dict[str, float]:
        settings, y = self.settings, self.held_targets
        if not len(y):
            self._finite(float(self.predict(self.inputs[self.rows[:1]]).sum()), epoch)
            return {}
        outputs = settings._outputs(self.predict, self.held_inputs)
        loss = self.loss(settings._encode(y, self.loss), outputs, self._weights_of(y))
        return {
            "validation_loss": self._finite(float(loss) * self.loss_weight, epoch),
            f"validation_{settings.score_name}": settings._score(y, outputs),
        }

    def _finite(self, loss: float, epoch: int) -> float:
        if math.isfinite(loss):
            return loss
        largest = max(abs(float(self.inputs.min())), abs(float(self.inputs.max())))
        scaled = any(
            "Rescaling" in layer.name or "Normalization" in layer.name
            for layer in self.network.layers[:4]
        )
        cause = "The learning rate is probably too high: try a tenth of it, or set `clipnorm: 1`."
        if largest > 20 and not scaled:
            fix = "start with a Rescaling layer" if self.inputs.ndim == 4 else "add `scale`"
            cause = (
                f"The likely cause is inputs as large as {number(largest)}: {fix}. "
                "Failing that, lower the optimizer's learning_rate."
            )
        raise Mistake(f"The loss stopped being a number in epoch {epoch}. {cause}")

    def _announce(self, progress: Progress) -> None:
        """A line for each epoch of a long training; the bar is enough for a short one."""
        if self.steps * self.size * self.inputs[0].size >= 10_000_000:
            last = [f"{name} {number(values[-1])}" for name, values in progress.history.items()]
            listener().say(f"    epoch {progress.epochs}: {', '.join(last).replace('_', ' ')}")
