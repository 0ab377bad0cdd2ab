"""Runs grouped into replicates, each group labelled with the settings that tell it apart."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from assay import text
from assay.comparing.ranking import NOISE, Score
from assay.containers import other_than, unique
from assay.data.sources import is_generator
from assay.runs.opening import UNSET, setting_text
from assay.runs.run import Run
from assay.runs.scoring import is_number

MOST_SETTINGS_IN_A_LABEL = 3
Differing = Mapping[str, Mapping[Run, Any]]  # each run's value, by the address of the setting


class Group:
    """Runs with the same settings and data, whatever the seed."""

    def __init__(self, runs: list[Run], differing: Differing, label: str = "") -> None:
        self.runs = runs
        self.differing = differing
        self.label = label
        # One finished run for each seed: running the same thing twice adds no evidence.
        self.replicates = list({_seeds(run): run for run in runs if run.status == "done"}.values())

    @property
    def shown_runs(self) -> list[Run]:
        """The replicates, or the unfinished runs of a group that has none."""
        return self.replicates or self.runs

    @property
    def cautions(self) -> list[str]:
        return unique(one for run in self.replicates for one in run.cautions)

    @cached_property
    def settings(self) -> dict[str, str]:
        """Those that differ in the comparison, as text. A seed may have several values."""
        return {
            key: ", ".join(unique(setting_text(key, values[run]) for run in self.shown_runs))
            for key, values in self.differing.items()
        }

    def described_by(self, addresses: Iterable[str], name_of: Callable[[str], str]) -> list[str]:
        """Those of these settings that it has, each as `name=value`."""
        return [
            f"{name_of(address)}={text.shorten(self.settings[address], 48)}"
            for address in addresses
            if self.settings[address] != UNSET
        ]

    def values(self, metric: str) -> list[Any]:
        return [run.flat_metrics.get(metric) for run in self.shown_runs]

    def spread(self, metric: str) -> float:
        """The standard deviation over the seeds, or 0."""
        values = self.values(metric)
        return statistics.stdev(values) if values[1:] and all(map(is_number, values)) else 0

    def shown(self, metric: str) -> str:
        values = self.values(metric)
        if spread := self.spread(metric):
            return f"{text.cell(statistics.fmean(values), 4)} ± {text.cell(spread, 2)}"
        return " / ".join(unique(text.cell(value, 4) for value in values))

    def score(self, metric: str) -> Score:
        """The mean over the seeds, under the conditions of all of them."""
        each = [Score.of(run, metric) for run in self.replicates]
        return each[0]._replace(
            value=statistics.fmean(self.values(metric)),
            conditions={
                name: sorted({str(one.conditions[name]) for one in each})
                for name in each[0].conditions
            },
            noise=max(one.noise for one in each),
        )


def scores_by_group(groups: Sequence[Group], metric: str) -> dict[Group, Score]:
    """Of the finished groups that have this score."""
    scored = (group for group in groups if all(map(is_number, group.values(metric))))
    return {group: group.score(metric) for group in scored if group.replicates}


def rivals(groups: list[Group]) -> list[Group]:
    """The finished groups; but if only the seeds differ, a group for each seed."""
    finished = [group for group in groups if group.replicates]
    if len(finished) != 1:
        return finished
    (only,) = finished
    return [Group([run], only.differing, f"seed={run.record['seed']}") for run in only.replicates]


def is_seed(address: str) -> bool:
    return address == "seed" or address.endswith(".random_state")


def _seeds(run: Run) -> str:
    return repr([value for address, value in run.settings.items() if is_seed(address)])


def grouped(runs: Sequence[Run], differing: Differing) -> list[Group]:
    """By the settings, files and versions that differ, other than through the seed."""
    through_seed = {"fingerprints.test_rows", *filter(is_seed, differing)}
    if all(is_generator(run.settings["data"]) for run in runs):
        through_seed.add("fingerprints.data")
    members: dict[str, list[Run]] = {}
    for run in runs:
        identity = [values[run] for key, values in differing.items() if key not in through_seed]
        members.setdefault(repr(identity), []).append(run)
    return [Group(own, differing) for own in members.values()]


def keep_shared_seeds(groups: Sequence[Group], metric: str) -> list[Run]:
    """Narrow rivals' replicates to the rows that all were scored on, and return the others.

    One more seed for one of them would otherwise make it comparable with none.
    """

    def rows(run: Run) -> str:
        return repr(Score.of(run, metric).conditions | {NOISE: None})

    waiting = {
        group: list(map(rows, group.replicates)) for group in scores_by_group(groups, metric)
    }
    unmatched = []
    while waiting:
        most_frequent = statistics.mode(one for own in waiting.values() for one in own)
        matching = {g: set(waiting.pop(g)) for g in list(waiting) if most_frequent in waiting[g]}
        shared = set.intersection(*matching.values())
        for group in matching:
            unmatched += [run for run in group.replicates if rows(run) not in shared]
            group.replicates = other_than(group.replicates, unmatched)
    return unmatched


def short_name(address: str) -> str:
    """
    >>> short_name("fit.model.C"), short_name("scale.enabled"), short_name("fit.layers.0.units")
    ('C', 'scale', 'layers.0.units')
    """
    keys = address.removesuffix(".enabled").split(".")
    in_list = next((index for index, key in enumerate(keys) if key.isdecimal()), len(keys))
    return ".".join(keys[max(in_list - 1, 0) :])


def add_labels(groups: Sequence[Group], settings: Iterable[str]) -> None:
    """Label each group by its experiment, if there are several, and by these settings."""
    experiments = {group.runs[0].name for group in groups}
    for name in experiments:
        variants = [group for group in groups if group.runs[0].name == name]
        chosen = _distinguishing(variants, settings)
        short_names_suffice = 1 < len(chosen) == len(set(map(short_name, chosen)))
        for group in variants:
            parts = group.described_by(chosen, short_name if short_names_suffice else str)
            group.label = " ".join([name, *parts] if len(experiments) > 1 or not parts else parts)
    times = Counter(group.label for group in groups)
    for group in groups:
        if times[group.label] > 1:
            group.label += f" ({group.runs[0].folder.name})"


def _distinguishing(variants: Sequence[Group], settings: Iterable[str]) -> list[str]:
    """All of a few varied settings, or enough of many to tell the variants apart."""

    def distinct_variants(addresses: list[str]) -> int:
        return len({tuple(map(group.settings.get, addresses)) for group in variants})

    chosen = [address for address in settings if distinct_variants([address]) > 1]
    for address in sorted(chosen, key=lambda address: -address.count(".")):
        fewer = other_than(chosen, [address])
        is_spare = len(chosen) > MOST_SETTINGS_IN_A_LABEL and not is_seed(address)
        if is_spare and distinct_variants(fewer) == distinct_variants(chosen):
            chosen = fewer
    return chosen
