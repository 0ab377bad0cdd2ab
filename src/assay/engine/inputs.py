"""The data behind one command: each source is fingerprinted once, and read once or not at all."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from assay.containers import without_keys
from assay.data import sources
from assay.data.sources import Source
from assay.engine import environment
from assay.engine.cache import Cache, key
from assay.errors import Mistake

if TYPE_CHECKING:
    from assay.data.dataset import Dataset


class Inputs:
    """Reads the sources of data, through the cache."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._files: dict[str, tuple[Path, str] | None] = {}
        self._read: dict[str, Dataset] = {}

    def file(self, source: Source) -> tuple[Path, str] | None:
        """The source's file or folder and its checksum, if it has one."""
        origin = repr((source.get("name"), source.get("path")))
        if origin not in self._files:
            try:
                path = sources.path_of(source)
                self._files[origin] = (path, sources.checksum(path)) if path else None
            except OSError as error:
                raise Mistake(f"{error.filename} cannot be read: {error.strerror}.") from error
        return self._files[origin]

    def key(self, source: Source, seed: int) -> str:
        """A hash of all that the data depends on: the code, the options and the file's content."""
        path, checksum = self.file(source) or (Path(), None)
        generated = any(map(sources.is_generator, source))
        options = without_keys(source, ["path"])
        year = date.today().year  # it settles the century of two-digit years
        return key(environment.digest(), options, path.name, checksum, seed if generated else year)

    def dataset(self, source: Source, seed: int) -> "Dataset":
        name = self.key(source, seed)
        if name not in self._read:
            self._read[name] = self._cache.get(name) or self._load(name, source, seed)
        return self._read[name]

    def _load(self, name: str, source: Source, seed: int) -> "Dataset":
        from assay.data.loading import load

        data = load(source, seed)
        if file := self.file(source):
            # Otherwise the new values would be cached, for good, under the old checksum.
            if self._cache.enabled and sources.checksum(file[0]) != file[1]:
                raise Mistake(f"{file[0].name} changed while it was being read. Run again.")
            self._cache.put(name, data)
        return data
