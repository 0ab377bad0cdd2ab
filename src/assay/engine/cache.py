"""Work that is already done, kept on disk under a hash of everything that went into it."""

import hashlib
import os
import pickle
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from assay import locations
from assay.errors import Mistake
from assay.progress import listener
from assay.yaml_files import plain

DEFAULT_MEGABYTES = 2000
_SUFFIX = ".assay-entry"
_CHECKPOINTS = ".assay-checkpoints"
_DIGEST_BYTES = 32


def key(*parts: Any) -> str:
    return hashlib.sha256(repr(plain(parts)).encode()).hexdigest()


def checkpoint_folder(key: str) -> Path:
    return locations.cache() / (key + _CHECKPOINTS)


class Cache:
    """A file per entry: a checksum, then a pickle. A cache that is not `enabled` holds nothing."""

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled
        self.folder = locations.cache()
        self._has_grown = False
        megabytes = os.environ.get("ASSAY_CACHE_MB") or str(DEFAULT_MEGABYTES)
        if not megabytes.isdecimal():
            raise Mistake(f"ASSAY_CACHE_MB should be a whole number, but it is {megabytes!r}.")
        self.limit = int(megabytes) * 1_000_000

    def get(self, key: str) -> Any:
        """The entry, or None if it is missing or damaged."""
        if not self.enabled:
            return None
        file = self.folder / (key + _SUFFIX)
        # Another run may evict it at any moment, which is a miss like any other.
        with suppress(OSError), file.open("rb") as stream:
            if stream.read(_DIGEST_BYTES) == _digest(key, stream):
                os.utime(file)
                stream.seek(_DIGEST_BYTES)
                return pickle.load(stream)
        return None

    def put(self, key: str, value: Any) -> None:
        if not self.enabled:
            return
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, partial = tempfile.mkstemp(_SUFFIX, "partial-", self.folder)
            self._has_grown = True
            try:
                with os.fdopen(handle, "w+b") as stream:
                    stream.seek(_DIGEST_BYTES)
                    pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)
                    stream.seek(_DIGEST_BYTES)
                    digest = _digest(key, stream)
                    stream.seek(0)
                    stream.write(digest)
                # Another run has cleared it meanwhile or, on Windows, is reading the same entry.
                with suppress(FileNotFoundError, PermissionError):
                    Path(partial).replace(self.folder / (key + _SUFFIX))
            finally:
                Path(partial).unlink(missing_ok=True)
        except OSError as error:
            listener().say(f"Going on without the cache: {self.folder}: {error.strerror}.")
            self.enabled = False

    def entries(self) -> list[tuple[Path, int]]:
        """Each file and its size, the most recently used first."""
        found = []
        for file in (*self.folder.glob(f"*{_SUFFIX}"), *self.folder.glob(f"*{_CHECKPOINTS}/**/*")):
            with suppress(FileNotFoundError):
                if file.is_file():
                    found.append((file, file.stat()))
        found.sort(key=lambda entry: entry[1].st_mtime_ns, reverse=True)
        return [(file, status.st_size) for file, status in found]

    def trim(self) -> None:
        """Evict the entries that were used longest ago, until the rest fit the limit."""
        room = self.limit
        for file, size in self.entries() if self._has_grown else []:
            if size > room:
                with suppress(PermissionError):  # on Windows, while another run reads it
                    file.unlink(missing_ok=True)
            room -= size if size <= self.limit else 0
        self._has_grown = False

    def clear(self) -> None:
        for file, _ in self.entries():
            file.unlink(missing_ok=True)
        for folder in self.folder.glob(f"*{_CHECKPOINTS}"):
            shutil.rmtree(folder, ignore_errors=True)


def _digest(key: str, stream: Any) -> bytes:
    return hashlib.file_digest(stream, lambda: hashlib.sha256(key.encode())).digest()
