"""One address for every setting: `seed`, `data.missing`, `cluster.k`, `fit.model.max_depth`."""

from collections.abc import Iterator
from typing import Any

from assay.config.inner_addresses import assign_within, component_name
from assay.containers import without_keys
from assay.data import sources
from assay.engine import registry
from assay.errors import Mistake, Place, suggest
from assay.yaml_files import Map, located, plain

# The other settings change no result.
_DECIDING = ("data", "target", "id", "weights", "task", "positive", "seed")
SETTINGS = ("description", "notes", *_DECIDING, "rank_by", "figures")


def step_name(item: Map) -> str:
    """A step's address: its `name`, or else its kind."""
    ((kind, options),) = item.items()
    return str(options.get("name", kind))


def find_step(tree: Map, name: str, others: tuple[str, ...] = ()) -> int:
    """The position of the step with this address. `others` are further names to suggest."""
    names = [step_name(item) for item in tree.get("steps", [])]
    if names.count(name) > 1:
        raise Mistake(f"{name!r} is ambiguous: {names.count(name)} steps have it. Name each.")
    if name not in names:
        hint = suggest(name, [*names, *others])
        raise Mistake(f"This experiment has no step{' or key' if others else ''} {name!r}. {hint}")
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
    elif head == "figures":
        if rest[0] == "titles" and rest[1:]:  # the rest is one figure's address
            _mapping(_mapping(tree, head, place), "titles", place).put(
                "/".join(rest[1:]), value, place
            )
        else:
            _mapping(tree, head, place).put(".".join(rest), value, place)
    elif head in SETTINGS:
        raise Mistake(f"{head} has no parts, so there is no {address!r}.")
    else:
        index = find_step(tree, head, SETTINGS)
        (options,) = tree["steps"][index].values()
        if not rest:
            raise Mistake(f"{head!r} is a step. Name one of its options, as in {head}.enabled.")
        if len(rest) > 1 and rest[0] not in options:
            options.put(rest[0], located(_unwritten(tree, index, rest[0]), place), place)
        assign_within(options, rest, value, place)


def _mapping(holder: Map, key: str, place: Place) -> Map:
    """The mapping under this key, made if there is none."""
    if not isinstance(holder.get(key), Map):
        holder.put(key, Map(), place)
    return holder[key]


def _assign_in_source(source: Map, keys: list[str], value: Any, place: Place) -> None:
    generator = next(filter(sources.is_generator, source), None)
    if generator and keys[0] not in (generator, "kinds", "units"):
        keys = [generator, *keys]
    assign_within(source, keys, value, place)


def inherited(tree: Map, index: int) -> dict[str, Any]:
    """The options that a step takes over from earlier ones, as `cluster` does from `choose_k`."""
    (kind,) = tree["steps"][index]
    return {
        option: plain(item[giver][option])
        for option, giver in registry.get(kind).inherits.items()
        for item in tree["steps"][:index]
        if option in item.get(giver, {}) and item[giver].get("enabled") is not False
    }


def _unwritten(tree: Map, index: int, option: str) -> Any:
    """The value that an option has where it is not written: inherited, or the default."""
    from assay.signatures import with_defaults

    (kind,) = tree["steps"][index]
    return with_defaults(registry.get(kind).function, inherited(tree, index)).get(option)


def flatten(config: dict[str, Any]) -> dict[str, Any]:
    """Every setting of a resolved experiment that can change a result, by its address."""
    flat = {key: config.get(key) for key in _DECIDING}
    if isinstance(source := flat["data"], dict):
        generator = next(filter(sources.is_generator, source), None)
        flat["data"] = source.get("name") or source.get("path") or generator or "columns"
        options = without_keys(source, ("name", "path", generator))
        flat |= _flatten_options("data", options | (source.get(generator) or {}))
    for item in config["steps"]:
        (options,) = item.values()
        kept = without_keys(options, ("name", "notes"))
        kept = {"enabled": False} if kept.get("enabled") is False else {"enabled": True} | kept
        flat |= _flatten_options(step_name(item), kept)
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
