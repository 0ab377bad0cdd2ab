"""Loading a run's model/ folder. It runs no code that the files hold."""

import json
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from assay import _compat, locations
from assay.engine import environment
from assay.errors import Mistake
from assay.models import traits
from assay.models.model import Model
from assay.models.saving import misuse, probes, renames
from assay.models.saving.expected import Expected
from assay.models.saving.model_store import (
    INPUTS,
    MANIFEST,
    PIPELINE,
    schema_of,
    trusted_types,
    types_in,
)
from assay.text import listing

_MAKE_PREDICTIONS = ("assay", "scikit-learn", "numpy", "scipy", "pandas")


_RUN_NETWORKS = ("keras", "tensorflow", "jax")


def load(folder: Path) -> tuple[Model, dict[str, Any]]:
    """The model and its manifest, which from format 2 on holds what is `expected` of new rows."""
    from sklearn.exceptions import InconsistentVersionWarning

    for name in (PIPELINE, MANIFEST, INPUTS):
        locations.inside(folder, name)
    saved_with: dict[str, str] = {}
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        saved_with = dict(manifest["versions"])
        if "not_saved" in manifest:
            raise Mistake(f"The run's model could not be saved: {manifest['not_saved']}")
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            saved = renames.with_current_names((folder / PIPELINE).read_bytes())
            model = _model(_pipeline(saved, folder), **manifest["model"])
        if manifest.get("format", 1) > 1:
            manifest["expected"] = Expected.from_plain(json.loads((folder / INPUTS).read_bytes()))
        networks = _RUN_NETWORKS if traits.runs_alone(model.estimator) else ()
        held = {module.partition(".")[0] for _, module in types_in(saved)}
        changes = _changes(saved_with, {*_MAKE_PREDICTIONS, *networks, *held})
        probe = changes and manifest["probe"]
        holds = not probe or probes.holds(model, probe, manifest.get("expected"))
    except Mistake:
        raise
    except Exception as error:  # a damaged or outdated file can fail in any way
        changes = _changes(saved_with, _MAKE_PREDICTIONS)
        cause = f"was saved with {changes}" if changes else "is damaged"
        raise Mistake(
            f"The model in {folder} {cause}, and cannot be loaded "
            f"({type(error).__name__}: {error}). Run its experiment again."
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


def _model(
    pipeline: Any, threshold: Any = None, cluster_numbers: Any = None, **about: Any
) -> Model:
    """In format 1, a threshold and the clusters' numbers stood beside the pipeline."""
    model = Model(pipeline, **about)
    if threshold is not None:
        return model.with_threshold(threshold)
    return model if cluster_numbers is None else model.with_cluster_numbers(cluster_numbers)


def _pipeline(saved: bytes, folder: Path) -> Any:
    file = str(folder / PIPELINE)
    types = trusted_types(saved, file)
    _refuse_misused(misuse.misused_types(schema_of(saved)), file)
    pipeline = _compat.skops_for_loading().loads(saved, trusted=types)
    _refuse_misused(misuse.misused_attributes(pipeline), file)
    return pipeline


def _refuse_misused(names: set[str], file: str) -> None:
    if names:
        raise Mistake(
            f"{file} uses {listing(sorted(names))} in a way that no experiment can, and that assay "
            "does not know to be safe, so it is not loaded. Run its experiment again."
        )


def _changes(saved_with: dict[str, str], libraries: Iterable[str]) -> str:
    here = environment.versions()
    return listing(
        f"{name} {saved_with[name]} (here {here.get(name, 'absent')})"
        for name in sorted(libraries)
        if saved_with.get(name) not in (None, here.get(name))
    )
