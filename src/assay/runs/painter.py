"""Plots are drawn by other processes, which load matplotlib while this one computes."""

import gc
import multiprocessing
import os
import pickle
import sys
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from functools import partial
from importlib import import_module
from typing import Any

import cloudpickle

from assay import _compat, index
from assay.engine import parallel
from assay.engine.figures import Painter
from assay.engine.result import Plot
from assay.plots import theme

MOST_PROCESSES = 4
_pools: dict[int, Any] = {}  # by the number of cores; later runs use them again


def here(plot: Plot) -> Future[bytes]:
    drawing: Future[bytes] = Future()
    drawing.set_result(plot.rendered())
    return drawing


def start(jobs: int | None, steps: Iterable[tuple[str, str, Any]] = ()) -> Painter:
    """Call this early: the processes at once begin to import the plotting code of these steps."""
    cores = min(parallel.cores(jobs), MOST_PROCESSES + 1)  # any more would get an equal pool
    if cores == 1:
        return here
    slow_modules = {index.modules("PLOTS").get(kind) for _, kind, _ in steps} - {None}
    if cores not in _pools:
        # Each process imports the slow modules for itself, so one core is kept for the steps.
        _pools[cores] = _pool(min(cores - bool(slow_modules), MOST_PROCESSES))
    pool = _pools[cores]
    pool.map(_load, [*slow_modules] * MOST_PROCESSES)  # each free process takes one import
    return lambda plot: pool.submit(_render, cloudpickle.dumps(plot))


def _pool(processes: int) -> Any:
    others = set(multiprocessing.active_children())
    pool = _executor()(processes, initializer=_prepare, initargs=(os.getpid(),))
    pool.submit(int)
    for process in set(multiprocessing.active_children()) - others:
        # The steps go first, since each plot waits for one. At the lowest priority (19), the
        # plots would hardly be drawn on a busy machine.
        if process.pid and hasattr(os, "setpriority"):
            os.setpriority(os.PRIO_PROCESS, process.pid, 10)
    return pool


def _executor() -> Any:
    # Plots hold tables, so each fork would load pandas again. It also loads faster on its own.
    import pandas  # noqa: F401

    # A fork has nothing to load again, but is only safe in a process that we know.
    if _compat.own_process and sys.platform == "linux" and threading.active_count() == 1:
        from concurrent.futures import ProcessPoolExecutor

        gc.freeze()  # so that garbage collection skips the libraries that are loaded already
        return partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("fork"))
    # Unlike the standard library's, these do not import the caller's script again.
    from joblib.externals import loky

    # OpenBLAS's threads would spin as they start, on cores that the run needs.
    return partial(loky.ProcessPoolExecutor, env={"OPENBLAS_NUM_THREADS": "1"})


def _load(module: str) -> None:
    import_module(module)


def _render(pickled: bytes) -> bytes:
    return pickle.loads(pickled).rendered()


def _prepare(parent: int) -> None:
    parallel.serve(parent)
    theme.warm_up()
    gc.freeze()  # the pool collects between tasks, and need not look through matplotlib each time
