"""The files of a run's model/ folder. Loading them runs no code that they hold."""

import io
import json
import re
import zipfile
from dataclasses import fields

from assay import _compat
from assay.engine import environment
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import traits
from assay.models.saving import probes, trusted
from assay.models.saving.expected import Expected
from assay.text import listing

PIPELINE = "pipeline.skops"
MANIFEST = "model.json"
INPUTS = "inputs.json"
_PLAIN_TYPE = re.compile(  # skops trusts these itself
    r"builtins\.(str|bytes|int|float|bool|list|tuple|dict|set|slice)"
    r"|numpy\.(ndarray|bool|str_|(u?int|float)\d+|random\.\w+\.(Generator|RandomState))"
)


def save(state: State) -> tuple[dict[str, bytes], list[str]]:
    """The files, and a caution if `load` will refuse them."""
    model = state.model
    images = state.data.images
    assert model is not None
    expected = Expected.of(state, model)
    shape = None if images is None else images.shape[1:]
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
            trusted_types(files[PIPELINE], "it")
    except (skops.exceptions.UnsupportedTypeException, Mistake) as error:
        manifest["not_saved"] = str(error)
    if own_files := traits.of(model.learner).files:
        files |= own_files(model.learner)
    files[MANIFEST] = json.dumps(manifest, indent=2, ensure_ascii=False).encode()
    if why_not := manifest.get("not_saved"):
        return files, [f"`assay predict` will not be able to use {model.name}: {why_not}"]
    return files, []


def types_in(saved: bytes) -> set[tuple[str, str]]:
    """Each class's name and module."""
    return set(
        re.findall(r'"__class__": "(.*)",\s*"__module__": "(.*)"', schema_of(saved).decode())
    )


def schema_of(saved: bytes) -> bytes:
    return zipfile.ZipFile(io.BytesIO(saved)).read("schema.json")


def _plainly_safe(saved: bytes) -> bool:
    """Most pipelines are, and asking skops means loading much of it again."""
    paths = (f"{module}.{name}" for name, module in types_in(saved))
    return all(_PLAIN_TYPE.fullmatch(path) or trusted.is_known(path) for path in paths)


def trusted_types(saved: bytes, holder: str) -> list[str]:
    found = set(_compat.skops_for_loading().get_untrusted_types(data=saved))
    if unknown := sorted(name for name in found if not trusted.is_known(name)):
        raise Mistake(
            f"{holder} holds {listing(unknown)}, which assay does not know to be safe, so it is "
            "not loaded. If a plugin defines it, name that with --plugin."
        )
    return sorted(found)
