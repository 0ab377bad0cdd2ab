"""Whole processes: how long they take, and the most memory that they and their children hold."""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

BIN = Path(sys.executable).parent
ASSAY = BIN / "assay"


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    last_line: str

    @property
    def cost(self) -> str:
        return f"{self.seconds:.3g} s" + f", {self.megabytes:,.0f} MB" * bool(self.megabytes)


def timed(command: list[object], watch_every: float | None = None) -> Timing:
    """Memory is looked at every so many seconds, which slows a short run; by default, never."""
    sizes, ended = [0.0], threading.Event()

    def watch(process: psutil.Process) -> None:
        while not ended.wait(watch_every):
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                sizes.append(sum(one.memory_info().rss for one in family) / 1e6)

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=errors)
        threading.Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()[-3000:]}")
        return Timing(seconds, max(sizes), ["", *out.read().splitlines()][-1])


def in_turn(commands: list[list[object]], rounds: int) -> list[Timing]:
    """Each command's median time. An untimed round comes first, and finds the memory."""
    if rounds == 1:
        return [timed(command, watch_every=0.25) for command in commands]
    first = [timed(command, watch_every=0.02) for command in commands]
    times = zip(*([timed(one).seconds for one in commands] for _ in range(rounds)), strict=True)
    return [one._replace(seconds=median(own)) for one, own in zip(first, times, strict=True)]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")
