"""Loading Keras quietly, and what it will run on."""

import os
import random
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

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
_MOST_ISA = "ONEDNN_MAX_CPU_ISA"  # keeps oneDNN to older instructions
_SEEDING = threading.RLock()


@cache
def load_keras() -> Any:
    require("keras", "A neural network")
    try:
        with _process_kept(), _without_noise(), _compat.without_pyplot(), seeded(0):
            os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")  # errors still show
            import keras

            # The search for devices is noisy too, and reads the variables that were just set.
            if keras.backend.backend() == "tensorflow":
                _tensorflow_gpus()
            elif keras.backend.backend() == "jax":
                import_module("jax").devices()
                if find_spec("tensorflow"):  # Keras would load it later, aloud, to save a network
                    import_module("tensorflow")
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise Mistake(
            f"Keras needs {package}, which is not installed. Install it with: pip install {package}"
        ) from error
    return keras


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
    """TensorFlow's quickest GPU kernels add in any order. JAX is told in `compiled`."""
    if on_tensorflow() and device() != "CPU":
        return _compat.tensorflow_determinism()
    return nullcontext()


def compiled(function: Callable[..., Any], **for_jax: Any) -> Callable[..., Any]:
    if on_tensorflow():
        function = import_module("tensorflow").function(function, autograph=False)
    elif on_jax():
        options = {"xla_gpu_deterministic_ops": True}
        function = import_module("jax").jit(function, compiler_options=options, **for_jax)
    return function


@contextmanager
def _process_kept() -> Iterator[None]:
    """As they load, the backends set variables, and JAX draws from NumPy's global generator."""
    before, generator = dict(os.environ), np.random.get_state()
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
        np.random.set_state(generator)


@contextmanager
def _without_noise() -> Iterator[None]:
    """Hold back what is written to standard error, C++ included, and pass on all but the noise."""
    sys.stderr.flush()
    real = os.dup(2)
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(real, 2)
            os.close(real)
            held.seek(0)
            lines = held.read().decode(errors="replace").splitlines(keepends=True)
            sys.stderr.writelines(line for line in lines if not _NOISE.search(line))


def on_tensorflow() -> bool:
    return load_keras().backend.backend() == "tensorflow"


def on_jax() -> bool:
    return load_keras().backend.backend() == "jax"


def _tensorflow_gpus() -> list[dict[str, Any]]:
    import tensorflow as tf

    return [*map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))]


@cache
def device() -> str:
    """ "CPU", or "GPU" with its name. Keras places the work there by itself."""
    if on_tensorflow():
        names = [gpu.get("device_name", "") for gpu in _tensorflow_gpus()]
    elif on_jax():
        import jax

        names = [one.device_kind for one in jax.devices() if one.platform == "gpu"]
    else:
        return f"chosen by {load_keras().backend.backend()}"
    return f"GPU {names[0]}".strip() if names else "CPU"


def mixed_precision() -> str:
    """Keras's name for the precision that is quickest here; float32 where nothing is quicker.

    Only bfloat16 is used, since it has the range of float32 and so needs no loss scaling.
    """
    if device() == "CPU":
        # Without both the instructions and oneDNN, bfloat16 is emulated and many times slower.
        with_onednn = on_tensorflow() and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
        allowed = re.search("ALL|DEFAULT|BF16|FP16|AMX|AVX10", os.getenv(_MOST_ISA, "ALL").upper())
        about = Path("/proc/cpuinfo")
        helps = (
            with_onednn and bool(allowed) and about.exists() and "avx512_bf16" in about.read_text()
        )
    elif on_tensorflow():
        helps = _tensorflow_gpus()[0].get("compute_capability", (0, 0)) >= (8, 0)
    elif device().startswith("GPU"):
        import jax

        helps = str(getattr(jax.devices()[0], "compute_capability", "")).startswith(("8", "9", "1"))
    else:
        helps = False
    return "mixed_bfloat16" if helps else "float32"
