"""Where long work keeps what it has finished, so that it can go on after a kill."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_folder: ContextVar[Path | None] = ContextVar("checkpoints", default=None)


def folder() -> Path | None:
    """A folder for this very step on this very data, or None if nothing may be kept."""
    if (path := _folder.get()) is None:
        return None
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.mkdir(exist_ok=True)
    except OSError:  # the cache itself says that it cannot be written
        return None
    return path


@contextmanager
def kept_in(path: Path | None) -> Iterator[None]:
    """The folder outlasts the block only if the block does not finish."""
    token = _folder.set(path)
    try:
        yield
    finally:
        _folder.reset(token)
    if path:
        shutil.rmtree(path, ignore_errors=True)
