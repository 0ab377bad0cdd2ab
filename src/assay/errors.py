"""Mistakes in an experiment or its data: told with their place, never with a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from assay.containers import unique

Keys = tuple[str | int, ...]


class Place(NamedTuple):
    """Where a value was written: a line of a file, or the command line."""

    file: Path | None = None
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file.name}:{self.line}" if self.file else "command line"

    @property
    def folder(self) -> Path:
        """What a path written here is relative to."""
        return self.file.parent if self.file else Path.cwd()


class Mistake(ValueError):
    """Something the user can mend. The message says what was found and the fix.

    `at` leads to the value at fault, from whatever was being checked: a step that raises
    `Mistake(…, at="k")` gets the line of its option `k`. A tuple of keys leads further in.
    """

    def __init__(self, message: str, at: Keys | str | int = (), place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.at: Keys = at if isinstance(at, tuple) else (at,)
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message

    def each(self) -> list["Mistake"]:
        return [self]

    def under(self, *keys: str | int) -> list["Mistake"]:
        """The same mistakes, as seen from further out."""
        return [Mistake(one.message, (*keys, *one.at), one.place) for one in self.each()]


class Mistakes(Mistake):
    """Several mistakes, told together."""

    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        distinct = {(str(one), one.at): one for mistake in mistakes for one in mistake.each()}
        self.mistakes = list(distinct.values())
        super().__init__("\n".join(unique(map(str, self.mistakes))))

    def __reduce__(self) -> tuple[type, tuple[list[Mistake]]]:
        return Mistakes, (self.mistakes,)

    def each(self) -> list[Mistake]:
        return self.mistakes


@contextmanager
def collecting(found: list[Mistake], *keys: str | int) -> Iterator[None]:
    """Add the block's mistakes to `found` and go on, so that all can be told at once."""
    try:
        yield
    except Mistake as mistake:
        found += mistake.under(*keys)


@contextmanager
def placed_at(*keys: str | int) -> Iterator[None]:
    """Tell the block's mistakes as those of the option at these keys."""
    try:
        yield
    except Mistake as mistake:
        raise Mistakes(mistake.under(*keys)) from mistake


def raise_any(found: list[Mistake]) -> None:
    if found:
        raise Mistakes(found)


@contextmanager
def blaming(context: str, *keys: str | int) -> Iterator[None]:
    """Tell a library's complaint about the user's values as a mistake, with its context."""
    try:
        yield
    except Mistake:
        raise
    except ValueError as error:
        raise Mistake(f"{context}: {error}", at=keys) from error


def no_such_option(owner: str, option: str, known: Iterable[object]) -> str:
    """The message for an option that a model, a layer or a generator does not take."""
    return f"{owner} has no option {option!r}. {suggest(option, known)}"


def closest(word: object, choices: Iterable[object]) -> str | None:
    by_lower = {str(choice).lower(): str(choice) for choice in choices}
    matches = get_close_matches(str(word).lower(), by_lower, n=1)
    return by_lower[matches[0]] if matches else None


def suggest(word: object, choices: Iterable[object], otherwise: str = "") -> str:
    """The sentence that follows "there is no such thing": the nearest name, or some of them.

    >>> suggest("n_cluster", ["n_clusters", "n_init"])
    "Did you mean 'n_clusters'?"
    """
    names = [str(choice) for choice in choices]
    if match := closest(word, names):
        return f"Did you mean {match!r}?"
    more = ", …" if len(names) > 20 else "."
    return otherwise or (f"Choose from: {', '.join(names[:20])}{more}" if names else "It has none.")
