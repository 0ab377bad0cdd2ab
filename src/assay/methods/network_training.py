"""The parts of training that need no Keras: validation rows, batches and checkpoints."""

import json
import math
import tempfile
import time
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
SECONDS_BETWEEN_CHECKPOINTS = 1.0  # quicker epochs cost less to repeat than to save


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
