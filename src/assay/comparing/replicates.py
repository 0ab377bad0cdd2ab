"""Runs grouped into replicates, and which of them can be ranked on a score."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from assay import scores, text
from assay.comparing.differences import labels, setting_text
from assay.data.sources import is_generator
from assay.runs.run import Run

LEFT_OUT = "they left different rows out of the score"
OTHER_ROWS, OTHER_FOLDS = BY_SEED = (
    "they were scored on different rows",
    "they were scored on different folds",
)
CIRCUMSTANCES = ("fingerprints.", "files.", "versions.")


@dataclass(eq=False)
class Group:
    """The same settings and data, whatever the seed."""

    runs: list[Run]
    label: str = ""

    @cached_property
    def replicates(self) -> list[Run]:
        """One finished run for each seed: running the same thing twice adds no evidence."""
        return list({_seeds(run): run for run in self.runs if run.status == "done"}.values())

    @cached_property
    def cautions(self) -> list[str]:
        return list(dict.fromkeys(one for run in self.replicates for one in run.cautions))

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

    def left_out(self, metric: str) -> float:
        return max(left_out(run, metric) for run in self.replicates)

    def on_training_rows(self, metric: str) -> bool:
        return any(on_training_rows(run, metric) for run in self.replicates)


class Standing(NamedTuple):
    """One run's main score, as plain values. Runs are ranked where metric and footing agree."""

    metric: str
    value: float
    footing: dict[str, Any]
    unranked: str  # why it can never be the best, or ""


def standing(run: Run) -> Standing | None:
    names = [one["name"] for one in (run.answer_section, *reversed(run.sections)) if one]
    metric = next((f"{n}.{score}" for n in names if (score := main_score([run], n))), "")
    if not metric:
        return None
    unranked = ""
    if on_training_rows(run, metric):
        unranked = "it was scored on its training rows"
    elif share := left_out(run, metric):
        unranked = f"it left {text.percent(share)} of the rows out of its score"
    return Standing(metric, run.flat_metrics[metric], footing(run, metric), unranked)


def main_score(runs: Sequence[Run], step: str) -> str:
    """What the experiments chose by, or else the step's own score; "" if it has none."""
    had = [
        {name for name, value in run.metrics[step].items() if is_number(value)}
        for run in runs
        if step in run.metrics
    ]
    chosen = Counter(score for run in runs for score in _chosen_by(run, step))
    own = [run.section(step).get("score", "") for run in runs]
    rankable = [name for name in scores.METRICS if "k" not in needs_same(name)]
    usual = sorted(rankable, key=lambda name: not _charges_for_size(name))
    wanted = [*(score for score, _ in chosen.most_common()), *own, *usual]
    times = {name: sum(name in one for one in had) for name in wanted if scores.direction(name)}
    return max(times, key=lambda name: min(times[name], 2)) if any(times.values()) else ""


def _chosen_by(run: Run, step: str) -> list[str]:
    options = [value for address, value in run.settings.items() if address.endswith(".score")]
    named = [run.config.get("rank_by"), run.settings.get(f"{step}.score"), *reversed(options)]
    found = [name.removeprefix(f"{step}.") for name in named if isinstance(name, str)]
    return [name for name in found if name in run.metrics.get(step, {})][:1]


def _charges_for_size(score: str) -> bool:
    """Such as AIC, which a step gives where its other scores would flatter the larger model."""
    return scores.METRICS[score].task == "other" and scores.direction(score) < 0


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_seed(address: str) -> bool:
    return address == "seed" or address.endswith(".random_state")


def direction(metric: str) -> int:
    *within, name = metric.split(".")
    return 0 if {"baseline", "intervals"} & set(within[1:]) else scores.direction(name)


def needs_same(metric: str) -> tuple[str, ...]:
    about = scores.METRICS.get(metric.rpartition(".")[2])
    return about.needs_same if about else ()


def footing(run: Run, metric: str) -> dict[str, Any]:
    """What must agree before a score can be ranked, by the words for its not agreeing."""
    step, needs = metric.partition(".")[0], needs_same(metric)
    section, own = run.section(step), run.metrics[step]
    basis, facts = section.get("basis", {}), section.get("facts", {})
    return {
        "they ran on different data": run.record["fingerprints"].get("data"),
        "they have different targets": run.settings["target"],
        "one predicts classes and the other numbers": scores.of_task("classes")[0] in own,
        "only one was scored on its training rows": on_training_rows(run, metric),
        OTHER_ROWS: all_rows(section),
        OTHER_FOLDS: basis.get("folds"),
        "they clustered different feature spaces": "space" in needs and basis.get("space"),
        "they detect different classes": "positive" in needs and facts.get("positive"),
        "it improves by itself as k grows": "k" in needs and own.get("k"),
        LEFT_OUT: (share := left_out(run, metric)) and f"{share} {basis.get('rows')}",
    }


def all_rows(section: dict[str, Any]) -> str | None:
    """The fingerprint of a step's rows, with any that it left out of a score."""
    basis = section.get("basis", {})
    return basis.get("labelled") or basis.get("rows")


def on_training_rows(run: Run, metric: str) -> bool:
    return run.metrics[metric.partition(".")[0]].get("scored_on") == "train"


def left_out(run: Run, metric: str) -> float:
    """The share of the rows that a clustering called noise, and so kept out of this score."""
    own = run.metrics[metric.partition(".")[0]]
    noise = own.get("noise") if "space" in needs_same(metric) else 0
    return noise / (noise + sum(own.get("sizes") or [])) if noise else 0


def comparable_sets(groups: Sequence[Group], metric: str) -> list[list[Group]]:
    """The groups that have the score, in sets that can be ranked, each with its best first.

    The set that can be trusted most comes first, and of those the largest.
    """
    found: dict[Any, list[Group]] = {}
    for group in groups:
        if group.replicates and group.mean(metric) is not None:
            found.setdefault(tuple(group.footing(metric).values()), []).append(group)
    sign = direction(metric)
    each = [sorted(one, key=lambda g: -sign * (g.mean(metric) or 0)) for one in found.values()]
    return sorted(
        each, key=lambda one: (one[0].on_training_rows(metric), one[0].left_out(metric), -len(one))
    )


def keep_shared_seeds(groups: Sequence[Group], metric: str) -> list[Run]:
    """Narrow rivals' replicates to the rows that all were scored on, and return the others.

    One more seed for one of them would otherwise make it comparable with none.
    """
    rest = [group for group in groups if group.replicates and group.mean(metric) is not None]
    rows = {
        run: repr(footing(run, metric) | {LEFT_OUT: None}) for g in rest for run in g.replicates
    }
    had = {group: dict.fromkeys(rows[run] for run in group.replicates) for group in rest}
    unmatched = []
    while rest:
        ((commonest, _),) = Counter(one for group in rest for one in had[group]).most_common(1)
        rivals = [group for group in rest if commonest in had[group]]
        shared = set.intersection(*(set(had[group]) for group in rivals))
        for group in rivals:
            unmatched += [run for run in group.replicates if rows[run] not in shared]
            group.replicates = [run for run in group.replicates if rows[run] in shared]
        rest = [group for group in rest if commonest not in had[group]]
    return unmatched


def grouped(
    runs: Sequence[Run], differing: Mapping[str, Sequence[Any]], apart: Sequence[Any]
) -> list[Group]:
    """By the settings, files and versions that differ, and by `apart`: a value for each run."""
    # Generated data changes with the seed; any other change of data is a change of setting.
    by_seed = {"fingerprints.test_rows"}
    if all(is_generator(run.settings["data"]) for run in runs):
        by_seed.add("fingerprints.data")
    addresses = [one for one in differing if not is_seed(one) and one not in by_seed]
    members: dict[str, list[int]] = {}
    for index in range(len(runs)):
        identity = apart[index], [differing[address][index] for address in addresses]
        members.setdefault(repr(identity), []).append(index)
    groups = [Group([runs[index] for index in own]) for own in members.values()]
    firsts = [own[0] for own in members.values()]
    _label(groups, {a: [setting_text(a, differing[a][at]) for at in firsts] for a in addresses})
    return groups


def _label(groups: list[Group], shown: dict[str, list[str]]) -> None:
    names = Counter(group.runs[0].name for group in groups)
    for name, times in names.items():
        own = [index for index, group in enumerate(groups) if group.runs[0].name == name]
        cells = {address: [each[index] for index in own] for address, each in shown.items()}
        varied = {address: each for address, each in cells.items() if len(set(each)) > 1}
        settings = {a: each for a, each in varied.items() if not a.startswith(CIRCUMSTANCES)}
        found = labels(settings, times)
        if len(set(found)) < times:
            found = labels(
                settings | {a: [one[:8] for one in varied[a]] for a in varied if a not in settings},
                times,
            )
        for index, label in zip(own, found, strict=True):
            groups[index].label = f"{name} {label}".strip() if len(names) > 1 else label or name
    taken = Counter(group.label for group in groups)
    for group in groups:
        if taken[group.label] > 1:
            group.label += f" ({group.runs[0].folder.name})"


def _seeds(run: Run) -> str:
    return repr([value for address, value in run.settings.items() if is_seed(address)])
