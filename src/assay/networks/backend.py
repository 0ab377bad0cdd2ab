"""Loading Keras quietly, and what it will run on."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from assay._compat import without_pyplot
from assay.errors import Mistake

# Printed whatever the log level: the banner, and what a machine without a GPU says of CUDA.
_NOISE = re.compile(
    r"^I\d{4} |^[\d-]+ [\d:.]+: I |absl::InitializeLog|^To enable the following instructions"
    r"|Unable to register cu\w+ factory|computation placer already registered"
    r"|failed call to cuInit.*(\(303\)|NO_DEVICE)"
    r"|^=== Source Location Trace|^external/\S+:\d+$|^$"
)


@cache
def load_keras() -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")  # errors still show
    try:
        with _without_noise(), without_pyplot():
            import keras

            if keras.backend.backend() == "tensorflow":
                _tensorflow_gpus()  # the search for them is noisy too
    except ModuleNotFoundError as error:
        raise Mistake(
            f"Neural networks need Keras and TensorFlow, and {error.name} is not installed. "
            "Install them with: pip install tensorflow"
        ) from error
    return keras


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


def _tensorflow_gpus() -> list[dict[str, Any]]:
    import tensorflow as tf

    return [*map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))]


def device() -> str:
    """ "CPU", or "GPU" with its name. Keras places the work there by itself."""
    if on_tensorflow():
        names = [gpu.get("device_name", "") for gpu in _tensorflow_gpus()]
    elif load_keras().backend.backend() == "jax":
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
        about = Path("/proc/cpuinfo")
        helps = with_onednn and about.exists() and "avx512_bf16" in about.read_text()
    elif on_tensorflow():
        helps = _tensorflow_gpus()[0].get("compute_capability", (0, 0)) >= (8, 0)
    elif device().startswith("GPU"):
        import jax

        helps = str(getattr(jax.devices()[0], "compute_capability", "")).startswith(("8", "9", "1"))
    else:
        helps = False
    return "mixed_bfloat16" if helps else "float32"
