"""One address for every setting: `seed`, `data.missing`, `cluster.k`, `fit.model.max_depth`."""

from collections.abc import Iterator
from typing import Any

from assay.data import sources
from assay.engine import registry
from assay.errors import Mistake, Place, suggest
from assay.yaml_files import Map, Seq, located

SETTINGS = ("description", "notes", "data", "target", "id", "task", "positive", "seed", "rank_by")


def step_name(item: Map) -> str:
    ((kind, options),) = item.items()
    return str(options.get("name", kind))


def find_step(tree: Map, name: str, others: tuple[str, ...] = ()) -> int:
    names = [step_name(item) for item in tree.get("steps", [])]
    if names.count(name) > 1:
        raise Mistake(f"{name!r} is ambiguous: {names.count(name)} steps have it. Name each.")
    if name not in names:
        hint = suggest(name, [*names, *others])
        raise Mistake(f"This experiment has no step{' or key' * bool(others)} {name!r}. {hint}")
    return names.index(name)


def assign(tree: Map, address: str, value: Any, place: Place) -> None:
    """Set the value at an address. What was there, options and all, is replaced."""
    head, *rest = address.split(".")
    value = located(value, place)
    if head in SETTINGS and not rest:
        tree.put(head, value, place)
    elif head == "data":
        source = sources.as_mapping(tree.get("data", {}), tree.places.get("data", place))
        tree.put("data", source, tree.places.get("data", place))
        _assign_in_source(source, rest, value, place)
    elif head in SETTINGS:
        raise Mistake(f"{head} has no parts, so there is no {address!r}.")
    else:
        index = find_step(tree, head, SETTINGS)
        ((kind, options),) = tree["steps"][index].items()
        if not rest:
            raise Mistake(f"{head!r} is a step. Name one of its options, as in {head}.enabled.")
        if len(rest) > 1 and rest[0] not in options:
            options.put(rest[0], located(_default(kind, rest[0]), place), place)
        assign_within(options, rest, value, place)


def _assign_in_source(source: Map, keys: list[str], value: Any, place: Place) -> None:
    generator = next(filter(sources.is_generator, source), None)
    if generator and keys[0] not in (generator, "kinds", "units"):
        keys = [generator, *keys]
    assign_within(source, keys, value, place)


def _default(kind: str, option: str) -> Any:
    from assay.signatures import with_defaults

    return with_defaults(registry.get(kind).function, {}).get(option)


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
        inner, rest = options[key][name], rest[1:] if rest[0] == name and rest[1:] else rest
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
    if isinstance(container, Seq):
        return _index(container, keys[0]), keys[1:]
    written = {str(key): key for key in container}
    # A key may have dots of its own: a column called Malic.acid, or `model.C` in a grid.
    for length in range(len(keys), 0, -1):
        if (joined := ".".join(keys[:length])) in written:
            return written[joined], keys[length:]
    return keys[0], keys[1:]


def _index(items: Seq, word: str) -> int:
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


def flatten(config: dict[str, Any]) -> dict[str, Any]:
    """Every setting of a resolved experiment that can change a result, by its address."""
    prose = ("description", "notes", "rank_by")
    flat = {key: config.get(key) for key in SETTINGS if key not in prose}
    if isinstance(source := flat["data"], dict):
        generator = next(filter(sources.is_generator, source), None)
        flat["data"] = source.get("name") or source.get("path") or generator or "columns"
        options = {k: v for k, v in source.items() if k not in ("name", "path", generator)}
        flat |= _flatten_options("data", options | (source.get(generator) or {}))
    for item in config["steps"]:
        (options,) = item.values()
        kept = {key: value for key, value in options.items() if key not in ("name", *prose)}
        flat |= _flatten_options(step_name(item), {"enabled": True} | kept)
    return flat


def _flatten_options(prefix: str, options: dict[str, Any]) -> dict[str, Any]:
    return {
        address: value
        for key, option in options.items()
        for address, value in _flatten_value(f"{prefix}.{key}", option)
    }


def _flatten_value(address: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and (name := component_name(value)):
        yield address, name
        yield from _flatten_options(address, value[name] or {}).items()
    elif isinstance(value, list) and any(isinstance(one, dict) for one in value):
        yield from _flatten_options(address, {str(i): one for i, one in enumerate(value)}).items()
    else:
        yield address, value
