"""A file's bytes, out of any archive and within the limits."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from assay.data.formats import reading
from assay.data.limits import refuse_too_large
from assay.errors import Mistake
from assay.text import quoted

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TABLES = (".csv", ".tsv", ".data", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet", ".arff")
_FOLDER_OR_HIDDEN = re.compile(r"/$|__MACOSX|(^|/)\.[^/]*$")


def unpack(path: Path, member: str | None, usual: str | None = None) -> tuple[str, bytes]:
    """The name and the content of the table in a plain, compressed or zipped file."""
    suffix = path.suffix.lower()
    if suffix in (".tar", ".tgz", ".7z", ".rar") or path.stem.lower().endswith(".tar"):
        raise Mistake("Unpack this archive, and give the table or the folder of images in it.")
    with reading("a table", "Save or download it again."):
        if suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                names = archive.namelist()
                name = _member(names, member or (usual if usual in names else None))
                if f"{name}-wal" in names:
                    raise Mistake(f"Unpack it, since {name}-wal holds a part of the database.")
                refuse_too_large(archive.getinfo(name).file_size)
                return name, archive.read(name)
        refuse_too_large(path.stat().st_size)
        if suffix not in _OPENERS:
            return path.name, path.read_bytes()
        with _OPENERS[suffix](path) as stream:
            # A compressed stream does not state its size, and counting it first takes no memory.
            while stream.read(2**20):
                refuse_too_large(stream.tell())
            stream.seek(0)
            return path.stem, stream.read()


def _member(names: list[str], wanted: str | None) -> str:
    names = [name for name in names if not _FOLDER_OR_HIDDEN.search(name)]
    choices = [name for name in names if name.lower().endswith(_TABLES)] or names
    if wanted is None and len(choices) == 1:
        return choices[0]
    if wanted not in names:
        raise Mistake(
            f"It holds {quoted(choices) or 'nothing'}. Choose a table with the option `file`. If "
            "it holds images, unpack it and give the folder.",
            at="file",
        )
    return wanted
