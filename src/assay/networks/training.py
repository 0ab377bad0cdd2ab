"""Training with Keras's `fit`: its batches, and a callback. Importing this module loads Keras."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

import joblib
import numpy as np

from assay.arrays import Array
from assay.engine import checkpoints
from assay.engine.cache import Cache
from assay.errors import Mistake
from assay.networks import backend, optimizers
from assay.networks.batches import Rows, mirrored, shifted
from assay.networks.lookup import explaining
from assay.networks.settings import Settings
from assay.progress import Clock, listener
from assay.text import number

keras = backend.load_keras()
SECONDS_BETWEEN_CHECKPOINTS = 1.0  # quicker epochs cost less to repeat than to save
VALUES_PER_EXECUTION = 400_000  # small batches go together, since a call takes longer than they do


class Batches(keras.utils.PyDataset):  # type: ignore[name-defined]
    """The shuffled and augmented batches of one epoch.

    They depend only on the seed and the epoch's number, so training can be resumed.

    Args:
        positions: Which of the rows to train on. Images are too large to copy.
    """

    def __init__(self, rows: Rows, positions: Array, settings: Settings) -> None:
        super().__init__()
        self.rows = rows
        self.positions = positions
        self.settings = settings
        self.size = min(settings.batch_size, len(positions))
        self.seed = settings.random_state or 0
        self.sides = np.random.default_rng([self.seed, 0, 2]).integers(2, size=len(rows.X))
        self.start(epoch=1)

    def __len__(self) -> int:
        return math.ceil(len(self.positions) / self.size)

    def start(self, epoch: int) -> None:
        """Shuffle the rows. The last batch is filled up from the first, so all have one size."""
        shuffled = np.random.default_rng([self.seed, epoch, 1]).permutation(self.positions)
        self.epoch, self.order = epoch, np.resize(shuffled, (len(self), self.size))

    def __getitem__(self, index: int) -> tuple[Array, Array, Array]:
        chosen = self.order[index]
        X, y, loss_weight, _ = (array[chosen] for array in self.rows)
        if self.settings.flip:
            # Each image in every other epoch, which shows more than tossing a coin would.
            is_mirrored = self.sides[chosen] != self.epoch % 2
            X[is_mirrored] = mirrored(X[is_mirrored])
        if self.settings.shift:
            random = np.random.default_rng([self.seed, self.epoch, 3, index])
            X = shifted(X, self.settings.shift, random)
        return X, y, loss_weight


@dataclass
class Progress:
    """The scores of the finished epochs, and the best of them (counted from 1)."""

    history: dict[str, list[float]] = field(default_factory=dict)
    epochs: int = 0
    best_epoch: int = 0
    best_weights: list[Array] = field(default_factory=list)

    def record(self, scores: dict[str, float], monitor: str, weights: list[Array]) -> None:
        """Add an epoch. Without validation scores, the latest is the best."""
        self.epochs += 1
        for name, score in scores.items():
            self.history.setdefault(name, []).append(score)
        watched = self.history.get(f"validation_{monitor}")
        best_of = np.argmax if monitor == "accuracy" else np.argmin
        if not watched or best_of(watched) == self.epochs - 1:
            self.best_epoch = self.epochs
            self.best_weights = weights


class Training(keras.callbacks.Callback):  # type: ignore[name-defined]
    """Fits a network, and as a callback validates it, stops it early and saves checkpoints.

    Keras's EarlyStopping and BackupAndRestore forget the best epoch when training is resumed.

    Args:
        network: Plain float32 Keras. It is the one that is validated, kept and saved, so that its
            scores hold after loading, on any machine.
        twin: The same layers, built for speed. It trains, and hands its weights to `network`.
    """

    def __init__(self, network: Any, twin: Any, batches: Batches, validation: Rows) -> None:
        super().__init__()
        self.network, self.twin, self.batches, self.validation = network, twin, batches, validation
        self.settings = batches.settings
        self.progress = Progress()
        self.clock = Clock()
        # Keras then calls back from other threads, and makes batches while the GPU works.
        self.async_safe = bool(backend.gpu())
        self.listener = listener()  # those threads would not find it
        self.values_per_batch = batches.size * batches.rows.X[0].size
        folder = checkpoints.folder() if self.settings.epochs > 1 else None
        self.cache = Cache(enabled=bool(folder))
        self.saved_at = time.monotonic()
        self.key = ""
        if folder:
            self.cache.folder = folder
            self.key = joblib.hash([self.settings.get_params(), batches.rows, validation])

    def run(self, loss: Any) -> Progress:
        """Train to the end, and leave the best epoch's weights in `network`."""
        settings = self.settings
        with backend.repeatable(), backend.keeping_to_jobs():
            self._compile(loss)
            self._resume()
            try:
                with explaining("The network could not be trained"):
                    self.twin.fit(
                        self.batches,
                        epochs=settings.epochs,
                        initial_epoch=self.progress.epochs,
                        shuffle=False,
                        callbacks=[self],
                        verbose=0,
                    )
            finally:
                self.listener.advance("training", 1, 1)
        self.cache.put(self.key, None)
        self.network.set_weights(self.progress.best_weights)
        return self.progress

    def _compile(self, loss: Any) -> None:
        optimizer = optimizers.build(
            self.settings.optimizer, len(self.batches) * self.settings.epochs
        )
        optimizer.build(self.twin.trainable_weights)
        steps = int(np.clip(VALUES_PER_EXECUTION // self.values_per_batch, 1, 32))
        if backend.gpu():
            # A few dozen keep a GPU busy. Any left over go one by one, and are compiled separately.
            steps = min(range(12, 41), key=lambda size: len(self.batches) % size)
        elif not backend.on_tensorflow():
            steps = 1  # on a CPU, JAX's convolutions are slow inside a compiled loop
        metrics = [self.settings.score_name]
        self.twin.compile(optimizer, loss, metrics=metrics, steps_per_execution=steps)
        # Metrics make their variables on first use, for which TensorFlow would trace a step twice.
        outputs = np.ones((1, *self.twin.output_shape[1:]), np.float32)
        self.twin.compute_metrics(None, self.batches.rows.y[:1], outputs)
        self.variables = [*self.twin.variables, *optimizer.variables]

    def _resume(self) -> None:
        if checkpoint := self.cache.get(self.key):
            self.progress, values = checkpoint
            for variable, value in zip(self.variables, values, strict=True):
                variable.assign(value)
            self.listener.say(f"    resuming an earlier run after epoch {self.progress.epochs}")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.batches.start(epoch + 1)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Show the loss and the time left."""
        backend.reuse_freed_memory()
        self._check_finite(logs["loss"])
        epochs = self.settings.epochs
        epoch = self.batches.epoch
        done = epoch - 1 + min((batch + 1) / len(self.batches), 1)
        detail = f"epoch {epoch} of {epochs}, loss {number(logs['loss'], 3)}"
        if left := self.clock.left(done, epochs):
            detail += f", {'up to' if self.settings.patience else 'about'} {left} left"
        self.listener.advance("training", done, epochs, detail)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        progress = self.progress
        settings = self.settings
        weights = self._weights()
        self.network.set_weights(weights)
        scores = {name: logs[name] for name in ("loss", settings.score_name)} | self._validate()
        self._check_finite(sum(scores.values()) + sum(map(np.sum, weights)))
        progress.record(scores, settings.monitor, weights)
        if progress.epochs - progress.best_epoch == settings.patience:
            self.twin.stop_training = True
        elif self.cache.enabled and time.monotonic() >= self.saved_at + SECONDS_BETWEEN_CHECKPOINTS:
            self.cache.put(self.key, (progress, [variable.numpy() for variable in self.variables]))
            self.saved_at = time.monotonic()

    def _weights(self) -> list[Array]:
        """The weights to keep: with an optimizer's `use_ema`, their moving averages."""
        latest = self.twin.get_weights()
        self.twin.optimizer.finalize_variable_values(self.twin.trainable_weights)
        averaged = self.twin.get_weights()
        self.twin.set_weights(latest)
        return averaged

    def _validate(self) -> dict[str, float]:
        X, y, loss_weight, sample_weight = self.validation
        if not len(X):
            return {}
        outputs = self.settings.outputs(self.network, X)
        score = np.average(self.settings.row_scores(y, outputs), weights=sample_weight)
        return {
            "validation_loss": float(self.twin.loss(y, outputs, loss_weight)),
            f"validation_{self.settings.score_name}": float(score),
        }

    def _check_finite(self, value: float) -> None:
        if not math.isfinite(value):
            raise Mistake(
                f"The loss stopped being a number in epoch {self.batches.epoch}. The inputs go up "
                f"to {number(self.batches.rows.X.max())}: if that is large, add `scale`, or for "
                "images a Rescaling layer. Otherwise try a tenth of the learning rate."
            )
