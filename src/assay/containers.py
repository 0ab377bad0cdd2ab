"""Small operations on lists and mappings."""

from collections.abc import Container, Iterable, Mapping
from typing import Any, TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key")


def unique(items: Iterable[Item]) -> list[Item]:
    """Each item once, in the order of its first occurrence.

    >>> unique("banana")
    ['b', 'a', 'n']
    """
    return list(dict.fromkeys(items))


def as_list(written: Any) -> list[Any]:
    """The values of an option that takes one value or a list of them."""
    return written if isinstance(written, list) else [written]


def other_than(items: Iterable[Item], excluded: Container[Any]) -> list[Item]:
    """The items that are not among the excluded ones, in their order.

    >>> other_than(["age", "id", "height"], {"id"})
    ['age', 'height']
    """
    return [item for item in items if item not in excluded]


def in_batches(rows: Any, size: int) -> list[Any]:
    """Consecutive slices of a list, an array or a table.

    >>> in_batches([1, 2, 3, 4, 5], 2)
    [[1, 2], [3, 4], [5]]
    """
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def with_keys(mapping: Mapping[Key, Item], keys: Iterable[Key]) -> dict[Key, Item]:
    """The entries under those of the keys that the mapping has, in the order of `keys`."""
    return {key: mapping[key] for key in keys if key in mapping}


def without_keys(mapping: Mapping[Key, Item], excluded: Container[Any]) -> dict[Key, Item]:
    """The entries whose keys are not among the excluded ones."""
    return with_keys(mapping, other_than(mapping, excluded))


def without_none(mapping: Mapping[Key, Item | None]) -> dict[Key, Item]:
    """The entries that have a value."""
    return {key: value for key, value in mapping.items() if value is not None}
