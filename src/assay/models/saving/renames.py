"""The classes of assay's own that a saved model names, wherever they have moved since."""

import io
import re
import zipfile

from assay import index

# A class that only moves needs no entry: the index finds it by its name.
RENAMED: dict[str, str] = {}
_OUR_CLASS = re.compile(r'"__class__": "(\w+)",\s*"__module__": "(assay\.[\w.]+)"')
_MODULES = index.modules("ESTIMATORS") | index.modules("SAVED_CLASSES")


def with_current_names(saved: bytes) -> bytes:
    """A skops file in which each of our classes has the name and the module that it has today."""
    renamed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved)) as old, zipfile.ZipFile(renamed, "w") as new:
        for member in old.namelist():
            content = old.read(member)
            if member == "schema.json":
                content = _OUR_CLASS.sub(_current_name, content.decode()).encode()
            new.writestr(member, content)
    return renamed.getvalue()


def _current_name(saved: re.Match[str]) -> str:
    name = RENAMED.get(saved[1], saved[1])
    return f'"__class__": "{name}", "__module__": "{_MODULES.get(name, saved[2])}"'
