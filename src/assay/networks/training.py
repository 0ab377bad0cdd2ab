"""One training of a network, epoch by epoch, with its validation rows and checkpoints."""

import hashlib
import json
import math
import tempfile
import threading
import time
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from assay import checkpoints
from assay.arrays import Array
from assay.errors import Mistake
from assay.networks import backend, optimizers, passes
from assay.networks import lookup as parts
from assay.networks.layers import Stack
from assay.networks.settings import Settings
from assay.progress import listener
from assay.text import number

SECONDS_BETWEEN_CHECKPOINTS = 1.0  # quicker epochs cost less to repeat than to save
# Below this many values in a batch, casting takes longer than mixed precision saves.
_MIXED_FROM = 100_000
_SEEDING = threading.Lock()  # Keras draws its layers' seeds from one global generator


def hold_out(strata: Array, share: float, seed: int) -> tuple[Array, Array]:
    """Rows to learn from, and rows to validate on: of each stratum of two or more, some of both."""
    order = np.random.default_rng(seed).permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    _, starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    wanted = np.minimum(np.maximum(np.round(sizes * share), share > 0), sizes - 1)
    held = np.arange(len(order)) - np.repeat(starts, sizes) < np.repeat(wanted, sizes)
    return np.sort(order[~held]), np.sort(order[held])


def batches(
    inputs: Array, rows: Array, size: int, flip: bool, shift: int, seed: int, epoch: int
) -> Iterator[tuple[Array, Array]]:
    """An epoch's batches and their rows. They depend on nothing before it, so it can be resumed.

    The last batch is filled up from the first, so that all have one size.
    """
    random = np.random.default_rng([seed, epoch, 1])
    order = np.resize(random.permutation(rows), (math.ceil(len(rows) / size), size))
    # Each image is mirrored in every other epoch, which shows more than tossing a coin would.
    sides = np.random.default_rng([seed, 0, 2]).integers(2, size=len(inputs))
    for chosen in order:
        batch = inputs[chosen]
        if flip:
            mirrored = (sides[chosen] + epoch) % 2 == 1
            batch[mirrored] = batch[mirrored, :, ::-1]
        yield (shifted(batch, shift, random) if shift else batch), chosen


def shifted(images: Array, most: int, random: np.random.Generator) -> Array:
    """Each image moved by up to `most` whole pixels each way, with its edges reflected."""
    padded = np.pad(images, [(0, 0), (most, most), (most, most), (0, 0)], mode="reflect")
    windows = sliding_window_view(padded, images.shape[1:], axis=(1, 2, 3))
    down, across = random.integers(2 * most + 1, size=(2, len(images)))
    return windows[np.arange(len(images)), down, across, 0]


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

    def __init__(self, settings: Settings, inputs: Array, targets: Array, strata: Array) -> None:
        self.settings, self.inputs, self.targets = settings, inputs, targets
        self.seed = settings.random_state or 0
        self.rows, self.held = hold_out(strata, settings.validation, self.seed)
        self.size = min(settings.batch_size, len(self.rows))
        self.steps = math.ceil(len(self.rows) / self.size)
        self.precision = self._precision()
        self.loss = parts.build(settings.loss, "loss")
        self.loss_weight = settings._loss_weight(self.loss, targets[self.rows])
        with _SEEDING:
            backend.load_keras().utils.set_random_seed(self.seed)
            self.learning = self._build(self.precision, passes.quicker_layers())
            self.network = self._build("float32", {})
        optimizer = optimizers.build(settings.optimizer, self.steps * settings.epochs)
        self.learning.compile(optimizer, self.loss, loss_weights=[self.loss_weight])
        self.learn = passes.learner(self.learning)
        self.predict = passes.predictor(self.network)

    def _precision(self) -> str:
        worth_it = self.inputs.ndim == 4 and self.size * self.inputs[0].size >= _MIXED_FROM
        wanted = self.settings.precision
        if wanted == "mixed" or (wanted == "auto" and worth_it):
            return backend.mixed_precision()
        return "float32"

    def _build(self, precision: str, stand_ins: dict[str, Any]) -> Any:
        stack = Stack(self.inputs.shape[1:], precision, stand_ins, lambda: self._moments)
        stack.extend(self.settings._layers())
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
        for array in self.inputs, self.targets:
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

    def _train(self, epoch: int) -> dict[str, float]:
        settings, heard_by = self.settings, listener()
        loss = score = 0.0
        each = batches(
            self.inputs, self.rows, self.size, settings.flip, settings.shift, self.seed, epoch
        )
        for done, (batch, chosen) in enumerate(each, 1):
            y = self.targets[chosen]
            with parts.explaining("The network could not be trained"):
                batch_loss, outputs = self.learn(batch, settings._encode(y, self.loss))
            loss += self._finite(float(batch_loss), epoch)
            score += settings._score(y, np.asarray(outputs))
            if done % 10 == 1:
                detail = f"epoch {epoch} of {settings.epochs}, loss {number(loss / done, 3)}"
                heard_by.advance(
                    "training", epoch - 1 + (done - 1) / self.steps, settings.epochs, detail
                )
        return {"loss": loss / self.steps, settings.score_name: score / self.steps}

    def _validate(self, epoch: int) -> dict[str, float]:
        settings = self.settings
        if not len(self.held):
            self._finite(float(self.predict(self.inputs[self.rows[:1]]).sum()), epoch)
            return {}
        y = self.targets[self.held]
        outputs = settings._outputs(self.predict, self.inputs[self.held])
        loss = float(self.loss(settings._encode(y, self.loss), outputs)) * self.loss_weight
        return {
            "validation_loss": self._finite(loss, epoch),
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
