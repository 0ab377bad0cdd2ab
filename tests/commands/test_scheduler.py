"""Against a real dask scheduler and two worker processes on loopback."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from assay import locations

distributed = pytest.importorskip("distributed", reason="needs the extra `cluster`")

SWEEP = """
data: table.csv
target: y
steps:
  - scale
  - cross_validate: {model: KNeighborsClassifier, folds: 3}
sweep:
  cross_validate.model.n_neighbors: [1, 2, 3, 4, 5, 6, 7, 8]
"""


@pytest.fixture
def cluster(tmp_path_factory, wait_for):
    """The scheduler's address and the workers, which start in an empty folder of their own."""
    folder = tmp_path_factory.mktemp("cluster")
    file, processes = folder / "scheduler.json", []
    own = {"ASSAY_CACHE": str(folder), "PYTHONPATH": str(locations.PACKAGE.parent)}

    def start(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        processes.append(
            subprocess.Popen(command, cwd=folder, env=os.environ | own, stderr=subprocess.DEVNULL)
        )

    try:
        start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny")
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_metrics_of_a_local_run(
    run, write, cluster, wait_for
):
    address, workers = cluster
    write("table.csv", "a,b,y\n" + "".join(f"{n % 7},{n * n % 11},{n % 2}\n" for n in range(60)))

    def kill_one_mid_sweep():
        wait_for(lambda: list(Path("far").glob("*/*/*/report.html")))
        workers[0].kill()
        return len(list(Path("far").glob("*/*/*/report.html")))

    with ThreadPoolExecutor(1) as pool:
        finished_before_the_kill = pool.submit(kill_one_mid_sweep)
        remote = run(SWEEP, scheduler=address, out="far")
    assert finished_before_the_kill.result() < 8
    assert [one.metrics for one in remote.runs] == [one.metrics for one in run(SWEEP).runs]
    assert run("kmeans_iris", scheduler=address).metrics == run("kmeans_iris").metrics


def test_an_address_that_is_none_is_a_mistake(assay):
    finished = assay("run", "kmeans_iris", "--jobs", 1, "--scheduler", "tcp://127.0.0.1:port")
    assert (finished.status, "No dask cluster" in finished.err) == (2, True)
