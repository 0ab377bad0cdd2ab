"""A Keras model to and from the bytes of a .keras file."""

import io
import json
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from assay.errors import Mistake
from assay.networks.backend import load_keras, seeded
from assay.networks.lookup import LOAD_CODE_OR_FILES, explaining


def to_bytes(network: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        network.save(path := Path(folder, "network.keras"))
        return path.read_bytes()


def from_bytes(content: bytes) -> Any:
    """Load in safe mode. The layers that an experiment may not name are refused here too."""
    keras = load_keras()
    with explaining("The saved network could not be read"), tempfile.TemporaryDirectory() as folder:
        json.loads(zipfile.ZipFile(io.BytesIO(content)).read("config.json"), object_hook=_harmless)
        (path := Path(folder, "network.keras")).write_bytes(content)
        with seeded(0):
            return keras.saving.load_model(path, compile=False, safe_mode=True)


def _harmless(entry: dict[str, Any]) -> dict[str, Any]:
    if (name := str(entry.get("class_name"))) in LOAD_CODE_OR_FILES:
        raise Mistake(f"The saved network holds a {name}, which could load code or files.")
    return entry
