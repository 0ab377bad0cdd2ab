"""Which orders of steps can work, and give honest results."""

import re
from dataclasses import dataclass
from typing import Any

from assay.config.experiment import KEYS
from assay.containers import other_than
from assay.engine import registry
from assay.engine.registry import Step
from assay.errors import Mistake

_NAME = re.compile(r"[^\W\d][\w-]{0,59}")
# A step's name is also its folder, beside model/, and on Windows too.
_RESERVED = re.compile(rf"model|con|prn|aux|nul|(com|lpt)\d|{'|'.join(KEYS)}", re.IGNORECASE)
_LACKING = {
    "target": "a target: add `target: COLUMN` at the top",
    "table": "a table, and this data is images",
    "images": "images, and this data is a table",
}


@dataclass(frozen=True)
class Entry:
    """A step as it stands in an experiment."""

    index: int
    name: str
    step: Step
    options: dict[str, Any]


def check_name(name: str, earlier: list[str]) -> None:
    """Raise unless the name is new, and can be a folder's on any system."""
    if name.casefold() in map(str.casefold, earlier):
        raise Mistake(f"Two steps are called {name!r}. Give one of them another `name`.")
    if not _NAME.fullmatch(name) or _RESERVED.fullmatch(name):
        form = "letters, digits, _ and -, and no top-level key or `model`"
        raise Mistake(f"A step cannot be called {name!r}: a name is {form}.", at="name")


def _split_position(entries: list[Entry]) -> int:
    """0 if there is no split, so that no step comes before it."""
    return next((i for i, entry in enumerate(entries) if entry.step.role == "split"), 0)


def running_order(entries: list[Entry]) -> list[Entry]:
    """Preprocessing steps wait for `split`, so that even their reports use only training rows."""
    split = _split_position(entries)
    if any(entry.step.role == "fit" for entry in entries[:split]):
        return entries
    waiting = [entry for entry in entries[:split] if entry.step.role == "recipe"]
    first = other_than(entries[: split + 1], waiting)
    return [*first, *waiting, *entries[split + 1 :]]


def looks_ahead(entries: list[Entry]) -> dict[str, str | None]:
    """For each step that only looks before `split`, any step between them that changes the rows."""
    split = _split_position(entries)
    return {
        entry.name: next((one.name for one in entries[i:split] if one.step.role == "rows"), None)
        for i, entry in enumerate(entries[:split])
        if entry.step.role == "look"
    }


def check_position(entry: Entry, earlier: list[Entry]) -> None:
    """Raise if the step's role does not allow it after these earlier steps."""
    role = entry.step.role
    name = entry.name
    last = {other.step.role: other.name for other in earlier}
    if role == "split" and "split" in last:
        raise Mistake(f"The rows were already split by {last['split']}. Keep one split.")
    if role == "split" and "fit" in last:
        raise Mistake(
            f"{name} comes after {last['fit']}, which would be fitted on the test set too. "
            f"Move {name} before it."
        )
    if role not in ("look", "refit") and "refit" in last:
        raise Mistake(
            f"{name} comes after {last['refit']}, which is fitted on the test set too. "
            f"Move {last['refit']} after it."
        )
    if role == "rows" and "split" in last:
        raise Mistake(f"{name} changes the rows, so it must come before {last['split']}.")
    if (role == "rows" or entry.step.adds_columns) and "recipe" in last:
        raise Mistake(
            f"{name} works on the table as it was read, and would not see what {last['recipe']} "
            f"does, which happens inside each fit. Move {name} before it."
        )


def check_needs(entry: Entry, given: frozenset[str]) -> None:
    """Raise if the step needs something that the earlier ones have not `given`."""
    for need in entry.step.lacks(given):
        if need in _LACKING:
            raise Mistake(f"{entry.name} needs {_LACKING[need]}.")
        givers = [name for name in registry.names() if need in registry.get(name).gives]
        raise Mistake(
            f"{entry.name} needs an earlier step that gives it the {need}, after any change to "
            f"the table: {' or '.join(givers)}."
        )
