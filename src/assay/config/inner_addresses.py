"""The part of an address that lies within a step: `model.max_depth`, `model.layers.0.filters`."""

from typing import Any

from assay.data import sources
from assay.errors import Mistake, Place, suggest
from assay.yaml_files import Map, Seq, located


def assign_within(options: Map | Seq, keys: list[str], value: Any, place: Place) -> None:
    """Set the value that `keys` lead to from a step's or a model's options."""
    key, rest = _next_key(options, keys)
    if not rest:
        options.put(key, value, place)
        return
    if isinstance(options, Map) and options.get(key) is None:
        options.put(key, Map(), place)
    inner = options[key]
    if key == "data":
        inner = options[key] = sources.as_mapping(inner, options.places[key])
    elif (name := component_name(inner)) is not None:
        written = inner.get(name) if isinstance(inner, dict) else None
        options[key] = located({name: written or {}}, options.places[key])
        inner = options[key][name]
        rest = rest[1:] if rest[0] == name and rest[1:] else rest
    if not isinstance(inner, Map | Seq):
        raise Mistake(f"{key!r} is {inner!r}, which has no {'.'.join(rest)!r} inside it.")
    assign_within(inner, rest, value, place)


def component_name(value: Any) -> str | None:
    """The name, if the value has the form `Name` or `Name: {options}`."""
    if isinstance(value, dict) and len(value) == 1:
        ((name, options),) = value.items()
        return name if isinstance(name, str) and isinstance(options, dict | None) else None
    return value if isinstance(value, str) else None


def _next_key(container: Map | Seq, keys: list[str]) -> tuple[Any, list[str]]:
    """The key or index that the first of `keys` stand for, and the keys that remain."""
    if isinstance(container, Seq):
        return _index(container, keys[0]), keys[1:]
    written = {str(key): key for key in container}
    # A key may have dots of its own: a column called Malic.acid, or `model.C` in a grid.
    for length in range(len(keys), 0, -1):
        if (joined := ".".join(keys[:length])) in written:
            return written[joined], keys[length:]
    return keys[0], keys[1:]


def _index(items: Seq, word: str) -> int:
    """The position of a list's item, given as a number or by its name."""
    if word.removeprefix("-").isdecimal():
        if not -len(items) <= int(word) < len(items):
            raise Mistake(f"There is no item {word} in a list of {len(items)}; the first is 0.")
        return int(word) % len(items)
    names = [_item_names(item) for item in items]
    found = [index for index, own in enumerate(names) if word in own]
    if len(found) > 1:
        indices = " or ".join(map(str, found))
        raise Mistake(f"{word!r} is ambiguous in this list. Use its index instead: {indices}.")
    if not found:
        raise Mistake(f"The list has no {word!r}. {suggest(word, sorted(set().union(*names)))}")
    return found[0]


def _item_names(item: Any) -> set[str]:
    if (name := component_name(item)) is None:
        return set()
    options = item[name] if isinstance(item, dict) else None
    return {name, str((options or {}).get("name", name))}
