"""One training of a network, epoch by epoch."""

import hashlib
import math
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from assay import checkpoints
from assay.errors import Mistake
from assay.methods import backend, network_optimizers, network_passes
from assay.methods import network_parts as parts
from assay.methods.network_layers import Stack
from assay.methods.network_training import Array, Checkpoint, Progress, batches, hold_out
from assay.progress import listener
from assay.text import number

if TYPE_CHECKING:
    from assay.methods.networks import _Network

# Below this many values in a batch, casting takes longer than mixed precision saves.
_MIXED_FROM = 100_000
_SEEDING = threading.Lock()  # Keras draws its layers' seeds from one global generator


class Fitting:
    """Two networks of one design: `learning` is built for speed, `network` is plain float32.

    The plain one takes the other's weights after each epoch. It is the one that is validated,
    kept and saved, so its scores hold after loading, and any Keras on any machine can run it.
    """

    def __init__(self, settings: "_Network", inputs: Array, targets: Array, strata: Array) -> None:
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
            self.learning = self._build(self.precision, network_passes.quicker_layers())
            self.network = self._build("float32", {})
        optimizer = network_optimizers.build(settings.optimizer, self.steps * settings.epochs)
        self.learning.compile(optimizer, self.loss, loss_weights=[self.loss_weight])
        self.learn = network_passes.learner(self.learning)
        self.predict = network_passes.predictor(self.network)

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
            answers = self.targets[chosen]
            with parts.explaining("The network could not be trained"):
                batch_loss, outputs = self.learn(batch, settings._encode(answers, self.loss))
            loss += self._finite(float(batch_loss), epoch)
            score += settings._score(answers, np.asarray(outputs))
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
        answers = self.targets[self.held]
        outputs = settings._outputs(self.predict, self.inputs[self.held])
        loss = float(self.loss(settings._encode(answers, self.loss), outputs)) * self.loss_weight
        return {
            "validation_loss": self._finite(loss, epoch),
            f"validation_{settings.score_name}": settings._score(answers, outputs),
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
