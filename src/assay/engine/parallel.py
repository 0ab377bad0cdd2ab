"""Independent fits side by side, each on one thread, so that no result depends on `--jobs`."""

import os
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache, partial
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from assay import _compat
from assay.engine import plugins
from assay.progress import track

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_THIS_PROCESS = uuid.uuid4()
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


class Workers:
    """Processes for whole runs, which hold the interpreter too much to share one."""

    def run(self, tasks: Iterable[Callable[[], Outcome]]) -> Iterator[Outcome]:
        """What each task returns, as it finishes. A task is taken only when a worker is free."""
        run = joblib.Parallel(return_as="generator_unordered", pre_dispatch="n_jobs", batch_size=1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* tasks .* cancelled")  # after Ctrl-C
            yield from run(joblib.delayed(task)() for task in tasks)

    def map(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        return joblib.Parallel()(joblib.delayed(partial(function, item))() for item in items)


@contextmanager
def workers(jobs: int | None, scheduler: str | None, most: int) -> Iterator[Workers]:
    processes = min(cores(jobs), most)
    local = {"inner_max_num_threads": 1, "initializer": _serve_runs, "initargs": (os.getpid(),)}
    with (
        using(jobs, scheduler)
        if scheduler
        else joblib.parallel_config("loky", n_jobs=processes, **local)
    ):
        yield Workers()


def each(
    function: Callable[[Item], Outcome], items: Sequence[Item], label: str, *, alone: bool = False
) -> list[Outcome]:
    """`function` of each item, in order, under a progress bar.

    `alone` runs one at a time, for what uses every core or a global seed, as a network does.
    """
    run = joblib.Parallel(n_jobs=1 if alone else None, return_as="generator")
    tasks = (
        joblib.delayed(partial(_on_one_thread, function, item, _THIS_PROCESS))() for item in items
    )
    outcomes = []
    for outcome, raised in track(run(tasks), label, len(items)):
        for message in raised:
            warnings.warn(message, stacklevel=2)
        outcomes.append(outcome)
    return outcomes


def threads() -> int:
    """How many threads a computation that splits its own work may use."""
    _, jobs = joblib.parallel.get_active_backend()
    return jobs if jobs and jobs > 0 else joblib.cpu_count()


def _on_one_thread(
    function: Callable[[Item], Outcome], item: Item, caller: uuid.UUID
) -> tuple[Outcome, list[Any]]:
    with one_thread():
        if caller == _THIS_PROCESS:
            return function(item), []
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            return function(item), [warning.message for warning in raised]


def one_thread() -> Any:
    """A context in which BLAS and OpenMP start no threads of their own."""
    if _STARTED_ON_ONE_THREAD:
        return nullcontext()
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    # Looking for pools takes milliseconds, and there can only be a new one after an import.
    return ThreadpoolController()


def _serve_runs(parent: int) -> None:
    serve(parent)
    _compat.skip_scipys_docstrings()


def serve(parent: int) -> None:
    """Set up a worker process: Ctrl-C is the parent's to handle, and it ends with the parent."""
    import atexit
    import gc
    import signal

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(100_000)
    _compat.own_process = True
    atexit.register(plugins.leave, 0)  # the parent waits
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
