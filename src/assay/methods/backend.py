"""Loading Keras."""

from typing import Any


def load_keras() -> Any:
    try:
        import keras
    except ImportError as error:
        raise ValueError(
            "Neural networks need TensorFlow, which is not installed. "
            "Install it with: pip install tensorflow"
        ) from error
    return keras
