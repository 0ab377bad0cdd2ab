"""Loading Keras quietly, and the device that it runs on."""

import ctypes
import logging
import os
import platform
import random
import re
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from assay import _compat
from assay.errors import Mistake
from assay.extras import require

# Printed whatever the log level: the banner, and what a machine without a GPU says of CUDA.
_NOISE = re.compile(
    r"^I\d{4} |^[\d-]+ [\d:.]+: I |absl::InitializeLog|^To enable the following instructions"
    r"|Unable to register cu\w+ factory|computation placer already registered"
    r"|failed call to cuInit.*(\(303\)|NO_DEVICE)"
    r"|^=== Source Location Trace|^external/\S+:\d+$|^$"
)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_SEEDING = threading.RLock()


@cache
def load_keras() -> Any:
    """Import Keras and start its backend, without their banners."""
    require("keras", "A neural network")
    try:
        with _process_kept(), _without_noise(), _compat.without_pyplot(), seeded(0):
            os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")  # errors still show
            os.environ.setdefault("XLA_FLAGS", "--xla_gpu_deterministic_ops=true")
            import keras

            keras.ops.zeros(1)  # the backend reads those variables when it first computes
            if find_spec("tensorflow"):  # on JAX, Keras would load it later, aloud
                import_module("tensorflow")
    except ModuleNotFoundError as error:
        raise Mistake(
            f"Keras needs {error.name}, which is not installed. Try: pip install {error.name}"
        ) from error
    # TensorFlow takes a series of networks, as in cross-validation, for one that it recompiles.
    logging.getLogger("tensorflow").addFilter(lambda line: "retracing" not in line.getMessage())
    return keras


@contextmanager
def _process_kept() -> Iterator[None]:
    """As they load, the backends set variables, and JAX draws from NumPy's global generator."""
    variables = dict(os.environ)
    generator = np.random.get_state()
    try:
        yield
    finally:
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables)
        np.random.set_state(generator)


@contextmanager
def _without_noise() -> Iterator[None]:
    """Hold back what is written to standard error, C++ included, and pass on all but the noise."""
    stderr = os.dup(2)
    with tempfile.TemporaryFile("w+", errors="replace") as held_back:
        os.dup2(held_back.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
            held_back.seek(0)
            sys.stderr.writelines(line for line in held_back if not _NOISE.search(line))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras draws each new layer's seed from Python's generator, which is then put back."""
    with _SEEDING:
        before = random.getstate()
        random.seed(int(seed))
        try:
            yield
        finally:
            random.setstate(before)


def repeatable() -> AbstractContextManager[None]:
    """Use TensorFlow's deterministic GPU kernels. JAX is told to as it loads."""
    return _compat.tensorflow_determinism() if on_tensorflow() and gpu() else nullcontext()


@contextmanager
def keeping_to_jobs() -> Iterator[None]:
    """Run on only as many cores as `--jobs` allows, where the system can say so (Linux).

    The backend keeps all its threads, since their number changes the last digits of its sums.
    """
    jobs = joblib.parallel.get_active_backend()[1] or 0
    if sys.platform != "linux" or not 0 < jobs < joblib.cpu_count():
        yield
        return
    cores = os.sched_getaffinity(0)
    # Around the core that the system chose for this process, so that two runs take different ones.
    current = int(Path("/proc/self/stat").read_text().split()[-14])
    _run_on(sorted(cores, key=lambda core: abs(core - current))[:jobs])
    try:
        yield
    finally:
        _run_on(cores)


def _run_on(cores: Iterable[int]) -> None:
    for thread in Path("/proc/self/task").iterdir():
        with suppress(ProcessLookupError):  # it has just ended
            os.sched_setaffinity(int(thread.name), cores)


@cache
def reuse_freed_memory() -> None:
    """Give malloc the thresholds that it would reach by itself.

    In a process's first `fit`, TensorFlow makes malloc return every block over 128 kB to the
    system. Fetching them again for each batch takes a third of a convolutional network's time.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)


def on_tensorflow() -> bool:
    return load_keras().backend.backend() == "tensorflow"


@cache
def gpu() -> tuple[str, float] | None:
    """The name and compute capability of the GPU, if there is one. Keras uses it by itself."""
    if on_tensorflow():
        config = import_module("tensorflow").config
        for device in config.get_visible_devices("GPU"):
            details = config.experimental.get_device_details(device)
            return details.get("device_name", ""), details.get("compute_capability", [0])[0]
    elif load_keras().backend.backend() == "jax":
        device = import_module("jax").devices()[0]
        if device.platform == "gpu":
            return device.device_kind, float(getattr(device, "compute_capability", 0))
    return None


def has_quick_bfloat16() -> bool:
    """Whether the device computes in bfloat16. Elsewhere it is emulated, and many times slower."""
    if found := gpu():
        return found[1] >= 8
    uses_onednn = on_tensorflow() and os.getenv("TF_ENABLE_ONEDNN_OPTS") != "0"
    newest_instructions = os.getenv("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    is_allowed = bool(re.search("ALL|DEFAULT|BF16|FP16|AMX|AVX10", newest_instructions))
    cpu = Path("/proc/cpuinfo")
    return uses_onednn and is_allowed and cpu.exists() and "avx512_bf16" in cpu.read_text()
