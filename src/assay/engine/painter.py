"""Plots are drawn by other processes, which load matplotlib while this one computes."""

import gc
import multiprocessing
import os
from concurrent.futures import Future
from functools import cache
from typing import Any

from assay.engine import parallel
from assay.engine.figures import Painter
from assay.engine.result import Plot
from assay.plots import theme

MOST_PROCESSES = 4


def here(plot: Plot) -> Future[bytes]:
    drawing: Future[bytes] = Future()
    drawing.set_result(theme.render(plot.title, plot.draw, plot.paper))
    return drawing


def start(jobs: int | None) -> Painter:
    """Call this early: the processes start loading at once."""
    processes = min(parallel.cores(jobs), MOST_PROCESSES)
    if processes == 1:
        return here
    pool = _pool(processes)
    return lambda plot: pool.submit(theme.render, plot.title, plot.draw, plot.paper)


@cache
def _pool(processes: int) -> Any:
    # Unlike the standard library's, these neither fork nor import the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(processes, initializer=_prepare, initargs=(os.getpid(),))
    pool.submit(int)
    for process in set(multiprocessing.active_children()) - others:
        # The steps go first, since each plot waits for one.
        if process.pid and hasattr(os, "setpriority"):
            os.setpriority(os.PRIO_PROCESS, process.pid, 19)
    return pool


def _prepare(parent: int) -> None:
    parallel.serve(parent)
    theme.warm_up()
    gc.freeze()  # the pool collects between tasks, and need not look through matplotlib each time
