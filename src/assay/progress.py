"""How long work says where it stands, without knowing who is listening."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")


class Listener:
    """Hears of progress. This one ignores it; the terminal's shows it."""

    def say(self, line: str) -> None:
        """Something has finished, or is worth a line of its own."""

    def advance(self, label: str, done: float, total: float, detail: str = "") -> None:
        """Move the bar called `label`. It goes away when `done` reaches `total`."""


class Clock:
    """The time left for work that goes at an even pace. What comes before its first look, such
    as compiling or an earlier run, does not count."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None

    def left(self, done: float, total: float) -> str:
        """In words; empty until there is a pace to go by."""
        now = time.monotonic()
        started, before = self._first = self._first or (now, done)
        if done <= before:
            return ""
        seconds = (now - started) * (total - done) / (done - before)
        if seconds < 100:
            return f"{max(seconds, 1):.0f} s"
        return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


_NOBODY = Listener()
_listener = ContextVar("listener", default=_NOBODY)


def listener() -> Listener:
    return _listener.get()


@contextmanager
def listening(new: Listener) -> Iterator[None]:
    token = _listener.set(new)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield the items under a progress bar."""
    heard_by = listener()
    try:
        heard_by.advance(label, 0, total)
        for done, item in enumerate(items, 1):
            yield item
            heard_by.advance(label, done, total)
    finally:
        heard_by.advance(label, total, total)
