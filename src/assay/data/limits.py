"""How large a table may be: the fixed limits, and the memory that is free."""

import sys
from contextlib import suppress
from pathlib import Path

from assay.errors import Mistake

MAX_BYTES = 4_000_000_000  # once unpacked
MAX_ROWS = 100_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 1_000_000_000
_SMALL = 300_000_000  # bytes that any machine can spare
_CONTAINER = Path("/sys/fs/cgroup")


def refuse_too_large(size: int, copies: float = 3, fix: str = "Save a part of it.") -> None:
    """For data of `size` bytes, whose reader needs `copies` times as much memory."""
    if size > MAX_BYTES:
        raise Mistake(f"The data takes more than the limit of {MAX_BYTES / 1e9:g} GB. {fix}")
    _refuse_beyond_memory(size * copies)


def refuse_too_many(rows: int, columns: int, cell_bytes: int = 12) -> None:
    for size, limit, what in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if size > limit:
            raise Mistake(
                f"It has {size:,} {what}, over the limit of {limit:,}. Save a part of it."
            )
    _refuse_beyond_memory(rows * columns * cell_bytes)


def _refuse_beyond_memory(needed: float) -> None:
    if needed > _SMALL and needed > (free := free_memory()):
        raise Mistake(
            f"It needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. "
            "Save a part of it, or close other programs."
        )


def room_for(wanted: int, each: float) -> int:
    """How many of these things, of so many bytes each, can be held at once; at least one."""
    return wanted if wanted * each <= _SMALL else max(1, min(wanted, int(free_memory() // each)))


def free_memory() -> int:
    """The least of what the machine, its container and `ulimit -v` leave."""
    import psutil

    free = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        if (most := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free.append(most - process.memory_info().vms)
        with suppress(OSError, ValueError):  # no container, or its limit is "max"
            free.append(int((_CONTAINER / "memory.max").read_text()) - process.memory_info().rss)
    return max(0, min(free))
