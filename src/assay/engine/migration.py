"""A model that format 1 saved, as today's."""

import io
import re
import zipfile
from typing import Any

from assay.engine.model import Model
from assay.estimators import INDEX

_MOVED = INDEX | {"_Layout": "assay.estimators.preprocessing", "Formula": "assay.formulas"}
_OURS = re.compile(r'("__class__": "(\w+)",\s*"__module__": )"assay\.methods\.\w+"')


def with_moved_classes(saved: bytes) -> bytes:
    """A skops file names each class by its module, and ours were all in `assay.methods`."""
    moved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved)) as old, zipfile.ZipFile(moved, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = _OURS.sub(
                    lambda at: f'{at[1]}"{_MOVED[at[2]]}"', content.decode()
                ).encode()
            new.writestr(name, content)
    return moved.getvalue()


def as_one_model(pipeline: Any, about: dict[str, Any]) -> Model:
    """Its threshold and its cluster numbers stood beside the pipeline."""
    threshold, numbers = about.pop("threshold"), about.pop("cluster_numbers")
    model = Model(pipeline, **about)
    if threshold is not None:
        return model.with_threshold(threshold)
    return model if numbers is None else model.with_cluster_numbers(numbers)
