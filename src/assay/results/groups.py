"""Runs grouped into replicates: the same settings, whatever the seed."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay import scores, text
from assay.data.sources import is_generator
from assay.results.run import Run
from assay.yaml_files import inline

MOST_SETTINGS_IN_A_LABEL = 3


@dataclass(eq=False)
class Group:
    runs: list[Run]
    label: str = ""

    @property
    def replicates(self) -> list[Run]:
        """One finished run for each seed: running the same thing twice adds no evidence."""
        return list({_seeds(run): run for run in self.runs if run.status == "done"}.values())

    def values(self, metric: str) -> list[Any]:
        return [run.flat_metrics.get(metric) for run in self.replicates or self.runs[:1]]

    def mean(self, metric: str) -> float | None:
        values = self.values(metric)
        return statistics.fmean(values) if all(map(is_number, values)) else None

    def spread(self, metric: str) -> float | None:
        values = self.values(metric)
        return statistics.stdev(values) if values[1:] and all(map(is_number, values)) else None

    def shown(self, metric: str) -> str:
        if spread := self.spread(metric):
            return f"{text.cell(self.mean(metric), 4)} ± {text.cell(spread, 2)}"
        return " / ".join(dict.fromkeys(text.cell(value, 4) for value in self.values(metric)))

    def footing(self, metric: str) -> dict[str, frozenset[Any]]:
        footings = [footing(run, metric) for run in self.replicates]
        return {reason: frozenset(one[reason] for one in footings) for reason in footings[0]}


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_seed(address: str) -> bool:
    return address == "seed" or address.endswith(".random_state")


def direction(metric: str) -> int:
    return 0 if ".baseline." in metric else scores.direction(metric.rpartition(".")[2])


def footing(run: Run, metric: str) -> dict[str, Any]:
    """What must agree before a score can be ranked, by the words for its not agreeing."""
    step, score = metric.partition(".")[0], metric.rpartition(".")[2]
    section = run.section(step)
    basis = section["basis"]
    needs = scores.METRICS[score].needs_same if score in scores.METRICS else ()
    return {
        "they ran on different data": run.record["fingerprints"].get("data"),
        "they have different targets": run.settings["target"],
        "one predicts classes and the other numbers": "accuracy" in run.metrics[step],
        "they were scored on different rows": basis.get("rows"),
        "they were scored on different folds": basis.get("folds"),
        "they clustered different feature spaces": "space" in needs and basis.get("space"),
        "they detect different classes": "positive" in needs and section["facts"].get("positive"),
        "it improves by itself as k grows": "k" in needs and run.metrics[step].get("k"),
    }


def comparable_sets(groups: Sequence[Group], metric: str) -> list[list[Group]]:
    """The groups that have the score, in sets that can be ranked, each with its best first."""
    found: dict[Any, list[Group]] = {}
    for group in groups:
        if group.replicates and group.mean(metric) is not None:
            found.setdefault(tuple(group.footing(metric).values()), []).append(group)
    sign = direction(metric)
    return [sorted(one, key=lambda g: -sign * (g.mean(metric) or 0)) for one in found.values()]


def scored_on_training_rows(group: Group, metric: str) -> bool:
    return "train" in group.values(f"{metric.partition('.')[0]}.scored_on")


def differing_settings(runs: Sequence[Run]) -> dict[str, list[Any]]:
    """A step that a run lacks counts as disabled, and a disabled step's options do not count."""
    differing = {}
    for address in dict.fromkeys(address for run in runs for address in run.settings):
        step, _, option = address.partition(".")
        values = [run.settings.get(address, False if option == "enabled" else None) for run in runs]
        counted = [
            repr(value)
            for run, value in zip(runs, values, strict=True)
            if step == "data" or option in ("", "enabled") or run.settings.get(f"{step}.enabled")
        ]
        if len(set(counted)) > 1:
            differing[address] = values
    if len({run.record["fingerprints"].get("data") for run in runs}) == 1:
        differing.pop("data", None)  # the same table, wherever each machine keeps it
    return differing


def grouped(runs: Sequence[Run], settings: dict[str, list[Any]]) -> list[Group]:
    addresses = [address for address in settings if not is_seed(address)]
    groups: dict[str, Group] = {}
    for index, run in enumerate(runs):
        # Generated data changes with the seed; any other change of data is a change of setting.
        data = (
            None if is_generator(run.settings["data"]) else run.record["fingerprints"].get("data")
        )
        identity = [
            [settings[address][index] for address in addresses],
            data,
            run.record["versions"],
        ]
        groups.setdefault(repr(identity), Group([])).runs.append(run)
    _label(list(groups.values()), addresses)
    return list(groups.values())


def short_name(address: str) -> str:
    return address.removesuffix(".enabled").rpartition(".")[2]


def setting_text(address: str, value: Any) -> str:
    if address.rpartition(".")[2] == "data" and isinstance(value, str):
        return Path(value).name
    return "–" if value is None else value if isinstance(value, str) else inline(value)


def _label(groups: list[Group], addresses: list[str]) -> None:
    by_name = len({group.runs[0].name for group in groups}) == len(groups)
    names = {address: short_name(address) for address in addresses}
    if len(names) < 2 or len(set(names.values())) < len(names):
        names = {address: address for address in addresses}
    in_lists = len(names) > 1 and any(name.isdecimal() for name in names.values())
    for number, group in enumerate(groups, 1):
        run = group.runs[0]
        own = {address: run.settings.get(address) for address in addresses}
        own |= {key: False for key, value in own.items() if key.endswith(".enabled") and not value}
        parts = [
            f"{names[address]}={text.shorten(setting_text(address, value))}"
            for address, value in own.items()
            if value is not None
        ]
        if by_name or not 0 < len(parts) <= MOST_SETTINGS_IN_A_LABEL or in_lists:
            group.label = run.name if by_name else f"{run.name} #{number}"
        else:
            group.label = " ".join(parts)
    taken = Counter(group.label for group in groups)
    for number, group in enumerate(groups, 1):
        group.label += f" #{number}" * (taken[group.label] > 1)


def _seeds(run: Run) -> str:
    return repr([value for address, value in run.settings.items() if is_seed(address)])
