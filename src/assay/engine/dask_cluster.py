"""A dask cluster as joblib's backend. Its workers need assay, and none of the user's files."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from assay.engine import environment
from assay.errors import Mistake
from assay.extras import require
from assay.text import listing

_DRAWING_ONLY = ("matplotlib", "pillow")


@contextmanager
def connected(scheduler: str) -> Iterator[None]:
    require("distributed", "--scheduler")
    import dask
    from distributed import Client

    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = Client(scheduler, timeout=10)
        client.wait_for_workers(1, timeout=30)
    except (OSError, ValueError) as error:
        raise Mistake(f"No dask cluster with a worker answers at {scheduler}: {error}") from error
    # Data travels inside each task: what is scattered beforehand is lost with a worker that dies.
    in_tasks = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
    with client, in_tasks, joblib.parallel_config(backend="dask", n_jobs=-1):
        _refuse_other_code(client.run(_code, on_error="return"))
        yield


def _code() -> dict[str, str]:
    return environment.versions() | {"assay's source": environment.own_source()}


def _refuse_other_code(by_worker: dict[str, dict[str, str] | Exception]) -> None:
    """Their results go into this machine's cache and run.json, under this machine's versions."""
    ours = _code()
    for worker, theirs in by_worker.items():
        if isinstance(theirs, Exception):
            raise Mistake(f"The worker {worker} cannot run assay ({theirs}). Install it there.")
        shared = (ours.keys() & theirs.keys()) - {"python", *_DRAWING_ONLY}
        if differing := sorted(name for name in shared if ours[name] != theirs[name]):
            raise Mistake(
                f"The worker {worker} has another version of {listing(differing)}. "
                "Run `make setup` there in a checkout of the same commit."
            )
