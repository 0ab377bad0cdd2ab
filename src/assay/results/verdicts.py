"""Which of some runs is better, in words, or why that cannot be said."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from assay import text
from assay.results import evidence
from assay.results.groups import Group, comparable_sets, direction, scored_on_training_rows
from assay.results.run import Run

LEVEL = 0.05  # the chance that any equal models in one comparison are called different
MOST_SPELT_OUT = 3
_STORED = ("folds", "predictions", "assignments")  # the most trustworthy evidence first


@dataclass(frozen=True)
class Verdict:
    kind: str  # better, tie, highest, agreement, replicates, not_comparable, changed, unfinished
    text: str
    metric: str | None = None
    runs: Sequence[Run] = ()  # the leader's first
    tests: Sequence[dict[str, Any]] = field(default_factory=list)


def judged_metrics(groups: Sequence[Group], rank_by: str | None) -> list[str]:
    """One score for each step that judges a model, the one that picks a winner first."""
    runs = [run for group in groups for run in group.replicates]
    by_step: dict[str, str] = {}
    for stored in _STORED:
        for run in runs:
            for step in run.metrics:
                if step not in by_step and run.has_table(step, stored):
                    by_step[step] = _own_score(run, step, groups)
    metrics = [metric for metric in by_step.values() if metric]
    scored = [metric for run in runs for metric in run.flat_metrics if direction(metric)]
    metrics = metrics or sorted(scored, key=lambda metric: not metric.endswith(".aic"))[:1]
    if rank_by is None:
        return metrics
    named = [m for m in scored if rank_by in (m, m.partition(".")[2])] or [rank_by]
    steps = [metric.partition(".")[0] for metric in metrics]
    first = next((m for step in steps for m in named if m.startswith(f"{step}.")), named[0])
    return [first, *(m for m in metrics if m.partition(".")[0] != first.partition(".")[0])]


def _own_score(run: Run, step: str, groups: Sequence[Group]) -> str:
    wanted = [run.settings.get(f"{step}.score"), "accuracy", "r2", "silhouette", "adjusted_rand"]
    had = [f"{step}.{score}" for score in wanted if score in run.metrics[step]]
    # Across feature spaces, agreement with the target still ranks where the silhouette cannot.
    return min(
        had, key=lambda metric: len(comparable_sets(groups, metric)) or len(groups), default=""
    )


def judge(groups: Sequence[Group], metrics: Sequence[str]) -> list[Verdict]:
    ranked = {metric: comparable_sets(groups, metric) for metric in metrics}
    # The leader was picked after seeing the scores, so every pair counts as a comparison made.
    pairs = sum(len(one) * (len(one) - 1) // 2 for each in ranked.values() for one in each)
    verdicts: list[Verdict] = []
    for metric, each in ranked.items():
        step = metric.partition(".")[0]
        clusterings = [g for one in each for g in one if g.runs[0].has_table(step, "assignments")]
        for comparable in each:
            if len(comparable) > 1:
                verdicts += _within(comparable, metric, pairs)
        verdicts += _not_comparable(each, metric)
        if clusterings and not metric.endswith(".silhouette"):
            verdicts += _not_comparable(
                comparable_sets(groups, f"{step}.silhouette"), f"{step}.silhouette"
            )
        verdicts += _agreement(clusterings, step)
    verdicts += _replicates(groups, metrics)
    finished = [group for group in groups if group.replicates]
    if len(finished) > 1 and not verdicts:
        message = "These runs are not comparable: no step gave the same score in two of them."
        verdicts.append(Verdict("not_comparable", message, runs=_runs(finished)))
    return list({verdict.text: verdict for verdict in verdicts}.values())


def _within(comparable: list[Group], metric: str, pairs: int) -> Iterator[Verdict]:
    leader, *rivals = comparable
    if any(scored_on_training_rows(group, metric) for group in comparable):
        message = (
            f"No verdict on {metric}: it was scored on training rows, where the model that "
            "memorises most wins. Add `split` or `cross_validate`."
        )
        yield Verdict("not_comparable", message, metric, _runs(comparable))
        return
    outcomes: dict[str, list[tuple[Group, dict[str, Any]]]] = {}
    for rival in rivals:
        test: dict[str, Any] = {"leader": leader.label, "rival": rival.label}
        lead = abs((leader.mean(metric) or 0) - (rival.mean(metric) or 0))
        noise = (leader.spread(metric) or 0) + (rival.spread(metric) or 0)
        kind = "highest" if lead > noise else "tie"
        if found := evidence.difference(leader, rival, metric):
            test["difference"], test["interval"] = found.mean, found.interval(LEVEL / pairs)
            test["p_value"] = min(1.0, found.p_value * pairs)
            ahead = found.mean * direction(metric) > 0
            kind = "better" if ahead and test["p_value"] < LEVEL else "tie"
        outcomes.setdefault(kind, []).append((rival, test))
    for kind in ("better", "tie", "highest"):
        if others := outcomes.get(kind):
            runs = _runs([leader, *(rival for rival, _ in others)])
            sentence = _sentence(kind, leader, others, metric)
            yield Verdict(kind, sentence, metric, runs, [test for _, test in others])


def _sentence(
    kind: str, leader: Group, others: list[tuple[Group, dict[str, Any]]], metric: str
) -> str:
    def named(group: Group, test: dict[str, Any]) -> str:
        p = test.get("p_value")
        chance = "" if p is None else ", p < 0.001" if p < 0.001 else f", p = {p:.2g}"
        return f"{group.label} ({group.shown(metric)}{chance})"

    first, rest = named(leader, {}), text.listing([named(*one) for one in others], MOST_SPELT_OUT)
    test, gap = others[0][1], ""
    if len(others) == 1 and test.get("difference") and math.isfinite(test["interval"][0]):
        found, low, high = (text.cell(one, 2) for one in (test["difference"], *test["interval"]))
        gap = f" The difference is {found}, and may be from {low} to {high}."
    return (
        f"On {metric}, "
        + {
            "better": f"{first} is better than {rest}.{gap}",
            "tie": f"these cannot be told apart: {first} against {rest}.{gap}",
            "highest": f"{first} scores best, ahead of {rest}. No test applies to this score.",
        }[kind]
    )


def _not_comparable(each: list[list[Group]], metric: str) -> Iterator[Verdict]:
    by_reason: dict[str, list[Group]] = {}
    for comparable in each[1:]:
        first, other = each[0][0].footing(metric), comparable[0].footing(metric)
        reason = next(reason for reason in first if first[reason] != other[reason])
        by_reason.setdefault(reason, []).extend(comparable)
    for reason, others in by_reason.items():
        names = text.listing([group.label for group in others], MOST_SPELT_OUT)
        score = f" on {metric}" * (not reason.endswith(("data", "targets")))
        message = f"{each[0][0].label} is not comparable with {names}{score}: {reason}."
        yield Verdict("not_comparable", message, metric, _runs([each[0][0], *others]))


def _agreement(groups: list[Group], step: str) -> Iterator[Verdict]:
    if not groups:
        return
    first = groups[0].replicates[0]
    others = {group.label: group.replicates[0] for group in groups[1:]}
    others = others or {f"seed {run.settings['seed']}": run for run in groups[0].replicates[1:]}
    found = {label: evidence.agreement(first, run, step) for label, run in others.items()}
    if indices := {label: index for label, index in found.items() if index is not None}:
        words = {
            1.0: "the same clusters as",
            0.8: "nearly the same clusters as",
            -1: "different clusters from",
        }
        bands: dict[str, list[str]] = {}
        for label, index in indices.items():
            band = next(phrase for floor, phrase in words.items() if index >= floor)
            bands.setdefault(band, []).append(f"{label} ({index:.2f})")
        parts = [f"{band} {text.listing(names, MOST_SPELT_OUT)}" for band, names in bands.items()]
        message = (
            f"By their agreement (adjusted Rand index), {groups[0].label} finds {'; '.join(parts)}."
        )
        tests = [{"rival": label, "adjusted_rand": index} for label, index in indices.items()]
        yield Verdict("agreement", message, step, [first, *map(others.__getitem__, indices)], tests)


def _replicates(groups: Sequence[Group], metrics: Sequence[str]) -> Iterator[Verdict]:
    finished = [group for group in groups if group.replicates]
    if len(finished) == 1 and len(finished[0].runs) > 1:
        (group,) = finished
        if len(group.replicates) > 1:
            spreads = "".join(f" {metric} is {group.shown(metric)}." for metric in metrics)
            message = (
                f"These runs differ only by seed, so they are replicates, and none wins.{spreads}"
            )
            yield Verdict("replicates", message, runs=group.runs)
        elif all(run.metrics == group.runs[0].metrics for run in group.runs):
            message = (
                "These cannot be told apart: they have the same settings and the same results."
            )
            yield Verdict("tie", message, runs=group.runs)
        else:
            message = (
                "These have the same settings but not the same results; `assay verify` reruns them."
            )
            yield Verdict("changed", message, runs=group.runs)
    elif any(len(group.replicates) > 1 for group in finished):
        message = "Seeds are replicates: scores are their mean ± standard deviation."
        yield Verdict("replicates", message, runs=_runs(finished))


def _runs(groups: Sequence[Group]) -> list[Run]:
    return [run for group in groups for run in group.runs]
