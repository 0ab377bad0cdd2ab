"""Departures: where the model that is fitted differs from the library call that the user wrote.

Whatever changes, wraps or adds to an estimator records it here, and the step's report lists it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Departure:
    estimator: str  # the name of its class
    what: str  # a parameter's name, or a part of the fit, such as "input"
    used: str
    instead_of: str  # what was written, or else the library's default
    reason: str


_collected: ContextVar[list[Departure] | None] = ContextVar("departures", default=None)


@contextmanager
def collecting() -> Iterator[list[Departure]]:
    """The departures that this thread makes meanwhile, each once and in order."""
    token = _collected.set(collected := list[Departure]())
    try:
        yield collected
    finally:
        _collected.reset(token)


def extend(departures: Iterable[Departure]) -> None:
    if (collected := _collected.get()) is not None:
        # A model that is fitted again already has the settings that were changed the first time.
        collected.extend(
            one for one in departures if one.used != one.instead_of and one not in collected
        )


def record(estimator: Any, what: str, used: str, instead_of: str, reason: str) -> None:
    extend([Departure(type(estimator).__name__, what, used, instead_of, reason)])


def set_params(estimator: Any, reason: str, **parameters: Any) -> Any:
    """`estimator.set_params`, with a record of each parameter that it changes."""
    before = estimator.get_params(deep=False)
    for name, value in parameters.items():
        if name not in before or before[name] != value:
            record(estimator, name, repr(value), repr(before.get(name)), reason)
    return estimator.set_params(**parameters)


def added_before(estimator: Any, transformer: Any, reason: str) -> Any:
    """The transformer, with a record that it is put before the estimator."""
    record(estimator, "input", f"through {type(transformer).__name__}", "unchanged", reason)
    return transformer
