"""The files of a run's model/ folder. Loading them runs no code that they hold."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from assay import imports
from assay.data.dataset import kind_of
from assay.engine import environment, estimators
from assay.engine.model import Model
from assay.engine.state import State
from assay.errors import Mistake

PIPELINE, MANIFEST = "pipeline.skops", "model.json"
_TRUSTED = {"numpy.dtype", "sklearn.compose._column_transformer.make_column_selector"}


def save(state: State) -> dict[str, bytes]:
    model, images = state.model, state.data.images
    assert model is not None
    manifest = {
        "model": {f.name: getattr(model, f.name) for f in fields(model) if f.name != "pipeline"},
        "target": state.target,
        "id": state.id,
        "kinds": {name: kind_of(column) for name, column in state.data.table.items()},
        "reading": state.data.reading,
        "image_shape": None if images is None else images.shape[1:],
        "edits": state.edits,
        "versions": environment.versions(),
    }
    return {
        PIPELINE: imports.skops_for_saving().dumps(model.pipeline),
        MANIFEST: json.dumps(manifest, indent=2, ensure_ascii=False).encode(),
    }


def load(folder: Path) -> tuple[Model, dict[str, Any]]:
    """The model, and what it expects of its input."""
    import skops.io

    manifest = json.loads((folder / MANIFEST).read_bytes())
    ours = [kind for kind in estimators.every().values() if kind.__module__.startswith("assay.")]
    trusted = _TRUSTED | {f"{kind.__module__}.{kind.__name__}" for kind in ours}
    if unknown := set(skops.io.get_untrusted_types(file=folder / PIPELINE)) - trusted:
        raise Mistake(f"{folder} holds types that are not known to be safe: {sorted(unknown)}.")
    pipeline = skops.io.load(folder / PIPELINE, trusted=sorted(trusted))
    return Model(pipeline, **manifest["model"]), manifest
