"""Making folders and files so that nothing is overwritten and nothing is left half written."""

import errno
import json
import os
import shutil
import stat
import time
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 0)  # seconds


def new_folder(parent: Path) -> Path:
    """A folder named for the time. Runs that start in the same second get `_2`, `_3`, …"""
    parent.mkdir(parents=True, exist_ok=True)
    stamp = datetime.now().strftime("%Y-%m-%dT%H-%M-%S")
    for attempt in count(1):
        folder = parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def write(file: Path, content: str | bytes) -> None:
    """Write a file whole or not at all, and make its folder if need be.

    A file that is replaced keeps its permissions, and a link goes on leading to it.
    """
    file = Path(os.path.realpath(file))
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".partial.{os.urandom(8).hex()}")
    try:
        with partial.open("xb") as stream:
            with suppress(FileNotFoundError):
                shutil.copymode(file, partial)
            stream.write(content.encode() if isinstance(content, str) else content)
        _replace(partial, file)
    except OSError as error:
        error.filename = str(file)  # the user has never heard of the partial file
        raise
    finally:
        partial.unlink(missing_ok=True)


def is_read_only(file: Path) -> bool:
    """Replacing a file needs no permission to write to it, so the system would not refuse."""
    return not (file.stat().st_mode & stat.S_IWUSR and os.access(file, os.W_OK))


def _replace(partial: Path, file: Path) -> None:
    """Windows refuses while another program has the file open, which a scanner does briefly."""
    for pause in PAUSES:
        with suppress(PermissionError):
            partial.replace(file)
            return
        time.sleep(pause)
    why = "It cannot be replaced. If it is open in another program, close it there"
    raise PermissionError(errno.EACCES, why, str(file))


def write_json(file: Path, value: Any) -> None:
    write(file, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="microseconds")
