"""Printing, and progress bars."""

import re
import sys
import time
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from rich.console import Console
from rich.text import Text

from assay.progress import Listener

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SECONDS_BETWEEN_LINES = 10  # of progress, where there is no terminal to draw bars on


@cache
def console(stderr: bool) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, highlight=False, width=None if is_terminal else 10_000)


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("�", str(text)), style)


def show(text: object = "", style: str = "", *, stderr: bool = False) -> None:
    console(stderr).print(plain(text, style), soft_wrap=True)


def table(
    rows: Iterable[Sequence[Any]], header: Sequence[str] = (), *, stderr: bool = False
) -> None:
    from rich.table import Table

    grid = Table(box=None, show_header=bool(header), pad_edge=False, header_style="dim")
    rows = list(rows)
    for name in header or [""] * max(map(len, rows), default=0):
        grid.add_column(plain(name), overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    if not rows:
        return
    target = console(stderr)
    with target.capture() as captured:
        target.print(grid)
    target.file.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))


def bullets(sentences: Iterable[str], mark: str, style: str = "", *, stderr: bool = False) -> None:
    table([(plain(mark, style), plain(sentence, style)) for sentence in sentences], stderr=stderr)


class Lines(Listener):
    """Progress for a log or a pipe: a line now and then."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def say(self, line: str) -> None:
        self._last = time.monotonic()
        show(line, "dim", stderr=True)

    def advance(self, label: str, done: float, total: float, detail: str = "") -> None:
        if 0 < done < total and time.monotonic() - self._last > SECONDS_BETWEEN_LINES:
            self.say(f"    {label}: {done / total:.0%} {detail}".rstrip())


class Bars(Lines):
    def __init__(self) -> None:
        from rich import progress

        super().__init__()
        self._tasks: dict[str, progress.TaskID] = {}
        self._bars = progress.Progress(
            progress.TextColumn("  {task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[detail]}", markup=False),
            console=console(True),
            transient=True,
        )

    def advance(self, label: str, done: float, total: float, detail: str = "") -> None:
        if done >= total:
            if label in self._tasks:
                self._bars.remove_task(self._tasks.pop(label))
            if not self._tasks:
                self._bars.stop()
            return
        if label not in self._tasks:
            self._tasks[label] = self._bars.add_task(plain(label).plain, detail="")
            self._bars.start()
        self._bars.update(self._tasks[label], completed=done, total=total, detail=detail)


def progress_display(quiet: bool) -> Listener:
    return Listener() if quiet else Bars() if sys.stderr.isatty() else Lines()
