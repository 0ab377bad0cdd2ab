"""Reading on several cores. NumPy, pandas' parser and Pillow let other threads run meanwhile."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")
MOST_FOR_TEXT = 4  # more would queue for the interpreter


def in_threads(
    function: Callable[[_In], _Out], blocks: Sequence[_In], most: int = MOST_FOR_TEXT
) -> Iterator[_Out]:
    """`function` of each block, in order, on no more cores than the run may use."""
    if min(len(blocks), most) < 2:
        yield from map(function, blocks)
        return
    import joblib

    jobs = joblib.parallel.get_active_backend()[1] or 0  # not positive outside a local run
    pool = ThreadPoolExecutor(min(most, jobs if jobs > 0 else joblib.cpu_count()))
    try:
        yield from pool.map(function, blocks)
    finally:
        pool.shutdown(cancel_futures=True)
