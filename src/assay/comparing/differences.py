"""The settings in which runs differ, and names for the runs that are made of those."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

from assay import text
from assay.yaml_files import inline

Settings = Mapping[str, Any]
MOST_SETTINGS_IN_A_LABEL = 3


def differences(each: Sequence[Settings]) -> dict[str, list[Any]]:
    """By address. Steps that only some runs have are listed under `steps`, with their `models`."""
    steps = [[a.partition(".")[0] for a in own if _option(a) == "enabled"] for own in each]
    times = Counter(step for own in steps for step in own)
    unshared = {step for step in times if times[step] < len(each)}
    found: dict[str, list[Any]] = {}
    if len({tuple(step for step in own if step not in unshared) for own in steps}) > 1:
        found["steps"] = list(steps)  # their order differs
    elif len(unshared) > 1:
        found["steps"] = [[step for step in own if step in unshared] for own in steps]
    models = [_models(own, unshared) for own in each] if unshared else []
    if len(set(map(repr, models))) > 1:
        found["models"] = list(models)
    for address in dict.fromkeys(address for own in each for address in own):
        step, _, option = address.partition(".")
        lacking = option == "enabled" and "steps" not in found
        values = [own.get(address, False if lacking else None) for own in each]
        counted = {  # the options of a step count only where it runs
            repr(value)
            for own, value in zip(each, values, strict=True)
            if step not in times or lacking or own.get(f"{step}.enabled") or address in own
        }
        if len(counted) > 1:
            found[address] = values
    return found


def _option(address: str) -> str:
    return address.partition(".")[2]


def _models(settings: Settings, steps: set[str]) -> list[Any]:
    found = []
    for address, value in settings.items():
        step, *keys = address.split(".")
        if step in steps and keys[0].startswith("model") and all(map(str.isdecimal, keys[1:])):
            found += value if isinstance(value, list) else [value]
    return found


def short_name(address: str) -> str:
    """
    >>> short_name("fit.model.C"), short_name("scale.enabled"), short_name("fit.layers.0.units")
    ('C', 'scale', 'layers.0.units')
    """
    keys = address.removesuffix(".enabled").split(".")
    in_list = next((index for index, key in enumerate(keys) if key.isdecimal()), len(keys))
    return ".".join(keys[max(in_list - 1, 0) :])


def setting_text(address: str, value: Any) -> str:
    if address.rpartition(".")[2] in ("data", "test") and isinstance(value, str):
        return PureWindowsPath(value).name  # it splits at either kind of slash
    if address in ("steps", "models") and isinstance(value, list):
        return " + ".join(map(str, value)) or "–"
    return "–" if value is None else value if isinstance(value, str) else inline(value)


def labels(shown: Mapping[str, Sequence[str]], count: int) -> list[str]:
    """For each of `count` variants, its settings: all of a few, or those that tell it apart."""
    # Two steps that were given the same model need not both say so.
    chosen = list({(short_name(a), *cells): a for a, cells in shown.items()}.values())
    for address in sorted(shown, key=lambda address: -address.count(".")):
        fewer = [one for one in chosen if one != address]
        is_spare = len(chosen) > MOST_SETTINGS_IN_A_LABEL or (address == "steps" and fewer)
        if is_spare and _kinds(shown, fewer) == _kinds(shown, chosen):
            chosen = fewer
    names = {address: short_name(address) for address in chosen}
    if len(names) < 2 or len(set(names.values())) < len(names):
        names = {address: address for address in chosen}
    parts = [
        [None if cell == "–" else f"{names[a]}={short}" for cell, short in _shortened(shown[a])]
        for a in chosen
    ]
    unset = " ".join(f"{name} unset" for name in names.values())
    return [" ".join(filter(None, (own[at] for own in parts))) or unset for at in range(count)]


def _kinds(shown: Mapping[str, Sequence[str]], addresses: list[str]) -> int:
    return len(set(zip(*(shown[address] for address in addresses), strict=True)))


def _shortened(cells: Sequence[str]) -> list[tuple[str, str]]:
    short = [text.shorten(cell, 36) for cell in cells]
    return list(zip(cells, short if len(set(short)) == len(set(cells)) else cells, strict=True))
