"""The settings in which runs differ."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from assay.containers import as_list, other_than, unique

Settings = Mapping[str, Any]


def differences(runs: Sequence[Settings]) -> dict[str, list[Any]]:
    """Each differing setting's value in every run, by address.

    Where the runs differ in several steps, or in their order, `steps` and `models` say so.
    """
    steps = [[key.partition(".")[0] for key in run if _is_switch(key)] for run in runs]
    all_steps = {step for own in steps for step in own}
    shared = all_steps.intersection(*steps)
    found: dict[str, list[Any]] = {}
    if _differ([[step for step in own if step in shared] for own in steps]):
        found["steps"] = steps
    elif len(all_steps - shared) > 1:
        found["steps"] = [other_than(own, shared) for own in steps]
    if _differ(models := [_models(run, all_steps - shared) for run in runs]):
        found["models"] = models
    for address in all_keys(runs):
        step = address.partition(".")[0]
        # A single step that some runs lack counts as switched off in those.
        is_switch = _is_switch(address) and "steps" not in found
        values = [run.get(address, False if is_switch else None) for run in runs]
        # The options of a step count only where it runs.
        counted = [run.get(address) for run in runs if address in run or run.get(f"{step}.enabled")]
        if _differ(counted if step in all_steps and not is_switch else values):
            found[address] = values
    return found


def all_keys(mappings: Sequence[Mapping[str, Any]]) -> list[str]:
    """In the order in which they first appear."""
    return unique(key for mapping in mappings for key in mapping)


def _differ(values: list[Any]) -> bool:
    return len(set(map(repr, values))) > 1


def _is_switch(address: str) -> bool:
    return address.partition(".")[2] == "enabled"


def _models(run: Settings, steps: set[str]) -> list[Any]:
    """The names of the models of these steps."""
    names = []
    for address, value in run.items():
        step, _, option = address.partition(".")
        if step in steps and re.fullmatch(r"models?(\.\d+)?", option):
            names += as_list(value)
    return names
