"""The files of a run's model/ folder. Loading them runs no code that they hold."""

import json
import warnings
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import Any

from assay import startup
from assay.engine import environment, estimators, probes, replay, trusted
from assay.engine.model import Model, runs_alone
from assay.engine.state import State
from assay.errors import Mistake
from assay.text import listing

PIPELINE, MANIFEST, NETWORK = "pipeline.skops", "model.json", "network.keras"
_MAKE_PREDICTIONS = ("assay", "scikit-learn", "numpy", "scipy", "pandas")
_RUN_NETWORKS = ("keras", "tensorflow", "jax")


def save(state: State) -> dict[str, bytes]:
    model, images = state.model, state.data.images
    assert model is not None
    manifest = {
        "model": {f.name: getattr(model, f.name) for f in fields(model) if f.name != "pipeline"},
        "target": state.target,
        "id": state.id,
        "reading": state.data.reading,
        "image_shape": None if images is None else images.shape[1:],
        "edits": state.edits,
        "categories": replay.known_categories(state, model.columns),
        "spellings": replay.spellings(state, model.columns),
        "versions": environment.versions(),
        "probe": probes.make(state, model),
    }
    files, skops = {}, startup.skops_for_saving()
    try:
        files[PIPELINE] = skops.dumps(model.pipeline)
    except skops.exceptions.UnsupportedTypeException as error:
        manifest["not_saved"] = str(error)
        warnings.warn(f"The model could not be saved for `assay predict`: {error}", stacklevel=2)
    if hasattr(model.learner, "network_bytes"):
        files[NETWORK] = model.learner.network_bytes()
    return files | {MANIFEST: json.dumps(manifest, indent=2, ensure_ascii=False).encode()}


def load(folder: Path) -> tuple[Model, dict[str, Any]]:
    """The model, and what it expects of its input."""
    from sklearn.exceptions import InconsistentVersionWarning

    saved_with: dict[str, str] = {}
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        saved_with = dict(manifest["versions"])
        if "not_saved" in manifest:
            raise Mistake(f"The run's model could not be saved: {manifest['not_saved']}")
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            model = Model(_pipeline(folder / PIPELINE), **manifest["model"])
        changes = _changes(
            saved_with, _MAKE_PREDICTIONS + _RUN_NETWORKS * runs_alone(model.estimator)
        )
        holds = not (changes and manifest["probe"]) or probes.holds(model, manifest["probe"])
    except Mistake:
        raise
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ImportError,
        zipfile.BadZipFile,
    ) as error:
        changes = _changes(saved_with, _MAKE_PREDICTIONS)
        cause = f"was saved with {changes}" if changes else "is damaged"
        message = f"The model in {folder} {cause}, and cannot be loaded"
        raise Mistake(
            f"{message} ({type(error).__name__}: {error}). Run its experiment again."
        ) from error
    if not holds:
        raise Mistake(
            f"The model in {folder} was saved with {changes}, and no longer predicts as it did. "
            "Install what it was saved with, or run its experiment again."
        )
    if changes:
        tried = "still gives the same on" if manifest["probe"] else "could not be tried on"
        warnings.warn(
            f"The model was saved with {changes}. It {tried} a few made-up rows; to be sure of "
            "every row, run its experiment again.",
            stacklevel=2,
        )
    return model, manifest


def _pipeline(file: Path) -> Any:
    import skops.io

    found = set(skops.io.get_untrusted_types(file=file))
    if unknown := sorted(name for name in found - trusted.TYPES if not estimators.is_ours(name)):
        raise Mistake(
            f"{file} holds {listing(unknown)}, which assay does not know to be safe, so it is not "
            "loaded. If a plugin defines it, name that with --plugin."
        )
    return skops.io.load(file, trusted=sorted(found))


def _changes(saved_with: dict[str, str], libraries: tuple[str, ...]) -> str:
    here = environment.versions()
    return listing(
        f"{name} {saved_with[name]} (here {here.get(name, 'absent')})"
        for name in libraries
        if saved_with.get(name) not in (None, here.get(name))
    )
