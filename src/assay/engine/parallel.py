"""One budget of cores, shared out from variants to folds to a fit, so that `--jobs` is kept to.

No result depends on it: all runs on one thread, but for what `traits` knows to gain from more
and to stay the same.
"""

import math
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
from assay.engine import departures, plugins, traits
from assay.progress import track

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
FEWEST_ROWS_FOR_THREADS = 10_000  # with fewer, a fit's threads mostly wait for each other
FEWEST_ROWS_IN_A_PART, MOST_PARTS = 2_000, 64
MOST_CONTENDING_THREADS = 4
_ALL_WORKERS = -1  # as dask_cluster asks for them
_THIS_PROCESS = uuid.uuid4()
_share: ContextVar[int | None] = ContextVar("share", default=None)  # of a task among others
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

    def __init__(self, count: int) -> None:
        self.count = count
        self._starting: Iterable[None] = ()

    def start(self, warm_up: Callable[[], None]) -> None:
        """Have the processes load their libraries, while this one goes on to load the data."""
        if not _on_a_cluster() and (count := self.count) > 1:
            with _processes(count):  # the same processes, but two jobs cannot share one backend
                run = joblib.Parallel(return_as="generator", batch_size=1)
            self._starting = run([joblib.delayed(warm_up)() for _ in range(count)])

    def run(self, tasks: Iterable[Callable[[], Outcome]]) -> Iterator[Outcome]:
        """What each task returns, as it finishes. A task is taken only when a worker is free."""
        run = joblib.Parallel(return_as="generator_unordered", pre_dispatch="n_jobs", batch_size=1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* tasks .* cancelled")  # after Ctrl-C
            try:
                outcomes = run(joblib.delayed(task)() for task in tasks)
            finally:
                list(self._starting)  # joblib warns of a job whose results nobody takes
            yield from outcomes

    def map(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        return joblib.Parallel()(joblib.delayed(partial(function, item))() for item in items)


@contextmanager
def workers(jobs: int | None, scheduler: str | None, most: int, memory: float) -> Iterator[Workers]:
    """`memory` is the bytes that each needs."""
    count = most if scheduler else room_for(min(cores(jobs), most), memory)
    with using(jobs, scheduler) if scheduler else _processes(count):
        yield Workers(count)


def _processes(count: int) -> AbstractContextManager[Any]:
    start = {"initializer": _serve_runs, "initargs": (os.getpid(),)}
    return joblib.parallel_config("loky", n_jobs=count, inner_max_num_threads=1, **start)


def each(
    function: Callable[[Item], Outcome],
    items: Sequence[Item],
    label: str,
    *,
    alone: bool = False,
    processes: bool = False,
    threaded: bool = False,
    memory: float = 0,
) -> list[Outcome]:
    """`function` of each item, in order, under a progress bar. They share the cores evenly.

    Args:
        alone: One at a time, for what uses every core or a global seed, as a network does.
        processes: The items take seconds, and hold each other up on many threads of one process.
        threaded: Each gains from threads, so those left over for a last round share all cores.
        memory: The bytes that each needs. No more run at once than there is room for.
    """
    on_a_cluster, width = _on_a_cluster(), room_for(min(threads(), len(items)), memory)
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
    for outcome, raised, made in track(run(tasks), label, len(items)):
        departures.extend(made)
        for message in raised:
            warnings.warn(message, stacklevel=2)
        outcomes.append(outcome)
    return outcomes


def _task(
    function: Callable[[Item], Outcome], item: Item, share: int, caller: uuid.UUID
) -> tuple[Outcome, list[Any], list[departures.Departure]]:
    token = _share.set(share)
    try:
        with one_thread(), sequential(), departures.collecting() as made:
            if caller == _THIS_PROCESS:
                return function(item), [], made
            with warnings.catch_warnings(record=True) as raised:
                warnings.simplefilter("always")
                return function(item), [warning.message for warning in raised], made
    finally:
        _share.reset(token)


def _on_a_cluster() -> bool:
    return joblib.parallel.get_active_backend()[1] == _ALL_WORKERS


def threads() -> int:
    """How many cores are this thread's to use."""
    if _on_a_cluster():
        return joblib.cpu_count()
    return _share.get() or joblib.parallel.get_active_backend()[1] or 1


def sequential() -> AbstractContextManager[Any]:
    """A context in which an estimator's own `n_jobs=None` means one."""
    return joblib.parallel_config("sequential", n_jobs=1)


def gains_from_threads(estimator: Any, rows: int) -> bool:
    """Whether its fit does, also beside other fits."""
    own = traits.of_learner(estimator)
    return bool(own.fits_on) and not own.shares_threads and rows >= FEWEST_ROWS_FOR_THREADS


@contextmanager
def threads_for(estimator: Any, rows: int) -> Iterator[None]:
    """Within this, `estimator.fit` has this thread's cores, if its result stays the same."""
    own = traits.of_learner(estimator)
    if threads() > 1 and own.fits_on == "joblib":
        with joblib.parallel_config("threading", n_jobs=threads()):
            yield
    elif threads() == 1 or not own.fits_on or rows < FEWEST_ROWS_FOR_THREADS:
        yield
    elif own.fits_on == "openmp":
        with _thread_pools(len(sys.modules)).limit(limits=threads(), user_api="openmp"):
            yield
    elif own.shares_threads and _share.get() is not None:  # other fits are running
        yield
    else:
        learner = traits.learner_in(estimator).set_params(n_jobs=threads())
        try:
            yield
        finally:  # so that what is saved does not depend on the machine
            for one in learner, getattr(estimator, "regressor_", learner):
                one.set_params(n_jobs=1)


def in_parts(estimator: Any, predict: Callable[[Any], Outcome], inputs: Any) -> list[Outcome]:
    """`predict` of the rows: in parts side by side, for an estimator that takes long over them.

    The parts are the same on any number of cores, and each has one thread: on several, a forest
    adds up its trees in whatever order they finish.
    """
    rows, parts = inputs.shape[0], [inputs]
    if traits.of(estimator).predicts_slowly and rows >= 2 * FEWEST_ROWS_IN_A_PART:
        # A power of two is shared evenly by most numbers of cores. Each part has its overhead,
        # so they grow in size as well as in number.
        count = min(2 ** math.ceil(math.log(rows // FEWEST_ROWS_IN_A_PART, 4)), MOST_PARTS)
        size = math.ceil(rows / count)
        parts = [inputs[start : start + size] for start in range(0, rows, size)]

    def on_one_thread(part: Any) -> Outcome:
        with sequential():
            return predict(part)

    if len(parts) == 1:
        return [on_one_thread(inputs)]
    with joblib.parallel_config("threading", n_jobs=threads()):  # not worth sending to a cluster
        return each(on_one_thread, parts, "predicting")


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

    gc.set_threshold(100_000)
    _compat.own_process = True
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
