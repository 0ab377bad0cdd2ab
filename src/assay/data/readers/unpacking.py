"""A file's bytes, out of any archive and within the limits."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from assay.data.limits import refuse_too_large
from assay.errors import Mistake
from assay.text import quoted

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TABLES = (".csv", ".tsv", ".data", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet", ".arff")
# RuntimeError is what zipfile raises for a password or an unknown compression.
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


def unpack(path: Path, member: str | None, usual: str | None = None) -> tuple[str, bytes]:
    """The name and the content of the table in a plain, compressed or zipped file."""
    suffix = path.suffix.lower()
    if suffix in (".tar", ".tgz", ".7z", ".rar") or path.stem.lower().endswith(".tar"):
        raise Mistake("Unpack this archive, and give the table or the folder of images in it.")
    with unharmed():
        if suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                names = archive.namelist()
                name = _member(names, member or (usual if usual in names else None))
                if f"{name}-wal" in names:
                    raise Mistake(f"Unpack it, since {name}-wal holds a part of the database.")
                refuse_too_large(archive.getinfo(name).file_size)
                return name, archive.read(name)
        refuse_too_large(path.stat().st_size)
        with _OPENERS.get(suffix, open)(path, "rb") as stream:
            if suffix in _OPENERS:
                _measure(stream)
            return path.stem if suffix in _OPENERS else path.name, stream.read()


@contextmanager
def unharmed() -> Iterator[None]:
    try:
        yield
    except Mistake:
        raise
    except (*_DAMAGE, lzma.LZMAError) as error:
        raise Mistake(f"It cannot be opened ({error}). Save or download it again.") from error


def _measure(stream: IO[bytes]) -> None:
    # A compressed stream does not state its size, and counting it first takes no memory.
    while stream.read(2**20):
        refuse_too_large(stream.tell())
    stream.seek(0)


def _member(names: list[str], wanted: str | None) -> str:
    names = [name for name in names if not name.endswith("/") and "__MACOSX" not in name]
    names = [name for name in names if not PurePosixPath(name).name.startswith(".")]
    tables = [name for name in names if name.lower().endswith(_TABLES)]
    choices = tables or names
    if wanted is None and len(choices) == 1:
        return choices[0]
    if wanted is None or wanted not in names:
        raise Mistake(
            f"It holds {quoted(choices) or 'nothing'}. Choose a table with the option `file`. If "
            "it holds images, unpack it and give the folder.",
            at=("file",),
        )
    return wanted
