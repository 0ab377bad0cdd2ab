"""The files of a run's model/ folder. Loading them runs no code that they hold."""

import io
import json
import re
import warnings
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import Any

from assay import _compat, locations
from assay.engine import environment
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import traits
from assay.models.model import Model
from assay.models.saving import migration, probes, renames, trusted
from assay.models.saving.expected import Expected
from assay.text import listing

PIPELINE, MANIFEST = "pipeline.skops", "model.json"
INPUTS = "inputs.json"
_MAKE_PREDICTIONS = ("assay", "scikit-learn", "numpy", "scipy", "pandas")
_PLAIN_TYPE = re.compile(  # skops trusts these itself
    r"builtins\.(str|bytes|int|float|bool|list|tuple|dict|set|slice)"
    r"|numpy\.(ndarray|bool|str_|(u?int|float)\d+|random\.\w+\.(Generator|RandomState))"
)
_RUN_NETWORKS = ("keras", "tensorflow", "jax")


def save(state: State) -> tuple[dict[str, bytes], list[str]]:
    """The files, and a caution if `load` will refuse them."""
    model, images = state.model, state.data.images
    assert model is not None
    expected, shape = Expected.of(state, model), None if images is None else images.shape[1:]
    manifest = {
        "format": 2,
        "model": {f.name: getattr(model, f.name) for f in fields(model) if f.name != "pipeline"},
        "target": state.target,
        "id": state.id,
        "reading": state.data.reading,
        "image_shape": shape,
        "versions": environment.versions(),
        "probe": probes.make(model, expected, shape),
    }
    files = {INPUTS: json.dumps(expected.to_plain(), ensure_ascii=False).encode()}
    skops = _compat.skops_for_saving()
    try:
        files[PIPELINE] = skops.dumps(model.pipeline)
        if not _plainly_safe(files[PIPELINE]):
            _trusted_types(files[PIPELINE], "it")
    except (skops.exceptions.UnsupportedTypeException, Mistake) as error:
        manifest["not_saved"] = str(error)
    if own_files := traits.of(model.learner).files:
        files |= own_files(model.learner)
    files[MANIFEST] = json.dumps(manifest, indent=2, ensure_ascii=False).encode()
    if why_not := manifest.get("not_saved"):
        return files, [f"`assay predict` will not be able to use {model.name}: {why_not}"]
    return files, []


def _types_in(saved: bytes) -> set[tuple[str, str]]:
    """Each class's name and module."""
    return set(re.findall(r'"__class__": "(.*)",\s*"__module__": "(.*)"', _schema(saved).decode()))


def _schema(saved: bytes) -> bytes:
    return zipfile.ZipFile(io.BytesIO(saved)).read("schema.json")


def _plainly_safe(saved: bytes) -> bool:
    """Most pipelines are, and asking skops means loading much of it again."""
    paths = (f"{module}.{name}" for name, module in _types_in(saved))
    return all(_PLAIN_TYPE.fullmatch(path) or trusted.is_known(path) for path in paths)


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
            if manifest.get("format", 1) == 1:
                pipeline = _pipeline(saved, folder)
                model = migration.as_one_model(pipeline, manifest["model"])
            else:
                model = Model(_pipeline(saved, folder), **manifest["model"])
                manifest["expected"] = Expected.from_plain(
                    json.loads((folder / INPUTS).read_bytes())
                )
        networks = _RUN_NETWORKS if traits.runs_alone(model.estimator) else ()
        held = sorted({module.partition(".")[0] for _, module in _types_in(saved)})
        changes = _changes(saved_with, tuple(dict.fromkeys([*_MAKE_PREDICTIONS, *networks, *held])))
        probe = changes and manifest["probe"]
        holds = not probe or probes.holds(model, probe, manifest.get("expected"))
    except Mistake:
        raise
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ImportError,
        RuntimeError,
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


def _pipeline(saved: bytes, folder: Path) -> Any:
    file = str(folder / PIPELINE)
    types = _trusted_types(saved, file)
    _refuse_misused(trusted.misused_types(_schema(saved)), file)
    pipeline = _compat.skops_for_loading().loads(saved, trusted=types)
    _refuse_misused(trusted.misused_attributes(pipeline), file)
    return pipeline


def _refuse_misused(names: set[str], file: str) -> None:
    if names:
        raise Mistake(
            f"{file} uses {listing(sorted(names))} in a way that no experiment can, and that assay "
            "does not know to be safe, so it is not loaded. Run its experiment again."
        )


def _trusted_types(saved: bytes, holder: str) -> list[str]:
    found = set(_compat.skops_for_loading().get_untrusted_types(data=saved))
    if unknown := sorted(name for name in found if not trusted.is_known(name)):
        raise Mistake(
            f"{holder} holds {listing(unknown)}, which assay does not know to be safe, so it is "
            "not loaded. If a plugin defines it, name that with --plugin."
        )
    return sorted(found)


def _changes(saved_with: dict[str, str], libraries: tuple[str, ...]) -> str:
    here = environment.versions()
    return listing(
        f"{name} {saved_with[name]} (here {here.get(name, 'absent')})"
        for name in libraries
        if saved_with.get(name) not in (None, here.get(name))
    )
