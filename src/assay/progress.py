"""How long work says where it stands, without knowing who is listening."""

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
