"""Which scores can be ranked together, and their order. The index and `compare` both ask here."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self, TypeVar

from assay import text
from assay.runs.run import Run
from assay.runs.scoring import direction, needs_same

Owner = TypeVar("Owner")  # whatever has a score: a run, or a group of replicates
NOISE = "rows left out as noise"


class Score(NamedTuple):
    """A score with all that decides what it can be ranked against, in values that JSON holds."""

    metric: str
    value: float
    conditions: dict[str, Any]  # what must be equal, by the words that follow "different"
    is_on_training_set: bool
    noise: float  # the share of the rows that a clustering left out of this score

    @classmethod
    def of(cls, run: Run, metric: str) -> Self:
        step, _, name = metric.partition(".")
        section = run.section(step)
        metrics = run.metrics[step]
        needs = needs_same(name)
        basis = section["basis"]
        is_on_training_set = run.is_on_training_set(step)
        noise = "space" in needs and metrics.get("noise")
        conditions = {
            "metrics": metric,
            "data": run.record["fingerprints"].get("data"),
            "targets": run.settings["target"],
            "tasks (classification and regression)": "accuracy" in metrics,
            "sets (training and test)": is_on_training_set,
            "rows": all_rows(section),
            "folds": basis.get("folds"),
            "feature spaces": "space" in needs and basis.get("space"),
            "positive classes": "positive" in needs and section["facts"].get("positive"),
            "costs of errors": name == "cost" and section["facts"].get("costs"),
            "numbers of clusters": "k" in needs and metrics.get("k"),
            NOISE: noise and basis.get("rows"),
        }
        noise_share = noise / (noise + sum(metrics["sizes"])) if noise else 0
        return cls(metric, metrics[name], conditions, is_on_training_set, noise_share)

    @property
    def merit(self) -> float:
        """The value, with the sign that makes higher better."""
        return direction(self.metric) * self.value

    @property
    def why_unranked(self) -> str:
        """Why it is never marked as the best, or ""."""
        if self.noise:
            return f"Its score leaves out {text.percent(self.noise)} of the rows as noise"
        return "Scored on the training set" if self.is_on_training_set else ""

    def unlike(self, other: Self) -> str:
        """Why the two cannot be ranked, such as "different data and different rows"."""
        differing = [name for name, own in self.conditions.items() if own != other.conditions[name]]
        return text.listing(f"different {name}" for name in differing)


def all_rows(section: dict[str, Any]) -> str | None:
    """The fingerprint of a step's rows, with any that it left out of a score."""
    return section["basis"].get("labelled") or section["basis"].get("rows")


def comparable_sets(scores: Mapping[Owner, Score]) -> list[list[Owner]]:
    """The owners, in sets that can be ranked, each with its best first.

    The set whose scores can be trusted most comes first, and of those the largest.
    """
    sets: dict[str, list[Owner]] = {}
    for owner, score in scores.items():
        sets.setdefault(repr(score.conditions), []).append(owner)
    ranked = [sorted(owners, key=lambda one: -scores[one].merit) for owners in sets.values()]

    def distrust(owners: list[Owner]) -> tuple[bool, float, int]:
        leader = scores[owners[0]]
        return leader.is_on_training_set, leader.noise, -len(owners)

    return sorted(ranked, key=distrust)


def best(scores: Mapping[Owner, Score]) -> list[Owner]:
    """The best of each set that can be ranked; none of a set whose scores are all equal."""
    marked = []
    for owners in comparable_sets(scores):
        top = scores[owners[0]]
        bottom = scores[owners[-1]]
        if top.value != bottom.value and not top.why_unranked:
            marked += [owner for owner in owners if scores[owner].value == top.value]
    return marked
