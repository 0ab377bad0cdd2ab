"""A Keras model to and from the bytes of a .keras file."""

import io
import json
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from assay.engine.plugins import hooks
from assay.errors import Mistake
from assay.networks.backend import load_keras, seeded
from assay.networks.lookup import activation, catalogue, explaining

_FILES = {"config.json", "metadata.json", "model.weights.h5"}
_KINDS = ("layer", "initializer", "regularizer", "constraint")
# What Keras itself writes round the layers, as (module, class).
_FRAMEWORK = {
    ("keras.src.models.functional", "Functional"),
    ("keras.layers", "InputLayer"),
    ("keras", "DTypePolicy"),
    *((None, f"__{value}__") for value in ("keras_tensor", "tensor", "numpy", "tuple")),
}


def to_bytes(network: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        network.save(path := Path(folder, "network.keras"))
        return path.read_bytes()


def from_bytes(content: bytes) -> Any:
    """Load in safe mode, and only if it is made of what an experiment can name."""
    keras = load_keras()
    with explaining("The saved network could not be read"), tempfile.TemporaryDirectory() as folder:
        archive = zipfile.ZipFile(io.BytesIO(content))
        for name in set(archive.namelist()) - _FILES:
            _refuse(f"the file {name}")
        json.loads(archive.read("config.json"), object_hook=_checked)
        (path := Path(folder, "network.keras")).write_bytes(content)
        with seeded(0):
            return keras.saving.load_model(path, compile=False, safe_mode=True)


def _checked(entry: dict[str, Any]) -> dict[str, Any]:
    """Even in safe mode, Keras would fetch any class or function of its own that is named."""
    if "class_name" not in entry:
        return entry
    module = entry.get("module")
    name = entry["class_name"]
    # Keras looks a class up by its registered name first.
    if entry.get("registered_name") not in (None, name, f"keras_hub>{name}"):
        _refuse(f"a {entry['registered_name']}")
    if any(trusts(str(module), name) for trusts in hooks("trusts_saved_layer")):
        return entry
    if name == "function" and module in ("builtins", "keras.activations"):
        activation(entry["config"])
    elif (module, name) not in _FRAMEWORK and not any(
        module == f"keras.{kind}s" and name in catalogue(kind) for kind in _KINDS
    ):
        _refuse(f"a {name}")
    return entry


def _refuse(what: str) -> None:
    raise Mistake(f"The saved network holds {what}, which could load code or files.")
