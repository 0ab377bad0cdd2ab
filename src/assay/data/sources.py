"""What `data` may say, and the fingerprint of what it names. Nothing here loads pandas."""

import hashlib
import os
from pathlib import Path
from typing import Any

from assay.data import catalogue
from assay.errors import Mistake, Place, suggest
from assay.yaml_files import Map, inline, located

Source = dict[str, Any]
ORIGINS = ("name", "path", "columns")
ISO_DATE = r"\d{4}-\d\d(-\d\d([ T][\d:]+)?)?"  # which names no file, in a split's `test`
IMAGE_SUFFIXES = (
    ".jpeg",
    ".jpg",
    ".jfif",
    ".png",
    ".bmp",
    ".gif",
    ".tiff",
    ".tif",
    ".webp",
    ".avif",
    ".ppm",
    ".pgm",
)


def as_mapping(written: Any, place: Place) -> Map:
    """`data` in its long form, with `name`, `path`, `columns` or a generator as a key."""
    if is_generator(written):
        written = {written: {}}
    elif isinstance(written, str):
        written = {"name" if written in catalogue.entries() else "path": written}
    if not isinstance(written, dict):
        raise Mistake(
            f"data should be a name, a path or a mapping, but it is {inline(written)[:80]}.",
            place=place,
        )
    return located(written, place)


def is_generator(key: object) -> bool:
    return isinstance(key, str) and key.startswith("make_") and key.isidentifier()


def anchored(written: Any, place: Place) -> Map:
    """The long form, with its path made absolute from where it was written."""
    source = as_mapping(written, place)
    if sum(key in ORIGINS or is_generator(key) for key in source) != 1:
        raise Mistake(
            "data needs exactly one of name, path, columns or a generator such as make_blobs.",
            place=place,
        )
    if "name" in source and str(source["name"]) not in catalogue.entries():
        hint = suggest(source["name"], catalogue.entries())
        raise Mistake(f"There is no data set called {source['name']!r}. {hint}", place=place)
    if "path" in source:
        path = source.places["path"].folder / os.path.expanduser(str(source["path"]))  # noqa: PTH111
        source["path"] = os.path.normpath(path)
    return source


def shortest(source: Source) -> Source | str:
    """The source as a person would write it."""
    return next(iter(source.values())) if source.keys() in ({"name"}, {"path"}) else source


def title(source: Source) -> str:
    if "path" in source:
        return Path(source["path"]).name
    return source.get("name") or next(filter(is_generator, source), "typed in the experiment")


def path_of(source: Source) -> Path | None:
    """The file or folder behind a source, if it has one."""
    if "name" in source:
        return catalogue.file_of(source["name"])
    if "path" not in source:
        return None
    path = Path(source["path"])
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        beside = path.parent.glob("*") if os.path.isdir(path.parent) else []  # noqa: PTH112
        names = [*catalogue.entries(), *(other.name for other in beside)]
        hint = suggest(path.name, names, otherwise="`assay list` shows the data sets.")
        raise Mistake(f"There is no data set or file {path.name!r} (looked for {path}). {hint}")
    return path


def visible_files(folder: Path) -> list[str]:
    """The files below a folder, relative to it and sorted, less hidden ones.

    Links are followed, but no folder may be reached twice: such a walk might never end.
    """
    found = []
    visited: dict[str, str] = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        first = visited.setdefault(os.path.realpath(parent), parent)
        if first != parent:
            raise Mistake(f"A link makes {parent} the same folder as {first}. Remove the link.")
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        found += [prefix + name for name in names if not name.startswith(".")]
    return sorted(found)


def database_logs(path: Path) -> list[Path]:
    """The files beside an SQLite database that hold a part of it while a program has it open."""
    logs = [Path(f"{path.resolve()}-{ending}") for ending in ("wal", "journal")]
    return [log for log in logs if os.path.isfile(log) and log.stat().st_size]  # noqa: PTH113


def checksum(path: Path) -> str:
    """SHA-256 of a file, or of the names and bytes in a folder. Sizes and times play no part."""
    if not path.is_dir():
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256")
        for log in database_logs(path):
            digest.update(log.read_bytes())
        return digest.hexdigest()
    digest = hashlib.sha256()
    for name in visible_files(path):
        with open(f"{path}/{name}", "rb", buffering=0) as raw:  # noqa: PTH123 (Path is slower)
            content = raw.read()
        digest.update(os.fsencode(f"{name}\0{len(content)}\0") + content)
    return digest.hexdigest()
