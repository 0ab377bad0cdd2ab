"""One budget of cores, shared out from variants to folds to a fit, so that `--jobs` is kept to.

No result depends on it: all runs on one thread, except for estimators whose result is the
same on any number.
"""

import multiprocessing
import os
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from assay import _compat
from assay.data.limits import room_for
from assay.engine import departures, plugins
from assay.progress import track

Item = TypeVar("Item")
Output = TypeVar("Output")
MOST_CONTENDING_THREADS = 4
_ALL_WORKERS = -1  # as dask_cluster asks for them
_THIS_PROCESS = uuid.uuid4()
_task_cores: ContextVar[int | None] = ContextVar("share", default=None)  # of a task among others
_STARTED_ON_ONE_THREAD = all(
    os.environ.get(f"{library}_NUM_THREADS") == "1" for library in ("OMP", "OPENBLAS", "MKL")
)


def cores(jobs: int | None) -> int:
    return jobs or joblib.cpu_count()


def using(jobs: int | None, scheduler: str | None = None) -> AbstractContextManager[Any]:
    """Within this, `each` runs on `jobs` local threads, or on a dask cluster's workers."""
    if scheduler is None:
        return joblib.parallel_config(backend="threading", n_jobs=cores(jobs))
    from assay.engine import dask_cluster

    return dask_cluster.connected(scheduler)


@contextmanager
def workers(jobs: int | None, scheduler: str | None, most: int, memory: float) -> Iterator[int]:
    """Processes for whole runs, which need the interpreter too much to share one.

    This gives their number: at most `most`, and no more than fit if each needs `memory` bytes.
    """
    count = most if scheduler else room_for(min(cores(jobs), most), memory)
    with using(jobs, scheduler) if scheduler else _processes(count):
        yield count


def on_workers(tasks: Iterable[Callable[[], Output]]) -> Iterator[Output]:
    """What each task returns, as it finishes. A task is taken only when a worker is free."""
    run = joblib.Parallel(return_as="generator_unordered", pre_dispatch="n_jobs", batch_size=1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* tasks .* cancelled")  # after Ctrl-C
        yield from run(joblib.delayed(task)() for task in tasks)


def _processes(count: int) -> AbstractContextManager[Any]:
    start = {"initializer": serve, "initargs": (os.getpid(),)}
    return joblib.parallel_config("loky", n_jobs=count, inner_max_num_threads=1, **start)


def each(
    function: Callable[[Item], Output],
    items: Sequence[Item],
    label: str,
    *,
    alone: bool = False,
    processes: bool = False,
    threaded: bool = False,
    memory: float = 0,
) -> list[Output]:
    """`function` of each item, in order, under a progress bar. They share the cores evenly.

    Args:
        alone: One at a time, for what uses every core or a global seed, as a network does.
        processes: The items take seconds, and hold each other up on many threads of one process.
        threaded: Each gains from threads, so those left over for a last round share all cores.
        memory: The bytes that each needs. No more run at once than there is room for.
    """
    on_a_cluster = _on_a_cluster()
    width = room_for(min(threads(), len(items)), memory)
    if threaded and not on_a_cluster and width and 0 < (left := len(items) % width) <= width // 2:
        rounds = items[:-left], items[-left:]
        return [one for some in rounds for one in each(function, some, label, memory=memory)]
    if alone or (width <= 1 and not on_a_cluster):
        with one_thread():
            return [function(item) for item in track(items, label, len(items))]
    share = 1 if on_a_cluster else threads() // width
    tasks = (joblib.delayed(partial(_task, function, one, share, _THIS_PROCESS))() for one in items)
    if on_a_cluster:
        backend: AbstractContextManager[Any] = nullcontext()
    elif processes and width > MOST_CONTENDING_THREADS and not plugins.loaded:
        backend = _processes(width)
    else:
        backend = joblib.parallel_config("threading", n_jobs=width)
    with backend:
        run = joblib.Parallel(return_as="generator")
    outcomes = []
    for outcome, raised, task_departures in track(run(tasks), label, len(items)):
        departures.extend(task_departures)
        for message in raised:
            warnings.warn(message, stacklevel=2)
        outcomes.append(outcome)
    return outcomes


def _task(
    function: Callable[[Item], Output], item: Item, share: int, caller: uuid.UUID
) -> tuple[Output, list[Any], list[departures.Departure]]:
    token = _task_cores.set(share)
    try:
        with one_thread(), sequential(), departures.collecting() as task_departures:
            if caller == _THIS_PROCESS:
                return function(item), [], task_departures
            with warnings.catch_warnings(record=True, action="always") as raised:
                return function(item), [warning.message for warning in raised], task_departures
    finally:
        _task_cores.reset(token)


def _on_a_cluster() -> bool:
    return joblib.parallel.get_active_backend()[1] == _ALL_WORKERS


def threads() -> int:
    """How many cores are this thread's to use."""
    if _on_a_cluster():
        return joblib.cpu_count()
    return _task_cores.get() or joblib.parallel.get_active_backend()[1] or 1


def sequential() -> AbstractContextManager[Any]:
    """A context in which an estimator's own `n_jobs=None` means one."""
    return joblib.parallel_config("sequential", n_jobs=1)


def others_are_running() -> bool:
    """Whether this thread is one of several that `each` has started."""
    return _task_cores.get() is not None


def openmp_threads() -> Any:
    """A context in which OpenMP uses all of this thread's cores."""
    return _thread_pools(len(sys.modules)).limit(limits=threads(), user_api="openmp")


def one_thread() -> Any:
    """A context in which BLAS and OpenMP start no threads of their own."""
    if _STARTED_ON_ONE_THREAD:
        return nullcontext()
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    # Looking for pools takes milliseconds, and there can only be a new one after an import.
    return ThreadpoolController()


def serve(parent: int) -> None:
    """Set up a worker process: Ctrl-C is the parent's to handle, and it ends with the parent."""
    import atexit
    import gc
    import signal

    gc.set_threshold(400_000)
    _compat.own_process = True
    _compat.skip_scipys_docstrings()
    atexit.register(plugins.leave, 0)  # the parent waits
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a fork has its parent's handler
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    if sys.platform == "win32":  # an orphan keeps its parent's number there, but loky has a handle
        process = multiprocessing.parent_process()
        assert process
        process.join()
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)
